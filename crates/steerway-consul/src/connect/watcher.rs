//! Reads the chains, intentions and instances of the services in use.
//!
//! Consul allows a client 200 connections, so blocking queries only say that something has changed: one for all
//! intentions, one for each kind of configuration entry, and one for each of the first sets of instances.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use steerway_model::source::{ObjectError, SourceReporter};
use steerway_model::{Name, Origin, Policies, ServicePatch, Update};
use steerway_policy::Policy;
use steerway_policy::intentions::Intentions;
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::task::AbortOnDropHandle;

use super::chain::{Chain, ChainContext, ChainResponse, Roots};
use super::intentions::{self, Intention, IntentionCheck};
use super::name::ConnectName;
use crate::RequestedNames;
use crate::client::{ConsulClient, ConsulConnection, ConsulResponse};
use crate::error::ConsulError;
use crate::instance::ServiceInstances;
use crate::query::BlockingQuery;

const CONFIG_KINDS: [&str; 5] =
    ["proxy-defaults", "service-defaults", "service-router", "service-splitter", "service-resolver"];
const MAX_INSTANCE_WATCHES: usize = 60;
/// For the instances that have no blocking query, and for what has failed.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const CONCURRENT_READS: usize = 4;
const WAIT: Duration = Duration::from_secs(60);
/// No service has this name, so only Consul's default and its wildcards apply to it.
const STRANGER: &str = "steerway--no-such-service";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Chains,
    Intentions,
    /// By the path of their request.
    Instances(String),
}

#[derive(Default)]
struct WatchedService {
    /// Its own name and those of its targets, as far as they have been asked for.
    requested: BTreeSet<Name>,
    chain: Option<Chain>,
    guards: Option<Policies>,
    /// Why each of these could not be read.
    chain_error: Option<String>,
    guards_error: Option<String>,
    published: BTreeMap<Name, Arc<ServicePatch>>,
}

#[derive(Default)]
struct WatchedInstances {
    read: Option<ServiceInstances>,
    watch: Option<AbortOnDropHandle<()>>,
}

/// What is to be read again.
#[derive(Default)]
struct Outdated {
    chains: BTreeSet<Name>,
    intentions: BTreeSet<Name>,
    instances: BTreeSet<String>,
}

pub(super) struct ConnectWatcher {
    requested: Arc<RequestedNames>,
    pub(super) reporter: SourceReporter,
    updates: mpsc::Sender<anyhow::Result<Update>>,
    services: BTreeMap<Name, WatchedService>,
    /// The names whose removal is yet to be published.
    removed: Vec<Name>,
    has_sent: bool,
}

/// The state of one run against one address.
struct Session {
    reader: Reader,
    trust_domain: String,
    own_datacenter: String,
    instances: HashMap<String, WatchedInstances>,
    changes: mpsc::Sender<Result<Change, ConsulError>>,
    outdated: Outdated,
}

impl ConnectWatcher {
    pub(super) fn new(
        requested: Arc<RequestedNames>,
        reporter: SourceReporter,
        updates: mpsc::Sender<anyhow::Result<Update>>,
    ) -> Self {
        Self { requested, reporter, updates, services: BTreeMap::new(), removed: Vec::new(), has_sent: false }
    }

    pub(super) async fn run(&mut self, client: Arc<ConsulClient>) -> Result<Infallible, ConsulError> {
        let reader = Reader { client, idle: Mutex::default() };
        let roots: Roots = reader.get("/v1/connect/ca/roots?").await?;
        if roots.trust_domain.is_empty() {
            return Err(ConsulError::unavailable(
                "it has no CA; set `connect { enabled = true }` on its servers",
            ));
        }
        let (changes, mut changed) = mpsc::channel(MAX_INSTANCE_WATCHES);
        let mut session = Session {
            own_datacenter: reader.own_datacenter().await?,
            reader,
            trust_domain: roots.trust_domain,
            instances: HashMap::new(),
            changes,
            outdated: Outdated::default(),
        };
        let of_chains = CONFIG_KINDS.map(|kind| session.watch(format!("/v1/config/{kind}?"), Change::Chains));
        let _watches = (of_chains, session.watch("/v1/connect/intentions?".into(), Change::Intentions));
        let mut poll = interval(POLL_INTERVAL);
        poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut resync = None;
        loop {
            let requested_resync = self.reporter.requested_resync();
            if resync.replace(requested_resync) != Some(requested_resync) {
                self.mark(Change::Chains, &mut session);
                self.mark(Change::Intentions, &mut session);
                session.outdated.instances.extend(session.instances.keys().cloned());
            }
            let mut touched = self.apply_name_changes(&mut session.outdated);
            self.read(&mut session, &mut touched).await?;
            self.publish(&session, touched).await;
            if self.reporter.clear_error() {
                tracing::info!("Consul's mesh can be read again");
            }
            // The channel has room for one update, so the last has been received once there is room.
            drop(self.updates.reserve().await);
            self.reporter.complete_resync(requested_resync);
            tokio::select! {
                Some(change) = changed.recv() => self.mark(change?, &mut session),
                () = self.requested.changed() => {}
                () = self.reporter.resync_requested_after(requested_resync) => {}
                _ = poll.tick() => self.mark_unwatched(&mut session),
            }
            while let Ok(change) = changed.try_recv() {
                self.mark(change?, &mut session);
            }
        }
    }

