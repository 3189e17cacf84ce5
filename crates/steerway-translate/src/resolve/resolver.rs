//! Holds the patches and the IR. Only the names that an update has touched are resolved again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use imbl::OrdMap;
use steerway_model::source::{EnabledSources, SourceKind};
use steerway_model::{
    Changes, Endpoint, Identity, Name, Proxy, ProxyPatch, RawResource, Service, ServicePatch, Update,
    Workload,
};

use super::conflict::Conflict;
use super::history::{DescribeChange, History};
use super::patches::{Patches, Sourced};
use super::proxy::resolve_proxy;
use super::removals::{Definition, PastRemoval};
use super::service::{ServicePatches, paired_with};

#[derive(Debug, Default)]
pub struct Resolver {
    sources: EnabledSources,
    service_patches: Patches<ServicePatch>,
    proxy_patches: Patches<ProxyPatch>,
    /// By source.
    shared_resources: BTreeMap<&'static str, Vec<RawResource>>,
    /// Each service, with one that lists it in its `failover`.
    failovers: BTreeSet<(Name, Name)>,
    /// See `ServicePatches::spellings`.
    spellings: BTreeSet<(Name, Name)>,
    /// The services that an override names, and that the source which owns the name does not have.
    missing: BTreeSet<Name>,
    conflicts: BTreeMap<Name, Vec<Conflict>>,
    /// Persistent maps: a reader takes a copy, which costs nothing, and holds no lock.
    services: OrdMap<Name, Arc<Service>>,
    proxies: OrdMap<Name, Arc<Proxy>>,
    workloads: OrdMap<Name, Arc<Workload>>,
    certificates: OrdMap<Name, Arc<Identity>>,
    orphaned_endpoints: OrdMap<Name, Arc<[Endpoint]>>,
    /// What has come since the last `resolve`. A workload needs no merging.
    new_workloads: BTreeMap<Name, Option<Arc<Workload>>>,
    /// `None` until the first state has been resolved.
    history: Option<History>,
    /// The patches that sources have withdrawn since the last `resolve`.
    withdrawn_services: BTreeMap<Name, Vec<Definition>>,
    withdrawn_proxies: BTreeMap<Name, Vec<Definition>>,
}

impl Resolver {
    pub fn new(sources: EnabledSources) -> Self {
        Self { sources, ..Self::default() }
    }

    /// Stores a source's patches. The IR changes with the next `resolve`.
    pub fn apply(&mut self, source: &'static SourceKind, update: Update) {
        let Update { services, proxies, workloads, shared_resources, certificates, orphaned_endpoints } =
            update;
        set_all(&mut self.certificates, certificates);
        set_all(&mut self.orphaned_endpoints, orphaned_endpoints);
        self.new_workloads.extend(workloads);
        if source.is_override {
            self.index_spellings(&services);
        }
        for (name, patch) in services {
            let new_members = patch.as_ref().and_then(|patch| patch.failover.clone());
            let is_withdrawn = patch.is_none();
            let old = self.service_patches.set(source, name.clone(), patch);
            if is_withdrawn && let Some(old) = &old {
                let definition = Definition { source, origin: old.origin.clone() };
                self.withdrawn_services.entry(name.clone()).or_default().push(definition);
            }
            for member in old.iter().flat_map(|old| &old.failover).flat_map(|members| members.iter()) {
                self.failovers.remove(&(member.clone(), name.clone()));
            }
            for member in new_members.iter().flat_map(|members| members.iter()) {
                self.failovers.insert((member.clone(), name.clone()));
            }
        }
        for (name, patch) in proxies {
            let is_withdrawn = patch.is_none();
            let old = self.proxy_patches.set(source, name.clone(), patch);
            if is_withdrawn && let Some(old) = old {
                let definition = Definition { source, origin: old.origin.clone() };
                self.withdrawn_proxies.entry(name).or_default().push(definition);
            }
        }
        if let Some(resources) = shared_resources {
            self.shared_resources.insert(source.name, resources);
            self.proxy_patches.dirty.extend(self.proxies.keys().cloned());
        }
    }

