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
/// A server tells all its clients to go away at once, so each leaves at a moment of its own within this.
const LEAVING_SPREAD: Duration = Duration::from_secs(2);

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

/// What a stream has been good for.
#[derive(Default)]
struct Progress {
    had_response: bool,
    brought_news: bool,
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
        self.shared.machine.lock().handle_shutdown();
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
                    let (start, mut progress) = (Instant::now(), Progress::default());
                    let cause = tokio::select! {
                        Err(cause) = self.converse(&connection, &mut progress) => cause,
                        (ready, why) = self.replace_if_failing(&connection) => {
                            replacement = Some(ready);
                            why
                        }
                    };
                    self.close();
                    tracing::info!(server = %connection.address(), cause, "the xDS stream ended");
                    // A server that only ever repeats what is known has not answered what is asked.
                    let answered = progress.brought_news
                        || (progress.had_response && self.shared.machine.lock().unanswered() == 0);
                    // If this connection never worked, its replacement is no more likely to.
                    replacement.take_if(|_| !answered && start.elapsed() < Backoff::STABLE);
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

    /// Connect first, leave second: a connection that is doubted or told to go stays until a better one is there.
    async fn replace_if_failing(&self, current: &Connection) -> ((Connection, usize), String) {
        let mut backoff = Backoff::default();
        loop {
            let health = current.health_other_than(&Health::Alive).await;
            let (why, pause) = match &health {
                Health::Closed(cause) => (cause.to_string(), LEAVING_SPREAD.mul_f64(fastrand::f64())),
                _ => ("it has stopped answering".into(), Duration::ZERO),
            };
            let dial = async {
                sleep(pause).await;
                self.dialer.dial(|address| (address == current.address(), fastrand::u32(..))).await
            };
            tokio::select! {
                _ = current.health_other_than(&health) => {}
                dialed = dial => match dialed {
                    Ok(ready) => return (ready, why),
                    Err(causes) => {
                        tracing::debug!(why, causes, "the xDS connection should be replaced, and there is no other");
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
        progress: &mut Progress,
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
                    progress.brought_news |= shared.update(|machine| {
                        let before = machine.unanswered();
                        machine.handle_response(*index, &message, Instant::now().into_std()).map(|()| machine.unanswered() < before)
                    })?;
                    progress.had_response = true;
                },
                _ = news.changed() => {}
                () = tokio::time::sleep_until(timer.map_or(now, Instant::from_std)), if timer.is_some() => {}
            }
        }
    }
}
