//! The last exchanges of a stream, small enough to keep for every one.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use steerway_xds::internal::version_bits;
use steerway_xds::{ResourceType, Version};

const KEPT: usize = 16;

/// A version is its first 32 bits.
#[derive(Debug, Clone, Copy)]
pub enum Said {
    Asked { names: u32 },
    Sent { version: u32, resources: u32 },
    Accepted { version: u32 },
    Rejected { version: u32 },
}

pub(super) fn short(version: Version) -> u32 {
    (version_bits(version) >> 96) as u32
}

#[derive(Debug)]
pub struct Exchange {
    pub at: Instant,
    pub resource_type: ResourceType,
    pub said: Said,
}

#[derive(Debug)]
pub(super) struct Journal {
    pub(super) opened: Instant,
    /// With the milliseconds since then, and the track's number.
    entries: VecDeque<(u64, u8, Said)>,
}

impl Journal {
    pub(super) fn new(opened: Instant) -> Self {
        Self { opened, entries: VecDeque::with_capacity(KEPT) }
    }

    pub(super) fn note(&mut self, now: Instant, track: u8, said: Said) {
        if self.entries.len() == KEPT {
            self.entries.pop_front();
        }
        self.entries.push_back(((now - self.opened).as_millis() as u64, track, said));
    }

    pub(super) fn read(&self, type_of: impl Fn(u8) -> Option<ResourceType>) -> Vec<Exchange> {
        let exchange = |&(millis, track, said)| {
            Some(Exchange {
                at: self.opened + Duration::from_millis(millis),
                resource_type: type_of(track)?,
                said,
            })
        };
        self.entries.iter().filter_map(exchange).collect()
    }
}
