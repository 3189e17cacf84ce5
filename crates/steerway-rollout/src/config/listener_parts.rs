//! A listener taken apart, so that its chains and its tables can be replaced one by one.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use steerway_model::{FilterChain, HostPattern, Listener, Name, Policies, RouteTable};

type Chain = FilterChain<RouteTable>;
pub(crate) type ChainsByName<'a> = HashMap<Option<&'a HostPattern>, &'a Chain>;

pub(crate) struct ListenerParts {
    pub(crate) chains: Vec<Chain>,
    /// By label. They replace the tables that the chains have.
    pub(crate) tables: BTreeMap<Option<Name>, Arc<RouteTable>>,
}

impl ListenerParts {
    pub(crate) fn of(listener: Option<&Listener>) -> Self {
        let chains = listener.map(|listener| listener.filter_chains.clone()).unwrap_or_default();
        Self { tables: tables_of(listener), chains }
    }

    /// Takes all else from `settings`. `None` without a chain.
    pub(crate) fn into_listener(self, settings: &Listener) -> Option<Listener> {
        let Self { chains, mut tables } = self;
        let of_listener = own_policies(settings);
        let join = |chain: Chain| {
            let mut policies = chain.policies.filtered(|entry| entry.traits().is_for_routes);
            policies.inherit(&of_listener);
            let policies = if policies == chain.policies { chain.policies.clone() } else { policies };
            let chain =
                chain.map_routes(|own| tables.entry(own.label.clone()).or_insert(own.clone()).clone());
            FilterChain { policies, ..chain }
        };
        let filter_chains: Vec<_> = chains.into_iter().map(join).collect();
        let Listener { name, origin, address, inspects_tls, has_script, filter_chains: _ } = settings;
        (!filter_chains.is_empty()).then(|| Listener {
            name: name.clone(),
            origin: origin.clone(),
            address: *address,
            inspects_tls: *inspects_tls,
            has_script: *has_script,
            filter_chains,
        })
    }
}

pub(super) fn tables_of(listener: Option<&Listener>) -> BTreeMap<Option<Name>, Arc<RouteTable>> {
    let tables = listener.into_iter().flat_map(|listener| &listener.filter_chains).filter_map(Chain::routes);
    tables.map(|table| (table.label.clone(), table.clone())).collect()
}

/// The settings of the whole listener, without what its routes inherit.
pub(super) fn own_policies(listener: &Listener) -> Policies {
    listener.policies().filtered(|entry| entry.value.is_some() && !entry.traits().is_for_routes)
}

pub(crate) fn chains_by_name(listener: Option<&Listener>) -> ChainsByName<'_> {
    let chains = listener.into_iter().flat_map(|listener| &listener.filter_chains);
    chains.map(|chain| (chain.server_name.as_ref(), chain)).collect()
}

/// The chain that Envoy chooses for a server name.
pub(crate) fn covering_chain<'a>(chains: &ChainsByName<'a>, name: Option<&HostPattern>) -> Option<&'a Chain> {
    let mut names = name.into_iter().flat_map(HostPattern::covering).map(Some).chain([None]);
    names.find_map(|name| {
        let chains: &HashMap<Option<&HostPattern>, &'a Chain> = chains;
        chains.get(&name.as_ref()).copied()
    })
}
