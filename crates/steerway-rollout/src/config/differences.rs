//! What differs between two configurations, by tenant. It sees exactly what `mix` takes from one side or the other.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use steerway_inspect::describe;
use steerway_model::{
    FilterChain, HostPattern, Listener, Name, NetworkFilter, Origin, Proxy, Route, RouteTable,
};
use steerway_policy::Policy;
use steerway_policy::client_address::ProxyProtocol;
use steerway_policy::raw::ListenerPatch;

use super::listener_parts::{chains_by_name, own_policies, tables_of};
use super::mix::paired_listeners;
use super::tenant::{OPERATOR, owner_of_chain, owners_of_services, tenant_of_route};

/// A route, a listener, a service or a raw resource that differs.
#[derive(Debug)]
pub(crate) struct Subject {
    pub(crate) tenant: Name,
    /// The same on every replica.
    pub(crate) label: String,
    pub(crate) origin: Origin,
    /// Whether clients may fail to connect, so that Envoy has no request to report.
    pub(crate) may_refuse_connections: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Differences {
    /// By tenant and by label.
    pub(crate) subjects: BTreeMap<Name, BTreeMap<String, Arc<Subject>>>,
    /// By the address of a route of either side.
    routes: HashMap<usize, Arc<Subject>>,
    chains: HashMap<Name, HashMap<Option<HostPattern>, Arc<Subject>>>,
    listeners: HashMap<Name, Arc<Subject>>,
    services: HashMap<Name, Arc<Subject>>,
    /// Any request may depend on a raw resource.
    raw_resource: Option<Arc<Subject>>,
}

impl Differences {
    /// `origins` are those of the services.
    pub(crate) fn between(old: &Proxy, new: &Proxy, origins: &BTreeMap<Name, Origin>) -> Self {
        let mut differences = Self::default();
        if std::ptr::eq(old, new) {
            return differences;
        }
        for (old, new) in paired_listeners(old, new) {
            differences.compare_listeners(old, new);
        }
        differences.compare_services(old, new, origins);
        differences.compare_resources(old, new);
        differences
    }

    pub(crate) fn has(&self, tenant: &str) -> bool {
        self.subjects.contains_key(tenant)
    }

    /// The route must be of one of the two sides, and those must still exist.
    pub(crate) fn of_route(&self, route: &Arc<Route>) -> Option<&Arc<Subject>> {
        let of_services = || route.clusters().find_map(|cluster| self.of_service(cluster.service));
        self.routes.get(&Arc::as_ptr(route).addr()).or_else(of_services)
    }

    pub(crate) fn of_service(&self, service: &str) -> Option<&Arc<Subject>> {
        self.services.get(service)
    }

    pub(crate) fn of_chain(
        &self,
        listener: &str,
        server_name: Option<&HostPattern>,
    ) -> Option<&Arc<Subject>> {
        self.chains.get(listener)?.get(&server_name.cloned())
    }

    pub(crate) fn of_listener(&self, listener: &str) -> Option<&Arc<Subject>> {
        self.listeners.get(listener).or(self.raw_resource.as_ref())
    }

    fn add(
        &mut self,
        tenant: &str,
        label: String,
        origin: &Origin,
        may_refuse_connections: bool,
    ) -> Arc<Subject> {
        let subject = Subject {
            tenant: tenant.into(),
            label: label.clone(),
            origin: origin.clone(),
            may_refuse_connections,
        };
        self.subjects
            .entry(subject.tenant.clone())
            .or_default()
            .entry(label)
            .or_insert(subject.into())
            .clone()
    }

    fn compare_listeners(&mut self, old: Option<&Listener>, new: Option<&Listener>) {
        let Some(listener) = new.or(old) else { return };
        let label = format!("listener {}", listener.address);
        if let Some((old, new)) = old.zip(new) {
            let [before, after] = [old, new].map(own_policies);
            if old.inspects_tls != new.inspects_tls || before != after {
                let may_refuse = ProxyProtocol::get(&before) != ProxyProtocol::get(&after)
                    || ListenerPatch::get(&before) != ListenerPatch::get(&after);
                let subject =
                    self.add(OPERATOR, format!("the settings of the {label}"), &new.origin, may_refuse);
                self.listeners.insert(new.name.clone(), subject);
            }
        }
        let [old_chains, new_chains] = [old, new].map(chains_by_name);
        for name in new_chains.keys().chain(old_chains.keys().filter(|name| !new_chains.contains_key(*name)))
        {
            let sides @ [old, new] = [&old_chains, &new_chains].map(|chains| chains.get(name).copied());
            if old.zip(new).is_some_and(|(old, new)| is_same_chain(old, new)) {
                continue;
            }
            let route = sides.into_iter().rev().flatten().find_map(|chain| chain.route.as_ref());
            let origin = route.map_or(&listener.origin, |route| &route.origin);
            let label = name.map_or(format!("the {label}"), |name| format!("{} on the {label}", name.0));
            let kind = |chain: &FilterChain<RouteTable>| (chain.tls.clone(), chain.routes().is_some());
            let subject = self.add(owner_of_chain(sides), label, origin, old.map(kind) != new.map(kind));
            self.chains.entry(listener.name.clone()).or_default().insert(name.cloned(), subject);
        }
        let old_tables = tables_of(old);
        for (label, new) in tables_of(new) {
            if let Some(old) = old_tables.get(&label).filter(|old| **old != new) {
                self.compare_tables(old, &new);
            }
        }
    }

