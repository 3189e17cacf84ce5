//! The limits that each Envoy counts by itself.
//!
//! Their token buckets belong to the route table, and a route names its own in its metadata. In a route they would be
//! copied for each virtual host, and in a listener for each server name, so a client could multiply its limit.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::rate_limit::action::{
    ActionSpecifier, MetaData, meta_data::Source,
};
use envoy_types::pb::envoy::config::route::v3::{self as api, RouteConfiguration};
use envoy_types::pb::envoy::extensions::common::ratelimit::v3::{
    LocalRateLimitDescriptor, rate_limit_descriptor::Entry,
};
use envoy_types::pb::envoy::extensions::filters::http::local_ratelimit::v3::LocalRateLimit;
use envoy_types::pb::envoy::r#type::metadata::v3::{MetadataKey, metadata_key};
use envoy_types::pb::envoy::r#type::v3::TokenBucket;
use envoy_types::pb::google::protobuf::{BoolValue, value::Kind};
use steerway_model::Route;

use super::{CountedBy, NO_HEADER, RateLimit, RateLimits, per_client};
use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterStage, fingerprint};
use crate::policy::Policy;
use crate::proto::{any, duration, per_million, seconds, uint};

/// The filter after authentication, and the one before it.
const FILTERS: [&str; 2] = ["steerway.rate_limit", "steerway.client_rate_limit"];
/// How many header values, and how many addresses, one limit keeps a count for. The least recently seen is dropped.
const MAX_TRACKED: [u32; 2] = [10_000, 100_000];
/// In the metadata of each route that has a limit, and the key of the descriptor of those that have none.
const HAS_LIMIT: &str = "has_limit";

pub(super) fn filters() -> [ChainFilter; 2] {
    let unused = LocalRateLimit { stat_prefix: "unused".into(), ..Default::default() };
    [(FilterStage::RateLimit, FILTERS[0]), (FilterStage::ClientRateLimit, FILTERS[1])]
        .map(|(stage, name)| ChainFilter::disabled(stage, name, &unused))
}

/// Each with the key under which the route's metadata names it. Envoy asks no rate limit service for a route without
/// a backend, so there it counts all limits itself.
fn local_limits(route: &Route) -> impl Iterator<Item = (String, &RateLimit)> {
    let limits = RateLimits::get(&route.policies).into_iter().flat_map(|limits| &limits.0);
    limits.enumerate().filter(|(_, limit)| limit.service.is_none() || route.backends().is_empty()).map(
        |(index, limit)| match &limit.by {
            _ if limit.has_exemptions() => (format!("{index}/exempt"), limit),
            CountedBy::Header(name) => (format!("{index} {name}"), limit),
            CountedBy::ClientIp | CountedBy::Nothing => (index.to_string(), limit),
        },
    )
}

pub(super) fn apply_to_route(route: &mut EnvoyRoute<'_>) {
    for (key, limit) in local_limits(route.ir) {
        let filter = FILTERS[usize::from(limit.by.is_early())];
        route.enable_filter(filter);
        route.set_metadata(filter, &key, Kind::StringValue(bucket_name(limit)));
        route.set_metadata(filter, HAS_LIMIT, Kind::StringValue("yes".into()));
    }
}

/// An id may pass to another route, and Envoy may still run the old one.
fn bucket_name(limit: &RateLimit) -> String {
    format!("{} {}", limit.id, fingerprint(limit))
}

