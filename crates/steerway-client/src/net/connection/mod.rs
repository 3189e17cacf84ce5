//! One HTTP/2 connection, as those who make calls on it see it.

mod listening;
mod task;

use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use futures_util::task::AtomicWaker;
use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};
use http::uri::Scheme;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use self::listening::Listening;
use self::task::Task;
use super::failure::{Failure, Fault, Step};
use super::monitor::Liveness;
use super::network::Io;
use super::target::Address;

const STREAM_WINDOW: u32 = 2 << 20;
/// So that streams which are not read hold up no other. Each has its own bound.
const CONNECTION_WINDOW: u32 = 1 << 30;
const MAX_HEADER_BYTES: u32 = 64 << 10;

#[derive(Debug, Clone, PartialEq)]
pub enum Health {
    Alive,
    /// It has not answered a probe.
    Doubtful,
    /// It takes no new streams. Those under way may still finish.
    Closed(Arc<str>),
}

/// When the last clone is dropped, the streams under way finish and then the connection closes.
#[derive(Debug, Clone)]
pub struct Connection(Arc<Handle>);

#[derive(Debug)]
struct Handle {
    address: Address,
    is_secure: bool,
    sender: SendRequest<Bytes>,
    shared: Arc<Shared>,
}

#[derive(Debug)]
struct Shared {
    health: watch::Sender<Health>,
    /// Whether `health` is `Alive`, for a pick to read without a lock.
    alive: AtomicBool,
    heard: AtomicBool,
    requested: AtomicBool,
    streams_opened: AtomicU32,
    hinted: AtomicBool,
    released: AtomicBool,
    waker: AtomicWaker,
    /// As many as the peer allows streams.
    slots: Arc<Semaphore>,
}

impl Shared {
    fn report(&self, health: Health) {
        self.alive.store(health == Health::Alive, Relaxed);
        self.health.send_replace(health);
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.shared.released.store(true, Relaxed);
        self.shared.waker.wake();
    }
}

/// The seconds between two PINGs, kept across the connections to one peer. Zero is never.
pub(super) type PingInterval = Arc<AtomicU64>;

impl Connection {
    /// Returns once the peer has spoken HTTP/2: a socket that merely accepts proves nothing.
    /// `limits` come with the time that the socket took to connect.
    pub(super) async fn establish(
        io: Box<dyn Io>,
        address: Address,
        is_secure: bool,
        limits: (Liveness, Duration),
        ping_interval: PingInterval,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            health: watch::Sender::new(Health::Alive),
            alive: true.into(),
            heard: false.into(),
            requested: false.into(),
            streams_opened: 0.into(),
            hinted: false.into(),
            released: false.into(),
            waker: AtomicWaker::new(),
            slots: Arc::new(Semaphore::new(0)),
        });
        let greeting: Arc<OnceLock<Failure>> = Arc::default();
        let no_http2 = |cause: String| {
            let unknown = || Failure {
                step: Step::Http2,
                fault: Fault::Other,
                cause: format!("no HTTP/2 answer: {cause}"),
            };
            io::Error::other(greeting.get().cloned().unwrap_or_else(unknown))
        };
        let (sender, mut h2) = h2::client::Builder::new()
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(MAX_HEADER_BYTES)
            // h2 would close the connection for many small messages that are unread, or were for cancelled calls.
            .data_frame_budget(usize::MAX)
            .enable_push(false)
            .handshake(Listening { io, shared: shared.clone(), greeting: Some(Arc::clone(&greeting)) })
            .await
            .map_err(|error| no_http2(error.to_string()))?;
        std::future::poll_fn(|cx| match Pin::new(&mut h2).poll(cx) {
            Poll::Ready(Err(error)) if error.is_library() => {
                Poll::Ready(Err(no_http2("it speaks something else".into())))
            }
            Poll::Ready(ended) => {
                let cause = ended.map_or_else(|error| error.to_string(), |()| "it hung up".into());
                Poll::Ready(Err(no_http2(cause)))
            }
            Poll::Pending if shared.heard.load(Relaxed) => Poll::Ready(Ok(())),
            Poll::Pending => Poll::Pending,
        })
        .await?;

        let handle = Handle { address, is_secure, sender, shared };
        tokio::spawn(Task::new(h2, &handle, limits, ping_interval));
        Ok(Self(Arc::new(handle)))
    }

    pub fn address(&self) -> &Address {
        &self.0.address
    }

    pub fn scheme(&self) -> Scheme {
        if self.0.is_secure { Scheme::HTTPS } else { Scheme::HTTP }
    }

    pub fn is_alive(&self) -> bool {
        self.0.shared.alive.load(Relaxed)
    }

    pub fn health(&self) -> Health {
        self.0.shared.health.borrow().clone()
    }

    /// Waits until the health is no longer `known`.
    pub async fn health_other_than(&self, known: &Health) -> Health {
        let mut health = self.0.shared.health.subscribe();
        health
            .wait_for(|health| health != known)
            .await
            .map_or_else(|_| self.health(), |health| health.clone())
    }

    pub fn has_free_slot(&self) -> bool {
        self.0.shared.slots.available_permits() > 0
    }

    /// Waits for the peer's limit of streams, or gives `None` if the connection fails meanwhile. A
    /// request that waits here, unlike one queued in h2, is known not to have been sent.
    pub async fn slot(&self) -> Option<OwnedSemaphorePermit> {
        let slots = &self.0.shared.slots;
        if let Ok(slot) = slots.clone().try_acquire_owned() {
            return Some(slot);
        }
        Box::pin(async {
            tokio::select! {
                biased;
                _ = self.health_other_than(&Health::Alive) => None,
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

    /// Call it before sending what the peer should react to. The send itself wakes the task.
    pub(crate) fn expect_answer(&self) {
        self.0.shared.requested.store(true, Relaxed);
    }

    /// Has the peer probed soon, because something else suggests that the network has changed.
    pub fn check(&self) {
        self.0.shared.hinted.store(true, Relaxed);
        self.0.shared.waker.wake();
    }
}
