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
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.services.is_empty() && self.proxies.is_empty() && self.workloads.is_empty()
    }
}
