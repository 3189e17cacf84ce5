//! The "make" of make before break: a listener or route waits for the clusters that it newly needs.
//!
//! Envoy does not warm routes, so one that arrives before its cluster is ready fails requests.

use std::collections::BTreeMap;
use std::time::Instant;

use steerway_xds::{Resource, ResourceType};

use super::Policy;
use super::backends::{Backends, added_clusters};
use super::succession::Succession;
use super::track::{Track, Tracks};
use super::withholding::Withheld;
use crate::store::{Difference, Name, Set, Slot};
use crate::{Client, Event};

/// The listeners, routes or extension configurations of one track that are waiting.
#[derive(Debug, Default)]
pub(super) struct Held(Option<Box<State>>);

#[derive(Debug, Default)]
struct State {
    waiting: BTreeMap<Name, Waiting>,
    withheld: Withheld,
    succession: Succession,
}

#[derive(Debug)]
struct Waiting {
    /// The version that began to wait. It goes out when its own clusters are ready even if a newer
    /// one waits by then, or a steady flow of changes would hold the resource back for ever.
    resource: Resource,
    deadline: Instant,
    timed_out: bool,
}

impl Held {
    pub(super) fn deadline(&self) -> Option<Instant> {
        let State { waiting, withheld, succession } = self.0.as_deref()?;
        let waiting = waiting.values().filter(|waiting| !waiting.timed_out).map(|waiting| waiting.deadline);
        waiting.chain(withheld.deadline).chain(succession.deadline()).min()
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.iter().flat_map(|state| state.waiting.values()).map(|waiting| &waiting.resource)
    }

    /// What the client goes on using for longer than the warming wait, if need be.
    pub(super) fn pinned(&self) -> impl Iterator<Item = &Slot> {
        self.0.iter().flat_map(|state| state.withheld.substitutes().chain(state.succession.kept()))
    }

    pub(super) fn take_to_send_again(&mut self) -> Vec<Name> {
        self.0.as_mut().map(|state| std::mem::take(&mut state.succession.to_send_again)).unwrap_or_default()
    }

    /// As much of `wanted` as may be sent now, or `None` if no response may be.
    pub(super) fn plan(
        &mut self,
        track: &Track,
        wanted: Set,
        tracks: Tracks<'_>,
        (policy, client): (&Policy, &Client),
        now: Instant,
    ) -> Option<Set> {
        if policy.warming_wait.is_zero() {
            return Some(wanted);
        }
        let (state, mut target) = (self.0.get_or_insert_default(), wanted);
        if let Some(backends) = Backends::for_track(track, tracks) {
            let possible = state.withheld.plan(track, &target, backends, policy.warming_wait, now);
            let is_waiting;
            (target, is_waiting) = state.wait(track, &possible, backends, (policy, client), now);
            // In a first response, a listener left out would be deleted.
            if (is_waiting || state.withheld.omits_any()) && !track.has_responded {
                return None;
            }
        } else {
            (state.waiting, state.withheld) = Default::default();
        }
        if *track.resource_type() == ResourceType::LISTENER && track.desired.wildcard {
            state.succession.plan(track, &mut target, tracks, policy.warming_wait, now);
        }
        Some(target)
    }
}

impl State {
    /// What may be sent of `wanted`, and whether anything else of it waits.
    fn wait(
        &mut self,
        track: &Track,
        wanted: &Set,
        backends: Backends<'_>,
        (policy, client): (&Policy, &Client),
        now: Instant,
    ) -> (Set, bool) {
        let mut earlier = std::mem::take(&mut self.waiting);
        // Whatever still leads to a rejected cluster here has nothing to wait for.
        let is_awaited = |cluster: &&str| !backends.is_ready(cluster) && !backends.is_rejected(cluster);
        let mut target = wanted.clone();
        let mut holding = false;
        for Difference { name, old, new } in track.ledger.sent.diff(wanted) {
            let Some(Slot::Present(newest)) = new else { continue };
            let held = old.and_then(Slot::resource);
            if !added_clusters(newest, held).any(|cluster| is_awaited(&cluster)) {
                continue;
            }
            let mut waiting =
                earlier.remove(name).filter(|waiting| Some(&waiting.resource) != held).unwrap_or(Waiting {
                    resource: newest.clone(),
                    deadline: now + policy.warming_wait,
                    timed_out: false,
                });
            let is_hopeless = |cluster| {
                backends.is_withdrawn(cluster)
                    || self.withheld.is_blocked_by(name, cluster)
                    || backends.is_rejected(cluster)
            };
            if added_clusters(&waiting.resource, held).any(is_hopeless) {
                waiting.resource = newest.clone();
            }
            let unready = added_clusters(&waiting.resource, held).find(is_awaited);
            if let Some(cluster) = unready.filter(|_| now >= waiting.deadline && !waiting.timed_out) {
                (policy.observer)(client, Event::WarmingTimedOut { name, cluster });
            }
            let release = unready.is_none() || now >= waiting.deadline;
            waiting.timed_out = now >= waiting.deadline;
            holding |= !release;
            target.assign(
                name,
                if release { Some(Slot::Present(waiting.resource.clone())) } else { old.cloned() },
            );
            self.waiting.insert(name.clone(), waiting);
        }

        (target, holding)
    }
}
