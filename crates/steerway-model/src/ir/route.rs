use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use steerway_util::Name;

use super::backend::Backend;
use super::cluster::{ClusterRef, Traffic};
use super::matching::Match;
use super::policies::Policies;
use crate::origin::Origin;
use crate::stored::{Word, words};

/// The longest duration in the IR. Envoy would reject a whole resource for one that overflows.
pub const MAX_DURATION: Duration = Duration::from_secs(365 * 86_400);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// Such as `httproute/shop/web/rule/0`. The routes that one rule becomes share it.
    pub name: Name,
    pub origin: Origin,
    pub matches: Match,
    pub action: Action,
    /// In the IR, these include what the route inherits.
    pub policies: Policies,
}

impl Route {
    /// For the calls to a service that none of its own routes takes.
    pub fn to_service(name: &Name) -> Self {
        Self::new(name.clone(), Origin::Generated, Match::default(), Action::to(name.clone()))
    }

    /// Whether it answers 500 because of an error in it.
    pub fn fails_closed(&self) -> bool {
        self.action == Action::FAIL_CLOSED && matches!(self.origin, Origin::Object(_))
            || self.policies.failure().is_some()
    }

    pub fn new(name: Name, origin: Origin, matches: Match, action: Action) -> Self {
        Self { name, origin, matches, action, policies: Policies::default() }
    }

    /// A direct response that no user wrote, such as the 404 that ends a host's routes.
    pub fn generated_response(matches: Match, status: u16) -> Self {
        Self::new(format!("respond/{status}").into(), Origin::Generated, matches, Action::respond(status))
    }

    pub fn backends(&self) -> &[Backend] {
        if let Action::Forward(backends) = &self.action { backends } else { &[] }
    }

    /// The clusters of its valid backends and of its policies.
    pub fn clusters(&self) -> impl Iterator<Item = ClusterRef<'_>> {
        let valid = self.backends().iter().filter(|backend| !backend.is_invalid());
        let traffic = self.traffic();
        valid.map(move |backend| backend.cluster(traffic)).chain(self.policies.clusters())
    }

    /// What the route sends to its backends.
    pub fn traffic(&self) -> Traffic {
        let is_sticky = self.policies.values().any(|policy| policy.traits().needs_consistent_hash);
        if is_sticky { Traffic::StickyRequests } else { Traffic::Requests }
    }

    /// Whether it is a response that no user wrote.
    pub fn is_generated(&self) -> bool {
        matches!(self.origin, Origin::Generated) && self.backends().is_empty()
    }

    /// The key of the policy that answers this route's requests itself, such as the end of a login.
    pub fn answering_policy(&self) -> Option<&'static str> {
        if self.action != Action::respond(404) {
            return None;
        }
        let is_own = |own: &Match| own.path == self.matches.path && own.headers == self.matches.headers;
        let mut entries = self.policies.entries().iter();
        let entry =
            entries.find(|entry| entry.value.iter().any(|value| value.own_matches().iter().any(is_own)));
        entry.map(|entry| entry.key)
    }

    /// Whether it redirects to the same URL over HTTPS.
    pub fn is_https_redirect(&self) -> bool {
        matches!(
            self.action,
            Action::Redirect(Redirect {
                scheme: Some("https"),
                host: None,
                path: None,
                port: None | Some(443),
                ..
            })
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// At least one backend has a weight.
    Forward(Vec<Backend>),
    Redirect(Redirect),
    Respond(DirectResponse),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DirectResponse {
    pub status: u16,
    /// Plain text, unless the route sets another `content-type`.
    pub body: Option<Arc<str>>,
}

impl DirectResponse {
    pub const MAX_BODY_BYTES: usize = 256 << 10;
}

impl Action {
    /// For a route that cannot be served as it is written. It keeps its match, since the part that failed may
    /// restrict access, and a wider route must not get its requests.
    pub const FAIL_CLOSED: Self = Self::respond(500);

    /// A direct response with no body.
    pub const fn respond(status: u16) -> Self {
        Self::Respond(DirectResponse { status, body: None })
    }

    pub fn to(service: Name) -> Self {
        Self::Forward(vec![Backend::new(service, 1)])
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redirect {
    #[serde(deserialize_with = "words")]
    pub scheme: Option<Word>,
    /// With a host, the request's port is dropped too.
    pub host: Option<String>,
    /// Without a port, the request's stays, unless the scheme changes.
    pub port: Option<u16>,
    pub path: Option<PathRewrite>,
    /// One of `STATUSES`.
    pub status: u16,
}

impl Redirect {
    pub const STATUSES: [u16; 5] = [301, 302, 303, 307, 308];

    pub fn default_port(scheme: &str) -> u16 {
        if scheme == "https" { 443 } else { 80 }
    }

    /// Whether the new URL names no port, because the port is its scheme's default.
    pub fn has_default_port(&self, request_scheme: &str) -> bool {
        let scheme = self.scheme.unwrap_or(request_scheme);
        match self.port {
            Some(port) => port == Self::default_port(scheme),
            None => scheme != request_scheme,
        }
    }
}

impl Default for Redirect {
    fn default() -> Self {
        Self { scheme: None, host: None, port: None, path: None, status: 301 }
    }
}

/// A new path for a redirect or for the backend. The query stays.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum PathRewrite {
    Full(String),
    /// Replaces what the route matched, which must not be a regex. A trailing `/` is ignored.
    Prefix(String),
    /// Replaces the text that a prefix matched, with no care for slashes.
    PrefixText(String),
}

impl PathRewrite {
    /// The error says how to fix the path.
    pub fn checked(self) -> Result<Self, &'static str> {
        let is_plain = self.text().bytes().all(|byte| byte.is_ascii_graphic() && !b"?#\\".contains(&byte));
        match self {
            Self::Prefix(path) if path.is_empty() => Ok(Self::Prefix("/".into())),
            _ if is_plain && self.text().starts_with('/') => Ok(self),
            _ => Err(
                "begin a path with `/`, leave out the query, and percent-encode spaces, `\\` and all that is not ASCII",
            ),
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Full(path) | Self::Prefix(path) | Self::PrefixText(path)) = self;
        path
    }
}

impl fmt::Display for PathRewrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full(path) => write!(f, "path {path}"),
            Self::Prefix(prefix) | Self::PrefixText(prefix) => write!(f, "path prefix {prefix}"),
        }
    }
}
