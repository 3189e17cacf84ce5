//! The routes of listeners and Services, in the order in which they are tried.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_model::{Action, HostPattern, Match, Redirect, Route, routes_by_host};

use super::api::ApiKind;
use super::api::route::RouteSpec;
use super::attachment::{AttachedRoute, KindConflicts, shared_hosts};
use super::listeners::GatewayListener;
use super::matches::Rank;
use super::route_size;
use super::rules::ResolvedRules;

/// Routes of wider hosts are copied for each narrower host, unless the table would exceed this many plain routes.
const MAX_TABLE_SIZE: usize = 50_000;

/// Lower values go first: exact hosts, which never overlap, then the longest wildcard, then any host.
pub(super) fn specificity(host: Option<&HostPattern>) -> Reverse<usize> {
    Reverse(HostPattern::specificity(host))
}

/// The specificity of the route's own hostname that covers `host`. A narrower listener makes no route more specific.
pub(super) fn hostname_specificity(spec: &RouteSpec, host: Option<&HostPattern>) -> Reverse<usize> {
    let hostnames = spec.hostnames.iter().cloned().map(HostPattern);
    let covering = hostnames.filter(|hostname| host.is_some_and(|host| hostname.covers(host)));
    covering.map(|hostname| specificity(Some(&hostname))).min().unwrap_or(specificity(None))
}

pub(super) fn direct_response(host: Option<&HostPattern>, status: u16) -> Route {
    Route::generated_response(
        Match { hosts: host.cloned().into_iter().collect(), ..Match::default() },
        status,
    )
}

/// An HTTPRoute and a GRPCRoute cannot share a host that both name. The older wins, unless it is rejected anyway.
pub(super) fn remove_kind_conflicts(
    routes: &mut Vec<&AttachedRoute>,
    section: usize,
    listener: &GatewayListener,
    kind_conflicts: &mut KindConflicts,
) {
    let has = |kind| routes.iter().any(|attached| attached.route.id().kind == kind);
    if !(has(ApiKind::HttpRoute) && has(ApiKind::GrpcRoute)) {
        return;
    }
    let mut http = Vec::new();
    let mut grpc = Vec::new();
    let (valid, rejected): (Vec<&AttachedRoute>, Vec<_>) =
        routes.iter().partition(|one| one.rules.rejection().is_none());
    for AttachedRoute { route, rules, .. } in valid.into_iter().chain(rejected) {
        if route.spec.hostnames.is_empty() {
            continue;
        }
        let (same_kind, others) =
            if route.id().kind == ApiKind::HttpRoute { (&mut http, &grpc) } else { (&mut grpc, &http) };
        let hosts: Vec<_> = shared_hosts(&route.spec, listener).into_iter().flatten().collect();
        let overlaps =
            |other: &HostPattern| hosts.iter().any(|host| host.covers(other) || other.covers(host));
        if let Some((_, winner)) = others.iter().find(|(other, _)| overlaps(other)) {
            kind_conflicts.insert((route.id().clone(), section), Clone::clone(winner));
        } else if rules.rejection().is_none() {
            same_kind.extend(hosts.into_iter().map(|host| (host, route.id().clone())));
        }
    }
    routes.retain(|attached| !kind_conflicts.contains_key(&(attached.route.id().clone(), section)));
}

/// The specificity of a route's hosts and of its hostname, and its rank among equals.
type Precedence = ([Reverse<usize>; 2], Rank);

/// One route's part of a listener's table.
pub(super) struct TablePart {
    routes: Box<[(Precedence, Arc<Route>)]>,
    /// How many of its hosts are narrower than the listener's.
    named_hosts: usize,
}

