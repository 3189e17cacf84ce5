//! Services whose endpoints cannot be resolved or served.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use steerway_model::{Name, Service};
use steerway_server::ResourceType;
use steerway_server::internal::{BehindReason, SyncStatus};
use steerway_util::text::count;

use super::findings::{Findings, Scope, Tally};
use super::kind::ProblemKind;
use super::leftovers::References;
use crate::dns::DnsCache;
use crate::status::api::Problem;
use crate::status::clients::ConnectedClient;
use crate::status::endpoint_health::subscribes_to;
use crate::status::endpoints::{exclusion_reason, has_no_served_endpoint};
use crate::status::origins::service_origins;
use crate::status::removals;
use crate::status::service_health::{Destinations, HealthJudge, quoted_list};
use crate::status::services::remarks;

const MAX_EXCLUSION_REASONS: usize = 3;

/// One problem for each DNS name of a service whose lookup fails.
pub(super) fn dns_failures(scope: Scope<'_>) -> Vec<Problem> {
    let dns = &scope.context.dns;
    let mut problems = Vec::new();
    if !dns.has_failures() {
        return problems;
    }
    for (name, service) in scope.ir.services.iter().filter(|(name, _)| scope.has_subject(name)) {
        for host in service.dns_names().collect::<BTreeSet<_>>() {
            let state = dns.get(host);
            let Some(error) = state.error else { continue };
            if scope.filter.is_some() && !scope.clients.iter().any(|client| subscribes_to(client, name)) {
                continue;
            }
            let effect = match state.addresses {
                Some(addresses) if !addresses.is_empty() => {
                    "the addresses of its last successful lookup are served"
                }
                Some(_) => "its last successful lookup gave no address, so none is served",
                None => {
                    "it has never succeeded on this replica, so only clients that connected with addresses for it have any"
                }
            };
            problems.push(ProblemKind::DnsFailure.problem_with_identity(
                name,
                [&**host, effect],
                format!("the DNS lookup of `{host}` fails: {error}\n{effect}"),
                "correct the name, fix DNS, or set --dns-server",
            ));
        }
    }
    problems
}

struct EmptyService<'a> {
    service: &'a Service,
    /// Its routes take every call elsewhere, and nothing else leads to its own endpoints.
    is_only_routes: bool,
    /// The focus is on it, or on a service whose routes lead to it.
    is_in_focus: bool,
    tally: Option<Tally>,
}

/// The empty services that some client needs, and with a focus those that its service needs.
pub(super) fn find_empty(scope: Scope<'_>, findings: &mut Findings) {
    let dns = &scope.context.dns;
    let judge = HealthJudge::new(dns, scope.ir);
    let focused = scope.focus.and_then(|focus| scope.ir.services.get_key_value(focus.name()));
    let focused = focused.filter(|(name, _)| scope.has_subject(name));
    let routed = focused.map(|(name, service)| Destinations::of(name, service).routed).unwrap_or_default();
    let mut empty = BTreeMap::new();
    for (name, service) in &scope.ir.services {
        if has_no_served_endpoint(dns, service) && !is_unresolved(dns, service) {
            let is_only_routes =
                !service.settings.routes.is_empty() && judge.uses_of_own_endpoints(name, service).is_empty();
            let is_in_focus = routed.contains(name)
                || focused.is_some_and(|(focused, _)| focused == name) && !is_only_routes;
            empty.insert(name, EmptyService { service, is_only_routes, is_in_focus, tally: None });
        }
    }
    let new_tally = |name, service| {
        Tally::new(scope, ProblemKind::NoEndpoints, no_endpoints(scope, &judge, name, service))
    };
    // Clients that are served the same endpoints share an entry.
    let mut subscribed = HashMap::<_, Vec<_>>::new();
    let mut references = References::default();
    for (index, client) in scope.clients.iter().enumerate() {
        let is_client_in_focus = scope.focus.is_none_or(|focus| focus.includes(client));
        // During make before break, a client still subscribes to the endpoints of clusters that are being removed.
        let may_be_losing_clusters = client
            .of_type(&ResourceType::CLUSTER)
            .any(|sync| matches!(sync.behind, Some((_, reason)) if reason != BehindReason::Nacked));
        for sync in client.of_type(&ResourceType::ENDPOINTS) {
            let names = subscribed.entry(sync.version()).or_insert_with(|| subscribed_among(sync, &empty));
            for &name in names.iter() {
                let Some(entry) = empty.get_mut(name) else { continue };
                if may_be_losing_clusters && !references.has(client, &sync.resource_type, name) {
                    continue;
                }
                if (is_client_in_focus || entry.is_in_focus) && !(entry.is_only_routes && dials(client, name))
                {
                    entry
                        .tally
                        .get_or_insert_with(|| new_tally(name, entry.service))
                        .add(scope, index, findings);
                }
            }
        }
    }
    for (name, EmptyService { service, is_in_focus, tally, .. }) in empty {
        let tally = tally.or_else(|| is_in_focus.then(|| new_tally(name, service)));
        findings.problems.extend(tally.map(|tally| tally.problem));
    }
}

