use tokio::sync::watch;

/// See [`ServerMonitor::status`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerStatus {
    /// Whether the server takes connections.
    pub serving: bool,
    /// Why it does not, or else what is missing, was rejected or cannot be enforced.
    pub problems: Vec<String>,
}

/// Follows a [`Server`](crate::Server), for instance for a readiness probe.
#[derive(Debug, Clone)]
pub struct ServerMonitor(watch::Receiver<ServerStatus>);

impl ServerMonitor {
    pub(super) fn new(status: watch::Receiver<ServerStatus>) -> Self {
        Self(status)
    }

    /// The status now.
    pub fn status(&self) -> ServerStatus {
        self.0.borrow().clone()
    }

    /// Waits until the status has changed since the last call, which it never does once the server is gone. Safe to
    /// cancel.
    pub async fn changed(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}
