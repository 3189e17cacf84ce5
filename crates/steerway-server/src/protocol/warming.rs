//! The "make" of make before break: a listener or route waits for the clusters that it newly needs.
//!
//! Envoy does not warm routes, so one that arrives before its cluster is ready fails requests.

use std::collections::BTreeMap;
use std::time::Instant;

use steerway_xds::internal::Refers;
use steerway_xds::{Resource, ResourceType};

use super::Policy;
use super::track::{Track, Tracks};
use crate::store::{Difference, Name, Set, Slot};
use crate::{Client, Event};

/// The listeners or routes of one track that are waiting.
#[derive(Debug, Default)]
pub(super) struct Held(BTreeMap<Name, Waiting>);

#[derive(Debug)]
struct Waiting {
    /// The version that began to wait. It goes out when its own clusters are ready even if a newer
    /// one waits by then, or a steady flow of changes would hold the resource back for ever.
    resource: Resource,
    deadline: Instant,
    timed_out: bool,
}

impl Held {
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.0.values().filter(|waiting| !waiting.timed_out).map(|waiting| waiting.deadline).min()
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.values().map(|waiting| &waiting.resource)
    }

    /// As much of `wanted` as may be sent now, or `None` if no response may be.
    pub(super) fn plan(
        &mut self,
        track: &Track,
        wanted: Set,
        tracks: Tracks<'_>,
        (policy, client): (&Policy, &Client),
        now: Instant,
    ) -> Option<Set> {
        let mut earlier = std::mem::take(&mut self.0);
        // A client that names its clusters learns of them from the route, so it must get that first.
        let clusters = tracks.of(&ResourceType::CLUSTER).filter(|clusters| clusters.desired.wildcard);
        // One that holds nothing yet waits only for clusters that came after those it has accepted.
        let is_starting = !track.has_responded && !track.resumed;
        let has_a_stake = |clusters: &&Track| !is_starting || !clusters.ledger.accepted.is_empty();
        let Some(clusters) = clusters.filter(has_a_stake).filter(|_| !policy.warming_wait.is_zero()) else {
            return Some(wanted);
        };
        let backends = Backends { clusters, endpoints: tracks.of(&ResourceType::ENDPOINTS), is_starting };

        let mut target = wanted.clone();
        let mut holding = false;
        for Difference { name, old, new } in track.ledger.sent.diff(&wanted) {
            let Some(Slot::Present(newest)) = new else { continue };
            let held = old.and_then(Slot::resource);
            if added_clusters(newest, held).all(|cluster| backends.is_ready(cluster)) {
                continue;
            }
            let mut waiting =
                earlier.remove(name).filter(|waiting| Some(&waiting.resource) != held).unwrap_or(Waiting {
                    resource: newest.clone(),
                    deadline: now + policy.warming_wait,
                    timed_out: false,
                });
            if added_clusters(&waiting.resource, held).any(|cluster| backends.is_withdrawn(cluster)) {
                waiting.resource = newest.clone();
            }
            let unready = added_clusters(&waiting.resource, held).find(|cluster| !backends.is_ready(cluster));
            if let Some(cluster) = unready.filter(|_| now >= waiting.deadline && !waiting.timed_out) {
                (policy.observer)(client, Event::WarmingTimedOut { name, cluster });
            }
            let release = unready.is_none() || now >= waiting.deadline;
            waiting.timed_out = now >= waiting.deadline;
            holding |= !release;
            target.assign(
                name,
                if release { Some(Slot::Present(waiting.resource.clone())) } else { old.cloned() },
            );
            self.0.insert(name.clone(), waiting);
        }

        if holding && !track.has_responded {
            // In a first response, a listener left out would be deleted.
            return None;
        }
        if holding && *track.resource_type() == ResourceType::LISTENER {
            // A listener that waits may be the successor of one that goes.
            for removal in track.ledger.sent.diff(&wanted).filter(Difference::is_removal) {
                target.assign(removal.name, removal.old.cloned());
            }
        }
        Some(target)
    }
}

fn added_clusters<'a>(new: &'a Resource, old: Option<&'a Resource>) -> impl Iterator<Item = &'a str> {
    let mut known = old.into_iter().flat_map(|old| old.references(&ResourceType::CLUSTER)).peekable();
    // Both lists are sorted.
    new.references(&ResourceType::CLUSTER).filter(move |name| {
        while known.next_if(|old| old < name).is_some() {}
        known.peek() != Some(name)
    })
}

struct Backends<'a> {
    clusters: &'a Track,
    endpoints: Option<&'a Track>,
    is_starting: bool,
}

impl Backends<'_> {
    fn is_ready(&self, name: &str) -> bool {
        let Track { desired, ledger, format, .. } = self.clusters;
        // One that is not served here comes from the client's bootstrap, or will never come.
        let Some(cluster) = desired.set.resource(name).or_else(|| ledger.sent.resource(name)) else {
            return true;
        };
        if self.is_starting {
            return ledger.has_settled(name, format.is_whole_state());
        }
        ledger.has_settled(name, format.is_whole_state())
            && cluster.references(&ResourceType::ENDPOINTS).all(|name| {
                self.endpoints.is_some_and(|Track { desired, ledger, .. }| {
                    let still_blank =
                        ledger.sent.resource(name).is_none() && desired.set.resource(name).is_some();
                    ledger.has_settled(name, false) && !still_blank
                })
            })
    }

    /// Whether the store dropped the cluster before the client had all of it.
    fn is_withdrawn(&self, name: &str) -> bool {
        let has_endpoints =
            |name: &str| self.endpoints.is_some_and(|track| track.ledger.sent.resource(name).is_some());
        let is_whole = |cluster: &Resource| cluster.references(&ResourceType::ENDPOINTS).all(has_endpoints);
        self.clusters.desired.set.get(name).is_none()
            && !self.clusters.ledger.sent.resource(name).is_some_and(is_whole)
    }
}
