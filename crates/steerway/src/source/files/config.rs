//! What the files define, before other sources have their say.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use steerway_xds::Resource;

use crate::model::{Name, Proxy, Service};

#[derive(Debug, Default)]
pub(crate) struct Config {
    /// Also each that a route names and another source is to provide.
    pub(crate) services: BTreeMap<Name, ServiceEntry>,
    pub(crate) proxies: BTreeMap<Name, Arc<Proxy>>,
    /// For every proxy.
    pub(crate) resources: Vec<Resource>,
    /// The names that a route or a raw resource uses, or would clash with.
    pub(super) referred_to: HashSet<Name>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct ServiceEntry {
    pub(crate) service: Arc<Service>,
    pub(crate) given: Given,
    /// For the endpoints that have none.
    pub(crate) zone: Option<Name>,
    /// The services whose endpoints it has, each used only when those before it have none that work.
    pub(crate) failover: Vec<Name>,
}

/// Which keys are written, of those that another source may know too and that have a default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Given {
    pub(crate) endpoints: bool,
    pub(crate) protocol: bool,
}

/// From one good state of the files to the next. `None` removes.
#[derive(Debug, Default)]
pub(crate) struct Edit {
    pub(crate) services: BTreeMap<Name, Option<ServiceEntry>>,
    pub(crate) proxies: BTreeMap<Name, Option<Arc<Proxy>>>,
    pub(crate) resources: Option<Vec<Resource>>,
}

impl Edit {
    pub(crate) fn extend(&mut self, later: Self) {
        self.services.extend(later.services);
        self.proxies.extend(later.proxies);
        self.resources = later.resources.or(self.resources.take());
    }
}

impl Config {
    pub(super) fn edit_since(&self, old: &Self) -> Edit {
        Edit {
            services: differences(&old.services, &self.services),
            proxies: differences(&old.proxies, &self.proxies),
            resources: (self.resources != old.resources).then(|| self.resources.clone()),
        }
    }
}

/// With `Eq`, two clones of one `Arc` compare equal without a look inside.
fn differences<T: Eq + Clone>(old: &BTreeMap<Name, T>, new: &BTreeMap<Name, T>) -> BTreeMap<Name, Option<T>> {
    let removed = old.keys().filter(|name| !new.contains_key(*name)).map(|name| (name.clone(), None));
    let changed = new.iter().filter(|(name, value)| old.get(*name) != Some(value));
    removed.chain(changed.map(|(name, value)| (name.clone(), Some(value.clone())))).collect()
}
