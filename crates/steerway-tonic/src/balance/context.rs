//! What balancers and their subchannels share, and how they tell of a change.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use http::uri::Authority;
use steerway_client::Client;
use steerway_client::internal::ResourceName;
use tokio::sync::{Notify, watch};

use crate::resources::ClusterUpdate;

#[derive(Debug)]
pub(crate) struct ChannelContext {
    pub(crate) client: Client,
    /// The label `grpc.target`.
    pub(crate) target: Arc<str>,
    pub(crate) authority: Authority,
    /// Wakes the worker, to make new pickers.
    pub(crate) worker: Notify,
    /// Wakes the queued calls, to try the pickers that they have again.
    pub(crate) queued_calls: Arc<Notify>,
}

#[derive(Debug)]
pub(super) struct BalancerContext {
    pub(super) channel: Arc<ChannelContext>,
    pub(super) name: ResourceName,
    pub(super) cluster: watch::Sender<Arc<ClusterUpdate>>,
    /// Whether a subchannel has changed since the last picker was made.
    pub(super) dirty: AtomicBool,
}
