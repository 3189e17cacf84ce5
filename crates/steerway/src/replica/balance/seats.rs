//! Who can be moved, and who was asked in vain.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::time::{Duration, Instant};

/// A new stream is left alone for this long: it may be a command that is about to end.
const SETTLING_IN: Duration = Duration::from_secs(2);
/// A client that is still here this long after it was advised has found no better place.
const TO_LEAVE: Duration = Duration::from_secs(3);
/// An Envoy that shows up within this after one like it was shed is taken to be that one.
const TO_RETURN: Duration = Duration::from_secs(30);
/// The rest after one request in vain. Advice costs a client nothing, where shedding ends its stream.
pub(super) const REST_FROM_ADVICE: Duration = Duration::from_secs(15);
const REST_FROM_SHEDDING: Duration = Duration::from_secs(15 * 60);
/// Each further one makes the rest four times as long, this many times.
const LONGER_RESTS: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mobility {
    /// One of ours: it finds a better replica first, or stays.
    Advised,
    /// An Envoy on ADS: it goes to the next server of its list when its stream ends.
    Shed,
    /// Stock gRPC would come straight back, and an Envoy without ADS would be split over replicas.
    Fixed,
}

/// All by which a client can be known again: its node id and its address.
pub(crate) type Origin = (String, Option<IpAddr>);

#[derive(Debug)]
struct Seat {
    mobility: Mobility,
    origin: Origin,
    /// How often it was asked in vain.
    refusals: u32,
    rests_until: Instant,
}

#[derive(Debug, Default)]
pub(crate) struct Seats {
    seats: BTreeMap<u64, Seat>,
    /// Those that have been asked: when, and to which instance.
    leaving: HashMap<u64, (Instant, Option<u64>)>,
    /// Those that were shed lately: when, and their refusals.
    shed: HashMap<Origin, Vec<(Instant, u32)>>,
}

/// Streams that may be asked now, the best last.
pub(super) struct Movable {
    advised: Vec<(u32, u64)>,
    shed: Vec<(u32, u64)>,
}

impl Movable {
    pub(super) fn next(&mut self, may_shed: bool) -> Option<(u64, Mobility)> {
        let refusals = |list: &[(u32, u64)]| list.last().map_or(u32::MAX, |(refusals, _)| *refusals);
        if may_shed && refusals(&self.shed) < refusals(&self.advised) {
            return Some((self.shed.pop()?.1, Mobility::Shed));
        }
        Some((self.advised.pop()?.1, Mobility::Advised))
    }
}

impl Seat {
    fn refuse(&mut self, now: Instant) {
        let rest = if self.mobility == Mobility::Shed { REST_FROM_SHEDDING } else { REST_FROM_ADVICE };
        self.rests_until = now + rest * 4u32.pow(self.refusals.min(LONGER_RESTS));
        self.refusals = self.refusals.saturating_add(1);
    }
}

impl Seats {
    pub(crate) fn handle_arrival(&mut self, stream: u64, mobility: Mobility, origin: Origin, now: Instant) {
        let returned = self.shed.get_mut(&origin).filter(|_| mobility == Mobility::Shed).and_then(Vec::pop);
        let mut seat = Seat { mobility, origin, refusals: 0, rests_until: now + SETTLING_IN };
        if let Some((_, refusals)) = returned {
            seat.refusals = refusals;
            seat.refuse(now);
        }
        self.seats.insert(stream, seat);
    }

    pub(crate) fn handle_departure(&mut self, stream: u64) {
        self.seats.remove(&stream);
        self.leaving.remove(&stream);
    }

    pub(super) fn handle_asked(&mut self, stream: u64, to: Option<u64>, now: Instant) {
        self.leaving.insert(stream, (now, to));
        if let Some(seat) = self.seats.get(&stream).filter(|seat| seat.mobility == Mobility::Shed) {
            self.shed.entry(seat.origin.clone()).or_default().push((now, seat.refusals));
        }
    }

    /// Something has changed, so those who were asked in vain may be asked again after at most `rest`.
    pub(super) fn shorten_rests(&mut self, mobility: Mobility, rest: Duration, now: Instant) {
        for seat in self.seats.values_mut().filter(|seat| seat.mobility == mobility && seat.refusals > 0) {
            seat.rests_until = seat.rests_until.min(now + rest);
        }
    }

    /// Returns how many streams cannot be moved now.
    pub(crate) fn handle_time(&mut self, now: Instant) -> u64 {
        for (stream, _) in self.leaving.extract_if(|_, (asked, _)| now >= *asked + TO_LEAVE) {
            self.seats.entry(stream).and_modify(|seat| seat.refuse(now));
        }
        self.shed.retain(|_, times| {
            times.retain(|(when, _)| now < *when + TO_RETURN);
            !times.is_empty()
        });
        let is_fixed =
            |seat: &&Seat| seat.mobility == Mobility::Fixed || (seat.refusals > 0 && now < seat.rests_until);
        self.seats.values().filter(is_fixed).count() as u64
    }

    /// How many are on their way to this instance, or to any.
    pub(super) fn leaving(&self, instance: Option<u64>) -> u64 {
        self.leaving.values().filter(|(_, to)| instance.is_none() || *to == instance).count() as u64
    }

    pub(super) fn movable(&self, wanted: usize, now: Instant) -> Movable {
        let list = |mobility| {
            let seats = self.seats.iter().take(if wanted == 0 { 0 } else { usize::MAX });
            let free = seats.filter(|(stream, seat)| {
                seat.mobility == mobility && now >= seat.rests_until && !self.leaving.contains_key(stream)
            });
            let mut list: Vec<_> = free.map(|(&stream, seat)| (seat.refusals, stream)).collect();
            list.sort_unstable_by(|a, b| b.cmp(a));
            list
        };
        Movable { advised: list(Mobility::Advised), shed: list(Mobility::Shed) }
    }
}
