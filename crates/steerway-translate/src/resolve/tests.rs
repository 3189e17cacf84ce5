//! What no built-in source sends, and the golden tests therefore cannot show.

use std::sync::Arc;
use std::time::Duration;

use steerway_model::source::SourceKind;
use steerway_model::{
    Action, Backend, FilterChain, HostPattern, ListenerPatch, Match, NetworkFilter, Origin, PathMatch,
    Policies, Proxy, ProxyPatch, Route, RouteList, Update,
};
use steerway_policy::Policy;
use steerway_policy::retry::Retry;
use steerway_policy::timeout::Timeout;

use super::Resolver;

static FIRST: SourceKind = SourceKind::new("a", "A");
static SECOND: SourceKind = SourceKind::new("b", "B");

fn route(name: &str, host: &str) -> Route {
    let matches = Match {
        hosts: vec![HostPattern(host.into())],
        path: PathMatch::segments(&format!("/{name}")),
        ..Match::default()
    };
    Route::new(name.into(), Origin::object(name), matches, Action::to("web".into()))
}

fn listener(filter: NetworkFilter<RouteList>) -> ListenerPatch {
    let chain = FilterChain::new(None, None, filter);
    ListenerPatch::new(Origin::Generated, ([0, 0, 0, 0], 80).into(), false, vec![chain])
}

fn http(routes: impl IntoIterator<Item = Route>) -> ProxyPatch {
    let listeners = vec![listener(NetworkFilter::Http(RouteList::new(None, routes)))];
    ProxyPatch { listeners, ..ProxyPatch::default() }
}

fn send(resolver: &mut Resolver, source: &'static SourceKind, patch: Option<ProxyPatch>) -> bool {
    resolver
        .apply(source, Update { proxies: vec![("edge".into(), patch.map(Arc::new))], ..Update::default() });
    !resolver.resolve().is_empty()
}

fn edge(resolver: &Resolver) -> &Proxy {
    &resolver.proxies()["edge"]
}

fn routes(resolver: &Resolver) -> &[Arc<Route>] {
    &edge(resolver).listeners[0].filter_chains[0].routes().unwrap().routes
}

fn virtual_hosts(resolver: &Resolver) -> Vec<String> {
    let [listener] = &edge(resolver).listeners[..] else { unreachable!() };
    let hosts = listener.route_tables().into_iter().flat_map(|table| &table.virtual_hosts);
    let names = |routes: &[Arc<Route>]| routes.iter().map(|route| &*route.name).collect::<Vec<_>>().join(" ");
    hosts.map(|host| format!("{}: {}", host.name(), names(&host.routes))).collect()
}

#[test]
fn two_sources_share_a_virtual_host_whichever_comes_first() {
    let patches = [
        (&FIRST, http([route("cart", "shop"), route("faq", "help")])),
        (&SECOND, http([route("pay", "shop")])),
    ];
    for order in [[0, 1], [1, 0]] {
        let mut resolver = Resolver::default();
        for (source, patch) in order.map(|index| patches[index].clone()) {
            send(&mut resolver, source, Some(patch));
        }
        assert_eq!(virtual_hosts(&resolver), ["*: ", "shop: cart pay", "help: faq"]);
        assert_eq!(resolver.conflicts().count(), 0);
        send(&mut resolver, &FIRST, None);
        assert_eq!(virtual_hosts(&resolver), ["*: ", "shop: pay"]);
    }
}

#[test]
fn a_filter_chain_that_cannot_be_shared_is_a_conflict_until_the_winner_goes() {
    let mut resolver = Resolver::default();
    let tcp = listener(NetworkFilter::TcpProxy(vec![Backend::new("db".into(), 1)]));
    send(&mut resolver, &FIRST, Some(ProxyPatch { listeners: vec![tcp], ..ProxyPatch::default() }));
    send(&mut resolver, &SECOND, Some(http([route("pay", "shop")])));
    let conflicts: Vec<_> = resolver.conflicts().map(|(_, conflict)| conflict.to_string()).collect();
    assert_eq!(
        conflicts,
        [
            "the listener 0.0.0.0:80 in A conflicts with the listener 0.0.0.0:80 from B, whose routes for any server name are not served"
        ]
    );
    assert!(virtual_hosts(&resolver).is_empty());
    send(&mut resolver, &FIRST, None);
    assert_eq!((resolver.conflicts().count(), routes(&resolver).len()), (0, 1));
}

#[test]
fn each_policy_is_inherited_from_the_nearest_scope_of_its_own_patch() {
    let timeout = |seconds, policies: &mut Policies| Timeout(Duration::from_secs(seconds)).attach(policies);
    let mut own = route("own", "shop");
    timeout(1, &mut own.policies);
    let mut patch = http([own, route("plain", "shop")]);
    timeout(2, &mut patch.listeners[0].policies);
    timeout(3, &mut patch.policies);
    Retry::default().attach(&mut patch.policies);

    let mut resolver = Resolver::default();
    send(&mut resolver, &FIRST, Some(patch));
    send(&mut resolver, &SECOND, Some(http([route("other", "shop")])));
    let effective = |route: &Arc<Route>| {
        (
            Timeout::get(&route.policies).map(|timeout| timeout.0.as_secs()),
            Retry::get(&route.policies).is_some(),
        )
    };
    let all: Vec<_> = routes(&resolver).iter().map(effective).collect();
    assert_eq!(all, [(Some(1), true), (Some(2), true), (None, false)]);
}

#[test]
fn a_new_origin_reaches_the_ir_and_is_no_change() {
    let mut resolver = Resolver::default();
    assert!(send(&mut resolver, &FIRST, Some(http([route("pay", "shop")]))));
    let moved = Route { origin: Origin::object("elsewhere"), ..route("pay", "shop") };
    assert!(!send(&mut resolver, &FIRST, Some(http([moved]))));
    assert_eq!(routes(&resolver)[0].origin.to_string(), "elsewhere");
}
