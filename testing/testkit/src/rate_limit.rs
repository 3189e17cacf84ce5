//! Envoy's rate limit service, with a Valkey of its own for the counters.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};

use tempfile::TempDir;
use tokio::net::{TcpStream, UnixStream};

use crate::process::{Process, logging_stdout, peer};
use crate::{http, until};

const GRPC_PORT: u16 = 18081;
const HTTP_PORT: u16 = 18082;
const DEBUG_PORT: u16 = 18083;

pub struct RateLimitService {
    /// Its log has each descriptor that it was asked about.
    pub process: Process,
    pub valkey: Process,
    pub grpc: SocketAddr,
    _folder: TempDir,
}

impl RateLimitService {
    /// Returns once it has loaded `config`, the YAML of one domain. It takes the ports 18081 to 18083 of `ip`.
    ///
    /// Its windows are aligned to the clock, so a count can start again in the middle of a test.
    pub async fn start(ip: Ipv4Addr, config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("config")).unwrap();
        fs::write(folder.path().join("config/limits.yaml"), config).unwrap();

        let socket = folder.path().join("valkey.sock");
        let mut command = logging_stdout(peer("rate limit", "STEERWAY_TEST_VALKEY"));
        command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(&socket).current_dir(&folder);
        let valkey = Process::start("Valkey", &mut command);
        until("Valkey to listen", async || UnixStream::connect(&socket).await.is_ok()).await;

        let mut command = logging_stdout(peer("rate limit", "STEERWAY_TEST_RATE_LIMIT"));
        command.env_clear().env("REDIS_URL", &socket).env("RUNTIME_ROOT", folder.path()).envs([
            ("RUNTIME_WATCH_ROOT", "false"),
            ("HEALTHY_WITH_AT_LEAST_ONE_CONFIG_LOADED", "true"),
            ("USE_STATSD", "false"),
            ("DISABLE_STATS", "true"),
            ("LOG_LEVEL", "debug"),
        ]);
        for (prefix, port) in [("GRPC_", GRPC_PORT), ("", HTTP_PORT), ("DEBUG_", DEBUG_PORT)] {
            command
                .env(format!("{prefix}HOST"), ip.to_string())
                .env(format!("{prefix}PORT"), port.to_string());
        }
        let process = Process::start("the rate limit service", &mut command);
        let grpc = (ip, GRPC_PORT).into();
        until("the rate limit service to load its configuration", async || {
            http::get((ip, HTTP_PORT).into(), "/healthcheck").await.0 == 200
                && TcpStream::connect(grpc).await.is_ok()
        })
        .await;
        Self { process, valkey, grpc, _folder: folder }
    }
}
