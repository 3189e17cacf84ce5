//! One stream: requests and the time go in, responses and the next deadline come out.

use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_xds::ResourceType;
use steerway_xds::internal::{EXTENSION_CONFIG, Refers};
use tonic::Status;

use super::Policy;
use super::journal::{Exchange, Journal, Said, short};
use super::ledger::Answered;
use super::linger::{plan_endpoints, without_removals};
use super::pace::Pace;
use super::request::Request;
use super::response::{Format, Response, parse_nonce};
use super::resumption::{self, Resumption};
use super::standing::Standing;
use super::track::{Outgoing, Track, Tracks};
use super::unknown::UnknownNames;
use crate::quota::NameQuota;
use crate::store::{Set, Signal, Store, View};
use crate::{Client, Event, limits};

/// How long after a stream opens a client may still be resuming its types.
const RESUMING: Duration = Duration::from_secs(30);
/// An Envoy that has not asked for clusters by then is holding that request back. One that has not asked for
/// endpoints has none.
const FIRST_REQUESTS: Duration = Duration::from_secs(2);

/// A request for more new names than this is checked against its quota before it holds the store's lock.
const MANY_NAMES: usize = 10_000;

/// Make before break, for a client that takes all clusters.
const BOTTOM_UP: [ResourceType; 5] = [
    ResourceType::CLUSTER,
    ResourceType::ENDPOINTS,
    ResourceType::SECRET,
    ResourceType::LISTENER,
    ResourceType::ROUTES,
];
/// For a client that follows references, and so should hear of a new route before a cluster's end.
const TOP_DOWN: [ResourceType; 5] = [
    ResourceType::LISTENER,
    ResourceType::ROUTES,
    ResourceType::CLUSTER,
    ResourceType::ENDPOINTS,
    ResourceType::SECRET,
];

pub(crate) struct Session {
    store: Store,
    view: View,
    client: Arc<Client>,
    /// The one type of a stream that is not ADS.
    only: Option<ResourceType>,
    policy: Arc<Policy>,
    signal: Arc<Signal>,
    /// In the order in which they are answered.
    tracks: Vec<Track>,
    last_nonce: u64,
    journal: Journal,
    pace: Pace,
    unknown: UnknownNames,
    cluster_request_due: Option<Instant>,
    /// Whether the endpoints were sent again for want of that request.
    has_resent_endpoints: bool,
    deadline: Option<Instant>,
}

impl Session {
    /// The store must be loaded.
    pub(crate) fn new(
        (store, view): (Store, View),
        (client, quota): (Arc<Client>, NameQuota),
        only: Option<ResourceType>,
        policy: Arc<Policy>,
        signal: Arc<Signal>,
        now: Instant,
    ) -> Self {
        let (tracks, cluster_request_due, deadline) = (Vec::new(), None, None);
        Self {
            store,
            view,
            client,
            only,
            policy,
            signal,
            tracks,
            last_nonce: 0,
            journal: Journal::new(now),
            pace: Pace(now),
            unknown: UnknownNames::new(quota),
            cluster_request_due,
            has_resent_endpoints: false,
            deadline,
        }
    }

