//! Runs the state machines: one task for each entry of `xds_servers`.

mod call;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use self::call::Call;
use crate::Bootstrap;
use crate::net::{Backoff, Connection, Dialer, Health, Liveness};
use crate::protocol::{Machine, Rotation};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Shared {
    pub(crate) machine: Mutex<Machine>,
    pub(crate) bootstrap: Arc<Bootstrap>,
    delta: bool,
    /// Tells the tasks that the machine may have work for them.
    news: watch::Sender<()>,
    /// The connection of each tier that has one.
    connections: Mutex<Vec<Option<Connection>>>,
}

impl Shared {
    pub(crate) fn new(machine: Machine, bootstrap: Arc<Bootstrap>, delta: bool) -> Self {
        let connections = Mutex::new(vec![None; bootstrap.tiers.len()]);
        Self { machine: Mutex::new(machine), bootstrap, delta, news: watch::Sender::new(()), connections }
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Machine) -> T) -> T {
        let outcome = change(&mut self.machine.lock());
        self.news.send_replace(());
        outcome
    }

    pub(crate) fn check_connections(&self) {
        self.connections.lock().iter().flatten().for_each(Connection::check);
    }
}

pub(crate) struct Tier {
    shared: Arc<Shared>,
    index: usize,
    dialer: Dialer,
}

pub(crate) async fn run(tier: Tier) {
    loop {
        tier.until_wanted(true).await;
        tokio::select! {
            () = tier.until_wanted(false) => tier.close(),
            never = tier.keep_connected() => match never {},
        }
    }
}

impl Drop for Tier {
    /// If the runtime ends under a client that is still in use, its watches must hear of it.
    fn drop(&mut self) {
        self.close();
        if Arc::strong_count(&self.shared) > self.shared.bootstrap.tiers.len() {
            self.shared
                .machine
                .lock()
                .handle_failure(self.index, "the client's tokio runtime has shut down".into());
        }
    }
}

impl Tier {
    pub(crate) fn new(shared: Arc<Shared>, index: usize) -> Self {
        let tier = &shared.bootstrap.tiers[index];
        let dialer =
            Dialer::new(tier.targets.clone(), tier.security.clone(), Liveness::SERVER, CONNECT_TIMEOUT)
                .with_pings();
        Self { shared, index, dialer }
    }

    async fn until_wanted(&self, wanted: bool) {
        let mut news = self.shared.news.subscribe();
        while self.shared.machine.lock().wants(self.index) != wanted && news.changed().await.is_ok() {}
    }

    fn close(&self) {
        self.shared.machine.lock().handle_closed(self.index);
        self.shared.connections.lock()[self.index] = None;
    }

    async fn keep_connected(&self) -> std::convert::Infallible {
        let (mut rotation, mut replacement) = (Rotation::default(), None);
        loop {
            let dialed = match replacement.take() {
                Some(ready) => Ok(ready),
                None => self.dialer.dial(|address| rotation.rank(address)).await,
            };
            let next = match dialed {
                Err(causes) => rotation.handle_unreachable(causes),
                Ok((connection, replicas)) => {
                    let (start, mut answered) = (Instant::now(), false);
                    let cause = tokio::select! {
                        Err(cause) = self.converse(&connection, &mut answered) => cause,
                        ready = self.replace_if_silent(&connection) => {
                            replacement = Some(ready);
                            "it went silent, and another connection works".into()
                        }
                    };
                    self.close();
                    tracing::info!(server = %connection.address(), cause, "the xDS stream ended");
                    if replacement.is_some() {
                        continue;
                    }
                    rotation.handle_ended(
                        (connection.address().clone(), replicas),
                        cause,
                        answered,
                        start.elapsed(),
                    )
                }
            };
            if let Some(causes) = next.failure {
                metrics::counter!("steerway_client_failures_total").increment(1);
                self.shared.update(|machine| {
                    machine.forget_abandoned(Instant::now().into_std());
                    machine.handle_failure(self.index, causes);
                });
            }
            sleep(next.pause).await;
        }
    }

    /// Connect first, leave second: a doubtful connection stays until a better one is there.
    async fn replace_if_silent(&self, current: &Connection) -> (Connection, usize) {
        let mut backoff = Backoff::default();
        loop {
            if let Health::Closed(_) = current.health_other_than(&Health::Alive).await {
                // After a GOAWAY the stream may go on; the server ends it when it sees fit.
                std::future::pending::<()>().await;
            }
            tokio::select! {
                _ = current.health_other_than(&Health::Doubtful) => {}
                dialed = self.dialer.dial(|address| (address == current.address(), fastrand::u32(..))) => match dialed {
                    Ok(ready) => return ready,
                    Err(causes) => {
                        tracing::debug!(causes, "the xDS connection is silent, and there is no other");
                        sleep(backoff.next_delay()).await;
                    }
                },
            }
        }
    }

    /// Runs one stream to its end. Reading never waits for writing.
    async fn converse(
        &self,
        connection: &Connection,
        answered: &mut bool,
    ) -> Result<std::convert::Infallible, String> {
        let Self { shared, index, .. } = self;
        let mut call = Call::open(connection, &shared.bootstrap.tiers[*index], shared.delta)?;
        shared.connections.lock()[*index] = Some(connection.clone());
        let mut news = shared.news.subscribe();
        shared.machine.lock().handle_opened(*index, Instant::now().into_std());
        metrics::counter!("steerway_client_streams_total").increment(1);
        tracing::info!(server = %connection.address(), "connected to an xDS server");
        loop {
            let now = Instant::now();
            while call.has_room()
                && let Some(request) = { shared.machine.lock().poll_request(*index, now.into_std()) }
            {
                call.send(request);
            }
            let timer = shared.machine.lock().handle_time(*index, now.into_std());
            tokio::select! {
                biased;
                message = call.next() => if let Some(message) = message? {
                    *answered = true;
                    shared.update(|machine| machine.handle_response(*index, &message, Instant::now().into_std()))?;
                },
                _ = news.changed() => {}
                () = tokio::time::sleep_until(timer.map_or(now, Instant::from_std)), if timer.is_some() => {}
            }
        }
    }
}
