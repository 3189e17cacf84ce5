//! What is known of the services in use. It outlives any failure, and only a real read changes it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::time::Instant;

use super::demand::Demand;
use super::instance::Instances;
use super::name::Parts;
use steerway_model::source::{ObjectError, SourceReporter};
use steerway_model::{Name, Update};
use steerway_util::NameLimiter;

const SUMMARY: &str = "it cannot read Consul";

pub struct Book {
    demand: Arc<Demand>,
    pub(super) reporter: SourceReporter,
    pub(super) sender: mpsc::Sender<anyhow::Result<Update>>,
    /// By Consul's name, in lower case.
    services: HashMap<Name, Page>,
    by_node: HashMap<Name, BTreeSet<Name>>,
    failing: BTreeSet<Name>,
    /// The names on the wire that have news.
    unsent: BTreeSet<Name>,
    /// Why the last read of a service was of no use.
    unreadable: BTreeMap<Name, String>,
    /// From a failure until the catalog has been read again.
    outage: Option<String>,
    has_loaded: bool,
    has_sent: bool,
    logged_names: NameLimiter,
}

#[derive(Default)]
struct Page {
    /// With tags, and in each letter case that is in use.
    names: BTreeSet<Name>,
    /// `None` until it has been read.
    instances: Option<Instances>,
}

impl Book {
    pub fn new(
        demand: Arc<Demand>,
        reporter: SourceReporter,
        sender: mpsc::Sender<anyhow::Result<Update>>,
    ) -> Self {
        let (services, by_node, failing, unsent, unreadable) = Default::default();
        Self {
            demand,
            reporter,
            sender,
            services,
            by_node,
            failing,
            unsent,
            unreadable,
            outage: None,
            has_loaded: false,
            has_sent: false,
            logged_names: NameLimiter::default(),
        }
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.sender.is_closed()
    }

    pub(super) fn is_in_touch(&self) -> bool {
        self.has_loaded && self.outage.is_none()
    }

    pub fn services(&self) -> impl Iterator<Item = &Name> {
        self.services.keys()
    }

    pub(super) fn has(&self, service: &str) -> bool {
        self.services.contains_key(service)
    }

    pub(super) fn is_absent(&self, service: &str) -> bool {
        self.instances(service).is_some_and(Instances::is_absent)
    }

    /// `None` until it has been read.
    pub(super) fn instances(&self, service: &str) -> Option<&Instances> {
        self.services.get(service)?.instances.as_ref()
    }

    /// Those whose last read had a failing check.
    pub(super) fn failing(&self) -> impl Iterator<Item = &Name> {
        self.failing.iter()
    }

    /// Whether all its names come from clients that have asked for very many.
    pub(super) fn is_bulk(&self, service: &str) -> bool {
        self.services.get(service).is_some_and(|page| page.names.iter().all(|name| self.demand.is_bulk(name)))
    }

    /// Whether the files name it.
    pub(super) fn is_pinned(&self, service: &str) -> bool {
        self.services
            .get(service)
            .is_some_and(|page| page.names.iter().any(|name| self.demand.is_pinned(name)))
    }

    pub(super) fn unreadable(&self) -> impl Iterator<Item = &Name> {
        self.unreadable.keys()
    }

    pub(super) fn services_on(&self, node: &str) -> impl Iterator<Item = &Name> {
        self.by_node.get(node).into_iter().flatten()
    }

    pub(super) async fn demand_changes(&self) {
        self.demand.changes().await;
    }

    /// Returns the services that have come into use or gone out of it.
    pub fn follow_demand(&mut self) -> Vec<Name> {
        let mut touched = Vec::new();
        for (name, is_used) in self.demand.take_touched() {
            let Some(service) = Parts::of(&name).map(Parts::service) else { continue };
            let page = self.services.entry(service.clone()).or_default();
            let was_unused = page.names.is_empty();
            if is_used {
                page.names.insert(name.clone())
            } else {
                page.names.remove(&name)
            };
            if let Some(cause) = self.outage.as_ref().filter(|_| is_used && page.instances.is_none()) {
                tracing::warn!(
                    service = self.logged_names.admits().then_some(&*name),
                    cause,
                    "a service has not been read yet, so a client or an edit that needs it waits for Consul"
                );
            }
            let is_unused = page.names.is_empty();
            if is_unused {
                self.replace(&service, None);
                self.services.remove(&service);
                self.unreadable.remove(&service);
            }
            touched.extend((was_unused != is_unused).then_some(service));
            self.unsent.insert(name);
        }
        touched
    }

