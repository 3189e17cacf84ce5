//! Child processes that die with this process, even if it is killed. Only Linux has the parent-death signal for that.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, parent_id};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

/// The hidden subcommand that calls [`exec`]. It stands in for `pre_exec`, which is unsafe.
pub const EXEC_COMMAND: &str = "exec-child";

/// Spawn the command on the main thread: the kernel kills the child when the thread that started it ends.
pub fn command(program: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find our own program")?);
    command.args([EXEC_COMMAND, "--", &std::process::id().to_string()]).arg(program).kill_on_drop(true);
    Ok(command)
}

/// Sets the parent-death signal and executes `program`. The error names `--envoy`, the only program that can be missing.
pub fn exec(parent: u32, program: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    ensure!(parent_id() == parent, "{program:?} is not started: the process that asked for it has ended");
    Err(std::process::Command::new(program).args(args).exec())
        .with_context(|| format!("cannot start --envoy {program:?}"))
}
