//! One local ADS stream, carried over one server's stream after another. It has no socket or clock.
//!
//! Responses and answers are passed on as they come, so the server's own ordering reaches the client.
//! The relay only keeps track, in order to resume on the next server and to fill the cache.

mod exchange;
#[cfg(test)]
mod fuzz;
mod holdings;
mod keys;
mod linger;
mod subscription;
#[cfg(test)]
mod tests;
mod track;
mod wire;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use steerway_server::internal::{
    NAMES_PER_TYPE, RequestRef, TYPES_PER_STREAM, too_many_names, too_many_types,
};
use steerway_xds::ResourceType;
use steerway_xds::internal::{Malformed, Refers, put_bytes};
use tonic::Status;

pub(super) use self::keys::without_keys;
use self::linger::Linger;
use self::track::Track;
pub(super) use self::wire::{Entry, Response};
use super::cache::{Shelf, Snapshot};

/// How long the servers have for a first answer, before the cache gives it.
const CACHE_AFTER: Duration = Duration::from_secs(3);
/// For this long after a move, what the new server repeats is kept from the client.
const RESUMING: Duration = Duration::from_secs(30);
/// A name that a server leaves unanswered for this long no longer keeps the cache from being written.
const NEVER_ANSWERED: Duration = Duration::from_secs(30);
/// When more than this waits for the client, the server's stream is closed until the client has read it.
const BACKLOG_BYTES: usize = 32 << 20;

/// What the cache has for this client.
#[derive(Debug)]
pub(super) enum Cached {
    /// There is no cache.
    Off,
    Nothing,
    Standby(Snapshot),
    InUse(Snapshot),
}

#[derive(Debug)]
pub(super) struct Relay {
    delta: bool,
    /// Encoded, as the client sent it.
    node: Vec<u8>,
    /// In the order in which the client first asked.
    tracks: Vec<Track>,
    cached: Cached,
    linger: Linger,
    started: Instant,
    /// The server's stream: when it opened, and whether it has been told the node.
    server: Option<(Instant, bool)>,
    /// The server's stream must close, and stay closed until the client has read all.
    is_interrupted: bool,
    has_heard: bool,
    last_asked: Instant,
    unsaved: bool,
    last_nonce: u64,
    outbox: VecDeque<Vec<u8>>,
    backlog: usize,
}

