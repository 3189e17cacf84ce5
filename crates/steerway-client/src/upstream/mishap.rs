//! What is counted of the way to a server, alike by the client and by the agent.

use steerway_net::ConnectError;
use tonic::Code;

use super::Ending;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    MovedOnAdvice,
    MovedOnFailure,
    RefusedAsFull,
    RefusedForIdentity,
    Unreachable,
    FailedTls,
}

impl Mishap {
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

    pub(super) fn of_ending(ending: &Ending) -> Option<Self> {
        match ending.code? {
            Code::ResourceExhausted => Some(Self::RefusedAsFull),
            Code::PermissionDenied | Code::Unauthenticated => Some(Self::RefusedForIdentity),
            _ => None,
        }
    }

    /// The name of its counter, without prefix or suffix, and the help of that.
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
