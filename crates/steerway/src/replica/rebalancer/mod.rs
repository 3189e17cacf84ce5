//! Plans which clients to ask to move, and where. It has no I/O or clock, and never refuses a client.

mod move_tracker;
mod shares;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use steerway_xds::internal::{Advice, ReplicaReport, ServerCondition};

use self::move_tracker::{ADVICE_COOLDOWN, MoveCandidates, MoveTracker};
pub(super) use self::move_tracker::{ClientKey, MoveMode};

/// A round's moves are spread over this window.
const MOVE_WINDOW: Duration = Duration::from_millis(600);
/// The wait after a round's moves, for the clients to connect to their new replicas.
const SETTLE: Duration = Duration::from_millis(300);
/// Longer, since Envoy backs off before it reconnects.
const SETTLE_AFTER_SHEDDING: Duration = Duration::from_millis(1300);
/// Envoy may not know a younger replica: it refreshes DNS every 5 s.
const PEER_DISCOVERY_DELAY: Duration = Duration::from_secs(6);
const MAX_KNOWN_PEERS: usize = 256;
/// Rebalancing starts when some replica is this far off its fair share, and stops only at the share.
const TOLERANCE_PERCENT: u64 = 8;
const BATCH: BatchLimit = BatchLimit { percent: 5, bounds: 4..=500 };
const BATCH_WHEN_STALE: BatchLimit = BatchLimit { percent: 25, bounds: 16..=2000 };

/// How many moves one round may have.
struct BatchLimit {
    percent: u64,
    bounds: RangeInclusive<u64>,
}

impl BatchLimit {
    fn for_streams(&self, streams: u64) -> usize {
        (streams.saturating_mul(self.percent) / 100).clamp(*self.bounds.start(), *self.bounds.end()) as usize
    }
}

#[derive(Debug, Clone)]
pub(super) struct LivePeer {
    pub(super) address: String,
    pub(super) report: ReplicaReport,
    pub(super) connected_at: Instant,
}

#[derive(Debug, Default)]
pub(super) struct PolledPeers {
    /// The peers that answered the last poll, without this replica.
    pub(super) live: Vec<LivePeer>,
    /// Whether every known peer answered.
    pub(super) is_complete: bool,
}

#[derive(Debug)]
pub(super) struct PlannedMove {
    pub(super) stream: u64,
    /// The time from the start of the round.
    pub(super) delay: Duration,
    /// `None` sheds the client: its stream is ended.
    pub(super) advice: Option<Advice>,
}

#[derive(Debug)]
pub(super) struct RoundPlan {
    /// Sorted by delay.
    pub(super) moves: Vec<PlannedMove>,
    /// The time from the start of this round to the next.
    pub(super) duration: Duration,
}

#[derive(Debug, Default)]
pub(super) struct Rebalancer {
    pub(super) tracker: MoveTracker,
    /// The last round found an imbalance. It takes two in a row, since one may be only client churn.
    was_unbalanced: bool,
    is_rebalancing: bool,
    /// The instances that could take clients in the last round.
    last_eligible: Vec<u64>,
    /// The most recent instances that ever could take clients.
    known_eligible: VecDeque<u64>,
    random: fastrand::Rng,
}

/// Where to send one client.
struct MoveTarget<'a> {
    /// `None` leaves the choice to the client.
    peer: Option<&'a LivePeer>,
    /// Any other replica will do if it has fewer streams than this.
    below: u64,
}

impl Rebalancer {
    pub(super) fn plan(&mut self, local: &ReplicaReport, peers: &PolledPeers, now: Instant) -> RoundPlan {
        let eligible: Vec<_> =
            peers.live.iter().filter(|peer| peer.report.is_caught_up_with(local)).collect();
        self.shorten_cooldowns(local, &eligible, now);
        let targets = match local.condition() {
            ServerCondition::Fresh => self.targets_when_fresh(local, &eligible),
            ServerCondition::Stale => self.targets_when_stale(local, &eligible, peers.is_complete),
            ServerCondition::Loading | ServerCondition::Draining => Vec::new(),
        };

        let mut moves = Vec::new();
        let mut candidates =
            if targets.is_empty() { MoveCandidates::default() } else { self.tracker.candidates(now) };
        for MoveTarget { peer, below } in targets {
            let may_shed = peer.is_some_and(|peer| now >= peer.connected_at + PEER_DISCOVERY_DELAY);
            let Some((stream, mode)) = candidates.pop(may_shed) else { continue };
            self.tracker.handle_move_request(stream, peer.map(|peer| peer.report.instance), now);
            let prefer = peer.map(|peer| peer.address.clone()).unwrap_or_default();
            let advice = (mode == MoveMode::Advised).then(|| Advice { from: local.clone(), prefer, below });
            moves.push(PlannedMove { stream, delay: MOVE_WINDOW.mul_f64(self.random.f64()), advice });
        }
        moves.sort_by_key(|planned| planned.delay);
        let settle =
            if moves.iter().any(|planned| planned.advice.is_none()) { SETTLE_AFTER_SHEDDING } else { SETTLE };
        RoundPlan { moves, duration: MOVE_WINDOW + settle + SETTLE.mul_f64(self.random.f64()) }
    }

