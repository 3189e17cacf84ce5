//! Which Envoys are in which stage. An Envoy stays in its stage for as long as the shares allow.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use steerway_util::digest;

use super::ProxyRollouts;
use crate::evidence::Sizes;
use crate::report::ProxyReport;
use crate::state::State;

/// An Envoy that restarts or moves to another replica keeps its place for this long.
const ABSENCE: Duration = Duration::from_secs(10);

/// The Envoys of all replicas.
#[derive(Debug, Default)]
pub(super) struct Census {
    /// Also those that have left lately.
    last_seen: BTreeMap<String, Instant>,
    /// The keys that several replicas report, and that may therefore be several Envoys.
    ambiguous: BTreeSet<String>,
    updated_at: Option<Instant>,
    /// When more than one Envoy was last connected.
    pub(super) several_at: Option<Instant>,
}

impl Census {
    pub(super) fn update(&mut self, reports: &[&ProxyReport], state: &State, now: Instant) {
        // After a restart, the Envoys of the stages have yet to come back.
        if self.updated_at.replace(now).is_none() && state.active().next().is_some() {
            self.last_seen
                .extend(state.members.keys().map(|envoy| (envoy.clone(), now - Duration::from_nanos(1))));
        }
        self.ambiguous.clear();
        let mut reported = BTreeSet::new();
        for envoy in reports.iter().flat_map(|report| &report.envoys) {
            if !reported.insert(&envoy.key) {
                self.ambiguous.insert(envoy.key.clone());
            }
            match self.last_seen.get_mut(&envoy.key) {
                Some(seen) => *seen = now,
                None => _ = self.last_seen.insert(envoy.key.clone(), now),
            }
        }
        // One that has left before a change holds no place in it.
        let absence = if state.active().next().is_some() { ABSENCE } else { Duration::ZERO };
        self.last_seen.retain(|_, seen| now <= *seen + absence);
        if self.connected().nth(1).is_some() {
            self.several_at = Some(now);
        }
    }

    pub(super) fn connected(&self) -> impl Iterator<Item = &String> {
        self.last_seen.iter().filter(|(_, seen)| Some(**seen) == self.updated_at).map(|(envoy, _)| envoy)
    }
}

/// At least one Envoy, and never all of several, since the others are what a stage is compared with.
fn share(percent: u8, envoys: usize) -> usize {
    (envoys * usize::from(percent) / 100).clamp(1, envoys.saturating_sub(1).max(1))
}

impl ProxyRollouts {
    pub(super) fn assign_members(&mut self) {
        if self.state.active().next().is_none() {
            return;
        }
        let mut envoys: Vec<_> = self.census.last_seen.iter().collect();
        envoys.sort_by_cached_key(|(envoy, seen)| {
            let is_absent = Some(**seen) != self.census.updated_at;
            let stage = self.state.members.get(*envoy).copied().unwrap_or(u8::MAX);
            (stage, is_absent, self.census.ambiguous.contains(*envoy), digest(envoy))
        });
        let ends: Vec<_> = self.settings.stages.iter().map(|&percent| share(percent, envoys.len())).collect();
        let with_stage = |(place, (envoy, _)): (usize, (&String, _))| {
            Some((envoy.clone(), ends.iter().position(|&end| place < end)? as u8))
        };
        self.state.members = envoys.into_iter().enumerate().map_while(with_stage).collect();
    }

    pub(super) fn is_in_stage(&self, envoy: &str, stage: u8) -> bool {
        self.state.members.get(envoy).is_some_and(|&own| own <= stage)
    }

    pub(super) fn sizes(&self, stage: u8) -> Sizes {
        let in_stage = self.census.connected().filter(|envoy| self.is_in_stage(envoy, stage)).count();
        Sizes { stage: in_stage, others: self.census.connected().count() - in_stage }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_rounded_down_to_at_least_one_envoy_and_leaves_one_out() {
        let shares = [(25, 4), (25, 7), (25, 8), (1, 3), (99, 2), (99, 1), (50, 1000)]
            .map(|(percent, all)| share(percent, all));
        assert_eq!(shares, [1, 1, 2, 1, 1, 1, 500]);
    }
}
