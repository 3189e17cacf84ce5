//! The rules of one route, with their backends resolved. They are the same for each of its parents.

use std::time::Duration;

use super::api::route::{BackendRef, MatchSpec, RouteSpec, Rule};
use super::api::{ApiKind, Held, Id, Reference};
use super::matches::{self, Rank};
use super::policies::Policies;
use super::references::Grants;
use super::refusal::Refusal;
use super::{bulk, filters};
use crate::mirror::Mirror;
use crate::object::Key;
use crate::service::{self, Service};
use steerway_model::{Action, Backend, MAX_DURATION, Match, Name, Origin, Route, UpstreamOverride};
use steerway_policy::Policy;
use steerway_policy::retry::{Retry, RetryOn};
use steerway_policy::timeout::Timeout;

/// For all rules of a route, in plain routes. The CRDs allow 128 matches and 16 hosts.
const MAX_BULK: usize = 5000;
const MAX_RETRIES: i64 = 100;

#[derive(Default)]
pub(super) struct Rules {
    /// For HTTP and gRPC, one for each match, without hosts.
    pub(super) routes: Vec<(Rank, Route)>,
    /// For TLS and TCP.
    pub(super) targets: Vec<Backend>,
    /// Every Service that it names, whether it exists or not.
    pub(super) services: Vec<Key>,
    /// The services that have a BackendTLSPolicy, and that policy.
    pub(super) secured: Vec<(Name, Key)>,
    pub(super) unresolved: Option<Refusal>,
    /// The first rule that is not valid.
    pub(super) invalid: Option<Refusal>,
    pub(super) has_valid_rule: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Backends<'a> {
    pub(super) services: &'a Mirror<Service>,
    pub(super) grants: &'a Grants,
    pub(super) policies: &'a Policies,
}

struct Reader<'a> {
    route: &'a Id,
    origin: Origin,
    backends: Backends<'a>,
    rules: Rules,
    /// What is left of `MAX_BULK`, for each host.
    room: usize,
}

impl Rules {
    pub(super) fn new(route: &Held<RouteSpec>, backends: Backends<'_>) -> Self {
        let room = MAX_BULK / route.spec.hostnames.len().max(1);
        let mut reader = Reader {
            route: route.id(),
            origin: Origin::object(route.id()),
            backends,
            rules: Self::default(),
            room,
        };
        for (index, rule) in route.spec.rules.iter().enumerate() {
            match reader.rule(index, rule) {
                Ok(()) => reader.rules.has_valid_rule = true,
                Err(Refusal { reason, message }) => {
                    reader.rules.invalid.get_or_insert(Refusal {
                        reason,
                        message: format!("Dropped Rule {}: {message}", index + 1),
                    });
                }
            }
        }
        reader.rules
    }

    pub(super) fn refusal(&self) -> Option<&Refusal> {
        self.invalid.as_ref().filter(|_| !self.has_valid_rule)
    }
}

