//! A model of Envoy on ADS, with the settings of `steerway bootstrap envoy`.

mod access_log;
mod config;
mod guards;
mod load_reports;
mod route_tables;
mod state;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use testkit::script::Variant;
use testkit::xds::ads_path;
use tokio::time::{Instant, sleep, sleep_until};

pub(crate) use self::config::{EnvoyProfile, XdsUplink};
use self::state::EnvoyState;
pub(crate) use self::stream::{CONNECT_TIMEOUT, GrpcStream};
use crate::desired_config::DesiredConfig;
use crate::invariants::{InvariantChecker, KnownClusters};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// The server's longest wait for an ACK, and a little.
const AFTER_LATENESS: Duration = Duration::from_secs(10);

pub(crate) struct SimEnvoy {
    pub(crate) profile: EnvoyProfile,
    pub(crate) uplink: XdsUplink,
    checker: InvariantChecker,
    state: Mutex<EnvoyState>,
    stalled_until: Mutex<Instant>,
}

impl SimEnvoy {
    pub(crate) fn new(profile: EnvoyProfile, uplink: XdsUplink, checker: InvariantChecker) -> Self {
        let state = Mutex::new(EnvoyState::new(profile, checker.clone()));
        Self { profile, uplink, checker, state, stalled_until: Mutex::new(Instant::now() - AFTER_LATENESS) }
    }

    /// Starts with no resources, and returns only when an invariant is violated.
    pub(crate) async fn run(self: Arc<Self>) -> Result<()> {
        *self.state.lock() = EnvoyState::new(self.profile, self.checker.clone());
        tokio::select! {
            ended = self.follow_servers() => ended,
            never = self.report_answers() => match never {},
            never = self.report_load() => match never {},
        }
    }

    pub(crate) fn has_failing_route(&self) -> bool {
        self.state.lock().has_failing_route()
    }

    async fn follow_servers(&self) -> Result<()> {
        let mut backoff = FIRST_BACKOFF;
        for &server in self.uplink.servers.iter().cycle() {
            let ending =
                match GrpcStream::open(&self.uplink, server, &ads_path(self.profile.variant), &[]).await {
                    Ok(stream) => {
                        let host = if server.ip().is_loopback() { self.uplink.host.ip } else { server.ip() };
                        let known = self.checker.known_clusters(host);
                        self.run_stream(stream, &known, &mut backoff).await.context(self.profile.name)?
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
    async fn run_stream(
        &self,
        mut stream: GrpcStream,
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
        let missing_before = state.missing_clusters();
        let has_moved = state.handle_response(message)?;
        known.lock().extend(state.clusters_sent.drain(..));
        if self.acks_in_time() {
            let mut missing_clusters = &state.missing_clusters() - &missing_before;
            // A response in SotW cannot keep a cluster that its sender has never had.
            missing_clusters
                .retain(|cluster| self.profile.variant == Variant::Delta || known.lock().contains(cluster));
            ensure!(missing_clusters.is_empty(), "a route leads to {missing_clusters:?}, which it lacks");
            if has_moved {
                self.checker.count(|stats| &mut stats.checked_moves);
            }
        }
        Ok(())
    }

    fn acks_in_time(&self) -> bool {
        let stalled = *self.stalled_until.lock();
        let late = self
            .uplink
            .host
            .network
            .packets
            .last_late(self.uplink.host.ip)
            .map_or(stalled, |late| late.max(stalled));
        late + AFTER_LATENESS <= Instant::now()
    }

    /// Stops reading responses for a while, but still answers pings.
    pub(crate) fn stall(&self, span: Duration) {
        let mut until = self.stalled_until.lock();
        *until = (Instant::now() + span).max(*until);
    }

    /// Checks that this Envoy holds the configuration. An Envoy with no right to its proxy is owed nothing.
    pub(crate) fn check_converged(&self, config: &DesiredConfig) -> Result<()> {
        let EnvoyProfile { name, proxy, identity, zone, .. } = self.profile;
        if config.proxies[proxy].identities.contains(&identity) {
            let held = self.state.lock().held_resources().context(name)?;
            let expected = config.held_resources(proxy, zone);
            ensure!(held == expected, "{name} should hold {expected:?}, and holds {held:?}");
        }
        Ok(())
    }
}
