use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use steerway_inspect::describe::AppliedPolicy;

/// One backend of a route, or a route without any. The rows of one route follow each other, and share `entry` and `position`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RouteDetail {
    /// The proxy that has the route. A route without a proxy is for gRPC clients.
    pub(crate) proxy: Option<String>,
    /// A listener's address, or the `xds:///` name that is dialled.
    pub(crate) entry: String,
    /// Where a listener has a route table for each TLS server name, that name.
    #[serde(default)]
    pub(crate) server_name: Option<String>,
    /// The route's place among those of its entry, from 0. The first that matches wins.
    #[serde(default)]
    pub(crate) position: usize,
    /// The route's name. The backends of a TCP or UDP listener have none.
    pub(crate) name: Option<String>,
    /// Where the route is defined: a file and line, or an object.
    #[serde(default)]
    pub(crate) defined: String,
    /// A description of what the route matches.
    pub(crate) matches: String,
    /// `forward`, `redirect`, `respond`, or `close` for a TCP or UDP route without a valid backend.
    #[serde(default)]
    pub(crate) action: String,
    /// The whole action in words, with all backends.
    #[serde(default)]
    pub(crate) does: String,
    /// Empty for a route that forwards nothing.
    pub(crate) service: String,
    /// The service's share of the route's requests. With `via`, it is the share that goes that way.
    pub(crate) percent: f64,
    /// Whether `percent` is only the most that the service can get, since a failover chooses among its members.
    #[serde(default)]
    pub(crate) percent_is_maximum: bool,
    /// How the route reaches a service that is not its backend: a policy's key such as `mirror`, `failover of SERVICE`, or both.
    #[serde(default)]
    pub(crate) via: Option<String>,
}

/// A policy that is in effect on a listener, a route or a service.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PolicyDetail {
    /// The proxy of the listener or the route.
    #[serde(default)]
    pub(crate) proxy: Option<String>,
    /// The listener's address, or the `xds:///` name of a service's route.
    pub(crate) entry: Option<String>,
    /// The route's `position`. A listener's or a service's own policy has none.
    #[serde(default)]
    pub(crate) position: Option<usize>,
    /// The route's name.
    pub(crate) route: Option<String>,
    /// A description of what the route matches.
    pub(crate) matches: Option<String>,
    /// The service, if the policy is for that backend of the route alone.
    #[serde(default)]
    pub(crate) backend: Option<String>,
    /// The policy's key, or `(invalid)` where the route fails closed.
    pub(crate) key: String,
    /// A summary without secrets. It is `false` where an inherited policy is turned off.
    pub(crate) value: String,
    /// Where it is set: a file and line, or an object. A policy that combines two has both.
    pub(crate) defined: Vec<String>,
}

impl From<AppliedPolicy> for PolicyDetail {
    fn from(AppliedPolicy { key, value, defined }: AppliedPolicy) -> Self {
        Self {
            proxy: None,
            entry: None,
            position: None,
            route: None,
            matches: None,
            backend: None,
            key,
            value,
            defined,
        }
    }
}
