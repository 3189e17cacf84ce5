//! What a client was sent of one type, and what it has ACKed and NACKed.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_xds::internal::ResourceName;
use steerway_xds::{Resource, Version};

use super::nack::{ChangeOutcome, Nack, Nacks, is_envoy_list, outcome_of};
use crate::store::{ResourceSet, ResourceSlot, SharedBody};

/// With this many responses in flight, changes are batched rather than sent.
const WINDOW: usize = 4;
/// The longest that a full window delays a change: Envoy withholds its ACK while a cluster warms.
const WINDOW_WAIT: Duration = Duration::from_secs(1);
/// Older responses in flight are merged, which bounds what a silent client costs.
const MAX_IN_FLIGHT: usize = 8;
/// A NACKed response is resent in this many parts.
const PARTS: usize = 8;

#[derive(Debug)]
pub(super) struct PendingResponse {
    pub(super) nonce: u64,
    pub(super) at: Instant,
    /// When the oldest change in the response was published, if it carries any.
    pub(super) changed: Option<Instant>,
    /// Since when the client has been owed the response, which may be since it subscribed.
    pub(super) owed_since: Instant,
    pub(super) base: ResourceSet,
    pub(super) target: ResourceSet,
    /// The response carried a single resource, so a NACK is about that resource.
    pub(super) single: bool,
    /// Keeps the latest shared body alive for the streams that have not taken it yet.
    pub(super) shared: Option<Arc<SharedBody>>,
}

#[derive(Debug, Default)]
pub(super) struct AckState {
    /// What the client holds if it ACKs everything. NACKed content stays here, which is why it is not resent.
    pub(super) sent: ResourceSet,
    pub(super) accepted: ResourceSet,
    in_flight: VecDeque<PendingResponse>,
    /// Responses up to this nonce were merged into the oldest one in flight.
    merged_up_to: u64,
    /// The parts of NACKed responses that are yet to be resent.
    pub(super) retries: VecDeque<Vec<ResourceName>>,
    pub(super) rejections: Nacks,
    /// Whether `accepted` may differ from what a resumed client holds. In SotW, an ACK of the whole state ends that.
    pub(super) is_incomplete: bool,
    /// The other changes of NACKed SotW responses. gRPC applies the valid ones, and does not say so.
    pub(super) maybe_applied: BTreeSet<ResourceName>,
    /// The changes that Envoy's last NACK in SotW does not list before it is cut off. They are not in `accepted`.
    pub(super) unconfirmed: BTreeSet<ResourceName>,
}

pub(super) struct AnsweredResponse {
    pub(super) version: Version,
    pub(super) changed: Option<Instant>,
}

impl AckState {
    pub(super) fn record(&mut self, response: PendingResponse) {
        self.sent.clone_from(&response.target);
        // A silent client must not keep all that it was sent. A stream that still needs the earlier body encodes it again.
        if let Some(earlier) = self.in_flight.back_mut() {
            earlier.shared = None;
        }
        if self.in_flight.len() == MAX_IN_FLIGHT
            && let Some(oldest) = self.in_flight.pop_front()
            && let Some(next) = self.in_flight.front_mut()
        {
            let mut base = oldest.base.clone();
            for change in oldest.base.diff(&oldest.target).chain(next.base.diff(&next.target)) {
                if base.get(change.name) == next.target.get(change.name) {
                    base.assign(change.name, Some(ResourceSlot::Outdated));
                }
            }
            next.base = base;
            next.single = false;
            next.changed = oldest.changed.or(next.changed);
            next.owed_since = oldest.owed_since.min(next.owed_since);
            self.merged_up_to = oldest.nonce;
        }
        // Most streams never have two responses in flight.
        self.in_flight.reserve_exact(1);
        self.in_flight.push_back(response);
    }

    /// Records a change that the protocol variant cannot express, such as a secret's removal in SotW.
    pub(super) fn record_unsent(&mut self, base: &ResourceSet, target: ResourceSet) {
        match self.in_flight.back_mut() {
            Some(last) => last.target.clone_from(&target),
            None => self.accepted.apply(base, &target),
        }
        self.sent = target;
    }

