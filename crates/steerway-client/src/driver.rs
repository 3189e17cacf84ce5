//! Runs the state machine: one task for each entry of `xds_servers`.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use steerway_net::{Dialer, Http2Connection};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::load::{LoadStore, StoreReporter};
use crate::protocol::AdsStateMachine;
use crate::telemetry::{ResourceGauges, ServerHealth};
use crate::upstream::{AnsweredConnections, CallEnd, StaticServers, StreamHandler, Upstream, UpstreamEvent};
use crate::{Bootstrap, telemetry};

const COUNT_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct SharedClient {
    pub(crate) machine: Mutex<AdsStateMachine>,
    pub(crate) bootstrap: Arc<Bootstrap>,
    pub(crate) loads: LoadStore,
    answered: AnsweredConnections,
    delta: bool,
    /// Wakes the tasks when the state machine may have work for them.
    changes: watch::Sender<()>,
    /// The connection of each tier that has one.
    connections: Mutex<Vec<Option<Http2Connection>>>,
}

/// Keeps the client's tasks running. Every client, watch and CSDS service holds it.
pub(crate) struct ClientCore {
    pub(crate) shared: Arc<SharedClient>,
    _tasks: JoinSet<()>,
}

impl ClientCore {
    pub(crate) fn start(bootstrap: Bootstrap, delta: bool, runtime: &tokio::runtime::Handle) -> Self {
        let shared = Arc::new(SharedClient::new(Arc::new(bootstrap), delta));
        let mut tasks = JoinSet::new();
        telemetry::declare();
        tasks.spawn_on(telemetry::follow_expiry(shared.bootstrap.clone()), runtime);
        tasks.spawn_on(count_resources(shared.clone()), runtime);
        tasks.spawn_on(report_load(shared.clone()), runtime);
        for tier in 0..shared.bootstrap.tiers.len() {
            tasks.spawn_on(run(TierTask::new(shared.clone(), tier)), runtime);
        }
        Self { shared, _tasks: tasks }
    }
}

impl fmt::Debug for ClientCore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("node_id", &self.shared.bootstrap.node_id()).finish_non_exhaustive()
    }
}

impl SharedClient {
    fn new(bootstrap: Arc<Bootstrap>, delta: bool) -> Self {
        let machine = AdsStateMachine::new(bootstrap.clone(), delta);
        let connections = Mutex::new(vec![None; bootstrap.tiers.len()]);
        Self {
            machine: Mutex::new(machine),
            bootstrap,
            loads: LoadStore::default(),
            answered: AnsweredConnections::default(),
            delta,
            changes: watch::Sender::new(()),
            connections,
        }
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut AdsStateMachine) -> T) -> T {
        let outcome = change(&mut self.machine.lock());
        self.changes.send_replace(());
        outcome
    }

    pub(crate) fn check_connections(&self) {
        self.connections.lock().iter().flatten().for_each(Http2Connection::check);
    }

    async fn until_wanted(&self, tier: usize, wanted: bool) {
        let mut changes = self.changes.subscribe();
        while self.machine.lock().wants(tier) != wanted && changes.changed().await.is_ok() {}
    }
}

/// What the current stream has delivered.
#[derive(Default)]
struct StreamProgress {
    had_response: bool,
    made_progress: bool,
}

struct TierTask {
    shared: Arc<SharedClient>,
    index: usize,
    changes: watch::Receiver<()>,
    progress: StreamProgress,
    health: ServerHealth,
}

async fn run(mut tier: TierTask) {
    let shared = tier.shared.clone();
    let index = tier.index;
    let entry = &shared.bootstrap.tiers[index];
    let servers = StaticServers::new(entry.targets.clone());
    let dialer = Dialer::for_servers(entry.security.clone()).on(shared.bootstrap.network.clone());
    let mut upstream = Upstream::new(
        Arc::new(servers),
        dialer,
        shared.delta,
        shared.bootstrap.headers.clone(),
        shared.answered.clone(),
    )
    .with_credentials(entry.credentials.clone());
    loop {
        shared.until_wanted(index, true).await;
        tokio::select! {
            () = shared.until_wanted(index, false) => {
                tier.close();
                tier.health.handle_unused();
            }
            never = upstream.run(&mut tier) => match never {},
        }
    }
}

