//! The routes of a root and of all that it includes.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use steerway_model::{Action, Match, Name, PathMatch, PathRewrite, Route};

use super::conditions::Inherited;
use super::guards::HostPolicies;
use super::includes::{self, Broken, Included, Proxy};
use super::report::{OrProblem, Problem};
use super::route::RouteBuilder;
use super::{rate_limit, wire};
use crate::ingress::lookup::Lookup;

/// Its match has no host yet.
pub(crate) struct ProxyRoute {
    pub(crate) route: Route,
    /// Whether it is served over plain HTTP although the host has TLS.
    pub(crate) permits_insecure: bool,
}

/// A route whose match is known.
struct Matched<'p> {
    proxy: &'p Proxy,
    index: usize,
    written: &'p wire::Route,
    matches: Match,
    /// The positions of its HTTPProxy and of all that this includes.
    scope: RangeInclusive<usize>,
}

/// For each prefix without its last slash, the position of the HTTPProxy of each route that has it, in order.
type Prefixes = HashMap<String, Vec<usize>>;

pub(super) fn route_name(proxy: &Proxy, part: impl std::fmt::Display) -> Name {
    format!("httpproxy/{}/{part}", proxy.key).into()
}

pub(super) fn fixed_response(proxy: &Proxy, part: &str, matches: Match, action: Action) -> ProxyRoute {
    let route = Route::new(route_name(proxy, part), proxy.body.origin.clone(), matches, action);
    ProxyRoute { route, permits_insecure: false }
}

/// Without `host`, whose guards are then not known, every route answers 500. They are in no order.
pub(super) fn all(root: &Proxy, host: Option<&HostPolicies>, lookup: &mut Lookup<'_>) -> Vec<ProxyRoute> {
    let expansion = includes::expand(root, lookup);
    let mut matched = Vec::new();
    let mut closed = Vec::new();
    for (position, Included { proxy, inherited, is_closed, first_below }) in
        expansion.included.iter().enumerate()
    {
        let spec = &proxy.body.spec;
        if let Some(field) = spec.unknown_at_top() {
            let problem = Problem::new("SpecError", "UnknownField", &field.message);
            lookup.report(proxy).error(problem.within("all its routes answer 500"));
            if spec.fields.routes.is_empty() {
                closed.push(fixed_response(proxy, "routes", inherited.everything(), Action::FAIL_CLOSED));
            }
        }
        for (index, written) in spec.fields.routes.iter().enumerate() {
            let matches = match spec.unknown_below(&format!("routes[{index}].conditions")) {
                Some(field) => Err(Problem::new("SpecError", "UnknownField", &field.message)),
                None => inherited.with_route(&written.conditions),
            };
            let matches = match matches {
                Ok(matches) if !is_closed && spec.unknown_at_top().is_none() => {
                    matched.push(Matched { proxy, index, written, matches, scope: *first_below..=position });
                    continue;
                }
                Ok(matches) => matches,
                Err(problem) => {
                    lookup.report(proxy).error(problem.within(format_args!("routes[{index}] answers 500")));
                    widest_match(inherited, written, host, lookup)
                }
            };
            closed.push(fixed_response(proxy, &format!("route/{index}"), matches, Action::FAIL_CLOSED));
        }
    }
    let mut prefixes = Prefixes::new();
    for route in &matched {
        if let PathMatch::Prefix(prefix) = &route.matches.path {
            prefixes.entry(prefix.trim_end_matches('/').to_owned()).or_default().push(*route.scope.end());
        }
    }
    // As in Contour, the last of the routes with one match wins, and a parent's come after those that it includes.
    let mut by_match = BTreeMap::new();
    for mut route in matched {
        let built = build(root, &mut route, host, &prefixes, lookup);
        by_match.insert((route.matches.path, route.matches.conditions), built);
    }
    let broken = expansion.broken.into_iter();
    let broken = broken.map(|Broken { proxy, matches, status }| {
        fixed_response(&proxy, "include", matches, Action::respond(status))
    });
    // A valid route keeps its match. A client can reach it anyway, by leaving out a header or a parameter.
    for route in closed.into_iter().chain(broken) {
        let Match { path, conditions, .. } = &route.route.matches;
        by_match.entry((path.clone(), conditions.clone())).or_insert(route);
    }
    by_match.into_values().collect()
}

