//! The last messages of a stream, small enough to keep for every stream.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use steerway_xds::internal::version_bits;
use steerway_xds::{ResourceType, Version};

const KEPT: usize = 16;

/// A summary of one message. Versions are cut to their first 32 bits.
#[derive(Debug, Clone, Copy)]
pub enum LoggedMessage {
    Subscribed { names: u32 },
    Sent { version: u32, resources: u32 },
    Acked { version: u32 },
    Nacked { version: u32 },
}

pub(super) fn short(version: Version) -> u32 {
    (version_bits(version) >> 96) as u32
}

#[derive(Debug)]
pub struct MessageLogEntry {
    pub at: Instant,
    pub resource_type: ResourceType,
    pub message: LoggedMessage,
}

#[derive(Debug)]
pub(super) struct MessageLog {
    pub(super) opened: Instant,
    /// Each with the milliseconds since `opened`, and the number of its type.
    entries: VecDeque<(u64, u8, LoggedMessage)>,
}

impl MessageLog {
    pub(super) fn new(opened: Instant) -> Self {
        Self { opened, entries: VecDeque::with_capacity(KEPT) }
    }

    pub(super) fn note(&mut self, now: Instant, type_state: u8, message: LoggedMessage) {
        if self.entries.len() == KEPT {
            self.entries.pop_front();
        }
        self.entries.push_back(((now - self.opened).as_millis() as u64, type_state, message));
    }

    pub(super) fn read(&self, type_of: impl Fn(u8) -> Option<ResourceType>) -> Vec<MessageLogEntry> {
        let entry = |&(millis, type_state, message)| {
            Some(MessageLogEntry {
                at: self.opened + Duration::from_millis(millis),
                resource_type: type_of(type_state)?,
                message,
            })
        };
        self.entries.iter().filter_map(entry).collect()
    }
}
