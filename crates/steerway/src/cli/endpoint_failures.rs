//! The part of `explain` that shows what Envoys report of a service's endpoints.

use steerway_util::style::BAD;
use steerway_util::text::{count, span};

use super::sections::client_list;
use super::table::{TableWriter, cell, styled};
use crate::status::api::{EndpointDetail, EndpointFailure};

pub(super) fn write_endpoint_failures(out: &mut TableWriter, endpoints: &[EndpointDetail]) {
    let Some(served) = endpoints.iter().find(|endpoint| endpoint.served) else { return };
    let reporting = served.reporting_envoys;
    if reporting == 0 {
        return out
            .line("no Envoy reports on them; one that uses them does if `steerway agent --envoy` runs it");
    }
    let envoys = count(reporting, "reporting Envoy");
    if endpoints.iter().all(|endpoint| endpoint.failures.is_empty()) {
        return out.line(&format!("no failure is seen by {envoys}"));
    }
    out.heading(&format!("Failures seen by {envoys}"));
    let row = |endpoint: &EndpointDetail, failure: &EndpointFailure| {
        let address = match &failure.resolved_address {
            Some(resolved) => format!("{} at {resolved}", endpoint.address),
            None => endpoint.address.clone(),
        };
        let nodes: Vec<_> = failure.reporters.iter().map(|reporter| reporter.node.clone()).collect();
        [
            cell(address),
            styled(BAD, failure.state.replace('_', " ")),
            cell(format!("{} of {reporting}", failure.envoys)),
            cell(format!("{} ago", span(failure.seconds_ago))),
            cell(client_list(&nodes, &failure.reporters, failure.envoys)),
        ]
    };
    out.table(
        ["ENDPOINT", "STATE", "ENVOYS", "REPORTED", "WHO"],
        endpoints.iter().flat_map(|endpoint| endpoint.failures.iter().map(|failure| row(endpoint, failure))),
    );
}
