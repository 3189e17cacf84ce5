//! The sync status of one type on one stream. It is computed on demand, so a push pays nothing for it.

use std::time::Instant;

use steerway_xds::internal::ResourceName;
use steerway_xds::{Resource, ResourceType};

use super::nack::Nack;
use super::type_state::TypeState;
use crate::store::{DesiredState, ResourceSet};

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

#[derive(Debug)]
pub struct SyncStatus {
    pub resource_type: ResourceType,
    pub behind: Option<(Instant, BehindReason)>,
    pub rejections: Vec<Nack>,
    current: DesiredState,
    sent: ResourceSet,
    accepted: ResourceSet,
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
        let since = [in_flight, type_state.changed, marked].into_iter().flatten().min();
        Self {
            resource_type: type_state.resource_type().clone(),
            behind: reason.map(|reason| (since.or(type_state.subscribed_at).unwrap_or(opened), reason)),
            rejections: acks.rejections.active(&current.set, &acks.accepted),
            sent: acks.sent.clone(),
            accepted: acks.accepted.clone(),
            current,
        }
    }

    pub fn resources(&self) -> usize {
        self.current.set.len() - self.current.missing.len()
    }

    /// Whether the client has subscribed to a name, and ACKed no response for it yet.
    pub fn has_pending_subscription(&self) -> bool {
        !self.current.wildcard && self.accepted.len() < self.current.names.len()
    }

    /// The names that the client subscribes to, and that the store lacks.
    pub fn missing(&self) -> impl Iterator<Item = &ResourceName> {
        self.current.missing.iter()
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
