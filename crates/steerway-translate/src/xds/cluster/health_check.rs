//! Envoy's active health checks.

use envoy_types::pb::envoy::config::core::v3::{self as core, health_check};
use envoy_types::pb::envoy::r#type::v3::{CodecClientType, Int64Range};
use steerway_model::{HealthCheck, Protocol, UpstreamOverride};
use steerway_policy::proto::{duration, uint};

pub(super) fn for_envoy(
    check: &HealthCheck,
    service: &str,
    protocol: Protocol,
    upstream: &UpstreamOverride,
) -> core::HealthCheck {
    use health_check::{GrpcHealthCheck, HealthChecker, HttpHealthCheck, TcpHealthCheck};

    // Envoy's default is the cluster's name, which is no host for a service's other clusters.
    let host = check.host.clone().unwrap_or_else(|| service.into());
    let checker = match (&check.path, protocol) {
        // The backend speaks TLS, and this cluster does not.
        _ if *upstream == UpstreamOverride::Passthrough => {
            HealthChecker::TcpHealthCheck(TcpHealthCheck::default())
        }
        (Some(path), _) => {
            let is_http2 = protocol.is_http2();
            let codec_client_type =
                if is_http2 { CodecClientType::Http2 } else { CodecClientType::Http1 }.into();
            HealthChecker::HttpHealthCheck(HttpHealthCheck {
                host,
                path: path.clone(),
                expected_statuses: (check.expected_statuses.iter())
                    .map(|range| Int64Range { start: range.start.into(), end: range.end.into() })
                    .collect(),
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
