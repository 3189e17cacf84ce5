//! The "break" of make before break: a resource's removal is deferred until the client no longer uses it.
//!
//! A cluster stays until no route or listener that the client may hold leads to it, and a little longer, since a retry
//! or a buffered upload looks its cluster up again. Its endpoints stay as long as it does. Routes and extension
//! configurations stay in the same way for the listeners that are draining.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use steerway_xds::internal::{EXTENSION_CONFIG, HOST_TABLE, Refers, version_bits};
use steerway_xds::{Resource, ResourceType};

use super::SessionSettings;
use super::ordering_state::{DeferredRemoval, DeferredRemovals, RemovalPlan};
use super::type_state::{TypeState, TypeStates};
use crate::store::{ResourceSet, ResourceSlot};

/// A removal is deferred for at most the warming wait, the linger and this.
const SLACK: Duration = Duration::from_secs(1);

impl DeferredRemovals {
    /// What the client should hold of the clusters or routes of `type_state`.
    pub(super) fn plan(
        &mut self,
        type_state: &TypeState,
        types: TypeStates<'_>,
        settings: &SessionSettings,
        now: Instant,
    ) -> ResourceSet {
        let sent = &type_state.acks.sent;
        let desired = &type_state.desired.set;
        let referrers = Referrers::of(type_state, types);
        let previous = self.0.take();
        if sent.is_empty() || settings.linger.is_zero() || (referrers.types.is_empty() && !referrers.unknown)
        {
            return desired.clone();
        }
        let inputs = referrers.fingerprint([sent, desired]);
        let earlier = match previous {
            Some(plan) if plan.inputs == inputs && plan.next_release.is_none_or(|due| now < due) => {
                return self.0.insert(plan).target.clone();
            }
            Some(plan) => plan.deferred_names,
            None => BTreeMap::new(),
        };

        let mut removals: Vec<_> = sent.diff(desired).filter(|change| change.is_removal()).collect();
        if removals.is_empty() {
            return desired.clone();
        }
        if *type_state.resource_type() != ResourceType::CLUSTER {
            // Routes deleted from under a listener that stays are not draining: they become blank at once.
            let staying = referrers.types.iter().flat_map(|referrer| referrer.desired.set.iter());
            let wanted: HashSet<_> = staying
                .filter_map(|(_, slot)| slot.resource())
                .flat_map(|r| r.references(type_state.resource_type()))
                .collect();
            removals.retain(|change| !wanted.contains(&**change.name));
        }

        let used = referrers.names_in_use(type_state.resource_type());
        let pinned = referrers.names_pinned(type_state.resource_type());
        let mut plan = RemovalPlan {
            inputs,
            deferred_names: BTreeMap::new(),
            target: desired.clone(),
            next_release: None,
        };
        for change in removals {
            let mut deferred = earlier.get(change.name).copied().unwrap_or(DeferredRemoval {
                since: now,
                unused_since: None,
                pinned: false,
            });
            let is_pinned = pinned.as_ref().is_none_or(|pinned| pinned.contains(&**change.name));
            if std::mem::replace(&mut deferred.pinned, is_pinned) {
                deferred.since = now;
            }
            let in_use = used.as_ref().is_none_or(|used| used.contains(&**change.name));
            deferred.unused_since = (!in_use).then(|| deferred.unused_since.unwrap_or(now));
            // A NACKed resource would get the next SotW response NACKed too, and carries no traffic.
            let rejected =
                type_state.acks.states().filter(|state| state.get(change.name).is_some()).count() == 1;
            let grace = if rejected && deferred.unused_since == Some(deferred.since) {
                Duration::ZERO
            } else {
                settings.linger
            };
            let latest = deferred.since + settings.warming_wait + settings.linger + SLACK;
            let release = deferred.unused_since.map_or(latest, |unused| latest.min(unused + grace));
            if deferred.pinned || now < release {
                plan.target.assign(change.name, change.old.cloned());
            }
            if !deferred.pinned && now < release {
                plan.next_release = Some(plan.next_release.map_or(release, |next| next.min(release)));
            }
            plan.deferred_names.insert(change.name.clone(), deferred);
        }
        self.0.insert(Box::new(plan)).target.clone()
    }
}

