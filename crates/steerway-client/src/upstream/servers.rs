use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use steerway_net::{Candidate, ConnectError, DialTarget, Resolution};

use super::Ending;

/// Knows where the servers are, and hears how each one does.
pub trait Servers: fmt::Debug + Send + Sync {
    fn resolve(&self) -> BoxFuture<'_, Resolution>;
    fn handle_failure(&self, server: &Candidate, failure: &ConnectError);
    /// It took the connection, and ended the stream without an answer.
    fn handle_refusal(&self, server: &Candidate, ending: &Ending);
    fn handle_success(&self, server: &Candidate);
}

/// Those of a bootstrap.
#[derive(Debug)]
pub(crate) struct Listed {
    targets: Arc<[DialTarget]>,
    warned: AtomicBool,
}

impl Listed {
    pub(crate) fn new(targets: Arc<[DialTarget]>) -> Self {
        Self { targets, warned: false.into() }
    }
}

impl Servers for Listed {
    fn resolve(&self) -> BoxFuture<'_, Resolution> {
        Box::pin(Resolution::of(&self.targets))
    }

    /// While another server answers there is no outage, so this is the only word of a bad certificate.
    fn handle_failure(&self, server: &Candidate, failure: &ConnectError) {
        if failure.is_misconfiguration() && !self.warned.swap(true, Ordering::Relaxed) {
            tracing::warn!(%server, cause = failure.cause, "an xDS server cannot be used; `steerway doctor` gives the mend");
        } else {
            tracing::debug!(%server, cause = failure.cause, "cannot connect to an xDS server");
        }
    }

    fn handle_refusal(&self, server: &Candidate, ending: &Ending) {
        tracing::info!(%server, cause = ending.cause, "the xDS stream ended with no answer");
    }

    fn handle_success(&self, _: &Candidate) {}
}
