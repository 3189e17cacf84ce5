use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use steerway_xds::ResourceType;
use tokio::sync::watch;

use crate::protocol::{Key, Snapshot};
use crate::{Bootstrap, Client};

/// A type that resources are validated into.
pub trait Decode: Sized + Send + Sync + 'static {
    /// The type of the resources.
    fn resource_type() -> ResourceType;

    /// Reads one encoded resource. An error rejects it, and its text goes to the server.
    ///
    /// It runs while the client is locked, so it must not call the client.
    fn decode(bytes: &[u8], bootstrap: &Bootstrap) -> Result<Self, String>;
}

/// What is known of a resource. "Not loaded" and "missing" are never mixed up.
#[derive(Debug, PartialEq, Eq)]
pub enum State<T: ?Sized> {
    /// No server has answered yet. [`Watch::problem`] says so if none can be reached.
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

/// A subscription, which lasts until it is dropped. It holds the newest state and queues nothing.
pub struct Watch<T> {
    pub(crate) client: Client,
    pub(crate) key: Key,
    pub(crate) snapshots: watch::Receiver<Snapshot>,
    pub(crate) value: PhantomData<fn() -> T>,
}

impl<T: Any + Send + Sync> Watch<T> {
    /// The state now.
    pub fn state(&self) -> State<T> {
        match &self.snapshots.borrow().state {
            State::Present(value) => value.clone().downcast().map_or(State::Loading, State::Present),
            State::Missing(why) => State::Missing(why.clone()),
            State::Loading => State::Loading,
        }
    }

    /// Trouble that leaves the state as it is: no server can be reached, or a later version was
    /// rejected or deleted and the last good one is kept.
    pub fn problem(&self) -> Option<Arc<str>> {
        self.snapshots.borrow().problem.clone()
    }

    /// Waits until the state or the problem has changed since the last call. Safe to cancel.
    pub async fn changed(&mut self) {
        if self.snapshots.changed().await.is_err() {
            // The sender lives as long as this watch does.
            std::future::pending::<()>().await;
        }
    }
}

impl<T> Drop for Watch<T> {
    fn drop(&mut self) {
        self.client.release(&self.key);
    }
}

impl<T> fmt::Debug for Watch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch")
            .field("type", &self.key.resource_type)
            .field("name", &self.key.name)
            .finish_non_exhaustive()
    }
}
