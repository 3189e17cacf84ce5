//! TCP as programs see it: bytes come in order, late or never, and a full buffer blocks the writer.
//!
//! It has no keepalive and no user timeout, so a program that notices a dead peer has done so itself.

mod host;
mod packets;
mod socket;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::mpsc;

pub(crate) use self::host::SimHost;
pub(crate) use self::packets::FOREVER;
use self::packets::Packets;
use self::socket::{SimConnection, SimSocket};

#[derive(Clone)]
pub(crate) struct SimNetwork {
    pub(crate) packets: Packets,
    sockets: Arc<Mutex<SocketTable>>,
}

#[derive(Default)]
struct SocketTable {
    listeners: BTreeMap<SocketAddr, mpsc::Sender<(SimSocket, SocketAddr)>>,
    wires: Vec<Weak<Mutex<SimConnection>>>,
    connections: u16,
}

impl SimNetwork {
    pub(crate) fn new(random: fastrand::Rng) -> Self {
        Self { packets: Packets::new(random), sockets: Arc::default() }
    }

    /// The ends of connections that a program still holds.
    pub(crate) fn open_sockets(&self) -> usize {
        self.wires().iter().map(|wire| wire.lock().open_ends()).sum()
    }

    fn wires(&self) -> Vec<Arc<Mutex<SimConnection>>> {
        let mut state = self.sockets.lock();
        state.wires.retain(|wire| wire.strong_count() > 0);
        state.wires.iter().filter_map(Weak::upgrade).collect()
    }
}
