//! The routes of a host's Ingresses, in the order in which they are tried.

use std::sync::Arc;

use steerway_model::{Action, HostPattern, Match, PathMatch, Redirect, Route, ValueMatch};

use super::annotations::PlainHttp;
use super::claims::{self, ByPath, Claim, PathClaims, rules_in};
use super::index::{HostIndex, HostKey, Owner};
use super::lookup::Lookup;
use super::objects::{Ingress, IngressBackend};
use super::output::{Dependency, HostOutput};
use crate::object::Object;
use crate::{service, third_party};

/// The limit for each namespace. Envoy never falls through to another virtual host, so the rules of wider hosts
/// are copied.
const MAX_COPIED_RULES: usize = 20_000;

pub(super) struct HostRoutes<'l, 'a> {
    pub(super) lookup: &'l mut Lookup<'a>,
    pub(super) owners: &'a HostIndex,
    /// The claims without a host.
    pub(super) hostless: &'l PathClaims<'a>,
}

impl HostRoutes<'_, '_> {
    /// For the hosts that no object names.
    pub(super) fn add_other_hosts(&mut self) {
        let settings = self.lookup.referents.settings;
        let claims = PathClaims::new(&None, self.owners, settings, &mut self.lookup.output);
        self.add_host(&Match::default(), [&claims.by_path].into_iter(), false, None);
    }

