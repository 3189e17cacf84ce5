//! Services of which one zone's backends take far more requests than the others.

use std::collections::HashMap;

use steerway_model::Service;
use steerway_policy::prefer_zone::PreferZone;

use super::kind::ProblemKind;
use crate::dns::DnsCache;
use crate::status::api::{Problem, ServiceLoad};
use crate::status::endpoints::served_endpoints;

/// How many times the others' requests a zone must take, for the weight of its backends.
const MIN_RATIO: f64 = 3.0;
/// How many times its even share it must take too. A zone with most backends is not overloaded by idle others.
const MIN_EXCESS: f64 = 1.25;
/// Fewer in a minute may be chance, and overload nothing.
const MIN_REQUESTS: u64 = 60;

pub(in crate::status) fn zone_imbalance(
    load: &ServiceLoad,
    service: &Service,
    dns: &DnsCache,
) -> Option<Problem> {
    // Standbys are meant to be idle.
    let priority = served_endpoints(dns, service).map(|endpoint| endpoint.priority).min()?;
    let mut weights = HashMap::<_, f64>::new();
    for endpoint in served_endpoints(dns, service).filter(|endpoint| endpoint.priority == priority) {
        *weights.entry(endpoint.zone.as_deref()).or_default() += f64::from(endpoint.weight);
    }
    let zones = load.zones.iter().filter_map(|zone| Some((zone, *weights.get(&zone.zone.as_deref())?)));
    let all_requests: f64 = zones.clone().map(|(zone, _)| zone.requests as f64).sum();
    let all_weight: f64 = weights.values().sum();
    let (busiest, weight) = zones
        .max_by(|(a, of_a), (b, of_b)| (a.requests as f64 / of_a).total_cmp(&(b.requests as f64 / of_b)))?;
    let (zone, requests) = (busiest.zone.as_deref()?, busiest.requests as f64);
    let of_others = (all_requests - requests) / (all_weight - weight);
    let least = (MIN_RATIO * of_others).max(MIN_EXCESS * all_requests / all_weight);
    if weights.len() < 2 || busiest.requests < MIN_REQUESTS || requests / weight < least {
        return None;
    }
    let cause = format!(
        "its backends in `{zone}` took {:.0}% of its requests in the last minute, and have {:.0}% of its weight",
        100.0 * requests / all_requests,
        100.0 * weight / all_weight,
    );
    let fix = if PreferZone::is_on(service) {
        "callers prefer their own zone: add backends there, spread the callers over the zones, or end the preference"
    } else {
        "check that callers reach its backends in the other zones; with `ring_hash`, one key may be busy"
    };
    Some(ProblemKind::ZoneImbalance.problem_with_identity(&load.service, [zone], cause, fix))
}

#[cfg(test)]
mod tests {
    use steerway_model::{Address, Endpoint, Host};

    use super::*;
    use crate::status::api::ZoneLoad;

    /// Takes the weights and the requests of the zones `a` and `b`.
    fn is_reported(weights: [u16; 2], requests: [u64; 2]) -> bool {
        let endpoints = ["a", "b"].into_iter().zip(weights).map(|(zone, weight)| Endpoint {
            weight,
            zone: Some(zone.into()),
            ..Endpoint::at(Address { host: Host::Ip([192, 0, 2, 1].into()), port: 80 })
        });
        let service = Service { endpoints: endpoints.collect(), ..Service::default() };
        let zones = ["a", "b"].into_iter().zip(requests).map(|(zone, requests)| ZoneLoad {
            zone: Some(zone.into()),
            requests,
            errors: 0,
            cross_zone: 0,
        });
        let requests = requests.iter().sum();
        let load =
            ServiceLoad { service: "api".into(), requests, errors: 0, dropped: 0, zones: zones.collect() };
        zone_imbalance(&load, &service, &DnsCache::default()).is_some()
    }

    #[test]
    fn a_zone_is_reported_only_with_enough_requests_and_far_above_its_share() {
        assert!(is_reported([1, 1], [300, 100]));
        assert!(!is_reported([1, 1], [299, 100]));
        assert!(is_reported([1, 1], [60, 0]));
        assert!(!is_reported([1, 1], [59, 0]));
        assert!(is_reported([3, 1], [1000, 0]));
        assert!(!is_reported([9, 1], [1000, 0]));
    }
}
