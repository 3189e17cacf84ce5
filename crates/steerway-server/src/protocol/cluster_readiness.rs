//! Which of a client's clusters are warm, as far as its ACKs show.

use std::time::{Duration, Instant};

use steerway_xds::internal::{Refers, WireFields, added_references, is_provisional, whole_seconds};
use steerway_xds::{Resource, ResourceType};

use super::type_state::{Resumption, TypeState, TypeStates};

/// Field numbers: of `Cluster`, and of `HealthCheck`.
const HEALTH_CHECKS: u32 = 8;
const TIMEOUT: u32 = 1;
const INITIAL_JITTER: u32 = 20;
const MAX_HEALTH_CHECK: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub(super) struct ClusterReadiness<'a> {
    clusters: &'a TypeState,
    endpoints: Option<&'a TypeState>,
    /// The client holds no resources yet of the type that waits.
    is_starting: bool,
}

impl<'a> ClusterReadiness<'a> {
    /// `None` if the resources of `type_state` need not wait for clusters.
    pub(super) fn for_type(type_state: &TypeState, types: TypeStates<'a>) -> Option<Self> {
        // A client that subscribes to clusters by name learns of them from the route, so it must get that first.
        let clusters = types.of(&ResourceType::CLUSTER).filter(|clusters| clusters.desired.wildcard)?;
        // A client that holds nothing yet waits only for clusters that came after those it has ACKed.
        let is_starting = !type_state.has_responded && !type_state.resumed;
        (!is_starting || !clusters.acks.accepted.is_empty()).then(|| Self {
            clusters,
            endpoints: types.of(&ResourceType::ENDPOINTS),
            is_starting,
        })
    }

    fn cluster(self, name: &str) -> Option<&'a Resource> {
        self.clusters.desired.set.resource(name).or_else(|| self.clusters.acks.sent.resource(name))
    }

    fn all_endpoints(self, cluster: &Resource, check: impl Fn(&TypeState, &str) -> bool) -> bool {
        cluster
            .references(&ResourceType::ENDPOINTS)
            .all(|name| self.endpoints.is_some_and(|type_state| check(type_state, name)))
    }

    pub(super) fn is_ready(self, name: &str) -> bool {
        // A cluster that is not served here comes from the client's bootstrap, or will never come.
        let Some(cluster) = self.cluster(name) else { return true };
        if !self.clusters.acks.has_acked(name) && !self.is_confirmed_by_endpoints(name) {
            return self.may_skip_ack(cluster);
        }
        self.is_starting
            || self.all_endpoints(cluster, |type_state, name| {
                let is_incomplete = match type_state.acks.sent.resource(name) {
                    Some(sent) => is_provisional(sent) && !type_state.client_keeps_own(name),
                    None => type_state.desired.set.resource(name).is_some(),
                };
                type_state.acks.has_acked(name) && !is_incomplete
            })
    }

    /// The client's routes lead to lost clusters, so new routes may follow right behind the endpoints that end the
    /// warming.
    fn may_skip_ack(self, cluster: &Resource) -> bool {
        self.clusters.resumption == Resumption::LostClusters
            && self.clusters.acks.sent.resource(cluster.name()).is_some()
            && !self.is_rejected(cluster.name())
            && first_health_check(cluster).is_none()
            && cluster.references(&ResourceType::SECRET).next().is_none()
            && self.all_endpoints(cluster, |type_state, name| type_state.acks.sent.resource(name).is_some())
    }

    pub(super) fn is_rejected(self, name: &str) -> bool {
        self.clusters.acks.has_nacked(name) && !self.is_confirmed_by_endpoints(name)
    }

    /// Whether a cluster that a truncated NACK leaves open was applied: only then does Envoy subscribe to its endpoints.
    fn is_confirmed_by_endpoints(self, name: &str) -> bool {
        self.clusters.acks.unconfirmed.contains(name)
            && self.clusters.acks.sent.resource(name).is_some_and(|cluster| {
                cluster.references(&ResourceType::ENDPOINTS).next().is_some()
                    && self.all_endpoints(cluster, |type_state, name| type_state.desired.names.contains(name))
            })
    }

    /// Whether the store dropped the cluster before the client had all of it.
    pub(super) fn is_withdrawn(self, name: &str) -> bool {
        let is_whole = |cluster| {
            self.all_endpoints(cluster, |type_state, name| type_state.acks.sent.resource(name).is_some())
        };
        self.clusters.desired.set.get(name).is_none()
            && !self.clusters.acks.sent.resource(name).is_some_and(is_whole)
    }

    /// When the first health checks that delay the client's ACK end at the latest.
    pub(super) fn end_of_health_checks(self) -> Option<Instant> {
        let sent = self.clusters.acks.in_flight_resources();
        sent.filter_map(|(cluster, at)| Some(at + first_health_check(cluster)?)).max()
    }

    /// Envoy ACKs no cluster while one is in its first health check. A cluster without a check is warm once it has its
    /// endpoints, unless Envoy never subscribes to them, because it has rejected the cluster.
    pub(super) fn needs_ack(self, name: &str) -> bool {
        self.cluster(name).is_some_and(|cluster| {
            let has_subscribers =
                self.all_endpoints(cluster, |type_state, name| type_state.desired.names.contains(name));
            !self.clusters.acks.has_acked(name) && (first_health_check(cluster).is_some() || !has_subscribers)
        })
    }
}

/// The clusters that `new` leads to and `old` does not.
pub(super) fn added_clusters<'a>(
    new: &'a Resource,
    old: Option<&'a Resource>,
) -> impl Iterator<Item = &'a str> {
    added_references(new, old, &ResourceType::CLUSTER)
}

/// The longest that the cluster's first health check can take, if it has one.
fn first_health_check(cluster: &Resource) -> Option<Duration> {
    let check = WireFields(cluster.as_bytes()).get(HEALTH_CHECKS).ok().filter(|check| !check.is_empty())?;
    let rounded_up = |field| {
        let seconds = WireFields(check).get(field).and_then(whole_seconds).unwrap_or_default();
        Duration::from_secs(seconds.saturating_add(1)).min(MAX_HEALTH_CHECK)
    };
    Some(rounded_up(TIMEOUT) + rounded_up(INITIAL_JITTER))
}
