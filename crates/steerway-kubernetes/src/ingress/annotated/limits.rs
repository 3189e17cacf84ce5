//! The limits on a rule's clients, on their bodies, and on its attempts to reach the backend.

use std::time::Duration;

use steerway_model::{Origin, Policies, PolicyEntry};
use steerway_policy::Policy;
use steerway_policy::attempts::{IdempotentRetries, SilenceLimits};
use steerway_policy::body_limit::{BufferedBody, MaxRequestBody};
use steerway_policy::concurrency_limit::ConcurrencyLimit;
use steerway_policy::idle_timeout::IdleTimeout;
use steerway_policy::rate_limit::{ClientRate, RateLimits};
use steerway_policy::refusals::RateLimitStatus;
use steerway_policy::retry::{Retry, RetryOn};
use steerway_policy::timeout::Timeout;

use super::RuleBuilder;
use crate::nginx::access::Limits;
use crate::nginx::tuning::RetryConditions;

/// For the one of a pair of annotations that is left out.
const SILENCE: Duration = Duration::from_secs(60);
const TRIES: u32 = 3;

impl RuleBuilder<'_, '_> {
    /// All paths of an Ingress share the counts.
    pub(super) fn add_client_limits(&mut self) {
        let Limits { per_second, per_minute, burst_multiplier, in_progress, exempt } = &self.own.limits;
        let id = &self.claim.ingress.body.route_name;
        // nginx admits one request besides the burst.
        let rate = |(requests, seconds)| ClientRate {
            requests,
            per: Duration::from_secs(seconds),
            burst: requests * burst_multiplier + 1,
        };
        let rates: Vec<_> = [(*per_second, 1), (*per_minute, 60)]
            .into_iter()
            .filter(|&(requests, _)| requests > 0)
            .map(rate)
            .collect();
        if !rates.is_empty() {
            RateLimits::for_each_client(id, &rates, exempt.is_some()).attach(&mut self.policies);
            RateLimitStatus(self.config.rate_limit_status).attach(&mut self.policies);
        }
        if *in_progress > 0 {
            let status = self.config.concurrency_limit_status;
            ConcurrencyLimit { id: id.to_string(), requests: *in_progress, status }
                .attach(&mut self.policies);
        }
    }

    pub(super) fn add_body_limit(&mut self, is_grpc: bool) {
        let (own, config) = (&self.own.tuning, &self.config.tuning);
        // A stream of gRPC is no body of which a default could know the size.
        let limit = own.body_size.or(if is_grpc { None } else { config.body_size });
        match (limit, own.body_size) {
            (_, Some(0)) => {
                self.policies.insert(PolicyEntry::new(MaxRequestBody::KEY, None, Origin::Generated))
            }
            (None | Some(0), _) => {}
            (Some(bytes), _) => MaxRequestBody(bytes).attach(self.scope(own.body_size.is_some())),
        }
        if is_grpc || own.buffers_requests.or(config.buffers_requests) != Some(true) {
            return;
        }
        if limit.is_some_and(|bytes| (1..=BufferedBody::MAX_BYTES).contains(&bytes)) {
            BufferedBody.attach(&mut self.defaults);
        } else if own.buffers_requests.is_some() {
            let effect =
                "differs from ingress-nginx: a body is streamed, unless proxy-body-size is at most 16m";
            self.warn("AnnotationDiffers", "proxy-request-buffering", effect);
        }
    }

    /// A default gives way to a RoutePolicy or to one of Contour's annotations that is about the same.
    pub(super) fn add_attempts(&mut self, of_route_policy: &Policies) {
        let (own, config) = (&self.own.tuning, &self.config.tuning);
        let has = |keys: &[&str]| {
            let mut entries = self.policies.entries().iter().chain(of_route_policy.entries());
            entries.any(|entry| keys.contains(&entry.key))
        };
        let (has_timeout, has_retry) = (has(&[Timeout::KEY, IdleTimeout::KEY]), has(&[Retry::KEY]));
        let [read, send] =
            [own.read_timeout.or(config.read_timeout), own.send_timeout.or(config.send_timeout)];
        let is_annotated = own.read_timeout.or(own.send_timeout).is_some();
        let limits = SilenceLimits { read: read.unwrap_or(SILENCE), send: send.unwrap_or(SILENCE) };
        if is_annotated || (read.or(send).is_some() && !has_timeout) {
            limits.attach(&mut self.policies);
        }

        let is_annotated = own.retry_on.is_some() || own.tries.is_some() || own.retry_period.is_some();
        if !is_annotated && (has_retry || (config.retry_on.is_none() && config.tries.is_none())) {
            return;
        }
        let conditions = own
            .retry_on
            .as_ref()
            .or(config.retry_on.as_ref())
            .cloned()
            .unwrap_or_else(RetryConditions::usual);
        let mut attempts = if conditions.is_off { 1 } else { own.tries.or(config.tries).unwrap_or(TRIES) };
        if let Some(period) = own
            .retry_period
            .or(config.retry_period)
            .filter(|period| conditions.has_timeouts && !period.is_zero())
        {
            attempts =
                attempts.min(period.as_secs().div_ceil(limits.read.as_secs()).try_into().unwrap_or(u32::MAX));
        }
        let mut retry =
            Retry { attempts, codes: Vec::new(), timeout: None, backoff: Some(Duration::from_millis(1)) };
        let mut idempotent =
            IdempotentRetries { after_timeout: conditions.has_timeouts, statuses: conditions.statuses };
        if conditions.is_for_any_method || self.config.retries_any_method {
            retry.codes.push(RetryOn::HttpClass("reset"));
            retry.codes.extend(idempotent.statuses.drain(..).map(RetryOn::HttpStatus));
        }
        retry.attach(&mut self.policies);
        if attempts > 1 {
            idempotent.attach(&mut self.policies);
        }
    }
}
