use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steerway_util::Name;

use super::backend::Backend;
use super::cluster::{ClusterRef, Traffic};
use super::matching::HostPattern;
use super::policies::Policies;
use super::tls::DownstreamTls;
use super::udp::{SocketProtocol, UdpProxy};
use crate::origin::Origin;

/// Handles some of a listener's connections. `Routes` is a `RouteList` in a patch, and a `RouteTable` in the IR.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilterChain<Routes> {
    /// The SNI to match. `None` matches all that no other chain does.
    pub server_name: Option<HostPattern>,
    /// By this name a route can be for some of the chains that share its table. See `Match::filter_chain`.
    pub name: Option<Name>,
    pub tls: Option<DownstreamTls>,
    pub filter: NetworkFilter<Routes>,
    /// In the IR, these include the policies of the listener and the proxy.
    pub policies: Policies,
    /// The route that a TCP or UDP proxy comes from, unless it is a part of the listener's own definition.
    pub route: Option<ChainRoute>,
    /// The namespace that owns its server name, where tenants bring their own chains.
    pub tenant: Option<Name>,
}

/// A route with several server names has a chain for each.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChainRoute {
    pub name: Name,
    pub origin: Origin,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NetworkFilter<Routes> {
    /// The HTTP connection manager.
    Http(Arc<Routes>),
    TcpProxy(Vec<Backend>),
    /// Makes the listener a UDP listener. Its chain is the only one, and has no server name and no TLS.
    UdpProxy(UdpProxy),
}

impl<Routes> FilterChain<Routes> {
    pub fn new(
        server_name: Option<HostPattern>,
        tls: Option<DownstreamTls>,
        filter: NetworkFilter<Routes>,
    ) -> Self {
        Self {
            server_name,
            name: None,
            tls,
            filter,
            policies: Policies::default(),
            route: None,
            tenant: None,
        }
    }

    /// Closes the connections for this name, so that no wider chain gets them.
    pub fn closing(server_name: Option<HostPattern>) -> Self {
        Self::new(server_name, None, NetworkFilter::TcpProxy(vec![Backend::invalid()]))
    }

    /// Whether it was made by `closing`.
    pub fn is_closing(&self) -> bool {
        let is_invalid = |backends: &[Backend]| backends.iter().all(Backend::is_invalid);
        self.tls.is_none()
            && matches!(&self.filter, NetworkFilter::TcpProxy(backends) if is_invalid(backends))
    }

    /// That of the listener that has these chains.
    pub(crate) fn socket_protocol(chains: &[Self]) -> SocketProtocol {
        match chains.first().map(|chain| &chain.filter) {
            Some(NetworkFilter::UdpProxy(_)) => SocketProtocol::Udp,
            _ => SocketProtocol::Tcp,
        }
    }

    /// Those of its TCP or UDP proxy.
    pub fn backends(&self) -> &[Backend] {
        match &self.filter {
            NetworkFilter::Http(_) => &[],
            NetworkFilter::TcpProxy(backends) | NetworkFilter::UdpProxy(UdpProxy { backends }) => backends,
        }
    }

    pub fn backends_mut(&mut self) -> Option<&mut Vec<Backend>> {
        match &mut self.filter {
            NetworkFilter::Http(_) => None,
            NetworkFilter::TcpProxy(backends) | NetworkFilter::UdpProxy(UdpProxy { backends }) => {
                Some(backends)
            }
        }
    }

    pub fn routes(&self) -> Option<&Arc<Routes>> {
        match &self.filter {
            NetworkFilter::Http(routes) => Some(routes),
            NetworkFilter::TcpProxy(_) | NetworkFilter::UdpProxy(_) => None,
        }
    }

    /// The clusters of its TCP or UDP proxy and of its own policies. Routes have the policies that they inherit.
    pub fn clusters(&self) -> impl Iterator<Item = ClusterRef<'_>> {
        let (backends, traffic) = match &self.filter {
            NetworkFilter::Http(_) => (&[][..], Traffic::Requests),
            NetworkFilter::TcpProxy(backends) => (&backends[..], Traffic::Connections),
            NetworkFilter::UdpProxy(proxy) => (&proxy.backends[..], Traffic::Datagrams),
        };
        let valid = backends.iter().filter(|backend| !backend.is_invalid());
        let own_policies = self.policies.values().filter(|policy| !policy.traits().is_for_routes);
        valid
            .map(move |backend| backend.cluster(traffic))
            .chain(own_policies.flat_map(|policy| policy.clusters()))
    }

    /// The same chain with what `replace` gives for its routes.
    pub fn map_routes<New>(self, replace: impl FnOnce(&Arc<Routes>) -> Arc<New>) -> FilterChain<New> {
        let Self { server_name, name, tls, filter, policies, route, tenant } = self;
        let filter = match filter {
            NetworkFilter::Http(routes) => NetworkFilter::Http(replace(&routes)),
            NetworkFilter::TcpProxy(backends) => NetworkFilter::TcpProxy(backends),
            NetworkFilter::UdpProxy(proxy) => NetworkFilter::UdpProxy(proxy),
        };
        FilterChain { server_name, name, tls, filter, policies, route, tenant }
    }
}

impl<Routes> Clone for FilterChain<Routes> {
    fn clone(&self) -> Self {
        let filter = match &self.filter {
            NetworkFilter::Http(routes) => NetworkFilter::Http(routes.clone()),
            NetworkFilter::TcpProxy(backends) => NetworkFilter::TcpProxy(backends.clone()),
            NetworkFilter::UdpProxy(proxy) => NetworkFilter::UdpProxy(proxy.clone()),
        };
        Self {
            server_name: self.server_name.clone(),
            name: self.name.clone(),
            tls: self.tls.clone(),
            filter,
            policies: self.policies.clone(),
            route: self.route.clone(),
            tenant: self.tenant.clone(),
        }
    }
}
