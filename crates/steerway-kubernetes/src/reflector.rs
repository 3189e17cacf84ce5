//! A local copy of the objects of one kind. A relist replaces the previous list atomically.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::task::{Context, Poll};

use steerway_model::source::ObjectError;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::object::{ApiResource, Object, ObjectKey, ObjectKind};
use super::watch::{Cluster, Decoded, ListWatch, WatchId, WatchRegistry, WatchScope, WatchUpdate};

const QUEUED_EVENTS: usize = 1024;

pub(super) struct Reflector<T: ObjectKind> {
    registry: WatchRegistry,
    resource: ApiResource,
    watches: BTreeMap<WatchId, ScopedWatch>,
    objects: HashMap<ObjectKey, Arc<Object<T>>>,
    /// Why the newest version of each of these objects cannot be decoded. Its last good version stays.
    errors: BTreeMap<ObjectKey, String>,
    /// The name under which `errors` are reported.
    error_group: String,
    sender: mpsc::Sender<(WatchId, WatchUpdate<T>)>,
    events: mpsc::Receiver<(WatchId, WatchUpdate<T>)>,
    /// The lists of an offline cluster that have yet to be applied, one for each scope.
    offline_lists: VecDeque<(WatchId, WatchUpdate<T>)>,
}

struct ScopedWatch {
    scope: WatchScope,
    is_listed: bool,
    _watch: Option<AbortOnDropHandle<()>>,
}

impl<T: ObjectKind> Reflector<T> {
    pub(super) fn new(registry: &WatchRegistry, scopes: &[WatchScope]) -> Self {
        Self::in_version(registry, T::RESOURCE, scopes)
    }

    pub(super) fn in_version(registry: &WatchRegistry, resource: ApiResource, scopes: &[WatchScope]) -> Self {
        let (sender, events) = mpsc::channel(QUEUED_EVENTS);
        let mut reflector = Self {
            registry: registry.clone(),
            resource,
            watches: BTreeMap::new(),
            objects: HashMap::new(),
            errors: BTreeMap::new(),
            error_group: format!("{} {}", resource.plural, registry.next_id()),
            sender,
            events,
            offline_lists: VecDeque::new(),
        };
        reflector.set_scopes(scopes.iter().cloned().collect());
        reflector
    }

    /// Starts and stops watches, so that there is one for each scope. They must not overlap.
    /// Returns whether it has started any.
    pub(super) fn set_scopes(&mut self, mut scopes: BTreeSet<WatchScope>) -> bool {
        for (_, watch) in self.watches.extract_if(.., |_, watch| !scopes.remove(&watch.scope)) {
            self.objects.retain(|key, _| !watch.scope.covers(key));
            self.errors.retain(|key, _| !watch.scope.covers(key));
        }
        self.report_errors();
        for scope in &scopes {
            let (id, task) = match &self.registry.cluster {
                Cluster::Live(api_client) => {
                    let sender = self.sender.clone();
                    let watch =
                        ListWatch::new(api_client, &self.registry, self.resource, scope.clone(), sender);
                    (watch.id(), Some(AbortOnDropHandle::new(tokio::spawn(watch.run()))))
                }
                Cluster::Offline(store) => {
                    let id = self.registry.next_id();
                    self.offline_lists.push_back((id, WatchUpdate::Listed(store.list(self.resource, scope))));
                    (id, None)
                }
            };
            self.watches.insert(id, ScopedWatch { scope: scope.clone(), is_listed: false, _watch: task });
        }
        !scopes.is_empty()
    }

    pub(super) fn is_listed(&self) -> bool {
        self.unlisted().next().is_none()
    }

    pub(super) fn unlisted(&self) -> impl Iterator<Item = &WatchScope> {
        self.watches.values().filter(|watch| !watch.is_listed).map(|watch| &watch.scope)
    }

    pub(super) fn get(&self, key: &ObjectKey) -> Option<Arc<Object<T>>> {
        self.objects.get(key).cloned()
    }

    /// The oldest first.
    pub(super) fn all(&self) -> Vec<Arc<Object<T>>> {
        let mut all: Vec<_> = self.objects.values().cloned().collect();
        all.sort_unstable_by(|a, b| a.creation_order().cmp(&b.creation_order()));
        all
    }

    /// Applies the queued events. Returns the old and the new version of each object that has changed.
    pub(super) fn apply_events(&mut self, cx: &mut Context<'_>) -> Vec<Arc<Object<T>>> {
        let mut changed = Vec::new();
        let mut had_errors = false;
        while let Some((id, event)) = self.next_event(cx) {
            let Some(watch) = self.watches.get_mut(&id) else { continue };
            had_errors |= !self.errors.is_empty();
            match event {
                WatchUpdate::Applied(decoded) => self.apply(decoded, &mut changed),
                WatchUpdate::Deleted(key) => {
                    self.errors.remove(&key);
                    changed.extend(self.objects.remove(&key));
                }
                WatchUpdate::Listed(all) => {
                    watch.is_listed = true;
                    let listed: HashSet<_> = all.iter().map(|decoded| &decoded.key).collect();
                    let is_gone = |key: &ObjectKey| watch.scope.covers(key) && !listed.contains(key);
                    self.errors.retain(|key, _| !is_gone(key));
                    changed.extend(self.objects.extract_if(|key, _| is_gone(key)).map(|(_, old)| old));
                    all.into_iter().for_each(|decoded| self.apply(decoded, &mut changed));
                }
            }
            had_errors |= !self.errors.is_empty();
        }
        if had_errors {
            self.report_errors();
        }
        changed
    }

    fn next_event(&mut self, cx: &mut Context<'_>) -> Option<(WatchId, WatchUpdate<T>)> {
        match self.events.poll_recv(cx) {
            Poll::Ready(event) => event,
            Poll::Pending => self.offline_lists.pop_front(),
        }
    }

    fn apply(&mut self, Decoded { key, object }: Decoded<T>, changed: &mut Vec<Arc<Object<T>>>) {
        match object {
            Ok(new) => {
                self.errors.remove(&key);
                if self.objects.get(&key) != Some(&new) {
                    changed.extend(self.objects.insert(key, new.clone()));
                    changed.push(new);
                }
            }
            Err(cause) => {
                if self.errors.get(&key) != Some(&cause) {
                    tracing::warn!("{} {key}: {cause}", self.resource.kind);
                }
                self.errors.insert(key, cause);
            }
        }
    }

    fn report_errors(&self) {
        let errors = self.errors.iter().map(|(key, cause)| ObjectError {
            object: format!("{} {key}", self.resource.kind),
            cause: cause.clone(),
            fix: None,
            concerns: None,
        });
        self.registry.reporter.set_object_errors(&self.error_group, errors);
    }
}

impl<T: ObjectKind> Drop for Reflector<T> {
    fn drop(&mut self) {
        self.registry.reporter.set_object_errors(&self.error_group, []);
    }
}
