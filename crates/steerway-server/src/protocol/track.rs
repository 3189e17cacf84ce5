//! One resource type on one stream: what is asked for, and when it is answered.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use steerway_xds::ResourceType;
use steerway_xds::internal::{EXTENSION_CONFIG, is_provisional};
use tonic::Status;
use xxhash_rust::xxh3::xxh3_128;

use super::ledger::{Ledger, Unanswered};
use super::linger::Linger;
use super::request::Request;
use super::response::{Format, Response, is_version, is_worth_sharing};
use super::resumption::Resumption;
use super::warming::Held;
use crate::limits;
use crate::store::{Amendment, Answer, Difference, Name, Set, Slot, TopicId, blank};

const WILDCARD: &str = "*";

#[derive(Debug)]
pub(super) struct Track {
    pub(super) format: Format,
    /// Tracks change places, but keep their number.
    pub(super) number: u8,
    pub(super) topic: Option<TopicId>,
    pub(super) desired: Answer,
    /// When the oldest change that has not been sent was published.
    pub(super) changed: Option<Instant>,
    /// When the subscription last changed.
    pub(super) asked: Option<Instant>,
    pub(super) ledger: Ledger,
    pub(super) linger: Linger,
    pub(super) held: Held,
    /// Whether the client came with resources from an earlier stream.
    pub(super) resumed: bool,
    pub(super) resumption: Resumption,
    /// The provisional resources that count as sent, since the client came with its own.
    spared: Set,
    pub(super) has_responded: bool,
    /// What the client held when the stream began, kept while other types may still be resumed.
    pub(super) baseline: Option<Set>,
    /// Names to send although they have not changed.
    resend: BTreeSet<Name>,
    /// A response is due even if it is empty.
    owes_answer: bool,
    /// The client is waiting, so unanswered responses do not hold the next one back.
    urgent: bool,
    retry_next: bool,
    /// Once a client has used a name, an empty list means "nothing" and no longer "everything".
    has_used_names: bool,
    /// State of the world repeats all names in every ACK; this recognises the last list.
    last_names: u128,
}

/// A response, and the step that it takes the client through.
pub(super) struct Outgoing {
    pub(super) response: Response,
    pub(super) base: Set,
}

impl Track {
    pub(super) fn new(format: Format, number: u8) -> Self {
        Self {
            format,
            number,
            changed: None,
            asked: None,
            topic: None,
            desired: Answer::default(),
            ledger: Ledger::default(),
            linger: Linger::default(),
            held: Held::default(),
            resumed: false,
            resumption: Resumption::Done,
            spared: Set::default(),
            has_responded: false,
            baseline: Some(Set::default()),
            resend: BTreeSet::new(),
            owes_answer: false,
            urgent: false,
            retry_next: false,
            has_used_names: false,
            last_names: 0,
        }
    }

    pub(super) fn resource_type(&self) -> &ResourceType {
        &self.format.resource_type
    }

