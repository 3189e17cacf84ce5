//! Where connections come from, and what comes before their HTTP/2.

use std::net::SocketAddr;
use std::sync::Arc;
use std::{fmt, io};

use futures_util::future::BoxFuture;
use steerway_net::{Io, Listen};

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
