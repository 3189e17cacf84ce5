//! The client's side of xDS, as state machines with no socket and no clock.

mod cache;
mod machine;
mod messages;
mod selector;
mod stream;

#[cfg(test)]
mod fuzz;
#[cfg(test)]
mod tests;

pub(crate) use self::cache::{CachedResource, Decoder, ResourceStatus, WatchKey, WatchSnapshot};
pub(crate) use self::machine::AdsStateMachine;
pub(crate) use self::selector::ReplicaSelector;

pub(crate) const WILDCARD: &str = "*";
