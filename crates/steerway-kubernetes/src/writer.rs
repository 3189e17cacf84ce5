//! What the elected replica writes to the cluster: status, Events and the Gateways' fleets.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::xxh3_64;

use super::api::{Access, Error};
use super::gateway::provision;
use super::lease::Election;
use super::object::Key;
use super::wishes::Wishes;
use super::{GatewaySettings, Reference};

/// After each write, so that thousands do not crowd the API server.
const PAUSE: Duration = Duration::from_millis(10);
/// Before the same write is made again: after a failure, or because someone has undone it.
const RETRY: Duration = Duration::from_secs(10);
/// Events expire after an hour, so that of a lasting fault is made again.
const REMINDER: Duration = Duration::from_secs(600);

/// Ends once it has been told to `stop`, and has released the Lease.
pub(super) async fn run(
    access: Access,
    lease: Reference,
    gateway: Option<GatewaySettings>,
    mut wishes: watch::Receiver<Arc<Wishes>>,
    stop: CancellationToken,
) {
    let mut election = Election::new(access.clone(), lease);
    let write_while_elected = async {
        // Where there is never anything to write, no permission for a Lease is needed.
        if wishes.changed().await.is_err() {
            return;
        }
        loop {
            election.won().await;
            tracing::info!("this replica is elected to write status and Events");
            let writer = Writer { access: &access, resting: HashMap::new(), failures: HashSet::new() };
            let fleets = provision::run(&access, gateway.as_ref(), wishes.clone());
            tokio::select! {
                never = fleets => match never {},
                () = election.lost() => tracing::info!("this replica no longer writes status and Events"),
                never = writer.run(&mut wishes) => match never {},
            }
        }
    };
    stop.run_until_cancelled(write_while_elected).await;
    election.release().await;
}

struct Writer<'a> {
    access: &'a Access,
    /// By the hash of a write, until when it is not made again.
    resting: HashMap<u64, Instant>,
    /// Those that have been logged since a round last had none.
    failures: HashSet<String>,
}

impl Writer<'_> {
    async fn run(mut self, wishes: &mut watch::Receiver<Arc<Wishes>>) -> Infallible {
        loop {
            let (current, began) = (wishes.borrow_and_update().clone(), Instant::now());
            self.resting.retain(|_, until| *until > began);
            // Newer wishes cut a long round short, since its writes may be outdated.
            let is_current = |wishes: &watch::Receiver<_>| {
                began.elapsed() < Duration::from_secs(1) || !wishes.has_changed().unwrap_or_default()
            };
            let mut all_went_well = true;
            for status in current.statuses.iter().take_while(|_| is_current(wishes)) {
                let write = status.send(self.access);
                let what = ("patch", format!("{}/status", status.resource.plural), &status.object);
                all_went_well &= self.attempt(xxh3_64(status.patch.as_bytes()), RETRY, what, write).await;
            }
            for fault in current.faults.iter().take_while(|_| is_current(wishes)) {
                let write = fault.write_event(self.access);
                all_went_well &= self
                    .attempt(fault.id(), REMINDER, ("create", "events".into(), &fault.object), write)
                    .await;
            }
            if all_went_well && began.elapsed() >= PAUSE {
                self.failures.clear();
            }
            if let Ok(Err(_)) = timeout(RETRY, wishes.changed()).await {
                return std::future::pending().await;
            }
        }
    }

    async fn attempt(
        &mut self,
        id: u64,
        rest: Duration,
        (verb, resource, object): (&str, String, &Key),
        write: impl Future<Output = Result<(), Error>>,
    ) -> bool {
        if self.resting.contains_key(&id) {
            return true;
        }
        // The object is gone or has changed, or the Event is there already.
        let failure = write.await.err().filter(|error| !error.has_code(404) && !error.has_code(409));
        self.resting.insert(id, Instant::now() + if failure.is_some() { RETRY } else { rest });
        if let Some(error) = &failure
            && self.failures.insert(format!("{resource} {}", object.namespace))
        {
            tracing::error!(%object, "{}", error.describe(verb, &resource, object.place()));
        }
        sleep(failure.as_ref().map_or(PAUSE, |error| PAUSE.max(error.retry_after()))).await;
        failure.is_none()
    }
}
