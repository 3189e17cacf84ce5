//! All sources as one model, merged by name. Only names that a source has touched are merged again.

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

    fn merge(
        &mut self,
        merge: impl Fn(Option<&Written>, Option<&Arc<T>>) -> Option<Arc<T>>,
    ) -> Vec<(Name, Option<Arc<T>>)> {
        let changed = std::mem::take(&mut self.touched).into_iter().filter_map(|name| {
            let merged = merge(self.written.get(&name), self.provided.get(&name));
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
        Changes {
            services: self.services.merge(merge_service),
            proxies: self.proxies.merge(|written, provided| merge_proxy(written, provided, &self.resources)),
        }
    }
}

/// What the files write wins, key by key.
fn merge_service(written: Option<&ServiceEntry>, provided: Option<&Arc<Service>>) -> Option<Arc<Service>> {
    let (Some(ServiceEntry { service, given }), Some(provided)) =
        (written.filter(|entry| !entry.given.endpoints), provided)
    else {
        return written.map(|entry| &entry.service).or(provided).cloned();
    };
    let (mut settings, theirs) = (service.settings.clone(), &provided.settings);
    if !given.protocol {
        settings.protocol = theirs.protocol;
    }
    if !given.max_requests {
        settings.max_requests = theirs.max_requests;
    }
    if settings.routes.is_empty() {
        settings.routes.clone_from(&theirs.routes);
    }
    settings.tls = settings.tls.or_else(|| theirs.tls.clone());
    Some(Arc::new(Service { settings, endpoints: provided.endpoints.clone() }))
}

fn merge_proxy(
    written: Option<&Arc<Proxy>>,
    provided: Option<&Arc<Proxy>>,
    shared: &[Resource],
) -> Option<Arc<Proxy>> {
    let mut proxy = written.or(provided)?.clone();
    if let Some((written, provided)) = written.zip(provided) {
        let is_free = |port| written.listeners.iter().all(|own| own.address.port() != port);
        let proxy = Arc::make_mut(&mut proxy);
        proxy
            .listeners
            .extend(provided.listeners.iter().filter(|listener| is_free(listener.address.port())).cloned());
        proxy.identities.extend_from_slice(&provided.identities);
    }
    if !shared.is_empty() {
        Arc::make_mut(&mut proxy).resources.extend_from_slice(shared);
    }
    Some(proxy)
}
