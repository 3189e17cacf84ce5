//! A copy of the objects of one kind. A new list takes the place of the last in one step.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::task::{Context, Poll};

use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::object::{Key, Kind, Object, Resource};
use super::watch::{Decoded, Event, Scope, Watch, WatchId, Watchers};
use steerway_model::source::ObjectError;

const QUEUED_EVENTS: usize = 1024;

pub(super) struct Mirror<T: Kind> {
    watchers: Watchers,
    resource: Resource,
    parts: BTreeMap<WatchId, Part>,
    objects: HashMap<Key, Arc<Object<T>>>,
    /// Why the newest form of each of these cannot be decoded. Its last good one stays.
    errors: BTreeMap<Key, String>,
    /// The name under which those are reported.
    error_group: String,
    sender: mpsc::Sender<(WatchId, Event<T>)>,
    events: mpsc::Receiver<(WatchId, Event<T>)>,
}

struct Part {
    scope: Scope,
    is_listed: bool,
    _watch: AbortOnDropHandle<()>,
}

impl<T: Kind> Mirror<T> {
    pub(super) fn new(watchers: &Watchers, scopes: &[Scope]) -> Self {
        Self::in_version(watchers, T::RESOURCE, scopes)
    }

    pub(super) fn in_version(watchers: &Watchers, resource: Resource, scopes: &[Scope]) -> Self {
        let (sender, events) = mpsc::channel(QUEUED_EVENTS);
        let mut mirror = Self {
            watchers: watchers.clone(),
            resource,
            parts: BTreeMap::new(),
            objects: HashMap::new(),
            errors: BTreeMap::new(),
            error_group: format!("{} {}", resource.plural, watchers.next_id()),
            sender,
            events,
        };
        mirror.set_scopes(scopes.iter().cloned().collect());
        mirror
    }

    /// Starts and stops watches, so that there is one for each scope. They must not overlap.
    /// Returns whether it has started any.
    pub(super) fn set_scopes(&mut self, mut scopes: BTreeSet<Scope>) -> bool {
        for (_, part) in self.parts.extract_if(.., |_, part| !scopes.remove(&part.scope)) {
            self.objects.retain(|key, _| !part.scope.covers(key));
            self.errors.retain(|key, _| !part.scope.covers(key));
        }
        self.report_errors();
        for scope in &scopes {
            let watch = Watch::new(&self.watchers, self.resource, scope.clone(), self.sender.clone());
            let id = watch.id();
            let task = AbortOnDropHandle::new(tokio::spawn(watch.run()));
            self.parts.insert(id, Part { scope: scope.clone(), is_listed: false, _watch: task });
        }
        !scopes.is_empty()
    }

    pub(super) fn is_listed(&self) -> bool {
        self.unlisted().next().is_none()
    }

    pub(super) fn unlisted(&self) -> impl Iterator<Item = &Scope> {
        self.parts.values().filter(|part| !part.is_listed).map(|part| &part.scope)
    }

    pub(super) fn get(&self, key: &Key) -> Option<Arc<Object<T>>> {
        self.objects.get(key).cloned()
    }

    /// The oldest first.
    pub(super) fn all(&self) -> Vec<Arc<Object<T>>> {
        let mut all: Vec<_> = self.objects.values().cloned().collect();
        all.sort_unstable_by(|a, b| a.seniority().cmp(&b.seniority()));
        all
    }

    /// Takes in the events that have come. Returns the old and the new form of each object that differs.
    pub(super) fn absorb(&mut self, cx: &mut Context<'_>) -> Vec<Arc<Object<T>>> {
        let (mut touched, mut had_errors) = (Vec::new(), false);
        while let Poll::Ready(Some((id, event))) = self.events.poll_recv(cx) {
            let Some(part) = self.parts.get_mut(&id) else { continue };
            had_errors |= !self.errors.is_empty();
            match event {
                Event::Applied(decoded) => self.apply(decoded, &mut touched),
                Event::Deleted(key) => {
                    self.errors.remove(&key);
                    touched.extend(self.objects.remove(&key));
                }
                Event::Listed(all) => {
                    part.is_listed = true;
                    let listed: HashSet<_> = all.iter().map(|decoded| &decoded.key).collect();
                    let is_gone = |key: &Key| part.scope.covers(key) && !listed.contains(key);
                    self.errors.retain(|key, _| !is_gone(key));
                    touched.extend(self.objects.extract_if(|key, _| is_gone(key)).map(|(_, old)| old));
                    all.into_iter().for_each(|decoded| self.apply(decoded, &mut touched));
                }
            }
            had_errors |= !self.errors.is_empty();
        }
        if had_errors {
            self.report_errors();
        }
        touched
    }

    fn apply(&mut self, Decoded { key, object }: Decoded<T>, touched: &mut Vec<Arc<Object<T>>>) {
        match object {
            Ok(new) => {
                self.errors.remove(&key);
                if self.objects.get(&key) != Some(&new) {
                    touched.extend(self.objects.insert(key, new.clone()));
                    touched.push(new);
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
        let faults = self.errors.iter().map(|(key, cause)| ObjectError {
            object: format!("{} {key}", self.resource.kind),
            cause: cause.clone(),
            fix: None,
            concerns: None,
        });
        self.watchers.reporter.set_object_errors(&self.error_group, faults);
    }
}

impl<T: Kind> Drop for Mirror<T> {
    fn drop(&mut self) {
        self.watchers.reporter.set_object_errors(&self.error_group, []);
    }
}
