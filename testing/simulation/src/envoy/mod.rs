//! A model of Envoy on ADS, with the settings of `steerway bootstrap envoy`.

mod state;
mod stream;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use testkit::script::Variant;
use tokio::time::{Instant, sleep, sleep_until};

use self::state::State;
use self::stream::Stream;
use crate::judge::{Judge, KnownClusters};
use crate::network::Host;
use crate::truth::Truth;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// The server's longest wait for an answer, and a little.
const AFTER_LATENESS: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub(crate) struct Profile {
    pub(crate) name: &'static str,
    pub(crate) proxy: &'static str,
    /// The name in its certificate, or its agent's.
    pub(crate) identity: &'static str,
    /// Another proxy, whose key it asks for too.
    pub(crate) covets: Option<&'static str>,
    pub(crate) variant: Variant,
}

/// The way to its servers.
pub(crate) struct Uplink {
    pub(crate) host: Host,
    pub(crate) servers: Vec<SocketAddr>,
    pub(crate) tls: Option<Arc<rustls::ClientConfig>>,
    /// Of HTTP/2. A small one lets a stall reach the server.
    pub(crate) window: u32,
}

pub(crate) struct Envoy {
    pub(crate) profile: Profile,
    pub(crate) uplink: Uplink,
    judge: Judge,
    state: Mutex<State>,
    stalled_until: Mutex<Instant>,
}

impl Envoy {
    pub(crate) fn new(profile: Profile, uplink: Uplink, judge: Judge) -> Self {
        let state = Mutex::new(State::new(profile, judge.clone()));
        Self { profile, uplink, judge, state, stalled_until: Mutex::new(Instant::now() - AFTER_LATENESS) }
    }

    /// Starts with nothing, and ends only with a broken promise.
    pub(crate) async fn run(self: Arc<Self>) -> Result<()> {
        *self.state.lock() = State::new(self.profile, self.judge.clone());
        let mut backoff = FIRST_BACKOFF;
        for &server in self.uplink.servers.iter().cycle() {
            let ending = match Stream::open(&self.uplink, server, self.profile.variant).await {
                Ok(stream) => {
                    let host = if server.ip().is_loopback() { self.uplink.host.ip } else { server.ip() };
                    let known = self.judge.known_clusters(host);
                    self.converse(stream, &known, &mut backoff).await.context(self.profile.name)?
                }
                Err(error) => error,
            };
            tracing::info!(envoy = self.profile.name, %server, "its stream ended: {ending:#}");
            sleep(backoff.mul_f64(fastrand::f64())).await;
            backoff = LONGEST_BACKOFF.min(backoff * 2);
        }
        Ok(())
    }

    /// Returns why the stream ended.
    async fn converse(
        &self,
        mut stream: Stream,
        known: &KnownClusters,
        backoff: &mut Duration,
    ) -> Result<anyhow::Error> {
        self.state.lock().handle_opened();
        loop {
            let requests = std::mem::take(&mut self.state.lock().requests);
            let message = match stream.exchange(requests).await {
                Ok(message) => message,
                Err(ending) => return Ok(ending),
            };
            *backoff = FIRST_BACKOFF;
            let resumes = *self.stalled_until.lock();
            sleep_until(resumes).await;
            self.take(&message, known)?;
        }
    }

    fn take(&self, message: &[u8], known: &KnownClusters) -> Result<()> {
        let mut state = self.state.lock();
        let lacked = state.lacking();
        let has_moved = state.handle_response(message)?;
        known.lock().extend(state.clusters_sent.drain(..));
        if self.answers_in_time() {
            let mut lacking = &state.lacking() - &lacked;
            // A response in SotW cannot keep a cluster that its sender has never had.
            lacking
                .retain(|cluster| self.profile.variant == Variant::Delta || known.lock().contains(cluster));
            ensure!(lacking.is_empty(), "a route leads to {lacking:?}, which it lacks");
            if has_moved {
                self.judge.count(|tally| &mut tally.judged_moves);
            }
        }
        Ok(())
    }

    fn answers_in_time(&self) -> bool {
        let stalled = *self.stalled_until.lock();
        let late =
            self.uplink.host.network.last_late(self.uplink.host.ip).map_or(stalled, |late| late.max(stalled));
        late + AFTER_LATENESS <= Instant::now()
    }

    /// It reads no response, but still answers pings.
    pub(crate) fn stall(&self, span: Duration) {
        let mut until = self.stalled_until.lock();
        *until = (Instant::now() + span).max(*until);
    }

    /// One that has no right to its proxy is owed nothing.
    pub(crate) fn holds(&self, truth: &Truth) -> Result<()> {
        let Profile { name, proxy, identity, .. } = self.profile;
        if truth.proxies[proxy].identities.contains(&identity) {
            let (held, expected) = (self.state.lock().holding().context(name)?, truth.holding(proxy));
            ensure!(held == expected, "{name} should hold {expected:?}, and holds {held:?}");
        }
        Ok(())
    }
}
