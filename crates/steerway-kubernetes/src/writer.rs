//! The leader's writes to the cluster: status, Events and the Gateways' data planes.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::xxh3_64;

use super::api::{ApiClient, ApiError};
use super::gateway::provision;
use super::lease::LeaderElection;
use super::object::ObjectKey;
use super::object_name::ObjectName;
use super::pending_writes::{PendingWrites, wait_for_change};
use super::settings::GatewaySettings;

/// The pause after each write, so that thousands do not overload the API server.
const PAUSE: Duration = Duration::from_millis(10);
/// The delay before a write is repeated: after a failure, or because someone has undone it.
const RETRY_DELAY: Duration = Duration::from_secs(10);
/// Events expire after an hour, so the Event of a lasting warning is created again at this interval.
const EVENT_REFRESH: Duration = Duration::from_secs(600);

/// Runs until `stop`, and then releases the Lease.
pub(super) async fn run(
    api_client: ApiClient,
    lease: ObjectName,
    gateway: Option<GatewaySettings>,
    mut pending_writes: watch::Receiver<Arc<PendingWrites>>,
    stop: CancellationToken,
) {
    let mut election = LeaderElection::new(api_client.clone(), lease);
    let write_while_elected = async {
        // Where there is never anything to write, no permission for a Lease is needed.
        if pending_writes.changed().await.is_err() {
            return;
        }
        loop {
            election.won().await;
            tracing::info!("this replica is elected to write status and Events");
            let writer =
                Writer { api_client: &api_client, cooldowns: HashMap::new(), failures: HashSet::new() };
            let data_planes = provision::run(&api_client, gateway.as_ref(), pending_writes.clone());
            tokio::select! {
                never = data_planes => match never {},
                () = election.lost() => tracing::info!("this replica no longer writes status and Events"),
                never = writer.run(&mut pending_writes) => match never {},
            }
        }
    };
    stop.run_until_cancelled(write_while_elected).await;
    election.release().await;
}

struct Writer<'a> {
    api_client: &'a ApiClient,
    /// For the hash of each recent write, the time before which it is not repeated.
    cooldowns: HashMap<u64, Instant>,
    /// The failures that have been logged since the last pass without one.
    failures: HashSet<String>,
}

/// What the writer needs in order to pace a write and to report its failure.
struct WriteInfo<'a> {
    hash: u64,
    /// How long after a success the same write is not repeated.
    cooldown: Duration,
    verb: &'static str,
    resource: String,
    object: &'a ObjectKey,
}

impl Writer<'_> {
    async fn run(mut self, pending_writes: &mut watch::Receiver<Arc<PendingWrites>>) -> Infallible {
        // Thousands of warnings may last, and a status write must not cost a pass over them.
        let mut passed_warnings = Arc::default();
        let mut next_warning_pass = Instant::now();
        loop {
            let current = pending_writes.borrow_and_update().clone();
            let began = Instant::now();
            self.cooldowns.retain(|_, until| *until > began);
            // Newer writes cut a long pass short, since the rest of it may be outdated.
            let is_current = |pending_writes: &watch::Receiver<_>| {
                began.elapsed() < Duration::from_secs(1) || !pending_writes.has_changed().unwrap_or_default()
            };
            let mut all_succeeded = true;
            for status in current.statuses.iter().take_while(|_| is_current(pending_writes)) {
                let info = WriteInfo {
                    hash: xxh3_64(status.patch.as_bytes()),
                    cooldown: RETRY_DELAY,
                    verb: "patch",
                    resource: format!("{}/status", status.resource.plural),
                    object: &status.object,
                };
                all_succeeded &= self.attempt(info, status.send(self.api_client)).await;
            }
            let is_due = began >= next_warning_pass || !Arc::ptr_eq(&passed_warnings, &current.warnings);
            let due_warnings = is_due.then_some(&*current.warnings).into_iter().flatten();
            for warning in due_warnings.take_while(|_| is_current(pending_writes)) {
                let info = WriteInfo {
                    hash: warning.id(),
                    cooldown: EVENT_REFRESH,
                    verb: "create",
                    resource: "events".into(),
                    object: &warning.object,
                };
                all_succeeded &= self.attempt(info, warning.write_event(self.api_client)).await;
            }
            if is_due && is_current(pending_writes) {
                passed_warnings = current.warnings.clone();
                next_warning_pass = began + RETRY_DELAY;
            }
            if all_succeeded && began.elapsed() >= PAUSE {
                self.failures.clear();
            }
            wait_for_change(pending_writes, RETRY_DELAY).await;
        }
    }

    /// Returns false if the write has failed.
    async fn attempt(
        &mut self,
        info: WriteInfo<'_>,
        write: impl Future<Output = Result<(), ApiError>>,
    ) -> bool {
        let WriteInfo { hash, cooldown, verb, resource, object } = info;
        if self.cooldowns.contains_key(&hash) {
            return true;
        }
        // 404 and 409 mean that the object is gone or has changed, or that the Event exists already.
        let failure = write.await.err().filter(|error| !error.has_code(404) && !error.has_code(409));
        self.cooldowns.insert(hash, Instant::now() + if failure.is_some() { RETRY_DELAY } else { cooldown });
        if let Some(error) = &failure
            && self.failures.insert(format!("{resource} {}", object.namespace))
        {
            tracing::error!(%object, "{}", error.describe(verb, &resource, object.namespace()));
        }
        sleep(failure.as_ref().map_or(PAUSE, |error| PAUSE.max(error.retry_after()))).await;
        failure.is_none()
    }
}
