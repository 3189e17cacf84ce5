use std::sync::Arc;

/// What one client sees: a list of layers. Where several hold a name, the first wins.
///
/// The default view has the one layer that [`Batch::put`](crate::Batch::put) writes to, whose name
/// is the empty string. A layer need not exist yet: clients get its resources when they appear.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct View(Arc<[Arc<str>]>);

impl View {
    /// A view of these layers. With none, the client sees nothing.
    pub fn new(layers: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(layers.into_iter().map(|layer| layer.as_ref().into()).collect())
    }

    pub(crate) fn above(&self, base: &Self) -> Self {
        if self.0.is_empty() { base.clone() } else { Self([&*self.0, &*base.0].concat().into()) }
    }

    pub(crate) fn layers(&self) -> &[Arc<str>] {
        &self.0
    }
}

impl Default for View {
    fn default() -> Self {
        Self::new([""])
    }
}
