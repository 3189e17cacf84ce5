//! What make before break remembers of one type on one stream.
//!
//! Planning a type reads this state of the other types too, so the planning is in modules of its own:
//! `deferred_removal`, `warming`, `filter_readiness`, `blocked_updates` and `listener_handover`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use steerway_xds::internal::ResourceName;
use steerway_xds::{Resource, Version};

use crate::store::{ResourceSet, ResourceSlot};

/// The resources of one type that the store has dropped and the client still holds.
#[derive(Debug, Default)]
pub(super) struct DeferredRemovals(pub(super) Option<Box<RemovalPlan>>);

#[derive(Debug)]
pub(super) struct RemovalPlan {
    /// A hash of everything that the plan was computed from.
    pub(super) inputs: u128,
    pub(super) deferred_names: BTreeMap<ResourceName, DeferredRemoval>,
    pub(super) target: ResourceSet,
    pub(super) next_release: Option<Instant>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct DeferredRemoval {
    pub(super) since: Instant,
    pub(super) unused_since: Option<Instant>,
    /// The update that would stop using the resource is NACKed or blocked, so no time limit runs.
    pub(super) pinned: bool,
}

impl DeferredRemovals {
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.0.as_ref()?.next_release
    }

    pub(super) fn pinned(&self) -> impl Iterator<Item = &ResourceSlot> {
        self.0.iter().flat_map(|plan| {
            plan.deferred_names
                .iter()
                .filter(|(_, deferred)| deferred.pinned)
                .filter_map(|(name, _)| plan.target.get(name))
        })
    }
}

/// The listeners, routes or extension configurations of one type whose updates are held back.
#[derive(Debug, Default)]
pub(super) struct HeldUpdates(pub(super) Option<Box<HeldState>>);

#[derive(Debug, Default)]
pub(super) struct HeldState {
    pub(super) waiting: BTreeMap<ResourceName, WarmingUpdate>,
    pub(super) blocked: BlockedUpdates,
    pub(super) handover: ListenerHandover,
    pub(super) filters: FilterWait,
    /// The host tables that stay until their route tables are ACKed.
    pub(super) behind_tables: Vec<ResourceSlot>,
}

/// How long routes still wait for their HTTP filters.
#[derive(Debug, Clone, Copy, Default)]
pub(super) enum FilterWait {
    #[default]
    None,
    Until(Instant),
    TimedOut,
}

#[derive(Debug)]
pub(super) struct WarmingUpdate {
    /// The version that began to wait. It is sent when its own clusters are ready even if a newer one waits by then, or
    /// a steady flow of changes would hold the resource back for ever.
    pub(super) resource: Resource,
    pub(super) deadline: Instant,
    pub(super) timed_out: bool,
}

impl HeldUpdates {
    pub(super) fn deadline(&self) -> Option<Instant> {
        let HeldState { waiting, blocked, handover, filters, behind_tables: _ } = self.0.as_deref()?;
        let waiting = waiting.values().filter(|waiting| !waiting.timed_out).map(|waiting| waiting.deadline);
        let filters = if let FilterWait::Until(deadline) = filters { Some(*deadline) } else { None };
        waiting.chain(blocked.deadline).chain(handover.deadline()).chain(filters).min()
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.iter().flat_map(|state| state.waiting.values()).map(|waiting| &waiting.resource)
    }

    /// The resources that the client goes on using, if need be for longer than the warming wait.
    pub(super) fn pinned(&self) -> impl Iterator<Item = &ResourceSlot> {
        self.0.iter().flat_map(|state| {
            state.blocked.substitutes().chain(state.handover.kept()).chain(&state.behind_tables)
        })
    }

    pub(super) fn take_resends(&mut self) -> Vec<ResourceName> {
        self.0.as_mut().map(|state| std::mem::take(&mut state.handover.to_resend)).unwrap_or_default()
    }
}

/// The updates that a NACKed or unchecked cluster blocks.
#[derive(Debug, Default)]
pub(super) struct BlockedUpdates {
    pub(super) resources: BTreeMap<ResourceName, Substitute>,
    pub(super) deadline: Option<Instant>,
}

#[derive(Debug)]
pub(super) struct Substitute {
    pub(super) inputs: SubstituteInputs,
    pub(super) slot: Option<ResourceSlot>,
}

/// What a substitute was built from. It is reused while these stay the same.
#[derive(Debug, PartialEq)]
pub(super) struct SubstituteInputs {
    pub(super) newest: Version,
    pub(super) held: Option<Version>,
    pub(super) blockers: BTreeSet<String>,
}

impl BlockedUpdates {
    /// What the client holds in place of the blocked resources.
    pub(super) fn substitutes(&self) -> impl Iterator<Item = &ResourceSlot> {
        self.resources.values().filter_map(|substitute| substitute.slot.as_ref())
    }

    pub(super) fn is_blocked_by(&self, name: &str, cluster: &str) -> bool {
        self.resources.get(name).is_some_and(|substitute| substitute.inputs.blockers.contains(cluster))
    }

    /// Whether a blocked resource is left out altogether.
    pub(super) fn omits_any(&self) -> bool {
        self.resources.values().any(|substitute| substitute.slot.is_none())
    }
}

/// The removed listeners that stay until their replacements are ACKed.
#[derive(Debug, Default)]
pub(super) struct ListenerHandover {
    pub(super) kept: BTreeMap<ResourceName, OldListener>,
    /// The replacements that were NACKed only because the old listener still had their address.
    pub(super) to_resend: Vec<ResourceName>,
}

#[derive(Debug)]
pub(super) struct OldListener {
    pub(super) listener: ResourceSlot,
    /// The listeners that were added with its removal, or in place of one of those.
    pub(super) replacements: BTreeSet<ResourceName>,
    /// The deadline for an ACK. After a NACK there is none.
    pub(super) deadline: Option<Instant>,
}

impl ListenerHandover {
    pub(super) fn kept(&self) -> impl Iterator<Item = &ResourceSlot> {
        self.kept.values().map(|kept| &kept.listener)
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.kept.values().filter_map(|kept| kept.deadline).min()
    }
}
