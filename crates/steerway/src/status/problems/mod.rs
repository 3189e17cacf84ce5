//! Finds one replica's problems, each with its cause and its fix.

mod clients;
mod failing_endpoints;
mod kind;
mod services;
mod sources;

pub(crate) use self::kind::ProblemKind;
use super::api::{MAX_PROBLEMS_PER_KIND, Problem};
use super::clients::ConnectedClient;
use super::context::StatusContext;
use super::origins::OriginFinder;
use super::snapshot::IrSnapshot;

/// With a `focus`, returns only the problems that concern that name.
pub(super) fn find_problems(
    context: &StatusContext,
    ir: &IrSnapshot,
    clients: &[ConnectedClient],
    focus: Option<&str>,
    origins: &mut OriginFinder<'_>,
) -> Vec<Problem> {
    let mut problems = sources::source_errors(context, focus);
    problems.extend(sources::translation_errors(&context.config, focus));
    problems.extend(clients::client_problems(context, ir, clients, focus, origins));
    if context.dns.has_failures() {
        problems.extend(services::dns_failures(&context.dns, ir, focus).take(MAX_PROBLEMS_PER_KIND));
    }
    problems.extend(services::empty_services(context, ir, clients, focus).take(MAX_PROBLEMS_PER_KIND));
    problems.extend(failing_endpoints::failing_services(&context.dns, ir, clients, focus));
    problems
}
