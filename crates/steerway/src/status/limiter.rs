//! Limits the CPU that status requests take.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use super::error::QueryError;

const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);

/// Runs one query at a time on a blocking thread, and then idles for as long as the query took. Queries
/// therefore use at most half a core.
pub(crate) struct QueryLimiter(Arc<Semaphore>);

impl Default for QueryLimiter {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(1)))
    }
}

impl QueryLimiter {
    pub(super) async fn run<T: Send + 'static>(
        &self,
        query: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, QueryError> {
        let Ok(Ok(permit)) = timeout(QUEUE_TIMEOUT, self.0.clone().acquire_owned()).await else {
            return Err(QueryError::Unavailable(
                "too many status requests are queued: poll less often".into(),
            ));
        };
        let (sender, receiver) = oneshot::channel();
        tokio::task::spawn_blocking(move || {
            let started = Instant::now();
            if sender.send(query()).is_err() {
                tracing::debug!("a status request was cancelled");
            }
            std::thread::sleep(started.elapsed());
            drop(permit);
        });
        receiver
            .await
            .map_err(|_| QueryError::Unavailable("the status request failed; please report this".into()))
    }
}
