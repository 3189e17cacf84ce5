//! From a changed resource to the topics that may cover it.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use steerway_xds::ResourceType;

use super::set::Name;
use super::topics::TopicId;

/// A family stays small, since each of its topics is asked about every name of the others.
const LARGEST_FAMILY: usize = 16;

#[derive(Debug)]
pub(super) struct Index<K>(HashMap<K, BTreeSet<TopicId>>);

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq> Index<K> {
    pub(super) fn get(&self, key: &K) -> impl Iterator<Item = TopicId> + use<'_, K> {
        self.0.get(key).into_iter().flatten().copied()
    }

    /// Returns whether it is new.
    pub(super) fn insert(&mut self, key: K, id: TopicId) -> bool {
        self.0.entry(key).or_default().insert(id)
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn remove(&mut self, key: &K, id: TopicId) {
        if self.0.get_mut(key).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
            self.0.remove(key);
        }
    }
}

/// Names lead to families of topics, each known by the id of its founder.
///
/// When a fleet adds one name to its thousands, the first client to do so forks their topic. In its
/// parent's family, the fork is indexed at the cost of that one name.
#[derive(Debug, Default)]
pub(super) struct NameIndex {
    by_name: Index<(ResourceType, Name)>,
    families: HashMap<TopicId, Family>,
}

#[derive(Debug, Default)]
struct Family {
    topics: Vec<TopicId>,
    /// All that any of its topics has asked for since it was last tidied, and how many those were then.
    names: Vec<Name>,
    tidy_size: usize,
}

impl NameIndex {
    /// May include topics that do not cover the name.
    pub(super) fn get(
        &self,
        resource_type: &ResourceType,
        name: &Name,
    ) -> impl Iterator<Item = TopicId> + use<'_> {
        let families = self.by_name.get(&(resource_type.clone(), name.clone()));
        families
            .filter_map(|family| self.families.get(&family))
            .flat_map(|family| family.topics.iter().copied())
    }

    pub(super) fn has_room(&self, family: TopicId) -> bool {
        self.families.get(&family).is_some_and(|family| family.topics.len() < LARGEST_FAMILY)
    }

    pub(super) fn join(&mut self, family: TopicId, topic: TopicId) {
        self.families.entry(family).or_default().topics.push(topic);
    }

    pub(super) fn add(&mut self, id: TopicId, resource_type: &ResourceType, name: &Name) {
        if let Some(family) = self.families.get_mut(&id)
            && self.by_name.insert((resource_type.clone(), name.clone()), id)
        {
            family.names.push(name.clone());
        }
    }

    /// Drops the names that none of the family's topics `covers`, once they may be half of all.
    pub(super) fn tidy(
        &mut self,
        id: TopicId,
        resource_type: &ResourceType,
        covers: impl Fn(TopicId, &Name) -> bool,
    ) {
        let Some(family) =
            self.families.get_mut(&id).filter(|family| family.names.len() > 2 * family.tidy_size)
        else {
            return;
        };
        for name in
            family.names.extract_if(.., |name| !family.topics.iter().any(|&topic| covers(topic, name)))
        {
            self.by_name.remove(&(resource_type.clone(), name), id);
        }
        family.tidy_size = family.names.len();
    }

    pub(super) fn leave(&mut self, id: TopicId, topic: TopicId, resource_type: &ResourceType) {
        let Some(family) = self.families.get_mut(&id) else { return };
        family.topics.retain(|&other| other != topic);
        if family.topics.is_empty() {
            for name in self.families.remove(&id).into_iter().flat_map(|family| family.names) {
                self.by_name.remove(&(resource_type.clone(), name), id);
            }
        }
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.by_name.is_empty() && self.families.is_empty()
    }
}