    pub fn handle_read(&mut self, service: &Name, outcome: Result<Instances, String>) {
        let Some(page) = self.services.get(service) else { return };
        match outcome {
            Ok(instances) => {
                let known = page.instances.as_ref();
                for flaw in instances
                    .flaws
                    .iter()
                    .filter(|flaw| known.is_none_or(|known| !known.flaws.contains(flaw)))
                {
                    tracing::warn!(service = &**service, "Consul: {flaw}");
                }
                if known.is_none() && instances.is_absent() {
                    tracing::warn!(
                        service = self.logged_names.admits().then_some(&**service),
                        "Consul has no service of this name, so it is empty until it appears"
                    );
                }
                if known != Some(&instances) {
                    self.unsent.extend(page.names.iter().cloned());
                    self.replace(service, Some(instances));
                }
                if self.unreadable.remove(service).is_none() {
                    return;
                }
            }
            Err(cause) if self.unreadable.get(service) == Some(&cause) => return,
            Err(cause) => {
                let effect = if page.instances.is_some() {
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

    fn replace(&mut self, service: &Name, instances: Option<Instances>) {
        let Some(page) = self.services.get_mut(service) else { return };
        if instances.as_ref().is_some_and(|instances| !instances.failing.is_empty()) {
            self.failing.insert(service.clone());
        } else {
            self.failing.remove(service);
        }
        for node in
            std::mem::replace(&mut page.instances, instances).iter().flat_map(|instances| &instances.nodes)
        {
            if self
                .by_node
                .get_mut(node)
                .is_some_and(|services| services.remove(service) && services.is_empty())
            {
                self.by_node.remove(node);
            }
        }
        for node in page.instances.iter().flat_map(|instances| &instances.nodes) {
            self.by_node.entry(node.clone()).or_default().insert(service.clone());
        }
    }

    pub(super) fn handle_outage(&mut self, causes: String, since: Instant) {
        self.reporter.set_error(SUMMARY, causes.clone(), since);
        if self.outage.replace(causes).is_none() {
            let unread =
                self.services.values().filter(|page| page.instances.is_none()).flat_map(|page| &page.names);
            for name in unread.take(10) {
                tracing::warn!(
                    service = &**name,
                    "a service has not been read yet, so a client or an edit that needs it waits for Consul"
                );
            }
        }
    }

    /// Every service in use has been tried since the last failure.
    pub fn handle_caught_up(&mut self) {
        (self.outage, self.has_loaded) = (None, true);
        self.report();
    }

    /// A service that only some client asks for does not make the whole replica stale.
    pub(super) fn report(&self) {
        self.reporter.set_object_errors(
            "services",
            self.unreadable.iter().map(|(service, cause)| ObjectError {
                object: format!("the service {service} in Consul"),
                cause: cause.clone(),
                fix: None,
                concerns: self.services.get(service).and_then(|page| page.names.first().cloned()),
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

    pub(super) fn has_news(&self) -> bool {
        self.has_loaded && (!self.has_sent || !self.unsent.is_empty())
    }

    pub fn take_news(&mut self) -> Update {
        self.has_sent = true;
        self.reporter.mark_changed();
        let services = std::mem::take(&mut self.unsent).into_iter().filter_map(|name| {
            let parts = Parts::of(&name)?;
            let service = match self.services.get(&parts.service()).filter(|page| page.names.contains(&name))
            {
                Some(page) => Some(Arc::new(page.instances.as_ref()?.to_patch(parts.tag))),
                None => None,
            };
            Some((name, service))
        });
        Update { services: services.collect(), ..Update::default() }
    }
}
