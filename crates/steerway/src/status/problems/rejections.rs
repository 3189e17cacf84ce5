//! NACKs: one problem for each resource and reason, with what the clients run in the resource's place.

use std::collections::BTreeMap;

use steerway_model::Name;
use steerway_server::ResourceType;
use steerway_server::internal::{Fallback, Nack, SyncStatus};
use steerway_util::text::{count, without_keys};

use super::findings::{Findings, Scope, Tally};
use super::kind::ProblemKind;
use crate::status::api::{Problem, Running};
use crate::status::clients::type_name;
use crate::status::origins::OriginFinder;

const REASON_AFTER_KEY: &str = "its reason is not shown, since it follows what may be a key";
const REASON_DROPPED: &str =
    "its reason is no longer recorded, but the log has it under \"a client rejected its configuration\"";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cause<'a> {
    resource_type: &'a ResourceType,
    proxy: Option<&'a str>,
    /// One resource, or the candidates if the client does not single one out.
    suspects: Vec<&'a Name>,
    more_suspects: usize,
    reason: &'a str,
}

struct RejectionTally {
    tally: Tally,
    /// The most changes that a truncated message of one of its clients leaves open.
    unconfirmed: usize,
}

impl RejectionTally {
    /// Every problem of a truncated message says so, since only some of them are on a page.
    fn into_problem(self) -> Problem {
        let mut problem = self.tally.problem;
        if self.unconfirmed > 0 {
            let others = count(self.unconfirmed, "other changed resource");
            problem.cause += &format!("\nthe client's message is cut off, so it may also reject {others}");
        }
        problem
    }
}

pub(super) fn find(scope: Scope<'_>, origins: &mut OriginFinder<'_>, findings: &mut Findings) {
    let mut tallies = BTreeMap::new();
    for (index, client) in scope.clients.iter().enumerate() {
        for sync in &client.sync_statuses {
            for cause in causes(sync, client.first.proxy()) {
                if !cause.suspects.iter().any(|name| scope.has_subject_or_client(name, client)) {
                    continue;
                }
                let fallback = common_fallback(sync, &cause);
                let has_no_listeners = cause.proxy.is_some()
                    && *cause.resource_type == ResourceType::LISTENER
                    && sync.has_accepted_nothing();
                let RejectionTally { tally, unconfirmed } =
                    tallies.entry(cause).or_insert_with_key(|cause| {
                        let tally = Tally::new(scope, ProblemKind::Rejected, describe(cause, origins));
                        RejectionTally { tally, unconfirmed: 0 }
                    });
                *unconfirmed = sync.unconfirmed().max(*unconfirmed);
                if tally.add(scope, index, findings) {
                    let running = tally.problem.running.get_or_insert_default();
                    match fallback {
                        Fallback::Nothing => {
                            running.nothing += 1;
                            running.no_listeners += usize::from(has_no_listeners);
                        }
                        Fallback::Earlier => running.earlier += 1,
                        Fallback::Unknown => running.unknown += 1,
                    }
                }
            }
        }
    }
    findings.problems.extend(tallies.into_values().map(RejectionTally::into_problem));
}

fn causes<'a>(sync: &'a SyncStatus, proxy: Option<&'a str>) -> Vec<Cause<'a>> {
    let cause = |suspects, reason| Cause {
        resource_type: &sync.resource_type,
        proxy,
        suspects,
        more_suspects: 0,
        reason,
    };
    let of_nack = |nack: &'a Nack| {
        let message = without_keys(&nack.reason);
        if nack.listed().next().is_none() {
            return vec![Cause {
                more_suspects: nack.more_suspects,
                ..cause(nack.suspects().collect(), message.trim_end())
            }];
        }
        let listed = nack.listed().map(|(name, part)| {
            let reason = message.get(part.start..part.end.min(message.len()));
            let reason = reason.map_or(REASON_AFTER_KEY, |reason| reason.trim_end_matches([',', ' ', '\n']));
            cause(vec![name], reason)
        });
        listed.collect()
    };
    let unexplained = sync.unexplained_rejections().into_iter().map(|name| cause(vec![name], REASON_DROPPED));
    sync.rejections.iter().flat_map(of_nack).chain(unexplained).collect()
}

/// The fallback that holds for whichever of the suspects is the rejected one.
fn common_fallback(sync: &SyncStatus, cause: &Cause<'_>) -> Fallback {
    let mut fallbacks = cause.suspects.iter().map(|name| sync.fallback(name));
    match fallbacks.next() {
        Some(first) if cause.more_suspects == 0 && fallbacks.all(|other| other == first) => first,
        _ if sync.has_accepted_nothing() => Fallback::Nothing,
        _ => Fallback::Unknown,
    }
}

fn describe(cause: &Cause<'_>, origins: &mut OriginFinder<'_>) -> Problem {
    let &Cause { resource_type, proxy, ref suspects, more_suspects, reason } = cause;
    let with_origin = |name: &&Name| match &origins.of_resource(proxy, resource_type, name)[..] {
        [] => format!("`{name}`"),
        origins => format!("`{name}` ({})", origins.join(", ")),
    };
    let mut names: Vec<_> = suspects.iter().map(with_origin).collect();
    if more_suspects > 0 {
        names.push(format!("one of {more_suspects} more"));
    }
    let by = proxy.map(|proxy| format!(" by Envoys of the proxy `{proxy}`")).unwrap_or_default();
    let text = format!("the {resource_type} {} was rejected{by}: {reason}", names.join(" or "));
    let subject = suspects.first().map_or("", |name| name);
    let identity = [resource_type.url(), proxy.unwrap_or_default(), reason]
        .into_iter()
        .chain(suspects.iter().map(|name| &***name));
    Problem {
        resource_type: Some(type_name(resource_type)),
        ..ProblemKind::Rejected.problem_with_identity(
            subject,
            identity,
            text,
            "correct or revert it where it is defined",
        )
    }
}

/// What the clients of all replicas run in place of a rejected resource.
pub(in crate::status) fn describe_running(running: Running) -> String {
    let groups = [
        (running.no_listeners, "no listener at all from xDS"),
        (running.nothing.saturating_sub(running.no_listeners), "nothing of that name"),
        (running.earlier, "the version that was accepted earlier"),
        (running.unknown, "an earlier version or nothing of that name (the server cannot tell which)"),
    ];
    let groups = groups.into_iter().filter(|(clients, _)| *clients > 0).map(|(clients, what)| {
        format!("{} {} {what}", count(clients, "client"), if clients == 1 { "has" } else { "have" })
    });
    format!("now {}", groups.collect::<Vec<_>>().join("; "))
}
