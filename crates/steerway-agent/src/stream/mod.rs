//! Runs one local stream. Its futures share nothing but the relay, so none waits on another's socket.

mod cache_writer;
mod state;
mod upstream;

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use parking_lot::Mutex;
use steerway_runtime::users;
use steerway_server::internal::{
    CLOSED_STREAM, FIRST_REQUEST, Inbound, NameCharge, NodeRef, RequestRef, is_normal_end,
};
use steerway_xds::internal::with_default_zone;
use tokio::sync::{mpsc, watch};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout};
use tonic::Status;

use self::cache_writer::CacheWriter;
use self::state::LocalStream;
use crate::context::{AgentContext, ConnectionContext};
use crate::relay::{CacheState, Relay};

type ResponseQueue = mpsc::Sender<Result<Vec<u8>, Status>>;

const SHUTTING_DOWN: &str = "the agent is shutting down";

/// What the head of a local client's call says.
pub(crate) struct LocalCall {
    pub(crate) delta: bool,
    /// The headers to forward to the server.
    pub(crate) headers: HeaderMap,
    /// Whether the client is the Envoy that the agent runs.
    pub(crate) is_supervised: bool,
}

/// The stream ends when the client leaves or breaks the protocol, and never because a server fails.
pub(crate) async fn run(
    agent: Arc<AgentContext>,
    connection: ConnectionContext,
    call: LocalCall,
    mut inbound: Inbound,
    responses: ResponseQueue,
) {
    let Err(status) = relay(&agent, connection, call, &mut inbound, &responses).await;
    if !timeout(FIRST_REQUEST, responses.send(Err(status))).await.is_ok_and(|sent| sent.is_ok()) {
        tracing::trace!("a local client did not read its stream's final status");
    }
}

async fn relay(
    agent: &AgentContext,
    connection: ConnectionContext,
    LocalCall { delta, headers, is_supervised }: LocalCall,
    inbound: &mut Inbound,
    responses: &ResponseQueue,
) -> Result<Infallible, Status> {
    let timed_out = |_| Status::deadline_exceeded(format!("no request within {FIRST_REQUEST:?}"));
    let first = timeout(FIRST_REQUEST, next_request(inbound)).await.map_err(timed_out)??;
    let request = RequestRef::decode(&first, delta)?;
    let node = NodeRef::decode(request.node)?;
    let may_have_keys = connection.key_denial.is_none();
    // gRPC takes no keys from a control plane.
    if let Some(cause) = &connection.key_denial
        && node.user_agent_name == "envoy"
    {
        users::log_withholding(node.id, cause);
    }
    let file = agent.cache.as_ref().map(|cache| cache.file_for(&node, &request, delta));
    let file = file.map(|file| if may_have_keys { file } else { file.into_keyless() });
    let cached = match file.clone() {
        Some(file) => {
            let loaded = spawn_blocking(move || file.load())
                .await
                .map_err(|error| Status::internal(error.to_string()))?;
            let usable = loaded.filter(|snapshot| snapshot.suits(request.node));
            usable.map_or(CacheState::Empty, CacheState::Standby)
        }
        None => CacheState::Disabled,
    };
    if let CacheState::Standby(snapshot) = &cached {
        agent.passwords.files.read_cache(node.cluster, snapshot, delta);
    }
    let mut writer = file.map(|file| CacheWriter::new(file, &cached));
    let mut relay = Relay::new(
        delta,
        &with_default_zone(request.node, agent.zone.as_deref()),
        cached,
        Instant::now().into_std(),
    );
    relay.handle_request(&request, Instant::now().into_std())?;
    let mut names = NameCharge::new(connection.names);
    names.resize(relay.name_bytes())?;
    let stream = LocalStream {
        agent,
        node_id: node.id.into(),
        proxy: node.cluster.into(),
        relay: Mutex::new(relay),
        changed: watch::Sender::new(()),
        registration: agent.status.register_stream(),
        delta,
        may_have_keys,
        is_supervised,
    };
    drop(first);

    tracing::debug!(node = stream.node_id, "a local client connected");
    let status = tokio::select! {
        Err(status) = read_requests(&stream, inbound, names) => status,
        status = write_responses(&stream, responses) => status,
        never = upstream::run(&stream, headers) => match never {},
        never = cache_writer::run(&stream, writer.as_mut()) => match never {},
        never = send_deferred_removals(&stream) => match never {},
        () = agent.shutdown.cancelled() => Status::unavailable(SHUTTING_DOWN),
    };
    let reason = status.message();
    if is_normal_end(reason) || reason == SHUTTING_DOWN {
        tracing::debug!(node = stream.node_id, reason, "a local client left");
    } else {
        tracing::warn!(node = stream.node_id, reason, "a local client's stream failed");
    }
    if let Some(writer) = &mut writer {
        stream.relay.lock().confirm();
        writer.save(&stream).await;
    }
    Err(status)
}

async fn next_request(inbound: &mut Inbound) -> Result<Bytes, Status> {
    inbound.next().await?.ok_or_else(|| Status::ok(CLOSED_STREAM))
}

async fn read_requests(
    stream: &LocalStream<'_>,
    inbound: &mut Inbound,
    mut names: NameCharge,
) -> Result<Infallible, Status> {
    loop {
        let message = next_request(inbound).await?;
        let request = RequestRef::decode(&message, stream.delta)?;
        if request.rejection.is_some() {
            stream.agent.status.nacks.inc();
        }
        let had_no_listeners = stream.relay.lock().has_no_listeners();
        stream.update(|relay| relay.handle_request(&request, Instant::now().into_std()))?;
        names.resize(stream.relay.lock().name_bytes())?;
        if !had_no_listeners && stream.relay.lock().has_no_listeners() {
            tracing::warn!(
                node = stream.node_id,
                "the server has no listeners for this client; is its proxy defined on every replica?"
            );
        }
    }
}

async fn write_responses(stream: &LocalStream<'_>, responses: &ResponseQueue) -> Status {
    while let Ok(permit) = responses.reserve().await {
        tokio::select! {
            response = stream.until(Relay::poll_response) => permit.send(Ok(response)),
            () = responses.closed() => break,
        }
        stream.changed.send_replace(());
    }
    Status::cancelled(CLOSED_STREAM)
}

async fn send_deferred_removals(stream: &LocalStream<'_>) -> Infallible {
    loop {
        let deadline = stream.until(|relay| relay.removal_deadline()).await;
        let moved = stream.until(|relay| (relay.removal_deadline() != Some(deadline)).then_some(()));
        if tokio::time::timeout_at(deadline.into(), moved).await.is_err() {
            stream.update(|relay| relay.send_due_removals(Instant::now().into_std()));
        }
    }
}
