//! A real Envoy.

use std::net::SocketAddr;
use std::process::Command;

use crate::process::{Process, peer};
use crate::{http, until};

pub struct Envoy {
    pub process: Process,
    pub admin: SocketAddr,
}

impl Envoy {
    /// `admin` is the address that the bootstrap gives to the admin interface.
    pub fn start(bootstrap: &str, admin: SocketAddr) -> Self {
        let mut command = Command::new(peer("Envoy", "STEERWAY_TEST_ENVOY"));
        command.args([
            "--disable-hot-restart",
            "--concurrency",
            "2",
            "--log-level",
            "warn",
            "--file-flush-interval-msec",
            "100",
            "--config-yaml",
            bootstrap,
        ]);
        Self { process: Process::with_access_log("Envoy", &mut command), admin }
    }

    pub async fn is_ready(&self) -> bool {
        http::get(self.admin, "/ready").await.0 == 200
    }

    pub async fn ready(&self) {
        until("Envoy to be ready", async || self.is_ready().await).await;
    }

    /// Whether it is this release or a later one.
    pub async fn is_at_least(&self, minor: u32) -> bool {
        let info: serde_json::Value =
            serde_json::from_str(&http::get(self.admin, "/server_info").await.1).unwrap();
        info["node"]["user_agent_build_version"]["version"]["minor_number"].as_u64().unwrap() >= minor.into()
    }

    /// The sum of the counters and gauges whose name ends in `suffix`.
    pub async fn stat(&self, suffix: &str) -> u64 {
        let (_, stats) = http::get(self.admin, "/stats").await;
        let stats = stats.lines().filter_map(|line| line.rsplit_once(": "));
        stats.filter(|(name, _)| name.ends_with(suffix)).map(|(_, value)| value.parse::<u64>().unwrap()).sum()
    }

    pub async fn stat_reaches(&self, suffix: &str, value: u64) {
        until(&format!("{suffix} to be {value}"), async || self.stat(suffix).await == value).await;
    }

    /// Fails if Envoy rejected anything, gave up waiting for anything, or met a deprecated field.
    pub async fn assert_no_config_errors(&self) {
        for stat in ["update_rejected", "init_fetch_timeout", "deprecated_feature_use"] {
            assert_eq!(self.stat(stat).await, 0, "{stat}");
        }
    }
}