    /// How the request changes the subscription, if it does. Its nonce has no say in that.
    pub(super) fn amendment<'a>(&mut self, request: &Request<'a>) -> Result<Option<Amendment<'a>>, Status> {
        let first = self.topic.is_none();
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
        let mut remove: Vec<Name> = if self.format.delta {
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
        Ok(Some(Amendment { wildcard, add: asked, remove }))
    }

    /// Takes up the topic that the amendment led to.
    pub(super) fn amended(
        &mut self,
        request: &Request<'_>,
        amendment: &Amendment<'_>,
        topic: TopicId,
        answer: Answer,
    ) {
        let was_wildcard = std::mem::replace(&mut self.desired, answer).wildcard;
        let first = self.topic.replace(topic).is_none();
        self.urgent = true;
        self.owes_answer |=
            amendment.wildcard && (!was_wildcard || self.format.delta && request.names.contains(&WILDCARD));
        if first {
            self.resume(request);
            return;
        }

        let mut dropped = amendment.remove.clone();
        if was_wildcard && !amendment.wildcard {
            let unnamed = |name: &&Name| !self.desired.names.contains(*name);
            dropped.extend(
                self.ledger.states().flat_map(Set::iter).map(|(name, _)| name).filter(unnamed).cloned(),
            );
            self.resend.retain(|name| self.desired.names.contains(name));
        }
        for name in dropped {
            if !amendment.wildcard {
                self.ledger.forget(&name);
                self.resend.remove(&name);
            } else if self.format.delta {
                // The client cannot tell whether the wildcard still covers it.
                self.resend.insert(name);
            }
        }
        // The client may have dropped what it was sent before it asked by name.
        let asked = if self.format.delta { &request.names } else { &amendment.add };
        for &name in asked {
            self.spared.assign(&name.into(), None);
            self.send_again(name);
        }
    }

    fn resume(&mut self, request: &Request<'_>) {
        let desired = &self.desired.set;
        if !self.format.delta {
            self.resumed = !request.version.is_empty();
            let is_current = is_version(request.version, desired.version());
            if is_current {
                self.ledger.accepted.clone_from(desired);
                if self.format.is_whole_state() {
                    self.ledger.sent.clone_from(desired);
                    self.owes_answer = true;
                }
            }
            // It holds something under each name that it asks for. Provisional content that counted as sent is
            // part of the version, so a current one proves nothing of that.
            if self.resumed
                && [ResourceType::ENDPOINTS, ResourceType::ROUTES, EXTENSION_CONFIG]
                    .contains(&self.format.resource_type)
            {
                let is_unknown = |slot: &Slot| !is_current || slot.resource().is_some_and(is_provisional);
                for (name, _) in desired.iter().filter(|(_, slot)| is_unknown(slot)) {
                    self.ledger.assume(name, Slot::Outdated);
                }
            }
        } else if !request.initial_versions.is_empty() {
            let mut versions: HashMap<_, _> = request.initial_versions.iter().copied().collect();
            // Starting from the topic's set keeps all that is unchanged shared.
            let mut held = desired.clone();
            for (name, slot) in desired.iter() {
                let current = || slot.resource().cloned().or_else(|| blank(self.resource_type(), name));
                match versions.remove(&**name) {
                    Some(version) if current().is_some_and(|r| is_version(version, r.version())) => false,
                    version => held.assign(name, version.map(|_| Slot::Outdated)),
                };
            }
            for name in versions.into_keys().filter(|_| self.desired.wildcard) {
                held.assign(&name.into(), Some(Slot::Outdated));
            }
            (self.ledger.accepted, self.ledger.sent) = (held.clone(), held);
            (self.resumed, self.owes_answer) = (true, true);
        }
        let held = self.ledger.sent.clone();
        for Difference { name, old, new } in held.diff(desired) {
            if let (Some(Slot::Outdated), Some(slot @ Slot::Present(resource))) = (old, new)
                && is_provisional(resource)
            {
                self.ledger.assume(name, slot.clone());
                self.spared.assign(name, Some(slot.clone()));
            }
        }
        self.baseline = Some(self.ledger.sent.clone());
    }

    /// Whether the client has better content under this name than the provisional one that counts as sent.
    pub(super) fn keeps_its_own(&self, name: &str) -> bool {
        self.spared.get(name).is_some_and(|spared| self.ledger.sent.get(name) == Some(spared))
    }

    pub(super) fn refresh(&mut self, answer: &Answer, changed: Instant) {
        if answer.set != self.desired.set {
            self.desired.clone_from(answer);
            self.changed.get_or_insert(changed);
        }
    }

    /// Has a resource sent again, if the client was sent it and it is still served.
    pub(super) fn send_again(&mut self, name: &str) {
        if self.ledger.sent.get(name).is_some()
            && self.desired.set.get(name).is_some()
            && !self.keeps_its_own(name)
        {
            self.resend.insert(name.into());
            self.urgent = true;
        }
    }

    /// Whether nothing is to be sent until the store or the subscription changes.
    pub(super) fn is_in_step(&self) -> bool {
        self.ledger.sent == self.desired.set
            && !self.owes_answer
            && self.resend.is_empty()
            && self.ledger.retries.is_empty()
    }

    /// The next response on the way to `target`, if one is due.
    pub(super) fn respond(&mut self, target: Set, nonce: u64, now: Instant) -> Option<Outgoing> {
        loop {
            if !self.urgent && self.ledger.busy_until().is_some_and(|until| now < until) {
                return None;
            }
            self.urgent = false;
            let changed = target != self.ledger.sent || self.owes_answer || !self.resend.is_empty();
            // Changes and retries take turns, so that neither starves the other.
            let retry = if self.retry_next || !changed { self.ledger.retries.pop_front() } else { None };
            self.retry_next = retry.is_none();
            let (again, next, owed) = match retry {
                Some(part) => (part, self.ledger.sent.clone(), false),
                None if changed => {
                    let again = std::mem::take(&mut self.resend).into_iter().collect();
                    (again, target.clone(), std::mem::take(&mut self.owes_answer))
                }
                None => return None,
            };
            let mut base = self.ledger.sent.clone();
            for name in again.iter().filter(|name| self.desired.wildcard || next.get(name).is_some()) {
                base.assign(name, Some(Slot::Outdated));
            }

            let (body, says_something) = self.format.body(&self.desired, &base, &next);
            if says_something || owed {
                let shared = (self.desired.bodies.is_some() && is_worth_sharing(&body)).then(|| body.clone());
                let single = body.resources <= 1 && base.diff(&next).nth(1).is_none();
                self.ledger.record(Unanswered {
                    nonce,
                    at: now,
                    changed: self.changed,
                    base: base.clone(),
                    target: next,
                    single,
                    shared,
                });
                self.has_responded = true;
                return Some(Outgoing { response: Response { body, nonce }, base });
            }
            self.ledger.record_unspoken(&base, next);
        }
    }
}

/// The tracks of one stream.
#[derive(Clone, Copy)]
pub(super) struct Tracks<'a>(pub(super) &'a [Track]);

impl<'a> Tracks<'a> {
    pub(super) fn of(self, resource_type: &ResourceType) -> Option<&'a Track> {
        self.0.iter().find(|track| track.resource_type() == resource_type)
    }
}
