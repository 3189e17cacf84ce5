//! The balancer of one cluster: which priorities are connected, and which is used (gRFC A56).

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use steerway_client::internal::ResourceName;
use tokio::sync::watch;
use tokio::time::Instant;

use super::context::{BalancerContext, ChannelContext};
use super::entry::{Backends, BalancerEntry, members};
use super::locality::LocalityState;
use super::outliers::{self, EjectionState};
use super::pick_first;
use super::picker::{LocalityPicker, Picker, PickerState};
use super::subchannel::{Subchannel, SubchannelState};
use super::weighted::Weighted;
use crate::resources::{ClusterUpdate, EndpointsUpdate, LbAlgorithm, WeightedEndpoint, WeightedLocality};

/// The failover timer: how long a connection attempt keeps calls from going elsewhere. The gRFC's 10 s would outlast
/// most deadlines, and calls come back as soon as the attempt succeeds.
const FAILOVER: Duration = Duration::from_secs(1);
/// How long a priority that is no longer needed keeps its connections.
const STANDBY: Duration = Duration::from_secs(15 * 60);
/// How long removed backends may serve while their replacements connect.
const HANDOVER: Duration = Duration::from_secs(10);
/// How many backends' errors a failed call lists.
const ERRORS_SHOWN: usize = 10;

pub(crate) type Subchannels = Arc<[Arc<Subchannel>]>;

pub(crate) struct ClusterBalancer {
    endpoints: Arc<EndpointsUpdate>,
    backends: Backends,
    /// Removed backends, which are used until a replacement is ready or has failed: make before break.
    draining: Option<(Vec<BalancerEntry>, Instant)>,
    /// By priority, and by locality if each has its own picker.
    localities: HashMap<(usize, usize), LocalityState>,
    /// The priorities that were failed over from. Calls do not wait for them again until they have been ready.
    failed_over: HashSet<usize>,
    subchannels: Subchannels,
    /// The last picker state, and when time alone may change it.
    picker_state: Option<(Arc<PickerState>, Option<Instant>)>,
    /// When the balancer was last asked for a picker. An aggregate's later members are not asked.
    last_asked: Instant,
    was_asked: bool,
    last_sweep: Option<Instant>,
}

/// What one priority can do for calls.
#[derive(Default)]
struct PriorityState {
    /// The localities that have a backend ready, each with its weight.
    pickers: Vec<(f64, LocalityPicker)>,
    /// The part of its backends that are ready or awaited.
    health: f64,
    /// Whether calls wait for one of its connection attempts.
    is_awaited: bool,
    may_recover: bool,
    /// When time alone may change this.
    until: Option<Instant>,
}

impl ClusterBalancer {
    pub(crate) fn new(
        name: ResourceName,
        cluster: &Arc<ClusterUpdate>,
        channel: &Arc<ChannelContext>,
    ) -> Self {
        let context = Arc::new(BalancerContext {
            channel: channel.clone(),
            name,
            cluster: watch::Sender::new(cluster.clone()),
            dirty: true.into(),
        });
        Self {
            endpoints: Default::default(),
            backends: Backends::new(context, cluster.clone()),
            draining: None,
            localities: HashMap::new(),
            failed_over: HashSet::new(),
            subchannels: Default::default(),
            picker_state: None,
            last_asked: Instant::now(),
            was_asked: false,
            last_sweep: None,
        }
    }

    pub(crate) fn subchannels(&self) -> Subchannels {
        self.subchannels.clone()
    }

    /// Touches only the connections of the backends that came or went.
    pub(crate) fn update(
        &mut self,
        cluster: Arc<ClusterUpdate>,
        endpoints: Arc<EndpointsUpdate>,
        now: Instant,
    ) {
        let is_same_cluster = Arc::ptr_eq(&cluster, &self.backends.cluster);
        if is_same_cluster && Arc::ptr_eq(&endpoints, &self.endpoints) {
            return;
        }
        let mut earlier = std::mem::take(&mut self.backends.entries);
        if cluster.transport != self.backends.cluster.transport {
            // No call may use a connection with the old TLS settings.
            earlier.clear();
            self.draining = None;
        }
        if !is_same_cluster {
            self.backends.context.cluster.send_replace(cluster.clone());
            self.backends = Backends::new(self.backends.context.clone(), cluster.clone());
        }
        for (priority, localities) in endpoints.priorities.iter().enumerate() {
            for member in members(localities) {
                if let Some((targets, entry)) = earlier.remove_entry(&member.1.targets) {
                    let placement = self.backends.placement(priority, member);
                    self.backends.entries.insert(targets, BalancerEntry { placement, ..entry });
                }
            }
        }
        let removed: Vec<_> =
            earlier.into_values().filter(|entry| self.backends.ready(entry).is_some()).collect();
        if !removed.is_empty() {
            self.draining = Some((removed, now + HANDOVER));
        }

        if cluster.outlier_detection.is_none() || self.last_sweep.is_none() {
            for BalancerEntry { handle, ejection, .. } in self.backends.entries.values_mut() {
                *ejection = EjectionState::default();
                handle.subchannel.ejected.store(false, Relaxed);
                handle.subchannel.successes.store(0, Relaxed);
                handle.subchannel.failures.store(0, Relaxed);
            }
        }
        self.last_sweep = cluster.outlier_detection.map(|_| self.last_sweep.unwrap_or(now));
        self.endpoints = endpoints;
        self.picker_state = None;
        self.localities.clear();
        self.list_subchannels();
    }

