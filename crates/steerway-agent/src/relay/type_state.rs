//! The relay's state for one resource type, between the local client and whichever server is in use.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bytes::Bytes;
use steerway_server::internal::RequestRef;
use steerway_util::{Name, htpasswd};
use steerway_xds::ResourceType;

use super::ack_state::{RelayAckState, UnackedResponse};
use super::subscription::{LocalSubscription, SubscriptionDiff, WILDCARD, name_cost};
use super::upstream_state::{QueuedAck, UpstreamTypeState};
use crate::wire::{EncodedResource, RawResponse};

const MAX_NACK_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct RelayTypeState {
    pub(super) resource_type: ResourceType,
    delta: bool,
    pub(super) subscription: LocalSubscription,
    pub(super) acks: RelayAckState,
    /// The names that were requested and have had no response. They may include the wildcard.
    pub(super) waiting: BTreeSet<Name>,
    upstream: UpstreamTypeState,
    /// After a move to a new server: the names that the client held and that server has not sent yet. Only these are
    /// suppressed if unchanged. A server that repeats a resource later has a reason, such as warming.
    unconfirmed: Option<BTreeSet<Name>>,
    has_sent: bool,
    /// The cost of the names in the client's `initial_resource_versions`.
    pub(super) resumed_bytes: usize,
}

impl RelayTypeState {
    pub(super) fn new(resource_type: ResourceType, delta: bool) -> Self {
        Self {
            resource_type,
            delta,
            subscription: LocalSubscription::default(),
            acks: RelayAckState::default(),
            waiting: BTreeSet::new(),
            upstream: UpstreamTypeState::default(),
            unconfirmed: None,
            has_sent: false,
            resumed_bytes: 0,
        }
    }

    /// Whether every response lists all resources, so that one left out is deleted.
    pub(super) fn is_full_state(&self) -> bool {
        !self.delta
            && match self.resource_type {
                ResourceType::CLUSTER | ResourceType::LISTENER => true,
                ResourceType::ENDPOINTS | ResourceType::ROUTES | ResourceType::SECRET => false,
                _ => self.subscription.wildcard,
            }
    }

    /// Records what a first request says that the client holds. With a cache, a resource counts as accepted only if
    /// the cache has its content.
    pub(super) fn resume(&mut self, request: &RequestRef<'_>, cached: Option<&[Bytes]>) {
        self.acks.resumed = !request.version.is_empty() || !request.initial_versions.is_empty();
        let entries = cached
            .unwrap_or_default()
            .iter()
            .filter_map(|bytes| Some((EncodedResource::decode(bytes, true).ok()?, bytes)));
        let known: HashMap<_, _> =
            entries.map(|(entry, bytes)| ((entry.name, entry.version), bytes)).collect();
        for &(name, version) in &request.initial_versions {
            self.resumed_bytes += name_cost(name) + version.len();
            match (cached, known.get(&(name, version))) {
                // The agent reads passwords from this resource, so it must be sent again.
                (None, _) if name == htpasswd::FILTER => _ = self.acks.uncertain.insert(name.into()),
                (None, _) => {
                    drop(self.acks.accepted.insert(name.into(), EncodedResource::stub(name, version)))
                }
                (_, Some(&entry)) => drop(self.acks.accepted.insert(name.into(), entry.clone())),
                (_, None) => _ = self.acks.uncertain.insert(name.into()),
            }
        }
    }

    /// Returns whether the client's accepted resources have changed.
    pub(super) fn handle_request(&mut self, request: &RequestRef<'_>, first: bool) -> bool {
        let SubscriptionDiff { added, removed } = self.subscription.apply(request, self.delta);
        if !removed.is_empty() {
            self.acks.retain_subscribed(&self.subscription);
            for name in &removed {
                self.waiting.remove(name);
            }
        }
        for name in &added {
            let is_held = self.acks.accepted.contains_key(name);
            if !(first && is_held) {
                if is_held {
                    self.acks.uncertain.insert(name.clone());
                }
                self.waiting.insert(name.clone());
            }
        }
        let has_changed_names = !added.is_empty() || !removed.is_empty();
        let has_removed = !removed.is_empty();
        if self.delta {
            self.upstream.record_changes(added.into_iter().chain(removed));
        }

        let is_accepted = request.rejection.is_none();
        let is_full_state = self.is_full_state();
        let answered =
            request.nonce.parse().ok().and_then(|nonce| {
                self.acks.handle_ack(nonce, is_accepted, is_full_state, &self.subscription)
            });
        // A request that ACKs nothing may be Envoy asking for endpoints again, to warm a cluster.
        self.upstream.is_due |= has_changed_names || answered.is_none();
        let Some(UnackedResponse { server_nonce, version, .. }) = answered else { return has_removed };
        if let Some(nonce) = server_nonce {
            let reason = |text: &[u8]| {
                String::from_utf8_lossy(&text[..text.len().min(MAX_NACK_BYTES)]).into_owned().into_bytes()
            };
            self.upstream.queue_ack(QueuedAck {
                nonce,
                outcome: request.rejection.map(reason).map_or(Ok(version), Err),
            });
        }
        is_accepted || has_removed
    }

