//! One backend, and the task that keeps a live connection to it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;
use steerway_client::Client;
use steerway_net::{Backoff, ClientTls, ConnectionHealth, DialTarget, Dialer, Http2Connection};
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep};

use crate::Name;
use crate::resources::Cluster;

/// A connection that stays silent this long gets a rival: the fault may be its own alone.
const REPLACE_AFTER: Duration = Duration::from_secs(1);
/// After a connection has gone silent, the next must last this long, a probe included, to get calls.
const PROBATION: Duration = Duration::from_secs(1);
/// A connection that ends sooner, with no call answered, has failed rather than served its time.
const STABLE: Duration = Duration::from_millis(500);

#[derive(Debug, Clone)]
pub(crate) enum State {
    Connecting(Instant),
    Ready(Http2Connection),
    Silent,
    Failed,
}

/// What calls, the pool and the task share of a backend.
#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) label: String,
    state: Mutex<State>,
    last_error: Mutex<Option<String>>,
    pub(crate) ejected: AtomicBool,
    /// Since its last connection ended.
    pub(crate) answered: AtomicBool,
    pub(crate) connections: AtomicU64,
    pub(crate) active: AtomicU32,
    /// Since outlier detection last looked.
    pub(super) successes: AtomicU32,
    pub(super) failures: AtomicU32,
}

impl Member {
    pub(crate) fn state(&self) -> State {
        self.state.lock().clone()
    }

    pub(crate) fn last_error(&self) -> Option<String> {
        self.last_error.lock().clone()
    }
}

/// What the backends of one pool share, and how they tell it of a change.
#[derive(Debug)]
pub(super) struct Reporter {
    pub(super) cluster: Name,
    pub(super) client: Client,
    pub(super) connect_timeout: Mutex<Duration>,
    pub(super) dirty: AtomicBool,
    pub(super) worker: Arc<Notify>,
}

/// When it is dropped, its calls under way finish and then its connection closes.
#[derive(Debug)]
pub(super) struct Backend {
    pub(super) member: Arc<Member>,
    task: AbortHandle,
}

impl Backend {
    pub(super) fn start(
        targets: &Arc<[DialTarget]>,
        cluster: &Cluster,
        reporter: &Arc<Reporter>,
        now: Instant,
    ) -> Self {
        let (last_error, ejected, answered, connections, active, successes, failures) = Default::default();
        let (label, state) = (
            targets.first().map(DialTarget::to_string).unwrap_or_default(),
            Mutex::new(State::Connecting(now)),
        );
        let member = Arc::new(Member {
            label,
            state,
            last_error,
            ejected,
            answered,
            connections,
            active,
            successes,
            failures,
        });
        let (targets, security) = (targets.clone(), cluster.security.clone());
        let keeper = Keeper {
            member: member.clone(),
            reporter: reporter.clone(),
            targets,
            security,
            went_silent: false.into(),
        };
        Self { member, task: tokio::spawn(keeper.run()).abort_handle() }
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Keeper {
    member: Arc<Member>,
    reporter: Arc<Reporter>,
    targets: Arc<[DialTarget]>,
    security: Option<ClientTls>,
    went_silent: AtomicBool,
}

impl Drop for Keeper {
    /// Calls under way hold the member, and must not hold the connection open through it.
    fn drop(&mut self) {
        *self.member.state.lock() = State::Failed;
    }
}

impl Keeper {
    async fn run(self) {
        // Whether the last connection ended early too.
        let (mut backoff, mut is_flapping) = (Backoff::default(), false);
        loop {
            let cause = match self.dial().await {
                Err(cause) => cause,
                Ok(connection) => {
                    let since = Instant::now();
                    let cause = format!("{}: {}", self.member.label, self.tend(connection).await);
                    let was_stable = self.member.answered.swap(false, Relaxed) || since.elapsed() >= STABLE;
                    if was_stable {
                        backoff = Backoff::default();
                    }
                    if !std::mem::replace(&mut is_flapping, !was_stable) || was_stable {
                        self.report(State::Connecting(Instant::now()), Some(cause));
                        continue;
                    }
                    cause
                }
            };
            self.report(State::Failed, Some(cause));
            sleep(backoff.next_delay()).await;
        }
    }

    async fn dial(&self) -> Result<Http2Connection, String> {
        let timeout = *self.reporter.connect_timeout.lock();
        let network = steerway_client::internal::network(self.reporter.client.bootstrap());
        let dialer = Dialer::for_backends(self.security.clone(), timeout).on(network);
        // In the order given.
        let connection = dialer.dial(&self.targets).await?;
        self.member.connections.fetch_add(1, Relaxed);
        // A wedged peer may still shake hands.
        if self.went_silent.load(Relaxed) {
            connection.check();
            if tokio::time::timeout(PROBATION, connection.health_other_than(&ConnectionHealth::Alive))
                .await
                .is_ok()
            {
                return Err(format!("{}: it connects, and then stops answering", self.member.label));
            }
        }
        Ok(connection)
    }

    /// Follows a connection, and any that replaces it, and returns why the last one closed.
    async fn tend(&self, mut connection: Http2Connection) -> Arc<str> {
        loop {
            match connection.health() {
                ConnectionHealth::Closed(cause) => return cause,
                ConnectionHealth::Alive => {
                    self.went_silent.store(false, Relaxed);
                    self.report(State::Ready(connection.clone()), None);
                    connection.health_other_than(&ConnectionHealth::Alive).await;
                }
                ConnectionHealth::Unresponsive => {
                    self.went_silent.store(true, Relaxed);
                    self.report(
                        State::Silent,
                        Some(format!("{}: it has stopped answering", self.member.label)),
                    );
                    connection = tokio::select! {
                        _ = connection.health_other_than(&ConnectionHealth::Unresponsive) => continue,
                        rival = self.rival() => rival,
                    };
                }
            }
        }
    }

    async fn rival(&self) -> Http2Connection {
        let mut backoff = Backoff::default();
        sleep(REPLACE_AFTER).await;
        loop {
            match self.dial().await {
                Ok(connection) => return connection,
                Err(cause) => self.report(State::Silent, Some(cause)),
            }
            sleep(backoff.next_delay()).await;
        }
    }

    fn report(&self, state: State, error: Option<String>) {
        let Reporter { cluster, client, dirty, worker, .. } = &*self.reporter;
        let before = std::mem::replace(&mut *self.member.state.lock(), state.clone());
        let (backend, changed) =
            (&*self.member.label, std::mem::discriminant(&before) != std::mem::discriminant(&state));
        let label = match (&state, before) {
            _ if !changed => None,
            (State::Ready(_), State::Connecting(_)) => {
                Some("ready").inspect(|_| tracing::debug!(?cluster, backend, "connected"))
            }
            (State::Ready(_), _) => {
                Some("ready").inspect(|_| tracing::info!(?cluster, backend, "a backend is back"))
            }
            (State::Connecting(_), _) => {
                Some("connecting").inspect(|_| tracing::debug!(?cluster, error, "connecting again"))
            }
            (State::Silent, _) => Some("silent"),
            (State::Failed, _) => Some("failed"),
        };
        if let Some(label) = label {
            metrics::counter!(crate::call::BACKEND_CHANGES, "state" => label).increment(1);
        }
        if changed && matches!(state, State::Silent | State::Failed) {
            tracing::warn!(?cluster, error, "a backend gets no more calls until it answers");
            // What took this backend may have cut the stream that would bring its successor.
            steerway_client::internal::check_connection(client);
        }
        if error.is_some() {
            *self.member.last_error.lock() = error;
        }
        dirty.store(true, Relaxed);
        worker.notify_one();
    }
}
