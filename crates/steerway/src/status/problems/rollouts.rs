//! Changes that have halted, and states of rollouts that would not outlast a restart.

use steerway_rollout::RolloutStatus;

use super::findings::Scope;
use super::kind::ProblemKind;
use crate::status::api::Problem;

pub(super) fn problems(scope: Scope<'_>) -> Vec<Problem> {
    let rollouts = &scope.context.rollouts;
    let not_stored = rollouts.store_errors().into_iter().map(|(proxy, cause)| {
        let fix = "correct that; until then a halted change reaches all Envoys if all replicas restart";
        ProblemKind::RolloutNotStored.problem(
            &proxy,
            format!("the state of its rollouts is not stored: {cause}"),
            fix,
        )
    });
    let all = rollouts.statuses().into_iter().filter_map(halted).chain(not_stored);
    all.filter(|problem| scope.has_subject(&problem.subject)).collect()
}

fn halted(RolloutStatus { proxy, tenant, cause, summary, .. }: RolloutStatus) -> Option<Problem> {
    let whose = tenant.as_ref().map(|tenant| format!(" by the namespace {tenant}")).unwrap_or_default();
    let flag = tenant.as_ref().map(|tenant| format!(" --tenant {tenant}")).unwrap_or_default();
    let cause = format!(
        "a change{whose} has {summary}, and every Envoy has the last good configuration:\n{}",
        cause?
    );
    let fix = format!(
        "correct or revert the change; if it is right, run `steerway rollout retry {proxy}{flag}`, or `promote` to skip the stages"
    );
    Some(ProblemKind::RolloutHalted.problem_with_identity(&proxy, tenant.as_deref(), cause, fix))
}
