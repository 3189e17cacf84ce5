//! A listening port, and the handshake that comes before HTTP/2.

use std::net::SocketAddr;
use std::sync::Arc;
use std::{fmt, io};

use futures_util::future::BoxFuture;
use steerway_net::{Io, Listen};

/// The identities that a client has authenticated in its handshake.
#[derive(Default)]
pub struct PeerIdentity {
    pub identities: Box<[String]>,
    /// Resolves, with the cause, when the credentials are no longer valid. The connection then ends.
    pub invalidated: Option<BoxFuture<'static, String>>,
}

impl fmt::Debug for PeerIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identities.fmt(f)
    }
}

/// A handshake between the socket and HTTP/2, such as TLS.
pub trait Handshake: Send + Sync {
    fn accept(
        &self,
        socket: Box<dyn Io>,
        peer: SocketAddr,
    ) -> BoxFuture<'_, io::Result<(Box<dyn Io>, PeerIdentity)>>;
}

pub struct ServerPort {
    pub listener: Box<dyn Listen>,
    pub handshake: Option<Arc<dyn Handshake>>,
    /// Adds routes and layers to the server's own.
    pub extend: Box<dyn FnOnce(axum::Router) -> axum::Router + Send>,
}

impl fmt::Debug for ServerPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listener.fmt(f)
    }
}
