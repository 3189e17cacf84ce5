use std::sync::Arc;

/// What is known of a resource. "Not loaded" and "missing" are never mixed up.
#[derive(Debug, PartialEq, Eq)]
pub enum State<T: ?Sized> {
    /// No server has answered yet. [`Watch::problem`](crate::Watch::problem) says so if none can be reached.
    Loading,
    /// The last good version.
    Present(Arc<T>),
    /// The server has none, or none that is valid; the text says which.
    Missing(Arc<str>),
}

impl<T: ?Sized> Clone for State<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Loading => Self::Loading,
            Self::Present(value) => Self::Present(value.clone()),
            Self::Missing(why) => Self::Missing(why.clone()),
        }
    }
}
