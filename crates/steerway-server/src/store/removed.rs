//! The clusters that were removed lately, with their last endpoints. A SotW client that was away may still use one.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use steerway_xds::{Resource, ResourceType};

use super::view::View;

const MAX_BYTES: usize = 16 << 20;
/// What a resource takes besides its encoding, roughly.
const OVERHEAD_BYTES: usize = 256;

/// Resources with their layers.
type Removals = Vec<(Arc<str>, Resource)>;

#[derive(Debug, Default)]
pub(super) struct RecentlyRemoved {
    /// The removals of each batch, the oldest first.
    batches: VecDeque<Removals>,
    bytes: usize,
}

fn size(removals: &Removals) -> usize {
    removals.iter().map(|(_, resource)| resource.as_bytes().len() + OVERHEAD_BYTES).sum()
}

impl RecentlyRemoved {
    pub(super) fn note(&mut self, mut removals: Removals) {
        if removals.iter().all(|(_, resource)| *resource.resource_type() != ResourceType::CLUSTER) {
            return;
        }
        removals.retain(|(_, resource)| {
            matches!(*resource.resource_type(), ResourceType::CLUSTER | ResourceType::ENDPOINTS)
        });
        self.bytes += size(&removals);
        self.batches.push_back(removals);
        while self.bytes > MAX_BYTES
            && let Some(oldest) = self.batches.pop_front()
        {
            self.bytes -= size(&oldest);
        }
    }

    /// A name may come up several times, and the last is what the view had last.
    pub(super) fn of(&self, view: &View) -> Vec<Resource> {
        let places: HashMap<_, _> = view.layers().iter().rev().zip(0_usize..).collect();
        let mut found = Vec::new();
        for removals in &self.batches {
            let start = found.len();
            found
                .extend(removals.iter().filter_map(|(layer, resource)| Some((places.get(layer)?, resource))));
            found[start..].sort_by_key(|(place, _)| **place);
        }
        found.into_iter().map(|(_, resource)| resource.clone()).collect()
    }
}
