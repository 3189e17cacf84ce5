//! The task that drives a connection and probes its peer.
//!
//! gRPC servers hang up on a client that pings more than once in five minutes. So a probe is a PING only that often,
//! and otherwise a SETTINGS frame that changes nothing, which must be acknowledged too.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bytes::Bytes;
use h2::client::SendRequest;
use h2::{Ping, PingPong};
use tokio::sync::Semaphore;
use tokio::time::{Instant, Sleep};

use super::monitored_io::MonitoredIo;
use super::shared::{ConnectionHealth, ConnectionState, PingInterval, STREAM_WINDOW};
use crate::acknowledgements::{AckMonitor, AckStatus};
use crate::liveness::{Liveness, LivenessMonitor, LivenessTimeouts};

/// HTTP/2 has 2³⁰ ids for a client's streams. The rest are for calls that have already picked the connection.
const MAX_STREAMS: u32 = 1_000_000_000;

/// Why a connection is closed whose peer is shutting down in good order.
pub const GRACEFUL_GOAWAY: &str = "the peer sent GOAWAY";
/// Why a connection is closed as the program ends. Tasks on other threads may still see it, and must not blame the peer.
pub const RUNTIME_SHUTDOWN: &str = "the connection's tokio runtime has shut down";

/// How one connection probes its peer.
pub(crate) struct Keepalive {
    pub(crate) timeouts: LivenessTimeouts,
    /// The time that the socket took to connect.
    pub(crate) round_trip: Duration,
    pub(crate) ping_interval: PingInterval,
}

pub(super) struct ConnectionTask {
    h2: h2::client::Connection<MonitoredIo, Bytes>,
    /// Polled to learn of a GOAWAY. It is dropped with the last handle, or the connection would never close.
    sender: Option<SendRequest<Bytes>>,
    monitor: LivenessMonitor,
    acks: Option<AckMonitor>,
    /// The health that was last reported, while the connection is open.
    health: ConnectionHealth,
    timer: Pin<Box<Sleep>>,
    shared: Arc<ConnectionState>,
    dead_after: Duration,
    pings: Option<PingPong>,
    ping_interval: PingInterval,
    last_ping: Instant,
    slots_granted: usize,
}

impl ConnectionTask {
    pub(super) fn new(
        mut h2: h2::client::Connection<MonitoredIo, Bytes>,
        sender: SendRequest<Bytes>,
        shared: Arc<ConnectionState>,
        Keepalive { timeouts, round_trip, ping_interval }: Keepalive,
    ) -> Self {
        let now = Instant::now();
        let mut task = Self {
            pings: if ping_interval.load(Relaxed) > 0 { h2.ping_pong() } else { None },
            h2,
            sender: Some(sender),
            monitor: LivenessMonitor::new(timeouts, round_trip, now.into_std()),
            acks: timeouts.awaits_acks.then(|| AckMonitor::new(round_trip, now.into_std())),
            health: ConnectionHealth::Alive,
            timer: Box::pin(tokio::time::sleep_until(now)),
            shared,
            dead_after: timeouts.dead_after,
            ping_interval,
            last_ping: now,
            slots_granted: 0,
        };
        task.follow_stream_limit();
        task
    }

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
        let sent = match &mut self.pings {
            Some(pings) if ping_is_due => {
                self.last_ping = now;
                // Clears the last pong, which the monitor has seen as bytes.
                drop(pings.poll_pong(&mut Context::from_waker(Waker::noop())));
                pings.send_ping(Ping::opaque())
            }
            _ => self.h2.set_initial_window_size(STREAM_WINDOW),
        };
        if let Err(error) = sent {
            tracing::trace!(%error, "an earlier probe is still in flight, and its answer will do");
        }
        self.acks.iter_mut().for_each(|acks| acks.handle_probe_sent(now.into_std()));
    }

    fn poll_acks(&mut self, now: std::time::Instant) -> (AckStatus, Option<std::time::Instant>) {
        let Some(acks) = &mut self.acks else { return (AckStatus::InTime, None) };
        // A client's streams have the odd ids, in order.
        acks.handle_opened(self.shared.streams_opened.load(Relaxed).saturating_mul(2).saturating_sub(1), now);
        acks.handle_frame(self.shared.highest_stream_read.load(Relaxed));
        if self.shared.has_settings_ack.swap(false, Relaxed) {
            acks.handle_probe_answered(now);
        }
        acks.poll(now)
    }

    fn end(&mut self, error: &h2::Error) {
        let is_graceful = error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR);
        let reason = if is_graceful { GRACEFUL_GOAWAY.into() } else { error.to_string() };
        if self.is_open()
            && error.reason() == Some(h2::Reason::ENHANCE_YOUR_CALM)
            && reason.contains("too_many_pings")
        {
            // gRFC A8.
            let seconds = self.ping_interval.load(Relaxed).saturating_mul(2);
            self.ping_interval.store(seconds, Relaxed);
            tracing::warn!(seconds, "the peer says too_many_pings, so the interval between them is doubled");
        }
        self.sender = None;
        self.shared.report(ConnectionHealth::Closed(reason.into()));
    }

    fn is_open(&self) -> bool {
        !matches!(*self.shared.health.borrow(), ConnectionHealth::Closed(_))
    }

    fn close_if_open(&self, cause: &str) {
        if self.is_open() {
            self.shared.report(ConnectionHealth::Closed(cause.into()));
        }
    }
}

