//! Resolves conflicts between Ingresses: which one gets each path and each default backend.

use std::collections::{BTreeMap, HashMap, HashSet};

use steerway_model::PathMatch;

use super::claims::{CanaryClaim, Claim, Location, Rank};
use super::index::{HostIndex, HostKey};
use super::lookup::Referents;
use super::objects::{Ingress, IngressBackend, PathRule};
use super::output::HostOutput;
use super::paths::Reading;
use crate::nginx::Guards;
use crate::object::{Object, ObjectKey};
use crate::{IngressDefaults, IngressSettings, third_party};

/// The limit for each tenant. Each such rule is copied for every host that the tenant names.
const MAX_RULES_WITHOUT_HOST: usize = 100;

/// Claims by path. The key `None` is the default backend.
pub(super) type ByPath<'a> = BTreeMap<Option<&'a PathMatch>, Claim<'a>>;

/// The default backend is one route at most, and does not count.
pub(super) fn rules_in(claims: &ByPath<'_>) -> usize {
    claims.len() - usize::from(claims.contains_key(&None))
}

/// The claims for one host, or those without a host.
#[derive(Default)]
pub(super) struct PathClaims<'a> {
    /// Without a host, these apply to the hosts that no Ingress names.
    pub(super) by_path: ByPath<'a>,
    /// Without a host: the claims as they apply to the hosts of their own tenant.
    pub(super) by_tenant: HashMap<&'a str, ByPath<'a>>,
    /// The Ingress that has an access rule for all paths of the host.
    pub(super) blocked_by: Option<&'a ObjectKey>,
}

impl<'a> PathClaims<'a> {
    pub(super) fn new(
        host: &'a HostKey,
        owners: &'a HostIndex,
        referents: Referents<'_>,
        output: &mut HostOutput,
    ) -> Self {
        let settings = referents.settings;
        let mut claims = Self::default();
        let may_use_host = |ingress: &&Object<Ingress>| owners.check(&ingress.key, host).is_ok();
        let has_rule_for_host = |ingress: &Object<Ingress>| {
            host.as_ref().is_some_and(|host| ingress.body.hosts.contains(host)) && may_use_host(&ingress)
        };
        let tenants_with_regexes = tenants_with_regexes(host, owners);
        let may_have_regexes =
            owners.ingresses(host).any(|ingress| ingress.body.has_regex_paths && has_rule_for_host(ingress));
        let mut canaries = Vec::new();
        for ingress in owners.ingresses(host) {
            let body = &ingress.body;
            let cause = third_party::describe(&body.access_rules, &settings.bind);
            if let Some(cause) = &cause {
                output.warn(
                    ingress,
                    "UnsupportedAccessRule",
                    &format!("its routes answer 500, since {cause}"),
                );
            }
            if body.nginx().canary.is_some() {
                canaries.extend(cause.is_none().then_some(ingress));
                continue;
            }
            let is_blocked = cause.is_some() || body.nginx().outcomes.closed != Guards::Nothing;
            if is_blocked && blocks_whole_hosts(body, settings) && has_rule_for_host(ingress) {
                claims.blocked_by.get_or_insert(&ingress.key);
            }
            let reading = if tenants_with_regexes.contains(owners.tenant(&ingress.key)) {
                Reading::Regex
            } else {
                Reading::without_regexes(settings.defaults)
            };
            let of_ingress = Claim::new(ingress, host.as_ref());
            for rule in body.rules.iter().filter(|rule| rule.host == *host) {
                let of_rule = Claim { rule: Some(rule), ..of_ingress };
                // ingress-nginx gives every host a prefix `/`, and tries that first.
                let is_nginx = settings.defaults == IngressDefaults::Nginx;
                if is_nginx && reading == Reading::Regex && rule.path.is_exact_root() && !is_blocked {
                    let message = "the exact path `/` is ignored, as in ingress-nginx, since every path of its host is a regex; write `/$` with use-regex";
                    output.warn(ingress, "InvalidPath", message);
                    continue;
                }
                let read = rule.path.read(reading);
                if let Err(cause) = read
                    && reading == Reading::Regex
                    && !body.nginx().makes_regexes(rule.path.text_or_root())
                {
                    let message = format!(
                        "the path `{}` is ignored: every path of its host is a regex, and {cause}",
                        rule.path.text
                    );
                    output.warn(ingress, "InvalidPath", &message);
                }
                let new = match read {
                    Ok(path) if !is_blocked => of_rule.served(rule, path, reading),
                    Err(_) if !is_blocked && !body.nginx().restricts_access => Vec::new(),
                    _ => of_rule.blocked(&rule.path, reading, body.has_regex_paths || may_have_regexes),
                };
                for claim in new {
                    // A rule that has lost its first location would take a part of it with its second.
                    let is_second = claim.location == Location::WithSlash;
                    if !is_second || read.is_ok_and(|first| claims.is_held_by(first, &claim, owners)) {
                        claims.add(claim, owners, output);
                    }
                }
            }
            // In ingress-nginx, the default backend of an Ingress with hosts is only for those.
            let is_for_other_hosts = body.hosts.is_empty() || settings.defaults == IngressDefaults::Steerway;
            if let Some(backend) = &body.default_backend
                && host.as_ref().map_or(is_for_other_hosts, |host| body.hosts.contains(host))
            {
                claims.add(Claim { backend: (!is_blocked).then_some(backend), ..of_ingress }, owners, output);
            }
        }
        claims.block_host(output);
        claims.add_canaries(&canaries, host, owners, output);
        claims
    }

