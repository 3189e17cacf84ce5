//! Lists one kind, and then watches it. After an error the watch resumes; it relists on 410 or after an etcd restore.

mod registry;
mod requests;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use serde_json::value::RawValue;
use steerway_net::Backoff;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::task::AbortOnDropHandle;

pub(super) use self::registry::{Cluster, WatchId, WatchRegistry};
use self::requests::{IDLE_TIMEOUT, ListWatchRequests, WATCH_PERIOD, WatchEvent};
pub(super) use self::requests::{ListPage, WatchScope};
use super::api::{self, ApiClient, ApiError, ApiStatus};
use super::object::{ApiResource, Object, ObjectKey, ObjectKind, ObjectMeta};

/// The API server may send an error as a watch's first event, so a watch counts as healthy only after this long.
const HEALTHY_AFTER: Duration = Duration::from_millis(500);
/// The API server answers 429 while it fills its cache, as it does for a new CRD. That is an error only if it lasts.
const MAX_THROTTLED_RESPONSES: u32 = 4;
/// The first timeout of a list's page. It is longer than the API server's own default.
const INITIAL_LIST_TIMEOUT: Duration = Duration::from_secs(70);
const MAX_LIST_TIMEOUT: Duration = Duration::from_secs(600);
/// The length of a watch request that only has to show that no event is pending. The API takes whole seconds.
const SHORT_PERIOD: Duration = Duration::from_secs(1);

pub(super) enum WatchUpdate<T> {
    /// All objects in the scope.
    Listed(Vec<Decoded<T>>),
    Applied(Decoded<T>),
    Deleted(ObjectKey),
}

pub(super) struct Decoded<T> {
    pub(super) key: ObjectKey,
    pub(super) object: Result<Arc<Object<T>>, String>,
}

impl<T: ObjectKind> Decoded<T> {
    pub(super) fn new(meta: &ObjectMeta, json: &RawValue) -> Self {
        // serde's own text may quote a Secret.
        let cause = |error: serde_json::Error| {
            format!(
                "it cannot be decoded at byte {} of its JSON, so its last good state stays, if it had one",
                error.column()
            )
        };
        Self { key: meta.key(), object: Object::decode(meta, json).map(Arc::new).map_err(cause) }
    }
}

/// A list in progress. After an error it continues from its last page.
struct Listing<T> {
    objects: Vec<Decoded<T>>,
    next: String,
    /// The last resync that was requested before the list began.
    resync: u64,
}

/// A resync is complete once the watch has reached the version that the cluster had when it was requested.
struct PendingResync {
    number: u64,
    cluster_version: String,
}

/// The answer to a request for the cluster's version.
struct VersionProbe {
    cluster_version: String,
    /// Our resource version before the request.
    seen: String,
    /// The resync that the probe was made for.
    resync: Option<u64>,
}

pub(super) struct ListWatch<T: ObjectKind> {
    id: WatchId,
    registry: WatchRegistry,
    resource: ApiResource,
    scope: WatchScope,
    requests: ListWatchRequests,
    events: mpsc::Sender<(WatchId, WatchUpdate<T>)>,
    /// The resource version of the last event. `None` until a list is complete.
    version: Option<String>,
    listing: Option<Listing<T>>,
    list_timeout: Duration,
    synced: u64,
    resync: Option<PendingResync>,
    /// The probe runs beside the watch requests, so that a slow probe delays no event.
    probe: Option<AbortOnDropHandle<VersionProbe>>,
    backoff: Backoff,
    /// The number of 429 responses since the watch was last healthy.
    throttled_responses: u32,
    /// The API server may have been down, so etcd may have been restored. A watch would then wait for our version.
    was_interrupted: bool,
}

/// Whether one resource version is known to be before another.
fn is_before(a: &str, b: &str) -> Option<bool> {
    Some(a.parse::<u64>().ok()? < b.parse().ok()?)
}

/// The timeout for the next list after a failed one: it doubles if the failed request has used it up.
fn next_list_timeout(limit: Duration, began: Instant) -> Duration {
    if began.elapsed() >= limit { MAX_LIST_TIMEOUT.min(limit * 2) } else { limit }
}

