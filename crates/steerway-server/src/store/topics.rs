//! Who is subscribed to what.
//!
//! Streams that ask the same question of the same view share one topic, which holds the answer. A
//! change updates only the topics that cover its name, and marks their members as behind.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Instant;

use imbl::OrdSet;
use steerway_xds::ResourceType;
use steerway_xds::internal::shared_name;

use super::bodies::Bodies;
use super::index::{Index, NameIndex};
use super::layers::{Layers, Place};
use super::set::{Name, Set, Slot, keyed_hash};
use super::signal::Signal;
use super::view::View;

/// A fork that changes less than one name in this many joins its parent's family. In tests any does.
const NEAR: usize = if cfg!(test) { 0 } else { 32 };

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TopicId(u64);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Question {
    view: View,
    resource_type: ResourceType,
    wildcard: bool,
    /// The sum of the names' hashes.
    names: u128,
}

/// A stream's copy of its topic, as of one generation.
#[derive(Debug, Clone, Default)]
pub(crate) struct Answer {
    pub(crate) wildcard: bool,
    pub(crate) names: OrdSet<Name>,
    pub(crate) set: Set,
    /// The names whose slot says so.
    pub(crate) missing: OrdSet<Name>,
    /// There when other streams are likely to need the same responses.
    pub(crate) bodies: Option<Arc<Bodies>>,
}

impl Answer {
    /// Whether some name has no answer yet, not even that it is missing.
    pub(crate) fn is_partial(&self) -> bool {
        self.set.len() < self.names.len()
    }
}

/// A change of subscription. `add` holds only names that are new, `remove` only ones that are not.
#[derive(Debug)]
pub(crate) struct Amendment<'a> {
    pub(crate) wildcard: bool,
    pub(crate) add: Vec<&'a str>,
    pub(crate) remove: Vec<Name>,
}

#[derive(Debug)]
struct Topic {
    question: Question,
    family: TopicId,
    answer: Answer,
    members: HashMap<u64, Arc<Signal>>,
}

#[derive(Debug, Default)]
pub(super) struct Topics {
    next_id: u64,
    topics: HashMap<TopicId, Topic>,
    by_question: HashMap<Question, TopicId>,
    by_name: NameIndex,
    /// Wildcard topics, under each layer of their view.
    by_layer: Index<(ResourceType, Arc<str>)>,
}

impl Topics {
    pub(super) fn answer(&self, id: TopicId) -> Option<&Answer> {
        self.topics.get(&id).map(|topic| &topic.answer)
    }

    pub(super) fn is_asked_for(&self, resource_type: &ResourceType, name: &Name) -> bool {
        self.by_name
            .get(resource_type, name)
            .any(|id| self.answer(id).is_some_and(|answer| answer.names.contains(name)))
    }

    /// Moves a stream from the topic it was in, if any, to the one that the amendment leads to.
    pub(super) fn amend(
        &mut self,
        layers: &Layers,
        (view, resource_type): (&View, &ResourceType),
        from: Option<TopicId>,
        signal: &Arc<Signal>,
        amendment: &Amendment<'_>,
    ) -> TopicId {
        let old = from.and_then(|id| self.topics.get(&id));
        let mut names = old.map_or(0, |topic| topic.question.names);
        names = amendment.add.iter().fold(names, |sum, name| sum.wrapping_add(keyed_hash(name)));
        names = amendment.remove.iter().fold(names, |sum, name| sum.wrapping_sub(keyed_hash(name)));
        let question = Question {
            view: view.clone(),
            resource_type: resource_type.clone(),
            wildcard: amendment.wildcard,
            names,
        };

        let id = match (self.by_question.get(&question), from.zip(old)) {
            (Some(&existing), _) => existing,
            // A topic of its own is changed in place, at the cost of the amendment alone.
            (None, Some((id, topic))) if topic.members.len() == 1 => {
                self.rewrite(layers, id, question, amendment);
                id
            }
            (None, _) => {
                let answer =
                    old.map(|topic| Answer { bodies: None, ..topic.answer.clone() }).unwrap_or_default();
                let is_near = answer.names.len() > NEAR * (amendment.add.len() + amendment.remove.len());
                let family =
                    old.map(|topic| topic.family).filter(|&family| is_near && self.by_name.has_room(family));
                let id = self.create(question.clone(), answer, family);
                self.rewrite(layers, id, question, amendment);
                id
            }
        };
        if let Some(topic) = self.topics.get_mut(&id) {
            topic.members.insert(signal.stream_id(), signal.clone());
            if topic.members.len() > 1 {
                topic.answer.bodies.get_or_insert_default();
            }
        }
        if let Some(left) = from.filter(|&left| left != id) {
            self.leave(left, signal);
        }
        id
    }

