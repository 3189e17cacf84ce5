//! The limit on a backend's silence, and the retries that only a request without side effects gets.

use std::time::Duration;

use envoy_types::pb::envoy::extensions::filters::http::lua::v3::{LuaPerRoute, lua_per_route};
use serde::{Deserialize, Serialize};
use serde_json::json;
use steerway_model::MAX_DURATION;

use super::idle_timeout::IdleTimeout;
use super::retry::{ATTEMPT_FILTER, Retry};
use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, listed};
use crate::proto::duration;
use crate::script::Step;

/// Lets the last attempt time out before the whole request does.
const MARGIN: Duration = Duration::from_secs(1);

pub(crate) const STEP: Step = Step {
    name: IdempotentRetries::KEY,
    source: include_str!("retries.lua"),
    keys: &[IdempotentRetries::KEY],
};

/// It replaces the default wait of 15 s for a response's headers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SilenceLimits {
    /// For each attempt, once the request has been sent.
    pub read: Duration,
    /// While the request is being sent. Envoy has one timer for the whole stream, so it waits at least as long as
    /// all attempts may.
    pub send: Duration,
}

impl Policy for SilenceLimits {
    const KEY: &'static str = "silence_limits";
    const DESCRIPTION: &'static str = "How long a backend may send nothing, or take nothing.";
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        let [read, send] = [self.read, self.send].map(humantime::format_duration);
        format!("{read} to read, {send} to send")
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let policies = &route.ir.policies;
        let retry = Retry::get(policies);
        let repeats = IdempotentRetries::get(policies).is_some_and(|retries| retries.after_timeout);
        let attempts = if repeats { retry.map_or(1, |retry| retry.attempts) } else { 1 };
        let has_idle_timeout = IdleTimeout::get(policies).is_some();
        let Some(action) = route.action() else { return };
        let policy = action.retry_policy.get_or_insert_default();
        policy.per_try_timeout = retry.and_then(|retry| retry.timeout).and_then(duration);
        policy.per_try_idle_timeout = duration(self.read);
        if !has_idle_timeout {
            action.idle_timeout = duration(self.send.max(self.read * attempts + MARGIN).min(MAX_DURATION));
        }
    }
}

/// More conditions for the route's `retry`. They do not hold for POST, PATCH and LOCK.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdempotentRetries {
    /// For the methods that are retried after a reset.
    pub after_timeout: bool,
    pub statuses: Vec<u32>,
}

impl Policy for IdempotentRetries {
    const KEY: &'static str = "idempotent_retries";
    const DESCRIPTION: &'static str = "What else to retry, for a request that may be sent twice.";
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        let timeout = self.after_timeout.then(|| "a timeout".to_owned());
        format!("after {}", listed(timeout.into_iter().chain(self.statuses.iter().map(u32::to_string))))
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Some(action) = route.action() else { return };
        action.retry_policy.get_or_insert_default().retriable_status_codes.extend(&self.statuses);
        if self.after_timeout {
            let r#override = Some(lua_per_route::Override::Disabled(true));
            route.configure_filter(ATTEMPT_FILTER, &LuaPerRoute { r#override, ..Default::default() });
        }
        if !self.statuses.is_empty() {
            STEP.run(route, json!({"condition": "retriable-status-codes"}));
        }
    }
}
