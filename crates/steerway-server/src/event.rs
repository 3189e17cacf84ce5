use std::time::Duration;

use steerway_xds::{ResourceType, Version};

/// Something that happened on a client's stream. See [`Builder::on_event`](crate::Builder::on_event).
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The stream was admitted. One `Disconnected` follows in the end.
    #[non_exhaustive]
    Connected {},
    /// The stream was not admitted. Nothing follows.
    #[non_exhaustive]
    Refused {
        /// What the client was told.
        reason: &'a str,
        /// Whether its first request was malformed or over a limit. The [`Client`](crate::Client)'s node fields may
        /// then be empty.
        is_invalid: bool,
    },
    /// A response is on its way.
    #[non_exhaustive]
    Sent {
        /// The type of its resources.
        resource_type: &'a ResourceType,
        /// The version of all that the client then holds of that type.
        version: Version,
        /// How many resources it carries.
        resources: usize,
    },
    /// The client accepted a response.
    #[non_exhaustive]
    Acked {
        /// The type of its resources.
        resource_type: &'a ResourceType,
        /// As in `Sent`.
        version: Version,
        /// The time since the oldest change in the response was published. `None` if it only answered a request.
        delay: Option<Duration>,
    },
    /// The client rejected a response.
    #[non_exhaustive]
    Nacked {
        /// The type of its resources.
        resource_type: &'a ResourceType,
        /// As in `Sent`.
        version: Version,
        /// The client's own words, which may quote the resource. Escape them before showing them.
        reason: &'a str,
    },
    /// The client has asked by name for something that its view does not hold, as yet.
    #[non_exhaustive]
    NotFound {
        /// The type of the resource.
        resource_type: &'a ResourceType,
        /// The name, as the client sent it.
        name: &'a str,
    },
    /// A listener or route is sent although the client has not accepted a cluster that it needs.
    #[non_exhaustive]
    WarmingTimedOut {
        /// The listener or route.
        name: &'a str,
        /// The cluster that was waited for.
        cluster: &'a str,
    },
    /// The stream ended, and all that was kept for it is freed.
    #[non_exhaustive]
    Disconnected {
        /// Why the stream ended.
        reason: &'a str,
    },
}
