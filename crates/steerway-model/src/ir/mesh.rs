//! The members of the mesh, and what their sidecars need to know of a service.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use steerway_util::Name;

use super::route::Route;
use crate::origin::Origin;

/// A service as sidecars call it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MeshService {
    /// Where applications dial it, such as a Service's cluster IPs.
    pub addresses: Vec<SocketAddr>,
    /// Whether it is known to speak HTTP or gRPC. Sidecars pass anything else on as TCP.
    pub is_http: bool,
    /// For the callers of one namespace, in place of the service's own routes.
    pub consumer_routes: BTreeMap<Name, Arc<[Route]>>,
    /// The SNI that Consul's proxies expect. Only a service of Consul has one.
    pub server_name: Option<String>,
}

/// A Pod or an instance of a Consul service that is a member of the mesh.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Workload {
    pub origin: Origin,
    /// Its SPIFFE ID.
    pub identity: Name,
    /// Empty outside Kubernetes.
    pub namespace: Name,
    /// Tells a Pod from an earlier one of the same name.
    pub uid: Name,
    pub addresses: Vec<IpAddr>,
    pub inbound: Inbound,
    /// The services behind each of its ports. All of their rules apply.
    pub ports: BTreeMap<u16, Vec<Name>>,
    pub upstreams: Vec<Upstream>,
}

/// How calls reach a workload.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Inbound {
    /// The connections to all other ports are redirected to its sidecar.
    Captured { excluded_ports: BTreeSet<u16> },
    /// Its sidecar listens on its one port, and dials the application.
    Proxied { listener: SocketAddr, application: SocketAddr },
    /// Its ports are xDS-enabled gRPC servers.
    Proxyless,
}

/// A local address at which a sidecar offers a service.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Upstream {
    pub address: SocketAddr,
    pub service: Name,
}

impl Workload {
    pub fn takes_mutual_tls(&self, port: u16) -> bool {
        match &self.inbound {
            Inbound::Captured { excluded_ports } => !excluded_ports.contains(&port),
            Inbound::Proxied { .. } | Inbound::Proxyless => self.ports.contains_key(&port),
        }
    }

    /// The services that it is a backend of, each once.
    pub fn services(&self) -> BTreeSet<&Name> {
        self.ports.values().flatten().collect()
    }
}
