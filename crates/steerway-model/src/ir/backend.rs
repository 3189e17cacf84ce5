use serde::{Deserialize, Serialize};
use steerway_util::Name;

use super::cluster::{ClusterRef, Traffic, UpstreamOverride};
use super::policies::Policies;

/// No service can have this name, so Envoy finds no cluster for it.
const INVALID: &str = "(no backend)";

/// A service as one route or TCP proxy uses it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backend {
    pub service: Name,
    pub weight: u32,
    pub upstream: UpstreamOverride,
    /// Envoy applies these before those of the route.
    pub policies: Policies,
}

impl Backend {
    pub fn new(service: Name, weight: u32) -> Self {
        Self { service, weight, upstream: UpstreamOverride::None, policies: Policies::default() }
    }

    /// Stands for a reference that cannot be used. Its share of requests gets 500, and of connections is closed.
    pub fn invalid() -> Self {
        Self::new(INVALID.into(), 1)
    }

    pub fn is_invalid(&self) -> bool {
        &*self.service == INVALID
    }

    pub fn gets_traffic(&self) -> bool {
        self.weight > 0 && !self.is_invalid()
    }

    pub fn cluster(&self, traffic: Traffic) -> ClusterRef<'_> {
        ClusterRef { service: &self.service, upstream: &self.upstream, traffic }
    }
}