    /// Returns whether `poll_response` should be called. An error ends the stream.
    pub(crate) fn handle_request(&mut self, request: &Request<'_>, now: Instant) -> Result<bool, Status> {
        let index = self.track_for(request.type_url)?;
        let track = &mut self.tracks[index];

        let whole_state = track.format.is_whole_state();
        let reason = request
            .rejection
            .map(|text| String::from_utf8_lossy(&text[..text.len().min(limits::REJECTION_BYTES)]));
        let answered = parse_nonce(request.nonce)
            .and_then(|nonce| track.ledger.answer(nonce, reason.as_deref(), whole_state, now));
        if let Some(Answered { version, changed }) = answered {
            let (resource_type, delay) = (track.resource_type(), changed.map(|changed| now - changed));
            let (event, said) = match &reason {
                Some(reason) => (
                    Event::Nacked { resource_type, version, reason },
                    Said::Rejected { version: short(version) },
                ),
                None => (
                    Event::Acked { resource_type, version, delay },
                    Said::Accepted { version: short(version) },
                ),
            };
            self.journal.note(now, track.number, said);
            (self.policy.observer)(&self.client, event);
            track.ledger.share(&track.desired.set);
            track.resumption = Resumption::Done;
            // The baseline also keeps the names that the client came with.
            if reason.is_none() && track.baseline.is_none() {
                self.unknown.release_held(track.number)?;
            }
        } else {
            self.pace.count(now)?;
        }

        let Some(amendment) = track.amendment(request)? else {
            return Ok(!self.tracks.iter().all(Track::is_in_step));
        };
        let first = track.topic.is_none();
        self.unknown.unsubscribe(track.number, &amendment.remove)?;
        if amendment.add.len() > MANY_NAMES {
            let unknown = self.store.unknown((&self.view, track.resource_type()), &amendment.add);
            self.unknown.check_room(unknown.into_iter())?;
        }
        let mut unseen = None;
        self.store.read(track.topic.map(|topic| (topic, ())).into_iter(), |(), current| {
            unseen = self.signal.behind_since().filter(|_| current.set != track.desired.set);
        });
        let (topic, answer) =
            self.store.amend((&self.view, track.resource_type()), track.topic, &self.signal, &amendment);
        // The new answer hides a change that the stream has not seen yet.
        track.changed = track.changed.or(unseen);
        track.amended(request, &amendment, topic, answer);
        if first && amendment.wildcard {
            let held = request.initial_versions.iter().map(|&(name, _)| name);
            self.unknown.hold(track.number, held.filter(|name| track.desired.set.get(name).is_none()))?;
        }
        track.asked = Some(now);
        self.journal.note(now, track.number, Said::Asked { names: track.desired.names.len() as u32 });
        for name in amendment.add.iter().filter(|name| track.desired.set.resource(name).is_none()) {
            if let Some(shared) = track.desired.names.get(*name) {
                self.unknown.subscribe(track.number, shared)?;
            }
            (self.policy.observer)(
                &self.client,
                Event::NotFound { resource_type: track.resource_type(), name },
            );
        }
        if first && track.resumed {
            self.resume(index, now);
        }

        let takes_all =
            Tracks(&self.tracks).of(&ResourceType::CLUSTER).is_some_and(|track| track.desired.wildcard);
        let order = if takes_all { BOTTOM_UP } else { TOP_DOWN };
        self.tracks.sort_by_key(|track| {
            order.iter().position(|t| t == track.resource_type()).unwrap_or(order.len())
        });
        // The other types must come from the same generation as this one.
        self.signal.mark_behind(now);
        Ok(true)
    }

    fn track_for(&mut self, type_url: &str) -> Result<usize, Status> {
        let type_url = match &self.only {
            Some(only) if type_url.is_empty() || type_url == only.url() => only.url(),
            Some(only) => {
                return Err(Status::invalid_argument(format!(
                    "this service has only {}: use ADS",
                    only.url()
                )));
            }
            None if type_url.is_empty() => {
                return Err(Status::invalid_argument("a request on ADS needs a type_url"));
            }
            None => type_url,
        };
        if let Some(index) = self.tracks.iter().position(|track| track.resource_type().url() == type_url) {
            return Ok(index);
        }
        if self.tracks.len() == limits::TYPES_PER_STREAM {
            return Err(limits::too_many_types());
        }
        self.tracks.reserve_exact(1);
        let format = Format { resource_type: ResourceType::from_url(type_url), delta: self.client.delta };
        self.tracks.push(Track::new(format, self.tracks.len() as u8));
        Ok(self.tracks.len() - 1)
    }

    fn resume(&mut self, index: usize, now: Instant) {
        let is_envoy_on_ads = self.only.is_none() && &*self.client.user_agent_name == "envoy";
        let track = &mut self.tracks[index];
        let has_other_clusters = *track.resource_type() == ResourceType::CLUSTER
            && track.desired.wildcard
            && track.ledger.sent != track.desired.set;
        if is_envoy_on_ads && has_other_clusters && !track.format.delta && !self.policy.linger.is_zero() {
            track.resumption = Resumption::AwaitsEndpoints(now + FIRST_REQUESTS);
        }
        if is_envoy_on_ads && *track.resource_type() == ResourceType::ENDPOINTS {
            self.cluster_request_due = Some(now + FIRST_REQUESTS);
        }
        if track.format.delta {
            self.resume_warming(index);
        }
    }

