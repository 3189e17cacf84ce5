//! A network namespace of its own, for each suite that starts Kubernetes.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::Run;

const INSIDE: &str = "STEERWAY_BENCH_IN_OWN_NETWORK";

pub(crate) fn is_own() -> bool {
    std::env::var_os(INSIDE).is_some()
}

pub(crate) fn start_again(run: &Run, suite: &str, options: &[String]) -> Result<()> {
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net"]).arg(std::env::current_exe()?);
    command.args([suite, "--out"]).arg(&run.folder).args(run.quick.then_some("--quick")).args(options);
    command.env(INSIDE, "1").env_remove("HTTPS_PROXY").env_remove("https_proxy");
    let status = command.status().with_context(|| format!("the suite `{suite}` needs `unshare`"))?;
    ensure!(status.success(), "the suite `{suite}` failed");
    Ok(())
}
