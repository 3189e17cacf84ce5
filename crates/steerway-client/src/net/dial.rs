//! From names to an established connection, with a bound on every step.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;
use std::{fmt, io};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpStream, UnixStream};
use tokio::time::{Instant, sleep, timeout};

use super::connection::{Connection, Io, PingInterval};
use super::monitor::Liveness;
use super::tls::Security;

const RESOLVE_TIMEOUT: Duration = Duration::from_secs(5);
/// The head start that one address gets before the next is tried too (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
/// What a gRPC server allows by default.
const PING_SECONDS: u64 = 305;

/// A peer as it is written.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Fixed(Address),
    Dns { host: Arc<str>, port: u16 },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Address {
    Tcp(SocketAddr),
    Unix(Arc<PathBuf>),
}

impl Target {
    pub fn new(host: &str, port: u16) -> Self {
        match host.parse() {
            Ok(ip) => Self::Fixed(Address::Tcp(SocketAddr::new(ip, port))),
            Err(_) => Self::Dns { host: host.into(), port },
        }
    }

    /// The name that its certificate must hold, unless another is given.
    pub(super) fn host(&self) -> String {
        match self {
            Self::Fixed(Address::Tcp(address)) => address.ip().to_string(),
            Self::Fixed(Address::Unix(_)) => "localhost".into(),
            Self::Dns { host, .. } => host.to_string(),
        }
    }

    async fn resolve(&self) -> io::Result<Vec<Address>> {
        match self {
            Self::Fixed(address) => Ok(vec![address.clone()]),
            Self::Dns { host, port } => {
                let found =
                    within(RESOLVE_TIMEOUT, "answer from DNS", tokio::net::lookup_host((&**host, *port)))
                        .await?;
                Ok(found.map(Address::Tcp).collect())
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(address) => address.fmt(f),
            Self::Dns { host, port } => write!(f, "{}:{port}", host.escape_debug()),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(f),
            Self::Unix(path) => write!(f, "unix:{}", path.to_string_lossy().escape_debug()),
        }
    }
}

/// Connects to any one of a few equal targets.
#[derive(Debug)]
pub struct Dialer {
    targets: Arc<[Target]>,
    security: Option<Security>,
    liveness: Liveness,
    /// For each of the socket, TLS and HTTP/2.
    timeout: Duration,
    ping_interval: PingInterval,
}

impl Dialer {
    pub fn new(
        targets: Arc<[Target]>,
        security: Option<Security>,
        liveness: Liveness,
        timeout: Duration,
    ) -> Self {
        Self { targets, security, liveness, timeout, ping_interval: Arc::default() }
    }

    /// Only for connections that always have a stream: without one, servers allow no pings at all.
    pub fn with_pings(self) -> Self {
        Self { ping_interval: Arc::new(AtomicU64::new(PING_SECONDS)), ..self }
    }

    /// Asks DNS anew, and tries addresses in rising `rank`. Returns the first connection and how many
    /// addresses there were, or each one's cause of failure.
    pub async fn dial<R: Ord>(
        &self,
        mut rank: impl FnMut(&Address) -> R,
    ) -> Result<(Connection, usize), String> {
        let (mut candidates, mut causes) = (Vec::new(), Vec::new());
        let resolved = futures_util::future::join_all(self.targets.iter().map(Target::resolve)).await;
        for (target, addresses) in self.targets.iter().zip(resolved) {
            match addresses {
                Ok(addresses) => candidates.extend(addresses.into_iter().map(|address| (target, address))),
                Err(error) => causes.push(format!("{target}: {error}")),
            }
        }
        candidates.sort_by_cached_key(|(_, address)| rank(address));

        let count = candidates.len();
        let (mut waiting, mut attempts) = (candidates.into_iter(), FuturesUnordered::new());
        loop {
            attempts.extend(waiting.next().map(|(target, address)| self.connect(target, address)));
            tokio::select! {
                outcome = attempts.next() => match outcome {
                    Some(Ok(connection)) => return Ok((connection, count)),
                    Some(Err(cause)) => causes.push(cause),
                    None => break,
                },
                () = sleep(HEAD_START), if waiting.len() > 0 => {}
            }
        }
        causes.sort_unstable();
        Err(causes.join("; "))
    }

    async fn connect(&self, target: &Target, address: Address) -> Result<Connection, String> {
        let steps = async {
            let start = Instant::now();
            let mut io =
                within(self.timeout, "answer to a connection attempt", self.socket(&address)).await?;
            let round_trip = start.elapsed();
            if let Some(security) = &self.security {
                io = within(self.timeout, "TLS handshake", security.handshake(io, target)).await?;
            }
            let http2 = Connection::establish(
                io,
                address.clone(),
                (self.liveness, round_trip),
                self.ping_interval.clone(),
            );
            within(self.timeout, "HTTP/2 handshake", http2).await
        };
        steps.await.map_err(|error| match target {
            Target::Fixed(_) => format!("{address}: {error}"),
            Target::Dns { .. } => format!("{target} at {address}: {error}"),
        })
    }

    async fn socket(&self, address: &Address) -> io::Result<Box<dyn Io>> {
        let socket = match address {
            Address::Unix(path) => return Ok(Box::new(UnixStream::connect(&**path).await?)),
            Address::Tcp(address) => TcpStream::connect(address).await?,
        };
        socket.set_nodelay(true)?;
        let Liveness { tcp_keepalive, unacknowledged, .. } = self.liveness;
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

async fn within<T>(limit: Duration, what: &str, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout(limit, step).await.unwrap_or_else(|_| {
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("no {what} within {limit:?}")))
    })
}
