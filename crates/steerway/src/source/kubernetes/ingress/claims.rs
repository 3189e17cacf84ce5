//! Which Ingress has each path and each default backend.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use super::Built;
use super::objects::{Backend, Ingress, plain_start};
use super::owners::Owners;
use crate::model::{HostPattern, PathMatch};
use crate::source::kubernetes::IngressSettings;
use crate::source::kubernetes::object::{Key, Object};

/// For each tenant. Each is copied for every host that the tenant names.
const MAX_RULES_WITHOUT_HOST: usize = 100;
/// A certificate's issuer must reach these without credentials.
const ACME_CHALLENGES: &str = "/.well-known/acme-challenge/";
const NAMED_ACCESS_RULES: usize = 8;

/// A rule or a default backend, and the Ingress that has it.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub(super) ingress: &'a Object<Ingress>,
    pub(super) host: Option<&'a HostPattern>,
    /// `None` for a default backend.
    pub(super) path: Option<&'a PathMatch>,
    /// `None` if an access rule that is not enforced applies to it.
    pub(super) backend: Option<&'a Backend>,
}

impl Claim<'_> {
    /// The default backend of an Ingress with hosts, for hosts that it does not name.
    pub(super) fn is_fallback(&self) -> bool {
        self.host.is_none() && self.path.is_none() && !self.ingress.body.hosts.is_empty()
    }

    /// The least is tried first. `closed` has the paths of the same host that answer 500.
    fn precedence(&self, closed: &BTreeSet<&str>) -> impl Ord + use<> {
        let host = self.host.map_or(2, |host| u8::from(host.is_wildcard()));
        let is_wider_than_a_closed_path = |regex| {
            let start = plain_start(regex);
            let next = closed.range::<str, _>((Excluded(start), Unbounded)).next();
            self.backend.is_some() && next.is_some_and(|path| path.starts_with(start))
        };
        let path = self.path.map(|path| match path {
            PathMatch::Exact(path) => (0, Reverse(path.len()), 0),
            _ if self.is_acme_challenge() => (1, Reverse(path.text().len()), 0),
            PathMatch::Regex(regex) if is_wider_than_a_closed_path(regex) => {
                (3, Reverse(plain_start(regex).len()), 0)
            }
            PathMatch::Regex(regex) => (2, Reverse(regex.len()), 0),
            PathMatch::Segments(path) => (3, Reverse(path.len()), 1),
            PathMatch::Prefix(prefix) => (3, Reverse(prefix.len()), 2),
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
    let closed = claims.iter().filter(|claim| claim.backend.is_none()).filter_map(|claim| claim.path);
    let closed = closed.map(PathMatch::text).collect();
    claims.sort_by_cached_key(|claim| claim.precedence(&closed));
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

/// By path, or `None` for the default backend.
pub(super) type ByPath<'a> = BTreeMap<Option<&'a PathMatch>, Claim<'a>>;

#[derive(Default)]
pub(super) struct Claims<'a> {
    pub(super) by_host: HashMap<&'a HostPattern, ByPath<'a>>,
    /// Those without a host, for the hosts of their own tenant.
    pub(super) by_tenant: HashMap<&'a str, ByPath<'a>>,
    /// Those without a host, for the hosts that nobody names.
    pub(super) for_other_hosts: ByPath<'a>,
    /// The hosts that have an access rule for all their paths, and the Ingress that has it.
    pub(super) closed_hosts: HashMap<&'a HostPattern, &'a Key>,
}

impl<'a> Claims<'a> {
    /// The oldest Ingress comes first.
    pub(super) fn new(
        ingresses: &'a [Arc<Object<Ingress>>],
        owners: &Owners<'_>,
        settings: &IngressSettings,
        built: &mut Built,
    ) -> Self {
        let mut claims = Self::default();
        for ingress in ingresses {
            let body = &ingress.body;
            let is_closed = claims.apply_access_rules(ingress, owners, settings, built);
            let claim =
                |host, path, backend| Claim { ingress, host, path, backend: (!is_closed).then_some(backend) };
            let rules = if is_closed { &body.closed_rules } else { &body.rules };
            for rule in rules {
                claims.add(claim(rule.host.as_ref(), Some(&rule.path), &rule.backend), owners, built);
            }
            if let Some(backend) = &body.default_backend {
                for host in body.hosts.iter().map(Some).chain([None]) {
                    claims.add(claim(host, None, backend), owners, built);
                }
            }
        }
        claims.close_hosts(built);
        claims
    }

    /// Returns whether any restricts access.
    fn apply_access_rules(
        &mut self,
        ingress: &'a Object<Ingress>,
        owners: &Owners<'_>,
        settings: &IngressSettings,
        built: &mut Built,
    ) -> bool {
        let rules = ingress.body.access_rules.iter().filter(|rule| rule.restricts(&settings.bind));
        let keys: Vec<_> = rules.clone().take(NAMED_ACCESS_RULES).map(|rule| &*rule.key).collect();
        if keys.is_empty() {
            return false;
        }
        let message = format!(
            "its routes answer 500, since Steerway does not enforce {}, which may restrict access; remove that to serve them to anyone",
            keys.join(", ")
        );
        built.blame(ingress, "UnsupportedAccessRule", &message);
        if rules.clone().any(|rule| rule.is_host_wide) {
            for host in
                ingress.body.hosts.iter().filter(|host| owners.check(&ingress.key, Some(host)).is_ok())
            {
                self.closed_hosts.entry(host).or_insert(&ingress.key);
            }
        }
        true
    }

    fn add(&mut self, claim: Claim<'a>, owners: &Owners<'_>, built: &mut Built) {
        let ingress = claim.ingress;
        if let Err(cause) = owners.check(&ingress.key, claim.host) {
            let host = claim.host.map_or("", |host| &host.0);
            return built.blame(ingress, "Conflict", &format!("the rules for {host} are ignored: {cause}"));
        }
        let winner = match claim.host {
            Some(host) => *self.by_host.entry(host).or_default().entry(claim.path).or_insert(claim),
            None => {
                let own = self.by_tenant.entry(owners.tenant(&ingress.key)).or_default();
                let rules = own.len() - usize::from(own.contains_key(&None));
                if claim.path.is_some() && rules >= MAX_RULES_WITHOUT_HOST {
                    let message = format!(
                        "some paths are ignored: a namespace's Ingresses may have {MAX_RULES_WITHOUT_HOST} without a host"
                    );
                    return built.blame(ingress, "InvalidPath", &message);
                }
                own.entry(claim.path).or_insert(claim);
                *self.for_other_hosts.entry(claim.path).or_insert(claim)
            }
        };
        if winner.ingress.key != ingress.key && !claim.is_fallback() {
            let message = format!("{claim} is ignored: the older Ingress {} has it", winner.ingress.key);
            built.blame(ingress, "Conflict", &message);
        } else if winner.ingress.key == ingress.key && winner.backend != claim.backend {
            built.blame(ingress, "Conflict", &format!("{claim} is listed twice, and only the first counts"));
        }
    }

    fn close_hosts(&mut self, built: &mut Built) {
        for (host, cause) in &self.closed_hosts {
            for claim in self.by_host.get_mut(host).into_iter().flat_map(ByPath::values_mut) {
                if !claim.is_acme_challenge() && claim.backend.take().is_some() {
                    let message = format!(
                        "its routes for {} answer 500, since the Ingress {cause} has an access rule for the whole host that Steerway does not enforce",
                        host.0
                    );
                    built.blame(claim.ingress, "UnsupportedAccessRule", &message);
                }
            }
        }
    }
}
