//! The addresses of endpoints that are written as DNS names.
//!
//! They are resolved here and sent as addresses, because gRPC takes nothing else as an endpoint.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::model::{Changes, Name};
use crate::translate::Resolved;

/// A name is asked again when its time to live ends, within these bounds.
const REFRESH: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));
/// After a failure, or an answer with no address.
const RETRY: Duration = Duration::from_secs(2);
pub(crate) const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);
const LOOKUPS_AT_ONCE: usize = 32;

pub(crate) struct Dns {
    servers: Vec<SocketAddr>,
    /// Made on first use, so that a machine without DNS can serve addresses.
    resolver: Option<Arc<Resolver>>,
    hosts: HashMap<Name, Watched>,
    names_of_service: HashMap<Name, Vec<Name>>,
    unanswered: usize,
    /// The services whose addresses have changed since they were last taken.
    changed: BTreeSet<Name>,
    sender: mpsc::Sender<Answer>,
    answers: mpsc::Receiver<Answer>,
}

struct Watched {
    services: BTreeSet<Name>,
    addresses: Option<Vec<IpAddr>>,
    task: AbortHandle,
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Answer {
    name: Name,
    addresses: Vec<IpAddr>,
}

impl Dns {
    /// Without servers, those of the system are asked.
    pub(crate) fn new(servers: Vec<SocketAddr>) -> Self {
        let (sender, answers) = mpsc::channel(256);
        let (hosts, names_of_service, changed) = Default::default();
        Self { servers, resolver: None, hosts, names_of_service, unanswered: 0, changed, sender, answers }
    }

    /// Starts to follow the names that these changes bring, and stops for those that nobody needs.
    pub(crate) fn follow(&mut self, changes: &Changes) -> Result<()> {
        let mut abandoned = Vec::new();
        for (service_name, service) in &changes.services {
            for name in self.names_of_service.remove(service_name).unwrap_or_default() {
                self.hosts.get_mut(&name).map(|host| host.services.remove(service_name));
                abandoned.push(name);
            }
            for name in service.iter().flat_map(|service| service.dns_names()) {
                self.watch(name)?.services.insert(service_name.clone());
                self.names_of_service.entry(service_name.clone()).or_default().push(name.clone());
            }
        }
        for name in abandoned {
            if self.hosts.get(&name).is_some_and(|host| host.services.is_empty()) {
                self.unanswered -=
                    usize::from(self.hosts.remove(&name).is_some_and(|host| host.addresses.is_none()));
            }
        }
        Ok(())
    }

    fn watch(&mut self, name: &Name) -> Result<&mut Watched> {
        let resolver = match &self.resolver {
            Some(resolver) => resolver,
            None => self.resolver.insert(Arc::new(Resolver::new(&self.servers)?)),
        };
        Ok(self.hosts.entry(name.clone()).or_insert_with(|| {
            self.unanswered += 1;
            let task =
                tokio::spawn(resolver.clone().follow(name.clone(), self.sender.clone())).abort_handle();
            Watched { services: BTreeSet::new(), addresses: None, task }
        }))
    }

    /// Waits, for at most `limit`, until every name has been looked up once.
    pub(crate) async fn first_answers(&mut self, limit: Duration) {
        let deadline = Instant::now() + limit;
        while self.unanswered > 0
            && let Ok(Some(answer)) = timeout_at(deadline, self.answers.recv()).await
        {
            self.note(answer);
        }
    }

    /// The services whose addresses have changed. Safe to cancel.
    pub(crate) async fn next_change(&mut self) -> BTreeSet<Name> {
        while self.changed.is_empty()
            && let Some(answer) = self.answers.recv().await
        {
            self.note(answer);
        }
        std::mem::take(&mut self.changed)
    }

    fn note(&mut self, Answer { name, addresses }: Answer) {
        if let Some(host) = self.hosts.get_mut(&name) {
            self.unanswered -= usize::from(host.addresses.replace(addresses).is_none());
            self.changed.extend(host.services.iter().cloned());
        }
    }
}

impl Resolved for Dns {
    fn addresses(&self, name: &str) -> Option<&[IpAddr]> {
        self.hosts.get(name)?.addresses.as_deref()
    }
}

struct Resolver {
    /// IPv6 is asked only if there is no IPv4 address: most backends listen on one family alone.
    families: [TokioResolver; 2],
    turns: Semaphore,
}

impl Resolver {
    fn new(servers: &[SocketAddr]) -> Result<Self> {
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
        })
    }

    /// Reports the first outcome, and then each change. A failure changes nothing.
    async fn follow(self: Arc<Self>, name: Name, answers: mpsc::Sender<Answer>) {
        let (mut last, mut failing) = (None, false);
        loop {
            let outcome = self.look_up(&name).await;
            if let Some(error) = outcome.as_ref().err().filter(|_| !failing) {
                tracing::warn!(
                    host = &*name,
                    error = format!("{error:#}"),
                    "cannot resolve an endpoint; it keeps the addresses it had, if any"
                );
            }
            failing = outcome.is_err();
            let (addresses, pause) = outcome.unwrap_or_else(|_| (last.clone().unwrap_or_default(), RETRY));
            if last.as_ref() != Some(&addresses) {
                if addresses.is_empty() && !failing {
                    tracing::warn!(
                        host = &*name,
                        "DNS has no address for an endpoint, so it is left out; check its spelling"
                    );
                }
                last = Some(addresses.clone());
                if answers.send(Answer { name: name.clone(), addresses }).await.is_err() {
                    return;
                }
            }
            sleep(pause).await;
        }
    }

    /// The addresses in order, and when to ask again.
    async fn look_up(&self, name: &str) -> Result<(Vec<IpAddr>, Duration)> {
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
}

fn config(servers: &[SocketAddr]) -> ResolverConfig {
    let servers = servers.iter().map(|address| {
        let mut server = NameServerConfig::udp_and_tcp(address.ip());
        server.connections.iter_mut().for_each(|connection| connection.port = address.port());
        server
    });
    ResolverConfig::from_name_servers(servers.collect())
}
