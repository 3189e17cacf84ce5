//! Steady calls through our channel, by `steerway probe`. Any that fails, fails the test.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::ChildStdout;
use tokio::time::Instant;

use crate::process::Process;
use crate::{until, within};

const DEADLINE_SECONDS: u64 = 2;

pub struct Probe {
    _process: Process,
    started: Instant,
    read: u64,
    seconds: Lines<BufReader<ChildStdout>>,
}

impl Probe {
    pub fn start(program: &str, service: &str, bootstrap: &str) -> Self {
        let mut command = Command::new(program);
        command.args(["probe", &format!("xds:///{service}"), "--rate=100", "--duration=10m", "--json"]);
        command
            .arg(format!("--timeout={DEADLINE_SECONDS}s"))
            .env_remove("GRPC_XDS_BOOTSTRAP")
            .env("GRPC_XDS_BOOTSTRAP_CONFIG", bootstrap);
        let mut process = Process::start("the probe", command.stdout(Stdio::piped()));
        let output = ChildStdout::from_std(process.child().stdout.take().unwrap()).unwrap();
        Self { _process: process, started: Instant::now(), read: 0, seconds: BufReader::new(output).lines() }
    }

    /// Where the next second's calls ended.
    async fn second(&mut self) -> BTreeSet<String> {
        let line =
            within("the probe's next line", self.seconds.next_line()).await.unwrap().expect("the probe runs");
        let second: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(second["failed"], 0, "{line}");
        self.read += 1;
        second["backends"].as_object().unwrap().keys().cloned().collect()
    }

    pub async fn settles_on(&mut self, addresses: impl IntoIterator<Item = impl ToString>) {
        let expected: BTreeSet<_> = addresses.into_iter().map(|address| address.to_string()).collect();
        until(&format!("calls to land on {expected:?}"), async || self.second().await == expected).await;
    }

    /// Reads on until every call made so far has ended.
    pub async fn outlast_its_deadline(&mut self) {
        let last = self.started.elapsed().as_secs() + DEADLINE_SECONDS + 1;
        while self.read < last {
            self.second().await;
        }
    }
}
