//! What the watches share: which of them fail, and which have proved that they are current.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::api::Access;
use steerway_model::source::SourceReporter;

pub(in super::super) type WatchId = u64;

/// Of the failing watches' causes, this many are reported.
const CAUSES: usize = 20;

/// Clones share their state.
#[derive(Clone)]
pub(in super::super) struct Watchers {
    pub(in super::super) access: Access,
    pub(in super::super) reporter: SourceReporter,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    last_id: AtomicU64,
    /// For each watch, the last resync that it has completed.
    synced: Mutex<BTreeMap<WatchId, u64>>,
    progress: Notify,
    /// The last cause of each watch that fails.
    failing: Mutex<BTreeMap<WatchId, String>>,
}

impl Watchers {
    pub(in super::super) fn new(access: Access, reporter: SourceReporter) -> Self {
        Self { access, reporter, shared: Arc::default() }
    }

    pub(in super::super) fn next_id(&self) -> WatchId {
        self.shared.last_id.fetch_add(1, Ordering::Relaxed)
    }

    /// The last resync that every watch has completed.
    pub(in super::super) fn synced(&self) -> u64 {
        self.shared.synced.lock().values().copied().min().unwrap_or_default()
    }

    /// Ends when `synced` may have changed.
    pub(in super::super) async fn progress(&self) {
        self.shared.progress.notified().await;
    }

    pub(super) fn set_synced(&self, watch: WatchId, resync: u64) {
        self.shared.synced.lock().insert(watch, resync);
        self.shared.progress.notify_one();
    }

    pub(super) fn remove(&self, watch: WatchId) {
        self.shared.synced.lock().remove(&watch);
        self.shared.progress.notify_one();
        self.set_error(watch, None);
    }

    pub(in super::super) fn set_error(&self, watch: WatchId, cause: Option<String>) {
        let mut failing = self.shared.failing.lock();
        match cause {
            Some(cause) if failing.insert(watch, cause.clone()).as_ref() != Some(&cause) => {
                tracing::error!(server = %self.access.server(), "Kubernetes: {cause}");
            }
            Some(_) => {}
            None => drop(failing.remove(&watch)),
        }
        if !failing.is_empty() {
            let causes: BTreeSet<_> = failing.values().map(String::as_str).collect();
            let causes: Vec<_> = causes.into_iter().take(CAUSES).collect();
            self.reporter.set_error("it cannot read Kubernetes", causes.join("; "), Instant::now());
        } else if self.reporter.clear_error() {
            tracing::info!("Kubernetes can be read again");
        }
    }
}
