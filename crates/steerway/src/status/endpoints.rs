//! Which endpoints are served, and why.

use std::collections::HashSet;
use std::net::SocketAddr;

use steerway_model::{Endpoint, Health, Host, Service, is_on_own_machine};

use super::api::{EndpointDetail, EndpointFailure};
use super::clients::ConnectedClient;
use super::context::StatusContext;
use super::endpoint_health::ReportedHealth;
use super::routes::failovers_to;
use super::snapshot::IrSnapshot;
use crate::dns::{DnsCache, LookupState};

/// Why an endpoint gets no requests. `None` if it is served.
pub(super) fn exclusion_reason<'a>(dns: &DnsCache, endpoint: &'a Endpoint) -> Option<&'a str> {
    let is_forbidden = |ip| endpoint.is_untrusted && is_on_own_machine(ip);
    let forbidden = "it leads to the caller's own machine";
    match (endpoint.health, &endpoint.address.host) {
        (Health::Unhealthy, _) => Some(endpoint.remark.as_deref().unwrap_or("it is marked unhealthy")),
        (Health::Draining, _) => Some(endpoint.remark.as_deref().unwrap_or("it is marked draining")),
        (_, Host::Ip(ip)) => is_forbidden(*ip).then_some(forbidden),
        (_, Host::Dns(host)) => match dns.get(host) {
            LookupState { addresses: None, error: None } => Some("its name has not been looked up yet"),
            LookupState { addresses: None, .. } => Some("the lookup of its name fails"),
            LookupState { addresses: Some(ips), .. } if ips.is_empty() => {
                Some("DNS gives no address for its name")
            }
            LookupState { addresses: Some(ips), .. } => {
                ips.into_iter().all(is_forbidden).then_some(forbidden)
            }
        },
    }
}

pub(super) fn served_endpoints<'a>(
    dns: &DnsCache,
    service: &'a Service,
) -> impl Iterator<Item = &'a Endpoint> {
    service.endpoints.iter().filter(|endpoint| exclusion_reason(dns, endpoint).is_none())
}

pub(super) fn has_no_served_endpoint(dns: &DnsCache, service: &Service) -> bool {
    served_endpoints(dns, service).next().is_none()
}

/// The addresses that clients get for an endpoint that is served.
fn addresses_of(dns: &DnsCache, endpoint: &Endpoint) -> Vec<SocketAddr> {
    let ips = match &endpoint.address.host {
        Host::Ip(ip) => vec![*ip],
        Host::Dns(host) => dns.get(host).addresses.into_iter().flatten().collect(),
    };
    let allowed = ips.into_iter().filter(|&ip| !(endpoint.is_untrusted && is_on_own_machine(ip)));
    allowed.map(|ip| SocketAddr::new(ip, endpoint.address.port)).collect()
}

pub(super) fn served_addresses(dns: &DnsCache, service: &Service) -> HashSet<SocketAddr> {
    served_endpoints(dns, service).flat_map(|endpoint| addresses_of(dns, endpoint)).collect()
}

/// What the Envoys among `clients` report of the endpoints of the service `name`, also as those of a failover.
pub(super) fn reported_health(
    context: &StatusContext,
    ir: &IrSnapshot,
    clients: &[ConnectedClient],
    name: &str,
) -> ReportedHealth {
    let Some((name, service)) = ir.services.get_key_value(name) else { return ReportedHealth::default() };
    let failovers = failovers_to(&context.config, name);
    let services = failovers.iter().chain([name]).map(|name| &**name).collect();
    ReportedHealth::collect(clients, &services, &served_addresses(&context.dns, service))
}

pub(super) fn describe_endpoints(
    dns: &DnsCache,
    service: &Service,
    health: &ReportedHealth,
) -> Vec<EndpointDetail> {
    let active_priority = served_endpoints(dns, service).map(|endpoint| endpoint.priority).min();
    let describe = |endpoint: &Endpoint| {
        let mut detail = EndpointDetail {
            address: endpoint.address.to_string(),
            instance: endpoint.instance.as_deref().map(Into::into),
            zone: endpoint.zone.as_deref().map(Into::into),
            weight: endpoint.weight,
            priority: endpoint.priority,
            served: false,
            why: String::new(),
            reporting_envoys: 0,
            failures: Vec::new(),
        };
        if let Some(reason) = exclusion_reason(dns, endpoint) {
            return EndpointDetail { why: reason.into(), ..detail };
        }
        let addresses = addresses_of(dns, endpoint);
        let mut why = vec![known_health(service, endpoint, health)];
        if endpoint.dns_name().is_some() {
            let ips: Vec<_> = addresses.iter().map(|address| address.ip().to_string()).collect();
            why.push(format!("it resolves to {}", ips.join(", ")));
        }
        if active_priority != Some(endpoint.priority) {
            why.push("it is a failover for the endpoints with a lower priority number".into());
        }
        for address in addresses {
            let resolved_address = endpoint.dns_name().map(|_| address.to_string());
            let failures = health.failures.get(&address).into_iter().flatten().cloned();
            detail.failures.extend(
                failures
                    .map(|failure| EndpointFailure { resolved_address: resolved_address.clone(), ..failure }),
            );
        }
        EndpointDetail {
            served: true,
            why: why.join("; "),
            reporting_envoys: health.reporting_envoys,
            ..detail
        }
    };
    service.endpoints.iter().map(describe).collect()
}

/// The server checks no endpoint, so it can only say who does. Every source but the files sets a remark.
fn known_health(service: &Service, endpoint: &Endpoint, health: &ReportedHealth) -> String {
    let listing = endpoint.remark.as_deref().unwrap_or("it is listed in the files");
    match (&service.settings.health_check, &endpoint.remark) {
        (None, None) => format!("{listing}, and not checked"),
        (None, Some(_)) => listing.into(),
        (Some(_), _) if health.reporting_envoys > 0 => format!("{listing}; Envoys run its health check"),
        (Some(_), _) => {
            format!(
                "{listing}; it has a health check for Envoys to run, whose result the server does not see"
            )
        }
    }
}