impl<T: ObjectKind> ListWatch<T> {
    pub(super) fn new(
        api_client: &ApiClient,
        registry: &WatchRegistry,
        resource: ApiResource,
        scope: WatchScope,
        events: mpsc::Sender<(WatchId, WatchUpdate<T>)>,
    ) -> Self {
        let id = registry.next_id();
        registry.set_synced(id, 0);
        Self {
            id,
            registry: registry.clone(),
            resource,
            requests: ListWatchRequests::new(api_client.clone(), resource, &scope, T::FIELD_SELECTOR),
            scope,
            events,
            version: None,
            listing: None,
            list_timeout: INITIAL_LIST_TIMEOUT,
            synced: 0,
            resync: None,
            probe: None,
            backoff: Backoff::default(),
            throttled_responses: 0,
            was_interrupted: false,
        }
    }

    pub(super) fn id(&self) -> WatchId {
        self.id
    }

    pub(super) async fn run(mut self) {
        loop {
            if let Some(Ok(probe)) = OptionFuture::from(self.probe.take_if(|task| task.is_finished())).await {
                self.handle_probe(probe);
            }
            let (verb, outcome) = match self.version.clone() {
                None => ("list", self.list_page().await),
                Some(version) => ("watch", self.watch(&version).await),
            };
            if let Err(error) = outcome {
                self.handle_error(verb, &error);
                sleep(self.backoff.next_delay().max(error.retry_after())).await;
            }
        }
    }

    fn handle_error(&mut self, verb: &str, error: &ApiError) {
        let resource = self.resource.plural;
        if error.has_code(410) {
            tracing::debug!(resource, "a watch has fallen too far behind, so it lists again");
            self.version = None;
            self.listing = None;
        } else if error.has_code(429) && self.throttled_responses < MAX_THROTTLED_RESPONSES {
            self.throttled_responses += 1;
            tracing::debug!(resource, "the API server is busy");
        } else {
            self.was_interrupted |= !error.has_code(429);
            self.report(verb, error);
        }
    }

    fn report(&self, verb: &str, error: &ApiError) {
        let cause = error.describe(verb, self.resource.plural, self.scope.namespace.as_deref());
        self.registry.set_error(self.id, Some(cause));
    }

    async fn send(&self, event: WatchUpdate<T>) {
        if self.events.send((self.id, event)).await.is_err() {
            // The reflector is gone, and is aborting this task.
            std::future::pending().await
        }
    }

    fn complete_resync(&mut self, number: u64) {
        self.synced = self.synced.max(number);
        self.resync.take_if(|resync| resync.number <= number);
        self.registry.set_synced(self.id, self.synced);
    }

    async fn list_page(&mut self) -> Result<(), ApiError> {
        let resync = self.registry.reporter.requested_resync();
        let next = self.listing.as_ref().map(|listing| listing.next.clone()).unwrap_or_default();
        let requests = self.requests.clone();
        let limit = self.list_timeout;
        let began = Instant::now();
        let mut request = pin!(requests.page(T::PAGE_SIZE, &next, limit));
        let outcome = match timeout(IDLE_TIMEOUT, &mut request).await {
            Ok(outcome) => outcome,
            Err(_) => {
                self.report(
                    "list",
                    &ApiError::Other(format!("still waiting after {} s", IDLE_TIMEOUT.as_secs())),
                );
                request.await
            }
        };
        if outcome.is_err() {
            self.list_timeout = next_list_timeout(limit, began);
        }
        let json = outcome?;
        let ListPage { metadata, items } = api::decode(&json)?;
        let mut listing =
            self.listing.take().unwrap_or(Listing { objects: Vec::new(), next: String::new(), resync });
        let decode = |json| Some(Decoded::new(&self.metadata_of(json)?, json));
        listing.objects.extend(items.into_iter().flatten().filter_map(decode));
        listing.next = metadata.next;
        if listing.next.is_empty() {
            self.send(WatchUpdate::Listed(listing.objects)).await;
            self.version = Some(metadata.resource_version);
            self.was_interrupted = false;
            self.probe = None;
            self.complete_resync(listing.resync);
        } else {
            self.listing = Some(listing);
        }
        Ok(())
    }

    fn metadata_of(&self, json: &RawValue) -> Option<ObjectMeta> {
        let meta = ObjectMeta::of(json).ok();
        if meta.is_none() {
            tracing::warn!(kind = self.resource.kind, "an object is ignored: its metadata cannot be decoded");
        }
        meta
    }

