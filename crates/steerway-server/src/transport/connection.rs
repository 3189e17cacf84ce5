//! One connection, from its handshake to its end. All its work runs on one task.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::{Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{BoxFuture, CatchUnwind};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use h2::{Ping, PingPong};
use parking_lot::Mutex;
use steerway_net::Io;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::buffer::BufferOwner;
use super::call;
use super::handshake_limiter::HandshakePermit;
use super::inline_waker::InlineWaker;
use super::port::{Handshake, PeerIdentity};
use super::socket::Socket;
use crate::limits;
use crate::quota::NameQuota;

/// How often the socket and the jobs take turns before other connections have theirs.
const TURNS: usize = 8;
/// The grace period in which a client with invalidated credentials is told why its streams end.
const INVALIDATION_GRACE: Duration = Duration::from_secs(1);

type Http2 = h2::server::Connection<Socket<Box<dyn Io>>, Bytes>;
type Job = BoxFuture<'static, JobOutcome>;

enum JobOutcome {
    Done,
    Then(Job),
    GoAway,
    Close(&'static str),
}

/// Streams with the same id share one connection's part of the buffer budget.
#[derive(Debug, Clone, Copy)]
pub struct ConnectionId(pub(super) BufferOwner);

impl ConnectionId {
    pub fn unique() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed))
    }

    /// On an embedder's transport, each stream counts as a connection.
    pub fn of(request: &http::Extensions) -> Self {
        request.get::<Arc<DownstreamConnection>>().map_or_else(Self::unique, |connection| connection.id)
    }
}

/// The state of a client's connection that its streams share.
pub(crate) struct DownstreamConnection {
    pub(super) id: ConnectionId,
    pub(crate) peer: SocketAddr,
    pub(crate) identities: Box<[String]>,
    pub(super) names: NameQuota,
    /// Why the client's credentials are no longer valid. `invalidated` is notified when it is set.
    invalid: OnceLock<String>,
    invalidated: Notify,
    closed: CancellationToken,
    /// Why the server closed the connection, if it did.
    pub(super) close_reason: OnceLock<&'static str>,
    going_away: CancellationToken,
    is_used: AtomicBool,
    adopted: Mutex<Vec<Job>>,
}

impl DownstreamConnection {
    pub(super) fn close(&self) {
        self.closed.cancel();
    }

    /// Sends GOAWAY: the connection takes no new streams, and closes after the last.
    pub(crate) fn go_away(&self) {
        self.going_away.cancel();
    }

    pub(crate) async fn until_going_away(&self) {
        self.going_away.cancelled().await;
    }

    /// Runs `work` on the connection's task. Only a route's handler may call this.
    pub(super) fn adopt(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.adopted.lock().push(work.map(|()| JobOutcome::Done).boxed());
    }

    /// Ends when the client's credentials are no longer valid.
    pub(super) async fn unauthenticated(&self) -> tonic::Status {
        loop {
            let notified = self.invalidated.notified();
            match self.invalid.get() {
                Some(cause) => return tonic::Status::unauthenticated(cause),
                None => notified.await,
            }
        }
    }

    async fn end_when(self: Arc<Self>, invalidated: BoxFuture<'static, String>) -> JobOutcome {
        tokio::select! {
            cause = invalidated => drop(self.invalid.get_or_init(|| cause)),
            () = self.closed.cancelled() => return JobOutcome::Done,
        }
        self.go_away();
        self.invalidated.notify_waiters();
        self.closed.run_until_cancelled(sleep(INVALIDATION_GRACE)).await;
        JobOutcome::Close("the client's credentials are no longer valid")
    }

    /// Returns, with the reason, when the connection must be closed.
    async fn watch(&self, mut pings: PingPong) -> &'static str {
        let silent = async {
            loop {
                sleep(limits::PING_INTERVAL).await;
                if !matches!(timeout(limits::PING_TIMEOUT, pings.ping(Ping::opaque())).await, Ok(Ok(_))) {
                    return "the client did not answer a ping";
                }
            }
        };
        let unused = sleep(limits::FIRST_REQUEST)
            .map(|()| (!self.is_used.load(Ordering::Relaxed)).then_some("the client made no call"));
        tokio::select! {
            () = self.closed.cancelled() => "the client read nothing",
            Some(why) = unused => why,
            why = silent => why,
        }
    }
}

pub(super) async fn run(
    socket: Box<dyn Io>,
    peer: SocketAddr,
    handshake: Option<Arc<dyn Handshake>>,
    permit: HandshakePermit,
    router: axum::Router,
    names: NameQuota,
    going_away: CancellationToken,
) {
    // Boxed, so that the handshake's state does not stay part of the task.
    let established = Box::pin(async {
        tokio::select! {
            established = timeout(limits::HANDSHAKE, perform_handshake(socket, peer, handshake)) => established?,
            _ = going_away.cancelled() => Err("the server is shutting down".into()),
            _ = { permit } => Err("it had to make room".into()),
        }
    })
    .await;
    let (mut http2, PeerIdentity { identities, invalidated: credentials_end }) = match established {
        Ok(established) => established,
        Err(error) => return tracing::debug!(%peer, error, "a handshake failed"),
    };
    let id = ConnectionId::unique();
    let connection = Arc::new(DownstreamConnection {
        id,
        peer,
        identities,
        names,
        invalid: Default::default(),
        invalidated: Default::default(),
        closed: Default::default(),
        close_reason: Default::default(),
        going_away,
        is_used: Default::default(),
        adopted: Default::default(),
    });
    let mut driver = ConnectionDriver {
        jobs: FuturesUnordered::new(),
        socket_waker: InlineWaker::new().await,
        jobs_waker: InlineWaker::new().await,
        connection: connection.clone(),
        router,
    };
    driver.start(connection.going_away.clone().cancelled_owned().map(|()| JobOutcome::GoAway).boxed());
    if let Some(credentials_end) = credentials_end {
        driver.start(connection.clone().end_when(credentials_end).boxed());
    }
    if let Some(pings) = http2.ping_pong() {
        driver.start(async move { JobOutcome::Close(connection.watch(pings).await) }.boxed());
    }
    if let Err(cause) = poll_fn(|_| driver.poll(&mut http2)).await {
        tracing::debug!(%peer, cause, "an xDS connection failed");
    }

    // Every job now fails or ends, and each stream reports why.
    drop(http2);
    driver.connection.close();
    driver.connection.go_away();
    while driver.jobs.next().await.is_some() {
        driver.start_adopted();
    }
}

