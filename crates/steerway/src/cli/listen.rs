//! Resolves the addresses to listen on.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use steerway_model::Address;
use steerway_runtime::dns;

pub(super) fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

/// Prefers IPv4, since that is what clients of `localhost` try.
pub(super) async fn resolve(address: &Address, flag: &str) -> Result<SocketAddr> {
    let failed = || format!("cannot resolve {flag} {address}; write an IP address");
    let found = tokio::time::timeout(dns::LOOKUP_TIMEOUT, tokio::net::lookup_host(address.to_string()))
        .await
        .with_context(failed)?;
    found.with_context(failed)?.min_by_key(SocketAddr::is_ipv6).with_context(failed)
}
