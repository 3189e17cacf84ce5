//! A `steerway serve` or `steerway agent` process.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::process::Command;

use crate::process::Process;
use crate::{http, until};

pub struct Serve {
    pub process: Process,
    pub xds: SocketAddr,
    pub admin: SocketAddr,
}

impl Serve {
    /// Returns once it listens, which is on free ports unless the arguments say otherwise.
    pub async fn start(
        program: impl AsRef<OsStr>,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        Self::run(Command::new(program).arg("serve").args(args)).await
    }

    pub async fn agent(
        program: impl AsRef<OsStr>,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        Self::run(Command::new(program).arg("agent").args(args)).await
    }

    pub async fn run(command: &mut Command) -> Self {
        command.env("STEERWAY_LISTEN", "127.0.0.1:0").env("STEERWAY_ADMIN", "127.0.0.1:0");
        let process = Process::with_access_log("steerway", command);
        process.logs("listening").await;
        let log = process.log();
        let address = |key| log.split_whitespace().find_map(|word| word.strip_prefix(key)).unwrap().parse();
        // A Unix socket has no such address.
        Self {
            xds: address("xds=").unwrap_or(([0; 4], 0).into()),
            admin: address("admin=").unwrap(),
            process,
        }
    }

    pub async fn streams(&self) -> u64 {
        self.metric("steerway_xds_streams").await
    }

    pub async fn ready(&self) {
        until("steerway to be ready", async || http::get(self.admin, "/ready").await.0 == 200).await;
    }

    /// The sum of the samples whose name and labels start like this.
    pub async fn metric(&self, start: &str) -> u64 {
        let (_, text) = http::get(self.admin, "/metrics").await;
        let samples: Vec<u64> = text
            .lines()
            .filter(|line| line.starts_with(start))
            .map(|line| line.rsplit(' ').next().unwrap().parse().unwrap())
            .collect();
        assert!(!samples.is_empty(), "no {start} in {text}");
        samples.iter().sum()
    }

    pub async fn metric_reaches(&self, start: &str, value: u64) {
        until(&format!("{start} to be {value}"), async || self.metric(start).await == value).await;
    }
}
