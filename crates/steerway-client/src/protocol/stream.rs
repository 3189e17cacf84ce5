//! What one stream has asked and been told. None of it survives a reconnect, so no timer or nonce of
//! an earlier stream can touch a later one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use envoy_types::pb::envoy::config::core::v3::Node;
use steerway_xds::ResourceType;

use super::cache::{Shelf, Status};
use super::messages::Request;
use super::{Name, WILDCARD};

/// Delta answers every response; past this many unsent answers, the oldest are dropped.
const UNSENT_ANSWERS: usize = 1024;
/// Some servers answer each rejection with the same content, so a repeated one waits this long.
const REPEATED_REJECTION: Duration = Duration::from_secs(1);

pub(super) struct Stream {
    pub(super) opened: Instant,
    tier: usize,
    delta: bool,
    /// Until the first request has carried it.
    node: Option<Node>,
    pub(super) types: BTreeMap<ResourceType, Exchange>,
}

#[derive(Default)]
pub(super) struct Exchange {
    /// The watches may have changed.
    pub(super) dirty: bool,
    pub(super) subscribed: BTreeSet<Name>,
    has_asked: bool,
    has_used_names: bool,
    last_nonce: String,
    /// Each a nonce, and the reason if it is a rejection.
    answers: VecDeque<(String, Option<String>)>,
    last_rejection: Option<String>,
    pub(super) quiet_until: Option<Instant>,
    /// When each name that has had no answer is given up.
    pub(super) timers: BTreeMap<Name, Instant>,
}

impl Stream {
    pub(super) fn new(tier: usize, delta: bool, node: Node, now: Instant) -> Self {
        Self { opened: now, tier, delta, node: Some(node), types: BTreeMap::new() }
    }

    pub(super) fn mark(&mut self, resource_type: &ResourceType) {
        self.types.entry(resource_type.clone()).or_default().dirty = true;
    }

    pub(super) fn answer(
        &mut self,
        resource_type: &ResourceType,
        nonce: String,
        rejection: Option<String>,
        now: Instant,
    ) {
        let Some(exchange) = self.types.get_mut(resource_type).filter(|exchange| exchange.has_asked) else {
            return;
        };
        if !self.delta || exchange.answers.len() == UNSENT_ANSWERS {
            exchange.answers.pop_front();
        }
        let is_repeated = rejection.is_some() && rejection == exchange.last_rejection;
        exchange.quiet_until = is_repeated.then(|| now + REPEATED_REJECTION);
        exchange.last_rejection.clone_from(&rejection);
        exchange.last_nonce.clone_from(&nonce);
        exchange.answers.push_back((nonce, rejection));
    }

    pub(super) fn poll_request(
        &mut self,
        shelves: &BTreeMap<ResourceType, Shelf>,
        patience: Duration,
        now: Instant,
    ) -> Option<Vec<u8>> {
        let has_answer = |exchange: &Exchange| {
            !exchange.answers.is_empty() && exchange.quiet_until.is_none_or(|until| now >= until)
        };
        for (resource_type, exchange) in self.types.iter_mut().filter(|(_, e)| e.dirty || has_answer(e)) {
            let Some(shelf) = shelves.get(resource_type) else { continue };
            exchange.dirty = false;
            let names: BTreeSet<_> = shelf.watched().map(|(name, _)| name.clone()).collect();
            let answer = exchange.answers.pop_front();
            // So a type without watches is never asked about: an empty list would be a wildcard.
            if names == exchange.subscribed && answer.is_none() {
                continue;
            }

            let unanswered = |name: &&Name| {
                shelf.entries.get(*name).is_some_and(|entry| entry.status == Status::Requested)
            };
            exchange.timers.retain(|name, _| names.contains(name));
            exchange.timers.extend(
                names
                    .difference(&exchange.subscribed)
                    .filter(unanswered)
                    .map(|name| (name.clone(), now + patience)),
            );
            exchange.has_used_names |= names.len() != 1 || !names.contains(WILDCARD);

            let first = !std::mem::replace(&mut exchange.has_asked, true);
            let version = shelf
                .accepted
                .as_ref()
                .filter(|(tier, _)| *tier == self.tier)
                .map(|(_, version)| version.clone());
            // A server may take a known version as a reason to send nothing, also of what is not here.
            let lacks_some = first && shelf.lacks_some();
            let (nonce, rejection) = answer.unwrap_or_else(|| {
                (if self.delta { String::new() } else { exchange.last_nonce.clone() }, None)
            });
            let request = Request {
                node: self.node.take(),
                resource_type,
                version: version.filter(|_| !lacks_some).unwrap_or_default(),
                nonce,
                rejection,
                before: &exchange.subscribed,
                names: &names,
                implicit_wildcard: !exchange.has_used_names,
                initial_versions: if first && self.delta {
                    held_versions(shelf, self.tier)
                } else {
                    Vec::new()
                },
            };
            let request = request.encode(self.delta);
            exchange.subscribed = names;
            return Some(request);
        }
        None
    }
}

fn held_versions(shelf: &Shelf, tier: usize) -> Vec<(String, String)> {
    let from_this_tier = shelf.accepted.as_ref().is_some_and(|(source, _)| *source == tier);
    // One that a watch by name still waits for must be sent, even if the wildcard has it.
    let wildcard = shelf.everything.iter().filter(|(name, _)| !shelf.entries.contains_key(name.as_str()));
    let wildcard = wildcard.map(|(name, (version, _))| {
        (name.clone(), if from_this_tier { version.clone() } else { String::new() })
    });
    // One with a failure is left out, so that the server says again how it stands.
    let named =
        shelf.watched().filter(|(_, entry)| entry.status == Status::Acked).filter_map(|(name, entry)| {
            entry
                .content
                .as_ref()
                .filter(|content| content.tier == tier)
                .map(|content| (name.to_string(), content.version.clone()))
        });
    wildcard.chain(named).collect()
}
