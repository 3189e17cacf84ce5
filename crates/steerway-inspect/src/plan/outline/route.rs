use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steerway_model::{
    Action, Backend, DirectResponse, Match, Origin, PathMatch, PolicyEntry, Route, ValueMatch,
};
use steerway_util::digest;

use super::{Builder, Setting, Settings, guard_keys};
use crate::rule::{Rule, RuleKind};

/// A route that responds with one of these keeps requests from a backend, as a guard does.
const REFUSALS: [u16; 3] = [401, 403, 404];

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct RouteOutline {
    pub(crate) name: String,
    pub(crate) defined: String,
    pub(crate) matches: MatchOutline,
    /// Of the backends' own policies too.
    pub(crate) action: Setting,
    /// Without those that it inherits.
    pub(crate) policies: Settings,
    /// The keys of its guards, with those that it inherits.
    pub(crate) guards: Vec<String>,
    /// The services that it sends anything to.
    pub(crate) services: Vec<String>,
    /// Whether it gives clients anything: a backend, or a body of its own.
    pub(crate) serves: bool,
    pub(crate) is_refusal: bool,
    /// Whether it is meant to forward, and some of its traffic fails instead.
    pub(crate) fails: bool,
    /// Whether Steerway or a policy has added it, so that it is no change of its own.
    pub(crate) is_implicit: bool,
    /// Whether it comes from Kubernetes, which gives it its place in the table.
    pub(crate) is_object: bool,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MatchOutline {
    /// Sorted, and empty for any.
    pub(crate) hosts: Vec<String>,
    pub(crate) path: PathOutline,
    /// By what they look at, such as `header x-user`.
    pub(crate) conditions: BTreeMap<String, Condition>,
    pub(crate) summary: String,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum PathOutline {
    Exact(String),
    Prefix(String),
    Segments(String),
    Regex(String),
}

/// With the digest of the value or pattern.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Condition {
    Exact(u64),
    Regex(u64),
}

impl AsRef<MatchOutline> for RouteOutline {
    fn as_ref(&self) -> &MatchOutline {
        &self.matches
    }
}

impl AsRef<Self> for MatchOutline {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl MatchOutline {
    pub(crate) fn takes_whole_hosts(&self) -> bool {
        self.conditions.is_empty() && matches!(&self.path, PathOutline::Prefix(path) if path == "/")
    }

    pub fn of(matches: &Match) -> Self {
        let mut sorted = matches.clone();
        sorted.hosts.sort();
        let Match { hosts, path, headers, query, conditions, filter_chain, is_for_plain_http } = &sorted;
        let condition = |kind: &str, name: &str, value: &ValueMatch| {
            let condition = match value {
                ValueMatch::Exact(text) => Condition::Exact(digest(text)),
                ValueMatch::Regex(pattern) => Condition::Regex(digest(pattern)),
            };
            (format!("{kind} {name}"), condition)
        };
        let others = conditions.iter().map(|other| {
            let test = digest(format!("{:?}", other.test));
            (format!("{} {test}", other.subject), Condition::Regex(test))
        });
        let conditions = (headers.iter().map(|(name, value)| condition("header", name, value)))
            .chain(query.iter().map(|(name, value)| condition("parameter", name, value)))
            .chain(others)
            .chain(filter_chain.iter().map(|name| condition("filter", "chain", name)))
            .chain(is_for_plain_http.then(|| ("plain HTTP".into(), Condition::Exact(0))));
        Self {
            hosts: hosts.iter().map(|host| host.0.clone()).collect(),
            path: match path.clone() {
                PathMatch::Exact(text) => PathOutline::Exact(text),
                PathMatch::Prefix(text) => PathOutline::Prefix(text),
                PathMatch::Segments(text) => PathOutline::Segments(text),
                PathMatch::Regex(text) => PathOutline::Regex(text),
            },
            conditions: conditions.collect(),
            summary: crate::describe::matches(&sorted),
        }
    }
}

impl Builder<'_> {
    /// `inherited` are the policies that are outlined with its listener or its proxy.
    pub(super) fn route(&mut self, rule: &Rule<'_>, inherited: &[&PolicyEntry]) -> RouteOutline {
        let policies = rule.policies();
        let is_inherited = |entry: &PolicyEntry| {
            let mut wider = inherited.iter().filter_map(|wider| wider.value.as_ref());
            entry.value.as_ref().is_some_and(|own| wider.any(|wider| Arc::ptr_eq(own, wider)))
        };
        let own = policies.entries().iter().filter(|entry| !is_inherited(entry) && !entry.is_failure());
        let valid = rule.backends().iter().filter(|backend| backend.gets_traffic());
        let of_policies = policies.clusters().map(|cluster| cluster.service);
        let services =
            valid.map(|backend| &backend.service).chain(of_policies).map(ToString::to_string).collect();
        let (route, matches) = match &rule.kind {
            RuleKind::Http { route, .. } => (Some(*route), MatchOutline::of(&route.matches)),
            RuleKind::Tcp { server_names, .. } => {
                let hosts =
                    server_names.iter().map(|name| name.cloned()).collect::<Option<_>>().unwrap_or_default();
                (
                    None,
                    MatchOutline {
                        summary: rule.matches(),
                        ..MatchOutline::of(&Match { hosts, ..Match::default() })
                    },
                )
            }
            RuleKind::Udp { .. } => {
                (None, MatchOutline { summary: rule.matches(), ..MatchOutline::of(&Match::default()) })
            }
        };
        let status = route.and_then(|route| match &route.action {
            Action::Respond(response) => Some(response.status),
            _ => None,
        });
        let has_content = route.is_some_and(|route| {
            matches!(&route.action, Action::Respond(response) if response.body.is_some() && response.status < 300)
        });
        let is_implicit = rule.name.is_none()
            || route.is_some_and(|route| route.is_generated() || route.answering_policy().is_some());
        // For an object of Kubernetes, a 5xx without a body stands for an error in it.
        let is_object = matches!(rule.origin, Origin::Object(_));
        let is_closed = is_object
            && route.is_some_and(|route| {
                matches!(route.action, Action::Respond(DirectResponse { status: 500.., body: None }))
            });
        RouteOutline {
            name: rule.name.unwrap_or("(backends)").into(),
            defined: (self.locate)(rule.origin.to_string()),
            matches,
            action: self.action(rule, route),
            policies: self.policies(own, rule.origin),
            guards: guard_keys(policies.entries()),
            services,
            serves: rule.forwards() || has_content,
            is_refusal: !is_implicit && status.is_some_and(|status| REFUSALS.contains(&status)),
            fails: is_closed
                || policies.failure().is_some()
                || rule.backends().iter().any(Backend::is_invalid),
            is_implicit,
            is_object,
        }
    }

    fn action(&mut self, rule: &Rule<'_>, route: Option<&Route>) -> Setting {
        let mut summary = rule.does();
        if let Some(Route { action: action @ (Action::Redirect(_) | Action::Respond(_)), .. }) = route {
            return Setting::new(summary, action);
        }
        let mut compared = Vec::new();
        for (backend, share) in crate::describe::shares(rule.backends()) {
            let policies = self.policies(backend.policies.entries(), rule.origin);
            summary.extend(
                policies
                    .iter()
                    .map(|(key, policy)| format!("; {key} for {}: {}", backend.service, policy.summary)),
            );
            let digests: Vec<_> = policies.into_iter().map(|(key, policy)| (key, policy.digest)).collect();
            compared.push((&backend.service, share, &backend.upstream, digests));
        }
        Setting::new(summary, &compared)
    }
}
