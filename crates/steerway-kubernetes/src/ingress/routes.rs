//! The routes of each host, in the order in which they are tried.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Built;
use super::annotations::PlainHttp;
use super::claims::{self, ByPath, Claim, Claims, rules_in};
use super::objects::{Ingress, IngressBackend};
use super::owners::Owners;
use crate::mirror::Mirror;
use crate::object::Object;
use crate::service::{self, Service};
use crate::{IngressSettings, foreign};
use steerway_model::{Action, HostPattern, Match, PathMatch, Redirect, Route, ValueMatch};

/// For each namespace. Envoy never falls through to another host, so the rules of wider ones are copied.
const MAX_COPIED_RULES: usize = 20_000;

pub(super) struct Tables<'a> {
    pub(super) services: &'a Mirror<Service>,
    pub(super) settings: &'a IngressSettings,
    pub(super) built: &'a mut Built,
    pub(super) plain: Vec<Route>,
    pub(super) secure: Vec<Route>,
}

impl Tables<'_> {
    /// A named host gets only its own tenant's routes, and its list ends in one that takes the rest.
    pub(super) fn fill(&mut self, claims: &Claims<'_>, owners: &Owners<'_>) {
        let has_wider_routes =
            !claims.for_other_hosts.is_empty() || owners.oldest.keys().any(|host| host.is_wildcard());
        let (mut hosts, mut copied) = (Vec::from_iter(&owners.oldest), HashMap::<_, usize>::new());
        hosts.sort_by_key(|(host, _)| host.is_wildcard().then_some(Reverse(host.0.len())));
        for (&host, &owner) in hosts {
            let own = claims.by_host.get(host);
            let wildcard = host.covering().nth(1).filter(|_| !host.is_wildcard());
            let wildcard = wildcard.filter(|wildcard| owners.check(&owner.key, Some(wildcard)).is_ok());
            let of_wildcard = wildcard.and_then(|wildcard| claims.by_host.get(&wildcard));
            let mut wider = [of_wildcard, claims.by_tenant.get(owners.tenant(&owner.key))];
            if own.is_some_and(|own| own.contains_key(&Some(&PathMatch::default()))) {
                wider = [None; 2];
            }
            // Envoy's wildcard takes any number of labels, and that of an Ingress just one. Nobody names the rest.
            let mut for_more_labels = host.is_wildcard().then_some(&claims.for_other_hosts);
            let copies: usize =
                wider.iter().chain([&for_more_labels]).flatten().map(|rules| rules_in(rules)).sum();
            let (copied, is_closed) =
                (copied.entry(&owner.key.namespace).or_default(), claims.closed_hosts.contains_key(host));
            let has_room = *copied + copies <= MAX_COPIED_RULES;
            if has_room {
                *copied += copies;
            } else {
                (wider, for_more_labels) = Default::default();
                let message = format!(
                    "some hosts have only their own rules, and answer 500 for the rest: a namespace's wildcard rules and rules without a host may be copied {MAX_COPIED_RULES} times"
                );
                self.built.blame(owner, "InvalidPath", &message);
            }
            let any_labels = Match { hosts: vec![host.clone()], ..Match::default() };
            let rest = if is_closed || !has_room { Some(500) } else { has_wider_routes.then_some(404) };
            self.add_host(
                &with_one_label(&any_labels, host),
                own.into_iter().chain(wider.into_iter().flatten()),
                is_closed,
                rest,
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

    /// `rest` is the status for the paths that no claim takes.
    fn add_host<'c>(
        &mut self,
        host: &Match,
        claims: impl Iterator<Item = &'c ByPath<'c>>,
        is_closed: bool,
        rest: Option<u16>,
    ) {
        let mut claims: Vec<_> = claims.flat_map(ByPath::values).copied().collect();
        claims::sort(&mut claims);
        for mut claim in claims {
            if is_closed && !claim.is_acme_challenge() {
                claim.backend = None;
            }
            let matches = Match { path: claim.path.cloned().unwrap_or_default(), ..host.clone() };
            let takes_every_path = matches == *host;
            self.add_route(claim, matches);
            if takes_every_path {
                return;
            }
        }
        if let Some(status) = rest {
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
            self.built.blame(claim.ingress, "InvalidBackend", &format!("{cause}; requests for it get 503"));
            Action::Respond(503)
        });
        let route = Route { policies: options.policies.clone(), ..with(action) };
        self.plain.push(match options.plain_http {
            PlainHttp::Served => route.clone(),
            PlainHttp::Redirected if !claim.is_fallback() => {
                with(Action::Redirect(Redirect { scheme: Some("https"), ..Redirect::default() }))
            }
            PlainHttp::Redirected | PlainHttp::Refused => with(Action::Respond(404)),
        });
        self.secure.push(route);
    }

    fn action(&mut self, ingress: &Object<Ingress>, backend: &IngressBackend) -> Result<Action, String> {
        let IngressBackend::Service(name, wanted) = backend else {
            return Err("a backend of the kind `resource` is not supported".into());
        };
        let key = ingress.key.sibling(name);
        self.built.uses.services.insert(key.clone());
        let service = self.services.get(&key).ok_or_else(|| format!("the Service {key} does not exist"))?;
        if service.body.is_external_name && !self.settings.external_names {
            return Err(format!(
                "the Service {key} is an ExternalName, which could lead to another namespace; to allow that, give `serve` --ingress-external-names"
            ));
        }
        if let Some(cause) = foreign::describe(&service.body.access_rules, &self.settings.bind) {
            let message = format!("its routes to the Service {key} answer 500, since {cause}");
            self.built.blame(ingress, "UnsupportedAccessRule", &message);
            return Ok(Action::FAIL_CLOSED);
        }
        for flaw in &service.body.flaws {
            self.built.blame(ingress, "InvalidAnnotation", &format!("the Service {key}: {flaw}"));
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
                self.built.uses.unlisted_ports.insert((key.clone(), number));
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
