//! The routes of a root and of all that it includes.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use steerway_model::{Action, Name, PathRewrite, Route};

use super::conditions::{self, RouteMatch};
use super::guards::HostPolicies;
use super::includes::{self, Broken, Included, Proxy};
use super::precedence::Precedence;
use super::prefix_rewrite::{self, RewrittenPath};
use super::report::Problem;
use super::route::RouteBuilder;
use super::{rate_limit, wire};
use crate::ingress::lookup::Lookup;

/// Its match has no host yet.
pub(crate) struct ProxyRoute {
    pub(crate) route: Route,
    /// Whether it is served over plain HTTP although the host has TLS.
    pub(crate) permits_insecure: bool,
    pub(crate) precedence: Precedence,
}

impl ProxyRoute {
    /// Without policies. `part` ends its name.
    pub(super) fn new(proxy: &Proxy, part: &str, matches: RouteMatch, action: Action) -> Self {
        let precedence = matches.precedence();
        let route =
            Route::new(route_name(proxy, part), proxy.body.origin.clone(), matches.into_match(), action);
        Self { route, permits_insecure: false, precedence }
    }
}

/// A route whose match is known.
struct Matched<'p> {
    proxy: &'p Proxy,
    index: usize,
    written: &'p wire::Route,
    matches: RouteMatch,
    /// The positions of its HTTPProxy and of all that this includes.
    scope: RangeInclusive<usize>,
}

/// For each prefix without its last slash, the position of the HTTPProxy of each route that has it, in order.
type Prefixes = HashMap<String, Vec<usize>>;

pub(super) fn route_name(proxy: &Proxy, part: impl std::fmt::Display) -> Name {
    format!("httpproxy/{}/{part}", proxy.key).into()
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
                closed.push(ProxyRoute::new(proxy, "routes", inherited.everything(), Action::FAIL_CLOSED));
            }
        }
        for (index, written) in spec.fields.routes.iter().enumerate() {
            let matches = match spec.unknown_below(&format!("routes[{index}].conditions")) {
                Some(field) => Err(Problem::new("SpecError", "UnknownField", &field.message)),
                None => inherited.with_route(&written.conditions),
            };
            let close =
                |matches| ProxyRoute::new(proxy, &format!("route/{index}"), matches, Action::FAIL_CLOSED);
            match matches {
                Ok(matches) if !is_closed && spec.unknown_at_top().is_none() => {
                    if conditions::has_exact_as_prefix(&written.conditions) {
                        lookup.report(proxy).warn(Problem::ignored(format!(
                            "routes[{index}]: as in Contour, `exact` is read as a prefix, since another condition follows it; put it last"
                        )));
                    }
                    matched.push(Matched { proxy, index, written, matches, scope: *first_below..=position });
                }
                Ok(matches) => closed.push(close(matches)),
                Err(problem) => {
                    lookup.report(proxy).error(problem.within(format_args!("routes[{index}] answers 500")));
                    closed.push(close(match guarded_regex(written, host, lookup) {
                        Some(regex) => inherited.widest_regex(&written.conditions, regex),
                        None => inherited.widest(&written.conditions).everything(),
                    }));
                }
            }
        }
    }
    let mut prefixes = Prefixes::new();
    for route in &matched {
        if let Some(prefix) = prefix_rewrite::trimmed(&route.matches.path) {
            prefixes.entry(prefix.to_owned()).or_default().push(*route.scope.end());
        }
    }
    // As in Contour, the last of the routes with one match wins, and a parent's come after those that it includes.
    let mut by_match = BTreeMap::new();
    for route in matched {
        for built in build(root, &route, host, &prefixes, lookup) {
            by_match.insert(built.precedence.clone(), built);
        }
    }
    let broken = expansion.broken.into_iter();
    let broken = broken.map(|Broken { proxy, matches, status }| {
        ProxyRoute::new(&proxy, "include", matches, Action::respond(status))
    });
    // A valid route keeps its match. A client can reach it anyway, by leaving out a header or a parameter.
    for route in closed.into_iter().chain(broken) {
        by_match.entry(route.precedence.clone()).or_insert(route);
    }
    by_match.into_values().collect()
}

/// The regex of a route whose conditions are not valid, if it may have a guard. It must then lose no request to a
/// route that it would have come before.
fn guarded_regex<'w>(
    written: &'w wire::Route,
    host: Option<&HostPolicies>,
    lookup: &mut Lookup<'_>,
) -> Option<&'w str> {
    let regex =
        written.conditions.iter().map(|condition| &*condition.regex).find(|regex| !regex.is_empty())?;
    let is_open =
        |host: &HostPolicies| host.for_route(written, "", lookup).is_ok_and(|policies| !policies.has_guard());
    (written.direct_response_policy.is_some() || !host.is_some_and(is_open)).then_some(regex)
}

/// A route that is not valid keeps its match, and answers 500.
fn build(
    root: &Proxy,
    matched: &Matched<'_>,
    host: Option<&HostPolicies>,
    prefixes: &Prefixes,
    lookup: &mut Lookup<'_>,
) -> Vec<ProxyRoute> {
    let &Matched { proxy, index, written, ref matches, ref scope } = matched;
    let part = format!("route/{index}");
    let permits_insecure =
        written.permit_insecure && !lookup.referents.settings.contour.ignores_permit_insecure;
    let mut build = |host: &HostPolicies, rewrite: Result<Option<PathRewrite>, Problem>| {
        if let Some(field) = proxy.body.spec.unknown_below(&format!("routes[{index}]")) {
            return Err(Problem::new("SpecError", "UnknownField", &field.message));
        }
        let rewrite = rewrite?;
        let owner = format!("HTTPProxy {} {} {}", root.key, route_name(proxy, &part), matches.path.text());
        rate_limit::warn_of_variables(proxy, &written.rate_limit_policy, lookup);
        let policies = host.for_route(written, &owner, lookup)?;
        RouteBuilder { proxy, index, written, lookup, policies }.build(rewrite)
    };
    let is_only_route =
        prefix_rewrite::trimmed(&matches.path).and_then(|prefix| prefixes.get(prefix)).is_some_and(|all| {
            all.partition_point(|at| at <= scope.end()) - all.partition_point(|at| at < scope.start()) == 1
        });
    let mut routes = Vec::new();
    let mut problems = Vec::new();
    for RewrittenPath { path, rewrite } in
        prefix_rewrite::paths(&written.path_rewrite_policy.replace_prefix, &matches.path, is_only_route)
    {
        let built = host.and_then(|host| build(host, rewrite).map_err(|problem| problems.push(problem)).ok());
        let (action, policies) = built.unwrap_or((Action::FAIL_CLOSED, Default::default()));
        let new = ProxyRoute::new(proxy, &part, matches.with_path(path), action);
        routes.push(ProxyRoute { route: Route { policies, ..new.route }, permits_insecure, ..new });
    }
    for problem in problems {
        lookup.report(proxy).error(problem.within(format_args!("routes[{index}] answers 500")));
    }
    routes
}
