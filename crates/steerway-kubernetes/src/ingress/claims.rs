//! Resolves conflicts between Ingresses: which one gets each path and each default backend.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use steerway_model::{HostPattern, PathMatch};

use super::objects::{Ingress, IngressBackend};
use super::output::IngressOutput;
use super::owners::HostOwners;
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
        self.path.is_some_and(|path| {
            !matches!(path, PathMatch::Regex(_)) && path.text().starts_with(ACME_CHALLENGES)
        })
    }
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

#[derive(Default)]
pub(super) struct PathClaims<'a> {
    pub(super) by_host: HashMap<&'a HostPattern, ByPath<'a>>,
    /// The claims without a host, as they apply to the hosts of their own tenant.
    pub(super) by_tenant: HashMap<&'a str, ByPath<'a>>,
    /// The claims without a host, as they apply to the hosts that no Ingress names.
    pub(super) for_other_hosts: ByPath<'a>,
    /// The hosts that have an access rule for all their paths, and the Ingress that has it.
    pub(super) blocked_hosts: HashMap<&'a HostPattern, &'a ObjectKey>,
}

impl<'a> PathClaims<'a> {
    /// `ingresses` has the oldest first.
    pub(super) fn new(
        ingresses: &'a [Arc<Object<Ingress>>],
        owners: &HostOwners<'_>,
        settings: &IngressSettings,
        output: &mut IngressOutput,
    ) -> Self {
        let mut claims = Self::default();
        // One Ingress's annotation changes how all paths of its hosts are read.
        let with_regexes = ingresses.iter().filter(|ingress| ingress.body.has_regex_paths);
        let regex_hosts: HashSet<_> = with_regexes
            .flat_map(|ingress| {
                ingress.body.hosts.iter().filter(|host| owners.check(&ingress.key, Some(host)).is_ok())
            })
            .collect();
        for ingress in ingresses {
            let body = &ingress.body;
            let is_blocked = claims.apply_access_rules(ingress, owners, settings, output);
            let claim = |host, path, backend| Claim { ingress, host, path, backend, blocked_length: None };
            if is_blocked {
                for rule in &body.blocked_rules {
                    let host = rule.host.as_ref();
                    let is_regex =
                        body.has_regex_paths || host.is_some_and(|host| regex_hosts.contains(host));
                    let widest = (is_regex || rule.plain.is_none()).then_some(&rule.widest);
                    for path in rule.plain.iter().chain(widest) {
                        let blocked =
                            Claim { blocked_length: Some(rule.length), ..claim(host, Some(path), None) };
                        claims.add(blocked, owners, output);
                    }
                }
            } else {
                for rule in &body.rules {
                    claims.add(
                        claim(rule.host.as_ref(), Some(&rule.path), Some(&rule.backend)),
                        owners,
                        output,
                    );
                }
            }
            if let Some(backend) = &body.default_backend {
                for host in body.hosts.iter().map(Some).chain([None]) {
                    claims.add(claim(host, None, (!is_blocked).then_some(backend)), owners, output);
                }
            }
        }
        claims.block_hosts(output);
        claims
    }

    /// Returns whether any of the Ingress's access rules restricts access.
    fn apply_access_rules(
        &mut self,
        ingress: &'a Object<Ingress>,
        owners: &HostOwners<'_>,
        settings: &IngressSettings,
        output: &mut IngressOutput,
    ) -> bool {
        let Ingress { access_rules, blocked_rules, default_backend, hosts, .. } = &ingress.body;
        let Some(cause) = third_party::describe(access_rules, &settings.bind) else { return false };
        output.warn(ingress, "UnsupportedAccessRule", &format!("its routes answer 500, since {cause}"));
        // An Ingress without routes configures its hosts' other Ingresses, as NGINX's master does its minions.
        let has_no_routes = blocked_rules.is_empty() && default_backend.is_none() && !ingress.body.is_canary;
        if has_no_routes
            || access_rules.iter().any(|rule| rule.is_host_wide && rule.restricts(&settings.bind))
        {
            for host in hosts.iter().filter(|host| owners.check(&ingress.key, Some(host)).is_ok()) {
                self.blocked_hosts.entry(host).or_insert(&ingress.key);
            }
        }
        true
    }

    fn add(&mut self, claim: Claim<'a>, owners: &HostOwners<'_>, output: &mut IngressOutput) {
        let ingress = claim.ingress;
        let tenant = owners.tenant(&claim.ingress.key);
        if let Err(cause) = owners.check(&ingress.key, claim.host) {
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
            Some(host) => insert(self.by_host.entry(host).or_default()),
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
                        let others = tenant_claims
                            .values_mut()
                            .chain(self.for_other_hosts.values_mut().filter(same_tenant));
                        others.for_each(|other| other.backend = None);
                    }
                    return output.warn(ingress, "InvalidPath", &message);
                }
                insert(tenant_claims);
                insert(&mut self.for_other_hosts)
            }
        };
        if winner.ingress.key != ingress.key && !claim.is_fallback() {
            let message = format!("{claim} is ignored: the older Ingress {} has it", winner.ingress.key);
            output.warn(ingress, "Conflict", &message);
        } else if winner.ingress.key == ingress.key && winner.backend != claim.backend {
            output.warn(ingress, "Conflict", &format!("{claim} is listed twice, and only the first counts"));
        }
    }

    fn block_hosts(&mut self, output: &mut IngressOutput) {
        for (host, cause) in &self.blocked_hosts {
            for claim in self.by_host.get_mut(host).into_iter().flat_map(ByPath::values_mut) {
                if !claim.is_acme_challenge() && claim.backend.take().is_some() {
                    let message = format!(
                        "its routes for {} answer 500, since the Ingress {cause} has an access rule for the whole host that Steerway does not enforce",
                        host.0
                    );
                    output.warn(claim.ingress, "UnsupportedAccessRule", &message);
                }
            }
        }
    }
}
