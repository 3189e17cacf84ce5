//! Lists of xDS servers as users write them: the agent's servers, and a replica's peers.

mod entry;
mod lookup;
pub mod mend;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use steerway_client::internal::{CallEnd, ServerDirectory};
use steerway_net::{Candidate, ConnectError, PeerAddress, Resolution};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

pub use self::entry::Entry;
pub use self::lookup::{Lookup, joined};

/// Names are looked up, and commands run, no more often than this.
const FRESH: Duration = Duration::from_secs(1);
/// A slow lookup holds up a failover no longer than this, if there is an earlier answer to go by.
const REFRESH_WAIT: Duration = Duration::from_millis(200);

type Latest = Option<(Instant, Resolution)>;

/// It keeps an entry's last addresses while its lookup fails, and logs each server's trouble once.
#[derive(Debug)]
pub struct ServerList {
    /// What the log calls one of them.
    noun: &'static str,
    latest: watch::Receiver<Latest>,
    wanted: Arc<Notify>,
    /// The mend that was last logged for each, which stands for the kind of trouble.
    troubles: Mutex<HashMap<PeerAddress, &'static str>>,
    _task: AbortOnDropHandle<()>,
}

impl ServerList {
    pub fn new(noun: &'static str, entries: Vec<Entry>, lookup: Lookup) -> Arc<Self> {
        let ((sender, latest), wanted) = (watch::channel(None), Arc::new(Notify::new()));
        let task = AbortOnDropHandle::new(tokio::spawn(refresh(entries, lookup, wanted.clone(), sender)));
        Arc::new(Self { noun, latest, wanted, troubles: Mutex::default(), _task: task })
    }

    fn complain(&self, server: &Candidate, cause: &str, mend: &'static str) {
        if self.troubles.lock().insert(server.address.clone(), mend) == Some(mend) {
            tracing::debug!(%server, cause, "{} still cannot be used", self.noun);
        } else {
            tracing::warn!(%server, cause, mend, "{} cannot be used", self.noun);
        }
    }
}

impl ServerDirectory for ServerList {
    fn resolve(&self) -> BoxFuture<'_, Resolution> {
        Box::pin(async {
            let mut latest = self.latest.clone();
            let age = latest.borrow_and_update().as_ref().map(|(when, _)| when.elapsed());
            if age.is_none_or(|age| age >= FRESH) {
                self.wanted.notify_one();
                // A first lookup has its own bounds.
                let waited =
                    timeout(if age.is_some() { REFRESH_WAIT } else { Duration::MAX }, latest.changed()).await;
                tracing::trace!(?waited, "the list of servers was asked for anew");
            }
            let resolution =
                latest.borrow().as_ref().map(|(_, resolution)| resolution.clone()).unwrap_or_default();
            self.troubles
                .lock()
                .retain(|address, _| resolution.candidates.iter().any(|listed| listed.address == *address));
            resolution
        })
    }

    fn handle_failure(&self, server: &Candidate, failure: &ConnectError) {
        self.complain(server, &failure.cause, mend::for_failure(failure));
    }

    fn handle_refusal(&self, server: &Candidate, ending: &CallEnd) {
        self.complain(server, &ending.cause, mend::for_status(ending.code));
    }

    fn handle_success(&self, server: &Candidate) {
        if self.troubles.lock().remove(&server.address).is_some() {
            tracing::info!(%server, "{} can be used again", self.noun);
        }
    }
}

async fn refresh(entries: Vec<Entry>, lookup: Lookup, wanted: Arc<Notify>, latest: watch::Sender<Latest>) {
    let mut known = vec![Resolution::default(); entries.len()];
    loop {
        wanted.notified().await;
        for (known, fresh) in
            known.iter_mut().zip(join_all(entries.iter().map(|entry| lookup.resolve(entry))).await)
        {
            for cause in fresh.causes.iter().filter(|cause| !known.causes.contains(cause)) {
                tracing::warn!(cause, "cannot find servers; those found earlier stay, if any");
            }
            known.causes = fresh.causes;
            if !fresh.candidates.is_empty() {
                known.candidates = fresh.candidates;
            }
        }
        latest.send_replace(Some((Instant::now(), joined(known.iter().cloned()))));
        tokio::time::sleep(FRESH).await;
    }
}
