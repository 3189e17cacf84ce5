//! All sources as one model, merged by name. Only names that a source has touched are merged again.

mod history;
mod rules;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use imbl::OrdMap;
use steerway_xds::Resource;

use self::history::Described;
pub(crate) use self::history::Entry as PastChange;
pub(crate) use self::history::History;
pub(crate) use self::rules::Conflict;
use crate::model::{Changes, Name, Proxy, Service};
use crate::source::files::{Edit, ServiceEntry};
use crate::source::{Others, consul};
use crate::translate;

#[derive(Default)]
pub(crate) struct Catalog {
    pub(crate) others: Others,
    /// There once the first state has been taken.
    pub(crate) history: Option<History>,
    pub(crate) services: Merged<ServiceEntry, Service>,
    pub(crate) proxies: Merged<Arc<Proxy>, Proxy>,
    /// For every proxy.
    resources: Vec<Resource>,
    /// Each service, with one that lists it in its `failover`.
    failovers: BTreeSet<(Name, Name)>,
    /// What the files name and its source does not have.
    awaited: BTreeSet<Name>,
    /// The names of Consul's that the files write, by their lower case.
    consul_names: BTreeSet<(Name, Name)>,
    conflicts: BTreeMap<Name, Vec<Conflict>>,
    /// As of the last translation.
    pub(crate) untranslated: translate::Errors,
}

pub(crate) struct Merged<Written, T> {
    written: HashMap<Name, Written>,
    /// By a source other than the files.
    provided: HashMap<Name, Arc<T>>,
    /// A copy costs nothing, so nobody holds the catalog while reading it.
    pub(crate) served: OrdMap<Name, Arc<T>>,
    touched: BTreeSet<Name>,
}

impl<Written, T> Default for Merged<Written, T> {
    fn default() -> Self {
        let (written, provided, served, touched) = Default::default();
        Self { written, provided, served, touched }
    }
}

impl<Written, T> Merged<Written, T> {
    /// Whether the files say something of it, and whether another source does.
    pub(crate) fn sources(&self, name: &str) -> (bool, bool) {
        (self.written.contains_key(name), self.provided.contains_key(name))
    }
}

#[expect(private_bounds, reason = "the methods are private too")]
impl<Written, T: Eq + Described> Merged<Written, T> {
    fn write(&mut self, entries: BTreeMap<Name, Option<Written>>) {
        assign(&mut self.written, &mut self.touched, entries);
    }

    fn provide(&mut self, entries: Vec<(Name, Option<Arc<T>>)>) {
        assign(&mut self.provided, &mut self.touched, entries);
    }

    fn merge(
        &mut self,
        history: &mut Option<History>,
        merge: impl Fn(&Self, &Name) -> Option<Arc<T>>,
    ) -> Vec<(Name, Option<Arc<T>>)> {
        let changed = std::mem::take(&mut self.touched).into_iter().filter_map(|name| {
            let merged = merge(self, &name);
            let old = match &merged {
                Some(merged) => self.served.insert(name.clone(), merged.clone()),
                None => self.served.remove(&name),
            };
            (old != merged).then(|| {
                history.iter_mut().for_each(|history| history.note(&name, old.as_deref(), merged.as_deref()));
                (name, merged)
            })
        });
        changed.collect()
    }
}

fn assign<V>(
    map: &mut HashMap<Name, V>,
    touched: &mut BTreeSet<Name>,
    entries: impl IntoIterator<Item = (Name, Option<V>)>,
) {
    for (name, value) in entries {
        match value {
            Some(value) => map.insert(name.clone(), value),
            None => map.remove(&name),
        };
        touched.insert(name);
    }
}

impl Catalog {
    pub(crate) fn new(others: Others) -> Self {
        Self { others, ..Self::default() }
    }

