//! Proxies and resources that clients ask for, and that no source provides.

use std::collections::BTreeMap;
use std::time::Instant;

use steerway_model::resource_names::service_of_grpc_resource;
use steerway_server::ResourceType;
use steerway_util::text::{did_you_mean, list_some};

use super::findings::{Findings, Scope, Tally};
use super::kind::ProblemKind;
use super::leftovers::{References, may_be_left_over};
use crate::status::api::Problem;
use crate::status::clients::type_name;
use crate::status::context::StatusContext;
use crate::status::removals;
use crate::status::snapshot::IrSnapshot;

const MAX_LISTED_PROXIES: usize = 10;
/// A suggestion scans every name, so only this many problems of a response get one.
const MAX_SUGGESTIONS: usize = 100;
const WHERE_THE_PROXY_IS_NAMED: &str = "(an Envoy's --proxy, which is its node's `cluster`)";

pub(super) fn find(scope: Scope<'_>, findings: &mut Findings) {
    let is_loaded = scope.context.store.is_loaded();
    let proxy_names = list_some(scope.ir.proxy_names(), MAX_LISTED_PROXIES);
    let now = Instant::now();
    let mut references = References::default();
    let mut proxies = BTreeMap::new();
    let mut names = BTreeMap::new();
    for (index, client) in scope.clients.iter().enumerate() {
        let proxy = client.first.proxy();
        if is_loaded
            && let Some(proxy) = proxy
            && client.first.identity.is_none()
            && !scope.ir.proxies.contains_key(proxy)
            && scope.has_subject_or_client(proxy, client)
        {
            let new = || {
                Tally::new(
                    scope,
                    ProblemKind::UnknownProxy,
                    unknown_proxy(scope.context, proxy, &proxy_names),
                )
            };
            proxies.entry(proxy).or_insert_with(new).add(scope, index, findings);
        }
        // During make before break, a client still subscribes to resources that are being removed.
        if client.is_in_make_before_break() {
            continue;
        }
        for sync in &client.sync_statuses {
            let resource_type = &sync.resource_type;
            let is_service = proxy.is_none() || *resource_type == ResourceType::ENDPOINTS;
            let other_type = (!is_service).then_some(resource_type);
            let missing = sync
                .missing()
                .map(|name| if proxy.is_none() { service_of_grpc_resource(name) } else { name });
            for name in missing.filter(|name| scope.has_subject_or_client(name, client)) {
                if may_be_left_over(scope, client, sync, name, now)
                    && !references.has(client, resource_type, name)
                {
                    continue;
                }
                let new = || {
                    Tally::new(scope, ProblemKind::UnknownName, unknown_name(scope.context, name, other_type))
                };
                names.entry((name, other_type)).or_insert_with(new).add(scope, index, findings);
            }
        }
    }
    findings.problems.extend(proxies.into_values().chain(names.into_values()).map(|tally| tally.problem));
}

fn unknown_proxy(context: &StatusContext, name: &str, proxy_names: &str) -> Problem {
    let removed = removals::of_proxy(context, name);
    let (what, fix) = match &removed {
        Some(removal) => (removal.description.clone(), "restore it, or stop these Envoys".into()),
        None if proxy_names.is_empty() => {
            (format!("there is no proxy `{name}`"), "define it under `proxies`".into())
        }
        None => (
            format!("there is no proxy `{name}`"),
            format!("define it, or name one of: {proxy_names} {WHERE_THE_PROXY_IS_NAMED}"),
        ),
    };
    let cause = format!("{what}, so Envoys that name it get no listeners");
    Problem { removed, ..ProblemKind::UnknownProxy.problem_with_identity(name, [], cause, fix) }
}

/// `resource_type` is `None` for a service.
fn unknown_name(context: &StatusContext, name: &str, resource_type: Option<&ResourceType>) -> Problem {
    let removed = if resource_type.is_none() { removals::of_service(context, name) } else { None };
    let (cause, fix) = match &removed {
        Some(removal) => (
            format!("{}, and clients still ask for it", removal.description),
            "restore it, or make these clients stop using it",
        ),
        None => {
            let noun = resource_type.map_or("service".into(), ToString::to_string);
            let resolver = &context.config.read().resolver;
            let from_source = match resolver.services().get(name) {
                Some(service) if service.is_placeholder => Some(
                    "its gRPC servers do not serve until it is registered; register it, or correct their `--service`",
                ),
                _ => resolver.sources().fix_for_unknown(name),
            };
            (
                format!("clients ask for the {noun} `{name}`, and no source provides it"),
                from_source.unwrap_or("define it, or correct the name where it is used"),
            )
        }
    };
    let problem = ProblemKind::UnknownName.problem_with_identity(
        name,
        resource_type.map(ResourceType::url),
        cause,
        fix,
    );
    Problem { removed, resource_type: resource_type.map(type_name), ..problem }
}

/// Suggests the most similar name where a subject may be misspelt.
pub(in crate::status) fn add_suggestions(context: &StatusContext, problems: &mut [Problem]) {
    let ir = IrSnapshot::of(&context.config);
    let may_be_misspelt = |problem: &&mut Problem| {
        let is_unknown = match ProblemKind::named(&problem.kind) {
            Some(ProblemKind::UnknownProxy) => true,
            Some(ProblemKind::UnknownName) => problem.resource_type.is_none(),
            Some(ProblemKind::NoEndpoints) => {
                context.config.read().resolver.missing_from(&problem.subject).is_some()
            }
            _ => false,
        };
        is_unknown && problem.removed.is_none()
    };
    for problem in problems.iter_mut().filter(may_be_misspelt).take(MAX_SUGGESTIONS) {
        let suggestion = if problem.kind == ProblemKind::UnknownProxy.name() {
            let others = ir.proxy_names().filter(|name| *name != problem.subject);
            did_you_mean(&problem.subject, others)
                .map(|question| format!("{question} {WHERE_THE_PROXY_IS_NAMED}"))
        } else {
            ir.nearest_service(&problem.subject).map(|name| format!("did you mean `{name}`?"))
        };
        if let Some(suggestion) = suggestion {
            problem.fix = suggestion;
        }
    }
}
