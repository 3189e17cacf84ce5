//! Envoy's own messages, written in YAML or JSON.
//!
//! They are read against Envoy's descriptors value by value, so that each error has its line.

mod message;
mod patch;
mod rules;

pub use self::message::{URL_PREFIX, typed_message};
pub use self::patch::MessagePatch;
