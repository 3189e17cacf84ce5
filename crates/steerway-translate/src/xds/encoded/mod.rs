//! The listeners and route tables of a proxy as they were last encoded. An edit encodes only the virtual hosts and
//! filter chains that it changes, and gives the same bytes as a translation from nothing.

mod listener;
mod reuse;
mod services;
mod table;
#[cfg(test)]
mod tests;
mod vhds;

use std::collections::{BTreeSet, HashMap};
use std::mem::{replace, take};
use std::sync::Arc;

use steerway_model::{ClusterRef, FilterChain, Name, Proxy, resource_names};
use steerway_policy::{FilterInstances, InstanceId};
use steerway_server::{InvalidResource, Resource};

use self::listener::{EncodedChain, EncodedListener};
use self::services::ChangingServices;
use self::table::{EncodedTable, NamedTable, TableContext};
use super::guard_headers::GuardHeaders;
use super::services::ServiceView;
use crate::node_class::XdsTransport;

/// It must be dropped after a failed update, and when what it depends on besides the proxy and its services changes.
#[derive(Debug, Default)]
pub(super) struct EncodedProxy {
    /// `None` before the first update.
    proxy: Option<Arc<Proxy>>,
    /// The services whose routing settings or topology have changed since the last update.
    pub(super) changed_services: BTreeSet<Name>,
    listeners: HashMap<Name, EncodedListener>,
    tables: HashMap<String, EncodedTable>,
    guard_headers: GuardHeaders,
}

/// What an update has found to be different.
pub(super) struct Differences {
    /// Whether a filter chain or a raw resource may differ.
    pub(super) has_new_keys: bool,
    /// Whether an instance may differ from the earlier one of its name.
    pub(super) has_new_services: bool,
    /// The instances of the virtual hosts that were encoded again.
    pub(super) new_instances: FilterInstances,
}

impl EncodedProxy {
    pub(super) fn update(
        &mut self,
        new: &Arc<Proxy>,
        view: ServiceView<'_>,
    ) -> Result<Differences, InvalidResource> {
        let is_first = self.proxy.is_none();
        let old = self.proxy.replace(new.clone()).unwrap_or_default();
        let changed = take(&mut self.changed_services);
        let services = ChangingServices { view, changed: &changed };
        let has_new_chains = self.update_listeners(&old, new, services)?;
        Ok(Differences {
            has_new_keys: is_first || has_new_chains || old.resources != new.resources,
            has_new_services: is_first || !changed.is_empty(),
            new_instances: self.update_tables(&old, new, services)?,
        })
    }

    /// Returns whether any has changed.
    fn update_listeners(
        &mut self,
        old: &Proxy,
        new: &Proxy,
        services: ChangingServices<'_>,
    ) -> Result<bool, InvalidResource> {
        let old: HashMap<_, _> = old.listeners.iter().map(|listener| (&listener.name, listener)).collect();
        let mut earlier = take(&mut self.listeners);
        let mut has_changed = false;
        for listener in &new.listeners {
            let mut encoded = earlier.remove(&listener.name).unwrap_or_default();
            has_changed |= encoded.update(old.get(&listener.name).copied(), listener, services)?;
            self.listeners.insert(listener.name.clone(), encoded);
        }
        Ok(has_changed || !earlier.is_empty())
    }

    fn update_tables(
        &mut self,
        old: &Proxy,
        new: &Proxy,
        services: ChangingServices<'_>,
    ) -> Result<FilterInstances, InvalidResource> {
        let old: HashMap<_, _> = named_tables(old).map(|table| (table.name.clone(), table)).collect();
        let mut earlier = take(&mut self.tables);
        let mut tables = Vec::new();
        for table in named_tables(new) {
            let mut encoded = earlier.remove(&table.name).unwrap_or_default();
            encoded.facts.update(old.get(&table.name).map_or(&[], |old| &old.ir.routes), &table.ir.routes);
            tables.push((table, encoded));
        }
        // A guard in one table takes its headers from the hosts of the others too.
        let guard_headers = GuardHeaders::of(tables.iter().flat_map(|(_, encoded)| encoded.facts.iter()));
        let has_new_guard_headers = replace(&mut self.guard_headers, guard_headers) != self.guard_headers;
        let mut context = TableContext {
            services,
            guard_headers: &self.guard_headers,
            has_new_guard_headers,
            new_instances: FilterInstances::new(),
        };
        for (table, mut encoded) in tables {
            encoded.update(old.get(&table.name), &table, &mut context)?;
            self.tables.insert(table.name, encoded);
        }
        Ok(context.new_instances)
    }

    pub(super) fn listeners(&self) -> impl Iterator<Item = (XdsTransport, &Resource)> {
        self.listeners.values().flat_map(|listener| XdsTransport::ALL.into_iter().zip(&listener.resources))
    }

    /// The listeners, route tables and host tables for an Envoy that has VHDS.
    pub(super) fn with_vhds(&self) -> impl Iterator<Item = &Resource> {
        let listeners = self.listeners.values().filter_map(|listener| listener.resources.last());
        listeners.chain(self.tables.values().flat_map(|table| table.with_vhds.resources()))
    }

    pub(super) fn has_unused_settings(&self) -> bool {
        self.tables.values().any(|table| table.with_vhds.has_unused())
    }

    pub(super) fn expire_settings(&mut self) -> Result<(), InvalidResource> {
        self.tables.values_mut().try_for_each(|table| table.with_vhds.expire())
    }

    fn chains(&self) -> impl Iterator<Item = &EncodedChain> {
        self.listeners.values().flat_map(|listener| &listener.chains)
    }

    /// The route tables, TCP proxies and CAs, which are the same for every node.
    pub(super) fn common(&self) -> impl Iterator<Item = &Resource> {
        let tables = self.tables.values().flat_map(|table| &table.resource);
        tables.chain(self.chains().flat_map(|chain| &chain.common))
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Resource> {
        self.chains().flat_map(|chain| &chain.keys)
    }

    pub(super) fn placeholders(&self) -> impl Iterator<Item = &Resource> {
        self.chains().flat_map(|chain| &chain.placeholders)
    }

    pub(super) fn has_route_table(&self) -> bool {
        !self.tables.is_empty()
    }

    /// The filter instances that its routes use.
    pub(super) fn instances(&self) -> BTreeSet<&InstanceId> {
        self.tables.values().flat_map(|table| &table.instances).collect()
    }

    /// Some come more than once.
    pub(super) fn clusters(&self) -> impl Iterator<Item = ClusterRef<'_>> {
        let listeners = self.proxy.iter().flat_map(|proxy| &proxy.listeners);
        let of_chains =
            listeners.flat_map(|listener| &listener.filter_chains).flat_map(FilterChain::clusters);
        self.tables.values().flat_map(|table| table.facts.clusters()).chain(of_chains)
    }
}

fn named_tables(proxy: &Proxy) -> impl Iterator<Item = NamedTable<'_>> {
    proxy.listeners.iter().flat_map(|listener| {
        listener.route_tables().into_iter().map(|ir| NamedTable {
            name: resource_names::labelled(&listener.name, ir.label.as_deref()),
            scheme: if listener.has_tls_for(ir) { "https" } else { "http" },
            has_script: listener.has_script,
            ir,
        })
    })
}
