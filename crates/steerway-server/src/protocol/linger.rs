//! The "break" of make before break: what the store has dropped stays until the client is done with it.
//!
//! A cluster stays until no route or listener that the client may hold leads to it, and a little
//! longer, since a retry or a buffered upload looks its cluster up again. Its endpoints stay as long
//! as it does. Routes and extension configurations stay in the same way for the listeners that are draining.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use steerway_xds::internal::{EXTENSION_CONFIG, Refers, version_bits};
use steerway_xds::{Resource, ResourceType};

use super::Policy;
use super::track::{Track, Tracks};
use crate::store::{Name, Set, Slot};

/// Added to the warming wait and the linger, gives the longest stay.
const SLACK: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Linger(Option<Box<Plan>>);

#[derive(Debug)]
struct Plan {
    /// A hash of all that the plan was made from.
    inputs: u128,
    leaving: BTreeMap<Name, Stay>,
    target: Set,
    next_release: Option<Instant>,
}

#[derive(Debug, Clone, Copy)]
struct Stay {
    since: Instant,
    unused_since: Option<Instant>,
    /// What would lead away from it is rejected or withheld, so no time limit runs.
    pinned: bool,
}

impl Linger {
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.0.as_ref()?.next_release
    }

    fn pinned(&self) -> impl Iterator<Item = &Slot> {
        self.0.iter().flat_map(|plan| {
            plan.leaving.iter().filter(|(_, stay)| stay.pinned).filter_map(|(name, _)| plan.target.get(name))
        })
    }

    /// What the client should hold of the clusters or routes of `track`.
    pub(super) fn plan(&mut self, track: &Track, tracks: Tracks<'_>, policy: &Policy, now: Instant) -> Set {
        let (sent, desired) = (&track.ledger.sent, &track.desired.set);
        let users = Users::of(track, tracks);
        let previous = self.0.take();
        if sent.is_empty() || policy.linger.is_zero() || (users.tracks.is_empty() && !users.unknown) {
            return desired.clone();
        }
        let inputs = users.fingerprint([sent, desired]);
        let earlier = match previous {
            Some(plan) if plan.inputs == inputs && plan.next_release.is_none_or(|due| now < due) => {
                return self.0.insert(plan).target.clone();
            }
            Some(plan) => plan.leaving,
            None => BTreeMap::new(),
        };

        let mut removals: Vec<_> = sent.diff(desired).filter(|change| change.is_removal()).collect();
        if removals.is_empty() {
            return desired.clone();
        }
        if *track.resource_type() != ResourceType::CLUSTER {
            // Routes deleted from under a listener that stays are not on their way out: they are blank now.
            let staying = users.tracks.iter().flat_map(|user| user.desired.set.iter());
            let wanted: HashSet<_> = staying
                .filter_map(|(_, slot)| slot.resource())
                .flat_map(|r| r.references(track.resource_type()))
                .collect();
            removals.retain(|change| !wanted.contains(&**change.name));
        }

        let (used, pinned) =
            (users.names_in_use(track.resource_type()), users.names_pinned(track.resource_type()));
        let mut plan = Plan { inputs, leaving: BTreeMap::new(), target: desired.clone(), next_release: None };
        for change in removals {
            let mut stay = earlier.get(change.name).copied().unwrap_or(Stay {
                since: now,
                unused_since: None,
                pinned: false,
            });
            let is_pinned = pinned.as_ref().is_none_or(|pinned| pinned.contains(&**change.name));
            if std::mem::replace(&mut stay.pinned, is_pinned) {
                stay.since = now;
            }
            let in_use = used.as_ref().is_none_or(|used| used.contains(&**change.name));
            stay.unused_since = (!in_use).then(|| stay.unused_since.unwrap_or(now));
            // One that was rejected would get the next whole state rejected too, and carries no traffic.
            let rejected =
                track.ledger.states().filter(|state| state.get(change.name).is_some()).count() == 1;
            let grace = if rejected && stay.unused_since == Some(stay.since) {
                Duration::ZERO
            } else {
                policy.linger
            };
            let latest = stay.since + policy.warming_wait + policy.linger + SLACK;
            let release = stay.unused_since.map_or(latest, |unused| latest.min(unused + grace));
            if stay.pinned || now < release {
                plan.target.assign(change.name, change.old.cloned());
            }
            if !stay.pinned && now < release {
                plan.next_release = Some(plan.next_release.map_or(release, |next| next.min(release)));
            }
            plan.leaving.insert(change.name.clone(), stay);
        }
        self.0.insert(Box::new(plan)).target.clone()
    }
}

