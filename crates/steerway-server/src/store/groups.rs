//! Subscription groups: the streams that share a view and a subscription.
//!
//! Streams with the same subscription and the same view share one group, which holds their desired state. A change
//! updates only the groups that cover its name, and marks their members as behind.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Instant;

use imbl::OrdSet;
use steerway_xds::ResourceType;
use steerway_xds::internal::ResourceName;
use steerway_xds::internal::shared_name;

use super::body_cache::BodyCache;
use super::index::{GroupId, GroupIndex, NameIndex};
use super::layers::{Layers, ResourceKey};
use super::set::{ResourceSet, ResourceSlot, keyed_hash};
use super::signal::ChangeSignal;
use super::view::View;

/// A fork that changes less than one name in this many joins its parent's family. In tests any does.
const NEAR: usize = if cfg!(test) { 0 } else { 32 };

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct SubscriptionKey {
    view: View,
    resource_type: ResourceType,
    wildcard: bool,
    /// The sum of the names' hashes.
    names: u128,
}

/// A stream's copy of what its group should hold, as of one generation.
#[derive(Debug, Clone, Default)]
pub(crate) struct DesiredState {
    pub(crate) wildcard: bool,
    pub(crate) names: OrdSet<ResourceName>,
    pub(crate) set: ResourceSet,
    /// The names whose slot is `Missing`.
    pub(crate) missing: OrdSet<ResourceName>,
    /// Present when other streams are likely to need the same responses.
    pub(crate) bodies: Option<Arc<BodyCache>>,
}

impl DesiredState {
    /// Whether some name is not loaded yet, not even as missing.
    pub(crate) fn is_partial(&self) -> bool {
        self.set.len() < self.names.len()
    }
}

/// A change of subscription. `add` holds only names that are new, `remove` only ones that are not.
#[derive(Debug)]
pub(crate) struct SubscriptionChange<'a> {
    pub(crate) wildcard: bool,
    pub(crate) add: Vec<&'a str>,
    pub(crate) remove: Vec<ResourceName>,
}

#[derive(Debug)]
struct SubscriptionGroup {
    key: SubscriptionKey,
    family: GroupId,
    desired: DesiredState,
    members: HashMap<u64, Arc<ChangeSignal>>,
}

#[derive(Debug, Default)]
pub(super) struct SubscriptionGroups {
    next_id: u64,
    groups: HashMap<GroupId, SubscriptionGroup>,
    by_key: HashMap<SubscriptionKey, GroupId>,
    by_name: NameIndex,
    /// Wildcard groups, under each layer of their view.
    by_layer: GroupIndex<(ResourceType, Arc<str>)>,
}

impl SubscriptionGroups {
    pub(super) fn desired(&self, id: GroupId) -> Option<&DesiredState> {
        self.groups.get(&id).map(|group| &group.desired)
    }

    pub(super) fn has_subscribers(&self, resource_type: &ResourceType, name: &ResourceName) -> bool {
        self.by_name
            .get(resource_type, name)
            .any(|id| self.desired(id).is_some_and(|desired| desired.names.contains(name)))
    }

    /// Moves a stream from its group, if it has one, to the group of its changed subscription.
    pub(super) fn resubscribe(
        &mut self,
        layers: &Layers,
        view: &View,
        resource_type: &ResourceType,
        from: Option<GroupId>,
        signal: &Arc<ChangeSignal>,
        subscription_change: &SubscriptionChange<'_>,
    ) -> GroupId {
        let old = from.and_then(|id| self.groups.get(&id));
        let mut names = old.map_or(0, |group| group.key.names);
        names = subscription_change.add.iter().fold(names, |sum, name| sum.wrapping_add(keyed_hash(name)));
        names = subscription_change.remove.iter().fold(names, |sum, name| sum.wrapping_sub(keyed_hash(name)));
        let key = SubscriptionKey {
            view: view.clone(),
            resource_type: resource_type.clone(),
            wildcard: subscription_change.wildcard,
            names,
        };

        let id = match (self.by_key.get(&key), from.zip(old)) {
            (Some(&existing), _) => existing,
            // A group of one stream is changed in place, at the cost of the change alone.
            (None, Some((id, group))) if group.members.len() == 1 => {
                self.rewrite(layers, id, key, subscription_change);
                id
            }
            (None, _) => {
                let desired = old
                    .map(|group| DesiredState { bodies: None, ..group.desired.clone() })
                    .unwrap_or_default();
                let is_near = desired.names.len()
                    > NEAR * (subscription_change.add.len() + subscription_change.remove.len());
                let family =
                    old.map(|group| group.family).filter(|&family| is_near && self.by_name.has_room(family));
                let id = self.create(key.clone(), desired, family);
                self.rewrite(layers, id, key, subscription_change);
                id
            }
        };
        if let Some(group) = self.groups.get_mut(&id) {
            group.members.insert(signal.stream_id(), signal.clone());
            if group.members.len() > 1 {
                group.desired.bodies.get_or_insert_default();
            }
        }
        if let Some(left) = from.filter(|&left| left != id) {
            self.leave(left, signal);
        }
        id
    }

