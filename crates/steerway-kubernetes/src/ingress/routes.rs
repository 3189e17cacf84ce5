//! The routes of a host's Ingresses, in the order in which they are tried.

use std::collections::BTreeMap;

use steerway_model::{HostPattern, Match, PathMatch, Route, ValueMatch};

use super::annotated;
use super::claims;
use super::host_settings::{self, HostSettings};
use super::index::{HostIndex, HostKey, Owner};
use super::lookup::Lookup;
use super::output::{Dependency, HostOutput};
use super::path_claims::{ByPath, PathClaims, rules_in};

/// The limit for each namespace. Envoy never falls through to another virtual host, so the rules of wider hosts
/// are copied.
const MAX_COPIED_RULES: usize = 20_000;

/// How many rules each wildcard host has. A host that is past the limit then need not read them.
pub(super) type WildcardRules = BTreeMap<HostKey, usize>;

pub(super) struct HostRoutes<'l, 'a> {
    pub(super) lookup: &'l mut Lookup<'a>,
    pub(super) owners: &'a HostIndex,
    /// The claims without a host.
    pub(super) hostless: &'l PathClaims<'a>,
    pub(super) settings: &'l HostSettings<'a>,
    pub(super) wildcard_rules: &'l mut WildcardRules,
}

impl HostRoutes<'_, '_> {
    /// For the hosts that no object names.
    pub(super) fn add_other_hosts(&mut self) {
        let claims = PathClaims::new(&None, self.owners, self.lookup.referents, &mut self.lookup.output);
        // Load balancers probe this path of ingress-nginx.
        if self.lookup.referents.nginx.is_nginx {
            let probe = Match { path: PathMatch::Exact("/healthz".into()), ..Match::default() };
            self.lookup.output.add_to_both(Route::generated_response(probe, 200));
        }
        self.add_host(&Match::default(), [&claims.by_path].into_iter(), false, None);
    }

    /// Only the host's own rules. Returns whether an access rule blocks the whole host.
    pub(super) fn add_own(&mut self, host: &HostPattern, matches: &Match) -> bool {
        let key = Some(host.clone());
        let own = PathClaims::new(&key, self.owners, self.lookup.referents, &mut self.lookup.output);
        self.add_host(matches, [&own.by_path].into_iter(), own.blocked_by.is_some(), None);
        own.blocked_by.is_some()
    }

    /// A named host gets only its own tenant's routes, and its list ends in a catch-all.
    pub(super) fn add_named(&mut self, host: &HostPattern, owner: Owner<'_>) {
        if annotated::add_www_redirect(host, self.settings, self.lookup) {
            return;
        }
        let (owners, hostless, referents) = (self.owners, self.hostless, self.lookup.referents);
        let key = Some(host.clone());
        let mut own = PathClaims::new(&self.settings.source, owners, referents, &mut self.lookup.output);
        if referents.nginx.is_nginx
            && let Some(oldest) = self.settings.oldest
        {
            own.add_not_found(&self.settings.source, oldest);
        }
        let wildcards: Vec<HostKey> = host.covering().skip(1).map(Some).collect();
        self.lookup.output.dependencies.extend(wildcards.iter().cloned().map(Dependency::Host));
        let has_wider_routes =
            !hostless.by_path.is_empty() || wildcards.iter().any(|wildcard| owners.owner(wildcard).is_some());
        let mut wildcard = None;
        let mut of_tenant = None;
        // In ingress-nginx, a host has only its own rules.
        if !referents.nginx.is_nginx && !own.by_path.contains_key(&Some(&PathMatch::default())) {
            // The rules of a wildcard that has an HTTPProxy are under its guards.
            wildcard = wildcards.first().filter(|wildcard| {
                !host.is_wildcard()
                    && owners.check(owner.key, wildcard).is_ok()
                    && owners.root(wildcard).is_none()
            });
            self.lookup.depend_on(Dependency::RulesWithoutHost(owners.tenant(owner.key).into()));
            of_tenant = hostless.by_tenant.get(owners.tenant(owner.key));
        }
        let claims_of = |wildcard| PathClaims::new(wildcard, owners, referents, &mut HostOutput::default());
        // Envoy's wildcard matches any number of labels, an Ingress's just one. No Ingress names the other hosts.
        let mut for_more_labels = host.is_wildcard().then_some(&hostless.by_path);
        if host.is_wildcard() {
            self.lookup.depend_on(Dependency::Host(None));
        }
        let wildcard_copies = wildcard.map_or(0, |wildcard| {
            *self
                .wildcard_rules
                .entry(wildcard.clone())
                .or_insert_with(|| rules_in(&claims_of(wildcard).by_path))
        });
        let copies =
            wildcard_copies + [of_tenant, for_more_labels].into_iter().flatten().map(rules_in).sum::<usize>();
        let is_blocked = own.blocked_by.is_some();
        let is_within_limit = self.lookup.used.copied_rules + copies <= MAX_COPIED_RULES;
        if is_within_limit {
            self.lookup.output.usage.copied_rules = copies;
        } else {
            (wildcard, of_tenant, for_more_labels) = (None, None, None);
            self.lookup.output.is_over_limit = true;
            let message = format!(
                "some hosts have only their own rules, and answer 500 for the rest: a namespace's wildcard rules and rules without a host may be copied {MAX_COPIED_RULES} times"
            );
            if let Some(oldest) = owners.ingresses(&key).next() {
                self.lookup.output.warn(oldest, "InvalidPath", &message);
            }
        }
        let mut of_wildcard = wildcard.map(claims_of);
        // This host's connections are not asked for the certificates that the wildcard's rules need.
        if wildcard.is_some_and(|wildcard| host_settings::verifies_clients(wildcard, owners)) {
            let claims = of_wildcard.iter_mut().flat_map(|claims| claims.by_path.values_mut());
            claims.for_each(|claim| claim.backend = None);
        }
        let wider = [of_wildcard.as_ref().map(|claims| &claims.by_path), of_tenant];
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
        for claim in claims.iter_mut().filter(|claim| is_blocked && !claim.is_acme_challenge()) {
            claim.backend = None;
        }
        annotated::add_host_routes(host, &claims, self.settings, self.lookup);
        for claim in &claims {
            let matches = Match { path: claim.path.cloned().unwrap_or_default(), ..host.clone() };
            let takes_every_path = matches == *host;
            annotated::add_routes(claim, matches, &claims, self.settings, self.lookup);
            if takes_every_path {
                return;
            }
        }
        if let Some(status) = fallback_status {
            self.lookup.output.add_to_both(Route::generated_response(host.clone(), status));
        }
    }
}

pub(super) fn with_one_label(matches: &Match, host: &HostPattern) -> Match {
    let regex = format!(r"[^.]+(\.[^.]+){{{}}}", host.0.matches('.').count());
    let header = host.is_wildcard().then(|| (":authority".into(), ValueMatch::Regex(regex)));
    Match { headers: header.into_iter().collect(), ..matches.clone() }
}
