//! Retries, and the limit on each attempt.

use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::retry_policy::{
    RetryBackOff, RetryHostPredicate, RetryPriority, retry_host_predicate, retry_priority,
};
use envoy_types::pb::envoy::config::route::v3::{RetryPolicy, RouteAction};
use envoy_types::pb::envoy::extensions::filters::http::lua::v3::{LuaPerRoute, lua_per_route};
use envoy_types::pb::envoy::extensions::retry::host::previous_hosts::v3::PreviousHostsPredicate;
use envoy_types::pb::envoy::extensions::retry::priority::previous_priorities::v3::PreviousPrioritiesConfig;
use serde::{Deserialize, Serialize};
use steerway_model::MAX_DURATION;
use steerway_model::config::formats::{Choice, List, NonZeroDuration, Number, OneOf};
use steerway_model::config::{Config, Definitions, Fields, Format, Json, Node, Reader, Section, any_of};
use steerway_model::stored::{Word, words};
use steerway_util::text::count;

use super::timeout::{Timeout, allow_silence};
use crate::envoy::EnvoyRoute;
use crate::policy::{Policy, listed};
use crate::proto::{any, duration, uint};

/// The upstream Lua filter that ends a request whose attempt timed out. Envoy would count that as a reset, and retry.
pub const ATTEMPT_FILTER: &str = "steerway.attempt";

/// The wait for a response's headers, on a route to HTTP backends that sets no timeout.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(15);
/// Failures after which a request is known not to have reached a backend.
const NEVER_SENT: [&str; 3] = ["connect-failure", "refused-stream", "reset-before-request"];
/// A backend that refuses connections has the fewest requests, so least request picks it again 31 times in 32.
const MAX_HOST_SELECTIONS: i64 = 200;
const ATTEMPTS_PER_PRIORITY: u32 = 2;
/// Enough for the eight services of a `failover`.
const MAX_DEFAULT_ATTEMPTS: u32 = 16;
/// gRPC treats more as this many.
const GRPC_MAX_ATTEMPTS: u32 = 5;

/// For a route without `retry`. Three failures eject a backend, and the other attempts go elsewhere. Envoy reads on
/// while it waits, so with a longer backoff a fast upload would overflow the retry buffer.
const DEFAULT: Retry =
    Retry { attempts: 6, codes: Vec::new(), timeout: None, backoff: Some(Duration::from_millis(1)) };

/// Requests that never reached a backend, and safe ones whose connection was reset, are always retried.
#[derive(Debug, Clone, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "retry", called = "`retry`", build = Retry)]
pub struct Retry {
    /// The number of attempts, including the first. Default: 3.
    #[key(format = Number<1, 100>)]
    pub attempts: u32,
    /// What else to retry: gRPC statuses, HTTP statuses, or classes of them.
    #[key(format = List<RetryOn>)]
    pub codes: Vec<RetryOn>,
    /// The per-try timeout, until the response headers. Default: 15s, unless the route has a `timeout`.
    #[key(format = NonZeroDuration)]
    pub timeout: Option<Duration>,
    /// The base interval of the exponential backoff between attempts. Default: 25ms.
    #[key(format = NonZeroDuration)]
    pub backoff: Option<Duration>,
}

impl Retry {
    pub const MAX_ATTEMPTS: u32 = 100;
}

