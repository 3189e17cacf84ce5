//! CDS: a service's cluster, for Envoy and for gRPC.

mod balancing;
pub(super) mod connections;
mod health_check;
mod origin;
mod outliers;
mod secrets;
mod spec;
mod udp;

use envoy_types::pb::envoy::config::cluster::v3::{self as api, Cluster, cluster};
use envoy_types::pb::envoy::config::core::v3::config_source::ConfigSourceSpecifier;
use envoy_types::pb::envoy::config::core::v3::{ConfigSource, Metadata};
use envoy_types::pb::envoy::r#type::v3::Percent;
use envoy_types::pb::google::protobuf::{Struct, Value, value::Kind};
use steerway_model::resource_names::{self, MIRROR_SUFFIX, STICKY_SUFFIX, UDP_SUFFIX};
use steerway_model::{Balancer, ClusterRef, HashKey, OutlierDetection, Service, Traffic};
use steerway_policy::access_log::SERVICE_METADATA;
use steerway_policy::proto::{duration, seconds, uint};
use steerway_policy::{ProxyView, Target};

pub(super) use self::origin::for_origin;
pub(super) use self::secrets::for_secrets;
pub(super) use self::spec::ClusterSpec;
use super::config_source::config_source;
use super::tls;
use crate::node_class::XdsTransport;

/// gRPC's own default (gRFC A32).
const GRPC_MAX_REQUESTS: u32 = 1024;

/// Envoy takes a cluster's label from a statistic's name up to the first dot, and the rest as the metric's name.
fn stat_name(cluster: &str) -> String {
    resource_names::without_settings(cluster)
        .replace(STICKY_SUFFIX, "")
        .replace(MIRROR_SUFFIX, "/mirror")
        .replace(UDP_SUFFIX, "/udp")
        .replace(['.', ':'], "_")
}

fn common(name: String, endpoints: cluster::EdsClusterConfig) -> Cluster {
    Cluster {
        name,
        cluster_discovery_type: Some(cluster::ClusterDiscoveryType::Type(cluster::DiscoveryType::Eds.into())),
        eds_cluster_config: Some(endpoints),
        ..Default::default()
    }
}

pub(super) fn for_envoy(spec: &ClusterSpec<'_>, transport: XdsTransport, proxy: &dyn ProxyView) -> Cluster {
    let mut cluster = without_policies(spec, transport);
    let (namespace, key) = SERVICE_METADATA;
    let service = Value { kind: Some(Kind::StringValue(spec.cluster.service.to_string())) };
    let filter_metadata = [(namespace.into(), Struct { fields: [(key.into(), service)].into() })].into();
    cluster.metadata = Some(Metadata { filter_metadata, ..Default::default() });
    steerway_policy::apply(&spec.settings.policies, Target::Cluster(&mut cluster), proxy);
    cluster
}

fn without_policies(spec: &ClusterSpec<'_>, transport: XdsTransport) -> Cluster {
    let &ClusterSpec { cluster, settings, topology } = spec;
    let ClusterRef { service, upstream, traffic } = cluster;
    let service = &**service;
    let name = resource_names::cluster(cluster);
    let consistent = (traffic == Traffic::StickyRequests).then_some(Balancer::RingHash(HashKey::ClientIp));
    let balancer = consistent.as_ref().or(settings.balancer.as_ref());
    let service_name = match balancer {
        Some(Balancer::RingHash(_)) if topology.prefers_zone => resource_names::all_zones(service),
        _ if name == service => String::new(),
        _ => service.into(),
    };
    let mut endpoints = cluster::EdsClusterConfig { eds_config: config_source(transport), service_name };
    // A replica that cannot resolve a name has no endpoints to send after a change of the cluster. On ADS,
    // Envoy then ends the warming with those that it had.
    if topology.has_dns_names
        && transport == XdsTransport::Ads
        && let Some(source) = &mut endpoints.eds_config
    {
        source.initial_fetch_timeout = seconds(10);
    }
    if traffic == Traffic::Datagrams {
        return udp::for_envoy(spec, Cluster { alt_stat_name: stat_name(&name), ..common(name, endpoints) });
    }
    // A mirror that cannot be reached gets nothing, so that no request waits for its connection.
    let is_plain_mirror =
        traffic == Traffic::Mirrored && settings.outlier_detection == OutlierDetection::Default;
    let may_panic = outliers::relies_on_panic(settings) && !is_plain_mirror;
    let mut cluster = Cluster {
        alt_stat_name: stat_name(&name),
        common_lb_config: Some(cluster::CommonLbConfig {
            healthy_panic_threshold: Some(Percent { value: if may_panic { 1.0 } else { 0.0 } }),
            // With a merge window, a new endpoint would stay unused for a second after it has passed its health check.
            update_merge_window: duration(std::time::Duration::ZERO),
            ..Default::default()
        }),
        outlier_detection: outliers::for_envoy(spec),
        health_checks: (settings.health_check.iter())
            .map(|check| health_check::for_envoy(check, service, settings.protocol, upstream))
            .collect(),
        // Without this, a removed endpoint would be used for as long as it passes its checks.
        ignore_health_on_host_removal: true,
        transport_socket: (settings.tls.as_ref()).map(|backend| {
            tls::envoy_upstream(
                &resource_names::owner_of_secrets(cluster),
                backend,
                settings.protocol,
                transport,
            )
        }),
        ..common(name, endpoints)
    };
    balancing::apply_for_envoy(balancer, &mut cluster);
    connections::apply(settings, traffic, &mut cluster);
    cluster
}

pub(super) fn for_grpc(name: &str, service: &Service) -> Cluster {
    let settings = &service.settings;
    let max_requests =
        uint(settings.max_requests.or(settings.circuit_breaker.max_requests).unwrap_or(GRPC_MAX_REQUESTS));
    let thresholds = vec![api::circuit_breakers::Thresholds { max_requests, ..Default::default() }];
    let endpoints =
        cluster::EdsClusterConfig { eds_config: config_source(XdsTransport::Ads), ..Default::default() };
    Cluster {
        circuit_breakers: Some(api::CircuitBreakers { thresholds, ..Default::default() }),
        lrs_server: Some(ConfigSource {
            config_source_specifier: Some(ConfigSourceSpecifier::Self_(Default::default())),
            ..Default::default()
        }),
        load_balancing_policy: Some(balancing::for_grpc(service)),
        outlier_detection: outliers::for_grpc(&settings.outlier_detection),
        transport_socket: (settings.tls.as_deref())
            .map(|own| tls::grpc_upstream(&own.sans, own.identity.is_some(), own.server_name.as_deref())),
        ..common(name.into(), endpoints)
    }
}
