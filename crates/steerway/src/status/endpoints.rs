//! Which endpoints are served, and why.

use steerway_model::{Endpoint, Health, Host, Service, is_on_own_machine};

use super::api::EndpointDetail;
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

pub(super) fn describe_endpoints(dns: &DnsCache, service: &Service) -> Vec<EndpointDetail> {
    let active_priority = served_endpoints(dns, service).map(|endpoint| endpoint.priority).min();
    service.endpoints.iter().map(|endpoint| describe_endpoint(dns, endpoint, active_priority)).collect()
}

fn describe_endpoint(dns: &DnsCache, endpoint: &Endpoint, active_priority: Option<u32>) -> EndpointDetail {
    let exclusion = exclusion_reason(dns, endpoint);
    let served = exclusion.is_none();
    let mut why = vec![exclusion.or(endpoint.remark.as_deref()).unwrap_or("it is healthy").to_owned()];
    if served && let Host::Dns(host) = &endpoint.address.host {
        let ips: Vec<_> = dns.get(host).addresses.iter().flatten().map(ToString::to_string).collect();
        why.push(format!("at {}", ips.join(", ")));
    }
    if served && active_priority != Some(endpoint.priority) {
        why.push("and is a failover for the endpoints with a lower priority number".into());
    }
    EndpointDetail {
        address: endpoint.address.to_string(),
        instance: endpoint.instance.as_deref().map(Into::into),
        zone: endpoint.zone.as_deref().map(Into::into),
        weight: endpoint.weight,
        priority: endpoint.priority,
        served,
        why: why.join(", "),
        reporting_envoys: 0,
        failures: Vec::new(),
    }
}
