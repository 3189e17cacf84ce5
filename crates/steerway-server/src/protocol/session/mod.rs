//! One stream: requests and the time go in, responses and the next deadline come out.

mod subscription;

use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_xds::ResourceType;
use steerway_xds::internal::{EXTENSION_CONFIG, HOST_TABLE, awaited_by};
use tonic::Status;

use super::ack_state::AnsweredResponse;
use super::deferred_removal::{plan_endpoints, without_removals};
use super::message_log::{LoggedMessage, MessageLog, MessageLogEntry, short};
use super::rate_limit::RequestRateLimiter;
use super::request::RequestRef;
use super::response::{EncodedResponse, ResponseFormat, parse_nonce};
use super::sync_status::SyncStatus;
use super::type_state::{OutgoingResponse, Resumption, TypeState, TypeStates};
use super::unknown_names::UnknownNames;
use super::{SessionSettings, resumption};
use crate::quota::NameQuota;
use crate::store::{ChangeSignal, ResourceSet, ResourceSlot, SlotChange, Store, SubscriptionChange, View};
use crate::{Client, Event, limits};

/// How long after a stream opens a client may still be resuming its types.
const RESUMING: Duration = Duration::from_secs(30);
/// An Envoy that has sent no CDS request by then is holding it back. One that has sent no EDS request has no EDS
/// clusters.
const FIRST_REQUESTS: Duration = Duration::from_secs(2);

/// The order of make before break, for a client with a wildcard CDS subscription.
const BOTTOM_UP: [ResourceType; 5] = [
    ResourceType::CLUSTER,
    ResourceType::ENDPOINTS,
    ResourceType::SECRET,
    ResourceType::LISTENER,
    ResourceType::ROUTES,
];
/// The order for a client that follows references, and so should get a new route before a cluster's removal.
const TOP_DOWN: [ResourceType; 5] = [
    ResourceType::LISTENER,
    ResourceType::ROUTES,
    ResourceType::CLUSTER,
    ResourceType::ENDPOINTS,
    ResourceType::SECRET,
];

pub(crate) struct SessionParams {
    pub(crate) store: Store,
    pub(crate) view: View,
    pub(crate) client: Arc<Client>,
    pub(crate) quota: NameQuota,
    /// The one type of a stream that is not ADS.
    pub(crate) only: Option<ResourceType>,
    pub(crate) settings: Arc<SessionSettings>,
    pub(crate) signal: Arc<ChangeSignal>,
}

pub(crate) struct XdsSession {
    store: Store,
    /// The view that the stream was given, the layers above it, and both together.
    base_view: View,
    overlay: Option<View>,
    view: View,
    client: Arc<Client>,
    /// The one type of a stream that is not ADS.
    only: Option<ResourceType>,
    settings: Arc<SessionSettings>,
    signal: Arc<ChangeSignal>,
    /// In the order in which their responses are sent.
    types: Vec<TypeState>,
    last_nonce: u64,
    message_log: MessageLog,
    rate_limiter: RequestRateLimiter,
    unknown: UnknownNames,
    cluster_request_due: Option<Instant>,
    /// Whether the endpoints were resent because the CDS request did not come.
    has_resent_endpoints: bool,
    deadline: Option<Instant>,
}

impl XdsSession {
    /// The store must be loaded.
    pub(crate) fn new(params: SessionParams, now: Instant) -> Self {
        let SessionParams { store, view, client, quota, only, settings, signal } = params;
        Self {
            store,
            base_view: view.clone(),
            overlay: None,
            view,
            client,
            only,
            settings,
            signal,
            types: Vec::new(),
            last_nonce: 0,
            message_log: MessageLog::new(now),
            rate_limiter: RequestRateLimiter::default(),
            unknown: UnknownNames::new(quota),
            cluster_request_due: None,
            has_resent_endpoints: false,
            deadline: None,
        }
    }