struct ConnectionDriver {
    /// A hook that panics takes only its own stream with it.
    jobs: FuturesUnordered<CatchUnwind<AssertUnwindSafe<Job>>>,
    socket_waker: InlineWaker,
    jobs_waker: InlineWaker,
    connection: Arc<DownstreamConnection>,
    router: axum::Router,
}

impl ConnectionDriver {
    fn start(&self, job: Job) {
        self.jobs.push(AssertUnwindSafe(job).catch_unwind());
        self.jobs_waker.wake();
    }

    fn start_adopted(&self) {
        std::mem::take(&mut *self.connection.adopted.lock()).into_iter().for_each(|job| self.start(job));
    }

    fn poll(&mut self, http2: &mut Http2) -> Poll<Result<(), String>> {
        self.socket_waker.hold();
        self.jobs_waker.hold();
        let mut ending = Poll::Pending;
        for _ in 0..TURNS {
            if ending.is_ready() || !(self.jobs_waker.is_woken() || self.socket_waker.is_woken()) {
                break;
            }
            ending = match self.run_jobs(http2) {
                Ok(()) => self.run_socket(http2).map_err(|error| error.to_string()),
                Err(why) => Poll::Ready(Err(why.into())),
            };
        }
        self.socket_waker.release();
        self.jobs_waker.release();
        ending
    }

    fn run_jobs(&mut self, http2: &mut Http2) -> Result<(), &'static str> {
        let Some(mut cx) = self.jobs_waker.take() else { return Ok(()) };
        while let Poll::Ready(Some(outcome)) = self.jobs.poll_next_unpin(&mut cx) {
            self.start_adopted();
            match outcome {
                Ok(JobOutcome::Done) => {}
                Ok(JobOutcome::Then(next)) => self.start(next),
                Ok(JobOutcome::GoAway) => {
                    http2.graceful_shutdown();
                    self.socket_waker.wake();
                }
                Ok(JobOutcome::Close(why)) => return Err(self.connection.close_reason.get_or_init(|| why)),
                Err(_) => tracing::error!(peer = %self.connection.peer, "the work on a stream panicked"),
            }
        }
        Ok(())
    }

    fn run_socket(&self, http2: &mut Http2) -> Poll<Result<(), h2::Error>> {
        let Some(mut cx) = self.socket_waker.take() else { return Poll::Pending };
        while let Some((request, respond)) = ready!(http2.poll_accept(&mut cx)).transpose()? {
            self.start(answer(&self.connection, &self.router, request, respond));
        }
        Poll::Ready(Ok(()))
    }
}

async fn perform_handshake(
    socket: Box<dyn Io>,
    peer: SocketAddr,
    handshake: Option<Arc<dyn Handshake>>,
) -> Result<(Box<Http2>, PeerIdentity), tower::BoxError> {
    let (io, proved) = match handshake {
        None => (socket, PeerIdentity::default()),
        Some(handshake) => handshake.accept(socket, peer).await?,
    };
    let http2 = h2::server::Builder::new()
        .initial_window_size(limits::RECEIVE_WINDOW)
        .initial_connection_window_size(limits::RECEIVE_WINDOW)
        // h2 counts each small frame that is unread as 256 bytes, and a whole window of requests must fit.
        .data_frame_budget(limits::RECEIVE_WINDOW as usize * 8)
        .max_header_list_size(limits::HEADER_BYTES)
        .max_concurrent_streams(limits::STREAMS_PER_CONNECTION)
        // Without ADS, an Envoy that drops many clusters resets as many streams.
        .max_pending_accept_reset_streams(limits::STREAMS_PER_CONNECTION as usize)
        .handshake(Socket::new(io));
    Ok((Box::new(http2.await?), proved))
}

fn answer(
    connection: &Arc<DownstreamConnection>,
    router: &axum::Router,
    mut request: http::Request<h2::RecvStream>,
    respond: h2::server::SendResponse<Bytes>,
) -> Job {
    connection.is_used.store(true, Ordering::Relaxed);
    request.extensions_mut().insert(connection.clone());
    let ended = |result: Result<(), h2::Error>| {
        result.unwrap_or_else(|error| tracing::trace!(%error, "a call ended early"));
        JobOutcome::Done
    };
    let begun = call::begin(router.clone(), request, respond).map(move |begun| match begun {
        Ok(Some(rest)) => JobOutcome::Then(rest.map(ended).boxed()),
        other => ended(other.map(drop)),
    });
    begun.boxed()
}
