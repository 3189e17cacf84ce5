//! Which requests a route matches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::condition::Condition;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Match {
    /// Empty for any host.
    pub hosts: Vec<HostPattern>,
    pub path: PathMatch,
    /// Header names are in lower case. The method is `:method`.
    pub headers: BTreeMap<String, ValueMatch>,
    pub query: BTreeMap<String, ValueMatch>,
    /// These must hold too. Several may be about one header.
    pub conditions: Vec<Condition>,
    /// What the `name` of the connection's filter chain must be. A chain without a name matches none.
    pub filter_chain: Option<ValueMatch>,
    /// Leaves out the requests that a trusted proxy received over HTTPS.
    pub is_for_plain_http: bool,
}

impl Match {
    /// For a route of a service, whose calls have its name as their host.
    pub fn is_for_service(&self, name: &str) -> bool {
        self.hosts.is_empty()
            || self.hosts.iter().any(|host| host.covers(&HostPattern(name.to_ascii_lowercase())))
    }

    /// Whether every request for one of its hosts matches.
    pub fn matches_whole_host(&self) -> bool {
        let Self { hosts: _, path, headers, query, conditions, filter_chain, is_for_plain_http } = self;
        headers.is_empty()
            && query.is_empty()
            && conditions.is_empty()
            && filter_chain.is_none()
            && *path == PathMatch::default()
            && !is_for_plain_http
    }

    /// The headers that it looks at.
    pub fn header_names(&self) -> impl Iterator<Item = &str> {
        self.headers
            .keys()
            .map(String::as_str)
            .chain(self.conditions.iter().filter_map(Condition::header_name))
    }

    pub fn is_catch_all(&self) -> bool {
        self.hosts.is_empty() && self.matches_whole_host()
    }
}

pub fn merge_slashes(path: &str) -> String {
    let mut chars: Vec<char> = path.chars().collect();
    chars.dedup_by(|a, b| (*a, *b) == ('/', '/'));
    String::from_iter(chars)
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ValueMatch {
    Exact(String),
    Regex(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum PathMatch {
    Exact(String),
    Prefix(String),
    /// This path and all below it: `/a` matches `/a/b`, but not `/ab`. It does not end in `/`.
    Segments(String),
    Regex(String),
}

impl PathMatch {
    /// `path` is normalised, and has no query.
    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Exact(exact) => path == exact,
            Self::Prefix(prefix) => path.starts_with(prefix),
            Self::Segments(parent) => {
                path.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            }
            Self::Regex(pattern) => crate::regexes::matches_whole(pattern, path.as_bytes()),
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Exact(text) | Self::Prefix(text) | Self::Segments(text) | Self::Regex(text)) = self;
        text
    }

    pub fn segments(path: &str) -> Self {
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
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct HostPattern(pub String);

impl HostPattern {
    pub fn is_wildcard(&self) -> bool {
        self.0.starts_with('*')
    }

    /// Higher goes first: an exact host, then the longest wildcard, then `None`, which is any host.
    pub fn specificity(host: Option<&Self>) -> usize {
        host.map_or(0, |host| if host.is_wildcard() { host.0.len() } else { usize::MAX })
    }

    /// This pattern, and then each wildcard that covers it, the narrowest first.
    pub fn covering(&self) -> impl Iterator<Item = Self> {
        let wildcards = self.0.match_indices('.').map(|(dot, _)| Self(format!("*{}", &self.0[dot..])));
        std::iter::once(self.clone()).chain(wildcards)
    }

    pub fn covers(&self, other: &Self) -> bool {
        self == other || self.0.strip_prefix('*').is_some_and(|domain| other.0.ends_with(domain))
    }
}
