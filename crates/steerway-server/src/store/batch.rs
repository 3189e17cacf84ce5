use std::sync::Arc;

use steerway_xds::{Resource, ResourceType};

/// Changes that take effect together, across types and layers. Later ones override earlier ones.
///
/// The methods here write to the layer of the default [`View`](crate::View); [`Batch::layer`]
/// writes to any other.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub(super) edits: Vec<(Arc<str>, BatchEdit)>,
}

#[derive(Debug, Clone)]
pub(super) enum BatchEdit {
    Put(Resource),
    Remove(ResourceType, Arc<str>),
    Clear,
}

impl Batch {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// The changes to one layer.
    pub fn layer(&mut self, name: &str) -> Layer<'_> {
        Layer { batch: self, name: name.into() }
    }

    pub(crate) fn append(&mut self, more: Self) {
        self.edits.extend(more.edits);
    }

    pub(crate) fn prefix_layers(&mut self, prefix: &str) {
        for edits in self.edits.chunk_by_mut(|a, b| a.0 == b.0) {
            let layer: Arc<str> = format!("{prefix}{}", edits[0].0).into();
            edits.iter_mut().for_each(|edit| edit.0 = layer.clone());
        }
    }

    /// See [`Layer::put`].
    pub fn put(&mut self, resource: Resource) -> &mut Self {
        self.layer("").put(resource);
        self
    }

    /// See [`Layer::remove`].
    pub fn remove(&mut self, resource_type: &ResourceType, name: &str) -> &mut Self {
        self.layer("").remove(resource_type, name);
        self
    }

    /// See [`Layer::replace`].
    pub fn replace(&mut self, resources: impl IntoIterator<Item = Resource>) -> &mut Self {
        self.layer("").replace(resources);
        self
    }
}

/// The part of a [`Batch`] that changes one layer.
#[derive(Debug)]
pub struct Layer<'a> {
    batch: &'a mut Batch,
    name: Arc<str>,
}

impl Layer<'_> {
    /// Adds a resource, or replaces the one of the same type and name.
    pub fn put(&mut self, resource: Resource) -> &mut Self {
        self.push(BatchEdit::Put(resource))
    }

    /// Removes a resource, if it is there.
    pub fn remove(&mut self, resource_type: &ResourceType, name: &str) -> &mut Self {
        self.push(BatchEdit::Remove(resource_type.clone(), name.into()))
    }

    /// Makes these the layer's only resources. Clients are sent only what differs, but the cost
    /// follows the size of the layer, where that of `put` and `remove` does not.
    pub fn replace(&mut self, resources: impl IntoIterator<Item = Resource>) -> &mut Self {
        resources.into_iter().fold(self.push(BatchEdit::Clear), Self::put)
    }

    fn push(&mut self, edit: BatchEdit) -> &mut Self {
        self.batch.edits.push((self.name.clone(), edit));
        self
    }
}
