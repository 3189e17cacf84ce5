//! Make before break for a SotW client that reconnects, and does not say which clusters it holds.
//!
//! Its EDS subscription reveals them, and the store remembers the clusters that it has removed lately. A cluster that
//! the store does not remember is lost with the first CDS response, since that lists them all.

use std::collections::{HashMap, HashSet};

use steerway_xds::internal::{Refers, shared_name};
use steerway_xds::{Resource, ResourceType};

use super::ack_state::AckState;
use super::type_state::{Resumption, TypeState};
use crate::store::{DesiredState, ResourceSet, ResourceSlot};

/// Infers from a client's EDS subscription which clusters it holds.
pub(super) fn infer_clusters(
    acks: &mut AckState,
    desired: &ResourceSet,
    endpoints: &DesiredState,
    removed: &[Resource],
) {
    let mut explained = HashSet::new();
    for cluster in desired.iter().filter_map(|(_, slot)| slot.resource()) {
        let name = endpoints_of(cluster);
        explained.extend(name);
        // Endpoints of another name may be shared, and so prove nothing.
        if name == Some(cluster.name()) && endpoints.names.contains(cluster.name()) {
            acks.assume(shared_name(cluster), ResourceSlot::Outdated);
        }
    }
    for cluster in gone(removed, ResourceType::CLUSTER, desired) {
        if let Some(name) = endpoints_of(cluster).filter(|&name| endpoints.names.contains(name)) {
            explained.insert(name);
            acks.assume(shared_name(cluster), ResourceSlot::Present(cluster.clone()));
        }
    }
    for name in endpoints.names.iter().filter(|name| !explained.contains(&***name)) {
        acks.assume(name, ResourceSlot::Outdated);
    }
}

/// The client may have had another version of a removed cluster, and then warms this one until its endpoints come.
pub(super) fn restore_endpoints(type_state: &mut TypeState, removed: &[Resource]) {
    let desired = type_state.desired.set.clone();
    for endpoints in
        gone(removed, ResourceType::ENDPOINTS, &desired).filter(|old| desired.get(old.name()).is_some())
    {
        type_state.acks.assume(shared_name(endpoints), ResourceSlot::Present(endpoints.clone()));
        type_state.queue_resend(endpoints.name());
    }
}

fn gone<'a>(
    removed: &'a [Resource],
    of: ResourceType,
    desired: &ResourceSet,
) -> impl Iterator<Item = &'a Resource> {
    removed.iter().filter(move |old| *old.resource_type() == of && desired.resource(old.name()).is_none())
}

fn endpoints_of(cluster: &Resource) -> Option<&str> {
    cluster.references(&ResourceType::ENDPOINTS).next()
}

/// A SotW response cannot keep a cluster whose content is not known. So there is no response while the removal of such
/// a cluster is deferred, unless a new cluster must be sent.
pub(super) fn without_unknown(
    type_state: &mut TypeState,
    mut target: ResourceSet,
    removed: impl Fn() -> Vec<Resource>,
) -> Option<ResourceSet> {
    if type_state.has_responded {
        return Some(target);
    }
    let unknown: Vec<_> = target
        .iter()
        .filter(|(_, slot)| **slot == ResourceSlot::Outdated)
        .map(|(name, _)| name.clone())
        .collect();
    if unknown.is_empty() {
        return Some(target);
    }
    if type_state.acks.sent.diff(&target).all(|change| change.old.is_some()) {
        return None;
    }
    // A cluster may have been removed only while the response waited.
    let removed = removed();
    let known: HashMap<_, _> =
        gone(&removed, ResourceType::CLUSTER, &type_state.desired.set).map(|old| (old.name(), old)).collect();
    for name in &unknown {
        let slot = known.get(&**name).map(|&cluster| ResourceSlot::Present(cluster.clone()));
        if slot.is_none() {
            type_state.resumption = Resumption::LostClusters;
        }
        target.assign(name, slot);
    }
    Some(target)
}
