//! Picks a backend for one call. A picker never changes: the worker publishes a new one.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use steerway_net::Http2Connection;

use super::ring::Ring;
use super::subchannel::Subchannel;
use super::weighted::Weighted;
use crate::resources::{EndpointsUpdate, happens};

/// How many further backends a pick tries, if the first is full or has just refused the call.
const LOOK_AHEAD: usize = 4;

/// A cluster's connectivity state, with its picker when it is ready.
#[derive(Debug)]
pub(crate) enum PickerState {
    Ready(Picker),
    /// Calls queue, and no lower priority is tried yet.
    Connecting(Arc<str>),
    /// Calls queue only if no lower priority can take them.
    Stalled(Arc<str>),
    Failed(Arc<str>),
    /// No route leads here any more, so a call must be routed again.
    Retired,
}

impl PickerState {
    pub(crate) fn why(&self) -> &str {
        match self {
            Self::Connecting(why) | Self::Stalled(why) | Self::Failed(why) => why,
            Self::Ready(_) | Self::Retired => "its backends are changing",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Picker {
    /// One picker for each locality, or one for all.
    pub(super) groups: Weighted<LocalityPicker>,
    pub(super) endpoints: Arc<EndpointsUpdate>,
    pub(super) max_requests: u32,
    pub(super) requests: Arc<AtomicU32>,
}

#[derive(Debug, Clone)]
pub(super) struct ReadySubchannel {
    pub(super) subchannel: Arc<Subchannel>,
    pub(super) connection: Http2Connection,
}

#[derive(Debug)]
pub(super) enum RingSlot {
    Ready(ReadySubchannel),
    /// Calls that hash here queue, rather than go elsewhere for a moment.
    Connecting,
    Unavailable,
}

#[derive(Debug)]
pub(super) enum LocalityPicker {
    RoundRobin { ready: Vec<ReadySubchannel>, next: Arc<AtomicUsize> },
    LeastRequest { ready: Vec<ReadySubchannel>, choice_count: u32 },
    Ring { ring: Arc<Ring>, slots: Vec<RingSlot> },
}

pub(crate) enum PickResult {
    Complete(InFlightGuard),
    /// The call waits for the next picker.
    Queue,
    /// The configuration drops this call, by `drop_overloads` or a circuit breaker.
    Drop(String),
}

impl Picker {
    /// `avoid` is a backend that has just refused this call. A ring keeps to its key regardless.
    pub(crate) fn pick(&self, hash: Option<u64>, avoid: Option<&Arc<Subchannel>>) -> PickResult {
        if let Some((category, _)) = self.endpoints.drops.iter().find(|(_, share)| happens(*share)) {
            return PickResult::Drop(format!("dropped by the xDS configuration, as {category:?}"));
        }
        let Some(ReadySubchannel { subchannel, connection }) =
            self.groups.draw().and_then(|group| group.pick(hash, avoid)).cloned()
        else {
            return PickResult::Queue;
        };
        if self.requests.fetch_add(1, Relaxed) >= self.max_requests {
            self.requests.fetch_sub(1, Relaxed);
            return PickResult::Drop(format!(
                "its limit of {} calls at once is reached (max_requests)",
                self.max_requests
            ));
        }
        subchannel.active.fetch_add(1, Relaxed);
        PickResult::Complete(InFlightGuard {
            subchannel,
            connection,
            requests: self.requests.clone(),
            succeeded: false,
            slot: None,
        })
    }
}

impl LocalityPicker {
    /// Connections are checked again here, since one may have died since the picker was made.
    fn pick(&self, hash: Option<u64>, avoid: Option<&Arc<Subchannel>>) -> Option<&ReadySubchannel> {
        let (ready, start) = match self {
            Self::RoundRobin { ready, next } => (ready, next.fetch_add(1, Relaxed) % ready.len().max(1)),
            Self::LeastRequest { ready, choice_count } => {
                let drawn = (0..*choice_count).filter_map(|_| fastrand::choice(0..ready.len()));
                (ready, drawn.min_by_key(|&index| ready[index].subchannel.active.load(Relaxed))?)
            }
            Self::Ring { ring, slots } => {
                fn usable(ring_slot: &RingSlot, waits: bool) -> Option<Option<&ReadySubchannel>> {
                    match ring_slot {
                        RingSlot::Ready(candidate) => {
                            Some(candidate.connection.is_alive().then_some(candidate))
                        }
                        RingSlot::Connecting if waits => Some(None),
                        _ => None,
                    }
                }
                // On a small ring, the only backend that is ready may own no point.
                let mut owners = ring.owners(hash.unwrap_or_else(|| fastrand::u64(..))).chain(0..slots.len());
                return owners.find_map(|owner| usable(&slots[owner], hash.is_some()))?;
            }
        };
        let mut alive =
            ready[start..].iter().chain(&ready[..start]).filter(|candidate| candidate.connection.is_alive());
        let first = alive.next()?;
        let is_better = |candidate: &&ReadySubchannel| {
            candidate.connection.has_free_slot()
                && avoid.is_none_or(|avoid| !Arc::ptr_eq(avoid, &candidate.subchannel))
        };
        Some([first].into_iter().chain(alive.take(LOOK_AHEAD)).find(is_better).unwrap_or(first))
    }
}

/// Counts one attempt as in flight on its backend and cluster. It records a failure unless `succeeded` is set.
#[derive(Debug)]
pub(crate) struct InFlightGuard {
    pub(crate) subchannel: Arc<Subchannel>,
    pub(crate) connection: Http2Connection,
    requests: Arc<AtomicU32>,
    pub(crate) succeeded: bool,
    pub(crate) slot: Option<tokio::sync::OwnedSemaphorePermit>,
}

impl Drop for InFlightGuard {
    fn drop(&mut self) {
        self.requests.fetch_sub(1, Relaxed);
        self.subchannel.active.fetch_sub(1, Relaxed);
        if self.succeeded { &self.subchannel.successes } else { &self.subchannel.failures }
            .fetch_add(1, Relaxed);
    }
}
