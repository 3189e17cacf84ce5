//! The reasons for which a stream ends normally, and how they are told from failures.

use std::error::Error;
use std::io::{self, ErrorKind};

use h2::Reason;
use tonic::Status;

pub(super) const CLOSED_CONNECTION: &str = "the client closed the connection";
pub const CLOSED_STREAM: &str = "the client closed the stream";
pub(super) const SHUTTING_DOWN: &str = "this replica is shutting down: connect again";
pub const REBALANCED: &str = "another replica can serve you better: connect again";

/// Whether a stream that ended for this reason needs no attention.
pub fn is_normal_end(reason: &str) -> bool {
    [CLOSED_CONNECTION, CLOSED_STREAM, SHUTTING_DOWN, REBALANCED].contains(&reason)
}

/// The status of a stream whose request body has failed.
pub(super) fn of_body_error(error: &(dyn Error + 'static)) -> Status {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    let http2 = cause.downcast_ref::<h2::Error>();
    // h2 reports the end of the socket as a broken pipe. A process that exits with unread data sends a reset.
    if let Some(io) = cause.downcast_ref::<io::Error>().or(http2.and_then(h2::Error::get_io))
        && matches!(io.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset | ErrorKind::UnexpectedEof)
    {
        return Status::unavailable(CLOSED_CONNECTION);
    }
    if let Some(http2) = http2
        && http2.is_remote()
        && matches!(http2.reason(), Some(Reason::NO_ERROR | Reason::CANCEL))
    {
        return Status::unavailable(if http2.is_go_away() { CLOSED_CONNECTION } else { CLOSED_STREAM });
    }
    // Envoy ends a subscription that it no longer needs with this code.
    if let Some(http2) = http2
        && http2.is_remote()
        && http2.is_reset()
        && http2.reason() == Some(Reason::INTERNAL_ERROR)
    {
        return Status::unavailable(CLOSED_STREAM);
    }
    Status::unavailable(format!("the connection failed: {cause}"))
}
