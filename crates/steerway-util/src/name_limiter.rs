//! A limit on the lines that name what a client has made up, since no two of them fold.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// This many names are logged in each period.
const NAMED: (u32, Duration) = (100, Duration::from_secs(10));

/// When the present period ends, and how many names it has had.
#[derive(Debug, Default)]
pub struct NameLimiter(Mutex<Option<(Instant, u32)>>);

impl NameLimiter {
    pub fn admits(&self) -> bool {
        let (mut period, now) = (self.0.lock(), Instant::now());
        period.take_if(|(end, _)| *end <= now);
        let (_, count) = period.get_or_insert((now + NAMED.1, 0));
        *count = count.saturating_add(1);
        *count <= NAMED.0
    }
}
