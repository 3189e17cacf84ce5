//! The resource cache. All of it survives a reconnect.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use steerway_xds::internal::ResourceName;
use steerway_xds::{Resource, ResourceType};
use tokio::sync::watch;

use super::WILDCARD;
use crate::{Bootstrap, State};

type DecodedValue = Arc<dyn Any + Send + Sync>;
pub(crate) type Decoder = fn(&ResourceType, &str, &[u8], &Bootstrap) -> Result<DecodedValue, String>;

#[derive(Debug)]
pub(crate) struct WatchKey {
    pub(crate) resource_type: ResourceType,
    pub(crate) name: ResourceName,
    /// The Rust type that the resource is decoded into.
    pub(crate) view: TypeId,
}

#[derive(Clone)]
pub(crate) struct WatchSnapshot {
    pub(crate) state: State<dyn Any + Send + Sync>,
    pub(crate) problem: Option<Arc<str>>,
}

impl PartialEq for WatchSnapshot {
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
pub(crate) enum ResourceStatus {
    #[default]
    Requested,
    Acked,
    Nacked,
    DoesNotExist,
    ReceivedError(tonic::Code),
    Timeout,
}

pub(crate) struct ResourceContent {
    pub(crate) bytes: Vec<u8>,
    pub(crate) version: String,
    /// The tier that sent it: versions mean something only to the servers that gave them.
    pub(super) tier: usize,
    pub(crate) at: Instant,
}

pub(crate) struct ResourceFailure {
    pub(crate) reason: Arc<str>,
    pub(crate) version: String,
    pub(crate) at: Instant,
}

struct TypedView {
    id: TypeId,
    /// `None` for a wildcard.
    decoder: Option<Decoder>,
    value: Option<Result<DecodedValue, Arc<str>>>,
    watchers: usize,
    snapshots: watch::Sender<WatchSnapshot>,
}

#[derive(Default)]
pub(crate) struct CachedResource {
    pub(crate) status: ResourceStatus,
    pub(crate) content: Option<ResourceContent>,
    pub(crate) failure: Option<ResourceFailure>,
    views: Vec<TypedView>,
    /// When the resource's last watch ended.
    pub(super) unwatched_since: Option<Instant>,
}

/// The client-wide state that a cached resource needs.
#[derive(Clone, Copy)]
pub(super) struct CacheContext<'a> {
    pub(super) resource_type: &'a ResourceType,
    pub(super) bootstrap: &'a Bootstrap,
    /// Why no server can be reached, during an outage.
    pub(super) outage: &'a Option<Arc<str>>,
}

impl CachedResource {
    pub(crate) fn is_watched(&self) -> bool {
        !self.views.is_empty()
    }

