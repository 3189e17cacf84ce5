//! Waits for a condition, with the demo's one timeout.

use std::time::Duration;

use tokio::time::{sleep, timeout};

/// An incident fails if any of its waits takes longer than this.
pub(super) const TIMEOUT: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Returns the first value that `check` gives, or `None` after [`TIMEOUT`].
pub(super) async fn poll_until<T>(mut check: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let polling = async {
        loop {
            match check().await {
                Some(value) => return value,
                None => sleep(POLL_INTERVAL).await,
            }
        }
    };
    timeout(TIMEOUT, polling).await.ok()
}
