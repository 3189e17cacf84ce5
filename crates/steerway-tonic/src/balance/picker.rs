//! The choice of a backend for one call. A picker never changes: the worker publishes a new one.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use steerway_net::Http2Connection;

use super::backend::Member;
use super::ring::Ring;
use super::weighted::Weighted;
use crate::resources::{Endpoints, happens};

/// How many further backends a pick tries, if the first is full or has just refused the call.
const LOOK_AHEAD: usize = 4;

/// What a cluster has for a call.
#[derive(Debug)]
pub(crate) enum Choice {
    Ready(Picker),
    /// Calls wait, and no lower priority is tried yet.
    Connecting(Arc<str>),
    /// Calls wait only if no lower priority can take them.
    Stalled(Arc<str>),
    Failed(Arc<str>),
    /// No route leads here any more, so a call must be routed again.
    Retired,
}

impl Choice {
    pub(crate) fn why(&self) -> &str {
        match self {
            Self::Connecting(why) | Self::Stalled(why) | Self::Failed(why) => why,
            Self::Ready(_) | Self::Retired => "its backends are changing",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Picker {
    /// One for each locality, or one for all.
    pub(super) groups: Weighted<Group>,
    pub(super) endpoints: Arc<Endpoints>,
    pub(super) max_requests: u32,
    pub(super) requests: Arc<AtomicU32>,
}

#[derive(Debug, Clone)]
pub(super) struct Link {
    pub(super) member: Arc<Member>,
    pub(super) connection: Http2Connection,
}

#[derive(Debug)]
pub(super) enum Seat {
    Ready(Link),
    /// Its keys wait for it, rather than go elsewhere for a moment.
    Connecting,
    Out,
}

#[derive(Debug)]
pub(super) enum Group {
    RoundRobin { links: Vec<Link>, next: Arc<AtomicUsize> },
    LeastRequest { links: Vec<Link>, choices: u32 },
    Ring { ring: Arc<Ring>, seats: Vec<Seat> },
}

pub(crate) enum Pick {
    Backend(Lease),
    /// A new picker is on its way.
    Wait,
    /// The configuration says not to make this call.
    Refuse(String),
}

impl Picker {
    /// `avoid` is a backend that has just refused this call. A ring keeps to its key regardless.
    pub(crate) fn pick(&self, hash: Option<u64>, avoid: Option<&Arc<Member>>) -> Pick {
        if let Some((category, _)) = self.endpoints.drops.iter().find(|(_, share)| happens(*share)) {
            return Pick::Refuse(format!("dropped by the xDS configuration, as {category:?}"));
        }
        let Some(Link { member, connection }) =
            self.groups.draw().and_then(|group| group.pick(hash, avoid)).cloned()
        else {
            return Pick::Wait;
        };
        if self.requests.fetch_add(1, Relaxed) >= self.max_requests {
            self.requests.fetch_sub(1, Relaxed);
            return Pick::Refuse(format!(
                "its limit of {} calls at once is reached (max_requests)",
                self.max_requests
            ));
        }
        member.active.fetch_add(1, Relaxed);
        Pick::Backend(Lease {
            member,
            connection,
            requests: self.requests.clone(),
            succeeded: false,
            slot: None,
        })
    }
}

impl Group {
    /// Connections are checked again here, since one may have died since the picker was made.
    fn pick(&self, hash: Option<u64>, avoid: Option<&Arc<Member>>) -> Option<&Link> {
        let (links, start) = match self {
            Self::RoundRobin { links, next } => (links, next.fetch_add(1, Relaxed) % links.len().max(1)),
            Self::LeastRequest { links, choices } => {
                let drawn = (0..*choices).filter_map(|_| fastrand::choice(0..links.len()));
                (links, drawn.min_by_key(|&index| links[index].member.active.load(Relaxed))?)
            }
            Self::Ring { ring, seats } => {
                fn usable(seat: &Seat, waits: bool) -> Option<Option<&Link>> {
                    match seat {
                        Seat::Ready(link) => Some(link.connection.is_alive().then_some(link)),
                        Seat::Connecting if waits => Some(None),
                        _ => None,
                    }
                }
                // On a small ring, the only backend that is ready may own no point.
                let mut owners = ring.owners(hash.unwrap_or_else(|| fastrand::u64(..))).chain(0..seats.len());
                return owners.find_map(|owner| usable(&seats[owner], hash.is_some()))?;
            }
        };
        let mut alive =
            links[start..].iter().chain(&links[..start]).filter(|link| link.connection.is_alive());
        let first = alive.next()?;
        let is_better = |link: &&Link| {
            link.connection.has_free_slot() && avoid.is_none_or(|avoid| !Arc::ptr_eq(avoid, &link.member))
        };
        Some([first].into_iter().chain(alive.take(LOOK_AHEAD)).find(is_better).unwrap_or(first))
    }
}

/// One attempt's hold on a backend. It counts as a failure unless it is told otherwise.
#[derive(Debug)]
pub(crate) struct Lease {
    pub(crate) member: Arc<Member>,
    pub(crate) connection: Http2Connection,
    requests: Arc<AtomicU32>,
    pub(crate) succeeded: bool,
    pub(crate) slot: Option<tokio::sync::OwnedSemaphorePermit>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.requests.fetch_sub(1, Relaxed);
        self.member.active.fetch_sub(1, Relaxed);
        if self.succeeded { &self.member.successes } else { &self.member.failures }.fetch_add(1, Relaxed);
    }
}
