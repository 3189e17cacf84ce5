//! A service's cluster, for Envoy and for gRPC.

use envoy_types::pb::envoy::config::cluster::v3::{self as api, Cluster, cluster};
use envoy_types::pb::envoy::config::core::v3::{self as core, health_check};
use envoy_types::pb::envoy::extensions::load_balancing_policies as policies;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::{HttpProtocolOptions, http_protocol_options};
use envoy_types::pb::envoy::r#type::v3::{CodecClientType, Percent};
use prost::Name;

use super::backends::cluster_name;
use super::endpoints::is_weighted;
use super::proto::{BUFFER_BYTES, any, duration, http2_windows, uint};
use super::tls;
use super::views::Fetch;
use crate::model::{Balancer, Carriage, HealthCheck, OutlierDetection, Protocol, Service, Settings};

/// A backend that is ejected again and again stays out up to this many times as long.
const LONGEST_EJECTION: u32 = 6;

fn common(name: &str, fetch: Fetch, thresholds: api::circuit_breakers::Thresholds) -> Cluster {
    Cluster {
        name: name.into(),
        cluster_discovery_type: Some(cluster::ClusterDiscoveryType::Type(cluster::DiscoveryType::Eds.into())),
        eds_cluster_config: Some(cluster::EdsClusterConfig {
            eds_config: fetch.config_source(),
            ..Default::default()
        }),
        circuit_breakers: Some(api::CircuitBreakers { thresholds: vec![thresholds], ..Default::default() }),
        ..Default::default()
    }
}

pub(super) fn for_envoy(name: &str, carriage: Carriage, settings: &Settings, fetch: Fetch) -> Cluster {
    let limit = uint(settings.max_requests);
    // Envoy's own limit of three retries at once would fail requests whenever a backend dies under load.
    let thresholds = api::circuit_breakers::Thresholds {
        max_connections: limit,
        max_pending_requests: limit,
        max_requests: limit,
        max_retries: limit,
        ..Default::default()
    };
    let lb_policy = match settings.balancer {
        Balancer::RoundRobin => cluster::LbPolicy::RoundRobin,
        Balancer::LeastRequest => cluster::LbPolicy::LeastRequest,
        Balancer::RingHash { .. } => cluster::LbPolicy::RingHash,
    };
    // A dead peer is noticed in 25 s. HTTP/2 pings that often would make gRPC servers hang up.
    let tcp_keepalive = Some(core::TcpKeepalive {
        keepalive_time: uint(10),
        keepalive_interval: uint(5),
        keepalive_probes: uint(3),
    });
    let is_http2 = settings.protocol.is_http2();
    let mut common = common(name, fetch, thresholds);
    if let Some(endpoints) = common.eds_cluster_config.as_mut().filter(|_| carriage != Carriage::Usual) {
        (common.name, endpoints.service_name) = (cluster_name(name, carriage), name.into());
    }
    Cluster {
        connect_timeout: duration(settings.connect_timeout),
        per_connection_buffer_limit_bytes: uint(BUFFER_BYTES),
        lb_policy: lb_policy.into(),
        // In "panic", Envoy would send to endpoints that are known to be unhealthy or draining.
        common_lb_config: Some(cluster::CommonLbConfig {
            healthy_panic_threshold: Some(Percent { value: 0.0 }),
            // Or a new endpoint would stay unused for a second after it has passed its health check.
            update_merge_window: duration(std::time::Duration::ZERO),
            ..Default::default()
        }),
        upstream_connection_options: Some(api::UpstreamConnectionOptions {
            tcp_keepalive,
            ..Default::default()
        }),
        typed_extension_protocol_options: is_http2
            .then(|| (HttpProtocolOptions::full_name(), any(&http2())))
            .into_iter()
            .collect(),
        outlier_detection: envoy_outlier_detection(&settings.outlier_detection),
        health_checks: settings
            .health_check
            .iter()
            .map(|check| health_check(check, name, settings.protocol, carriage))
            .collect(),
        // Or a removed endpoint would be used for as long as it passes its checks.
        ignore_health_on_host_removal: true,
        transport_socket: settings
            .tls
            .as_ref()
            .map(|backend| tls::envoy_to_backend(name, backend, settings.protocol, fetch)),
        ..common
    }
}

pub(super) fn for_grpc(name: &str, service: &Service) -> Cluster {
    let settings = &service.settings;
    let thresholds =
        api::circuit_breakers::Thresholds { max_requests: uint(settings.max_requests), ..Default::default() };
    Cluster {
        load_balancing_policy: Some(grpc_policies(service)),
        outlier_detection: settings
            .outlier_detection
            .on_errors
            .then(|| grpc_outlier_detection(&settings.outlier_detection)),
        transport_socket: settings.tls.as_deref().map(tls::grpc_to_backend),
        ..common(name, Fetch::Ads, thresholds)
    }
}

