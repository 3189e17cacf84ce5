//! The sockets, signals and users that `serve` and `agent` get from the operating system, or from a simulation.

use std::io;
use std::net::{IpAddr, SocketAddr};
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
/// Detects a remote client that vanishes. A busy client is not affected, since its kernel answers the probes.
const TCP_KEEPALIVE: Duration = Duration::from_secs(10);

pub trait SimulatedPlatform: Connect {
    fn listen(&self, address: SocketAddr) -> Box<dyn Listen>;
    /// The addresses of an endpoint's DNS name, and how long they are valid.
    fn look_up<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<(Vec<IpAddr>, Duration)>>;
    /// Completes when the configuration files are to be read again.
    fn files_changed(&self) -> BoxFuture<'static, ()>;
    fn shutdown_signal(&self) -> BoxFuture<'static, ()>;
}

#[derive(Debug)]
pub enum Platform {
    Real,
    Simulated(Arc<dyn SimulatedPlatform>),
}

impl Platform {
    pub fn network(&self) -> Network {
        match self {
            Self::Real => None,
            Self::Simulated(simulated) => Some(simulated.clone()),
        }
    }

    pub fn listen(&self, address: SocketAddr, flag: &str) -> Result<Box<dyn Listen>> {
        match self {
            Self::Simulated(simulated) => Ok(simulated.listen(address)),
            Self::Real => Ok(Box::new(bind(address).with_context(|| {
                format!("cannot listen on {address}; stop what holds that port, or choose another {flag}")
            })?)),
        }
    }

    /// `allowed` is `--allow-user`. A simulation has no users.
    pub fn key_recipients(&self, allowed: Vec<u32>, is_anyone_allowed: bool) -> KeyRecipients {
        match self {
            Self::Real if !is_anyone_allowed => KeyRecipients::users(allowed),
            _ => KeyRecipients::Anyone,
        }
    }

    /// Completes on SIGTERM or SIGINT, which from this call on no longer end the process.
    pub fn shutdown_signal(&self) -> io::Result<BoxFuture<'static, ()>> {
        if let Self::Simulated(simulated) = self {
            return Ok(simulated.shutdown_signal());
        }
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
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
    // Accepted connections inherit the keepalive.
    SockRef::from(&socket)
        .set_tcp_keepalive(&TcpKeepalive::new().with_time(TCP_KEEPALIVE).with_interval(TCP_KEEPALIVE))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