impl Future for ConnectionTask {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let this = &mut *self;
        this.shared.waker.register(cx.waker());
        loop {
            if this.shared.released.load(Relaxed) {
                this.sender = None;
            }
            if let Poll::Ready(ended) = Pin::new(&mut this.h2).poll(cx) {
                match ended {
                    Ok(()) => this.close_if_open("the peer closed the connection"),
                    Err(error) => this.end(&error),
                }
                return Poll::Ready(());
            }

            let now = Instant::now();
            if this.shared.has_read.swap(false, Relaxed) {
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
                if this.shared.streams_opened.load(Relaxed) >= MAX_STREAMS && this.sender.take().is_some() {
                    this.shared
                        .report(ConnectionHealth::Closed("the connection has used up its stream ids".into()));
                }
            }
            if this.shared.hinted.swap(false, Relaxed) {
                this.monitor.handle_hint();
            }

            let (liveness, next) = this.monitor.poll(now.into_std());
            let (acks, acks_due) = this.poll_acks(now.into_std());
            let health = match (liveness, acks) {
                (Liveness::Dead, _) => {
                    this.shared.report(ConnectionHealth::Closed(
                        format!("no answer for {:?}", this.dead_after).into(),
                    ));
                    return Poll::Ready(());
                }
                (Liveness::Probe, _) | (_, AckStatus::Probe) => {
                    this.probe(now);
                    continue;
                }
                (Liveness::Unresponsive, _) | (_, AckStatus::Unanswered) => ConnectionHealth::Unresponsive,
                (Liveness::Alive, AckStatus::Overdue) => ConnectionHealth::Lagging,
                (Liveness::Alive, AckStatus::InTime) => ConnectionHealth::Alive,
            };
            if this.sender.is_some() && health != this.health {
                this.health = health.clone();
                this.shared.report(health);
            }
            // A timer that is too early only costs a poll, where moving it would cost every call.
            let next = Instant::from_std(acks_due.map_or(next, |due| due.min(next)));
            if this.timer.deadline() > next || this.timer.deadline() <= now {
                this.timer.as_mut().reset(next);
            }
            if this.timer.as_mut().poll(cx).is_pending() {
                return Poll::Pending;
            }
        }
    }
}

