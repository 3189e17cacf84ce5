//! Problems that clients have: NACKs, overdue ACKs and unknown names. Clients with the same one are grouped.

use std::collections::BTreeMap;
use std::time::Duration;

use steerway_server::ResourceType;
use steerway_server::internal::{BehindReason, Nack, SyncStatus};
use steerway_util::text::{did_you_mean, span, without_keys};
use steerway_xds::internal::EXTENSION_CONFIG;

use super::kind::ProblemKind;
use crate::status::api::{MAX_PROBLEMS_PER_KIND, MAX_SAMPLE_NODES, Problem};
use crate::status::clients::{ConnectedClient, describe_behind_reason, type_name};
use crate::status::context::StatusContext;
use crate::status::origins::OriginFinder;
use crate::status::snapshot::IrSnapshot;

/// How many missing names are examined for each client and type.
const MAX_MISSING_NAMES: usize = 100;
const MAX_LISTED_PROXIES: usize = 10;
const OVERDUE_AFTER: Duration = Duration::from_secs(5);
/// Make before break takes seconds by design.
const OVERDUE_AFTER_MAKE_BEFORE_BREAK: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ProblemKey<'a> {
    kind: ProblemKind,
    subject: &'a str,
}

/// A problem of one client. It is formatted only if it is shown.
#[derive(Clone, Copy)]
enum ClientProblem<'a> {
    Nacked(&'a ResourceType, &'a Nack),
    /// The NACK is no longer recorded, but the client still lacks the resource.
    NackedEarlier(&'a ResourceType),
    Overdue(&'a ResourceType, Duration, BehindReason),
    UnknownProxy,
    UnknownName(&'a ResourceType),
}

struct ProblemGroup<'a> {
    /// The problem as the first of the clients has it.
    problem: ClientProblem<'a>,
    clients: Vec<&'a ConnectedClient>,
}

pub(super) fn client_problems(
    context: &StatusContext,
    ir: &IrSnapshot,
    clients: &[ConnectedClient],
    focus: Option<&str>,
    origins: &mut OriginFinder<'_>,
) -> Vec<Problem> {
    let is_loaded = context.store.is_loaded();
    let mut groups = BTreeMap::new();
    for client in clients {
        for (key, problem) in diagnose(client, ir, is_loaded) {
            if focus.is_none_or(|name| name == key.subject || client.is_node_or_proxy(name)) {
                groups
                    .entry(key)
                    .or_insert(ProblemGroup { problem, clients: Vec::new() })
                    .clients
                    .push(client);
            }
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(key, group)| (key.kind, std::cmp::Reverse(group.clients.len())));
    groups
        .chunk_by(|(a, _), (b, _)| a.kind == b.kind)
        .flat_map(|same_kind| same_kind.iter().take(MAX_PROBLEMS_PER_KIND))
        .map(|(key, group)| {
            let (cause, fix) = cause_and_fix(context, ir, key.subject, group, origins);
            let nodes =
                group.clients.iter().take(MAX_SAMPLE_NODES).map(|client| client.node().into()).collect();
            Problem { clients: group.clients.len(), nodes, ..key.kind.problem(key.subject, cause, fix) }
        })
        .collect()
}

fn diagnose<'a>(
    client: &'a ConnectedClient,
    ir: &IrSnapshot,
    is_loaded: bool,
) -> BTreeMap<ProblemKey<'a>, ClientProblem<'a>> {
    let mut problems = BTreeMap::new();
    let mut add =
        |kind, subject, problem| _ = problems.entry(ProblemKey { kind, subject }).or_insert(problem);
    if is_loaded
        && let Some(proxy) = client.first.proxy()
        && !ir.proxies.contains_key(proxy)
    {
        add(ProblemKind::UnknownProxy, proxy, ClientProblem::UnknownProxy);
    }
    let is_held_back = |sync: &SyncStatus| matches!(sync.behind, Some((_, BehindReason::MakeBeforeBreak)));
    let is_in_make_before_break = client.sync_statuses.iter().any(is_held_back);
    for sync in &client.sync_statuses {
        let resource_type = &sync.resource_type;
        for nack in &sync.rejections {
            let subject = nack.suspects().next().map_or("", |name| name);
            add(ProblemKind::Rejected, subject, ClientProblem::Nacked(resource_type, nack));
        }
        if sync.rejections.is_empty()
            && let Some((since, reason)) = sync.behind
        {
            let age = since.elapsed();
            let limit = if is_held_back(sync) { OVERDUE_AFTER_MAKE_BEFORE_BREAK } else { OVERDUE_AFTER };
            if reason == BehindReason::Nacked {
                add(ProblemKind::Rejected, client.node(), ClientProblem::NackedEarlier(resource_type));
            } else if age >= limit {
                add(
                    ProblemKind::Unacknowledged,
                    client.node(),
                    ClientProblem::Overdue(resource_type, age, reason),
                );
            }
        }
        // During make before break, a client still subscribes to resources that are being removed.
        if is_in_make_before_break {
            continue;
        }
        for name in sync.missing().take(MAX_MISSING_NAMES) {
            if !is_for_draining_listener(client, resource_type, name) {
                add(ProblemKind::UnknownName, name, ClientProblem::UnknownName(resource_type));
            }
        }
    }
    problems
}

/// A removed listener subscribes to its routes, secrets and filters for as long as it drains.
fn is_for_draining_listener(client: &ConnectedClient, resource_type: &ResourceType, name: &str) -> bool {
    [ResourceType::ROUTES, ResourceType::SECRET, EXTENSION_CONFIG].contains(resource_type)
        && client
            .first
            .proxy()
            .and_then(|proxy| name.strip_prefix(proxy))
            .is_some_and(|rest| rest.starts_with('/'))
}

fn cause_and_fix(
    context: &StatusContext,
    ir: &IrSnapshot,
    subject: &str,
    group: &ProblemGroup<'_>,
    origins: &mut OriginFinder<'_>,
) -> (String, String) {
    let proxy = group.clients.first().and_then(|client| client.first.proxy());
    match group.problem {
        ClientProblem::NackedEarlier(resource_type) => (
            format!("of its {}, {}", type_name(resource_type), describe_behind_reason(BehindReason::Nacked)),
            "the log has its reason, under \"a client rejected its configuration\"".into(),
        ),
        ClientProblem::Nacked(resource_type, nack) => {
            let suspects =
                nack.suspects().map(|name| match &origins.of_resource(proxy, resource_type, name)[..] {
                    [] => format!("`{name}`"),
                    origins => format!("`{name}` ({})", origins.join(", ")),
                });
            let suspects = suspects.collect::<Vec<_>>().join(" or ");
            (
                format!(
                    "the {resource_type} {suspects} was rejected: {}",
                    without_keys(&nack.reason).trim_end()
                ),
                "correct it there; until then these clients keep what they had".into(),
            )
        }
        ClientProblem::Overdue(resource_type, age, reason) => {
            let cause = format!(
                "its {} have been behind for {}: {}",
                type_name(resource_type),
                span(age.as_secs_f64()),
                describe_behind_reason(reason)
            );
            let fix = match reason {
                BehindReason::NotLoaded => "see the source's own problem",
                BehindReason::MakeBeforeBreak => "see which of its other types it has not accepted",
                _ => {
                    "the client hangs or is too busy, so read its log; a dead connection is closed within 30 s"
                }
            };
            (cause, fix.into())
        }
        ClientProblem::UnknownProxy => {
            let fix = did_you_mean(subject, ir.proxy_names()).unwrap_or_else(|| {
                match &*ir.proxy_names().take(MAX_LISTED_PROXIES).collect::<Vec<_>>().join(", ") {
                    "" => "define it under `proxies`".into(),
                    names => format!("define it, or name one of: {names}"),
                }
            });
            (
                format!("there is no proxy `{subject}`, so Envoys that name it get no listeners"),
                format!("{fix} (an Envoy's --proxy, which is its node's `cluster`)"),
            )
        }
        ClientProblem::UnknownName(resource_type) => {
            let is_service = proxy.is_none() || *resource_type == ResourceType::ENDPOINTS;
            let noun = if is_service { "service".into() } else { resource_type.to_string() };
            let fix = if is_service && let Some(name) = ir.nearest_service(subject) {
                format!("did you mean `{name}`?")
            } else {
                let from_source = context.config.read().resolver.sources().fix_for_unknown(subject);
                from_source.unwrap_or("define it, or correct the name where it is used").into()
            };
            (format!("clients ask for the {noun} `{subject}`, and no source provides it"), fix)
        }
    }
}
