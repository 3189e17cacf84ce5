//! Staged rollouts: a change of a proxy goes to some of its Envoys first, and halts if they do worse than the others.
//! Nothing here has a socket or a clock. This is not public API.

mod config;
mod desired;
mod evidence;
mod proxy;
mod report;
mod rollouts;
mod state;
mod status;
#[cfg(test)]
mod tests;
mod unstaged;

pub use self::desired::Ir;
pub use self::evidence::{Answer, Outcome, Recorder};
pub use self::report::{EnvoyReport, Fleet, ProxyReport, ReplicaReport};
pub use self::rollouts::{Command, Environment, Rollouts};
pub use self::state::{Revision, Revisions, StoredState};
pub use self::status::{AnswerCounts, EventKind, RolloutEvent, RolloutPhase, RolloutStatus};
