//! An HTTP/2 client connection that tracks whether its peer is alive.

mod frames;
mod monitored_io;
mod shared;
mod task;

use std::io;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::task::Poll;

use bytes::Bytes;
use futures_util::task::AtomicWaker;
use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};
use http::uri::Scheme;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use self::frames::FrameScanner;
use self::monitored_io::MonitoredIo;
pub use self::shared::ConnectionHealth;
pub(crate) use self::shared::PingInterval;
use self::shared::{ConnectionState, STREAM_WINDOW};
use self::task::ConnectionTask;
pub(crate) use self::task::Keepalive;
pub use self::task::{GRACEFUL_GOAWAY, RUNTIME_SHUTDOWN};
use super::error::{ConnectError, ConnectErrorKind, ConnectStage};
use super::socket::Io;
use super::target::PeerAddress;

/// Large, so that unread streams block no other. Each stream's own window bounds memory.
const CONNECTION_WINDOW: u32 = 1 << 30;
const MAX_HEADER_BYTES: u32 = 64 << 10;

/// When the last clone is dropped, the streams in flight finish and then the connection closes.
#[derive(Debug, Clone)]
pub struct Http2Connection(Arc<ConnectionHandle>);

#[derive(Debug)]
struct ConnectionHandle {
    address: PeerAddress,
    is_secure: bool,
    sender: SendRequest<Bytes>,
    shared: Arc<ConnectionState>,
}

impl Drop for ConnectionHandle {
    fn drop(&mut self) {
        self.shared.released.store(true, Relaxed);
        self.shared.waker.wake();
    }
}

impl Http2Connection {
    /// Returns once the peer has spoken HTTP/2: a socket that merely accepts proves nothing.
    pub(super) async fn establish(
        io: Box<dyn Io>,
        address: PeerAddress,
        is_secure: bool,
        keepalive: Keepalive,
    ) -> io::Result<Self> {
        let shared = Arc::new(ConnectionState {
            health: watch::Sender::new(ConnectionHealth::Alive),
            alive: true.into(),
            has_read: false.into(),
            highest_stream_read: 0.into(),
            has_settings_ack: false.into(),
            requested: false.into(),
            streams_opened: 0.into(),
            hinted: false.into(),
            released: false.into(),
            waker: AtomicWaker::new(),
            slots: Arc::new(Semaphore::new(0)),
        });
        let first_read: Arc<OnceLock<ConnectError>> = Arc::default();
        let no_http2 = |cause: String| {
            let unknown = || ConnectError {
                stage: ConnectStage::Http2,
                kind: ConnectErrorKind::Other,
                cause: format!("no HTTP/2 answer: {cause}"),
            };
            io::Error::other(first_read.get().cloned().unwrap_or_else(unknown))
        };
        let (sender, mut h2) = h2::client::Builder::new()
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(MAX_HEADER_BYTES)
            // h2 would close the connection for many small messages that are unread, or were for cancelled calls.
            .data_frame_budget(usize::MAX)
            .enable_push(false)
            .handshake(MonitoredIo {
                io,
                frames: FrameScanner::default(),
                shared: shared.clone(),
                first_read: Some(Arc::clone(&first_read)),
            })
            .await
            .map_err(|error| no_http2(error.to_string()))?;
        std::future::poll_fn(|cx| match Pin::new(&mut h2).poll(cx) {
            Poll::Ready(Err(error)) if error.is_library() => {
                Poll::Ready(Err(no_http2("it sent data that is not HTTP/2".into())))
            }
            Poll::Ready(ended) => {
                let cause =
                    ended.map_or_else(|error| error.to_string(), |()| "it closed the connection".into());
                Poll::Ready(Err(no_http2(cause)))
            }
            Poll::Pending if shared.has_read.load(Relaxed) => Poll::Ready(Ok(())),
            Poll::Pending => Poll::Pending,
        })
        .await?;

        tokio::spawn(ConnectionTask::new(h2, sender.clone(), shared.clone(), keepalive));
        Ok(Self(Arc::new(ConnectionHandle { address, is_secure, sender, shared })))
    }

    pub fn address(&self) -> &PeerAddress {
        &self.0.address
    }

    pub fn scheme(&self) -> Scheme {
        if self.0.is_secure { Scheme::HTTPS } else { Scheme::HTTP }
    }

    /// Whether the connection takes new calls.
    pub fn is_alive(&self) -> bool {
        self.0.shared.alive.load(Relaxed)
    }

    pub fn health(&self) -> ConnectionHealth {
        self.0.shared.health.borrow().clone()
    }

    pub fn watch_health(&self) -> watch::Receiver<ConnectionHealth> {
        self.0.shared.health.subscribe()
    }

    /// Waits until the health is no longer `known`.
    pub async fn health_other_than(&self, known: &ConnectionHealth) -> ConnectionHealth {
        let mut health = self.0.shared.health.subscribe();
        health
            .wait_for(|health| health != known)
            .await
            .map_or_else(|_| self.health(), |health| health.clone())
    }

    /// Waits until the peer is unresponsive, or the connection is closed.
    pub async fn failed(&self) {
        let mut health = self.health();
        while matches!(health, ConnectionHealth::Alive | ConnectionHealth::Lagging) {
            health = self.health_other_than(&health).await;
        }
    }

    pub fn has_free_slot(&self) -> bool {
        self.0.shared.slots.available_permits() > 0
    }

    /// Waits for room under the peer's `MAX_CONCURRENT_STREAMS`, or gives `None` if the connection fails meanwhile. A
    /// request that waits here, unlike one queued in h2, is known not to have been sent.
    pub async fn slot(&self) -> Option<OwnedSemaphorePermit> {
        let slots = &self.0.shared.slots;
        if let Ok(slot) = slots.clone().try_acquire_owned() {
            return Some(slot);
        }
        Box::pin(async {
            tokio::select! {
                biased;
                () = self.failed() => None,
                slot = slots.clone().acquire_owned() => slot.ok(),
            }
        })
        .await
    }

    /// An error means that nothing was sent.
    pub fn open(&self, head: http::Request<()>) -> Result<(ResponseFuture, SendStream<Bytes>), h2::Error> {
        self.expect_answer();
        self.0.shared.streams_opened.fetch_add(1, Relaxed);
        self.0.sender.clone().send_request(head, false)
    }

    /// Starts the probe timer. Call it before sending a request; the send itself wakes the task.
    pub fn expect_answer(&self) {
        self.0.shared.requested.store(true, Relaxed);
    }

    /// Probes the peer soon, because something else suggests that the network has changed.
    pub fn check(&self) {
        self.0.shared.hinted.store(true, Relaxed);
        self.0.shared.waker.wake();
    }
}
