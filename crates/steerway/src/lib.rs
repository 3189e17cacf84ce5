//! The `steerway` program. This library is not public API: use `steerway-server` to embed a server.
#![doc(hidden)]

mod admin;
mod cli;
mod control;
mod dns;
mod model;
mod source;
mod translate;

pub use cli::run;
