//! The last known instances of the services in use. The cache outlives any failure, and only a successful read changes them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use steerway_model::source::{ObjectError, SourceReporter};
use steerway_model::{Name, Update};
use steerway_util::NameLimiter;
use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::instance::ServiceInstances;
use crate::name::ConsulName;
use crate::requested_names::RequestedNames;

const SUMMARY: &str = "it cannot read Consul";
const UNREAD_WARNING: &str =
    "a service has not been read yet, so a client or an edit that needs it waits for Consul";

pub struct ServiceCache {
    requested: Arc<RequestedNames>,
    pub(crate) reporter: SourceReporter,
    pub(crate) sender: mpsc::Sender<anyhow::Result<Update>>,
    /// Keyed by the service's name in Consul, in lower case.
    services: HashMap<Name, CachedService>,
    by_node: HashMap<Name, BTreeSet<Name>>,
    failing: BTreeSet<Name>,
    /// The xDS names whose changes have not been sent in an update.
    unsent: BTreeSet<Name>,
    /// Why the last read of a service failed.
    unreadable: BTreeMap<Name, String>,
    /// The cause of an outage, kept until the catalog has been read again.
    outage: Option<String>,
    has_loaded: bool,
    has_sent: bool,
    logged_names: NameLimiter,
}

impl std::fmt::Debug for ServiceCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ServiceCache").field("services", &self.services.len()).finish_non_exhaustive()
    }
}

#[derive(Default)]
struct CachedService {
    /// The service's xDS names that are in use: with tags, and in each letter case.
    names: BTreeSet<Name>,
    /// `None` until the service has been read.
    instances: Option<ServiceInstances>,
}

