//! The clusters of a service. It has one for each way of use that needs other settings.

use steerway_util::Name;

/// What a route needs of the upstream connection, whatever the service's own settings are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpstreamOverride {
    #[default]
    None,
    /// The route carries gRPC, which needs HTTP/2.
    Grpc,
    /// The client does its own TLS handshake with the backend, so no upstream TLS is added.
    Passthrough,
}

/// What a listener sends to a cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Traffic {
    Requests,
    /// Requests whose backend is chosen by a hash of their cookie.
    StickyRequests,
    /// Copies of requests.
    Mirrored,
    /// TCP proxying.
    Connections,
    /// UDP proxying.
    Datagrams,
}

/// One use of a service.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClusterRef<'a> {
    pub service: &'a Name,
    pub upstream: UpstreamOverride,
    pub traffic: Traffic,
}
