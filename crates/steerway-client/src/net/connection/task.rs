//! The task that drives a connection and watches its peer.
//!
//! gRPC servers hang up on a client that pings more than once in five minutes. So a probe is a PING
//! only that often, and otherwise a SETTINGS frame that changes nothing, which must be acknowledged too.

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

use super::listening::Listening;
use super::{Handle, Health, PingInterval, STREAM_WINDOW, Shared};
use crate::net::monitor::{Liveness, Monitor, Verdict};

/// HTTP/2 has 2³⁰ ids for a client's streams. The rest are for calls that have already picked the connection.
const MOST_STREAMS: u32 = 1_000_000_000;

pub(super) struct Task {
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
    pub(super) fn new(
        mut h2: h2::client::Connection<Listening, Bytes>,
        handle: &Handle,
        (liveness, round_trip): (Liveness, Duration),
        ping_interval: PingInterval,
    ) -> Self {
        let now = Instant::now();
        let mut task = Self {
            pings: h2.ping_pong().filter(|_| ping_interval.load(Relaxed) > 0),
            h2,
            sender: Some(handle.sender.clone()),
            monitor: Monitor::new(liveness, round_trip, now.into_std()),
            timer: Box::pin(tokio::time::sleep_until(now)),
            shared: handle.shared.clone(),
            fatal: liveness.fatal,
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
                if this.shared.streams_opened.load(Relaxed) >= MOST_STREAMS && this.sender.take().is_some() {
                    this.shared.report(Health::Closed("the connection has used up its stream ids".into()));
                }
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

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

    use super::*;
    use crate::net::{Address, Connection};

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
    async fn a_connection_is_retired_before_its_stream_ids_run_out() {
        let (client, mut server) = tokio::io::duplex(4096);
        server.write_all(&[0, 0, 0, SETTINGS, 0, 0, 0, 0, 0]).await.unwrap();
        let (address, limits) = (Address::Unix(Arc::default()), (Liveness::SERVER, Duration::ZERO));
        let connection =
            Connection::establish(Box::new(client), address, false, limits, Arc::default()).await.unwrap();
        connection.0.shared.streams_opened.store(MOST_STREAMS - 1, Relaxed);
        let open = || connection.open(http::Request::post("http://a/").body(()).unwrap()).unwrap();
        let _last = open();
        let health = connection.health_other_than(&Health::Alive).await;
        assert!(matches!(health, Health::Closed(why) if why.contains("stream ids")));
        let _already_picked = open();
    }

    #[tokio::test(start_paused = true)]
    async fn pings_are_rare_and_become_rarer_if_the_server_objects() {
        let interval = Arc::new(std::sync::atomic::AtomicU64::new(305));
        for earliest in [305, 610] {
            let ((client, mut server), start) = (tokio::io::duplex(4096), Instant::now());
            server.write_all(&[0, 0, 0, SETTINGS, 0, 0, 0, 0, 0]).await.unwrap();
            let (address, limits) = (Address::Unix(Arc::default()), (Liveness::SERVER, Duration::ZERO));
            let connection =
                Connection::establish(Box::new(client), address, false, limits, interval.clone())
                    .await
                    .unwrap();
            server.read_exact(&mut [0; 24]).await.unwrap();
            assert!(answer_until_ping(&mut server).await >= 30);
            assert!((earliest..earliest + 11).contains(&start.elapsed().as_secs()));

            server.write_all(b"\0\0\x16\x07\0\0\0\0\0\0\0\0\0\0\0\0\x0btoo_many_pings").await.unwrap();
            assert!(matches!(connection.health_other_than(&Health::Alive).await, Health::Closed(_)));
        }
    }
}
