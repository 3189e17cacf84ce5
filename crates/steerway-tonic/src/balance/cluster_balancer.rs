//! The balancer of one cluster: which priorities are connected, and which is used (gRFC A56).

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Duration;

use steerway_client::Client;
use steerway_client::internal::ResourceName;
use steerway_net::DialTarget;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::outliers::{self, EjectionState};
use super::picker::{LocalityPicker, Picker, PickerState, ReadySubchannel, RingSlot};
use super::ring::Ring;
use super::subchannel::{BalancerContext, Subchannel, SubchannelHandle, SubchannelState};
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
    cluster: Arc<ClusterUpdate>,
    endpoints: Arc<EndpointsUpdate>,
    context: Arc<BalancerContext>,
    backends: HashMap<Arc<[DialTarget]>, BalancerEntry>,
    /// Removed backends, which are used until a replacement is ready or has failed: make before break.
    draining: Option<(Vec<SubchannelHandle>, Instant)>,
    /// By priority, and by locality if each has its own.
    rings: HashMap<(usize, usize), Arc<Ring>>,
    round_robin_cursors: HashMap<(usize, usize), Arc<AtomicUsize>>,
    /// The priorities that were failed over from. Calls do not wait for them again until they have been ready.
    failed_over: HashSet<usize>,
    requests: Arc<AtomicU32>,
    subchannels: Subchannels,
    /// The last picker state, and when time alone may change it.
    picker_state: Option<(Arc<PickerState>, Option<Instant>)>,
    /// When the balancer was last asked for a picker. An aggregate's later members are not asked.
    last_asked: Instant,
    was_asked: bool,
    last_sweep: Option<Instant>,
}

struct BalancerEntry {
    backend: SubchannelHandle,
    ejection: EjectionState,
    priority: usize,
    unneeded_since: Option<Instant>,
}

