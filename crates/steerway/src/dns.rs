//! The addresses of endpoints that are written as DNS names.
//!
//! They are resolved here and sent as addresses, because gRPC takes nothing else as an endpoint.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use steerway_model::{Changes, Name};
use steerway_runtime::dns::{DnsResolver, RETRY_DELAY};
use steerway_runtime::platform::{Platform, SimulatedPlatform};
use steerway_translate::DnsAnswers;
use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, timeout_at};

/// The result of one name's lookups so far.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct LookupState {
    /// The addresses of the last successful lookup, if there has been one.
    pub(crate) addresses: Option<Vec<IpAddr>>,
    /// Why the last lookup failed.
    pub(crate) error: Option<String>,
}

/// A copy of every name's state, for the status API. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct DnsCache(Arc<Mutex<HashMap<Name, LookupState>>>);

impl DnsCache {
    pub(crate) fn get(&self, name: &str) -> LookupState {
        self.0.lock().get(name).cloned().unwrap_or_default()
    }

    pub(crate) fn has_failures(&self) -> bool {
        self.0.lock().values().any(|state| state.error.is_some())
    }
}

pub(crate) struct DnsWatcher {
    pub(crate) cache: DnsCache,
    servers: Vec<SocketAddr>,
    /// Created on first use, so that a machine without DNS can serve addresses.
    resolver: Option<Arc<Resolver>>,
    hosts: HashMap<Name, WatchedHost>,
    names_of_service: HashMap<Name, Vec<Name>>,
    unanswered: usize,
    /// The services whose addresses have changed since they were last taken.
    changed: BTreeSet<Name>,
    sender: mpsc::Sender<LookupUpdate>,
    updates: mpsc::Receiver<LookupUpdate>,
}

enum Resolver {
    Real(anyhow::Result<Box<DnsResolver>>),
    Simulated(Arc<dyn SimulatedPlatform>),
}

struct WatchedHost {
    services: BTreeSet<Name>,
    /// `None` until the first lookup has ended.
    state: Option<LookupState>,
    task: AbortHandle,
}

impl Drop for WatchedHost {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct LookupUpdate {
    name: Name,
    state: LookupState,
}

impl DnsWatcher {
    /// Without `servers`, the system's DNS servers are used.
    pub(crate) fn new(servers: Vec<SocketAddr>, platform: &Platform) -> Self {
        let resolver = match platform {
            Platform::Real => None,
            Platform::Simulated(simulated) => Some(Arc::new(Resolver::Simulated(simulated.clone()))),
        };
        let (sender, updates) = mpsc::channel(256);
        Self {
            cache: DnsCache::default(),
            servers,
            resolver,
            hosts: HashMap::new(),
            names_of_service: HashMap::new(),
            unanswered: 0,
            changed: BTreeSet::new(),
            sender,
            updates,
        }
    }

    /// Starts watching the names that `changes` add, and stops watching names that no service uses.
    /// Returns whether any name is new.
    pub(crate) fn update_watches(&mut self, changes: &Changes) -> bool {
        let mut maybe_unused = Vec::new();
        let watched_before = self.hosts.len();
        for (service_name, service) in &changes.services {
            for name in self.names_of_service.remove(service_name).unwrap_or_default() {
                if let Some(host) = self.hosts.get_mut(&name) {
                    host.services.remove(service_name);
                }
                maybe_unused.push(name);
            }
            for name in service.iter().flat_map(|service| service.dns_names()) {
                self.watch(name).services.insert(service_name.clone());
                self.names_of_service.entry(service_name.clone()).or_default().push(name.clone());
            }
        }
        let has_new = self.hosts.len() > watched_before;
        for name in maybe_unused {
            if self.hosts.get(&name).is_some_and(|host| host.services.is_empty()) {
                self.cache.0.lock().remove(&name);
                if self.hosts.remove(&name).is_some_and(|host| host.state.is_none()) {
                    self.unanswered -= 1;
                }
            }
        }
        has_new
    }

    fn watch(&mut self, name: &Name) -> &mut WatchedHost {
        let resolver = self
            .resolver
            .get_or_insert_with(|| Arc::new(Resolver::Real(DnsResolver::new(&self.servers).map(Box::new))));
        self.hosts.entry(name.clone()).or_insert_with(|| {
            self.unanswered += 1;
            let task =
                tokio::spawn(resolve_periodically(resolver.clone(), name.clone(), self.sender.clone()))
                    .abort_handle();
            WatchedHost { services: BTreeSet::new(), state: None, task }
        })
    }

    pub(crate) fn has_all_answers(&self) -> bool {
        self.unanswered == 0
    }

    /// Waits, for at most `limit`, until every name has been looked up once.
    pub(crate) async fn wait_for_first_answers(&mut self, limit: Duration) {
        let deadline = Instant::now() + limit;
        while self.unanswered > 0
            && let Ok(Some(update)) = timeout_at(deadline, self.updates.recv()).await
        {
            self.apply(update);
        }
    }

    /// The services whose addresses have changed. Cancel-safe.
    pub(crate) async fn next_change(&mut self) -> BTreeSet<Name> {
        while self.changed.is_empty()
            && let Some(update) = self.updates.recv().await
        {
            self.apply(update);
        }
        std::mem::take(&mut self.changed)
    }

    fn apply(&mut self, LookupUpdate { name, state }: LookupUpdate) {
        if let Some(host) = self.hosts.get_mut(&name) {
            self.cache.0.lock().insert(name, state.clone());
            if host.state.replace(state).is_none() {
                self.unanswered -= 1;
            }
            self.changed.extend(host.services.iter().cloned());
        }
    }
}

impl DnsAnswers for DnsWatcher {
    fn addresses(&self, name: &str) -> Option<&[IpAddr]> {
        self.hosts.get(name)?.state.as_ref()?.addresses.as_deref()
    }

    fn is_pending(&self, name: &str) -> bool {
        self.hosts.get(name).is_none_or(|host| host.state.is_none())
    }
}

/// Resolves a name periodically. Reports the first result, and then each change. A failure keeps the last addresses.
async fn resolve_periodically(resolver: Arc<Resolver>, name: Name, updates: mpsc::Sender<LookupUpdate>) {
    let mut last = LookupState::default();
    loop {
        let found = match (&*resolver, &last.error) {
            (Resolver::Real(Ok(resolver)), None) => resolver.look_up(&name).await,
            (Resolver::Real(Ok(resolver)), Some(_)) => resolver.look_up_after_failure(&name).await,
            (Resolver::Real(Err(error)), _) => Err(anyhow::anyhow!("{error:#}")),
            (Resolver::Simulated(platform), _) => platform.look_up(&name).await,
        };
        let (state, delay) = match found {
            Ok((addresses, delay)) => (LookupState { addresses: Some(addresses), error: None }, delay),
            Err(error) => (
                LookupState { addresses: last.addresses.clone(), error: Some(error.to_string()) },
                RETRY_DELAY,
            ),
        };
        if let (None, Some(error)) = (&last.error, &state.error) {
            tracing::warn!(
                host = &*name,
                error,
                "cannot resolve an endpoint; clients keep the addresses they have, if any"
            );
        }
        if state.addresses != last.addresses && state.addresses.as_ref().is_some_and(Vec::is_empty) {
            tracing::warn!(
                host = &*name,
                "DNS has no address for an endpoint, so it is left out; check its spelling"
            );
        }
        if state != last {
            last = state.clone();
            if updates.send(LookupUpdate { name: name.clone(), state }).await.is_err() {
                return;
            }
        }
        sleep(delay).await;
    }
}
