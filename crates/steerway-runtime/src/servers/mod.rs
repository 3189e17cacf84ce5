//! Lists of xDS servers as users write them: the agent's servers, and a replica's peers.

mod command;
mod entry;
pub mod fix;
mod resolver;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use steerway_client::internal::{CallEnd, ServerDirectory};
use steerway_net::{Candidate, ConnectError, GRACEFUL_GOAWAY, PeerAddress, RUNTIME_SHUTDOWN, Resolution};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

pub use self::entry::ServerEntry;
pub use self::resolver::ServerResolver;
use self::resolver::merge;

/// Names are looked up, and commands run, no more often than this.
const MIN_REFRESH_INTERVAL: Duration = Duration::from_secs(1);
/// A slow lookup delays a failover no longer than this, if there is an earlier result to use.
const REFRESH_WAIT: Duration = Duration::from_millis(200);

#[derive(Debug)]
struct CachedResolution {
    resolved_at: Instant,
    resolution: Resolution,
}

/// Keeps an entry's last addresses while its lookup fails, and logs each server's error once.
#[derive(Debug)]
pub struct ServerList {
    /// What the log calls one server, such as "a peer".
    noun: &'static str,
    latest: watch::Receiver<Option<CachedResolution>>,
    refresh_requested: Arc<Notify>,
    /// The fix that was last logged for each server. It stands for the kind of error.
    logged_fixes: Mutex<HashMap<PeerAddress, &'static str>>,
    _task: AbortOnDropHandle<()>,
}

impl ServerList {
    pub fn new(noun: &'static str, entries: Vec<ServerEntry>, resolver: ServerResolver) -> Arc<Self> {
        let (sender, latest) = watch::channel(None);
        let refresh_requested = Arc::new(Notify::new());
        let task = AbortOnDropHandle::new(tokio::spawn(refresh(
            entries,
            resolver,
            refresh_requested.clone(),
            sender,
        )));
        Arc::new(Self { noun, latest, refresh_requested, logged_fixes: Mutex::default(), _task: task })
    }

    fn log_failure(&self, server: &Candidate, cause: &str, fix: &'static str) {
        if self.logged_fixes.lock().insert(server.address.clone(), fix) == Some(fix) {
            tracing::debug!(%server, cause, "{} still cannot be used", self.noun);
        } else {
            tracing::warn!(%server, cause, fix, "{} cannot be used", self.noun);
        }
    }
}

impl ServerDirectory for ServerList {
    fn resolve(&self) -> BoxFuture<'_, Resolution> {
        Box::pin(async {
            let mut latest = self.latest.clone();
            let age = latest.borrow_and_update().as_ref().map(|cached| cached.resolved_at.elapsed());
            if age.is_none_or(|age| age >= MIN_REFRESH_INTERVAL) {
                self.refresh_requested.notify_one();
                // The first lookup has its own timeouts.
                let waited =
                    timeout(if age.is_some() { REFRESH_WAIT } else { Duration::MAX }, latest.changed()).await;
                tracing::trace!(?waited, "waited for the list of servers to be resolved again");
            }
            let resolution =
                latest.borrow().as_ref().map(|cached| cached.resolution.clone()).unwrap_or_default();
            self.logged_fixes
                .lock()
                .retain(|address, _| resolution.candidates.iter().any(|listed| listed.address == *address));
            resolution
        })
    }

    fn handle_failure(&self, server: &Candidate, failure: &ConnectError) {
        self.log_failure(server, &failure.cause, fix::for_connect_error(failure));
    }

    fn handle_refusal(&self, server: &Candidate, ending: &CallEnd) {
        if ending.cause == GRACEFUL_GOAWAY {
            let cause = "it closed the connection with GOAWAY, as it does when it shuts down";
            self.log_failure(
                server,
                cause,
                "none if it is being stopped or replaced; otherwise look at its log",
            );
        } else if ending.cause != RUNTIME_SHUTDOWN {
            self.log_failure(server, &ending.cause, fix::for_status(ending.code));
        }
    }

    fn handle_success(&self, server: &Candidate) {
        if self.logged_fixes.lock().remove(&server.address).is_some() {
            tracing::info!(%server, "{} can be used again", self.noun);
        }
    }
}

async fn refresh(
    entries: Vec<ServerEntry>,
    resolver: ServerResolver,
    refresh_requested: Arc<Notify>,
    latest: watch::Sender<Option<CachedResolution>>,
) {
    let mut known = vec![Resolution::default(); entries.len()];
    loop {
        refresh_requested.notified().await;
        for (known, fresh) in
            known.iter_mut().zip(join_all(entries.iter().map(|entry| resolver.resolve(entry))).await)
        {
            for cause in fresh.causes.iter().filter(|cause| !known.causes.contains(cause)) {
                tracing::warn!(cause, "cannot find servers; those found earlier stay, if any");
            }
            known.causes = fresh.causes;
            if !fresh.candidates.is_empty() {
                known.candidates = fresh.candidates;
            }
        }
        latest.send_replace(Some(CachedResolution {
            resolved_at: Instant::now(),
            resolution: merge(known.iter().cloned()),
        }));
        tokio::time::sleep(MIN_REFRESH_INTERVAL).await;
    }
}
