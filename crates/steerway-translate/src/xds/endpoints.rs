//! EDS: a service's endpoints, in one form that both Envoy and gRPC accept.

use std::collections::{BTreeMap, HashSet};
use std::net::{IpAddr, SocketAddr};

use envoy_types::pb::envoy::config::core::v3::{HealthStatus, Locality};
use envoy_types::pb::envoy::config::endpoint::v3 as api;
use steerway_model::resource_names::all_zones;
use steerway_model::{Balancer, Endpoint, Health, Host, Service, is_on_own_machine};
use steerway_policy::prefer_zone::PreferZone;
use steerway_policy::proto::{address, uint};
use steerway_server::{Batch, InvalidResource, Resource, ResourceType};
use steerway_xds::internal::provisional;

use super::zones::ZonePreference;
use crate::node_class::{ENDPOINTS, HEALTHY_ENDPOINTS, healthy_zone_layer, zone_layer};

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

/// Writes the endpoints for each class of node and each zone.
pub(super) fn translate(
    name: &str,
    service: &Service,
    is_new: bool,
    dns: &impl DnsAnswers,
    batch: &mut Batch,
) -> Result<(), InvalidResource> {
    let all = assignment_of(name, service, service.endpoints.iter(), dns);
    let is_incomplete = service.dns_names().any(|host| dns.addresses(host).is_none());
    // No answer is not "no addresses". The old endpoints stay during a lookup, and after one that failed if they
    // are all there is.
    let is_pending = service.dns_names().any(|host| dns.is_pending(host));
    if !is_new && (is_pending || is_incomplete && all.endpoints.is_empty()) {
        return Ok(());
    }
    // In panic mode Envoy uses every endpoint that it has, so it gets only the healthy.
    let healthy = service.endpoints.iter().filter(|endpoint| endpoint.health == Health::Healthy);
    let only_healthy = (healthy.clone().count() < service.endpoints.len())
        .then(|| assignment_of(name, service, healthy, dns));

    let mut write = |layer: &str, name: &str, assignment: Option<&api::ClusterLoadAssignment>| {
        let mut layer = batch.layer(layer);
        match assignment.map(Resource::new).transpose()? {
            Some(resource) => layer.put(if is_incomplete { provisional(resource) } else { resource }),
            None => layer.remove(&ResourceType::ENDPOINTS, name),
        };
        Ok(())
    };
    write(ENDPOINTS, name, Some(&all))?;
    write(HEALTHY_ENDPOINTS, name, only_healthy.as_ref())?;
    for zone in PreferZone::zones(service).unwrap_or_default() {
        let preference = ZonePreference::new(zone, &all);
        let for_envoy =
            preference.as_ref().zip(only_healthy.as_ref()).map(|(own, healthy)| own.for_envoy(healthy));
        write(&zone_layer(zone), name, preference.map(|own| own.for_grpc(&all)).as_ref())?;
        write(&healthy_zone_layer(zone), name, for_envoy.as_ref())?;
    }
    if PreferZone::is_on(service) {
        let name = all_zones(name);
        let renamed = |assignment| api::ClusterLoadAssignment { cluster_name: name.clone(), ..assignment };
        write(ENDPOINTS, &name, Some(&renamed(all)))?;
        write(HEALTHY_ENDPOINTS, &name, only_healthy.map(renamed).as_ref())?;
    }
    Ok(())
}

/// Removes what `translate` wrote for `old`, and does not write for `new`.
pub(super) fn remove_unused(name: &str, old: &Service, new: Option<&Service>, batch: &mut Batch) {
    let mut remove = |layers: [&str; 2], name: &str| {
        for layer in layers {
            batch.layer(layer).remove(&ResourceType::ENDPOINTS, name);
        }
    };
    if new.is_none() {
        remove([ENDPOINTS, HEALTHY_ENDPOINTS], name);
    }
    if PreferZone::is_on(old) && !new.is_some_and(PreferZone::is_on) {
        remove([ENDPOINTS, HEALTHY_ENDPOINTS], &all_zones(name));
    }
    let kept = new.and_then(|new| PreferZone::zones(new).ok()).unwrap_or_default();
    for zone in PreferZone::zones(old).unwrap_or_default().difference(&kept) {
        remove([&zone_layer(zone), &healthy_zone_layer(zone)], name);
    }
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
        metadata: endpoint.identity.is_some().then(super::mesh::endpoint_metadata),
    }
}
