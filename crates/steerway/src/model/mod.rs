//! What is served, in terms that belong to no source and no client.

mod address;
mod proxy;
mod route;
mod service;
mod tls;

use std::sync::Arc;

pub(crate) use self::address::{Address, Host, is_on_own_machine};
pub(crate) use self::proxy::{Chain, Forwarding, Listener, Proxy, RouteTable};
pub(crate) use self::route::{
    Action, HostPattern, Match, PathMatch, Redirect, Retry, RetryCode, Route, Target, ValueMatch,
    virtual_hosts,
};
pub(crate) use self::service::{
    Balancer, Endpoint, Health, HealthCheck, OutlierDetection, Protocol, Service, Settings,
};
pub(crate) use self::tls::{BackendTls, Certificate, Identity, ListenerTls, TlsVersion};

pub(crate) type Name = Arc<str>;

/// The cluster by which an Envoy's bootstrap reaches Steerway. No service may take its name.
pub(crate) const XDS_CLUSTER: &str = "steerway_xds";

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
