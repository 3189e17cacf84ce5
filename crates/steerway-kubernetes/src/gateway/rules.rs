//! The rules of one route, with their backends resolved. They are the same for each of its parents.

use std::time::Duration;

use steerway_model::config::TextFormat;
use steerway_model::config::formats::CookieName;
use steerway_model::{Action, Backend, MAX_DURATION, Match, Name, Origin, Policies, Route, UpstreamOverride};
use steerway_policy::Policy;
use steerway_policy::retry::{Retry, RetryOn};
use steerway_policy::sticky::Sticky;
use steerway_policy::timeout::Timeout;
use xxhash_rust::xxh3::xxh3_64;

use super::api::route::{BackendRef, MatchSpec, RouteRule, RouteSpec, SessionPersistence};
use super::api::{ApiKind, ApiObject, ObjectId, ObjectRef};
use super::backend_tls::BackendTlsPolicies;
use super::condition_reason::ConditionReason;
use super::matches::{self, Rank};
use super::policies::PolicyIndex;
use super::references::Grants;
use super::{filters, route_size};
use crate::object::ObjectKey;
use crate::reflector::Reflector;
use crate::service::KubeService;

/// The limit for all rules of a route, in plain routes. The CRDs allow 128 matches and 16 hosts.
const MAX_ROUTE_SIZE: usize = 5000;
const MAX_RETRIES: i64 = 100;

#[derive(Default)]
pub(super) struct ResolvedRules {
    /// For an HTTPRoute or GRPCRoute: one route for each match, without hosts.
    pub(super) routes: Vec<(Rank, Route)>,
    /// For a TLSRoute, TCPRoute or UDPRoute.
    pub(super) backends: Vec<Backend>,
    /// For those too: the policies that are attached to the route or to any of its rules.
    pub(super) policies: Policies,
    /// Every Service that the route names, whether it exists or not.
    pub(super) services: Vec<ObjectKey>,
    /// The services that have a BackendTLSPolicy, and that policy.
    pub(super) tls_policies: Vec<(Name, ObjectKey)>,
    pub(super) unresolved: Option<ConditionReason>,
    /// The first rule that is not valid.
    pub(super) invalid: Option<ConditionReason>,
    pub(super) has_valid_rule: bool,
}

#[derive(Clone, Copy)]
pub(super) struct BackendContext<'a> {
    pub(super) services: &'a Reflector<KubeService>,
    /// `None` where a backend in another namespace needs no grant.
    pub(super) grants: Option<&'a Grants>,
    pub(super) has_mesh: bool,
    pub(super) policies: &'a BackendTlsPolicies,
    pub(super) attached: &'a PolicyIndex,
}

struct RuleReader<'a> {
    route: &'a ObjectId,
    origin: Origin,
    context: BackendContext<'a>,
    /// In place of the policies of every rule.
    failure: Option<Policies>,
    rules: ResolvedRules,
    /// What is left of `MAX_ROUTE_SIZE`, for each host.
    size_budget: usize,
}

impl ResolvedRules {
    pub(super) fn new(route: &ApiObject<RouteSpec>, context: BackendContext<'_>) -> Self {
        let size_budget = MAX_ROUTE_SIZE / route.spec.hostnames.len().max(1);
        let mut reader = RuleReader {
            route: route.id(),
            origin: Origin::object(route.id()),
            context,
            failure: context.attached.misplaced_guard(route),
            rules: Self::default(),
            size_budget,
        };
        for (index, rule) in route.spec.rules.iter().enumerate() {
            match reader.rule(index, rule) {
                Ok(()) => reader.rules.has_valid_rule = true,
                Err(ConditionReason { reason, message }) => {
                    reader.rules.invalid.get_or_insert(ConditionReason {
                        reason,
                        message: format!("Dropped Rule {}: {message}", index + 1),
                    });
                }
            }
        }
        reader.rules.routes.shrink_to_fit();
        reader.rules
    }

    pub(super) fn rejection(&self) -> Option<&ConditionReason> {
        if self.has_valid_rule { None } else { self.invalid.as_ref() }
    }
}

