//! The cluster of a URL that a policy names, such as that of a key set.

use std::sync::Arc;

use envoy_types::pb::envoy::config::cluster::v3::{Cluster, cluster};
use envoy_types::pb::envoy::config::endpoint::v3::{self as api, lb_endpoint::HostIdentifier};
use envoy_types::pb::google::protobuf::BoolValue;
use steerway_model::{Host, Protocol, UpstreamTls};
use steerway_policy::HttpOrigin;
use steerway_policy::proto::{host_address, seconds};
use steerway_server::{InvalidResource, Resource};

use super::stat_name;
use crate::node_class::XdsTransport;
use crate::xds::tls;

/// The cluster, and the secret with its CAs.
pub(in crate::xds) fn for_origin(
    origin: &HttpOrigin,
    transport: XdsTransport,
) -> Result<Vec<Resource>, InvalidResource> {
    let name = origin.cluster_name();
    let host = origin.address.host.to_string();
    let is_name = matches!(origin.address.host, Host::Dns(_));
    let san = host.trim_end_matches('.').to_owned();
    let upstream_tls = origin.ca.as_ref().map(|ca| UpstreamTls {
        ca: Some(Arc::clone(ca)),
        server_name: is_name.then(|| san.clone()),
        sans: vec![san],
        ..UpstreamTls::default()
    });
    let endpoint = api::Endpoint { address: host_address(host, origin.address.port), ..Default::default() };
    let lb_endpoints = vec![api::LbEndpoint {
        host_identifier: Some(HostIdentifier::Endpoint(endpoint)),
        ..Default::default()
    }];
    let endpoints = vec![api::LocalityLbEndpoints { lb_endpoints, ..Default::default() }];
    let discovery = if is_name { cluster::DiscoveryType::StrictDns } else { cluster::DiscoveryType::Static };
    let cluster = Cluster {
        alt_stat_name: stat_name(&origin.address.to_string()),
        cluster_discovery_type: Some(cluster::ClusterDiscoveryType::Type(discovery.into())),
        load_assignment: Some(api::ClusterLoadAssignment {
            cluster_name: name.clone(),
            endpoints,
            ..Default::default()
        }),
        dns_lookup_family: cluster::DnsLookupFamily::V4Preferred.into(),
        // A slow DNS server must not hold up the proxy's other clusters.
        wait_for_warm_on_init: Some(BoolValue { value: false }),
        connect_timeout: seconds(3),
        transport_socket: upstream_tls
            .as_ref()
            .map(|upstream| tls::envoy_upstream(&name, upstream, Protocol::Http, transport)),
        name: name.clone(),
        ..Default::default()
    };
    let secrets = upstream_tls.iter().flat_map(|upstream| tls::upstream_secrets(&name, upstream));
    secrets.map(|secret| Resource::new(&secret)).chain([Resource::new(&cluster)]).collect()
}
