//! The calls to a supervised Envoy's admin interface.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::body::Body;
use http::Method;
use steerway_net::Io;
use steerway_runtime::http1;
use tokio::net::{TcpStream, UnixStream};
use tokio::time::{Instant, sleep, timeout};

use crate::bootstrap::AdminAddress;

const ADMIN_TIMEOUT: Duration = Duration::from_secs(2);
const NO_RESPONSE: &str = "Envoy's admin interface does not answer";
const MAX_RESPONSE_BYTES: usize = 4 << 20;
const DRAIN_POLL: Duration = Duration::from_millis(100);
/// Draining ends after this long with no connection, since load balancers take a moment to stop sending.
const QUIET_PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct EnvoyAdmin(pub(crate) AdminAddress);

impl EnvoyAdmin {
    pub(crate) async fn readiness(&self) -> Result<()> {
        self.call(Method::GET, "/ready").await.map(drop)
    }

    /// Drains gracefully: Envoy keeps accepting connections, and closes each one after its next response.
    pub(crate) async fn drain(&self) -> Result<()> {
        self.call(Method::POST, "/healthcheck/fail").await?;
        self.call(Method::POST, "/drain_listeners?graceful&skip_exit").await?;
        let mut last_total = None;
        let mut busy_at = Instant::now();
        while busy_at.elapsed() < QUIET_PERIOD {
            let stats = self
                .call(Method::GET, "/stats?filter=%5Elistener%5C..*downstream_cx_(active%7Ctotal)$")
                .await?;
            let sum = |suffix: &str| -> u64 {
                let samples = stats.lines().filter_map(|line| line.rsplit_once(": "));
                let matching =
                    samples.filter(|(name, _)| name.ends_with(suffix) && !name.starts_with("listener.admin"));
                matching.filter_map(|(_, value)| value.parse::<u64>().ok()).sum()
            };
            if last_total.replace(sum("total")) != last_total || sum("active") > 0 {
                busy_at = Instant::now();
            }
            sleep(DRAIN_POLL).await;
        }
        Ok(())
    }

    /// The metrics in Prometheus's text format, as they arrive. The caller sets the timeout.
    pub(crate) async fn metrics(&self, used_only: bool) -> Result<Body> {
        self.stream(if used_only { "/stats/prometheus?usedonly" } else { "/stats/prometheus" }).await
    }

    /// The state of every cluster and endpoint as text, as it arrives. The caller sets the timeout.
    pub(crate) async fn clusters(&self) -> Result<Body> {
        self.stream("/clusters").await
    }

    async fn stream(&self, path: &str) -> Result<Body> {
        let response = async { http1::stream(self.connect().await?, request(Method::GET, path)?).await };
        let response = response.await.context(NO_RESPONSE)?;
        ensure!(response.status().is_success(), "Envoy's admin interface answers with {}", response.status());
        Ok(response.into_body())
    }

    async fn call(&self, method: Method, path: &str) -> Result<String> {
        let response =
            async { http1::send(self.connect().await?, request(method, path)?, MAX_RESPONSE_BYTES).await };
        let (status, body) =
            timeout(ADMIN_TIMEOUT, response).await.context(NO_RESPONSE)?.context(NO_RESPONSE)?;
        let text = String::from_utf8_lossy(&body).into_owned();
        ensure!(status.is_success(), "Envoy says {}", steerway_util::text::printable(text.trim()));
        Ok(text)
    }

    async fn connect(&self) -> Result<Box<dyn Io>> {
        Ok(match &self.0 {
            AdminAddress::Tcp(address) => Box::new(TcpStream::connect(address).await?),
            AdminAddress::Unix(path) => Box::new(UnixStream::connect(path).await?),
        })
    }
}

fn request(method: Method, path: &str) -> http::Result<http::Request<String>> {
    http::Request::builder().method(method).uri(path).header("host", "localhost").body(String::new())
}