    pub(crate) fn write(&mut self, edit: Edit) {
        for (name, entry) in &edit.services {
            for member in self.services.written.get(name).iter().flat_map(|old| &old.failover) {
                self.failovers.remove(&(member.clone(), name.clone()));
            }
            self.failovers.extend(
                entry.iter().flat_map(|new| &new.failover).map(|member| (member.clone(), name.clone())),
            );
        }
        self.note_consul_names(&edit);
        self.services.write(edit.services);
        self.proxies.write(edit.proxies);
        if let Some(resources) = edit.resources {
            self.resources = resources;
            self.proxies.touched.extend(self.proxies.served.keys().cloned());
        }
    }

    /// What is written under such a name also holds for the service's other names, so those are merged again.
    fn note_consul_names(&mut self, edit: &Edit) {
        let mut services = BTreeSet::new();
        for (name, entry) in &edit.services {
            let Some(service) = consul::untagged_name(name) else { continue };
            let pair = (name.to_ascii_lowercase().into(), name.clone());
            if entry.is_some() {
                self.consul_names.insert(pair)
            } else {
                self.consul_names.remove(&pair)
            };
            services.insert(service);
        }
        if !services.is_empty() {
            let is_affected =
                |name: &&Name| consul::untagged_name(name).is_some_and(|own| services.contains(&own));
            self.services.touched.extend(self.services.provided.keys().filter(is_affected).cloned());
        }
    }

    /// With the proxy of each.
    pub(crate) fn conflicts(&self) -> impl Iterator<Item = (&Name, &Conflict)> {
        self.conflicts.iter().flat_map(|(proxy, all)| all.iter().map(move |conflict| (proxy, conflict)))
    }

    fn find_conflicts(&mut self) {
        for name in &self.proxies.touched {
            let (known, found) =
                (self.conflicts.remove(name).unwrap_or_default(), rules::conflicts(&self.proxies, name));
            for conflict in found.iter().filter(|conflict| !known.contains(conflict)) {
                tracing::warn!(proxy = &**name, "{conflict}");
            }
            if !found.is_empty() {
                self.conflicts.insert(name.clone(), found);
            }
        }
    }

    pub(crate) fn provide(&mut self, changes: Changes) {
        self.services.provide(changes.services);
        self.proxies.provide(changes.proxies);
    }

    pub(crate) fn is_provided(&self, service: &str) -> bool {
        self.services.provided.contains_key(service)
    }

    /// The source that lacks a service which the files name.
    pub(crate) fn awaited_from(&self, service: &str) -> Option<&'static str> {
        self.others.owner_of(service).filter(|_| self.awaited.contains(service))
    }

    /// What has changed in the merged model since the last call.
    pub(crate) fn take_changes(&mut self) -> Changes {
        for name in &self.services.touched {
            let is_awaited = self.services.written.get(name).is_some_and(|entry| !entry.given.endpoints)
                && !self.services.provided.contains_key(name);
            match self.others.owner_of(name).filter(|_| is_awaited) {
                Some(source) if self.awaited.insert(name.clone()) => {
                    tracing::warn!(
                        service = &**name,
                        "the files name a service that {source} does not have; it is empty until it appears"
                    );
                }
                Some(_) => {}
                None => _ = self.awaited.remove(name),
            }
        }
        let users = |member: &Name| {
            let pairs = self.failovers.range((member.clone(), Name::default())..);
            pairs.take_while(|(listed, _)| listed == member).map(|(_, user)| user.clone()).collect::<Vec<_>>()
        };
        let users: Vec<_> = self.services.touched.iter().flat_map(users).collect();
        self.services.touched.extend(users);
        self.find_conflicts();
        let changes = Changes {
            services: self
                .services
                .merge(&mut self.history, |all, name| rules::service(all, &self.consul_names, name)),
            proxies: self
                .proxies
                .merge(&mut self.history, |all, name| rules::proxy(all, name, &self.resources)),
        };
        self.history.get_or_insert_default();
        changes
    }
}
