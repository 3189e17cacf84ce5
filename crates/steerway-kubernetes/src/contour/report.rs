//! The errors and warnings in the status of an HTTPProxy or an ExtensionService.

use std::collections::BTreeSet;

use steerway_util::text::printable;

use crate::ingress::lookup::Lookup;
use crate::object::{ApiResource, Object, ObjectKey, ObjectKind};

/// More errors, or warnings, of one object are left out.
const MAX_PROBLEMS: usize = 32;
const MAX_MESSAGE_BYTES: usize = 1000;

/// The types and reasons are those that Contour writes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Problem {
    pub(crate) r#type: &'static str,
    pub(crate) reason: &'static str,
    pub(crate) message: String,
}

impl Problem {
    pub(super) fn new(r#type: &'static str, reason: &'static str, message: impl AsRef<str>) -> Self {
        let mut message = printable(message.as_ref());
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        Self { r#type, reason, message }
    }

    /// A warning of what Steerway does otherwise than Contour.
    pub(crate) fn difference(message: impl AsRef<str>) -> Self {
        Self::new("SpecError", DIFFERENT_BEHAVIOR, message)
    }

    /// A warning of what Contour ignores too.
    pub(super) fn ignored(message: impl AsRef<str>) -> Self {
        Self::new("SpecError", "IgnoredField", message)
    }

    /// The same problem, with words before its message.
    pub(super) fn within(self, context: impl std::fmt::Display) -> Self {
        Self::new(self.r#type, self.reason, format!("{context}: {}", self.message))
    }
}

pub(crate) const DIFFERENT_BEHAVIOR: &str = "DifferentBehavior";

pub(super) trait OrProblem<T> {
    /// Gives an error's message its type and reason.
    fn or_problem(self, r#type: &'static str, reason: &'static str) -> Result<T, Problem>;
}

impl<T, E: ToString> OrProblem<T> for Result<T, E> {
    fn or_problem(self, r#type: &'static str, reason: &'static str) -> Result<T, Problem> {
        self.map_err(|error| Problem::new(r#type, reason, error.to_string()))
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ReportKey {
    pub(crate) resource: ApiResource,
    pub(crate) object: ObjectKey,
}

impl ReportKey {
    pub(super) fn of<T: ObjectKind>(object: &Object<T>) -> Self {
        Self { resource: T::RESOURCE, object: object.key.clone() }
    }
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Report {
    pub(crate) errors: BTreeSet<Problem>,
    pub(crate) warnings: BTreeSet<Problem>,
}

impl Report {
    pub(super) fn error(&mut self, problem: Problem) {
        insert(&mut self.errors, problem);
    }

    pub(crate) fn warn(&mut self, problem: Problem) {
        insert(&mut self.warnings, problem);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.errors.iter().cloned().for_each(|problem| self.error(problem));
        other.warnings.iter().cloned().for_each(|problem| self.warn(problem));
    }
}

fn insert(problems: &mut BTreeSet<Problem>, problem: Problem) {
    problems.insert(problem);
    if problems.len() > MAX_PROBLEMS {
        problems.pop_last();
    }
}

impl Lookup<'_> {
    /// What this host has to say of an object. An HTTPProxy of which no host has a report is orphaned.
    pub(crate) fn report<T: ObjectKind>(&mut self, object: &Object<T>) -> &mut Report {
        self.output.reports.entry(ReportKey::of(object)).or_default()
    }
}
