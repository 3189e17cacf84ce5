//! Make before break for a SotW client that comes back, and does not say which clusters it holds.
//!
//! Its request for endpoints says so, and the store remembers the clusters that it has removed lately. A cluster
//! that it does not remember is lost with the first response, since that lists them all.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use steerway_xds::internal::{Refers, shared_name};
use steerway_xds::{Resource, ResourceType};

use super::ledger::Ledger;
use super::track::Track;
use crate::store::{Answer, Set, Slot};

/// Where a track of clusters is in this.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Resumption {
    #[default]
    Done,
    /// The first response waits for the request for endpoints, until then at the latest.
    AwaitsEndpoints(Instant),
    /// The client was made to drop a cluster that its routes may still lead to, and has not answered since.
    LostClusters,
}

/// Notes the clusters that a client with this subscription to endpoints holds.
pub(super) fn infer_clusters(ledger: &mut Ledger, desired: &Set, endpoints: &Answer, removed: &[Resource]) {
    let mut explained = HashSet::new();
    for cluster in desired.iter().filter_map(|(_, slot)| slot.resource()) {
        let name = endpoints_of(cluster);
        explained.extend(name);
        // Endpoints of another name may be shared, and so prove nothing.
        if name == Some(cluster.name()) && endpoints.names.contains(cluster.name()) {
            ledger.assume(shared_name(cluster), Slot::Outdated);
        }
    }
    for cluster in gone(removed, ResourceType::CLUSTER, desired) {
        if let Some(name) = endpoints_of(cluster).filter(|&name| endpoints.names.contains(name)) {
            explained.insert(name);
            ledger.assume(shared_name(cluster), Slot::Present(cluster.clone()));
        }
    }
    for name in endpoints.names.iter().filter(|name| !explained.contains(&***name)) {
        ledger.assume(name, Slot::Outdated);
    }
}

/// The client may have had another version of a removed cluster, and then warms this one until its endpoints come.
pub(super) fn restore_endpoints(track: &mut Track, removed: &[Resource]) {
    let desired = track.desired.set.clone();
    for endpoints in
        gone(removed, ResourceType::ENDPOINTS, &desired).filter(|old| desired.get(old.name()).is_some())
    {
        track.ledger.assume(shared_name(endpoints), Slot::Present(endpoints.clone()));
        track.send_again(endpoints.name());
    }
}

fn gone<'a>(removed: &'a [Resource], of: ResourceType, desired: &Set) -> impl Iterator<Item = &'a Resource> {
    removed.iter().filter(move |old| *old.resource_type() == of && desired.resource(old.name()).is_none())
}

fn endpoints_of(cluster: &Resource) -> Option<&str> {
    cluster.references(&ResourceType::ENDPOINTS).next()
}

/// A whole state cannot keep a cluster whose content is not known. So there is no response while one lingers,
/// unless a new cluster must be sent.
pub(super) fn without_unknown(
    track: &mut Track,
    mut target: Set,
    removed: impl Fn() -> Vec<Resource>,
) -> Option<Set> {
    if track.has_responded {
        return Some(target);
    }
    let unknown: Vec<_> =
        target.iter().filter(|(_, slot)| **slot == Slot::Outdated).map(|(name, _)| name.clone()).collect();
    if unknown.is_empty() {
        return Some(target);
    }
    if track.ledger.sent.diff(&target).all(|change| change.old.is_some()) {
        return None;
    }
    // One may have been removed only while the response waited.
    let removed = removed();
    let known: HashMap<_, _> =
        gone(&removed, ResourceType::CLUSTER, &track.desired.set).map(|old| (old.name(), old)).collect();
    for name in &unknown {
        let slot = known.get(&**name).map(|&cluster| Slot::Present(cluster.clone()));
        if slot.is_none() {
            track.resumption = Resumption::LostClusters;
        }
        target.assign(name, slot);
    }
    Some(target)
}
