//! Child processes that do not outlive this one, even if it is killed. That takes Linux.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, parent_id};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

/// A hidden command of our own does the tethering, since `pre_exec` is unsafe.
pub const COMMAND: &str = "tethered";

/// Spawn it on the main thread: the kernel kills the child when the thread that started it ends.
pub fn command(program: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find our own program")?);
    command.args([COMMAND, "--", &std::process::id().to_string()]).arg(program).kill_on_drop(true);
    Ok(command)
}

/// Becomes `program`, which the kernel then kills with its parent. Only a user's own Envoy can be missing.
pub fn become_tethered(parent: u32, program: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    ensure!(parent_id() == parent, "{program:?} is not started: the process that asked for it has ended");
    Err(std::process::Command::new(program).args(args).exec())
        .with_context(|| format!("cannot start --envoy {program:?}"))
}
