//! A caller of Envoy. Each request has a path of its own, by which the access log names the cause of its loss.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use testkit::http::{Connection, Error};
use tokio::net::TcpStream;
use tokio::time::sleep;
use tokio_rustls::TlsConnector;

use super::call_stats::SharedStats;
use super::churn::{GUARDED_PATH, LISTENER_NAME};

pub(super) const PAUSE: Duration = Duration::from_millis(20);
/// After this many, a new connection meets the listener's current certificate.
const REQUESTS_ON_A_CONNECTION: usize = 200;

#[derive(Clone)]
pub(super) struct Requests {
    pub(super) listener: SocketAddr,
    /// With it, the listener is one of the edge, which has a guarded path.
    pub(super) tls: Option<TlsConnector>,
    pub(super) between_connections: Duration,
    pub(super) stats: SharedStats,
}

impl Requests {
    pub(super) async fn run(self) -> Result<()> {
        loop {
            match self.connect().await {
                Ok(connection) => self.send_on(connection).await,
                Err(error) => self.stats.lock().note(Err(format!("no connection: {error}")), 1),
            }
            sleep(self.between_connections).await;
        }
    }

    async fn connect(&self) -> Result<Connection, Error> {
        let socket = TcpStream::connect(self.listener).await?;
        match &self.tls {
            Some(tls) => Connection::over(tls.connect(LISTENER_NAME.try_into()?, socket).await?).await,
            None => Connection::over(socket).await,
        }
    }

    async fn send_on(&self, mut connection: Connection) {
        static SENT: AtomicU64 = AtomicU64::new(0);
        for _ in 0..REQUESTS_ON_A_CONNECTION {
            let path = format!("/call/{}", SENT.fetch_add(1, Ordering::Relaxed));
            match connection.get(&path, &[]).await {
                // A backend that is never replaced has no generation.
                Ok((200, backend)) => self.stats.lock().note(Ok(backend.parse().unwrap_or(0)), 1),
                Ok((status, body)) => self.stats.lock().unexplained.push((path, format!("{status} {body}"))),
                Err(error) => return self.stats.lock().unexplained.push((path, error.to_string())),
            }
            if self.tls.is_some() {
                let Ok((status, _)) = connection.get(GUARDED_PATH, &[]).await else { return };
                self.stats.lock().passed_guards += u64::from(status == 200);
            }
            sleep(PAUSE).await;
        }
    }
}
