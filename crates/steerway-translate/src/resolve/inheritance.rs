//! What routes and filter chains inherit, and how they fail closed.

use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_model::{
    Action, Backend, FilterChain, Guard, Match, NetworkFilter, Policies, Route, RouteList, SocketProtocol,
};

/// What the routes of one listener patch get from it and from its proxy.
#[derive(Clone, PartialEq)]
pub(super) struct Inherited {
    for_routes: Policies,
    /// A generated response needs no guard, and a 421 must not wait for a login.
    for_generated_routes: Policies,
    is_behind_proxies: bool,
}

impl Inherited {
    pub(super) fn new(policies: &Policies, is_behind_proxies: bool) -> Self {
        Self {
            for_routes: policies.filtered(|entry| entry.traits().is_for_routes),
            for_generated_routes: policies.filtered(|entry| entry.traits().is_for_generated_routes),
            is_behind_proxies,
        }
    }

    fn apply(&self, mut route: Arc<Route>) -> Arc<Route> {
        let inherited = if route.is_generated() { &self.for_generated_routes } else { &self.for_routes };
        if !inherited.is_empty() {
            Arc::make_mut(&mut route).policies.inherit(inherited);
        }
        if route.policies.failure().is_some() {
            let route = Arc::make_mut(&mut route);
            route.action = Action::FAIL_CLOSED;
            route.policies =
                route.policies.filtered(|entry| entry.is_failure() || entry.traits().is_for_generated_routes);
        }
        // A request that the proxy received over HTTPS would be redirected for ever.
        if self.is_behind_proxies && route.is_https_redirect() {
            Arc::make_mut(&mut route).matches.is_for_plain_http = true;
        }
        route
    }
}

/// The routes of one table, with those that their policies add.
pub(super) fn routes<'a>(lists: impl Iterator<Item = (&'a RouteList, &'a Inherited)>) -> Vec<Arc<Route>> {
    let mut routes = Vec::new();
    let mut for_no_match = None;
    for (list, inherited) in lists {
        routes.extend(list.routes.iter().map(|route| inherited.apply(route.clone())));
        for_no_match = Some(inherited).filter(|inherited| !inherited.for_generated_routes.is_empty());
    }
    // Envoy's own 404 belongs to no route, so it would have no policies.
    routes.extend(
        for_no_match
            .map(|inherited| inherited.apply(Arc::new(Route::generated_response(Match::default(), 404)))),
    );
    with_routes_of_policies(routes)
}

/// A policy's filter answers some requests itself, so they reach no backend. Their routes go before the first route
/// for the same hosts, and no further: routes for narrower hosts, and those of another Gateway listener, which end in
/// a generated 404, may have another owner.
fn with_routes_of_policies(routes: Vec<Arc<Route>>) -> Vec<Arc<Route>> {
    let answers_itself =
        |route: &Arc<Route>| route.policies.values().any(|policy| !policy.own_matches().is_empty());
    if !routes.iter().any(answers_itself) || !routes.iter().any(|route| route.policies.has_guard()) {
        return routes;
    }
    let mut all = Vec::with_capacity(routes.len());
    for listener in routes.split_inclusive(|route| route.is_generated()) {
        let mut by_hosts: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for route in listener {
            for own in route.policies.values().flat_map(|policy| policy.own_matches()) {
                let key = (own.path.clone(), own.headers.clone());
                by_hosts.entry(&route.matches.hosts).or_default().entry(key).or_insert_with(|| {
                    let matches = Match { hosts: route.matches.hosts.clone(), ..own };
                    let policies = route.policies.filtered(|entry| entry.traits().guard == Guard::Access);
                    Arc::new(Route { matches, action: Action::respond(404), policies, ..Route::clone(route) })
                });
            }
        }
        for route in listener {
            all.extend(by_hosts.remove(&route.matches.hosts).into_iter().flat_map(BTreeMap::into_values));
            all.push(route.clone());
        }
    }
    all
}

/// A chain that cannot enforce an access rule closes its connections, or drops its datagrams.
pub(super) fn chain(chain: &FilterChain<RouteList>, inherited: &Policies) -> FilterChain<RouteList> {
    let mut chain = chain.clone();
    chain.policies.inherit(inherited);
    let (backends, protocol) = match &mut chain.filter {
        NetworkFilter::Http(_) => return chain,
        NetworkFilter::TcpProxy(backends) => (backends, SocketProtocol::Tcp),
        NetworkFilter::UdpProxy(proxy) => (&mut proxy.backends, SocketProtocol::Udp),
    };
    if chain.policies.unenforceable_on(protocol).is_some() {
        *backends = vec![Backend::invalid()];
    }
    chain
}
