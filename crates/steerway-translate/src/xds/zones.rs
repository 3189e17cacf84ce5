//! A service's endpoints as the callers in one zone get them.
//!
//! The zone's backends take all of its calls while at least half of them are healthy. Below that, their share falls in
//! proportion. Envoy works that out from two priorities and an overprovisioning factor, and so also counts the backends
//! that it has ejected. gRPC knows no such factor, so it gets the shares as the weights of localities.

use envoy_types::pb::envoy::config::core::v3::HealthStatus;
use envoy_types::pb::envoy::config::endpoint::v3::cluster_load_assignment::Policy;
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterLoadAssignment, LocalityLbEndpoints};
use steerway_policy::proto::uint;

const OVERPROVISIONING: f64 = 2.0;
/// Envoy applies the factor to the other zones too, so it cannot give the zone less than half.
const MIN_SHARE: f64 = 0.5;
/// What the weights of localities add up to while calls spill over.
const TOTAL_WEIGHT: f64 = 1e6;

pub(super) struct ZonePreference<'a> {
    zone: &'a str,
    /// The part of the zone's calls that its healthy backends can take, which may be above 1.
    capacity: f64,
    /// The first priority that has a healthy endpoint. Only that is divided by zone.
    priority: u32,
    has_standbys: bool,
}

impl<'a> ZonePreference<'a> {
    /// `None` if the zone's callers are best served by all zones alike.
    pub(super) fn new(zone: &'a str, all: &ClusterLoadAssignment) -> Option<Self> {
        let first = all.endpoints.iter().find(|locality| weight_of(locality, HealthStatus::Healthy) > 0.0)?;
        let has_standbys = all.endpoints.iter().any(|locality| locality.priority != first.priority);
        let mut this = Self { zone, capacity: 0.0, priority: first.priority, has_standbys };
        let healthy = this.weight(all, true, HealthStatus::Healthy);
        let elsewhere = this.weight(all, false, HealthStatus::Healthy);
        // A draining backend has not failed.
        this.capacity =
            OVERPROVISIONING * healthy / (healthy + this.weight(all, true, HealthStatus::Unhealthy));
        // A factor below 1 would let calls spill on to the standbys too.
        let least = if has_standbys { 1.0 } else { MIN_SHARE.max(healthy / (healthy + elsewhere)) };
        (healthy > 0.0 && elsewhere > 0.0 && this.capacity >= least).then_some(this)
    }

    fn is_local(&self, locality: &LocalityLbEndpoints) -> bool {
        locality.locality.as_ref().is_some_and(|name| name.zone == self.zone)
    }

    fn weight(&self, all: &ClusterLoadAssignment, is_local: bool, health: HealthStatus) -> f64 {
        let localities = all.endpoints.iter().filter(|locality| locality.priority == self.priority);
        localities
            .filter(|locality| self.is_local(locality) == is_local)
            .map(|locality| weight_of(locality, health))
            .sum()
    }

    pub(super) fn for_grpc(&self, all: &ClusterLoadAssignment) -> ClusterLoadAssignment {
        if self.capacity >= 1.0 {
            return self.by_priority(all, self.priority);
        }
        let [local, elsewhere] =
            [true, false].map(|is_local| self.weight(all, is_local, HealthStatus::Healthy));
        let mut spilling = all.clone();
        for locality in &mut spilling.endpoints {
            let scale = if self.is_local(locality) {
                self.capacity / local
            } else {
                (1.0 - self.capacity) / elsewhere
            };
            let weight = weight_of(locality, HealthStatus::Healthy) * scale * TOTAL_WEIGHT;
            locality.load_balancing_weight = uint((weight as u32).max(1));
        }
        spilling
    }

    /// `healthy` has only the healthy endpoints, so its first priority is the one to divide.
    pub(super) fn for_envoy(&self, healthy: &ClusterLoadAssignment) -> ClusterLoadAssignment {
        self.by_priority(healthy, 0)
    }

    fn by_priority(&self, assignment: &ClusterLoadAssignment, divided: u32) -> ClusterLoadAssignment {
        let mut assignment = assignment.clone();
        for locality in &mut assignment.endpoints {
            let moves =
                locality.priority > divided || (locality.priority == divided && !self.is_local(locality));
            locality.priority += u32::from(moves);
        }
        assignment.endpoints.sort_by_key(|locality| locality.priority);
        if !self.has_standbys || assignment.policy.is_none() {
            let overprovisioning_factor = uint((self.capacity * 100.0).round() as u32);
            assignment.policy = Some(Policy { overprovisioning_factor, ..Default::default() });
        }
        assignment
    }
}

fn weight_of(locality: &LocalityLbEndpoints, health: HealthStatus) -> f64 {
    let endpoints = locality.lb_endpoints.iter().filter(|endpoint| endpoint.health_status() == health);
    endpoints.flat_map(|endpoint| endpoint.load_balancing_weight).map(|weight| f64::from(weight.value)).sum()
}
