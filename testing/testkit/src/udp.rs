//! A UDP backend, and a client that tells which backend has answered.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use tokio::net::UdpSocket;
use tokio::task::JoinSet;
use tokio::time::timeout;

/// A datagram that has no answer by then counts as dropped.
const REPLY_TIMEOUT: Duration = Duration::from_millis(500);
const DATAGRAM_BYTES: usize = 1 << 16;

/// Answers each datagram with its name, followed by the datagram.
pub struct UdpBackend {
    pub address: SocketAddr,
    _task: JoinSet<()>,
}

impl UdpBackend {
    pub async fn on(address: SocketAddr, name: &'static str) -> Self {
        let socket = UdpSocket::bind(address).await.unwrap();
        let address = socket.local_addr().unwrap();
        let mut task = JoinSet::new();
        task.spawn(async move {
            let mut datagram = vec![0; DATAGRAM_BYTES];
            while let Ok((length, peer)) = socket.recv_from(&mut datagram).await {
                socket.send_to(&[name.as_bytes(), &datagram[..length]].concat(), peer).await.unwrap();
            }
        });
        Self { address, _task: task }
    }
}

/// One source port, and so one session of a proxy.
pub struct UdpClient(UdpSocket);

impl UdpClient {
    pub async fn to(address: SocketAddr) -> Self {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        socket.connect(address).await.unwrap();
        Self(socket)
    }

    pub async fn exchange(&self, text: &str) -> Option<String> {
        self.0.send(text.as_bytes()).await.ok()?;
        let mut reply = vec![0; DATAGRAM_BYTES];
        let length = timeout(REPLY_TIMEOUT, self.0.recv(&mut reply)).await.ok()?.ok()?;
        Some(String::from_utf8_lossy(&reply[..length]).into())
    }

    /// The name of the backend that answers, or `dropped`.
    pub async fn backend(&self) -> String {
        let reply = self.exchange("?").await;
        reply.map_or("dropped".into(), |reply| reply.trim_end_matches('?').into())
    }

    pub async fn settles_on(&self, expected: &str) {
        crate::until(&format!("datagrams to end in {expected}"), async || self.backend().await == expected)
            .await;
    }
}