/// The endpoints that the client should hold: those of a cluster whose removal is deferred stay as they were.
pub(super) fn plan_endpoints(endpoints: &TypeState, types: TypeStates<'_>) -> ResourceSet {
    let mut target = endpoints.desired.set.clone();
    let Some(clusters) = types.of(&ResourceType::CLUSTER) else { return target };
    for cluster in clusters.removals.0.iter().flat_map(|plan| plan.deferred_names.keys()) {
        let name = match clusters.acks.sent.get(cluster) {
            Some(ResourceSlot::Present(resource)) => resource.references(&ResourceType::ENDPOINTS).next(),
            // Only the cluster's name is known, which is nearly always that of its endpoints.
            Some(ResourceSlot::Outdated) => Some(&**cluster),
            _ => None,
        };
        if let Some(name) = name.filter(|name| target.resource(name).is_none())
            && let Some(kept) = endpoints.acks.sent.get(name)
        {
            target.assign(&name.into(), Some(kept.clone()));
        }
    }
    target
}

pub(super) fn without_removals(type_state: &TypeState) -> ResourceSet {
    let mut target = type_state.desired.set.clone();
    for removal in type_state.acks.sent.diff(&type_state.desired.set).filter(|change| change.is_removal()) {
        target.assign(removal.name, removal.old.cloned());
    }
    target
}

/// The types whose resources may refer to those of another type.
struct Referrers<'a> {
    types: Vec<&'a TypeState>,
    /// The client resumed with listeners or routes that it has not subscribed to yet.
    unknown: bool,
}

impl<'a> Referrers<'a> {
    fn of(type_state: &TypeState, types: TypeStates<'a>) -> Self {
        let listeners = types.of(&ResourceType::LISTENER);
        if *type_state.resource_type() != ResourceType::CLUSTER {
            return Self { types: listeners.into_iter().collect(), unknown: false };
        }
        let parts = [ResourceType::ROUTES, HOST_TABLE, EXTENSION_CONFIG];
        let is_awaited = |part: &ResourceType| {
            let needs_it = |listeners: &TypeState| {
                let mut held = listeners.acks.accepted.iter().filter_map(|(_, slot)| slot.resource());
                held.any(|listener| listener.references(part).next().is_some())
            };
            types.of(part).is_none() && listeners.is_some_and(needs_it)
        };
        let referrers: Vec<_> =
            listeners.into_iter().chain(parts.iter().filter_map(|part| types.of(part))).collect();
        let unknown = type_state.resumed && (referrers.is_empty() || parts.iter().any(is_awaited));
        Self { types: referrers, unknown }
    }

    fn fingerprint(&self, own: [&ResourceSet; 2]) -> u128 {
        let states =
            self.types.iter().flat_map(|referrer| referrer.acks.states().chain([&referrer.desired.set]));
        let held = self.types.iter().flat_map(|referrer| referrer.held.resources()).map(Resource::version);
        let versions = states.chain(own).map(ResourceSet::version).chain(held).map(version_bits);
        let pinned =
            self.pinned().map(|slot| slot.resource().map_or(1, |known| version_bits(known.version())));
        versions
            .chain(pinned)
            .fold(self.unknown.into(), |hash: u128, bits| hash.wrapping_mul(31).wrapping_add(bits))
    }

    /// The resources that the client goes on running, because their replacements are NACKed or blocked.
    fn pinned(&self) -> impl Iterator<Item = &'a ResourceSlot> {
        let own = |referrer: &&'a TypeState| {
            referrer.acks.kept_after_nack().chain(referrer.held.pinned()).chain(referrer.removals.pinned())
        };
        self.types.iter().flat_map(own)
    }

    /// The names that the pinned resources refer to. `None` if that may be any.
    fn names_pinned(&self, resource_type: &ResourceType) -> Option<HashSet<&'a str>> {
        names_in(self.pinned(), resource_type)
    }

    /// `None` if any name may be in use.
    fn names_in_use(&self, resource_type: &ResourceType) -> Option<HashSet<&'a str>> {
        if self.unknown {
            return None;
        }
        let mut used = HashSet::new();
        for referrer in &self.types {
            let mut states: Vec<_> = referrer.acks.states().collect();
            states.dedup();
            used.extend(names_in(
                states.into_iter().flat_map(ResourceSet::iter).map(|(_, slot)| slot),
                resource_type,
            )?);
            used.extend(referrer.held.resources().flat_map(|resource| resource.references(resource_type)));
        }
        Some(used)
    }
}

/// The names that the slots refer to. `None` if the content of one is not known.
fn names_in<'a>(
    slots: impl Iterator<Item = &'a ResourceSlot>,
    resource_type: &ResourceType,
) -> Option<HashSet<&'a str>> {
    let mut names = HashSet::new();
    for slot in slots {
        match slot {
            ResourceSlot::Present(resource) => names.extend(resource.references(resource_type)),
            ResourceSlot::Outdated => return None,
            ResourceSlot::Missing => {}
        }
    }
    Some(names)
}