    /// The label `grpc.xds.cache_state` (gRFCs A78 and A88).
    pub(super) fn cache_state(&self) -> &'static str {
        match (self.status, self.content.is_some()) {
            (ResourceStatus::Requested, _) => "requested",
            (ResourceStatus::Acked, _) => "acked",
            (ResourceStatus::Timeout, _) => "timeout",
            (ResourceStatus::Nacked, false) => "nacked",
            (ResourceStatus::Nacked, true) => "nacked_but_cached",
            (ResourceStatus::DoesNotExist, false) => "does_not_exist",
            (ResourceStatus::DoesNotExist, true) => "does_not_exist_but_cached",
            (ResourceStatus::ReceivedError(_), false) => "received_error",
            (ResourceStatus::ReceivedError(_), true) => "received_error_but_cached",
        }
    }

    /// Whether the resource is usable, or known not to exist (gRFC A71).
    pub(super) fn is_cached(&self) -> bool {
        let is_absent = matches!(
            self.status,
            ResourceStatus::DoesNotExist | ResourceStatus::ReceivedError(tonic::Code::NotFound)
        );
        self.status == ResourceStatus::Acked || self.content.is_some() || is_absent
    }

    pub(super) fn add_watcher(
        &mut self,
        key: &WatchKey,
        decoder: Option<Decoder>,
        context: CacheContext<'_>,
    ) -> watch::Receiver<WatchSnapshot> {
        self.unwatched_since = None;
        if let Some(view) = self.views.iter_mut().find(|view| view.id == key.view) {
            view.watchers += 1;
            return view.snapshots.subscribe();
        }
        let decode = |(decode, content): (Decoder, &ResourceContent)| {
            decode(context.resource_type, &key.name, &content.bytes, context.bootstrap)
                .map_err(|cause| rejection(context.resource_type, &key.name, &cause))
        };
        let snapshots = watch::Sender::new(WatchSnapshot { state: State::Loading, problem: None });
        let value = decoder.zip(self.content.as_ref()).map(decode);
        self.views.push(TypedView {
            id: key.view,
            decoder,
            value,
            watchers: 1,
            snapshots: snapshots.clone(),
        });
        self.publish(context.outage);
        snapshots.subscribe()
    }

    pub(super) fn remove_watcher(&mut self, key: &WatchKey, now: Instant) {
        self.views.retain_mut(|view| {
            view.watchers -= usize::from(view.id == key.view);
            view.watchers > 0
        });
        self.unwatched_since = self.views.is_empty().then_some(now);
    }

    /// Takes new content, if every watcher's type accepts it.
    pub(super) fn accept(
        &mut self,
        name: &str,
        content: ResourceContent,
        context: CacheContext<'_>,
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
        self.status = ResourceStatus::Acked;
        self.content = Some(content);
        self.failure = None;
        self.publish(context.outage);
        Ok(())
    }

    /// Records an error. The last good content stays, unless `discard` is set.
    pub(super) fn fail(
        &mut self,
        status: ResourceStatus,
        failure: ResourceFailure,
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
        self.status = status;
        self.failure = Some(failure);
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
            let snapshot = WatchSnapshot { state, problem: outage.clone().or(own_problem) };
            if *view.snapshots.borrow() != snapshot {
                view.snapshots.send_replace(snapshot);
            }
        }
    }
}

pub(super) fn rejection(resource_type: &ResourceType, name: &str, cause: &str) -> Arc<str> {
    format!("the {resource_type} {name:?} was rejected: {cause}").into()
}

/// The cached resources of one type.
#[derive(Default)]
pub(crate) struct TypeCache {
    pub(crate) entries: BTreeMap<ResourceName, CachedResource>,
    /// The resources of the wildcard subscription, each with its version.
    pub(super) wildcard_resources: BTreeMap<String, (String, Resource)>,
    /// The last response that was ACKed: the tier that sent it, and its version.
    pub(super) accepted: Option<(usize, String)>,
}

impl TypeCache {
    pub(super) fn watched(&self) -> impl Iterator<Item = (&ResourceName, &CachedResource)> {
        self.entries.iter().filter(|(_, entry)| entry.is_watched())
    }

    pub(super) fn has_uncached(&self) -> bool {
        self.watched().any(|(_, entry)| !entry.is_cached())
    }

    /// Notifies the wildcard's watchers. `failure` is that of a resource which was left out as invalid.
    pub(super) fn publish_wildcard(&mut self, failure: Option<ResourceFailure>, outage: &Option<Arc<str>>) {
        let Some(entry) = self.entries.get_mut(WILDCARD) else { return };
        let all: Vec<_> = self.wildcard_resources.values().map(|(_, resource)| resource.clone()).collect();
        for view in entry.views.iter_mut().filter(|view| view.decoder.is_none()) {
            let known =
                view.value.as_ref().and_then(|value| value.as_ref().ok()?.downcast_ref::<Vec<Resource>>());
            if known != Some(&all) {
                view.value = Some(Ok(Arc::new(all.clone())));
            }
        }
        entry.status = ResourceStatus::Acked;
        entry.failure = failure;
        entry.publish(outage);
    }
}
