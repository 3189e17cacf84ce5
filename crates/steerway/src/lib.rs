//! The `steerway` program. This library is not public API: use `steerway-server` to embed a server.
#![doc(hidden)]

mod admin;
mod cli;
mod control;
mod descriptors;
mod dns;
mod model;
mod source;
mod text;
mod translate;

pub use cli::run;
