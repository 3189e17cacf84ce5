//! The statuses with which the channel fails a call.

use h2::Reason;
use steerway_net::ConnectionHealth;
use tonic::{Code, Status};

use crate::balance::InFlightGuard;
use crate::shared::SharedChannel;

/// A status that names the service, the cause, the channel's other problems and the node.
pub(super) fn failure(channel: &SharedChannel, code: Code, why: &str) -> Status {
    let problems: String =
        channel.published.problems.load().iter().take(5).map(|problem| format!("; {problem}")).collect();
    Status::new(
        code,
        format!("xds:///{}: {why}{problems} (node {:?})", channel.name, channel.client.bootstrap().node_id()),
    )
}

pub(super) fn deadline_exceeded(channel: &SharedChannel, guard: &InFlightGuard) -> Status {
    let state = if guard.connection.is_alive() { "" } else { ", which has stopped answering" };
    failure(
        channel,
        Code::DeadlineExceeded,
        &format!("the deadline passed with the call at {}{state}", guard.subchannel.label),
    )
}

/// The status for a broken stream, by gRPC's mapping of HTTP/2 errors.
pub(super) fn stream_error(channel: &SharedChannel, guard: &InFlightGuard, error: &h2::Error) -> Status {
    let reset_reason = if error.is_reset() { error.reason() } else { None };
    let code = match reset_reason {
        None | Some(Reason::REFUSED_STREAM) => Code::Unavailable,
        Some(Reason::CANCEL) => Code::Cancelled,
        Some(Reason::ENHANCE_YOUR_CALM) => Code::ResourceExhausted,
        Some(Reason::INADEQUATE_SECURITY) => Code::PermissionDenied,
        Some(_) => Code::Internal,
    };
    let cause = match guard.connection.health() {
        ConnectionHealth::Closed(cause) if error.is_io() => cause.to_string(),
        _ => error.to_string(),
    };
    failure(channel, code, &format!("{}: {cause}", guard.subchannel.label))
}
