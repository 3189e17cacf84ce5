//! What a channel's clones and calls share.

use std::sync::Arc;

use http::request::Parts;
use http::uri::Authority;
use steerway_client::Client;
use tokio::task::JoinSet;
use tonic::Status;

use crate::published::PublishedState;
use crate::resources::RouteMetadata;
use crate::telemetry::ChannelMetrics;

pub(crate) type RoutingHook = dyn Fn(&mut Parts, &RouteMetadata) -> Result<(), Status> + Send + Sync;

pub(crate) struct SharedChannel {
    pub(crate) name: String,
    pub(crate) authority: Authority,
    pub(crate) client: Arc<Client>,
    pub(crate) published: Arc<PublishedState>,
    pub(crate) wait_for_ready: bool,
    pub(crate) hook: Option<Arc<RoutingHook>>,
    /// What the hash policy `io.grpc.channel_id` gives.
    pub(crate) id: u64,
    pub(crate) metrics: ChannelMetrics,
    pub(crate) _worker: JoinSet<()>,
}
