use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The requests to a service that the clients of all replicas have reported in the last minute.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ServiceLoad {
    pub(crate) service: String,
    /// The requests that have ended. Each retry counts.
    pub(crate) requests: u64,
    /// The requests that failed: for Envoy those with a 5xx status or no response, and for gRPC those with any status but OK.
    pub(crate) errors: u64,
    /// The requests that were sent to no backend, such as for a circuit breaker. They are not among `requests`.
    pub(crate) dropped: u64,
    /// By the zone of the backend.
    pub(crate) zones: Vec<ZoneLoad>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ZoneLoad {
    /// Null for backends without a zone.
    pub(crate) zone: Option<String>,
    pub(crate) requests: u64,
    pub(crate) errors: u64,
    /// The requests of callers that are known to be in another zone.
    pub(crate) cross_zone: u64,
}
