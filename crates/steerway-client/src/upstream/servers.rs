use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use steerway_net::{Candidate, ConnectError, DialTarget, Resolution};

use super::CallEnd;

/// Resolves the xDS servers, and is told the outcome of each attempt.
pub trait ServerDirectory: fmt::Debug + Send + Sync {
    fn resolve(&self) -> BoxFuture<'_, Resolution>;
    fn handle_failure(&self, server: &Candidate, failure: &ConnectError);
    /// The server accepted the connection, and ended the stream without a response.
    fn handle_refusal(&self, server: &Candidate, ending: &CallEnd);
    fn handle_success(&self, server: &Candidate);
}

/// The servers that a bootstrap lists.
#[derive(Debug)]
pub(crate) struct StaticServers {
    targets: Arc<[DialTarget]>,
    warned: AtomicBool,
}

impl StaticServers {
    pub(crate) fn new(targets: Arc<[DialTarget]>) -> Self {
        Self { targets, warned: false.into() }
    }
}

impl ServerDirectory for StaticServers {
    fn resolve(&self) -> BoxFuture<'_, Resolution> {
        Box::pin(Resolution::of(&self.targets))
    }

    /// While another server answers there is no outage, so this is the only warning of a bad certificate.
    fn handle_failure(&self, server: &Candidate, failure: &ConnectError) {
        if failure.is_misconfiguration() && !self.warned.swap(true, Ordering::Relaxed) {
            tracing::warn!(%server, cause = failure.cause, "an xDS server cannot be used; `steerway doctor` gives the fix");
        } else {
            tracing::debug!(%server, cause = failure.cause, "cannot connect to an xDS server");
        }
    }

    fn handle_refusal(&self, server: &Candidate, ending: &CallEnd) {
        tracing::info!(%server, cause = ending.cause, "the xDS stream ended with no answer");
    }

    fn handle_success(&self, _: &Candidate) {}
}
