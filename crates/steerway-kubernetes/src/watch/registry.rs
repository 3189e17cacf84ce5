//! The state that the watches share: which are failing, and which resync each has completed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use steerway_model::source::SourceReporter;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::api::ApiClient;
use crate::object_store::ObjectStore;

pub(crate) type WatchId = u64;

/// The most causes of failing watches that are reported.
const MAX_CAUSES: usize = 20;

/// Where the reflectors get their objects.
#[derive(Clone)]
pub(crate) enum Cluster {
    Live(ApiClient),
    /// Objects that never change. Reading them takes no task and no timer.
    Offline(Arc<ObjectStore>),
}

impl Cluster {
    pub(crate) fn own_namespace(&self) -> &str {
        match self {
            Self::Live(api_client) => api_client.own_namespace(),
            Self::Offline(_) => "default",
        }
    }
}

/// Clones share their state.
#[derive(Clone)]
pub(crate) struct WatchRegistry {
    pub(crate) cluster: Cluster,
    pub(crate) reporter: SourceReporter,
    state: Arc<WatchRegistryState>,
}

#[derive(Default)]
struct WatchRegistryState {
    last_id: AtomicU64,
    /// For each watch, the last resync that it has completed.
    synced: Mutex<BTreeMap<WatchId, u64>>,
    progress: Notify,
    /// The last cause of each watch that fails.
    failing: Mutex<BTreeMap<WatchId, String>>,
}

impl WatchRegistry {
    pub(crate) fn new(cluster: Cluster, reporter: SourceReporter) -> Self {
        Self { cluster, reporter, state: Arc::default() }
    }

    pub(crate) fn next_id(&self) -> WatchId {
        self.state.last_id.fetch_add(1, Ordering::Relaxed)
    }

    /// The last resync that every watch has completed.
    pub(crate) fn synced(&self) -> u64 {
        self.state.synced.lock().values().copied().min().unwrap_or_default()
    }

    /// Returns when `synced` may have changed.
    pub(crate) async fn progress(&self) {
        self.state.progress.notified().await;
    }

    pub(super) fn set_synced(&self, watch: WatchId, resync: u64) {
        self.state.synced.lock().insert(watch, resync);
        self.state.progress.notify_one();
    }

    pub(super) fn remove(&self, watch: WatchId) {
        self.state.synced.lock().remove(&watch);
        self.state.progress.notify_one();
        self.set_error(watch, None);
    }

    pub(crate) fn set_error(&self, watch: WatchId, cause: Option<String>) {
        let mut failing = self.state.failing.lock();
        let earlier = match &cause {
            Some(cause) => failing.insert(watch, cause.clone()),
            None => failing.remove(&watch),
        };
        if !failing.is_empty() {
            let causes: BTreeSet<_> = failing.values().map(String::as_str).collect();
            let causes: Vec<_> = causes.into_iter().take(MAX_CAUSES).collect();
            self.reporter.set_error("it cannot read Kubernetes", causes.join("; "), Instant::now());
        } else if self.reporter.clear_error() {
            tracing::info!("Kubernetes can be read again");
        }
        // After the status, so that whoever reads the log finds the error there too.
        if let (Some(cause), Cluster::Live(api_client)) = (&cause, &self.cluster)
            && earlier.as_ref() != Some(cause)
        {
            tracing::error!(server = %api_client.server(), "Kubernetes: {cause}");
        }
    }
}