    pub(super) fn handle_opened(&mut self) {
        self.handle_closed();
        let names = self.acks.accepted.keys().chain(&self.subscription.names);
        self.unconfirmed = self.has_sent.then(|| names.cloned().collect());
    }

    pub(super) fn handle_closed(&mut self) {
        self.upstream = UpstreamTypeState::default();
        self.unconfirmed = None;
        for pending in &mut self.acks.in_flight {
            pending.server_nonce = None;
        }
    }

    pub(super) fn end_resuming(&mut self) {
        self.unconfirmed = None;
    }

    pub(super) fn poll_request(&mut self) -> Option<Vec<u8>> {
        self.upstream.poll_request(&self.subscription, &self.acks, self.delta)
    }

    /// Removes from the response what the client already holds, and returns whether to send the rest.
    /// If nothing is left, the relay ACKs the response itself.
    pub(super) fn remove_unchanged(&mut self, response: &mut RawResponse<'_>) -> bool {
        let is_full_state = self.is_full_state();
        let Some(unconfirmed) = &mut self.unconfirmed else { return true };
        let acks = &self.acks;
        let waiting = &self.waiting;
        let mut confirm_name =
            |name: &str| unconfirmed.remove(name) && !acks.is_uncertain(name) && !waiting.contains(name);
        let (same, different): (Vec<EncodedResource<'_>>, Vec<_>) =
            response.entries.iter().partition(|entry| {
                let known = acks
                    .accepted
                    .get(entry.name)
                    .and_then(|known| EncodedResource::decode(known, self.delta).ok());
                confirm_name(entry.name)
                    && known.is_some_and(|known| entry.has_same_content(&known, &self.resource_type))
            });
        response.removed.retain(|name| !confirm_name(name) || acks.may_hold(name));

        let has_changes = match is_full_state {
            true => same.len() != acks.accepted.len() || !acks.uncertain.is_empty() || !waiting.is_empty(),
            false => !response.failed.is_empty() || waiting.contains(WILDCARD),
        };
        // ACKs must reach the server in order.
        let must_queue = acks.in_flight.iter().any(|pending| is_full_state || pending.server_nonce.is_some());
        let must_send = has_changes || must_queue || !different.is_empty() || !response.removed.is_empty();
        if must_send && is_full_state {
            return true;
        }
        for entry in same {
            // The next server must be given this server's version.
            self.acks.accepted.insert(entry.name.into(), Bytes::copy_from_slice(entry.encoded));
        }
        response.entries = different;
        if !must_send {
            self.upstream
                .queue_ack(QueuedAck { nonce: response.nonce.into(), outcome: Ok(response.version.into()) });
        }
        must_send
    }

    /// Records a response that goes to the client. A full-state response from a server also answers the names that
    /// it leaves out.
    pub(super) fn record(
        &mut self,
        response: &RawResponse<'_>,
        changes: BTreeMap<Name, Option<Bytes>>,
        nonce: u64,
        is_from_server: bool,
    ) {
        let is_full_state = self.is_full_state();
        if is_full_state && is_from_server {
            self.waiting.clear();
        }
        let named = response
            .entries
            .iter()
            .map(|entry| entry.name)
            .chain(response.removed.iter().chain(&response.failed).copied());
        if !self.waiting.is_empty() {
            for name in named.chain([WILDCARD]) {
                self.waiting.remove(name);
            }
        }
        self.has_sent = true;
        let server_nonce = is_from_server.then(|| response.nonce.into());
        self.acks.record(UnackedResponse { nonce, server_nonce, version: response.version.into(), changes });
    }

    /// A response with the cached resources that the client is waiting for.
    pub(super) fn respond_from<'a>(&self, version: &'a str, cached: &'a [Bytes]) -> Option<RawResponse<'a>> {
        if self.waiting.is_empty() || self.acks.resumed {
            return None;
        }
        let is_awaited = |entry: &EncodedResource<'_>| {
            self.waiting.contains(WILDCARD) || self.waiting.contains(entry.name)
        };
        let mut entries: Vec<_> =
            cached.iter().filter_map(|bytes| EncodedResource::decode(bytes, self.delta).ok()).collect();
        if !self.waiting.contains(WILDCARD) && !entries.iter().any(is_awaited) {
            return None;
        }
        entries.retain(|entry| {
            if self.is_full_state() { self.subscription.covers(entry.name) } else { is_awaited(entry) }
        });
        Some(RawResponse { version, entries, ..Default::default() })
    }

    /// Whether the client has accepted some version of each resource that it has been sent.
    pub(super) fn is_established(&self) -> bool {
        let mut in_flight = self.acks.in_flight.iter().flat_map(|pending| &pending.changes);
        (self.acks.has_accepted || self.subscription.is_empty())
            && in_flight.all(|(name, change)| change.is_none() || self.acks.accepted.contains_key(name))
    }
}
