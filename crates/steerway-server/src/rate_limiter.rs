//! The rate limiter of a stream's requests and reports.

use std::time::{Duration, Instant};

/// GCRA; the field is the theoretical arrival time.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct RateLimiter(Option<Instant>);

impl RateLimiter {
    /// Counts a message. `burst` may come at once, and then one every `interval`.
    pub(crate) fn admit(&mut self, now: Instant, interval: Duration, burst: u32) -> bool {
        let due = self.0.map_or(now, |due| due.max(now)) + interval;
        self.0 = Some(due);
        due - now <= interval * burst
    }
}
