use std::time::Duration;

use tokio::time::Instant;

/// After Consul has rate-limited us, one more watch is allowed this often.
const RECOVERY_INTERVAL: Duration = Duration::from_secs(5);

/// How many services may have their own blocking query. Other programs on this machine share Consul's connection limit.
pub(crate) struct WatchLimit {
    max: usize,
    /// The limit after it was last halved, and when that was.
    lowered: Option<(usize, Instant)>,
}

impl WatchLimit {
    pub(crate) fn new(max: usize) -> Self {
        Self { max, lowered: None }
    }

    pub(crate) fn halve(&mut self) {
        self.lowered = Some((self.current() / 2, Instant::now()));
    }

    pub(super) fn current(&self) -> usize {
        let Some((lowered, since)) = self.lowered else { return self.max };
        let recovered = (since.elapsed().as_secs() / RECOVERY_INTERVAL.as_secs()) as usize;
        (lowered + recovered).min(self.max)
    }
}
