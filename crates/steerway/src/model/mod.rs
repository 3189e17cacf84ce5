//! What is served, in terms that belong to no source and no client.

mod address;
mod proxy;
mod route;
mod service;
mod tls;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::address::{Address, Host};
pub(crate) use self::proxy::{Forwarding, Listener, Proxy};
pub(crate) use self::route::{HostPattern, Match, PathMatch, Retry, RetryCode, Route, Target, virtual_hosts};
pub(crate) use self::service::{
    Balancer, Endpoint, Health, HealthCheck, OutlierDetection, Protocol, Service, Settings,
};
pub(crate) use self::tls::{BackendTls, Identity};

pub(crate) type Name = Arc<str>;

/// The cluster by which an Envoy's bootstrap reaches Steerway. No service may take its name.
pub(crate) const XDS_CLUSTER: &str = "steerway_xds";

/// Everything that a source provides. Every route in it leads to one of its services.
#[derive(Debug, Default)]
pub(crate) struct Config {
    pub(crate) services: BTreeMap<Name, Arc<Service>>,
    pub(crate) proxies: BTreeMap<Name, Arc<Proxy>>,
}

/// What takes effect in one step. `None` removes.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub(crate) services: Vec<(Name, Option<Arc<Service>>)>,
    pub(crate) proxies: Vec<(Name, Option<Arc<Proxy>>)>,
}

impl Config {
    pub(crate) fn changes_since(&self, old: &Self) -> Changes {
        Changes {
            services: differences(&old.services, &self.services),
            proxies: differences(&old.proxies, &self.proxies),
        }
    }
}

/// With `Eq`, two clones of one `Arc` compare equal without a look inside.
fn differences<T: Eq>(
    old: &BTreeMap<Name, Arc<T>>,
    new: &BTreeMap<Name, Arc<T>>,
) -> Vec<(Name, Option<Arc<T>>)> {
    let removed = old.keys().filter(|name| !new.contains_key(*name)).map(|name| (name.clone(), None));
    let changed = new.iter().filter(|(name, value)| old.get(*name) != Some(value));
    removed.chain(changed.map(|(name, value)| (name.clone(), Some(value.clone())))).collect()
}
