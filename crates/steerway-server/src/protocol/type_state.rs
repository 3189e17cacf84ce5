//! One resource type on one stream: its subscription, and when it gets a response.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use steerway_xds::ResourceType;
use steerway_xds::internal::ResourceName;
use steerway_xds::internal::{EXTENSION_CONFIG, HOST_TABLE, is_provisional};
use tonic::Status;
use xxhash_rust::xxh3::xxh3_128;

use super::ack_state::{AckState, PendingResponse};
use super::ordering_state::{DeferredRemovals, HeldUpdates};
use super::request::RequestRef;
use super::response::{EncodedResponse, ResponseFormat, is_version, is_worth_sharing};
use super::unsent_changes::UnsentChanges;
use super::vhds::UnconfirmedHosts;
use crate::limits;
use crate::store::{DesiredState, GroupId, ResourceSet, ResourceSlot, SlotChange, SubscriptionChange, blank};

const WILDCARD: &str = "*";

#[derive(Debug)]
pub(super) struct TypeState {
    pub(super) format: ResponseFormat,
    /// Identifies the type within its stream, where the types are reordered.
    pub(super) number: u8,
    pub(super) group: Option<GroupId>,
    pub(super) desired: DesiredState,
    pub(super) unsent: UnsentChanges,
    /// When the subscription last changed.
    pub(super) subscribed_at: Option<Instant>,
    pub(super) acks: AckState,
    pub(super) removals: DeferredRemovals,
    pub(super) held: HeldUpdates,
    /// Only for host tables.
    pub(super) hosts: Option<Box<UnconfirmedHosts>>,
    /// Whether the client reconnected with resources from an earlier stream.
    pub(super) resumed: bool,
    pub(super) resumption: Resumption,
    /// When each name that the client still subscribes to was taken from it.
    pub(super) withdrawn: BTreeMap<ResourceName, Instant>,
    /// The provisional resources that count as sent, since the client resumed with its own.
    client_kept: ResourceSet,
    pub(super) has_responded: bool,
    /// What the client held when the stream began, kept while other types may still be resumed.
    pub(super) baseline: Option<ResourceSet>,
    /// Names to send although they have not changed.
    resend: BTreeSet<ResourceName>,
    /// A response is due even if it is empty.
    owes_response: bool,
    /// The client is waiting, so responses in flight do not hold the next one back.
    urgent: bool,
    retry_next: bool,
    /// Once a client has used a name, an empty list means "nothing" and no longer "everything".
    has_used_names: bool,
    /// State of the world repeats all names in every ACK; this recognises the last list.
    last_names: u128,
}

/// A response, and the set that it is a diff against.
pub(super) struct OutgoingResponse {
    pub(super) response: EncodedResponse,
    pub(super) base: ResourceSet,
}

impl TypeState {
    pub(super) fn new(format: ResponseFormat, number: u8) -> Self {
        // The session subscribes to host tables by name, though the client names none.
        let is_for_hosts = format.resource_type == HOST_TABLE;
        Self {
            hosts: is_for_hosts.then(Box::default),
            format,
            number,
            unsent: UnsentChanges::default(),
            subscribed_at: None,
            group: None,
            desired: DesiredState::default(),
            acks: AckState::default(),
            removals: DeferredRemovals::default(),
            held: HeldUpdates::default(),
            resumed: false,
            resumption: Resumption::Done,
            withdrawn: BTreeMap::new(),
            client_kept: ResourceSet::default(),
            has_responded: false,
            baseline: Some(ResourceSet::default()),
            resend: BTreeSet::new(),
            owes_response: false,
            urgent: false,
            retry_next: false,
            has_used_names: is_for_hosts,
            last_names: 0,
        }
    }

    pub(super) fn resource_type(&self) -> &ResourceType {
        &self.format.resource_type
    }