    fn mark(&self, change: Change, Session { outdated, .. }: &mut Session) {
        match change {
            Change::Chains => outdated.chains.extend(self.services.keys().cloned()),
            Change::Intentions => outdated.intentions.extend(self.services.keys().cloned()),
            Change::Instances(path) => _ = outdated.instances.insert(path),
        }
    }

    fn mark_unwatched(&self, Session { outdated, instances, .. }: &mut Session) {
        let unwatched =
            instances.iter().filter(|(_, own)| own.watch.as_ref().is_none_or(AbortOnDropHandle::is_finished));
        outdated.instances.extend(unwatched.map(|(path, _)| path.clone()));
        for (name, _) in self.services.iter().filter(|(_, service)| service.error().is_some()) {
            outdated.chains.insert(name.clone());
            outdated.intentions.insert(name.clone());
        }
    }

    /// Returns the services whose requested names have changed.
    fn apply_name_changes(&mut self, outdated: &mut Outdated) -> BTreeSet<Name> {
        let mut touched = BTreeSet::new();
        for (name, is_used) in self.requested.take_changes() {
            let Some(whole) = ConnectName::parse(&name).map(|parsed| Name::from(parsed.whole)) else {
                continue;
            };
            let service = self.services.entry(whole.clone()).or_default();
            if is_used {
                // The control loop may have dropped it.
                service.published.remove(&name);
                service.requested.insert(name);
            } else {
                service.requested.remove(&name);
            }
            touched.insert(whole);
        }
        for name in &touched {
            let Some(service) = self.services.get_mut(name) else { continue };
            if service.requested.is_empty() {
                self.removed.extend(std::mem::take(&mut service.published).into_keys());
                self.services.remove(name);
            } else if service.guards.is_none() {
                outdated.chains.insert(name.clone());
                outdated.intentions.insert(name.clone());
            }
        }
        touched
    }

    /// Adds the services that may have changed to `touched`.
    async fn read(&mut self, session: &mut Session, touched: &mut BTreeSet<Name>) -> Result<(), ConsulError> {
        let Outdated { chains, intentions, mut instances } = std::mem::take(&mut session.outdated);
        let Session { reader, trust_domain, own_datacenter, .. } = &*session;
        let guards = each(intentions, |name| reader.guards(name, trust_domain)).await?;
        let chains = each(chains, |name| reader.chain(name)).await?;
        for (name, outcome) in guards {
            let Some(service) = self.services.get_mut(&name) else { continue };
            service.guards_error = outcome.as_ref().err().map(|error| error.cause.clone());
            match outcome {
                Ok(guards) => service.guards = Some(guards),
                // Consul's agent answers so while one of its servers restarts, which must not deny every call.
                Err(error) if error.status == Some(500) && service.guards.is_some() => {}
                Err(error) => {
                    service.guards =
                        Some(Policies::invalid(error.cause, Origin::object("Consul's intentions")))
                }
            }
            touched.insert(name);
        }
        let has_new_chains = !chains.is_empty() || !touched.is_empty();
        for (name, outcome) in chains {
            let Some(service) = self.services.get_mut(&name) else { continue };
            match outcome {
                Ok(chain) => (service.chain, service.chain_error) = (Some(chain), None),
                Err(error) => service.chain_error = Some(error.cause),
            }
            touched.insert(name);
        }
        let paths_of = |service: &WatchedService| {
            let targets = service.chain.iter().flat_map(|chain| chain.targets.values());
            targets.filter_map(|target| target.health_path(own_datacenter).ok()).collect::<Vec<_>>()
        };
        let needed: BTreeMap<_, _> =
            self.services.iter().map(|(name, service)| (name, paths_of(service))).collect();
        if has_new_chains {
            instances.extend(session.keep_instances(needed.values().flatten().collect()));
        }
        instances.retain(|path| session.instances.contains_key(path));
        let users = needed.iter().filter(|(_, paths)| paths.iter().any(|path| instances.contains(path)));
        touched.extend(users.map(|(&name, _)| name.clone()));
        for (path, outcome) in each(instances, |path| session.reader.instances(path)).await? {
            let Some(watched) = session.instances.get_mut(&path) else { continue };
            match outcome {
                Ok(read) => watched.read = Some(read),
                // The last good instances stay.
                Err(error) => watched.read.get_or_insert_default().warnings = vec![error.cause],
            }
        }
        Ok(())
    }

