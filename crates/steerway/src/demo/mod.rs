//! Four incidents, played against real replicas and agents on loopback. Every figure is measured.

mod calls;
mod child;
mod console;
mod incidents;
mod listener;
mod poll;
mod proxy;
mod replicas;
mod requests;

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use anyhow::{Context, Result};
use steerway_util::style::{BAD, GOOD, STRONG, paint};
use tempfile::TempDir;
use tokio::time::sleep;

use self::incidents::Scenario;

const LIVENESS_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) struct Demo {
    scenario: Scenario,
    /// Declared last, so that it is removed after the processes that read it have been killed.
    _folder: TempDir,
}

impl Demo {
    pub(crate) async fn start() -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("steerway-demo-")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir();
        let folder = folder.context("cannot make a folder for the demo; set TMPDIR")?;
        let scenario = Scenario::set_up(folder.path()).await?;
        let Scenario { replicas, console, .. } = &scenario;
        let addresses: Vec<_> = replicas.iter().map(|replica| replica.xds.to_string()).collect();
        console.print(format!("Three replicas run at {}.", addresses.join(", ")))?;
        console
            .print(format!("A gRPC client calls xds:///checkout up to {} times a second.", calls::RATE))?;
        console
            .print(format!("The page is at {}", paint(STRONG, format!("http://{}/", replicas.admin()))))?;
        Ok(Self { scenario, _folder: folder })
    }

    /// Returns whether all incidents passed. Stops at the first that fails.
    pub(crate) async fn play(&mut self) -> Result<bool> {
        let console = self.scenario.console.clone();
        let calls = self.scenario.calls.clone();
        let passed = tokio::select! {
            played = self.scenario.play() => played?,
            Err(error) = console.show_calls(&calls) => return Err(error),
        };
        let total = calls.total();
        let summary = if passed {
            paint(GOOD, "Steerway passed all four incidents.")
        } else {
            paint(BAD, "An incident failed.")
        };
        console.finish(format!(
            "\n{summary} {} calls were answered, and {} lost.",
            total.answered(),
            total.lost
        ))?;
        Ok(passed)
    }

    /// Returns only if a replica exits.
    pub(crate) async fn stay(&mut self) -> Result<()> {
        let Scenario { replicas, console, .. } = &mut self.scenario;
        let admin = replicas.admin();
        console.print(format!("\nThe calls have stopped. The replicas and agents keep running until Ctrl-C.\nOpen http://{admin}/, or try:"))?;
        console.print(format!(
            "  steerway status --admin {admin}\n  steerway explain reports --admin {admin}"
        ))?;
        console.print(format!("The replicas follow edits of {}", replicas.file().display()))?;
        loop {
            replicas.ensure_running()?;
            sleep(LIVENESS_INTERVAL).await;
        }
    }
}
