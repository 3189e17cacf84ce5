//! The state machine that carries one local ADS stream over one server's stream after another. It has no socket or clock.
//!
//! Responses and ACKs are forwarded as they come, so the server's own ordering reaches the client.
//! The relay tracks the client's state only to resume on the next server and to fill the cache.

mod ack_state;
mod deferred_removal;
#[cfg(test)]
mod fuzz;
mod subscription;
#[cfg(test)]
mod tests;
mod type_state;
mod upstream_state;
mod virtual_hosts;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::Bytes;
use steerway_server::internal::{
    NAMES_PER_TYPE, RequestRef, TYPES_PER_STREAM, too_many_names, too_many_types,
};
use steerway_xds::ResourceType;
use steerway_xds::internal::{HOST_TABLE, Malformed, awaited_by, put_bytes, uses_vhds};
use tonic::Status;

use self::deferred_removal::RetainedClusters;
use self::subscription::WILDCARD;
use self::type_state::RelayTypeState;
use super::cache::{CacheSnapshot, CachedType};
use crate::wire::{EncodedResource, RawResponse};

/// How long the servers have for a first response, before the cache is served.
const CACHE_FALLBACK_DELAY: Duration = Duration::from_secs(3);
/// For this long after a move, the new server's unchanged resources are not forwarded to the client.
const RESUME_WINDOW: Duration = Duration::from_secs(30);
/// A name that a server leaves unanswered for this long no longer keeps the cache from being written.
const UNANSWERED_NAME_TIMEOUT: Duration = Duration::from_secs(30);
/// When more than this is queued for the client, the server's stream is closed until the client has caught up.
const MAX_BACKLOG_BYTES: usize = 32 << 20;

/// What the cache has for this client.
#[derive(Debug)]
pub(super) enum CacheState {
    /// There is no cache.
    Disabled,
    Empty,
    Standby(CacheSnapshot),
    InUse(CacheSnapshot),
}

#[derive(Debug)]
struct UpstreamStream {
    opened: Instant,
    /// Only the first request carries the node.
    has_sent_node: bool,
}

#[derive(Debug)]
pub(super) struct Relay {
    delta: bool,
    /// The encoded `Node`, as the client sent it.
    node: Vec<u8>,
    /// In the order of the client's first requests.
    types: Vec<RelayTypeState>,
    cached: CacheState,
    removals: RetainedClusters,
    started: Instant,
    server: Option<UpstreamStream>,
    /// The server's stream must close, and stay closed until the client has read the whole outbox.
    is_interrupted: bool,
    has_had_response: bool,
    last_subscribed: Instant,
    unsaved: bool,
    last_nonce: u64,
    outbox: VecDeque<Vec<u8>>,
    backlog: usize,
}

impl Relay {
    pub(super) fn new(delta: bool, node: &[u8], cached: CacheState, now: Instant) -> Self {
        Self {
            delta,
            node: node.into(),
            types: Vec::new(),
            cached,
            removals: RetainedClusters::default(),
            started: now,
            server: None,
            is_interrupted: false,
            has_had_response: false,
            last_subscribed: now,
            unsaved: false,
            last_nonce: 0,
            outbox: VecDeque::new(),
            backlog: 0,
        }
    }

    /// An error ends the local stream.
    pub(super) fn handle_request(&mut self, request: &RequestRef<'_>, now: Instant) -> Result<(), Status> {
        if request.type_url.is_empty() {
            return Err(Status::invalid_argument("a request on ADS needs a type_url"));
        }
        let known = self.types.iter().position(|state| state.resource_type.url() == request.type_url);
        if known.is_none() {
            if self.types.len() == TYPES_PER_STREAM {
                return Err(too_many_types());
            }
            let mut state = RelayTypeState::new(ResourceType::from_url(request.type_url), self.delta);
            let cached = match &self.cached {
                CacheState::Disabled => None,
                CacheState::Empty => Some(&[][..]),
                CacheState::Standby(snapshot) | CacheState::InUse(snapshot) => {
                    Some(snapshot.get(request.type_url).map_or(&[][..], |cached| &cached.entries))
                }
            };
            state.resume(request, cached);
            if let CacheState::Standby(snapshot) = &self.cached
                && !self.delta
                && state.acks.resumed
                && state.resource_type == ResourceType::CLUSTER
            {
                self.removals.load_cached(snapshot);
            }
            self.types.push(state);
        }
        let index = known.unwrap_or(self.types.len() - 1);
        let state = &mut self.types[index];
        let waiting = state.waiting.len();
        self.unsaved |= state.handle_request(request, known.is_none());
        if state.subscription.names.len() > NAMES_PER_TYPE {
            return Err(too_many_names());
        }
        if state.waiting.len() > waiting {
            self.last_subscribed = now;
        }
        if state.resource_type == ResourceType::ROUTES {
            let new: Vec<_> =
                request.names.iter().copied().filter(|name| state.waiting.contains(*name)).collect();
            virtual_hosts::mark_uncertain(&mut self.types, new.into_iter());
        }
        self.removals.update_usage(&self.types, now);
        self.respond_from_cache(index);
        Ok(())
    }

