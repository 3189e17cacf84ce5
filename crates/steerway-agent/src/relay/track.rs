//! One resource type between the local client and whichever server is in use.

use std::collections::BTreeSet;

use bytes::Bytes;
use steerway_server::internal::RequestRef;
use steerway_xds::ResourceType;

use super::exchange::{Answer, Exchange};
use super::holdings::{Holdings, Sent};
use super::subscription::{Amendment, Subscription, WILDCARD, cost_of};
use super::wire::{Entry, Response};
use steerway_util::Name;

const REJECTION_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Track {
    pub(super) resource_type: ResourceType,
    delta: bool,
    pub(super) wanted: Subscription,
    pub(super) held: Holdings,
    /// Asked for and not answered. It may hold the wildcard.
    pub(super) waiting: BTreeSet<Name>,
    exchange: Exchange,
    /// After a move: what the client held, and the new server has not spoken of yet. Only these are
    /// kept from the client. What a server repeats later, it repeats for a reason.
    carried: Option<BTreeSet<Name>>,
    has_sent: bool,
    /// The cost of the names that the client came with.
    pub(super) resumed_bytes: usize,
}

impl Track {
    pub(super) fn new(resource_type: ResourceType, delta: bool) -> Self {
        let (wanted, held, waiting, exchange) = Default::default();
        Self {
            resource_type,
            delta,
            wanted,
            held,
            waiting,
            exchange,
            carried: None,
            has_sent: false,
            resumed_bytes: 0,
        }
    }

    /// Whether every response lists all resources, so that one left out is deleted.
    fn is_whole(&self) -> bool {
        !self.delta
            && match self.resource_type {
                ResourceType::CLUSTER | ResourceType::LISTENER => true,
                ResourceType::ENDPOINTS | ResourceType::ROUTES | ResourceType::SECRET => false,
                _ => self.wanted.wildcard,
            }
    }

    /// Takes what a first request says that the client holds. With a cache, the content must be known too.
    pub(super) fn resume(&mut self, request: &RequestRef<'_>, cached: Option<&[Bytes]>) {
        self.held.came_with_state = !request.version.is_empty() || !request.initial_versions.is_empty();
        let entries = cached
            .unwrap_or_default()
            .iter()
            .filter_map(|bytes| Some((Entry::decode(bytes, true).ok()?, bytes)));
        let known: std::collections::HashMap<_, _> =
            entries.map(|(entry, bytes)| ((entry.name, entry.version), bytes)).collect();
        for &(name, version) in &request.initial_versions {
            self.resumed_bytes += cost_of(name) + version.len();
            match (cached, known.get(&(name, version))) {
                (None, _) => drop(self.held.accepted.insert(name.into(), Entry::stub(name, version))),
                (_, Some(&entry)) => drop(self.held.accepted.insert(name.into(), entry.clone())),
                (_, None) => _ = self.held.unsure.insert(name.into()),
            }
        }
    }

    /// Returns whether what the client has accepted has changed.
    pub(super) fn handle_request(&mut self, request: &RequestRef<'_>, first: bool) -> bool {
        let Amendment { taken, dropped } = self.wanted.amend(request, self.delta);
        if !dropped.is_empty() {
            self.held.keep_only(&self.wanted);
            dropped.iter().for_each(|name| _ = self.waiting.remove(name));
        }
        for name in &taken {
            let is_held = self.held.accepted.contains_key(name);
            if !(first && is_held) {
                self.held.unsure.extend(is_held.then(|| name.clone()));
                self.waiting.insert(name.clone());
            }
        }
        let has_new_names = !taken.is_empty() || !dropped.is_empty();
        let has_dropped = !dropped.is_empty();
        if self.delta {
            self.exchange.touch(taken.into_iter().chain(dropped));
        }

        let (is_accepted, is_whole) = (request.rejection.is_none(), self.is_whole());
        let answered = request
            .nonce
            .parse()
            .ok()
            .and_then(|nonce| self.held.answer(nonce, is_accepted, is_whole, &self.wanted));
        // One that answers nothing may be Envoy asking for endpoints again, to warm a cluster.
        self.exchange.is_due |= has_new_names || answered.is_none();
        let Some(Sent { server_nonce, version, .. }) = answered else { return has_dropped };
        if let Some(nonce) = server_nonce {
            let reason = |text: &[u8]| {
                String::from_utf8_lossy(&text[..text.len().min(REJECTION_BYTES)]).into_owned().into_bytes()
            };
            self.exchange
                .answer(Answer { nonce, verdict: request.rejection.map(reason).map_or(Ok(version), Err) });
        }
        is_accepted || has_dropped
    }

