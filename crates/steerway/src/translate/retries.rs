//! A route's time-outs and retries.

use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::retry_policy::{
    RetryBackOff, RetryHostPredicate, RetryPriority, retry_host_predicate, retry_priority,
};
use envoy_types::pb::envoy::config::route::v3::route_action::MaxStreamDuration;
use envoy_types::pb::envoy::config::route::v3::{RetryPolicy, RouteAction};
use envoy_types::pb::envoy::extensions::retry::host::previous_hosts::v3::PreviousHostsPredicate;
use envoy_types::pb::envoy::extensions::retry::priority::previous_priorities::v3::PreviousPrioritiesConfig;

use super::backends::Backends;
use super::proto::{any, duration, seconds, uint};
use crate::model::{LONGEST, Retry, RetryCode, Route};

/// For a response to begin, on a route to HTTP backends that sets no time-out.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(15);
/// For a request and its response to make no progress.
pub(super) const STREAM_IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// Failures after which a request is known not to have reached a backend.
const NEVER_SENT: [&str; 3] = ["connect-failure", "refused-stream", "reset-before-request"];
/// A backend that refuses connections has the fewest requests, so least request picks it again 31 times in 32.
const PICKS_FOR_ANOTHER_HOST: i64 = 200;
const ATTEMPTS_FOR_EACH_PRIORITY: u32 = 2;
/// Enough for the eight services of a `failover`.
const MOST_DEFAULT_ATTEMPTS: u32 = 16;

pub(super) fn apply_for_envoy(
    route: &Route,
    is_grpc: bool,
    backends: Backends<'_>,
    action: &mut RouteAction,
) {
    let mut retry = route.retry.clone();
    if retry == Retry::default() {
        let standby =
            route.targets().iter().map(|target| backends.layout(&target.service).standby_priorities).max();
        let for_every_priority = (1 + standby.unwrap_or_default()) * ATTEMPTS_FOR_EACH_PRIORITY;
        retry.attempts = for_every_priority.clamp(retry.attempts, MOST_DEFAULT_ATTEMPTS);
    }
    // Envoy's limit on an attempt ends with the response's headers, and that on the route with its body.
    let per_try_timeout = match retry.timeout {
        None if route.timeout.is_none() && !is_grpc => Some(RESPONSE_TIMEOUT),
        written => written,
    };
    action.timeout = duration(route.timeout.unwrap_or_default());
    action.retry_policy = Some(envoy_policy(&retry, per_try_timeout));
    if is_grpc {
        // A gRPC call brings its own deadline, and a stream may rightly be idle for hours.
        action.idle_timeout = seconds(0);
        action.max_stream_duration = deadline(route.timeout.unwrap_or_default());
        return;
    }
    // The listener's limit on silence must not end a wait that the route allows.
    let longest_wait = route.timeout.or(retry.timeout.map(|each| LONGEST.min(each * retry.attempts)));
    action.idle_timeout =
        longest_wait.filter(|wait| wait.is_zero() || *wait > STREAM_IDLE_TIMEOUT).and_then(duration);
}

/// Whether the user asks for an attempt that times out to be repeated.
pub(super) fn repeats_timeouts(retry: &Retry) -> bool {
    let covers_timeouts = |code| matches!(code, &RetryCode::HttpClass("5xx" | "gateway-error" | "reset"));
    retry.timeout.is_some() && retry.codes.iter().any(covers_timeouts)
}

/// It is there even with one attempt, or the condition that `request.lua` adds would bring a retry of its own.
fn envoy_policy(retry: &Retry, per_try_timeout: Option<Duration>) -> RetryPolicy {
    let (mut conditions, mut statuses) = (NEVER_SENT.to_vec(), Vec::new());
    for code in &retry.codes {
        match *code {
            RetryCode::Grpc(condition) | RetryCode::HttpClass(condition) => conditions.push(condition),
            RetryCode::HttpStatus(status) => statuses.push(status),
        }
    }
    conditions.extend((!statuses.is_empty()).then_some("retriable-status-codes"));
    let another_host = RetryHostPredicate {
        name: "previous_hosts".into(),
        config_type: Some(retry_host_predicate::ConfigType::TypedConfig(any(&PreviousHostsPredicate {}))),
    };
    let update_frequency = ATTEMPTS_FOR_EACH_PRIORITY.cast_signed();
    let priorities = any(&PreviousPrioritiesConfig { update_frequency });
    RetryPolicy {
        retry_on: conditions.join(","),
        per_try_timeout: per_try_timeout.and_then(duration),
        num_retries: uint(retry.attempts - 1),
        retriable_status_codes: statuses,
        retry_back_off: backoff(retry),
        retry_host_predicate: vec![another_host],
        host_selection_retry_max_attempts: PICKS_FOR_ANOTHER_HOST,
        retry_priority: Some(RetryPriority {
            name: "previous_priorities".into(),
            config_type: Some(retry_priority::ConfigType::TypedConfig(priorities)),
        }),
        ..Default::default()
    }
}

/// gRPC retries by itself what never reached a backend.
pub(super) fn apply_for_grpc(route: &Route, action: &mut RouteAction) {
    let statuses = route.retry.codes.iter().filter_map(|code| match code {
        RetryCode::Grpc(status) => Some(*status),
        _ => None,
    });
    let retry_on = statuses.collect::<Vec<_>>().join(",");
    action.retry_policy = (route.retry.attempts > 1 && !retry_on.is_empty()).then(|| RetryPolicy {
        retry_on,
        num_retries: uint(route.retry.attempts - 1),
        retry_back_off: backoff(&route.retry),
        ..Default::default()
    });
    action.max_stream_duration = route.timeout.and_then(deadline);
}

/// Caps the caller's deadline, and stands in for it if there is none (gRFC A31). Zero is no cap.
fn deadline(timeout: Duration) -> Option<MaxStreamDuration> {
    Some(MaxStreamDuration {
        max_stream_duration: duration(timeout),
        grpc_timeout_header_max: duration(timeout),
        ..Default::default()
    })
}

fn backoff(retry: &Retry) -> Option<RetryBackOff> {
    retry.backoff.map(|base| RetryBackOff { base_interval: duration(base), max_interval: None })
}
