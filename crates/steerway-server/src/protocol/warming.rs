//! The "make" of make before break: a listener or route waits for the clusters that it newly needs.
//!
//! Envoy does not warm routes, so one that arrives before its cluster is ready fails requests.

use std::time::Instant;

use steerway_xds::ResourceType;
use steerway_xds::internal::HOST_TABLE;

use super::SessionSettings;
use super::cluster_readiness::{ClusterReadiness, added_clusters};
use super::ordering_state::{HeldState, HeldUpdates, WarmingUpdate};
use super::type_state::{TypeState, TypeStates};
use crate::store::{ResourceSet, ResourceSlot, SlotChange};
use crate::{Client, Event};

impl HeldUpdates {
    /// As much of `wanted` as may be sent now, or `None` if no response may be.
    pub(super) fn plan(
        &mut self,
        type_state: &TypeState,
        wanted: ResourceSet,
        types: TypeStates<'_>,
        settings: &SessionSettings,
        client: &Client,
        now: Instant,
    ) -> Option<ResourceSet> {
        let mut target = wanted;
        if *type_state.resource_type() == HOST_TABLE {
            self.0.get_or_insert_default().wait_for_tables(type_state, &mut target, types);
        }
        if settings.warming_wait.is_zero() {
            return Some(target);
        }
        let state = self.0.get_or_insert_default();
        if let Some(readiness) = ClusterReadiness::for_type(type_state, types) {
            let possible = state.blocked.plan(type_state, &target, readiness, settings.warming_wait, now);
            let is_waiting;
            (target, is_waiting) = state.wait(type_state, &possible, readiness, settings, client, now);
            // In a first response, a listener left out would be deleted.
            if (is_waiting || state.blocked.omits_any()) && !type_state.has_responded {
                return None;
            }
        } else {
            state.waiting = Default::default();
            state.blocked = Default::default();
        }
        if matches!(*type_state.resource_type(), ResourceType::ROUTES | HOST_TABLE)
            && type_state.has_responded
            && state.filters.holds_routes(types, settings.warming_wait, now)
        {
            // A new table is for a listener that is warming, and that waits for its filters by itself.
            for SlotChange { name, old, .. } in type_state.acks.sent.diff(&target.clone()) {
                if let Some(held @ ResourceSlot::Present(_)) = old {
                    target.assign(name, Some(held.clone()));
                }
            }
        }
        if *type_state.resource_type() == ResourceType::LISTENER && type_state.desired.wildcard {
            state.handover.plan(type_state, &mut target, types, settings.warming_wait, now);
        }
        Some(target)
    }
}

impl HeldState {
    /// Envoy drops the hosts of a table that it does not have yet, and new hosts may need the table's new settings.
    fn wait_for_tables(&mut self, hosts: &TypeState, target: &mut ResourceSet, types: TypeStates<'_>) {
        self.behind_tables.clear();
        let routes = types.of(&ResourceType::ROUTES);
        for SlotChange { name, old, .. } in hosts.acks.sent.diff(&target.clone()) {
            if !routes.is_some_and(|routes| routes.is_settled(name)) {
                target.assign(name, old.cloned());
                self.behind_tables.extend(old.cloned());
            }
        }
    }

    /// What may be sent of `wanted`, and whether any other part of it waits.
    fn wait(
        &mut self,
        type_state: &TypeState,
        wanted: &ResourceSet,
        readiness: ClusterReadiness<'_>,
        settings: &SessionSettings,
        client: &Client,
        now: Instant,
    ) -> (ResourceSet, bool) {
        let mut earlier = std::mem::take(&mut self.waiting);
        // Whatever still leads to a NACKed cluster here has nothing to wait for.
        let is_awaited = |cluster: &&str| !readiness.is_ready(cluster) && !readiness.is_rejected(cluster);
        let mut target = wanted.clone();
        let mut holding = false;
        for SlotChange { name, old, new } in type_state.acks.sent.diff(wanted) {
            let Some(ResourceSlot::Present(newest)) = new else { continue };
            let held = old.and_then(ResourceSlot::resource);
            if !added_clusters(newest, held).any(|cluster| is_awaited(&cluster)) {
                continue;
            }
            let mut waiting = earlier
                .remove(name)
                .filter(|waiting| Some(&waiting.resource) != held)
                .unwrap_or(WarmingUpdate {
                    resource: newest.clone(),
                    deadline: now + settings.warming_wait,
                    timed_out: false,
                });
            let never_ready = |cluster| {
                readiness.is_withdrawn(cluster)
                    || self.blocked.is_blocked_by(name, cluster)
                    || readiness.is_rejected(cluster)
            };
            if added_clusters(&waiting.resource, held).any(never_ready) {
                waiting.resource = newest.clone();
            }
            let unready = added_clusters(&waiting.resource, held).find(is_awaited);
            if let Some(cluster) = unready
                && now >= waiting.deadline
                && !waiting.timed_out
            {
                (settings.observer)(client, Event::WarmingTimedOut { name, cluster });
            }
            let release = unready.is_none() || now >= waiting.deadline;
            waiting.timed_out = now >= waiting.deadline;
            holding |= !release;
            target.assign(
                name,
                if release { Some(ResourceSlot::Present(waiting.resource.clone())) } else { old.cloned() },
            );
            self.waiting.insert(name.clone(), waiting);
        }

        (target, holding)
    }
}
