use std::net::SocketAddr;

use steerway_xds::Resource;

use super::{Identity, Route, Target};

/// What a group of Envoys serves.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Proxy {
    pub(crate) listeners: Vec<Listener>,
    /// The certificate SANs that may take this view.
    pub(crate) identities: Vec<String>,
    /// Served as they are.
    pub(crate) resources: Vec<Resource>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Listener {
    pub(crate) address: SocketAddr,
    pub(crate) tls: Option<Identity>,
    pub(crate) forwarding: Forwarding,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Forwarding {
    Http(Vec<Route>),
    Tcp(Vec<Target>),
}

impl Listener {
    /// Also the name of its routes and its secret. It is stable, so an edit keeps the socket.
    pub(crate) fn name(&self, proxy: &str) -> String {
        format!("{proxy}/{}", self.address)
    }

    pub(crate) fn targets(&self) -> Vec<&Target> {
        match &self.forwarding {
            Forwarding::Http(routes) => routes.iter().flat_map(|route| &route.to).collect(),
            Forwarding::Tcp(targets) => targets.iter().collect(),
        }
    }
}