/// A client takes the first that it knows (gRFC A52), and every one knows round robin.
fn grpc_policies(service: &Service) -> api::LoadBalancingPolicy {
    use policies::ring_hash::v3::{RingHash, ring_hash::HashFunction};

    let list = |first: Option<api::load_balancing_policy::Policy>| api::LoadBalancingPolicy {
        policies: first
            .into_iter()
            .chain([policy("round_robin", &policies::round_robin::v3::RoundRobin::default())])
            .collect(),
    };
    let flat = list(match service.settings.balancer {
        Balancer::RoundRobin => None,
        Balancer::LeastRequest => {
            Some(policy("least_request", &policies::least_request::v3::LeastRequest::default()))
        }
        Balancer::RingHash { .. } => {
            let ring = RingHash { hash_function: HashFunction::XxHash.into(), ..Default::default() };
            return list(Some(policy("ring_hash", &ring)));
        }
    });
    // Picking a locality first is the only way to weigh, but it balances worse, so only if need be.
    if !is_weighted(service) {
        return flat;
    }
    list(Some(policy(
        "wrr_locality",
        &policies::wrr_locality::v3::WrrLocality { endpoint_picking_policy: Some(flat) },
    )))
}

fn policy(name: &str, config: &impl Name) -> api::load_balancing_policy::Policy {
    let name = format!("envoy.load_balancing_policies.{name}");
    api::load_balancing_policy::Policy {
        typed_extension_config: Some(core::TypedExtensionConfig { name, typed_config: Some(any(config)) }),
    }
}

fn http2() -> HttpProtocolOptions {
    use http_protocol_options::{
        ExplicitHttpConfig, UpstreamProtocolOptions, explicit_http_config::ProtocolConfig,
    };

    let explicit =
        ExplicitHttpConfig { protocol_config: Some(ProtocolConfig::Http2ProtocolOptions(http2_windows())) };
    HttpProtocolOptions {
        upstream_protocol_options: Some(UpstreamProtocolOptions::ExplicitHttpConfig(explicit)),
        ..Default::default()
    }
}

/// The part that gRPC knows too (gRFC A50).
fn outlier_detection(detection: &OutlierDetection) -> api::OutlierDetection {
    api::OutlierDetection {
        interval: duration(detection.interval),
        base_ejection_time: duration(detection.ejection_time),
        max_ejection_time: duration(detection.ejection_time * LONGEST_EJECTION),
        max_ejection_percent: uint(detection.max_ejected_percent),
        enforcing_success_rate: uint(0),
        enforcing_failure_percentage: uint(if detection.on_errors { 100 } else { 0 }),
        failure_percentage_threshold: uint(detection.failure_percent),
        failure_percentage_minimum_hosts: uint(2),
        failure_percentage_request_volume: uint(10),
        ..Default::default()
    }
}

/// gRPC tests the share before an ejection and Envoy after it, so above half gRPC could eject the last backend.
fn grpc_outlier_detection(detection: &OutlierDetection) -> api::OutlierDetection {
    api::OutlierDetection {
        max_ejection_percent: uint(detection.max_ejected_percent.min(50)),
        ..outlier_detection(detection)
    }
}

fn envoy_outlier_detection(detection: &OutlierDetection) -> Option<api::OutlierDetection> {
    detection.on_silence.then(|| api::OutlierDetection {
        split_external_local_origin_errors: true,
        consecutive_local_origin_failure: uint(detection.consecutive_failures),
        enforcing_local_origin_success_rate: uint(0),
        consecutive_5xx: uint(detection.consecutive_failures),
        enforcing_consecutive_5xx: uint(if detection.on_errors { 100 } else { 0 }),
        // A backend may pass its health check and still fail requests.
        successful_active_health_check_uneject_host: Some(Default::default()),
        ..outlier_detection(detection)
    })
}

fn health_check(
    check: &HealthCheck,
    service: &str,
    protocol: Protocol,
    carriage: Carriage,
) -> core::HealthCheck {
    use health_check::{GrpcHealthCheck, HealthChecker, HttpHealthCheck, TcpHealthCheck};

    // Envoy's default is the cluster's name, which for the further clusters is no host.
    let host = check
        .host
        .clone()
        .unwrap_or_else(|| if carriage == Carriage::Usual { String::new() } else { service.into() });
    let checker = match (&check.path, protocol) {
        // The backend speaks TLS, and this cluster does not.
        _ if carriage == Carriage::Untouched => HealthChecker::TcpHealthCheck(TcpHealthCheck::default()),
        (Some(path), _) => {
            let is_http2 = protocol.is_http2();
            let codec_client_type =
                if is_http2 { CodecClientType::Http2 } else { CodecClientType::Http1 }.into();
            HealthChecker::HttpHealthCheck(HttpHealthCheck {
                host,
                path: path.clone(),
                codec_client_type,
                ..Default::default()
            })
        }
        (None, Protocol::Grpc) => HealthChecker::GrpcHealthCheck(GrpcHealthCheck {
            service_name: check.grpc_service.clone(),
            authority: host,
            ..Default::default()
        }),
        (None, _) => HealthChecker::TcpHealthCheck(TcpHealthCheck::default()),
    };
    core::HealthCheck {
        timeout: duration(check.timeout),
        interval: duration(check.interval),
        // Envoy would check a cluster that has had no traffic only once a minute.
        no_traffic_interval: duration(check.interval),
        interval_jitter_percent: 10,
        healthy_threshold: uint(check.healthy_threshold),
        unhealthy_threshold: uint(check.unhealthy_threshold),
        health_checker: Some(checker),
        ..Default::default()
    }
}
