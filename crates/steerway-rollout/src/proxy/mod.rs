//! The rollouts of one proxy on one replica.
//!
//! Every replica serves from the shared state. One of them, the coordinator, also writes it: the one that wrote it last,
//! or else the fresh one with the lowest instance number. If two write at once, the higher revision wins, and no halt is lost.

mod describe;
mod members;
mod progress;
mod serving;
mod staging;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use steerway_model::{Endpoint, Name, Proxy, Rollout};

use self::members::Census;
use self::progress::StageWatch;
use self::serving::Served;
use crate::config::{Differences, mix, new_services};
use crate::desired::{Desired, Ir};
use crate::evidence::{Attribution, Recorder};
use crate::report::{EnvoyReport, ProxyReport};
use crate::state::{Configs, Phase, Revision, State, StoredState};
use crate::status::RolloutEvent;
use crate::unstaged;

/// What a command adds to the generation, so that it wins over what the coordinator writes at the same moment.
const COMMAND_LEAD: u64 = 100;
const RATE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct ProxyRollouts {
    name: Name,
    instance: u64,
    settings: Rollout,
    desired: Desired,
    state: State,
    configs: Configs,
    /// The same, as this replica's sources see them.
    local: LocalView,
    served: Served,
    pub(crate) recorder: Arc<Mutex<Recorder>>,
    /// Those of this replica.
    envoys: Vec<EnvoyReport>,
    census: Census,
    watches: BTreeMap<Name, StageWatch>,
    /// When each tenant's change in progress was first replaced by a newer one.
    first_replaced: BTreeMap<Name, Instant>,
    /// What Envoys rejected while no change was active.
    known_rejections: BTreeSet<String>,
    /// The answers of the last interval, and when that ended.
    answer_rate: (u64, Instant),
    sampling_changed_at: Instant,
    created_at: Instant,
    /// Whether it has started from a state that was stored, or that a peer had.
    has_resumed: bool,
    pub(crate) events: Vec<RolloutEvent>,
}

/// The two configurations with the current guards and certificates, and how they differ from the sources.
#[derive(Debug, Default)]
struct LocalView {
    last_good: Arc<Proxy>,
    candidate: Arc<Proxy>,
    /// From the last good configuration to the sources.
    pending: Differences,
    /// From the candidate to the sources.
    newer: Differences,
    /// From the last good configuration to the candidate.
    staged: Arc<Differences>,
    /// By tenant, those that only the candidate uses.
    new_services: BTreeMap<Name, Vec<Name>>,
}

/// Where a proxy's rollouts begin.
pub(crate) struct Start {
    pub(crate) state: State,
    pub(crate) configs: Configs,
}

impl ProxyRollouts {
    pub(crate) fn new(
        name: Name,
        instance: u64,
        settings: Rollout,
        desired: Desired,
        start: Start,
        now: Instant,
    ) -> Self {
        let mut rollouts = Self {
            name,
            instance,
            settings,
            desired,
            has_resumed: start.state.revision.writer != 0,
            state: start.state,
            configs: start.configs,
            local: LocalView::default(),
            served: Served::default(),
            recorder: Arc::default(),
            envoys: Vec::new(),
            census: Census::default(),
            watches: BTreeMap::new(),
            first_replaced: BTreeMap::new(),
            known_rejections: BTreeSet::new(),
            answer_rate: (0, now),
            sampling_changed_at: now,
            created_at: now,
            events: Vec::new(),
        };
        rollouts.refresh();
        rollouts
    }

    pub(crate) fn set_desired(&mut self, settings: Rollout, desired: Desired) {
        (self.settings, self.desired) = (settings, desired);
        self.refresh();
    }

    /// Whether the sources, or a last good or a staged configuration, have this service.
    pub(crate) fn uses(&self, service: &Name) -> bool {
        let sides = [&self.configs.last_good, &self.configs.candidate];
        self.desired.origins.contains_key(service)
            || sides.iter().any(|side| side.service_settings.contains_key(service))
    }

    pub(crate) fn configs(&self) -> &Configs {
        &self.configs
    }

    pub(crate) fn revision(&self) -> Revision {
        self.state.revision
    }

    pub(crate) fn stored(&self) -> StoredState {
        StoredState {
            proxy: self.name.clone(),
            state: self.state.clone(),
            configs: Some(self.configs.clone()),
        }
    }

    /// Whether a change is on its way, or is about to be.
    pub(crate) fn is_busy(&self) -> bool {
        let is_halted = |tenant| {
            self.state.changes.get(tenant).is_some_and(|change| matches!(change.phase, Phase::Halted { .. }))
        };
        self.local.pending.subjects.keys().any(|tenant| !is_halted(tenant) || self.local.newer.has(tenant))
    }

    /// The first stage that each Envoy is in.
    pub(crate) fn members(&self) -> BTreeMap<String, u8> {
        let exists = |(_, stage): &(&String, &u8)| usize::from(**stage) < self.settings.stages.len();
        self.state.members.iter().filter(exists).map(|(envoy, stage)| (envoy.clone(), *stage)).collect()
    }

    /// Takes this replica's Envoys, as they are before the next step is served.
    pub(crate) fn observe(&mut self, envoys: Vec<EnvoyReport>, now: Instant) {
        if self.state.active().next().is_none() {
            self.known_rejections = envoys.iter().flat_map(|envoy| envoy.rejections.clone()).collect();
        }
        self.envoys = envoys;
        for envoy in &mut self.envoys {
            envoy.rejections.retain(|rejection| !self.known_rejections.contains(rejection));
        }
        let elapsed = now - self.answer_rate.1;
        if elapsed >= RATE_INTERVAL {
            let answers = self.recorder.lock().take_answer_count();
            self.answer_rate = ((answers as f64 / elapsed.as_secs_f64()) as u64, now);
        }
    }

