//! The sync status of one type on one stream. It is computed on demand, so a push pays nothing for it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use steerway_xds::internal::{HOST_TABLE, Refers, ResourceName};
use steerway_xds::{Resource, ResourceType, Version};

use super::nack::Nack;
use super::type_state::TypeState;
use crate::store::{DesiredState, ResourceSet, ResourceSlot};

/// Why a client is behind.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BehindReason {
    /// A response has been neither ACKed nor NACKed.
    AwaitingAck,
    /// Nothing is in flight, and the client still lacks something that it once NACKed.
    Nacked,
    /// A name has not been loaded from its source yet.
    NotLoaded,
    /// Make before break holds something back.
    MakeBeforeBreak,
    /// The response is yet to be written.
    Transport,
}

/// What a client has under the name of a resource that it rejects.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fallback {
    Nothing,
    /// A version that it accepted earlier, on this stream or another.
    Earlier,
    Unknown,
}

#[derive(Debug)]
pub struct SyncStatus {
    pub resource_type: ResourceType,
    pub behind: Option<(Instant, BehindReason)>,
    pub rejections: Vec<Nack>,
    /// Whether the client reconnected with resources from an earlier stream.
    pub is_resumed: bool,
    current: DesiredState,
    sent: ResourceSet,
    accepted: ResourceSet,
    is_delta: bool,
    is_whole_state: bool,
    is_incomplete: bool,
    maybe_applied: BTreeSet<ResourceName>,
    unconfirmed: BTreeSet<ResourceName>,
    withdrawn: BTreeMap<ResourceName, Instant>,
}

/// One resource as it is served, and as the client has it. `None` is missing.
#[derive(Debug)]
pub struct ResourceSync<'a> {
    pub name: &'a ResourceName,
    pub served: Option<&'a Resource>,
    pub accepted: Option<&'a Resource>,
    pub is_sent: bool,
    pub is_accepted: bool,
}

impl SyncStatus {
    /// `marked` is when the store changed, if the stream has not seen that yet.
    pub(super) fn of(
        type_state: &TypeState,
        current: DesiredState,
        marked: Option<Instant>,
        opened: Instant,
    ) -> Self {
        let acks = &type_state.acks;
        let in_flight = acks.in_flight_since();
        let reason = match () {
            () if in_flight.is_some() => Some(BehindReason::AwaitingAck),
            () if current.is_partial() => Some(BehindReason::NotLoaded),
            () if current.set != type_state.desired.set => Some(BehindReason::Transport),
            () if acks.sent != current.set => Some(BehindReason::MakeBeforeBreak),
            () if !type_state.is_synced() => Some(BehindReason::Transport),
            () => (acks.accepted != current.set).then_some(BehindReason::Nacked),
        };
        let marked = if current.set == type_state.desired.set { None } else { marked };
        let since = [in_flight, type_state.unsent.owed_since(), marked].into_iter().flatten().min();
        Self {
            resource_type: type_state.resource_type().clone(),
            behind: reason.map(|reason| (since.or(type_state.subscribed_at).unwrap_or(opened), reason)),
            rejections: acks.rejections.active(&current.set, &acks.accepted),
            is_resumed: type_state.resumed,
            is_delta: type_state.format.delta,
            is_whole_state: type_state.format.is_whole_state(),
            is_incomplete: acks.is_incomplete,
            maybe_applied: acks.maybe_applied.clone(),
            unconfirmed: acks.unconfirmed.clone(),
            withdrawn: type_state.withdrawn.clone(),
            sent: acks.sent.clone(),
            accepted: acks.accepted.clone(),
            current,
        }
    }

    pub fn resources(&self) -> usize {
        self.current.set.len() - self.current.missing.len()
    }

    /// The version of what is served. Clients with the same subscription and view share it.
    pub fn version(&self) -> Version {
        self.current.set.version()
    }

