//! Runs sessions over HTTP/2.
//!
//! A stream has two halves. Its response body builds each response at the moment it can be written.
//! A stalled body is not polled, so a job beside it reads the requests and keeps the deadlines.

mod buffer;
mod call;
mod connection;
mod gate;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod inbound;
mod link;
mod listener;
mod lobby;
mod outbound;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod port;
mod services;
mod stream;

pub(crate) use self::connection::Connection;
pub use self::inbound::{ConnectionId, Inbound};
pub(crate) use self::link::Link;
pub(crate) use self::listener::{drain, serve};
pub use self::port::{Handshake, Peer, Port};
pub(crate) use self::services::discovery_routes;
