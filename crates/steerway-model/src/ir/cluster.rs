//! The clusters of a service. It has one for each way of use that needs other settings.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};
use steerway_util::{Name, digest};

use super::policies::Policies;
use super::service::{Balancer, CircuitBreaker, HealthCheck, Protocol, ServiceSettings};
use super::tls::UpstreamTls;

/// What a route needs of the upstream connection, whatever the service's own settings are.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum UpstreamOverride {
    #[default]
    None,
    /// The route carries gRPC, which needs HTTP/2.
    Grpc,
    /// The client does its own TLS handshake with the backend, so no upstream TLS is added.
    Passthrough,
    /// The route has settings of its own for the service. Make it with `From<ClusterSettings>`.
    Custom(Arc<CustomCluster>),
}

impl UpstreamOverride {
    pub fn custom(&self) -> Option<&CustomCluster> {
        if let Self::Custom(custom) = self { Some(custom) } else { None }
    }

    /// The protocol that it asks for.
    pub fn protocol(&self) -> Option<Protocol> {
        match self {
            Self::None | Self::Passthrough => None,
            Self::Grpc => Some(Protocol::Grpc),
            Self::Custom(custom) => custom.settings.protocol,
        }
    }
}

/// Settings that one route puts over those of its service. `None` keeps the service's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClusterSettings {
    pub protocol: Option<Protocol>,
    /// `Some(None)` is plain text.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub tls: Option<Option<UpstreamTls>>,
    pub balancer: Option<Balancer>,
    pub connect_timeout: Option<Duration>,
    pub idle_connection_timeout: Option<Duration>,
    pub circuit_breaker: Option<CircuitBreaker>,
    pub health_check: Option<Arc<HealthCheck>>,
    pub policies: Policies,
}

/// Tells `null` from a field that is left out.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl ClusterSettings {
    pub fn apply_to(&self, service: &mut ServiceSettings) {
        let Self {
            protocol,
            tls,
            balancer,
            connect_timeout,
            idle_connection_timeout,
            circuit_breaker,
            health_check,
            policies,
        } = self.clone();
        // gRPC is HTTP/2, and says more.
        let keeps_grpc = protocol == Some(Protocol::Http2) && service.protocol == Protocol::Grpc;
        if !keeps_grpc {
            service.protocol = protocol.unwrap_or(service.protocol);
        }
        if let Some(tls) = tls {
            service.tls = tls.map(|tls| Arc::new(tls.over(service.tls.as_deref())));
        }
        service.balancer = balancer.or(service.balancer.take());
        service.connect_timeout = connect_timeout.or(service.connect_timeout);
        service.idle_connection_timeout = idle_connection_timeout.or(service.idle_connection_timeout);
        service.circuit_breaker = circuit_breaker.unwrap_or(service.circuit_breaker);
        service.health_check = health_check.or(service.health_check.take());
        let inherited = std::mem::replace(&mut service.policies, policies);
        service.policies.inherit(&inherited);
    }
}

impl From<ClusterSettings> for UpstreamOverride {
    fn from(settings: ClusterSettings) -> Self {
        if settings == ClusterSettings::default() {
            return Self::None;
        }
        Self::Custom(Arc::new(CustomCluster { id: digest(format!("{settings:?}")), settings }))
    }
}

/// Routes with equal settings for a service share its cluster.
#[derive(Serialize, Deserialize)]
pub struct CustomCluster {
    /// Follows from the settings, and stands for them in the cluster's name and in comparisons.
    pub id: u64,
    pub settings: ClusterSettings,
}

impl PartialEq for CustomCluster {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for CustomCluster {}

impl PartialOrd for CustomCluster {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for CustomCluster {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl Hash for CustomCluster {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Debug for CustomCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.id)
    }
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
    pub upstream: &'a UpstreamOverride,
    pub traffic: Traffic,
}