    /// Roughly the memory that the client's node and names take.
    pub(super) fn name_bytes(&self) -> usize {
        let names: usize =
            self.types.iter().map(|state| state.subscription.bytes + state.resumed_bytes).sum();
        self.node.len() + names
    }

    /// The next response for the client.
    pub(super) fn poll_response(&mut self) -> Option<Vec<u8>> {
        let response = self.outbox.pop_front();
        self.backlog -= response.as_ref().map_or(0, Vec::len);
        self.is_interrupted &= self.server.is_some() || !self.outbox.is_empty();
        response
    }

    pub(super) fn wants_server(&self) -> bool {
        !self.is_interrupted
    }

    pub(super) fn handle_opened(&mut self, now: Instant) {
        self.server = Some(UpstreamStream { opened: now, has_sent_node: false });
        self.last_subscribed = now;
        self.types.iter_mut().for_each(RelayTypeState::handle_opened);
        self.removals.handle_opened();
    }

    pub(super) fn handle_closed(&mut self) {
        self.server = None;
        self.is_interrupted &= !self.outbox.is_empty();
        self.types.iter_mut().for_each(RelayTypeState::handle_closed);
    }

    /// The next request for the server. Call it only when it can be sent.
    pub(super) fn poll_request(&mut self) -> Option<Vec<u8>> {
        let server = self.server.as_mut()?;
        let (mut request, state) =
            self.types.iter_mut().find_map(|state| Some((state.poll_request()?, &*state)))?;
        put_bytes(&mut request, if self.delta { 2 } else { 4 }, state.resource_type.url().as_bytes());
        if !std::mem::replace(&mut server.has_sent_node, true) {
            put_bytes(&mut request, if self.delta { 1 } else { 2 }, &self.node);
        }
        Some(request)
    }

    pub(super) fn handle_response(&mut self, message: &[u8], now: Instant) -> Result<(), Malformed> {
        let additions;
        let mut response = RawResponse::decode(message, self.delta)?;
        let index = self.types.iter().position(|state| state.resource_type.url() == response.type_url);
        let Some(index) = index else { return Ok(()) };
        let opened = match &self.server {
            Some(server) if !self.is_interrupted => server.opened,
            _ => return Ok(()),
        };
        if !matches!(self.cached, CacheState::Disabled) {
            self.cached = CacheState::Empty;
        }
        self.has_had_response = true;
        if now >= opened + RESUME_WINDOW {
            self.types.iter_mut().for_each(RelayTypeState::end_resuming);
        }
        let state = &self.types[index];
        if !self.delta && state.resource_type == ResourceType::CLUSTER && state.subscription.wildcard {
            additions = self.removals.additions(message, &response, &self.types, now);
            for entry in &additions {
                response.entries.push(EncodedResource::decode(entry, self.delta)?);
            }
            self.removals.update_usage(&self.types, now);
        } else if state.resource_type == ResourceType::ENDPOINTS {
            self.removals.keep_endpoints(&mut response);
        }
        if self.types[index].remove_unchanged(&mut response) {
            self.send(index, &response, true);
            self.is_interrupted = self.backlog > MAX_BACKLOG_BYTES && self.outbox.len() > 1;
        } else {
            self.unsaved = true;
        }
        Ok(())
    }

    fn send(&mut self, index: usize, response: &RawResponse<'_>, is_from_server: bool) {
        self.last_nonce += 1;
        let resource_type = self.types[index].resource_type.clone();
        // Envoy warms a changed cluster or listener until some of what it refers to arrives, changed or not.
        let warms = is_from_server && matches!(resource_type, ResourceType::CLUSTER | ResourceType::LISTENER);
        let decode =
            |entry: &Bytes| EncodedResource::decode(entry, self.delta).ok()?.resource(&resource_type);
        let acks = &self.types[index].acks;
        let changes = acks.changes(response, self.types[index].is_full_state());
        let mut changed = Vec::new();
        if warms {
            for (name, entry) in &changes {
                let earlier = if resource_type == ResourceType::LISTENER { acks.certain(name) } else { None };
                changed.extend(entry.as_ref().and_then(decode).map(|new| (new, earlier.and_then(decode))));
            }
        }
        self.types[index].record(response, changes, self.last_nonce, is_from_server);
        let awaited = |target: ResourceType| {
            changed.iter().flat_map(move |(new, earlier)| awaited_by(new, earlier.as_ref(), &target))
        };
        for state in self.types.iter_mut().filter(|state| state.resource_type != ResourceType::CLUSTER) {
            let needed = awaited(state.resource_type.clone());
            let held: Vec<_> = needed.filter(|name| state.acks.may_hold(name)).map(Into::into).collect();
            state.acks.uncertain.extend(held);
        }
        virtual_hosts::mark_uncertain(&mut self.types, awaited(HOST_TABLE));
        let message = response.encode(&self.last_nonce.to_string());
        self.backlog += message.len();
        self.outbox.push_back(message);
    }

