//! Runs `--servers-command`, and parses the addresses that it prints.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use steerway_net::DialTarget;
use steerway_util::address::Location;
use steerway_util::text::printable;
use tokio::io::{AsyncRead, AsyncReadExt};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 64 << 10;

pub(super) async fn list_servers(command: &str) -> Result<Vec<DialTarget>> {
    let output = tokio::time::timeout(TIMEOUT, run(command))
        .await
        .map_err(|_| anyhow!("it did not end within {TIMEOUT:?}"))??;
    let words = output.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    let target = |word: &str| match Location::to_dial(word) {
        Ok(location) => Ok(location.target()),
        Err(fix) => bail!("it printed `{}`: {fix}", printable(word)),
    };
    let targets = words.map(target).collect::<Result<Vec<_>>>()?;
    ensure!(!targets.is_empty(), "it printed no server");
    Ok(targets)
}

/// Kills an abandoned command, with every process that it has started.
struct ProcessGroupGuard(Option<Pid>);

impl Drop for ProcessGroupGuard {
    fn drop(&mut self) {
        if let Some(leader) = self.0
            && let Err(error) = kill_process_group(leader, Signal::KILL)
        {
            tracing::debug!(%error, "cannot kill the command that lists servers");
        }
    }
}

async fn run(command: &str) -> Result<String> {
    let mut child = tokio::process::Command::new("sh")
        .args(["-c", command])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .context("cannot start sh")?;
    let mut group = ProcessGroupGuard(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
    let (stdout, stderr) = tokio::try_join!(read(child.stdout.take()), read(child.stderr.take()))?;
    let status = child.wait().await?;
    // The PID may be reused from now on.
    group.0 = None;
    ensure!(
        status.success(),
        "it ended with {status}: {}",
        printable(stderr.lines().last().unwrap_or_default())
    );
    Ok(stdout)
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> Result<String> {
    let mut bytes = Vec::new();
    pipe.context("it has no pipe")?.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes).await?;
    ensure!(bytes.len() as u64 <= MAX_OUTPUT_BYTES, "it printed over {MAX_OUTPUT_BYTES} bytes");
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
