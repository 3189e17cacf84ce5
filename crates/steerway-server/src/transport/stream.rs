//! The reading half of one stream: admission, requests and the watch for a stalled client.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use futures_util::future::OptionFuture;
use steerway_xds::ResourceType;
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep, timeout};
use tonic::Status;

use super::connection::Connection;
use super::inbound::{ConnectionId, Inbound};
use super::link::Link;
use super::listener::shutting_down;
use super::outbound::Outbound;
use crate::protocol::{Node, Request, Session};
use crate::server::Shared;
use crate::{Client, Event, Hello, View, limits};

/// Which gRPC method was called.
#[derive(Clone)]
pub(super) struct Method {
    pub(super) delta: bool,
    /// The one type of a service that is not ADS.
    pub(super) only: Option<ResourceType>,
}

pub(super) fn open(
    server: &Arc<Shared>,
    method: Method,
    request: axum::extract::Request,
) -> axum::response::Response {
    let id = server.last_stream_id.fetch_add(1, Ordering::Relaxed) + 1;
    let link = Arc::new(Link::new(id));
    match &mut *server.streams.lock() {
        Some(streams) => streams.insert(id, link.clone()),
        None => return shutting_down().into_http(),
    };
    let mut response = http::Response::new(axum::body::Body::new(Outbound::new(link.clone())));
    response
        .headers_mut()
        .insert(http::header::CONTENT_TYPE, http::HeaderValue::from_static("application/grpc"));

    let (head, body) = request.into_parts();
    let connection = head.extensions.get::<Arc<Connection>>().cloned();
    let stream = Stream { server: server.clone(), link, method, connection: connection.clone() };
    let inbound = Inbound::new(body, ConnectionId::of(&head.extensions));
    let work = stream.run(Arc::new(head), inbound);
    match connection {
        Some(connection) => connection.adopt(work),
        None => drop(tokio::spawn(work)),
    }
    response
}

struct Stream {
    server: Arc<Shared>,
    link: Arc<Link>,
    method: Method,
    connection: Option<Arc<Connection>>,
}

struct Admitted {
    client: Arc<Client>,
    view: View,
    first_request: Bytes,
}

impl Stream {
    async fn run(self, head: Arc<http::request::Parts>, mut inbound: Inbound) {
        // Boxed, so that what admission needs is not part of the task for as long as the stream lives.
        let admitted = match self.unless_ended(Box::pin(self.admit(head, &mut inbound))).await {
            Ok(admitted) => admitted,
            Err(reason) => {
                tracing::debug!(reason = reason.message(), "an xDS stream was not admitted");
                return self.link.end(reason);
            }
        };
        let client = admitted.client.clone();
        (self.server.policy.observer)(&client, Event::Connected {});
        let Err(reason) = self.unless_ended(self.converse(admitted, &mut inbound)).await;
        self.link.end(reason.clone());
        (self.server.policy.observer)(&client, Event::Disconnected { reason: reason.message() });
    }

    async fn unless_ended<T>(&self, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
        let unauthenticated = OptionFuture::from(self.connection.as_deref().map(Connection::unauthenticated));
        tokio::select! {
            biased;
            Some(reason) = unauthenticated => Err(reason),
            // The request body knows best why a connection ended.
            result = work => result,
            reason = self.link.ended() => Err(reason),
        }
    }

