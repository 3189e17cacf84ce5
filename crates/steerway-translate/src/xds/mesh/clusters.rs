//! The clusters of sidecars, and of proxies that are members.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::{Cluster, cluster};
use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::endpoint::v3::{self as endpoint, lb_endpoint::HostIdentifier};
use envoy_types::pb::envoy::extensions::upstreams::http::v3::HttpProtocolOptions;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::http_protocol_options::{
    UpstreamProtocolOptions, UseDownstreamHttpConfig,
};
use envoy_types::pb::google::protobuf::{Struct, Value, value::Kind};
use prost::Name as _;
use steerway_model::{ClusterRef, Name, Service, ServiceSettings, Traffic};
use steerway_policy::proto::{address, any, duration};
use steerway_util::mesh::{APPLICATION_PRIORITY, SIDECAR_PRIORITY};

use super::tls;
use crate::node_class::XdsTransport;
use crate::xds::cluster::{self as plain, ClusterSpec, connections};
use crate::xds::services::{Membership, ServiceView};
use crate::xds::transport;

/// No service can have these names, since they have spaces.
pub(super) const PASSTHROUGH: &str = "(outside the mesh)";
pub(super) const APPLICATION: &str = "(the application)";

/// A host outside the cluster may be far away, and has no other to stand in for it.
const PASSTHROUGH_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Another sidecar never closes first, and a new connection to it costs a handshake.
const IDLE_TIMEOUT_TO_MEMBERS: Duration = Duration::from_secs(240);

fn member_mark() -> Struct {
    Struct { fields: [("member".into(), Value { kind: Some(Kind::BoolValue(true)) })].into() }
}

/// Marks an endpoint that takes mutual TLS. A service may have others too, as while it moves into the mesh.
pub(in crate::xds) fn endpoint_metadata() -> core::Metadata {
    let filter_metadata = [("envoy.transport_socket_match".into(), member_mark())].into();
    core::Metadata { filter_metadata, ..Default::default() }
}

/// `None` if it is the same as for a proxy outside the mesh. Envoy cannot put one TLS inside another.
pub(in crate::xds) fn for_proxy(spec: &ClusterSpec<'_>, view: ServiceView<'_>) -> Option<Cluster> {
    let service = view.service(spec.cluster.service)?;
    let is_affected = spec.topology.membership != Membership::None
        && spec.settings.tls.is_none()
        && spec.cluster.traffic != Traffic::Datagrams;
    is_affected.then(|| with_mutual_tls(spec, service, view, false))
}

/// `None` for a service that does not exist.
pub(super) fn for_sidecar(cluster: ClusterRef<'_>, view: ServiceView<'_>) -> Option<Cluster> {
    let service = view.service(cluster.service)?;
    let settings = view.settings(cluster.service, cluster.upstream)?;
    let spec = ClusterSpec { cluster, settings: &settings, topology: view.topology(cluster.service) };
    Some(with_priority(with_mutual_tls(&spec, service, view, true), SIDECAR_PRIORITY))
}

fn with_mutual_tls(
    spec: &ClusterSpec<'_>,
    service: &Service,
    view: ServiceView<'_>,
    is_sidecar: bool,
) -> Cluster {
    let mut settings = spec.settings.clone();
    let identities = service.identities();
    if !identities.is_empty() {
        settings.connect_timeout.get_or_insert(connections::TLS_CONNECT_TIMEOUT);
    }
    if spec.topology.membership == Membership::All {
        settings.idle_connection_timeout.get_or_insert(IDLE_TIMEOUT_TO_MEMBERS);
    }
    let mut cluster =
        plain::for_envoy(&ClusterSpec { settings: &settings, ..*spec }, XdsTransport::Ads, &view);
    if is_sidecar && !settings.protocol.is_http2() {
        keep_callers_protocol(&settings, &mut cluster);
    }
    if !identities.is_empty() {
        let server_name = settings.mesh.as_ref().and_then(|mesh| mesh.server_name.as_deref());
        cluster.transport_socket_matches.push(cluster::TransportSocketMatch {
            name: "member".into(),
            r#match: Some(member_mark()),
            transport_socket: Some(tls::upstream(&identities, server_name, settings.protocol.is_http2())),
        });
    }
    cluster
}

