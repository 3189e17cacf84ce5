//! Keeps one watch going. After any failure it lists again, which also gets past a restored etcd.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use kube::runtime::watcher::{self, Event};
use parking_lot::Mutex;
use steerway_client::internal::Backoff;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use super::api::{self, Access};
use super::object::{Kind, Object};
use crate::source::Reporter;

/// A list may be allowed where a watch is not, so the trouble is over only once the watch has held this long.
const PROVEN: Duration = Duration::from_millis(500);

/// What a watch reads.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) namespace: Option<String>,
    pub(super) name: Option<String>,
}

#[derive(Clone)]
pub(super) struct Watchers {
    pub(super) access: Access,
    reporter: Reporter,
    /// The last cause of each watch that fails.
    failing: Arc<Mutex<BTreeMap<String, String>>>,
}

impl Watchers {
    pub(super) fn new(access: Access, reporter: Reporter) -> Self {
        Self { access, reporter, failing: Arc::default() }
    }

    /// Ends with the receiver. Each event goes with `part`.
    pub(super) async fn run<T: Kind>(
        self,
        scope: Scope,
        part: usize,
        events: mpsc::Sender<(usize, Event<Object<T>>)>,
    ) {
        let resource = T::resource().plural;
        let id = format!("{resource} {:?} {:?}", scope.namespace, scope.name);
        let mut backoff = Backoff::default();
        loop {
            let on_proven = || {
                backoff = Backoff::default();
                self.note(&id, None);
            };
            let Some((verb, error)) = self.follow(&scope, part, &events, on_proven).await else { return };
            if api::has_code(&error, 410) {
                tracing::debug!(resource, "a watch has fallen too far behind, so it lists again");
            } else {
                self.note(&id, Some(api::describe(verb, &resource, scope.namespace.as_deref(), &error)));
            }
            sleep(backoff.next_delay()).await;
        }
    }

    async fn follow<T: Kind>(
        &self,
        scope: &Scope,
        part: usize,
        events: &mpsc::Sender<(usize, Event<Object<T>>)>,
        mut on_proven: impl FnMut(),
    ) -> Option<(&'static str, kube::Error)> {
        let client = match self.access.client() {
            Ok(client) => client,
            Err(error) => return Some(("list", error)),
        };
        let by_name = scope.name.as_ref().map(|name| format!("metadata.name={name}"));
        let config =
            watcher::Config { field_selector: by_name.or(T::FIELDS.map(Into::into)), ..Default::default() };
        let mut stream =
            watcher::watcher(T::api(client, scope.namespace.as_deref()), config.timeout(api::WATCH_SECONDS))
                .boxed();
        let mut proven_at = None;
        loop {
            let event = tokio::select! {
                event = stream.next() => event?,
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
                Err(watcher::Error::InitialListFailed(error)) => return Some(("list", error)),
                Err(watcher::Error::WatchStartFailed(error) | watcher::Error::WatchFailed(error)) => {
                    return Some(("watch", error));
                }
                Err(watcher::Error::WatchError(status)) => return Some(("watch", kube::Error::Api(status))),
                Err(other) => return Some(("watch", kube::Error::Service(other.into()))),
            };
            events.send((part, event)).await.ok()?;
        }
    }

    fn note(&self, watch: &str, cause: Option<String>) {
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