impl Relay {
    pub(super) fn new(delta: bool, node: &[u8], cached: Cached, now: Instant) -> Self {
        Self {
            delta,
            node: node.into(),
            tracks: Vec::new(),
            cached,
            linger: Linger::default(),
            started: now,
            server: None,
            is_interrupted: false,
            has_heard: false,
            last_asked: now,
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
        let known = self.tracks.iter().position(|track| track.resource_type.url() == request.type_url);
        if known.is_none() {
            if self.tracks.len() == TYPES_PER_STREAM {
                return Err(too_many_types());
            }
            let mut track = Track::new(ResourceType::from_url(request.type_url), self.delta);
            let cached = match &self.cached {
                Cached::Off => None,
                Cached::Nothing => Some(&[][..]),
                Cached::Standby(snapshot) | Cached::InUse(snapshot) => {
                    Some(snapshot.shelf(request.type_url).map_or(&[][..], |shelf| &shelf.entries))
                }
            };
            track.resume(request, cached);
            if let Cached::Standby(snapshot) = &self.cached
                && !self.delta
                && track.held.came_with_state
                && track.resource_type == ResourceType::CLUSTER
            {
                self.linger.recall(snapshot);
            }
            self.tracks.push(track);
        }
        let index = known.unwrap_or(self.tracks.len() - 1);
        let track = &mut self.tracks[index];
        let waiting = track.waiting.len();
        self.unsaved |= track.handle_request(request, known.is_none());
        if track.wanted.names.len() > NAMES_PER_TYPE {
            return Err(too_many_names());
        }
        if track.waiting.len() > waiting {
            self.last_asked = now;
        }
        self.linger.review(&self.tracks, now);
        self.answer_from_cache(index);
        Ok(())
    }

    /// What the node and the names that the client has brought take in memory, roughly.
    pub(super) fn name_bytes(&self) -> usize {
        let names: usize = self.tracks.iter().map(|track| track.wanted.bytes + track.resumed_bytes).sum();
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
        (self.server, self.last_asked) = (Some((now, false)), now);
        self.tracks.iter_mut().for_each(Track::handle_opened);
        self.linger.handle_opened();
    }

    pub(super) fn handle_closed(&mut self) {
        self.server = None;
        self.is_interrupted &= !self.outbox.is_empty();
        self.tracks.iter_mut().for_each(Track::handle_closed);
    }

    /// The next request for the server. Call it only when it can be sent.
    pub(super) fn poll_request(&mut self) -> Option<Vec<u8>> {
        let (_, introduced) = self.server.as_mut()?;
        let (mut request, track) =
            self.tracks.iter_mut().find_map(|track| Some((track.poll_request()?, &*track)))?;
        put_bytes(&mut request, if self.delta { 2 } else { 4 }, track.resource_type.url().as_bytes());
        if !std::mem::replace(introduced, true) {
            put_bytes(&mut request, if self.delta { 1 } else { 2 }, &self.node);
        }
        Some(request)
    }

    pub(super) fn handle_response(&mut self, message: &[u8], now: Instant) -> Result<(), Malformed> {
        let additions;
        let mut response = Response::decode(message, self.delta)?;
        let index = self.tracks.iter().position(|track| track.resource_type.url() == response.type_url);
        let (Some(index), Some((opened, _)), false) = (index, self.server, self.is_interrupted) else {
            return Ok(());
        };
        if !matches!(self.cached, Cached::Off) {
            self.cached = Cached::Nothing;
        }
        self.has_heard = true;
        if now >= opened + RESUMING {
            self.tracks.iter_mut().for_each(Track::end_resuming);
        }
        let track = &self.tracks[index];
        if !self.delta && track.resource_type == ResourceType::CLUSTER && track.wanted.wildcard {
            additions = self.linger.additions(message, &response, &self.tracks, now);
            for entry in &additions {
                response.entries.push(Entry::decode(entry, self.delta)?);
            }
            self.linger.review(&self.tracks, now);
        } else if track.resource_type == ResourceType::ENDPOINTS {
            self.linger.spare_endpoints(&mut response);
        }
        if self.tracks[index].keep_differences(&mut response) {
            self.send(index, &response, true);
            self.is_interrupted = self.backlog > BACKLOG_BYTES && self.outbox.len() > 1;
        } else {
            self.unsaved = true;
        }
        Ok(())
    }

    fn send(&mut self, index: usize, response: &Response<'_>, is_from_server: bool) {
        self.last_nonce += 1;
        let resource_type = self.tracks[index].resource_type.clone();
        let sent = self.tracks[index].record(response, self.last_nonce, is_from_server);
        // Envoy warms a changed cluster or listener until what it refers to arrives, changed or not.
        let warms = is_from_server && matches!(resource_type, ResourceType::CLUSTER | ResourceType::LISTENER);
        let changed = sent.changes.values().flatten().filter(|_| warms);
        let changed: Vec<_> = changed
            .filter_map(|entry| Entry::decode(entry, self.delta).ok()?.resource(&resource_type))
            .collect();
        for track in self.tracks.iter_mut().filter(|track| track.resource_type != ResourceType::CLUSTER) {
            let needed = changed.iter().flat_map(|parent| parent.references(&track.resource_type));
            let held: Vec<_> = needed.filter(|name| track.held.may_hold(name)).map(Into::into).collect();
            track.held.unsure.extend(held);
        }
        let message = response.encode(&self.last_nonce.to_string());
        self.backlog += message.len();
        self.outbox.push_back(message);
    }

    /// When `end_linger` is due.
    pub(super) fn linger_deadline(&self) -> Option<Instant> {
        self.linger.deadline(&self.tracks)
    }

    /// Removes the clusters that were kept for the client's routes, if their time is over.
    pub(super) fn end_linger(&mut self, now: Instant) {
        let Some(message) = self.linger.take_release(&self.tracks, now) else { return };
        let clusters = self.tracks.iter().position(|track| track.resource_type == ResourceType::CLUSTER);
        // It was decoded once before.
        if let (Some(index), Ok(response)) = (clusters, Response::decode(&message, self.delta)) {
            self.send(index, &response, false);
        }
    }

    /// When `use_cache` is due, if no server has answered by then.
    pub(super) fn cache_deadline(&self) -> Option<Instant> {
        matches!(self.cached, Cached::Standby(_)).then(|| self.started + CACHE_AFTER)
    }

    /// A server has said that this client is not entitled, so the cache must not say otherwise.
    pub(super) fn handle_denial(&mut self) {
        if matches!(self.cached, Cached::Standby(_)) {
            self.cached = Cached::Nothing;
        }
    }

    /// Answers from the cache until a server does. Returns what it holds, the first time that it is of use.
    pub(super) fn use_cache(&mut self) -> Option<&Snapshot> {
        self.cached = match std::mem::replace(&mut self.cached, Cached::Nothing) {
            // It holds what is at least as new.
            Cached::Standby(_) if self.tracks.iter().any(|track| track.held.came_with_state) => return None,
            Cached::Standby(snapshot) => Cached::InUse(snapshot),
            other => {
                self.cached = other;
                return None;
            }
        };
        (0..self.tracks.len()).for_each(|index| self.answer_from_cache(index));
        // That server was told that the client holds nothing.
        self.is_interrupted = self.server.is_some();
        self.cache_in_use()
    }

    pub(super) fn cache_in_use(&self) -> Option<&Snapshot> {
        if let Cached::InUse(snapshot) = &self.cached { Some(snapshot) } else { None }
    }

    fn answer_from_cache(&mut self, index: usize) {
        let track = &self.tracks[index];
        let shelf = self.cache_in_use().and_then(|snapshot| snapshot.shelf(track.resource_type.url()));
        let Some(shelf) = shelf.filter(|_| !track.waiting.is_empty()).cloned() else { return };
        if let Some(response) = track.answer_from("cached", &shelf.entries) {
            self.send(index, &Response { type_url: &shelf.type_url, ..response }, false);
        }
    }

    /// Whether the client has something to work with.
    pub(super) fn is_configured(&self) -> bool {
        self.last_nonce > 0 || self.tracks.iter().any(|track| track.held.came_with_state)
    }

    pub(super) fn has_unsaved_changes(&self) -> bool {
        self.unsaved && self.has_heard && !matches!(self.cached, Cached::Off)
    }

    /// Has the cache written again, if a server vouches for it at this moment.
    pub(super) fn confirm(&mut self) {
        self.unsaved |= self.server.is_some();
    }

    pub(super) fn has_no_listeners(&self) -> bool {
        let mut listeners = self.tracks.iter().filter(|track| track.resource_type == ResourceType::LISTENER);
        listeners.any(|track| {
            track.wanted.wildcard
                && track.held.has_accepted
                && track.held.accepted.is_empty()
                && track.held.unsure.is_empty()
        })
    }

    /// What was taken could not be written.
    pub(super) fn handle_unsaved(&mut self) {
        self.unsaved = true;
    }

    /// What the client has accepted, if that has changed and is enough to start another from.
    pub(super) fn take_unsaved(&mut self, now: Instant) -> Option<Vec<Shelf>> {
        let has_given_up = self.server.is_some() && now >= self.last_asked + NEVER_ANSWERED;
        let is_whole =
            |track: &Track| if track.waiting.is_empty() { track.is_established() } else { has_given_up };
        if !self.has_unsaved_changes() || !self.tracks.iter().all(is_whole) {
            return None;
        }
        self.unsaved = false;
        let shelf = |track: &Track| Shelf {
            type_url: track.resource_type.url().into(),
            entries: track.held.accepted.values().cloned().collect(),
        };
        Some(self.tracks.iter().filter(|track| track.held.has_accepted).map(shelf).collect())
    }
}
