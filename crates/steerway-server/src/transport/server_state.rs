//! The state that all the connections and streams of a server share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tonic::Status;

use super::end_reason::SHUTTING_DOWN;
use super::shared_stream::SharedStream;
use crate::protocol::SessionSettings;
use crate::quota::NamePool;
use crate::{Hello, Store, View};

pub(crate) type Authorizer = dyn Fn(Hello) -> BoxFuture<'static, Result<(), Status>> + Send + Sync;

pub(crate) type ViewSelector = dyn Fn(&Hello) -> View + Send + Sync;

pub(crate) struct ServerState {
    pub(crate) store: Store,
    pub(crate) settings: Arc<SessionSettings>,
    pub(crate) authorizer: Option<Box<Authorizer>>,
    pub(crate) select_view: Box<ViewSelector>,
    pub(crate) initial_syncs: Semaphore,
    pub(crate) unknown_names: NamePool,
    pub(crate) last_stream_id: AtomicU64,
    /// `None` once the server is draining.
    pub(crate) streams: Mutex<Option<HashMap<u64, Arc<SharedStream>>>>,
}

pub(super) fn shutting_down() -> Status {
    Status::unavailable(SHUTTING_DOWN)
}
