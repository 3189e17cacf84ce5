//! The limits that each Envoy counts by itself.
//!
//! Their token buckets belong to the route table, and a route names its own in its metadata. In a route they would be
//! copied for each virtual host, and in a listener for each server name, so a client could multiply its limit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::RouteConfiguration;
use envoy_types::pb::envoy::config::route::v3::rate_limit::action::{
    ActionSpecifier, MetaData, meta_data::Source,
};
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
use crate::filters::{ChainFilter, FilterStage};
use crate::policy::Policy;
use crate::proto::{any, duration, per_million, seconds, uint};

/// The filter after authentication, and the one before it.
const FILTERS: [&str; 2] = ["steerway.rate_limit", "steerway.client_rate_limit"];
/// How many header values, and how many addresses, one limit keeps a count for. The least recently seen is dropped.
const MAX_TRACKED: [u32; 2] = [10_000, 100_000];

pub(super) fn filters() -> [ChainFilter; 2] {
    let unused = LocalRateLimit { stat_prefix: "unused".into(), ..Default::default() };
    [(FilterStage::RateLimit, FILTERS[0]), (FilterStage::ClientRateLimit, FILTERS[1])]
        .map(|(stage, name)| ChainFilter::disabled(stage, name, &unused))
}

/// Each with the key under which the route's metadata names it.
fn local_limits(limits: &RateLimits) -> impl Iterator<Item = (String, &RateLimit)> {
    limits.0.iter().enumerate().filter(|(_, limit)| limit.service.is_none()).map(
        |(index, limit)| match &limit.by {
            _ if limit.has_exemptions() => (format!("{index}/exempt"), limit),
            CountedBy::Header(name) => (format!("{index} {name}"), limit),
            CountedBy::ClientIp | CountedBy::Nothing => (index.to_string(), limit),
        },
    )
}

pub(super) fn apply_to_route(limits: &RateLimits, route: &mut EnvoyRoute<'_>) {
    for (key, limit) in local_limits(limits) {
        let filter = FILTERS[usize::from(limit.by.is_early())];
        route.enable_filter(filter);
        route.set_metadata(filter, &key, Kind::StringValue(limit.id.clone()));
    }
}

pub(super) fn apply_to_table(routes: &[Arc<Route>], table: &mut RouteConfiguration) {
    for (stage, filter) in FILTERS.into_iter().enumerate() {
        let all = routes.iter().filter_map(|route| RateLimits::get(&route.policies)).flat_map(local_limits);
        let mut keys = BTreeSet::new();
        let mut by_id = BTreeMap::new();
        for (key, limit) in all.filter(|(_, limit)| usize::from(limit.by.is_early()) == stage) {
            keys.insert((key, &limit.by, limit.has_exemptions()));
            by_id.insert(&limit.id, limit);
        }
        if by_id.is_empty() {
            continue;
        }
        let config = LocalRateLimit {
            stat_prefix: filter.replace('.', "_"),
            filter_enabled: per_million(1_000_000),
            filter_enforced: per_million(1_000_000),
            rate_limits: keys
                .into_iter()
                .flat_map(|(key, by, has_exemptions)| {
                    let rules = by.rules(&from_metadata(filter, key)).into_iter();
                    rules
                        .map(move |rule| if has_exemptions { per_client::with_exemption(rule) } else { rule })
                })
                .collect(),
            descriptors: by_id.into_values().flat_map(descriptors).collect(),
            max_dynamic_descriptors: uint(MAX_TRACKED[stage]),
            // For the requests that match no descriptor, which happens while VHDS has yet to bring the new hosts.
            token_bucket: Some(TokenBucket {
                max_tokens: u32::MAX,
                tokens_per_fill: uint(u32::MAX),
                fill_interval: seconds(1),
            }),
            always_consume_default_token_bucket: Some(BoolValue { value: false }),
            rate_limited_as_resource_exhausted: true,
            ..Default::default()
        };
        table.typed_per_filter_config.insert(filter.into(), any(&config));
    }
}

fn from_metadata(filter: &str, key: String) -> ActionSpecifier {
    let path =
        vec![metadata_key::PathSegment { segment: Some(metadata_key::path_segment::Segment::Key(key)) }];
    ActionSpecifier::Metadata(MetaData {
        descriptor_key: "limit".into(),
        metadata_key: Some(MetadataKey { key: filter.into(), path }),
        source: Source::RouteEntry.into(),
        ..Default::default()
    })
}

/// An entry without a value gives each value a bucket of its own.
fn descriptors(limit: &RateLimit) -> Vec<LocalRateLimitDescriptor> {
    let RateLimit { id, requests, per, by, service: _, leeway } = limit;
    let entry = |(key, value): (&str, &str)| Entry { key: key.into(), value: value.into() };
    let descriptor = |second: Option<(&str, &str)>| LocalRateLimitDescriptor {
        entries: [("limit", &**id)].into_iter().chain(second).map(entry).collect(),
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
