//! Changes to the responses by which Envoy's filters refuse a request.

use serde_json::json;

use super::basic_auth::BasicAuth;
use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy};
use crate::script::Step;

pub(crate) const STEP: Step = Step {
    name: "refusals",
    source: include_str!("refusals.lua"),
    keys: &[RateLimitStatus::KEY, BasicAuth::KEY],
};

/// The status in place of 429. The limits of a route table share one filter, which has only one status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
