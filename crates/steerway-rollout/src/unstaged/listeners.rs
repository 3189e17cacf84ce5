//! Applies what is not staged to each filter chain and route table of an older configuration.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use steerway_model::{
    Action, Backend, FilterChain, HostPattern, Listener, Name, Origin, Policies, PolicyEntry, Proxy, Route,
    RouteTable, Traffic,
};

use super::certificates::{self, BackendTls};
use super::grants::CurrentGrants;
use super::guards::{has_tighter, is_guard, tightened, with_unstaged};
use super::routes::with_current_guards;
use super::successors::{ReplacedGuards, is_moved};
use crate::config::{ChainsByName, ListenerParts, OPERATOR, chains_by_name, covering_chain, tenant_of_route};
use crate::desired::Desired;

type Chain = FilterChain<RouteTable>;

pub(super) fn update(old: &Proxy, candidate: &Proxy, desired: &Desired) -> Vec<Listener> {
    let current = &*desired.proxy;
    let by_name = |proxy: &'_ Proxy| -> HashMap<Name, usize> {
        proxy.listeners.iter().enumerate().map(|(index, listener)| (listener.name.clone(), index)).collect()
    };
    let (old_places, current_places) = (by_name(old), by_name(current));
    let added: Vec<_> =
        current.listeners.iter().filter(|listener| !old_places.contains_key(&listener.name)).collect();
    let routes = old.listeners.iter().flat_map(Listener::route_tables).flat_map(|table| &table.routes);
    let updater = ListenerUpdater {
        desired,
        grants: CurrentGrants::of(current),
        backend_tls: BackendTls::of(current),
        replaced_guards: ReplacedGuards::between(candidate, current),
        old_hosts: routes
            .filter(|route| !route.is_generated())
            .flat_map(|route| &route.matches.hosts)
            .collect(),
        added: &added,
    };
    let successor = |old: &Listener| {
        let moved = || {
            let mut all = candidate.listeners.iter().chain(&current.listeners);
            let is_added = |name| current_places.contains_key(name) && !old_places.contains_key(name);
            current_places.get(&all.find(|new| is_added(&new.name) && is_moved(old, new))?.name)
        };
        current_places.get(&old.name).or_else(moved).map(|&index| &current.listeners[index])
    };
    let of_old = old.listeners.iter().filter_map(|old| updater.listener(Some(old), successor(old)));
    of_old.chain(added.iter().filter_map(|new| updater.listener(None, Some(new)))).collect()
}

struct ListenerUpdater<'a> {
    desired: &'a Desired,
    grants: CurrentGrants<'a>,
    backend_tls: BackendTls<'a>,
    replaced_guards: ReplacedGuards<'a>,
    /// The hosts that the old routes name.
    old_hosts: HashSet<&'a HostPattern>,
    /// The current listeners that the old configuration lacks. A listener that has moved is among them.
    added: &'a [&'a Listener],
}