impl RuleReader<'_> {
    /// Requests that match an invalid rule get 500. A wider rule must not take them, since the filter that failed
    /// may have been a guard.
    fn rule(&mut self, index: usize, rule: &RouteRule) -> Result<(), ConditionReason> {
        let decoded = rule.error.clone().map_or(Ok(rule), Err);
        if matches!(self.route.kind, ApiKind::TlsRoute | ApiKind::TcpRoute | ApiKind::UdpRoute) {
            self.rules.policies.inherit(&self.attached_to(rule));
            let backends = self.backends(&decoded?.backend_refs)?;
            self.rules.backends.extend(backends);
            return Ok(());
        }
        let ObjectId { kind, key } = self.route;
        let name = format!("{}/{key}/rule/{index}", kind.name().to_ascii_lowercase());
        let closed = Route::new(name.into(), self.origin.clone(), Match::default(), Action::FAIL_CLOSED);
        let (route, mut outcome) = match decoded.and_then(|rule| self.apply_rule(rule, closed.clone())) {
            Ok(route) => (route, Ok(())),
            Err(rejection) => (closed.clone(), Err(rejection)),
        };
        let may_guard = outcome.is_err() || route.policies.has_guard() || route.policies.failure().is_some();
        let everything = [MatchSpec::default()];
        for spec in if rule.matches.is_empty() { &everything[..] } else { &rule.matches } {
            match matches::read(spec) {
                Ok((rank, matches)) => self.rules.routes.push((rank, Route { matches, ..route.clone() })),
                Err(rejection) => {
                    outcome = outcome.and(Err(rejection));
                    let widest = matches::widest(spec).filter(|_| may_guard);
                    self.rules
                        .routes
                        .extend(widest.map(|(rank, matches)| (rank, Route { matches, ..closed.clone() })));
                }
            }
        }
        outcome
    }

    /// Gives `route` the rule's action and policies.
    fn apply_rule(&mut self, rule: &RouteRule, route: Route) -> Result<Route, ConditionReason> {
        let backends = self.backends(&rule.backend_refs)?;
        let (mut policies, redirect) = filters::read(&rule.filters, |reference| self.backend(reference))?;
        if let Some(spec) = &rule.session_persistence {
            sticky(spec, &route.name)?.attach(&mut policies);
        }
        let action = match redirect {
            Some(redirect) => Action::Redirect(redirect),
            // gRPC reads 503 as UNAVAILABLE.
            None if backends.iter().all(Backend::is_invalid) => {
                Action::respond(if self.route.kind == ApiKind::GrpcRoute { 503 } else { 500 })
            }
            None => Action::Forward(backends),
        };
        let (timeout, retry) = timeout_and_retry(rule)?;
        if let Some(timeout) = timeout {
            Timeout(timeout).attach(&mut policies);
        }
        if let Some(retry) = retry {
            retry.attach(&mut policies);
        }
        policies.inherit(&self.attached_to(rule));
        let route = Route { action, policies, ..route };
        self.size_budget = self.size_budget.checked_sub(route_size::of(&route) * rule.matches.len().max(1)).ok_or_else(|| {
            ConditionReason::unsupported("its filters are too large to be copied for so many matches and hosts; shorten them, or have fewer")
        })?;
        Ok(route)
    }

    /// The guards are enforced, so that the rule's own filters replace none.
    fn attached_to(&self, rule: &RouteRule) -> Policies {
        let attached = || self.context.attached.of_section(self.route, rule.name.as_deref());
        let mut policies = self.failure.clone().unwrap_or_else(attached);
        policies.enforce_guards();
        policies
    }

    /// Leaves out the backends of weight 0. An unresolved backend keeps its share of requests, which fail.
    fn backends(&mut self, all: &[BackendRef]) -> Result<Vec<Backend>, ConditionReason> {
        let mut backends = Vec::new();
        for reference in all {
            let backend = self.backend(&reference.to).unwrap_or_else(Backend::invalid);
            let policies = filters::read_for_backend(&reference.filters)?;
            backends.push(Backend { weight: reference.weight.unwrap_or(1), policies, ..backend });
        }
        backends.retain(|backend| backend.weight > 0);
        Ok(backends)
    }

    fn backend(&mut self, to: &ObjectRef) -> Option<Backend> {
        let upstream = if self.route.kind == ApiKind::GrpcRoute {
            UpstreamOverride::Grpc
        } else {
            UpstreamOverride::None
        };
        match self.service(to) {
            Ok(service) => Some(Backend { upstream, ..Backend::new(service, 1) }),
            Err(rejection) => {
                self.rules.unresolved.get_or_insert(rejection);
                None
            }
        }
    }

    fn service(&mut self, to: &ObjectRef) -> Result<Name, ConditionReason> {
        if !to.is("", "Service") {
            return Err(ConditionReason::new(
                "InvalidKind",
                format!("a backend cannot be a {}; use a Service", to.group_kind()),
            ));
        }
        let key = to.key(&self.route.key);
        self.context.grants.map_or(Ok(()), |grants| grants.check(self.route, "Service", &key))?;
        self.rules.services.push(key.clone());
        let missing =
            |what: &str| ConditionReason::new("BackendNotFound", format!("the Service {key} {what}"));
        let service = self.context.services.get(&key).ok_or_else(|| missing("does not exist"))?;
        if service.body.is_external_name {
            return Err(ConditionReason::new(
                "InvalidKind",
                format!("the Service {key} is an ExternalName, which could lead anywhere without a grant"),
            ));
        }
        let (ports, protocol) = match self.route.kind {
            ApiKind::UdpRoute => (&service.body.udp_ports, "UDP"),
            _ => (&service.body.ports, "TCP"),
        };
        let port = ports.iter().find(|port| Some(port.number) == to.port);
        let port =
            port.ok_or_else(|| missing(&format!("has no {protocol} port {}", to.port.unwrap_or_default())))?;
        let name = port.service_name(&key);
        if !matches!(self.route.kind, ApiKind::TcpRoute | ApiKind::UdpRoute)
            && let Some((policy_key, policy)) = self.context.policies.of(&key, &port.name)
        {
            if let Err(rejection) = &policy.tls {
                let message = format!(
                    "the BackendTLSPolicy {policy_key} of the Service {key} is not valid: {}",
                    rejection.message
                );
                return Err(ConditionReason::new("UnsupportedProtocol", message));
            }
            self.rules.tls_policies.push((name.clone(), policy_key.clone()));
        }
        Ok(name)
    }
}

