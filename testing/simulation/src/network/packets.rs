//! When packets arrive: latency, delays and partitions.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

pub(crate) const FOREVER: Duration = Duration::from_secs(86_400);

/// The most by which a retransmission may follow the end of a partition.
const RETRANSMISSION_MILLIS: u64 = 1500;

/// A segment that takes longer than this may make an answer miss the server's waits.
const LATE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Packets(Arc<Mutex<PacketState>>);

struct PacketState {
    began: Instant,
    random: fastrand::Rng,
    /// Until when packets are dropped, by sender and receiver. `None` is anyone.
    dropped: BTreeMap<(Option<IpAddr>, Option<IpAddr>), Instant>,
    delays: BTreeMap<IpAddr, Duration>,
    /// When each host's last late segment arrived, or will.
    late: BTreeMap<IpAddr, Instant>,
    trace: DefaultHasher,
}

impl Packets {
    pub(super) fn new(random: fastrand::Rng) -> Self {
        Self(Arc::new(Mutex::new(PacketState {
            began: Instant::now(),
            random,
            dropped: BTreeMap::new(),
            delays: BTreeMap::new(),
            late: BTreeMap::new(),
            trace: DefaultHasher::new(),
        })))
    }

    pub(super) fn delay(&self, ip: IpAddr, delay: Duration) {
        self.0.lock().delays.insert(ip, delay);
    }

    pub(crate) fn drop_between(&self, from: Option<IpAddr>, to: Option<IpAddr>, span: Duration) {
        let mut state = self.0.lock();
        let until = Instant::now() + span;
        state.dropped.entry((from, to)).and_modify(|known| *known = until.max(*known)).or_insert(until);
    }

    pub(crate) fn last_late(&self, ip: IpAddr) -> Option<Instant> {
        self.0.lock().late.get(&ip).copied()
    }

    /// A hash of when each segment was sent, and between whom. Lengths are left out, since those of ECDSA signatures vary.
    pub(crate) fn trace(&self) -> u64 {
        self.0.lock().trace.finish()
    }

    /// When a segment that is sent now arrives.
    pub(super) fn send(&self, from: IpAddr, to: IpAddr) -> Instant {
        let state = &mut *self.0.lock();
        let now = Instant::now();
        (now - state.began, from, to).hash(&mut state.trace);
        if from == to {
            return now;
        }
        let paths = [(Some(from), Some(to)), (Some(from), None), (None, Some(to))];
        let healed =
            paths.iter().filter_map(|path| state.dropped.get(path)).max().filter(|&&until| until > now);
        let sent = healed
            .map_or(now, |&until| until + Duration::from_millis(state.random.u64(..RETRANSMISSION_MILLIS)));
        let delay: Duration = [from, to].iter().filter_map(|ip| state.delays.get(ip)).sum();
        let arrival = sent + delay + Duration::from_millis(state.random.u64(1..4));
        // A segment that never arrives breaks the stream, which shows as a new connection.
        if (LATE..FOREVER / 2).contains(&(arrival - now)) {
            for ip in [from, to] {
                state.late.entry(ip).and_modify(|late| *late = arrival.max(*late)).or_insert(arrival);
            }
        }
        arrival
    }
}
