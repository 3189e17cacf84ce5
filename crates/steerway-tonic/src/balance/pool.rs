//! The backends of one cluster: which priorities are connected, and which is used (gRFC A56).

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Duration;

use steerway_client::Client;
use steerway_net::DialTarget;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::backend::{Backend, Member, Reporter, State};
use super::outliers::{self, Record};
use super::picker::{Choice, Group, Link, Picker, Seat};
use super::ring::Ring;
use super::weighted::Weighted;
use crate::Name;
use crate::resources::{Algorithm, Cluster, Endpoint, Endpoints, Locality};

/// How long a connection attempt keeps calls from going elsewhere. The gRFC's 10 s would outlast most
/// deadlines, and calls come back as soon as the attempt succeeds.
const FAILOVER: Duration = Duration::from_secs(1);
/// How long a priority that is no longer needed keeps its connections.
const STANDBY: Duration = Duration::from_secs(15 * 60);
/// How long removed backends may serve while their successors connect.
const HANDOVER: Duration = Duration::from_secs(10);
/// The backends whose errors a failed call lists.
const ERRORS_SHOWN: usize = 10;

pub(crate) type Members = Arc<[Arc<Member>]>;

pub(crate) struct Pool {
    cluster: Arc<Cluster>,
    endpoints: Arc<Endpoints>,
    reporter: Arc<Reporter>,
    backends: HashMap<Arc<[DialTarget]>, Slot>,
    /// Removed, but used until a successor is ready or has failed: connect first, leave second.
    leaving: Option<(Vec<Backend>, Instant)>,
    /// By priority, and by locality if each has its own.
    rings: HashMap<(usize, usize), Arc<Ring>>,
    turns: HashMap<(usize, usize), Arc<AtomicUsize>>,
    /// The priorities that were passed over. Calls do not wait for them again until they have been ready.
    passed_over: HashSet<usize>,
    requests: Arc<AtomicU32>,
    members: Members,
    /// The last choice, and when time alone may change it.
    choice: Option<(Arc<Choice>, Option<Instant>)>,
    /// When the pool was last asked to choose, which an aggregate's later members are not.
    last_asked: Instant,
    was_asked: bool,
    last_sweep: Option<Instant>,
}

struct Slot {
    backend: Backend,
    record: Record,
    priority: usize,
    unneeded_since: Option<Instant>,
}

impl Pool {
    pub(crate) fn new(name: Name, cluster: &Arc<Cluster>, client: &Client, worker: &Arc<Notify>) -> Self {
        let reporter = Arc::new(Reporter {
            cluster: name,
            client: client.clone(),
            connect_timeout: cluster.connect_timeout.into(),
            dirty: true.into(),
            worker: worker.clone(),
        });
        let (endpoints, backends, leaving, rings, turns, requests, members, choice, last_sweep) =
            Default::default();
        let (cluster, last_asked, was_asked) = (cluster.clone(), Instant::now(), false);
        Self {
            cluster,
            endpoints,
            reporter,
            backends,
            leaving,
            rings,
            turns,
            requests,
            members,
            choice,
            last_asked,
            was_asked,
            last_sweep,
            passed_over: HashSet::new(),
        }
    }

    pub(crate) fn members(&self) -> Members {
        self.members.clone()
    }

    /// Touches only the connections of the backends that came or went.
    pub(crate) fn update(&mut self, cluster: Arc<Cluster>, endpoints: Arc<Endpoints>, now: Instant) {
        if Arc::ptr_eq(&cluster, &self.cluster) && Arc::ptr_eq(&endpoints, &self.endpoints) {
            return;
        }
        if cluster.transport != self.cluster.transport {
            // No call may go on under the old terms.
            (self.backends, self.leaving) = Default::default();
        }
        *self.reporter.connect_timeout.lock() = cluster.connect_timeout;
        let mut earlier = std::mem::take(&mut self.backends);
        for (priority, localities) in endpoints.priorities.iter().enumerate() {
            let kept = members_of(localities).filter_map(|endpoint| earlier.remove_entry(&endpoint.targets));
            self.backends.extend(kept.map(|(targets, slot)| (targets, Slot { priority, ..slot })));
        }
        let removed: Vec<_> = earlier
            .into_values()
            .map(|slot| slot.backend)
            .filter(|backend| link(&backend.member).is_some())
            .collect();
        if !removed.is_empty() {
            self.leaving = Some((removed, now + HANDOVER));
        }

        if cluster.outlier_detection.is_none() || self.last_sweep.is_none() {
            for Slot { backend: Backend { member, .. }, record, .. } in self.backends.values_mut() {
                *record = Record::default();
                member.ejected.store(false, Relaxed);
                member.successes.store(0, Relaxed);
                member.failures.store(0, Relaxed);
            }
        }
        self.last_sweep = cluster.outlier_detection.map(|_| self.last_sweep.unwrap_or(now));
        (self.cluster, self.endpoints, self.choice) = (cluster, endpoints, None);
        self.rings.clear();
        self.turns.clear();
        self.list_members();
    }

