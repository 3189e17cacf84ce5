//! The checks of the whole catalog that are not passing.
//!
//! A service's read may see a state that the catalog-wide query skips. So these checks are compared with the last
//! read of each service, and not with that query's previous response.

use std::collections::{BTreeSet, HashMap};

use steerway_model::Name;

use crate::instance::{ConsulCheck, ServiceInstances};
use crate::service_cache::ServiceCache;

#[derive(Default)]
pub(super) struct FailingChecks {
    /// Keyed by the service's name in lower case.
    by_service: HashMap<Name, Vec<ConsulCheck>>,
    by_node: HashMap<Name, Vec<ConsulCheck>>,
}

impl FailingChecks {
    pub(super) fn new(checks: Vec<ConsulCheck>) -> Self {
        let mut all = Self::default();
        for check in checks.into_iter().filter(ConsulCheck::is_failing) {
            let list = match &*check.service_name {
                "" => all.by_node.entry(check.node.clone()),
                service => all.by_service.entry(service.to_ascii_lowercase().into()),
            };
            list.or_default().push(check);
        }
        all
    }

    pub(super) fn differ_from(&self, service: &str, instances: &ServiceInstances) -> bool {
        let by_node = instances.nodes.iter().filter_map(|node| self.by_node.get(node));
        let expected: BTreeSet<_> = by_node.chain(self.by_service.get(service)).flatten().collect();
        !expected.into_iter().eq(&instances.failing)
    }

    /// The services whose last read had different failing checks.
    pub(super) fn outdated<'a>(&'a self, cache: &'a ServiceCache) -> impl Iterator<Item = &'a Name> {
        let on_nodes = self.by_node.keys().flat_map(|node| cache.services_on(node));
        let candidates: BTreeSet<_> = self.by_service.keys().chain(on_nodes).chain(cache.failing()).collect();
        let differs = |service: &&Name| {
            cache.instances(service).is_some_and(|instances| self.differ_from(service, instances))
        };
        candidates.into_iter().filter(differs)
    }
}