    /// An override also holds for the other names of the same parent, so those are resolved again.
    fn index_spellings(&mut self, overrides: &[(Name, Option<Arc<ServicePatch>>)]) {
        let parent_of = |name: &Name| self.sources.iter().find_map(|kind| (kind.parent_name)(name));
        let mut parents = BTreeSet::new();
        for (name, patch) in overrides {
            let Some(parent) = parent_of(name) else { continue };
            parents.insert(parent);
            let pair = (name.to_ascii_lowercase().into(), name.clone());
            if patch.is_some() {
                self.spellings.insert(pair);
            } else {
                self.spellings.remove(&pair);
            }
        }
        if !parents.is_empty() {
            let is_affected = |name: &&Name| parent_of(name).is_some_and(|parent| parents.contains(&parent));
            let affected: Vec<_> = self.service_patches.names().filter(is_affected).cloned().collect();
            self.service_patches.dirty.extend(affected);
        }
    }

    /// Brings the IR up to date, and returns what differs. A change of origins alone is no difference.
    pub fn resolve(&mut self) -> Changes {
        let changes = Changes {
            services: self.resolve_services(),
            proxies: self.resolve_proxies(),
            workloads: self.resolve_workloads(),
            stages: Vec::new(),
        };
        self.record_removals();
        changes
    }

    fn resolve_workloads(&mut self) -> Vec<(Name, Option<Arc<Workload>>)> {
        let mut changed = std::mem::take(&mut self.new_workloads);
        changed.retain(|name, new| {
            let old = match new {
                Some(new) => self.workloads.insert(name.clone(), new.clone()),
                None => self.workloads.remove(name),
            };
            old != *new
        });
        changed.into_iter().collect()
    }

    fn record_removals(&mut self) {
        let history = self.history.get_or_insert_default();
        for (name, definitions) in std::mem::take(&mut self.withdrawn_services) {
            if !self.services.contains_key(&name) || self.missing.contains(&name) {
                history.removed_services.record(name, definitions);
            }
        }
        for (name, definitions) in std::mem::take(&mut self.withdrawn_proxies) {
            if !self.proxies.contains_key(&name) {
                history.removed_proxies.record(name, definitions);
            }
        }
    }

    fn resolve_services(&mut self) -> Vec<(Name, Option<Arc<Service>>)> {
        let mut dirty = std::mem::take(&mut self.service_patches.dirty);
        dirty.iter().for_each(|name| self.note_if_missing(name));
        let users: Vec<_> =
            dirty.iter().flat_map(|member| paired_with(&self.failovers, member)).cloned().collect();
        dirty.extend(users);
        let patches = ServicePatches {
            patches: &self.service_patches,
            spellings: &self.spellings,
            missing: &self.missing,
        };
        let resolve = |name: Name| {
            let service = patches.resolve(&name);
            replace(&mut self.services, name, service, &mut self.history)
        };
        dirty.into_iter().filter_map(resolve).collect()
    }

    fn note_if_missing(&mut self, name: &Name) {
        let needs_base = self.service_patches.override_of(name).is_some_and(|patch| !patch.has_endpoints());
        let owner = if needs_base && !self.is_provided(name) { self.sources.owner_of(name) } else { None };
        match owner {
            Some(owner) if self.missing.insert(name.clone()) => tracing::warn!(
                service = &**name,
                "the files name a service that {} does not have; it is empty until it appears",
                owner.title
            ),
            Some(_) => {}
            None => _ = self.missing.remove(name),
        }
    }

    fn resolve_proxies(&mut self) -> Vec<(Name, Option<Arc<Proxy>>)> {
        let dirty = std::mem::take(&mut self.proxy_patches.dirty);
        if dirty.is_empty() {
            return Vec::new();
        }
        let shared: Vec<_> = self.shared_resources.values().flatten().cloned().collect();
        let mut changed = Vec::new();
        for name in dirty {
            let (proxy, conflicts) = match self.proxy_patches.of(&name) {
                [] => (None, Vec::new()),
                patches => {
                    let earlier = self.proxies.get(&name).map(Arc::as_ref);
                    let (proxy, conflicts) = resolve_proxy(&name, patches, &shared, earlier);
                    (Some(proxy), conflicts)
                }
            };
            self.set_conflicts(&name, conflicts);
            changed.extend(replace(&mut self.proxies, name, proxy, &mut self.history));
        }
        changed
    }

