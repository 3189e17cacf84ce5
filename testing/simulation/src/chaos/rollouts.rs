//! Bad changes, and what rollouts must do with them.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::time::{Instant, sleep};

use super::Chaos;
use crate::desired_config::{BAKE, DesiredConfig, FAILING, REJECTED, ServiceSource};
use crate::envoy::CONNECT_TIMEOUT;
use crate::fleet::{EDGE, INNER};

const CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// A half-open connection may hide an Envoy, or its reports, for this long.
const SETTLING: Duration = Duration::from_secs(35);
/// Long enough for a change that nobody has halted to reach all.
const WATCH: Duration = Duration::from_secs(25);

impl Chaos {
    /// What each replica has in its folder.
    fn stored_states(&self) -> impl Iterator<Item = Vec<String>> {
        self.fleet.replicas.iter().map(|replica| {
            let files = fs::read_dir(&replica.state_folder).into_iter().flatten().flatten();
            files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect()
        })
    }

    /// Before that, a replica rightly takes whatever it reads first for the last good configuration.
    pub(super) fn has_stored_rollouts(&self) -> bool {
        self.editor.lock().config.has_rollouts && self.stored_states().all(|states| states.len() == 2)
    }

    pub(super) async fn make_bad_edit(self: Arc<Self>) -> Result<()> {
        self.checker.count(|stats| &mut stats.bad_edits);
        let kind = if self.chance(50) { REJECTED } else { FAILING };
        self.editor.lock().break_route(kind);
        self.deliver_edit().await
    }

    /// Whatever fails, what Envoys reject never becomes the last good configuration.
    pub(crate) fn check_last_good(&self) -> Result<()> {
        for state in self.stored_states().flatten() {
            let last_good = state.split_once(r#""candidate":"#).map_or("", |(last_good, _)| last_good);
            ensure!(
                !last_good.contains(&format!("{REJECTED}-")),
                "a rejected change has become the last good one"
            );
        }
        Ok(())
    }

    fn envoys_with_bad_route(&self, proxy: &str) -> usize {
        let envoys = self.fleet.proxies.iter().map(|proxy| &proxy.envoy);
        envoys.filter(|envoy| envoy.profile.proxy == proxy && envoy.has_failing_route()).count()
    }

    /// Once the faults are over, a change that fails its requests reaches one Envoy of each proxy, for less than the bake
    /// time. Then it reaches none, also when all replicas are killed.
    pub(crate) async fn check_halt(&self, good: &DesiredConfig) -> Result<()> {
        sleep(SETTLING).await;
        // An Envoy that has lost its right to its proxy keeps what it had.
        let stuck = [EDGE, INNER].map(|proxy| self.envoys_with_bad_route(proxy));
        let reached = || {
            [(EDGE, stuck[0]), (INNER, stuck[1])]
                .map(|(proxy, stuck)| self.envoys_with_bad_route(proxy) - stuck)
        };
        self.checker.count(|stats| &mut stats.bad_edits);
        self.editor.lock().break_route(FAILING);
        self.deliver_edit().await?;
        let mut exposures = [Duration::ZERO; 2];
        let end = Instant::now() + WATCH / 2;
        while Instant::now() < end {
            ensure!(
                reached().iter().all(|&count| count <= 1),
                "a bad change has reached {:?} Envoys",
                reached()
            );
            exposures
                .iter_mut()
                .zip(reached())
                .for_each(|(exposure, count)| *exposure += CHECK_INTERVAL * count as u32);
            sleep(CHECK_INTERVAL).await;
        }
        // An Envoy may first dial the lost replica for its reports.
        let limit = BAKE + if self.lost.lock().is_some() { CONNECT_TIMEOUT } else { Duration::ZERO };
        ensure!(
            exposures.iter().all(|time| !time.is_zero() && *time <= limit),
            "a bad change was served for {exposures:?}"
        );

        tracing::info!("FAULT: all replicas are killed");
        let lost = *self.lost.lock();
        let running = || (0..self.fleet.replicas.len()).filter(|index| Some(*index) != lost);
        running().for_each(|index| self.fleet.replicas[index].program.lock().kill());
        for index in running() {
            self.start_replica(index).await?;
        }
        let end = Instant::now() + WATCH;
        while Instant::now() < end {
            ensure!(reached() == [0; 2], "a halted change has come back after a restart");
            sleep(CHECK_INTERVAL).await;
        }
        // The change has taken the old pool's `prefer_zone` out of the files, and that key is never staged.
        let mut good = good.clone();
        good.pools[1].prefers_zone &= good.pools[1].source == ServiceSource::Files;
        self.fleet.check_converged(&good).context("with a halted change")
    }
}
