//! The xDS watches of one channel: its listener, and all that it refers to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::select_all;
use steerway_client::internal::ResourceName;
use steerway_client::{Client, Decode, State, Watch};

use crate::resources::{
    ClusterDiscovery, ClusterUpdate, EndpointsUpdate, ListenerUpdate, RouteConfigUpdate, RouteSource,
};

/// gRFC A37.
const MAX_AGGREGATE_DEPTH: usize = 16;

/// Why a resource cannot be used.
#[derive(Debug, Clone)]
pub(crate) enum Unresolved {
    /// The resource may still arrive. During an outage no server can be reached, so calls should not wait for it.
    Loading {
        why: Arc<str>,
        is_outage: bool,
    },
    Failed(Arc<str>),
}

pub(crate) struct Dependencies {
    listeners: Watches<ListenerUpdate>,
    routes: Watches<RouteConfigUpdate>,
    clusters: Watches<ClusterUpdate>,
    endpoints: Watches<EndpointsUpdate>,
}

/// The watches of one type. Those that are not used between two sweeps are dropped.
struct Watches<T> {
    client: Client,
    watches: HashMap<ResourceName, Watch<T>>,
    used: HashSet<ResourceName>,
}

impl<T: Decode> Watches<T> {
    fn new(client: &Client) -> Self {
        Self { client: client.clone(), watches: HashMap::new(), used: HashSet::new() }
    }

    fn get(&mut self, name: &ResourceName) -> Result<Arc<T>, Unresolved> {
        self.used.insert(name.clone());
        let watch = self.watches.entry(name.clone()).or_insert_with(|| self.client.watch(name));
        match watch.state() {
            State::Present(value) => Ok(value),
            State::Missing(why) => Err(Unresolved::Failed(why)),
            State::Loading => {
                let why = format!("the {} {name:?} has not arrived", T::resource_type());
                Err(Unresolved::Loading { why: why.into(), is_outage: watch.problem().is_some() })
            }
        }
    }

    fn sweep(&mut self, problems: &mut BTreeSet<Arc<str>>) {
        let used = std::mem::take(&mut self.used);
        self.watches.retain(|name, _| used.contains(name));
        problems.extend(self.watches.values().filter_map(Watch::problem));
    }

    async fn changed(&mut self) {
        if self.watches.is_empty() {
            std::future::pending::<()>().await;
        }
        select_all(self.watches.values_mut().map(|watch| watch.changed().boxed())).await;
    }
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
