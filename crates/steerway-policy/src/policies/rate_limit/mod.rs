//! Rate limits, counted by each Envoy or by a rate limit service.

pub mod descriptors;
mod global;
mod local;
mod per_client;

use std::sync::Arc;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::header_value_option::HeaderAppendAction;
use envoy_types::pb::envoy::config::core::v3::{HeaderValue, HeaderValueOption};
use envoy_types::pb::envoy::config::route::v3::rate_limit::action::{self, ActionSpecifier};
use envoy_types::pb::envoy::config::route::v3::{self as api, HeaderMatcher, RouteConfiguration};
use envoy_types::pb::google::protobuf::BoolValue;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{HeaderName, Identifier, List, NonZeroDuration, Number, ServiceName};
use steerway_model::config::{Config, Definitions, Fields, Format, Json, Node, Reader, Value, any_of, json};
use steerway_model::{ClusterRef, Guard, Name, Route, Traffic, UpstreamOverride, ValueMatch};

pub use self::per_client::ClientRate;
use self::per_client::Leeway;
use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterStage};
use crate::policy::{Policy, listed, size_of_parts};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::header_matcher;

const MAX_LIMITS: usize = 8;
/// The descriptor's value for the requests without the header. They share one limit.
const NO_HEADER: &str = "absent";

/// A request must be within all of them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RateLimits(Vec<RateLimit>);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RateLimit {
    /// Tells the limit from all others of its proxy. The routes that have one id share the count.
    id: String,
    requests: u32,
    per: Duration,
    by: CountedBy,
    service: Option<LimitService>,
    /// Only for a limit that `RateLimits::for_each_client` makes.
    leeway: Option<Leeway>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
enum CountedBy {
    #[default]
    Nothing,
    ClientIp,
    Header(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct LimitService {
    name: Name,
    domain: Name,
}

impl LimitService {
    fn cluster(&self) -> ClusterRef<'_> {
        ClusterRef { service: &self.name, upstream: &UpstreamOverride::Grpc, traffic: Traffic::Requests }
    }
}

impl Policy for RateLimits {
    const KEY: &'static str = "rate_limit";
    const IS_IN_ROUTE_TABLE: bool = true;
    const DESCRIPTION: &'static str = "A rate limit, or a list of them. A request over one gets 429.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Limit;

    type Format = Self;

    fn summary(&self) -> String {
        listed(self.0.iter().map(|RateLimit { id: _, requests, per, by, service, leeway }| {
            let burst = leeway.map(|leeway| format!(", {} at once", leeway.burst)).unwrap_or_default();
            let by = match by {
                CountedBy::Nothing => String::new(),
                CountedBy::ClientIp => " by client_ip".into(),
                CountedBy::Header(name) => format!(" by {name}"),
            };
            let counter = service.as_ref().map_or("each Envoy", |service| &service.name);
            format!("{requests} per {}{by}{burst} (counted by {counter})", humantime::format_duration(*per))
        }))
    }

    fn predict(&self, _: &SampleRequest<'_>) -> Option<Prediction> {
        let is_early = self.0.iter().any(|limit| limit.by.is_early());
        let stage = if is_early { FilterStage::ClientRateLimit } else { FilterStage::RateLimit };
        Prediction::at(stage, Predicted::Depends, "a request over the limit gets 429")
    }

    /// An id has the route's place in its list, which changes when an earlier route is removed.
    fn comparable(&self) -> String {
        let limits = self.0.iter().map(|RateLimit { id: _, requests, per, by, service, leeway }| {
            (requests, per, by, service, leeway)
        });
        format!("{:?}", Vec::from_iter(limits))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn combine(&self, wider: &Self) -> Option<Self> {
        Some(Self([&wider.0[..], &self.0].concat())).filter(Self::has_one_service)
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        self.services().map(LimitService::cluster).collect()
    }

    /// A backend must not read another spelling than the one that was counted.
    fn changed_request_headers(&self) -> Vec<&str> {
        self.0
            .iter()
            .filter_map(|limit| if let CountedBy::Header(name) = &limit.by { Some(&**name) } else { None })
            .collect()
    }

    fn size(&self) -> usize {
        size_of_parts(self.0.iter().map(|limit| limit.id.len()))
    }

    fn http_filters() -> Vec<ChainFilter> {
        local::filters().into_iter().chain(global::filters()).collect()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        local::apply_to_route(route);
        global::apply_to_route(self, route);
        // Envoy counts only the first value of a header, so the backend must get no other.
        for name in self.changed_request_headers().into_iter().filter(|name| *name != "host") {
            let header =
                Some(HeaderValue { key: name.into(), value: format!("%REQ({name})%"), ..Default::default() });
            let append_action = HeaderAppendAction::OverwriteIfExists.into();
            if route.action().is_some() && !name.contains([':', '%']) {
                route
                    .output
                    .request_headers_to_add
                    .insert(0, HeaderValueOption { header, append_action, ..Default::default() });
            }
        }
    }

    fn apply_to_route_table(routes: &[Arc<Route>], table: &mut RouteConfiguration) {
        local::apply_to_table(routes, table);
    }
}

impl RateLimits {
    fn services(&self) -> impl Iterator<Item = &LimitService> {
        self.0.iter().filter_map(|limit| limit.service.as_ref())
    }

