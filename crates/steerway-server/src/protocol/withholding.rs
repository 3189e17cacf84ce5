//! What waits longer than the warming wait: for a cluster that the client has rejected, or is still checking.
//!
//! The other hosts of a route table do not wait with it, or one bad cluster would stop all their changes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use steerway_xds::{Resource, ResourceType, Version};

use super::backends::{Backends, added_clusters};
use super::track::Track;
use super::virtual_hosts;
use crate::store::{Difference, Name, Set, Slot};

#[derive(Debug, Default)]
pub(super) struct Withheld {
    resources: BTreeMap<Name, Substitute>,
    pub(super) deadline: Option<Instant>,
}

#[derive(Debug)]
struct Substitute {
    /// What it was made from: the new version, the client's, and the clusters that block.
    inputs: (Version, Option<Version>, BTreeSet<String>),
    slot: Option<Slot>,
}

impl Withheld {
    /// What the client holds in their place.
    pub(super) fn substitutes(&self) -> impl Iterator<Item = &Slot> {
        self.resources.values().filter_map(|substitute| substitute.slot.as_ref())
    }

    pub(super) fn is_blocked_by(&self, name: &str, cluster: &str) -> bool {
        self.resources.get(name).is_some_and(|substitute| substitute.inputs.2.contains(cluster))
    }

    /// Whether something is left out altogether.
    pub(super) fn omits_any(&self) -> bool {
        self.resources.values().any(|substitute| substitute.slot.is_none())
    }

    pub(super) fn plan(
        &mut self,
        track: &Track,
        wanted: &Set,
        backends: Backends<'_>,
        warming_wait: Duration,
        now: Instant,
    ) -> Set {
        let mut earlier = std::mem::take(self).resources;
        let checked_by =
            backends.end_of_health_checks().map(|end| end + warming_wait).filter(|&end| now < end);
        let mut target = wanted.clone();
        for Difference { name, old, new } in track.ledger.sent.diff(wanted) {
            let Some(Slot::Present(newest)) = new else { continue };
            let held = old.and_then(Slot::resource);
            // With nothing to fall back on, the routes that work are better than none.
            let has_fallback = old.is_some_and(|old| *old != Slot::Missing);
            let blocks = |cluster: &&str| match backends.is_rejected(cluster) {
                true => has_fallback,
                false => checked_by.is_some() && backends.needs_an_answer(cluster),
            };
            let blockers: BTreeSet<String> =
                added_clusters(newest, held).filter(blocks).map(Into::into).collect();
            if blockers.is_empty() {
                continue;
            }
            let inputs = (newest.version(), held.map(Resource::version), blockers);
            let substitute =
                earlier.remove(name).filter(|known| known.inputs == inputs).unwrap_or_else(|| {
                    let mixed = match held {
                        Some(held) if *track.resource_type() == ResourceType::ROUTES => {
                            virtual_hosts::without_clusters(newest, held, &inputs.2)
                        }
                        _ => None,
                    };
                    Substitute { inputs, slot: mixed.map(Slot::Present).or(old.cloned()) }
                });
            target.assign(name, substitute.slot.clone());
            self.resources.insert(name.clone(), substitute);
            self.deadline = checked_by;
        }
        target
    }
}
