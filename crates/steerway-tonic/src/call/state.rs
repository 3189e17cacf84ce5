use std::sync::Arc;

use http::request::Parts;

use super::replayable_body::ReplayableBody;
use crate::deadline::Deadline;
use crate::shared::{RoutingHook, SharedChannel};

pub(super) struct CallState {
    pub(super) channel: Arc<SharedChannel>,
    pub(super) head: Parts,
    /// The hook runs once, though a call may be routed again.
    pub(super) pending_hook: Option<Arc<RoutingHook>>,
    pub(super) request_body: ReplayableBody,
    pub(super) deadline: Deadline,
    /// The retries made under the route's policy, not counting transparent ones.
    pub(super) retries: u32,
    /// How often the backoff has doubled. A server's pushback resets it.
    pub(super) doublings: u32,
}
