//! What a server's worker, its connections and its calls share.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use metrics::{Counter, Gauge};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::Instant;

use super::config::ServerConfig;
use super::status::ServerStatus;

/// Any peer can fail a handshake, so only one failure in this time is a warning.
const HANDSHAKE_WARNING_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Bound,
    Listening,
    /// Connections drain, and the calls that race their GOAWAY are still served.
    Stopped,
}

/// Tells the monitor when a server, or the future that serves it, is dropped.
pub(super) struct StopOnDrop(pub(super) Arc<SharedServer>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        *self.0.phase.lock() = Phase::Stopped;
        self.0.config_changed.send_replace(());
        self.0.update_status(None);
    }
}

pub(super) struct SharedServer {
    /// `None` while the server has no valid configuration.
    pub(super) config: ArcSwapOption<ServerConfig>,
    pub(super) status: watch::Sender<ServerStatus>,
    pub(super) config_changed: watch::Sender<()>,
    pub(super) drain_grace_time: Duration,
    pub(super) denied_calls: Counter,
    address: SocketAddr,
    phase: Mutex<Phase>,
    serving: Gauge,
    failed_handshakes: Counter,
    last_handshake_warning: Mutex<Option<Instant>>,
}

impl SharedServer {
    pub(super) fn new(address: SocketAddr, drain_grace_time: Duration) -> Self {
        const SERVING: &str = "steerway_grpc_server_serving";

        let counter = |name: &'static str, help: &'static str| {
            metrics::describe_counter!(name, help);
            let counter = metrics::counter!(name, "address" => address.to_string());
            counter.increment(0);
            counter
        };
        metrics::describe_gauge!(SERVING, "Whether the server takes connections");
        let serving = metrics::gauge!(SERVING, "address" => address.to_string());
        serving.set(0);
        Self {
            config: ArcSwapOption::empty(),
            status: watch::Sender::new(ServerStatus {
                serving: false,
                problems: vec!["no configuration yet".into()],
            }),
            config_changed: watch::Sender::new(()),
            drain_grace_time,
            denied_calls: counter("steerway_grpc_server_denied_calls_total", "Calls that RBAC denied"),
            address,
            phase: Mutex::new(Phase::Bound),
            serving,
            failed_handshakes: counter(
                "steerway_grpc_server_failed_handshakes_total",
                "Connections that were closed before HTTP/2",
            ),
            last_handshake_warning: Mutex::new(None),
        }
    }

    pub(super) async fn until_configured(&self) {
        let mut changes = self.config_changed.subscribe();
        while self.config.load().is_none() && changes.changed().await.is_ok() {}
    }

    pub(super) fn start(&self) {
        *self.phase.lock() = Phase::Listening;
        self.update_status(None);
    }

    pub(super) fn is_stopped(&self) -> bool {
        *self.phase.lock() == Phase::Stopped
    }

    pub(super) fn publish(&self, config: Option<ServerConfig>, problems: Vec<String>) {
        self.config.store(config.map(Arc::new));
        self.config_changed.send_replace(());
        self.update_status(Some(problems));
    }

    fn update_status(&self, problems: Option<Vec<String>>) {
        self.status.send_if_modified(|status| {
            let phase = *self.phase.lock();
            let serving = phase == Phase::Listening && self.config.load().is_some();
            let problems = match phase {
                Phase::Stopped => vec!["the server has shut down".into()],
                _ => problems.unwrap_or_else(|| status.problems.clone()),
            };
            let new = ServerStatus { serving, problems };
            if serving && !status.serving {
                tracing::info!(address = %self.address, "the gRPC server is serving");
            }
            self.serving.set(u8::from(serving));
            std::mem::replace(status, new) != *status
        });
    }

    pub(super) fn handle_failed_handshake(&self, peer: SocketAddr, cause: &str) {
        self.failed_handshakes.increment(1);
        let now = Instant::now();
        let mut last = self.last_handshake_warning.lock();
        if last.is_none_or(|last| now >= last + HANDSHAKE_WARNING_INTERVAL) {
            *last = Some(now);
            tracing::warn!(%peer, cause, "a connection is refused");
        } else {
            tracing::debug!(%peer, cause, "a connection is refused");
        }
    }
}
