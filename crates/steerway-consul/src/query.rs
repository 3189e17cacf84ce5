//! Blocking queries, by Consul's rules for the index, the wait and the rate.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::client::{ConsulConnection, ConsulResponse};
use crate::error::ConsulError;

/// The least time between the starts of two queries, after a response that brought a change.
const INTERVAL_AFTER_CHANGE: Duration = Duration::from_millis(20);
const INTERVAL_WITHOUT_CHANGE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
struct ResponseDigest {
    index: u64,
    content_hash: u64,
}

pub(crate) struct BlockingQuery {
    pub(crate) connection: ConsulConnection,
    path: String,
    wait: Duration,
    last: Option<ResponseDigest>,
    /// Zero makes the next query non-blocking.
    index: u64,
    next_at: Instant,
}

impl BlockingQuery {
    pub(crate) fn new(connection: ConsulConnection, path: String, wait: Duration) -> Self {
        Self { connection, path, wait, last: None, index: 0, next_at: Instant::now() }
    }

    /// Makes the next query non-blocking, and has its response count as the first.
    pub(crate) fn restart(&mut self) {
        self.last = None;
        self.index = 0;
    }

    /// Returns the first response, and then each one whose index or content differs from the last.
    pub(crate) async fn next(&mut self) -> Result<ConsulResponse, ConsulError> {
        loop {
            sleep_until(self.next_at).await;
            let began = Instant::now();
            let (path, max_wait) = match std::mem::take(&mut self.index) {
                0 => (self.path.clone(), Duration::ZERO),
                // Consul adds up to a sixteenth of the wait as jitter.
                index => (
                    format!("{}&index={index}&wait={}s", self.path, self.wait.as_secs()),
                    self.wait + self.wait / 16,
                ),
            };
            let response = self.connection.get(&path, max_wait).await?;
            let content_hash =
                xxhash_rust::xxh3::xxh3_64_with_seed(&response.body, response.is_filtered.into());
            let seen = ResponseDigest { index: response.index, content_hash };
            let last = self.last.replace(seen);
            let is_index_reset = last.is_some_and(|last| response.index < last.index);
            // A restore ends a query early with the old state, and the new one may have no higher index.
            let is_woken = last == Some(seen) && seen.index > 0 && began.elapsed() < max_wait.min(self.wait);
            self.index = if is_index_reset || is_woken { 0 } else { response.index.max(1) };
            let has_changed = last.is_none_or(|last| last.content_hash != content_hash);
            let interval = if has_changed { INTERVAL_AFTER_CHANGE } else { INTERVAL_WITHOUT_CHANGE };
            self.next_at = began + interval.mul_f64(0.8 + 0.4 * fastrand::f64());
            if last != Some(seen) {
                return Ok(response);
            }
        }
    }
}
