//! Picks a backend for one call. A picker never changes: the worker publishes a new one.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use http::HeaderMap;
use http::uri::Authority;
use steerway_client::internal::{ClusterLoad, LocalityLoad};
use steerway_net::Http2Connection;

use super::circuit_breaker::CallCounter;
use super::ring::Ring;
use super::subchannel::Subchannel;
use super::weighted::Weighted;
use super::wrr::Schedule;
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
            Self::Ready(_) => "its backends are changing, or have not acknowledged earlier calls",
            Self::Retired => "its backends are changing",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Picker {
    /// One picker for each locality, or one for all.
    pub(super) groups: Weighted<LocalityPicker>,
    pub(super) endpoints: Arc<EndpointsUpdate>,
    pub(super) max_requests: u32,
    pub(super) load: Option<Arc<ClusterLoad>>,
}

/// All that a call needs of its backend, behind one pointer.
#[derive(Debug)]
pub(crate) struct ReadySubchannel {
    pub(crate) subchannel: Arc<Subchannel>,
    pub(crate) connection: Http2Connection,
    pub(crate) hostname: Option<Authority>,
    pub(super) calls: Arc<CallCounter>,
    pub(super) load: Option<Arc<LocalityLoad>>,
    /// Present if the policy takes ORCA reports from trailers.
    pub(super) error_penalty: Option<f64>,
}

#[derive(Debug)]
pub(super) enum RingSlot {
    Ready(Arc<ReadySubchannel>),
    /// Calls that hash here queue, rather than go elsewhere for a moment.
    Connecting,
    Unavailable,
}

#[derive(Debug)]
pub(super) enum LocalityPicker {
    RoundRobin { ready: Vec<Arc<ReadySubchannel>>, next: Arc<AtomicUsize>, schedule: Option<Schedule> },
    LeastRequest { ready: Vec<Arc<ReadySubchannel>>, choice_count: u32 },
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
            self.load.iter().for_each(|load| load.count_drop(Some(category)));
            return PickResult::Drop(format!("dropped by the xDS configuration, as {category:?}"));
        }
        let Some(backend) = self.pick_backend(hash, avoid) else { return PickResult::Queue };
        if !backend.calls.try_start(self.max_requests) {
            self.load.iter().for_each(|load| load.count_drop(None));
            return PickResult::Drop(format!(
                "its limit of {} calls at once is reached (max_requests)",
                self.max_requests
            ));
        }
        backend.subchannel.active.fetch_add(1, Relaxed);
        backend.load.iter().for_each(|load| load.start_call());
        PickResult::Complete(InFlightGuard { backend: backend.clone(), succeeded: false, slot: None })
    }

    fn pick_backend(
        &self,
        hash: Option<u64>,
        avoid: Option<&Arc<Subchannel>>,
    ) -> Option<&Arc<ReadySubchannel>> {
        let drawn = self.groups.draw()?;
        match drawn.pick(hash, avoid) {
            // No connection of that locality takes calls at the moment.
            None if !matches!(drawn, LocalityPicker::Ring { .. }) => {
                let (before, after) =
                    self.groups.items().split_at(fastrand::usize(..self.groups.items().len()));
                after.iter().chain(before).find_map(|other| other.pick(hash, avoid))
            }
            picked => picked,
        }
    }
}

impl LocalityPicker {
    /// Connections are checked again here, since one may have died since the picker was made.
    fn pick(&self, hash: Option<u64>, avoid: Option<&Arc<Subchannel>>) -> Option<&Arc<ReadySubchannel>> {
        let (ready, start) = match self {
            Self::RoundRobin { ready, next, schedule } => {
                let sequence = next.fetch_add(1, Relaxed);
                (
                    ready,
                    schedule
                        .as_ref()
                        .map_or(sequence % ready.len().max(1), |schedule| schedule.backend(sequence)),
                )
            }
            Self::LeastRequest { ready, choice_count } => {
                let drawn = (0..*choice_count).filter_map(|_| fastrand::choice(0..ready.len()));
                (ready, drawn.min_by_key(|&index| ready[index].subchannel.active.load(Relaxed))?)
            }
            Self::Ring { ring, slots } => {
                fn usable(ring_slot: &RingSlot, waits: bool) -> Option<Option<&Arc<ReadySubchannel>>> {
                    match ring_slot {
                        RingSlot::Ready(candidate) if candidate.connection.is_alive() => {
                            Some(Some(candidate))
                        }
                        RingSlot::Ready(_) | RingSlot::Connecting if waits => Some(None),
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
        let is_better = |candidate: &&Arc<ReadySubchannel>| {
            candidate.connection.has_free_slot()
                && avoid.is_none_or(|avoid| !Arc::ptr_eq(avoid, &candidate.subchannel))
        };
        Some([first].into_iter().chain(alive.take(LOOK_AHEAD)).find(is_better).unwrap_or(first))
    }
}

/// Counts one attempt as in flight on its backend and cluster. It records a failure unless trailers say otherwise.
#[derive(Debug)]
pub(crate) struct InFlightGuard {
    backend: Arc<ReadySubchannel>,
    succeeded: bool,
    pub(crate) slot: Option<tokio::sync::OwnedSemaphorePermit>,
}

impl InFlightGuard {
    pub(crate) fn handle_trailers(&mut self, trailers: &HeaderMap) {
        self.succeeded = trailers.get("grpc-status").is_some_and(|status| status == "0");
        if let Some(penalty) = self.error_penalty {
            self.subchannel.weight.read_trailers(trailers, penalty);
        }
    }
}

impl Deref for InFlightGuard {
    type Target = ReadySubchannel;

    fn deref(&self) -> &ReadySubchannel {
        &self.backend
    }
}

impl Drop for InFlightGuard {
    fn drop(&mut self) {
        self.calls.finish();
        self.load.iter().for_each(|load| load.finish_call(self.succeeded));
        self.subchannel.active.fetch_sub(1, Relaxed);
        if self.succeeded { &self.subchannel.successes } else { &self.subchannel.failures }
            .fetch_add(1, Relaxed);
    }
}
