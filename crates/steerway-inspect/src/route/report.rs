//! The answer of `steerway route` and `/v1/route`. A field is never changed, and the enums never grow.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use steerway_policy::{Predicted, Prediction};

use super::Ir;
use crate::describe::{self, AppliedPolicy};
use crate::rule::Rule;

/// More routes that did not match are only counted.
const MAX_SKIPPED: usize = 200;

/// Where a request goes, and why.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RouteReport {
    /// What is done with a request that passes the `checks`.
    pub action: RouteAction,
    /// For `forward`: each service with its percentage of the requests. What is missing to 100 has no valid backend.
    pub to: BTreeMap<String, f64>,
    /// For `forward`: the path and the query that the backend sees.
    pub path: Option<String>,
    /// For `forward`: the host that the backend sees.
    pub host: Option<String>,
    /// The HTTP status that the client gets where the request is not forwarded.
    pub status: Option<u16>,
    /// For `redirect`: the new URL.
    pub location: Option<String>,
    /// For `respond`: the body, unless the route has a guard, or an error page may replace it.
    pub body: Option<String>,
    /// For an `xds:///` target: the status of a call that is not forwarded.
    pub grpc_status: Option<String>,
    /// The outcome in one sentence.
    pub summary: String,
    pub proxy: Option<String>,
    pub listener: Option<ChosenListener>,
    /// The host or wildcard whose routes are tried. `*` stands for the hosts that no route names.
    pub virtual_host: Option<String>,
    /// The path that routes are matched against, if normalisation has changed it.
    pub normalized_path: Option<String>,
    /// The first 200 routes that were tried and did not match, in order. Where over 20 are for other hosts, none of those is listed.
    pub skipped: Vec<SkippedRoute>,
    /// How many routes did not match, listed or not.
    pub skipped_count: usize,
    pub route: Option<ChosenRoute>,
    pub backends: Vec<BackendShare>,
    /// The route's policies, with those that it inherits.
    pub policies: Vec<AppliedPolicy>,
    /// The policies that may answer the request themselves, in the order in which they see it.
    pub checks: Vec<Check>,
    /// What was assumed, and what was not evaluated.
    pub notes: Vec<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RouteAction {
    Forward,
    Redirect,
    Respond,
    #[default]
    None,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChosenListener {
    pub address: String,
    /// `http`, `https`, `tcp`, `tls`, `tls passthrough` or `udp`.
    pub protocol: String,
    /// The server name or wildcard of the filter chain, if it has one.
    pub server_name: Option<String>,
    /// A file and line, or an object.
    pub defined: String,
    /// The listener's own settings.
    pub policies: Vec<AppliedPolicy>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChosenRoute {
    /// A TCP or UDP listener's backends have none.
    pub name: Option<String>,
    pub matches: String,
    /// A file and line, or an object.
    pub defined: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkippedRoute {
    #[serde(flatten)]
    pub route: ChosenRoute,
    /// The first condition that the request does not meet.
    pub why: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BackendShare {
    pub service: String,
    pub percent: f64,
    /// How many of the service's endpoints get requests, or null if that is not known.
    pub endpoints: Option<usize>,
    /// The policies that the route sets for this backend alone.
    pub policies: Vec<AppliedPolicy>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    /// The policy's key.
    pub policy: String,
    pub verdict: Verdict,
    /// For `answers`: the HTTP status. There is none where a connection is closed.
    pub status: Option<u16>,
    pub why: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passes,
    Answers,
    Depends,
}

impl Check {
    pub(super) fn of((key, Prediction { outcome, why, stage: _ }): (&str, Prediction)) -> Self {
        let (verdict, status) = match outcome {
            Predicted::Passes => (Verdict::Passes, None),
            Predicted::Answers(status) => (Verdict::Answers, Some(status)),
            Predicted::Depends => (Verdict::Depends, None),
        };
        Self { policy: key.into(), verdict, status, why }
    }
}

impl ChosenRoute {
    fn of(rule: &Rule<'_>) -> Self {
        Self { name: rule.name.map(Into::into), matches: rule.matches(), defined: rule.origin.to_string() }
    }
}

impl RouteReport {
    pub(super) fn skip(&mut self, rule: &Rule<'_>, why: impl Into<String>) {
        self.skipped_count += 1;
        if self.skipped.len() < MAX_SKIPPED {
            self.skipped.push(SkippedRoute { route: ChosenRoute::of(rule), why: why.into() });
        }
    }

    pub(super) fn choose(&mut self, rule: &Rule<'_>) {
        self.route = Some(ChosenRoute::of(rule));
        self.policies = describe::policies(&rule.policies(), rule.origin);
    }

    /// `failure` is what a client gets from a service without endpoints.
    pub(super) fn forward(&mut self, ir: &Ir<'_>, rule: &Rule<'_>, failure: &str) {
        self.action = RouteAction::Forward;
        let shares = describe::shares(rule.backends());
        for (backend, percent) in shares.filter(|(backend, _)| backend.gets_traffic()) {
            let service = backend.service.to_string();
            let endpoints = (ir.served_endpoints)(&service);
            if endpoints == Some(0) {
                self.notes.push(format!("{service} has no endpoint to use, so {failure}"));
            }
            *self.to.entry(service.clone()).or_default() += percent;
            let policies = describe::policies(&backend.policies, rule.origin);
            self.backends.push(BackendShare { service, percent, endpoints, policies });
        }
    }

    /// Each place where something is defined.
    pub fn origins(&mut self) -> impl Iterator<Item = &mut String> {
        let routes = self.skipped.iter_mut().map(|skipped| &mut skipped.route).chain(&mut self.route);
        let (listener, of_listener) =
            self.listener.as_mut().map(|listener| (&mut listener.defined, &mut listener.policies)).unzip();
        let of_backends = self.backends.iter_mut().map(|backend| &mut backend.policies);
        let policies = of_listener.into_iter().chain([&mut self.policies]).chain(of_backends).flatten();
        (listener.into_iter().chain(routes.map(|route| &mut route.defined)))
            .chain(policies.flat_map(|policy| &mut policy.defined))
    }

    /// The check that is certain to answer the request, or to close the connection.
    pub(super) fn answering_check(&self) -> Option<&Check> {
        self.checks.iter().find(|check| check.verdict == Verdict::Answers)
    }
}
