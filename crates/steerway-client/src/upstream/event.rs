//! Events in reaching a server, which the client and the agent count alike.

use steerway_net::ConnectError;
use tonic::Code;

use super::CallEnd;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UpstreamEvent {
    MovedOnAdvice,
    MovedOnFailure,
    RefusedAsFull,
    RefusedForIdentity,
    Unreachable,
    FailedTls,
}

impl UpstreamEvent {
    pub const ALL: [Self; 6] = [
        Self::MovedOnAdvice,
        Self::MovedOnFailure,
        Self::RefusedAsFull,
        Self::RefusedForIdentity,
        Self::Unreachable,
        Self::FailedTls,
    ];

    pub fn of_failure(failure: &ConnectError) -> Self {
        if failure.is_misconfiguration() { Self::FailedTls } else { Self::Unreachable }
    }

    pub(super) fn of_call_end(ending: &CallEnd) -> Option<Self> {
        match ending.code? {
            Code::ResourceExhausted => Some(Self::RefusedAsFull),
            Code::PermissionDenied | Code::Unauthenticated => Some(Self::RefusedForIdentity),
            _ => None,
        }
    }

    /// The name of the event's counter, without prefix or suffix, and its help text.
    pub fn counter(self) -> (&'static str, &'static str) {
        match self {
            Self::MovedOnAdvice | Self::MovedOnFailure => ("moves", "Streams that went on at another server"),
            Self::RefusedAsFull | Self::RefusedForIdentity => ("refusals", "Streams that a server refused"),
            Self::Unreachable | Self::FailedTls => {
                ("connect_failures", "Failed attempts to connect to a server")
            }
        }
    }

    /// The value of the label `reason`.
    pub fn reason(self) -> &'static str {
        match self {
            Self::MovedOnAdvice => "advised",
            Self::MovedOnFailure => "failure",
            Self::RefusedAsFull => "full",
            Self::RefusedForIdentity => "identity",
            Self::Unreachable => "unreachable",
            Self::FailedTls => "tls",
        }
    }
}
