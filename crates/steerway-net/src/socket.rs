//! Byte streams, and the seams where the simulation replaces TCP.

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// Opens sockets. The simulation implements it in place of TCP.
pub trait Connect: fmt::Debug + Send + Sync {
    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<Box<dyn Io>>>;
}

/// `None` is the real network.
pub type Network = Option<Arc<dyn Connect>>;

/// A TCP listener, or the simulation's stand-in for one.
pub trait Listen: fmt::Debug + Send + Sync {
    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Io>, SocketAddr)>>;
    fn local_addr(&self) -> io::Result<SocketAddr>;
}

impl Listen for TcpListener {
    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Io>, SocketAddr)>> {
        self.poll_accept(cx).map_ok(|(socket, peer)| {
            // If this fails the socket is dead, which its first read will show. The listener is unaffected.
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
