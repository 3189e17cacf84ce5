use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steerway_util::Name;

use super::cluster::ClusterRef;
use super::filter_chain::{FilterChain, NetworkFilter};
use super::hosts::routes_by_host;
use super::matching::HostPattern;
use super::policies::Policies;
use super::route::Route;
use super::udp::{SocketProtocol, UdpProxy};
use crate::origin::Origin;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "StoredListener", into = "StoredListener")]
pub struct Listener {
    /// Its name in LDS.
    pub name: Name,
    /// The origin of the first patch on its address.
    pub origin: Origin,
    pub address: SocketAddr,
    /// Whether it reads SNI. This does not follow from the chains, since a change drains every connection.
    pub inspects_tls: bool,
    /// Its route tables have the script of the policies whether or not a route runs it. A source whose routes may run it
    /// sets this, since VHDS would otherwise take the script from the last such route before it replaces that route.
    pub has_script: bool,
    /// At least one. An edit of one chain leaves the connections of the others alone.
    pub filter_chains: Vec<FilterChain<RouteTable>>,
}

/// Thousands of chains may share a table, which is compared once.
impl PartialEq for Listener {
    fn eq(&self, other: &Self) -> bool {
        let Self { name, origin: _, address, inspects_tls, has_script, filter_chains } = self;
        (name, address, inspects_tls, has_script)
            == (&other.name, &other.address, &other.inspects_tls, &other.has_script)
            && filter_chains.len() == other.filter_chains.len()
            && self.route_tables() == other.route_tables()
            && filter_chains.iter().zip(&other.filter_chains).all(|(a, b)| a.equals_but_for_routes(b))
    }
}

impl Eq for Listener {}

impl FilterChain<RouteTable> {
    /// Of their route tables, only the labels are compared.
    pub fn equals_but_for_routes(&self, other: &Self) -> bool {
        let Self { server_name, name, tls, filter, policies, route, tenant } = self;
        let has_same_filter = match (filter, &other.filter) {
            (NetworkFilter::Http(a), NetworkFilter::Http(b)) => a.label == b.label,
            (a, b) => a == b,
        };
        has_same_filter
            && (server_name, name, tls, policies)
                == (&other.server_name, &other.name, &other.tls, &other.policies)
            && (route, tenant) == (&other.route, &other.tenant)
    }
}

#[derive(Debug, Default)]
pub struct RouteTable {
    /// Tells the table from the listener's others. Chains that share a label share the table.
    pub label: Option<Name>,
    /// Every route, in the order in which they are tried. Some may be shadowed for all of their hosts.
    pub routes: Vec<Arc<Route>>,
    /// The same routes, grouped as Envoy matches them.
    pub virtual_hosts: Vec<VirtualHost>,
}

impl RouteTable {
    pub fn new(label: Option<Name>, routes: Vec<Arc<Route>>) -> Self {
        let mut hosts: Vec<_> = routes_by_host(&routes).collect();
        hosts.sort_by(|(_, a), (_, b)| a.cmp(b));
        let virtual_host = |same: &[(Option<&HostPattern>, Vec<usize>)]| VirtualHost {
            domains: same.iter().map(|(host, _)| host.map_or("*", |host| &host.0).to_owned()).collect(),
            routes: same[0].1.iter().map(|&index| routes[index].clone()).collect(),
        };
        let virtual_hosts = hosts.chunk_by(|(_, a), (_, b)| a == b).map(virtual_host).collect();
        Self { label, routes, virtual_hosts }
    }
}

/// The virtual hosts follow from the routes, so they need no comparison.
impl PartialEq for RouteTable {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label && self.routes == other.routes
    }
}

impl Eq for RouteTable {}

/// The hosts that have the same routes.
#[derive(Debug, PartialEq, Eq)]
pub struct VirtualHost {
    /// At least one. `*` stands for the hosts that no virtual host names.
    pub domains: Vec<String>,
    pub routes: Vec<Arc<Route>>,
}

impl VirtualHost {
    pub fn name(&self) -> &str {
        self.domains.first().map_or("*", String::as_str)
    }
}

impl Listener {
    pub fn socket_protocol(&self) -> SocketProtocol {
        FilterChain::socket_protocol(&self.filter_chains)
    }

    pub fn udp_proxy(&self) -> Option<&UdpProxy> {
        if let NetworkFilter::UdpProxy(proxy) = &self.filter_chains.first()?.filter {
            Some(proxy)
        } else {
            None
        }
    }

    /// Those of its first chain. The settings of a whole listener are the same in all.
    pub fn policies(&self) -> &Policies {
        self.filter_chains.first().map_or(Policies::NONE, |chain| &chain.policies)
    }

    /// Each table once.
    pub fn route_tables(&self) -> Vec<&RouteTable> {
        let mut tables: Vec<&RouteTable> =
            self.filter_chains.iter().filter_map(FilterChain::routes).map(Arc::as_ref).collect();
        tables.sort_by_key(|table| &table.label);
        tables.dedup_by(|a, b| a.label == b.label);
        tables
    }

    /// Whether the requests of one of its tables come over TLS.
    pub fn has_tls_for(&self, table: &RouteTable) -> bool {
        let uses_table =
            |chain: &FilterChain<RouteTable>| chain.routes().is_some_and(|own| own.label == table.label);
        self.filter_chains.iter().any(|chain| chain.tls.is_some() && uses_table(chain))
    }

    /// The services that it sends to, some more than once.
    pub fn services(&self) -> impl Iterator<Item = &Name> {
        self.clusters().map(|cluster| cluster.service)
    }

    pub fn clusters(&self) -> impl Iterator<Item = ClusterRef<'_>> {
        let routes = self.route_tables().into_iter().flat_map(|table| &table.routes);
        routes
            .flat_map(|route| route.clusters())
            .chain(self.filter_chains.iter().flat_map(FilterChain::clusters))
    }
}

/// A listener whose chains name their tables, so that each table is written once.
#[derive(Serialize, Deserialize)]
struct StoredListener {
    name: Name,
    origin: Origin,
    address: SocketAddr,
    inspects_tls: bool,
    has_script: bool,
    filter_chains: Vec<FilterChain<Option<Name>>>,
    tables: Vec<(Option<Name>, Vec<Arc<Route>>)>,
}

impl From<Listener> for StoredListener {
    fn from(listener: Listener) -> Self {
        let tables = listener.route_tables().into_iter();
        let tables = tables.map(|table| (table.label.clone(), table.routes.clone())).collect();
        let Listener { name, origin, address, inspects_tls, has_script, filter_chains } = listener;
        let with_label =
            |chain: FilterChain<RouteTable>| chain.map_routes(|table| table.label.clone().into());
        let filter_chains = filter_chains.into_iter().map(with_label).collect();
        Self { name, origin, address, inspects_tls, has_script, filter_chains, tables }
    }
}

impl From<StoredListener> for Listener {
    fn from(stored: StoredListener) -> Self {
        let StoredListener { name, origin, address, inspects_tls, has_script, filter_chains, tables } =
            stored;
        let table =
            |(label, routes): (Option<Name>, _)| (label.clone(), Arc::new(RouteTable::new(label, routes)));
        let tables: HashMap<_, _> = tables.into_iter().map(table).collect();
        let with_table = |chain: FilterChain<Option<Name>>| {
            chain.map_routes(|label| tables.get(&**label).cloned().unwrap_or_default())
        };
        let filter_chains = filter_chains.into_iter().map(with_table).collect();
        Self { name, origin, address, inspects_tls, has_script, filter_chains }
    }
}
