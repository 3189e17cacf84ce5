use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use steerway_xds::Resource;

use super::{BackendTls, HostPattern, ListenerTls, NOWHERE, Name, Route, Target, Traffic};

/// What a group of Envoys serves.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Proxy {
    pub(crate) listeners: Vec<Listener>,
    /// The certificate SANs that may take this view.
    pub(crate) identities: Vec<String>,
    /// Served as they are.
    pub(crate) resources: Vec<Resource>,
    /// For this proxy, in place of these services' own.
    pub(crate) backend_tls: BTreeMap<Name, BackendTls>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Listener {
    pub(crate) address: SocketAddr,
    /// Whether it looks for SNI. This does not follow from the chains: a change drains every connection.
    pub(crate) reads_server_name: bool,
    /// At least one. An edit of one leaves the connections of the others alone.
    pub(crate) chains: Vec<Chain>,
}

/// What becomes of some of a listener's connections.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Chain {
    /// `None` takes all that no other chain does.
    pub(crate) server_name: Option<HostPattern>,
    pub(crate) tls: Option<ListenerTls>,
    pub(crate) forwarding: Forwarding,
}

impl Chain {
    /// Closes these connections, so that no wider chain takes them.
    pub(crate) fn closing(server_name: Option<HostPattern>) -> Self {
        Self { server_name, tls: None, forwarding: Forwarding::Tcp(vec![Target::new(NOWHERE.into(), 1)]) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Forwarding {
    Http(Arc<RouteTable>),
    Tcp(Vec<Target>),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct RouteTable {
    /// Tells it from the listener's other tables. Chains that share a label share the table.
    pub(crate) label: Option<Name>,
    pub(crate) routes: Vec<Route>,
}

impl Listener {
    /// It is stable, so an edit keeps the socket.
    pub(crate) fn name(&self, proxy: &str) -> String {
        format!("{proxy}/{}", self.address)
    }

    /// The name of one of its route tables or certificates.
    pub(crate) fn name_of_part(&self, proxy: &str, label: Option<&Name>) -> String {
        label.map_or_else(|| self.name(proxy), |label| format!("{proxy}/{}/{label}", self.address))
    }

    /// The name of the TCP proxy of one of its chains.
    pub(crate) fn name_of_tcp_proxy(&self, proxy: &str, chain: &Chain) -> String {
        self.name_of_part(proxy, chain.server_name.as_ref().map(|host| host.0.as_str().into()).as_ref())
    }

    /// The name of the secret that holds its clients' CA.
    pub(crate) fn name_of_client_ca(&self, proxy: &str) -> String {
        format!("{proxy}/{}/(clients)", self.address)
    }

    /// Each once.
    pub(crate) fn tables(&self) -> Vec<&RouteTable> {
        let mut tables: Vec<_> = (self.chains.iter())
            .filter_map(|chain| match &chain.forwarding {
                Forwarding::Http(table) => Some(&**table),
                Forwarding::Tcp(_) => None,
            })
            .collect();
        tables.sort_by_key(|table| &table.label);
        tables.dedup_by_key(|table| table.label.clone());
        tables
    }

    /// Whether the requests of one of its tables come over TLS.
    pub(crate) fn has_tls_for(&self, table: &RouteTable) -> bool {
        self.chains.iter().any(|chain| {
            chain.tls.is_some()
                && matches!(&chain.forwarding, Forwarding::Http(own) if own.label == table.label)
        })
    }

    /// The services that it leads to, some more than once.
    pub(crate) fn services(&self) -> impl Iterator<Item = &Name> {
        self.reached().map(|(target, _)| &target.service)
    }

    pub(crate) fn reached(&self) -> impl Iterator<Item = (&Target, Traffic)> {
        let routed = self.tables().into_iter().flat_map(|table| &table.routes).flat_map(Route::reached);
        let forwarded = self.chains.iter().flat_map(|chain| match &chain.forwarding {
            Forwarding::Tcp(targets) => &targets[..],
            Forwarding::Http(_) => &[],
        });
        let forwarded = forwarded.filter(|target| !target.is_nowhere());
        routed.chain(forwarded.map(|target| (target, Traffic::Connections)))
    }
}
