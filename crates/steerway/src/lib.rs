//! The `steerway` program. This library is not public API: use `steerway-server` to embed a server.
#![doc(hidden)]

mod admin;
mod agent;
mod catalog;
mod cli;
mod control;
mod demo;
mod descriptors;
mod dns;
mod doctor;
#[cfg(test)]
mod golden;
mod grpc;
mod http1;
mod insight;
mod keys;
mod log;
mod machine;
mod metrics;
mod model;
mod replica;
mod servers;
mod source;
mod style;
mod tether;
mod text;
mod tls;
mod token;
mod translate;
mod users;

pub use cli::{run, simulate};
pub use machine::Simulated;
