//! One machine's view of the network, and the faults that strike one machine.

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

use super::socket::Wire;
use super::{Network, Socket};

const BACKLOG: usize = 128;

#[derive(Clone)]
pub(crate) struct Host {
    pub(crate) network: Network,
    pub(crate) ip: IpAddr,
}

impl std::fmt::Debug for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.ip.fmt(f)
    }
}

impl Host {
    fn own_if_local(&self, address: SocketAddr) -> SocketAddr {
        if address.ip().is_loopback() { (self.ip, address.port()).into() } else { address }
    }

    pub(crate) fn listen(&self, address: SocketAddr) -> Box<dyn Listen> {
        let (sender, arrivals) = mpsc::channel(BACKLOG);
        self.network.0.lock().listeners.insert(self.own_if_local(address), sender);
        Box::new(Listener { address, arrivals: Mutex::new(arrivals) })
    }

    pub(crate) async fn dial(&self, address: SocketAddr) -> io::Result<Socket> {
        let (network, peer) = (&self.network, self.own_if_local(address));
        sleep_until(network.send(self.ip, peer.ip(), 0)).await;
        sleep_until(network.send(peer.ip(), self.ip, 0)).await;
        let mut state = network.0.lock();
        let listener = state.listeners.get(&peer).cloned();
        let room = listener.and_then(|listener| listener.try_reserve_owned().ok());
        let room = room.ok_or(io::ErrorKind::ConnectionRefused)?;
        let (wire, [near, far]) = Socket::pair(network, [self.ip, peer.ip()]);
        state.wires.push(Arc::downgrade(&wire));
        state.connections += 1;
        let own = (self.ip, state.connections).into();
        drop(state);
        room.send((far, own));
        Ok(near)
    }

    pub(crate) fn isolate(&self, span: Duration) {
        self.network.drop_packets(Some(self.ip), None, span);
        self.network.drop_packets(None, Some(self.ip), span);
    }

    pub(crate) fn delay_packets(&self, delay: Duration) {
        self.network.0.lock().delays.insert(self.ip, delay);
    }

    /// Leaves its connections half-open for good, as a firewall does that has lost its state.
    pub(crate) fn sever_connections(&self) {
        self.each_connection(Wire::sever);
    }

    pub(crate) fn reset_connections(&self) {
        self.each_connection(Wire::reset);
    }

    /// Its sockets vanish without a word. Once it is back, it resets those who write to one.
    pub(crate) fn lose_power(&self, span: Duration) {
        self.isolate(span);
        self.each_connection(|wire| wire.silence(self.ip));
    }

    fn each_connection(&self, act: impl Fn(&mut Wire)) {
        for wire in self.network.wires().iter().filter(|wire| wire.lock().leaves(self.ip)) {
            act(&mut wire.lock());
        }
    }
}

impl Connect for Host {
    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<Box<dyn Io>>> {
        Box::pin(async move { Ok(Box::new(self.dial(address).await?) as _) })
    }
}

#[derive(Debug)]
struct Listener {
    address: SocketAddr,
    arrivals: Mutex<mpsc::Receiver<(Socket, SocketAddr)>>,
}

impl Listen for Listener {
    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Io>, SocketAddr)>> {
        let (socket, peer) = ready!(self.arrivals.lock().poll_recv(cx)).ok_or(io::ErrorKind::AddrInUse)?;
        Poll::Ready(Ok((Box::new(socket), peer)))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}
