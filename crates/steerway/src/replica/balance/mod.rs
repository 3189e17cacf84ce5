//! Which clients to ask to move, and where. It has no socket or clock, and it never refuses anyone.

mod seats;
mod shares;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use steerway_xds::internal::{Advice, ReplicaReport, ServerCondition};

pub(super) use self::seats::{Mobility, Seats};

/// A round's moves are spread over this.
const SPREAD: Duration = Duration::from_millis(600);
/// After them, for the clients to show at their new replicas. Envoy pauses before it reconnects.
const SETTLE: Duration = Duration::from_millis(300);
const SETTLE_AFTER_SHEDDING: Duration = Duration::from_millis(1300);
/// Envoy may not know a new replica before this: it asks DNS every 5 s.
const NEW_PEER: Duration = Duration::from_secs(6);
const KNOWN_PEERS: usize = 256;
/// Moving starts when some replica is this many hundredths off its share, and stops only at the share.
const TOLERANCE: u64 = 8;
/// The moves of one round, as hundredths of the streams and in numbers.
const BATCH: (u64, std::ops::RangeInclusive<u64>) = (5, 4..=500);
const BATCH_WHEN_STALE: (u64, std::ops::RangeInclusive<u64>) = (25, 16..=2000);

#[derive(Debug, Clone)]
pub(super) struct Peer {
    pub(super) address: String,
    pub(super) report: ReplicaReport,
    /// Since when it has answered.
    pub(super) since: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Peers {
    /// Those that have just answered, without this replica.
    pub(super) heard: Vec<Peer>,
    /// No other replica is known that has not answered.
    pub(super) complete: bool,
}

#[derive(Debug)]
pub(super) struct Move {
    pub(super) stream: u64,
    /// From the start of the round.
    pub(super) after: Duration,
    /// For a client that takes none, the stream is ended.
    pub(super) advice: Option<Advice>,
}

#[derive(Debug)]
pub(super) struct Round {
    /// In order of time.
    pub(super) moves: Vec<Move>,
    /// From its start to the next.
    pub(super) length: Duration,
}

#[derive(Debug, Default)]
pub(super) struct Balancer {
    pub(super) seats: Seats,
    /// The last round found an imbalance too. One alone may be clients that come and go.
    was_uneven: bool,
    is_giving: bool,
    /// The instances that could take clients in the last round, and the last few that ever could.
    last_takers: Vec<u64>,
    known_takers: VecDeque<u64>,
    random: fastrand::Rng,
}

/// A place for one client.
struct Vacancy<'a> {
    peer: Option<&'a Peer>,
    below: u64,
}

impl Balancer {
    pub(super) fn plan(&mut self, own: &ReplicaReport, peers: &Peers, now: Instant) -> Round {
        let takers: Vec<_> = peers.heard.iter().filter(|peer| peer.report.is_caught_up_with(own)).collect();
        self.reconsider(own, &takers, now);
        let vacancies = match own.condition() {
            ServerCondition::Fresh => self.for_balance(own, &takers),
            ServerCondition::Stale => self.for_freshness(own, &takers, peers.complete),
            ServerCondition::Loading | ServerCondition::Draining => Vec::new(),
        };

        let mut moves = Vec::new();
        let mut movable = self.seats.movable(vacancies.len(), now);
        for Vacancy { peer, below } in vacancies {
            let may_shed = peer.is_some_and(|peer| now >= peer.since + NEW_PEER);
            let Some((stream, mobility)) = movable.next(may_shed) else { continue };
            self.seats.handle_asked(stream, peer.map(|peer| peer.report.instance), now);
            let prefer = peer.map(|peer| peer.address.clone()).unwrap_or_default();
            let advice = (mobility == Mobility::Advised).then(|| Advice { from: own.clone(), prefer, below });
            moves.push(Move { stream, after: SPREAD.mul_f64(self.random.f64()), advice });
        }
        moves.sort_by_key(|planned| planned.after);
        let settle =
            if moves.iter().any(|planned| planned.advice.is_none()) { SETTLE_AFTER_SHEDDING } else { SETTLE };
        Round { moves, length: SPREAD + settle + SETTLE.mul_f64(self.random.f64()) }
    }

