//! Services whose endpoints cannot be resolved or served.

use std::collections::BTreeMap;

use steerway_model::{Name, Service};
use steerway_server::ResourceType;
use steerway_util::text::count;

use super::kind::ProblemKind;
use crate::dns::DnsCache;
use crate::status::api::Problem;
use crate::status::clients::ConnectedClient;
use crate::status::context::StatusContext;
use crate::status::endpoints::{exclusion_reason, has_no_served_endpoint};
use crate::status::origins::service_origins;
use crate::status::services::{is_subscribed_but_empty, remarks};
use crate::status::snapshot::IrSnapshot;

const MAX_EXCLUSION_REASONS: usize = 3;

/// One problem for each service with a DNS name whose lookup fails.
pub(super) fn dns_failures(
    dns: &DnsCache,
    ir: &IrSnapshot,
    focus: Option<&str>,
) -> impl Iterator<Item = Problem> {
    let services = ir.services.iter().filter(move |(name, _)| focus.is_none_or(|focus| focus == &***name));
    services.filter_map(|(name, service)| {
        let (host, error) = service.dns_names().find_map(|host| Some((host, dns.get(host).error?)))?;
        Some(ProblemKind::DnsFailure.problem(
            name,
            format!("the DNS lookup of `{host}` fails: {error}"),
            "fix DNS, or set --dns-server; until then clients keep the addresses that they have",
        ))
    })
}

/// The empty services that some client subscribes to. With a `focus`, the empty service of that name, and
/// those that the node or proxy of that name subscribes to.
pub(super) fn empty_services(
    context: &StatusContext,
    ir: &IrSnapshot,
    clients: &[ConnectedClient],
    focus: Option<&str>,
) -> impl Iterator<Item = Problem> {
    let focused_eds: Vec<_> = clients
        .iter()
        .filter(|client| focus.is_some_and(|name| client.is_node_or_proxy(name)))
        .flat_map(|client| &client.sync_statuses)
        .filter(|sync| sync.resource_type == ResourceType::ENDPOINTS)
        .collect();
    let is_reported = move |name: &Name, service: &Service| match focus {
        None => is_subscribed_but_empty(context, name, service),
        Some(focus) => {
            has_no_served_endpoint(&context.dns, service)
                && (focus == &**name || focused_eds.iter().any(|sync| sync.resource(name).is_some()))
        }
    };
    ir.services
        .iter()
        .filter(move |(name, service)| is_reported(name, service) && !is_unresolved(&context.dns, service))
        .map(|(name, service)| no_endpoints(context, ir, name, service))
}

/// The clients of an unresolved service keep their endpoints, and `dns_failures` reports it.
fn is_unresolved(dns: &DnsCache, service: &Service) -> bool {
    service
        .dns_names()
        .map(|host| dns.get(host))
        .any(|state| state.addresses.is_none() && state.error.is_some())
}

fn no_endpoints(context: &StatusContext, ir: &IrSnapshot, name: &str, service: &Service) -> Problem {
    let mut exclusions = BTreeMap::<_, usize>::new();
    for reason in service.endpoints.iter().filter_map(|endpoint| exclusion_reason(&context.dns, endpoint)) {
        *exclusions.entry(reason).or_default() += 1;
    }
    let mut causes = remarks(context, ir, name, service);
    for (reason, endpoints) in exclusions.into_iter().take(MAX_EXCLUSION_REASONS) {
        causes.push(format!("{}: {reason}", count(endpoints, "endpoint")));
    }
    if causes.is_empty() {
        causes.push("none is listed".into());
    }
    let cause = format!("it has no endpoint that can take a request: {}", causes.join("; "));
    let fix = match &service_origins(&context.config, name)[..] {
        [] => "create it, or correct the name".into(),
        origins => format!("give it a working backend; see {}", origins.join(" and ")),
    };
    ProblemKind::NoEndpoints.problem(name, cause, fix)
}
