//! One lookup at a time, with a bound on each.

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

/// A name is asked again when its time to live ends, within these bounds.
const REFRESH: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));
/// After a failure, or an answer with no address.
pub const RETRY: Duration = Duration::from_secs(2);
pub const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);
const LOOKUPS_AT_ONCE: usize = 128;
/// Of those, for names whose last lookup failed. They may each take the whole time-out, again and again.
const RETRIES_AT_ONCE: usize = 32;

pub struct Resolver {
    /// IPv6 is asked only if there is no IPv4 address: most backends listen on one family alone.
    families: [TokioResolver; 2],
    turns: Semaphore,
    retry_turns: Semaphore,
}

impl Resolver {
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
            (options.ip_strategy, options.timeout) = (strategy, RETRY);
            (options.positive_max_ttl, options.negative_max_ttl) = (Some(REFRESH.1), Some(REFRESH.0));
            builder.build().context("cannot set up DNS")
        };
        Ok(Self {
            families: [family(LookupIpStrategy::Ipv4Only)?, family(LookupIpStrategy::Ipv6Only)?],
            turns: Semaphore::new(LOOKUPS_AT_ONCE),
            retry_turns: Semaphore::new(RETRIES_AT_ONCE),
        })
    }

    /// The addresses in order, and when to ask again.
    pub async fn look_up(&self, name: &str) -> Result<(Vec<IpAddr>, Duration)> {
        let _turn = self.turns.acquire().await?;
        for resolver in &self.families {
            match timeout(LOOKUP_TIMEOUT, resolver.lookup_ip(name)).await.context("no answer")? {
                Ok(found) => {
                    let lifetime = found.valid_until().saturating_duration_since(std::time::Instant::now());
                    return Ok((
                        BTreeSet::from_iter(found.iter()).into_iter().collect(),
                        lifetime.clamp(REFRESH.0, REFRESH.1),
                    ));
                }
                Err(error) if error.is_no_records_found() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok((Vec::new(), RETRY))
    }

    pub async fn look_up_after_failure(&self, name: &str) -> Result<(Vec<IpAddr>, Duration)> {
        let _turn = self.retry_turns.acquire().await?;
        self.look_up(name).await
    }

    /// The host, port and priority of each SRV record.
    pub async fn services(&self, name: &str) -> Result<Vec<(String, u16, u16)>> {
        let found =
            match timeout(LOOKUP_TIMEOUT, self.families[0].srv_lookup(name)).await.context("no answer")? {
                Err(error) if error.is_no_records_found() => return Ok(Vec::new()),
                other => other?,
            };
        let services = found.answers().iter().filter_map(|record| match &record.data {
            RData::SRV(srv) if !srv.target.is_root() => Some((srv.target.to_ascii(), srv.port, srv.priority)),
            _ => None,
        });
        Ok(services.collect())
    }
}

fn config(servers: &[SocketAddr]) -> ResolverConfig {
    let servers = servers.iter().map(|address| {
        let mut server = NameServerConfig::udp_and_tcp(address.ip());
        server.connections.iter_mut().for_each(|connection| connection.port = address.port());
        server
    });
    ResolverConfig::from_name_servers(servers.collect())
}
