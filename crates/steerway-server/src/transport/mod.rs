//! Runs sessions over HTTP/2.
//!
//! A stream has two halves. Its response body builds each response at the moment it can be written.
//! A stalled body is not polled, so a job beside it reads the requests and keeps the deadlines.

mod buffer;
mod call;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod connection;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod end_reason;
mod handshake_limiter;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod health_reports;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod inbound;
mod inline_waker;
mod listener;
mod member_reports;
mod outbound;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod port;
mod server_state;
mod services;
mod shared_stream;
mod socket;
mod stream;

pub use self::connection::ConnectionId;
pub(crate) use self::connection::DownstreamConnection;
pub use self::end_reason::{CLOSED_STREAM, REBALANCED, is_normal_end};
pub use self::health_reports::ReceivedReport;
pub use self::inbound::Inbound;
pub(crate) use self::listener::{drain, serve};
pub use self::port::{Handshake, PeerIdentity, ServerPort};
pub(crate) use self::server_state::{Authorizer, ServerState, ViewSelector};
pub(crate) use self::services::discovery_routes;
pub(crate) use self::shared_stream::SharedStream;
