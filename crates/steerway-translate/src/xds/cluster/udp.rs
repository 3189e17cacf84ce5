//! A service's cluster for datagrams. It has no TLS and no socket options, which are for TCP, and no outlier
//! detection, to which the UDP proxy reports nothing.

use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::{self as api, Cluster, cluster};
use envoy_types::pb::envoy::r#type::v3::Percent;
use steerway_model::{Balancer, ClusterRef, Protocol};
use steerway_policy::proto::{duration, uint};

use super::spec::ClusterSpec;
use super::{balancing, health_check};

/// One datagram with a forged source starts a session, which holds a socket and one of Linux's 28,232 ephemeral ports.
const MAX_SESSIONS: u32 = 16_384;

pub(super) fn for_envoy(spec: &ClusterSpec<'_>, common: Cluster) -> Cluster {
    let &ClusterSpec { cluster: ClusterRef { service, upstream, .. }, settings, .. } = spec;
    let max_sessions = settings.max_requests.or(settings.circuit_breaker.max_connections);
    let thresholds = vec![api::circuit_breakers::Thresholds {
        max_connections: uint(max_sessions.unwrap_or(MAX_SESSIONS)),
        ..Default::default()
    }];
    // Every check uses TCP, which a service of any other protocol serves too.
    let checks = settings.health_check.iter().filter(|_| settings.protocol != Protocol::Udp);
    let mut cluster = Cluster {
        common_lb_config: Some(cluster::CommonLbConfig {
            healthy_panic_threshold: Some(Percent { value: 0.0 }),
            update_merge_window: duration(Duration::ZERO),
            ..Default::default()
        }),
        health_checks: checks
            .map(|check| health_check::for_envoy(check, service, settings.protocol, upstream))
            .collect(),
        ignore_health_on_host_removal: true,
        circuit_breakers: Some(api::CircuitBreakers { thresholds, ..Default::default() }),
        ..common
    };
    // A session is no request, so least request would pick at random.
    balancing::apply_for_envoy(settings.balancer.as_ref().or(Some(&Balancer::RoundRobin)), &mut cluster);
    cluster
}