    fn has_one_service(&self) -> bool {
        self.services().all(|service| self.services().next() == Some(service))
    }
}

impl CountedBy {
    /// Whether the limit is checked before authentication.
    fn is_early(&self) -> bool {
        *self == Self::ClientIp
    }

    /// Envoy's rules that give a request its descriptor. `first` makes the entry that names the limit.
    fn rules(&self, first: &ActionSpecifier) -> Vec<api::RateLimit> {
        let second = match self {
            Self::Nothing => vec![None],
            Self::ClientIp => vec![Some(ActionSpecifier::RemoteAddress(action::RemoteAddress {}))],
            Self::Header(name) => {
                let value = action::RequestHeaders {
                    header_name: name.clone(),
                    descriptor_key: "header".into(),
                    skip_if_absent: false,
                };
                // Envoy makes no descriptor of a header that is missing, so leaving it out would avoid the limit.
                let has_value = HeaderMatcher {
                    treat_missing_header_as_empty: true,
                    ..header_matcher(name, &ValueMatch::Regex("(?s).+".into()))
                };
                let absent = action::HeaderValueMatch {
                    descriptor_value: NO_HEADER.into(),
                    expect_match: Some(BoolValue { value: false }),
                    headers: vec![has_value],
                    ..Default::default()
                };
                vec![
                    Some(ActionSpecifier::RequestHeaders(value)),
                    Some(ActionSpecifier::HeaderValueMatch(absent)),
                ]
            }
        };
        let rule = |second: Option<ActionSpecifier>| {
            let actions = [first.clone()]
                .into_iter()
                .chain(second)
                .map(|action| api::rate_limit::Action { action_specifier: Some(action) });
            api::RateLimit { actions: actions.collect(), ..Default::default() }
        };
        second.into_iter().map(rule).collect()
    }
}

impl Format for RateLimits {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let mut limits = match node.value {
            Value::List(_) => Self(List::<RateLimitConfig>::read(node, reader)?),
            _ => Self(vec![RateLimitConfig::read(node, reader)?]),
        };
        if limits.0.len() > MAX_LIMITS {
            reader.error(node.span, format!("more than {MAX_LIMITS} rate limits"), "keep the strictest");
        }
        if !limits.has_one_service() {
            reader.error(
                node.span,
                "these limits have more than one `service` or `domain`",
                "use the same for all",
            );
        }
        for (index, limit) in limits.0.iter_mut().enumerate() {
            limit.id = format!("{}#{index}", reader.context.owner);
        }
        Some(limits)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([RateLimitConfig::schema(definitions), List::<RateLimitConfig>::schema(definitions)])
    }
}

#[derive(Default, Config)]
#[config(id = "rate_limit", called = "a rate limit", build = RateLimit)]
struct RateLimitConfig {
    /// How many requests are admitted in each period. They may come all at once.
    #[key(format = Number<1, 1_000_000_000>, required = "100")]
    requests: Option<u32>,
    /// The period, in whole seconds. With `service`, it is 1s, 1m, 1h or 1d.
    #[key(format = NonZeroDuration, required = "1s")]
    per: Option<Duration>,
    /// `client_ip`, or `{header: NAME}`: each value has a limit of its own. Default: all requests share one.
    #[key(format = CountedBy)]
    by: CountedBy,
    /// Envoy's rate limit service, which counts across all Envoys. Default: each Envoy counts by itself.
    #[key(format = ServiceName)]
    service: Option<Name>,
    /// The domain in the configuration of `service`. Default: steerway.
    #[key(format = Identifier)]
    domain: Option<Name>,
}

impl RateLimitConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<RateLimit> {
        let Self { requests, per, by, service, domain } = self;
        if !fields.has("service") {
            reader.forbid(fields, "domain", "is for a rate limit service", "add `service`, or remove it");
        }
        let per = per?;
        if per.subsec_nanos() > 0 {
            reader.forbid(fields, "per", "is not a whole number of seconds", "write the requests for 1s");
        } else if fields.has("service") && global::unit(per).is_none() {
            reader.forbid(
                fields,
                "per",
                "is not a period that the rate limit service knows",
                "write 1s, 1m, 1h or 1d",
            );
        }
        let service =
            service.map(|name| LimitService { name, domain: domain.unwrap_or_else(|| "steerway".into()) });
        Some(RateLimit { id: String::new(), requests: requests?, per, by, service, leeway: None })
    }
}

#[derive(Default, Config)]
#[config(id = "rate_limit_by", called = "`by`")]
struct ByHeader {
    /// The request header whose values each have a limit. Requests without it share one.
    #[key(format = HeaderName, required = "x-api-key")]
    header: String,
}

impl Format for CountedBy {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        match node.scalar() {
            Some(text) if text.replace('-', "_").eq_ignore_ascii_case("client_ip") => Some(Self::ClientIp),
            None if matches!(node.value, Value::Map(_)) => {
                ByHeader::read(node, reader).map(|by| Self::Header(by.header))
            }
            _ => reader.expected(node, "what to count by", "`client_ip`, or `{header: NAME}`"),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([json!({"enum": ["client_ip"]}), ByHeader::schema(definitions)])
    }
}
