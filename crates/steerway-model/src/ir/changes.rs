use std::sync::Arc;

use steerway_util::Name;

use super::mesh::Workload;
use super::proxy::Proxy;
use super::service::Service;

/// The parts of the IR that change in one step. `None` removes.
#[derive(Debug, Default)]
pub struct Changes {
    pub services: Vec<(Name, Option<Arc<Service>>)>,
    pub proxies: Vec<(Name, Option<Arc<Proxy>>)>,
    pub workloads: Vec<(Name, Option<Arc<Workload>>)>,
    /// What the Envoys of a rollout's stage get in place of their proxy.
    pub stages: Vec<(ProxyStage, Option<Arc<Proxy>>)>,
}

/// Some of the Envoys of a proxy.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProxyStage {
    pub proxy: Name,
    /// The first stage of a rollout that they are in, from 0. `None` for those that get a change last.
    pub stage: Option<u8>,
}

impl Changes {
    /// The changes of `proxies` and of `stages`.
    pub fn of_envoys(&self) -> impl Iterator<Item = (ProxyStage, Option<&Arc<Proxy>>)> {
        let last = |name: &Name| ProxyStage { proxy: name.clone(), stage: None };
        let proxies = self.proxies.iter().map(move |(name, proxy)| (last(name), proxy.as_ref()));
        proxies.chain(self.stages.iter().map(|(stage, proxy)| (stage.clone(), proxy.as_ref())))
    }

    pub fn is_empty(&self) -> bool {
        self.services.is_empty()
            && self.proxies.is_empty()
            && self.workloads.is_empty()
            && self.stages.is_empty()
    }
}
