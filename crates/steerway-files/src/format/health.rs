//! A service's `outlier_detection` and `health_check`.

use std::time::Duration;

use steerway_model::config::formats::{HeaderValue, NonZeroDuration, Number, UrlHost, UrlPath};
use steerway_model::config::{Config, Fields, Reader};
use steerway_model::{Ejection, HealthCheck, Protocol};

#[derive(Default, Config)]
#[config(id = "outlier_detection", called = "`outlier_detection`")]
pub(super) struct OutlierDetectionConfig {
    /// The number of consecutive failures that ejects an endpoint. Default: 5.
    #[key(format = Number<1, 1_000_000>)]
    consecutive_failures: Option<u32>,
    /// The failure percentage in one interval that ejects an endpoint. Default: 85.
    // gRPC ejects above the figure, not at it, so 100 would never.
    #[key(format = Number<1, 99>)]
    failure_percent: Option<u32>,
    /// The interval between ejection sweeps. Default: 5s.
    #[key(format = NonZeroDuration)]
    interval: Option<Duration>,
    /// The base ejection time. Default: 10s.
    #[key(format = NonZeroDuration)]
    ejection_time: Option<Duration>,
    /// The maximum percentage of endpoints that may be ejected. Default: all, or 80 with `health_check`.
    #[key(format = Number<1, 100>)]
    max_ejected_percent: Option<u32>,
}

impl OutlierDetectionConfig {
    pub(super) fn into_ejection(self) -> Ejection {
        let Self { consecutive_failures, failure_percent, interval, ejection_time, max_ejected_percent } =
            self;
        Ejection {
            consecutive_failures: consecutive_failures.unwrap_or(5),
            failure_percent: failure_percent.unwrap_or(85),
            interval: interval.unwrap_or(Duration::from_secs(5)),
            ejection_time: ejection_time.unwrap_or(Duration::from_secs(10)),
            max_ejected_percent,
        }
    }
}

#[derive(Default, Config)]
#[config(id = "health_check", called = "`health_check`")]
pub(super) struct HealthCheckConfig {
    /// Makes the check an HTTP request that must get 200.
    #[key(format = UrlPath)]
    path: Option<String>,
    /// The host of the request. Default: the service's name.
    #[key(format = UrlHost)]
    host: Option<String>,
    /// The name that gRPC's check asks about. Default: the whole server.
    #[key(format = HeaderValue)]
    service: String,
    /// The interval between checks. Default: 5s.
    #[key(format = NonZeroDuration)]
    interval: Option<Duration>,
    /// The timeout of one check. Default: 2s.
    #[key(format = NonZeroDuration)]
    timeout: Option<Duration>,
    /// The number of consecutive passes that marks an endpoint healthy. Default: 1.
    #[key(format = Number<1, 1000>)]
    healthy_threshold: Option<u32>,
    /// The number of consecutive failures that marks an endpoint unhealthy. Default: 2.
    #[key(format = Number<1, 1000>)]
    unhealthy_threshold: Option<u32>,
}

impl HealthCheckConfig {
    /// `fields` is `None` for `health_check: true`.
    pub(super) fn into_health_check(
        self,
        protocol: Protocol,
        fields: Option<Fields>,
        reader: &mut Reader,
    ) -> HealthCheck {
        if let Some(fields) = fields {
            if protocol != Protocol::Grpc || fields.has("path") {
                let fix = "use it with `protocol: grpc` and without `path`";
                reader.forbid(fields, "service", "is for gRPC's health check", fix);
            }
            if protocol != Protocol::Grpc && !fields.has("path") {
                reader.forbid(fields, "host", "does nothing in a check that only connects", "add a `path`");
            }
        }
        let Self { path, host, service, interval, timeout, healthy_threshold, unhealthy_threshold } = self;
        HealthCheck {
            expected_statuses: Vec::new(),
            path,
            host,
            grpc_service: service,
            interval: interval.unwrap_or(Duration::from_secs(5)),
            timeout: timeout.unwrap_or(Duration::from_secs(2)),
            healthy_threshold: healthy_threshold.unwrap_or(1),
            unhealthy_threshold: unhealthy_threshold.unwrap_or(2),
        }
    }
}
