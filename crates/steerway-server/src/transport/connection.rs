//! One connection, from its handshake to its end.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use crate::internal::{Handshake, Identities, Io};
use crate::limits;

/// What a stream knows of its connection.
#[derive(Clone)]
pub(crate) struct Connection {
    pub(super) peer: SocketAddr,
    pub(crate) identities: Identities,
    closing: Arc<Notify>,
    going_away: CancellationToken,
}

impl Connection {
    pub(super) fn close(&self) {
        self.closing.notify_one();
    }

    /// Takes no new streams, and closes after the last.
    pub(crate) fn go_away(&self) {
        self.going_away.cancel();
    }
}

pub(super) async fn run(
    socket: TcpStream,
    peer: SocketAddr,
    handshake: Option<Arc<dyn Handshake>>,
    router: axum::Router,
    draining: CancellationToken,
) {
    if let Err(error) = socket.set_nodelay(true) {
        tracing::debug!(%peer, %error, "cannot set TCP_NODELAY");
    }
    let (io, identities): (Box<dyn Io>, _) = match handshake {
        None => (Box::new(socket), Identities::default()),
        Some(handshake) => match timeout(limits::HANDSHAKE, handshake.accept(socket)).await {
            Ok(Ok(secured)) => secured,
            failed => return tracing::debug!(%peer, error = ?failed.map(Result::err), "a handshake failed"),
        },
    };
    let handle = Connection { peer, identities, closing: Arc::default(), going_away: draining.clone() };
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
        .serve_connection(TokioIo::new(io), service);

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
