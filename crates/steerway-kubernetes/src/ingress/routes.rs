//! The routes of each host, in the order in which they are tried.

use std::cmp::Reverse;
use std::collections::HashMap;

use steerway_model::{Action, HostPattern, Match, PathMatch, Redirect, Route, ValueMatch};

use super::annotations::PlainHttp;
use super::claims::{self, ByPath, Claim, PathClaims, rules_in};
use super::objects::{Ingress, IngressBackend};
use super::output::IngressOutput;
use super::owners::HostOwners;
use crate::gateway::policies::PolicyIndex;
use crate::object::Object;
use crate::reflector::Reflector;
use crate::service::{self, KubeService};
use crate::{IngressSettings, third_party};

/// The limit for each namespace. Envoy never falls through to another virtual host, so the rules of wider hosts
/// are copied.
const MAX_COPIED_RULES: usize = 20_000;

pub(super) struct IngressRouteTables<'a> {
    pub(super) services: &'a Reflector<KubeService>,
    pub(super) settings: &'a IngressSettings,
    pub(super) policies: &'a PolicyIndex,
    pub(super) output: &'a mut IngressOutput,
    pub(super) plain: Vec<Route>,
    pub(super) secure: Vec<Route>,
}

impl IngressRouteTables<'_> {
    /// A named host gets only its own tenant's routes, and its list ends in a catch-all.
    pub(super) fn fill(&mut self, claims: &PathClaims<'_>, owners: &HostOwners<'_>) {
        let has_wider_routes =
            !claims.for_other_hosts.is_empty() || owners.oldest.keys().any(|host| host.is_wildcard());
        let mut hosts = Vec::from_iter(&owners.oldest);
        let mut copied = HashMap::<_, usize>::new();
        hosts.sort_by_key(|(host, _)| host.is_wildcard().then_some(Reverse(host.0.len())));
        for (&host, &owner) in hosts {
            let host_claims = claims.by_host.get(host);
            let wildcard = if host.is_wildcard() { None } else { host.covering().nth(1) };
            let wildcard = wildcard.filter(|wildcard| owners.check(&owner.key, Some(wildcard)).is_ok());
            let of_wildcard = wildcard.and_then(|wildcard| claims.by_host.get(&wildcard));
            let mut wider = [of_wildcard, claims.by_tenant.get(owners.tenant(&owner.key))];
            if host_claims.is_some_and(|host_claims| host_claims.contains_key(&Some(&PathMatch::default()))) {
                wider = [None; 2];
            }
            // Envoy's wildcard matches any number of labels, an Ingress's just one. No Ingress names the other hosts.
            let mut for_more_labels = host.is_wildcard().then_some(&claims.for_other_hosts);
            let copies: usize =
                wider.iter().chain([&for_more_labels]).flatten().map(|rules| rules_in(rules)).sum();
            let copied = copied.entry(&owner.key.namespace).or_default();
            let is_blocked = claims.blocked_hosts.contains_key(host);
            let is_within_limit = *copied + copies <= MAX_COPIED_RULES;
            if is_within_limit {
                *copied += copies;
            } else {
                wider = [None; 2];
                for_more_labels = None;
                let message = format!(
                    "some hosts have only their own rules, and answer 500 for the rest: a namespace's wildcard rules and rules without a host may be copied {MAX_COPIED_RULES} times"
                );
                self.output.warn(owner, "InvalidPath", &message);
            }
            let any_labels = Match { hosts: vec![host.clone()], ..Match::default() };
            let fallback_status =
                if is_blocked || !is_within_limit { Some(500) } else { has_wider_routes.then_some(404) };
            self.add_host(
                &with_one_label(&any_labels, host),
                host_claims.into_iter().chain(wider.into_iter().flatten()),
                is_blocked,
                fallback_status,
            );
            if host.is_wildcard() {
                self.add_host(
                    &any_labels,
                    for_more_labels.into_iter(),
                    false,
                    has_wider_routes.then_some(404),
                );
            }
        }
        self.add_host(&Match::default(), [&claims.for_other_hosts].into_iter(), false, None);
    }

    /// `fallback_status` is for the paths that no claim matches.
    fn add_host<'c>(
        &mut self,
        host: &Match,
        claims: impl Iterator<Item = &'c ByPath<'c>>,
        is_blocked: bool,
        fallback_status: Option<u16>,
    ) {
        let mut claims: Vec<_> = claims.flat_map(ByPath::values).copied().collect();
        claims::sort(&mut claims);
        for mut claim in claims {
            if is_blocked && !claim.is_acme_challenge() {
                claim.backend = None;
            }
            let matches = Match { path: claim.path.cloned().unwrap_or_default(), ..host.clone() };
            let takes_every_path = matches == *host;
            self.add_route(claim, matches);
            if takes_every_path {
                return;
            }
        }
        if let Some(status) = fallback_status {
            self.add_to_both(Route::generated_response(host.clone(), status));
        }
    }

    fn add_to_both(&mut self, route: Route) {
        self.plain.push(route.clone());
        self.secure.push(route);
    }

    fn add_route(&mut self, claim: Claim<'_>, matches: Match) {
        let Ingress { route_name, origin, options, .. } = &claim.ingress.body;
        let with = |action| Route::new(route_name.clone(), origin.clone(), matches.clone(), action);
        let Some(backend) = claim.backend else { return self.add_to_both(with(Action::FAIL_CLOSED)) };
        let action = self.action(claim.ingress, backend).unwrap_or_else(|cause| {
            self.output.warn(claim.ingress, "InvalidBackend", &format!("{cause}; requests for it get 503"));
            Action::respond(503)
        });
        let mut policies = options.policies.clone();
        policies.inherit(&self.policies.of_ingress(&claim.ingress.key));
        let route = Route { policies, ..with(action) };
        let for_plain_http = match options.plain_http {
            PlainHttp::Served => None,
            PlainHttp::Redirected if !claim.is_fallback() => {
                Some(Action::Redirect(Redirect { scheme: Some("https"), ..Redirect::default() }))
            }
            PlainHttp::Redirected | PlainHttp::Refused => Some(Action::respond(404)),
        };
        let is_behind_proxies = !self.settings.trusted_proxies.is_empty();
        if let Some(action) = for_plain_http.clone() {
            // Address rules hold here too. A password must not be asked for in plain text.
            let policies = route.policies.filtered(|entry| entry.traits().is_for_connections);
            let matches = Match { is_for_plain_http: is_behind_proxies, ..matches.clone() };
            self.plain.push(Route { policies, matches, ..with(action) });
        }
        // A trusted proxy may have ended the client's TLS.
        if for_plain_http.is_none() || is_behind_proxies {
            self.plain.push(route.clone());
        }
        self.secure.push(route);
    }

    fn action(&mut self, ingress: &Object<Ingress>, backend: &IngressBackend) -> Result<Action, String> {
        let IngressBackend::Service(name, wanted) = backend else {
            return Err("a backend of the kind `resource` is not supported".into());
        };
        let key = ingress.key.sibling(name);
        self.output.dependencies.services.insert(key.clone());
        let service = self.services.get(&key).ok_or_else(|| format!("the Service {key} does not exist"))?;
        if service.body.is_external_name && !self.settings.external_names {
            return Err(format!(
                "the Service {key} is an ExternalName, which could lead to another namespace; to allow that, give `serve` --ingress-external-names"
            ));
        }
        if let Some(cause) = third_party::describe(&service.body.access_rules, &self.settings.bind) {
            let message = format!("its routes to the Service {key} answer 500, since {cause}");
            self.output.warn(ingress, "UnsupportedAccessRule", &message);
            return Ok(Action::FAIL_CLOSED);
        }
        for warning in &service.body.warnings {
            self.output.warn(ingress, "InvalidAnnotation", &format!("the Service {key}: {warning}"));
        }
        let number = wanted.number.and_then(|number| u16::try_from(number).ok()).filter(|&number| number > 0);
        let listed = service
            .body
            .ports
            .iter()
            .find(|port| Some(port.number) == number || Some(&port.name) == wanted.name.as_ref());
        let port = match (listed, number) {
            (Some(port), _) => port.number,
            (None, Some(number)) if service.body.is_external_name => {
                self.output.dependencies.unlisted_ports.insert((key.clone(), number));
                number
            }
            _ => {
                let wanted =
                    number.map(|number| number.to_string()).or(wanted.name.clone()).unwrap_or_default();
                return Err(format!("the Service {key} has no TCP port {wanted}"));
            }
        };
        Ok(Action::to(service::name_of(&key, port)))
    }
}

fn with_one_label(matches: &Match, host: &HostPattern) -> Match {
    let regex = format!(r"[^.]+(\.[^.]+){{{}}}", host.0.matches('.').count());
    let header = host.is_wildcard().then(|| (":authority".into(), ValueMatch::Regex(regex)));
    Match { headers: header.into_iter().collect(), ..matches.clone() }
}