impl Default for Retry {
    fn default() -> Self {
        Self { attempts: 3, codes: Vec::new(), timeout: None, backoff: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RetryOn {
    /// A gRPC status, spelt as in `retry_on`.
    Grpc(#[serde(deserialize_with = "words")] Word),
    /// A class of HTTP failures, spelt as in `retry_on`.
    HttpClass(#[serde(deserialize_with = "words")] Word),
    HttpStatus(u32),
}

impl Policy for Retry {
    const KEY: &'static str = "retry";
    const DESCRIPTION: &'static str = "Default: up to 6 tries of a request that never reached a backend, or of a GET whose connection was reset.";
    const IS_FOR_GRPC: bool = true;

    type Format = Self;

    fn summary(&self) -> String {
        let Self { attempts, codes, timeout, backoff } = self;
        let codes = listed(codes.iter().map(|code| match code {
            RetryOn::Grpc(name) | RetryOn::HttpClass(name) => (*name).to_owned(),
            RetryOn::HttpStatus(status) => status.to_string(),
        }));
        let mut parts = vec![format!("up to {}", count(*attempts as usize, "attempt"))];
        parts.extend(timeout.map(|timeout| format!("{} each", humantime::format_duration(timeout))));
        parts.extend(backoff.map(|backoff| format!("backoff {}", humantime::format_duration(backoff))));
        if !codes.is_empty() {
            parts.push(format!("also on {codes}"));
        }
        parts.join(", ")
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let backends = route.ir.backends().iter();
        let standby = backends.map(|backend| route.proxy.standby_priorities(&backend.service)).max();
        let standby = standby.unwrap_or_default();
        let attempts = if *self == DEFAULT { attempts_for_all_priorities(standby) } else { self.attempts };
        let has_route_timeout = Timeout::get(&route.ir.policies).is_some();
        // The per-try timeout ends with the response's headers, and the route's with its body.
        let per_try_timeout = match self.timeout {
            None if !has_route_timeout && !route.is_grpc => Some(RESPONSE_TIMEOUT),
            written => written,
        };
        let Some(action) = route.action() else { return };
        action.retry_policy = Some(RetryPolicy {
            // Envoy builds every route again for each change of its table, so one that has no use for this is spared it.
            retry_priority: (standby > 0).then(another_priority),
            ..self.envoy_policy(attempts, per_try_timeout)
        });
        if !has_route_timeout && let Some(each) = self.timeout {
            allow_silence(MAX_DURATION.min(each * attempts), route);
        }
        if self.retries_timeouts() {
            let r#override = Some(lua_per_route::Override::Disabled(true));
            route.configure_filter(ATTEMPT_FILTER, &LuaPerRoute { r#override, ..Default::default() });
        }
    }

    fn apply_default_to_envoy_route(route: &mut EnvoyRoute<'_>) {
        DEFAULT.apply_to_envoy_route(route);
    }

    /// gRPC retries by itself what never reached a backend.
    fn apply_to_grpc_route(&self, action: &mut RouteAction) {
        let Self { attempts, codes, timeout: _, backoff } = self;
        let statuses = codes.iter().filter_map(|code| match code {
            RetryOn::Grpc(status) => Some(*status),
            RetryOn::HttpClass(_) | RetryOn::HttpStatus(_) => None,
        });
        let retry_on = statuses.collect::<Vec<_>>().join(",");
        if *attempts > 1 && !retry_on.is_empty() {
            action.retry_policy = Some(RetryPolicy {
                retry_on,
                num_retries: uint(attempts - 1),
                retry_back_off: backoff.map(back_off),
                ..Default::default()
            });
        }
    }
}

impl Retry {
    fn build(mut self, fields: Fields, reader: &mut Reader) -> Option<Self> {
        self.codes.sort_unstable();
        self.codes.dedup();
        reader.warn_only_for_envoy(fields, "timeout");
        if reader.context.section == Section::GrpcRoutes
            && let Some(attempts) = fields.get("attempts")
        {
            if self.attempts > GRPC_MAX_ATTEMPTS {
                reader.warn(attempts.span, "gRPC clients make at most 5 attempts", "write 5 or fewer");
            } else if self.attempts > 1 && !fields.has("codes") {
                let problem = "gRPC clients cannot honour `attempts` without `codes`";
                reader.warn(attempts.span, problem, "add `codes: [unavailable]`");
            }
        }
        Some(self)
    }

    /// Whether the user asks for an attempt that times out to be repeated.
    fn retries_timeouts(&self) -> bool {
        let covers_timeouts = |code| matches!(code, &RetryOn::HttpClass("5xx" | "gateway-error" | "reset"));
        self.timeout.is_some() && self.codes.iter().any(covers_timeouts)
    }

    /// Even one attempt needs a policy, or the condition that `request.lua` adds would bring a retry of its own.
    fn envoy_policy(&self, attempts: u32, per_try_timeout: Option<Duration>) -> RetryPolicy {
        let mut conditions = NEVER_SENT.to_vec();
        let mut statuses = Vec::new();
        for code in &self.codes {
            match *code {
                RetryOn::Grpc(condition) | RetryOn::HttpClass(condition) => conditions.push(condition),
                RetryOn::HttpStatus(status) => statuses.push(status),
            }
        }
        if !statuses.is_empty() {
            conditions.push("retriable-status-codes");
        }
        let another_host = RetryHostPredicate {
            name: "previous_hosts".into(),
            config_type: Some(retry_host_predicate::ConfigType::TypedConfig(any(&PreviousHostsPredicate {}))),
        };
        RetryPolicy {
            retry_on: conditions.join(","),
            per_try_timeout: per_try_timeout.and_then(duration),
            num_retries: uint(attempts - 1),
            retriable_status_codes: statuses,
            retry_back_off: self.backoff.map(back_off),
            retry_host_predicate: vec![another_host],
            host_selection_retry_max_attempts: MAX_HOST_SELECTIONS,
            ..Default::default()
        }
    }
}

fn another_priority() -> RetryPriority {
    let config = any(&PreviousPrioritiesConfig { update_frequency: ATTEMPTS_PER_PRIORITY.cast_signed() });
    let config_type = Some(retry_priority::ConfigType::TypedConfig(config));
    RetryPriority { name: "previous_priorities".into(), config_type }
}

fn attempts_for_all_priorities(standby: u32) -> u32 {
    ((1 + standby) * ATTEMPTS_PER_PRIORITY).clamp(DEFAULT.attempts, MAX_DEFAULT_ATTEMPTS)
}

fn back_off(base: Duration) -> RetryBackOff {
    RetryBackOff { base_interval: duration(base), max_interval: None }
}

impl RetryOn {
    /// `word` is one of Envoy's `retry_on`.
    pub fn from_envoy(word: &str) -> Option<Self> {
        let others = [
            "envoy-ratelimited",
            "retriable-4xx",
            "retriable-status-codes",
            "retriable-headers",
            "http3-post-connect-failure",
        ];
        let mut all = Self::WORDS
            .iter()
            .map(|(_, code)| *code)
            .chain(NEVER_SENT.into_iter().chain(others).map(Self::HttpClass));
        all.find(|code| matches!(code, Self::Grpc(own) | Self::HttpClass(own) if *own == word))
    }

    /// Such failures are retried in any case.
    pub fn is_never_sent(self) -> bool {
        matches!(self, Self::HttpClass(class) if NEVER_SENT.contains(&class))
    }
}

impl Choice for RetryOn {
    type Value = Self;

    const WHAT: &str = "a code that can be retried";
    const WORDS: &[(&str, Self)] = &[
        ("cancelled", Self::Grpc("cancelled")),
        ("deadline_exceeded", Self::Grpc("deadline-exceeded")),
        ("internal", Self::Grpc("internal")),
        ("resource_exhausted", Self::Grpc("resource-exhausted")),
        ("unavailable", Self::Grpc("unavailable")),
        ("5xx", Self::HttpClass("5xx")),
        ("gateway_error", Self::HttpClass("gateway-error")),
        ("reset", Self::HttpClass("reset")),
    ];
}

impl Format for RetryOn {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let code = match node.scalar().and_then(|text| text.parse().ok()) {
            Some(status @ 400..=599) => Self::HttpStatus(status),
            Some(_) => {
                let example = "one such as 503, or a gRPC status by name, as in `unavailable`";
                return reader.expected(node, "an HTTP status from 400 to 599", example);
            }
            None => OneOf::<Self>::read(node, reader)?,
        };
        if reader.context.section == Section::GrpcRoutes && !matches!(code, Self::Grpc(_)) {
            let fix = "name a gRPC status, such as `unavailable`";
            reader.warn(node.span, "gRPC clients cannot retry on HTTP codes", fix);
        }
        Some(code)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([OneOf::<Self>::schema(definitions), Number::<400, 599>::schema(definitions)])
    }
}
