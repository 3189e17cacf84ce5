//! What a rule or a default backend of an Ingress claims of a host, and the order in which claims are tried.

use std::cmp::Reverse;

use steerway_model::{HostPattern, PathMatch};

use super::objects::{Ingress, IngressBackend, PathRule};
use super::paths::{ACME_CHALLENGES, PathType, Reading, RulePath, literal_prefix, may_be_a_pattern};
use crate::object::Object;

/// A rule or a default backend, and the Ingress that has it.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub(super) ingress: &'a Object<Ingress>,
    pub(super) host: Option<&'a HostPattern>,
    /// `None` for a default backend, as is `path`.
    pub(super) rule: Option<&'a PathRule>,
    pub(super) path: Option<&'a PathMatch>,
    /// `None` if the claim is blocked, because an access rule that is not enforced applies to it.
    pub(super) backend: Option<&'a IngressBackend>,
    pub(super) canary: Option<CanaryClaim<'a>>,
    pub(super) rank: Rank,
    pub(super) location: Location,
}

/// On a host of regexes, ingress-nginx makes two locations of a prefix that was not written as a regex.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Only,
    WithoutSlash,
    WithSlash,
}

#[derive(Clone, Copy)]
pub(super) struct CanaryClaim<'a> {
    pub(super) ingress: &'a Object<Ingress>,
    pub(super) backend: &'a IngressBackend,
}

/// All but the first have the length of the path as written, and rank as a prefix of that length, as in ingress-nginx.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rank {
    Usual,
    Blocked(usize),
    /// It has an access rule, so no regex of Steerway's own reading may take its requests.
    Guarded(usize),
    Regex(usize),
}

impl<'a> Claim<'a> {
    /// For every path, and blocked.
    pub(super) fn new(ingress: &'a Object<Ingress>, host: Option<&'a HostPattern>) -> Self {
        Self {
            ingress,
            host,
            rule: None,
            path: None,
            backend: None,
            canary: None,
            rank: Rank::Usual,
            location: Location::Only,
        }
    }

    pub(super) fn served(self, rule: &'a PathRule, path: &'a PathMatch, reading: Reading) -> Vec<Self> {
        let text = rule.path.text_or_root();
        let own = self.ingress.body.nginx();
        let rank = match reading {
            _ if is_acme_challenge(path) => Rank::Usual,
            Reading::Regex if matches!(path, PathMatch::Exact(_)) => Rank::Usual,
            Reading::Regex => Rank::Regex(text.len()),
            Reading::Steerway if own.restricts_access && !matches!(path, PathMatch::Regex(_)) => {
                Rank::Guarded(path.text().len())
            }
            _ => Rank::Usual,
        };
        let claim = Self { path: Some(path), backend: Some(&rule.backend), rank, ..self };
        let has_two = matches!(rank, Rank::Regex(_)) && !own.makes_regexes(text);
        let regex = if has_two { rule.path.as_regex().ok() } else { None };
        match regex.and_then(|regex| regex.below.as_ref()) {
            Some(below) => vec![
                Self { location: Location::WithoutSlash, ..claim },
                Self { location: Location::WithSlash, path: Some(below), ..claim },
            ],
            None => vec![claim],
        }
    }

    /// These match every request that the rule may have matched under its own controller, so that none goes to a
    /// wider route.
    pub(super) fn blocked(self, path: &'a RulePath, reading: Reading, may_be_regex: bool) -> Vec<Self> {
        let is_regex = reading == Reading::Regex;
        let plain = if may_be_a_pattern(&path.text) {
            None
        } else {
            path.read(if is_regex { Reading::Literal } else { reading }).ok()
        };
        let widest = (is_regex || may_be_regex || plain.is_none()).then(|| path.widest());
        let rank = Rank::Blocked(path.text.len());
        plain.into_iter().chain(widest).map(|path| Self { path: Some(path), rank, ..self }).collect()
    }

    /// Whether this is the default backend of an Ingress with hosts, applied to hosts that it does not name.
    pub(super) fn is_fallback(&self) -> bool {
        self.host.is_none() && self.path.is_none() && !self.ingress.body.hosts.is_empty()
    }

    /// Whether it takes its match from an older claim. One of a prefix's two locations yields to a rule that is
    /// written for it.
    pub(super) fn outranks(&self, older: &Self) -> bool {
        match older.location {
            Location::Only => false,
            Location::WithoutSlash => self.rule.is_some_and(|rule| rule.path.kind == PathType::Exact),
            Location::WithSlash => self.location != Location::WithSlash,
        }
    }

    /// Whether its path is read as ingress-nginx reads regexes.
    pub(super) fn is_start_regex(&self) -> bool {
        matches!(self.rank, Rank::Regex(_))
    }

    /// Lower values are tried first. `longest_guarded` is the greatest length of a blocked or guarded path of the host.
    fn precedence(&self, longest_guarded: Option<usize>) -> impl Ord + use<> {
        let host = self.host.map_or(2, |host| u8::from(host.is_wildcard()));
        let path = self.path.map(|path| {
            let length = path.text().len();
            let as_prefix = |ranked_length, tie| (3, Reverse(ranked_length), tie, Reverse(length));
            match (path, self.rank) {
                (_, Rank::Regex(written)) => (3, Reverse(written), 1, Reverse(0)),
                (PathMatch::Exact(_), _) => (0, Reverse(length), 0, Reverse(0)),
                (_, Rank::Blocked(written) | Rank::Guarded(written)) => as_prefix(written, 0),
                _ if self.is_acme_challenge() => (1, Reverse(length), 0, Reverse(0)),
                // If this regex ranked before all prefixes, it could take a guarded path's requests.
                (PathMatch::Regex(regex), _) if Some(literal_prefix(regex).len()) <= longest_guarded => {
                    as_prefix(literal_prefix(regex).len(), 1)
                }
                (PathMatch::Regex(_), _) => (2, Reverse(length), 0, Reverse(0)),
                (PathMatch::Segments(_), _) => as_prefix(length, 2),
                (PathMatch::Prefix(_), _) => as_prefix(length, 3),
            }
        });
        // ingress-nginx tries regexes of one length in reverse alphabetical order.
        let text = match (self.rank, self.rule) {
            (Rank::Regex(_), Some(rule)) => rule.path.text_or_root().to_owned(),
            _ => String::new(),
        };
        (self.path.is_none(), host, path, Reverse(text), self.location != Location::WithSlash)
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
    let guarded_length = |claim: &Claim<'_>| match claim.rank {
        Rank::Blocked(length) | Rank::Guarded(length) => Some(length),
        Rank::Usual | Rank::Regex(_) => None,
    };
    let longest_guarded = claims.iter().filter_map(guarded_length).max();
    claims.sort_by_cached_key(|claim| claim.precedence(longest_guarded));
}

impl std::fmt::Display for Claim<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let host = self.host.map_or("any host", |host| &host.0);
        match self.path {
            Some(_) if self.is_start_regex() => {
                write!(f, "the path {} of {host}", self.rule.map_or("", |rule| rule.path.text_or_root()))
            }
            Some(path) => write!(f, "the path {} of {host}", path.text()),
            None => write!(f, "the default backend of {host}"),
        }
    }
}