    /// Returns whether `poll_response` should be called. An error ends the stream.
    pub(crate) fn handle_request(&mut self, request: &RequestRef<'_>, now: Instant) -> Result<bool, Status> {
        let index = self.type_index(request.type_url)?;
        let type_state = &mut self.types[index];

        let whole_state = type_state.format.is_whole_state();
        let reason = request
            .rejection
            .map(|text| String::from_utf8_lossy(&text[..text.len().min(limits::REJECTION_BYTES)]));
        let answered = parse_nonce(request.nonce)
            .and_then(|nonce| type_state.acks.handle_ack(nonce, reason.as_deref(), whole_state, now));
        if let Some(AnsweredResponse { version, changed }) = answered {
            let resource_type = type_state.resource_type();
            let delay = changed.map(|changed| now - changed);
            let (event, message) = match &reason {
                Some(reason) => (
                    Event::Nacked { resource_type, version, reason },
                    LoggedMessage::Nacked { version: short(version) },
                ),
                None => (
                    Event::Acked { resource_type, version, delay },
                    LoggedMessage::Acked { version: short(version) },
                ),
            };
            self.message_log.note(now, type_state.number, message);
            (self.settings.observer)(&self.client, event);
            if let (Some(hosts), Some(nonce), None) =
                (&mut type_state.hosts, parse_nonce(request.nonce), &reason)
            {
                hosts.handle_ack(nonce);
            }
            type_state.acks.share(&type_state.desired.set);
            type_state.resumption = Resumption::Done;
            // The baseline also keeps the names that the client resumed with.
            if reason.is_none() && type_state.baseline.is_none() {
                self.unknown.release_held(type_state.number)?;
            }
        } else {
            self.rate_limiter.count(now)?;
        }

        let has_changed = match *self.types[index].resource_type() {
            HOST_TABLE => self.subscribe_to_hosts(index, request, now)?,
            ResourceType::ROUTES => {
                let has_changed = self.subscribe(index, request, now)?;
                if has_changed {
                    self.follow_route_tables(request, now)?;
                }
                has_changed
            }
            _ => self.subscribe(index, request, now)?,
        };
        if !has_changed {
            return Ok(!self.types.iter().all(TypeState::is_synced));
        }
        let has_wildcard_cds = TypeStates(&self.types)
            .of(&ResourceType::CLUSTER)
            .is_some_and(|type_state| type_state.desired.wildcard);
        let order = if has_wildcard_cds { BOTTOM_UP } else { TOP_DOWN };
        self.types.sort_by_key(|type_state| {
            order.iter().position(|t| t == type_state.resource_type()).unwrap_or(order.len())
        });
        // The other types must come from the same generation as this one.
        self.signal.mark_behind(now);
        Ok(true)
    }

    /// Puts layers above the stream's view, in place of the last. The client is sent what differs.
    pub(crate) fn set_overlay(&mut self, overlay: &View, now: Instant) {
        self.overlay = Some(overlay.clone());
        self.set_view(self.base_view.clone(), now);
    }

    /// Replaces the view below the overlay. The client is sent what differs.
    pub(crate) fn set_view(&mut self, base: View, now: Instant) {
        let view = self.overlay.as_ref().map_or_else(|| base.clone(), |overlay| overlay.above(&base));
        self.base_view = base;
        if std::mem::replace(&mut self.view, view) == self.view {
            return;
        }
        for type_state in &mut self.types {
            let Some(left) = type_state.group else { continue };
            let add = type_state.desired.names.iter().map(|name| &**name).collect();
            let all = SubscriptionChange { wildcard: type_state.desired.wildcard, add, remove: Vec::new() };
            let (group, _) =
                self.store.resubscribe(&self.view, type_state.resource_type(), None, &self.signal, &all);
            self.store.leave([left].into_iter(), &self.signal);
            type_state.group = Some(group);
        }
        self.signal.mark_behind(now);
    }

    fn type_index(&mut self, type_url: &str) -> Result<usize, Status> {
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
        if let Some(index) =
            self.types.iter().position(|type_state| type_state.resource_type().url() == type_url)
        {
            return Ok(index);
        }
        if self.types.len() == limits::TYPES_PER_STREAM {
            return Err(limits::too_many_types());
        }
        self.types.reserve_exact(1);
        let is_for_hosts = self.settings.has_host_tables && self.client.delta && type_url == HOST_TABLE.url();
        let resource_type = if is_for_hosts { HOST_TABLE } else { ResourceType::from_url(type_url) };
        let format = ResponseFormat { resource_type, delta: self.client.delta };
        self.types.push(TypeState::new(format, self.types.len() as u8));
        Ok(self.types.len() - 1)
    }

    fn resume(&mut self, index: usize, now: Instant) {
        let is_envoy_on_ads = self.only.is_none() && &*self.client.user_agent_name == "envoy";
        let type_state = &mut self.types[index];
        let has_other_clusters = *type_state.resource_type() == ResourceType::CLUSTER
            && type_state.desired.wildcard
            && type_state.acks.sent != type_state.desired.set;
        if is_envoy_on_ads
            && has_other_clusters
            && !type_state.format.delta
            && !self.settings.linger.is_zero()
        {
            type_state.resumption = Resumption::AwaitsEndpoints(now + FIRST_REQUESTS);
        }
        if is_envoy_on_ads && *type_state.resource_type() == ResourceType::ENDPOINTS {
            self.cluster_request_due = Some(now + FIRST_REQUESTS);
        }
        if type_state.format.delta {
            self.resume_warming(index);
        }
    }