fn duration(text: Option<&String>) -> Result<Option<Duration>, ConditionReason> {
    let parse = |text: &String| {
        humantime::parse_duration(text)
            .or(Err(ConditionReason::unsupported(format!("`{text}` is not a duration"))))
    };
    Ok(text.map(parse).transpose()?.map(|duration| duration.min(MAX_DURATION)))
}

/// Without a name, each rule has a cookie of its own, as Gateway API asks.
fn sticky(spec: &SessionPersistence, rule: &str) -> Result<Sticky, ConditionReason> {
    if spec.kind.as_deref().is_some_and(|kind| kind != "Cookie") {
        return Err(ConditionReason::unsupported(
            "sessionPersistence is supported with the type Cookie only",
        ));
    }
    let cookie = match &spec.session_name {
        Some(name) => CookieName::parse(name)
            .map_err(|error| ConditionReason::unsupported(format!("its sessionName: {error}")))?,
        None => format!("steerway-{:08x}", xxh3_64(rule.as_bytes()) as u32),
    };
    let is_permanent = spec.cookie_config.lifetime_type.as_deref() == Some("Permanent");
    Ok(Sticky { cookie, max_age: duration(spec.absolute_timeout.as_ref())?.filter(|_| is_permanent) })
}

/// The timeout of the whole request, and the retry policy. A timeout of zero is no limit.
fn timeout_and_retry(rule: &RouteRule) -> Result<(Option<Duration>, Option<Retry>), ConditionReason> {
    let request = duration(rule.timeouts.request.as_ref())?;
    let per_try = duration(rule.timeouts.backend_request.as_ref())?;
    let Some(spec) = &rule.retry else {
        // Envoy's per-try timeout ends with the response's headers, but `backendRequest` must cover the body.
        return Ok((per_try.filter(|per_try| !per_try.is_zero()).or(request).or(per_try), None));
    };
    let retry = Retry {
        attempts: spec.attempts.unwrap_or(1).clamp(0, MAX_RETRIES) as u32 + 1,
        codes: spec
            .codes
            .iter()
            .copied()
            .map(RetryOn::HttpStatus)
            .chain([RetryOn::HttpClass("reset")])
            .collect(),
        timeout: per_try.filter(|per_try| !per_try.is_zero()),
        backoff: duration(spec.backoff.as_ref())?.filter(|backoff| !backoff.is_zero()),
    };
    // Without a `request` timeout, allow time for every attempt and the longest backoff between them.
    let longest_wait = retry.backoff.unwrap_or(Duration::from_millis(25)) * 10;
    let for_all_attempts = per_try.map(|per_try| {
        if per_try.is_zero() { per_try } else { MAX_DURATION.min((per_try + longest_wait) * retry.attempts) }
    });
    Ok((request.or(for_all_attempts), Some(retry)))
}
