//! A listener that goes stays until those that come with its removal are accepted.
//!
//! Envoy removes first and adds afterwards, so a move to an address that it cannot bind would leave it with neither.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use steerway_xds::internal::{EXTENSION_CONFIG, Refers, WireFields};
use steerway_xds::{Resource, ResourceType};

use super::track::{Track, Tracks};
use crate::store::{Difference, Name, Set, Slot};

/// The field number in `Listener`.
const ADDRESS: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct Succession {
    kept: BTreeMap<Name, Kept>,
    /// The successors that were rejected only because the old listener still had their address.
    pub(super) to_send_again: Vec<Name>,
}

#[derive(Debug)]
struct Kept {
    listener: Slot,
    /// Those that came with its removal, or in place of one of those.
    successors: BTreeSet<Name>,
    /// For an answer. A rejection has none.
    deadline: Option<Instant>,
}

impl Succession {
    pub(super) fn kept(&self) -> impl Iterator<Item = &Slot> {
        self.kept.values().map(|kept| &kept.listener)
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.kept.values().filter_map(|kept| kept.deadline).min()
    }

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
        let mut earlier = std::mem::take(self).kept;
        let (removals, others): (Vec<_>, Vec<_>) =
            ledger.sent.diff(desired).partition(Difference::is_removal);
        let unsent: BTreeSet<_> =
            others.iter().filter(|change| change.old.is_none()).map(|change| change.name.clone()).collect();
        for Difference { name, old, .. } in removals {
            let Some(old) = old.filter(|_| !ledger.has_rejected(name)) else { continue };
            let mut kept = earlier.remove(name).unwrap_or(Kept {
                listener: old.clone(),
                successors: unsent.clone(),
                deadline: None,
            });
            if kept.successors.iter().any(|successor| desired.resource(successor).is_none()) {
                kept.successors.retain(|successor| desired.resource(successor).is_some());
                kept.successors.extend(unsent.iter().cloned());
            }
            kept.deadline = match kept.successors.is_disjoint(&unsent) {
                true => kept.deadline.filter(|&deadline| now < deadline),
                false => Some(now + wait),
            };
            let successors = || kept.successors.iter().filter_map(|successor| desired.resource(successor));
            let is_awaited = successors().any(|successor| {
                ledger.has_rejected(successor.name())
                    || kept.deadline.is_some() && !is_serving(successor, track, tracks)
            });
            let own_address = old.resource().and_then(address);
            let is_in_the_way = own_address.is_some()
                && successors().any(|successor| {
                    target.get(successor.name()).is_some() && address(successor) == own_address
                });
            let duplicates: Vec<_> =
                kept.successors.iter().filter(|name| is_duplicate(name, track)).cloned().collect();
            if is_awaited && !is_in_the_way && duplicates.is_empty() {
                target.assign(name, Some(old.clone()));
                self.kept.insert(name.clone(), kept);
            }
            self.to_send_again.extend(duplicates);
        }
    }
}

/// The address of a listener from an earlier stream is not known here, but Envoy tells when it is in the way.
fn is_duplicate(name: &str, Track { ledger, .. }: &Track) -> bool {
    ledger.has_rejected(name)
        && ledger.rejections.reason_for(name).is_some_and(|reason| reason.contains("duplicate address"))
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
    WireFields(listener.as_bytes()).get(ADDRESS).ok().filter(|address| !address.is_empty())
}
