//! A core for the server, and another for the load.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// While this value lives, the thread is pinned to the last core that it may use.
pub(crate) struct Cores {
    allowed: String,
}

fn pin(cores: &str) -> Result<()> {
    let output = Command::new("taskset")
        .args(["--cpu-list", "--pid", cores, &std::process::id().to_string()])
        .output();
    ensure!(
        output.context("the benchmark needs `taskset`")?.status.success(),
        "cannot keep to the cores {cores}"
    );
    Ok(())
}

impl Cores {
    pub(crate) fn divide() -> Result<Self> {
        let status = std::fs::read_to_string("/proc/self/status")?;
        let allowed = status
            .lines()
            .find_map(|line| line.strip_prefix("Cpus_allowed_list:"))
            .context("no list of cores")?
            .trim();
        if !allowed.contains([',', '-']) {
            eprintln!("With one core, the server shares it with the load: only its CPU time means anything.");
        }
        pin(allowed.rsplit([',', '-']).next().unwrap_or(allowed))?;
        Ok(Self { allowed: allowed.into() })
    }

    /// A `taskset` command for the server's core. It takes the program as its next argument.
    pub(crate) fn for_server(&self) -> Command {
        let mut command = Command::new("taskset");
        command.arg("--cpu-list").args(self.allowed.split([',', '-']).next());
        command
    }
}

impl Drop for Cores {
    fn drop(&mut self) {
        pin(&self.allowed).unwrap_or_else(|error| eprintln!("{error:#}"));
    }
}

/// The CPU time of this thread.
pub(crate) fn own_cpu_time() -> Result<Duration> {
    let stat = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(Duration::from_nanos(stat.split(' ').next().unwrap_or_default().parse()?))
}
