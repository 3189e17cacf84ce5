//! Changes to the responses by which Envoy's filters refuse a request.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::basic_auth::BasicAuth;
use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, listed, size_of_parts};
use crate::script::Step;

pub(crate) const STEP: Step = Step {
    name: "refusals",
    source: include_str!("refusals.lua"),
    keys: &[RateLimitStatus::KEY, RateLimitHeaders::KEY, BasicAuth::KEY],
};

/// The status in place of 429. The limits of a route table share one filter, which has only one status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RateLimitStatus(pub u16);

impl Policy for RateLimitStatus {
    const KEY: &'static str = "rate_limit_status";
    const DESCRIPTION: &'static str = "The status of a request that is over a rate limit.";
    const NEEDS_BACKEND: bool = false;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        format!("{} in place of 429", self.0)
    }

    fn is_empty(&self) -> bool {
        self.0 == 429
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        STEP.run(route, json!({"limit_status": self.0.to_string()}));
    }
}

/// Valid names and values, for the response to a request that is over a rate limit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RateLimitHeaders(pub Vec<(String, String)>);

impl Policy for RateLimitHeaders {
    const KEY: &'static str = "rate_limit_headers";
    const DESCRIPTION: &'static str = "The headers of the response to a request that is over a rate limit.";
    const NEEDS_BACKEND: bool = false;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        listed(self.0.iter().map(|(name, _)| name))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn size(&self) -> usize {
        size_of_parts(self.0.iter().map(|(name, value)| name.len() + value.len()))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        STEP.run(route, json!({"limit_headers": self.0}));
    }
}
