use std::net::SocketAddr;
use std::sync::Arc;
use std::{fmt, io};

use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite};

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// What a simulation puts in the place of TCP.
pub trait Connect: fmt::Debug + Send + Sync {
    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<Box<dyn Io>>>;
}

/// `None` is the real one.
pub type Network = Option<Arc<dyn Connect>>;
