//! A copy of the IR, so that a query does not hold the control loop's lock.

use std::sync::Arc;

use imbl::OrdMap;
use steerway_model::{Name, Proxy, Service};
use steerway_util::text::nearest;

use crate::config_state::SharedConfig;

pub(super) struct IrSnapshot {
    pub(super) services: OrdMap<Name, Arc<Service>>,
    pub(super) proxies: OrdMap<Name, Arc<Proxy>>,
}

impl IrSnapshot {
    pub(super) fn of(config: &SharedConfig) -> Self {
        let resolver = &config.read().resolver;
        Self { services: resolver.services().clone(), proxies: resolver.proxies().clone() }
    }

    pub(super) fn proxy_names(&self) -> impl Iterator<Item = &str> {
        self.proxies.keys().map(|name| &**name)
    }

    /// The service of which `typed` is the short name, or else a misspelling.
    pub(super) fn nearest_service(&self, typed: &str) -> Option<&str> {
        let names = || self.services.keys().map(|name| &**name).filter(|name| *name != typed);
        let stem = typed.split(':').next().unwrap_or(typed);
        let is_longer_form = |name: &&str| {
            name.strip_prefix(stem).is_some_and(|rest| rest.starts_with(['.', ':']) || rest.is_empty())
        };
        names().find(is_longer_form).or_else(|| nearest(typed, names()))
    }
}
