//! Whose change it is when a route, a filter chain or a service's settings differ.

use std::collections::{BTreeMap, HashMap};

use steerway_model::{FilterChain, Name, Origin, Proxy, Route, RouteTable};

/// No namespace has this name.
pub(crate) const OPERATOR: &str = "";

fn tenant_of(origin: &Origin) -> &str {
    origin.namespaced_object().map_or(OPERATOR, |[_, namespace, _]| namespace)
}

pub(crate) fn tenant_of_route(route: &Route) -> &str {
    tenant_of(&route.origin)
}

fn tenant_of_chain(chain: &FilterChain<RouteTable>) -> &str {
    chain.tenant.as_deref().or_else(|| Some(tenant_of(&chain.route.as_ref()?.origin))).unwrap_or(OPERATOR)
}

/// A tenant's chain that is removed may leave the operator's in its place, which closes connections.
pub(super) fn owner_of_chain(sides: [Option<&FilterChain<RouteTable>>; 2]) -> &str {
    let mut tenants = sides.into_iter().rev().flatten().map(tenant_of_chain);
    tenants.find(|tenant| *tenant != OPERATOR).unwrap_or(OPERATOR)
}

/// For each service, one of the tenants that use it: its own namespace, or else the first by name.
pub(super) fn owners_of_services<'a>(proxy: &'a Proxy) -> HashMap<&'a Name, &'a str> {
    let mut owners = HashMap::new();
    let mut add = |service: &'a Name, tenant: &'a str| {
        let owner: &mut &str = owners.entry(service).or_insert(tenant);
        let namespace = service.split('.').nth(1);
        *owner = std::cmp::min_by_key(tenant, *owner, |user| (Some(*user) != namespace, *user));
    };
    for listener in &proxy.listeners {
        for route in listener.route_tables().into_iter().flat_map(|table| &table.routes) {
            route.clusters().for_each(|cluster| add(cluster.service, tenant_of_route(route)));
        }
        for chain in &listener.filter_chains {
            chain.clusters().for_each(|cluster| add(cluster.service, tenant_of_chain(chain)));
        }
    }
    owners
}

/// By tenant, the services that `new` uses and `old` does not.
pub(crate) fn new_services(old: &Proxy, new: &Proxy) -> BTreeMap<Name, Vec<Name>> {
    let mut owners = None;
    let mut services = BTreeMap::<_, Vec<_>>::new();
    for service in new.service_settings.keys().filter(|service| !old.service_settings.contains_key(*service))
    {
        let owner = owners.get_or_insert_with(|| owners_of_services(new)).get(service).unwrap_or(&OPERATOR);
        services.entry(Name::from(*owner)).or_default().push(service.clone());
    }
    services
}
