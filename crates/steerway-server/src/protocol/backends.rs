//! Which of a client's clusters can take requests, as far as its answers show.

use std::time::{Duration, Instant};

use steerway_xds::internal::{Refers, WireFields, is_provisional, whole_seconds};
use steerway_xds::{Resource, ResourceType};

use super::resumption::Resumption;
use super::track::{Track, Tracks};

/// Field numbers: of `Cluster`, and of `HealthCheck`.
const HEALTH_CHECKS: u32 = 8;
const TIMEOUT: u32 = 1;
const INITIAL_JITTER: u32 = 20;
const LONGEST_HEALTH_CHECK: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub(super) struct Backends<'a> {
    clusters: &'a Track,
    endpoints: Option<&'a Track>,
    /// The client holds nothing yet of the type that waits.
    is_starting: bool,
}

impl<'a> Backends<'a> {
    /// `None` if the resources of `track` need not wait for clusters.
    pub(super) fn for_track(track: &Track, tracks: Tracks<'a>) -> Option<Self> {
        // A client that names its clusters learns of them from the route, so it must get that first.
        let clusters = tracks.of(&ResourceType::CLUSTER).filter(|clusters| clusters.desired.wildcard)?;
        // One that holds nothing yet waits only for clusters that came after those it has accepted.
        let is_starting = !track.has_responded && !track.resumed;
        (!is_starting || !clusters.ledger.accepted.is_empty()).then(|| Self {
            clusters,
            endpoints: tracks.of(&ResourceType::ENDPOINTS),
            is_starting,
        })
    }

    fn cluster(self, name: &str) -> Option<&'a Resource> {
        self.clusters.desired.set.resource(name).or_else(|| self.clusters.ledger.sent.resource(name))
    }

    fn all_endpoints(self, cluster: &Resource, check: impl Fn(&Track, &str) -> bool) -> bool {
        cluster
            .references(&ResourceType::ENDPOINTS)
            .all(|name| self.endpoints.is_some_and(|track| check(track, name)))
    }

    pub(super) fn is_ready(self, name: &str) -> bool {
        // One that is not served here comes from the client's bootstrap, or will never come.
        let Some(cluster) = self.cluster(name) else { return true };
        if !self.clusters.ledger.has_settled(name) {
            return self.is_worth_the_risk(cluster);
        }
        self.is_starting
            || self.all_endpoints(cluster, |track, name| {
                let is_incomplete = match track.ledger.sent.resource(name) {
                    Some(sent) => is_provisional(sent) && !track.keeps_its_own(name),
                    None => track.desired.set.resource(name).is_some(),
                };
                track.ledger.has_settled(name) && !is_incomplete
            })
    }

    /// The client's routes lead nowhere, so the new ones go right behind the endpoints that end a cluster's warming.
    fn is_worth_the_risk(self, cluster: &Resource) -> bool {
        self.clusters.resumption == Resumption::LostClusters
            && self.clusters.ledger.sent.resource(cluster.name()).is_some()
            && !self.is_rejected(cluster.name())
            && first_health_check(cluster).is_none()
            && cluster.references(&ResourceType::SECRET).next().is_none()
            && self.all_endpoints(cluster, |track, name| track.ledger.sent.resource(name).is_some())
    }

    pub(super) fn is_rejected(self, name: &str) -> bool {
        self.clusters.ledger.has_rejected(name)
    }

    /// Whether the store dropped the cluster before the client had all of it.
    pub(super) fn is_withdrawn(self, name: &str) -> bool {
        let is_whole =
            |cluster| self.all_endpoints(cluster, |track, name| track.ledger.sent.resource(name).is_some());
        self.clusters.desired.set.get(name).is_none()
            && !self.clusters.ledger.sent.resource(name).is_some_and(is_whole)
    }

    /// When the first health checks that hold up the client's answer end at the latest.
    pub(super) fn end_of_health_checks(self) -> Option<Instant> {
        let sent = self.clusters.ledger.under_way();
        sent.filter_map(|(cluster, at)| Some(at + first_health_check(cluster)?)).max()
    }

    /// Envoy answers for no cluster while one is being checked. A cluster without a check is warm once it has its
    /// endpoints, unless Envoy never asks for them, because it has rejected the cluster.
    pub(super) fn needs_an_answer(self, name: &str) -> bool {
        self.cluster(name).is_some_and(|cluster| {
            let is_asked_for = self.all_endpoints(cluster, |track, name| track.desired.names.contains(name));
            !self.clusters.ledger.has_settled(name)
                && (first_health_check(cluster).is_some() || !is_asked_for)
        })
    }
}

/// The clusters that `new` leads to and `old` does not.
pub(super) fn added_clusters<'a>(
    new: &'a Resource,
    old: Option<&'a Resource>,
) -> impl Iterator<Item = &'a str> {
    let mut known = old.into_iter().flat_map(|old| old.references(&ResourceType::CLUSTER)).peekable();
    // Both lists are sorted.
    new.references(&ResourceType::CLUSTER).filter(move |name| {
        while known.next_if(|old| old < name).is_some() {}
        known.peek() != Some(name)
    })
}

/// The longest that it can take, if the cluster has one.
fn first_health_check(cluster: &Resource) -> Option<Duration> {
    let check = WireFields(cluster.as_bytes()).get(HEALTH_CHECKS).ok().filter(|check| !check.is_empty())?;
    let rounded_up = |field| {
        let seconds = WireFields(check).get(field).and_then(whole_seconds).unwrap_or_default();
        Duration::from_secs(seconds.saturating_add(1)).min(LONGEST_HEALTH_CHECK)
    };
    Some(rounded_up(TIMEOUT) + rounded_up(INITIAL_JITTER))
}
