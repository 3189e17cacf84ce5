//! Runs Envoy as a child: its bootstrap, its signals, and its draining.

use std::ffi::OsString;
use std::io;
use std::net::SocketAddr;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::process::Child;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::envoy_admin::Admin;
use crate::bootstrap::{self, DEFAULT_MAX_HEAP_MIB, LEAST_MAX_HEAP_MIB, Socket};
use steerway_runtime::tether;
use steerway_util::address::Location;

/// For Envoy to end once it has been told to.
const EXIT_GRACE: Duration = Duration::from_secs(5);
/// In a container with cgroup v2: a number of bytes, or `max`.
const MEMORY_LIMIT: &str = "/sys/fs/cgroup/memory.max";
const PASSED_ON: [Signal; 5] = [Signal::INT, Signal::HUP, Signal::QUIT, Signal::USR1, Signal::USR2];

pub struct Settings {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub proxy: String,
    pub node_id: String,
    pub delta: bool,
    /// Without it, a socket that only this user can reach.
    pub admin: Option<SocketAddr>,
    pub drain_time: Duration,
    /// Without it, by the container's memory limit.
    pub max_heap_mib: Option<u32>,
}

pub struct Envoy {
    child: Child,
    pub(super) admin: Admin,
    drain_time: Duration,
    signals: Vec<(Signal, tokio::signal::unix::Signal)>,
    _folder: TempDir,
}

impl Envoy {
    pub(super) fn start(settings: Settings, agent: Location) -> Result<Self> {
        let Settings { program, args, proxy, node_id, delta, admin, drain_time, max_heap_mib } = settings;
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("steerway-").permissions(private).tempdir();
        let folder = folder.context("cannot make a folder for Envoy's bootstrap; set TMPDIR")?;
        let admin = admin.map_or_else(|| Socket::Unix(folder.path().join("admin.sock")), Socket::Tcp);
        let config = bootstrap::Envoy {
            servers: vec![agent],
            tls: None,
            proxy,
            node_id,
            admin: Some(admin.clone()),
            delta,
            ads: true,
            max_heap_mib: max_heap_mib
                .unwrap_or_else(|| heap_within(std::fs::read_to_string(MEMORY_LIMIT).ok().as_deref())),
        };
        let path = folder.path().join("bootstrap.json");
        std::fs::write(&path, config.to_json().to_string())
            .with_context(|| format!("cannot write {path:?}"))?;

        // Envoy refuses a flag that is given twice.
        let is_given = |flags: &[&str]| {
            args.iter().any(|arg| flags.iter().any(|flag| arg.to_string_lossy().starts_with(flag)))
        };
        // An Envoy that outlived a killed agent would share its ports with the next one.
        let mut command = tether::command(&program)?;
        command.arg("--config-path").arg(path);
        if !is_given(&["--disable-hot-restart", "--base-id", "--use-dynamic-base-id", "--restart-epoch"]) {
            command.arg("--disable-hot-restart");
        }
        if !is_given(&["--drain-strategy"]) {
            command.args(["--drain-strategy", "immediate"]);
        }
        // Before the child is there, so that none of these ends the agent and leaves it behind.
        let listen = |kind: Signal| Ok((kind, signal(SignalKind::from_raw(kind.as_raw()))?));
        let signals = PASSED_ON.into_iter().map(listen).collect::<io::Result<_>>()?;
        let child =
            command.args(args).spawn().with_context(|| format!("cannot start --envoy {program:?}"))?;
        tracing::info!(pid = child.id(), "Envoy started");
        Ok(Self { child, admin: Admin(admin), drain_time, signals, _folder: folder })
    }

    /// Returns Envoy's own exit status, in the way of a shell.
    pub(super) async fn supervise(
        mut self,
        mut terminate: tokio::signal::unix::Signal,
        draining: CancellationToken,
    ) -> Result<ExitCode> {
        let pid = self
            .child
            .id()
            .and_then(|id| Pid::from_raw(id.cast_signed()))
            .context("Envoy has no process id")?;
        let send = |kind| {
            kill_process(pid, kind).unwrap_or_else(|error| tracing::warn!(%error, "cannot signal Envoy"))
        };
        let stop = async {
            terminate.recv().await;
            draining.cancel();
            tracing::info!(at_most = ?self.drain_time, "draining Envoy; another SIGTERM ends it at once");
            tokio::select! {
                drained = timeout(self.drain_time, self.admin.drain()) => match drained {
                    Ok(Ok(())) => tracing::info!("Envoy has no more connections"),
                    Ok(Err(error)) => tracing::warn!(cause = format!("{error:#}"), "cannot drain Envoy"),
                    Err(_) => tracing::warn!("--drain-time is over, so Envoy's last connections are cut"),
                },
                _ = terminate.recv() => {}
            }
            send(Signal::TERM);
            sleep(EXIT_GRACE).await;
            tracing::warn!("Envoy has not ended in {EXIT_GRACE:?}, so it is killed");
            send(Signal::KILL);
            std::future::pending().await
        };
        let pass_on =
            futures_util::future::join_all(self.signals.iter_mut().map(async |(kind, received)| {
                while received.recv().await.is_some() {
                    send(*kind);
                }
            }));
        let status = tokio::select! {
            // First, so that no signal goes to an id that has been freed.
            biased;
            status = self.child.wait() => status.context("cannot wait for Envoy")?,
            (never, _) = async { tokio::join!(stop, pass_on) } => never,
        };
        tracing::info!(%status, "Envoy ended");
        Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
    }
}

/// The rest of the limit is for Envoy's code, its sockets and the agent.
fn heap_within(memory_limit: Option<&str>) -> u32 {
    let mib = memory_limit.and_then(|text| u32::try_from(text.trim().parse::<u64>().ok()? >> 20).ok());
    mib.map_or(DEFAULT_MAX_HEAP_MIB, |mib| (mib / 4 * 3).max(LEAST_MAX_HEAP_MIB))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_heap_follows_a_containers_memory_limit() {
        let limits = [Some("536870912\n"), Some("max\n"), None, Some("1048576\n")];
        assert_eq!(limits.map(super::heap_within), [384, 2048, 2048, 64]);
    }
}
