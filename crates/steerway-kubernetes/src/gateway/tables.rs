//! The routes of listeners and Services, in the order in which they are tried.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::api::ApiKind;
use super::attachment::{Attached, Ousted, shared_hosts};
use super::bulk;
use super::listeners::Listener;
use steerway_model::{Action, HostPattern, Match, Redirect, Route, routes_by_host};

/// Routes of wider hosts are copied for each narrower one. Past this bulk in all, they are not.
const MAX_BULK: usize = 50_000;

/// The least goes first: exact hosts, which never overlap, then the longest wildcard, then any host.
pub(super) fn specificity(host: Option<&HostPattern>) -> Reverse<usize> {
    Reverse(host.map_or(0, |host| if host.is_wildcard() { host.0.len() } else { usize::MAX }))
}

/// That of the route's own name for a host. A narrower listener makes no route more specific.
pub(super) fn closeness(attached: &Attached, host: Option<&HostPattern>) -> Reverse<usize> {
    let own = attached.route.spec.hostnames.iter().cloned().map(HostPattern);
    let covering = own.filter(|own| host.is_some_and(|host| own.covers(host)));
    covering.map(|own| specificity(Some(&own))).min().unwrap_or(specificity(None))
}

pub(super) fn answer(host: Option<&HostPattern>, status: u16) -> Route {
    Route::generated_response(
        Match { hosts: host.cloned().into_iter().collect(), ..Match::default() },
        status,
    )
}

/// An HTTPRoute and a GRPCRoute cannot share a host that both name. The older stays, unless it is refused anyway.
pub(super) fn oust_by_host(
    routes: &mut Vec<&Attached>,
    slot: usize,
    listener: &Listener,
    ousted: &mut Ousted,
) {
    let has = |kind| routes.iter().any(|attached| attached.route.id().kind == kind);
    if !(has(ApiKind::Http) && has(ApiKind::Grpc)) {
        return;
    }
    let (mut http, mut grpc) = (Vec::new(), Vec::new());
    let (valid, refused): (Vec<&Attached>, Vec<_>) =
        routes.iter().partition(|one| one.rules.refusal().is_none());
    for Attached { route, rules, .. } in valid.into_iter().chain(refused) {
        if route.spec.hostnames.is_empty() {
            continue;
        }
        let (own, others) =
            if route.id().kind == ApiKind::Http { (&mut http, &grpc) } else { (&mut grpc, &http) };
        let hosts: Vec<_> = shared_hosts(&route.spec, listener).into_iter().flatten().collect();
        let overlaps =
            |theirs: &HostPattern| hosts.iter().any(|host| host.covers(theirs) || theirs.covers(host));
        if let Some((_, winner)) = others.iter().find(|(theirs, _)| overlaps(theirs)) {
            ousted.insert((route.id().clone(), slot), Clone::clone(winner));
        } else if rules.refusal().is_none() {
            own.extend(hosts.into_iter().map(|host| (host, route.id().clone())));
        }
    }
    routes.retain(|attached| !ousted.contains_key(&(attached.route.id().clone(), slot)));
}

/// `routes` has the oldest first. The table ends in 404, so that a wider listener gets none of its requests.
/// Also returns whether it was too large to be whole.
pub(super) fn of_listener(listener: &Listener, routes: &[&Attached]) -> (Vec<Route>, bool) {
    let (mut ranked, mut named) = (Vec::new(), 0);
    for attached in routes {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for host in shared_hosts(&attached.route.spec, listener) {
            named += usize::from(host != listener.host);
            let own = if host == listener.host {
                closeness(attached, host.as_ref())
            } else {
                specificity(host.as_ref())
            };
            groups.entry((specificity(host.as_ref()), own)).or_default().extend(host);
        }
        for (specificity, hosts) in groups {
            ranked.extend(
                attached
                    .rules
                    .routes
                    .iter()
                    .map(|(rank, route)| ((specificity, *rank), hosts.clone(), route)),
            );
        }
    }
    ranked.sort_by_key(|(rank, ..)| *rank);
    let mut table = Vec::with_capacity(ranked.len() + 1);
    for (_, hosts, route) in ranked {
        let mut route = route.clone();
        route.matches.hosts = hosts;
        if let Action::Redirect(redirect) = &mut route.action {
            redirect.port = Some(port_of(redirect, listener));
        }
        table.push(route);
    }
    let is_too_large = is_too_large(&table, named);
    if is_too_large {
        table = without_fallthrough(table);
    }
    table.push(answer(listener.host.as_ref(), 404));
    (table, is_too_large)
}

fn is_too_large(table: &[Route], named_hosts: usize) -> bool {
    let is_wide = |route: &&Route| specificity(route.matches.hosts.first()).0 < usize::MAX;
    if table.iter().filter(is_wide).map(bulk::of).sum::<usize>() * named_hosts <= MAX_BULK {
        return false;
    }
    let (bulks, mut total): (Vec<_>, _) = (table.iter().map(bulk::of).collect(), 0);
    routes_by_host(table).flat_map(|(_, list)| list).any(|index| {
        total += bulks[index];
        total > MAX_BULK
    })
}

/// Each host's own routes end in 404.
fn without_fallthrough(table: Vec<Route>) -> Vec<Route> {
    let mut closed = Vec::new();
    for group in
        table.chunk_by(|a, b| specificity(a.matches.hosts.first()) == specificity(b.matches.hosts.first()))
    {
        let hosts: std::collections::BTreeSet<_> =
            group.iter().flat_map(|route| &route.matches.hosts).collect();
        closed.extend(group.iter().cloned().chain(hosts.into_iter().map(|host| answer(Some(host), 404))));
    }
    closed
}

fn port_of(redirect: &Redirect, listener: &Listener) -> u16 {
    redirect.port.or(redirect.scheme.map(Redirect::default_port)).unwrap_or(listener.port)
}

/// For gRPC clients of one port. GRPCRoutes oust HTTPRoutes, and a call that matches no rule fails.
pub(super) fn of_service(mut routes: Vec<&Attached>, slot: usize, ousted: &mut Ousted) -> Vec<Route> {
    if let Some(winner) =
        routes.iter().map(|attached| attached.route.id()).find(|id| id.kind == ApiKind::Grpc)
    {
        for loser in routes.extract_if(.., |attached| attached.route.id().kind == ApiKind::Http) {
            ousted.insert((loser.route.id().clone(), slot), winner.clone());
        }
    }
    let mut ranked: Vec<_> =
        routes.iter().flat_map(|attached| &attached.rules_for_services().routes).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut table: Vec<_> = ranked.into_iter().map(|(_, route)| route.clone()).collect();
    if !table.iter().any(|route| route.matches.is_catch_all()) {
        table.push(answer(None, 404));
    }
    table
}
