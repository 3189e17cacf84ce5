//! Indexes from a changed resource to the subscription groups that may cover it.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use steerway_xds::ResourceType;
use steerway_xds::internal::ResourceName;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupId(pub(super) u64);

/// A family stays small, since each of its groups is checked for every name of the others.
const MAX_FAMILY_SIZE: usize = 16;

#[derive(Debug)]
pub(super) struct GroupIndex<K>(HashMap<K, BTreeSet<GroupId>>);

impl<K> Default for GroupIndex<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq> GroupIndex<K> {
    pub(super) fn get(&self, key: &K) -> impl Iterator<Item = GroupId> + use<'_, K> {
        self.0.get(key).into_iter().flatten().copied()
    }

    /// Returns whether the entry is new.
    pub(super) fn insert(&mut self, key: K, id: GroupId) -> bool {
        self.0.entry(key).or_default().insert(id)
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn remove(&mut self, key: &K, id: GroupId) {
        if self.0.get_mut(key).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
            self.0.remove(key);
        }
    }
}

/// Maps names to families of similar groups. A family has the id of its first group.
///
/// When a fleet adds one name to its thousands, the first client to do so forks their group. In its parent's family,
/// the fork is indexed at the cost of that one name.
#[derive(Debug, Default)]
pub(super) struct NameIndex {
    by_name: GroupIndex<(ResourceType, ResourceName)>,
    families: HashMap<GroupId, GroupFamily>,
}

#[derive(Debug, Default)]
struct GroupFamily {
    groups: Vec<GroupId>,
    /// Every name that a group of the family has subscribed to since the last pruning, and how many there were then.
    names: Vec<ResourceName>,
    pruned_size: usize,
}

impl NameIndex {
    /// May include groups that do not cover the name.
    pub(super) fn get(
        &self,
        resource_type: &ResourceType,
        name: &ResourceName,
    ) -> impl Iterator<Item = GroupId> + use<'_> {
        let families = self.by_name.get(&(resource_type.clone(), name.clone()));
        families
            .filter_map(|family| self.families.get(&family))
            .flat_map(|family| family.groups.iter().copied())
    }

    pub(super) fn has_room(&self, family: GroupId) -> bool {
        self.families.get(&family).is_some_and(|family| family.groups.len() < MAX_FAMILY_SIZE)
    }

    pub(super) fn join(&mut self, family: GroupId, group: GroupId) {
        self.families.entry(family).or_default().groups.push(group);
    }

    pub(super) fn add(&mut self, id: GroupId, resource_type: &ResourceType, name: &ResourceName) {
        if let Some(family) = self.families.get_mut(&id)
            && self.by_name.insert((resource_type.clone(), name.clone()), id)
        {
            family.names.push(name.clone());
        }
    }

    /// Drops the names that none of the family's groups `covers`, once they may be half of all.
    pub(super) fn prune(
        &mut self,
        id: GroupId,
        resource_type: &ResourceType,
        covers: impl Fn(GroupId, &ResourceName) -> bool,
    ) {
        let Some(family) =
            self.families.get_mut(&id).filter(|family| family.names.len() > 2 * family.pruned_size)
        else {
            return;
        };
        for name in
            family.names.extract_if(.., |name| !family.groups.iter().any(|&group| covers(group, name)))
        {
            self.by_name.remove(&(resource_type.clone(), name), id);
        }
        family.pruned_size = family.names.len();
    }

    pub(super) fn leave(&mut self, id: GroupId, group: GroupId, resource_type: &ResourceType) {
        let Some(family) = self.families.get_mut(&id) else { return };
        family.groups.retain(|&other| other != group);
        if family.groups.is_empty() {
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
