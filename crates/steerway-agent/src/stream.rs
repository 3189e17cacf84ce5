//! Runs one relay. Its four parts share nothing but the relay, so none waits on another's socket.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use parking_lot::Mutex;
use steerway_client::internal::{CallEnd, StreamHandler, Upstream, UpstreamEvent};
use steerway_net::Http2Connection;
use steerway_server::internal::{FIRST_REQUEST, Inbound, NameCharge, NodeRef, RequestRef};
use tokio::sync::{mpsc, watch};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout};
use tonic::{Code, Status};

use super::Agent;
use super::cache::Snapshot;
use super::listener::Caller;
use super::relay::{Cached, Relay, without_keys};
use super::saver::Saver;
use super::status::Presence;
use steerway_runtime::users;

pub(super) type Responses = mpsc::Sender<Result<Vec<u8>, Status>>;

pub(super) struct Stream<'a> {
    pub(super) agent: &'a Agent,
    pub(super) node_id: String,
    pub(super) relay: Mutex<Relay>,
    changed: watch::Sender<()>,
    presence: Presence<'a>,
    delta: bool,
    may_have_keys: bool,
}

/// Only the client's leaving or its own mistake ends it, never a server's failure.
pub(super) async fn run(
    agent: Arc<Agent>,
    caller: Caller,
    delta: bool,
    headers: HeaderMap,
    mut inbound: Inbound,
    responses: Responses,
) {
    let Err(ending) = relay(&agent, caller, delta, headers, &mut inbound, &responses).await;
    if !timeout(FIRST_REQUEST, responses.send(Err(ending))).await.is_ok_and(|sent| sent.is_ok()) {
        tracing::trace!("a local client did not stay to hear why its stream ended");
    }
}

async fn relay(
    agent: &Agent,
    caller: Caller,
    delta: bool,
    headers: HeaderMap,
    inbound: &mut Inbound,
    responses: &Responses,
) -> Result<Infallible, Status> {
    let silent = |_| Status::deadline_exceeded(format!("no request within {FIRST_REQUEST:?}"));
    let first = timeout(FIRST_REQUEST, next_request(inbound)).await.map_err(silent)??;
    let request = RequestRef::decode(&first, delta)?;
    let node = NodeRef::decode(request.node)?;
    let may_have_keys = caller.distrust.is_none();
    // gRPC takes no keys from a control plane.
    if let Some(cause) = caller.distrust.filter(|_| node.user_agent_name == "envoy") {
        users::log_withholding(node.id, &cause);
    }
    let slot = agent.cache.as_ref().map(|cache| cache.slot(&node, &request, delta));
    let slot = slot.map(|slot| if may_have_keys { slot } else { slot.for_another_user() });
    let cached = match slot.clone() {
        Some(slot) => {
            let loaded = spawn_blocking(move || slot.load())
                .await
                .map_err(|error| Status::internal(error.to_string()))?;
            loaded.map_or(Cached::Nothing, Cached::Standby)
        }
        None => Cached::Off,
    };
    let mut saver = slot.map(|slot| Saver::new(slot, &cached));
    let mut relay = Relay::new(delta, request.node, cached, Instant::now().into_std());
    relay.handle_request(&request, Instant::now().into_std())?;
    let mut names = NameCharge::new(caller.names);
    names.resize(relay.name_bytes())?;
    let (relay, changed, presence) = (Mutex::new(relay), watch::Sender::new(()), agent.status.enter());
    let stream = Stream { agent, node_id: node.id.into(), relay, changed, presence, delta, may_have_keys };
    drop(first);

    tracing::info!(node = stream.node_id, "a local client connected");
    let ending = tokio::select! {
        Err(ending) = stream.read(inbound, names) => ending,
        ending = stream.write(responses) => ending,
        never = stream.converse(headers) => match never {},
        never = stream.keep_cache(&mut saver) => match never {},
        never = stream.end_lingers() => match never {},
        () = agent.stopping.cancelled() => Status::unavailable("the agent is shutting down"),
    };
    tracing::info!(node = stream.node_id, reason = ending.message(), "a local client left");
    if let Some(saver) = &mut saver {
        stream.relay.lock().confirm();
        saver.save(&stream).await;
    }
    Err(ending)
}

async fn next_request(inbound: &mut Inbound) -> Result<Bytes, Status> {
    inbound.next().await?.ok_or_else(|| Status::ok("the client closed the stream"))
}

