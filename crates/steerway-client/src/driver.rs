//! Runs the state machine: one task for each entry of `xds_servers`.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use steerway_net::{Dialer, Http2Connection};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use crate::protocol::Machine;
use crate::upstream::{Conversation, Ending, Listed, Mishap, Upstream};
use crate::{Bootstrap, meters};

pub(crate) struct Shared {
    pub(crate) machine: Mutex<Machine>,
    pub(crate) bootstrap: Arc<Bootstrap>,
    delta: bool,
    /// Tells the tasks that the machine may have work for them.
    news: watch::Sender<()>,
    /// The connection of each tier that has one.
    connections: Mutex<Vec<Option<Http2Connection>>>,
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
        self.connections.lock().iter().flatten().for_each(Http2Connection::check);
    }

    async fn until_wanted(&self, tier: usize, wanted: bool) {
        let mut news = self.news.subscribe();
        while self.machine.lock().wants(tier) != wanted && news.changed().await.is_ok() {}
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
    news: watch::Receiver<()>,
    progress: Progress,
}

pub(crate) async fn run(mut tier: Tier) {
    let (shared, index) = (tier.shared.clone(), tier.index);
    let entry = &shared.bootstrap.tiers[index];
    let servers = Listed::new(entry.targets.clone());
    let dialer = Dialer::for_servers(entry.security.clone()).on(shared.bootstrap.network.clone());
    let mut upstream = Upstream::new(Arc::new(servers), dialer, shared.delta, http::HeaderMap::new());
    loop {
        shared.until_wanted(index, true).await;
        tokio::select! {
            () = shared.until_wanted(index, false) => drop(tier.close()),
            never = upstream.run(&mut tier) => match never {},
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
        Self { news: shared.news.subscribe(), shared, index, progress: Progress::default() }
    }

    fn close(&mut self) -> Progress {
        self.shared.machine.lock().handle_closed(self.index);
        self.shared.connections.lock()[self.index] = None;
        if self.progress.had_response {
            metrics::gauge!(meters::SERVED).decrement(1);
        }
        std::mem::take(&mut self.progress)
    }
}

impl Conversation for Tier {
    fn handle_opened(&mut self, connection: &Http2Connection) {
        self.shared.connections.lock()[self.index] = Some(connection.clone());
        self.shared.machine.lock().handle_opened(self.index, Instant::now().into_std());
        metrics::counter!(meters::STREAMS).increment(1);
    }

    fn poll_request(&mut self) -> Option<Vec<u8>> {
        self.shared.machine.lock().poll_request(self.index, Instant::now().into_std())
    }

    fn handle_response(&mut self, message: Bytes) -> Result<(), String> {
        self.progress.brought_news |= self.shared.update(|machine| {
            let before = machine.unanswered();
            machine
                .handle_response(self.index, &message, Instant::now().into_std())
                .map(|()| machine.unanswered() < before)
        })?;
        if !std::mem::replace(&mut self.progress.had_response, true) {
            metrics::gauge!(meters::SERVED).increment(1);
        }
        Ok(())
    }

    async fn idle(&mut self) {
        let now = Instant::now();
        let timer = self.shared.machine.lock().handle_time(self.index, now.into_std());
        tokio::select! {
            _ = self.news.changed() => {}
            () = sleep_until(timer.map_or(now, Instant::from_std)), if timer.is_some() => {}
        }
    }

    fn handle_closed(&mut self, _: &Ending) -> bool {
        let Progress { had_response, brought_news } = self.close();
        // A server that only ever repeats what is known has not answered what is asked.
        brought_news || (had_response && self.shared.machine.lock().unanswered() == 0)
    }

    fn count(&mut self, mishap: Mishap) {
        meters::counter_of(mishap).increment(1);
    }

    fn handle_outage(&mut self, causes: String) {
        metrics::counter!(meters::FAILURES).increment(1);
        self.shared.update(|machine| {
            machine.forget_abandoned(Instant::now().into_std());
            machine.handle_failure(self.index, causes);
        });
    }
}
