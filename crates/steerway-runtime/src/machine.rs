//! What `serve` and `agent` take from the machine that they run on, and a simulation provides instead.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use socket2::{SockRef, TcpKeepalive};
use steerway_net::{Connect, Listen, Network};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};

use crate::users::KeyRecipients;

/// A whole fleet connects at once after a restart. The kernel caps this at its own limit.
const BACKLOG: u32 = 65_535;
/// For a client on another machine that vanishes. Its kernel answers however busy it is.
const TCP_KEEPALIVE: Duration = Duration::from_secs(10);

pub trait Simulated: Connect {
    fn listen(&self, address: SocketAddr) -> Box<dyn Listen>;
    /// Ends when the files are to be read.
    fn files_changed(&self) -> BoxFuture<'static, ()>;
    fn told_to_stop(&self) -> BoxFuture<'static, ()>;
}

pub enum Machine {
    Real,
    Simulated(Arc<dyn Simulated>),
}

impl Machine {
    pub fn network(&self) -> Network {
        match self {
            Self::Real => None,
            Self::Simulated(machine) => Some(machine.clone()),
        }
    }

    pub fn listen(&self, address: SocketAddr, flag: &str) -> Result<Box<dyn Listen>> {
        match self {
            Self::Simulated(machine) => Ok(machine.listen(address)),
            Self::Real => Ok(Box::new(bind(address).with_context(|| {
                format!("cannot listen on {address}; stop what holds that port, or choose another {flag}")
            })?)),
        }
    }

    /// `allowed` is `--allow-user`. A simulated machine has no users.
    pub fn key_recipients(&self, allowed: Vec<u32>, is_anyone_allowed: bool) -> KeyRecipients {
        match self {
            Self::Real if !is_anyone_allowed => KeyRecipients::users(allowed),
            _ => KeyRecipients::Anyone,
        }
    }

    /// Ends on SIGTERM or SIGINT, which from this call on no longer end the process.
    pub fn told_to_stop(&self) -> io::Result<BoxFuture<'static, ()>> {
        if let Self::Simulated(machine) = self {
            return Ok(machine.told_to_stop());
        }
        let (mut terminate, mut interrupt) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        Ok(Box::pin(async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        }))
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Connections inherit it.
    SockRef::from(&socket)
        .set_tcp_keepalive(&TcpKeepalive::new().with_time(TCP_KEEPALIVE).with_interval(TCP_KEEPALIVE))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
