//! Merges the patches of one listener, applies inheritance to their routes, and groups those into virtual hosts.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use steerway_model::source::SourceKind;
use steerway_model::{
    FilterChain, Listener, ListenerPatch, Name, Policies, Proxy, RouteList, RouteTable, resource_names,
};
use steerway_policy::Policy;
use steerway_policy::client_address::TrustedProxies;

use super::conflict::{Conflict, ListenerClaim};
use super::inheritance::{self, Inherited};

/// One of the patches on a listener's address.
#[derive(Clone, Copy)]
pub(super) struct ListenerPart<'a> {
    pub(super) source: &'static SourceKind,
    pub(super) patch: &'a ListenerPatch,
    pub(super) proxy_policies: &'a Policies,
}

impl ListenerPart<'_> {
    pub(super) fn claim(&self) -> ListenerClaim {
        ListenerClaim { source: self.source, address: self.patch.address }
    }
}

/// `parts` are in order of precedence, and there is at least one.
pub(super) fn resolve_listener<'a>(
    proxy: &str,
    parts: &[ListenerPart<'a>],
    tables: &mut RouteTables<'a>,
    conflicts: &mut Vec<Conflict>,
) -> Listener {
    let mut chains = Vec::new();
    let mut by_server_name = HashMap::new();
    let mut by_label: HashMap<Option<&Name>, Vec<InheritingList<'a>>> = HashMap::new();
    for part in parts {
        let ListenerPatch {
            origin: _,
            address: _,
            inspects_tls: _,
            has_script: _,
            is_exclusive: _,
            filter_chains,
            policies,
        } = part.patch;
        let mut inherited = policies.clone();
        inherited.inherit(part.proxy_policies);
        let is_behind_proxies = TrustedProxies::get(&inherited).is_some_and(TrustedProxies::trusts_any);
        let for_routes = Inherited::new(&inherited, is_behind_proxies);
        chains.reserve(filter_chains.len());
        by_server_name.reserve(filter_chains.len());
        let mut last_list = None;
        for chain in filter_chains {
            match by_server_name.entry(&chain.server_name) {
                Entry::Vacant(slot) => {
                    slot.insert((part, chain));
                    chains.push(inheritance::chain(chain, &inherited));
                }
                Entry::Occupied(first) if !can_share(first.get().1, chain) => {
                    let filter_chain = Some(chain.server_name.clone());
                    conflicts.push(Conflict {
                        winner: first.get().0.claim(),
                        loser: part.claim(),
                        filter_chain,
                    });
                    continue;
                }
                Entry::Occupied(_) => {}
            }
            // Thousands of chains may share a list.
            if let Some(list) = chain.routes()
                && last_list.replace(Arc::as_ptr(list)) != Some(Arc::as_ptr(list))
            {
                let lists = by_label.entry(list.label.as_ref()).or_default();
                let list = InheritingList { list, inherited: for_routes.clone() };
                if !lists.contains(&list) {
                    lists.push(list);
                }
            }
        }
    }
    let by_label: HashMap<_, _> =
        by_label.into_iter().map(|(label, lists)| (label, tables.get(lists))).collect();
    let table_of = |list: &Arc<RouteList>| by_label.get(&list.label.as_ref()).cloned().unwrap_or_default();
    let first = parts[0].patch;
    Listener {
        name: resource_names::listener(proxy, first.address, first.socket_protocol()),
        origin: first.origin.clone(),
        address: first.address,
        inspects_tls: first.inspects_tls,
        has_script: parts.iter().any(|part| part.patch.has_script),
        filter_chains: chains.into_iter().map(|chain| chain.map_routes(table_of)).collect(),
    }
}

/// Two chains for one server name become one if both add routes to the same table, behind the same TLS.
fn can_share(first: &FilterChain<RouteList>, later: &FilterChain<RouteList>) -> bool {
    let labels = first.routes().zip(later.routes());
    first.tls == later.tls && labels.is_some_and(|(first, later)| first.label == later.label)
}

/// A patch's routes, and the policies that they inherit.
struct InheritingList<'a> {
    list: &'a Arc<RouteList>,
    inherited: Inherited,
}

impl PartialEq for InheritingList<'_> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.list, other.list) && self.inherited == other.inherited
    }
}

/// The tables of one proxy. Listeners that have the same lists, as for IPv4 and IPv6, share a table.
pub(super) struct RouteTables<'a> {
    /// Those of the proxy's last state, by their labels and sizes.
    earlier: HashMap<(Option<&'a Name>, usize), Vec<&'a Arc<RouteTable>>>,
    by_first_list: HashMap<*const RouteList, (Vec<InheritingList<'a>>, Arc<RouteTable>)>,
}

impl<'a> RouteTables<'a> {
    pub(super) fn after(earlier: Option<&'a Proxy>) -> Self {
        let listeners = earlier.into_iter().flat_map(|proxy| &proxy.listeners);
        let mut tables: Vec<_> =
            listeners.flat_map(|listener| &listener.filter_chains).filter_map(FilterChain::routes).collect();
        tables.dedup_by_key(|table| Arc::as_ptr(table));
        let mut earlier: HashMap<_, Vec<_>> = HashMap::new();
        for table in tables {
            earlier.entry((table.label.as_ref(), table.routes.len())).or_default().push(table);
        }
        Self { earlier, by_first_list: HashMap::new() }
    }

    fn get(&mut self, lists: Vec<InheritingList<'a>>) -> Arc<RouteTable> {
        let Some(first) = lists.first().map(|first| first.list) else { return Arc::default() };
        if let Some((known, table)) = self.by_first_list.get(&Arc::as_ptr(first))
            && *known == lists
        {
            return table.clone();
        }
        let routes = inheritance::routes(lists.iter().map(|list| (&**list.list, &list.inherited)));
        // Routes that are only equal may have other origins.
        let has_these_routes =
            |table: &&&Arc<RouteTable>| table.routes.iter().zip(&routes).all(|(a, b)| Arc::ptr_eq(a, b));
        let mut candidates = self.earlier.get(&(first.label.as_ref(), routes.len())).into_iter().flatten();
        let table = match candidates.find(has_these_routes) {
            Some(&earlier) => earlier.clone(),
            None => Arc::new(RouteTable::new(first.label.clone(), routes)),
        };
        self.by_first_list.insert(Arc::as_ptr(first), (lists, table.clone()));
        table
    }
}
