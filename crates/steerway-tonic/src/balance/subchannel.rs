//! A subchannel: one backend, and the task that keeps a live connection to it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;
use steerway_net::{
    Backoff, ClientTls, ConnectionHealth, DialTarget, Dialer, Http2Connection, RUNTIME_SHUTDOWN,
};
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep};

use super::backend_weight::BackendWeight;
use super::context::BalancerContext;
use crate::resources::{ClusterUpdate, LbAlgorithm};
use crate::telemetry;

/// After this long unresponsive, a second connection is dialled: the problem may be the first connection's alone.
const REPLACE_AFTER: Duration = Duration::from_secs(1);
/// After a connection was unresponsive, the next must last this long, a probe included, to get calls.
const PROBATION: Duration = Duration::from_secs(1);
/// A connection that ends sooner, with no call answered, counts as a failure for the backoff.
const STABLE: Duration = Duration::from_millis(500);

#[derive(Debug, Clone)]
pub(crate) enum SubchannelState {
    Connecting(Instant),
    Ready(Http2Connection),
    Silent,
    Failed,
}

/// The state of one backend that calls, the balancer and the connection task share.
#[derive(Debug)]
pub(crate) struct Subchannel {
    pub(crate) label: String,
    state: Mutex<SubchannelState>,
    last_error: Mutex<Option<String>>,
    pub(crate) ejected: AtomicBool,
    /// Whether the backend has answered a call since its last connection ended.
    pub(crate) answered: AtomicBool,
    pub(crate) connections: AtomicU64,
    pub(crate) active: AtomicU32,
    /// The outcomes of calls since the last sweep of outlier detection.
    pub(super) successes: AtomicU32,
    pub(super) failures: AtomicU32,
    pub(super) weight: BackendWeight,
}

impl Subchannel {
    pub(crate) fn state(&self) -> SubchannelState {
        self.state.lock().clone()
    }

    pub(crate) fn last_error(&self) -> Option<String> {
        self.last_error.lock().clone()
    }
}

/// Owns a subchannel's task. When it is dropped, the calls in flight finish and then the connection closes.
#[derive(Debug)]
pub(super) struct SubchannelHandle {
    pub(super) subchannel: Arc<Subchannel>,
    task: AbortHandle,
}

impl SubchannelHandle {
    pub(super) fn start(
        targets: &Arc<[DialTarget]>,
        cluster: &ClusterUpdate,
        context: &Arc<BalancerContext>,
        now: Instant,
    ) -> Self {
        let label = targets.first().map(DialTarget::to_string).unwrap_or_default();
        let state = Mutex::new(SubchannelState::Connecting(now));
        let subchannel = Arc::new(Subchannel {
            label,
            state,
            last_error: Default::default(),
            ejected: Default::default(),
            answered: Default::default(),
            connections: Default::default(),
            active: Default::default(),
            successes: Default::default(),
            failures: Default::default(),
            weight: Default::default(),
        });
        let targets = targets.clone();
        let security = cluster.security.clone();
        let connection_task = SubchannelTask {
            subchannel: subchannel.clone(),
            context: context.clone(),
            targets,
            security,
            was_unresponsive: false.into(),
        };
        Self { subchannel, task: tokio::spawn(connection_task.run()).abort_handle() }
    }
}

impl Drop for SubchannelHandle {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct SubchannelTask {
    subchannel: Arc<Subchannel>,
    context: Arc<BalancerContext>,
    targets: Arc<[DialTarget]>,
    security: Option<ClientTls>,
    was_unresponsive: AtomicBool,
}

impl Drop for SubchannelTask {
    /// Calls in flight hold the subchannel, and must not hold the connection open through it.
    fn drop(&mut self) {
        *self.subchannel.state.lock() = SubchannelState::Failed;
    }
}

impl SubchannelTask {
    async fn run(self) {
        // `is_flapping` is whether the last connection ended early too.
        let mut backoff = Backoff::default();
        let mut is_flapping = false;
        loop {
            let cause = match self.dial().await {
                Err(cause) => {
                    self.count_for_pick_first(telemetry::PICK_FIRST_FAILED);
                    cause
                }
                Ok(connection) => {
                    self.count_for_pick_first(telemetry::PICK_FIRST_SUCCEEDED);
                    let since = Instant::now();
                    let cause = self.follow_connection(connection).await;
                    if *cause == *RUNTIME_SHUTDOWN {
                        return;
                    }
                    let cause = format!("{}: {cause}", self.subchannel.label);
                    self.count_for_pick_first(telemetry::PICK_FIRST_DISCONNECTIONS);
                    let was_stable =
                        self.subchannel.answered.swap(false, Relaxed) || since.elapsed() >= STABLE;
                    if was_stable {
                        backoff = Backoff::default();
                    }
                    if !std::mem::replace(&mut is_flapping, !was_stable) || was_stable {
                        self.report(SubchannelState::Connecting(Instant::now()), Some(cause));
                        continue;
                    }
                    cause
                }
            };
            self.report(SubchannelState::Failed, Some(cause));
            sleep(backoff.next_delay()).await;
        }
    }

