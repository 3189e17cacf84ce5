//! Make before break across a change of server, for a SotW client.
//!
//! The new server may not know a cluster that the client's routes still use, and a response that leaves a
//! cluster out removes it. So the relay defers the removal: it adds the cluster to responses until the routes have moved.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use bytes::Bytes;
use steerway_util::Name;
use steerway_xds::internal::{EXTENSION_CONFIG, Refers, WireFields};
use steerway_xds::{Resource, ResourceType};

use super::type_state::RelayTypeState;
use crate::cache::CacheSnapshot;
use crate::wire::{EncodedResource, RawResponse};

/// How long a cluster stays after the last route to it is gone, since a retry looks its cluster up again.
const LINGER: Duration = Duration::from_secs(3);
/// A server that leaves a route without its cluster for this long means it, unless the client has NACKed an update.
const MAX_DEFERRAL: Duration = Duration::from_secs(30);
const REFERRERS: [ResourceType; 3] = [ResourceType::LISTENER, ResourceType::ROUTES, EXTENSION_CONFIG];

#[derive(Debug, Default)]
pub(super) struct RetainedClusters {
    /// The next CDS response is the first from this server.
    is_resuming: bool,
    /// For a client that resumed with an earlier agent's configuration: the clusters in use, from the cache.
    cached: Vec<Bytes>,
    plan: Option<ClusterRemovalPlan>,
}

#[derive(Debug)]
struct ClusterRemovalPlan {
    clusters: BTreeMap<Name, Bytes>,
    /// The endpoints that only those clusters have.
    endpoints: HashSet<String>,
    /// The server's last CDS response, which is sent unchanged to remove the clusters.
    response: Vec<u8>,
    since: Instant,
    unused_since: Option<Instant>,
}

impl RetainedClusters {
    pub(super) fn handle_opened(&mut self) {
        self.is_resuming = true;
    }

    pub(super) fn load_cached(&mut self, snapshot: &CacheSnapshot) {
        let entries = |resource_type: &ResourceType| {
            snapshot.get(resource_type.url()).into_iter().flat_map(|cached| &cached.entries)
        };
        let used: HashSet<_> = REFERRERS
            .iter()
            .flat_map(|resource_type| clusters_of(resource_type, entries(resource_type)))
            .collect();
        let is_used = |entry: &&Bytes| {
            EncodedResource::decode(entry, false).is_ok_and(|entry| used.contains(entry.name))
        };
        self.cached = entries(&ResourceType::CLUSTER).filter(is_used).cloned().collect();
    }

    /// Takes a server's CDS response, and returns the entries to add to it.
    pub(super) fn additions(
        &mut self,
        message: &[u8],
        response: &RawResponse<'_>,
        types: &[RelayTypeState],
        now: Instant,
    ) -> Vec<Bytes> {
        let is_first = std::mem::take(&mut self.is_resuming);
        if !is_first && self.plan.is_none() {
            return Vec::new();
        }
        let listed: HashSet<_> = response.entries.iter().map(|entry| entry.name).collect();
        let earlier = self.plan.take();
        let mut since = earlier.as_ref().map_or(now, |plan| plan.since);
        let mut clusters = earlier.map(|plan| plan.clusters).unwrap_or_default();
        if is_first {
            clusters.extend(self.missing_clusters(&listed, types));
            since = now;
        }
        clusters.retain(|name, _| !listed.contains(&**name));
        let additions: Vec<_> = clusters.values().cloned().collect();
        let endpoints = references(&ResourceType::CLUSTER, additions.iter(), ResourceType::ENDPOINTS)
            .filter(|name| !listed.contains(&**name))
            .collect();
        if !clusters.is_empty() {
            self.plan = Some(ClusterRemovalPlan {
                clusters,
                endpoints,
                response: message.into(),
                since,
                unused_since: None,
            });
        }
        additions
    }

