//! Lists one kind, and then watches it. After an error the watch resumes, unless its history is gone.

mod registry;
mod requests;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, OptionFuture};
use serde_json::value::RawValue;
use steerway_client::internal::Backoff;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until, timeout};

pub(super) use self::registry::{WatchId, Watchers};
pub(super) use self::requests::Scope;
use self::requests::{Page, Requests, SILENCE, WATCH_PERIOD, WatchEvent};
use super::api::{self, Error, Status};
use super::object::{Key, Kind, Meta, Object, Resource};

/// The API server may send its error as a watch's first event, so one works only once it has held this long.
const PROVEN: Duration = Duration::from_millis(500);
/// The API server answers 429 while it fills its cache, as it does for a new CRD. That is an error only if it lasts.
const BUSY_ANSWERS: u32 = 4;
/// For a page of a list: at first, which is past the API server's own default, and at most, after doubling.
const LIST_TIMEOUT: (Duration, Duration) = (Duration::from_secs(70), Duration::from_secs(600));
/// Of a watch that is to show that no event is pending. The API takes whole seconds.
const SHORT_PERIOD: Duration = Duration::from_secs(1);

pub(super) enum Event<T> {
    /// All that is in the scope.
    Listed(Vec<Decoded<T>>),
    Applied(Decoded<T>),
    Deleted(Key),
}

pub(super) struct Decoded<T> {
    pub(super) key: Key,
    pub(super) object: Result<Arc<Object<T>>, String>,
}

