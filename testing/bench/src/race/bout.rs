//! One contestant's server on one core, facing the crowd on the other.

use std::io::Write;
use std::net::SocketAddr;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::TempDir;
use testkit::certs::Authority;
use testkit::process::{Process, peer};

use super::content::Kind;
use super::crowd::Crowd;
use crate::cores::{Cores, own_cpu_time};

/// A server that has used less than a fiftieth of this span is idle.
const QUIET: Duration = Duration::from_millis(30);

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Program {
    Steerway,
    Linear,
    Snapshot,
    Floor,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Contestant {
    pub(super) program: Program,
    pub(super) delta: bool,
}

impl std::fmt::Display for Contestant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let program = match self.program {
            Program::Steerway => "Steerway",
            Program::Linear => "LinearCache",
            Program::Snapshot => "SnapshotCache",
            Program::Floor => "the floor",
        };
        write!(f, "{program}, {}", if self.delta { "delta" } else { "SotW" })
    }
}

pub(super) struct Bout {
    pub(super) server: Process,
    pub(super) address: SocketAddr,
    pub(super) crowd: Crowd,
    _folder: TempDir,
}

/// What some work took.
pub(super) struct Cost {
    pub(super) server: Duration,
    pub(super) generator: Duration,
}

impl Bout {
    pub(super) fn start(
        cores: &Cores,
        contestant: Contestant,
        services: usize,
        is_secure: bool,
    ) -> Result<Self> {
        let (mut command, folder) = (cores.for_server(), TempDir::new()?);
        match contestant.program {
            Program::Steerway => command.arg(std::env::current_exe()?).arg("ours"),
            Program::Floor => command
                .arg(std::env::current_exe()?)
                .arg("floor")
                .args((!contestant.delta).then_some("--clusters")),
            Program::Linear => command.arg(peer("race", "STEERWAY_TEST_RIVAL")).arg("--cache=linear"),
            Program::Snapshot => command.arg(peer("race", "STEERWAY_TEST_RIVAL")).arg("--cache=snapshot"),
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
        Ok(Self { server, address, crowd: Crowd::new(services, contestant.delta, tls)?, _folder: folder })
    }

    pub(super) fn tell(&mut self, lines: &str) -> Result<()> {
        Ok(self.server.child().stdin.as_mut().context("no pipe")?.write_all(lines.as_bytes())?)
    }

    /// Returns how long it took until the last client had it.
    pub(super) fn change(&mut self, kind: Kind, service: usize) -> Result<Duration> {
        let began = Instant::now();
        let revision = self.crowd.tally.revise(kind, service, began);
        self.tell(&revision.to_command())?;
        self.crowd.catch_up()?;
        Ok(began.elapsed())
    }

    /// Until the server has taken in every acknowledgement. Keepalives may go on, so the wait has a bound.
    pub(super) fn settle(&mut self) -> Result<()> {
        for _ in 0..200 {
            let (before, began) = (self.server.cpu_time(), Instant::now());
            while let Some(left) = QUIET.checked_sub(began.elapsed()) {
                self.crowd.turn(left)?;
            }
            if self.server.cpu_time() - before < QUIET / 50 {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn cost(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Cost> {
        let (server, generator) = (self.server.cpu_time(), own_cpu_time()?);
        work(self)?;
        self.settle()?;
        Ok(Cost { server: self.server.cpu_time() - server, generator: own_cpu_time()? - generator })
    }

    /// Go first collects its garbage and gives back what it can.
    pub(super) fn resting_kib(&mut self) -> Result<f64> {
        self.tell("settle\n")?;
        self.settle()?;
        Ok(self.server.memory_kib("VmRSS") as f64)
    }
}

fn listen(command: &mut Command) -> Result<(Process, SocketAddr)> {
    let (server, began) = (Process::start("a contestant", command.stdin(Stdio::piped())), Instant::now());
    while began.elapsed() < testkit::PATIENCE {
        if let Some((address, _)) =
            server.log().split_once("listening ").and_then(|(_, rest)| rest.split_once('\n'))
        {
            return Ok((server, address.parse()?));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    anyhow::bail!("a contestant did not start: {}", server.log())
}