    /// The clusters that the client uses and the server has not listed.
    fn missing_clusters(&mut self, listed: &HashSet<&str>, types: &[RelayTypeState]) -> Vec<(Name, Bytes)> {
        let unlisted = |entry: &Bytes| {
            let name = EncodedResource::decode(entry, false).ok()?.name;
            (!listed.contains(name)).then(|| (Name::from(name), entry.clone()))
        };
        let mut held: Vec<_> = entries_of(types, &ResourceType::CLUSTER).filter_map(unlisted).collect();
        if !held.is_empty() {
            let used = clusters_in_use(types);
            held.retain(|(name, _)| used.contains(&**name));
        }
        // The cache may be older than the client, whose request for endpoints says what it still has.
        let endpoints = types.iter().find(|state| state.resource_type == ResourceType::ENDPOINTS);
        let is_held = |entry: &&Bytes| {
            references(&ResourceType::CLUSTER, std::iter::once(*entry), ResourceType::ENDPOINTS)
                .all(|name| endpoints.is_some_and(|state| state.subscription.covers(&name)))
        };
        held.extend(std::mem::take(&mut self.cached).iter().filter(is_held).filter_map(unlisted));
        held
    }

    /// Removes the empty assignments by which the server says that it does not know the deferred clusters.
    pub(super) fn keep_endpoints(&self, response: &mut RawResponse<'_>) {
        let Some(plan) = &self.plan else { return };
        let is_empty =
            |entry: &EncodedResource<'_>| WireFields(entry.content.unwrap_or_default()).nth(1).is_none();
        response.entries.retain(|entry| !(plan.endpoints.contains(entry.name) && is_empty(entry)));
    }

    /// Records whether the deferred clusters are still in use. Call it after each request and each CDS response.
    pub(super) fn update_usage(&mut self, types: &[RelayTypeState], now: Instant) {
        let Some(plan) = &mut self.plan else { return };
        let is_unknown =
            types.iter().any(|state| REFERRERS.contains(&state.resource_type) && !state.waiting.is_empty());
        let is_used =
            is_unknown || clusters_in_use(types).iter().any(|name| plan.clusters.contains_key(&**name));
        plan.unused_since = (!is_used).then(|| plan.unused_since.unwrap_or(now));
    }

    pub(super) fn deadline(&self, types: &[RelayTypeState]) -> Option<Instant> {
        let plan = self.plan.as_ref()?;
        // An ACK of the relay's own response would cover the server's response, which would then never be ACKed.
        if types
            .iter()
            .any(|state| state.resource_type == ResourceType::CLUSTER && !state.acks.in_flight.is_empty())
        {
            return None;
        }
        let has_rejected = types.iter().any(|state| !state.acks.uncertain.is_empty());
        match plan.unused_since {
            Some(unused) => Some(unused + LINGER),
            None if has_rejected => None,
            None => Some(plan.since + MAX_DEFERRAL),
        }
    }

    /// The response that removes the clusters, if it is due.
    pub(super) fn take_due(&mut self, types: &[RelayTypeState], now: Instant) -> Option<Vec<u8>> {
        self.deadline(types).filter(|&deadline| deadline <= now)?;
        self.plan.take().map(|plan| plan.response)
    }
}

fn entries_of<'a>(
    types: &'a [RelayTypeState],
    resource_type: &'a ResourceType,
) -> impl Iterator<Item = &'a Bytes> {
    types
        .iter()
        .filter(move |state| state.resource_type == *resource_type)
        .flat_map(|state| state.acks.possible_entries())
}

fn clusters_in_use(types: &[RelayTypeState]) -> HashSet<String> {
    REFERRERS
        .iter()
        .flat_map(|resource_type| clusters_of(resource_type, entries_of(types, resource_type)))
        .collect()
}

fn clusters_of<'a>(
    resource_type: &ResourceType,
    entries: impl Iterator<Item = &'a Bytes>,
) -> impl Iterator<Item = String> {
    references(resource_type, entries, ResourceType::CLUSTER)
}

fn references<'a>(
    resource_type: &ResourceType,
    entries: impl Iterator<Item = &'a Bytes>,
    target: ResourceType,
) -> impl Iterator<Item = String> {
    let names = move |resource: Resource| resource.references(&target).map(String::from).collect::<Vec<_>>();
    entries
        .filter_map(|entry| EncodedResource::decode(entry, false).ok()?.resource(resource_type))
        .flat_map(names)
}