impl<T: Kind> Decoded<T> {
    fn new(meta: &Meta, json: &RawValue) -> Self {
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

/// A list that is under way. It goes on from its last page after an error.
struct Listing<T> {
    objects: Vec<Decoded<T>>,
    next: String,
    /// The last resync that was asked for before it began.
    resync: u64,
}

/// A resync is complete once the watch has all that the cluster had when it was asked for.
struct Resync {
    number: u64,
    cluster_version: String,
}

pub(super) struct Watch<T: Kind> {
    id: WatchId,
    watchers: Watchers,
    resource: Resource,
    scope: Scope,
    requests: Requests,
    events: mpsc::Sender<(WatchId, Event<T>)>,
    /// Of the last event. `None` until a list is complete.
    version: Option<String>,
    listing: Option<Listing<T>>,
    list_timeout: Duration,
    synced: u64,
    resync: Option<Resync>,
    backoff: Backoff,
    /// The answers 429 since the watch last worked.
    busy_answers: u32,
    /// The API server may have been away, so etcd may have been restored. A watch would then wait for our version.
    was_interrupted: bool,
}

/// Whether one resource version is known to be before another.
fn is_before(a: &str, b: &str) -> Option<bool> {
    Some(a.parse::<u64>().ok()? < b.parse().ok()?)
}

impl<T: Kind> Watch<T> {
    pub(super) fn new(
        watchers: &Watchers,
        resource: Resource,
        scope: Scope,
        events: mpsc::Sender<(WatchId, Event<T>)>,
    ) -> Self {
        let id = watchers.next_id();
        watchers.set_synced(id, 0);
        Self {
            id,
            watchers: watchers.clone(),
            resource,
            requests: Requests::new(watchers.access.clone(), resource, &scope, T::FIELDS),
            scope,
            events,
            version: None,
            listing: None,
            list_timeout: LIST_TIMEOUT.0,
            synced: 0,
            resync: None,
            backoff: Backoff::default(),
            busy_answers: 0,
            was_interrupted: false,
        }
    }

    pub(super) fn id(&self) -> WatchId {
        self.id
    }

    pub(super) async fn run(mut self) {
        // It outlives each watch request, so that a slow one still ends.
        let mut probe = None;
        loop {
            let (verb, outcome) = match self.version.clone() {
                None => ("list", self.list_page().await),
                Some(version) if self.was_interrupted => ("list", self.check_for_restore(&version).await),
                Some(version) => ("watch", self.watch(&version, &mut probe).await),
            };
            if let Err(error) = outcome {
                self.handle_error(verb, &error);
                sleep(self.backoff.next_delay().max(error.retry_after())).await;
            }
        }
    }

    fn handle_error(&mut self, verb: &str, error: &Error) {
        let resource = self.resource.plural;
        if error.has_code(410) {
            tracing::debug!(resource, "a watch has fallen too far behind, so it lists again");
            (self.version, self.listing) = (None, None);
        } else if error.has_code(429) && self.busy_answers < BUSY_ANSWERS {
            self.busy_answers += 1;
            tracing::debug!(resource, "the API server is busy");
        } else {
            self.was_interrupted |= !error.has_code(429);
            self.report(verb, error);
        }
    }

    fn report(&self, verb: &str, error: &Error) {
        let cause = error.describe(verb, self.resource.plural, self.scope.namespace.as_deref());
        self.watchers.set_error(self.id, Some(cause));
    }

    async fn send(&self, event: Event<T>) {
        if self.events.send((self.id, event)).await.is_err() {
            // The mirror is gone, and is aborting this task.
            std::future::pending().await
        }
    }

    fn complete_resync(&mut self, number: u64) {
        self.synced = self.synced.max(number);
        self.resync.take_if(|resync| resync.number <= number);
        self.watchers.set_synced(self.id, self.synced);
    }

    async fn list_page(&mut self) -> Result<(), Error> {
        let resync = self.watchers.reporter.asked();
        let next = self.listing.as_ref().map(|listing| listing.next.clone()).unwrap_or_default();
        let (requests, limit, began) = (self.requests.clone(), self.list_timeout, Instant::now());
        let mut request = pin!(requests.page(T::PAGE_SIZE, &next, limit));
        let outcome = match timeout(SILENCE, &mut request).await {
            Ok(outcome) => outcome,
            Err(_) => {
                self.report("list", &Error::Other(format!("still waiting after {} s", SILENCE.as_secs())));
                request.await
            }
        };
        if outcome.is_err() && began.elapsed() >= limit {
            self.list_timeout = LIST_TIMEOUT.1.min(limit * 2);
        }
        let json = outcome?;
        let Page { metadata, items } = api::decode(&json)?;
        let mut listing =
            self.listing.take().unwrap_or(Listing { objects: Vec::new(), next: String::new(), resync });
        let decode = |json| Some(Decoded::new(&self.metadata_of(json)?, json));
        listing.objects.extend(items.into_iter().flatten().filter_map(decode));
        listing.next = metadata.next;
        if listing.next.is_empty() {
            self.send(Event::Listed(listing.objects)).await;
            (self.version, self.was_interrupted) = (Some(metadata.resource_version), false);
            self.complete_resync(listing.resync);
        } else {
            self.listing = Some(listing);
        }
        Ok(())
    }

    fn metadata_of(&self, json: &RawValue) -> Option<Meta> {
        let meta = Meta::of(json).ok();
        if meta.is_none() {
            tracing::warn!(kind = self.resource.kind, "an object is ignored: its metadata cannot be decoded");
        }
        meta
    }

    async fn check_for_restore(&mut self, version: &str) -> Result<(), Error> {
        let cluster_version = self.requests.current_version().await?;
        self.was_interrupted = false;
        self.list_if_restored(&cluster_version, version);
        Ok(())
    }

    /// `seen` is a version that we had before the cluster gave its own.
    fn list_if_restored(&mut self, cluster_version: &str, seen: &str) {
        if is_before(cluster_version, seen) == Some(true) {
            tracing::info!(resource = self.resource.plural, "etcd has gone back, so a watch lists again");
            self.version = None;
        }
    }

    /// Asks for the cluster's version, until it has an answer. Also returns the version that we had by then.
    fn probe(&self, number: u64) -> BoxFuture<'static, (Resync, String)> {
        let (requests, seen) = (self.requests.clone(), self.version.clone().unwrap_or_default());
        let (resource, mut backoff) = (self.resource.plural, Backoff::default());
        Box::pin(async move {
            loop {
                match requests.current_version().await {
                    Ok(cluster_version) => return (Resync { number, cluster_version }, seen),
                    Err(error) => {
                        tracing::warn!("a resync waits: {}", error.describe("list", resource, None));
                        sleep(backoff.next_delay().max(error.retry_after())).await;
                    }
                }
            }
        })
    }

    fn check_resync(&mut self) {
        if let Some((resync, version)) = self.resync.as_ref().zip(self.version.as_ref())
            && is_before(version, &resync.cluster_version) == Some(false)
        {
            self.complete_resync(resync.number);
        }
    }

    /// One request. It may be dead without a sign, so a resync that events do not complete takes a new one.
    async fn watch(
        &mut self,
        version: &str,
        probe: &mut Option<BoxFuture<'static, (Resync, String)>>,
    ) -> Result<(), Error> {
        let period = if self.resync.is_some() { SHORT_PERIOD } else { WATCH_PERIOD };
        let began = Instant::now();
        let mut lines = self.requests.watch(version, period).await?;
        let (reporter, proven_at) = (self.watchers.reporter.clone(), Instant::now() + PROVEN);
        let (mut is_proven, mut has_changes) = (false, false);
        loop {
            tokio::select! {
                line = lines.line() => match line? {
                    Some(line) => has_changes |= self.handle(api::decode(&line)?).await?,
                    None => break,
                },
                () = sleep_until(proven_at), if !is_proven => {
                    is_proven = true;
                    (self.backoff, self.busy_answers) = Default::default();
                    self.watchers.set_error(self.id, None);
                }
                () = reporter.asked_after(self.synced), if probe.is_none() && self.resync.is_none() => {
                    *probe = Some(self.probe(reporter.asked()));
                }
                Some((resync, seen)) = OptionFuture::from(probe.as_mut()) => {
                    *probe = None;
                    self.list_if_restored(&resync.cluster_version, &seen);
                    self.resync = Some(resync);
                    self.check_resync();
                    if self.resync.is_some() {
                        return Ok(());
                    }
                }
            }
        }
        self.was_interrupted = began.elapsed() < period;
        // The API server sends what we lack at once, so a whole period without a change proves that there is none.
        if let Some(resync) = self.resync.as_ref().filter(|_| !has_changes && !self.was_interrupted) {
            self.complete_resync(resync.number);
        }
        if !is_proven {
            sleep(self.backoff.next_delay()).await;
        }
        Ok(())
    }

    /// Returns whether it is a change of an object.
    async fn handle(&mut self, WatchEvent { kind, object }: WatchEvent<'_>) -> Result<bool, Error> {
        if kind == "ERROR" {
            return Err(api::decode::<Status>(object.get().as_bytes())?.into());
        }
        let Some(meta) = self.metadata_of(object) else { return Ok(false) };
        let event = match kind {
            "ADDED" | "MODIFIED" => Some(Event::Applied(Decoded::new(&meta, object))),
            "DELETED" => Some(Event::Deleted(meta.key())),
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

impl<T: Kind> Drop for Watch<T> {
    fn drop(&mut self) {
        self.watchers.remove(self.id);
    }
}