fn keep_callers_protocol(settings: &ServiceSettings, cluster: &mut Cluster) {
    let protocols = UseDownstreamHttpConfig {
        http_protocol_options: Some(Default::default()),
        http2_protocol_options: Some(connections::http2_options(false)),
        ..Default::default()
    };
    let options = HttpProtocolOptions {
        upstream_protocol_options: Some(UpstreamProtocolOptions::UseDownstreamProtocolConfig(protocols)),
        ..connections::http_options(settings, false)
    };
    cluster.typed_extension_protocol_options.insert(HttpProtocolOptions::full_name(), any(&options));
}

fn with_priority(mut cluster: Cluster, priority: u32) -> Cluster {
    cluster.upstream_bind_config.get_or_insert_default().socket_options.push(transport::priority(priority));
    cluster
}

/// A cluster of one endpoint. Without an address, that is where each connection was going.
fn fixed(name: &str, address: Option<core::Address>, connect_timeout: Duration) -> Cluster {
    let (discovery, lb_policy) = match address {
        Some(_) => (cluster::DiscoveryType::Static, cluster::LbPolicy::RoundRobin),
        None => (cluster::DiscoveryType::OriginalDst, cluster::LbPolicy::ClusterProvided),
    };
    let load_assignment = address.map(|address| {
        let host =
            HostIdentifier::Endpoint(endpoint::Endpoint { address: Some(address), ..Default::default() });
        let lb_endpoints = vec![endpoint::LbEndpoint { host_identifier: Some(host), ..Default::default() }];
        let endpoints = vec![endpoint::LocalityLbEndpoints { lb_endpoints, ..Default::default() }];
        endpoint::ClusterLoadAssignment { cluster_name: name.into(), endpoints, ..Default::default() }
    });
    let mut cluster = Cluster {
        name: name.into(),
        alt_stat_name: name.trim_matches(['(', ')']).replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
        cluster_discovery_type: Some(cluster::ClusterDiscoveryType::Type(discovery.into())),
        lb_policy: lb_policy.into(),
        load_assignment,
        ..Default::default()
    };
    connections::apply(&ServiceSettings::default(), Traffic::Connections, &mut cluster);
    cluster.connect_timeout = duration(connect_timeout);
    cluster
}

pub(super) fn passthrough() -> Cluster {
    with_priority(fixed(PASSTHROUGH, None, PASSTHROUGH_CONNECT_TIMEOUT), SIDECAR_PRIORITY)
}

/// Without an address, the application listens where each connection was going.
pub(super) fn application(at: Option<SocketAddr>) -> Cluster {
    let mut cluster = fixed(APPLICATION, at.and_then(address), connections::TLS_CONNECT_TIMEOUT);
    keep_callers_protocol(&ServiceSettings::default(), &mut cluster);
    with_priority(cluster, APPLICATION_PRIORITY)
}

/// For an address that is no service's. Without identities, it is no member's either.
pub(super) fn of_address(destination: SocketAddr, identities: &BTreeSet<&Name>) -> Cluster {
    let mut cluster = fixed(&destination.to_string(), address(destination), connections::TLS_CONNECT_TIMEOUT);
    cluster.transport_socket = (!identities.is_empty()).then(|| tls::upstream(identities, None, false));
    with_priority(cluster, SIDECAR_PRIORITY)
}

/// Leads to a listener in the same Envoy, with no socket between them.
pub(super) fn to_listener(destination: SocketAddr, listener: &str) -> Cluster {
    let name = core::envoy_internal_address::AddressNameSpecifier::ServerListenerName(listener.into());
    let internal = core::EnvoyInternalAddress { address_name_specifier: Some(name), ..Default::default() };
    let address = core::Address { address: Some(core::address::Address::EnvoyInternalAddress(internal)) };
    let cluster = fixed(&destination.to_string(), Some(address), connections::TLS_CONNECT_TIMEOUT);
    Cluster { upstream_connection_options: None, ..cluster }
}
