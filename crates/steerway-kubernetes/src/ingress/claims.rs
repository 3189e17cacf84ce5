//! Resolves conflicts between Ingresses: which one gets each path and each default backend.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use steerway_model::{HostPattern, PathMatch};

use super::index::{HostIndex, HostKey};
use super::objects::{Ingress, IngressBackend};
use super::output::HostOutput;
use super::paths::literal_prefix;
use crate::object::{Object, ObjectKey};
use crate::{IngressSettings, third_party};

/// The limit for each tenant. Each such rule is copied for every host that the tenant names.
const MAX_RULES_WITHOUT_HOST: usize = 100;
/// A certificate's issuer must reach these without credentials.
const ACME_CHALLENGES: &str = "/.well-known/acme-challenge/";

/// A rule or a default backend, and the Ingress that has it.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub(super) ingress: &'a Object<Ingress>,
    pub(super) host: Option<&'a HostPattern>,
    /// `None` for a default backend.
    pub(super) path: Option<&'a PathMatch>,
    /// `None` if the claim is blocked, because an access rule that is not enforced applies to it.
    pub(super) backend: Option<&'a IngressBackend>,
    /// The length of a blocked rule's path as written. It ranks as a prefix of that length, as in ingress-nginx.
    blocked_length: Option<usize>,
}

impl Claim<'_> {
    /// Whether this is the default backend of an Ingress with hosts, applied to hosts that it does not name.
    pub(super) fn is_fallback(&self) -> bool {
        self.host.is_none() && self.path.is_none() && !self.ingress.body.hosts.is_empty()
    }

    /// Lower values are tried first. `longest_blocked` is the greatest `blocked_length` for the same host.
    fn precedence(&self, longest_blocked: Option<usize>) -> impl Ord + use<> {
        let host = self.host.map_or(2, |host| u8::from(host.is_wildcard()));
        let path = self.path.map(|path| {
            let length = path.text().len();
            let as_prefix = |ranked_length, tie| (3, Reverse(ranked_length), tie, Reverse(length));
            match (path, self.blocked_length) {
                (PathMatch::Exact(_), _) => (0, Reverse(length), 0, Reverse(0)),
                (_, Some(written)) => as_prefix(written, 0),
                _ if self.is_acme_challenge() => (1, Reverse(length), 0, Reverse(0)),
                // If this regex ranked before all prefixes, it could take a blocked path's requests.
                (PathMatch::Regex(regex), _) if Some(literal_prefix(regex).len()) <= longest_blocked => {
                    as_prefix(literal_prefix(regex).len(), 1)
                }
                (PathMatch::Regex(_), _) => (2, Reverse(length), 0, Reverse(0)),
                (PathMatch::Segments(_), _) => as_prefix(length, 2),
                (PathMatch::Prefix(_), _) => as_prefix(length, 3),
            }
        });
        (self.path.is_none(), host, path)
    }

    pub(super) fn is_acme_challenge(&self) -> bool {
        self.path.is_some_and(is_acme_challenge)
    }
}

pub(super) fn is_acme_challenge(path: &PathMatch) -> bool {
    !matches!(path, PathMatch::Regex(_)) && path.text().starts_with(ACME_CHALLENGES)
}

/// Puts the claims for one host in the order in which they are tried.
pub(super) fn sort(claims: &mut [Claim<'_>]) {
    let longest_blocked = claims.iter().filter_map(|claim| claim.blocked_length).max();
    claims.sort_by_cached_key(|claim| claim.precedence(longest_blocked));
}

impl std::fmt::Display for Claim<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let host = self.host.map_or("any host", |host| &host.0);
        match self.path {
            Some(path) => write!(f, "the path {} of {host}", path.text()),
            None => write!(f, "the default backend of {host}"),
        }
    }
}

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
        settings: &IngressSettings,
        output: &mut HostOutput,
    ) -> Self {
        let mut claims = Self::default();
        let has_rule_for_host = |ingress: &Object<Ingress>| {
            host.as_ref().is_some_and(|host| ingress.body.hosts.contains(host))
                && owners.check(&ingress.key, host).is_ok()
        };
        // One Ingress's annotation changes how all paths of its hosts are read.
        let has_regexes =
            owners.ingresses(host).any(|ingress| ingress.body.has_regex_paths && has_rule_for_host(ingress));
        for ingress in owners.ingresses(host) {
            let body = &ingress.body;
            let cause = third_party::describe(&body.access_rules, &settings.bind);
            let claim =
                |path, backend| Claim { ingress, host: host.as_ref(), path, backend, blocked_length: None };
            if let Some(cause) = &cause {
                output.warn(
                    ingress,
                    "UnsupportedAccessRule",
                    &format!("its routes answer 500, since {cause}"),
                );
                if blocks_whole_hosts(body, settings) && has_rule_for_host(ingress) {
                    claims.blocked_by.get_or_insert(&ingress.key);
                }
                for rule in body.blocked_rules.iter().filter(|rule| rule.host == *host) {
                    let is_regex = body.has_regex_paths || has_regexes;
                    let widest = (is_regex || rule.plain.is_none()).then_some(&rule.widest);
                    for path in rule.plain.iter().chain(widest) {
                        let blocked = Claim { blocked_length: Some(rule.length), ..claim(Some(path), None) };
                        claims.add(blocked, owners, output);
                    }
                }
            } else {
                for rule in body.rules.iter().filter(|rule| rule.host == *host) {
                    claims.add(claim(Some(&rule.path), Some(&rule.backend)), owners, output);
                }
            }
            if let Some(backend) = &body.default_backend
                && host.as_ref().is_none_or(|host| body.hosts.contains(host))
            {
                claims.add(claim(None, cause.is_none().then_some(backend)), owners, output);
            }
        }
        claims.block_host(output);
        claims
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
            if claim.blocked_length.is_some()
                && winner.backend.is_some()
                && owners.tenant(&winner.ingress.key) == tenant
            {
                let message = format!(
                    "{claim} answers 500, since the Ingress {} has an access rule for it",
                    ingress.key
                );
                output.warn(std::mem::replace(winner, claim).ingress, "UnsupportedAccessRule", &message);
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

/// For an Ingress with an access rule that is not enforced.
fn blocks_whole_hosts(ingress: &Ingress, settings: &IngressSettings) -> bool {
    let Ingress { access_rules, blocked_rules, default_backend, is_canary, .. } = ingress;
    // An Ingress without routes configures its hosts' other Ingresses, as NGINX's master does its minions.
    let has_no_routes = blocked_rules.is_empty() && default_backend.is_none() && !is_canary;
    has_no_routes || access_rules.iter().any(|rule| rule.is_host_wide && rule.restricts(&settings.bind))
}
