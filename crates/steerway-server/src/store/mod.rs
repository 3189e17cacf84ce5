//! The published resources, and the answers that streams are subscribed to.

mod batch;
mod bodies;
mod index;
mod layers;
mod removed;
mod set;
mod signal;
mod topics;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::RwLock;
use steerway_xds::{Resource, ResourceType};
use tokio_util::sync::CancellationToken;

pub use self::batch::{Batch, Layer};
pub(crate) use self::bodies::{Body, Step};
pub use self::layers::IsOnDemand;
use self::layers::Layers;
pub(crate) use self::set::{Difference, Name, Set, Slot, blank, has_blank};
pub(crate) use self::signal::Signal;
use self::topics::Topics;
pub(crate) use self::topics::{Amendment, Answer, TopicId};
pub use self::view::View;

/// The resources that a [`Server`](crate::Server) serves. Clones share them.
///
/// A new store is *not loaded*, which is not the same as empty: clients get no answer until the
/// first [`publish`](Self::publish), because an empty list would delete their live configuration.
#[derive(Debug, Clone, Default)]
pub struct Store(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    state: RwLock<State>,
    loaded: CancellationToken,
}

#[derive(Debug, Default)]
struct State {
    layers: Layers,
    topics: Topics,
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
        let (now, mut state) = (Instant::now(), self.0.state.write());
        let State { layers, topics } = &mut *state;
        let changes = layers.apply(batch);
        let changed = changes.len();
        let behind = topics.follow(layers, changes, now);
        drop(state);

        behind.iter().for_each(|signal| signal.wake());
        self.0.loaded.cancel();
        changed
    }

    /// Whether anything, even an empty batch, has been published.
    pub fn is_loaded(&self) -> bool {
        self.0.loaded.is_cancelled()
    }

    /// The answer to "everything you have", in order of name. `None` until the store is loaded.
    pub fn everything(&self, view: &View, resource_type: &ResourceType) -> Option<Vec<Resource>> {
        self.is_loaded().then(|| {
            let state = self.0.state.read();
            let winners: BTreeMap<_, _> =
                state.layers.all(view, resource_type).map(|r| (r.name(), r)).collect();
            winners.into_values().cloned().collect()
        })
    }

    /// The answer to "these names". `None` until the store is loaded.
    ///
    /// Endpoints and routes that are not known get a blank record, since a client would wait for
    /// them. Resources of other types have no safe blank, and are left out.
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

    pub(crate) fn is_asked_for(&self, resource_type: &ResourceType, name: &Name) -> bool {
        self.0.state.read().topics.is_asked_for(resource_type, name)
    }

    /// Those of the names that the view has no resource for.
    pub(crate) fn unknown<'a>(&self, (view, of): (&View, &ResourceType), names: &[&'a str]) -> Vec<&'a str> {
        let state = self.0.state.read();
        names.iter().copied().filter(|name| state.layers.get(view, of, name).is_none()).collect()
    }

    /// The clusters and endpoints that the view had lately, the oldest first. Some may be back.
    pub(crate) fn removed(&self, view: &View) -> Vec<Resource> {
        self.0.state.read().layers.removed.of(view)
    }

    pub(crate) fn digest(&self) -> u64 {
        self.0.state.read().layers.digest
    }

    pub(crate) async fn loaded(&self) {
        self.0.loaded.cancelled().await;
    }

    pub(crate) fn amend(
        &self,
        subject: (&View, &ResourceType),
        from: Option<TopicId>,
        signal: &Arc<Signal>,
        amendment: &Amendment<'_>,
    ) -> (TopicId, Answer) {
        let State { layers, topics } = &mut *self.0.state.write();
        let id = topics.amend(layers, subject, from, signal, amendment);
        (id, topics.answer(id).cloned().unwrap_or_default())
    }

    /// Shows each of a stream's topics with its answer, all from one generation.
    pub(crate) fn read<T>(
        &self,
        topics: impl Iterator<Item = (TopicId, T)>,
        mut take: impl FnMut(T, &Answer),
    ) {
        let state = self.0.state.read();
        for (id, subject) in topics {
            if let Some(answer) = state.topics.answer(id) {
                take(subject, answer);
            }
        }
    }

    pub(crate) fn leave(&self, topics: impl Iterator<Item = TopicId>, signal: &Signal) {
        let mut state = self.0.state.write();
        topics.for_each(|id| state.topics.leave(id, signal));
    }

    #[cfg(test)]
    pub(crate) fn has_subscribers(&self) -> bool {
        !self.0.state.read().topics.is_empty()
    }
}
