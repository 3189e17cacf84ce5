//! The published resources, and the desired state of each subscription.

mod batch;
mod body_cache;
mod groups;
mod index;
mod layers;
mod removed;
mod set;
mod signal;
mod stages;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::RwLock;
use steerway_xds::internal::ResourceName;
use steerway_xds::{Resource, ResourceType};
use tokio_util::sync::CancellationToken;

pub use self::batch::{Batch, Layer};
pub(crate) use self::body_cache::{BodyCache, BodyKey, SharedBody};
use self::groups::SubscriptionGroups;
pub(crate) use self::groups::{DesiredState, SubscriptionChange};
pub(crate) use self::index::GroupId;
use self::layers::Layers;
pub use self::layers::{IsOnDemand, STREAM_LAYER_PREFIX};
pub(crate) use self::set::{ResourceSet, ResourceSlot, SlotChange, blank, has_blank};
pub(crate) use self::signal::ChangeSignal;
pub use self::stages::{MAX_STAGES, stage_prefix};
pub use self::view::View;

/// The resources that a [`Server`](crate::Server) serves. Clones share them.
///
/// A new store is *not loaded*, which is not the same as empty: clients get no answer until the
/// first [`publish`](Self::publish), because an empty list would delete their live configuration.
#[derive(Debug, Clone, Default)]
pub struct Store(Arc<StoreInner>);

#[derive(Debug, Default)]
struct StoreInner {
    state: RwLock<StoreState>,
    loaded: CancellationToken,
}

#[derive(Debug, Default)]
struct StoreState {
    layers: Layers,
    groups: SubscriptionGroups,
}

impl Store {
    /// A store that is not loaded.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies all of the batch at once, and returns how many resources it changed.
    ///
    /// It never waits for a client. A batch that changes nothing sends nothing.
    pub fn publish(&self, batch: Batch) -> usize {
        let now = Instant::now();
        let mut state = self.0.state.write();
        let StoreState { layers, groups } = &mut *state;
        let changes = layers.apply(batch);
        let changed = changes.len();
        let behind = groups.apply_changes(layers, changes, now);
        drop(state);

        behind.iter().for_each(|signal| signal.wake());
        self.0.loaded.cancel();
        changed
    }

    /// Whether anything, even an empty batch, has been published.
    pub fn is_loaded(&self) -> bool {
        self.0.loaded.is_cancelled()
    }

    /// What a wildcard subscription gets, in order of name. `None` until the store is loaded.
    pub fn everything(&self, view: &View, resource_type: &ResourceType) -> Option<Vec<Resource>> {
        self.is_loaded().then(|| {
            let state = self.0.state.read();
            let winners: BTreeMap<_, _> =
                state.layers.all(view, resource_type).map(|r| (r.name(), r)).collect();
            winners.into_values().cloned().collect()
        })
    }

    /// What a subscription to these names gets. `None` until the store is loaded.
    ///
    /// Endpoints and routes that are not known get a blank record, since a client would wait for them. Resources of
    /// other types have no safe blank, and are left out.
    pub fn named(
        &self,
        view: &View,
        resource_type: &ResourceType,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Option<Vec<Resource>> {
        let names: Vec<_> = names.into_iter().collect();
        self.is_loaded().then(|| {
            let state = self.0.state.read();
            let find = |name| {
                state.layers.get(view, resource_type, name).cloned().or_else(|| blank(resource_type, name))
            };
            names.iter().map(AsRef::as_ref).filter_map(find).collect()
        })
    }

    pub(crate) fn with_on_demand(is_on_demand: Box<IsOnDemand>) -> Self {
        let store = Self::new();
        store.0.state.write().layers.is_on_demand = Some(layers::OnDemandFilter(is_on_demand));
        store
    }

    pub(crate) fn set_loaded(&self, resource_type: ResourceType, name: ResourceName, is_loaded: bool) {
        let mut state = self.0.state.write();
        let StoreState { layers, groups } = &mut *state;
        if !is_loaded {
            layers.loaded.remove(&(resource_type, name));
            return;
        }
        layers.loaded.insert((resource_type.clone(), name.clone()));
        // No wildcard has a missing name, so the layer does not matter.
        let key = layers::ResourceKey { layer: "".into(), resource_type, name };
        let behind = groups.apply_changes(layers, vec![key], Instant::now());
        drop(state);
        behind.iter().for_each(|signal| signal.wake());
    }

    pub(crate) fn has_subscribers(&self, resource_type: &ResourceType, name: &ResourceName) -> bool {
        self.0.state.read().groups.has_subscribers(resource_type, name)
    }

    /// The names that the view has no resource for.
    pub(crate) fn unknown<'a>(
        &self,
        view: &View,
        resource_type: &ResourceType,
        names: &[&'a str],
    ) -> Vec<&'a str> {
        let state = self.0.state.read();
        names.iter().copied().filter(|name| state.layers.get(view, resource_type, name).is_none()).collect()
    }

    /// The clusters and endpoints that the view had lately, the oldest first, and those of its other stages. Some may be back.
    pub(crate) fn removed(&self, view: &View) -> Vec<Resource> {
        let others = View::new(view.layers().iter().flat_map(|layer| stages::in_other_stages(layer)));
        let layers = &self.0.state.read().layers;
        let mut removed = layers.removed.of(&view.above(&others));
        removed.extend(layers.all(&others, &ResourceType::CLUSTER).cloned());
        removed
    }

    pub(crate) fn digest(&self) -> u64 {
        self.0.state.read().layers.digest
    }

    pub(crate) async fn loaded(&self) {
        self.0.loaded.cancelled().await;
    }

    pub(crate) fn resubscribe(
        &self,
        view: &View,
        resource_type: &ResourceType,
        from: Option<GroupId>,
        signal: &Arc<ChangeSignal>,
        subscription_change: &SubscriptionChange<'_>,
    ) -> (GroupId, DesiredState) {
        let StoreState { layers, groups } = &mut *self.0.state.write();
        let id = groups.resubscribe(layers, view, resource_type, from, signal, subscription_change);
        (id, groups.desired(id).cloned().unwrap_or_default())
    }

    /// Passes the desired state of each of a stream's groups to `take`, all from one generation.
    pub(crate) fn read<T>(
        &self,
        groups: impl Iterator<Item = (GroupId, T)>,
        mut take: impl FnMut(T, &DesiredState),
    ) {
        let state = self.0.state.read();
        for (id, subject) in groups {
            if let Some(desired) = state.groups.desired(id) {
                take(subject, desired);
            }
        }
    }

    pub(crate) fn leave(&self, groups: impl Iterator<Item = GroupId>, signal: &ChangeSignal) {
        let mut state = self.0.state.write();
        groups.for_each(|id| state.groups.leave(id, signal));
    }

    #[cfg(test)]
    pub(crate) fn has_groups(&self) -> bool {
        !self.0.state.read().groups.is_empty()
    }
}
