//! The limits that a rate limit service counts. Each request carries its limit, so the service needs no copy of it.

use std::time::Duration;

use envoy_types::pb::envoy::config::ratelimit::v3::RateLimitServiceConfig;
use envoy_types::pb::envoy::config::route::v3::rate_limit::action::{ActionSpecifier, GenericKey};
use envoy_types::pb::envoy::config::route::v3::rate_limit::r#override::{
    OverrideSpecifier, RateLimitOverride,
};
use envoy_types::pb::envoy::config::route::v3::{self as route, rate_limit::Override};
use envoy_types::pb::envoy::extensions::filters::http::ratelimit::v3 as api;
use envoy_types::pb::envoy::r#type::v3::RateLimitUnit;

use super::{LimitService, RateLimit, RateLimits};
use crate::envoy::{EnvoyRoute, ProxyView};
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage, Variation};
use crate::matcher::{refuse, run};
use crate::proto::{grpc_service, http_status, literal, seconds};

const TOO_OLD: &str = "this route's rate limit is counted by a service, which needs Envoy 1.40 or later";

/// The slot after authentication, and the one before it.
static SLOTS: [FilterSlot; 2] = [
    FilterSlot {
        name: "steerway.global_rate_limit",
        stage: FilterStage::RateLimit,
        varies_by: &[Variation::LimitOverride],
    },
    FilterSlot {
        name: "steerway.global_client_rate_limit",
        stage: FilterStage::ClientRateLimit,
        varies_by: &[Variation::LimitOverride],
    },
];

pub(super) fn filters() -> [ChainFilter; 2] {
    SLOTS.each_ref().map(ChainFilter::Slot)
}

pub(super) fn unit(per: Duration) -> Option<RateLimitUnit> {
    match per.as_secs() {
        1 => Some(RateLimitUnit::Second),
        60 => Some(RateLimitUnit::Minute),
        3600 => Some(RateLimitUnit::Hour),
        86_400 => Some(RateLimitUnit::Day),
        _ => None,
    }
}

pub(super) fn apply_to_route(limits: &RateLimits, route: &mut EnvoyRoute<'_>) {
    let Some(service) = limits.services().next().filter(|_| !route.ir.backends().is_empty()) else { return };
    let proxy = route.proxy;
    for (stage, slot) in SLOTS.iter().enumerate() {
        let is_here =
            |limit: &&RateLimit| limit.service.is_some() && usize::from(limit.by.is_early()) == stage;
        let here: Vec<_> = limits.0.iter().filter(is_here).collect();
        if !here.is_empty() {
            route.use_instance(slot, &here, || {
                let action = run(&filter(service, &here, proxy));
                // An older Envoy would send no limit, and the service would admit everything.
                FilterInstance::varying(move |node| {
                    if node.has_limit_override { action.clone() } else { refuse(TOO_OLD) }
                })
            });
        }
    }
}

fn filter(service: &LimitService, limits: &[&RateLimit], proxy: &dyn ProxyView) -> api::RateLimit {
    let rules = |RateLimit { id, requests, per, by, service: _, leeway: _ }: &RateLimit| {
        let descriptor_value = literal(&format!("{} {id}", proxy.proxy_name()));
        let name = GenericKey { descriptor_key: "limit".into(), descriptor_value, ..Default::default() };
        let limit =
            RateLimitOverride { requests_per_unit: *requests, unit: unit(*per).unwrap_or_default().into() };
        let limit = Some(Override { override_specifier: Some(OverrideSpecifier::RateLimit(limit)) });
        by.rules(&ActionSpecifier::GenericKey(name))
            .into_iter()
            .map(move |rule| route::RateLimit { limit: limit.clone(), ..rule })
    };
    let grpc_service = Some(grpc_service(proxy.cluster_name(service.cluster())));
    api::RateLimit {
        domain: service.domain.to_string(),
        rate_limit_service: Some(RateLimitServiceConfig { grpc_service, ..Default::default() }),
        rate_limits: limits.iter().copied().flat_map(rules).collect(),
        timeout: seconds(2),
        failure_mode_deny: true,
        status_on_error: http_status(503),
        rate_limited_as_resource_exhausted: true,
        ..Default::default()
    }
}
