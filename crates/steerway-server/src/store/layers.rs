//! What has been published.

use std::collections::HashMap;
use std::sync::Arc;

use steerway_xds::internal::{shared_name, version_bits};
use steerway_xds::{Resource, ResourceType};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::batch::{Batch, Edit};
use super::removed::Removed;
use super::set::Name;
use super::view::View;

type Table = HashMap<Name, Resource>;

#[derive(Debug, Default)]
pub(super) struct Layers {
    tables: HashMap<Arc<str>, HashMap<ResourceType, Table>>,
    /// The sum of a hash of each resource in its place.
    pub(super) digest: u64,
    /// Says of a layer, a type and a name that it is published only once a client has asked for it. Until
    /// then it is not loaded, which is not missing. Replicas differ in those, so they are not in the digest.
    pub(super) is_on_demand: Option<OnDemandFilter>,
    pub(super) removed: Removed,
}

/// Takes a layer, a type and a name.
pub type IsOnDemand = dyn Fn(&str, &ResourceType, &str) -> bool + Send + Sync;

pub(super) struct OnDemandFilter(pub(super) Box<IsOnDemand>);

impl std::fmt::Debug for OnDemandFilter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("OnDemandFilter")
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) layer: Arc<str>,
    pub(super) resource_type: ResourceType,
    pub(super) name: Name,
}

impl Layers {
    pub(super) fn get(&self, view: &View, resource_type: &ResourceType, name: &str) -> Option<&Resource> {
        self.tables(view, resource_type).find_map(|table| table.get(name))
    }

    pub(super) fn awaits(&self, view: &View, resource_type: &ResourceType, name: &str) -> bool {
        self.is_on_demand.as_ref().is_some_and(|OnDemandFilter(is_on_demand)| {
            view.layers().iter().any(|layer| is_on_demand(layer, resource_type, name))
        })
    }

    /// A name that several layers hold comes up once for each, the winner last.
    pub(super) fn all(&self, view: &View, resource_type: &ResourceType) -> impl Iterator<Item = &Resource> {
        self.tables(view, resource_type).rev().flat_map(Table::values)
    }

    fn tables(&self, view: &View, resource_type: &ResourceType) -> impl DoubleEndedIterator<Item = &Table> {
        view.layers().iter().filter_map(move |layer| self.tables.get(layer)?.get(resource_type))
    }

    /// Returns the places whose content the batch changed, taken as a whole.
    pub(super) fn apply(&mut self, batch: Batch) -> Vec<Place> {
        let mut outcome: HashMap<Place, Option<Resource>> = HashMap::with_capacity(batch.edits.len());
        let mut cleared = std::collections::HashSet::new();
        // Backwards, so that the first word on a place is the last edit of it.
        for (layer, edit) in batch.edits.into_iter().rev() {
            if cleared.contains(&layer) {
                continue;
            }
            let mut settle = |resource_type: &ResourceType, name: &Name, content| {
                let place =
                    Place { layer: layer.clone(), resource_type: resource_type.clone(), name: name.clone() };
                outcome.entry(place).or_insert(content);
            };
            match edit {
                Edit::Put(resource) => {
                    settle(resource.resource_type(), shared_name(&resource), Some(resource.clone()))
                }
                Edit::Remove(resource_type, name) => settle(&resource_type, &name, None),
                Edit::Clear => {
                    for (resource_type, table) in self.tables.get(&layer).into_iter().flatten() {
                        table.keys().for_each(|name| settle(resource_type, name, None));
                    }
                    cleared.insert(layer);
                }
            }
        }
        let removed = outcome.iter().filter(|(_, content)| content.is_none()).filter_map(|(place, _)| {
            let old = self.tables.get(&place.layer)?.get(&place.resource_type)?.get(&place.name)?;
            Some((place.layer.clone(), old.clone()))
        });
        self.removed.note(removed.collect());
        outcome
            .into_iter()
            .filter_map(|(place, content)| self.write(&place, content).then_some(place))
            .collect()
    }

    fn write(&mut self, place: &Place, content: Option<Resource>) -> bool {
        let types = self.tables.entry(place.layer.clone()).or_default();
        let table = types.entry(place.resource_type.clone()).or_default();
        let old = table.get(&place.name);
        let changed = old != content.as_ref();
        let seed = xxh3_64_with_seed(place.layer.as_bytes(), xxh3_64(place.resource_type.url().as_bytes()));
        let hash =
            |resource: &Resource| xxh3_64_with_seed(&version_bits(resource.version()).to_le_bytes(), seed);
        if !self.is_on_demand.as_ref().is_some_and(|OnDemandFilter(is_on_demand)| {
            is_on_demand(&place.layer, &place.resource_type, &place.name)
        }) {
            self.digest =
                self.digest.wrapping_sub(old.map_or(0, hash)).wrapping_add(content.as_ref().map_or(0, hash));
        }
        match content {
            Some(resource) if changed => drop(table.insert(place.name.clone(), resource)),
            Some(_) => {}
            None => drop(table.remove(&place.name)),
        }
        if table.is_empty() {
            types.remove(&place.resource_type);
        }
        if types.is_empty() {
            self.tables.remove(&place.layer);
        }
        changed
    }
}
