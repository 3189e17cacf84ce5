use std::time::Duration;

use tokio::time::Instant;

/// After Consul has pushed back, one more watch is allowed this often.
const RECOVERY: Duration = Duration::from_secs(5);

/// How many services may have a connection of their own. Others on this machine share Consul's limit.
pub(crate) struct Budget {
    most: usize,
    lowered: Option<(usize, Instant)>,
}

impl Budget {
    pub(crate) fn new(most: usize) -> Self {
        Self { most, lowered: None }
    }

    pub(crate) fn halve(&mut self) {
        self.lowered = Some((self.watches() / 2, Instant::now()));
    }

    pub(super) fn watches(&self) -> usize {
        let recovered = |(lowered, when): (usize, Instant)| {
            lowered + (when.elapsed().as_secs() / RECOVERY.as_secs()) as usize
        };
        self.lowered.map_or(self.most, recovered).min(self.most)
    }
}
