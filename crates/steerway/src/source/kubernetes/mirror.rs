//! A copy of all objects of one kind. A new list takes the place of the last in one step.

use std::sync::Arc;
use std::task::{Context, Poll};

use kube::runtime::reflector::store::Writer;
use kube::runtime::reflector::{ObjectRef, Store};
use kube::runtime::watcher::Event;
use tokio::sync::mpsc;

use super::object::{Key, Kind, Object};
use super::watcher::{Scope, Watchers};

const QUEUED_EVENTS: usize = 1024;

pub(super) struct Mirror<T: Kind> {
    parts: Vec<Part<T>>,
    events: mpsc::Receiver<(usize, Event<Object<T>>)>,
}

struct Part<T: Kind> {
    namespace: Option<String>,
    writer: Writer<Object<T>>,
    store: Store<Object<T>>,
    is_listed: bool,
}

impl<T: Kind> Part<T> {
    fn get(&self, key: &Key) -> Option<Arc<Object<T>>> {
        self.store.get(&ObjectRef::new(&key.name).within(&key.namespace))
    }
}

impl<T: Kind> Mirror<T> {
    pub(super) fn new(watchers: &Watchers, scopes: &[Scope]) -> Self {
        let (sender, events) = mpsc::channel(QUEUED_EVENTS);
        let start = |(index, scope): (usize, &Scope)| {
            tokio::spawn(watchers.clone().run(scope.clone(), index, sender.clone()));
            let writer = Writer::default();
            Part { namespace: scope.namespace.clone(), store: writer.as_reader(), writer, is_listed: false }
        };
        Self { parts: scopes.iter().enumerate().map(start).collect(), events }
    }

    pub(super) fn is_listed(&self) -> bool {
        self.parts.iter().all(|part| part.is_listed)
    }

    pub(super) fn get(&self, key: &Key) -> Option<Arc<Object<T>>> {
        let part =
            self.parts.iter().find(|part| part.namespace.as_deref().is_none_or(|own| *own == *key.namespace));
        part?.get(key)
    }

    /// The oldest first.
    pub(super) fn all(&self) -> Vec<Arc<Object<T>>> {
        let mut all: Vec<_> = self.parts.iter().flat_map(|part| part.store.state()).collect();
        all.sort_unstable_by(|a, b| a.seniority().cmp(&b.seniority()));
        all
    }

    /// Takes in the events that have come. Returns the old and the new form of each object that differs.
    pub(super) fn absorb(&mut self, cx: &mut Context<'_>) -> Vec<Arc<Object<T>>> {
        let mut touched = Vec::new();
        while let Poll::Ready(Some((index, event))) = self.events.poll_recv(cx) {
            let part = &mut self.parts[index];
            match &event {
                Event::Init | Event::InitApply(_) => part.writer.apply_watcher_event(&event),
                Event::Apply(object) | Event::Delete(object) => {
                    let old = part.get(&object.key);
                    part.writer.apply_watcher_event(&event);
                    let new = part.get(&object.key);
                    if old != new {
                        touched.extend(old.into_iter().chain(new));
                    }
                }
                Event::InitDone => {
                    let old = part.store.state();
                    part.writer.apply_watcher_event(&event);
                    part.is_listed = true;
                    let (same, outdated): (Vec<_>, Vec<_>) =
                        old.into_iter().partition(|old| part.get(&old.key).as_ref() == Some(old));
                    let same: std::collections::HashSet<_> = same.iter().map(|object| &object.key).collect();
                    touched.extend(outdated);
                    touched.extend(part.store.state_filter(|new| !same.contains(&new.key)));
                }
            }
        }
        touched
    }
}
