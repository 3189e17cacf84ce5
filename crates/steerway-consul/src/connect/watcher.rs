//! Reads the chains, intentions and instances of the services in use.
//!
//! Consul allows a client 200 connections, so blocking queries only say that something has changed: one for all
//! intentions, one for the CA, one for each kind of configuration entry, and one for each of the first sets of instances.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use steerway_model::source::{ObjectError, SourceReporter};
use steerway_model::{Name, Origin, Policies, ServicePatch, Update};
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::chain::{Chain, ChainContext};
use super::instances::{InstanceWatcher, KnownInstances, WAIT};
use super::name::ConnectName;
use super::reader::{ROOTS, Reader, each, own_datacenter};
use crate::RequestedNames;
use crate::client::{ConsulClient, ConsulConnection};
use crate::error::ConsulError;
use crate::query::BlockingQuery;

const CONFIG_KINDS: [&str; 5] =
    ["proxy-defaults", "service-defaults", "service-router", "service-splitter", "service-resolver"];
/// For the instances that have no blocking query, and for what has failed.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const NO_CA: &str = "Consul has no CA; set `connect { enabled = true }` on its servers";

#[derive(Debug, Clone, Copy)]
enum Change {
    Chains,
    Intentions,
    Roots,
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

/// What Consul has said of all services.
#[derive(Default)]
struct Known {
    trust_domain: String,
    own_datacenter: String,
    instances: KnownInstances,
}

/// What is to be read again.
#[derive(Default)]
struct Outdated {
    chains: BTreeSet<Name>,
    intentions: BTreeSet<Name>,
    roots: bool,
}

pub(super) struct ConnectWatcher {
    requested: Arc<RequestedNames>,
    pub(super) reporter: SourceReporter,
    updates: mpsc::Sender<anyhow::Result<Update>>,
    services: BTreeMap<Name, WatchedService>,
    /// The names whose removal is yet to be published.
    removed: Vec<Name>,
    known: Known,
    has_sent: bool,
}

/// The state of one run against one address.
struct Session {
    reader: Arc<Reader>,
    instances: InstanceWatcher,
    outdated: Outdated,
}

impl ConnectWatcher {
    pub(super) fn new(
        requested: Arc<RequestedNames>,
        reporter: SourceReporter,
        updates: mpsc::Sender<anyhow::Result<Update>>,
    ) -> Self {
        Self {
            requested,
            reporter,
            updates,
            services: BTreeMap::new(),
            removed: Vec::new(),
            known: Known::default(),
            has_sent: false,
        }
    }

    pub(super) async fn run(&mut self, client: Arc<ConsulClient>) -> Result<Infallible, ConsulError> {
        let reader = Arc::new(Reader::new(client));
        self.known.trust_domain = self.wait_for_ca(&reader).await?;
        self.known.own_datacenter = own_datacenter(&mut ConsulConnection::new(&reader.client)).await?;
        let (changes, mut changed) = mpsc::channel(CONFIG_KINDS.len());
        let _watches: Vec<_> = (CONFIG_KINDS
            .iter()
            .map(|kind| (format!("/v1/config/{kind}?"), Change::Chains)))
        .chain([("/v1/connect/intentions?".into(), Change::Intentions), (ROOTS.into(), Change::Roots)])
        .map(|(path, change)| watch(&reader.client, path, change, changes.clone()))
        .collect();
        let instances = InstanceWatcher::new(reader.clone());
        let mut session = Session { reader, instances, outdated: Outdated::default() };
        let mut poll = interval(POLL_INTERVAL);
        poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut resync = None;
        loop {
            let requested_resync = self.reporter.requested_resync();
            let is_resync = resync.replace(requested_resync) != Some(requested_resync);
            if self.read_trust_domain(&mut session).await? || is_resync {
                self.mark(Change::Chains, &mut session.outdated);
                self.mark(Change::Intentions, &mut session.outdated);
                session.instances.mark_all();
            }
            let mut touched = self.apply_name_changes(&mut session.outdated);
            self.read(&mut session, &mut touched).await?;
            self.publish(touched, requested_resync).await;
            tokio::select! {
                Some(change) = changed.recv() => self.mark(change?, &mut session.outdated),
                () = session.instances.changed() => {}
                () = self.requested.changed() => {}
                () = self.reporter.resync_requested_after(requested_resync) => {}
                _ = poll.tick() => self.mark_unwatched(&mut session),
            }
            while let Ok(change) = changed.try_recv() {
                self.mark(change?, &mut session.outdated);
            }
        }
    }

