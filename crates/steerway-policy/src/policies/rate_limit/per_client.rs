//! Limits for each client address that allow a burst, and may spare the clients in `Exemptions::from_limits`.

use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::rate_limit::action::{ActionSpecifier, MetaData};
use envoy_types::pb::envoy::config::route::v3::{self as api, rate_limit::Action};
use envoy_types::pb::envoy::extensions::common::ratelimit::v3::{
    LocalRateLimitDescriptor, rate_limit_descriptor::Entry,
};
use envoy_types::pb::envoy::r#type::metadata::v3::{MetadataKey, metadata_key};
use envoy_types::pb::envoy::r#type::v3::TokenBucket;
use serde::{Deserialize, Serialize};

use super::{CountedBy, RateLimit, RateLimits};
use crate::policies::exemptions::{Exemptions, METADATA_FILTER, METADATA_KEY};
use crate::proto::{seconds, uint};

const DESCRIPTOR_KEY: &str = "exempt_from";
const NOTHING: &str = "nothing";
/// More requests in a second than any Envoy serves.
const UNLIMITED: u32 = 1_000_000_000;

#[derive(Debug, Clone, Copy)]
pub struct ClientRate {
    /// At least one.
    pub requests: u32,
    /// In whole seconds.
    pub per: Duration,
    /// How many may come at once. At least one.
    pub burst: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Leeway {
    pub(super) burst: u32,
    has_exemptions: bool,
}

impl RateLimits {
    /// The routes of one `owner` share the counts.
    pub fn for_each_client(owner: &str, rates: &[ClientRate], has_exemptions: bool) -> Self {
        let limit = |&ClientRate { requests, per, burst }: &ClientRate| RateLimit {
            id: format!("{owner}#{}s", per.as_secs()),
            requests,
            per,
            by: CountedBy::ClientIp,
            service: None,
            leeway: Some(Leeway { burst, has_exemptions }),
        };
        Self(rates.iter().map(limit).collect())
    }

    /// Like `for_each_client`, with one count for all clients.
    pub fn for_all_clients(owner: &str, rate: ClientRate) -> Self {
        let limits = Self::for_each_client(owner, &[rate], false).0;
        Self(limits.into_iter().map(|limit| RateLimit { by: CountedBy::Nothing, ..limit }).collect())
    }
}

impl RateLimit {
    pub(super) fn has_exemptions(&self) -> bool {
        self.leeway.is_some_and(|leeway| leeway.has_exemptions)
    }
}

/// Adds to a request's descriptor what its client is exempt from.
pub(super) fn with_exemption(mut rule: api::RateLimit) -> api::RateLimit {
    let segment = Some(metadata_key::path_segment::Segment::Key(METADATA_KEY.into()));
    let key = MetadataKey { key: METADATA_FILTER.into(), path: vec![metadata_key::PathSegment { segment }] };
    let exemption = MetaData {
        descriptor_key: DESCRIPTOR_KEY.into(),
        metadata_key: Some(key),
        default_value: NOTHING.into(),
        ..Default::default()
    };
    rule.actions.push(Action { action_specifier: Some(ActionSpecifier::Metadata(exemption)) });
    rule
}

pub(super) fn unlimited() -> Option<TokenBucket> {
    Some(TokenBucket { max_tokens: UNLIMITED, tokens_per_fill: uint(UNLIMITED), fill_interval: seconds(1) })
}

/// Exempt clients need a bucket too, since a request that matches none takes from the filter's default.
pub(super) fn by_exemption(limit: &LocalRateLimitDescriptor) -> Vec<LocalRateLimitDescriptor> {
    let buckets = [
        (NOTHING, limit.token_bucket),
        (Exemptions::AUTHENTICATION, limit.token_bucket),
        (Exemptions::LIMITS, unlimited()),
        (Exemptions::ALL, unlimited()),
    ];
    let descriptor = |(exemption, token_bucket): (&str, _)| {
        let mut descriptor = LocalRateLimitDescriptor { token_bucket, ..limit.clone() };
        descriptor.entries.push(Entry { key: DESCRIPTOR_KEY.into(), value: exemption.into() });
        descriptor
    };
    buckets.map(descriptor).into()
}
