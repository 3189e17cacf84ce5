//! The `steerway` program. This library is not public API: use `steerway-server` to embed a server.
#![doc(hidden)]

mod admin;
mod cli;
mod config_state;
mod control;
mod demo;
mod dns;
mod doctor;
mod load;
mod mesh;
mod metrics;
mod replica;
mod rollout;
mod status;
mod tls;

pub use cli::{run, run_agent, simulate};
pub use steerway_runtime::platform::SimulatedPlatform;