    async fn admit(
        &self,
        head: Arc<http::request::Parts>,
        inbound: &mut Inbound,
    ) -> Result<Admitted, Status> {
        let first_request = timeout(limits::FIRST_REQUEST, inbound.next())
            .await
            .map_err(|_| {
                Status::deadline_exceeded(format!("no request within {:?}", limits::FIRST_REQUEST))
            })??
            .ok_or_else(|| Status::ok("the client closed the stream"))?;
        let encoded_node = Request::decode(&first_request, self.method.delta)?.node;
        let node = Node::decode(encoded_node)?;
        let client = Arc::new(Client {
            stream_id: self.link.signal.stream_id(),
            node_id: node.id.into(),
            cluster: node.cluster.into(),
            user_agent_name: node.user_agent_name.into(),
            address: self.connection.as_ref().map(|connection| connection.peer),
            delta: self.method.delta,
            aggregated: self.method.only.is_none(),
        });
        let hello = Hello {
            client: client.clone(),
            node: first_request.slice_ref(encoded_node),
            request: head,
            link: self.link.clone(),
        };

        if let Some(authorize) = &self.server.authorizer {
            let undecided =
                |_| Err(Status::unavailable(format!("authorization took over {:?}", limits::AUTHORIZATION)));
            timeout(limits::AUTHORIZATION, authorize(hello.clone()))
                .await
                .unwrap_or_else(undecided)
                .inspect_err(|refusal| {
                    (self.server.policy.observer)(&client, Event::Refused { reason: refusal.message() });
                })?;
        }
        Ok(Admitted { view: (self.server.viewer)(&hello), client, first_request })
    }

    async fn converse(
        &self,
        admitted: Admitted,
        inbound: &mut Inbound,
    ) -> Result<std::convert::Infallible, Status> {
        let mut turn = Some(Box::pin(self.begin(admitted)).await?);
        let mut requests_ended = false;
        let mut tick = std::pin::pin!(sleep(limits::FIRST_SYNC_TURN));
        loop {
            tokio::select! {
                biased;
                () = &mut tick => {
                    drop(turn.take());
                    tick.as_mut().reset(self.check_for_stall()?);
                }
                message = inbound.next(), if !requests_ended => match message? {
                    Some(message) => {
                        if self.handle(&message)? {
                            drop(turn.take());
                        }
                    }
                    None => {
                        requests_ended = true;
                        self.link.state.lock().requests_ended = true;
                        self.link.signal.wake();
                    }
                },
            }
        }
    }

    /// Waits for the store and for a turn, which a herd of clients takes a few at a time.
    async fn begin(
        &self,
        Admitted { client, view, first_request }: Admitted,
    ) -> Result<SemaphorePermit<'_>, Status> {
        let Shared { store, policy, first_syncs, unknown_names, .. } = &*self.server;
        if !store.is_loaded() {
            tracing::info!(node = ?client.node_id, "a client waits: nothing is served until the configuration has loaded");
            store.loaded().await;
        }
        let turn = first_syncs.acquire().await.map_err(|_| shutting_down())?;
        let (only, signal, now) =
            (self.method.only.clone(), self.link.signal.clone(), Instant::now().into_std());
        let quota = self.connection.as_ref().map_or_else(|| unknown_names.quota(), |own| own.names.clone());
        let mut session =
            Session::new((store.clone(), view), (client, quota), only, policy.clone(), signal, now);
        session.handle_request(&Request::decode(&first_request, self.method.delta)?, now)?;
        self.link.state.lock().session = Some(session);
        self.link.signal.wake();
        Ok(turn)
    }

    /// Returns whether the request answers a response.
    fn handle(&self, message: &[u8]) -> Result<bool, Status> {
        let request = Request::decode(message, self.method.delta)?;
        let mut state = self.link.state.lock();
        if let Some(session) = &mut state.session
            && session.handle_request(&request, Instant::now().into_std())?
        {
            drop(state);
            self.link.signal.wake();
        }
        Ok(!request.nonce.is_empty())
    }

    /// Returns when to check again.
    fn check_for_stall(&self) -> Result<Instant, Status> {
        let now = Instant::now();
        let due = self.link.state.lock().writing_since.unwrap_or(now) + limits::STALL;
        if now < due {
            return Ok(due);
        }
        // The end of a stream queues behind its unread data; only closing the connection frees that.
        if let Some(connection) = &self.connection {
            connection.close();
        }
        Err(Status::unavailable(format!("the client read nothing for {:?}", limits::STALL)))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // Reached with the stream still open only if a hook panicked.
        self.link.end(Status::internal("the server failed"));
        if let Some(streams) = &mut *self.server.streams.lock() {
            streams.remove(&self.link.signal.stream_id());
        }
    }
}
