//! What a client was sent of one type, and what it made of it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_xds::{Resource, Version};

use super::rejection::{Rejection, Rejections, was_applied};
use crate::store::{Body, Name, Set, Slot};

/// With this many responses unanswered, changes are gathered rather than sent.
const WINDOW: usize = 4;
/// But not for longer than this: Envoy withholds its answer while a cluster warms.
const WINDOW_WAIT: Duration = Duration::from_secs(1);
/// Older unanswered responses are merged, which bounds what a silent client costs.
const REMEMBERED: usize = 8;
/// A rejected response is sent again in this many parts.
const PARTS: usize = 8;

#[derive(Debug)]
pub(super) struct Unanswered {
    pub(super) nonce: u64,
    pub(super) at: Instant,
    /// When the oldest change in it was published, if it carries any.
    pub(super) changed: Option<Instant>,
    pub(super) base: Set,
    pub(super) target: Set,
    /// It carried one resource alone, so a rejection is that resource's fault.
    pub(super) single: bool,
    /// Keeps a shared body alive for the streams that have not taken it yet.
    pub(super) shared: Option<Arc<Body>>,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// What the client holds if it accepts everything. Rejected content stays here, which is why
    /// it is not sent again.
    pub(super) sent: Set,
    pub(super) accepted: Set,
    unanswered: VecDeque<Unanswered>,
    /// Responses up to this nonce are part of the oldest unanswered one.
    merged_up_to: u64,
    /// The parts of rejected responses that are yet to be sent again.
    pub(super) retries: VecDeque<Vec<Name>>,
    pub(super) rejections: Rejections,
}

pub(super) struct Answered {
    pub(super) version: Version,
    pub(super) changed: Option<Instant>,
}

impl Ledger {
    pub(super) fn record(&mut self, response: Unanswered) {
        self.sent.clone_from(&response.target);
        if self.unanswered.len() == REMEMBERED
            && let Some(oldest) = self.unanswered.pop_front()
            && let Some(next) = self.unanswered.front_mut()
        {
            let mut base = oldest.base.clone();
            for change in oldest.base.diff(&oldest.target).chain(next.base.diff(&next.target)) {
                if base.get(change.name) == next.target.get(change.name) {
                    base.assign(change.name, Some(Slot::Outdated));
                }
            }
            (next.base, next.single, next.shared) = (base, false, None);
            next.changed = oldest.changed.or(next.changed);
            self.merged_up_to = oldest.nonce;
        }
        // Most streams never have two responses under way.
        self.unanswered.reserve_exact(1);
        self.unanswered.push_back(response);
    }

    /// Notes a change that the variant has no words for, such as a secret's removal.
    pub(super) fn record_unspoken(&mut self, base: &Set, target: Set) {
        match self.unanswered.back_mut() {
            Some(last) => last.target.clone_from(&target),
            None => self.accepted.apply(base, &target),
        }
        self.sent = target;
    }

    /// Takes an answer, which also stands for earlier responses that got none of their own.
    /// Returns nothing if the nonce is stale or unknown.
    pub(super) fn answer(
        &mut self,
        nonce: u64,
        rejection: Option<&str>,
        whole_state: bool,
        now: Instant,
    ) -> Option<Answered> {
        let accepted = rejection.is_none();
        let merged = (!accepted && (1..=self.merged_up_to).contains(&nonce)).then_some(0);
        let position =
            merged.or_else(|| self.unanswered.iter().position(|response| response.nonce == nonce))?;
        let Unanswered { base, target, .. } = self.unanswered.get(position)?;
        let changed = self.unanswered.range(..=position).find_map(|response| response.changed);
        let answered = Answered { version: target.version(), changed };
        if let Some(reason) = rejection {
            let base = if whole_state { &self.accepted } else { base };
            self.rejections.add(Rejection::new(reason, now, [base, target], whole_state));
            if whole_state {
                for change in base.clone().diff(target).filter(|change| was_applied(change.name, reason)) {
                    self.accepted.assign(change.name, change.new.cloned());
                }
            }
        }
        for Unanswered { base, target, single, nonce: sent_as, .. } in self.unanswered.drain(..=position) {
            match (accepted, whole_state) {
                (true, true) => self.accepted = target,
                (true, false) => self.accepted.apply(&base, &target),
                (false, true) => {}
                // The good resources may have been dropped with the bad one, and the client does not
                // say which that is. Ever smaller parts get them through; one rejected alone stays out.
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
            self.rejections = Rejections::default();
        }
        Some(answered)
    }

    pub(super) fn unanswered_since(&self) -> Option<Instant> {
        self.unanswered.iter().map(|response| response.changed.unwrap_or(response.at)).min()
    }

    /// The time before which an ordinary change must not be sent.
    pub(super) fn busy_until(&self) -> Option<Instant> {
        self.unanswered.back().filter(|_| self.unanswered.len() >= WINDOW).map(|last| last.at + WINDOW_WAIT)
    }

    /// Every state that the client may be in, now or once it has read what is under way.
    pub(super) fn states(&self) -> impl Iterator<Item = &Set> {
        [&self.accepted, &self.sent]
            .into_iter()
            .chain(self.unanswered.iter().map(|response| &response.target))
    }

    /// The resources of each response that has no answer yet, and when it was sent.
    pub(super) fn under_way(&self) -> impl Iterator<Item = (&Resource, Instant)> {
        self.unanswered.iter().flat_map(|Unanswered { base, target, at, .. }| {
            base.diff(target).filter_map(|change| Some((change.new?.resource()?, *at)))
        })
    }

    /// What the client still runs because it rejected the successors.
    pub(super) fn kept_after_rejection(&self) -> impl Iterator<Item = &Slot> {
        let settled = self.unanswered.is_empty().then(|| self.accepted.diff(&self.sent));
        settled.into_iter().flatten().filter_map(|change| change.old)
    }

    /// Whether the client has accepted something under this name, and nothing under way takes it away.
    pub(super) fn has_settled(&self, name: &str) -> bool {
        self.states().all(|state| state.get(name).is_some())
    }

    /// Whether the client has answered for this name, and has nothing under it.
    pub(super) fn has_rejected(&self, name: &str) -> bool {
        self.sent.resource(name).is_some()
            && self.accepted.get(name).is_none()
            && self.unanswered.iter().all(|response| response.base.get(name).is_some())
    }

    /// Notes what a client came with.
    pub(super) fn assume(&mut self, name: &Name, slot: Slot) {
        self.sent.assign(name, Some(slot.clone()));
        self.accepted.assign(name, Some(slot));
    }

    pub(super) fn forget(&mut self, name: &Name) {
        let under_way =
            self.unanswered.iter_mut().flat_map(|response| [&mut response.base, &mut response.target]);
        for set in under_way.chain([&mut self.sent, &mut self.accepted]) {
            set.assign(name, None);
        }
    }

    pub(super) fn share(&mut self, desired: &Set) {
        self.sent.share(desired);
        self.accepted.share(&self.sent);
    }
}
