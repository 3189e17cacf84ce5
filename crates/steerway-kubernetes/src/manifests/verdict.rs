//! What would become of an object, and how that is shown.

use std::fmt;

use steerway_model::config::{Diagnostic, FileSpan};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ManifestId {
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub name: String,
}

impl ManifestId {
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// Reads `KIND NAMESPACE/NAME`, which a comma and more may follow.
    pub fn from_origin(text: &str) -> Option<Self> {
        let (kind, key) = text.split(',').next()?.split_once(' ')?;
        let (namespace, name) = key.split_once('/').unwrap_or(("", key));
        Some(Self::new(kind, namespace, name))
    }
}

impl fmt::Display for ManifestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, namespace, name } = self;
        if namespace.is_empty() { write!(f, "{kind} {name}") } else { write!(f, "{kind} {namespace}/{name}") }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The API server would not store the object.
    Refused,
    /// The object, or a part of it, would not be served as it is written.
    NotServed,
    /// It belongs to another controller, or the flags leave it out.
    NotOurs,
    /// All of it would be served.
    Accepted,
    /// A remark that comes beside one of the other outcomes.
    Warning,
}

impl Outcome {
    pub fn is_error(self) -> bool {
        matches!(self, Self::Refused | Self::NotServed)
    }
}

#[derive(Debug, Clone)]
pub struct Verdict {
    pub object: ManifestId,
    /// The listener, parent or ancestor that it is about, such as `listener https`.
    pub part: Option<String>,
    /// The field that it is about if that is known, and otherwise the object.
    pub at: FileSpan,
    pub outcome: Outcome,
    /// Where the cluster would show it: a condition such as `ResolvedRefs=False`, or `Event`.
    pub shown_as: Option<String>,
    pub reason: String,
    pub message: String,
    /// Empty if the message says enough.
    pub fix: String,
}

impl Verdict {
    pub(super) fn new(
        object: &ManifestId,
        at: FileSpan,
        outcome: Outcome,
        reason: &str,
        message: &str,
    ) -> Self {
        Self {
            object: object.clone(),
            part: None,
            at,
            outcome,
            shown_as: None,
            reason: reason.into(),
            message: message.into(),
            fix: String::new(),
        }
    }

    pub(super) fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..self }
    }
}

/// Conditions that follow each other with one message become one diagnostic.
pub(super) fn diagnostics(verdicts: &[Verdict]) -> impl Iterator<Item = Diagnostic> {
    let is_same = |a: &Verdict, b: &Verdict| {
        a.shown_as.is_some() && a.object == b.object && a.part == b.part && a.message == b.message
    };
    verdicts.chunk_by(is_same).filter_map(|same| {
        let Verdict { object, part, at, outcome, message, fix, .. } = same.last()?;
        let part = part.as_ref().map(|part| format!(", {part}")).unwrap_or_default();
        let shown = |verdict: &Verdict| Some(format!("{} {}", verdict.shown_as.as_ref()?, verdict.reason));
        let shown = same.iter().filter_map(shown).collect::<Vec<_>>().join(", ");
        let problem = match outcome {
            Outcome::Accepted => return None,
            Outcome::Refused => format!("{object}: the API server would refuse it: {message}"),
            Outcome::NotOurs => format!("{object}: Steerway would not handle it: {message}"),
            _ if shown.is_empty() => format!("{object}{part}: {message}"),
            _ => format!("{object}{part}: {message} [{shown}]"),
        };
        Some(Diagnostic { is_error: outcome.is_error(), at: at.clone(), problem, fix: fix.clone() })
    })
}