fn subscribed_among<'a>(sync: &SyncStatus, empty: &BTreeMap<&'a Name, EmptyService<'_>>) -> Vec<&'a Name> {
    if sync.resources() < empty.len() {
        sync.names().filter_map(|name| empty.get_key_value(name)).map(|(name, _)| *name).collect()
    } else {
        empty.keys().copied().filter(|name| sync.resource(name).is_some()).collect()
    }
}

/// Whether this is a gRPC client that follows the service's routes.
fn dials(client: &ConnectedClient, service: &str) -> bool {
    client.first.proxy().is_none()
        && client.of_type(&ResourceType::LISTENER).any(|sync| sync.resource(service).is_some())
}

/// The clients of an unresolved service keep their endpoints, and `dns_failures` reports it.
fn is_unresolved(dns: &DnsCache, service: &Service) -> bool {
    service
        .dns_names()
        .map(|host| dns.get(host))
        .any(|state| state.addresses.is_none() && state.error.is_some())
}

fn no_endpoints(scope: Scope<'_>, judge: &HealthJudge<'_>, name: &str, service: &Service) -> Problem {
    let context = scope.context;
    let mut exclusions = BTreeMap::<_, usize>::new();
    for reason in service.endpoints.iter().filter_map(|endpoint| exclusion_reason(&context.dns, endpoint)) {
        *exclusions.entry(reason).or_default() += 1;
    }
    let mut causes = remarks(context, name, service);
    let mut exclusions: Vec<_> = exclusions.into_iter().collect();
    exclusions.sort_by_key(|&(_, endpoints)| std::cmp::Reverse(endpoints));
    let (listed, others) = exclusions.split_at(exclusions.len().min(MAX_EXCLUSION_REASONS));
    causes.extend(
        listed.iter().map(|(reason, endpoints)| format!("{}: {reason}", count(*endpoints, "endpoint"))),
    );
    if !others.is_empty() {
        let endpoints = others.iter().map(|(_, endpoints)| endpoints).sum();
        causes.push(format!(
            "{} for other reasons, which `steerway explain` lists",
            count(endpoints, "endpoint")
        ));
    }
    let why = if causes.is_empty() { String::new() } else { format!(": {}", causes.join("; ")) };
    let uses = if service.settings.routes.is_empty() {
        Vec::new()
    } else {
        judge.uses_of_own_endpoints(name, service)
    };
    let mut cause = match &uses[..] {
        [] if why.is_empty() => "it has no endpoint".into(),
        [] => format!("it has no endpoint that can take a request{why}"),
        uses if why.is_empty() => format!("{} go to its own endpoints, and it has none", uses.join(" and ")),
        uses => format!("{} go to its own endpoints, and none is served{why}", uses.join(" and ")),
    };
    if let callers @ [_, ..] = judge.callers(name) {
        cause += &format!("\nthe routes of {} lead to it", quoted_list(callers));
    }
    let remedy = if !service.settings.routes.is_empty() && Destinations::of(name, service).falls_through {
        "end its routes with one that has no `match`, or give it a working backend"
    } else {
        "give it a working backend"
    };
    let fix = match &service_origins(&context.config, name)[..] {
        [] => "create it, or correct the name".into(),
        origins => format!("{remedy}; see {}", origins.join(" and ")),
    };
    Problem {
        removed: removals::of_service(context, name),
        ..ProblemKind::NoEndpoints.problem_with_identity(name, [], cause, fix)
    }
}
