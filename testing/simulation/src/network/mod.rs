//! TCP as programs see it: bytes come in order, late or never, and a full buffer blocks the writer.
//!
//! It has no keepalive and no user timeout, so a program that notices a dead peer has done so itself.

mod host;
mod socket;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::Instant;

pub(crate) use self::host::Host;
pub(crate) use self::socket::Socket;
use self::socket::Wire;

pub(crate) const FOR_EVER: Duration = Duration::from_secs(86_400);
/// The most by which a retransmission may follow the end of a partition.
const RETRANSMISSION_MILLIS: u64 = 1500;
/// A segment that takes longer than this may make an answer miss the server's waits.
const LATE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Network(Arc<Mutex<State>>);

struct State {
    began: Instant,
    random: fastrand::Rng,
    listeners: BTreeMap<SocketAddr, mpsc::Sender<(Socket, SocketAddr)>>,
    wires: Vec<Weak<Mutex<Wire>>>,
    connections: u16,
    /// Until when packets are dropped, by sender and receiver. `None` is anyone.
    dropped: BTreeMap<(Option<IpAddr>, Option<IpAddr>), Instant>,
    delays: BTreeMap<IpAddr, Duration>,
    /// When each host's last late segment arrived, or will.
    late: BTreeMap<IpAddr, Instant>,
    trace: DefaultHasher,
}

impl Network {
    pub(crate) fn new(random: fastrand::Rng) -> Self {
        let (listeners, wires, connections, dropped, delays, late, trace) = Default::default();
        let began = Instant::now();
        let state = State { began, random, listeners, wires, connections, dropped, delays, late, trace };
        Self(Arc::new(Mutex::new(state)))
    }

    pub(crate) fn host(&self, ip: IpAddr) -> Host {
        Host { network: self.clone(), ip }
    }

    pub(crate) fn drop_packets(&self, from: Option<IpAddr>, to: Option<IpAddr>, span: Duration) {
        let (mut state, until) = (self.0.lock(), Instant::now() + span);
        state.dropped.entry((from, to)).and_modify(|known| *known = until.max(*known)).or_insert(until);
    }

    pub(crate) fn last_late(&self, ip: IpAddr) -> Option<Instant> {
        self.0.lock().late.get(&ip).copied()
    }

    /// The ends of connections that a program still holds.
    pub(crate) fn open_sockets(&self) -> usize {
        self.wires().iter().map(|wire| wire.lock().open_ends()).sum()
    }

    /// A hash of when each segment was sent, between whom, and how long it was.
    pub(crate) fn trace(&self) -> u64 {
        self.0.lock().trace.finish()
    }

    fn wires(&self) -> Vec<Arc<Mutex<Wire>>> {
        let mut state = self.0.lock();
        state.wires.retain(|wire| wire.strong_count() > 0);
        state.wires.iter().filter_map(Weak::upgrade).collect()
    }

    /// When a segment that is sent now arrives.
    fn send(&self, from: IpAddr, to: IpAddr, length: usize) -> Instant {
        let (state, now) = (&mut *self.0.lock(), Instant::now());
        (now - state.began, from, to, length).hash(&mut state.trace);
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
        // One that never arrives breaks the stream, which shows as a new connection.
        if (LATE..FOR_EVER / 2).contains(&(arrival - now)) {
            for ip in [from, to] {
                state.late.entry(ip).and_modify(|late| *late = arrival.max(*late)).or_insert(arrival);
            }
        }
        arrival
    }
}
