//! From a `--listen` or `--admin` to a socket.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use tokio::net::{TcpListener, TcpSocket};

use crate::dns;
use crate::model::Address;

/// A whole fleet connects at once after a restart. The kernel caps this at its own limit.
const BACKLOG: u32 = 65_535;

pub(super) fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

/// IPv4 first, since that is what clients of `localhost` try.
pub(super) async fn resolve(address: &Address, flag: &str) -> Result<SocketAddr> {
    let failed = || format!("cannot resolve {flag} {address}; write an IP address");
    let found = tokio::time::timeout(dns::LOOKUP_TIMEOUT, tokio::net::lookup_host(address.to_string()))
        .await
        .with_context(failed)?;
    found.with_context(failed)?.min_by_key(SocketAddr::is_ipv6).with_context(failed)
}

pub(super) fn bind(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().with_context(|| {
        format!("cannot listen on {address}; stop what holds that port, or choose another {flag}")
    })
}
