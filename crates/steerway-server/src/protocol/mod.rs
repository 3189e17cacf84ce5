//! The xDS protocol for one stream, as a state machine with no socket and no clock.
#![allow(missing_docs, reason = "reached only through `internal`")]

mod ack_state;
mod blocked_updates;
mod cluster_readiness;
mod deferred_removal;
mod filter_readiness;
mod listener_handover;
mod message_log;
mod nack;
mod ordering_state;
mod rate_limit;
mod request;
mod response;
mod resumption;
mod session;
mod settings;
mod sync_status;
mod type_state;
mod unknown_names;
mod unsent_changes;
mod vhds;
mod virtual_hosts;
mod warming;

#[cfg(test)]
mod tests;

pub use self::message_log::{LoggedMessage, MessageLogEntry};
pub use self::nack::Nack;
pub use self::request::{NodeRef, RequestRef};
pub(crate) use self::response::EncodedResponse;
pub(crate) use self::session::{SessionParams, XdsSession};
pub(crate) use self::settings::SessionSettings;
pub use self::sync_status::{BehindReason, Fallback, ResourceSync, SyncStatus};