    /// In ingress-nginx, the paths that no rule of a host matches get 404 under the annotations of its oldest Ingress.
    pub(super) fn add_not_found(&mut self, host: &'a HostKey, oldest: &'a Object<Ingress>) {
        if oldest.body.nginx().outcomes.closed == Guards::Nothing {
            let claim =
                Claim { backend: Some(&IngressBackend::NotFound), ..Claim::new(oldest, host.as_ref()) };
            self.by_path.entry(None).or_insert(claim);
        }
    }

    /// The oldest canary for a rule wins, whether it is older than the rule or not.
    fn add_canaries(
        &mut self,
        canaries: &[&'a Object<Ingress>],
        host: &HostKey,
        owners: &HostIndex,
        output: &mut HostOutput,
    ) {
        let mut by_rule = HashMap::new();
        for &ingress in canaries {
            if let Err(cause) = owners.check(&ingress.key, host) {
                output.warn(ingress, "Conflict", &format!("the canary is not served: {cause}"));
                continue;
            }
            let rules = ingress.body.rules.iter().filter(|rule| rule.host == *host);
            let by_default = if host.is_none() && ingress.body.rules.is_empty() {
                ingress.body.default_backend.as_ref()
            } else {
                None
            };
            for (rule, backend) in
                rules.map(|rule| (Some(rule), &rule.backend)).chain(by_default.map(|backend| (None, backend)))
            {
                let (first, _) = by_rule
                    .entry(rule_key(ingress, rule))
                    .or_insert((CanaryClaim { ingress, backend }, false));
                if first.ingress.key != ingress.key {
                    let message = format!(
                        "a rule of the canary is ignored: the older canary {} has it",
                        first.ingress.key
                    );
                    output.warn(ingress, "Conflict", &message);
                }
            }
        }
        if by_rule.is_empty() {
            return;
        }
        for claim in self.by_path.values_mut().chain(self.by_tenant.values_mut().flat_map(ByPath::values_mut))
        {
            if let Some((canary, is_used)) = by_rule.get_mut(&rule_key(claim.ingress, claim.rule)) {
                claim.canary = Some(*canary);
                *is_used = true;
            }
        }
        for ((_, path), (canary, _)) in by_rule.into_iter().filter(|(_, (_, is_used))| !is_used) {
            let rule = path.map_or("its default backend".into(), |(text, _)| format!("its path {text}"));
            let message = format!(
                "the canary is not served for {rule}: no other Ingress of its namespace has the same host, path and pathType"
            );
            output.warn(canary.ingress, "Conflict", &message);
        }
    }

    /// Whether the claim's rule has this path.
    fn is_held_by(&self, path: &'a PathMatch, claim: &Claim<'_>, owners: &HostIndex) -> bool {
        let claims = self.by_tenant.get(owners.tenant(&claim.ingress.key)).unwrap_or(&self.by_path);
        let rules = claims.get(&Some(path)).and_then(|holder| holder.rule).zip(claim.rule);
        rules.is_some_and(|(held, own)| std::ptr::eq(held, own))
    }

    fn add(&mut self, claim: Claim<'a>, owners: &HostIndex, output: &mut HostOutput) {
        let ingress = claim.ingress;
        let tenant = owners.tenant(&claim.ingress.key);
        if let Err(cause) = owners.check(&ingress.key, &claim.host.cloned()) {
            let host = claim.host.map_or("", |host| &host.0);
            return output.warn(ingress, "Conflict", &format!("the rules for {host} are ignored: {cause}"));
        }
        // The older claim wins, unless it would serve a path that its own tenant has guarded.
        let mut insert = |all: &mut ByPath<'a>| {
            let winner = all.entry(claim.path).or_insert(claim);
            if owners.tenant(&winner.ingress.key) != tenant {
                return *winner;
            }
            if matches!(claim.rank, Rank::Blocked(_)) && winner.backend.is_some() {
                let message = format!(
                    "{claim} answers 500, since the Ingress {} has an access rule for it",
                    ingress.key
                );
                output.warn(std::mem::replace(winner, claim).ingress, "UnsupportedAccessRule", &message);
            } else if claim.outranks(winner) {
                *winner = claim;
            }
            *winner
        };
        let winner = match claim.host {
            Some(_) => insert(&mut self.by_path),
            None => {
                let tenant_claims = self.by_tenant.entry(tenant).or_default();
                if claim.path.is_some() && rules_in(tenant_claims) >= MAX_RULES_WITHOUT_HOST {
                    let effect = if claim.backend.is_none() {
                        "all paths without a host answer 500"
                    } else {
                        "some paths are ignored"
                    };
                    let message = format!(
                        "{effect}: a namespace's Ingresses may have {MAX_RULES_WITHOUT_HOST} without a host"
                    );
                    if claim.backend.is_none() {
                        // The blocked rule's requests must not go to a wider rule.
                        let same_tenant =
                            |other: &&mut Claim<'_>| owners.tenant(&other.ingress.key) == tenant;
                        let others =
                            tenant_claims.values_mut().chain(self.by_path.values_mut().filter(same_tenant));
                        others.for_each(|other| other.backend = None);
                    }
                    return output.warn(ingress, "InvalidPath", &message);
                }
                insert(tenant_claims);
                insert(&mut self.by_path)
            }
        };
        if claim.location == Location::WithSlash {
            return;
        }
        if winner.ingress.key != ingress.key && !claim.is_fallback() {
            let message = format!("{claim} is ignored: the older Ingress {} has it", winner.ingress.key);
            output.warn(ingress, "Conflict", &message);
        } else if winner.ingress.key == ingress.key && winner.backend != claim.backend {
            output.warn(ingress, "Conflict", &format!("{claim} is listed twice, and only the first counts"));
        }
    }

