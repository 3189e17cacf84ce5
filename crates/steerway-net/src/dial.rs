//! Dialling: TCP, TLS and HTTP/2, each with a timeout.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpSocket, TcpStream, UnixStream};
use tokio::time::{Instant, sleep};

use super::connection::{Http2Connection, Keepalive, PingInterval};
use super::error::{ConnectError, ConnectStage};
use super::liveness::LivenessTimeouts;
use super::socket::{Io, Network};
use super::target::{Candidate, DialTarget, PeerAddress, Resolution};
use super::timeout::within;
use super::tls::ClientTls;

/// The head start that one address gets before the next is tried too (RFC 8305).
pub const HEAD_START: Duration = Duration::from_millis(250);
/// The shortest PING interval that a gRPC server allows by default, with a margin.
const PING_SECONDS: u64 = 305;
const SERVER_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct Dialer {
    tls: Option<ClientTls>,
    timeouts: LivenessTimeouts,
    /// Applies separately to the socket, the TLS handshake and the HTTP/2 handshake.
    timeout: Duration,
    ping_interval: PingInterval,
    network: Network,
    /// The `SO_PRIORITY` of its sockets.
    priority: Option<u32>,
}

impl Dialer {
    pub fn for_backends(tls: Option<ClientTls>, timeout: Duration) -> Self {
        Self {
            tls,
            timeouts: LivenessTimeouts::BACKEND,
            timeout,
            ping_interval: Arc::default(),
            network: None,
            priority: None,
        }
    }

    /// Connections to xDS servers may ping: they always have a stream, without which servers allow no pings at all.
    pub fn for_servers(tls: Option<ClientTls>) -> Self {
        let ping_interval = Arc::new(AtomicU64::new(PING_SECONDS));
        Self {
            tls,
            timeouts: LivenessTimeouts::SERVER,
            timeout: SERVER_TIMEOUT,
            ping_interval,
            network: None,
            priority: None,
        }
    }

    pub fn on(self, network: Network) -> Self {
        Self { network, ..self }
    }

    pub fn with_priority(self, priority: Option<u32>) -> Self {
        Self { priority, ..self }
    }

    pub fn tls(&self) -> Option<&ClientTls> {
        self.tls.as_ref()
    }

    /// Resolves the targets again. Returns the first connection to any address, or why each one failed.
    pub async fn dial(&self, targets: &[DialTarget]) -> Result<Http2Connection, String> {
        let Resolution { candidates, mut causes } = Resolution::of(targets).await;
        let attempts = candidates.iter().map(|candidate| async move {
            self.connect(candidate).await.map_err(|failure| format!("{candidate}: {failure}"))
        });
        race(attempts.collect()).await.map_err(|failed| {
            causes.extend(failed);
            causes.sort_unstable();
            causes.join("; ")
        })
    }

    pub async fn connect(
        &self,
        Candidate { target, address, .. }: &Candidate,
    ) -> Result<Http2Connection, ConnectError> {
        let start = Instant::now();
        let mut io = within(self.timeout, "answer to a connection attempt", self.socket(address))
            .await
            .map_err(|error| ConnectError::new(ConnectStage::Socket, &error))?;
        let keepalive = Keepalive {
            timeouts: self.timeouts,
            round_trip: start.elapsed(),
            ping_interval: self.ping_interval.clone(),
        };
        if let Some(tls) = &self.tls {
            io = within(self.timeout, "handshake", tls.handshake(io, target))
                .await
                .map_err(|error| ConnectError::new(ConnectStage::Tls, &error))?;
        }
        let http2 = Http2Connection::establish(io, address.clone(), self.tls.is_some(), keepalive);
        within(self.timeout, "HTTP/2 handshake", http2)
            .await
            .map_err(|error| ConnectError::new(ConnectStage::Http2, &error))
    }

    async fn socket(&self, address: &PeerAddress) -> io::Result<Box<dyn Io>> {
        let socket = match (address, &self.network) {
            (PeerAddress::Unix(path), _) => return Ok(Box::new(UnixStream::connect(&**path).await?)),
            (PeerAddress::Tcp(address), Some(simulated)) => return simulated.connect(*address).await,
            (PeerAddress::Tcp(address), None) => connect_with_priority(*address, self.priority).await?,
        };
        socket.set_nodelay(true)?;
        let LivenessTimeouts { tcp_keepalive, unacknowledged, .. } = self.timeouts;
        let keepalive = TcpKeepalive::new()
            .with_time(tcp_keepalive)
            .with_interval((unacknowledged - tcp_keepalive) / 3)
            .with_retries(3);
        SockRef::from(&socket).set_tcp_keepalive(&keepalive)?;
        #[cfg(target_os = "linux")]
        SockRef::from(&socket).set_tcp_user_timeout(Some(unacknowledged))?;
        Ok(Box::new(socket))
    }
}

/// `priority` is the socket's `SO_PRIORITY`, which only Linux has.
pub async fn connect_with_priority(
    address: std::net::SocketAddr,
    priority: Option<u32>,
) -> io::Result<TcpStream> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    #[cfg(target_os = "linux")]
    priority.map_or(Ok(()), |priority| SockRef::from(&socket).set_priority(priority))?;
    socket.connect(address).await
}

/// Happy Eyeballs: returns the first success, or every failure. Each attempt starts when the last has failed or had its
/// head start.
pub async fn race<T, E>(attempts: Vec<impl Future<Output = Result<T, E>>>) -> Result<T, Vec<E>> {
    let mut waiting = attempts.into_iter();
    let mut running = FuturesUnordered::new();
    let mut failures = Vec::new();
    loop {
        running.extend(waiting.next());
        tokio::select! {
            outcome = running.next() => match outcome {
                Some(Ok(success)) => return Ok(success),
                Some(Err(failure)) => failures.push(failure),
                None => return Err(failures),
            },
            () = sleep(HEAD_START), if waiting.len() > 0 => {}
        }
    }
}
