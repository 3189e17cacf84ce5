//! The trait that every source implements.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use steerway_util::Name;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::client_zones::ClientZones;
use super::kind::SourceKind;
use super::registry::SourceReporter;
use crate::patch::Update;

pub trait Source: Send + Sync {
    fn kind(&self) -> &'static SourceKind;

    /// Starts the source's tasks. They end when `context.updates` is closed.
    fn start(&self, context: SourceContext) -> BoxFuture<'_, Result<()>>;

    /// For a source that loads a service only once something uses it.
    fn on_demand(&self) -> Option<&dyn OnDemand> {
        None
    }

    /// A hash of each input that replicas read separately, by a name that is the same on all of them.
    fn content_hashes(&self) -> BTreeMap<String, u64> {
        BTreeMap::new()
    }
}

#[derive(Debug)]
pub struct SourceContext {
    /// The first update is the source's whole state, and nothing is served before it. An error ends the server,
    /// so after its first update a source keeps its last good state and tells `reporter` instead.
    pub updates: mpsc::Sender<Result<Update>>,
    pub reporter: SourceReporter,
    pub client_zones: ClientZones,
    /// Cancelled when the server shuts down.
    pub shutdown: CancellationToken,
    /// The server waits for these tasks before it exits.
    pub shutdown_tasks: TaskTracker,
}

/// The names that an on-demand source is to load and watch.
pub trait OnDemand: Send + Sync {
    /// A client subscribes to `name`. Past a limit this fails with the cause, after it has dropped the names that
    /// `is_subscribed` denies.
    fn request(
        &self,
        name: &str,
        client: Option<SocketAddr>,
        is_subscribed: &dyn Fn(&Name) -> bool,
    ) -> Result<(), String>;

    /// Another source refers to `name`, so it stays loaded without subscribers.
    fn pin(&self, name: &Name);

    fn unpin(&self, name: &Name);

    fn is_requested(&self, name: &str) -> bool;

    /// Drops the names that have had no subscriber at this call and at the one before.
    fn expire(&self, is_subscribed: &dyn Fn(&Name) -> bool);
}

/// The sources of one server. Clones share them.
#[derive(Clone, Default)]
pub struct Sources(Arc<[Box<dyn Source>]>);

impl Sources {
    pub fn new(sources: Vec<Box<dyn Source>>) -> Self {
        Self(sources.into())
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Source> {
        self.0.iter().map(Box::as_ref)
    }

    /// The source that loads this service on demand, if one does.
    pub fn on_demand_owner(&self, service: &str) -> Option<(&'static SourceKind, &dyn OnDemand)> {
        self.iter().find_map(|source| {
            let on_demand = source.on_demand()?;
            (source.kind().owns)(service).then_some((source.kind(), on_demand))
        })
    }
}

impl std::fmt::Debug for Sources {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter().map(|source| source.kind().name)).finish()
    }
}
