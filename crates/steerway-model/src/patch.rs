//! What one source says about a service or a proxy. Resolve merges the patches of all sources into the IR.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use steerway_util::Name;

use crate::ir::{
    Balancer, CircuitBreaker, Endpoint, FilterChain, Grants, HealthCheck, Identity, MeshService,
    OutlierDetection, Policies, Protocol, RawResource, Rollout, Route, SocketProtocol, UpstreamTls, Workload,
};
use crate::origin::Origin;

/// The patches of one source that take effect in one step. Each replaces that source's last patch of the same
/// name, and `None` removes it.
#[derive(Debug, Default)]
pub struct Update {
    pub services: Vec<(Name, Option<Arc<ServicePatch>>)>,
    pub proxies: Vec<(Name, Option<Arc<ProxyPatch>>)>,
    /// Members of the mesh. Only one source has a workload of each name.
    pub workloads: Vec<(Name, Option<Arc<Workload>>)>,
    /// Raw resources for every proxy, if they are to be replaced.
    pub shared_resources: Option<Vec<RawResource>>,
    /// The certificates that listeners may use, by their labels. A rollout renews and withdraws by these the
    /// certificates that only its last good configuration still uses.
    pub certificates: Vec<(Name, Option<Arc<Identity>>)>,
    /// The endpoints that a service still has after its removal. Only a last good configuration uses them.
    pub orphaned_endpoints: Vec<(Name, Option<Arc<[Endpoint]>>)>,
}

impl Update {
    pub fn is_empty(&self) -> bool {
        self.services.is_empty()
            && self.proxies.is_empty()
            && self.workloads.is_empty()
            && self.shared_resources.is_none()
            && self.certificates.is_empty()
            && self.orphaned_endpoints.is_empty()
    }

    /// Makes one step of this update and a later one. Each name stays once.
    pub fn extend(&mut self, later: Self) {
        fn merge<T>(earlier: &mut Vec<(Name, T)>, later: Vec<(Name, T)>) {
            let by_name: BTreeMap<_, _> = earlier.drain(..).chain(later).collect();
            earlier.extend(by_name);
        }
        merge(&mut self.services, later.services);
        merge(&mut self.proxies, later.proxies);
        merge(&mut self.workloads, later.workloads);
        merge(&mut self.certificates, later.certificates);
        merge(&mut self.orphaned_endpoints, later.orphaned_endpoints);
        self.shared_resources = later.shared_resources.or(self.shared_resources.take());
    }
}

/// A field that is `None` comes from the source that owns the service's name, or else has its default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ServicePatch {
    pub origin: Origin,
    pub endpoints: Option<Arc<[Endpoint]>>,
    /// In place of `endpoints`: the services whose endpoints are used, the preferred one first.
    pub failover: Option<Arc<[Name]>>,
    /// The zone of the endpoints that have none.
    pub zone: Option<Name>,
    pub protocol: Option<Protocol>,
    pub balancer: Option<Balancer>,
    pub connect_timeout: Option<Duration>,
    pub max_requests: Option<u32>,
    pub circuit_breaker: Option<CircuitBreaker>,
    pub outlier_detection: Option<OutlierDetection>,
    pub health_check: Option<Arc<HealthCheck>>,
    pub tls: Option<Arc<UpstreamTls>>,
    /// For gRPC clients and sidecars that call the service.
    pub routes: Option<Arc<[Route]>>,
    pub mesh: Option<Arc<MeshService>>,
    pub policies: Policies,
    /// Explanations for status, such as why the service has no endpoints.
    pub remarks: Vec<String>,
    /// The source has nothing of this name, and provides it only because it was asked for.
    pub is_placeholder: bool,
}

impl ServicePatch {
    /// A patch that says where the endpoints are takes nothing from the source that owns the name.
    pub fn has_endpoints(&self) -> bool {
        self.endpoints.is_some() || self.failover.is_some()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProxyPatch {
    pub origin: Origin,
    /// Listeners on the same address become one, and the routes of the earlier are tried first.
    pub listeners: Vec<ListenerPatch>,
    /// The certificate SANs that may take this proxy's view.
    pub identities: Vec<String>,
    pub resources: Vec<RawResource>,
    /// Upstream TLS that this proxy uses in place of these services' own.
    pub upstream_tls: BTreeMap<Name, Arc<UpstreamTls>>,
    /// The services that this proxy must not reach, so it gets no cluster for them.
    pub withheld_services: BTreeSet<Name>,
    pub rollout: Option<Rollout>,
    pub grants: Option<Arc<Grants>>,
    /// Inherited by the listeners of this patch. Those of the files are inherited by every listener of the proxy.
    pub policies: Policies,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListenerPatch {
    pub origin: Origin,
    pub address: SocketAddr,
    /// Whether the listener reads SNI.
    pub inspects_tls: bool,
    /// See `Listener::has_script`.
    pub has_script: bool,
    /// Whether a listener of another patch on this port is a conflict, and not merged.
    pub is_exclusive: bool,
    /// At least one.
    pub filter_chains: Vec<FilterChain<RouteList>>,
    /// Inherited by the routes of this patch.
    pub policies: Policies,
}

impl ListenerPatch {
    /// A listener that others may add filter chains and routes to.
    pub fn new(
        origin: Origin,
        address: SocketAddr,
        inspects_tls: bool,
        filter_chains: Vec<FilterChain<RouteList>>,
    ) -> Self {
        Self {
            origin,
            address,
            inspects_tls,
            has_script: false,
            is_exclusive: false,
            filter_chains,
            policies: Policies::default(),
        }
    }

    pub fn socket_protocol(&self) -> SocketProtocol {
        FilterChain::socket_protocol(&self.filter_chains)
    }
}

/// Routes in the order in which they are tried.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct RouteList {
    /// The lists of one listener that share a label become one route table.
    pub label: Option<Name>,
    pub routes: Vec<Arc<Route>>,
}

impl RouteList {
    pub fn new(label: Option<Name>, routes: impl IntoIterator<Item = Route>) -> Arc<Self> {
        Arc::new(Self { label, routes: routes.into_iter().map(Arc::new).collect() })
    }
}
