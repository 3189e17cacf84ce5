//! Limits that stand in the configuration of a rate limit service. Envoy only describes each request to it.

use std::time::Duration;

use envoy_types::pb::envoy::config::ratelimit::v3::RateLimitServiceConfig;
use envoy_types::pb::envoy::config::route::v3::rate_limit::action::{self, ActionSpecifier};
use envoy_types::pb::envoy::config::route::v3::{self as route, rate_limit::Action};
use envoy_types::pb::envoy::extensions::filters::http::ratelimit::v3 as api;
use envoy_types::pb::google::protobuf::BoolValue;
use serde::{Deserialize, Serialize};
use steerway_model::{ClusterRef, Guard, Name, Test, Traffic, UpstreamOverride};

use crate::envoy::{EnvoyRoute, ProxyView};
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage};
use crate::policy::{NoKey, Policy, size_of_parts};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::{duration, grpc_service, header_condition, http_status, uint};

/// Keeps the other rate limit filters from reading these descriptors.
const STAGE: u32 = 1;

static SLOT: FilterSlot =
    FilterSlot { name: "steerway.descriptor_rate_limit", stage: FilterStage::RateLimit, varies_by: &[] };

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DescriptorLimits {
    pub service: DescriptorService,
    /// None is empty. A request that lacks an entry of one is not counted by that one.
    pub descriptors: Vec<Vec<DescriptorEntry>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DescriptorService {
    pub name: Name,
    pub upstream: UpstreamOverride,
    /// Not empty.
    pub domain: String,
    pub timeout: Duration,
    pub fails_open: bool,
    /// Whether responses get `X-RateLimit-*` headers.
    pub reports_limits: bool,
    /// Whether a refused gRPC call gets RESOURCE_EXHAUSTED, and not UNAVAILABLE.
    pub is_resource_exhausted: bool,
}

/// Only the key of `Fixed` may be empty.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum DescriptorEntry {
    Fixed {
        key: String,
        value: String,
    },
    Header {
        name: String,
        key: String,
    },
    /// It is there if the tests of the headers all hold, or with `expects_match: false` if they do not.
    HeaderMatch {
        headers: Vec<(String, Test)>,
        expects_match: bool,
        value: String,
    },
    ClientIp,
}

impl Policy for DescriptorLimits {
    const KEY: &'static str = "global_rate_limit";
    const DESCRIPTION: &'static str = "Describes each request to a rate limit service, which has the limits.";
    const GUARD: Guard = Guard::Limit;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        format!("by {}, in the domain {}", self.service.name, self.service.domain)
    }

    fn predict(&self, _: &SampleRequest<'_>) -> Option<Prediction> {
        Prediction::at(SLOT.stage, Predicted::Depends, "a request over the limit gets 429")
    }

    fn is_empty(&self) -> bool {
        self.descriptors.is_empty()
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        vec![self.service.cluster()]
    }

    fn size(&self) -> usize {
        size_of_parts(self.descriptors.iter().flatten().map(|_| 0))
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { service, descriptors } = self;
        let proxy = route.proxy;
        let Some(action) = route.action() else { return };
        action.rate_limits.extend(descriptors.iter().map(|entries| route::RateLimit {
            stage: uint(STAGE),
            actions: entries.iter().map(DescriptorEntry::to_envoy).collect(),
            ..Default::default()
        }));
        route.use_instance(&SLOT, service, || FilterInstance::of(&service.filter(proxy)));
    }
}

impl DescriptorService {
    fn cluster(&self) -> ClusterRef<'_> {
        ClusterRef { service: &self.name, upstream: &self.upstream, traffic: Traffic::Requests }
    }

    fn filter(&self, proxy: &dyn ProxyView) -> api::RateLimit {
        use api::rate_limit::XRateLimitHeadersRfcVersion::{DraftVersion03, Off};

        let Self { name: _, upstream: _, domain, timeout, fails_open, reports_limits, is_resource_exhausted } =
            self;
        let grpc_service = Some(grpc_service(proxy.cluster_name(self.cluster())));
        api::RateLimit {
            domain: domain.clone(),
            stage: STAGE,
            rate_limit_service: Some(RateLimitServiceConfig { grpc_service, ..Default::default() }),
            timeout: duration(*timeout),
            failure_mode_deny: !fails_open,
            status_on_error: http_status(503),
            enable_x_ratelimit_headers: if *reports_limits { DraftVersion03 } else { Off }.into(),
            rate_limited_as_resource_exhausted: *is_resource_exhausted,
            ..Default::default()
        }
    }
}

impl DescriptorEntry {
    fn to_envoy(&self) -> Action {
        let specifier = match self.clone() {
            Self::Fixed { key, value } => ActionSpecifier::GenericKey(action::GenericKey {
                descriptor_key: key,
                descriptor_value: value,
                ..Default::default()
            }),
            Self::Header { name, key } => ActionSpecifier::RequestHeaders(action::RequestHeaders {
                header_name: name,
                descriptor_key: key,
                skip_if_absent: false,
            }),
            Self::HeaderMatch { headers, expects_match, value } => {
                ActionSpecifier::HeaderValueMatch(action::HeaderValueMatch {
                    descriptor_value: value,
                    expect_match: Some(BoolValue { value: expects_match }),
                    headers: headers.iter().map(|(name, test)| header_condition(name, test)).collect(),
                    ..Default::default()
                })
            }
            Self::ClientIp => ActionSpecifier::RemoteAddress(action::RemoteAddress {}),
        };
        Action { action_specifier: Some(specifier) }
    }
}