impl ServiceCache {
    pub fn new(
        requested: Arc<RequestedNames>,
        reporter: SourceReporter,
        sender: mpsc::Sender<anyhow::Result<Update>>,
    ) -> Self {
        Self {
            requested,
            reporter,
            sender,
            services: HashMap::new(),
            by_node: HashMap::new(),
            failing: BTreeSet::new(),
            unsent: BTreeSet::new(),
            unreadable: BTreeMap::new(),
            outage: None,
            has_loaded: false,
            has_sent: false,
            logged_names: NameLimiter::default(),
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.sender.is_closed()
    }

    pub(crate) fn is_synced(&self) -> bool {
        self.has_loaded && self.outage.is_none()
    }

    pub fn services(&self) -> impl Iterator<Item = &Name> {
        self.services.keys()
    }

    pub(crate) fn has(&self, service: &str) -> bool {
        self.services.contains_key(service)
    }

    pub(crate) fn is_absent(&self, service: &str) -> bool {
        self.instances(service).is_some_and(ServiceInstances::is_absent)
    }

    /// `None` until the service has been read.
    pub(crate) fn instances(&self, service: &str) -> Option<&ServiceInstances> {
        self.services.get(service)?.instances.as_ref()
    }

    /// The services whose last read had a failing check.
    pub(crate) fn failing(&self) -> impl Iterator<Item = &Name> {
        self.failing.iter()
    }

    /// Whether all the service's names are bulk names.
    pub(crate) fn is_bulk(&self, service: &str) -> bool {
        self.services
            .get(service)
            .is_some_and(|cached| cached.names.iter().all(|name| self.requested.is_bulk(name)))
    }

    /// Whether the files name the service.
    pub(crate) fn is_pinned(&self, service: &str) -> bool {
        self.services
            .get(service)
            .is_some_and(|cached| cached.names.iter().any(|name| self.requested.is_pinned(name)))
    }

    pub(crate) fn unreadable(&self) -> impl Iterator<Item = &Name> {
        self.unreadable.keys()
    }

    pub(crate) fn services_on(&self, node: &str) -> impl Iterator<Item = &Name> {
        self.by_node.get(node).into_iter().flatten()
    }

    pub(crate) async fn names_changed(&self) {
        self.requested.changed().await;
    }

    /// Applies the changes of the requested names. Returns the services that came into use or went out of it.
    pub fn apply_name_changes(&mut self) -> Vec<Name> {
        let mut changed = Vec::new();
        for (name, is_used) in self.requested.take_changes() {
            let Some(service) = ConsulName::parse(&name).map(ConsulName::service) else { continue };
            let cached = self.services.entry(service.clone()).or_default();
            let was_unused = cached.names.is_empty();
            if is_used {
                cached.names.insert(name.clone())
            } else {
                cached.names.remove(&name)
            };
            if let Some(cause) = &self.outage
                && is_used
                && cached.instances.is_none()
            {
                tracing::warn!(
                    service = self.logged_names.admits().then_some(&*name),
                    cause,
                    "{UNREAD_WARNING}"
                );
            }
            let is_unused = cached.names.is_empty();
            if is_unused {
                self.replace(&service, None);
                self.services.remove(&service);
                self.unreadable.remove(&service);
            }
            if was_unused != is_unused {
                changed.push(service);
            }
            self.unsent.insert(name);
        }
        changed
    }

    pub fn handle_read(&mut self, service: &Name, outcome: Result<ServiceInstances, String>) {
        let Some(cached) = self.services.get(service) else { return };
        match outcome {
            Ok(instances) => {
                let known = cached.instances.as_ref();
                for warning in instances
                    .warnings
                    .iter()
                    .filter(|warning| known.is_none_or(|known| !known.warnings.contains(warning)))
                {
                    tracing::warn!(service = &**service, "Consul: {warning}");
                }
                if known.is_none() && instances.is_absent() {
                    tracing::warn!(
                        service = self.logged_names.admits().then_some(&**service),
                        "Consul has no service of this name, so it is empty until it appears"
                    );
                }
                if known != Some(&instances) {
                    self.unsent.extend(cached.names.iter().cloned());
                    self.replace(service, Some(instances));
                }
                if self.unreadable.remove(service).is_none() {
                    return;
                }
            }
            Err(cause) if self.unreadable.get(service) == Some(&cause) => return,
            Err(cause) => {
                let effect = if cached.instances.is_some() {
                    "its last instances stay"
                } else {
                    "whoever asks for it waits"
                };
                tracing::error!(
                    service = &**service,
                    cause,
                    "cannot read a service from Consul, so {effect}"
                );
                self.unreadable.insert(service.clone(), cause);
            }
        }
        self.report();
    }

    fn replace(&mut self, service: &Name, instances: Option<ServiceInstances>) {
        let Some(cached) = self.services.get_mut(service) else { return };
        if instances.as_ref().is_some_and(|instances| !instances.failing.is_empty()) {
            self.failing.insert(service.clone());
        } else {
            self.failing.remove(service);
        }
        for node in
            std::mem::replace(&mut cached.instances, instances).iter().flat_map(|instances| &instances.nodes)
        {
            if self
                .by_node
                .get_mut(node)
                .is_some_and(|services| services.remove(service) && services.is_empty())
            {
                self.by_node.remove(node);
            }
        }
        for node in cached.instances.iter().flat_map(|instances| &instances.nodes) {
            self.by_node.entry(node.clone()).or_default().insert(service.clone());
        }
    }

    pub(crate) fn handle_outage(&mut self, causes: String, since: Instant) {
        self.reporter.set_error(SUMMARY, causes.clone(), since);
        if self.outage.replace(causes).is_none() {
            let unread = self
                .services
                .values()
                .filter(|cached| cached.instances.is_none())
                .flat_map(|cached| &cached.names);
            for name in unread.take(10) {
                tracing::warn!(service = &**name, "{UNREAD_WARNING}");
            }
        }
    }

    /// Call this once every service in use has been tried since the last failure.
    pub fn handle_synced(&mut self) {
        self.outage = None;
        self.has_loaded = true;
        self.report();
    }

    /// A service that only some client asks for does not make the whole replica stale.
    pub(crate) fn report(&self) {
        self.reporter.set_object_errors(
            "services",
            self.unreadable.iter().map(|(service, cause)| ObjectError {
                object: format!("the service {service} in Consul"),
                cause: cause.clone(),
                fix: None,
                concerns: self.services.get(service).and_then(|cached| cached.names.first().cloned()),
            }),
        );
        let unreadable = self.unreadable.iter().find(|(service, _)| self.is_pinned(service));
        match self
            .outage
            .clone()
            .or_else(|| unreadable.map(|(service, cause)| format!("the service {service}: {cause}")))
        {
            Some(cause) => self.reporter.set_error(SUMMARY, cause, Instant::now()),
            None if self.reporter.clear_error() => tracing::info!("Consul can be read again"),
            None => {}
        }
    }

    pub(crate) fn has_update(&self) -> bool {
        self.has_loaded && (!self.has_sent || !self.unsent.is_empty())
    }

    pub fn take_update(&mut self) -> Update {
        self.has_sent = true;
        self.reporter.mark_changed();
        let services = std::mem::take(&mut self.unsent).into_iter().filter_map(|name| {
            let parsed = ConsulName::parse(&name)?;
            let service =
                match self.services.get(&parsed.service()).filter(|cached| cached.names.contains(&name)) {
                    Some(cached) => Some(Arc::new(cached.instances.as_ref()?.to_patch(parsed.tag))),
                    None => None,
                };
            Some((name, service))
        });
        Update { services: services.collect(), ..Update::default() }
    }
}
