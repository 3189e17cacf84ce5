//! The kinds of problem, and their names in the API.

use crate::status::api::Problem;

/// Ordered by severity, the most severe first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ProblemKind {
    SourceStale,
    NotResynced,
    ReplicaUnreachable,
    ReplicaDown,
    ReplicaDiverged,
    NotTranslated,
    Rejected,
    Unacknowledged,
    UnknownProxy,
    UnknownName,
    DnsFailure,
    NoEndpoints,
    EndpointsFailing,
    ObjectError,
}

impl ProblemKind {
    const NAMES: [&str; 14] = [
        "source_stale",
        "not_reread",
        "replica_unreachable",
        "replica_down",
        "replica_diverged",
        "not_translated",
        "rejected",
        "unacknowledged",
        "unknown_proxy",
        "unknown_name",
        "dns_failure",
        "no_endpoints",
        "endpoints_failing",
        "source_fault",
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The words for a kind's name, as the commands print them.
    pub(crate) fn title(name: &str) -> String {
        match name {
            "not_reread" => "not resynced".into(),
            "source_fault" => "error in a source".into(),
            _ => name.replace('_', " "),
        }
    }

    /// The position by severity. An unknown kind, from a peer of a later release, comes last.
    pub(crate) fn rank(name: &str) -> usize {
        Self::NAMES.iter().position(|known| *known == name).unwrap_or(Self::NAMES.len())
    }

    pub(crate) fn problem(self, subject: &str, cause: impl Into<String>, fix: impl Into<String>) -> Problem {
        Problem {
            kind: self.name().into(),
            subject: subject.into(),
            cause: cause.into(),
            fix: fix.into(),
            clients: 0,
            nodes: Vec::new(),
            replicas: Vec::new(),
        }
    }
}