    fn block_host(&mut self, output: &mut HostOutput) {
        let Some(cause) = self.blocked_by else { return };
        for claim in self.by_path.values_mut() {
            if !claim.is_acme_challenge() && claim.backend.take().is_some() {
                let message = format!(
                    "its routes for {} answer 500, since the Ingress {cause} has an access rule for the whole host that Steerway does not enforce",
                    claim.host.map_or("", |host| &host.0)
                );
                output.warn(claim.ingress, "UnsupportedAccessRule", &message);
            }
        }
    }
}

/// One rule's annotation changes how all paths of its host are read. Without a host, only those of its tenant.
/// ingress-nginx drops a rule that repeats the first one for its path, and the first for `/` is always a prefix.
fn tenants_with_regexes<'a>(host: &HostKey, owners: &'a HostIndex) -> HashSet<&'a str> {
    let mut tenants = HashSet::new();
    if !owners.ingresses(host).any(|ingress| ingress.body.nginx().may_make_regexes()) {
        return tenants;
    }
    let mut is_first_exact = HashMap::new();
    for ingress in owners.ingresses(host).filter(|ingress| owners.check(&ingress.key, host).is_ok()) {
        let (tenant, own) = (owners.tenant(&ingress.key), ingress.body.nginx());
        for rule in ingress.body.rules.iter().filter(|rule| rule.host == *host && own.canary.is_none()) {
            let (text, is_exact) = rule.path.key();
            let is_dropped = is_first_exact.get(&(tenant, text)) == Some(&is_exact);
            if !rule.path.is_exact_root() {
                is_first_exact.entry((tenant, text)).or_insert(is_exact);
            }
            if !is_dropped && own.makes_regexes(text) {
                tenants.insert(tenant);
            }
        }
    }
    tenants
}

/// A canary of another namespace would get the main Ingress's client certificate, and its users' identities.
fn rule_key<'a>(
    ingress: &'a Object<Ingress>,
    rule: Option<&'a PathRule>,
) -> (&'a str, Option<(&'a str, bool)>) {
    (&ingress.key.namespace, rule.map(|rule| rule.path.key()))
}

/// For an Ingress with an access rule that is not enforced.
fn blocks_whole_hosts(ingress: &Ingress, settings: &IngressSettings) -> bool {
    let Ingress { access_rules, rules, default_backend, is_canary, .. } = ingress;
    // An Ingress without routes configures its hosts' other Ingresses, as NGINX's master does its minions.
    let has_no_routes = rules.is_empty() && default_backend.is_none() && !is_canary;
    has_no_routes
        || ingress.nginx().outcomes.closed == Guards::Host
        || access_rules.iter().any(|rule| rule.is_host_wide && rule.restricts(&settings.bind))
}
