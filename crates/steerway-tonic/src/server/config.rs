//! One whole configuration of a server, and what it says of a call.

use std::net::SocketAddr;
use std::sync::Arc;

use http::request::Parts;

use super::authorizer::Authorizer;
use crate::resources::{DownstreamTls, FilterChainUpdate, Rbac, RouteConfigUpdate, ServerListenerUpdate};

pub(super) struct ServerConfig {
    pub(super) listener: Arc<ServerListenerUpdate>,
    /// For each of the listener's filter chains, or why it cannot serve.
    pub(super) routes: Vec<Result<ChainRoutes, Arc<str>>>,
}

pub(super) struct ChainRoutes {
    routes: Arc<RouteConfigUpdate>,
    /// The RBAC filters of each route of each virtual host.
    filters: Vec<Vec<Vec<Arc<Rbac>>>>,
}

pub(super) enum Refusal {
    /// The connection was made under other TLS settings, or the server is no longer serving.
    OutdatedConnection,
    Misconfigured(String),
    Denied,
}

impl ChainRoutes {
    pub(super) fn new(chain: &FilterChainUpdate, routes: Arc<RouteConfigUpdate>) -> Self {
        let filters = routes.hosts.iter().map(|host| {
            host.routes
                .iter()
                .map(|route| chain.filters.under(&[&route.overrides, &host.overrides, &routes.overrides]))
                .collect()
        });
        Self { filters: filters.collect(), routes }
    }

    pub(super) fn problems(&self) -> impl Iterator<Item = String> {
        let forwards =
            self.routes.hosts.iter().flat_map(|host| &host.routes).any(|route| !route.is_for_servers);
        let name = &self.routes.name;
        let wrong_action = forwards.then(|| {
            format!(
                "calls fail on the routes of the RouteConfiguration {name:?} that lack non_forwarding_action"
            )
        });
        self.filters.iter().flatten().flatten().flat_map(|rbac| rbac.problems.clone()).chain(wrong_action)
    }
}

impl ServerConfig {
    /// The filter chain of a connection, unless that asks for other TLS settings than the connection has.
    pub(super) fn chain_of(
        &self,
        local: SocketAddr,
        peer: SocketAddr,
        tls: Option<&DownstreamTls>,
    ) -> Option<usize> {
        let index = self.listener.chain_for(local, peer)?;
        let wanted = self.listener.chains[index].tls.as_deref();
        (wanted.map(|tls| &tls.socket) == tls.map(|tls| &tls.socket)).then_some(index)
    }

    pub(super) fn admit(
        &self,
        call: &Parts,
        authorizer: &Authorizer,
        tls: Option<&DownstreamTls>,
    ) -> Result<(), Refusal> {
        let connection = &authorizer.connection;
        let chain =
            self.chain_of(connection.local, connection.peer, tls).ok_or(Refusal::OutdatedConnection)?;
        // The cause is in the server's log. The caller may be anyone.
        let misconfigured =
            |what: &str| Refusal::Misconfigured(format!("the server's xDS configuration has {what}"));
        let ChainRoutes { routes, filters } =
            self.routes[chain].as_ref().map_err(|_| misconfigured("no routes for this connection"))?;
        let authority = call.uri.authority().map_or("", |authority| authority.as_str());
        let host =
            routes.host_for(authority).ok_or_else(|| misconfigured("no virtual host for this :authority"))?;
        let candidates = &routes.hosts[host].routes;
        let route = candidates.iter().position(|route| route.matches_at_server(call));
        let route = route.ok_or_else(|| misconfigured("no route for this call"))?;
        if !filters[host][route].iter().all(|rbac| authorizer.allows(rbac, call)) {
            return Err(Refusal::Denied);
        }
        if candidates[route].is_for_servers {
            Ok(())
        } else {
            Err(misconfigured("a route for clients for this call"))
        }
    }
}
