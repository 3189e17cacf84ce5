//! From an address to an established connection, with a bound on every step.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpStream, UnixStream};
use tokio::time::{Instant, sleep, timeout};

use super::connection::{Connection, PingInterval};
use super::failure::{Failure, Step};
use super::monitor::Liveness;
use super::network::{Io, Network};
use super::target::{Address, Candidate, Resolution, Target};
use super::tls::Security;

/// The head start that one address gets before the next is tried too (RFC 8305).
pub(crate) const HEAD_START: Duration = Duration::from_millis(250);
/// What a gRPC server allows by default.
const PING_SECONDS: u64 = 305;
const SERVER_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct Dialer {
    security: Option<Security>,
    liveness: Liveness,
    /// For each of the socket, TLS and HTTP/2.
    timeout: Duration,
    ping_interval: PingInterval,
    network: Network,
}

impl Dialer {
    pub fn for_backends(security: Option<Security>, timeout: Duration) -> Self {
        Self { security, liveness: Liveness::BACKEND, timeout, ping_interval: Arc::default(), network: None }
    }

    /// These connections always have a stream, without which servers allow no pings at all.
    pub fn for_servers(security: Option<Security>) -> Self {
        let ping_interval = Arc::new(AtomicU64::new(PING_SECONDS));
        Self { security, liveness: Liveness::SERVER, timeout: SERVER_TIMEOUT, ping_interval, network: None }
    }

    pub fn on(self, network: Network) -> Self {
        Self { network, ..self }
    }

    pub fn security(&self) -> Option<&Security> {
        self.security.as_ref()
    }

    /// Asks DNS anew. Returns the first connection to any address, or each one's cause of failure.
    pub async fn dial(&self, targets: &[Target]) -> Result<Connection, String> {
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
    ) -> Result<Connection, Failure> {
        let start = Instant::now();
        let mut io = within(self.timeout, "answer to a connection attempt", self.socket(address))
            .await
            .map_err(|error| Failure::new(Step::Socket, &error))?;
        let limits = (self.liveness, start.elapsed());
        if let Some(security) = &self.security {
            io = within(self.timeout, "handshake", security.handshake(io, target))
                .await
                .map_err(|error| Failure::new(Step::Tls, &error))?;
        }
        let http2 = Connection::establish(
            io,
            address.clone(),
            self.security.is_some(),
            limits,
            self.ping_interval.clone(),
        );
        within(self.timeout, "HTTP/2 handshake", http2)
            .await
            .map_err(|error| Failure::new(Step::Http2, &error))
    }

    async fn socket(&self, address: &Address) -> io::Result<Box<dyn Io>> {
        let socket = match (address, &self.network) {
            (Address::Unix(path), _) => return Ok(Box::new(UnixStream::connect(&**path).await?)),
            (Address::Tcp(address), Some(simulated)) => return simulated.connect(*address).await,
            (Address::Tcp(address), None) => TcpStream::connect(address).await?,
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

/// The first success, or every failure. Each attempt starts when the last has failed or had its head start.
pub(crate) async fn race<T, E>(attempts: Vec<impl Future<Output = Result<T, E>>>) -> Result<T, Vec<E>> {
    let (mut waiting, mut running, mut failures) =
        (attempts.into_iter(), FuturesUnordered::new(), Vec::new());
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

pub(super) async fn within<T>(
    limit: Duration,
    what: &str,
    step: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    timeout(limit, step).await.unwrap_or_else(|_| {
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("no {what} within {limit:?}")))
    })
}
