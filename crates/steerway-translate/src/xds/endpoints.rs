//! EDS: a service's endpoints, in one form that both Envoy and gRPC accept.

use std::collections::{BTreeMap, HashSet};
use std::net::{IpAddr, SocketAddr};

use envoy_types::pb::envoy::config::core::v3::{HealthStatus, Locality};
use envoy_types::pb::envoy::config::endpoint::v3 as api;
use steerway_model::{Balancer, Endpoint, Health, Host, Service, is_on_own_machine};
use steerway_policy::proto::{address, uint};

/// By default Envoy spills to the next priority once 28% of one have failed, and gRPC only when all have.
const OVERPROVISIONING_PERCENT: u32 = 40_000;

/// The addresses of DNS names.
pub trait DnsAnswers {
    /// `None` until DNS has answered for the name. A failure is no answer.
    fn addresses(&self, name: &str) -> Option<&[IpAddr]>;

    /// Whether the name's first lookup is still under way.
    fn is_pending(&self, name: &str) -> bool;
}

/// gRPC weighs localities and not endpoints, so with unequal weights each weight gets its own.
pub(super) fn is_weighted(service: &Service) -> bool {
    service.endpoints.windows(2).any(|pair| pair[0].weight != pair[1].weight)
}

pub(super) fn assignment(name: &str, service: &Service, dns: &impl DnsAnswers) -> api::ClusterLoadAssignment {
    assignment_of(name, service, service.endpoints.iter(), dns)
}

/// In panic mode Envoy uses every endpoint that it has, so it gets only the healthy. `None` if all are.
pub(super) fn only_healthy(
    name: &str,
    service: &Service,
    dns: &impl DnsAnswers,
) -> Option<api::ClusterLoadAssignment> {
    let healthy = service.endpoints.iter().filter(|endpoint| endpoint.health == Health::Healthy);
    (healthy.clone().count() < service.endpoints.len()).then(|| assignment_of(name, service, healthy, dns))
}

fn assignment_of<'a>(
    name: &str,
    service: &Service,
    endpoints: impl Iterator<Item = &'a Endpoint>,
    dns: &impl DnsAnswers,
) -> api::ClusterLoadAssignment {
    let resolved = endpoints.flat_map(|endpoint| {
        let ips = match &endpoint.address.host {
            Host::Ip(ip) => std::slice::from_ref(ip),
            Host::Dns(name) => dns.addresses(name).unwrap_or_default(),
        };
        ips.iter()
            .filter(|&&ip| !(endpoint.is_untrusted && is_on_own_machine(ip)))
            .map(move |&ip| (SocketAddr::new(ip, endpoint.address.port), endpoint))
    });
    // gRPC rejects a duplicate address, which DNS resolution may produce.
    let mut seen = HashSet::new();
    let mut localities: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (address, endpoint) in
        resolved.filter(|(address, _)| seen.insert(*address)).take(Service::MAX_ENDPOINTS)
    {
        localities
            .entry((endpoint.priority, endpoint.zone.as_deref(), endpoint.weight))
            .or_default()
            .push((address, endpoint));
    }

    let weighted = is_weighted(service);
    let mut priorities: Vec<_> = localities.keys().map(|(priority, ..)| *priority).collect();
    priorities.dedup();
    let endpoints = localities.into_iter().map(|((priority, zone, weight), mut members)| {
        members.sort_unstable_by_key(|(address, _)| *address);
        let healthy =
            members.iter().filter(|(_, endpoint)| endpoint.health == Health::Healthy).count() as u32;
        let locality_weight = match service.settings.balancer {
            // gRPC's ring multiplies an endpoint's weight by its locality's.
            Some(Balancer::RingHash { .. }) => 1,
            _ => (healthy * u32::from(weight)).max(1),
        };
        let sub_zone = if weighted { format!("weight-{weight}") } else { String::new() };
        api::LocalityLbEndpoints {
            locality: Some(Locality {
                zone: zone.unwrap_or_default().into(),
                sub_zone,
                ..Default::default()
            }),
            load_balancing_weight: uint(locality_weight),
            // Numbered without gaps.
            priority: priorities.partition_point(|&lower| lower < priority) as u32,
            lb_endpoints: members.into_iter().map(lb_endpoint).collect(),
            ..Default::default()
        }
    });
    api::ClusterLoadAssignment {
        cluster_name: name.into(),
        endpoints: endpoints.collect(),
        policy: (priorities.len() > 1).then(|| api::cluster_load_assignment::Policy {
            overprovisioning_factor: uint(OVERPROVISIONING_PERCENT),
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn lb_endpoint((socket, endpoint): (SocketAddr, &Endpoint)) -> api::LbEndpoint {
    let health = match endpoint.health {
        Health::Healthy => HealthStatus::Healthy,
        Health::Unhealthy => HealthStatus::Unhealthy,
        Health::Draining => HealthStatus::Draining,
    };
    let health_check_config = (endpoint.health_check_port)
        .map(|port| api::endpoint::HealthCheckConfig { port_value: port.into(), ..Default::default() });
    let host = api::Endpoint { address: address(socket), health_check_config, ..Default::default() };
    api::LbEndpoint {
        host_identifier: Some(api::lb_endpoint::HostIdentifier::Endpoint(host)),
        health_status: health.into(),
        load_balancing_weight: uint(endpoint.weight.into()),
        ..Default::default()
    }
}