impl Drop for ConnectionTask {
    fn drop(&mut self) {
        // Nothing aborts this task, so it ends early only with its runtime or by a panic.
        self.close_if_open(if std::thread::panicking() { "a thread has panicked" } else { RUNTIME_SHUTDOWN });
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

    use super::*;
    use crate::{Http2Connection, PeerAddress};

    const SETTINGS: u8 = 4;
    const PING: u8 = 6;

    async fn establish(io: DuplexStream, ping_interval: PingInterval) -> Http2Connection {
        let keepalive =
            Keepalive { timeouts: LivenessTimeouts::SERVER, round_trip: Duration::ZERO, ping_interval };
        Http2Connection::establish(Box::new(io), PeerAddress::Unix(Arc::default()), false, keepalive)
            .await
            .unwrap()
    }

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

    #[test]
    fn only_a_peer_that_has_closed_the_connection_is_blamed_for_it() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let connect = async || {
            let (client, mut server) = tokio::io::duplex(4096);
            server.write_all(&[0, 0, 0, SETTINGS, 0, 0, 0, 0, 0]).await.unwrap();
            (establish(client, Arc::default()).await, server)
        };
        let ((closed, mut closing), (open, _server)) =
            (runtime.block_on(connect()), runtime.block_on(connect()));
        runtime.block_on(async {
            closing.shutdown().await.unwrap();
            closed.failed().await;
        });
        drop(runtime);
        assert_eq!(closed.health(), ConnectionHealth::Closed("the peer closed the connection".into()));
        assert_eq!(open.health(), ConnectionHealth::Closed(RUNTIME_SHUTDOWN.into()));
    }

    #[tokio::test(start_paused = true)]
    async fn a_connection_is_retired_before_its_stream_ids_run_out() {
        let (client, mut server) = tokio::io::duplex(4096);
        server.write_all(&[0, 0, 0, SETTINGS, 0, 0, 0, 0, 0]).await.unwrap();

        let connection = establish(client, Arc::default()).await;
        connection.0.shared.streams_opened.store(MAX_STREAMS - 1, Relaxed);
        let open = || connection.open(http::Request::post("http://a/").body(()).unwrap()).unwrap();
        let _last = open();
        let health = connection.health_other_than(&ConnectionHealth::Alive).await;
        assert!(matches!(health, ConnectionHealth::Closed(why) if why.contains("stream ids")));
        let _already_picked = open();
    }

    #[tokio::test(start_paused = true)]
    async fn a_backend_that_still_sends_but_acknowledges_nothing_is_unresponsive() {
        const WINDOW_UPDATE: [u8; 13] = [0, 0, 4, 8, 0, 0, 0, 0, 0, 0, 0, 0, 1];

        let (client, mut server) = tokio::io::duplex(4096);
        server.write_all(&[0, 0, 0, SETTINGS, 0, 0, 0, 0, 0]).await.unwrap();
        let keepalive = Keepalive {
            timeouts: LivenessTimeouts::BACKEND,
            round_trip: Duration::ZERO,
            ping_interval: Arc::default(),
        };
        let connection =
            Http2Connection::establish(Box::new(client), PeerAddress::Unix(Arc::default()), false, keepalive)
                .await
                .unwrap();
        let _call = connection.open(http::Request::post("http://a/").body(()).unwrap()).unwrap();
        let mut seen = Vec::new();
        for _ in 0..40 {
            server.write_all(&WINDOW_UPDATE).await.unwrap();
            tokio::time::sleep(Duration::from_millis(50)).await;
            seen.push(connection.health());
        }
        seen.dedup();
        assert_eq!(
            seen,
            [ConnectionHealth::Alive, ConnectionHealth::Lagging, ConnectionHealth::Unresponsive]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn pings_are_rare_and_become_rarer_if_the_server_objects() {
        let interval = Arc::new(std::sync::atomic::AtomicU64::new(305));
        for earliest in [305, 610] {
            let (client, mut server) = tokio::io::duplex(4096);
            let start = Instant::now();
            server.write_all(&[0, 0, 0, SETTINGS, 0, 0, 0, 0, 0]).await.unwrap();

            let connection = establish(client, interval.clone()).await;
            server.read_exact(&mut [0; 24]).await.unwrap();
            assert!(answer_until_ping(&mut server).await >= 30);
            assert!((earliest..earliest + 11).contains(&start.elapsed().as_secs()));

            server.write_all(b"\0\0\x16\x07\0\0\0\0\0\0\0\0\0\0\0\0\x0btoo_many_pings").await.unwrap();
            assert!(matches!(
                connection.health_other_than(&ConnectionHealth::Alive).await,
                ConnectionHealth::Closed(_)
            ));
        }
    }
}