impl ClusterBalancer {
    pub(crate) fn new(
        name: ResourceName,
        cluster: &Arc<ClusterUpdate>,
        client: &Client,
        worker: &Arc<Notify>,
    ) -> Self {
        let context = Arc::new(BalancerContext {
            cluster: name,
            client: client.clone(),
            connect_timeout: cluster.connect_timeout.into(),
            dirty: true.into(),
            worker: worker.clone(),
        });
        let cluster = cluster.clone();
        let last_asked = Instant::now();
        let was_asked = false;
        Self {
            cluster,
            endpoints: Default::default(),
            context,
            backends: Default::default(),
            draining: Default::default(),
            rings: Default::default(),
            round_robin_cursors: Default::default(),
            requests: Default::default(),
            subchannels: Default::default(),
            picker_state: Default::default(),
            last_asked,
            was_asked,
            last_sweep: Default::default(),
            failed_over: HashSet::new(),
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
        if Arc::ptr_eq(&cluster, &self.cluster) && Arc::ptr_eq(&endpoints, &self.endpoints) {
            return;
        }
        if cluster.transport != self.cluster.transport {
            // No call may use a connection with the old TLS settings.
            self.backends = Default::default();
            self.draining = Default::default();
        }
        *self.context.connect_timeout.lock() = cluster.connect_timeout;
        let mut earlier = std::mem::take(&mut self.backends);
        for (priority, localities) in endpoints.priorities.iter().enumerate() {
            let kept =
                endpoints_of(localities).filter_map(|endpoint| earlier.remove_entry(&endpoint.targets));
            self.backends.extend(kept.map(|(targets, entry)| (targets, BalancerEntry { priority, ..entry })));
        }
        let removed: Vec<_> = earlier
            .into_values()
            .map(|entry| entry.backend)
            .filter(|backend| ready_subchannel(&backend.subchannel).is_some())
            .collect();
        if !removed.is_empty() {
            self.draining = Some((removed, now + HANDOVER));
        }

        if cluster.outlier_detection.is_none() || self.last_sweep.is_none() {
            for BalancerEntry { backend: SubchannelHandle { subchannel, .. }, ejection, .. } in
                self.backends.values_mut()
            {
                *ejection = EjectionState::default();
                subchannel.ejected.store(false, Relaxed);
                subchannel.successes.store(0, Relaxed);
                subchannel.failures.store(0, Relaxed);
            }
        }
        self.last_sweep = cluster.outlier_detection.map(|_| self.last_sweep.unwrap_or(now));
        self.cluster = cluster;
        self.endpoints = endpoints;
        self.picker_state = None;
        self.rings.clear();
        self.round_robin_cursors.clear();
        self.list_subchannels();
    }

    pub(crate) fn handle_time(&mut self, now: Instant) {
        if std::mem::take(&mut self.was_asked) {
            self.last_asked = now;
        } else if now >= self.last_asked + STANDBY && !self.backends.is_empty() {
            self.backends = Default::default();
            self.subchannels = Default::default();
            self.picker_state = Default::default();
        }
        if self.draining.take_if(|(_, until)| now >= *until).is_some() {
            self.picker_state = None;
        }
        self.picker_state.take_if(|(_, until)| until.is_some_and(|until| now >= until));
        if let Some(config) = self.cluster.outlier_detection
            && self.next_sweep().is_some_and(|due| now >= due)
        {
            let listed =
                self.endpoints.priorities.iter().flat_map(|localities| endpoints_of(localities)).count();
            let connected =
                self.backends.values_mut().map(|entry| (&*entry.backend.subchannel, &mut entry.ejection));
            outliers::sweep(&config, connected, listed, now);
            self.last_sweep = Some(now);
            self.picker_state = None;
        }
    }

    fn next_sweep(&self) -> Option<Instant> {
        Some(self.last_sweep? + self.cluster.outlier_detection?.interval)
    }

    pub(crate) fn next_timer(&self) -> Option<Instant> {
        let standby = (!self.was_asked && !self.backends.is_empty()).then(|| self.last_asked + STANDBY);
        let picker_state = self.picker_state.as_ref().and_then(|(_, until)| *until);
        [self.next_sweep(), self.draining.as_ref().map(|(_, until)| *until), picker_state, standby]
            .into_iter()
            .flatten()
            .min()
    }

    /// Connects the priorities that are needed, and returns the picker state of the best of them.
    pub(crate) fn update_picker(&mut self, now: Instant) -> Arc<PickerState> {
        self.was_asked = true;
        let dirty = self.context.dirty.swap(false, Relaxed);
        if let Some((picker_state, _)) = &self.picker_state
            && !dirty
        {
            return picker_state.clone();
        }

        let endpoints = self.endpoints.clone();
        let count = self.backends.len();
        let mut picker_state = None;
        let mut until = None;
        let mut may_recover = false;
        let mut needed = 0;
        for (priority, localities) in endpoints.priorities.iter().enumerate() {
            needed = priority;
            for WeightedEndpoint { targets, .. } in endpoints_of(localities) {
                let start = || SubchannelHandle::start(targets, &self.cluster, &self.context, now);
                let entry = || BalancerEntry {
                    backend: start(),
                    ejection: EjectionState::default(),
                    priority,
                    unneeded_since: None,
                };
                let subchannel =
                    &self.backends.entry(targets.clone()).or_insert_with(entry).backend.subchannel;
                match subchannel.state() {
                    SubchannelState::Connecting(since)
                        if now < since + FAILOVER && !self.failed_over.contains(&priority) =>
                    {
                        until = earlier(until, since + FAILOVER)
                    }
                    SubchannelState::Connecting(_) | SubchannelState::Silent => may_recover = true,
                    SubchannelState::Ready(_) | SubchannelState::Failed => {}
                }
            }
            let groups = self.groups(priority, localities, now);
            if !groups.is_empty() {
                self.failed_over.remove(&priority);
                picker_state = Some(self.picker(groups));
            } else if until.is_some() {
                picker_state = Some(PickerState::Connecting(self.no_backend_reason()));
            } else {
                self.failed_over.insert(priority);
                continue;
            }
            break;
        }
        let picker_state = picker_state.unwrap_or_else(|| {
            if may_recover {
                PickerState::Stalled(self.no_backend_reason())
            } else {
                PickerState::Failed(self.no_backend_reason())
            }
        });
        let picker_state = Arc::new(self.hand_over(picker_state));

        let started = self.backends.len();
        self.backends.retain(|_, entry| {
            entry.unneeded_since = (entry.priority > needed).then(|| entry.unneeded_since.unwrap_or(now));
            let end = entry.unneeded_since.map(|since| since + STANDBY);
            until = end.filter(|&end| now < end).map_or(until, |end| earlier(until, end));
            end.is_none_or(|end| now < end)
        });
        if started != count || self.backends.len() != count {
            self.list_subchannels();
        }
        self.picker_state.insert((picker_state, until)).0.clone()
    }

    fn hand_over(&mut self, picker_state: PickerState) -> PickerState {
        let ready: Vec<_> = self
            .draining
            .iter()
            .flat_map(|(backends, _)| backends)
            .filter_map(|backend| ready_subchannel(&backend.subchannel))
            .collect();
        if ready.is_empty() || matches!(picker_state, PickerState::Ready(_) | PickerState::Failed(_)) {
            self.draining = None;
            return picker_state;
        }
        self.picker(vec![(1, LocalityPicker::RoundRobin { ready, next: Arc::default() })])
    }

    fn picker(&self, groups: Vec<(u32, LocalityPicker)>) -> PickerState {
        PickerState::Ready(Picker {
            groups: Weighted::new(groups),
            endpoints: self.endpoints.clone(),
            max_requests: self.cluster.max_requests,
            requests: self.requests.clone(),
        })
    }

    /// The pickers of a priority's localities that have a backend ready, each with its weight.
    fn groups(
        &mut self,
        priority: usize,
        localities: &[WeightedLocality],
        now: Instant,
    ) -> Vec<(u32, LocalityPicker)> {
        let policy = self.cluster.policy;
        let parts = localities.chunks(if policy.by_locality { 1 } else { localities.len().max(1) });
        let groups = parts.enumerate().filter_map(|(index, part)| {
            let subchannels = || {
                endpoints_of(part)
                    .filter_map(|endpoint| Some(&self.backends.get(&endpoint.targets)?.backend.subchannel))
            };
            let ready = Some(subchannels().filter_map(ready_subchannel).collect::<Vec<_>>())
                .filter(|ready| !ready.is_empty())?;
            let group = match policy.algorithm {
                LbAlgorithm::RoundRobin => {
                    // A random start, or all clients would begin at the same backend.
                    let next = self
                        .round_robin_cursors
                        .entry((priority, index))
                        .or_insert_with(|| Arc::new(fastrand::usize(..ready.len()).into()));
                    LocalityPicker::RoundRobin { ready, next: next.clone() }
                }
                LbAlgorithm::LeastRequest { choice_count } => {
                    LocalityPicker::LeastRequest { ready, choice_count }
                }
                LbAlgorithm::RingHash { min_size, max_size } => {
                    let ring = self
                        .rings
                        .entry((priority, index))
                        .or_insert_with(|| Arc::new(Ring::new(&weights(part), min_size, max_size)));
                    let ring_slot = |subchannel| match (ready_subchannel(subchannel), subchannel.state()) {
                        (Some(ready_subchannel), _) => RingSlot::Ready(ready_subchannel),
                        (_, SubchannelState::Connecting(since))
                            if now < since + FAILOVER && !self.failed_over.contains(&priority) =>
                        {
                            RingSlot::Connecting
                        }
                        _ => RingSlot::Unavailable,
                    };
                    LocalityPicker::Ring { ring: ring.clone(), slots: subchannels().map(ring_slot).collect() }
                }
            };
            Some((part[0].weight, group))
        });
        groups.collect()
    }

    fn no_backend_reason(&self) -> Arc<str> {
        let cluster = &self.context.cluster;
        let unusable = self.endpoints.unusable;
        let listed = self.endpoints.priorities.iter().flat_map(|localities| endpoints_of(localities));
        let subchannels =
            listed.filter_map(|endpoint| Some(&self.backends.get(&endpoint.targets)?.backend.subchannel));
        let causes = subchannels.take(ERRORS_SHOWN).map(|subchannel| match subchannel.last_error() {
            _ if subchannel.ejected.load(Relaxed) => format!("{}: ejected as an outlier", subchannel.label),
            Some(error) => error,
            None => format!("{}: still connecting", subchannel.label),
        });
        let causes = causes.collect::<Vec<_>>().join("; ");
        match self.backends.len() {
            0 if unusable > 0 => format!("the cluster {cluster:?} has no endpoints but {unusable} that are unhealthy, draining or in a locality with no weight"),
            0 => format!("the cluster {cluster:?} has no endpoints"),
            1..=ERRORS_SHOWN => format!("no backend of the cluster {cluster:?} is ready: {causes}"),
            all => format!("no backend of the cluster {cluster:?} is ready: {causes}; and {} more", all - ERRORS_SHOWN),
        }
        .into()
    }

    fn list_subchannels(&mut self) {
        let listed = self.endpoints.priorities.iter().flat_map(|localities| endpoints_of(localities));
        self.subchannels = listed
            .filter_map(|endpoint| Some(self.backends.get(&endpoint.targets)?.backend.subchannel.clone()))
            .collect();
    }
}

fn endpoints_of(localities: &[WeightedLocality]) -> impl Iterator<Item = &WeightedEndpoint> {
    localities.iter().flat_map(|locality| &locality.endpoints)
}

fn weights(localities: &[WeightedLocality]) -> Vec<(String, f64)> {
    let weigh = |locality: &WeightedLocality, endpoint: &WeightedEndpoint| {
        (endpoint.targets[0].to_string(), f64::from(locality.weight) * f64::from(endpoint.weight))
    };
    localities
        .iter()
        .flat_map(|locality| locality.endpoints.iter().map(move |endpoint| weigh(locality, endpoint)))
        .collect()
}

fn ready_subchannel(subchannel: &Arc<Subchannel>) -> Option<ReadySubchannel> {
    match subchannel.state() {
        SubchannelState::Ready(connection) if !subchannel.ejected.load(Relaxed) => {
            Some(ReadySubchannel { subchannel: subchannel.clone(), connection })
        }
        _ => None,
    }
}

fn earlier(known: Option<Instant>, other: Instant) -> Option<Instant> {
    Some(known.map_or(other, |known| known.min(other)))
}
