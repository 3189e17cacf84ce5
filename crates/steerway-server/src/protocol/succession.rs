//! A listener that goes stays until those that come with its removal are accepted.
//!
//! Envoy removes first and adds afterwards, so a move to an address that it cannot bind would leave it with neither.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use steerway_xds::internal::{EXTENSION_CONFIG, Fields, Refers};
use steerway_xds::{Resource, ResourceType};

use super::track::{Track, Tracks};
use crate::store::{Difference, Name, Set, Slot};

/// The field number in `Listener`.
const ADDRESS: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct Succession {
    successors: BTreeSet<Name>,
    /// For an answer. A rejection has none.
    pub(super) deadline: Option<Instant>,
    pub(super) kept: BTreeMap<Name, Slot>,
    /// The successors that were rejected only because the old listener still had their address.
    pub(super) to_send_again: Vec<Name>,
}

impl Succession {
    /// Adds the listeners that must stay to `target`, which is as much of the desired set as may be sent.
    pub(super) fn plan(
        &mut self,
        track: &Track,
        target: &mut Set,
        tracks: Tracks<'_>,
        wait: Duration,
        now: Instant,
    ) {
        let (ledger, desired) = (&track.ledger, &track.desired.set);
        let Self { mut successors, mut deadline, .. } = std::mem::take(self);
        let (removals, others): (Vec<_>, Vec<_>) =
            ledger.sent.diff(desired).partition(Difference::is_removal);
        if removals.is_empty() {
            return;
        }
        for added in others.iter().filter(|change| change.old.is_none()) {
            successors.insert(added.name.clone());
            deadline = Some(now + wait);
        }
        let pending: Vec<_> = (successors.iter().filter_map(|name| desired.resource(name)))
            .filter(|listener| !is_serving(listener, track, tracks))
            .collect();
        let is_duplicate = |name: &&Name| {
            ledger.has_rejected(name)
                && ledger
                    .rejections
                    .reason_for(name)
                    .is_some_and(|reason| reason.contains("duplicate address"))
        };
        self.to_send_again = successors.iter().filter(is_duplicate).cloned().collect();
        deadline = deadline.filter(|&deadline| now < deadline);
        let must_stay =
            pending.iter().any(|listener| deadline.is_some() || ledger.has_rejected(listener.name()));
        if !must_stay || !self.to_send_again.is_empty() {
            return;
        }
        let taken: Vec<_> = pending
            .iter()
            .filter_map(|listener| target.resource(listener.name()).and_then(address))
            .map(Vec::from)
            .collect();
        for Difference { name, old, .. } in removals {
            let is_in_the_way = old
                .and_then(Slot::resource)
                .and_then(address)
                .is_some_and(|old| taken.iter().any(|new| new == old));
            if let Some(old) = old.filter(|_| !is_in_the_way && !ledger.has_rejected(name)) {
                target.assign(name, Some(old.clone()));
                self.kept.insert(name.clone(), old.clone());
            }
        }
        (self.successors, self.deadline) = (successors, deadline);
    }
}

/// Envoy accepts a listener at once, and listens once it has all that the listener refers to.
fn is_serving(listener: &Resource, track: &Track, tracks: Tracks<'_>) -> bool {
    let has_all = |part: &ResourceType| {
        listener
            .references(part)
            .all(|name| tracks.of(part).is_some_and(|track| track.ledger.has_settled(name)))
    };
    track.ledger.has_settled(listener.name())
        && [ResourceType::ROUTES, ResourceType::SECRET, EXTENSION_CONFIG].iter().all(has_all)
}

fn address(listener: &Resource) -> Option<&[u8]> {
    Fields(listener.as_bytes()).get(ADDRESS).ok().filter(|address| !address.is_empty())
}
