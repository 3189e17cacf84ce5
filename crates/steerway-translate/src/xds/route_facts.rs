//! What translation needs to know of all routes of a table at once. It is counted, so an edit reads only its own routes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use steerway_model::{Action, ClusterRef, Name, Origin, PolicyEntry, Route, Traffic, UpstreamOverride};
use steerway_policy::guard_headers;

use super::common_ends::CommonEnds;
use super::lua;

/// Each follows from its route alone.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fact {
    /// A direct response has a body.
    Body,
    /// A route matches on or changes a header that has punctuation other than `-`.
    PunctuatedHeader,
    /// A header that a guard of the operator's sets.
    OperatorsGuardHeader(String),
    /// A header that a guard sets for requests to this service.
    GuardHeader(Name, String),
    Backend(Name),
    Cluster(Name, UpstreamOverride, Traffic),
}

/// How often each fact holds.
#[derive(Debug, Default)]
pub(super) struct RouteFacts(BTreeMap<Fact, usize>);

impl RouteFacts {
    /// These must be the facts of `old`.
    pub(super) fn update(&mut self, old: &[Arc<Route>], new: &[Arc<Route>]) {
        let CommonEnds { head, tail } = CommonEnds::of(old, new, has_same_facts);
        let [old, new] = [old, new].map(|routes| &routes[head..routes.len() - tail]);
        // Between two edits, most routes are still the same ones.
        let mut differences: HashMap<*const Route, (&Route, isize)> = HashMap::new();
        for (routes, step) in [(old, -1), (new, 1)] {
            for route in routes {
                differences.entry(Arc::as_ptr(route)).or_insert((route, 0)).1 += step;
            }
        }
        for (route, difference) in differences.into_values().filter(|(_, difference)| *difference != 0) {
            for fact in facts_of(route) {
                let count = self.0.remove(&fact).unwrap_or_default().saturating_add_signed(difference);
                if count > 0 {
                    self.0.insert(fact, count);
                }
            }
        }
    }

    pub(super) fn has(&self, fact: &Fact) -> bool {
        self.0.contains_key(fact)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Fact> {
        self.0.keys()
    }

    pub(super) fn backends(&self) -> impl Iterator<Item = &Name> {
        self.iter().filter_map(|fact| if let Fact::Backend(service) = fact { Some(service) } else { None })
    }

    pub(super) fn clusters(&self) -> impl Iterator<Item = ClusterRef<'_>> {
        self.iter().filter_map(|fact| match fact {
            Fact::Cluster(service, upstream, traffic) => {
                Some(ClusterRef { service, upstream, traffic: *traffic })
            }
            _ => None,
        })
    }
}

fn is_operators(entry: &PolicyEntry) -> bool {
    matches!(entry.origins.0, Origin::File { .. })
}

/// Equal routes may have other origins.
fn has_same_facts(a: &Arc<Route>, b: &Arc<Route>) -> bool {
    let entries = || a.policies.entries().iter().zip(b.policies.entries());
    Arc::ptr_eq(a, b) || a == b && entries().all(|(a, b)| is_operators(a) == is_operators(b))
}

fn facts_of(route: &Route) -> Vec<Fact> {
    let mut facts = Vec::new();
    if matches!(&route.action, Action::Respond(response) if response.body.is_some()) {
        facts.push(Fact::Body);
    }
    if lua::own_header_names(route).any(lua::has_punctuation) {
        facts.push(Fact::PunctuatedHeader);
    }
    let headers: Vec<_> = guard_headers(&route.policies).collect();
    if !headers.is_empty() {
        let of_operator = route.policies.filtered(is_operators);
        facts.extend(guard_headers(&of_operator).map(|name| Fact::OperatorsGuardHeader(name.into())));
    }
    facts.extend(route.backends().iter().map(|backend| Fact::Backend(backend.service.clone())));
    // Mirrors get the same headers as backends.
    for ClusterRef { service, upstream, traffic } in route.clusters() {
        facts.push(Fact::Cluster(service.clone(), upstream.clone(), traffic));
        facts.extend(headers.iter().map(|&name| Fact::GuardHeader(service.clone(), name.into())));
    }
    facts
}