impl TablePart {
    pub(super) fn new(spec: &RouteSpec, rules: &ResolvedRules, listener: &GatewayListener) -> Self {
        let mut named_hosts = 0;
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for host in shared_hosts(spec, listener) {
            named_hosts += usize::from(host != listener.host);
            let of_route = if host == listener.host {
                hostname_specificity(spec, host.as_ref())
            } else {
                specificity(host.as_ref())
            };
            groups.entry([specificity(host.as_ref()), of_route]).or_default().extend(host);
        }
        let mut routes = Vec::new();
        for (specificity, hosts) in groups {
            for (rank, route) in &rules.routes {
                let mut route = route.clone();
                route.matches.hosts = hosts.clone();
                if let Action::Redirect(redirect) = &mut route.action {
                    redirect.port = Some(port_of(redirect, listener));
                }
                routes.push(((specificity, *rank), Arc::new(route)));
            }
        }
        Self { routes: routes.into(), named_hosts }
    }
}

/// `parts` has the oldest first. The table ends in 404, so that a wider listener gets none of its requests.
/// Also returns whether the table was too large to be complete.
pub(super) fn of_listener(listener: &GatewayListener, parts: &[&TablePart]) -> (Vec<Arc<Route>>, bool) {
    let mut ranked: Vec<_> = parts.iter().flat_map(|part| &part.routes).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut table: Vec<_> = ranked.into_iter().map(|(_, route)| route.clone()).collect();
    let is_too_large = is_too_large(&table, parts.iter().map(|part| part.named_hosts).sum());
    if is_too_large {
        table = without_fallthrough(table);
    }
    table.push(direct_response(listener.host.as_ref(), 404).into());
    (table, is_too_large)
}

fn is_too_large(table: &[Arc<Route>], named_hosts: usize) -> bool {
    // The wide routes come last.
    let is_wide = |route: &&Route| specificity(route.matches.hosts.first()).0 < usize::MAX;
    if table.iter().rev().map(Arc::as_ref).take_while(is_wide).map(route_size::of).sum::<usize>()
        * named_hosts
        <= MAX_TABLE_SIZE
    {
        return false;
    }
    let sizes: Vec<_> = table.iter().map(|route| route_size::of(route)).collect();
    let mut total = 0;
    routes_by_host(table).flat_map(|(_, list)| list).any(|index| {
        total += sizes[index];
        total > MAX_TABLE_SIZE
    })
}

/// Ends each host's own routes in a 404.
fn without_fallthrough(table: Vec<Arc<Route>>) -> Vec<Arc<Route>> {
    let mut closed = Vec::new();
    for group in
        table.chunk_by(|a, b| specificity(a.matches.hosts.first()) == specificity(b.matches.hosts.first()))
    {
        let hosts: std::collections::BTreeSet<_> =
            group.iter().flat_map(|route| &route.matches.hosts).collect();
        closed.extend(
            group
                .iter()
                .cloned()
                .chain(hosts.into_iter().map(|host| direct_response(Some(host), 404).into())),
        );
    }
    closed
}

fn port_of(redirect: &Redirect, listener: &GatewayListener) -> u16 {
    redirect.port.or(redirect.scheme.map(Redirect::default_port)).unwrap_or(listener.port)
}

/// The routes of one namespace for the callers of one port. GRPCRoutes win over HTTPRoutes, and a call that matches no rule fails.
pub(super) fn of_service(
    mut routes: Vec<&AttachedRoute>,
    section: usize,
    kind_conflicts: &mut KindConflicts,
) -> Vec<Route> {
    if let Some(winner) =
        routes.iter().map(|attached| attached.route.id()).find(|id| id.kind == ApiKind::GrpcRoute)
    {
        for loser in routes.extract_if(.., |attached| attached.route.id().kind == ApiKind::HttpRoute) {
            kind_conflicts.insert((loser.route.id().clone(), section), winner.clone());
        }
    }
    let mut ranked: Vec<_> =
        routes.iter().flat_map(|attached| &attached.rules_for_services().routes).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut table: Vec<_> = ranked.into_iter().map(|(_, route)| route.clone()).collect();
    if !table.iter().any(|route| route.matches.is_catch_all()) {
        table.push(direct_response(None, 404));
    }
    table
}
