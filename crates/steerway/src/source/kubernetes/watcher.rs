//! Keeps one watch going. After any failure it lists again, which also gets past a restored etcd.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use kube::runtime::watcher::{self, Event};
use parking_lot::Mutex;
use steerway_client::internal::Backoff;
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep, sleep_until};

use super::api::{self, Access};
use super::object::{Kind, Object};
use crate::source::Reporter;

/// A list may be allowed where a watch is not, so the trouble is over only once the watch has held this long.
const PROVEN: Duration = Duration::from_millis(500);
/// The API server answers 429 while it fills its cache, as it does for a new CRD. That is trouble only if it lasts.
const BUSY_ANSWERS: u32 = 4;

/// What a watch reads.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) namespace: Option<String>,
    pub(super) name: Option<String>,
}

enum Ending {
    /// With the verb.
    Failed(&'static str, kube::Error),
    /// A watch may be dead without a sign, so only a list proves that nothing was missed.
    Reread,
}

#[derive(Clone)]
pub(super) struct Watchers {
    pub(super) access: Access,
    pub(super) reporter: Reporter,
    /// For each watch, the last reading anew that was asked for before its last list.
    lists: Arc<(Mutex<BTreeMap<String, u64>>, Notify)>,
    /// The last cause of each watch that fails.
    failing: Arc<Mutex<BTreeMap<String, String>>>,
}

impl Watchers {
    pub(super) fn new(access: Access, reporter: Reporter) -> Self {
        Self { access, reporter, lists: Arc::default(), failing: Arc::default() }
    }

    /// The last reading anew for which every watch has listed.
    pub(super) fn listed(&self) -> u64 {
        self.lists.0.lock().values().copied().min().unwrap_or_default()
    }

    pub(super) async fn next_list(&self) {
        self.lists.1.notified().await;
    }

    /// Ends with the receiver. Each event goes with `part`.
    pub(super) async fn run<T: Kind>(
        self,
        scope: Scope,
        part: usize,
        events: mpsc::Sender<(usize, Event<Object<T>>)>,
    ) {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let id = format!("{} {}", T::resource().plural, STARTED.fetch_add(1, Ordering::Relaxed));
        self.lists.0.lock().entry(id.clone()).or_default();
        tokio::select! {
            () = events.closed() => {}
            () = self.repeat((&id, &scope), part, &events) => {}
        }
        self.lists.0.lock().remove(&id);
        self.lists.1.notify_one();
        self.note(&id, None);
    }

    async fn repeat<T: Kind>(
        &self,
        (id, scope): (&str, &Scope),
        part: usize,
        events: &mpsc::Sender<(usize, Event<Object<T>>)>,
    ) {
        let (resource, mut backoff, mut busy) = (T::resource().plural, Backoff::default(), 0);
        loop {
            let on_proven = || {
                (backoff, busy) = Default::default();
                self.note(id, None);
            };
            let (verb, error) = match self.follow((id, scope), part, events, on_proven).await {
                Some(Ending::Failed(verb, error)) => (verb, error),
                Some(Ending::Reread) => continue,
                None => return,
            };
            if api::has_code(&error, 410) {
                tracing::debug!(resource, "a watch has fallen too far behind, so it lists again");
            } else if api::has_code(&error, 429) && busy < BUSY_ANSWERS {
                busy += 1;
                tracing::debug!(resource, "the API server is busy");
            } else {
                self.note(id, Some(api::describe(verb, &resource, scope.namespace.as_deref(), &error)));
            }
            sleep(backoff.next_delay()).await;
        }
    }

    async fn follow<T: Kind>(
        &self,
        (id, scope): (&str, &Scope),
        part: usize,
        events: &mpsc::Sender<(usize, Event<Object<T>>)>,
        mut on_proven: impl FnMut(),
    ) -> Option<Ending> {
        let client = match self.access.client() {
            Ok(client) => client,
            Err(error) => return Some(Ending::Failed("list", error)),
        };
        let by_name = scope.name.as_ref().map(|name| format!("metadata.name={name}"));
        let config =
            watcher::Config { field_selector: by_name.or(T::FIELDS.map(Into::into)), ..Default::default() };
        let mut stream =
            watcher::watcher(T::api(client, scope.namespace.as_deref()), config.timeout(api::WATCH_SECONDS))
                .boxed();
        let (mut proven_at, mut is_listed, asked) = (None, false, self.reporter.asked());
        loop {
            let event = tokio::select! {
                event = stream.next() => event?,
                () = self.reporter.asked_after(asked), if is_listed => return Some(Ending::Reread),
                () = sleep_until(proven_at.unwrap_or_else(Instant::now)), if proven_at.is_some() => {
                    proven_at = None;
                    on_proven();
                    continue;
                }
            };
            let event = match event {
                Ok(Event::Apply(wire)) => Event::Apply(Object::keep(wire)),
                Ok(Event::Delete(wire)) => Event::Delete(Object::keep(wire)),
                Ok(Event::Init) => Event::Init,
                Ok(Event::InitApply(wire)) => Event::InitApply(Object::keep(wire)),
                Ok(Event::InitDone) => {
                    proven_at = Some(Instant::now() + PROVEN);
                    Event::InitDone
                }
                Err(watcher::Error::InitialListFailed(error)) => return Some(Ending::Failed("list", error)),
                Err(watcher::Error::WatchStartFailed(error) | watcher::Error::WatchFailed(error)) => {
                    return Some(Ending::Failed("watch", error));
                }
                Err(watcher::Error::WatchError(status)) => {
                    return Some(Ending::Failed("watch", kube::Error::Api(status)));
                }
                Err(other) => return Some(Ending::Failed("watch", kube::Error::Service(other.into()))),
            };
            let ends_list = matches!(event, Event::InitDone);
            events.send((part, event)).await.ok()?;
            if ends_list {
                is_listed = true;
                self.lists.0.lock().insert(id.into(), asked);
                self.lists.1.notify_one();
            }
        }
    }

    pub(super) fn note(&self, watch: &str, cause: Option<String>) {
        let mut failing = self.failing.lock();
        match cause {
            Some(cause) if failing.insert(watch.into(), cause.clone()).as_ref() != Some(&cause) => {
                tracing::error!(server = %self.access.server(), "Kubernetes: {cause}");
            }
            Some(_) => {}
            None => drop(failing.remove(watch)),
        }
        if !failing.is_empty() {
            let causes = failing.values().cloned().collect::<Vec<_>>().join("; ");
            self.reporter.trouble("it cannot read Kubernetes", causes, Instant::now());
        } else if self.reporter.well() {
            tracing::info!("Kubernetes can be read again");
        }
    }
}
