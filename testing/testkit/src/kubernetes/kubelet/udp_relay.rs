//! A load balancer's UDP port. Each client gets a socket of its own, as behind a NAT.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::UdpSocket;
use tokio::task::JoinSet;
use tokio::time::timeout;

/// A flow ends when its target has been silent for this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);
const DATAGRAM_BYTES: usize = 9000;

/// `target` takes the number of a new flow.
pub(super) async fn run(near: UdpSocket, target: impl Fn(usize) -> Option<SocketAddrV4>) {
    let near = Arc::new(near);
    let mut flows = HashMap::new();
    let mut replies = JoinSet::new();
    let mut turn = 0;
    let mut datagram = vec![0; DATAGRAM_BYTES];
    while let Ok((length, client)) = near.recv_from(&mut datagram).await {
        while let Some(ended) = replies.try_join_next() {
            flows.remove(&ended.unwrap());
        }
        if let Entry::Vacant(flow) = flows.entry(client) {
            turn += 1;
            let Some(target) = target(turn) else { continue };
            let Ok(far) = connect(target).await else { continue };
            replies.spawn(relay_replies(far.clone(), near.clone(), client));
            flow.insert(far);
        }
        // UDP may lose any datagram.
        drop(flows[&client].send(&datagram[..length]).await);
    }
}

async fn connect(target: SocketAddrV4) -> io::Result<Arc<UdpSocket>> {
    let far = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).await?;
    far.connect(target).await?;
    Ok(Arc::new(far))
}

/// Returns the client when its flow has ended.
async fn relay_replies(far: Arc<UdpSocket>, near: Arc<UdpSocket>, client: SocketAddr) -> SocketAddr {
    let mut datagram = vec![0; DATAGRAM_BYTES];
    while let Ok(Ok(length)) = timeout(IDLE_TIMEOUT, far.recv(&mut datagram)).await {
        drop(near.send_to(&datagram[..length], client).await);
    }
    client
}
