//! The reading half of one stream: admission, requests and the detection of a stalled client.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use futures_util::future::OptionFuture;
use steerway_xds::ResourceType;
use steerway_xds::internal::{HealthReport, MemberReport};
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep, timeout};
use tonic::Status;

use super::connection::{ConnectionId, DownstreamConnection};
use super::end_reason::{CLOSED_STREAM, is_normal_end};
use super::health_reports;
use super::inbound::Inbound;
use super::outbound::Outbound;
use super::server_state::{ServerState, shutting_down};
use super::shared_stream::SharedStream;
use crate::protocol::{NodeRef, RequestRef, SessionParams, XdsSession};
use crate::{Client, Event, Hello, View, limits};

/// Which gRPC method was called.
#[derive(Clone)]
pub(super) struct DiscoveryMethod {
    pub(super) delta: bool,
    /// The one type of a service that is not ADS.
    pub(super) only: Option<ResourceType>,
}

pub(super) fn open(
    server: &Arc<ServerState>,
    method: DiscoveryMethod,
    request: axum::extract::Request,
) -> axum::response::Response {
    let id = server.last_stream_id.fetch_add(1, Ordering::Relaxed) + 1;
    let shared = Arc::new(SharedStream::new(id));
    match &mut *server.streams.lock() {
        Some(streams) => streams.insert(id, shared.clone()),
        None => return shutting_down().into_http(),
    };
    let mut response = http::Response::new(axum::body::Body::new(Outbound::new(shared.clone())));
    response
        .headers_mut()
        .insert(http::header::CONTENT_TYPE, http::HeaderValue::from_static("application/grpc"));

    let (head, body) = request.into_parts();
    let connection = head.extensions.get::<Arc<DownstreamConnection>>().cloned();
    let stream = RequestReader { server: server.clone(), shared, method, connection: connection.clone() };
    let inbound = Inbound::new(body, ConnectionId::of(&head.extensions));
    let work = stream.run(Arc::new(head), inbound);
    match connection {
        Some(connection) => connection.adopt(work),
        None => drop(tokio::spawn(work)),
    }
    response
}

struct RequestReader {
    server: Arc<ServerState>,
    shared: Arc<SharedStream>,
    method: DiscoveryMethod,
    connection: Option<Arc<DownstreamConnection>>,
}

struct Admitted {
    client: Arc<Client>,
    view: View,
    first_request: Bytes,
}

impl RequestReader {
    async fn run(self, head: Arc<http::request::Parts>, mut inbound: Inbound) {
        // Boxed, so that what admission needs is not part of the task for as long as the stream lives.
        let admitted = match self.unless_ended(Box::pin(self.admit(head, &mut inbound))).await {
            Ok(admitted) => admitted,
            Err(reason) => {
                tracing::debug!(reason = reason.message(), "an xDS stream was not admitted");
                return self.shared.end(reason);
            }
        };
        let client = admitted.client.clone();
        (self.server.settings.observer)(&client, Event::Connected {});
        let Err(reason) = self.unless_ended(self.serve_requests(admitted, &mut inbound)).await;
        let reason = self.with_close_reason(reason);
        self.shared.end(reason.clone());
        (self.server.settings.observer)(&client, Event::Disconnected { reason: reason.message() });
    }

    /// To a stream, a connection that the server has closed looks like one that the client has.
    fn with_close_reason(&self, reason: Status) -> Status {
        match self.connection.as_ref().and_then(|connection| connection.close_reason.get()) {
            Some(why) if is_normal_end(reason.message()) => {
                Status::unavailable(format!("{why}, so the server closed the connection"))
            }
            _ => reason,
        }
    }

    async fn unless_ended<T>(&self, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
        let unauthenticated =
            OptionFuture::from(self.connection.as_deref().map(DownstreamConnection::unauthenticated));
        tokio::select! {
            biased;
            Some(reason) = unauthenticated => Err(reason),
            // The request body knows best why a connection ended.
            result = work => result,
            reason = self.shared.ended() => Err(reason),
        }
    }

    async fn admit(
        &self,
        head: Arc<http::request::Parts>,
        inbound: &mut Inbound,
    ) -> Result<Admitted, Status> {
        let first_request = timeout(limits::FIRST_REQUEST, inbound.next())
            .await
            .map_err(|_| Status::deadline_exceeded(format!("no request within {:?}", limits::FIRST_REQUEST)))?
            .inspect_err(|error| self.report_invalid(&[], error))?
            .ok_or_else(|| Status::ok(CLOSED_STREAM))?;
        let report = |error: &Status| self.report_invalid(&first_request, error);
        let encoded_node = RequestRef::decode(&first_request, self.method.delta).inspect_err(report)?.node;
        let client = Arc::new(self.client(&NodeRef::decode(encoded_node).inspect_err(report)?));
        if let Ok(Some(attached)) = MemberReport::attached_to(&first_request) {
            self.shared
                .member_reports
                .lock()
                .receive(attached, Instant::now().into_std())
                .inspect_err(report)?;
        }
        let hello = Hello {
            client: client.clone(),
            node: first_request.slice_ref(encoded_node),
            request: head,
            shared: self.shared.clone(),
        };

        if let Some(authorize) = &self.server.authorizer {
            let undecided =
                |_| Err(Status::unavailable(format!("authorization took over {:?}", limits::AUTHORIZATION)));
            timeout(limits::AUTHORIZATION, authorize(hello.clone()))
                .await
                .unwrap_or_else(undecided)
                .inspect_err(|refusal| {
                    (self.server.settings.observer)(
                        &client,
                        Event::Refused { reason: refusal.message(), is_invalid: false },
                    );
                })?;
        }
        Ok(Admitted { view: (self.server.select_view)(&hello), client, first_request })
    }

