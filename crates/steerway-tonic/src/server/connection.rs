//! One connection to a server. Its calls always meet the newest rules, so only other TLS settings drain it.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::Either;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tonic::body::Body;

use super::authorizer::Authorizer;
use super::call::{self, CallContext};
use super::handshake;
use super::shared::SharedServer;
use crate::resources::{ConnectionFacts, DownstreamTls};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);
/// A dead client's calls are cancelled after these two.
const PING_INTERVAL: Duration = Duration::from_secs(60);
const PING_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_CONCURRENT_STREAMS: u32 = 10_000;
const MAX_HEADER_BYTES: u32 = 64 << 10;

pub(super) async fn serve<F>(
    socket: TcpStream,
    peer: SocketAddr,
    shared: Arc<SharedServer>,
    handler: impl Fn(http::Request<Body>) -> F + Send + 'static,
) where
    F: Future<Output = http::Response<Body>> + Send + 'static,
{
    match run(socket, peer, &shared, handler).await {
        Ok(()) => {}
        // A TCP probe, or a client that has left.
        Err(error)
            if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset) => {}
        Err(error) => shared.handle_failed_handshake(peer, &error.to_string()),
    }
}

/// An error is one of the handshake.
async fn run<F>(
    socket: TcpStream,
    peer: SocketAddr,
    shared: &Arc<SharedServer>,
    handler: impl Fn(http::Request<Body>) -> F + Send + 'static,
) -> io::Result<()>
where
    F: Future<Output = http::Response<Body>> + Send + 'static,
{
    let [local, peer] = [socket.local_addr()?, peer]
        .map(|address| SocketAddr::new(address.ip().to_canonical(), address.port()));
    let Some(config) = shared.config.load_full() else { return Ok(()) };
    let chain = config
        .listener
        .chain_for(local, peer)
        .ok_or_else(|| io::Error::other("no filter chain matches it"))?;
    let tls = config.listener.chains[chain].tls.clone();
    drop(config);

    let mut outdated = pin!(until_outdated(shared, local, peer, tls.as_deref()));
    let (io, names) = tokio::select! {
        accepted = timeout(HANDSHAKE_TIMEOUT, handshake::accept(socket, tls.as_deref())) => {
            accepted.map_err(|_| io::Error::other(format!("no handshake within {HANDSHAKE_TIMEOUT:?}")))??
        }
        () = &mut outdated => return Ok(()),
    };
    let context = CallContext {
        server: shared.clone(),
        authorizer: Authorizer::new(ConnectionFacts { local, peer, names }),
        tls: tls.clone(),
    };
    let service = hyper::service::service_fn(move |request: http::Request<Incoming>| {
        match call::admit(&context, request.map(Body::new)) {
            Ok(request) => Either::Left(handler(request).map(Ok)),
            Err(refusal) => Either::Right(std::future::ready(refusal.into_response())),
        }
    });
    let mut builder = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
    builder
        .timer(TokioTimer::new())
        .keep_alive_interval(PING_INTERVAL)
        .keep_alive_timeout(PING_TIMEOUT)
        .max_concurrent_streams(MAX_CONCURRENT_STREAMS)
        .max_header_list_size(MAX_HEADER_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(io), service));
    let ended = tokio::select! {
        // GOAWAY comes before any refused stream, so that the client's retry takes another connection.
        biased;
        () = outdated => {
            connection.as_mut().graceful_shutdown();
            timeout(shared.drain_grace_time, connection).await.unwrap_or_else(|_| {
                tracing::warn!(%peer, "a connection is closed with calls in flight, since the drain grace time is over");
                Ok(())
            })
        }
        ended = &mut connection => ended,
    };
    ended.unwrap_or_else(|error| tracing::debug!(%peer, %error, "a connection failed"));
    Ok(())
}

async fn until_outdated(
    shared: &SharedServer,
    local: SocketAddr,
    peer: SocketAddr,
    tls: Option<&DownstreamTls>,
) {
    let mut changes = shared.config_changed.subscribe();
    let is_current =
        || shared.config.load().as_ref().is_some_and(|config| config.chain_of(local, peer, tls).is_some());
    while is_current() && !shared.is_stopped() && changes.changed().await.is_ok() {}
}
