//! One configuration with the new parts of some tenants, and the old parts of the others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use steerway_model::{Listener, Name, Proxy, RouteTable};
use steerway_xds::ResourceType;
use steerway_xds::internal::Refers;

use super::listener_parts::{ListenerParts, chains_by_name, tables_of};
use super::route_order::mix_routes;
use super::tenant::{OPERATOR, owner_of_chain, owners_of_services};

/// `takes` says whether a tenant's parts come from `new`. A route table that only one side has comes whole, with the
/// filter chain that uses it.
pub(crate) fn mix(old: &Arc<Proxy>, new: &Arc<Proxy>, takes: &dyn Fn(&str) -> bool) -> Arc<Proxy> {
    if Arc::ptr_eq(old, new) {
        return new.clone();
    }
    let listeners = paired_listeners(old, new).filter_map(|(old, new)| mix_listener(old, new, takes));
    let resources = if takes(OPERATOR) { &new.resources } else { &old.resources };
    let mut mixed =
        Proxy { listeners: listeners.collect(), resources: resources.clone(), ..Proxy::default() };
    let owners = owners_of_services(new);
    let settings_of = |service: Name| {
        let [old, new] = [old, new].map(|side| side.service_settings.get(&service));
        let is_taken = takes(owners.get(&service).unwrap_or(&OPERATOR));
        Some((service, if is_taken { new.or(old) } else { old.or(new) }?.clone()))
    };
    mixed.service_settings = used_services(&mixed).into_iter().filter_map(settings_of).collect();
    Arc::new(mixed)
}

pub(crate) fn used_services(proxy: &Proxy) -> BTreeSet<Name> {
    let of_raw = proxy.resources.iter().flat_map(|raw| raw.resource.references(&ResourceType::CLUSTER));
    proxy.listeners.iter().flat_map(Listener::services).cloned().chain(of_raw.map(Name::from)).collect()
}

/// The listeners of both sides by name, those of `new` first.
pub(super) fn paired_listeners<'a>(
    old: &'a Proxy,
    new: &'a Proxy,
) -> impl Iterator<Item = (Option<&'a Listener>, Option<&'a Listener>)> {
    let mut old: BTreeMap<_, _> = old.listeners.iter().map(|listener| (&listener.name, listener)).collect();
    let of_new: Vec<_> = new.listeners.iter().map(|new| (old.remove(&new.name), Some(new))).collect();
    of_new.into_iter().chain(old.into_values().map(|old| (Some(old), None)))
}

fn mix_listener(
    old: Option<&Listener>,
    new: Option<&Listener>,
    takes: &dyn Fn(&str) -> bool,
) -> Option<Listener> {
    let (old_chains, new_chains) = (chains_by_name(old), chains_by_name(new));
    let names = |listener: Option<&'_ Listener>| {
        let chains = listener.into_iter().flat_map(|listener| &listener.filter_chains);
        chains.map(|chain| chain.server_name.clone()).collect::<Vec<_>>()
    };
    let removed = names(old).into_iter().filter(|name| !new_chains.contains_key(&name.as_ref()));
    let chain_for = |name: Option<_>| {
        let [old, new] = [&old_chains, &new_chains].map(|chains| chains.get(&name.as_ref()).copied());
        if takes(owner_of_chain([old, new])) { new.cloned() } else { old.cloned() }
    };
    let chains = names(new).into_iter().chain(removed).filter_map(chain_for).collect();

    let old_tables = tables_of(old);
    let mut tables = tables_of(new);
    tables.retain(|label, _| old_tables.contains_key(label));
    for (label, table) in &mut tables {
        let Some(old) = old_tables.get(label).filter(|old| **old != *table) else { continue };
        let routes = mix_routes(&old.routes, &table.routes, takes);
        if routes == old.routes {
            *table = old.clone();
        } else if routes != table.routes {
            *table = Arc::new(RouteTable::new(label.clone(), routes));
        }
    }
    ListenerParts { chains, tables }.into_listener(if takes(OPERATOR) { new.or(old) } else { old.or(new) }?)
}