    /// Asks for the cluster's version until it has an answer, if an interruption or a resync calls for that.
    fn start_probe(&mut self) {
        let requested = self.registry.reporter.requested_resync();
        let resync = (requested > self.synced && self.resync.is_none()).then_some(requested);
        if self.probe.is_some() || !(std::mem::take(&mut self.was_interrupted) || resync.is_some()) {
            return;
        }
        let requests = self.requests.clone();
        let seen = self.version.clone().unwrap_or_default();
        let resource = self.resource.plural;
        let mut backoff = Backoff::default();
        let mut limit = IDLE_TIMEOUT;
        self.probe = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                let began = Instant::now();
                let error = match requests.current_version(limit).await {
                    Ok(cluster_version) => return VersionProbe { cluster_version, seen, resync },
                    Err(error) => error,
                };
                limit = next_list_timeout(limit, began);
                let cause = error.describe("list", resource, None);
                match resync {
                    Some(_) => tracing::warn!("a resync is delayed: {cause}"),
                    None => tracing::debug!("the check for an etcd restore is delayed: {cause}"),
                }
                sleep(backoff.next_delay().max(error.retry_after())).await;
            }
        })));
    }

    fn handle_probe(&mut self, VersionProbe { cluster_version, seen, resync }: VersionProbe) {
        if is_before(&cluster_version, &seen) == Some(true) {
            tracing::info!(
                resource = self.resource.plural,
                "the resourceVersion went backwards, so a watch lists again"
            );
            self.version = None;
        }
        if let Some(number) = resync {
            self.resync = Some(PendingResync { number, cluster_version });
            self.check_resync();
        }
    }

    fn check_resync(&mut self) {
        if let Some((resync, version)) = self.resync.as_ref().zip(self.version.as_ref())
            && is_before(version, &resync.cluster_version) == Some(false)
        {
            self.complete_resync(resync.number);
        }
    }

    /// Runs one watch request. Its connection may be silently dead, so a resync that the events do not complete
    /// starts a new request.
    async fn watch(&mut self, version: &str) -> Result<(), ApiError> {
        self.start_probe();
        let period = if self.resync.is_some() { SHORT_PERIOD } else { WATCH_PERIOD };
        let began = Instant::now();
        let mut lines = self.requests.watch(version, period).await?;
        let reporter = self.registry.reporter.clone();
        let healthy_at = Instant::now() + HEALTHY_AFTER;
        let mut is_healthy = false;
        let mut has_changes = false;
        loop {
            tokio::select! {
                line = lines.line() => match line? {
                    Some(line) => has_changes |= self.handle(api::decode(&line)?).await?,
                    None => break,
                },
                () = sleep_until(healthy_at), if !is_healthy => {
                    is_healthy = true;
                    self.handle_healthy();
                }
                () = reporter.resync_requested_after(self.synced), if self.probe.is_none() && self.resync.is_none() => {
                    self.start_probe();
                }
                Some(probe) = OptionFuture::from(self.probe.as_mut()) => {
                    self.probe = None;
                    let probe = probe.map_err(ApiError::from_cause)?;
                    let is_for_a_resync = probe.resync.is_some();
                    self.handle_probe(probe);
                    if self.version.is_none() || (is_for_a_resync && self.resync.is_some()) {
                        return Ok(());
                    }
                    self.start_probe();
                }
            }
        }
        let was_cut_short = began.elapsed() < period;
        self.was_interrupted |= was_cut_short;
        // The API server sends what we lack at once, so a whole period without a change proves that there is none.
        if !has_changes
            && !was_cut_short
            && let Some(resync) = &self.resync
        {
            self.complete_resync(resync.number);
        }
        if !is_healthy {
            sleep(self.backoff.next_delay()).await;
        }
        Ok(())
    }

    fn handle_healthy(&mut self) {
        self.backoff = Backoff::default();
        self.throttled_responses = 0;
        self.registry.set_error(self.id, None);
        // A probe that began during the outage may be dead, and have a long timeout by now.
        if self.was_interrupted {
            self.probe = None;
            self.start_probe();
        }
    }

    /// Returns whether the event changes an object.
    async fn handle(&mut self, WatchEvent { kind, object }: WatchEvent<'_>) -> Result<bool, ApiError> {
        if kind == "ERROR" {
            return Err(api::decode::<ApiStatus>(object.get().as_bytes())?.into());
        }
        let Some(meta) = self.metadata_of(object) else { return Ok(false) };
        let event = match kind {
            "ADDED" | "MODIFIED" => Some(WatchUpdate::Applied(Decoded::new(&meta, object))),
            "DELETED" => Some(WatchUpdate::Deleted(meta.key())),
            _ => None,
        };
        let is_change = event.is_some();
        if let Some(event) = event {
            self.send(event).await;
        }
        self.version = Some(meta.resource_version);
        self.check_resync();
        Ok(is_change)
    }
}

impl<T: ObjectKind> Drop for ListWatch<T> {
    fn drop(&mut self) {
        self.registry.remove(self.id);
    }
}
