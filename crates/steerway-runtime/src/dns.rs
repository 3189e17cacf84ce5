//! DNS lookups, with a timeout on each and a limit on how many run at once.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::RData;
use tokio::sync::Semaphore;
use tokio::time::timeout;

/// A name is resolved again when its TTL ends, within these bounds.
const MIN_TTL: Duration = Duration::from_secs(1);
const MAX_TTL: Duration = Duration::from_secs(30);
/// The delay after a failure or an answer with no address.
pub const RETRY_DELAY: Duration = Duration::from_secs(2);
pub const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_CONCURRENT_LOOKUPS: usize = 128;
/// The share of the lookups for names that last failed. Each may take the whole timeout, again and again.
const MAX_CONCURRENT_RETRIES: usize = 32;

pub(crate) struct SrvRecord {
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) priority: u16,
}

#[derive(Debug)]
pub struct DnsResolver {
    ipv4: TokioResolver,
    /// Used only if there is no IPv4 address: most backends listen on one family alone.
    ipv6: TokioResolver,
    lookup_permits: Semaphore,
    retry_permits: Semaphore,
}

impl DnsResolver {
    pub fn new(servers: &[SocketAddr]) -> Result<Self> {
        let family = |strategy| -> Result<TokioResolver> {
            let chosen =
                || TokioResolver::builder_with_config(config(servers), TokioRuntimeProvider::default());
            let mut builder = match servers {
                [] => TokioResolver::builder_tokio().unwrap_or_else(|error| {
                    tracing::warn!(%error, "the system names no DNS server, so only the hosts file is read; set --dns-server");
                    chosen()
                }),
                _ => chosen(),
            };
            let options = builder.options_mut();
            options.ip_strategy = strategy;
            options.timeout = RETRY_DELAY;
            options.positive_max_ttl = Some(MAX_TTL);
            options.negative_max_ttl = Some(MIN_TTL);
            builder.build().context("cannot set up DNS")
        };
        Ok(Self {
            ipv4: family(LookupIpStrategy::Ipv4Only)?,
            ipv6: family(LookupIpStrategy::Ipv6Only)?,
            lookup_permits: Semaphore::new(MAX_CONCURRENT_LOOKUPS),
            retry_permits: Semaphore::new(MAX_CONCURRENT_RETRIES),
        })
    }

    /// Returns the sorted addresses, and how long they are valid.
    pub async fn look_up(&self, name: &str) -> Result<(Vec<IpAddr>, Duration)> {
        let _permit = self.lookup_permits.acquire().await?;
        for resolver in [&self.ipv4, &self.ipv6] {
            match timeout(LOOKUP_TIMEOUT, resolver.lookup_ip(name)).await.context("no answer")? {
                Ok(found) => {
                    let ttl = found.valid_until().saturating_duration_since(std::time::Instant::now());
                    return Ok((
                        BTreeSet::from_iter(found.iter()).into_iter().collect(),
                        ttl.clamp(MIN_TTL, MAX_TTL),
                    ));
                }
                Err(error) if error.is_no_records_found() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok((Vec::new(), RETRY_DELAY))
    }

    pub async fn look_up_after_failure(&self, name: &str) -> Result<(Vec<IpAddr>, Duration)> {
        let _permit = self.retry_permits.acquire().await?;
        self.look_up(name).await
    }

    pub(crate) async fn look_up_srv(&self, name: &str) -> Result<Vec<SrvRecord>> {
        let found = match timeout(LOOKUP_TIMEOUT, self.ipv4.srv_lookup(name)).await.context("no answer")? {
            Err(error) if error.is_no_records_found() => return Ok(Vec::new()),
            other => other?,
        };
        let records = found.answers().iter().filter_map(|record| match &record.data {
            RData::SRV(srv) if !srv.target.is_root() => {
                Some(SrvRecord { host: srv.target.to_ascii(), port: srv.port, priority: srv.priority })
            }
            _ => None,
        });
        Ok(records.collect())
    }
}

fn config(servers: &[SocketAddr]) -> ResolverConfig {
    let servers = servers.iter().map(|address| {
        let mut server = NameServerConfig::udp_and_tcp(address.ip());
        for connection in &mut server.connections {
            connection.port = address.port();
        }
        server
    });
    ResolverConfig::from_name_servers(servers.collect())
}
