//! Updates that are blocked beyond the warming wait: by a cluster that the client has NACKed, or is still health
//! checking.
//!
//! The other hosts of a route table are not blocked with it, or one bad cluster would stop all their changes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use steerway_xds::internal::{HOST_TABLE, host_table};
use steerway_xds::{Resource, ResourceType};

use super::cluster_readiness::{ClusterReadiness, added_clusters};
use super::ordering_state::{BlockedUpdates, Substitute, SubstituteInputs};
use super::type_state::TypeState;
use super::virtual_hosts;
use crate::store::{ResourceSet, ResourceSlot, SlotChange};

impl BlockedUpdates {
    pub(super) fn plan(
        &mut self,
        type_state: &TypeState,
        wanted: &ResourceSet,
        readiness: ClusterReadiness<'_>,
        warming_wait: Duration,
        now: Instant,
    ) -> ResourceSet {
        let mut earlier = std::mem::take(self).resources;
        let checked_by =
            readiness.end_of_health_checks().map(|end| end + warming_wait).filter(|&end| now < end);
        let mut target = wanted.clone();
        for SlotChange { name, old, new } in type_state.acks.sent.diff(wanted) {
            let Some(ResourceSlot::Present(newest)) = new else { continue };
            let held = old.and_then(ResourceSlot::resource);
            // With nothing to fall back on, the routes that work are better than none.
            let has_fallback = old.is_some_and(|old| *old != ResourceSlot::Missing);
            let blocks = |cluster: &&str| match readiness.is_rejected(cluster) {
                true => has_fallback,
                false => checked_by.is_some() && readiness.needs_ack(cluster),
            };
            let blockers: BTreeSet<String> =
                added_clusters(newest, held).filter(blocks).map(Into::into).collect();
            if blockers.is_empty() {
                continue;
            }
            let inputs =
                SubstituteInputs { newest: newest.version(), held: held.map(Resource::version), blockers };
            let substitute =
                earlier.remove(name).filter(|known| known.inputs == inputs).unwrap_or_else(|| {
                    let mixed = match held {
                        Some(held) if *type_state.resource_type() == ResourceType::ROUTES => {
                            virtual_hosts::without_clusters(newest, held, &inputs.blockers)
                        }
                        Some(held) if *type_state.resource_type() == HOST_TABLE => {
                            let mixed = virtual_hosts::without_clusters(newest, held, &inputs.blockers);
                            mixed.map(|mixed| host_table(name, &mixed))
                        }
                        _ => None,
                    };
                    Substitute { inputs, slot: mixed.map(ResourceSlot::Present).or(old.cloned()) }
                });
            target.assign(name, substitute.slot.clone());
            self.resources.insert(name.clone(), substitute);
            self.deadline = checked_by;
        }
        target
    }
}