/// For a route whose conditions are not valid. A guarded one must lose no request to a longer prefix.
fn widest_match(
    inherited: &Inherited,
    written: &wire::Route,
    host: Option<&HostPolicies>,
    lookup: &mut Lookup<'_>,
) -> Match {
    let widest = inherited.widest(&written.conditions);
    let is_open =
        |host: &HostPolicies| host.for_route(written, "", lookup).is_ok_and(|policies| !policies.has_guard());
    let may_be_guarded = written.direct_response_policy.is_some() || !host.is_some_and(is_open);
    if may_be_guarded && written.conditions.iter().any(|condition| !condition.regex.is_empty()) {
        widest.everything_as_regex()
    } else {
        widest.everything()
    }
}

/// A route that is not valid keeps its match, and answers 500.
fn build(
    root: &Proxy,
    matched: &mut Matched<'_>,
    host: Option<&HostPolicies>,
    prefixes: &Prefixes,
    lookup: &mut Lookup<'_>,
) -> ProxyRoute {
    let &mut Matched { proxy, index, written, ref mut matches, ref scope } = matched;
    let name = route_name(proxy, format_args!("route/{index}"));
    let mut build = |host: &HostPolicies| {
        if let Some(field) = proxy.body.spec.unknown_below(&format!("routes[{index}]")) {
            return Err(Problem::new("SpecError", "UnknownField", &field.message));
        }
        let path =
            path_rewrite(&written.path_rewrite_policy.replace_prefix, &mut matches.path, prefixes, scope)?;
        let owner = format!("HTTPProxy {} {name} {}", root.key, matches.path.text());
        rate_limit::warn_of_variables(proxy, &written.rate_limit_policy, lookup);
        let policies = host.for_route(written, &owner, lookup)?;
        RouteBuilder { proxy, index, written, lookup, policies }.build(path)
    };
    let (action, policies) = match host.map(&mut build) {
        Some(Ok(built)) => built,
        Some(Err(problem)) => {
            lookup.report(proxy).error(problem.within(format_args!("routes[{index}] answers 500")));
            (Action::FAIL_CLOSED, Default::default())
        }
        None => (Action::FAIL_CLOSED, Default::default()),
    };
    let permits_insecure =
        written.permit_insecure && !lookup.referents.settings.contour.ignores_permit_insecure;
    let route = Route { policies, ..Route::new(name, proxy.body.origin.clone(), matches.clone(), action) };
    ProxyRoute { route, permits_insecure }
}

/// Contour lets the only route of a prefix match it with and without a last slash, and then leaves one slash.
/// Only the routes within `scope` count.
fn path_rewrite(
    replacements: &[wire::ReplacePrefix],
    path: &mut PathMatch,
    prefixes: &Prefixes,
    scope: &RangeInclusive<usize>,
) -> Result<Option<PathRewrite>, Problem> {
    let invalid = |reason, message: &str| Err(Problem::new("PrefixReplaceError", reason, message));
    if replacements.is_empty() {
        return Ok(None);
    }
    let PathMatch::Prefix(prefix) = path else {
        return invalid("MustHavePrefix", "replacePrefix needs a prefix condition");
    };
    let mut by_prefix = HashMap::new();
    for wire::ReplacePrefix { prefix, replacement } in replacements {
        if by_prefix.insert(&**prefix, replacement).is_some() {
            let reason = if prefix.is_empty() { "AmbiguousReplacement" } else { "DuplicateReplacement" };
            return invalid(reason, "two entries of replacePrefix have the same prefix");
        }
    }
    let Some(&replacement) = by_prefix.get(&**prefix).or(by_prefix.get("")) else { return Ok(None) };
    let trimmed = prefix.trim_end_matches('/').to_owned();
    let count = |all: &Vec<usize>| {
        all.partition_point(|at| at <= scope.end()) - all.partition_point(|at| at < scope.start())
    };
    let rewrite = if !trimmed.is_empty() && prefixes.get(&trimmed).map(count) == Some(1) {
        *prefix = trimmed;
        PathRewrite::Prefix(replacement.clone())
    } else {
        PathRewrite::PrefixText(replacement.clone())
    };
    rewrite.checked().map(Some).or_problem("PrefixReplaceError", "InvalidReplacement")
}
