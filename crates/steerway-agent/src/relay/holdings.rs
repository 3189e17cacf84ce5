//! What the local client holds of one type, as far as that can be known.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bytes::Bytes;

use super::subscription::Subscription;
use super::wire::{Entry, Response};
use steerway_util::Name;

/// Of more unanswered responses than this, the oldest are taken as lost.
const UNANSWERED: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Holdings {
    /// Each is an [`Entry`], as a server sent it.
    pub(super) accepted: BTreeMap<Name, Bytes>,
    pub(super) has_accepted: bool,
    /// The client may hold something else under these names, or needs them again to end its warming.
    pub(super) unsure: BTreeSet<Name>,
    pub(super) unanswered: VecDeque<Sent>,
    /// It came with resources from before this stream.
    pub(super) came_with_state: bool,
}

#[derive(Debug)]
pub(super) struct Sent {
    pub(super) nonce: u64,
    /// The server's nonce, for as long as its stream lasts.
    pub(super) server_nonce: Option<String>,
    pub(super) version: String,
    /// `None` removes.
    pub(super) changes: BTreeMap<Name, Option<Bytes>>,
}

impl Holdings {
    pub(super) fn is_resumed(&self) -> bool {
        self.came_with_state || self.has_accepted || !self.unanswered.is_empty()
    }

    /// What it holds if it accepts all that is under way.
    fn latest(&self, name: &str) -> Option<(&Name, &Bytes)> {
        match self.unanswered.iter().rev().find_map(|sent| sent.changes.get_key_value(name)) {
            Some((name, change)) => Some((name, change.as_ref()?)),
            None => self.accepted.get_key_value(name),
        }
    }

    /// All that it has accepted or has yet to answer, the oldest first.
    pub(super) fn possible_entries(&self) -> impl Iterator<Item = &Bytes> {
        self.accepted.values().chain(self.unanswered.iter().flat_map(|sent| sent.changes.values().flatten()))
    }

    pub(super) fn is_in_doubt(&self, name: &str) -> bool {
        self.unsure.contains(name) || self.unanswered.iter().any(|sent| sent.changes.contains_key(name))
    }

    pub(super) fn may_hold(&self, name: &str) -> bool {
        self.accepted.contains_key(name) || self.is_in_doubt(name)
    }

    fn all_names(&self) -> BTreeSet<&Name> {
        let under_way = self.unanswered.iter().flat_map(|sent| sent.changes.keys());
        self.accepted.keys().chain(&self.unsure).chain(under_way).collect()
    }

    /// For a new server. One in doubt has no version, so that it is either sent or removed.
    pub(super) fn versions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.all_names().into_iter().map(|name| {
            let sure = self.accepted.get(name).filter(|_| !self.is_in_doubt(name));
            (
                &**name,
                sure.and_then(|entry| Entry::decode(entry, true).ok()).map_or("", |entry| entry.version),
            )
        })
    }

    /// What a response does to the client's resources. `is_whole` says that it lists them all.
    pub(super) fn changes(&self, response: &Response<'_>, is_whole: bool) -> BTreeMap<Name, Option<Bytes>> {
        let mut changes = BTreeMap::new();
        for entry in response.entries.iter().filter(|entry| entry.content.is_some()) {
            let known = self.latest(entry.name);
            if !is_whole
                || known.is_none_or(|(_, held)| *held != entry.encoded)
                || self.unsure.contains(entry.name)
            {
                // A copy, or one resource would keep its whole response in memory.
                let name = known.map_or_else(|| entry.name.into(), |(name, _)| name.clone());
                changes.insert(name, Some(Bytes::copy_from_slice(entry.encoded)));
            }
        }
        changes.extend(response.removed.iter().map(|&name| (name.into(), None)));
        if is_whole {
            let listed: std::collections::HashSet<_> =
                response.entries.iter().map(|entry| entry.name).collect();
            let under_way = self.unanswered.iter().flat_map(|sent| sent.changes.keys());
            let held = self.accepted.keys().chain(&self.unsure).chain(under_way);
            changes.extend(held.filter(|name| !listed.contains(&***name)).map(|name| (name.clone(), None)));
        }
        changes
    }

    pub(super) fn record(&mut self, sent: Sent) {
        sent.changes.keys().for_each(|name| _ = self.unsure.remove(name));
        if self.unanswered.len() == UNANSWERED {
            self.unsure
                .extend(self.unanswered.pop_front().into_iter().flat_map(|lost| lost.changes.into_keys()));
        }
        self.unanswered.push_back(sent);
    }

    /// Takes an answer, which also stands for earlier responses that got none of their own.
    pub(super) fn answer(
        &mut self,
        nonce: u64,
        is_accepted: bool,
        is_whole: bool,
        wanted: &Subscription,
    ) -> Option<Sent> {
        let position = self.unanswered.iter().position(|sent| sent.nonce == nonce)?;
        let mut answered: Vec<_> = self.unanswered.drain(..=position).collect();
        for (name, change) in answered.iter_mut().flat_map(|sent| std::mem::take(&mut sent.changes)) {
            // Envoy may have applied a part of what it rejects.
            let next_listing = self.unanswered.front_mut().filter(|_| is_whole);
            match (is_accepted, change, next_listing) {
                _ if !wanted.covers(&name) => {}
                (true, Some(entry), _) => drop(self.accepted.insert(name, entry)),
                (true, None, _) => drop(self.accepted.remove(&name)),
                // The next listing was noted as a change from this one, so it carries this change too.
                (false, change, Some(next)) => drop(next.changes.entry(name).or_insert(change)),
                (false, _, None) => _ = self.unsure.insert(name),
            }
        }
        self.has_accepted |= is_accepted;
        answered.pop()
    }

    pub(super) fn keep_only(&mut self, wanted: &Subscription) {
        self.accepted.retain(|name, _| wanted.covers(name));
        self.unsure.retain(|name| wanted.covers(name));
    }
}
