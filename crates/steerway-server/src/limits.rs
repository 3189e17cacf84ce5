//! What one client may ask of the server. `docs/protocol.md` lists these for users.

use std::time::Duration;

use tonic::Status;

pub(crate) const REQUEST_BYTES: usize = 64 << 20;
/// Of a request to health or reflection, whose buffers are outside the budget below.
pub(crate) const SMALL_REQUEST_BYTES: usize = 4 << 10;
/// For the requests that are being received or wait their turn: of the whole process, and of one connection.
pub(crate) const BUFFERED_BYTES: usize = 128 << 20;
pub(crate) const BUFFERED_BYTES_PER_CONNECTION: usize = 72 << 20;
/// For names that nothing is served under: what each connection has to itself, what it may have in all, and what
/// all connections share beyond their own.
pub(crate) const UNKNOWN_BYTES_RESERVED: usize = 1 << 20;
pub(crate) const UNKNOWN_BYTES_PER_CONNECTION: usize = 96 << 20;
pub(crate) const UNKNOWN_BYTES_SHARED: usize = 128 << 20;
/// What such a name costs beside its text: one that is subscribed to, and one that a client says it holds.
pub(crate) const SUBSCRIBED_NAME_BYTES: usize = 512;
pub(crate) const HELD_NAME_BYTES: usize = 64;
pub(crate) const HEADER_BYTES: u32 = 16 << 10;
/// What a client may send ahead of what has been read.
pub(crate) const RECEIVE_WINDOW: u32 = 1 << 20;
/// The most that protobuf parsers read.
pub(crate) const RESPONSE_BYTES: usize = i32::MAX as usize;
pub const NAMES_PER_TYPE: usize = 500_000;
/// Of a resource's name, a type URL, and each text of a node that is kept.
pub(crate) const NAME_BYTES: usize = 2048;
/// With its metadata. Envoy's, which lists its extensions, has about 50 KiB.
pub(crate) const NODE_BYTES: usize = 1 << 20;
/// Of those that answer no response. gRPC sends one for each name that it comes to need.
pub(crate) const REQUESTS_A_SECOND: u32 = 1000;
pub(crate) const REQUESTS_AT_ONCE: u32 = 100_000;
pub const TYPES_PER_STREAM: usize = 64;
/// A longer reason for a rejection is cut, not refused.
pub(crate) const REJECTION_BYTES: usize = 4096;
/// Without ADS, Envoy opens a stream for each cluster, and more connections when it needs them.
pub(crate) const STREAMS_PER_CONNECTION: u32 = 10_000;

/// For a connection to open a stream, and for a stream to send its first request.
pub const FIRST_REQUEST: Duration = Duration::from_secs(30);
pub(crate) const HANDSHAKE: Duration = Duration::from_secs(10);
/// One more closes the oldest, so that those who never finish cannot keep anyone out.
pub(crate) const HANDSHAKES_AT_ONCE: usize = 4096;
pub(crate) const AUTHORIZATION: Duration = Duration::from_secs(10);
/// For a client to take any more of a response.
pub(crate) const STALL: Duration = Duration::from_secs(30);
pub(crate) const PING_INTERVAL: Duration = Duration::from_secs(10);
/// Long enough for an Envoy whose main thread is applying a large configuration.
pub(crate) const PING_TIMEOUT: Duration = Duration::from_secs(20);

/// Streams that may be in their first exchange at once, and how long each keeps its turn at most.
pub(crate) const FIRST_SYNCS: usize = 256;
pub(crate) const FIRST_SYNC_TURN: Duration = Duration::from_millis(250);

pub fn too_many_names() -> Status {
    Status::invalid_argument(format!("a stream may ask for at most {NAMES_PER_TYPE} names of one type"))
}

pub fn too_many_types() -> Status {
    Status::invalid_argument(format!("a stream may ask for at most {TYPES_PER_STREAM} types"))
}
