//! Rate-limits the client-chosen names in the log. Lines with different names are not suppressed as repeats.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

const NAMES_PER_PERIOD: u32 = 100;
const PERIOD: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub struct NameLimiter(Mutex<Option<LimiterPeriod>>);

#[derive(Debug)]
struct LimiterPeriod {
    end: Instant,
    names: u32,
}

impl NameLimiter {
    /// Counts a name, and returns whether it may be logged.
    pub fn admits(&self) -> bool {
        let mut period = self.0.lock();
        let now = Instant::now();
        period.take_if(|period| period.end <= now);
        let period = period.get_or_insert(LimiterPeriod { end: now + PERIOD, names: 0 });
        period.names = period.names.saturating_add(1);
        period.names <= NAMES_PER_PERIOD
    }
}
