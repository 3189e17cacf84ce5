//! What the worker publishes and calls read. Reading takes no lock.

use std::sync::Arc;

use arc_swap::ArcSwap;
use steerway_client::internal::ResourceName;
use tokio::sync::Notify;

use crate::balance::{PickerState, Subchannels, Weighted};
use crate::resources::{FaultInjection, ListenerUpdate, RouteConfigUpdate};

#[derive(Default)]
pub(crate) struct PublishedState {
    pub(crate) routing: ArcSwap<Routing>,
    /// Problems that a failed call reports, though they may not be its cause.
    pub(crate) problems: ArcSwap<Vec<String>>,
    pub(crate) balancers: ArcSwap<Vec<(ResourceName, Subchannels)>>,
    /// Wakes the queued calls.
    pub(crate) changed: Arc<Notify>,
}

pub(crate) enum Routing {
    Loading(Arc<str>),
    Failed(Arc<str>),
    Ready(RoutingConfig),
}

impl Default for Routing {
    fn default() -> Self {
        Self::Loading("no configuration yet".into())
    }
}

/// One whole configuration (gRFC A74).
pub(crate) struct RoutingConfig {
    pub(crate) listener: Arc<ListenerUpdate>,
    pub(crate) routes: Arc<RouteConfigUpdate>,
    pub(crate) host: usize,
    /// For each route of that host, its weighted clusters.
    pub(crate) destinations: Vec<Weighted<Arc<RouteTarget>>>,
}

pub(crate) struct RouteTarget {
    pub(crate) cluster: Arc<ClusterHandle>,
    pub(crate) faults: Vec<Arc<FaultInjection>>,
}

/// A cluster that routes name. It outlives the configurations that lead to it.
pub(crate) struct ClusterHandle {
    pub(crate) name: ResourceName,
    pub(crate) picker_state: ArcSwap<PickerState>,
}