impl ListenerUpdater<'_> {
    fn listener(&self, old: Option<&Listener>, current: Option<&Listener>) -> Option<Listener> {
        let settings = old.or(current)?;
        let (old_chains, current_chains) = (chains_by_name(old), chains_by_name(current));
        let ListenerParts { chains: held, mut tables } = ListenerParts::of(old);
        let mut chains = Vec::with_capacity(held.len());
        let mut updated = HashSet::new();
        let current_tables = ListenerParts::of(current).tables;
        for chain in held {
            let successor = covering_chain(&current_chains, chain.server_name.as_ref());
            let inherited = self.inherited(successor);
            if let Some(table) = chain.routes().filter(|table| updated.insert(table.label.clone())) {
                let current_table = current_tables.get(&table.label).or(successor.and_then(Chain::routes));
                let table = self.table(settings, table, current_table, [&chain.policies, &inherited]);
                tables.insert(table.label.clone(), table);
            }
            chains.extend(self.chain(settings, chain, successor, &inherited));
        }
        let current_only = current.into_iter().flat_map(|listener| &listener.filter_chains);
        chains.extend(current_only.filter(|chain| self.is_needed_now(chain, &old_chains)).cloned());

        let mut listener = ListenerParts { chains, tables }.into_listener(settings)?;
        if let Some(current) = current {
            let for_listener = current.policies().filtered(|entry| !entry.traits().is_for_routes);
            for chain in &mut listener.filter_chains {
                chain.policies = with_unstaged(&chain.policies, &for_listener);
            }
        }
        Some(listener)
    }

    /// The guards that a route would inherit now. Without a listener, those that all listeners have.
    fn inherited(&self, successor: Option<&Chain>) -> Policies {
        let listeners = &self.desired.proxy.listeners;
        let is_common = |entry: &PolicyEntry| {
            let has = |listener: &Listener| {
                listener.policies().entry(entry.key).is_some_and(|own| own.has_same_value(entry))
            };
            listeners.iter().all(has)
        };
        match (successor, listeners.first()) {
            (Some(chain), _) => chain.policies.filtered(is_guard),
            (None, Some(first)) => first.policies().filtered(|entry| is_guard(entry) && is_common(entry)),
            (None, None) => Policies::default(),
        }
    }

    /// Whether a chain that the old listener lacks has the first certificate of a host, or guards its connections.
    fn is_needed_now(&self, chain: &Chain, old_chains: &ChainsByName<'_>) -> bool {
        let name = chain.server_name.as_ref();
        let is_of_old_host = chain.tenant.is_some() && name.is_some_and(|name| self.old_hosts.contains(name));
        let validates = |chain: &Chain| chain.tls.as_ref().and_then(|tls| tls.client_validation.clone());
        match covering_chain(old_chains, name) {
            Some(old) if old.server_name == chain.server_name => false,
            _ if is_of_old_host && chain.tls.is_some() && chain.routes().is_some() => true,
            Some(old) if !old.is_closing() => {
                chain.is_closing()
                    || validates(chain).is_some_and(|own| validates(old) != Some(own))
                    || chain.routes().is_none() && has_tighter(&chain.policies, &old.policies)
            }
            _ => false,
        }
    }

    /// `None` drops the chain.
    fn chain(
        &self,
        listener: &Listener,
        mut chain: Chain,
        successor: Option<&Chain>,
        inherited: &Policies,
    ) -> Option<Chain> {
        let same = successor.filter(|new| new.server_name == chain.server_name);
        let name = chain.server_name.clone();
        match (&chain.tls, same) {
            // A chain closes its connections while its certificate is missing or not allowed.
            (None, Some(new)) if chain.is_closing() && new.tls.is_some() && new.routes().is_some() => {
                return same.cloned();
            }
            (Some(_), Some(new)) if new.is_closing() => return same.cloned(),
            (Some(old), Some(FilterChain { tls: Some(new), name: new_name, .. })) => {
                chain.tls = Some(certificates::downstream(old, new));
                // Routes that need a client certificate match on the chain's name.
                chain.name = new_name.clone().or(chain.name);
            }
            (Some(_), None) if name.as_ref().is_some_and(|name| self.grants.is_claimed(name)) => return None,
            (Some(old), _) => chain.tls = Some(certificates::renewed(old, self.desired)?),
            (None, _) => {}
        }
        chain.policies = tightened(&chain.policies, inherited);
        let is_unenforceable = chain.policies.unenforceable_on(listener.socket_protocol()).is_some();
        let tenant = chain.tenant.clone().unwrap_or(OPERATOR.into());
        let route = chain.route.clone();
        if let Some(route) = &route
            && same.is_none_or(|new| new.route.as_ref() != Some(route))
            && !self.grants.allows_host(&route.origin, listener.address.port(), name.as_ref())
        {
            return same.cloned();
        }
        match (chain.backends_mut(), route) {
            (Some(backends), _) if is_unenforceable => *backends = vec![Backend::invalid()],
            (Some(backends), Some(route)) => {
                self.update_backends(&tenant, &route.name, &route.origin, backends)
            }
            _ => {}
        }
        Some(chain)
    }

    /// `inherited` has the policies of the table's chain, and the guards that it has now.
    fn table(
        &self,
        listener: &Listener,
        old: &Arc<RouteTable>,
        current: Option<&Arc<RouteTable>>,
        inherited: [&Policies; 2],
    ) -> Arc<RouteTable> {
        if let Some(current) = current.filter(|current| *current == old) {
            return current.clone();
        }
        let current: Vec<_> = match current {
            Some(current) => current.routes.clone(),
            None => {
                let tables = self.added.iter().flat_map(|listener| listener.route_tables());
                tables
                    .flat_map(|table| &table.routes)
                    .filter(|route| !route.is_generated())
                    .cloned()
                    .collect()
            }
        };
        let still_there: HashSet<_> =
            current.iter().map(|route| (tenant_of_route(route), &route.matches)).collect();
        let granted = old.routes.iter().filter_map(|route| {
            let is_there = still_there.contains(&(tenant_of_route(route), &route.matches));
            let route = if is_there {
                route.clone()
            } else {
                self.replaced_guards.update(self.with_granted_hosts(route, listener.address.port())?)
            };
            Some(self.with_granted_services(route))
        });
        let granted: Vec<_> = granted.collect();
        let routes =
            with_current_guards(&granted, &current, &|route| with_inherited_guards(route, inherited));
        if routes == old.routes { old.clone() } else { Arc::new(RouteTable::new(old.label.clone(), routes)) }
    }

    fn with_granted_hosts(&self, route: &Arc<Route>, port: u16) -> Option<Arc<Route>> {
        let allows = |host| self.grants.allows_host(&route.origin, port, host);
        let hosts: Vec<_> = route.matches.hosts.iter().filter(|host| allows(Some(host))).cloned().collect();
        if hosts == route.matches.hosts {
            return (!hosts.is_empty() || allows(None)).then(|| route.clone());
        }
        let mut route = Route::clone(route);
        route.matches.hosts = hosts;
        (!route.matches.hosts.is_empty()).then(|| Arc::new(route))
    }

    fn with_granted_services(&self, route: Arc<Route>) -> Arc<Route> {
        let is_denied = |service: &str| !self.grants.allows_service(&route.origin, service);
        let has_own_tls = route.backends().iter().any(|backend| backend.upstream.custom().is_some());
        if !has_own_tls && !route.clusters().any(|cluster| is_denied(cluster.service)) {
            return route;
        }
        let mut updated = Route::clone(&route);
        if let Action::Forward(backends) = &mut updated.action {
            self.update_backends(tenant_of_route(&route), &route.name, &route.origin, backends);
        }
        updated.policies = route.policies.filtered(|entry| {
            let mut clusters = entry.value.iter().flat_map(|value| value.clusters());
            !clusters.any(|cluster| cluster.traffic == Traffic::Mirrored && is_denied(cluster.service))
        });
        if updated == *route { route } else { Arc::new(updated) }
    }

    fn update_backends(&self, tenant: &str, route: &Name, origin: &Origin, backends: &mut [Backend]) {
        for backend in backends {
            if !self.grants.allows_service(origin, &backend.service) {
                *backend = Backend { weight: backend.weight, ..Backend::invalid() };
            } else if let Some(renewed) = self.backend_tls.renewed(tenant, route, backend) {
                *backend = renewed;
            }
        }
    }
}

/// For a route that the sources no longer have: it gets the guards that its listener has gained.
fn with_inherited_guards(route: &Arc<Route>, [before, now]: [&Policies; 2]) -> Arc<Route> {
    if route.is_generated() || !has_tighter(now, before) {
        return route.clone();
    }
    let gained = tightened(before, now).filtered(|entry| {
        is_guard(entry) && before.entry(entry.key).is_none_or(|old| !old.has_same_value(entry))
    });
    let mut policies = route.policies.filtered(|entry| {
        gained.entry(entry.key).is_none()
            || before.entry(entry.key).is_none_or(|old| !old.has_same_value(entry))
    });
    policies.inherit(&gained);
    let action = if policies.failure().is_some() { Action::FAIL_CLOSED } else { route.action.clone() };
    Arc::new(Route { action, policies, ..Route::clone(route) })
}