    async fn publish(&mut self, session: &Session, touched: BTreeSet<Name>) {
        let mut update = Update {
            services: self.removed.drain(..).map(|name| (name, None)).collect(),
            ..Update::default()
        };
        for name in touched {
            let Some(service) = self.services.get_mut(&name) else { continue };
            let new = service.to_patches(&name, session);
            let old = std::mem::replace(&mut service.published, new);
            update.services.extend(
                old.keys()
                    .filter(|name| !service.published.contains_key(*name))
                    .map(|name| (name.clone(), None)),
            );
            let changed = service.published.iter().filter(|&(name, patch)| old.get(name) != Some(patch));
            update.services.extend(changed.map(|(name, patch)| (name.clone(), Some(patch.clone()))));
        }
        let errors = self.services.iter().filter_map(|(name, service)| {
            Some(ObjectError {
                object: name.to_string(),
                cause: service.error()?,
                fix: None,
                concerns: Some(name.clone()),
            })
        });
        self.reporter.set_object_errors("services", errors);
        if !std::mem::replace(&mut self.has_sent, true) || !update.is_empty() {
            self.reporter.mark_changed();
            if self.updates.send(Ok(update)).await.is_err() {
                tracing::debug!("the server has stopped, so Consul's mesh is no longer read");
            }
        }
    }
}

impl WatchedService {
    fn error(&self) -> Option<String> {
        self.guards_error.as_ref().or(self.chain_error.as_ref()).cloned()
    }

    fn to_patches(&self, name: &str, session: &Session) -> BTreeMap<Name, Arc<ServicePatch>> {
        let instances = |path: &str| session.instances.get(path)?.read.as_ref();
        let context = ChainContext {
            name,
            trust_domain: &session.trust_domain,
            own_datacenter: &session.own_datacenter,
            instances: &instances,
        };
        let mut patches: BTreeMap<_, _> =
            self.chain.iter().flat_map(|chain| chain.to_patches(&context)).collect();
        for requested in self.requested.iter().cloned().chain([name.into()]) {
            let why = self.error().unwrap_or("its discovery chain has no such target".into());
            let empty = || ServicePatch {
                endpoints: Some(Arc::default()),
                protocol: Some(steerway_model::Protocol::Tcp),
                remarks: vec![why],
                ..ServicePatch::default()
            };
            patches.entry(requested).or_insert_with(empty);
        }
        if let Some((whole, guards)) = patches.get_mut(name).zip(self.guards.as_ref()) {
            whole.policies = guards.clone();
        }
        patches.into_iter().map(|(name, patch)| (name, Arc::new(patch))).collect()
    }
}

impl Session {
    /// The first response counts as a change too, since it may be newer than what has been read.
    fn watch(&self, path: String, change: Change) -> AbortOnDropHandle<()> {
        let mut query = BlockingQuery::new(ConsulConnection::new(&self.reader.client), path, WAIT);
        let changes = self.changes.clone();
        AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                let outcome = query.next().await.map(|_| change.clone());
                // Instances whose query fails, as in a datacenter that is down, are polled.
                let has_failed = outcome.is_err();
                let is_reported = !(has_failed && matches!(change, Change::Instances(_)));
                let is_closed = is_reported && changes.send(outcome).await.is_err();
                if is_closed || has_failed {
                    return;
                }
            }
        }))
    }

    /// Returns the paths that are new.
    fn keep_instances(&mut self, needed: BTreeSet<&String>) -> Vec<String> {
        self.instances.retain(|path, _| needed.contains(path));
        let new: Vec<_> =
            needed.into_iter().filter(|path| !self.instances.contains_key(*path)).cloned().collect();
        let watched = self.instances.values().filter(|own| own.watch.is_some()).count();
        for (count, path) in (watched..).zip(&new) {
            let watch = (count < MAX_INSTANCE_WATCHES)
                .then(|| self.watch(path.clone(), Change::Instances(path.clone())));
            self.instances.insert(path.clone(), WatchedInstances { read: None, watch });
        }
        new
    }
}