/// What the client should hold of endpoints: those of a cluster on its way out stay as they were.
pub(super) fn plan_endpoints(endpoints: &Track, tracks: Tracks<'_>) -> Set {
    let mut target = endpoints.desired.set.clone();
    let Some(clusters) = tracks.of(&ResourceType::CLUSTER) else { return target };
    for cluster in clusters.linger.0.iter().flat_map(|plan| plan.leaving.keys()) {
        let name = match clusters.ledger.sent.get(cluster) {
            Some(Slot::Present(resource)) => resource.references(&ResourceType::ENDPOINTS).next(),
            // Only its name is known, which is nearly always that of its endpoints.
            Some(Slot::Outdated) => Some(&**cluster),
            _ => None,
        };
        if let Some(name) = name.filter(|name| target.resource(name).is_none())
            && let Some(kept) = endpoints.ledger.sent.get(name)
        {
            target.assign(&name.into(), Some(kept.clone()));
        }
    }
    target
}

pub(super) fn without_removals(track: &Track) -> Set {
    let mut target = track.desired.set.clone();
    for removal in track.ledger.sent.diff(&track.desired.set).filter(|change| change.is_removal()) {
        target.assign(removal.name, removal.old.cloned());
    }
    target
}

/// The tracks whose resources may refer to those of another.
struct Users<'a> {
    tracks: Vec<&'a Track>,
    /// The client came back with listeners or routes that it has not asked about yet.
    unknown: bool,
}

impl<'a> Users<'a> {
    fn of(track: &Track, tracks: Tracks<'a>) -> Self {
        let listeners = tracks.of(&ResourceType::LISTENER);
        if *track.resource_type() != ResourceType::CLUSTER {
            return Self { tracks: listeners.into_iter().collect(), unknown: false };
        }
        let parts = [ResourceType::ROUTES, EXTENSION_CONFIG];
        let is_awaited = |part: &ResourceType| {
            let needs_it = |listeners: &Track| {
                let mut held = listeners.ledger.accepted.iter().filter_map(|(_, slot)| slot.resource());
                held.any(|listener| listener.references(part).next().is_some())
            };
            tracks.of(part).is_none() && listeners.is_some_and(needs_it)
        };
        let users: Vec<_> =
            listeners.into_iter().chain(parts.iter().filter_map(|part| tracks.of(part))).collect();
        let unknown = track.resumed && (users.is_empty() || parts.iter().any(is_awaited));
        Self { tracks: users, unknown }
    }

    fn fingerprint(&self, own: [&Set; 2]) -> u128 {
        let states = self.tracks.iter().flat_map(|user| user.ledger.states().chain([&user.desired.set]));
        let held = self.tracks.iter().flat_map(|user| user.held.resources()).map(Resource::version);
        let versions = states.chain(own).map(Set::version).chain(held).map(version_bits);
        let pinned =
            self.pinned().map(|slot| slot.resource().map_or(1, |known| version_bits(known.version())));
        versions
            .chain(pinned)
            .fold(self.unknown.into(), |hash: u128, bits| hash.wrapping_mul(31).wrapping_add(bits))
    }

    /// What the client goes on running, because its successor is rejected or withheld.
    fn pinned(&self) -> impl Iterator<Item = &'a Slot> {
        let own = |user: &&'a Track| {
            user.ledger.kept_after_rejection().chain(user.held.pinned()).chain(user.linger.pinned())
        };
        self.tracks.iter().flat_map(own)
    }

    /// Those that it needs. `None` if that may be any.
    fn names_pinned(&self, resource_type: &ResourceType) -> Option<HashSet<&'a str>> {
        names_in(self.pinned(), resource_type)
    }

    /// `None` if any name may be in use.
    fn names_in_use(&self, resource_type: &ResourceType) -> Option<HashSet<&'a str>> {
        if self.unknown {
            return None;
        }
        let mut used = HashSet::new();
        for user in &self.tracks {
            let mut states: Vec<_> = user.ledger.states().collect();
            states.dedup();
            used.extend(names_in(
                states.into_iter().flat_map(Set::iter).map(|(_, slot)| slot),
                resource_type,
            )?);
            used.extend(user.held.resources().flat_map(|resource| resource.references(resource_type)));
        }
        Some(used)
    }
}

/// What the slots refer to. `None` if the content of one is not known.
fn names_in<'a>(
    slots: impl Iterator<Item = &'a Slot>,
    resource_type: &ResourceType,
) -> Option<HashSet<&'a str>> {
    let mut names = HashSet::new();
    for slot in slots {
        match slot {
            Slot::Present(resource) => names.extend(resource.references(resource_type)),
            Slot::Outdated => return None,
            Slot::Missing => {}
        }
    }
    Some(names)
}
