//! What is known of each watched resource. All of it survives a reconnect.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use steerway_xds::{Resource, ResourceType};
use tokio::sync::watch;

use super::{Name, WILDCARD};
use crate::{Bootstrap, State};

type Value = Arc<dyn Any + Send + Sync>;
pub(crate) type Decoder = fn(&ResourceType, &str, &[u8], &Bootstrap) -> Result<Value, String>;

#[derive(Debug)]
pub(crate) struct Key {
    pub(crate) resource_type: ResourceType,
    pub(crate) name: Name,
    /// The Rust type that it is watched as.
    pub(crate) view: TypeId,
}

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) state: State<dyn Any + Send + Sync>,
    pub(crate) problem: Option<Arc<str>>,
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.problem == other.problem
            && match (&self.state, &other.state) {
                (State::Present(a), State::Present(b)) => Arc::ptr_eq(a, b),
                (State::Missing(a), State::Missing(b)) => a == b,
                (a, b) => matches!((a, b), (State::Loading, State::Loading)),
            }
    }
}

/// The states of gRFC A88.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Status {
    #[default]
    Requested,
    Acked,
    Nacked,
    DoesNotExist,
    ReceivedError(tonic::Code),
    Timeout,
}

pub(crate) struct Content {
    pub(crate) bytes: Vec<u8>,
    pub(crate) version: String,
    /// Versions mean something only to the servers that gave them.
    pub(super) tier: usize,
    pub(crate) at: Instant,
}

pub(crate) struct Failure {
    pub(crate) reason: Arc<str>,
    pub(crate) version: String,
    pub(crate) at: Instant,
}

struct View {
    id: TypeId,
    /// `None` for a wildcard.
    decoder: Option<Decoder>,
    value: Option<Result<Value, Arc<str>>>,
    watchers: usize,
    snapshots: watch::Sender<Snapshot>,
}

#[derive(Default)]
pub(crate) struct Entry {
    pub(crate) status: Status,
    pub(crate) content: Option<Content>,
    pub(crate) failure: Option<Failure>,
    views: Vec<View>,
    /// When its last watch ended.
    pub(super) abandoned: Option<Instant>,
}

/// What an entry needs to know of its surroundings.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) resource_type: &'a ResourceType,
    pub(super) bootstrap: &'a Bootstrap,
    /// Why no server can be reached, if so.
    pub(super) outage: &'a Option<Arc<str>>,
}

impl Entry {
    pub(crate) fn is_watched(&self) -> bool {
        !self.views.is_empty()
    }

    /// Whether it is usable, or known not to exist (gRFC A71).
    pub(super) fn is_cached(&self) -> bool {
        let is_absent =
            matches!(self.status, Status::DoesNotExist | Status::ReceivedError(tonic::Code::NotFound));
        self.status == Status::Acked || self.content.is_some() || is_absent
    }

    pub(super) fn add_watcher(
        &mut self,
        key: &Key,
        decoder: Option<Decoder>,
        context: Context<'_>,
    ) -> watch::Receiver<Snapshot> {
        self.abandoned = None;
        if let Some(view) = self.views.iter_mut().find(|view| view.id == key.view) {
            view.watchers += 1;
            return view.snapshots.subscribe();
        }
        let decode = |(decode, content): (Decoder, &Content)| {
            decode(context.resource_type, &key.name, &content.bytes, context.bootstrap)
                .map_err(|cause| rejection(context.resource_type, &key.name, &cause))
        };
        let snapshots = watch::Sender::new(Snapshot { state: State::Loading, problem: None });
        let value = decoder.zip(self.content.as_ref()).map(decode);
        self.views.push(View { id: key.view, decoder, value, watchers: 1, snapshots: snapshots.clone() });
        self.publish(context.outage);
        snapshots.subscribe()
    }

    pub(super) fn remove_watcher(&mut self, key: &Key, now: Instant) {
        self.views.retain_mut(|view| {
            view.watchers -= usize::from(view.id == key.view);
            view.watchers > 0
        });
        self.abandoned = self.views.is_empty().then_some(now);
    }