    fn client(&self, node: &NodeRef<'_>) -> Client {
        Client {
            stream_id: self.shared.signal.stream_id(),
            node_id: node.id.into(),
            cluster: node.cluster.into(),
            user_agent_name: node.user_agent_name.into(),
            address: self.connection.as_ref().map(|connection| connection.peer),
            delta: self.method.delta,
            aggregated: self.method.only.is_none(),
        }
    }

    fn report_invalid(&self, first_request: &[u8], error: &Status) {
        if limits::is_refused_request(error) {
            let unknown = NodeRef { id: "", cluster: "", user_agent_name: "" };
            let node = NodeRef::of_request(first_request, self.method.delta).unwrap_or(unknown);
            let event = Event::Refused { reason: error.message(), is_invalid: true };
            (self.server.settings.observer)(&self.client(&node), event);
        }
    }

    async fn serve_requests(
        &self,
        admitted: Admitted,
        inbound: &mut Inbound,
    ) -> Result<std::convert::Infallible, Status> {
        let mut permit = Some(Box::pin(self.begin(admitted)).await?);
        let mut requests_ended = false;
        let mut tick = std::pin::pin!(sleep(limits::INITIAL_SYNC_PERMIT));
        loop {
            tokio::select! {
                biased;
                () = &mut tick => {
                    drop(permit.take());
                    tick.as_mut().reset(self.check_for_stall()?);
                }
                message = inbound.next(), if !requests_ended => match message? {
                    Some(message) => {
                        if self.handle(&message)? {
                            drop(permit.take());
                        }
                    }
                    None => {
                        requests_ended = true;
                        self.shared.state.lock().requests_ended = true;
                        self.shared.signal.wake();
                    }
                },
            }
        }
    }

    /// Waits for the store to load, and for one of the permits that pace a thundering herd.
    async fn begin(
        &self,
        Admitted { client, view, first_request }: Admitted,
    ) -> Result<SemaphorePermit<'_>, Status> {
        let ServerState { store, settings, initial_syncs, unknown_names, .. } = &*self.server;
        if !store.is_loaded() {
            tracing::debug!(node = ?client.node_id, "a client waits: nothing is served until the configuration has loaded");
            store.loaded().await;
        }
        let permit = initial_syncs.acquire().await.map_err(|_| shutting_down())?;
        let only = self.method.only.clone();
        let signal = self.shared.signal.clone();
        let now = Instant::now().into_std();
        let quota = self.connection.as_ref().map_or_else(|| unknown_names.quota(), |own| own.names.clone());
        let mut session = XdsSession::new(
            SessionParams {
                store: store.clone(),
                view,
                client,
                quota,
                only,
                settings: settings.clone(),
                signal,
            },
            now,
        );
        self.shared.state.lock().hand_over_view(&mut session, now);
        session.handle_request(&RequestRef::decode(&first_request, self.method.delta)?, now)?;
        let mut state = self.shared.state.lock();
        // The lock was not held for the request, so another view may have come.
        state.hand_over_view(&mut session, now);
        state.session = Some(session);
        drop(state);
        self.shared.signal.wake();
        Ok(permit)
    }

    /// Returns whether the request is an ACK or a NACK.
    fn handle(&self, message: &[u8]) -> Result<bool, Status> {
        if HealthReport::is_report(message) {
            let last = self.shared.health_report();
            let received = health_reports::receive(message, last.as_deref(), Instant::now().into_std())?;
            self.shared.state.lock().health_report = Some(received);
            return Ok(false);
        }
        if let Some(report) = MemberReport::of_request(message) {
            let mut reports = self.shared.member_reports.lock();
            reports.receive(report, Instant::now().into_std())?;
            let observer = reports.observer.clone();
            drop(reports);
            observer.iter().for_each(|observer| observer());
            return Ok(false);
        }
        let request = RequestRef::decode(message, self.method.delta)?;
        let mut state = self.shared.state.lock();
        if let Some(session) = &mut state.session
            && session.handle_request(&request, Instant::now().into_std())?
        {
            drop(state);
            self.shared.signal.wake();
        }
        Ok(!request.nonce.is_empty())
    }

    /// Returns when to check again.
    fn check_for_stall(&self) -> Result<Instant, Status> {
        let now = Instant::now();
        let due = self.shared.state.lock().writing_since.unwrap_or(now) + limits::STALL;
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

impl Drop for RequestReader {
    fn drop(&mut self) {
        // Reached with the stream still open only if a hook panicked.
        self.shared.end(Status::internal("the server failed"));
        if let Some(streams) = &mut *self.server.streams.lock() {
            streams.remove(&self.shared.signal.stream_id());
        }
    }
}
