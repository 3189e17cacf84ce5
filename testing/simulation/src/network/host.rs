//! One machine's view of the network, and the faults that affect one machine.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use steerway_net::{Connect, Io, Listen};
use tokio::sync::mpsc;
use tokio::time::sleep_until;

use super::SimNetwork;
use super::socket::{SimConnection, SimSocket};

const BACKLOG: usize = 128;

#[derive(Clone)]
pub(crate) struct SimHost {
    pub(crate) network: SimNetwork,
    pub(crate) ip: IpAddr,
}

impl std::fmt::Debug for SimHost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.ip.fmt(f)
    }
}

impl SimHost {
    pub(crate) fn new(network: &SimNetwork, ip: IpAddr) -> Self {
        Self { network: network.clone(), ip }
    }

    fn own_if_local(&self, address: SocketAddr) -> SocketAddr {
        if address.ip().is_loopback() { (self.ip, address.port()).into() } else { address }
    }

    pub(crate) fn listen(&self, address: SocketAddr) -> Box<dyn Listen> {
        let (sender, arrivals) = mpsc::channel(BACKLOG);
        self.network.sockets.lock().listeners.insert(self.own_if_local(address), sender);
        Box::new(SimListener { address, arrivals: Mutex::new(arrivals) })
    }

    pub(crate) async fn round_trip(&self, peer: IpAddr) {
        sleep_until(self.network.packets.send(self.ip, peer)).await;
        sleep_until(self.network.packets.send(peer, self.ip)).await;
    }

    pub(crate) async fn dial(&self, address: SocketAddr) -> io::Result<SimSocket> {
        let network = &self.network;
        let peer = self.own_if_local(address);
        self.round_trip(peer.ip()).await;
        let mut state = network.sockets.lock();
        let listener = state.listeners.get(&peer).cloned();
        let room = listener.and_then(|listener| listener.try_reserve_owned().ok());
        let room = room.ok_or(io::ErrorKind::ConnectionRefused)?;
        let (wire, [near, far]) = SimSocket::pair(&network.packets, [self.ip, peer.ip()]);
        state.wires.push(Arc::downgrade(&wire));
        state.connections += 1;
        let own = (self.ip, state.connections).into();
        drop(state);
        room.send((far, own));
        Ok(near)
    }

    pub(crate) fn isolate(&self, span: Duration) {
        self.network.packets.drop_between(Some(self.ip), None, span);
        self.network.packets.drop_between(None, Some(self.ip), span);
    }

    pub(crate) fn delay_packets(&self, delay: Duration) {
        self.network.packets.delay(self.ip, delay);
    }

    /// Leaves its connections half-open for good, as a firewall does that has lost its state.
    pub(crate) fn make_connections_half_open(&self) {
        self.each_connection(SimConnection::make_half_open);
    }

    pub(crate) fn reset_connections(&self) {
        self.each_connection(SimConnection::reset);
    }

    /// The host's sockets vanish without a FIN. Once it is back, it resets the peers that write to one.
    pub(crate) fn lose_power(&self, span: Duration) {
        self.isolate(span);
        self.each_connection(|wire| wire.silence(self.ip));
    }

    fn each_connection(&self, act: impl Fn(&mut SimConnection)) {
        for wire in self.network.wires().iter().filter(|wire| wire.lock().leaves(self.ip)) {
            act(&mut wire.lock());
        }
    }
}

impl Connect for SimHost {
    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<Box<dyn Io>>> {
        Box::pin(async move { Ok(Box::new(self.dial(address).await?) as _) })
    }
}

#[derive(Debug)]
struct SimListener {
    address: SocketAddr,
    arrivals: Mutex<mpsc::Receiver<(SimSocket, SocketAddr)>>,
}

impl Listen for SimListener {
    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Io>, SocketAddr)>> {
        let (socket, peer) = ready!(self.arrivals.lock().poll_recv(cx)).ok_or(io::ErrorKind::AddrInUse)?;
        Poll::Ready(Ok((Box::new(socket), peer)))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}
