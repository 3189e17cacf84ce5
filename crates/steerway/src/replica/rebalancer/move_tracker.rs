//! Which streams can be moved, which are moving, and which are in cooldown after a failed move.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::time::{Duration, Instant};

/// A younger stream is not moved: it may belong to a command that is about to exit.
const MIN_STREAM_AGE: Duration = Duration::from_secs(2);
/// A client that is still here this long after it was advised has found no better replica.
const MOVE_TIMEOUT: Duration = Duration::from_secs(3);
/// An Envoy that connects this soon after one with the same key was shed is taken to be the same Envoy.
const RECONNECT_WINDOW: Duration = Duration::from_secs(30);
/// Cooldown after a client was asked to move and stayed.
pub(super) const ADVICE_COOLDOWN: Duration = Duration::from_secs(15);
/// Longer, since advice costs a client nothing, whereas shedding ends its stream.
const SHED_COOLDOWN: Duration = Duration::from_secs(15 * 60);
/// Each further failed move quadruples the cooldown, at most this many times.
const MAX_BACKOFF_STEPS: u32 = 4;

/// How a client can be moved to another replica.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MoveMode {
    /// Steerway's own clients follow advice: they connect to a better replica first, or stay.
    Advised,
    /// An Envoy on ADS connects to the next server of its list when its stream ends.
    Shed,
    /// Stock gRPC would come straight back, and an Envoy without ADS would be split over replicas.
    Fixed,
}

/// Identifies a client across reconnections.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct ClientKey {
    pub(crate) node_id: String,
    pub(crate) ip: Option<IpAddr>,
}

#[derive(Debug)]
struct TrackedStream {
    mode: MoveMode,
    client: ClientKey,
    failed_moves: u32,
    cooldown_until: Instant,
}

impl TrackedStream {
    fn record_failed_move(&mut self, now: Instant) {
        let cooldown = if self.mode == MoveMode::Shed { SHED_COOLDOWN } else { ADVICE_COOLDOWN };
        self.cooldown_until = now + cooldown * 4u32.pow(self.failed_moves.min(MAX_BACKOFF_STEPS));
        self.failed_moves = self.failed_moves.saturating_add(1);
    }
}

#[derive(Debug)]
struct PendingMove {
    requested_at: Instant,
    to_instance: Option<u64>,
}

#[derive(Debug)]
struct ShedRecord {
    at: Instant,
    failed_moves: u32,
}

/// The candidate that sorts first is moved first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MoveCandidate {
    failed_moves: u32,
    stream: u64,
}

/// The streams that may be asked to move now. Each list has its best candidate last.
#[derive(Default)]
pub(super) struct MoveCandidates {
    advised: Vec<MoveCandidate>,
    shed: Vec<MoveCandidate>,
}

impl MoveCandidates {
    pub(super) fn pop(&mut self, may_shed: bool) -> Option<(u64, MoveMode)> {
        let failed_moves = |list: &[MoveCandidate]| list.last().map_or(u32::MAX, |best| best.failed_moves);
        if may_shed && failed_moves(&self.shed) < failed_moves(&self.advised) {
            return Some((self.shed.pop()?.stream, MoveMode::Shed));
        }
        Some((self.advised.pop()?.stream, MoveMode::Advised))
    }
}

#[derive(Debug, Default)]
pub(crate) struct MoveTracker {
    streams: BTreeMap<u64, TrackedStream>,
    pending: HashMap<u64, PendingMove>,
    recently_shed: HashMap<ClientKey, Vec<ShedRecord>>,
}

impl MoveTracker {
    pub(crate) fn handle_connect(&mut self, id: u64, mode: MoveMode, client: ClientKey, now: Instant) {
        let mut stream =
            TrackedStream { mode, client, failed_moves: 0, cooldown_until: now + MIN_STREAM_AGE };
        if mode == MoveMode::Shed
            && let Some(shed) = self.recently_shed.get_mut(&stream.client).and_then(Vec::pop)
        {
            stream.failed_moves = shed.failed_moves;
            stream.record_failed_move(now);
        }
        self.streams.insert(id, stream);
    }

    pub(crate) fn handle_disconnect(&mut self, id: u64) {
        self.streams.remove(&id);
        self.pending.remove(&id);
    }

    pub(super) fn handle_move_request(&mut self, id: u64, to_instance: Option<u64>, now: Instant) {
        self.pending.insert(id, PendingMove { requested_at: now, to_instance });
        if let Some(stream) = self.streams.get(&id).filter(|stream| stream.mode == MoveMode::Shed) {
            let record = ShedRecord { at: now, failed_moves: stream.failed_moves };
            self.recently_shed.entry(stream.client.clone()).or_default().push(record);
        }
    }

    /// Lets the streams whose move failed be asked again after at most `limit`.
    pub(super) fn cap_cooldowns(&mut self, mode: MoveMode, limit: Duration, now: Instant) {
        for stream in
            self.streams.values_mut().filter(|stream| stream.mode == mode && stream.failed_moves > 0)
        {
            stream.cooldown_until = stream.cooldown_until.min(now + limit);
        }
    }

    /// Expires pending moves, and returns how many streams cannot be moved now.
    pub(crate) fn handle_time(&mut self, now: Instant) -> u64 {
        for (id, _) in self.pending.extract_if(|_, pending| now >= pending.requested_at + MOVE_TIMEOUT) {
            self.streams.entry(id).and_modify(|stream| stream.record_failed_move(now));
        }
        self.recently_shed.retain(|_, records| {
            records.retain(|shed| now < shed.at + RECONNECT_WINDOW);
            !records.is_empty()
        });
        let is_fixed = |stream: &&TrackedStream| {
            stream.mode == MoveMode::Fixed || (stream.failed_moves > 0 && now < stream.cooldown_until)
        };
        self.streams.values().filter(is_fixed).count() as u64
    }

    pub(super) fn pending_moves(&self) -> u64 {
        self.pending.len() as u64
    }

    pub(super) fn pending_moves_to(&self, instance: u64) -> u64 {
        self.pending.values().filter(|pending| pending.to_instance == Some(instance)).count() as u64
    }

    pub(super) fn candidates(&self, now: Instant) -> MoveCandidates {
        let list = |mode| {
            let movable = self.streams.iter().filter(|(id, stream)| {
                stream.mode == mode && now >= stream.cooldown_until && !self.pending.contains_key(id)
            });
            let mut list: Vec<_> = movable
                .map(|(&id, stream)| MoveCandidate { failed_moves: stream.failed_moves, stream: id })
                .collect();
            list.sort_unstable_by(|a, b| b.cmp(a));
            list
        };
        MoveCandidates { advised: list(MoveMode::Advised), shed: list(MoveMode::Shed) }
    }
}
