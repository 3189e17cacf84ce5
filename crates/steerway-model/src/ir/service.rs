use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use steerway_util::Name;
use steerway_util::address::{Address, Host};

use super::mesh::MeshService;
use super::policies::Policies;
use super::route::Route;
use super::tls::UpstreamTls;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Service {
    pub settings: ServiceSettings,
    pub endpoints: Arc<[Endpoint]>,
    /// Explanations for status, such as why the service has no endpoints.
    pub remarks: Vec<String>,
    /// The source that owns its name lacks it, so its guards are not known and its gRPC servers must not serve.
    pub is_placeholder: bool,
    /// The sources no longer have it. Only its endpoints are served, for the last good configuration of a rollout.
    pub is_removed: bool,
}

impl Service {
    /// With at most this many endpoints, their weights add up to less than 2³².
    pub const MAX_ENDPOINTS: usize = 1 << 16;

    /// Those of its endpoints that are members of the mesh.
    pub fn identities(&self) -> BTreeSet<&Name> {
        self.endpoints.iter().flat_map(|endpoint| &endpoint.identity).collect()
    }

    pub fn dns_names(&self) -> impl Iterator<Item = &Name> {
        self.endpoints.iter().filter_map(Endpoint::dns_name)
    }
}

/// How callers treat a service. `None` leaves the choice to translation, since Envoy and gRPC have different defaults.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServiceSettings {
    pub protocol: Protocol,
    pub balancer: Option<Balancer>,
    pub connect_timeout: Option<Duration>,
    /// How long a connection without requests is kept. Zero is for ever.
    pub idle_connection_timeout: Option<Duration>,
    /// Limits requests, connections behind a TCP listener, or UDP sessions. It replaces `circuit_breaker`.
    pub max_requests: Option<u32>,
    pub circuit_breaker: CircuitBreaker,
    pub outlier_detection: OutlierDetection,
    pub health_check: Option<Arc<HealthCheck>>,
    pub tls: Option<Arc<UpstreamTls>>,
    /// For gRPC clients and sidecars that call the service.
    #[serde(skip)]
    pub routes: Arc<[Route]>,
    #[serde(skip)]
    pub mesh: Option<Arc<MeshService>>,
    pub policies: Policies,
}

impl ServiceSettings {
    /// The routes of the members of the mesh in this namespace.
    pub fn routes_for(&self, namespace: &str) -> &[Route] {
        self.mesh.as_ref().and_then(|mesh| mesh.consumer_routes.get(namespace)).unwrap_or(&self.routes)
    }

    pub fn has_mutual_tls(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.identity.is_some())
    }
}

/// Envoy's circuit breaker thresholds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CircuitBreaker {
    pub max_connections: Option<u32>,
    pub max_pending_requests: Option<u32>,
    pub max_requests: Option<u32>,
    pub max_retries: Option<u32>,
    pub max_connections_per_host: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protocol {
    #[default]
    Http,
    Http2,
    Grpc,
    Tcp,
    Udp,
}

impl Protocol {
    pub const NAMES: &[(&str, Self)] = &[
        ("http", Self::Http),
        ("http2", Self::Http2),
        ("grpc", Self::Grpc),
        ("tcp", Self::Tcp),
        ("udp", Self::Udp),
    ];

    pub fn is_http2(self) -> bool {
        matches!(self, Self::Http2 | Self::Grpc)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Balancer {
    RoundRobin,
    LeastRequest,
    Random,
    /// By the weights that follow from the backends' ORCA reports.
    WeightedRoundRobin,
    RingHash(HashKey),
}

/// What ring hash hashes of a request. A connection is always hashed by the client's address.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HashKey {
    Header(String),
    Cookie(String),
    ClientIp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub address: Address,
    pub weight: u16,
    pub zone: Option<Name>,
    pub priority: u32,
    pub health: Health,
    /// The port of its health checks, if that is another than the address's.
    pub health_check_port: Option<u16>,
    /// A tenant chose the DNS name, so it must not resolve to the caller's own machine.
    pub is_untrusted: bool,
    /// The name of the Pod or of the Consul instance.
    pub instance: Option<Name>,
    /// The SPIFFE ID of a member of the mesh, which takes mutual TLS at this address.
    pub identity: Option<Name>,
    /// The reason for its health.
    pub remark: Option<Name>,
}

impl Endpoint {
    pub fn at(address: Address) -> Self {
        Self {
            address,
            weight: 1,
            zone: None,
            priority: 0,
            health: Health::Healthy,
            health_check_port: None,
            is_untrusted: false,
            instance: None,
            identity: None,
            remark: None,
        }
    }

    pub fn dns_name(&self) -> Option<&Name> {
        match &self.address.host {
            Host::Dns(name) => Some(name),
            Host::Ip(_) => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Health {
    Healthy,
    Unhealthy,
    Draining,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OutlierDetection {
    /// Envoy ejects briefly, and gRPC clients not at all.
    #[default]
    Default,
    Off,
    /// Every error response counts, and gRPC clients eject too.
    Configured(Arc<Ejection>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ejection {
    pub consecutive_failures: u32,
    pub failure_percent: u32,
    pub interval: Duration,
    pub ejection_time: Duration,
    pub max_ejected_percent: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HealthCheck {
    /// Makes the check an HTTP request. Without a path, gRPC services get gRPC's check, and others a TCP connect.
    pub path: Option<String>,
    pub host: Option<String>,
    /// The statuses of a healthy backend. Empty for 200.
    pub expected_statuses: Vec<Range<u16>>,
    pub grpc_service: String,
    pub interval: Duration,
    pub timeout: Duration,
    pub healthy_threshold: u32,
    pub unhealthy_threshold: u32,
}
