use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Filters, HeaderEdits, NOWHERE, Name, PathRewrite};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Route {
    pub(crate) matches: Match,
    pub(crate) action: Action,
    /// Zero is no limit.
    pub(crate) timeout: Option<Duration>,
    pub(crate) retry: Retry,
    pub(crate) filters: Option<Arc<Filters>>,
}

impl Route {
    pub(crate) fn new(matches: Match, action: Action) -> Self {
        Self { matches, action, timeout: None, retry: Retry::default(), filters: None }
    }

    pub(crate) fn targets(&self) -> &[Target] {
        if let Action::Forward(targets) = &self.action { targets } else { &[] }
    }

    /// Its targets and mirrors that are services.
    pub(crate) fn reached(&self) -> impl Iterator<Item = (&Target, Traffic)> {
        let mirrors = self.filters.iter().flat_map(|filters| &filters.mirrors);
        let mirrors = mirrors.map(|mirror| (&mirror.target, Traffic::Mirrored));
        let targets = self.targets().iter().map(|target| (target, Traffic::Requests));
        targets.chain(mirrors).filter(|(target, _)| !target.is_nowhere())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Action {
    /// At least one has a weight.
    Forward(Vec<Target>),
    Redirect(Redirect),
    /// With this status and no body.
    Respond(u16),
}

impl Action {
    pub(crate) fn to(service: Name) -> Self {
        Self::Forward(vec![Target::new(service, 1)])
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Redirect {
    pub(crate) scheme: Option<&'static str>,
    /// With it, the request's port is dropped too.
    pub(crate) host: Option<String>,
    /// Without it the request's port stays, unless the scheme changes.
    pub(crate) port: Option<u16>,
    pub(crate) path: Option<PathRewrite>,
    /// One of `STATUSES`.
    pub(crate) status: u16,
}

impl Redirect {
    pub(crate) const STATUSES: [u16; 5] = [301, 302, 303, 307, 308];

    pub(crate) fn default_port(scheme: &str) -> u16 {
        if scheme == "https" { 443 } else { 80 }
    }
}

impl Default for Redirect {
    fn default() -> Self {
        Self { scheme: None, host: None, port: None, path: None, status: 301 }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) service: Name,
    pub(crate) weight: u32,
    /// Envoy makes these before those of the route.
    pub(crate) headers: Option<Arc<HeaderEdits>>,
    pub(crate) carriage: Carriage,
}

impl Target {
    pub(crate) fn new(service: Name, weight: u32) -> Self {
        Self { service, weight, headers: None, carriage: Carriage::Usual }
    }

    pub(crate) fn is_nowhere(&self) -> bool {
        &*self.service == NOWHERE
    }
}

/// What a listener sends to a target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Traffic {
    Requests,
    /// Copies of requests.
    Mirrored,
    /// Whole TCP connections.
    Connections,
}

/// What a route knows of its traffic that the service may not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Carriage {
    Usual,
    /// It needs HTTP/2.
    Grpc,
    /// The client speaks the backend's protocol itself, so no TLS is added.
    Untouched,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Match {
    /// Empty for any host.
    pub(crate) hosts: Vec<HostPattern>,
    pub(crate) path: PathMatch,
    /// Names are in lower case. The method is `:method`.
    pub(crate) headers: BTreeMap<String, ValueMatch>,
    pub(crate) query: BTreeMap<String, ValueMatch>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ValueMatch {
    Exact(String),
    Regex(String),
}

impl Match {
    fn takes_all_of_a_host(&self) -> bool {
        self.headers.is_empty() && self.query.is_empty() && self.path == PathMatch::default()
    }

    pub(crate) fn takes_everything(&self) -> bool {
        self.hosts.is_empty() && self.takes_all_of_a_host()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PathMatch {
    Exact(String),
    Prefix(String),
    /// This path and all below it: `/a` takes `/a/b`, but not `/ab`. It does not end in `/`.
    Segments(String),
    Regex(String),
}

impl PathMatch {
    pub(crate) fn text(&self) -> &str {
        let (Self::Exact(text) | Self::Prefix(text) | Self::Segments(text) | Self::Regex(text)) = self;
        text
    }

    pub(crate) fn segments(path: &str) -> Self {
        match path.trim_end_matches('/') {
            "" => Self::default(),
            path => Self::Segments(path.into()),
        }
    }
}

impl Default for PathMatch {
    fn default() -> Self {
        Self::Prefix("/".into())
    }
}

/// A host in lower case and without a port, or `*.` and a domain for all hosts below it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HostPattern(pub(crate) String);

impl HostPattern {
    pub(crate) fn is_wildcard(&self) -> bool {
        self.0.starts_with('*')
    }

    /// This pattern, and each wildcard that covers all it does.
    pub(crate) fn covering(&self) -> impl Iterator<Item = Self> {
        let wildcards = self.0.match_indices('.').map(|(dot, _)| Self(format!("*{}", &self.0[dot..])));
        std::iter::once(self.clone()).chain(wildcards)
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        self == other || self.0.strip_prefix('*').is_some_and(|domain| other.0.ends_with(domain))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Retry {
    /// The first try included.
    pub(crate) attempts: u32,
    /// What is retried besides requests that never reached a backend, and safe ones whose connection was reset.
    pub(crate) codes: Vec<RetryCode>,
    /// For each attempt.
    pub(crate) timeout: Option<Duration>,
    /// The first wait is random up to this, and later ones grow. At least a millisecond.
    pub(crate) backoff: Option<Duration>,
}

impl Retry {
    /// What a `retry` in the files starts from.
    pub(crate) const WRITTEN: Self = Self { attempts: 3, codes: Vec::new(), timeout: None, backoff: None };
}

impl Default for Retry {
    /// Envoy reads on while it waits, so with a longer first wait a fast upload would overflow the retry buffer.
    /// Three failures eject a backend, and the other attempts go elsewhere.
    fn default() -> Self {
        Self { attempts: 6, backoff: Some(Duration::from_millis(1)), ..Self::WRITTEN }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RetryCode {
    /// A gRPC status, spelt as in `retry_on`.
    Grpc(&'static str),
    /// A class of HTTP failures, spelt as in `retry_on`.
    HttpClass(&'static str),
    HttpStatus(u32),
}

/// The routes to try, in order, for each host that is named; and last, under `None`, for any other.
///
/// Envoy picks a virtual host first and never falls through, so "the first match wins" takes a list
/// of its own for every host.
pub(crate) fn virtual_hosts(routes: &[Route]) -> impl Iterator<Item = (Option<&HostPattern>, Vec<usize>)> {
    let mut by_host: BTreeMap<&HostPattern, Vec<usize>> = BTreeMap::new();
    let mut any_host = Vec::new();
    for (index, route) in routes.iter().enumerate() {
        route.matches.hosts.iter().for_each(|host| by_host.entry(host).or_default().push(index));
        any_host.extend(route.matches.hosts.is_empty().then_some(index));
    }
    let hosts: Vec<_> = by_host.keys().copied().map(Some).chain([None]).collect();
    hosts.into_iter().map(move |host| {
        let mut list = any_host.clone();
        for pattern in host.iter().flat_map(|host| host.covering()) {
            list.extend(by_host.get(&pattern).into_iter().flatten());
        }
        list.sort_unstable();
        list.dedup();
        let last = list.iter().position(|&index| routes[index].matches.takes_all_of_a_host());
        list.truncate(last.map_or(list.len(), |last| last + 1));
        (host, list)
    })
}