    /// When `send_due_removals` is due.
    pub(super) fn removal_deadline(&self) -> Option<Instant> {
        self.removals.deadline(&self.types)
    }

    /// Removes the clusters that were kept for the client's routes, if their removal is due.
    pub(super) fn send_due_removals(&mut self, now: Instant) {
        let Some(message) = self.removals.take_due(&self.types, now) else { return };
        let clusters = self.types.iter().position(|state| state.resource_type == ResourceType::CLUSTER);
        // The message was decoded before, so this cannot fail.
        if let (Some(index), Ok(response)) = (clusters, RawResponse::decode(&message, self.delta)) {
            self.send(index, &response, false);
        }
    }

    /// When `use_cache` is due, if no server has answered by then.
    pub(super) fn cache_deadline(&self) -> Option<Instant> {
        matches!(self.cached, CacheState::Standby(_)).then(|| self.started + CACHE_FALLBACK_DELAY)
    }

    /// A server has denied this client, so the cache must not serve it either.
    pub(super) fn handle_denial(&mut self) {
        if matches!(self.cached, CacheState::Standby(_)) {
            self.cached = CacheState::Empty;
        }
    }

    /// Serves the cache until a server responds. Returns the snapshot only on the call that starts serving it.
    pub(super) fn use_cache(&mut self) -> Option<&CacheSnapshot> {
        self.cached = match std::mem::replace(&mut self.cached, CacheState::Empty) {
            // A resumed client's resources are at least as new as the cache.
            CacheState::Standby(_) if self.types.iter().any(|state| state.acks.resumed) => return None,
            CacheState::Standby(snapshot) => CacheState::InUse(snapshot),
            other => {
                self.cached = other;
                return None;
            }
        };
        (0..self.types.len()).for_each(|index| self.respond_from_cache(index));
        // The current server was told that the client holds nothing, so its stream must restart.
        self.is_interrupted = self.server.is_some();
        self.cache_in_use()
    }

    pub(super) fn cache_in_use(&self) -> Option<&CacheSnapshot> {
        if let CacheState::InUse(snapshot) = &self.cached { Some(snapshot) } else { None }
    }

    fn respond_from_cache(&mut self, index: usize) {
        let state = &self.types[index];
        if state.waiting.is_empty() {
            return;
        }
        let cached = self.cache_in_use().and_then(|snapshot| snapshot.get(state.resource_type.url()));
        let Some(cached) = cached.cloned() else { return };
        if let Some(response) = state.respond_from("cached", &cached.entries) {
            let has_host_tables = response.entries.iter().any(|entry| uses_vhds(entry.name));
            self.send(index, &RawResponse { type_url: &cached.type_url, ..response }, false);
            if has_host_tables
                && let Some(hosts) = virtual_hosts::position(&self.types).filter(|&hosts| hosts != index)
            {
                self.types[hosts].waiting.insert(WILDCARD.into());
                self.respond_from_cache(hosts);
            }
        }
    }

    /// Whether the client has been sent a response, or resumed with resources.
    pub(super) fn is_configured(&self) -> bool {
        self.last_nonce > 0 || self.types.iter().any(|state| state.acks.resumed)
    }

    pub(super) fn has_unsaved_changes(&self) -> bool {
        self.unsaved && self.has_had_response && !matches!(self.cached, CacheState::Disabled)
    }

    /// Marks the cache to be rewritten if a server is connected, which resets its age.
    pub(super) fn confirm(&mut self) {
        self.unsaved |= self.server.is_some();
    }

    pub(super) fn has_no_listeners(&self) -> bool {
        let mut listeners = self.types.iter().filter(|state| state.resource_type == ResourceType::LISTENER);
        listeners.any(|state| {
            state.subscription.wildcard
                && state.acks.has_accepted
                && state.acks.accepted.is_empty()
                && state.acks.uncertain.is_empty()
        })
    }

    /// Call this if the result of `take_unsaved` could not be written.
    pub(super) fn handle_save_failure(&mut self) {
        self.unsaved = true;
    }

    /// The client's accepted resources, if they have changed and are complete enough to start a client from.
    pub(super) fn take_unsaved(&mut self, now: Instant) -> Option<Vec<CachedType>> {
        let has_timed_out = self.server.is_some() && now >= self.last_subscribed + UNANSWERED_NAME_TIMEOUT;
        let is_complete = |state: &RelayTypeState| {
            if state.waiting.is_empty() { state.is_established() } else { has_timed_out }
        };
        if !self.has_unsaved_changes()
            || !self.types.iter().all(is_complete)
            || !has_timed_out && !virtual_hosts::are_complete(&self.types)
        {
            return None;
        }
        self.unsaved = false;
        let to_cached = |state: &RelayTypeState| CachedType {
            type_url: state.resource_type.url().into(),
            entries: state.acks.accepted.values().cloned().collect(),
        };
        Some(self.types.iter().filter(|state| state.acks.has_accepted).map(to_cached).collect())
    }
}