    /// A client that resumes with current endpoints may still need them again, for a cluster that was sent just before
    /// it subscribed, or that has been warming since the last stream.
    fn resume_warming(&mut self, index: usize) {
        for parent in (0..self.types.len()).filter(|&parent| parent != index) {
            if let Some(baseline) = self.types[parent].baseline.clone() {
                self.resend_dependencies(parent, &baseline, index..index + 1);
            }
        }
    }

    /// Envoy warms a changed cluster or listener until some of what it refers to arrives, changed or not.
    fn resend_dependencies(&mut self, parent: usize, base: &ResourceSet, children: std::ops::Range<usize>) {
        if !matches!(*self.types[parent].resource_type(), ResourceType::CLUSTER | ResourceType::LISTENER) {
            return;
        }
        let sent = self.types[parent].acks.sent.clone();
        for child in &mut self.types[children] {
            let resource_type = child.resource_type().clone();
            let is_warmed_for = matches!(
                resource_type,
                ResourceType::ENDPOINTS
                    | ResourceType::ROUTES
                    | HOST_TABLE
                    | ResourceType::SECRET
                    | EXTENSION_CONFIG
            );
            if is_warmed_for && !child.acks.sent.is_empty() {
                for SlotChange { old, new, .. } in base.diff(&sent) {
                    let Some(new) = new.and_then(ResourceSlot::resource) else { continue };
                    awaited_by(new, old.and_then(ResourceSlot::resource), &resource_type)
                        .for_each(|name| child.queue_resend(name));
                }
            }
        }
    }

    pub(crate) fn sync_statuses(&self) -> Vec<SyncStatus> {
        let mut current = Vec::with_capacity(self.types.len());
        let types = self.types.iter().filter_map(|type_state| Some((type_state.group?, type_state)));
        self.store.read(types, |type_state, desired| current.push((type_state, desired.clone())));
        let marked = self.signal.behind_since();
        let opened = self.message_log.opened;
        current
            .into_iter()
            .map(|(type_state, desired)| SyncStatus::of(type_state, desired, marked, opened))
            .collect()
    }

    pub(crate) fn recent_messages(&self) -> Vec<MessageLogEntry> {
        let type_state = |number| self.types.iter().find(|type_state| type_state.number == number);
        self.message_log.read(|number| Some(type_state(number)?.resource_type().clone()))
    }

    #[cfg(test)]
    pub(super) fn signal(&self) -> &Arc<ChangeSignal> {
        &self.signal
    }

    /// When `poll_response`, having returned `None`, must be called again at the latest.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// The next response, built from the newest state. Call it only when it can be sent.
    pub(crate) fn poll_response(&mut self, now: Instant) -> Option<EncodedResponse> {
        if let Some(changed) = self.signal.take_behind() {
            let types = self.types.iter_mut().filter_map(|type_state| Some((type_state.group?, type_state)));
            self.store.read(types, |type_state, desired| type_state.refresh(desired, changed));
        }
        self.check_cluster_request(now);
        self.deadline = self.check_endpoints_request(now).or(self.cluster_request_due);

        for index in 0..self.types.len() {
            let target = self.plan(index, now);
            let type_state = &mut self.types[index];
            if now > self.message_log.opened + RESUMING {
                type_state.baseline = None;
            }
            let holds_back = target.as_ref().is_some_and(|target| *target != type_state.desired.set);
            let outgoing = target.and_then(|target| type_state.respond(target, self.last_nonce + 1, now));
            type_state.acks.share(&type_state.desired.set);
            if type_state.acks.sent == type_state.desired.set {
                type_state.unsent = Default::default();
            } else if holds_back {
                type_state.unsent.retain_unsent(&type_state.acks.sent, &type_state.desired.set);
            }
            if let Some(OutgoingResponse { response, base }) = outgoing {
                self.last_nonce = response.nonce;
                let resource_type = type_state.resource_type();
                let version = type_state.acks.sent.version();
                (self.settings.observer)(
                    &self.client,
                    Event::Sent { resource_type, version, resources: response.body.resources },
                );
                let message = LoggedMessage::Sent {
                    version: short(version),
                    resources: response.body.resources as u32,
                };
                self.message_log.note(now, type_state.number, message);
                self.resend_dependencies(index, &base, 0..self.types.len());
                return Some(response);
            }
            let busy = type_state.acks.busy_until().filter(|&until| until > now && !type_state.is_synced());
            self.deadline = [self.deadline, busy, type_state.removals.deadline(), type_state.held.deadline()]
                .into_iter()
                .flatten()
                .min();
        }
        None
    }

