//! The names that a stream has brought, and that nothing was served under at the time.

use std::collections::HashSet;

use tonic::Status;

use crate::limits::{HELD_NAME_BYTES, SUBSCRIBED_NAME_BYTES};
use crate::quota::{NameCharge, NameQuota};
use crate::store::Name;

#[derive(Debug)]
pub(super) struct UnknownNames {
    charge: NameCharge,
    /// With the number of the track.
    subscribed: HashSet<(u8, Name)>,
    /// For each track, the cost of those that the client came with, until it has accepted their removal.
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

    pub(super) fn subscribe(&mut self, track: u8, name: &Name) -> Result<(), Status> {
        let is_new = self.subscribed.insert((track, name.clone()));
        self.charge.resize(self.charge.bytes() + if is_new { cost(name) } else { 0 })
    }

    pub(super) fn unsubscribe(&mut self, track: u8, names: &[Name]) -> Result<(), Status> {
        if self.subscribed.is_empty() {
            return Ok(());
        }
        let known = names.iter().filter(|&name| self.subscribed.remove(&(track, name.clone())));
        let freed: usize = known.map(|name| cost(name)).sum();
        self.subscribed.shrink_to(2 * self.subscribed.len());
        self.charge.resize(self.charge.bytes() - freed)
    }

    pub(super) fn hold<'a>(&mut self, track: u8, names: impl Iterator<Item = &'a str>) -> Result<(), Status> {
        let bytes: usize = names.map(|name| name.len() + HELD_NAME_BYTES).sum();
        self.held.extend((bytes > 0).then_some((track, bytes)));
        self.charge.resize(self.charge.bytes() + bytes)
    }

    pub(super) fn release_held(&mut self, track: u8) -> Result<(), Status> {
        let freed: usize = self.held.extract_if(.., |(own, _)| *own == track).map(|(_, bytes)| bytes).sum();
        self.charge.resize(self.charge.bytes() - freed)
    }
}
