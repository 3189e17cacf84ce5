//! The kinds of problem, and their names in the API.

use xxhash_rust::xxh3::Xxh3;

use crate::status::api::Problem;

/// Ordered by severity, the most severe first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ProblemKind {
    SourceStale,
    NotResynced,
    ReplicaUnreachable,
    ReplicaDown,
    ReplicaDiverged,
    Refused,
    Certificate,
    NotTranslated,
    RolloutHalted,
    RolloutNotStored,
    Rejected,
    Unacknowledged,
    UnknownProxy,
    UnknownName,
    DnsFailure,
    NoEndpoints,
    EndpointsFailing,
    ZoneImbalance,
    PlainText,
    ObjectError,
}

impl ProblemKind {
    pub(crate) const ALL: [Self; 20] = [
        Self::SourceStale,
        Self::NotResynced,
        Self::ReplicaUnreachable,
        Self::ReplicaDown,
        Self::ReplicaDiverged,
        Self::Refused,
        Self::Certificate,
        Self::NotTranslated,
        Self::RolloutHalted,
        Self::RolloutNotStored,
        Self::Rejected,
        Self::Unacknowledged,
        Self::UnknownProxy,
        Self::UnknownName,
        Self::DnsFailure,
        Self::NoEndpoints,
        Self::EndpointsFailing,
        Self::ZoneImbalance,
        Self::PlainText,
        Self::ObjectError,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::SourceStale => "source_stale",
            Self::NotResynced => "not_reread",
            Self::ReplicaUnreachable => "replica_unreachable",
            Self::ReplicaDown => "replica_down",
            Self::ReplicaDiverged => "replica_diverged",
            Self::Refused => "refused",
            Self::NotTranslated => "not_translated",
            Self::RolloutHalted => "rollout_halted",
            Self::RolloutNotStored => "rollout_not_stored",
            Self::Rejected => "rejected",
            Self::Unacknowledged => "unacknowledged",
            Self::UnknownProxy => "unknown_proxy",
            Self::UnknownName => "unknown_name",
            Self::DnsFailure => "dns_failure",
            Self::NoEndpoints => "no_endpoints",
            Self::EndpointsFailing => "endpoints_failing",
            Self::ZoneImbalance => "zone_imbalance",
            Self::Certificate => "mesh_certificate",
            Self::PlainText => "plain_text_caller",
            Self::ObjectError => "source_fault",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// The words for a kind's name, as the commands print them.
    pub(crate) fn title(name: &str) -> String {
        match name {
            "not_reread" => "not resynced".into(),
            "refused" => "clients refused".into(),
            "source_fault" => "error or warning in a source".into(),
            _ => name.replace('_', " "),
        }
    }

    /// The position by severity. An unknown kind, from a peer of a later release, comes last.
    pub(crate) fn rank(name: &str) -> usize {
        Self::named(name).map_or(Self::ALL.len(), |kind| kind as usize)
    }

    /// The same on every replica.
    pub(in crate::status) fn id<'a>(
        kind: &'a str,
        subject: &'a str,
        identity: impl IntoIterator<Item = &'a str>,
    ) -> String {
        let mut hasher = Xxh3::new();
        for part in [kind, subject].into_iter().chain(identity) {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part.as_bytes());
        }
        format!("{:016x}", hasher.digest())
    }

    /// Problems are the same if their kind, subject and cause are.
    pub(crate) fn problem(self, subject: &str, cause: impl Into<String>, fix: impl Into<String>) -> Problem {
        let cause = cause.into();
        self.problem_with_identity(subject, [&*cause], &*cause, fix)
    }

    /// For a cause whose text changes while it lasts: `identity` tells apart the problems of one subject.
    pub(super) fn problem_with_identity<'a>(
        self,
        subject: &'a str,
        identity: impl IntoIterator<Item = &'a str>,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Problem {
        Problem {
            id: Self::id(self.name(), subject, identity),
            kind: self.name().into(),
            subject: subject.into(),
            cause: cause.into(),
            fix: fix.into(),
            ..Default::default()
        }
    }
}
