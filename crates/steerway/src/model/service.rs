use std::time::Duration;

use super::{Address, BackendTls, Host, Name, Route};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Service {
    pub(crate) settings: Settings,
    pub(crate) endpoints: Vec<Endpoint>,
    /// What its source has to say of it, such as why it has no endpoints.
    pub(crate) remarks: Vec<String>,
}

impl Service {
    /// With at most this many endpoints, their weights add up to less than 2³².
    pub(crate) const MAX_ENDPOINTS: usize = 1 << 16;

    pub(crate) fn dns_names(&self) -> impl Iterator<Item = &Name> {
        self.endpoints.iter().filter_map(|endpoint| match &endpoint.address.host {
            Host::Dns(name) => Some(name),
            Host::Ip(_) => None,
        })
    }
}

/// How callers treat a service.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(crate) protocol: Protocol,
    /// Here and in the next two, `None` leaves the choice to translation: Envoy and gRPC have different defaults.
    pub(crate) balancer: Option<Balancer>,
    pub(crate) connect_timeout: Option<Duration>,
    /// Of requests, or of connections behind a TCP listener. It takes the place of `circuit_breaker`.
    pub(crate) max_requests: Option<u32>,
    pub(crate) circuit_breaker: CircuitBreaker,
    pub(crate) outlier_detection: OutlierDetection,
    pub(crate) health_check: Option<Box<HealthCheck>>,
    pub(crate) tls: Option<Box<BackendTls>>,
    /// For gRPC clients that dial the service.
    pub(crate) routes: Vec<Route>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            protocol: Protocol::Http,
            balancer: None,
            connect_timeout: None,
            max_requests: None,
            circuit_breaker: CircuitBreaker::default(),
            outlier_detection: OutlierDetection::Default,
            health_check: None,
            tls: None,
            routes: Vec::new(),
        }
    }
}

/// Envoy's thresholds, each by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct CircuitBreaker {
    pub(crate) max_connections: Option<u32>,
    pub(crate) max_pending_requests: Option<u32>,
    pub(crate) max_requests: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Http,
    Http2,
    Grpc,
    Tcp,
}

impl Protocol {
    pub(crate) const NAMES: &[(&str, Self)] =
        &[("http", Self::Http), ("http2", Self::Http2), ("grpc", Self::Grpc), ("tcp", Self::Tcp)];

    pub(crate) fn is_http2(self) -> bool {
        matches!(self, Self::Http2 | Self::Grpc)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Balancer {
    RoundRobin,
    LeastRequest,
    /// Without a header, by the caller's address.
    RingHash {
        header: Option<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub(crate) address: Address,
    pub(crate) weight: u16,
    pub(crate) zone: Option<Name>,
    pub(crate) priority: u32,
    pub(crate) health: Health,
    /// Its DNS name is a tenant's choice, so it must not lead to the caller's own machine.
    pub(crate) is_untrusted: bool,
    /// What its source calls it.
    pub(crate) instance: Option<Name>,
    /// Why it has its health.
    pub(crate) remark: Option<Name>,
}

impl Endpoint {
    pub(crate) fn at(address: Address) -> Self {
        Self {
            address,
            weight: 1,
            zone: None,
            priority: 0,
            health: Health::Healthy,
            is_untrusted: false,
            instance: None,
            remark: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Health {
    Healthy,
    Unhealthy,
    Draining,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum OutlierDetection {
    /// Envoy ejects briefly, and gRPC clients not at all.
    Default,
    Off,
    /// Every error response counts, and gRPC clients eject too.
    Configured(Ejection),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Ejection {
    pub(crate) consecutive_failures: u32,
    pub(crate) failure_percent: u32,
    pub(crate) interval: Duration,
    pub(crate) ejection_time: Duration,
    pub(crate) max_ejected_percent: Option<u32>,
}

impl Default for Ejection {
    fn default() -> Self {
        Self {
            consecutive_failures: 5,
            failure_percent: 85,
            interval: Duration::from_secs(5),
            ejection_time: Duration::from_secs(10),
            max_ejected_percent: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct HealthCheck {
    /// An HTTP request. Without it, gRPC's health check for gRPC, and a connection for the rest.
    pub(crate) path: Option<String>,
    pub(crate) host: Option<String>,
    pub(crate) grpc_service: String,
    pub(crate) interval: Duration,
    pub(crate) timeout: Duration,
    pub(crate) healthy_threshold: u32,
    pub(crate) unhealthy_threshold: u32,
}

impl Default for HealthCheck {
    fn default() -> Self {
        Self {
            path: None,
            host: None,
            grpc_service: String::new(),
            interval: Duration::from_secs(5),
            timeout: Duration::from_secs(2),
            healthy_threshold: 1,
            unhealthy_threshold: 2,
        }
    }
}