    /// Envoy sends no CDS request while a cluster is warming, not even on a new stream.
    fn check_cluster_request(&mut self, now: Instant) {
        let Some(due) = self.cluster_request_due else { return };
        if TypeStates(&self.types).of(&ResourceType::CLUSTER).is_some()
            || now >= due && self.has_resent_endpoints
        {
            self.cluster_request_due = None;
        } else if now >= due {
            // The endpoints end the warming, and the request for clusters follows.
            self.cluster_request_due = Some(now + FIRST_REQUESTS);
            self.has_resent_endpoints = true;
            for type_state in self
                .types
                .iter_mut()
                .filter(|type_state| *type_state.resource_type() == ResourceType::ENDPOINTS)
            {
                type_state.desired.names.clone().iter().for_each(|name| type_state.queue_resend(name));
            }
        }
    }

    /// Returns until when the first CDS response waits for the client's EDS request.
    fn check_endpoints_request(&mut self, now: Instant) -> Option<Instant> {
        let (index, due) =
            self.types.iter().enumerate().find_map(|(index, type_state)| match type_state.resumption {
                Resumption::AwaitsEndpoints(due) => Some((index, due)),
                _ => None,
            })?;
        let endpoints =
            self.types.iter().position(|type_state| *type_state.resource_type() == ResourceType::ENDPOINTS);
        if endpoints.is_none() && now < due {
            return Some(due);
        }
        self.types[index].resumption = Resumption::Done;
        let [clusters, endpoints] = self.types.get_disjoint_mut([index, endpoints?]).ok()?;
        let removed = self.store.removed(&self.view);
        resumption::infer_clusters(&mut clusters.acks, &clusters.desired.set, &endpoints.desired, &removed);
        resumption::restore_endpoints(endpoints, &removed);
        None
    }

    /// What the client should hold of one type now, or `None` if it must get no response yet.
    fn plan(&mut self, index: usize, now: Instant) -> Option<ResourceSet> {
        let type_state = &mut self.types[index];
        // The client may hold the name that is not loaded, and would take a list without it as its deletion.
        if type_state.resumed
            && !type_state.has_responded
            && type_state.format.is_whole_state()
            && type_state.desired.is_partial()
        {
            return None;
        }
        if matches!(type_state.resumption, Resumption::AwaitsEndpoints(_)) {
            return None;
        }
        // The client has not said which clusters it has, and one of them is still warming.
        let may_need_clusters = matches!(
            *type_state.resource_type(),
            ResourceType::LISTENER | ResourceType::ROUTES | HOST_TABLE | EXTENSION_CONFIG
        );
        if self.cluster_request_due.is_some()
            && may_need_clusters
            && type_state.acks.sent != type_state.desired.set
        {
            // The deadlines of held changes would pass with nothing to act on them.
            type_state.removals = Default::default();
            type_state.held = Default::default();
            return None;
        }
        let mut removals = std::mem::take(&mut type_state.removals);
        let mut held = std::mem::take(&mut type_state.held);
        if self.only.is_some() || type_state.acks.sent == type_state.desired.set {
            return Some(type_state.desired.set.clone());
        }
        let type_state = &self.types[index];
        let types = TypeStates(&self.types);

        let target = match *type_state.resource_type() {
            ResourceType::CLUSTER => Some(removals.plan(type_state, types, &self.settings, now)),
            // Until the CDS request comes, any cluster whose endpoints are gone may still be in use.
            ResourceType::ENDPOINTS if self.cluster_request_due.is_some() && !self.has_resent_endpoints => {
                Some(without_removals(type_state))
            }
            ResourceType::ENDPOINTS => Some(plan_endpoints(type_state, types)),
            ResourceType::LISTENER => held.plan(
                type_state,
                type_state.desired.set.clone(),
                types,
                &self.settings,
                &self.client,
                now,
            ),
            ResourceType::ROUTES | HOST_TABLE | EXTENSION_CONFIG => held.plan(
                type_state,
                removals.plan(type_state, types, &self.settings, now),
                types,
                &self.settings,
                &self.client,
                now,
            ),
            _ => Some(type_state.desired.set.clone()),
        };
        let type_state = &mut self.types[index];
        held.take_resends().iter().for_each(|name| type_state.queue_resend(name));
        type_state.removals = removals;
        type_state.held = held;
        if type_state.resumed
            && type_state.format.is_whole_state()
            && *type_state.resource_type() == ResourceType::CLUSTER
        {
            return resumption::without_unknown(type_state, target?, || self.store.removed(&self.view));
        }
        target
    }
}

impl Drop for XdsSession {
    fn drop(&mut self) {
        self.store.leave(self.types.iter().filter_map(|type_state| type_state.group), &self.signal);
    }
}
