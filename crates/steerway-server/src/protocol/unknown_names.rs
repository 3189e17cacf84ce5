//! The names that a stream has sent and that had no resource at the time. They count against its quota.

use std::collections::HashSet;

use steerway_xds::internal::ResourceName;
use tonic::Status;

use crate::limits::{HELD_NAME_BYTES, SUBSCRIBED_NAME_BYTES};
use crate::quota::{NameCharge, NameQuota};

#[derive(Debug)]
pub(super) struct UnknownNames {
    charge: NameCharge,
    /// Each with the number of its type.
    subscribed: HashSet<(u8, ResourceName)>,
    /// For each type, the cost of the unknown names that the client resumed with, until it has ACKed their removal.
    held: Vec<(u8, usize)>,
}

fn cost(name: &str) -> usize {
    name.len() + SUBSCRIBED_NAME_BYTES
}

impl UnknownNames {
    pub(super) fn new(quota: NameQuota) -> Self {
        Self { charge: NameCharge::new(quota), subscribed: HashSet::new(), held: Vec::new() }
    }

    pub(super) fn check_room<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Result<(), Status> {
        let bytes = self.charge.bytes();
        self.charge.resize(bytes + names.map(cost).sum::<usize>())?;
        self.charge.resize(bytes)
    }

    pub(super) fn subscribe(&mut self, type_state: u8, name: &ResourceName) -> Result<(), Status> {
        let is_new = self.subscribed.insert((type_state, name.clone()));
        self.charge.resize(self.charge.bytes() + if is_new { cost(name) } else { 0 })
    }

    pub(super) fn unsubscribe(&mut self, type_state: u8, names: &[ResourceName]) -> Result<(), Status> {
        if self.subscribed.is_empty() {
            return Ok(());
        }
        let known = names.iter().filter(|&name| self.subscribed.remove(&(type_state, name.clone())));
        let freed: usize = known.map(|name| cost(name)).sum();
        self.subscribed.shrink_to(2 * self.subscribed.len());
        self.charge.resize(self.charge.bytes() - freed)
    }

    pub(super) fn hold<'a>(
        &mut self,
        type_state: u8,
        names: impl Iterator<Item = &'a str>,
    ) -> Result<(), Status> {
        let bytes: usize = names.map(|name| name.len() + HELD_NAME_BYTES).sum();
        self.held.extend((bytes > 0).then_some((type_state, bytes)));
        self.charge.resize(self.charge.bytes() + bytes)
    }

    pub(super) fn release_held(&mut self, type_state: u8) -> Result<(), Status> {
        let freed: usize =
            self.held.extract_if(.., |(own, _)| *own == type_state).map(|(_, bytes)| bytes).sum();
        self.charge.resize(self.charge.bytes() - freed)
    }
}
