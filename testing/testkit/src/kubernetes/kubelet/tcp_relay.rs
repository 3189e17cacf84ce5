//! Relays the connections to one TCP port.

use std::net::SocketAddrV4;
use std::time::Duration;

use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

/// `choose` gives the target of each connection from its number.
pub(super) async fn run(listener: TcpListener, choose: impl Fn(usize) -> Option<SocketAddrV4>) {
    let mut connections = JoinSet::new();
    let mut turn = 0;
    while let Ok((near, _)) = listener.accept().await {
        turn += 1;
        connections.spawn(relay(near, choose(turn)));
        while connections.try_join_next().is_some() {}
    }
}

/// A refusal or a reset reaches the client as a reset.
async fn relay(mut near: TcpStream, target: Option<SocketAddrV4>) -> std::io::Result<()> {
    let relayed = async {
        let mut far = TcpStream::connect(target.ok_or(std::io::ErrorKind::ConnectionRefused)?).await?;
        near.set_nodelay(true).and(far.set_nodelay(true))?;
        tokio::io::copy_bidirectional(&mut near, &mut far).await
    };
    relayed.await.map(drop).or_else(|_| SockRef::from(&near).set_linger(Some(Duration::ZERO)))
}
