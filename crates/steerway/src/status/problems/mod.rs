//! Finds one replica's problems, each with its cause and its fix.

mod failing_endpoints;
mod findings;
mod kind;
mod leftovers;
mod mesh;
mod refusals;
mod rejections;
mod rollouts;
mod services;
mod sources;
mod unacknowledged;
mod unknown_names;
mod zone_imbalance;

pub(super) use self::findings::{ClientFindings, Findings, Scope};
pub(crate) use self::kind::ProblemKind;
pub(super) use self::rejections::describe_running;
pub(super) use self::unknown_names::add_suggestions;
pub(super) use self::zone_imbalance::zone_imbalance;
use super::origins::OriginFinder;

/// Finds every problem: the caller pages them.
pub(super) fn find_problems(scope: Scope<'_>, origins: &mut OriginFinder<'_>) -> Findings {
    let mut findings = Findings {
        problems: sources::source_errors(scope),
        of_clients: vec![ClientFindings::default(); scope.clients.len()],
    };
    findings.problems.extend(sources::translation_errors(scope));
    findings.problems.extend(rollouts::problems(scope));
    findings.problems.extend(refusals::refusals(scope));
    rejections::find(scope, origins, &mut findings);
    unacknowledged::find(scope, &mut findings);
    unknown_names::find(scope, &mut findings);
    findings.problems.extend(services::dns_failures(scope));
    services::find_empty(scope, &mut findings);
    failing_endpoints::find(scope, &mut findings);
    mesh::find(scope, &mut findings);
    findings
}