    /// Returns the trust domain. A Consul without a mesh may still be read for its catalog, so until then only the
    /// names of its mesh fail.
    async fn wait_for_ca(&mut self, reader: &Reader) -> Result<String, ConsulError> {
        loop {
            let requested_resync = self.reporter.requested_resync();
            if let Some(trust_domain) = reader.trust_domain().await? {
                return Ok(trust_domain);
            }
            if !self.has_sent {
                tracing::warn!("only Consul's catalog is served: {NO_CA}");
            }
            let mut touched = self.apply_name_changes(&mut Outdated::default());
            for (name, service) in &mut self.services {
                service.guards_error = Some(NO_CA.into());
                service.guards.get_or_insert_with(|| unknown_guards(NO_CA.into()));
                touched.insert(name.clone());
            }
            self.publish(touched, requested_resync).await;
            tokio::select! {
                () = self.requested.changed() => {}
                () = self.reporter.resync_requested_after(requested_resync) => {}
                () = sleep(POLL_INTERVAL) => {}
            }
        }
    }

    /// Returns whether it has changed, as it does when a snapshot of another cluster is restored.
    async fn read_trust_domain(&mut self, session: &mut Session) -> Result<bool, ConsulError> {
        if !std::mem::take(&mut session.outdated.roots) {
            return Ok(false);
        }
        let read = session.reader.trust_domain().await?.ok_or_else(|| ConsulError::unavailable(NO_CA))?;
        Ok(std::mem::replace(&mut self.known.trust_domain, read) != self.known.trust_domain)
    }

    fn mark(&self, change: Change, outdated: &mut Outdated) {
        match change {
            Change::Chains => outdated.chains.extend(self.services.keys().cloned()),
            Change::Intentions => outdated.intentions.extend(self.services.keys().cloned()),
            Change::Roots => outdated.roots = true,
        }
    }

    fn mark_unwatched(&self, Session { outdated, instances, .. }: &mut Session) {
        instances.mark_unwatched();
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
        let Outdated { chains, intentions, .. } = std::mem::take(&mut session.outdated);
        let reader = &session.reader;
        let guards = each(intentions, |name| reader.guards(name, &self.known.trust_domain)).await?;
        let chains = each(chains, |name| reader.chain(name)).await?;
        for (name, outcome) in guards {
            let Some(service) = self.services.get_mut(&name) else { continue };
            service.guards_error = outcome.as_ref().err().map(|error| error.cause.clone());
            match outcome {
                Ok(guards) => service.guards = Some(guards),
                // Consul's agent answers so while one of its servers restarts, which must not deny every call.
                Err(error) if error.status == Some(500) && service.guards.is_some() => {}
                Err(error) => service.guards = Some(unknown_guards(error.cause)),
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
        let Known { own_datacenter, instances, .. } = &mut self.known;
        let mut needed = Vec::new();
        for (name, service) in &self.services {
            for target in service.chain.iter().flat_map(|chain| chain.targets.values()) {
                let datacenter = Some(&target.datacenter).filter(|own| *own != own_datacenter);
                needed.extend(target.health_path(own_datacenter).map(|path| (name, path, datacenter)));
            }
        }
        if has_new_chains {
            let paths = needed.iter().map(|(_, path, datacenter)| (path, *datacenter));
            session.instances.keep(paths.collect(), instances);
        }
        let changed = session.instances.read(instances).await?;
        touched.extend(
            needed.iter().filter(|(_, path, _)| changed.contains(path)).map(|&(name, ..)| name.clone()),
        );
        Ok(())
    }

    async fn publish(&mut self, touched: BTreeSet<Name>, resync: u64) {
        let mut update = Update {
            services: self.removed.drain(..).map(|name| (name, None)).collect(),
            ..Update::default()
        };
        for name in touched {
            let Some(service) = self.services.get_mut(&name) else { continue };
            let new = service.to_patches(&name, &self.known);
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
        if self.reporter.clear_error() {
            tracing::info!("Consul's mesh can be read again");
        }
        // The channel has room for one update, so the last has been received once there is room.
        drop(self.updates.reserve().await);
        self.reporter.complete_resync(resync);
    }
}

impl WatchedService {
    fn error(&self) -> Option<String> {
        self.guards_error.as_ref().or(self.chain_error.as_ref()).cloned()
    }

    fn to_patches(&self, name: &str, known: &Known) -> BTreeMap<Name, Arc<ServicePatch>> {
        let instances = |path: &str| known.instances.get(path);
        let context = ChainContext {
            name,
            trust_domain: &known.trust_domain,
            own_datacenter: &known.own_datacenter,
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

fn unknown_guards(cause: String) -> Policies {
    Policies::invalid(cause, Origin::object("Consul's intentions"))
}

/// The first response counts as a change too, since it may be newer than what has been read.
fn watch(
    client: &Arc<ConsulClient>,
    path: String,
    change: Change,
    changes: mpsc::Sender<Result<Change, ConsulError>>,
) -> AbortOnDropHandle<()> {
    let mut query = BlockingQuery::new(ConsulConnection::new(client), path, WAIT);
    AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            let outcome = query.next().await.map(|_| change);
            let has_failed = outcome.is_err();
            if changes.send(outcome).await.is_err() || has_failed {
                return;
            }
        }
    }))
}
