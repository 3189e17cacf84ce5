//! What Envoys report of a service's endpoints through their agents.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steerway_model::resource_names::service_of_cluster;
use steerway_server::internal::ReceivedReport;
use steerway_xds::internal::FailingEndpoint;

use super::api::{EndpointFailure, MAX_SAMPLE_NODES, seconds_since};
use super::clients::ConnectedClient;

/// The reports on one service, of one replica's Envoys or of all. Replicas of other releases read it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ReportedHealth {
    pub(super) reporting_envoys: usize,
    /// By the address that Envoy connects to. Each state is listed once.
    pub(super) failures: BTreeMap<SocketAddr, Vec<EndpointFailure>>,
}

impl ReportedHealth {
    /// Only the `served` addresses count: an Envoy may be behind, and may report anything.
    pub(super) fn collect(
        clients: &[ConnectedClient],
        services: &HashSet<&str>,
        served: &HashSet<SocketAddr>,
    ) -> Self {
        let mut health = Self::default();
        for client in clients {
            let Some(received) = report_of(client) else { continue };
            if !services.iter().any(|service| subscribes_to(client, service)) {
                continue;
            }
            let endpoints = received.report.failing.iter();
            let failing = states_by_address(
                endpoints.filter(|endpoint| services.contains(service_of_cluster(&endpoint.cluster))),
            );
            if failing.is_empty() && received.report.is_truncated {
                continue;
            }
            health.reporting_envoys += 1;
            for (address, states) in failing.into_iter().filter(|(address, _)| served.contains(address)) {
                for state in states {
                    let failure = EndpointFailure {
                        state: state.into(),
                        resolved_address: None,
                        envoys: 1,
                        reporters: vec![client.reference()],
                        seconds_ago: seconds_since(received.at),
                    };
                    health.add(address, failure);
                }
            }
        }
        health
    }

    pub(super) fn set_replica(&mut self, address: &str) {
        for reporter in self.failures.values_mut().flatten().flat_map(|failure| &mut failure.reporters) {
            address.clone_into(&mut reporter.replica);
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.reporting_envoys += other.reporting_envoys;
        for (address, failures) in other.failures {
            failures.into_iter().for_each(|failure| self.add(address, failure));
        }
    }

    fn add(&mut self, address: SocketAddr, failure: EndpointFailure) {
        let failures = self.failures.entry(address).or_default();
        match failures.binary_search_by(|listed| listed.state.cmp(&failure.state)) {
            Ok(index) => {
                let merged = &mut failures[index];
                merged.envoys += failure.envoys;
                merged.seconds_ago = merged.seconds_ago.min(failure.seconds_ago);
                merged.reporters.extend(failure.reporters);
                merged.reporters.truncate(MAX_SAMPLE_NODES);
            }
            Err(index) => failures.insert(index, failure),
        }
    }
}

/// `None` unless the client is an Envoy whose agent knows the state of its endpoints.
pub(super) fn report_of(client: &ConnectedClient) -> Option<Arc<ReceivedReport>> {
    client.first.proxy()?;
    client.first.handle.health_report().filter(|received| !received.report.is_withdrawn)
}

pub(super) fn subscribes_to(client: &ConnectedClient, service: &str) -> bool {
    client.endpoints_of(service).is_some()
}

/// The API's names for the states of each failing address. A service may have several clusters in one Envoy.
pub(super) fn states_by_address<'a>(
    endpoints: impl Iterator<Item = &'a FailingEndpoint>,
) -> HashMap<SocketAddr, HashSet<&'static str>> {
    let mut states = HashMap::<_, HashSet<_>>::new();
    for endpoint in endpoints {
        let Ok(address) = endpoint.address.parse() else { continue };
        for (state, applies) in [
            ("ejected", endpoint.is_ejected),
            ("failing_health_check", endpoint.fails_health_check),
            ("failing_to_connect", endpoint.fails_to_connect),
        ] {
            if applies {
                states.entry(address).or_default().insert(state);
            }
        }
    }
    states
}