    fn create(&mut self, key: SubscriptionKey, desired: DesiredState, family: Option<GroupId>) -> GroupId {
        self.next_id += 1;
        let id = GroupId(self.next_id);
        self.by_name.join(family.unwrap_or(id), id);
        if family.is_none() {
            desired.names.iter().for_each(|name| self.by_name.add(id, &key.resource_type, name));
        }
        self.groups.insert(
            id,
            SubscriptionGroup { key, family: family.unwrap_or(id), desired, members: HashMap::new() },
        );
        id
    }

    fn rewrite(
        &mut self,
        layers: &Layers,
        id: GroupId,
        key: SubscriptionKey,
        subscription_change: &SubscriptionChange<'_>,
    ) {
        let Some(group) = self.groups.get_mut(&id) else { return };
        self.by_key.remove(&group.key);
        self.by_key.insert(key.clone(), id);
        group.key = key;
        let SubscriptionKey { view, resource_type, wildcard, .. } = &group.key;

        for layer in view.layers() {
            let layer_key = (resource_type.clone(), layer.clone());
            if *wildcard {
                self.by_layer.insert(layer_key, id);
            } else {
                self.by_layer.remove(&layer_key, id);
            }
        }
        let mut touched = subscription_change.remove.clone();
        for name in &subscription_change.remove {
            group.desired.names.remove(name);
        }
        for &name in &subscription_change.add {
            let name =
                layers.get(view, resource_type, name).map_or_else(|| name.into(), |r| shared_name(r).clone());
            group.desired.names.insert(name.clone());
            self.by_name.add(group.family, resource_type, &name);
            touched.push(name);
        }
        if std::mem::replace(&mut group.desired.wildcard, *wildcard) != *wildcard {
            touched.extend(layers.all(view, resource_type).map(|resource| shared_name(resource).clone()));
            // Sorted inserts touch only the edge of the tree.
            touched.sort_unstable();
        }
        for name in &touched {
            group.look_up(layers, name);
        }
        let family = group.family;
        let resource_type = group.key.resource_type.clone();
        let covers = |id, name: &ResourceName| {
            self.groups.get(&id).is_some_and(|group| group.desired.names.contains(name))
        };
        self.by_name.prune(family, &resource_type, covers);
    }

    pub(super) fn leave(&mut self, id: GroupId, signal: &ChangeSignal) {
        let Some(group) = self.groups.get_mut(&id) else { return };
        group.members.remove(&signal.stream_id());
        if !group.members.is_empty() {
            return;
        }
        let Some(SubscriptionGroup { key, family, .. }) = self.groups.remove(&id) else { return };
        self.by_name.leave(family, id, &key.resource_type);
        for layer in key.view.layers() {
            self.by_layer.remove(&(key.resource_type.clone(), layer.clone()), id);
        }
        self.by_key.remove(&key);
    }

    /// Brings the groups up to date, marks their members as behind and returns those to wake.
    pub(super) fn apply_changes(
        &mut self,
        layers: &Layers,
        changes: Vec<ResourceKey>,
        now: Instant,
    ) -> Vec<Arc<ChangeSignal>> {
        let mut changed = BTreeSet::new();
        for ResourceKey { layer, resource_type, name } in changes {
            let named = self.by_name.get(&resource_type, &name);
            for id in named.chain(self.by_layer.get(&(resource_type, layer))) {
                if self.groups.get_mut(&id).is_some_and(|group| group.look_up(layers, &name)) {
                    changed.insert(id);
                }
            }
        }
        let members =
            changed.iter().filter_map(|id| self.groups.get(id)).flat_map(|group| group.members.values());
        members.filter(|signal| signal.mark_behind(now)).cloned().collect()
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
            && self.by_key.is_empty()
            && self.by_name.is_empty()
            && self.by_layer.is_empty()
    }
}

impl SubscriptionGroup {
    /// Looks one name up again, and returns whether the desired state changed.
    fn look_up(&mut self, layers: &Layers, name: &ResourceName) -> bool {
        let named = || self.desired.names.contains(name);
        let slot = match layers.get(&self.key.view, &self.key.resource_type, name) {
            Some(resource) => {
                (self.desired.wildcard || named()).then(|| ResourceSlot::Present(resource.clone()))
            }
            None if !named() => None,
            // What the client has been sent stays, until the name has been loaded again.
            None if layers.awaits(&self.key.view, &self.key.resource_type, name) => return false,
            None => Some(ResourceSlot::Missing),
        };
        if slot == Some(ResourceSlot::Missing) {
            self.desired.missing.insert(name.clone());
        } else if !self.desired.missing.is_empty() {
            self.desired.missing.remove(name);
        }
        self.desired.set.assign(name, slot)
    }
}
