//! Services of which an Envoy reports every endpoint as failing.

use std::collections::{BTreeMap, HashMap};

use steerway_model::resource_names::service_of_cluster;

use super::kind::ProblemKind;
use crate::dns::DnsCache;
use crate::status::api::{MAX_SAMPLE_NODES, Problem};
use crate::status::clients::ConnectedClient;
use crate::status::endpoint_health::{report_of, states_by_address, subscribes_to};
use crate::status::endpoints::served_addresses;
use crate::status::snapshot::IrSnapshot;

/// An Envoy that sends a service no requests may see no failure, so one Envoy's report is enough. With a `focus`,
/// only the service of that name, and those that the node or proxy of that name reports.
pub(super) fn failing_services(
    dns: &DnsCache,
    ir: &IrSnapshot,
    clients: &[ConnectedClient],
    focus: Option<&str>,
) -> Vec<Problem> {
    let mut addresses = HashMap::new();
    let mut problems = BTreeMap::new();
    for client in clients {
        let Some(received) = report_of(client) else { continue };
        let mut by_service = HashMap::<_, Vec<_>>::new();
        for endpoint in &received.report.failing {
            by_service.entry(service_of_cluster(&endpoint.cluster)).or_default().push(endpoint);
        }
        for (name, endpoints) in by_service {
            let Some((name, service)) = ir.services.get_key_value(name) else { continue };
            let is_in_focus = focus.is_none_or(|focus| focus == &**name || client.is_node_or_proxy(focus));
            if !is_in_focus || !subscribes_to(client, name) {
                continue;
            }
            let served = addresses.entry(name).or_insert_with(|| served_addresses(dns, service));
            let failing = states_by_address(endpoints.into_iter());
            if served.is_empty() || !served.iter().all(|address| failing.contains_key(address)) {
                continue;
            }
            let problem = problems.entry(name).or_insert_with(|| all_failing(name));
            problem.clients += 1;
            if problem.nodes.len() < MAX_SAMPLE_NODES {
                problem.nodes.push(client.node().into());
            }
        }
    }
    problems.into_values().collect()
}

fn all_failing(service: &str) -> Problem {
    ProblemKind::EndpointsFailing.problem(
        service,
        "these Envoys report each of its endpoints as ejected, failing its health check, or failing to connect",
        format!("check its backends, and the network to them; `steerway explain {service}` shows each endpoint"),
    )
}
