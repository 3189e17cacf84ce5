//! A time in which a source is reached, and does not work.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Failure {
    /// 500, no leader, or SERVFAIL.
    Error,
    Throttled,
    /// The reader has lost its rights. Consul then answers with empty lists.
    Denied,
    /// Requests are answered only when the outage is over.
    Frozen,
}

impl Failure {
    pub(crate) const ALL: [Self; 4] = [Self::Error, Self::Throttled, Self::Denied, Self::Frozen];
}

#[derive(Default)]
pub(crate) struct Outage(Mutex<Option<(Failure, Instant)>>);

impl Outage {
    pub(crate) fn begin(&self, failure: Failure, span: Duration) {
        *self.0.lock() = Some((failure, Instant::now() + span));
    }

    /// How a request fails now. It waits while the source is frozen.
    pub(super) async fn failure(&self) -> Option<Failure> {
        loop {
            let current = self.0.lock().filter(|(_, end)| *end > Instant::now());
            match current? {
                (Failure::Frozen, end) => sleep_until(end).await,
                (failure, _) => return Some(failure),
            }
        }
    }
}
