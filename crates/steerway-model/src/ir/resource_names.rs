//! The names of generated xDS resources. They are stable, since Envoy drains or warms what gets a new name.

use std::net::SocketAddr;

use steerway_util::Name;
use steerway_util::names::GRPC_SERVER_SUFFIX;

use super::cluster::{ClusterRef, Traffic, UpstreamOverride};
use super::matching::HostPattern;
use super::udp::SocketProtocol;

/// The suffixes of a service's clusters for `UpstreamOverride::Grpc` and `UpstreamOverride::Passthrough`.
pub const CLUSTER_SUFFIXES: [&str; 2] = ["/grpc", "/tcp"];

/// The suffix of a service's cluster for mirrored requests. No service's name has a space.
pub const MIRROR_SUFFIX: &str = " (mirror)";

/// The suffix of a service's cluster for datagrams.
pub const UDP_SUFFIX: &str = " (udp)";

/// The suffix of a service's cluster for routes with `sticky`.
pub const STICKY_SUFFIX: &str = " (sticky)";

const ALL_ZONES_SUFFIX: &str = " (all zones)";

/// What comes between a service's name and the id of a route's own settings.
const SETTINGS_INFIX: &str = " (settings ";

/// The name that a cluster's secrets start with.
pub fn owner_of_secrets(cluster: ClusterRef<'_>) -> String {
    match cluster.upstream.custom() {
        Some(custom) => format!("{}{SETTINGS_INFIX}{custom:?})", cluster.service),
        None => cluster.service.to_string(),
    }
}

/// A cluster's name without the id of a route's own settings.
pub fn without_settings(cluster: &str) -> String {
    let Some((service, rest)) = cluster.split_once(SETTINGS_INFIX) else { return cluster.into() };
    format!("{service}{}", rest.split_once(')').map_or("", |(_, suffix)| suffix))
}

pub fn cluster(cluster: ClusterRef<'_>) -> String {
    let [grpc, passthrough] = CLUSTER_SUFFIXES;
    let suffix = match cluster.upstream {
        UpstreamOverride::None | UpstreamOverride::Custom(_) => "",
        UpstreamOverride::Grpc => grpc,
        UpstreamOverride::Passthrough => passthrough,
    };
    let traffic = match cluster.traffic {
        Traffic::Requests | Traffic::Connections => "",
        Traffic::StickyRequests => STICKY_SUFFIX,
        Traffic::Mirrored => MIRROR_SUFFIX,
        Traffic::Datagrams => UDP_SUFFIX,
    };
    format!("{}{suffix}{traffic}", owner_of_secrets(cluster))
}

/// The reverse of `cluster`.
pub fn service_of_cluster(name: &str) -> &str {
    fn without<'a>(name: &'a str, suffixes: &[&str]) -> &'a str {
        suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
    }
    let name = name.split_once(SETTINGS_INFIX).map_or(name, |(service, _)| service);
    without(without(name, &[MIRROR_SUFFIX, STICKY_SUFFIX, UDP_SUFFIX, ALL_ZONES_SUFFIX]), &CLUSTER_SUFFIXES)
}

/// The secrets that hold a service's CA and its callers' identity.
pub fn upstream_secrets(service: &str) -> [String; 2] {
    [format!("{service}/ca"), format!("{service}/identity")]
}

pub fn listener(proxy: &str, address: SocketAddr, protocol: SocketProtocol) -> Name {
    match protocol {
        SocketProtocol::Tcp => format!("{proxy}/{address}").into(),
        SocketProtocol::Udp => format!("{proxy}/udp/{address}").into(),
    }
}

/// One of a listener's route tables or certificates.
pub fn labelled(listener: &str, label: Option<&str>) -> String {
    label.map_or_else(|| listener.into(), |label| format!("{listener}/{label}"))
}

/// The ECDS resource of a filter chain's TCP proxy.
pub fn tcp_proxy(listener: &str, server_name: Option<&HostPattern>) -> String {
    labelled(listener, server_name.map(|host| &*host.0))
}

/// The secret that holds the CA of a listener's clients, or one of several.
pub fn client_ca(listener: &str, label: Option<&str>) -> String {
    labelled(&labelled(listener, Some("(clients)")), label)
}

/// The endpoints of a service that prefers zones, without that preference. A hash must be the same in every zone.
pub fn all_zones(service: &str) -> String {
    format!("{service}{ALL_ZONES_SUFFIX}")
}

/// The route table of a service's xDS-enabled gRPC servers.
pub fn server_routes(service: &str) -> String {
    format!("{service}{GRPC_SERVER_SUFFIX}")
}

/// What the name of a resource for xDS-enabled gRPC servers says.
#[derive(Debug, Clone, Copy)]
pub struct ServerResource<'a> {
    pub service: &'a str,
    /// Where the server listens, for a listener. `None` for the route table.
    pub address: Option<SocketAddr>,
}

impl<'a> ServerResource<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (service, rest) = name.split_once(GRPC_SERVER_SUFFIX)?;
        let address = if rest.is_empty() { None } else { Some(rest.strip_prefix(' ')?.parse().ok()?) };
        Some(Self { service, address })
    }
}

/// The service that a resource for gRPC clients or servers belongs to.
pub fn service_of_grpc_resource(name: &str) -> &str {
    ServerResource::parse(name).map_or(name, |resource| resource.service)
}
