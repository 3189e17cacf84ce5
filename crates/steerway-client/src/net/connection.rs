//! One HTTP/2 connection, and the task that drives and watches it.
//!
//! gRPC servers hang up on a client that pings more than once in five minutes. So a probe is a PING
//! only that often, and otherwise a SETTINGS frame that changes nothing, which must be acknowledged too.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bytes::Bytes;
use futures_util::task::AtomicWaker;
use h2::client::{ResponseFuture, SendRequest};
use h2::{Ping, PingPong, SendStream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{Instant, Sleep};

use super::dial::Address;
use super::monitor::{Liveness, Monitor, Verdict};

const STREAM_WINDOW: u32 = 2 << 20;
const CONNECTION_WINDOW: u32 = 8 << 20;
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

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// The seconds between two PINGs, kept across the connections to one peer. Zero is never.
pub(super) type PingInterval = Arc<AtomicU64>;

impl Connection {
    /// Returns once the peer has spoken HTTP/2: a socket that merely accepts proves nothing.
    pub(super) async fn establish(
        io: Box<dyn Io>,
        address: Address,
        (liveness, round_trip): (Liveness, Duration),
        ping_interval: PingInterval,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            health: watch::Sender::new(Health::Alive),
            alive: true.into(),
            heard: false.into(),
            requested: false.into(),
            hinted: false.into(),
            released: false.into(),
            waker: AtomicWaker::new(),
            slots: Arc::new(Semaphore::new(0)),
        });
        let no_http2 = |cause: String| io::Error::other(format!("no HTTP/2 answer: {cause}"));
        let (sender, mut h2) = h2::client::Builder::new()
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(MAX_HEADER_BYTES)
            .enable_push(false)
            .handshake(Listening { io, shared: shared.clone() })
            .await
            .map_err(|error| no_http2(error.to_string()))?;
        let mut pings = h2.ping_pong();
        std::future::poll_fn(|cx| match Pin::new(&mut h2).poll(cx) {
            Poll::Ready(Err(error)) if error.is_library() => {
                Poll::Ready(Err(no_http2("it speaks something else; does it expect TLS?".into())))
            }
            Poll::Ready(ended) => {
                Poll::Ready(Err(no_http2(ended.map_or_else(|e| e.to_string(), |()| "it hung up".into()))))
            }
            Poll::Pending if shared.heard.load(Relaxed) => Poll::Ready(Ok(())),
            Poll::Pending => Poll::Pending,
        })
        .await?;

        let now = Instant::now();
        pings.take_if(|_| ping_interval.load(Relaxed) == 0);
        let mut task = Task {
            slots_granted: 0,
            h2,
            sender: Some(sender.clone()),
            monitor: Monitor::new(liveness, round_trip, now.into_std()),
            timer: Box::pin(tokio::time::sleep_until(now)),
            shared: shared.clone(),
            fatal: liveness.fatal,
            pings,
            ping_interval,
            last_ping: now,
        };
        task.follow_stream_limit();
        tokio::spawn(task);
        Ok(Self(Arc::new(Handle { address, sender, shared })))
    }

    pub fn address(&self) -> &Address {
        &self.0.address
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
        self.0.sender.clone().send_request(head, false)
    }

    /// Call it before sending what the peer should react to. The send itself wakes the task.
    pub fn expect_answer(&self) {
        self.0.shared.requested.store(true, Relaxed);
    }

    /// Has the peer probed soon, because something else suggests that the network has changed.
    pub fn check(&self) {
        self.0.shared.hinted.store(true, Relaxed);
        self.0.shared.waker.wake();
    }
}

struct Task {
    h2: h2::client::Connection<Listening, Bytes>,
    /// Tells of a GOAWAY. It is given up with the last handle, or the connection would never close.
    sender: Option<SendRequest<Bytes>>,
    monitor: Monitor,
    timer: Pin<Box<Sleep>>,
    shared: Arc<Shared>,
    fatal: Duration,
    pings: Option<PingPong>,
    ping_interval: PingInterval,
    last_ping: Instant,
    slots_granted: usize,
}

impl Task {
    fn follow_stream_limit(&mut self) {
        let limit = self.h2.max_concurrent_send_streams().min(Semaphore::MAX_PERMITS);
        if limit > self.slots_granted {
            self.shared.slots.add_permits(limit - std::mem::replace(&mut self.slots_granted, limit));
        } else if limit < self.slots_granted {
            self.slots_granted -= self.shared.slots.forget_permits(self.slots_granted - limit);
        }
    }

    fn probe(&mut self, now: Instant) {
        let ping_is_due = now - self.last_ping >= Duration::from_secs(self.ping_interval.load(Relaxed));
        let sent = match self.pings.as_mut().filter(|_| ping_is_due) {
            Some(pings) => {
                self.last_ping = now;
                // Clears the last pong, which the monitor has seen as bytes.
                drop(pings.poll_pong(&mut Context::from_waker(Waker::noop())));
                pings.send_ping(Ping::opaque())
            }
            None => self.h2.set_initial_window_size(STREAM_WINDOW),
        };
        if let Err(error) = sent {
            tracing::trace!(%error, "an earlier probe is still under way, and its answer will do");
        }
    }

