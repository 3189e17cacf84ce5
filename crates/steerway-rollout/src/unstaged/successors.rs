//! What has become of the guards and the listeners that a staged change has moved or removed. The sources no longer have
//! them in their old place, so their edits are learnt from the candidate, which has them in the new one.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use steerway_model::{Action, FilterChain, Listener, Policies, PolicyEntry, Proxy, Route, RouteTable};

use super::guards::{is_guard, tightened};
use crate::config::tenant_of_route;

/// By tenant: each guard that no route has any more, with one that a route has in its place.
pub(super) struct ReplacedGuards<'a>(HashMap<&'a str, Vec<[&'a PolicyEntry; 2]>>);

/// Those with a guard, but for one that an earlier route of the same match hides.
fn guarded_routes(proxy: &Proxy) -> impl Iterator<Item = (&Listener, &Route)> {
    proxy.listeners.iter().flat_map(|listener| {
        let routes = listener.route_tables().into_iter().flat_map(|table| {
            let mut seen = HashSet::new();
            table.routes.iter().filter(move |route| route.policies.has_guard() && seen.insert(&route.matches))
        });
        routes.map(move |route| (listener, &**route))
    })
}

impl<'a> ReplacedGuards<'a> {
    pub(super) fn between(candidate: &'a Proxy, current: &'a Proxy) -> Self {
        let place = |listener: &'a Listener, route: &'a Route| {
            (&listener.name, tenant_of_route(route), &route.matches)
        };
        let by_place: HashMap<_, _> =
            guarded_routes(current).map(|(listener, route)| (place(listener, route), route)).collect();
        let mut replaced = HashMap::<_, Vec<[&PolicyEntry; 2]>>::new();
        for (listener, route) in guarded_routes(candidate) {
            let Some(edited) = by_place.get(&place(listener, route)) else { continue };
            for old in route.policies.entries().iter().filter(|entry| is_guard(entry)) {
                let new =
                    edited.policies.entry(old.key).filter(|new| is_guard(new) && !new.has_same_value(old));
                let Some(new) = new else { continue };
                let known = replaced.entry(tenant_of_route(route)).or_default();
                if !known.iter().any(|[a, b]| is_same(a, old) && is_same(b, new)) {
                    known.push([old, new]);
                }
            }
        }
        for route in by_place.values() {
            if let Some(known) = replaced.get_mut(tenant_of_route(route)) {
                known.retain(|[old, _]| !has(&route.policies, old));
            }
        }
        Self(replaced)
    }

    /// For a route that the sources no longer have. It fails closed if one guard has become several.
    pub(super) fn update(&self, route: Arc<Route>) -> Arc<Route> {
        let all: &HashMap<&str, _> = &self.0;
        let known = all.get(tenant_of_route(&route)).into_iter().flatten();
        let (mut guards, mut is_ambiguous) = (Policies::default(), false);
        for [_, new] in known.filter(|[old, _]| has(&route.policies, old)) {
            is_ambiguous |= guards.entry(new.key).is_some();
            guards.insert(PolicyEntry::clone(new));
        }
        let policies = tightened(&route.policies, &guards);
        if policies == route.policies {
            return route;
        }
        let action = if is_ambiguous { Action::FAIL_CLOSED } else { route.action.clone() };
        Arc::new(Route { action, policies, ..Route::clone(&route) })
    }
}

fn is_same(a: &PolicyEntry, b: &PolicyEntry) -> bool {
    a.key == b.key && a.has_same_value(b)
}

fn has(policies: &Policies, entry: &PolicyEntry) -> bool {
    policies.entry(entry.key).is_some_and(|own| own.has_same_value(entry))
}

/// Whether `new` is `old` at another address, as far as its certificates or its backends show.
pub(super) fn is_moved(old: &Listener, new: &Listener) -> bool {
    let is_same = |(old, new): (&FilterChain<RouteTable>, &FilterChain<RouteTable>)| {
        let has_same_target = match (old.routes(), new.routes()) {
            (Some(_), Some(_)) => old.tls.is_some(),
            (None, None) => old.backends() == new.backends(),
            _ => false,
        };
        has_same_target && (&old.server_name, &old.tls) == (&new.server_name, &new.tls)
    };
    old.socket_protocol() == new.socket_protocol()
        && old.filter_chains.len() == new.filter_chains.len()
        && old.filter_chains.iter().zip(&new.filter_chains).all(is_same)
}
