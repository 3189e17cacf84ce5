//! What is asked of a supervised Envoy's admin interface.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::Method;
use steerway_net::Io;
use tokio::net::{TcpStream, UnixStream};
use tokio::time::{Instant, sleep, timeout};

use crate::bootstrap::Socket;
use steerway_runtime::http1;

const ADMIN_TIMEOUT: Duration = Duration::from_secs(2);
const ADMIN_ANSWER_BYTES: usize = 4 << 20;
const DRAIN_POLL: Duration = Duration::from_millis(100);
/// Load balancers take a moment to stop sending, so no connection for an instant is not the end.
const QUIET: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Admin(pub(super) Socket);

impl Admin {
    pub(super) async fn readiness(&self) -> Result<()> {
        self.call(Method::GET, "/ready").await.map(drop)
    }

    /// Envoy goes on accepting, and has each client close after its next response.
    pub(super) async fn drain(&self) -> Result<()> {
        self.call(Method::POST, "/healthcheck/fail").await?;
        self.call(Method::POST, "/drain_listeners?graceful&skip_exit").await?;
        let (mut last_total, mut busy_at) = (None, Instant::now());
        while busy_at.elapsed() < QUIET {
            let stats = self
                .call(Method::GET, "/stats?filter=%5Elistener%5C..*downstream_cx_(active%7Ctotal)$")
                .await?;
            let sum = |suffix: &str| -> u64 {
                let samples = stats.lines().filter_map(|line| line.rsplit_once(": "));
                let own =
                    samples.filter(|(name, _)| name.ends_with(suffix) && !name.starts_with("listener.admin"));
                own.filter_map(|(_, value)| value.parse::<u64>().ok()).sum()
            };
            if last_total.replace(sum("total")) != last_total || sum("active") > 0 {
                busy_at = Instant::now();
            }
            sleep(DRAIN_POLL).await;
        }
        Ok(())
    }

    async fn call(&self, method: Method, path: &str) -> Result<String> {
        let exchange = async {
            let io: Box<dyn Io> = match &self.0 {
                Socket::Tcp(address) => Box::new(TcpStream::connect(address).await?),
                Socket::Unix(path) => Box::new(UnixStream::connect(path).await?),
            };
            let request = http::Request::builder().method(method).uri(path).header("host", "localhost");
            http1::exchange(io, request.body(String::new())?, ADMIN_ANSWER_BYTES).await
        };
        let silent = "Envoy's admin interface does not answer";
        let (status, body) = timeout(ADMIN_TIMEOUT, exchange).await.context(silent)?.context(silent)?;
        let text = String::from_utf8_lossy(&body).into_owned();
        ensure!(status.is_success(), "Envoy says {}", steerway_util::text::printable(text.trim()));
        Ok(text)
    }
}
