//! The client's side of xDS, as state machines with no socket and no clock.

mod cache;
mod machine;
mod messages;
mod rotation;
mod stream;

#[cfg(test)]
mod fuzz;
#[cfg(test)]
mod tests;

pub(crate) use self::cache::{Decoder, Entry, Key, Snapshot, Status};
pub(crate) use self::machine::Machine;
pub(crate) use self::rotation::Rotation;

type Name = std::sync::Arc<str>;

pub(crate) const WILDCARD: &str = "*";
