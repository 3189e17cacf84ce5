//! The xDS watches of one channel: its listener, and all that it refers to.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use steerway_client::Client;
use steerway_client::internal::ResourceName;

use crate::resources::{
    ClusterDiscovery, ClusterUpdate, EndpointsUpdate, ListenerUpdate, RouteConfigUpdate, RouteSource,
};
use crate::watches::{Unresolved, Watches};

/// gRFC A37.
const MAX_AGGREGATE_DEPTH: usize = 16;

pub(crate) struct Dependencies {
    listeners: Watches<ListenerUpdate>,
    routes: Watches<RouteConfigUpdate>,
    clusters: Watches<ClusterUpdate>,
    endpoints: Watches<EndpointsUpdate>,
}

impl Dependencies {
    pub(crate) fn new(client: &Client) -> Self {
        Self {
            listeners: Watches::new(client),
            routes: Watches::new(client),
            clusters: Watches::new(client),
            endpoints: Watches::new(client),
        }
    }

    pub(crate) fn routes(
        &mut self,
        listener: &ResourceName,
    ) -> Result<(Arc<ListenerUpdate>, Arc<RouteConfigUpdate>), Unresolved> {
        let listener = self.listeners.get(listener)?;
        let routes = match &listener.routes {
            RouteSource::Inline(routes) => routes.clone(),
            RouteSource::Named(name) => self.routes.get(name)?,
        };
        Ok((listener, routes))
    }

    /// The leaf clusters that this one stands for, in order of preference.
    pub(crate) fn leaves(&mut self, root: &ResourceName) -> Vec<ResourceName> {
        let mut leaves = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![(root.clone(), 0)];
        while let Some((name, depth)) = pending.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            match self.clusters.get(&name).as_deref() {
                Ok(ClusterUpdate { discovery: ClusterDiscovery::Aggregate(children), .. })
                    if depth < MAX_AGGREGATE_DEPTH =>
                {
                    pending.extend(children.iter().rev().map(|child| (child.clone(), depth + 1)));
                }
                _ => leaves.push(name),
            }
        }
        leaves
    }

    pub(crate) fn leaf(
        &mut self,
        name: &ResourceName,
    ) -> Result<(Arc<ClusterUpdate>, Arc<EndpointsUpdate>), Unresolved> {
        let cluster = self.clusters.get(name)?;
        let endpoints = match &cluster.discovery {
            ClusterDiscovery::Eds(service) => self.endpoints.get(service.as_ref().unwrap_or(name))?,
            ClusterDiscovery::Dns(endpoints) => endpoints.clone(),
            ClusterDiscovery::Aggregate(_) => {
                return Err(Unresolved::Failed(
                    format!("aggregate clusters nest deeper than {MAX_AGGREGATE_DEPTH}").into(),
                ));
            }
        };
        Ok((cluster, endpoints))
    }

    /// Drops the watches that were not used since the last sweep. Returns the others' problems.
    pub(crate) fn sweep(&mut self) -> Vec<String> {
        let mut problems = BTreeSet::new();
        self.listeners.sweep(&mut problems);
        self.routes.sweep(&mut problems);
        self.clusters.sweep(&mut problems);
        self.endpoints.sweep(&mut problems);
        problems.iter().map(ToString::to_string).collect()
    }

    /// Safe to cancel.
    pub(crate) async fn changed(&mut self) {
        tokio::select! {
            () = self.listeners.changed() => {}
            () = self.routes.changed() => {}
            () = self.clusters.changed() => {}
            () = self.endpoints.changed() => {}
        }
    }
}
