//! Which routes of a table match the same requests. "Covers" is certain, and "may overlap" errs towards yes.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::ops::Bound;

use regex::bytes::Regex;

use super::outline::{Condition, MatchOutline, PathOutline};
use steerway_model::regexes;

use crate::normalize::{is_at_or_below, normalize};

/// The limit for one table. It takes thousands of routes with the same host and path to reach it.
const MAX_CANDIDATES: usize = 30_000_000;

/// A route, with what comparisons need of its path.
#[derive(Debug)]
pub struct IndexedRoute<'a, R> {
    pub(super) route: &'a R,
    matches: &'a MatchOutline,
    /// Every path that it matches starts with this.
    literal: String,
    /// Whether it matches every path that starts with `literal`.
    is_prefix: bool,
    regex: OnceCell<Option<Regex>>,
    regex_prefixes: OnceCell<Option<Vec<Vec<u8>>>>,
}

impl<'a, R: AsRef<MatchOutline>> IndexedRoute<'a, R> {
    pub fn new(route: &'a R) -> Self {
        let matches = route.as_ref();
        let (literal, is_prefix) = match &matches.path {
            PathOutline::Exact(text) | PathOutline::Segments(text) => (text.clone(), false),
            PathOutline::Prefix(text) => (text.clone(), true),
            PathOutline::Regex(pattern) => {
                let (literal, rest) = regexes::literal_prefix(pattern);
                let is_prefix = matches!(rest.trim_end_matches('$'), ".*" | "(.*)");
                (if literal.is_empty() { "/".into() } else { literal }, is_prefix)
            }
        };
        Self { route, matches, literal, is_prefix, regex: OnceCell::new(), regex_prefixes: OnceCell::new() }
    }

    fn matches_path(&self, path: &str) -> bool {
        match &self.matches.path {
            _ if !path.starts_with(&self.literal) => false,
            _ if self.is_prefix => true,
            PathOutline::Exact(own) | PathOutline::Prefix(own) => own == path,
            PathOutline::Segments(parent) => is_at_or_below(path, parent),
            PathOutline::Regex(pattern) => {
                let regex = self.regex.get_or_init(|| regexes::compile_whole(pattern));
                regex.as_ref().is_some_and(|regex| regex.is_match(path.as_bytes()))
            }
        }
    }

    /// Tells what `literal` cannot: that `/(a|b)/.*` matches no path which starts with `/c`.
    fn may_start_with(&self, start: &str) -> bool {
        let PathOutline::Regex(pattern) = &self.matches.path else { return true };
        let is_related =
            |prefix: &Vec<u8>| prefix.starts_with(start.as_bytes()) || start.as_bytes().starts_with(prefix);
        self.regex_prefixes
            .get_or_init(|| regexes::prefixes(pattern))
            .as_ref()
            .is_none_or(|all| all.iter().any(is_related))
    }

    /// Whether it matches every request for this host that `other` does. The host is empty for any.
    fn covers_on(&self, host: &str, other: &IndexedRoute<'_, R>) -> bool {
        let (own, others) = (self.matches, other.matches);
        let covers_path = || match (&own.path, &others.path) {
            (_, PathOutline::Exact(path)) => self.matches_path(path),
            (PathOutline::Segments(parent), PathOutline::Segments(path)) => is_at_or_below(path, parent),
            (PathOutline::Segments(parent), _) => {
                other.literal != *parent && is_at_or_below(&other.literal, parent)
            }
            (own, others) => own == others || self.is_prefix && other.literal.starts_with(&self.literal),
        };
        own.conditions.iter().all(|(subject, condition)| others.conditions.get(subject) == Some(condition))
            && (own.hosts.is_empty() || own.hosts.iter().any(|own| covers_host(own, host)))
            && covers_path()
    }

    pub fn covers(&self, other: &IndexedRoute<'_, R>) -> bool {
        other.hosts().all(|host| self.covers_on(host, other))
    }

    pub fn may_overlap(&self, other: &IndexedRoute<'_, R>) -> bool {
        let (own, others) = (self.matches, other.matches);
        let excludes = |(subject, condition): (&String, &Condition)| matches!((condition, others.conditions.get(subject)), (Condition::Exact(a), Some(Condition::Exact(b))) if a != b);
        let continues =
            |shorter: &IndexedRoute<'_, R>, longer: &IndexedRoute<'_, R>| match &shorter.matches.path {
                PathOutline::Segments(parent) => is_at_or_below(&longer.literal, parent),
                _ => longer.literal.starts_with(&shorter.literal),
            };
        let shares_a_path = || match (&own.path, &others.path) {
            (PathOutline::Exact(path), _) => other.matches_path(path),
            (_, PathOutline::Exact(path)) => self.matches_path(path),
            _ => {
                (continues(self, other) || continues(other, self))
                    && self.may_start_with(&other.literal)
                    && other.may_start_with(&self.literal)
            }
        };
        !own.conditions.iter().any(excludes)
            && self
                .hosts()
                .any(|own| other.hosts().any(|host| covers_host(own, host) || covers_host(host, own)))
            && shares_a_path()
    }