    /// The names of one type that the served resources refer to.
    pub fn references<'a>(&'a self, of: &'a ResourceType) -> impl Iterator<Item = &'a str> {
        let served = self.current.set.iter().filter_map(|(_, slot)| slot.resource());
        served.flat_map(move |resource| resource.references(of))
    }

    pub fn fallback(&self, name: &str) -> Fallback {
        match self.accepted.get(name) {
            None if self.unconfirmed.contains(name) => Fallback::Unknown,
            Some(ResourceSlot::Present(_)) => Fallback::Earlier,
            // Only a delta client lists what it holds. In SotW the slot is inferred.
            Some(ResourceSlot::Outdated) if self.is_delta && !self.is_incomplete => Fallback::Earlier,
            Some(ResourceSlot::Outdated) => Fallback::Unknown,
            _ if self.maybe_applied.contains(name) => Fallback::Unknown,
            None if self.is_incomplete && !self.is_delta => Fallback::Unknown,
            None | Some(ResourceSlot::Missing) => Fallback::Nothing,
        }
    }

    /// Whether the client is known to have no resource of this type.
    pub fn has_accepted_nothing(&self) -> bool {
        self.is_settled_on_nack()
            && self.accepted.is_empty()
            && !self.is_incomplete
            && self.maybe_applied.is_empty()
            && self.unconfirmed.is_empty()
    }

    /// How many changes may have been accepted or rejected, since the client's list of rejections is cut off.
    pub fn unconfirmed(&self) -> usize {
        self.unconfirmed.len()
    }

    fn is_settled_on_nack(&self) -> bool {
        matches!(self.behind, Some((_, BehindReason::Nacked)))
    }

    /// The changes that the client has NACKed, and that none of `rejections` accounts for.
    pub fn unexplained_rejections(&self) -> Vec<&ResourceName> {
        // One invalid resource keeps the others of a whole-state response from being ACKed.
        if !self.is_settled_on_nack() || self.is_whole_state && !self.rejections.is_empty() {
            return Vec::new();
        }
        let suspects: BTreeSet<_> = self.rejections.iter().flat_map(Nack::suspects).collect();
        let changed = self.accepted.diff(&self.current.set).map(|change| change.name);
        changed.filter(|name| !suspects.contains(name)).collect()
    }

    /// Whether the client has subscribed to a name, and ACKed no response for it yet.
    pub fn has_pending_subscription(&self) -> bool {
        !self.current.wildcard && self.accepted.len() < self.current.names.len()
    }

    /// The names that the client subscribes to, and that the store lacks.
    pub fn missing(&self) -> impl Iterator<Item = &ResourceName> {
        // A host table is missing exactly when its route table is.
        self.current.missing.iter().take(if self.resource_type == HOST_TABLE { 0 } else { usize::MAX })
    }

    /// When a missing name was taken from the client, or `now` if that is yet to happen. `None` if this stream has
    /// never had it.
    pub fn withdrawn_at(&self, name: &str, now: Instant) -> Option<Instant> {
        match self.sent.get(name)? {
            ResourceSlot::Missing => self.withdrawn.get(name).copied(),
            _ => Some(now),
        }
    }

    /// The names that the client subscribes to one by one.
    pub fn subscribed_names(&self) -> impl Iterator<Item = &ResourceName> {
        self.current.names.iter()
    }

    pub fn names(&self) -> impl Iterator<Item = &ResourceName> {
        self.current.set.iter().map(|(name, _)| name)
    }

    /// `None` if the client does not subscribe to the name.
    pub fn resource(&self, name: &str) -> Option<ResourceSync<'_>> {
        let slot = self.current.set.get(name);
        Some(ResourceSync {
            name: self.current.set.name(name).or(self.current.names.get(name))?,
            served: self.current.set.resource(name),
            accepted: self.accepted.resource(name),
            is_sent: slot.is_some() && self.sent.get(name) == slot,
            is_accepted: slot.is_some() && self.accepted.get(name) == slot,
        })
    }
}
