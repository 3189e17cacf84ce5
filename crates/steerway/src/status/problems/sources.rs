//! Problems in what the sources provide.

use steerway_model::Name;

use super::kind::ProblemKind;
use crate::config_state::SharedConfig;
use crate::status::api::{MAX_PROBLEMS_PER_KIND, Problem};
use crate::status::context::StatusContext;

pub(super) fn source_errors(context: &StatusContext, focus: Option<&str>) -> Vec<Problem> {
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
        let errors =
            state.object_errors().filter(|error| focus.is_none() || error.concerns.as_deref() == focus);
        for error in errors.take(MAX_PROBLEMS_PER_KIND) {
            let fix = error.fix.as_deref().unwrap_or("correct that object");
            problems.push(ProblemKind::ObjectError.problem(&error.object, &error.cause, fix));
        }
    }
    problems
}

pub(super) fn translation_errors(config: &SharedConfig, focus: Option<&str>) -> Vec<Problem> {
    let config = config.read();
    let errors = config.translation_errors.iter().map(|(subject, cause)| (subject.parts(), cause));
    let problem = |((kind, name), cause): ((_, &Name), _)| {
        let cause = format!("the {kind} cannot be translated, so its last good state is served: {cause}");
        ProblemKind::NotTranslated.problem(name, cause, "revert its last change, and please report this")
    };
    errors
        .filter(|((_, name), _)| focus.is_none_or(|focus| focus == &***name))
        .take(MAX_PROBLEMS_PER_KIND)
        .map(problem)
        .collect()
}