    /// Handles an ACK or NACK, which also covers earlier responses that got none of their own. Returns `None` if the
    /// nonce is stale or unknown.
    pub(super) fn handle_ack(
        &mut self,
        nonce: u64,
        rejection: Option<&str>,
        whole_state: bool,
        now: Instant,
    ) -> Option<AnsweredResponse> {
        let accepted = rejection.is_none();
        let merged = (!accepted && (1..=self.merged_up_to).contains(&nonce)).then_some(0);
        let position =
            merged.or_else(|| self.in_flight.iter().position(|response| response.nonce == nonce))?;
        let PendingResponse { base, target, .. } = self.in_flight.get(position)?;
        let changed = self.in_flight.range(..=position).find_map(|response| response.changed);
        let answered = AnsweredResponse { version: target.version(), changed };
        self.unconfirmed.clear();
        if let Some(reason) = rejection {
            let base = if whole_state { &self.accepted } else { base };
            let nack = Nack::new(reason, now, base, target, whole_state);
            if whole_state && !is_envoy_list(reason) {
                let suspects: BTreeSet<_> = nack.suspects().collect();
                let others =
                    base.diff(target).map(|change| change.name).filter(|name| !suspects.contains(name));
                self.maybe_applied.retain(|name| target.get(name).is_some());
                self.maybe_applied.extend(others.cloned());
            }
            self.rejections.add(nack);
            if whole_state {
                for change in base.clone().diff(target) {
                    match outcome_of(change, reason) {
                        ChangeOutcome::Applied => _ = self.accepted.assign(change.name, change.new.cloned()),
                        ChangeOutcome::Unknown => _ = self.unconfirmed.insert(change.name.clone()),
                        ChangeOutcome::NotApplied => {}
                    }
                }
            }
        }
        for PendingResponse { base, target, single, nonce: sent_as, .. } in self.in_flight.drain(..=position)
        {
            match (accepted, whole_state) {
                (true, true) => {
                    self.accepted = target;
                    self.is_incomplete = false;
                    self.maybe_applied.clear();
                }
                (true, false) => self.accepted.apply(&base, &target),
                (false, true) => {}
                // The good resources may have been dropped with the bad one, and the client does not say which that is.
                // Resending ever smaller parts gets them through; a resource that is NACKed alone is not resent.
                (false, false) if single && sent_as == nonce => {}
                (false, false) => {
                    let names: Vec<_> = base.diff(&target).map(|change| change.name.clone()).collect();
                    // Depth first, which keeps the queue short.
                    for part in names.chunks(names.len().div_ceil(PARTS).max(1)) {
                        self.retries.push_front(part.to_vec());
                    }
                }
            }
        }
        self.merged_up_to = 0;
        // A client that rejects everything must not make the queue outgrow the resources.
        if !accepted && self.retries.len() > 64 * PARTS {
            let mut seen = std::collections::HashSet::new();
            self.retries.retain_mut(|part| {
                part.retain(|name| seen.insert(name.clone()));
                !part.is_empty()
            });
        }
        if self.accepted == self.sent {
            self.rejections = Nacks::default();
        }
        Some(answered)
    }

    pub(super) fn in_flight_since(&self) -> Option<Instant> {
        self.in_flight.iter().map(|response| response.owed_since).min()
    }

    /// The time before which an ordinary change must not be sent.
    pub(super) fn busy_until(&self) -> Option<Instant> {
        if self.in_flight.len() < WINDOW {
            return None;
        }
        self.in_flight.back().map(|last| last.at + WINDOW_WAIT)
    }

    /// Every state that the client may be in, now or once it has read the responses in flight.
    pub(super) fn states(&self) -> impl Iterator<Item = &ResourceSet> {
        [&self.accepted, &self.sent].into_iter().chain(self.in_flight.iter().map(|response| &response.target))
    }

    /// The resources of each response in flight, and when it was sent.
    pub(super) fn in_flight_resources(&self) -> impl Iterator<Item = (&Resource, Instant)> {
        self.in_flight.iter().flat_map(|PendingResponse { base, target, at, .. }| {
            base.diff(target).filter_map(|change| Some((change.new?.resource()?, *at)))
        })
    }

    /// The resources that the client still runs because it NACKed their replacements.
    pub(super) fn kept_after_nack(&self) -> impl Iterator<Item = &ResourceSlot> {
        let settled = self.in_flight.is_empty().then(|| self.accepted.diff(&self.sent));
        settled.into_iter().flatten().filter_map(|change| change.old)
    }

    /// Whether the client has ACKed something under this name, and no response in flight removes it.
    pub(super) fn has_acked(&self, name: &str) -> bool {
        self.states().all(|state| state.get(name).is_some())
    }

    /// Whether the client has NACKed this name, and is not known to hold anything under it.
    pub(super) fn has_nacked(&self, name: &str) -> bool {
        self.sent.resource(name).is_some()
            && self.accepted.get(name).is_none()
            && self.in_flight.iter().all(|response| response.base.get(name).is_some())
    }

    /// Records a resource that a resumed client already holds.
    pub(super) fn assume(&mut self, name: &ResourceName, slot: ResourceSlot) {
        self.sent.assign(name, Some(slot.clone()));
        self.accepted.assign(name, Some(slot));
    }

    pub(super) fn forget(&mut self, name: &ResourceName) {
        let in_flight_resources =
            self.in_flight.iter_mut().flat_map(|response| [&mut response.base, &mut response.target]);
        for set in in_flight_resources.chain([&mut self.sent, &mut self.accepted]) {
            set.assign(name, None);
        }
    }

    pub(super) fn share(&mut self, desired: &ResourceSet) {
        self.sent.share(desired);
        self.accepted.share(&self.sent);
    }
}