    async fn dial(&self) -> Result<Http2Connection, String> {
        let timeout = self.context.cluster.borrow().connect_timeout;
        let network = steerway_client::internal::network(self.context.channel.client.bootstrap());
        let dialer = Dialer::for_backends(self.security.clone(), timeout).on(network);
        // The addresses are tried in the order given.
        let connection = dialer.dial(&self.targets).await?;
        self.subchannel.connections.fetch_add(1, Relaxed);
        // A wedged peer may still complete the handshake.
        if self.was_unresponsive.load(Relaxed) {
            connection.check();
            if tokio::time::timeout(PROBATION, connection.failed()).await.is_ok() {
                return Err(format!("{}: it connects, and then stops answering", self.subchannel.label));
            }
        }
        Ok(connection)
    }

    /// Follows a connection, and any that replaces it, and returns why the last one closed.
    async fn follow_connection(&self, mut connection: Http2Connection) -> Arc<str> {
        loop {
            self.subchannel.weight.handle_connected();
            connection = tokio::select! {
                outcome = self.follow_health(&connection) => match outcome {
                    Ok(replacement) => replacement,
                    Err(cause) => return cause,
                },
                never = self.follow_load_reports(&connection) => match never {},
            };
        }
    }

    /// Returns the connection's replacement, or why it closed.
    async fn follow_health(&self, connection: &Http2Connection) -> Result<Http2Connection, Arc<str>> {
        let mut is_ready = false;
        let mut changes = connection.watch_health();
        loop {
            let health = changes.borrow_and_update().clone();
            match health {
                ConnectionHealth::Closed(cause) => return Err(cause),
                // Pickers skip a lagging connection by themselves, so its ups and downs need no new picker.
                ConnectionHealth::Alive | ConnectionHealth::Lagging if is_ready => {}
                ConnectionHealth::Lagging if self.was_unresponsive.load(Relaxed) => {}
                ConnectionHealth::Alive | ConnectionHealth::Lagging => {
                    is_ready = true;
                    self.was_unresponsive.store(false, Relaxed);
                    self.report(SubchannelState::Ready(connection.clone()), None);
                }
                ConnectionHealth::Unresponsive => {
                    is_ready = false;
                    self.was_unresponsive.store(true, Relaxed);
                    self.report(
                        SubchannelState::Silent,
                        Some(format!("{}: it has stopped answering", self.subchannel.label)),
                    );
                }
            }
            tokio::select! {
                _ = changes.changed() => self.context.channel.queued_calls.notify_waiters(),
                replacement = self.replacement(), if !is_ready => return Ok(replacement),
            }
        }
    }

    /// Takes out-of-band ORCA reports whenever the cluster's policy asks for them.
    async fn follow_load_reports(&self, connection: &Http2Connection) -> Infallible {
        let wanted = |cluster: &Arc<ClusterUpdate>| {
            cluster.policy.wrr().and_then(|config| Some((config.oob_period?, config.error_penalty)))
        };
        let mut cluster = self.context.cluster.subscribe();
        loop {
            let current = wanted(&cluster.borrow_and_update());
            let follow = async {
                match current {
                    Some((period, penalty)) => {
                        let authority = self.context.channel.authority.as_str();
                        Box::pin(self.subchannel.weight.follow(connection, authority, period, penalty)).await
                    }
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                _ = cluster.wait_for(|cluster| wanted(cluster) != current) => {}
                never = follow => return never,
            }
        }
    }

    /// gRFC A78.
    fn count_for_pick_first(&self, name: &'static str) {
        if matches!(self.context.cluster.borrow().policy.algorithm, LbAlgorithm::PickFirst { .. }) {
            metrics::counter!(name, "grpc.target" => self.context.channel.target.clone()).increment(1);
        }
    }

    async fn replacement(&self) -> Http2Connection {
        let mut backoff = Backoff::default();
        sleep(REPLACE_AFTER).await;
        loop {
            match self.dial().await {
                Ok(connection) => return connection,
                Err(cause) => self.report(SubchannelState::Silent, Some(cause)),
            }
            sleep(backoff.next_delay()).await;
        }
    }

    fn report(&self, state: SubchannelState, error: Option<String>) {
        let BalancerContext { name: cluster, channel, dirty, .. } = &*self.context;
        let before = std::mem::replace(&mut *self.subchannel.state.lock(), state.clone());
        let backend = &*self.subchannel.label;
        let changed = std::mem::discriminant(&before) != std::mem::discriminant(&state);
        let label = match (&state, before) {
            _ if !changed => None,
            (SubchannelState::Ready(_), SubchannelState::Connecting(_)) => {
                tracing::debug!(?cluster, backend, "connected");
                Some("ready")
            }
            (SubchannelState::Ready(_), _) => {
                tracing::info!(?cluster, backend, "a backend is back");
                Some("ready")
            }
            (SubchannelState::Connecting(_), _) => {
                tracing::debug!(?cluster, error, "connecting again");
                Some("connecting")
            }
            (SubchannelState::Silent, _) => Some("silent"),
            (SubchannelState::Failed, _) => Some("failed"),
        };
        if let Some(label) = label {
            metrics::counter!(telemetry::BACKEND_CHANGES, "state" => label).increment(1);
        }
        if changed && matches!(state, SubchannelState::Silent | SubchannelState::Failed) {
            tracing::warn!(?cluster, error, "a backend gets no more calls until it answers");
            // What cut off this backend may also have cut the xDS stream that would bring its replacement.
            steerway_client::internal::check_connection(&channel.client);
        }
        if error.is_some() {
            *self.subchannel.last_error.lock() = error;
        }
        dirty.store(true, Relaxed);
        channel.worker.notify_one();
    }
}
