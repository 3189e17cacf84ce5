//! Fails closed when a Gateway's client certificate cannot be used.
//!
//! A backend that does not insist on a certificate would otherwise serve the Gateway's requests as anonymous ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_model::{
    Action, Backend, Name, NetworkFilter, ProxyPatch, Route, RouteList, UpstreamOverride, UpstreamTls,
};

/// No CA certifies a name under `.invalid`. Envoy's log of the failed handshake shows this one.
const UNVERIFIABLE_SAN: &str = "the-gateway-has-no-client-certificate.invalid";

/// Nothing reaches the services that have a BackendTLSPolicy. Routes are shared among Gateways, so this edits the proxy.
pub(super) fn close_tls_backends(proxy: &mut ProxyPatch) {
    let ProxyPatch { listeners, upstream_tls, .. } = proxy;
    for chain in listeners.iter_mut().flat_map(|listener| &mut listener.filter_chains) {
        match &mut chain.filter {
            NetworkFilter::Http(list) => {
                let routes = list.routes.iter().map(|route| closed_route(route, upstream_tls));
                *list = RouteList::new(list.label.clone(), routes);
            }
            NetworkFilter::TcpProxy(backends) => invalidate(backends, upstream_tls),
            NetworkFilter::UdpProxy(_) => {}
        }
    }
    // Policies such as mirrors have clusters too. Their handshakes must fail.
    for tls in upstream_tls.values_mut() {
        Arc::make_mut(tls).sans = vec![UNVERIFIABLE_SAN.into()];
    }
}

fn closed_route(route: &Route, services: &BTreeMap<Name, Arc<UpstreamTls>>) -> Route {
    let mut route = route.clone();
    if let Action::Forward(backends) = &mut route.action {
        let is_grpc = backends.iter().any(|backend| backend.upstream == UpstreamOverride::Grpc);
        invalidate(backends, services);
        if backends.iter().all(Backend::is_invalid) {
            // gRPC reads 503 as UNAVAILABLE.
            route.action = if is_grpc { Action::respond(503) } else { Action::FAIL_CLOSED };
        }
    }
    route
}

fn invalidate(backends: &mut [Backend], services: &BTreeMap<Name, Arc<UpstreamTls>>) {
    for backend in backends {
        if backend.upstream != UpstreamOverride::Passthrough && services.contains_key(&backend.service) {
            *backend = Backend { weight: backend.weight, ..Backend::invalid() };
        }
    }
}