/// An error of one request is that key's. Any other ends the run.
async fn each<K: Clone, T, F: Future<Output = Result<T, ConsulError>>>(
    keys: BTreeSet<K>,
    read: impl Fn(K) -> F,
) -> Result<Vec<(K, Result<T, ConsulError>)>, ConsulError> {
    let reads: Vec<_> = keys.into_iter().map(|key| (key.clone(), read(key))).collect();
    let outcomes = stream::iter(reads.into_iter().map(sort_out).collect::<Vec<_>>());
    outcomes.buffer_unordered(CONCURRENT_READS).try_collect().await
}

async fn sort_out<K, T>(
    (key, read): (K, impl Future<Output = Result<T, ConsulError>>),
) -> Result<(K, Result<T, ConsulError>), ConsulError> {
    match read.await {
        Ok(value) => Ok((key, Ok(value))),
        Err(error) if error.is_of_one_request() => Ok((key, Err(error))),
        Err(error) => Err(error),
    }
}

struct Reader {
    client: Arc<ConsulClient>,
    idle: Mutex<Vec<ConsulConnection>>,
}

impl Reader {
    async fn respond(&self, path: &str) -> Result<ConsulResponse, ConsulError> {
        let idle = self.idle.lock().pop();
        let mut connection = idle.unwrap_or_else(|| ConsulConnection::new(&self.client));
        let response = connection.get(path, Duration::ZERO).await;
        self.idle.lock().push(connection);
        response
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ConsulError> {
        self.respond(path).await?.decode()
    }

    async fn own_datacenter(&self) -> Result<String, ConsulError> {
        let response = self.respond("/v1/discovery-chain/consul?").await?;
        Ok(response.decode::<ChainResponse>()?.chain.datacenter)
    }

    async fn chain(&self, name: Name) -> Result<Chain, ConsulError> {
        let Some(ConnectName { service, datacenter, .. }) = ConnectName::parse(&name) else {
            return Ok(Chain::default());
        };
        let path = format!("/v1/discovery-chain/{service}?compile-dc={}", datacenter.unwrap_or_default());
        Ok(self.get::<ChainResponse>(&path).await?.chain)
    }

    async fn instances(&self, path: String) -> Result<ServiceInstances, ConsulError> {
        Ok(ServiceInstances::of_mesh(&self.get::<Vec<Value>>(&path).await?))
    }

    /// Unlike the list of all intentions, a match fails where the token may not read them.
    async fn guards(&self, name: Name, trust_domain: &str) -> Result<Policies, ConsulError> {
        let service = ConnectName::parse(&name).map_or("", |parsed| parsed.service);
        let response =
            self.respond(&format!("/v1/connect/intentions/match?by=destination&name={service}")).await;
        let response = response.map_err(|error| match error.status {
            Some(403) => ConsulError::request(
                "access to its intentions is denied; give the server's token `intentions = \"read\"` on it",
            ),
            _ => error,
        })?;
        let by_name: HashMap<String, Option<Vec<Intention>>> = response.decode()?;
        let intentions: Vec<_> = by_name.into_values().flatten().flatten().collect();
        // A wildcard for this service hides the default, which its permissions may still need.
        let has_wildcard = intentions.iter().any(|own| own.source_name == "*" && own.destination_name != "*");
        let destination = if has_wildcard { STRANGER } else { service };
        let path = format!("/v1/connect/intentions/check?source={STRANGER}&destination={destination}");
        let allows_by_default = match self.get::<IntentionCheck>(&path).await {
            Ok(check) => {
                check.allowed
                    && !(response.denies_by_default && intentions.iter().any(|own| own.source_name == "*"))
            }
            Err(error) if has_wildcard && error.is_of_one_request() => false,
            Err(error) => return Err(error),
        };
        let list =
            intentions::to_list(intentions, trust_domain, allows_by_default).map_err(ConsulError::request)?;
        let mut policies = Policies::default();
        Intentions(list).attach_from(Origin::object("Consul's intentions"), &mut policies);
        Ok(policies)
    }
}
