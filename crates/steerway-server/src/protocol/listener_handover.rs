//! Listener handover: a removed listener stays until the listeners that replace it are ACKed.
//!
//! Envoy removes first and adds afterwards, so a move to an address that it cannot bind would leave it with neither.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use steerway_xds::internal::{EXTENSION_CONFIG, HOST_TABLE, Refers, WireFields};
use steerway_xds::{Resource, ResourceType};

use super::ordering_state::{ListenerHandover, OldListener};
use super::type_state::{TypeState, TypeStates};
use crate::store::{ResourceSet, SlotChange};

/// The field number in `Listener`.
const ADDRESS: u32 = 2;

impl ListenerHandover {
    /// Adds the listeners that must stay to `target`, which is as much of the desired set as may be sent.
    pub(super) fn plan(
        &mut self,
        type_state: &TypeState,
        target: &mut ResourceSet,
        types: TypeStates<'_>,
        wait: Duration,
        now: Instant,
    ) {
        let acks = &type_state.acks;
        let desired = &type_state.desired.set;
        let mut earlier = std::mem::take(self).kept;
        let (removals, others): (Vec<_>, Vec<_>) = acks.sent.diff(desired).partition(SlotChange::is_removal);
        let unsent: BTreeSet<_> =
            others.iter().filter(|change| change.old.is_none()).map(|change| change.name.clone()).collect();
        for SlotChange { name, old, .. } in removals {
            let Some(old) = old else { continue };
            if acks.has_nacked(name) && !acks.unconfirmed.contains(name) {
                continue;
            }
            let mut kept = earlier.remove(name).unwrap_or(OldListener {
                listener: old.clone(),
                replacements: unsent.clone(),
                deadline: None,
            });
            if kept.replacements.iter().any(|replacement| desired.resource(replacement).is_none()) {
                kept.replacements.retain(|replacement| desired.resource(replacement).is_some());
                kept.replacements.extend(unsent.iter().cloned());
            }
            kept.deadline = match kept.replacements.is_disjoint(&unsent) {
                true => kept.deadline.filter(|&deadline| now < deadline),
                false => Some(now + wait),
            };
            let replacements =
                || kept.replacements.iter().filter_map(|replacement| desired.resource(replacement));
            let is_awaited = replacements().any(|replacement| {
                acks.has_nacked(replacement.name())
                    || kept.deadline.is_some() && !is_serving(replacement, type_state, types)
            });
            let own_address = old.resource().and_then(address);
            let is_in_the_way = own_address.is_some()
                && replacements().any(|replacement| {
                    target.get(replacement.name()).is_some() && address(replacement) == own_address
                });
            let duplicates: Vec<_> =
                kept.replacements.iter().filter(|name| is_duplicate(name, type_state)).cloned().collect();
            if is_awaited && !is_in_the_way && duplicates.is_empty() {
                target.assign(name, Some(old.clone()));
                self.kept.insert(name.clone(), kept);
            }
            self.to_resend.extend(duplicates);
        }
    }
}

/// The address of a listener from an earlier stream is not known here, but Envoy's NACK reports the conflict.
fn is_duplicate(name: &str, TypeState { acks, .. }: &TypeState) -> bool {
    acks.has_nacked(name)
        && acks.rejections.reason_for(name).is_some_and(|reason| reason.contains("duplicate address"))
}

/// Envoy ACKs a listener at once, and listens once it has all that the listener refers to.
fn is_serving(listener: &Resource, type_state: &TypeState, types: TypeStates<'_>) -> bool {
    let has_all = |part: &ResourceType| {
        listener
            .references(part)
            .all(|name| types.of(part).is_some_and(|type_state| type_state.acks.has_acked(name)))
    };
    type_state.acks.has_acked(listener.name())
        && [ResourceType::ROUTES, HOST_TABLE, ResourceType::SECRET, EXTENSION_CONFIG].iter().all(has_all)
}

fn address(listener: &Resource) -> Option<&[u8]> {
    WireFields(listener.as_bytes()).get(ADDRESS).ok().filter(|address| !address.is_empty())
}
