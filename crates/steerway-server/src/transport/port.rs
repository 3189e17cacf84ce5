//! Where connections come from, and what comes before their HTTP/2.

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// What a client has proved in its handshake.
#[derive(Default)]
pub struct Peer {
    pub identities: Box<[String]>,
    /// Ends, with the cause, when that no longer holds. The connection then ends too.
    pub invalidated: Option<BoxFuture<'static, String>>,
}

impl fmt::Debug for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identities.fmt(f)
    }
}

/// What comes between a socket and HTTP/2.
pub trait Handshake: Send + Sync {
    fn accept(&self, socket: Box<dyn Io>, peer: SocketAddr)
    -> BoxFuture<'_, io::Result<(Box<dyn Io>, Peer)>>;
}

/// A TCP listener, or what a simulation puts in its place.
pub trait Listen: fmt::Debug + Send + Sync {
    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Io>, SocketAddr)>>;
    fn local_addr(&self) -> io::Result<SocketAddr>;
}

impl Listen for TcpListener {
    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Io>, SocketAddr)>> {
        self.poll_accept(cx).map_ok(|(socket, peer)| {
            // That one socket is dead, which its first read will show. The listener is well.
            socket
                .set_nodelay(true)
                .unwrap_or_else(|error| tracing::debug!(%peer, %error, "cannot set TCP_NODELAY"));
            (Box::new(socket) as Box<dyn Io>, peer)
        })
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.local_addr()
    }
}

impl dyn Listen {
    pub async fn accept(&self) -> io::Result<(Box<dyn Io>, SocketAddr)> {
        std::future::poll_fn(|cx| self.poll_accept(cx)).await
    }
}

pub struct Port {
    pub listener: Box<dyn Listen>,
    pub handshake: Option<Arc<dyn Handshake>>,
    /// Adds routes and layers to the server's own.
    pub extend: Box<dyn FnOnce(axum::Router) -> axum::Router + Send>,
}

impl fmt::Debug for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listener.fmt(f)
    }
}