    pub(crate) fn handle_time(&mut self, now: Instant) {
        if std::mem::take(&mut self.was_asked) {
            self.last_asked = now;
        } else if now >= self.last_asked + STANDBY && !self.backends.entries.is_empty() {
            self.backends.entries = Default::default();
            self.subchannels = Default::default();
            self.picker_state = Default::default();
        }
        if self.draining.take_if(|(_, until)| now >= *until).is_some() {
            self.picker_state = None;
        }
        self.picker_state.take_if(|(_, until)| until.is_some_and(|until| now >= until));
        if let Some(config) = self.backends.cluster.outlier_detection
            && self.next_sweep().is_some_and(|due| now >= due)
        {
            let listed = self.listed().count();
            let entries = self.backends.entries.values_mut();
            outliers::sweep(
                &config,
                entries.map(|entry| (&*entry.handle.subchannel, &mut entry.ejection)),
                listed,
                now,
            );
            self.last_sweep = Some(now);
            self.picker_state = None;
        }
    }

    fn next_sweep(&self) -> Option<Instant> {
        Some(self.last_sweep? + self.backends.cluster.outlier_detection?.interval)
    }

    pub(crate) fn next_timer(&self) -> Option<Instant> {
        let standby =
            (!self.was_asked && !self.backends.entries.is_empty()).then(|| self.last_asked + STANDBY);
        let picker_state = self.picker_state.as_ref().and_then(|(_, until)| *until);
        [self.next_sweep(), self.draining.as_ref().map(|(_, until)| *until), picker_state, standby]
            .into_iter()
            .flatten()
            .min()
    }

    /// Connects the priorities that are needed, and returns the picker state of the best of them.
    pub(crate) fn update_picker(&mut self, now: Instant) -> Arc<PickerState> {
        self.was_asked = true;
        let dirty = self.backends.context.dirty.swap(false, Relaxed);
        if let Some((picker_state, _)) = &self.picker_state
            && !dirty
        {
            return picker_state.clone();
        }

        let endpoints = self.endpoints.clone();
        let policy = self.backends.cluster.policy;
        // A call that is tied to one backend is not spilled while that backend works.
        let keeps_to_backend =
            matches!(policy.algorithm, LbAlgorithm::RingHash { .. } | LbAlgorithm::PickFirst { .. });
        let overprovisioning = if keeps_to_backend { None } else { endpoints.overprovisioning };
        let mut pickers = Vec::new();
        let mut share_left: f64 = 1.0;
        let mut until = policy.wrr().map(|config| now + config.update_period);
        let mut is_awaited = false;
        let mut may_recover = false;
        let mut needed = 0;
        for (priority, localities) in endpoints.priorities.iter().enumerate() {
            needed = priority;
            let state = self.connect(priority, localities, now);
            until = earliest(until, state.until);
            may_recover |= state.may_recover;
            if !state.pickers.is_empty() {
                self.failed_over.remove(&priority);
                let share = share_left.min(overprovisioning.map_or(1.0, |factor| factor * state.health));
                let total: f64 = state.pickers.iter().map(|(weight, _)| weight).sum();
                pickers.extend(
                    state.pickers.into_iter().map(|(weight, picker)| (share * weight / total, picker)),
                );
                share_left -= share;
            } else if state.is_awaited {
                is_awaited = true;
            } else {
                self.failed_over.insert(priority);
            }
            if is_awaited || share_left < 1e-9 {
                break;
            }
        }
        let picker_state = if !pickers.is_empty() {
            self.picker(pickers)
        } else if is_awaited {
            PickerState::Connecting(self.no_backend_reason())
        } else if may_recover {
            PickerState::Stalled(self.no_backend_reason())
        } else {
            PickerState::Failed(self.no_backend_reason())
        };
        let picker_state = Arc::new(self.hand_over(picker_state));
        until = earliest(until, self.release_standbys(needed, now));
        if self.backends.has_changed {
            self.list_subchannels();
        }
        self.picker_state.insert((picker_state, until)).0.clone()
    }

