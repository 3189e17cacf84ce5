//! The health of each source, and resyncs: the request that every source prove itself current.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use steerway_util::Name;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until};

/// A resync sends requests to Kubernetes and Consul, so it begins no more often than this.
const MIN_RESYNC_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Default)]
pub struct SourceRegistry(Arc<RegistryState>);

#[derive(Debug, Default)]
struct RegistryState {
    sources: Mutex<BTreeMap<&'static str, SourceState>>,
    /// Resyncs are numbered. These are the last that was requested, and the last that has been published.
    requested: watch::Sender<u64>,
    published: watch::Sender<u64>,
    completed: Notify,
    next_resync: tokio::sync::Mutex<Option<Instant>>,
}

#[derive(Debug, Clone, Default)]
pub struct SourceState {
    pub error: Option<SourceError>,
    /// By the part of the source that reports them.
    object_errors: BTreeMap<String, Arc<[ObjectError]>>,
    pub changed: Option<Instant>,
    completed_resync: u64,
}

impl SourceState {
    pub fn object_errors(&self) -> impl Iterator<Item = &ObjectError> {
        self.object_errors.values().flat_map(|errors| errors.iter())
    }
}

/// Why a source's last state may be stale.
#[derive(Debug, Clone)]
pub struct SourceError {
    /// Any client may read the summary.
    pub summary: &'static str,
    /// For the operator.
    pub cause: String,
    since: Instant,
}

impl SourceError {
    /// In whole seconds.
    pub fn age(&self) -> Duration {
        Duration::from_secs(self.since.elapsed().as_secs())
    }
}

/// An error that affects one object, and not the whole source.
#[derive(Debug, Clone)]
pub struct ObjectError {
    pub object: String,
    pub cause: String,
    /// `None` if the cause includes the fix.
    pub fix: Option<String>,
    /// The proxy or service whose explanation shows the error.
    pub concerns: Option<Name>,
}

/// One source's handle on the registry.
#[derive(Debug, Clone)]
pub struct SourceReporter {
    registry: SourceRegistry,
    source: &'static str,
}

impl SourceRegistry {
    pub fn reporter(&self, source: &'static str) -> SourceReporter {
        self.0.sources.lock().entry(source).or_default();
        SourceReporter { registry: self.clone(), source }
    }

    pub fn states(&self) -> BTreeMap<&'static str, SourceState> {
        self.0.sources.lock().clone()
    }

    pub fn errors(&self) -> Vec<SourceError> {
        self.0.sources.lock().values().filter_map(|state| state.error.clone()).collect()
    }

    /// Ends when what every source held at the call, or later, has been published.
    pub async fn resync(&self) {
        let number = *self.0.requested.borrow() + 1;
        let mut next = self.0.next_resync.lock().await;
        // Callers that have waited together share one resync.
        if *self.0.requested.borrow() < number {
            sleep_until(next.unwrap_or_else(Instant::now)).await;
            self.0.requested.send_replace(number);
            *next = Some(Instant::now() + MIN_RESYNC_INTERVAL);
        }
        drop(next);
        drop(self.0.published.subscribe().wait_for(|&published| published >= number).await);
    }

    /// The sources that have yet to complete the last resync.
    pub fn resyncing(&self) -> Vec<&'static str> {
        let requested = *self.0.requested.borrow();
        let sources = self.0.sources.lock();
        sources
            .iter()
            .filter(|(_, state)| state.completed_resync < requested)
            .map(|(name, _)| *name)
            .collect()
    }

    /// Ends when some source has completed a resync.
    pub async fn resync_progress(&self) {
        self.0.completed.notified().await;
    }

    /// Every update that has been received from the sources is in the store.
    pub fn handle_published(&self) {
        let completed =
            self.0.sources.lock().values().map(|state| state.completed_resync).min().unwrap_or_default();
        self.0.published.send_if_modified(|published| std::mem::replace(published, completed) != completed);
    }
}

impl SourceReporter {
    fn edit<T>(&self, edit: impl FnOnce(&mut SourceState) -> T) -> T {
        edit(self.registry.0.sources.lock().entry(self.source).or_default())
    }

    /// `since` is when the source was last known to be current. An error that replaces another keeps that one's time.
    pub fn set_error(&self, summary: &'static str, cause: String, since: Instant) {
        self.edit(|state| {
            let since = state.error.as_ref().map_or(since, |earlier| earlier.since);
            state.error = Some(SourceError { summary, cause, since });
        });
    }

    /// Returns whether there was an error.
    pub fn clear_error(&self) -> bool {
        self.edit(|state| state.error.take().is_some())
    }

    /// Replaces the errors of one part of the source.
    pub fn set_object_errors(&self, part: &str, errors: impl IntoIterator<Item = ObjectError>) {
        let errors: Arc<[_]> = errors.into_iter().collect();
        self.edit(|state| {
            if errors.is_empty() {
                state.object_errors.remove(part);
            } else {
                state.object_errors.insert(part.into(), errors);
            }
        });
    }

    pub fn mark_changed(&self) {
        self.edit(|state| state.changed = Some(Instant::now()));
    }

    /// The number of the last resync that was requested.
    pub fn requested_resync(&self) -> u64 {
        *self.registry.0.requested.borrow()
    }

    pub async fn resync_requested_after(&self, number: u64) {
        drop(self.registry.0.requested.subscribe().wait_for(|&requested| requested > number).await);
    }

    pub fn has_completed_resync(&self, number: u64) -> bool {
        self.edit(|state| state.completed_resync >= number)
    }

    /// The source was read after this resync was requested, and its channel of updates has been emptied since.
    pub fn complete_resync(&self, number: u64) {
        if !self.has_completed_resync(number) {
            self.edit(|state| state.completed_resync = number);
            self.registry.0.completed.notify_one();
        }
    }
}