impl Reader<'_> {
    /// What a rule that cannot be followed matches gets 500. A wider rule must not take it, since the
    /// filter that failed may have been a guard.
    fn rule(&mut self, index: usize, rule: &Rule) -> Result<(), Refusal> {
        let decoded = rule.error.clone().map_or(Ok(rule), Err);
        if matches!(self.route.kind, ApiKind::Tls | ApiKind::Tcp) {
            let targets = self.targets(&decoded?.backend_refs)?;
            self.rules.targets.extend(targets);
            return Ok(());
        }
        let Id { kind, key } = self.route;
        let name = format!("{}/{key}/rule/{index}", kind.name().to_ascii_lowercase());
        let closed = Route::new(name.into(), self.origin.clone(), Match::default(), Action::FAIL_CLOSED);
        let (route, mut outcome) = match decoded.and_then(|rule| self.behaviour(rule, closed.clone())) {
            Ok(route) => (route, Ok(())),
            Err(refusal) => (closed, Err(refusal)),
        };
        let everything = [MatchSpec::default()];
        for spec in if rule.matches.is_empty() { &everything[..] } else { &rule.matches } {
            match matches::read(spec) {
                Ok((rank, matches)) => self.rules.routes.push((rank, Route { matches, ..route.clone() })),
                Err(refusal) => outcome = outcome.and(Err(refusal)),
            }
        }
        outcome
    }

    /// Gives `route` the rule's action and policies.
    fn behaviour(&mut self, rule: &Rule, route: Route) -> Result<Route, Refusal> {
        let targets = self.targets(&rule.backend_refs)?;
        let (mut policies, redirect) = filters::read(&rule.filters, |reference| self.target(reference))?;
        if rule.session_persistence.is_some() {
            return Err(Refusal::unsupported("sessionPersistence is not supported"));
        }
        let action = match redirect {
            Some(redirect) => Action::Redirect(redirect),
            // gRPC reads 503 as UNAVAILABLE.
            None if targets.iter().all(Backend::is_invalid) => {
                Action::Respond(if self.route.kind == ApiKind::Grpc { 503 } else { 500 })
            }
            None => Action::Forward(targets),
        };
        let (timeout, retry) = timing(rule)?;
        if let Some(timeout) = timeout {
            Timeout(timeout).attach(&mut policies);
        }
        if let Some(retry) = retry {
            retry.attach(&mut policies);
        }
        let route = Route { action, policies, ..route };
        self.room = self.room.checked_sub(bulk::of(&route) * rule.matches.len().max(1)).ok_or_else(|| {
            Refusal::unsupported("its filters are too large to be copied for so many matches and hosts; shorten them, or have fewer")
        })?;
        Ok(route)
    }

    /// Those that have a weight. The share of one that cannot be used goes nowhere.
    fn targets(&mut self, all: &[BackendRef]) -> Result<Vec<Backend>, Refusal> {
        let mut targets = Vec::new();
        for backend in all {
            let target = self.target(&backend.to).unwrap_or_else(Backend::invalid);
            let policies = filters::read_for_backend(&backend.filters)?;
            targets.push(Backend { weight: backend.weight.unwrap_or(1), policies, ..target });
        }
        targets.retain(|target| target.weight > 0);
        Ok(targets)
    }

    fn target(&mut self, to: &Reference) -> Option<Backend> {
        let upstream =
            if self.route.kind == ApiKind::Grpc { UpstreamOverride::Grpc } else { UpstreamOverride::None };
        match self.service(to) {
            Ok(service) => Some(Backend { upstream, ..Backend::new(service, 1) }),
            Err(refusal) => {
                self.rules.unresolved.get_or_insert(refusal);
                None
            }
        }
    }

    fn service(&mut self, to: &Reference) -> Result<Name, Refusal> {
        if !to.is("", "Service") {
            return Err(Refusal::new(
                "InvalidKind",
                format!("a backend cannot be a {}; use a Service", to.sort()),
            ));
        }
        let key = to.key(&self.route.key);
        self.backends.grants.check(self.route, "Service", &key)?;
        self.rules.services.push(key.clone());
        let missing = |what: &str| Refusal::new("BackendNotFound", format!("the Service {key} {what}"));
        let service = self.backends.services.get(&key).ok_or_else(|| missing("does not exist"))?;
        if service.body.is_external_name {
            return Err(Refusal::new(
                "InvalidKind",
                format!("the Service {key} is an ExternalName, which could lead anywhere without a grant"),
            ));
        }
        let port = service.body.ports.iter().find(|port| Some(port.number) == to.port);
        let port =
            port.ok_or_else(|| missing(&format!("has no TCP port {}", to.port.unwrap_or_default())))?;
        let name = service::name_of(&key, port.number);
        if let Some((policy_key, policy)) =
            self.backends.policies.of(&key, &port.name).filter(|_| self.route.kind != ApiKind::Tcp)
        {
            if let Err(refusal) = &policy.tls {
                let message = format!(
                    "the BackendTLSPolicy {policy_key} of the Service {key} is not valid: {}",
                    refusal.message
                );
                return Err(Refusal::new("UnsupportedProtocol", message));
            }
            self.rules.secured.push((name.clone(), policy_key.clone()));
        }
        Ok(name)
    }
}

fn duration(text: Option<&String>) -> Result<Option<Duration>, Refusal> {
    let parse = |text: &String| {
        humantime::parse_duration(text).or(Err(Refusal::unsupported(format!("`{text}` is not a duration"))))
    };
    Ok(text.map(parse).transpose()?.map(|duration| duration.min(MAX_DURATION)))
}

/// The limit on the whole request, and the retries. Zero is no limit.
fn timing(rule: &Rule) -> Result<(Option<Duration>, Option<Retry>), Refusal> {
    let (whole, each) =
        (duration(rule.timeouts.request.as_ref())?, duration(rule.timeouts.backend_request.as_ref())?);
    let Some(spec) = &rule.retry else {
        // Envoy's limit on an attempt ends with the response's head, and this one must cover its body.
        return Ok((each.filter(|each| !each.is_zero()).or(whole).or(each), None));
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
        timeout: each.filter(|each| !each.is_zero()),
        backoff: duration(spec.backoff.as_ref())?.filter(|backoff| !backoff.is_zero()),
    };
    // Without a limit of its own, there is time for every attempt and the longest waits between them.
    let longest_wait = retry.backoff.unwrap_or(Duration::from_millis(25)) * 10;
    let enough = each.map(|each| {
        if each.is_zero() { each } else { MAX_DURATION.min((each + longest_wait) * retry.attempts) }
    });
    Ok((whole.or(enough), Some(retry)))
}
