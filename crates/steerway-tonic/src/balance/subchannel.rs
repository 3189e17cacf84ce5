//! A subchannel: one backend, and the task that keeps a live connection to it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;
use steerway_client::Client;
use steerway_client::internal::ResourceName;
use steerway_net::{Backoff, ClientTls, ConnectionHealth, DialTarget, Dialer, Http2Connection};
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep};

use crate::resources::ClusterUpdate;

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
}

impl Subchannel {
    pub(crate) fn state(&self) -> SubchannelState {
        self.state.lock().clone()
    }

    pub(crate) fn last_error(&self) -> Option<String> {
        self.last_error.lock().clone()
    }
}

/// What the subchannels of one cluster share, and how they tell its balancer of a change.
#[derive(Debug)]
pub(super) struct BalancerContext {
    pub(super) cluster: ResourceName,
    pub(super) client: Client,
    pub(super) connect_timeout: Mutex<Duration>,
    pub(super) dirty: AtomicBool,
    pub(super) worker: Arc<Notify>,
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
                Err(cause) => cause,
                Ok(connection) => {
                    let since = Instant::now();
                    let cause =
                        format!("{}: {}", self.subchannel.label, self.follow_connection(connection).await);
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
        let timeout = *self.context.connect_timeout.lock();
        let network = steerway_client::internal::network(self.context.client.bootstrap());
        let dialer = Dialer::for_backends(self.security.clone(), timeout).on(network);
        // The addresses are tried in the order given.
        let connection = dialer.dial(&self.targets).await?;
        self.subchannel.connections.fetch_add(1, Relaxed);
        // A wedged peer may still complete the handshake.
        if self.was_unresponsive.load(Relaxed) {
            connection.check();
            if tokio::time::timeout(PROBATION, connection.health_other_than(&ConnectionHealth::Alive))
                .await
                .is_ok()
            {
                return Err(format!("{}: it connects, and then stops answering", self.subchannel.label));
            }
        }
        Ok(connection)
    }

    /// Follows a connection, and any that replaces it, and returns why the last one closed.
    async fn follow_connection(&self, mut connection: Http2Connection) -> Arc<str> {
        loop {
            match connection.health() {
                ConnectionHealth::Closed(cause) => return cause,
                ConnectionHealth::Alive => {
                    self.was_unresponsive.store(false, Relaxed);
                    self.report(SubchannelState::Ready(connection.clone()), None);
                    connection.health_other_than(&ConnectionHealth::Alive).await;
                }
                ConnectionHealth::Unresponsive => {
                    self.was_unresponsive.store(true, Relaxed);
                    self.report(
                        SubchannelState::Silent,
                        Some(format!("{}: it has stopped answering", self.subchannel.label)),
                    );
                    connection = tokio::select! {
                        _ = connection.health_other_than(&ConnectionHealth::Unresponsive) => continue,
                        replacement = self.replacement() => replacement,
                    };
                }
            }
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
        let BalancerContext { cluster, client, dirty, worker, .. } = &*self.context;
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
            metrics::counter!(crate::telemetry::BACKEND_CHANGES, "state" => label).increment(1);
        }
        if changed && matches!(state, SubchannelState::Silent | SubchannelState::Failed) {
            tracing::warn!(?cluster, error, "a backend gets no more calls until it answers");
            // What cut off this backend may also have cut the xDS stream that would bring its replacement.
            steerway_client::internal::check_connection(client);
        }
        if error.is_some() {
            *self.subchannel.last_error.lock() = error;
        }
        dirty.store(true, Relaxed);
        worker.notify_one();
    }
}
