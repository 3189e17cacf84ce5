//! The watches of one channel: its listener, and all that follows from it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::select_all;
use steerway_client::{Client, Decode, State, Watch};

use crate::Name;
use crate::resources::{Cluster, Discovery, Endpoints, Listener, RouteSource, Routes};

/// gRFC A37.
const MAX_AGGREGATE_DEPTH: usize = 16;

/// Why something is not there to be used.
#[derive(Debug, Clone)]
pub(crate) enum Lack {
    /// It may still come. The flag says that no server can be reached, so calls should not wait.
    Loading(Arc<str>, bool),
    Failed(Arc<str>),
}

pub(crate) struct Dependencies {
    listeners: Watches<Listener>,
    routes: Watches<Routes>,
    clusters: Watches<Cluster>,
    endpoints: Watches<Endpoints>,
}

/// Those that are not asked for between two sweeps are dropped.
struct Watches<T> {
    client: Client,
    watches: HashMap<Name, Watch<T>>,
    used: HashSet<Name>,
}

impl<T: Decode> Watches<T> {
    fn new(client: &Client) -> Self {
        Self { client: client.clone(), watches: HashMap::new(), used: HashSet::new() }
    }

    fn get(&mut self, name: &Name) -> Result<Arc<T>, Lack> {
        self.used.insert(name.clone());
        let watch = self.watches.entry(name.clone()).or_insert_with(|| self.client.watch(name));
        match watch.state() {
            State::Present(value) => Ok(value),
            State::Missing(why) => Err(Lack::Failed(why)),
            State::Loading => {
                let why = format!("the {} {name:?} has not arrived", T::resource_type());
                Err(Lack::Loading(why.into(), watch.problem().is_some()))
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

    pub(crate) fn routes(&mut self, listener: &Name) -> Result<(Arc<Listener>, Arc<Routes>), Lack> {
        let listener = self.listeners.get(listener)?;
        let routes = match &listener.routes {
            RouteSource::Inline(routes) => routes.clone(),
            RouteSource::Named(name) => self.routes.get(name)?,
        };
        Ok((listener, routes))
    }

    /// The clusters with endpoints that this one stands for, in order of preference.
    pub(crate) fn leaves(&mut self, root: &Name) -> Vec<Name> {
        let (mut leaves, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![(root.clone(), 0)]);
        while let Some((name, depth)) = pending.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            match self.clusters.get(&name).as_deref() {
                Ok(Cluster { discovery: Discovery::Aggregate(children), .. })
                    if depth < MAX_AGGREGATE_DEPTH =>
                {
                    pending.extend(children.iter().rev().map(|child| (child.clone(), depth + 1)));
                }
                _ => leaves.push(name),
            }
        }
        leaves
    }

    pub(crate) fn leaf(&mut self, name: &Name) -> Result<(Arc<Cluster>, Arc<Endpoints>), Lack> {
        let cluster = self.clusters.get(name)?;
        let endpoints = match &cluster.discovery {
            Discovery::Eds(service) => self.endpoints.get(service.as_ref().unwrap_or(name))?,
            Discovery::Dns(endpoints) => endpoints.clone(),
            Discovery::Aggregate(_) => {
                return Err(Lack::Failed(
                    format!("aggregate clusters nest deeper than {MAX_AGGREGATE_DEPTH}").into(),
                ));
            }
        };
        Ok((cluster, endpoints))
    }

    /// Drops the watches that were not asked for since the last sweep. Returns the others' problems.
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
