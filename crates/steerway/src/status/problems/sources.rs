//! Problems in what the sources provide.

use steerway_model::Name;

use super::findings::Scope;
use super::kind::ProblemKind;
use crate::status::api::Problem;

pub(super) fn source_errors(scope: Scope<'_>) -> Vec<Problem> {
    let context = scope.context;
    let mut problems = Vec::new();
    for (source, state) in context.registry.states() {
        if let Some(error) = &state.error {
            let cause = format!("{}:\n{}", error.summary, error.cause.trim_end());
            let effect =
                if context.store.is_loaded() { "the last good state is served" } else { "clients wait" };
            problems.push(ProblemKind::SourceStale.problem(
                source,
                cause,
                format!("correct that; until then {effect}"),
            ));
        }
        let errors = state.object_errors().filter(|error| {
            scope.focus.is_none() || error.concerns.as_deref().is_some_and(|name| scope.has_subject(name))
        });
        for error in errors {
            let fix = error.fix.as_deref().unwrap_or("correct that object");
            problems.push(ProblemKind::ObjectError.problem(&error.object, &error.cause, fix));
        }
    }
    problems
}

pub(super) fn translation_errors(scope: Scope<'_>) -> Vec<Problem> {
    let config = scope.context.config.read();
    let errors = config.translation_errors.iter().map(|(subject, cause)| (subject.parts(), cause));
    let problem = |((kind, name), cause): ((_, &Name), _)| {
        let cause = format!(
            "the {kind} cannot be translated, so its last good state is served, if it had one: {cause}"
        );
        ProblemKind::NotTranslated.problem(name, cause, "revert its last change, and please report this")
    };
    errors.filter(|((_, name), _)| scope.has_subject(name)).map(problem).collect()
}
