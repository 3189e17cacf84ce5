//! Buffers, windows and socket options, for the connections of clients and of backends alike.

use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::{self as core, socket_option};
use steerway_policy::proto::uint;

pub(super) const BUFFER_BYTES: u32 = 32 << 10;
/// Envoy's default of 100 headers is soon reached by cookies, each of which is a header in HTTP/2. Their size stays limited.
pub(super) const MAX_HEADERS: u32 = 1000;

/// This window carries 10 MB/s over a round trip of 100 ms. It is also the size of a stream's buffer.
const STREAM_WINDOW: u32 = 1 << 20;
const STREAMS: u32 = 1000;
/// The largest window that HTTP/2 allows. Envoy gives a window back once half of it is read, so stalled streams cannot hold up
/// the others as long as they fill less than half.
const CONNECTION_WINDOW: u32 = i32::MAX as u32;
const _: () = assert!(STREAMS * STREAM_WINDOW < CONNECTION_WINDOW / 2);

// Linux's numbers. They are for the machine that Envoy runs on, which need not be like this one.
const SOL_SOCKET: i64 = 1;
const SO_KEEPALIVE: i64 = 9;
const SO_PRIORITY: i64 = 12;
const IPPROTO_TCP: i64 = 6;
const TCP_KEEPIDLE: i64 = 4;
const TCP_KEEPINTVL: i64 = 5;
const TCP_KEEPCNT: i64 = 6;
const TCP_USER_TIMEOUT: i64 = 18;

pub(super) fn http2() -> core::Http2ProtocolOptions {
    core::Http2ProtocolOptions {
        max_concurrent_streams: uint(STREAMS),
        initial_stream_window_size: uint(STREAM_WINDOW),
        initial_connection_window_size: uint(CONNECTION_WINDOW),
        ..Default::default()
    }
}

/// Ends a connection whose data stays unacknowledged for this long. Keepalive does nothing while there is any.
pub(super) fn user_timeout(timeout: Duration) -> core::SocketOption {
    option(IPPROTO_TCP, TCP_USER_TIMEOUT, timeout.as_millis() as i64)
}

pub(super) fn priority(value: u32) -> core::SocketOption {
    option(SOL_SOCKET, SO_PRIORITY, value.into())
}

/// A dead client is noticed in 90 s, and a load balancer that drops a connection after a quiet minute keeps it.
/// The listener's own `tcp_keepalive` is unknown to Envoy 1.36.
pub(super) fn listener_keepalive() -> Vec<core::SocketOption> {
    vec![
        option(SOL_SOCKET, SO_KEEPALIVE, 1),
        option(IPPROTO_TCP, TCP_KEEPIDLE, 45),
        option(IPPROTO_TCP, TCP_KEEPINTVL, 9),
        option(IPPROTO_TCP, TCP_KEEPCNT, 5),
    ]
}

fn option(level: i64, name: i64, value: i64) -> core::SocketOption {
    core::SocketOption {
        level,
        name,
        value: Some(socket_option::Value::IntValue(value)),
        ..Default::default()
    }
}
