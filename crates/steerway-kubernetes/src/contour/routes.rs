//! The routes of a root and of all that it includes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use steerway_model::{Action, Match, Name, PathMatch, PathRewrite, Route};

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
}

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
    let mut routes = Vec::new();
    let mut matched = Vec::new();
    for Included { proxy, inherited } in &expansion.included {
        let spec = &proxy.body.spec;
        let of_route = |(index, written): (usize, &wire::Route)| {
            let matches = match spec.unknown_below(&format!("routes[{index}].conditions")) {
                Some(field) => Err(Problem::new("SpecError", "UnknownField", &field.message)),
                None => inherited.with_route(&written.conditions),
            };
            matches.map_err(|problem| problem.within(format_args!("routes[{index}]")))
        };
        let outside = spec.unknown.iter().find(|field| {
            !["routes[", "virtualhost.", "tcpproxy."].iter().any(|part| field.path.starts_with(part))
        });
        let all: Result<Vec<_>, _> = match outside {
            Some(field) => Err(Problem::new("SpecError", "UnknownField", &field.message)),
            None => spec.fields.routes.iter().enumerate().map(of_route).collect(),
        };
        match all {
            Ok(all) => matched.extend(
                spec.fields.routes.iter().zip(all).enumerate().map(|(index, (written, matches))| Matched {
                    proxy,
                    index,
                    written,
                    matches,
                }),
            ),
            // The requests of a route whose match is not known must not go to another.
            Err(problem) => {
                lookup.report(proxy).error(problem.within("all its routes answer 500"));
                routes.push(fixed_response(proxy, "routes", inherited.everything(), Action::FAIL_CLOSED));
            }
        }
    }
    let mut prefixes = HashMap::<_, usize>::new();
    for route in &matched {
        if let PathMatch::Prefix(prefix) = &route.matches.path {
            *prefixes.entry(prefix.trim_end_matches('/').to_owned()).or_default() += 1;
        }
    }
    // As in Contour, the last of the routes with one match wins, and a parent's come after those that it includes.
    let mut by_match = BTreeMap::new();
    for mut route in matched {
        let built = build(root, &mut route, host, &prefixes, lookup);
        by_match.insert((route.matches.path, route.matches.conditions), built);
    }
    let taken: BTreeSet<_> = by_match.keys().cloned().collect();
    routes.extend(by_match.into_values());
    for Broken { proxy, matches, status } in expansion.broken {
        if !taken.contains(&(matches.path.clone(), matches.conditions.clone())) {
            routes.push(fixed_response(&proxy, "include", matches, Action::respond(status)));
        }
    }
    routes
}

/// A route that is not valid keeps its match, and answers 500.
fn build(
    root: &Proxy,
    matched: &mut Matched<'_>,
    host: Option<&HostPolicies>,
    prefixes: &HashMap<String, usize>,
    lookup: &mut Lookup<'_>,
) -> ProxyRoute {
    let &mut Matched { proxy, index, written, ref mut matches } = matched;
    let name = route_name(proxy, format_args!("route/{index}"));
    let mut build = |host: &HostPolicies| {
        if let Some(field) = proxy.body.spec.unknown_below(&format!("routes[{index}]")) {
            return Err(Problem::new("SpecError", "UnknownField", &field.message));
        }
        let path = path_rewrite(&written.path_rewrite_policy.replace_prefix, &mut matches.path, prefixes)?;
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
/// `prefixes` has the number of routes for each, without that slash.
fn path_rewrite(
    replacements: &[wire::ReplacePrefix],
    path: &mut PathMatch,
    prefixes: &HashMap<String, usize>,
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
    let rewrite = if !trimmed.is_empty() && prefixes.get(&trimmed) == Some(&1) {
        *prefix = trimmed;
        PathRewrite::Prefix(replacement.clone())
    } else {
        PathRewrite::PrefixText(replacement.clone())
    };
    rewrite.checked().map(Some).or_problem("PrefixReplaceError", "InvalidReplacement")
}
