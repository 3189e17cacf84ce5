//! Outlier detection.

use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3 as api;
use steerway_model::{Balancer, ClusterRef, Ejection, OutlierDetection, ServiceSettings, Traffic};
use steerway_policy::proto::{duration, uint};

use super::spec::ClusterSpec;

/// The maximum ejection time, as a multiple of the base ejection time.
const MAX_EJECTION_MULTIPLIER: u32 = 6;

/// Envoy lets a backend back in at the end of an interval, and multiplies its time by the ejections in a row. So
/// it is out for 2 s each of the first three times, which a restart outlasts, and then for ever longer.
/// The interval is longer than a connection attempt, or a black hole would pass for a recovery.
const DEFAULT_EJECTION: Ejection = Ejection {
    consecutive_failures: 3,
    failure_percent: 85,
    interval: Duration::from_secs(2),
    ejection_time: Duration::from_millis(600),
    max_ejected_percent: None,
};
/// One caller could cause fewer consecutive error responses than this.
const CONSECUTIVE_ERRORS: u32 = 10;
const MAX_DEFAULT_EJECTION_TIME: Duration = Duration::from_secs(30);

/// The part of outlier detection that gRPC knows too (gRFC A50).
fn common(ejection: &Ejection, max_ejected_percent: u32) -> api::OutlierDetection {
    api::OutlierDetection {
        interval: duration(ejection.interval),
        base_ejection_time: duration(ejection.ejection_time),
        max_ejection_time: duration(ejection.ejection_time * MAX_EJECTION_MULTIPLIER),
        max_ejection_percent: uint(max_ejected_percent),
        enforcing_success_rate: uint(0),
        enforcing_failure_percentage: uint(100),
        failure_percentage_threshold: uint(ejection.failure_percent),
        failure_percentage_minimum_hosts: uint(2),
        failure_percentage_request_volume: uint(10),
        ..Default::default()
    }
}

/// gRPC tests the share before an ejection and Envoy after it, so above half gRPC could eject the last backend.
pub(super) fn for_grpc(detection: &OutlierDetection) -> Option<api::OutlierDetection> {
    let OutlierDetection::Configured(ejection) = detection else { return None };
    Some(common(ejection, ejection.max_ejected_percent.map_or(50, |percent| percent.min(50))))
}

/// Whether every backend may be ejected, and Envoy's panic mode then uses them all again. A limit on ejections
/// would keep the last backend that failed in use, and those that have recovered out. Panic mode also ignores
/// health checks, so it is not for a service that has one.
pub(super) fn relies_on_panic(settings: &ServiceSettings) -> bool {
    let is_unlimited = match &settings.outlier_detection {
        OutlierDetection::Default => true,
        OutlierDetection::Off => false,
        OutlierDetection::Configured(ejection) => ejection.max_ejected_percent.is_none(),
    };
    is_unlimited && settings.health_check.is_none()
}

pub(super) fn for_envoy(spec: &ClusterSpec<'_>) -> Option<api::OutlierDetection> {
    let &ClusterSpec { cluster: ClusterRef { traffic, .. }, settings, topology } = spec;
    let with = |ejection: &Ejection, percent_with_health_check| {
        let default = if relies_on_panic(settings) { 100 } else { percent_with_health_check };
        api::OutlierDetection {
            split_external_local_origin_errors: true,
            consecutive_local_origin_failure: uint(ejection.consecutive_failures),
            enforcing_local_origin_success_rate: uint(0),
            consecutive_5xx: uint(ejection.consecutive_failures),
            // A backend may pass its health check and still fail requests.
            successful_active_health_check_uneject_host: Some(Default::default()),
            ..common(ejection, ejection.max_ejected_percent.unwrap_or(default))
        }
    };
    match &settings.outlier_detection {
        OutlierDetection::Off => None,
        // 80% ejects one of two backends, two of three, and never the last.
        OutlierDetection::Configured(ejection) => Some(with(ejection, 80)),
        OutlierDetection::Default => {
            // A TCP proxy cannot avoid the backend that it has just tried, and only a connection attempt can fail.
            let consecutive_failures =
                if traffic == Traffic::Connections { 1 } else { DEFAULT_EJECTION.consecutive_failures };
            // Least request favours a backend that fails fast, so one that answers only with errors must go.
            // But errors that one caller provokes must not send all callers to a standby, nor end a mirror.
            let counts_errors = matches!(settings.balancer, None | Some(Balancer::LeastRequest))
                && topology.standby_priorities == 0
                && !matches!(traffic, Traffic::Mirrored | Traffic::StickyRequests);
            Some(api::OutlierDetection {
                max_ejection_time: duration(MAX_DEFAULT_EJECTION_TIME),
                consecutive_5xx: uint(CONSECUTIVE_ERRORS),
                enforcing_consecutive_5xx: uint(if counts_errors { 100 } else { 0 }),
                enforcing_failure_percentage: uint(0),
                // The health check removes dead backends, so a majority need not be ejected.
                ..with(&Ejection { consecutive_failures, ..DEFAULT_EJECTION }, 49)
            })
        }
    }
}
