//! Accepting connections, and letting them go.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic_health::ServingStatus;
use tower::ServiceExt;

use super::services::{all_routes, report_health};
use crate::limits;
use crate::server::Shared;

const DRAIN_SPREAD: Duration = Duration::from_secs(5);
const DRAIN_STEP: Duration = Duration::from_millis(10);
/// For connections to close by themselves once their streams have ended.
const CLOSE_GRACE: Duration = Duration::from_secs(1);
/// Accepting fails when descriptors run out, and trying again at once would spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

/// What a stream knows of its connection.
#[derive(Clone)]
pub(super) struct Connection {
    pub(super) peer: SocketAddr,
    closing: Arc<Notify>,
}

impl Connection {
    pub(super) fn close(&self) {
        self.closing.notify_one();
    }
}

pub(crate) async fn serve(server: &Arc<Shared>, listener: TcpListener, shutdown: impl Future<Output = ()>) {
    let (router, health) = all_routes(server);
    report_health(&health, ServingStatus::NotServing).await;
    let draining = CancellationToken::new();
    let mut connections = JoinSet::new();
    let mut shutdown = std::pin::pin!(shutdown);
    let mut healthy = false;
    loop {
        tokio::select! {
            biased;
            () = &mut shutdown => break,
            () = server.store.loaded(), if !healthy => {
                healthy = true;
                report_health(&health, ServingStatus::Serving).await;
            }
            Some(ended) = connections.join_next() => {
                if let Err(error) = ended {
                    tracing::error!(%error, "the task of an xDS connection failed");
                }
            }
            accepted = listener.accept() => match accepted {
                Ok((socket, peer)) => {
                    connections.spawn(run_connection(socket, peer, router.clone(), draining.child_token()));
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept an xDS connection; is the limit of open files too low?");
                    sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }

    drop(listener);
    report_health(&health, ServingStatus::NotServing).await;
    draining.cancel();
    drain(server).await;
    if timeout(CLOSE_GRACE, async { while connections.join_next().await.is_some() {} }).await.is_err() {
        tracing::debug!(connections = connections.len(), "closing the connections that did not end in time");
    }
}

pub(crate) async fn drain(server: &Shared) {
    let streams = server.streams.lock().take().unwrap_or_default();
    let step = DRAIN_STEP.min(DRAIN_SPREAD / u32::try_from(streams.len().max(1)).unwrap_or(u32::MAX));
    let mut due = Instant::now();
    for link in streams.into_values() {
        if due > Instant::now() {
            sleep_until(due).await;
        }
        link.end(shutting_down());
        due += step;
    }
}

pub(super) fn shutting_down() -> Status {
    Status::unavailable("this replica is shutting down: connect again")
}

async fn run_connection(
    socket: TcpStream,
    peer: SocketAddr,
    router: axum::Router,
    draining: CancellationToken,
) {
    if let Err(error) = socket.set_nodelay(true) {
        tracing::debug!(%peer, %error, "cannot set TCP_NODELAY");
    }
    let handle = Connection { peer, closing: Arc::default() };
    let used = AtomicBool::new(false);
    let service = hyper::service::service_fn(|mut request: http::Request<hyper::body::Incoming>| {
        used.store(true, Ordering::Relaxed);
        request.extensions_mut().insert(handle.clone());
        // hyper keeps room for this future for as long as the stream lives.
        Box::pin(router.clone().oneshot(request))
    });
    let connection = http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .keep_alive_interval(limits::PING_INTERVAL)
        .keep_alive_timeout(limits::PING_TIMEOUT)
        .max_concurrent_streams(limits::STREAMS_PER_CONNECTION)
        // Without ADS, an Envoy that drops many clusters resets as many streams.
        .max_pending_accept_reset_streams(limits::STREAMS_PER_CONNECTION as usize)
        .auto_date_header(false)
        .serve_connection(TokioIo::new(socket), service);

    let unused = async {
        sleep(limits::FIRST_REQUEST).await;
        if used.load(Ordering::Relaxed) {
            std::future::pending::<()>().await;
        }
    };
    let (drain_begins, closed) = (draining.cancelled(), handle.closing.notified());
    tokio::pin!(connection, unused, drain_begins, closed);
    let mut told = false;
    loop {
        tokio::select! {
            biased;
            () = &mut closed => return,
            result = &mut connection => {
                if let Err(error) = result {
                    tracing::debug!(%peer, ?error, "an xDS connection failed");
                }
                return;
            }
            () = &mut unused => return tracing::debug!(%peer, "closing a connection that made no call"),
            () = &mut drain_begins, if !told => {
                told = true;
                connection.as_mut().graceful_shutdown();
            }
        }
    }
}