    pub(crate) fn handle_time(&mut self, now: Instant) {
        if std::mem::take(&mut self.was_asked) {
            self.last_asked = now;
        } else if now >= self.last_asked + STANDBY && !self.backends.is_empty() {
            (self.backends, self.members, self.choice) = Default::default();
        }
        if self.leaving.take_if(|(_, until)| now >= *until).is_some() {
            self.choice = None;
        }
        self.choice.take_if(|(_, until)| until.is_some_and(|until| now >= until));
        if let Some(config) =
            self.cluster.outlier_detection.filter(|_| self.next_sweep().is_some_and(|due| now >= due))
        {
            let listed =
                self.endpoints.priorities.iter().flat_map(|localities| members_of(localities)).count();
            let connected = self.backends.values_mut().map(|slot| (&*slot.backend.member, &mut slot.record));
            outliers::sweep(&config, connected, listed, now);
            (self.last_sweep, self.choice) = (Some(now), None);
        }
    }

    fn next_sweep(&self) -> Option<Instant> {
        Some(self.last_sweep? + self.cluster.outlier_detection?.interval)
    }

    pub(crate) fn next_timer(&self) -> Option<Instant> {
        let standby = (!self.was_asked && !self.backends.is_empty()).then(|| self.last_asked + STANDBY);
        let choice = self.choice.as_ref().and_then(|(_, until)| *until);
        [self.next_sweep(), self.leaving.as_ref().map(|(_, until)| *until), choice, standby]
            .into_iter()
            .flatten()
            .min()
    }

    /// Connects the priorities that are needed, and says what the best of them has for a call.
    pub(crate) fn choose(&mut self, now: Instant) -> Arc<Choice> {
        self.was_asked = true;
        let dirty = self.reporter.dirty.swap(false, Relaxed);
        if let Some((choice, _)) = self.choice.as_ref().filter(|_| !dirty) {
            return choice.clone();
        }

        let (endpoints, count) = (self.endpoints.clone(), self.backends.len());
        let (mut choice, mut until, mut may_recover, mut needed) = (None, None, false, 0);
        for (priority, localities) in endpoints.priorities.iter().enumerate() {
            needed = priority;
            for Endpoint { targets, .. } in members_of(localities) {
                let start = || Backend::start(targets, &self.cluster, &self.reporter, now);
                let slot =
                    || Slot { backend: start(), record: Record::default(), priority, unneeded_since: None };
                let member = &self.backends.entry(targets.clone()).or_insert_with(slot).backend.member;
                match member.state() {
                    State::Connecting(since)
                        if now < since + FAILOVER && !self.passed_over.contains(&priority) =>
                    {
                        until = earlier(until, since + FAILOVER)
                    }
                    State::Connecting(_) | State::Silent => may_recover = true,
                    State::Ready(_) | State::Failed => {}
                }
            }
            let groups = self.groups(priority, localities, now);
            if !groups.is_empty() {
                self.passed_over.remove(&priority);
                choice = Some(self.picker(groups));
            } else if until.is_some() {
                choice = Some(Choice::Connecting(self.why_none()));
            } else {
                self.passed_over.insert(priority);
                continue;
            }
            break;
        }
        let choice = choice.unwrap_or_else(|| {
            if may_recover { Choice::Stalled(self.why_none()) } else { Choice::Failed(self.why_none()) }
        });
        let choice = Arc::new(self.hand_over(choice));

        let started = self.backends.len();
        self.backends.retain(|_, slot| {
            slot.unneeded_since = (slot.priority > needed).then(|| slot.unneeded_since.unwrap_or(now));
            let end = slot.unneeded_since.map(|since| since + STANDBY);
            until = end.filter(|&end| now < end).map_or(until, |end| earlier(until, end));
            end.is_none_or(|end| now < end)
        });
        if started != count || self.backends.len() != count {
            self.list_members();
        }
        self.choice.insert((choice, until)).0.clone()
    }

