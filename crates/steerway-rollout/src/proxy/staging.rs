//! Which change of each tenant is in progress, and the commands that end or repeat one.

use std::collections::BTreeSet;
use std::time::Instant;

use steerway_model::{Health, Name};
use steerway_util::digest;

use super::{COMMAND_LEAD, KeptEndpoints, ProxyRollouts};
use crate::config::mix;
use crate::desired::Ir;
use crate::rollouts::Command;
use crate::state::{Isolation, NewBackends, Phase, StagedChange};
use crate::status::EventKind;

/// `State::last_halts` forgets the oldest beyond this.
const MAX_REMEMBERED_HALTS: usize = 1000;

impl ProxyRollouts {
    /// Starts a rollout for each tenant whose part of the sources has changed, and ends those that were reverted.
    pub(super) fn stage_changes(&mut self, now: Instant) {
        let generation = self.state.revision.generation;
        self.state.changes.retain(|tenant, _| self.local.pending.has(tenant));
        self.first_replaced
            .retain(|tenant, _| self.state.changes.get(tenant).is_some_and(StagedChange::is_active));
        let mut started = BTreeSet::new();
        let mut held_back = BTreeSet::new();
        for tenant in self.local.pending.subjects.keys() {
            match self.state.changes.get(tenant) {
                Some(_) if !self.local.newer.has(tenant) => {}
                // Newer changes replace one in progress for one bake time. Then they wait, or none would ever end.
                Some(change)
                    if change.is_active()
                        && now
                            >= *self.first_replaced.entry(tenant.clone()).or_insert(now)
                                + self.settings.bake =>
                {
                    held_back.insert(tenant.clone());
                }
                _ => _ = started.insert(tenant.clone()),
            }
        }
        let candidate = if self.local.newer.subjects.keys().all(|tenant| held_back.contains(tenant)) {
            self.local.candidate.clone()
        } else if held_back.is_empty() {
            self.desired.config.clone()
        } else {
            mix(&self.local.candidate, &self.desired.config, &|tenant| !held_back.contains(tenant))
        };
        if (&self.local.last_good, &candidate) != (&self.configs.last_good, &self.configs.candidate) {
            self.set_configs(self.local.last_good.clone(), candidate);
        }
        for tenant in started {
            self.state.changes.insert(tenant.clone(), StagedChange::new(generation));
            self.announce_stage(&tenant);
        }
    }

    /// Changes that are tried in turn start once no other of them is active.
    pub(super) fn start_queued(&mut self) {
        if self.state.active().any(|(_, change)| change.isolation != Isolation::None) {
            return;
        }
        if let Some(change) = self.state.changes.values_mut().find(|change| change.phase == Phase::Queued) {
            *change = StagedChange {
                isolation: change.isolation,
                ..StagedChange::new(self.state.revision.generation)
            };
        }
    }

    /// A halted change starts again once the files give a new service other addresses, or once one has its first
    /// healthy endpoint. Endpoints that only come and go leave it halted.
    pub(super) fn retry_with_new_backends(&mut self, ir: &Ir, kept: &KeptEndpoints<'_>) {
        let mut retried = Vec::new();
        for (tenant, change) in &mut self.state.changes {
            let mut current = NewBackends::default();
            for service in self.local.new_services.get(tenant).into_iter().flatten() {
                for endpoint in kept(service).iter().flat_map(|endpoints| endpoints.iter()) {
                    current.written = current.written.wrapping_add(digest(endpoint.address.to_string()));
                }
                let mut endpoints = ir.services.get(service).into_iter().flat_map(|own| own.endpoints.iter());
                current.empty += u32::from(!endpoints.any(|endpoint| endpoint.health == Health::Healthy));
            }
            let first = *change.backends.get_or_insert(current);
            let is_better =
                current.empty < first.empty || current.empty == 0 && current.written != first.written;
            if is_better && matches!(change.phase, Phase::Halted { is_aborted: false, .. }) {
                let again = StagedChange::new(self.state.revision.generation);
                *change = StagedChange { backends: Some(current), ..again };
                retried.push(tenant.clone());
            }
        }
        retried.iter().for_each(|tenant| self.announce_stage(tenant));
    }

    pub(super) fn promote(&mut self, tenants: &BTreeSet<Name>, how: &str) {
        for tenant in tenants {
            self.announce(tenant, EventKind::Completed, format!("goes to all Envoys, {how}"));
            self.state.changes.remove(tenant);
        }
        if !tenants.is_empty() {
            let last_good =
                mix(&self.local.last_good, &self.local.candidate, &|tenant| tenants.contains(tenant));
            self.set_configs(last_good, self.local.candidate.clone());
        }
    }

    pub(super) fn halt(&mut self, tenant: &Name, cause: String) {
        self.stop(tenant, cause, false);
    }

    fn stop(&mut self, tenant: &Name, cause: String, is_aborted: bool) {
        let generation = self.state.revision.generation;
        self.announce(tenant, EventKind::Halted, format!("has halted, and no Envoy keeps it: {cause}"));
        if let Some(change) = self.state.changes.get_mut(tenant) {
            change.phase = Phase::Halted { cause, generation, is_aborted };
        }
        let halts = &mut self.state.last_halts;
        halts.insert(tenant.clone(), generation);
        if halts.len() > MAX_REMEMBERED_HALTS {
            let oldest = halts.values().min().copied();
            halts.retain(|_, generation| Some(*generation) != oldest);
        }
    }

    /// Returns the tenants whose changes it has applied to.
    pub(crate) fn command(
        &mut self,
        command: Command,
        only: Option<&str>,
        who: &str,
        now: Instant,
    ) -> BTreeSet<Name> {
        self.write(COMMAND_LEAD, |rollouts| {
            // A command is about what the sources say now, also if that has been waiting.
            rollouts.first_replaced.retain(|tenant, _| only.is_some_and(|only| only != &**tenant));
            rollouts.stage_changes(now);
            let applies = |(tenant, change): &(&Name, &StagedChange)| {
                let is_halted = matches!(change.phase, Phase::Halted { .. });
                only.is_none_or(|only| only == &***tenant)
                    && (command == Command::Promote || is_halted == (command == Command::Retry))
            };
            let tenants: BTreeSet<_> =
                rollouts.state.changes.iter().filter(applies).map(|(tenant, _)| tenant.clone()).collect();
            match command {
                Command::Promote => rollouts.promote(&tenants, &format!("since {who} has promoted it")),
                Command::Abort => tenants
                    .iter()
                    .for_each(|tenant| rollouts.stop(tenant, format!("{who} has aborted it"), true)),
                Command::Retry => tenants.iter().for_each(|tenant| {
                    rollouts
                        .state
                        .changes
                        .insert(tenant.clone(), StagedChange::new(rollouts.state.revision.generation));
                    rollouts.announce_stage(tenant);
                }),
            }
            tenants
        })
    }

    pub(super) fn keep_endpoints(&mut self, kept: &KeptEndpoints<'_>) {
        let earlier = std::mem::take(&mut self.configs.endpoints);
        let sides = [&self.configs.last_good, &self.configs.candidate];
        let services = sides.into_iter().flat_map(|side| side.service_settings.keys());
        let endpoints = |service: &Name| {
            let is_gone = !self.desired.ir.services.contains_key(service);
            Some((
                service.clone(),
                kept(service).or_else(|| earlier.get(service).filter(|_| is_gone).cloned())?,
            ))
        };
        self.configs.endpoints = services.filter_map(endpoints).collect();
    }
}
