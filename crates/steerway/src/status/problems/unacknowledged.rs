//! Clients that have been behind for too long.

use std::collections::BTreeMap;
use std::time::Duration;

use steerway_server::internal::{BehindReason, SyncStatus};
use steerway_util::text::span;

use super::findings::{Findings, Scope, Tally};
use super::kind::ProblemKind;
use crate::status::api::Problem;
use crate::status::clients::{describe_behind_reason, type_name};

const OVERDUE_AFTER: Duration = Duration::from_secs(5);
/// Make before break takes seconds by design.
const OVERDUE_AFTER_MAKE_BEFORE_BREAK: Duration = Duration::from_secs(30);

struct Overdue<'a> {
    sync: &'a SyncStatus,
    age: Duration,
    reason: BehindReason,
}

/// Each client counts once, for the first of its types that is overdue.
pub(super) fn find(scope: Scope<'_>, findings: &mut Findings) {
    let mut tallies = BTreeMap::new();
    for (index, client) in scope.clients.iter().enumerate() {
        if scope.focus.is_some_and(|focus| !focus.includes(client)) {
            continue;
        }
        let Some(overdue) = client.sync_statuses.iter().find_map(overdue) else { continue };
        let key = (client.node(), &overdue.sync.resource_type, describe_behind_reason(overdue.reason));
        let new = || Tally::new(scope, ProblemKind::Unacknowledged, describe(client.node(), &overdue));
        tallies.entry(key).or_insert_with(new).add(scope, index, findings);
    }
    findings.problems.extend(tallies.into_values().map(|tally| tally.problem));
}

fn overdue(sync: &SyncStatus) -> Option<Overdue<'_>> {
    let (since, reason) = sync.behind?;
    let limit = match reason {
        BehindReason::Nacked => return None,
        BehindReason::MakeBeforeBreak => OVERDUE_AFTER_MAKE_BEFORE_BREAK,
        _ => OVERDUE_AFTER,
    };
    let age = since.elapsed();
    (sync.rejections.is_empty() && age >= limit).then_some(Overdue { sync, age, reason })
}

fn describe(node: &str, Overdue { sync, age, reason }: &Overdue<'_>) -> Problem {
    let resource_type = type_name(&sync.resource_type);
    let why = describe_behind_reason(*reason);
    let cause = format!("its {resource_type} have been behind for {}: {why}", span(age.as_secs_f64()));
    let fix = match reason {
        BehindReason::NotLoaded => "see the source's own problem",
        BehindReason::MakeBeforeBreak => "see which of its other types it has not accepted",
        _ => "read the client's log; if its connection no longer answers pings, that is closed within 30 s",
    };
    let problem = ProblemKind::Unacknowledged.problem_with_identity(node, [&*resource_type, why], cause, fix);
    Problem { resource_type: Some(resource_type), ..problem }
}
