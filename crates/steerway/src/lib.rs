//! The `steerway` program. This library is not public API: use `steerway-server` to embed a server.
#![doc(hidden)]

mod admin;
mod agent;
mod catalog;
mod cli;
mod control;
mod descriptors;
mod dns;
mod doctor;
mod grpc;
mod insight;
mod model;
mod replica;
mod servers;
mod source;
mod text;
mod tls;
mod translate;

pub use cli::run;
