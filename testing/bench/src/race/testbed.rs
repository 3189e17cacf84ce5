//! One server under test on one core, and the load generator on the other.

use std::collections::HashMap;
use std::io::Write;
use std::net::SocketAddr;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::TempDir;
use testkit::certs::Authority;
use testkit::process::{Process, peer};

use super::content::ResourceKind;
use super::load_generator::LoadGenerator;
use crate::cores::{Cores, own_cpu_time};

/// A server that has used less than a fiftieth of this span is idle.
const QUIET: Duration = Duration::from_millis(30);

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum ServerKind {
    Steerway,
    Linear,
    Snapshot,
    Floor,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Contestant {
    pub(super) program: ServerKind,
    pub(super) delta: bool,
}

impl std::fmt::Display for Contestant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let program = match self.program {
            ServerKind::Steerway => "Steerway",
            ServerKind::Linear => "LinearCache",
            ServerKind::Snapshot => "SnapshotCache",
            ServerKind::Floor => "the floor",
        };
        write!(f, "{program}, {}", if self.delta { "delta" } else { "SotW" })
    }
}

pub(super) struct Testbed {
    pub(super) server: Process,
    pub(super) address: SocketAddr,
    pub(super) load_generator: LoadGenerator,
    _folder: TempDir,
}

/// The CPU time that some work took.
pub(super) struct CpuCost {
    pub(super) server: Duration,
    pub(super) generator: Duration,
}

impl Testbed {
    pub(super) fn start(
        cores: &Cores,
        contestant: Contestant,
        services: usize,
        is_secure: bool,
    ) -> Result<Self> {
        let mut command = cores.for_server();
        let folder = TempDir::new()?;
        match contestant.program {
            ServerKind::Steerway => command.arg(std::env::current_exe()?).arg("ours"),
            ServerKind::Floor => command
                .arg(std::env::current_exe()?)
                .arg("floor")
                .args((!contestant.delta).then_some("--clusters")),
            ServerKind::Linear => command.arg(peer("race", "STEERWAY_TEST_RIVAL")).arg("--cache=linear"),
            ServerKind::Snapshot => command.arg(peer("race", "STEERWAY_TEST_RIVAL")).arg("--cache=snapshot"),
        };
        let tls = is_secure.then(|| {
            let authority = Authority::named("bench");
            authority.issue("localhost").write(folder.path(), "server");
            command.arg("--identity").arg(folder.path().join("server"));
            let mut config = authority.client_config(None);
            config.alpn_protocols = vec![b"h2".into()];
            config.into()
        });
        let (server, address) = listen(command.arg(format!("--services={services}")))?;
        Ok(Self {
            server,
            address,
            load_generator: LoadGenerator::new(services, contestant.delta, tls)?,
            _folder: folder,
        })
    }

    pub(super) fn send_commands(&mut self, lines: &str) -> Result<()> {
        Ok(self.server.child().stdin.as_mut().context("no pipe")?.write_all(lines.as_bytes())?)
    }

    /// Changes a resource, and returns how long it took until the last client had it.
    pub(super) fn change(&mut self, kind: ResourceKind, service: usize) -> Result<Duration> {
        let began = Instant::now();
        let revision = self.load_generator.deliveries.revise(kind, service, began);
        self.send_commands(&revision.to_command())?;
        self.load_generator.catch_up()?;
        Ok(began.elapsed())
    }

    /// Waits until the server has handled every ACK. Keepalives may go on, so the wait has a bound.
    pub(super) fn settle(&mut self) -> Result<()> {
        for _ in 0..200 {
            let before = self.server.cpu_time();
            let began = Instant::now();
            while let Some(left) = QUIET.checked_sub(began.elapsed()) {
                self.load_generator.turn(left)?;
            }
            if self.server.cpu_time() - before < QUIET / 50 {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn cost(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<CpuCost> {
        let server = self.server.cpu_time();
        let generator = own_cpu_time()?;
        work(self)?;
        self.settle()?;
        Ok(CpuCost { server: self.server.cpu_time() - server, generator: own_cpu_time()? - generator })
    }

    /// What the kernel holds for each of these clients' ports, beyond what the client's own socket has taken.
    pub(super) fn unsent_bytes(&self, ports: &[u16]) -> Result<HashMap<u16, u64>> {
        let table = std::fs::read_to_string("/proc/net/tcp")?;
        let row = |line: &str| {
            let [_, local, remote, _, queues] = *line.split_whitespace().take(5).collect::<Vec<_>>() else {
                return None;
            };
            let port = |address: &str| u16::from_str_radix(address.split_once(':')?.1, 16).ok();
            let (client, unsent) = (port(remote)?, u64::from_str_radix(queues.split_once(':')?.0, 16).ok()?);
            (port(local)? == self.address.port() && ports.contains(&client)).then_some((client, unsent))
        };
        Ok(table.lines().filter_map(row).collect())
    }

    /// The server's resident memory. Go first collects its garbage and gives back what it can.
    pub(super) fn resting_kib(&mut self) -> Result<f64> {
        self.send_commands("settle\n")?;
        self.settle()?;
        Ok(self.server.memory_kib("VmRSS") as f64)
    }
}

fn listen(command: &mut Command) -> Result<(Process, SocketAddr)> {
    let server = Process::start("a contestant", command.stdin(Stdio::piped()));
    let began = Instant::now();
    while began.elapsed() < testkit::WAIT_LIMIT {
        if let Some((address, _)) =
            server.log().split_once("listening ").and_then(|(_, rest)| rest.split_once('\n'))
        {
            return Ok((server, address.parse()?));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    anyhow::bail!("a contestant did not start: {}", server.log())
}