    /// Takes new content, if every watcher's type accepts it.
    pub(super) fn accept(
        &mut self,
        name: &str,
        content: Content,
        context: Context<'_>,
    ) -> Result<(), Arc<str>> {
        let is_new = self.content.as_ref().is_none_or(|old| old.bytes != content.bytes);
        if is_new {
            let decode =
                |decode: Decoder| decode(context.resource_type, name, &content.bytes, context.bootstrap);
            let values: Result<Vec<_>, _> =
                self.views.iter().map(|view| view.decoder.map(decode).transpose()).collect();
            let values = values.map_err(|cause| rejection(context.resource_type, name, &cause))?;
            self.views.iter_mut().zip(values).for_each(|(view, value)| view.value = value.map(Ok));
        }
        (self.status, self.content, self.failure) = (Status::Acked, Some(content), None);
        self.publish(context.outage);
        Ok(())
    }

    /// The last good content stays, unless `discard` says otherwise.
    pub(super) fn fail(
        &mut self,
        status: Status,
        failure: Failure,
        discard: bool,
        outage: &Option<Arc<str>>,
    ) {
        if self.failure.as_ref().is_none_or(|known| known.reason != failure.reason) {
            tracing::warn!(last_good_version_kept = self.content.is_some() && !discard, "{}", failure.reason);
        }
        if discard {
            self.content = None;
            self.views.iter_mut().for_each(|view| view.value = None);
        }
        (self.status, self.failure) = (status, Some(failure));
        self.publish(outage);
    }

    pub(super) fn publish(&self, outage: &Option<Arc<str>>) {
        let failure = self.failure.as_ref().map(|failure| failure.reason.clone());
        for view in &self.views {
            let (state, own_problem) = match (&view.value, failure.clone()) {
                (Some(Ok(value)), failure) => (State::Present(value.clone()), failure),
                (Some(Err(why)), _) => (State::Missing(why.clone()), None),
                (None, Some(why)) => (State::Missing(why), None),
                (None, None) => (State::Loading, None),
            };
            let snapshot = Snapshot { state, problem: outage.clone().or(own_problem) };
            if *view.snapshots.borrow() != snapshot {
                view.snapshots.send_replace(snapshot);
            }
        }
    }
}

pub(super) fn rejection(resource_type: &ResourceType, name: &str, cause: &str) -> Arc<str> {
    format!("the {resource_type} {name:?} was rejected: {cause}").into()
}

/// All that is known of one type.
#[derive(Default)]
pub(crate) struct Shelf {
    pub(crate) entries: BTreeMap<Name, Entry>,
    /// What a wildcard has brought, each with its version.
    pub(super) everything: BTreeMap<String, (String, Resource)>,
    /// The last response accepted: the tier that sent it, and its version.
    pub(super) accepted: Option<(usize, String)>,
}

impl Shelf {
    pub(super) fn watched(&self) -> impl Iterator<Item = (&Name, &Entry)> {
        self.entries.iter().filter(|(_, entry)| entry.is_watched())
    }

    pub(super) fn lacks_some(&self) -> bool {
        self.watched().any(|(_, entry)| !entry.is_cached())
    }

    /// `failure` is that of a resource which is left out.
    pub(super) fn publish_everything(&mut self, failure: Option<Failure>, outage: &Option<Arc<str>>) {
        let Some(entry) = self.entries.get_mut(WILDCARD) else { return };
        let all: Vec<_> = self.everything.values().map(|(_, resource)| resource.clone()).collect();
        for view in entry.views.iter_mut().filter(|view| view.decoder.is_none()) {
            let known =
                view.value.as_ref().and_then(|value| value.as_ref().ok()?.downcast_ref::<Vec<Resource>>());
            if known != Some(&all) {
                view.value = Some(Ok(Arc::new(all.clone())));
            }
        }
        (entry.status, entry.failure) = (Status::Acked, failure);
        entry.publish(outage);
    }
}