    /// A move that failed may succeed once another peer is eligible. Shedding is disruptive, so it is
    /// retried early only for a newly started peer.
    fn shorten_cooldowns(&mut self, local: &ReplicaReport, eligible: &[&LivePeer], now: Instant) {
        let instances = eligible.iter().map(|peer| peer.report.instance).collect();
        let before = std::mem::replace(&mut self.last_eligible, instances);
        for &instance in self.last_eligible.iter().filter(|instance| !before.contains(instance)) {
            self.tracker.cap_cooldowns(MoveMode::Advised, Duration::ZERO, now);
            if !self.known_eligible.contains(&instance) {
                self.known_eligible.truncate(MAX_KNOWN_PEERS);
                self.known_eligible.push_front(instance);
                self.tracker.cap_cooldowns(MoveMode::Shed, PEER_DISCOVERY_DELAY, now);
            }
        }
        if local.condition() == ServerCondition::Stale {
            self.tracker.cap_cooldowns(MoveMode::Advised, ADVICE_COOLDOWN, now);
        }
    }

    /// The peer's report as it will be once the pending moves to it have completed.
    fn projected_report(&self, peer: &LivePeer) -> ReplicaReport {
        let streams = peer.report.streams.saturating_add(self.tracker.pending_moves_to(peer.report.instance));
        ReplicaReport { streams, ..peer.report.clone() }
    }

    fn targets_when_fresh<'a>(
        &mut self,
        local: &ReplicaReport,
        eligible: &[&'a LivePeer],
    ) -> Vec<MoveTarget<'a>> {
        let streams = local.streams.saturating_sub(self.tracker.pending_moves());
        let mut all: Vec<_> =
            eligible.iter().map(|&peer| (self.projected_report(peer), Some(peer))).collect();
        all.push((ReplicaReport { streams, ..local.clone() }, None));
        all.sort_by_key(|(report, _)| report.instance);
        let (reports, peers): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let shares = shares::fair_shares(&reports);
        let local_index = peers.iter().position(Option::is_none).unwrap_or_default();
        let mut transfers = shares::transfers_from(&reports, &shares, local_index);

        // Rounding alone puts a share up to one stream off the mean.
        let is_off_share = |(report, &share): (&ReplicaReport, &u64)| {
            report.streams != share
                && report.streams.abs_diff(share) >= share.saturating_mul(TOLERANCE_PERCENT) / 100
        };
        let is_unbalanced = reports.iter().zip(&shares).any(is_off_share);
        let starts = self.was_unbalanced && is_unbalanced;
        self.was_unbalanced = is_unbalanced;
        self.is_rebalancing = (self.is_rebalancing || starts) && transfers.iter().any(|&count| count > 0);
        if !self.is_rebalancing {
            return Vec::new();
        }

        let total = reports.iter().map(|report| report.streams).fold(0, u64::saturating_add);
        std::iter::from_fn(|| take_from_largest(&mut transfers))
            .take(BATCH.for_streams(total))
            .map(|index| MoveTarget { peer: peers[index], below: shares[index] })
            .collect()
    }

    fn targets_when_stale<'a>(
        &self,
        local: &ReplicaReport,
        eligible: &[&'a LivePeer],
        all_peers_answered: bool,
    ) -> Vec<MoveTarget<'a>> {
        let mut loads: Vec<_> = eligible.iter().map(|&peer| (self.projected_report(peer), peer)).collect();
        let mut targets = Vec::new();
        for _ in 0..BATCH_WHEN_STALE.for_streams(local.streams) {
            let with_capacity = loads.iter_mut().filter(|(report, _)| report.has_room());
            let peer = match with_capacity.min_by_key(|(report, _)| report.streams) {
                Some((report, peer)) => {
                    report.streams = report.streams.saturating_add(1);
                    Some(*peer)
                }
                None if all_peers_answered => break,
                // The partition that hides the source may hide peers too, which clients can still reach.
                None => None,
            };
            targets.push(MoveTarget { peer, below: u64::MAX });
        }
        targets
    }
}

fn take_from_largest(counts: &mut [u64]) -> Option<usize> {
    let (index, count) = counts.iter_mut().enumerate().max_by_key(|(_, count)| **count)?;
    *count = count.checked_sub(1)?;
    Some(index)
}
