//! Resolves the entries of a list of servers to addresses.

use std::collections::HashSet;
use std::net::SocketAddr;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use steerway_net::{Candidate, DialTarget, PeerAddress, Resolution};
use tokio::sync::OnceCell;

use super::command::list_servers;
use super::entry::ServerEntry;
use crate::dns::{DnsResolver, SrvRecord};

#[derive(Debug)]
pub struct ServerResolver {
    /// If empty, the system's DNS servers are used.
    dns_servers: Vec<SocketAddr>,
    dns: OnceCell<DnsResolver>,
}

impl ServerResolver {
    pub fn new(dns_servers: Vec<SocketAddr>) -> Self {
        Self { dns_servers, dns: OnceCell::new() }
    }

    /// Returns at least one address or one cause of failure.
    pub async fn resolve(&self, entry: &ServerEntry) -> Resolution {
        let (what, outcome) = match entry {
            ServerEntry::Address(target) => return self.resolve_target(target, 0).await,
            ServerEntry::Srv(name) => (format!("srv:{name}"), self.resolve_srv(name).await),
            ServerEntry::Command(command) => {
                ("the command that lists servers".into(), self.resolve_command(command).await)
            }
        };
        outcome.unwrap_or_else(|error| Resolution {
            candidates: Vec::new(),
            causes: vec![format!("{what}: {error:#}")],
        })
    }

    async fn dns(&self) -> Result<&DnsResolver> {
        self.dns.get_or_try_init(async || DnsResolver::new(&self.dns_servers)).await
    }

    async fn resolve_target(&self, target: &DialTarget, priority: u16) -> Resolution {
        let mut resolution = match target {
            DialTarget::Dns { host, port } if !self.dns_servers.is_empty() => {
                let (ips, causes) = match async { self.dns().await?.look_up(host).await }.await {
                    Ok((ips, _)) if ips.is_empty() => {
                        (ips, vec![format!("{target}: DNS has no address for it")])
                    }
                    Ok((ips, _)) => (ips, Vec::new()),
                    Err(error) => (Vec::new(), vec![format!("{target}: {error:#}")]),
                };
                let candidate = |ip| Candidate {
                    target: target.clone(),
                    address: PeerAddress::Tcp(SocketAddr::new(ip, *port)),
                    priority,
                };
                Resolution { candidates: ips.into_iter().map(candidate).collect(), causes }
            }
            _ => Resolution::of(std::slice::from_ref(target)).await,
        };
        for candidate in &mut resolution.candidates {
            candidate.priority = priority;
        }
        resolution
    }

    async fn resolve_srv(&self, name: &str) -> Result<Resolution> {
        let records = self.dns().await?.look_up_srv(name).await?;
        ensure!(!records.is_empty(), "DNS has no SRV record of that name");
        let lookups = records.iter().map(async |SrvRecord { host, port, priority }| {
            self.resolve_target(&DialTarget::new(host, *port), *priority).await
        });
        Ok(merge(join_all(lookups).await))
    }

    async fn resolve_command(&self, command: &str) -> Result<Resolution> {
        let targets = list_servers(command).await?;
        Ok(merge(join_all(targets.iter().map(|target| self.resolve_target(target, 0))).await))
    }
}

/// An address that is listed twice counts as one server.
pub(super) fn merge(parts: impl IntoIterator<Item = Resolution>) -> Resolution {
    let mut all = Resolution::default();
    let mut seen = HashSet::new();
    for part in parts {
        all.candidates
            .extend(part.candidates.into_iter().filter(|candidate| seen.insert(candidate.address.clone())));
        all.causes.extend(part.causes);
    }
    all
}