    pub(crate) fn report(&self) -> ProxyReport {
        ProxyReport {
            state: self.state.clone(),
            envoys: self.envoys.clone(),
            evidence: self.recorder.lock().evidence(),
            answers_per_second: self.answer_rate.0,
        }
    }

    /// Takes a peer's state if it is newer. `configs` may be left out if they are the same as this replica's.
    pub(crate) fn adopt(&mut self, state: &State, configs: Option<&Configs>) {
        let has_same_configs = state.configs_revision == self.state.configs_revision;
        if state.revision <= self.state.revision || configs.is_none() && !has_same_configs {
            return;
        }
        let own = std::mem::replace(&mut self.state, state.clone());
        // A halt that the other side of a partition has not seen stays, whatever that side has done meanwhile.
        let mut unseen = own.changes;
        unseen.retain(|tenant, change| {
            let is_unseen = |generation| state.last_halts.get(tenant).is_none_or(|&seen| seen < generation);
            matches!(change.phase, Phase::Halted { generation, .. } if is_unseen(generation))
                && self.local.pending.has(tenant)
                && !self.local.newer.has(tenant)
        });
        if let Some(configs) = configs.filter(|_| !has_same_configs) {
            self.configs = configs.clone();
        }
        if !unseen.is_empty() {
            let takes = |tenant: &str| unseen.contains_key(tenant);
            self.configs.last_good = mix(&self.configs.last_good, &self.local.last_good, &takes);
            self.configs.candidate = mix(&self.configs.candidate, &self.local.candidate, &takes);
            self.state.last_halts.extend(own.last_halts.into_iter().filter(|(tenant, _)| takes(tenant)));
            self.state.changes.extend(unseen);
            self.state.revision =
                Revision { generation: state.revision.generation + 1, writer: self.instance };
            self.state.configs_revision = self.state.revision;
        }
        if self.state.configs_revision != own.configs_revision {
            self.refresh();
        }
    }

    /// `reports` are those of all replicas that can be reached, this one included.
    pub(crate) fn step(
        &mut self,
        reports: &[&ProxyReport],
        is_coordinator: bool,
        ir: &Ir,
        kept: &KeptEndpoints<'_>,
        now: Instant,
    ) {
        self.census.update(reports, &self.state, now);
        self.follow_stages(now);
        if is_coordinator {
            self.write(1, |rollouts| {
                rollouts.judge(reports, now);
                rollouts.stage_changes(now);
                rollouts.start_queued();
                rollouts.retry_with_new_backends(ir, kept);
                rollouts.assign_members();
                rollouts.adjust_sampling(reports, now);
                rollouts.keep_endpoints(kept);
            });
            self.follow_stages(now);
        }
        self.recorder.lock().follow(&self.state);
    }

    /// Runs `edit`, and gives the state a new revision if it has changed anything.
    fn write<T>(&mut self, lead: u64, edit: impl FnOnce(&mut Self) -> T) -> T {
        let (state, configs) = (self.state.clone(), self.configs.clone());
        let revision =
            Revision { generation: state.revision.generation.saturating_add(lead), writer: self.instance };
        self.state.revision = revision;
        let outcome = edit(self);
        let has_new_configs = self.configs != configs || state.configs_revision == Revision::default();
        if has_new_configs {
            self.state.configs_revision = revision;
        }
        if self.state == (State { revision, ..state.clone() }) && state.revision.writer == self.instance {
            self.state = state;
        }
        outcome
    }

    fn set_configs(&mut self, last_good: Arc<Proxy>, candidate: Arc<Proxy>) {
        let is_same = Arc::ptr_eq(&last_good, &self.configs.last_good)
            && Arc::ptr_eq(&candidate, &self.configs.candidate);
        (self.configs.last_good, self.configs.candidate) = (last_good, candidate);
        if !is_same {
            self.refresh();
        }
    }

    fn refresh(&mut self) {
        let Desired { config: current, origins, .. } = &self.desired;
        let with_differences = |config: &Arc<Proxy>| {
            let edited = Differences::between(config, current, origins);
            let config = unstaged::apply(config, &self.configs.candidate, &self.desired);
            let mut differences = Differences::between(&config, current, origins);
            // One tenant's guard may show in the routes of another, who has nothing to stage by that.
            differences.subjects.retain(|tenant, _| edited.has(tenant));
            // What is no tenant's change, such as a line that has moved, follows the sources.
            if differences.subjects.is_empty() {
                return (current.clone(), differences);
            }
            (mix(&config, current, &|tenant| !differences.has(tenant)), differences)
        };
        let (last_good, pending) = with_differences(&self.configs.last_good);
        let (candidate, newer) = with_differences(&self.configs.candidate);
        let staged = Arc::new(Differences::between(&last_good, &candidate, origins));
        let attribution =
            (!staged.subjects.is_empty()).then(|| Attribution::new(staged.clone(), [&last_good, &candidate]));
        self.recorder.lock().set_attribution(attribution);
        let new_services = new_services(&last_good, &candidate);
        self.local = LocalView { last_good, candidate, pending, newer, staged, new_services };
        self.served.is_outdated = true;
    }
}

/// The endpoints to store for a service, if any.
pub(crate) type KeptEndpoints<'a> = dyn Fn(&Name) -> Option<Arc<[Endpoint]>> + 'a;