    fn compare_tables(&mut self, old: &RouteTable, new: &RouteTable) {
        let mut by_tenant = BTreeMap::<_, [Vec<_>; 2]>::new();
        for (side, table) in [old, new].into_iter().enumerate() {
            for route in table.routes.iter().filter(|route| !route.is_generated()) {
                by_tenant.entry(tenant_of_route(route)).or_default()[side].push(route);
            }
        }
        for [old, new] in by_tenant.into_values().filter(|[old, new]| old != new) {
            self.compare_routes(&old, &new);
        }
    }

    /// The two lists differ, and are of one tenant.
    fn compare_routes(&mut self, old: &[&Arc<Route>], new: &[&Arc<Route>]) {
        let mut places = HashMap::<_, VecDeque<_>>::new();
        for (index, route) in old.iter().enumerate() {
            places.entry(&route.matches).or_default().push_back(index);
        }
        let mut pairs = Vec::new();
        let mut has_marked = false;
        for route in new {
            match places.get_mut(&route.matches).and_then(VecDeque::pop_front) {
                Some(index) => pairs.push((index, route)),
                None => has_marked |= self.mark(&[route], ""),
            }
        }
        for index in places.into_values().flatten() {
            has_marked |= self.mark(&[old[index]], "removed ");
        }
        let mut old_order: Vec<_> = pairs.iter().map(|(index, _)| *index).collect();
        old_order.sort_unstable();
        for (&(index, route), unmoved) in pairs.iter().zip(old_order) {
            if index != unmoved || old[index].action != route.action || old[index].policies != route.policies
            {
                has_marked |= self.mark(&[route, old[index]], "");
            }
        }
        // A route in the files is named by its place, so one more route renames all that follow.
        if let Some(&(index, route)) =
            pairs.iter().find(|(index, route)| !has_marked && old[*index] != **route)
        {
            self.mark(&[route, old[index]], "");
        }
    }

    /// The first of these routes describes them all. Returns whether there is any.
    fn mark(&mut self, routes: &[&Arc<Route>], adjective: &str) -> bool {
        let Some(route) = routes.first() else { return false };
        let label = format!("the {adjective}route {} ({})", route.name, describe::matches(&route.matches));
        let subject = self.add(tenant_of_route(route), label, &route.origin, false);
        self.routes.extend(routes.iter().map(|route| (Arc::as_ptr(route).addr(), subject.clone())));
        true
    }

    fn compare_services(&mut self, old: &Proxy, new: &Proxy, origins: &BTreeMap<Name, Origin>) {
        let mut owners = None;
        for (service, settings) in &new.service_settings {
            if old.service_settings.get(service).is_some_and(|old| old != settings) {
                let owners = owners.get_or_insert_with(|| owners_of_services(new));
                let owner = owners.get(service).unwrap_or(&OPERATOR);
                let label = format!("the settings of the service {service}");
                let origin = origins.get(service).unwrap_or(&Origin::Generated);
                let subject = self.add(owner, label, origin, false);
                self.services.insert(service.clone(), subject);
            }
        }
    }

    fn compare_resources(&mut self, old: &Proxy, new: &Proxy) {
        for (own, other) in [(new, old), (old, new)] {
            let others: HashSet<_> = other.resources.iter().map(|raw| raw.resource.version()).collect();
            for raw in own.resources.iter().filter(|raw| !others.contains(&raw.resource.version())) {
                let label = format!("the raw {} {}", raw.resource.resource_type(), raw.resource.name());
                let subject = self.add(OPERATOR, label, &raw.origin, false);
                self.raw_resource.get_or_insert(subject);
            }
        }
    }
}

/// An HTTP chain's policies are the listener's, or have been inherited by its routes.
fn is_same_chain(old: &FilterChain<RouteTable>, new: &FilterChain<RouteTable>) -> bool {
    let for_routes =
        |chain: &FilterChain<RouteTable>| chain.policies.filtered(|entry| entry.traits().is_for_routes);
    let has_same_filter = match (&old.filter, &new.filter) {
        (NetworkFilter::Http(old), NetworkFilter::Http(new)) => old.label == new.label,
        (a, b) => a == b && for_routes(old) == for_routes(new),
    };
    has_same_filter
        && (&old.name, &old.tls, &old.route, &old.tenant) == (&new.name, &new.tls, &new.route, &new.tenant)
}
