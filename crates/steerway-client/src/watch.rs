use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use steerway_xds::ResourceType;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::driver::ClientCore;
use crate::protocol::{WatchKey, WatchSnapshot};
use crate::{Bootstrap, State};

/// A type that resources are validated into.
pub trait Decode: Sized + Send + Sync + 'static {
    /// The type of the resources.
    fn resource_type() -> ResourceType;

    /// Reads one encoded resource. An error rejects it, and its text goes to the server.
    ///
    /// It runs while the client is locked, so it must not call the client.
    fn decode(bytes: &[u8], bootstrap: &Bootstrap) -> Result<Self, String>;
}

/// A subscription, which lasts until it is dropped. It holds the newest state and queues nothing.
pub struct Watch<T> {
    pub(crate) client: Arc<ClientCore>,
    pub(crate) key: WatchKey,
    pub(crate) snapshots: watch::Receiver<WatchSnapshot>,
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

    /// An error that leaves the state as it is: no server can be reached, or a later version was rejected or deleted
    /// and the last good one is kept.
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
        self.client.shared.update(|machine| machine.handle_unwatch(&self.key, Instant::now().into_std()));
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
