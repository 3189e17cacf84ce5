//! What is served, in terms that belong to no source and no client.

mod filter;
mod proxy;
mod route;
mod service;
mod tls;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use self::filter::{Cors, Filters, HeaderChange, HeaderEdit, HeaderEdits, Mirror, PathRewrite};
pub(crate) use self::proxy::{Chain, Forwarding, Listener, Proxy, RouteTable};
pub(crate) use self::route::{
    Action, Carriage, HostPattern, Match, PathMatch, Redirect, Retry, RetryCode, Route, Target, Traffic,
    ValueMatch, virtual_hosts,
};
pub(crate) use self::service::{
    Balancer, CircuitBreaker, Ejection, Endpoint, Health, HealthCheck, OutlierDetection, Protocol, Service,
    Settings,
};
pub(crate) use self::tls::{BackendTls, Certificate, ClientTrust, Identity, ListenerTls, TlsVersion};
pub(crate) use steerway_util::address::{Address, Host, is_on_own_machine};

pub(crate) use steerway_util::names::{Name, XDS_CLUSTER};

/// Of the further clusters that a service has where its own cannot carry gRPC, or TLS as it comes.
pub(crate) const CLUSTER_ENDINGS: [&str; 2] = ["/grpc", "/tcp"];

/// Of the cluster that a service has for the copies of requests. No service's name has a space.
pub(crate) const MIRROR_ENDING: &str = " (mirror)";

/// Of any duration. Envoy would reject a whole resource for one that overflows.
pub(crate) const LONGEST: Duration = Duration::from_secs(365 * 86_400);

/// A target that no service can be named as. Its share of requests gets 500, and of connections is closed.
pub(crate) const NOWHERE: &str = "(no backend)";

/// What takes effect in one step. `None` removes.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub(crate) services: Vec<(Name, Option<Arc<Service>>)>,
    pub(crate) proxies: Vec<(Name, Option<Arc<Proxy>>)>,
}

impl Changes {
    pub(crate) fn is_empty(&self) -> bool {
        self.services.is_empty() && self.proxies.is_empty()
    }
}