    /// A client that comes back with current endpoints may still need them again, for a cluster that
    /// was sent just before it asked, or that has been warming since the last stream.
    fn resume_warming(&mut self, index: usize) {
        for parent in (0..self.tracks.len()).filter(|&parent| parent != index) {
            if let Some(baseline) = self.tracks[parent].baseline.clone() {
                self.resend_dependencies(parent, &baseline, index..index + 1);
            }
        }
    }

    /// Envoy warms a changed cluster or listener until what it refers to arrives, changed or not.
    fn resend_dependencies(&mut self, parent: usize, base: &Set, children: std::ops::Range<usize>) {
        if !matches!(*self.tracks[parent].resource_type(), ResourceType::CLUSTER | ResourceType::LISTENER) {
            return;
        }
        let sent = self.tracks[parent].ledger.sent.clone();
        for child in &mut self.tracks[children] {
            let resource_type = child.resource_type().clone();
            let is_warmed_for = matches!(
                resource_type,
                ResourceType::ENDPOINTS | ResourceType::ROUTES | ResourceType::SECRET | EXTENSION_CONFIG
            );
            if is_warmed_for && !child.ledger.sent.is_empty() {
                let changed = base.diff(&sent).filter_map(|change| change.new?.resource());
                changed
                    .flat_map(|resource| resource.references(&resource_type))
                    .for_each(|name| child.send_again(name));
            }
        }
    }

    pub(crate) fn standings(&self) -> Vec<Standing> {
        let mut current = Vec::with_capacity(self.tracks.len());
        let tracks = self.tracks.iter().filter_map(|track| Some((track.topic?, track)));
        self.store.read(tracks, |track, answer| current.push((track, answer.clone())));
        let (marked, opened) = (self.signal.behind_since(), self.journal.opened);
        current.into_iter().map(|(track, answer)| Standing::of(track, answer, marked, opened)).collect()
    }

    pub(crate) fn exchanges(&self) -> Vec<Exchange> {
        let track = |number| self.tracks.iter().find(|track| track.number == number);
        self.journal.read(|number| Some(track(number)?.resource_type().clone()))
    }

    #[cfg(test)]
    pub(super) fn signal(&self) -> &Arc<Signal> {
        &self.signal
    }

    /// When `poll_response`, having returned `None`, must be called again at the latest.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// The next response, built from the newest state. Call it only when it can be sent.
    pub(crate) fn poll_response(&mut self, now: Instant) -> Option<Response> {
        if let Some(changed) = self.signal.take_behind() {
            let tracks = self.tracks.iter_mut().filter_map(|track| Some((track.topic?, track)));
            self.store.read(tracks, |track, answer| track.refresh(answer, changed));
        }
        self.check_cluster_request(now);
        self.deadline = self.check_endpoints_request(now).or(self.cluster_request_due);

        for index in 0..self.tracks.len() {
            let target = self.plan(index, now);
            let track = &mut self.tracks[index];
            if now > self.journal.opened + RESUMING {
                track.baseline = None;
            }
            let outgoing = target.and_then(|target| track.respond(target, self.last_nonce + 1, now));
            track.ledger.share(&track.desired.set);
            track.changed.take_if(|_| track.ledger.sent == track.desired.set);
            if let Some(Outgoing { response, base }) = outgoing {
                self.last_nonce = response.nonce;
                let (resource_type, version) = (track.resource_type(), track.ledger.sent.version());
                (self.policy.observer)(
                    &self.client,
                    Event::Sent { resource_type, version, resources: response.body.resources },
                );
                let said = Said::Sent { version: short(version), resources: response.body.resources as u32 };
                self.journal.note(now, track.number, said);
                self.resend_dependencies(index, &base, 0..self.tracks.len());
                return Some(response);
            }
            let busy = track.ledger.busy_until().filter(|&until| until > now && !track.is_in_step());
            self.deadline = [self.deadline, busy, track.linger.deadline(), track.held.deadline()]
                .into_iter()
                .flatten()
                .min();
        }
        None
    }

