//! The limit on the requests that one client address has in progress.
//!
//! Envoy has no such limit, and its worker threads share no Lua state. So each thread counts by itself, and starts
//! again from zero when the route table changes.

use serde::{Deserialize, Serialize};
use serde_json::json;
use steerway_model::Guard;

use super::exemptions::Exemptions;
use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::script::{self, Step};

pub(crate) const STEP: Step =
    Step { name: ConcurrencyLimit::KEY, source: include_str!("count.lua"), keys: &[ConcurrencyLimit::KEY] };

/// It spares the clients in `Exemptions::from_limits`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConcurrencyLimit {
    /// The routes that have one id share the count.
    pub id: String,
    pub requests: u32,
    pub status: u16,
}

impl Policy for ConcurrencyLimit {
    const KEY: &'static str = "concurrency_limit";
    const DESCRIPTION: &'static str = "How many requests one client address may have in progress.";
    const GUARD: Guard = Guard::Limit;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        format!("{} by client_ip (counted by each of Envoy's threads)", self.requests)
    }

    fn predict(&self, _: &SampleRequest<'_>) -> Option<Prediction> {
        Prediction::at(
            script::STAGE,
            Predicted::Depends,
            format!("a request over the limit gets {}", self.status),
        )
    }

    fn size(&self) -> usize {
        self.id.len()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { id, requests, status } = self;
        let settings = json!({"id": id, "requests": requests, "status": status.to_string(), "exempt_as": Exemptions::LIMITS});
        STEP.run(route, settings);
    }
}