    /// A client that could not move earlier may be able to now. Shedding hurts, so it takes a new process.
    fn reconsider(&mut self, own: &ReplicaReport, takers: &[&Peer], now: Instant) {
        let before = std::mem::replace(
            &mut self.last_takers,
            takers.iter().map(|peer| peer.report.instance).collect(),
        );
        for &instance in self.last_takers.iter().filter(|instance| !before.contains(instance)) {
            self.seats.shorten_rests(Mobility::Advised, Duration::ZERO, now);
            if !self.known_takers.contains(&instance) {
                self.known_takers.truncate(KNOWN_PEERS);
                self.known_takers.push_front(instance);
                self.seats.shorten_rests(Mobility::Shed, NEW_PEER, now);
            }
        }
        if own.condition() == ServerCondition::Stale {
            self.seats.shorten_rests(Mobility::Advised, seats::REST_FROM_ADVICE, now);
        }
    }

    /// The peer's report, as it will be once those who were sent there have arrived.
    fn expected(&self, peer: &Peer) -> ReplicaReport {
        let streams = peer.report.streams.saturating_add(self.seats.leaving(Some(peer.report.instance)));
        ReplicaReport { streams, ..peer.report.clone() }
    }

    fn for_balance<'a>(&mut self, own: &ReplicaReport, takers: &[&'a Peer]) -> Vec<Vacancy<'a>> {
        let staying =
            ReplicaReport { streams: own.streams.saturating_sub(self.seats.leaving(None)), ..own.clone() };
        let mut all: Vec<_> =
            takers.iter().map(|&peer| (self.expected(peer), Some(peer))).chain([(staying, None)]).collect();
        all.sort_by_key(|(report, _)| report.instance);
        let (reports, peers): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let shares = shares::fair(&reports);
        let mut owed =
            shares::owed(&reports, &shares, peers.iter().position(Option::is_none).unwrap_or_default());

        // A share is itself up to one stream off the even number.
        let is_off = |(report, &share): (&ReplicaReport, &u64)| {
            report.streams != share && report.streams.abs_diff(share) >= share.saturating_mul(TOLERANCE) / 100
        };
        let is_uneven = reports.iter().zip(&shares).any(is_off);
        let begins = std::mem::replace(&mut self.was_uneven, is_uneven) && is_uneven;
        self.is_giving = (self.is_giving || begins) && owed.iter().any(|&count| count > 0);

        let total = reports.iter().map(|report| report.streams).fold(0, u64::saturating_add);
        let vacancy = |index: usize| Vacancy { peer: peers[index], below: shares[index] };
        let count = if self.is_giving { batch(total, BATCH) } else { 0 };
        std::iter::from_fn(|| take_from_largest(&mut owed)).take(count).map(vacancy).collect()
    }

    fn for_freshness<'a>(
        &self,
        own: &ReplicaReport,
        takers: &[&'a Peer],
        all_are_heard: bool,
    ) -> Vec<Vacancy<'a>> {
        let mut takers: Vec<_> = takers.iter().map(|&peer| (self.expected(peer), peer)).collect();
        let mut next = || {
            match takers
                .iter_mut()
                .filter(|(report, _)| report.has_room())
                .min_by_key(|(report, _)| report.streams)
            {
                Some((report, peer)) => {
                    report.streams = report.streams.saturating_add(1);
                    Some(Some(*peer))
                }
                // What has cut this replica off from its source may hide its peers too. Clients can look.
                None => (!all_are_heard).then_some(None),
            }
        };
        let vacancies = std::iter::from_fn(|| next().map(|peer| Vacancy { peer, below: u64::MAX }));
        vacancies.take(batch(own.streams, BATCH_WHEN_STALE)).collect()
    }
}

fn batch(streams: u64, (hundredths, bounds): (u64, std::ops::RangeInclusive<u64>)) -> usize {
    (streams.saturating_mul(hundredths) / 100).clamp(*bounds.start(), *bounds.end()) as usize
}

fn take_from_largest(counts: &mut [u64]) -> Option<usize> {
    let (index, count) = counts.iter_mut().enumerate().max_by_key(|(_, count)| **count)?;
    *count = count.checked_sub(1)?;
    Some(index)
}
