//! The `steerway` program. This library is not public API: use `steerway-server` to embed a server.
#![doc(hidden)]

mod admin;
mod catalog;
mod cli;
mod control;
mod demo;
mod descriptors;
mod dns;
mod doctor;
#[cfg(test)]
mod golden;
mod insight;
mod metrics;
mod model;
mod replica;
mod source;
mod tls;
mod translate;

pub use cli::{run, simulate};
pub use steerway_runtime::machine::Simulated;
