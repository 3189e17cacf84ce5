//! When a stream's cache is served, and when it is written.

use std::convert::Infallible;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};

use super::cache::{Slot, Snapshot};
use super::relay::Cached;
use super::stream::Stream;

/// After a change, for the rest of it to arrive; and between two writes.
const SAVE_DELAY: Duration = Duration::from_millis(200);
const SAVE_INTERVAL: Duration = Duration::from_millis(800);

/// An unchanged cache is written this often, so that its age is the time since a server last vouched for it.
const CONFIRM_INTERVAL: Duration = Duration::from_secs(600);

impl Stream<'_> {
    pub(super) fn use_cache(&self, cause: &str) {
        let about = |snapshot: &Snapshot| (snapshot.age(), snapshot.lacks_keys);
        let Some((age, lacks_keys)) = self.update(|relay| relay.use_cache().map(about)) else { return };
        let age = humantime::format_duration(age);
        tracing::warn!(node = self.node_id, cause, "serving the cached configuration, which is {age} old");
        if lacks_keys {
            tracing::warn!(
                "the cache has no private keys (--cache-without-keys), so what needs one waits for a server"
            );
        }
    }

    pub(super) async fn keep_cache(&self, saver: &mut Option<Saver>) -> Infallible {
        let Some(saver) = saver else { return std::future::pending().await };
        let deadline = self.relay.lock().cache_deadline();
        if let Some(deadline) = deadline {
            let settled = self.until(|relay| relay.cache_deadline().is_none().then_some(()));
            if tokio::time::timeout_at(deadline.into(), settled).await.is_err() {
                self.use_cache("no server has answered yet");
            }
        }
        loop {
            let unsaved = self.until(|relay| relay.has_unsaved_changes().then_some(()));
            if timeout(CONFIRM_INTERVAL, unsaved).await.is_err() {
                self.relay.lock().confirm();
            }
            sleep(SAVE_DELAY).await;
            if saver.save(self).await {
                sleep(SAVE_INTERVAL).await;
            }
        }
    }
}

pub(super) struct Saver {
    slot: Slot,
    /// Envoy asks for listeners last. Until it has, what it holds must not replace a whole configuration.
    needs_listeners: bool,
    is_failing: bool,
}

impl Saver {
    pub(super) fn new(slot: Slot, cached: &Cached) -> Self {
        let needs_listeners = matches!(cached, Cached::Standby(snapshot) if snapshot.has_listeners());
        Self { slot, needs_listeners, is_failing: false }
    }

    /// Returns whether there was anything to write.
    pub(super) async fn save(&mut self, stream: &Stream<'_>) -> bool {
        let shelves = stream.relay.lock().take_unsaved(Instant::now().into_std());
        let snapshot =
            shelves.map(Snapshot::of).filter(|snapshot| snapshot.has_listeners() || !self.needs_listeners);
        let Some(snapshot) = snapshot else { return false };
        let slot = self.slot.clone();
        let outcome =
            spawn_blocking(move || slot.save(snapshot)).await.unwrap_or_else(|error| Err(error.into()));
        stream.agent.status.saved(outcome.is_ok());
        match (std::mem::replace(&mut self.is_failing, outcome.is_err()), &outcome) {
            (false, Err(error)) => tracing::error!(
                cause = format!("{error:#}"),
                "the cache cannot be written, so the last one stays"
            ),
            (true, Ok(())) => tracing::info!("the cache can be written again"),
            _ => tracing::debug!(file = ?self.slot.path(), ?outcome, "the cache was due"),
        }
        if outcome.is_err() {
            stream.relay.lock().handle_unsaved();
        }
        true
    }
}