    /// A named host gets only its own tenant's routes, and its list ends in a catch-all.
    pub(super) fn add_named(&mut self, host: &HostPattern, owner: Owner<'_>) {
        let (owners, hostless, settings) = (self.owners, self.hostless, self.lookup.referents.settings);
        let key = Some(host.clone());
        let own = PathClaims::new(&key, owners, settings, &mut self.lookup.output);
        let wildcards: Vec<HostKey> = host.covering().skip(1).map(Some).collect();
        self.lookup.output.dependencies.extend(wildcards.iter().cloned().map(Dependency::Host));
        let has_wider_routes =
            !hostless.by_path.is_empty() || wildcards.iter().any(|wildcard| owners.owner(wildcard).is_some());
        let mut of_wildcard = None;
        let mut of_tenant = None;
        if !own.by_path.contains_key(&Some(&PathMatch::default())) {
            let wildcard = if host.is_wildcard() { None } else { wildcards.first() };
            of_wildcard = wildcard
                .filter(|wildcard| owners.check(owner.key, wildcard).is_ok())
                .map(|wildcard| PathClaims::new(wildcard, owners, settings, &mut HostOutput::default()));
            self.lookup.depend_on(Dependency::RulesWithoutHost(owners.tenant(owner.key).into()));
            of_tenant = hostless.by_tenant.get(owners.tenant(owner.key));
        }
        let mut wider = [of_wildcard.as_ref().map(|claims| &claims.by_path), of_tenant];
        // Envoy's wildcard matches any number of labels, an Ingress's just one. No Ingress names the other hosts.
        let mut for_more_labels = host.is_wildcard().then_some(&hostless.by_path);
        if host.is_wildcard() {
            self.lookup.depend_on(Dependency::Host(None));
        }
        let copies: usize =
            wider.iter().chain([&for_more_labels]).flatten().map(|rules| rules_in(rules)).sum();
        let is_blocked = own.blocked_by.is_some();
        let is_within_limit = self.lookup.used.copied_rules + copies <= MAX_COPIED_RULES;
        if is_within_limit {
            self.lookup.output.usage.copied_rules = copies;
        } else {
            wider = [None; 2];
            for_more_labels = None;
            self.lookup.output.is_over_limit = true;
            let message = format!(
                "some hosts have only their own rules, and answer 500 for the rest: a namespace's wildcard rules and rules without a host may be copied {MAX_COPIED_RULES} times"
            );
            if let Some(oldest) = owners.ingresses(&key).next() {
                self.lookup.output.warn(oldest, "InvalidPath", &message);
            }
        }
        let any_labels = Match { hosts: vec![host.clone()], ..Match::default() };
        let fallback_status =
            if is_blocked || !is_within_limit { Some(500) } else { has_wider_routes.then_some(404) };
        self.add_host(
            &with_one_label(&any_labels, host),
            [&own.by_path].into_iter().chain(wider.into_iter().flatten()),
            is_blocked,
            fallback_status,
        );
        if host.is_wildcard() {
            self.add_host(&any_labels, for_more_labels.into_iter(), false, Some(404));
        }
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
            self.lookup.output.add_to_both(Route::generated_response(host.clone(), status));
        }
    }

    fn add_route(&mut self, claim: Claim<'_>, matches: Match) {
        let Ingress { route_name, origin, options, .. } = &claim.ingress.body;
        let with = |action| Route::new(route_name.clone(), origin.clone(), matches.clone(), action);
        let Some(backend) = claim.backend else {
            return self.lookup.output.add_to_both(with(Action::FAIL_CLOSED));
        };
        let action = self.action(claim.ingress, backend).unwrap_or_else(|cause| {
            self.lookup.output.warn(
                claim.ingress,
                "InvalidBackend",
                &format!("{cause}; requests for it get 503"),
            );
            Action::respond(503)
        });
        let mut policies = options.policies.clone();
        policies.inherit(&self.lookup.referents.shared.policies.of_ingress(&claim.ingress.key));
        let route = Arc::new(Route { policies, ..with(action) });
        let for_plain_http = match options.plain_http {
            PlainHttp::Served => None,
            PlainHttp::Redirected if !claim.is_fallback() => {
                Some(Action::Redirect(Redirect { scheme: Some("https"), ..Redirect::default() }))
            }
            PlainHttp::Redirected | PlainHttp::Refused => Some(Action::respond(404)),
        };
        let is_behind_proxies = !self.lookup.referents.settings.trusted_proxies.is_empty();
        let served = &mut self.lookup.output.served;
        if let Some(action) = for_plain_http.clone() {
            // Address rules hold here too. A password must not be asked for in plain text.
            let policies = route.policies.filtered(|entry| entry.traits().is_for_connections);
            let matches = Match { is_for_plain_http: is_behind_proxies, ..matches.clone() };
            served.plain.push(Arc::new(Route { policies, matches, ..with(action) }));
        }
        // A trusted proxy may have ended the client's TLS.
        if for_plain_http.is_none() || is_behind_proxies {
            served.plain.push(route.clone());
        }
        served.secure.push(route);
    }

    fn action(&mut self, ingress: &Object<Ingress>, backend: &IngressBackend) -> Result<Action, String> {
        let IngressBackend::Service(name, wanted) = backend else {
            return Err("a backend of the kind `resource` is not supported".into());
        };
        let key = ingress.key.sibling(name);
        let service = self.lookup.service(&key)?;
        if let Some(cause) =
            third_party::describe(&service.body.access_rules, &self.lookup.referents.settings.bind)
        {
            let message = format!("its routes to the Service {key} answer 500, since {cause}");
            self.lookup.output.warn(ingress, "UnsupportedAccessRule", &message);
            return Ok(Action::FAIL_CLOSED);
        }
        for warning in &service.body.warnings {
            self.lookup.output.warn(ingress, "InvalidAnnotation", &format!("the Service {key}: {warning}"));
        }
        let port = self.lookup.port(&service, wanted)?;
        Ok(Action::to(service::name_of(&key, port)))
    }
}

pub(super) fn with_one_label(matches: &Match, host: &HostPattern) -> Match {
    let regex = format!(r"[^.]+(\.[^.]+){{{}}}", host.0.matches('.').count());
    let header = host.is_wildcard().then(|| (":authority".into(), ValueMatch::Regex(regex)));
    Match { headers: header.into_iter().collect(), ..matches.clone() }
}
