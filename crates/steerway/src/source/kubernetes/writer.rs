//! What the elected replica writes to the cluster: status, Events and the Gateways' fleets.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use xxhash_rust::xxh3::xxh3_64;

use super::api::{self, Access};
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

pub(super) async fn run(
    access: Access,
    lease: Reference,
    gateway: Option<GatewaySettings>,
    mut wishes: watch::Receiver<Arc<Wishes>>,
) {
    // Where there is never anything to write, no permission for a Lease is needed.
    if wishes.changed().await.is_err() {
        return;
    }
    let mut election = Election::new(access.clone(), lease);
    loop {
        election.won().await;
        tracing::info!("this replica is elected to write status and Events");
        let writer =
            Writer { access: &access, client: None, resting: HashMap::new(), failures: HashSet::new() };
        let fleets = provision::run(&access, gateway.as_ref(), wishes.clone());
        tokio::select! {
            never = fleets => match never {},
            () = election.lost() => tracing::info!("this replica no longer writes status and Events"),
            never = writer.run(&mut wishes) => match never {},
        }
    }
}

struct Writer<'a> {
    access: &'a Access,
    client: Option<Client>,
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
                let write = async |client| status.send(client).await;
                let what = ("patch", format!("{}/status", status.resource.plural), &status.object);
                all_went_well &= self.attempt(xxh3_64(status.patch.as_bytes()), RETRY, what, write).await;
            }
            for fault in current.faults.iter().take_while(|_| is_current(wishes)) {
                let write = async |client| fault.write_event(client).await;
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
        write: impl AsyncFnOnce(Client) -> kube::Result<()>,
    ) -> bool {
        if self.resting.contains_key(&id) {
            return true;
        }
        let outcome = match self.client.take().map_or_else(|| self.access.client(), Ok) {
            Ok(client) => write(self.client.insert(client).clone()).await,
            Err(error) => Err(error),
        };
        // The object is gone or has changed, or the Event is there already.
        let failure = outcome.err().filter(|error| !api::has_code(error, 404) && !api::has_code(error, 409));
        self.resting.insert(id, Instant::now() + if failure.is_some() { RETRY } else { rest });
        if let Some(error) = &failure {
            self.client.take_if(|_| !matches!(error, kube::Error::Api(_)));
            if self.failures.insert(format!("{resource} {}", object.namespace)) {
                tracing::error!(%object, "{}", api::describe(verb, &resource, object.place(), error));
            }
        }
        sleep(PAUSE).await;
        failure.is_none()
    }
}
