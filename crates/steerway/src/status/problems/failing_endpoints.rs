//! Services of which an Envoy reports every endpoint as failing.

use std::collections::{BTreeMap, HashMap};

use steerway_model::resource_names::service_of_cluster;

use super::findings::{Findings, Scope, Tally};
use super::kind::ProblemKind;
use crate::status::api::Problem;
use crate::status::endpoint_health::{report_of, states_by_address, subscribes_to};
use crate::status::endpoints::served_addresses;

/// An Envoy that sends a service no requests may see no failure, so one Envoy's report is enough.
pub(super) fn find(scope: Scope<'_>, findings: &mut Findings) {
    let mut addresses = HashMap::new();
    let mut tallies = BTreeMap::new();
    for (index, client) in scope.clients.iter().enumerate() {
        let Some(received) = report_of(client) else { continue };
        let mut by_service = HashMap::<_, Vec<_>>::new();
        for endpoint in &received.report.failing {
            by_service.entry(service_of_cluster(&endpoint.cluster)).or_default().push(endpoint);
        }
        for (name, endpoints) in by_service {
            let Some((name, service)) = scope.ir.services.get_key_value(name) else { continue };
            if !scope.has_subject_or_client(name, client) || !subscribes_to(client, name) {
                continue;
            }
            let served =
                addresses.entry(name).or_insert_with(|| served_addresses(&scope.context.dns, service));
            let failing = states_by_address(endpoints.into_iter());
            if served.is_empty() || !served.iter().all(|address| failing.contains_key(address)) {
                continue;
            }
            let new_tally = || Tally::new(scope, ProblemKind::EndpointsFailing, all_failing(name));
            tallies.entry(name).or_insert_with(new_tally).add(scope, index, findings);
        }
    }
    findings.problems.extend(tallies.into_values().map(|tally| tally.problem));
}

fn all_failing(service: &str) -> Problem {
    ProblemKind::EndpointsFailing.problem(
        service,
        "these Envoys report each of its endpoints as ejected, failing its health check, or failing to connect",
        format!("check its backends, the network to them, and its `tls` settings; `steerway explain {service}` shows each endpoint"),
    )
}