    /// The empty name stands for any host.
    fn hosts(&self) -> impl Iterator<Item = &'a str> + use<'a, R> {
        let hosts = &self.matches.hosts;
        hosts.iter().map(String::as_str).chain(hosts.is_empty().then_some(""))
    }

    /// Why no request has such a path once Envoy has normalised it.
    pub(super) fn impossible_path(&self) -> Option<String> {
        if !self.literal.starts_with('/') {
            return Some("its regex must match the whole path, which starts with `/`".into());
        }
        // The rest of a longer path may complete the last segment.
        let is_whole = matches!(self.matches.path, PathOutline::Exact(_) | PathOutline::Segments(_));
        let path = format!("{}{}", self.literal, if is_whole { "" } else { "x" });
        let normal = normalize(&path)?;
        let shown = if is_whole { &normal } else { normal.strip_suffix('x').unwrap_or(&normal) };
        (normal != path)
            .then(|| format!("Envoy normalises {} to {shown} before it matches routes", self.literal))
    }
}

pub(super) fn covers_host(wide: &str, narrow: &str) -> bool {
    wide.is_empty() || wide == narrow || wide.strip_prefix('*').is_some_and(|domain| narrow.ends_with(domain))
}

/// A host written backwards, so that a wildcard is a prefix of the hosts that it covers.
fn host_key(host: &str) -> Vec<u8> {
    host.trim_start_matches('*').bytes().rev().collect()
}

type ByPrefix<T> = BTreeMap<Vec<u8>, T>;

/// The routes of a table by their hosts and the literal start of their paths, so that few pairs are compared.
#[derive(Debug)]
pub struct RouteIndex<'a, R> {
    pub routes: Vec<IndexedRoute<'a, R>>,
    by_host: ByPrefix<ByPrefix<Vec<usize>>>,
    candidates: Cell<usize>,
}

impl<'a, R: AsRef<MatchOutline>> RouteIndex<'a, R> {
    pub fn new(routes: &'a [R]) -> Self {
        let routes: Vec<_> = routes.iter().map(IndexedRoute::new).collect();
        let mut by_host = ByPrefix::<ByPrefix<Vec<_>>>::new();
        for (index, route) in routes.iter().enumerate() {
            for host in route.hosts() {
                by_host
                    .entry(host_key(host))
                    .or_default()
                    .entry(route.literal.clone().into())
                    .or_default()
                    .push(index);
            }
        }
        Self { routes, by_host, candidates: Cell::new(0) }
    }

    /// Whether it has stopped answering, so that a plan ends in time.
    pub fn is_exhausted(&self) -> bool {
        self.candidates.get() >= MAX_CANDIDATES
    }

    fn spend(&self) -> bool {
        self.candidates.set(self.candidates.get() + 1);
        !self.is_exhausted()
    }

    /// The first route before `end` that takes every request for this host from `route`.
    fn first_covering(&self, route: &IndexedRoute<'_, R>, host: &str, end: usize) -> Option<usize> {
        let key = host_key(host);
        let lists =
            prefixes(&self.by_host, &key).flat_map(|by_path| prefixes(by_path, route.literal.as_bytes()));
        let first_of = |list: &Vec<usize>| {
            let mut earlier = list.iter().copied().take_while(|&index| index < end && self.spend());
            earlier.find(|&index| self.routes[index].covers_on(host, route))
        };
        lists.filter_map(first_of).min()
    }

    /// If the routes before `end` take all requests from `route`, one of them.
    pub(crate) fn shadowing(&self, route: &IndexedRoute<'_, R>, end: usize) -> Option<&'a R> {
        let by_host: Option<Vec<_>> =
            route.hosts().map(|host| self.first_covering(route, host, end)).collect();
        by_host?.first().map(|&index| self.routes[index].route)
    }

    /// The routes that may get requests that `route` matches, in order.
    pub fn overlapping(&self, route: &IndexedRoute<'_, R>) -> Vec<usize> {
        let mut found = Vec::new();
        for key in route.hosts().map(host_key) {
            let lists = related(&self.by_host, &key).take_while(|_| self.spend());
            let indices = lists.flat_map(|by_path| related(by_path, route.literal.as_bytes())).flatten();
            found.extend(
                indices.take_while(|_| self.spend()).filter(|&&index| self.routes[index].may_overlap(route)),
            );
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// The values whose key is a prefix of this one, or equal to it.
fn prefixes<'m, T>(map: &'m ByPrefix<T>, key: &'m [u8]) -> impl Iterator<Item = &'m T> {
    (0..=key.len()).filter_map(|length| map.get(&key[..length]))
}

/// Like `prefixes`, and also the values whose key starts with this one.
fn related<'m, T>(map: &'m ByPrefix<T>, key: &'m [u8]) -> impl Iterator<Item = &'m T> {
    let later = map.range::<[u8], _>((Bound::Excluded(key), Bound::Unbounded));
    prefixes(map, key).chain(later.take_while(|(other, _)| other.starts_with(key)).map(|(_, value)| value))
}
