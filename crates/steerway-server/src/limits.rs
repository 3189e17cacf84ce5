//! What one client may ask of the server. `docs/protocol.md` lists these for users.

use std::time::Duration;

use tonic::{Code, Status};

pub(crate) const REQUEST_BYTES: usize = 64 << 20;
/// The size of a health or reflection request, whose buffers are outside the budget below.
pub(crate) const SMALL_REQUEST_BYTES: usize = 4 << 10;
/// The buffers of requests that are being received or are queued: for the whole process, and for one connection.
pub(crate) const BUFFERED_BYTES: usize = 128 << 20;
pub(crate) const BUFFERED_BYTES_PER_CONNECTION: usize = 72 << 20;
/// The memory for unknown names: what each connection has reserved, its maximum, and what all connections share beyond
/// their reserves.
pub(crate) const UNKNOWN_BYTES_RESERVED: usize = 1 << 20;
pub(crate) const UNKNOWN_BYTES_PER_CONNECTION: usize = 96 << 20;
pub(crate) const UNKNOWN_BYTES_SHARED: usize = 128 << 20;
/// The overhead of an unknown name: in a subscription, and in `initial_resource_versions`.
pub(crate) const SUBSCRIBED_NAME_BYTES: usize = 512;
pub(crate) const HELD_NAME_BYTES: usize = 64;
pub(crate) const HEADER_BYTES: u32 = 16 << 10;
/// The HTTP/2 window: what a client may send ahead of what has been read.
pub(crate) const RECEIVE_WINDOW: u32 = 1 << 20;
/// The most that protobuf parsers read.
pub(crate) const RESPONSE_BYTES: usize = i32::MAX as usize;
pub const NAMES_PER_TYPE: usize = 500_000;
/// The length of a resource's name, a type URL, and each field of a node that is kept.
pub(crate) const NAME_BYTES: usize = 2048;
/// The size of a node, with its metadata. Envoy's, which lists its extensions, has about 50 KiB.
pub(crate) const NODE_BYTES: usize = 1 << 20;
/// The rate of requests that are neither ACKs nor NACKs. gRPC sends one for each name that it comes to need.
pub(crate) const REQUESTS_PER_SECOND: u32 = 1000;
pub(crate) const REQUEST_BURST: u32 = 100_000;
pub const TYPES_PER_STREAM: usize = 64;
/// A longer reason of a NACK is truncated, not refused.
pub(crate) const REJECTION_BYTES: usize = 4096;
/// Without ADS, Envoy opens a stream for each cluster, and more connections when it needs them.
pub(crate) const STREAMS_PER_CONNECTION: u32 = 10_000;

/// The timeout for a connection to open a stream, and for a stream to send its first request.
pub const FIRST_REQUEST: Duration = Duration::from_secs(30);
pub(crate) const HANDSHAKE: Duration = Duration::from_secs(10);
/// One more handshake closes the oldest, so that peers that never finish cannot keep others out.
pub(crate) const CONCURRENT_HANDSHAKES: usize = 4096;
pub(crate) const AUTHORIZATION: Duration = Duration::from_secs(10);
/// The timeout for a client to read more of a response.
pub(crate) const STALL: Duration = Duration::from_secs(30);
pub(crate) const PING_INTERVAL: Duration = Duration::from_secs(10);
/// Long enough for an Envoy whose main thread is applying a large configuration.
pub(crate) const PING_TIMEOUT: Duration = Duration::from_secs(20);

/// How many streams may be in their initial sync at once, and how long each keeps its permit at most.
pub(crate) const CONCURRENT_INITIAL_SYNCS: usize = 256;
pub(crate) const INITIAL_SYNC_PERMIT: Duration = Duration::from_millis(250);

/// Whether the server ends a stream with this status for an invalid request, or at a limit.
pub fn is_refused_request(status: &Status) -> bool {
    matches!(
        status.code(),
        Code::InvalidArgument | Code::OutOfRange | Code::ResourceExhausted | Code::Unimplemented
    )
}

pub fn too_many_names() -> Status {
    Status::invalid_argument(format!("a stream may ask for at most {NAMES_PER_TYPE} names of one type"))
}

pub fn too_many_types() -> Status {
    Status::invalid_argument(format!("a stream may ask for at most {TYPES_PER_STREAM} types"))
}