    /// Envoy asks for no clusters while one is warming, not even on a new stream.
    fn check_cluster_request(&mut self, now: Instant) {
        let Some(due) = self.cluster_request_due else { return };
        if Tracks(&self.tracks).of(&ResourceType::CLUSTER).is_some()
            || now >= due && self.has_resent_endpoints
        {
            self.cluster_request_due = None;
        } else if now >= due {
            // The endpoints end the warming, and the request for clusters follows.
            (self.cluster_request_due, self.has_resent_endpoints) = (Some(now + FIRST_REQUESTS), true);
            for track in
                self.tracks.iter_mut().filter(|track| *track.resource_type() == ResourceType::ENDPOINTS)
            {
                track.desired.names.clone().iter().for_each(|name| track.send_again(name));
            }
        }
    }

    /// Returns until when the first response of clusters waits for the client to ask for endpoints.
    fn check_endpoints_request(&mut self, now: Instant) -> Option<Instant> {
        let (index, due) =
            self.tracks.iter().enumerate().find_map(|(index, track)| match track.resumption {
                Resumption::AwaitsEndpoints(due) => Some((index, due)),
                _ => None,
            })?;
        let endpoints =
            self.tracks.iter().position(|track| *track.resource_type() == ResourceType::ENDPOINTS);
        if endpoints.is_none() && now < due {
            return Some(due);
        }
        self.tracks[index].resumption = Resumption::Done;
        let [clusters, endpoints] = self.tracks.get_disjoint_mut([index, endpoints?]).ok()?;
        let removed = self.store.removed(&self.view);
        resumption::infer_clusters(&mut clusters.ledger, &clusters.desired.set, &endpoints.desired, &removed);
        resumption::restore_endpoints(endpoints, &removed);
        None
    }

    /// What the client should hold of one type now, or `None` if it must not be answered yet.
    fn plan(&mut self, index: usize, now: Instant) -> Option<Set> {
        let track = &mut self.tracks[index];
        // The client may hold the name that is not loaded, and would take a list without it as its deletion.
        if track.resumed
            && !track.has_responded
            && track.format.is_whole_state()
            && track.desired.is_partial()
        {
            return None;
        }
        if matches!(track.resumption, Resumption::AwaitsEndpoints(_)) {
            return None;
        }
        // It has not said which clusters it has, and one of them is still warming.
        let may_need_clusters = matches!(
            *track.resource_type(),
            ResourceType::LISTENER | ResourceType::ROUTES | EXTENSION_CONFIG
        );
        if self.cluster_request_due.is_some() && may_need_clusters && track.ledger.sent != track.desired.set {
            // Their deadlines would pass with nothing to act on them.
            (track.linger, track.held) = Default::default();
            return None;
        }
        let (mut linger, mut held) = (std::mem::take(&mut track.linger), std::mem::take(&mut track.held));
        if self.only.is_some() || track.ledger.sent == track.desired.set {
            return Some(track.desired.set.clone());
        }
        let (track, tracks) = (&self.tracks[index], Tracks(&self.tracks));
        let context = (&*self.policy, &*self.client);
        let target = match *track.resource_type() {
            ResourceType::CLUSTER => Some(linger.plan(track, tracks, &self.policy, now)),
            // Until it asks for clusters, any whose endpoints are gone may still be in use.
            ResourceType::ENDPOINTS if self.cluster_request_due.is_some() && !self.has_resent_endpoints => {
                Some(without_removals(track))
            }
            ResourceType::ENDPOINTS => Some(plan_endpoints(track, tracks)),
            ResourceType::LISTENER => held.plan(track, track.desired.set.clone(), tracks, context, now),
            ResourceType::ROUTES | EXTENSION_CONFIG => {
                held.plan(track, linger.plan(track, tracks, &self.policy, now), tracks, context, now)
            }
            _ => Some(track.desired.set.clone()),
        };
        let track = &mut self.tracks[index];
        held.take_to_send_again().iter().for_each(|name| track.send_again(name));
        (track.linger, track.held) = (linger, held);
        if track.resumed && track.format.is_whole_state() && *track.resource_type() == ResourceType::CLUSTER {
            return resumption::without_unknown(track, target?, || self.store.removed(&self.view));
        }
        target
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.store.leave(self.tracks.iter().filter_map(|track| track.topic), &self.signal);
    }
}