    fn hand_over(&mut self, choice: Choice) -> Choice {
        let links: Vec<_> = self
            .leaving
            .iter()
            .flat_map(|(backends, _)| backends)
            .filter_map(|backend| link(&backend.member))
            .collect();
        if links.is_empty() || matches!(choice, Choice::Ready(_) | Choice::Failed(_)) {
            self.leaving = None;
            return choice;
        }
        self.picker(vec![(1, Group::RoundRobin { links, next: Arc::default() })])
    }

    fn picker(&self, groups: Vec<(u32, Group)>) -> Choice {
        Choice::Ready(Picker {
            groups: Weighted::new(groups),
            endpoints: self.endpoints.clone(),
            max_requests: self.cluster.max_requests,
            requests: self.requests.clone(),
        })
    }

    /// The groups of a priority that have a backend ready, each with its weight.
    fn groups(&mut self, priority: usize, localities: &[Locality], now: Instant) -> Vec<(u32, Group)> {
        let policy = self.cluster.policy;
        let parts = localities.chunks(if policy.by_locality { 1 } else { localities.len().max(1) });
        let groups = parts.enumerate().filter_map(|(index, part)| {
            let members = || {
                members_of(part)
                    .filter_map(|endpoint| Some(&self.backends.get(&endpoint.targets)?.backend.member))
            };
            let links =
                Some(members().filter_map(link).collect::<Vec<_>>()).filter(|links| !links.is_empty())?;
            let group = match policy.algorithm {
                Algorithm::RoundRobin => {
                    // A random start, or all clients would begin at the same backend.
                    let next = self
                        .turns
                        .entry((priority, index))
                        .or_insert_with(|| Arc::new(fastrand::usize(..links.len()).into()));
                    Group::RoundRobin { links, next: next.clone() }
                }
                Algorithm::LeastRequest { choices } => Group::LeastRequest { links, choices },
                Algorithm::RingHash { min_size, max_size } => {
                    let ring = self
                        .rings
                        .entry((priority, index))
                        .or_insert_with(|| Arc::new(Ring::new(&weights(part), min_size, max_size)));
                    let seat = |member| match (link(member), member.state()) {
                        (Some(link), _) => Seat::Ready(link),
                        (_, State::Connecting(since))
                            if now < since + FAILOVER && !self.passed_over.contains(&priority) =>
                        {
                            Seat::Connecting
                        }
                        _ => Seat::Out,
                    };
                    Group::Ring { ring: ring.clone(), seats: members().map(seat).collect() }
                }
            };
            Some((part[0].weight, group))
        });
        groups.collect()
    }

    fn why_none(&self) -> Arc<str> {
        let (cluster, unusable) = (&self.reporter.cluster, self.endpoints.unusable);
        let listed = self.endpoints.priorities.iter().flat_map(|localities| members_of(localities));
        let members =
            listed.filter_map(|endpoint| Some(&self.backends.get(&endpoint.targets)?.backend.member));
        let causes = members.take(ERRORS_SHOWN).map(|member| match member.last_error() {
            _ if member.ejected.load(Relaxed) => format!("{}: ejected as an outlier", member.label),
            Some(error) => error,
            None => format!("{}: still connecting", member.label),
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

    fn list_members(&mut self) {
        let listed = self.endpoints.priorities.iter().flat_map(|localities| members_of(localities));
        self.members = listed
            .filter_map(|endpoint| Some(self.backends.get(&endpoint.targets)?.backend.member.clone()))
            .collect();
    }
}

fn members_of(localities: &[Locality]) -> impl Iterator<Item = &Endpoint> {
    localities.iter().flat_map(|locality| &locality.endpoints)
}

fn weights(localities: &[Locality]) -> Vec<(String, f64)> {
    let weigh = |locality: &Locality, endpoint: &Endpoint| {
        (endpoint.targets[0].to_string(), f64::from(locality.weight) * f64::from(endpoint.weight))
    };
    localities
        .iter()
        .flat_map(|locality| locality.endpoints.iter().map(move |endpoint| weigh(locality, endpoint)))
        .collect()
}

fn link(member: &Arc<Member>) -> Option<Link> {
    match member.state() {
        State::Ready(connection) if !member.ejected.load(Relaxed) => {
            Some(Link { member: member.clone(), connection })
        }
        _ => None,
    }
}

fn earlier(known: Option<Instant>, other: Instant) -> Option<Instant> {
    Some(known.map_or(other, |known| known.min(other)))
}