pub(super) fn apply_to_table(routes: &[Arc<Route>], table: &mut RouteConfiguration) {
    for (stage, filter) in FILTERS.into_iter().enumerate() {
        let all = routes.iter().flat_map(|route| local_limits(route));
        let mut keys = BTreeSet::new();
        let mut limits = HashSet::new();
        for (key, limit) in all.filter(|(_, limit)| usize::from(limit.by.is_early()) == stage) {
            keys.insert((key, &limit.by, limit.has_exemptions()));
            limits.insert(limit);
        }
        if limits.is_empty() {
            continue;
        }
        let by_name: BTreeMap<_, _> = limits.into_iter().map(|limit| (bucket_name(limit), limit)).collect();
        let (rule_of_others, bucket_of_others) = without_limit(filter);
        let config = LocalRateLimit {
            stat_prefix: filter.replace('.', "_"),
            filter_enabled: per_million(1_000_000),
            filter_enforced: per_million(1_000_000),
            rate_limits: keys
                .into_iter()
                .flat_map(|(key, by, has_exemptions)| {
                    let rules = by.rules(&ActionSpecifier::Metadata(from_metadata(filter, key))).into_iter();
                    rules
                        .map(move |rule| if has_exemptions { per_client::with_exemption(rule) } else { rule })
                })
                .chain([rule_of_others])
                .collect(),
            descriptors: (by_name.iter().flat_map(|(name, limit)| descriptors(name, limit)))
                .chain([bucket_of_others])
                .collect(),
            max_dynamic_descriptors: uint(MAX_TRACKED[stage]),
            // Refuses the requests of an old route whose limit the table no longer has. Envoy 1.36 needs one token.
            token_bucket: Some(TokenBucket {
                max_tokens: 1,
                tokens_per_fill: uint(1),
                fill_interval: seconds(86_400),
            }),
            always_consume_default_token_bucket: Some(BoolValue { value: false }),
            rate_limited_as_resource_exhausted: true,
            ..Default::default()
        };
        table.typed_per_filter_config.insert(filter.into(), any(&config));
    }
}

/// The first limit of a table turns the filter on for every route, until VHDS brings the hosts that turn it off.
fn without_limit(filter: &str) -> (api::RateLimit, LocalRateLimitDescriptor) {
    let action = MetaData {
        descriptor_key: HAS_LIMIT.into(),
        default_value: "no".into(),
        ..from_metadata(filter, HAS_LIMIT.into())
    };
    let actions = vec![api::rate_limit::Action { action_specifier: Some(ActionSpecifier::Metadata(action)) }];
    let descriptor = LocalRateLimitDescriptor {
        entries: vec![Entry { key: HAS_LIMIT.into(), value: "no".into() }],
        token_bucket: per_client::unlimited(),
        ..Default::default()
    };
    (api::RateLimit { actions, ..Default::default() }, descriptor)
}

fn from_metadata(filter: &str, key: String) -> MetaData {
    let path =
        vec![metadata_key::PathSegment { segment: Some(metadata_key::path_segment::Segment::Key(key)) }];
    MetaData {
        descriptor_key: "limit".into(),
        metadata_key: Some(MetadataKey { key: filter.into(), path }),
        source: Source::RouteEntry.into(),
        ..Default::default()
    }
}

/// An entry without a value gives each value a bucket of its own.
fn descriptors(name: &str, limit: &RateLimit) -> Vec<LocalRateLimitDescriptor> {
    let RateLimit { id: _, requests, per, by, service: _, leeway } = limit;
    let entry = |(key, value): (&str, &str)| Entry { key: key.into(), value: value.into() };
    let descriptor = |second: Option<(&str, &str)>| LocalRateLimitDescriptor {
        entries: [("limit", name)].into_iter().chain(second).map(entry).collect(),
        token_bucket: Some(TokenBucket {
            max_tokens: leeway.map_or(*requests, |leeway| leeway.burst),
            tokens_per_fill: uint(*requests),
            fill_interval: duration(*per),
        }),
        ..Default::default()
    };
    match by {
        CountedBy::Nothing => vec![descriptor(None)],
        CountedBy::ClientIp if limit.has_exemptions() => {
            per_client::by_exemption(&descriptor(Some(("remote_address", ""))))
        }
        CountedBy::ClientIp => vec![descriptor(Some(("remote_address", "")))],
        CountedBy::Header(_) => {
            vec![descriptor(Some(("header", ""))), descriptor(Some(("header_match", NO_HEADER)))]
        }
    }
}
