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
use serde_json::json;
use steerway_runtime::child;
use steerway_util::address::Location;
use tempfile::TempDir;
use tokio::process::Child;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::bootstrap::{AdminAddress, EnvoyBootstrap, MIN_MAX_HEAP_MIB, default_max_heap_mib};
use crate::envoy_admin::EnvoyAdmin;
use crate::envoy_health::SUPERVISED_HEADER;

/// How long Envoy has to exit after SIGTERM.
const EXIT_GRACE: Duration = Duration::from_secs(5);
/// The container's memory limit under cgroup v2: a number of bytes, or `max`.
const MEMORY_LIMIT: &str = "/sys/fs/cgroup/memory.max";
const FORWARDED_SIGNALS: [Signal; 5] = [Signal::INT, Signal::HUP, Signal::QUIT, Signal::USR1, Signal::USR2];

pub struct EnvoySettings {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub proxy: String,
    pub node_id: String,
    pub delta: bool,
    pub is_sidecar: bool,
    /// Defaults to a Unix socket that only this user can reach.
    pub admin: Option<SocketAddr>,
    pub drain_time: Duration,
    /// Defaults to a share of the container's memory limit.
    pub max_heap_mib: Option<u32>,
}

/// Leaves out the arguments, which may hold inline configuration with secrets.
impl std::fmt::Debug for EnvoySettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EnvoySettings")
            .field("program", &self.program)
            .field("proxy", &self.proxy)
            .finish_non_exhaustive()
    }
}

pub(crate) struct EnvoyProcess {
    child: Child,
    pub(crate) admin: EnvoyAdmin,
    drain_time: Duration,
    signals: Vec<(Signal, tokio::signal::unix::Signal)>,
    _folder: TempDir,
}

impl EnvoyProcess {
    pub(crate) fn start(settings: EnvoySettings, agent: Location, zone: Option<String>) -> Result<Self> {
        let EnvoySettings {
            program,
            args,
            proxy,
            node_id,
            delta,
            is_sidecar,
            admin,
            drain_time,
            max_heap_mib,
        } = settings;
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("steerway-").permissions(private).tempdir();
        let folder = folder.context("cannot make a folder for Envoy's bootstrap; set TMPDIR")?;
        let admin =
            admin.map_or_else(|| AdminAddress::Unix(folder.path().join("admin.sock")), AdminAddress::Tcp);
        let config = EnvoyBootstrap {
            servers: vec![agent],
            tls: None,
            proxy,
            node_id,
            zone,
            admin: Some(admin.clone()),
            delta,
            ads: true,
            max_heap_mib: max_heap_mib
                .unwrap_or_else(|| max_heap_mib_for(std::fs::read_to_string(MEMORY_LIMIT).ok().as_deref())),
        };
        let path = folder.path().join("bootstrap.json");
        let mut bootstrap = config.to_json();
        bootstrap["dynamic_resources"]["ads_config"]["grpc_services"][0]["initial_metadata"] =
            json!([{"key": SUPERVISED_HEADER, "value": "true"}]);
        if is_sidecar {
            add_sidecar_settings(&mut bootstrap);
        }
        std::fs::write(&path, bootstrap.to_string()).with_context(|| format!("cannot write {path:?}"))?;

        // Envoy refuses a flag that is given twice.
        let is_given = |flags: &[&str]| {
            args.iter().any(|arg| flags.iter().any(|flag| arg.to_string_lossy().starts_with(flag)))
        };
        // An Envoy that outlived a killed agent would share its ports with the next one.
        let mut command = child::command(&program)?;
        command.arg("--config-path").arg(path);
        if !is_given(&["--disable-hot-restart", "--base-id", "--use-dynamic-base-id", "--restart-epoch"]) {
            command.arg("--disable-hot-restart");
        }
        if !is_given(&["--drain-strategy"]) {
            command.args(["--drain-strategy", "immediate"]);
        }
        // Envoy would hold back the access log for 10 s.
        if !is_given(&["--file-flush-interval-msec"]) {
            command.args(["--file-flush-interval-msec", "500"]);
        }
        // Registered before the child starts, so that none of these signals ends the agent and orphans it.
        let listen = |kind: Signal| Ok((kind, signal(SignalKind::from_raw(kind.as_raw()))?));
        let signals = FORWARDED_SIGNALS.into_iter().map(listen).collect::<io::Result<_>>()?;
        let child =
            command.args(args).spawn().with_context(|| format!("cannot start --envoy {program:?}"))?;
        tracing::info!(pid = child.id(), "Envoy started");
        Ok(Self { child, admin: EnvoyAdmin(admin), drain_time, signals, _folder: folder })
    }

    /// Returns Envoy's exit status, or 128 plus the signal that killed it, as a shell does.
    pub(crate) async fn supervise(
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
        let forward =
            futures_util::future::join_all(self.signals.iter_mut().map(async |(kind, received)| {
                while received.recv().await.is_some() {
                    send(*kind);
                }
            }));
        let status = tokio::select! {
            // Polled first, so that no signal goes to a PID that has been freed.
            biased;
            status = self.child.wait() => status.context("cannot wait for Envoy")?,
            (never, _) = async { tokio::join!(stop, forward) } => never,
        };
        tracing::info!(%status, "Envoy ended");
        Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
    }
}

fn add_sidecar_settings(bootstrap: &mut serde_json::Value) {
    // With it, Envoy 1.40 resets a connection that an internal listener closes, and the last response is lost.
    let sends_resets = "envoy.reloadable_features.enable_send_rst_on_user_space_socket";
    bootstrap["layered_runtime"]["layers"][0]["static_layer"][sends_resets] = false.into();
    let internal_listeners = json!({
        "@type": "type.googleapis.com/envoy.extensions.bootstrap.internal_listener.v3.InternalListener",
        "buffer_size_kb": 64,
    });
    bootstrap["bootstrap_extensions"] =
        json!([{"name": "envoy.bootstrap.internal_listener", "typed_config": internal_listeners}]);
}

/// The rest of the limit is for Envoy's code, its sockets and the agent.
fn max_heap_mib_for(memory_limit: Option<&str>) -> u32 {
    let mib = memory_limit.and_then(|text| u32::try_from(text.trim().parse::<u64>().ok()? >> 20).ok());
    mib.map_or_else(default_max_heap_mib, |mib| (mib / 4 * 3).max(MIN_MAX_HEAP_MIB))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_max_heap_follows_the_container_memory_limit() {
        let limits = [Some("536870912\n"), Some("max\n"), None, Some("1048576\n")];
        let default = super::default_max_heap_mib();
        assert_eq!(limits.map(super::max_heap_mib_for), [384, default, default, 64]);
    }
}