    fn create(&mut self, question: Question, answer: Answer, family: Option<TopicId>) -> TopicId {
        self.next_id += 1;
        let id = TopicId(self.next_id);
        self.by_name.join(family.unwrap_or(id), id);
        if family.is_none() {
            answer.names.iter().for_each(|name| self.by_name.add(id, &question.resource_type, name));
        }
        self.topics
            .insert(id, Topic { question, family: family.unwrap_or(id), answer, members: HashMap::new() });
        id
    }

    fn rewrite(&mut self, layers: &Layers, id: TopicId, question: Question, amendment: &Amendment<'_>) {
        let Some(topic) = self.topics.get_mut(&id) else { return };
        self.by_question.remove(&topic.question);
        self.by_question.insert(question.clone(), id);
        topic.question = question;
        let Question { view, resource_type, wildcard, .. } = &topic.question;

        for layer in view.layers() {
            let key = (resource_type.clone(), layer.clone());
            if *wildcard {
                self.by_layer.insert(key, id);
            } else {
                self.by_layer.remove(&key, id);
            }
        }
        let mut touched = amendment.remove.clone();
        for name in &amendment.remove {
            topic.answer.names.remove(name);
        }
        for &name in &amendment.add {
            let name =
                layers.get(view, resource_type, name).map_or_else(|| name.into(), |r| shared_name(r).clone());
            topic.answer.names.insert(name.clone());
            self.by_name.add(topic.family, resource_type, &name);
            touched.push(name);
        }
        if std::mem::replace(&mut topic.answer.wildcard, *wildcard) != *wildcard {
            touched.extend(layers.all(view, resource_type).map(|resource| shared_name(resource).clone()));
            // In order, the tree is built at its edge.
            touched.sort_unstable();
        }
        for name in &touched {
            topic.look_up(layers, name);
        }
        let (family, resource_type) = (topic.family, topic.question.resource_type.clone());
        let covers =
            |id, name: &Name| self.topics.get(&id).is_some_and(|topic| topic.answer.names.contains(name));
        self.by_name.tidy(family, &resource_type, covers);
    }

    pub(super) fn leave(&mut self, id: TopicId, signal: &Signal) {
        let Some(topic) = self.topics.get_mut(&id) else { return };
        topic.members.remove(&signal.stream_id());
        if !topic.members.is_empty() {
            return;
        }
        let Some(Topic { question, family, .. }) = self.topics.remove(&id) else { return };
        self.by_name.leave(family, id, &question.resource_type);
        for layer in question.view.layers() {
            self.by_layer.remove(&(question.resource_type.clone(), layer.clone()), id);
        }
        self.by_question.remove(&question);
    }

    /// Brings the topics up to date, marks their members as behind and returns those to wake.
    pub(super) fn follow(&mut self, layers: &Layers, changes: Vec<Place>, now: Instant) -> Vec<Arc<Signal>> {
        let mut changed = BTreeSet::new();
        for Place { layer, resource_type, name } in changes {
            let named = self.by_name.get(&resource_type, &name);
            for id in named.chain(self.by_layer.get(&(resource_type, layer))) {
                if self.topics.get_mut(&id).is_some_and(|topic| topic.look_up(layers, &name)) {
                    changed.insert(id);
                }
            }
        }
        let members =
            changed.iter().filter_map(|id| self.topics.get(id)).flat_map(|topic| topic.members.values());
        members.filter(|signal| signal.mark_behind(now)).cloned().collect()
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.topics.is_empty()
            && self.by_question.is_empty()
            && self.by_name.is_empty()
            && self.by_layer.is_empty()
    }
}

impl Topic {
    /// Answers anew for one name, and returns whether the answer changed.
    fn look_up(&mut self, layers: &Layers, name: &Name) -> bool {
        let named = || self.answer.names.contains(name);
        let slot = match layers.get(&self.question.view, &self.question.resource_type, name) {
            Some(resource) => (self.answer.wildcard || named()).then(|| Slot::Present(resource.clone())),
            None if !named() => None,
            // What the client has been sent stays, until the name has been loaded again.
            None if layers.awaits(&self.question.view, &self.question.resource_type, name) => return false,
            None => Some(Slot::Missing),
        };
        if slot == Some(Slot::Missing) {
            self.answer.missing.insert(name.clone());
        } else if !self.answer.missing.is_empty() {
            self.answer.missing.remove(name);
        }
        self.answer.set.assign(name, slot)
    }
}
