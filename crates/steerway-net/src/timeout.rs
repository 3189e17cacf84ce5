use std::io;
use std::time::Duration;

use tokio::time::timeout;

pub(super) async fn within<T>(
    limit: Duration,
    what: &str,
    step: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    timeout(limit, step).await.unwrap_or_else(|_| {
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("no {what} within {limit:?}")))
    })
}
