//! The published resources, by layer.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use steerway_xds::internal::ResourceName;
use steerway_xds::internal::{shared_name, version_bits};
use steerway_xds::{Resource, ResourceType};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::batch::{Batch, BatchEdit};
use super::removed::RecentlyRemoved;
use super::view::View;

type ResourceTable = HashMap<ResourceName, Resource>;

#[derive(Debug, Default)]
pub(super) struct Layers {
    tables: HashMap<Arc<str>, HashMap<ResourceType, ResourceTable>>,
    /// The sum of a hash of each resource with its layer and type.
    pub(super) digest: u64,
    /// Whether a name is published only once a client subscribes to it. Until then it is not loaded, which is not
    /// missing. Replicas differ in those names, so they are not in the digest.
    pub(super) is_on_demand: Option<OnDemandFilter>,
    /// The on-demand names that have been looked for, and so are missing unless they are published.
    pub(super) loaded: HashSet<(ResourceType, ResourceName)>,
    pub(super) removed: RecentlyRemoved,
}

/// Starts the name of a layer that is made for one stream, and so is not in the digest.
pub const STREAM_LAYER_PREFIX: &str = "(stream) ";

/// Takes a layer, a type and a name.
pub type IsOnDemand = dyn Fn(&str, &ResourceType, &str) -> bool + Send + Sync;

pub(super) struct OnDemandFilter(pub(super) Box<IsOnDemand>);

impl std::fmt::Debug for OnDemandFilter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("OnDemandFilter")
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct ResourceKey {
    pub(super) layer: Arc<str>,
    pub(super) resource_type: ResourceType,
    pub(super) name: ResourceName,
}

impl Layers {
    pub(super) fn get(&self, view: &View, resource_type: &ResourceType, name: &str) -> Option<&Resource> {
        self.tables(view, resource_type).find_map(|table| table.get(name))
    }

    pub(super) fn awaits(&self, view: &View, resource_type: &ResourceType, name: &str) -> bool {
        self.is_on_demand.as_ref().is_some_and(|OnDemandFilter(is_on_demand)| {
            view.layers().iter().any(|layer| is_on_demand(layer, resource_type, name))
        }) && !self.loaded.contains(&(resource_type.clone(), name.into()))
    }

    /// A name that several layers hold comes up once for each, the winner last.
    pub(super) fn all(&self, view: &View, resource_type: &ResourceType) -> impl Iterator<Item = &Resource> {
        self.tables(view, resource_type).rev().flat_map(ResourceTable::values)
    }

    fn tables(
        &self,
        view: &View,
        resource_type: &ResourceType,
    ) -> impl DoubleEndedIterator<Item = &ResourceTable> {
        view.layers().iter().filter_map(move |layer| self.tables.get(layer)?.get(resource_type))
    }

    /// Returns the keys whose content the batch changed, taken as a whole.
    pub(super) fn apply(&mut self, batch: Batch) -> Vec<ResourceKey> {
        let mut outcome: HashMap<ResourceKey, Option<Resource>> = HashMap::with_capacity(batch.edits.len());
        let mut cleared = HashSet::new();
        // Backwards, so that the first edit seen of a key is the one that counts.
        for (layer, edit) in batch.edits.into_iter().rev() {
            if cleared.contains(&layer) {
                continue;
            }
            let mut settle = |resource_type: &ResourceType, name: &ResourceName, content| {
                let key = ResourceKey {
                    layer: layer.clone(),
                    resource_type: resource_type.clone(),
                    name: name.clone(),
                };
                outcome.entry(key).or_insert(content);
            };
            match edit {
                BatchEdit::Put(resource) => {
                    settle(resource.resource_type(), shared_name(&resource), Some(resource.clone()))
                }
                BatchEdit::Remove(resource_type, name) => settle(&resource_type, &name, None),
                BatchEdit::Clear => {
                    for (resource_type, table) in self.tables.get(&layer).into_iter().flatten() {
                        table.keys().for_each(|name| settle(resource_type, name, None));
                    }
                    cleared.insert(layer);
                }
            }
        }
        let removed = outcome.iter().filter(|(_, content)| content.is_none()).filter_map(|(key, _)| {
            let old = self.tables.get(&key.layer)?.get(&key.resource_type)?.get(&key.name)?;
            Some((key.layer.clone(), old.clone()))
        });
        self.removed.note(removed.collect());
        outcome.into_iter().filter_map(|(key, content)| self.write(&key, content).then_some(key)).collect()
    }

    fn write(&mut self, key: &ResourceKey, content: Option<Resource>) -> bool {
        let types = self.tables.entry(key.layer.clone()).or_default();
        let table = types.entry(key.resource_type.clone()).or_default();
        let old = table.get(&key.name);
        let changed = old != content.as_ref();
        let seed = xxh3_64_with_seed(key.layer.as_bytes(), xxh3_64(key.resource_type.url().as_bytes()));
        let hash =
            |resource: &Resource| xxh3_64_with_seed(&version_bits(resource.version()).to_le_bytes(), seed);
        if !key.layer.starts_with(STREAM_LAYER_PREFIX)
            && !self.is_on_demand.as_ref().is_some_and(|OnDemandFilter(is_on_demand)| {
                is_on_demand(&key.layer, &key.resource_type, &key.name)
            })
        {
            self.digest =
                self.digest.wrapping_sub(old.map_or(0, hash)).wrapping_add(content.as_ref().map_or(0, hash));
        }
        match content {
            Some(resource) if changed => drop(table.insert(key.name.clone(), resource)),
            Some(_) => {}
            None => drop(table.remove(&key.name)),
        }
        if table.is_empty() {
            types.remove(&key.resource_type);
        }
        if types.is_empty() {
            self.tables.remove(&key.layer);
        }
        changed
    }
}
