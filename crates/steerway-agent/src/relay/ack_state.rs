//! What the local client was sent of one type, and what it has ACKed and NACKed.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use bytes::Bytes;
use steerway_util::Name;

use super::subscription::LocalSubscription;
use crate::wire::{EncodedResource, RawResponse};

/// Past this many responses in flight, the oldest count as lost.
const MAX_IN_FLIGHT: usize = 256;

#[derive(Debug, Default)]
pub(super) struct RelayAckState {
    /// Each value is an encoded [`EncodedResource`], as a server sent it.
    pub(super) accepted: BTreeMap<Name, Bytes>,
    pub(super) has_accepted: bool,
    /// The client may hold other content under these names, or needs them again to finish warming.
    pub(super) uncertain: BTreeSet<Name>,
    pub(super) in_flight: VecDeque<UnackedResponse>,
    /// Whether the client connected with resources from an earlier stream.
    pub(super) resumed: bool,
}

#[derive(Debug)]
pub(super) struct UnackedResponse {
    pub(super) nonce: u64,
    /// The server's nonce, for as long as its stream lasts.
    pub(super) server_nonce: Option<String>,
    pub(super) version: String,
    /// `None` is a removal.
    pub(super) changes: BTreeMap<Name, Option<Bytes>>,
}

impl RelayAckState {
    pub(super) fn has_resources(&self) -> bool {
        self.resumed || self.has_accepted || !self.in_flight.is_empty()
    }

    /// What the client holds under a name if it ACKs every response in flight.
    fn latest(&self, name: &str) -> Option<(&Name, &Bytes)> {
        match self.in_flight.iter().rev().find_map(|pending| pending.changes.get_key_value(name)) {
            Some((name, change)) => Some((name, change.as_ref()?)),
            None => self.accepted.get_key_value(name),
        }
    }

    /// The same, unless the client may hold something else.
    pub(super) fn certain(&self, name: &str) -> Option<&Bytes> {
        if self.uncertain.contains(name) { None } else { self.latest(name).map(|(_, entry)| entry) }
    }

    /// The accepted resources, and then those in flight from the oldest on.
    pub(super) fn possible_entries(&self) -> impl Iterator<Item = &Bytes> {
        self.accepted
            .values()
            .chain(self.in_flight.iter().flat_map(|pending| pending.changes.values().flatten()))
    }

    pub(super) fn is_uncertain(&self, name: &str) -> bool {
        self.uncertain.contains(name)
            || self.in_flight.iter().any(|pending| pending.changes.contains_key(name))
    }

    pub(super) fn may_hold(&self, name: &str) -> bool {
        self.accepted.contains_key(name) || self.is_uncertain(name)
    }

    /// A name may come more than once.
    fn possible_names(&self) -> impl Iterator<Item = &Name> {
        let in_flight = self.in_flight.iter().flat_map(|pending| pending.changes.keys());
        self.accepted.keys().chain(&self.uncertain).chain(in_flight)
    }

    /// The `initial_resource_versions` for a new server. An uncertain resource has no version, so that the server
    /// either sends or removes it.
    pub(super) fn initial_versions(&self) -> impl Iterator<Item = (&str, &str)> {
        BTreeSet::from_iter(self.possible_names()).into_iter().map(|name| {
            let certain = if self.is_uncertain(name) { None } else { self.accepted.get(name) };
            (
                &**name,
                certain
                    .and_then(|entry| EncodedResource::decode(entry, true).ok())
                    .map_or("", |entry| entry.version),
            )
        })
    }

    /// What a response changes for the client. With `is_full_state`, a resource that it leaves out is removed.
    pub(super) fn changes(
        &self,
        response: &RawResponse<'_>,
        is_full_state: bool,
    ) -> BTreeMap<Name, Option<Bytes>> {
        let mut changes = BTreeMap::new();
        for entry in response.entries.iter().filter(|entry| entry.content.is_some()) {
            let known = self.latest(entry.name);
            if !is_full_state
                || known.is_none_or(|(_, held)| *held != entry.encoded)
                || self.uncertain.contains(entry.name)
            {
                // Copied, since a slice would keep the whole response in memory.
                let name = known.map_or_else(|| entry.name.into(), |(name, _)| name.clone());
                changes.insert(name, Some(Bytes::copy_from_slice(entry.encoded)));
            }
        }
        changes.extend(response.removed.iter().map(|&name| (name.into(), None)));
        if is_full_state {
            let listed: HashSet<_> = response.entries.iter().map(|entry| entry.name).collect();
            let removed = self.possible_names().filter(|name| !listed.contains(&***name));
            changes.extend(removed.map(|name| (name.clone(), None)));
        }
        changes
    }

    pub(super) fn record(&mut self, pending: UnackedResponse) {
        for name in pending.changes.keys() {
            self.uncertain.remove(name);
        }
        if self.in_flight.len() == MAX_IN_FLIGHT
            && let Some(lost) = self.in_flight.pop_front()
        {
            self.uncertain.extend(lost.changes.into_keys());
        }
        self.in_flight.push_back(pending);
    }

    /// Handles an ACK or NACK, which also covers earlier responses that got none of their own.
    pub(super) fn handle_ack(
        &mut self,
        nonce: u64,
        is_accepted: bool,
        is_full_state: bool,
        subscription: &LocalSubscription,
    ) -> Option<UnackedResponse> {
        let position = self.in_flight.iter().position(|pending| pending.nonce == nonce)?;
        let mut answered: Vec<_> = self.in_flight.drain(..=position).collect();
        for (name, change) in answered.iter_mut().flat_map(|pending| std::mem::take(&mut pending.changes)) {
            // Envoy may have applied a part of what it rejects.
            let next_full_state = if is_full_state { self.in_flight.front_mut() } else { None };
            match (is_accepted, change, next_full_state) {
                _ if !subscription.covers(&name) => {}
                (true, Some(entry), _) => drop(self.accepted.insert(name, entry)),
                (true, None, _) => drop(self.accepted.remove(&name)),
                // The next full-state response was recorded as a diff against this one, so it carries this change too.
                (false, change, Some(next)) => drop(next.changes.entry(name).or_insert(change)),
                (false, _, None) => _ = self.uncertain.insert(name),
            }
        }
        self.has_accepted |= is_accepted;
        answered.pop()
    }

    pub(super) fn retain_subscribed(&mut self, subscription: &LocalSubscription) {
        self.accepted.retain(|name, _| subscription.covers(name));
        self.uncertain.retain(|name| subscription.covers(name));
    }
}