impl Stream<'_> {
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut Relay) -> T) -> T {
        let mut relay = self.relay.lock();
        let outcome = change(&mut relay);
        self.presence.update(relay.is_configured(), relay.cache_in_use().map(Snapshot::age));
        self.changed.send_replace(());
        outcome
    }

    pub(super) async fn until<T>(&self, check: impl Fn(&mut Relay) -> Option<T>) -> T {
        let mut changed = self.changed.subscribe();
        loop {
            if let Some(outcome) = check(&mut self.relay.lock()) {
                return outcome;
            }
            // The sender is `self`'s, so this cannot fail.
            changed.changed().await.unwrap_or_default();
        }
    }

    async fn read(&self, inbound: &mut Inbound, mut names: NameCharge) -> Result<Infallible, Status> {
        loop {
            let message = next_request(inbound).await?;
            let request = RequestRef::decode(&message, self.delta)?;
            if request.rejection.is_some() {
                self.agent.status.rejections.inc();
            }
            let had_no_listeners = self.relay.lock().has_no_listeners();
            self.update(|relay| relay.handle_request(&request, Instant::now().into_std()))?;
            names.resize(self.relay.lock().name_bytes())?;
            if !had_no_listeners && self.relay.lock().has_no_listeners() {
                tracing::warn!(
                    node = self.node_id,
                    "the server has no listeners for this client; is its proxy defined on every replica?"
                );
            }
        }
    }

    async fn write(&self, responses: &Responses) -> Status {
        while let Ok(room) = responses.reserve().await {
            tokio::select! {
                response = self.until(Relay::poll_response) => room.send(Ok(response)),
                () = responses.closed() => break,
            }
            self.changed.send_replace(());
        }
        Status::cancelled("the client went away")
    }

    async fn end_lingers(&self) -> Infallible {
        loop {
            let deadline = self.until(|relay| relay.linger_deadline()).await;
            let is_moved = self.until(|relay| (relay.linger_deadline() != Some(deadline)).then_some(()));
            if tokio::time::timeout_at(deadline.into(), is_moved).await.is_err() {
                self.update(|relay| relay.end_linger(Instant::now().into_std()));
            }
        }
    }

    async fn converse(&self, headers: HeaderMap) -> Infallible {
        let mut upstream =
            Upstream::new(self.agent.servers.clone(), self.agent.dialer.clone(), self.delta, headers);
        let mut side = ServerSide { stream: self, changed: self.changed.subscribe(), had_response: false };
        loop {
            self.until(|relay| relay.wants_server().then_some(())).await;
            tokio::select! {
                biased;
                () = self.until(|relay| (!relay.wants_server()).then_some(())) => drop(side.close()),
                never = upstream.run(&mut side) => match never {},
            }
        }
    }
}

struct ServerSide<'a> {
    stream: &'a Stream<'a>,
    changed: watch::Receiver<()>,
    had_response: bool,
}

impl ServerSide<'_> {
    fn close(&mut self) -> bool {
        self.stream.update(Relay::handle_closed);
        self.stream.presence.set_served(false);
        std::mem::take(&mut self.had_response)
    }
}

impl StreamHandler for ServerSide<'_> {
    fn handle_opened(&mut self, _: &Http2Connection) {
        self.stream.update(|relay| relay.handle_opened(Instant::now().into_std()));
    }

    fn poll_request(&mut self) -> Option<Vec<u8>> {
        self.stream.relay.lock().poll_request()
    }

    fn handle_response(&mut self, message: Bytes) -> Result<(), String> {
        let malformed = |error| format!("a response is {error}");
        let message = match self.stream.may_have_keys {
            true => message,
            false => without_keys(&message, self.stream.delta).map_err(malformed)?.into(),
        };
        self.stream
            .update(|relay| relay.handle_response(&message, Instant::now().into_std()))
            .map_err(malformed)?;
        if !std::mem::replace(&mut self.had_response, true) {
            self.stream.presence.set_served(true);
            self.stream.agent.status.set_outage(None);
        }
        Ok(())
    }

    async fn idle(&mut self) {
        self.changed.changed().await.unwrap_or_default();
    }

    fn handle_closed(&mut self, ending: &CallEnd) -> bool {
        if matches!(ending.code, Some(Code::PermissionDenied | Code::Unauthenticated)) {
            self.stream.update(Relay::handle_denial);
        }
        self.close()
    }

    fn count(&mut self, mishap: UpstreamEvent) {
        self.stream.agent.status.count(mishap);
    }

    fn handle_outage(&mut self, causes: String) {
        self.stream.agent.status.set_outage(Some(causes));
        self.stream.use_cache("every server has failed");
    }
}
