//! Lists one kind, and then watches it. After an error the watch resumes, unless its history is gone.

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

/// The answer to a request for the cluster's version.
struct Probe {
    cluster_version: String,
    /// The version that we had before we asked.
    seen: String,
    /// The resync that it was made for.
    resync: Option<u64>,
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
    /// It runs beside the watch requests, so that a slow one holds up no event.
    probe: Option<AbortOnDropHandle<Probe>>,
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
            probe: None,
            backoff: Backoff::default(),
            busy_answers: 0,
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
        let resync = self.watchers.reporter.requested_resync();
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
            (self.version, self.was_interrupted, self.probe) = (Some(metadata.resource_version), false, None);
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

    /// Asks for the cluster's version until it has an answer, if an interruption or a resync calls for that.
    fn start_probe(&mut self) {
        let asked = self.watchers.reporter.requested_resync();
        let resync = (asked > self.synced && self.resync.is_none()).then_some(asked);
        if self.probe.is_some() || !(std::mem::take(&mut self.was_interrupted) || resync.is_some()) {
            return;
        }
        let (requests, seen) = (self.requests.clone(), self.version.clone().unwrap_or_default());
        let (resource, mut backoff, mut limit) = (self.resource.plural, Backoff::default(), SILENCE);
        self.probe = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                let began = Instant::now();
                let error = match requests.current_version(limit).await {
                    Ok(cluster_version) => return Probe { cluster_version, seen, resync },
                    Err(error) => error,
                };
                if began.elapsed() >= limit {
                    limit = LIST_TIMEOUT.1.min(limit * 2);
                }
                let cause = error.describe("list", resource, None);
                match resync {
                    Some(_) => tracing::warn!("a resync waits: {cause}"),
                    None => tracing::debug!("the check for a restore of etcd waits: {cause}"),
                }
                sleep(backoff.next_delay().max(error.retry_after())).await;
            }
        })));
    }

    fn handle_probe(&mut self, Probe { cluster_version, seen, resync }: Probe) {
        if is_before(&cluster_version, &seen) == Some(true) {
            tracing::info!(resource = self.resource.plural, "etcd has gone back, so a watch lists again");
            self.version = None;
        }
        if let Some(number) = resync {
            self.resync = Some(Resync { number, cluster_version });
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

    /// One request. It may be dead without a sign, so a resync that events do not complete takes a new one.
    async fn watch(&mut self, version: &str) -> Result<(), Error> {
        self.start_probe();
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
                    // A probe from within the outage may be dead, and have a long limit by now.
                    if self.was_interrupted {
                        self.probe = None;
                        self.start_probe();
                    }
                }
                () = reporter.resync_requested_after(self.synced), if self.probe.is_none() && self.resync.is_none() => {
                    self.start_probe();
                }
                Some(probe) = OptionFuture::from(self.probe.as_mut()) => {
                    self.probe = None;
                    let probe = probe.map_err(Error::of)?;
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
        if let Some(resync) = self.resync.as_ref().filter(|_| !has_changes && !was_cut_short) {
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
