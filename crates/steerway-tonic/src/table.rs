//! What the worker publishes and calls read. Reading takes no lock.

use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio::sync::Notify;

use crate::Name;
use crate::balance::{Choice, Members, Weighted};
use crate::resources::{Fault, Listener, Routes};

#[derive(Default)]
pub(crate) struct Published {
    pub(crate) routing: ArcSwap<Routing>,
    /// Trouble that is worth telling a failed call of, though it may not be the cause.
    pub(crate) problems: ArcSwap<Vec<String>>,
    pub(crate) pools: ArcSwap<Vec<(Name, Members)>>,
    /// Wakes the calls that wait.
    pub(crate) changed: Notify,
}

pub(crate) enum Routing {
    Loading(Arc<str>),
    Failed(Arc<str>),
    Ready(Table),
}

impl Default for Routing {
    fn default() -> Self {
        Self::Loading("no configuration yet".into())
    }
}

/// One whole configuration (gRFC A74).
pub(crate) struct Table {
    pub(crate) listener: Arc<Listener>,
    pub(crate) routes: Arc<Routes>,
    pub(crate) host: usize,
    /// For each route of that host, where it leads.
    pub(crate) destinations: Vec<Weighted<Arc<Destination>>>,
}

pub(crate) struct Destination {
    pub(crate) cluster: Arc<Cluster>,
    pub(crate) faults: Vec<Arc<Fault>>,
}

/// A cluster that routes name. It outlives the tables that lead to it.
pub(crate) struct Cluster {
    pub(crate) name: Name,
    pub(crate) choice: ArcSwap<Choice>,
}
