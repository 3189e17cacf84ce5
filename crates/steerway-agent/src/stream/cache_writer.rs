//! Decides when a stream's cache is served, and when it is written.

use std::convert::Infallible;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};

use super::state::LocalStream;
use crate::cache::{CacheFile, CacheSnapshot};
use crate::relay::CacheState;

/// The wait after a change, so that the rest of the change can arrive.
const SAVE_DELAY: Duration = Duration::from_millis(200);
/// The pause after a write.
const SAVE_INTERVAL: Duration = Duration::from_millis(800);
/// An unchanged cache is written this often, so that its age is the time since a server last confirmed it.
const CONFIRM_INTERVAL: Duration = Duration::from_secs(600);

/// Serves the cache if no server responds in time, and then keeps it up to date.
pub(super) async fn run(stream: &LocalStream<'_>, writer: Option<&mut CacheWriter>) -> Infallible {
    let Some(writer) = writer else { return std::future::pending().await };
    let deadline = stream.relay.lock().cache_deadline();
    if let Some(deadline) = deadline {
        let settled = stream.until(|relay| relay.cache_deadline().is_none().then_some(()));
        if tokio::time::timeout_at(deadline.into(), settled).await.is_err() {
            stream.use_cache("no server has answered yet");
        }
    }
    loop {
        let unsaved = stream.until(|relay| relay.has_unsaved_changes().then_some(()));
        if timeout(CONFIRM_INTERVAL, unsaved).await.is_err() {
            stream.relay.lock().confirm();
        }
        sleep(SAVE_DELAY).await;
        if writer.save(stream).await {
            sleep(SAVE_INTERVAL).await;
        }
    }
}

pub(super) struct CacheWriter {
    file: CacheFile,
    /// Envoy asks for listeners last. Until it has them, its resources must not replace a complete configuration.
    needs_listeners: bool,
    is_failing: bool,
}

impl CacheWriter {
    pub(super) fn new(file: CacheFile, cached: &CacheState) -> Self {
        let needs_listeners = matches!(cached, CacheState::Standby(snapshot) if snapshot.has_listeners());
        Self { file, needs_listeners, is_failing: false }
    }

    /// Returns whether there was anything to write.
    pub(super) async fn save(&mut self, stream: &LocalStream<'_>) -> bool {
        let unsaved = stream.relay.lock().take_unsaved(Instant::now().into_std());
        let Some(snapshot) = unsaved.map(CacheSnapshot::new) else { return false };
        if self.needs_listeners && !snapshot.has_listeners() {
            return false;
        }
        let file = self.file.clone();
        let outcome =
            spawn_blocking(move || file.save(snapshot)).await.unwrap_or_else(|error| Err(error.into()));
        stream.agent.status.count_save(outcome.is_ok());
        match (std::mem::replace(&mut self.is_failing, outcome.is_err()), &outcome) {
            (false, Err(error)) => tracing::error!(
                cause = format!("{error:#}"),
                "the cache cannot be written, so the last one stays"
            ),
            (true, Ok(())) => tracing::info!("the cache can be written again"),
            _ => tracing::debug!(file = ?self.file.path(), ?outcome, "a write of the cache ended"),
        }
        if outcome.is_err() {
            stream.relay.lock().handle_save_failure();
        }
        true
    }
}
