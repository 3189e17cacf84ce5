//! Which requests and connections are logged.

use std::time::Duration;

use envoy_types::pb::envoy::config::accesslog::v3::access_log_filter::FilterSpecifier;
use envoy_types::pb::envoy::config::accesslog::v3::{
    self as api, AccessLogFilter, comparison_filter::Op, grpc_status_filter::Status,
};
use envoy_types::pb::envoy::config::core::v3::RuntimeUInt32;
use serde::{Deserialize, Serialize};
use steerway_model::ValueMatch;
use steerway_model::config::Config;
use steerway_model::config::formats::{NonZeroDuration, Number, Percent};

use super::fields::Traffic;
use crate::proto::{header_matcher, per_million};

#[derive(Debug, Default, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "access_log_filter", called = "`filter`")]
pub(super) struct LogFilter {
    /// Logs responses with this status or a higher one, failed gRPC calls, and all that has a response flag.
    #[key(format = Number<100, 599>)]
    min_status: Option<u32>,
    /// Logs what takes at least this long.
    #[key(format = NonZeroDuration)]
    min_duration: Option<Duration>,
    /// Logs this percentage of everything else.
    #[key(format = Percent)]
    sample: Option<u32>,
}

impl LogFilter {
    pub(super) fn to_envoy(&self, traffic: Traffic) -> Option<AccessLogFilter> {
        let Self { min_status, min_duration, sample } = *self;
        let mut any = Vec::new();
        if let Some(status) = min_status {
            any.push(FilterSpecifier::ResponseFlagFilter(api::ResponseFlagFilter::default()));
            if traffic == Traffic::Http {
                any.push(FilterSpecifier::StatusCodeFilter(api::StatusCodeFilter {
                    comparison: at_least(status, "min_status"),
                }));
                any.push(failed_grpc_calls());
            }
        }
        any.extend(min_duration.map(|duration| {
            let comparison = at_least(duration.as_millis().try_into().unwrap_or(u32::MAX), "min_duration");
            FilterSpecifier::DurationFilter(api::DurationFilter { comparison })
        }));
        any.extend(sample.and_then(per_million).map(|share| {
            FilterSpecifier::RuntimeFilter(api::RuntimeFilter {
                runtime_key: "steerway.access_log.sample".into(),
                percent_sampled: share.default_value,
                use_independent_randomness: true,
            })
        }));
        let mut filters: Vec<_> = any.into_iter().map(filter).collect();
        if filters.len() > 1 {
            Some(filter(FilterSpecifier::OrFilter(api::OrFilter { filters })))
        } else {
            filters.pop()
        }
    }
}

fn filter(specifier: FilterSpecifier) -> AccessLogFilter {
    AccessLogFilter { filter_specifier: Some(specifier) }
}

fn at_least(default_value: u32, key: &str) -> Option<api::ComparisonFilter> {
    let value = Some(RuntimeUInt32 { default_value, runtime_key: format!("steerway.access_log.{key}") });
    Some(api::ComparisonFilter { op: Op::Ge.into(), value })
}

/// Envoy gives every other response a gRPC status too, which is never OK.
fn failed_grpc_calls() -> FilterSpecifier {
    let header = Some(header_matcher("content-type", &ValueMatch::Regex("application/grpc.*".into())));
    let is_grpc = FilterSpecifier::HeaderFilter(api::HeaderFilter { header });
    let has_failed = FilterSpecifier::GrpcStatusFilter(api::GrpcStatusFilter {
        statuses: vec![Status::Ok.into()],
        exclude: true,
    });
    FilterSpecifier::AndFilter(api::AndFilter { filters: vec![filter(is_grpc), filter(has_failed)] })
}