    fn end(&mut self, error: &h2::Error) {
        let is_graceful = error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR);
        let reason = if is_graceful { "the peer sent GOAWAY".into() } else { error.to_string() };
        let is_news = !matches!(*self.shared.health.borrow(), Health::Closed(_));
        if is_news
            && error.reason() == Some(h2::Reason::ENHANCE_YOUR_CALM)
            && reason.contains("too_many_pings")
        {
            // gRFC A8.
            let seconds = self.ping_interval.load(Relaxed).saturating_mul(2);
            self.ping_interval.store(seconds, Relaxed);
            tracing::warn!(seconds, "the peer says too_many_pings, so the interval between them is doubled");
        }
        self.sender = None;
        self.shared.report(Health::Closed(reason.into()));
    }
}

impl Future for Task {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let this = &mut *self;
        this.shared.waker.register(cx.waker());
        loop {
            if this.shared.released.load(Relaxed) {
                this.sender = None;
            }
            if let Poll::Ready(ended) = Pin::new(&mut this.h2).poll(cx) {
                if let Err(error) = ended {
                    this.end(&error);
                }
                return Poll::Ready(());
            }

            let now = Instant::now();
            if this.shared.heard.swap(false, Relaxed) {
                this.monitor.handle_bytes(now.into_std());
                this.follow_stream_limit();
                if let Some(Poll::Ready(Err(going_away))) =
                    this.sender.as_mut().map(|sender| sender.poll_ready(cx))
                {
                    this.end(&going_away);
                }
            }
            if this.shared.requested.swap(false, Relaxed) {
                this.monitor.handle_request(now.into_std());
            }
            if this.shared.hinted.swap(false, Relaxed) {
                this.monitor.handle_hint();
            }

            let (verdict, next) = this.monitor.poll(now.into_std());
            match verdict {
                Verdict::Probe => {
                    this.probe(now);
                    continue;
                }
                Verdict::Dead => {
                    this.shared.report(Health::Closed(format!("no answer for {:?}", this.fatal).into()));
                    return Poll::Ready(());
                }
                _ if this.sender.is_none()
                    || this.shared.alive.load(Relaxed) == (verdict == Verdict::Alive) => {}
                Verdict::Alive => this.shared.report(Health::Alive),
                Verdict::Doubtful => this.shared.report(Health::Doubtful),
            }
            // A timer that is too early only costs a poll, where moving it would cost every call.
            let next = Instant::from_std(next);
            if this.timer.deadline() > next || this.timer.deadline() <= now {
                this.timer.as_mut().reset(next);
            }
            if this.timer.as_mut().poll(cx).is_pending() {
                return Poll::Pending;
            }
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if !matches!(*self.shared.health.borrow(), Health::Closed(_)) {
            self.shared.report(Health::Closed("the peer closed the connection".into()));
        }
    }
}

/// Notes that bytes have arrived.
struct Listening {
    io: Box<dyn Io>,
    shared: Arc<Shared>,
}

impl AsyncRead for Listening {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let outcome = Pin::new(&mut self.io).poll_read(cx, buffer);
        if buffer.filled().len() > before {
            self.shared.heard.store(true, Relaxed);
        }
        outcome
    }
}

impl AsyncWrite for Listening {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

    use super::*;

    const SETTINGS: u8 = 4;
    const PING: u8 = 6;

    /// Acknowledges probes up to the first PING, and returns how many came before it.
    async fn answer_until_ping(server: &mut DuplexStream) -> usize {
        let mut probes = 0;
        loop {
            let mut head = [0; 9];
            server.read_exact(&mut head).await.unwrap();
            server.read_exact(&mut vec![0; head[2].into()]).await.unwrap();
            match (head[3], head[4]) {
                (PING, 0) => return probes,
                (SETTINGS, 0) => server.write_all(&[0, 0, 0, SETTINGS, 1, 0, 0, 0, 0]).await.unwrap(),
                _ => continue,
            }
            probes += 1;
        }
    }

    #[tokio::test(start_paused = true)]
    async fn pings_are_rare_and_become_rarer_if_the_server_objects() {
        let interval = Arc::new(AtomicU64::new(305));
        for earliest in [305, 610] {
            let ((client, mut server), start) = (tokio::io::duplex(4096), Instant::now());
            server.write_all(&[0, 0, 0, SETTINGS, 0, 0, 0, 0, 0]).await.unwrap();
            let (address, limits) = (Address::Unix(Arc::default()), (Liveness::SERVER, Duration::ZERO));
            let connection =
                Connection::establish(Box::new(client), address, limits, interval.clone()).await.unwrap();
            server.read_exact(&mut [0; 24]).await.unwrap();
            assert!(answer_until_ping(&mut server).await >= 30);
            assert!((earliest..earliest + 11).contains(&start.elapsed().as_secs()));

            server.write_all(b"\0\0\x16\x07\0\0\0\0\0\0\0\0\0\0\0\0\x0btoo_many_pings").await.unwrap();
            assert!(matches!(connection.health_other_than(&Health::Alive).await, Health::Closed(_)));
        }
    }
}
