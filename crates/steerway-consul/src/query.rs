//! Blocking queries, by Consul's rules for the index, the wait and the rate.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::http::{Answer, Connection, Failure};

/// From the start of one query to the next: after a change, and after an answer that brought none.
const PACE: (Duration, Duration) = (Duration::from_millis(20), Duration::from_millis(250));

pub(super) struct Query {
    pub(super) connection: Connection,
    path: String,
    wait: Duration,
    /// The index and a hash of the content that were last seen.
    last: Option<(u64, u64)>,
    /// Zero asks without blocking.
    index: u64,
    next_at: Instant,
}

impl Query {
    pub(super) fn new(connection: Connection, path: String, wait: Duration) -> Self {
        Self { connection, path, wait, last: None, index: 0, next_at: Instant::now() }
    }

    /// The next answer comes at once, and counts as the first.
    pub(super) fn restart(&mut self) {
        (self.last, self.index) = (None, 0);
    }

    /// The first answer, and then each whose index or content differs from the last.
    pub(super) async fn next(&mut self) -> Result<Answer, Failure> {
        loop {
            sleep_until(self.next_at).await;
            let began = Instant::now();
            let (path, held) = match std::mem::take(&mut self.index) {
                0 => (self.path.clone(), Duration::ZERO),
                // Consul adds up to a sixteenth of the wait as jitter.
                index => (
                    format!("{}&index={index}&wait={}s", self.path, self.wait.as_secs()),
                    self.wait + self.wait / 16,
                ),
            };
            let answer = self.connection.get(&path, held).await?;
            let seen =
                (answer.index, xxhash_rust::xxh3::xxh3_64_with_seed(&answer.body, answer.is_filtered.into()));
            let last = self.last.replace(seen);
            let has_fallen = last.is_some_and(|(index, _)| answer.index < index);
            self.index = if has_fallen { 0 } else { answer.index.max(1) };
            let pace = if last.is_none_or(|(_, content)| content != seen.1) { PACE.0 } else { PACE.1 };
            self.next_at = began + pace.mul_f64(0.8 + 0.4 * fastrand::f64());
            if last != Some(seen) {
                return Ok(answer);
            }
        }
    }
}