    fn set_conflicts(&mut self, proxy: &Name, conflicts: Vec<Conflict>) {
        let logged: Vec<_> = self.conflicts.remove(proxy).iter().flatten().map(Conflict::to_string).collect();
        for conflict in
            conflicts.iter().map(Conflict::to_string).filter(|conflict| !logged.contains(conflict))
        {
            tracing::warn!(proxy = &**proxy, "{conflict}");
        }
        if !conflicts.is_empty() {
            self.conflicts.insert(proxy.clone(), conflicts);
        }
    }

    pub fn sources(&self) -> &EnabledSources {
        &self.sources
    }

    pub fn services(&self) -> &OrdMap<Name, Arc<Service>> {
        &self.services
    }

    pub fn proxies(&self) -> &OrdMap<Name, Arc<Proxy>> {
        &self.proxies
    }

    pub fn workloads(&self) -> &OrdMap<Name, Arc<Workload>> {
        &self.workloads
    }

    /// See `Update::orphaned_endpoints`.
    pub fn orphaned_endpoints(&self) -> &OrdMap<Name, Arc<[Endpoint]>> {
        &self.orphaned_endpoints
    }

    /// See `Update::certificates`.
    pub fn certificates(&self) -> &OrdMap<Name, Arc<Identity>> {
        &self.certificates
    }

    /// In order of precedence.
    pub fn service_patches(&self, name: &str) -> &[Sourced<ServicePatch>] {
        self.service_patches.of(name)
    }

    /// In order of precedence.
    pub fn proxy_patches(&self, name: &str) -> &[Sourced<ProxyPatch>] {
        self.proxy_patches.of(name)
    }

    /// The services that list this one in their `failover`.
    pub fn failovers_to<'a>(&'a self, service: &'a Name) -> impl Iterator<Item = &'a Name> {
        paired_with(&self.failovers, service)
    }

    /// The services, proxies and raw resources that one source has sent.
    pub fn patches_of(&self, source: &SourceKind) -> Update {
        Update {
            services: self.service_patches.of_source(source),
            proxies: self.proxy_patches.of_source(source),
            shared_resources: self.shared_resources.get(source.name).cloned(),
            ..Update::default()
        }
    }

    /// Whether the source that owns the name has this service.
    pub fn is_provided(&self, service: &str) -> bool {
        self.service_patches.base_of(service).is_some()
    }

    /// The source that lacks a service which an override names.
    pub fn missing_from(&self, service: &str) -> Option<&'static SourceKind> {
        if self.missing.contains(service) { self.sources.owner_of(service) } else { None }
    }

    /// Each with its proxy.
    pub fn conflicts(&self) -> impl Iterator<Item = (&Name, &Conflict)> {
        self.conflicts.iter().flat_map(|(proxy, all)| all.iter().map(move |conflict| (proxy, conflict)))
    }

    /// The removal of a service that has not come back. An override may still name it.
    pub fn service_removal(&self, name: &str) -> Option<&PastRemoval> {
        if self.services.contains_key(name) && !self.missing.contains(name) {
            return None;
        }
        self.history.as_ref()?.removed_services.get(name)
    }

    /// The removal of a proxy that has not come back.
    pub fn proxy_removal(&self, name: &str) -> Option<&PastRemoval> {
        if self.proxies.contains_key(name) {
            return None;
        }
        self.history.as_ref()?.removed_proxies.get(name)
    }

    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }
}

fn set_all<T: Clone>(all: &mut OrdMap<Name, T>, changes: Vec<(Name, Option<T>)>) {
    for (name, value) in changes {
        match value {
            Some(value) => all.insert(name, value),
            None => all.remove(&name),
        };
    }
}

/// Returns the change, if there is one. An equal value is stored too, since its origins may have moved.
fn replace<T: Eq + DescribeChange>(
    all: &mut OrdMap<Name, Arc<T>>,
    name: Name,
    new: Option<T>,
    history: &mut Option<History>,
) -> Option<(Name, Option<Arc<T>>)> {
    let new = new.map(Arc::new);
    let old = match &new {
        Some(new) => all.insert(name.clone(), new.clone()),
        None => all.remove(&name),
    };
    if old == new {
        return None;
    }
    if let Some(history) = history {
        history.record(&name, old.as_deref(), new.as_deref());
    }
    Some((name, new))
}