    /// How the request changes the subscription, if it does. That does not depend on its nonce.
    pub(super) fn subscription_change<'a>(
        &mut self,
        request: &RequestRef<'a>,
    ) -> Result<Option<SubscriptionChange<'a>>, Status> {
        let first = self.group.is_none();
        let unchanged = if self.format.delta {
            request.names.is_empty() && request.unsubscribe.is_empty()
        } else {
            let sum =
                request.names.iter().fold(0u128, |sum, name| sum.wrapping_add(xxh3_128(name.as_bytes())));
            std::mem::replace(&mut self.last_names, sum) == sum
        };
        if unchanged && !first {
            return Ok(None);
        }
        self.has_used_names |= !request.names.is_empty() || !request.unsubscribe.is_empty();

        let mut asked = request.names.clone();
        asked.sort_unstable();
        asked.dedup();
        let is_asked = |name: &str| asked.binary_search(&name).is_ok();
        let subscribed = &self.desired.names;
        let mut wildcard = !self.has_used_names || is_asked(WILDCARD);
        let mut remove: Vec<ResourceName> = if self.format.delta {
            wildcard |= self.desired.wildcard && !request.unsubscribe.contains(&WILDCARD);
            let dropped =
                request.unsubscribe.iter().filter(|name| !is_asked(name) && subscribed.contains(**name));
            dropped.map(|&name| name.into()).collect()
        } else {
            subscribed.iter().filter(|name| !is_asked(name)).cloned().collect()
        };
        remove.sort_unstable();
        remove.dedup();
        asked.retain(|&name| !matches!(name, WILDCARD | "") && !subscribed.contains(name));
        if subscribed.len() + asked.len() - remove.len() > limits::NAMES_PER_TYPE {
            return Err(limits::too_many_names());
        }
        Ok(Some(SubscriptionChange { wildcard, add: asked, remove }))
    }

    /// Switches to the subscription group that the change led to.
    pub(super) fn resubscribed(
        &mut self,
        request: &RequestRef<'_>,
        subscription_change: &SubscriptionChange<'_>,
        group: GroupId,
        desired: DesiredState,
    ) {
        let was_wildcard = std::mem::replace(&mut self.desired, desired).wildcard;
        let first = self.group.replace(group).is_none();
        self.urgent = true;
        self.owes_response |= subscription_change.wildcard
            && (!was_wildcard || self.format.delta && request.names.contains(&WILDCARD));
        if first {
            self.resume(request);
            return;
        }

        let mut dropped = subscription_change.remove.clone();
        if was_wildcard && !subscription_change.wildcard {
            let unnamed = |name: &&ResourceName| !self.desired.names.contains(*name);
            dropped.extend(
                self.acks.states().flat_map(ResourceSet::iter).map(|(name, _)| name).filter(unnamed).cloned(),
            );
            self.resend.retain(|name| self.desired.names.contains(name));
        }
        for name in dropped {
            if !subscription_change.wildcard {
                self.acks.forget(&name);
                self.hosts.iter_mut().for_each(|hosts| hosts.forget(&name));
                self.resend.remove(&name);
            } else if self.format.delta {
                // The client cannot tell whether the wildcard still covers the name.
                self.resend.insert(name);
            }
        }
        // The client may have dropped what it was sent before it asked by name.
        let asked = if self.format.delta { &request.names } else { &subscription_change.add };
        for &name in asked {
            self.client_kept.assign(&name.into(), None);
            self.queue_resend(name);
        }
    }

    fn resume(&mut self, request: &RequestRef<'_>) {
        let desired = &self.desired.set;
        if !self.format.delta {
            self.resumed = !request.version.is_empty();
            let is_current = is_version(request.version, desired.version());
            self.acks.is_incomplete = self.resumed && !is_current;
            if is_current {
                self.acks.accepted.clone_from(desired);
                if self.format.is_whole_state() {
                    self.acks.sent.clone_from(desired);
                    self.owes_response = true;
                }
            }
            // The client holds something under each name that it subscribes to. Provisional content that counted as
            // sent is part of the version, so a current version proves nothing about that.
            if self.resumed
                && [ResourceType::ENDPOINTS, ResourceType::ROUTES, EXTENSION_CONFIG]
                    .contains(&self.format.resource_type)
            {
                let is_unknown =
                    |slot: &ResourceSlot| !is_current || slot.resource().is_some_and(is_provisional);
                for (name, _) in desired.iter().filter(|(_, slot)| is_unknown(slot)) {
                    self.acks.assume(name, ResourceSlot::Outdated);
                }
            }
        } else if !request.initial_versions.is_empty() {
            let mut versions: HashMap<_, _> = request.initial_versions.iter().copied().collect();
            // The agent gives no version for a resource that its client may or may not hold.
            self.acks.is_incomplete = versions.values().any(|version| version.is_empty());
            // Starting from the group's set keeps all that is unchanged shared.
            let mut held = desired.clone();
            for (name, slot) in desired.iter() {
                let current = || slot.resource().cloned().or_else(|| blank(self.resource_type(), name));
                match versions.remove(&**name) {
                    Some(version) if current().is_some_and(|r| is_version(version, r.version())) => false,
                    version => held.assign(name, version.map(|_| ResourceSlot::Outdated)),
                };
            }
            if self.desired.wildcard {
                for name in versions.into_keys() {
                    held.assign(&name.into(), Some(ResourceSlot::Outdated));
                }
            }
            self.acks.accepted = held.clone();
            self.acks.sent = held;
            self.resumed = true;
            self.owes_response = true;
        }
        let held = self.acks.sent.clone();
        for SlotChange { name, old, new } in held.diff(desired) {
            if let (Some(ResourceSlot::Outdated), Some(slot @ ResourceSlot::Present(resource))) = (old, new)
                && is_provisional(resource)
            {
                self.acks.assume(name, slot.clone());
                self.client_kept.assign(name, Some(slot.clone()));
            }
        }
        self.baseline = Some(self.acks.sent.clone());
    }

    /// Whether the client has better content under this name than the provisional one that counts as sent.
    pub(super) fn client_keeps_own(&self, name: &str) -> bool {
        self.client_kept.get(name).is_some_and(|client_kept| self.acks.sent.get(name) == Some(client_kept))
    }

    pub(super) fn refresh(&mut self, desired: &DesiredState, changed: Instant) {
        if desired.set != self.desired.set {
            self.desired.clone_from(desired);
            self.unsent.add(changed);
        }
    }

    /// Queues a resource to be resent, if the client was sent it and it is still served.
    pub(super) fn queue_resend(&mut self, name: &str) {
        if self.acks.sent.get(name).is_some()
            && self.desired.set.get(name).is_some()
            && !self.client_keeps_own(name)
        {
            self.resend.insert(name.into());
            self.urgent = true;
        }
    }

    /// Whether the client has ACKed what is served under this name, and has been sent nothing else since.
    pub(super) fn is_settled(&self, name: &str) -> bool {
        self.acks.states().all(|state| state.get(name) == self.desired.set.get(name))
    }

    /// Whether nothing is to be sent until the store or the subscription changes.
    pub(super) fn is_synced(&self) -> bool {
        self.acks.sent == self.desired.set
            && !self.owes_response
            && self.resend.is_empty()
            && self.acks.retries.is_empty()
    }

    fn note_withdrawals(&mut self, target: &ResourceSet, now: Instant) {
        if self.desired.missing.is_empty() {
            self.withdrawn.clear();
        } else if *target != self.acks.sent {
            self.withdrawn.retain(|name, _| self.acks.sent.get(name) == Some(&ResourceSlot::Missing));
            let removals = self.acks.sent.diff(target).filter(SlotChange::is_removal);
            let subscribed = removals.filter(|change| change.new.is_some());
            self.withdrawn.extend(subscribed.map(|change| (change.name.clone(), now)));
        }
    }

    /// The next response on the way to `target`, if one is due.
    pub(super) fn respond(
        &mut self,
        target: ResourceSet,
        nonce: u64,
        now: Instant,
    ) -> Option<OutgoingResponse> {
        self.note_withdrawals(&target, now);
        loop {
            if !self.urgent && self.acks.busy_until().is_some_and(|until| now < until) {
                return None;
            }
            self.urgent = false;
            let changed = target != self.acks.sent || self.owes_response || !self.resend.is_empty();
            // Changes and retries take turns, so that neither starves the other.
            let retry = if self.retry_next || !changed { self.acks.retries.pop_front() } else { None };
            self.retry_next = retry.is_none();
            let (again, next, owed) = match retry {
                Some(part) => (part, self.acks.sent.clone(), false),
                None if changed => {
                    let again = std::mem::take(&mut self.resend).into_iter().collect();
                    (again, target.clone(), std::mem::take(&mut self.owes_response))
                }
                None => return None,
            };
            let mut base = self.acks.sent.clone();
            for name in again.iter().filter(|name| self.desired.wildcard || next.get(name).is_some()) {
                base.assign(name, Some(ResourceSlot::Outdated));
            }

            let may_share = self
                .hosts
                .as_mut()
                .is_none_or(|hosts| hosts.record([&self.acks.sent, &base, &next], &again, nonce));
            let bodies = if may_share { self.desired.bodies.as_deref() } else { None };
            let (body, has_changes) = self.format.body(bodies, &base, &next, self.hosts.as_deref());
            if has_changes || owed {
                let shared = (bodies.is_some() && is_worth_sharing(&body)).then(|| body.clone());
                let single =
                    (body.resources <= 1 || self.hosts.is_some()) && base.diff(&next).nth(1).is_none();
                self.acks.record(PendingResponse {
                    nonce,
                    at: now,
                    changed: self.unsent.oldest_published(),
                    owed_since: self.unsent.owed_since().unwrap_or(now),
                    base: base.clone(),
                    target: next,
                    single,
                    shared,
                });
                self.has_responded = true;
                return Some(OutgoingResponse { response: EncodedResponse { body, nonce }, base });
            }
            self.hosts.iter_mut().for_each(|hosts| hosts.handle_ack(nonce));
            self.acks.record_unsent(&base, next);
        }
    }
}

/// The types of one stream.
#[derive(Clone, Copy)]
pub(super) struct TypeStates<'a>(pub(super) &'a [TypeState]);

impl<'a> TypeStates<'a> {
    pub(super) fn of(self, resource_type: &ResourceType) -> Option<&'a TypeState> {
        self.0.iter().find(|type_state| type_state.resource_type() == resource_type)
    }
}

/// How far the CDS subscription of a reconnected SotW client has been resumed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Resumption {
    #[default]
    Done,
    /// The first CDS response waits for the EDS request, until this deadline.
    AwaitsEndpoints(Instant),
    /// The client was made to drop a cluster that its routes may still lead to, and has not ACKed since.
    LostClusters,
}