    pub(super) fn handle_opened(&mut self) {
        self.handle_closed();
        let held = self.held.accepted.keys().chain(&self.wanted.names);
        self.carried = self.has_sent.then(|| held.cloned().collect());
    }

    pub(super) fn handle_closed(&mut self) {
        (self.exchange, self.carried) = Default::default();
        self.held.unanswered.iter_mut().for_each(|sent| sent.server_nonce = None);
    }

    pub(super) fn end_resuming(&mut self) {
        self.carried = None;
    }

    pub(super) fn poll_request(&mut self) -> Option<Vec<u8>> {
        self.exchange.poll_request(&self.wanted, &self.held, self.delta)
    }

    /// Takes out what the client holds already, and returns whether anything is left to tell it.
    /// If not, the response is accepted here.
    pub(super) fn keep_differences(&mut self, response: &mut Response<'_>) -> bool {
        let is_whole = self.is_whole();
        let Some(carried) = &mut self.carried else { return true };
        let (held, waiting) = (&self.held, &self.waiting);
        let mut is_settled =
            |name: &str| carried.remove(name) && !held.is_in_doubt(name) && !waiting.contains(name);
        let (same, different): (Vec<Entry<'_>>, Vec<_>) = response.entries.iter().partition(|entry| {
            let known = held.accepted.get(entry.name).and_then(|known| Entry::decode(known, self.delta).ok());
            is_settled(entry.name)
                && known.is_some_and(|known| entry.says_the_same_as(&known, &self.resource_type))
        });
        response.removed.retain(|name| !is_settled(name) || held.may_hold(name));

        let is_news = match is_whole {
            true => same.len() != held.accepted.len() || !held.unsure.is_empty() || !waiting.is_empty(),
            false => !response.failed.is_empty() || waiting.contains(WILDCARD),
        };
        // Answers must reach the server in order.
        let must_queue = held.unanswered.iter().any(|sent| is_whole || sent.server_nonce.is_some());
        let tells = is_news || must_queue || !different.is_empty() || !response.removed.is_empty();
        if tells && is_whole {
            return true;
        }
        for entry in same {
            // This server's version is the one to give the next.
            self.held.accepted.insert(entry.name.into(), Bytes::copy_from_slice(entry.encoded));
        }
        response.entries = different;
        if !tells {
            self.exchange
                .answer(Answer { nonce: response.nonce.into(), verdict: Ok(response.version.into()) });
        }
        tells
    }

    /// Notes a response that goes to the client. One from a server settles all that it leaves out.
    pub(super) fn record(&mut self, response: &Response<'_>, nonce: u64, is_from_server: bool) -> &Sent {
        let is_whole = self.is_whole();
        if is_whole && is_from_server {
            self.waiting.clear();
        }
        let named = response
            .entries
            .iter()
            .map(|entry| entry.name)
            .chain(response.removed.iter().chain(&response.failed).copied());
        if !self.waiting.is_empty() {
            named.chain([WILDCARD]).for_each(|name| _ = self.waiting.remove(name));
        }
        self.has_sent = true;
        let (server_nonce, changes) =
            (is_from_server.then(|| response.nonce.into()), self.held.changes(response, is_whole));
        self.held.record(Sent { nonce, server_nonce, version: response.version.into(), changes });
        &self.held.unanswered[self.held.unanswered.len() - 1]
    }

    /// As much of what the client waits for as the cache has.
    pub(super) fn answer_from<'a>(&self, version: &'a str, cached: &'a [Bytes]) -> Option<Response<'a>> {
        if self.waiting.is_empty() || self.held.came_with_state {
            return None;
        }
        let is_awaited =
            |entry: &Entry<'_>| self.waiting.contains(WILDCARD) || self.waiting.contains(entry.name);
        let mut entries: Vec<_> =
            cached.iter().filter_map(|bytes| Entry::decode(bytes, self.delta).ok()).collect();
        if !self.waiting.contains(WILDCARD) && !entries.iter().any(is_awaited) {
            return None;
        }
        entries
            .retain(|entry| if self.is_whole() { self.wanted.covers(entry.name) } else { is_awaited(entry) });
        Some(Response { version, entries, ..Default::default() })
    }

    /// Whether the client has accepted something under each name that it has been sent.
    pub(super) fn is_established(&self) -> bool {
        let mut under_way = self.held.unanswered.iter().flat_map(|sent| &sent.changes);
        (self.held.has_accepted || self.wanted.is_empty())
            && under_way.all(|(name, change)| change.is_none() || self.held.accepted.contains_key(name))
    }
}
