//! All sources as one model, merged by name. Only names that a source has touched are merged again.

mod rules;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use steerway_xds::Resource;

use crate::model::{Changes, Name, Proxy, Service};
use crate::source::Others;
use crate::source::files::{Edit, ServiceEntry};

#[derive(Default)]
pub(crate) struct Catalog {
    others: Others,
    pub(crate) services: Merged<ServiceEntry, Service>,
    pub(crate) proxies: Merged<Arc<Proxy>, Proxy>,
    /// For every proxy.
    resources: Vec<Resource>,
    /// Each service, with one that lists it in its `failover`.
    failovers: BTreeSet<(Name, Name)>,
    /// What the files name and its source does not have.
    awaited: BTreeSet<Name>,
}

pub(crate) struct Merged<Written, T> {
    written: HashMap<Name, Written>,
    /// By a source other than the files.
    provided: HashMap<Name, Arc<T>>,
    pub(crate) served: BTreeMap<Name, Arc<T>>,
    touched: BTreeSet<Name>,
}

impl<Written, T> Default for Merged<Written, T> {
    fn default() -> Self {
        let (written, provided, served, touched) = Default::default();
        Self { written, provided, served, touched }
    }
}

impl<Written, T: Eq> Merged<Written, T> {
    fn write(&mut self, entries: BTreeMap<Name, Option<Written>>) {
        assign(&mut self.written, &mut self.touched, entries);
    }

    fn provide(&mut self, entries: Vec<(Name, Option<Arc<T>>)>) {
        assign(&mut self.provided, &mut self.touched, entries);
    }

    fn merge(&mut self, merge: impl Fn(&Self, &Name) -> Option<Arc<T>>) -> Vec<(Name, Option<Arc<T>>)> {
        let changed = std::mem::take(&mut self.touched).into_iter().filter_map(|name| {
            let merged = merge(self, &name);
            let old = match &merged {
                Some(merged) => self.served.insert(name.clone(), merged.clone()),
                None => self.served.remove(&name),
            };
            (old != merged).then_some((name, merged))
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
        self.services.write(edit.services);
        self.proxies.write(edit.proxies);
        if let Some(resources) = edit.resources {
            self.resources = resources;
            self.proxies.touched.extend(self.proxies.served.keys().cloned());
        }
    }

    pub(crate) fn provide(&mut self, changes: Changes) {
        self.services.provide(changes.services);
        self.proxies.provide(changes.proxies);
    }

    pub(crate) fn is_provided(&self, service: &str) -> bool {
        self.services.provided.contains_key(service)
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
        Changes {
            services: self.services.merge(rules::service),
            proxies: self.proxies.merge(|all, name| rules::proxy(all, name, &self.resources)),
        }
    }
}