async fn count_resources(shared: Arc<SharedClient>) {
    let mut gauges = ResourceGauges::default();
    let mut changes = shared.changes.subscribe();
    loop {
        changes.mark_unchanged();
        let counts = shared.machine.lock().count_resources();
        gauges.set(counts);
        // Counting costs a pass over the cache, so it is not done for each change.
        tokio::time::sleep(COUNT_INTERVAL).await;
        changes.changed().await.unwrap_or_default();
    }
}

async fn report_load(shared: Arc<SharedClient>) {
    shared.loads.until_used().await;
    let mut reporter = StoreReporter::new(&shared.loads, &shared.bootstrap.node);
    match shared.answered.report_load(&shared.bootstrap.headers, &mut reporter).await {}
}

impl Drop for TierTask {
    /// If the runtime shuts down under a client that is still in use, its watches must be told.
    fn drop(&mut self) {
        self.close();
        self.shared.machine.lock().handle_shutdown();
    }
}

impl TierTask {
    fn new(shared: Arc<SharedClient>, index: usize) -> Self {
        Self {
            changes: shared.changes.subscribe(),
            health: ServerHealth::new(&shared.bootstrap.tiers[index].uri),
            shared,
            index,
            progress: StreamProgress::default(),
        }
    }

    fn close(&mut self) -> StreamProgress {
        self.shared.machine.lock().handle_closed(self.index);
        self.shared.connections.lock()[self.index] = None;
        if self.progress.had_response {
            metrics::gauge!(telemetry::SERVED).decrement(1);
        }
        std::mem::take(&mut self.progress)
    }
}

impl StreamHandler for TierTask {
    fn handle_opened(&mut self, connection: &Http2Connection) {
        self.shared.connections.lock()[self.index] = Some(connection.clone());
        self.shared.machine.lock().handle_opened(self.index, Instant::now().into_std());
        metrics::counter!(telemetry::STREAMS).increment(1);
        self.health.handle_opened();
    }

    fn poll_request(&mut self) -> Option<Vec<u8>> {
        self.shared.machine.lock().poll_request(self.index, Instant::now().into_std())
    }

    fn handle_response(&mut self, message: Bytes) -> Result<(), String> {
        self.progress.made_progress |= self.shared.update(|machine| {
            let before = machine.unanswered();
            machine
                .handle_response(self.index, &message, Instant::now().into_std())
                .map(|()| machine.unanswered() < before)
        })?;
        if !std::mem::replace(&mut self.progress.had_response, true) {
            metrics::gauge!(telemetry::SERVED).increment(1);
            self.health.set(true);
        }
        Ok(())
    }

    async fn idle(&mut self) {
        let now = Instant::now();
        let timer = self.shared.machine.lock().handle_time(self.index, now.into_std());
        tokio::select! {
            _ = self.changes.changed() => {}
            () = sleep_until(timer.map_or(now, Instant::from_std)), if timer.is_some() => {
                // The timer may change the state of a resource, which is counted.
                self.shared.update(|machine| machine.handle_time(self.index, Instant::now().into_std()));
            }
        }
    }

    fn handle_closed(&mut self, _: &CallEnd) -> bool {
        let StreamProgress { had_response, made_progress } = self.close();
        // A server that only repeats cached resources has not answered the open subscriptions.
        made_progress || (had_response && self.shared.machine.lock().unanswered() == 0)
    }

    fn count(&mut self, event: UpstreamEvent) {
        telemetry::counter_of(event).increment(1);
    }

    fn handle_outage(&mut self, causes: String) {
        metrics::counter!(telemetry::FAILURES).increment(1);
        self.health.set(false);
        self.shared.update(|machine| {
            machine.evict_unwatched(Instant::now().into_std());
            machine.handle_failure(self.index, causes);
        });
    }
}