    fn connect(&mut self, priority: usize, localities: &[WeightedLocality], now: Instant) -> PriorityState {
        let policy = self.backends.cluster.policy;
        let has_failed_over = self.failed_over.contains(&priority);
        let awaited_until = |subchannel: &Subchannel| match subchannel.state() {
            SubchannelState::Connecting(since) if now < since + FAILOVER && !has_failed_over => {
                Some(since + FAILOVER)
            }
            _ => None,
        };
        let mut state = PriorityState::default();
        let parts = localities.chunks(if policy.by_locality { 1 } else { localities.len().max(1) });
        for part in parts.clone() {
            if let LbAlgorithm::PickFirst { shuffle } = policy.algorithm {
                let next_attempt = pick_first::connect(&mut self.backends, priority, part, shuffle, now);
                state.until = earliest(state.until, next_attempt);
                state.may_recover |= next_attempt.is_some();
            } else {
                members(part).for_each(|member| drop(self.backends.connect(priority, member, now)));
            }
        }

        let mut usable = 0.0;
        for subchannel in members(localities).filter_map(|(_, endpoint)| self.backends.get(endpoint)) {
            let awaited = awaited_until(subchannel);
            state.until = earliest(state.until, awaited);
            state.is_awaited |= awaited.is_some();
            match subchannel.state() {
                _ if awaited.is_some() => usable += 1.0,
                SubchannelState::Ready(_) if !subchannel.ejected.load(Relaxed) => usable += 1.0,
                SubchannelState::Connecting(_) | SubchannelState::Silent => state.may_recover = true,
                SubchannelState::Ready(_) | SubchannelState::Failed => {}
            }
        }
        // A backend that has become ready since it was counted is in the pickers, and needs a share.
        state.health = f64::max(usable, 1.0) / members(localities).count().max(1) as f64;

        for (index, part) in parts.enumerate() {
            let locality = self.localities.entry((priority, index)).or_default();
            let picker =
                locality.picker(&self.backends, part, |subchannel| awaited_until(subchannel).is_some(), now);
            state.pickers.extend(picker.map(|picker| (part[0].weight.into(), picker)));
        }
        state
    }

    /// Disconnects from the priorities after `needed` once their time is up, and returns when the next one's is.
    fn release_standbys(&mut self, needed: usize, now: Instant) -> Option<Instant> {
        let mut next = None;
        let count = self.backends.entries.len();
        self.backends.entries.retain(|_, entry| {
            entry.unneeded_since =
                (entry.placement.priority > needed).then(|| entry.unneeded_since.unwrap_or(now));
            let end = entry.unneeded_since.map(|since| since + STANDBY);
            next = earliest(next, end.filter(|&end| now < end));
            end.is_none_or(|end| now < end)
        });
        self.backends.has_changed |= self.backends.entries.len() != count;
        next
    }

    fn hand_over(&mut self, picker_state: PickerState) -> PickerState {
        let draining = self.draining.iter().flat_map(|(entries, _)| entries);
        let ready: Vec<_> = draining.filter_map(|entry| self.backends.ready(entry)).collect();
        if ready.is_empty() || matches!(picker_state, PickerState::Ready(_) | PickerState::Failed(_)) {
            self.draining = None;
            return picker_state;
        }
        self.picker(vec![(1.0, LocalityPicker::RoundRobin { ready, next: Arc::default(), schedule: None })])
    }

    fn picker(&self, groups: Vec<(f64, LocalityPicker)>) -> PickerState {
        PickerState::Ready(Picker {
            groups: Weighted::new(groups),
            endpoints: self.endpoints.clone(),
            max_requests: self.backends.cluster.max_requests,
            load: self.backends.load.clone(),
        })
    }

    fn no_backend_reason(&self) -> Arc<str> {
        let cluster = &self.backends.context.name;
        let unusable = self.endpoints.unusable;
        let subchannels = self.listed().filter_map(|endpoint| self.backends.get(endpoint));
        let causes = subchannels.take(ERRORS_SHOWN).map(|subchannel| match subchannel.last_error() {
            _ if subchannel.ejected.load(Relaxed) => format!("{}: ejected as an outlier", subchannel.label),
            Some(error) => error,
            None => format!("{}: still connecting", subchannel.label),
        });
        let causes = causes.collect::<Vec<_>>().join("; ");
        match self.backends.entries.len() {
            0 if unusable > 0 => format!("the cluster {cluster:?} has no endpoints but {unusable} that are unhealthy, draining or in a locality with no weight"),
            0 => format!("the cluster {cluster:?} has no endpoints"),
            1..=ERRORS_SHOWN => format!("no backend of the cluster {cluster:?} is ready: {causes}"),
            all => format!("no backend of the cluster {cluster:?} is ready: {causes}; and {} more", all - ERRORS_SHOWN),
        }
        .into()
    }

    fn listed(&self) -> impl Iterator<Item = &WeightedEndpoint> {
        self.endpoints
            .priorities
            .iter()
            .flat_map(|localities| members(localities))
            .map(|(_, endpoint)| endpoint)
    }

    fn list_subchannels(&mut self) {
        self.subchannels =
            self.listed().filter_map(|endpoint| self.backends.get(endpoint).cloned()).collect();
        self.backends.has_changed = false;
    }
}

fn earliest(one: Option<Instant>, other: Option<Instant>) -> Option<Instant> {
    one.into_iter().chain(other).min()
}
