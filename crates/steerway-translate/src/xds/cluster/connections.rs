//! Envoy's connections to backends: their limits, and how a dead one is noticed.

use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::{self as api, Cluster};
use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::{HttpProtocolOptions, http_protocol_options};
use prost::Name;
use steerway_model::{CircuitBreaker, ServiceSettings, Traffic};
use steerway_policy::proto::{any, duration, seconds, uint};

use crate::xds::transport::{self, BUFFER_BYTES, MAX_HEADERS};

/// Enough for one lost SYN to be sent again, and for a retry within a deadline of 2 s.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(1200);
/// The connect timeout covers the TLS handshake too, which takes up to two more round trips.
pub(in crate::xds) const TLS_CONNECT_TIMEOUT: Duration = Duration::from_millis(1800);
/// `TCP_USER_TIMEOUT`: how long sent data may stay unacknowledged.
const USER_TIMEOUT: Duration = Duration::from_secs(10);

/// Envoy pauses a request while its mirror's buffer is full. A mirror that stays this far behind is disconnected.
const MIRROR_BUFFER_BYTES: u32 = 4 << 20;
const MIRROR_FULL_BUFFER_TIMEOUT: Duration = Duration::from_millis(100);
/// In HTTP/2 a mirrored request waits in its stream's buffer, for which Envoy has no such timeout.
const MIRROR_STREAM_BUFFER_BYTES: u32 = 64 << 20;
/// A mirror that reads nothing for this long is disconnected too.
const MIRROR_STALL_TIMEOUT: Duration = Duration::from_secs(1);
const MIRROR_MAX_REQUESTS: u32 = 1024;

pub(in crate::xds) fn apply(settings: &ServiceSettings, traffic: Traffic, cluster: &mut Cluster) {
    let is_mirror = traffic == Traffic::Mirrored;
    let is_http2 = settings.protocol.is_http2();
    let connect_timeout = if settings.tls.is_some() { TLS_CONNECT_TIMEOUT } else { CONNECT_TIMEOUT };
    // Linux also counts the time for which a live peer reads nothing, so this is only for peers that always read.
    let user_timeout = if is_mirror { Some(MIRROR_STALL_TIMEOUT) } else { is_http2.then_some(USER_TIMEOUT) };
    // A dead peer is noticed in 25 s, if no data is in flight.
    let tcp_keepalive = core::TcpKeepalive {
        keepalive_time: uint(10),
        keepalive_interval: uint(5),
        keepalive_probes: uint(3),
    };
    cluster.connect_timeout = duration(settings.connect_timeout.unwrap_or(connect_timeout));
    cluster.per_connection_buffer_limit_bytes =
        uint(if is_mirror { MIRROR_BUFFER_BYTES } else { BUFFER_BYTES });
    cluster.upstream_connection_options =
        Some(api::UpstreamConnectionOptions { tcp_keepalive: Some(tcp_keepalive), ..Default::default() });
    cluster.upstream_bind_config = user_timeout.map(|timeout| core::BindConfig {
        socket_options: vec![transport::user_timeout(timeout)],
        ..Default::default()
    });
    if is_mirror {
        cluster.per_connection_buffer_high_watermark_timeout = duration(MIRROR_FULL_BUFFER_TIMEOUT);
    }
    let per_host = settings.circuit_breaker.max_connections_per_host.map(|limit| {
        api::circuit_breakers::Thresholds { max_connections: uint(limit), ..Default::default() }
    });
    cluster.circuit_breakers = Some(api::CircuitBreakers {
        thresholds: vec![thresholds(settings, traffic)],
        per_host_thresholds: per_host.into_iter().collect(),
    });
    cluster.typed_extension_protocol_options =
        [(HttpProtocolOptions::full_name(), any(&http_options(settings, is_mirror)))].into();
}

/// Without a circuit breaker, only the overload manager rejects requests.
fn thresholds(settings: &ServiceSettings, traffic: Traffic) -> api::circuit_breakers::Thresholds {
    let default = if traffic == Traffic::Mirrored { MIRROR_MAX_REQUESTS } else { u32::MAX };
    let limits = match settings.max_requests {
        limit @ Some(_) => CircuitBreaker {
            // Idle connections count too, and a request would wait for one instead of failing at once.
            max_connections: if traffic == Traffic::Connections { limit } else { None },
            max_pending_requests: limit,
            max_requests: limit,
            ..CircuitBreaker::default()
        },
        None => settings.circuit_breaker,
    };
    let max_requests = uint(limits.max_requests.unwrap_or(default));
    api::circuit_breakers::Thresholds {
        max_connections: uint(limits.max_connections.unwrap_or(u32::MAX)),
        max_pending_requests: uint(limits.max_pending_requests.unwrap_or(default)),
        max_requests,
        // Envoy's default of three concurrent retries would fail requests whenever a backend dies under load.
        max_retries: limits.max_retries.map_or(max_requests, uint),
        ..Default::default()
    }
}

pub(in crate::xds) fn http_options(settings: &ServiceSettings, is_mirror: bool) -> HttpProtocolOptions {
    use http_protocol_options::explicit_http_config::ProtocolConfig;
    use http_protocol_options::{ExplicitHttpConfig, UpstreamProtocolOptions};

    let (protocol, idle_timeout) = if settings.protocol.is_http2() {
        // An idle connection ends before a second ping, which a gRPC server refuses on a connection without calls.
        (ProtocolConfig::Http2ProtocolOptions(http2_options(is_mirror)), Duration::from_secs(240))
    } else {
        // Many servers close after 5 s, and a POST that crosses the close cannot be repeated.
        (ProtocolConfig::HttpProtocolOptions(Default::default()), Duration::from_secs(4))
    };
    // Envoy runs this timer during the first health check on a connection too.
    let longest_check = settings.health_check.as_ref().map_or(Duration::ZERO, |check| check.timeout);
    let explicit = ExplicitHttpConfig { protocol_config: Some(protocol) };
    HttpProtocolOptions {
        common_http_protocol_options: Some(core::HttpProtocolOptions {
            idle_timeout: duration(
                settings.idle_connection_timeout.unwrap_or(idle_timeout.max(longest_check)),
            ),
            max_headers_count: uint(MAX_HEADERS),
            // A mirrored request has no downstream client that would cancel it.
            max_stream_duration: if is_mirror { seconds(60) } else { None },
            ..Default::default()
        }),
        upstream_protocol_options: Some(UpstreamProtocolOptions::ExplicitHttpConfig(explicit)),
        ..Default::default()
    }
}

/// Only a ping tells a frozen process, whose kernel still acknowledges, from a quiet one.
pub(in crate::xds) fn http2_options(is_mirror: bool) -> core::Http2ProtocolOptions {
    if is_mirror {
        let before_a_request = core::KeepaliveSettings {
            connection_idle_interval: duration(MIRROR_STALL_TIMEOUT),
            timeout: duration(MIRROR_STALL_TIMEOUT),
            ..Default::default()
        };
        return core::Http2ProtocolOptions {
            // This is also the size of a stream's buffer.
            initial_stream_window_size: uint(MIRROR_STREAM_BUFFER_BYTES),
            connection_keepalive: Some(before_a_request),
            ..transport::http2()
        };
    }
    // A gRPC server sends GOAWAY to a client that pings more often than every 5 minutes.
    let pings =
        core::KeepaliveSettings { interval: seconds(310), timeout: seconds(20), ..Default::default() };
    core::Http2ProtocolOptions { connection_keepalive: Some(pings), ..transport::http2() }
}
