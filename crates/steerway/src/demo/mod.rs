//! Three incidents, played against real replicas and agents on loopback. Every figure is measured.

mod calls;
mod child;
mod incidents;
mod listener;
mod proxy;
mod replicas;
mod view;

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;
use tokio::time::sleep;

use self::incidents::Stage;
use steerway_util::style::{BAD, GOOD, STRONG, paint};

/// A wait that takes longer than this is the incident.
const PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(10);
/// For the reader, between scenes.
const PAUSE: Duration = Duration::from_secs(2);

pub(crate) struct Demo {
    stage: Stage,
    /// Last, so that it is removed after the processes that read it have been ended.
    _folder: TempDir,
}

impl Demo {
    pub(crate) async fn start() -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("steerway-demo-")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir();
        let folder = folder.context("cannot make a folder for the demo; set TMPDIR")?;
        let stage = Stage::set_up(folder.path()).await?;
        let Stage { replicas, view, .. } = &stage;
        let addresses: Vec<_> = replicas.iter().map(|replica| replica.xds.to_string()).collect();
        view.say(format!("Three replicas run at {}.", addresses.join(", ")))?;
        view.say(format!("A gRPC client calls xds:///checkout {} times a second.", calls::RATE))?;
        view.say(format!("The page is at {}", paint(STRONG, format!("http://{}/", replicas.admin()))))?;
        Ok(Self { stage, _folder: folder })
    }

    /// Returns whether no incident struck. It stops at the first that does.
    pub(crate) async fn play(&mut self) -> Result<bool> {
        let (view, calls) = (self.stage.view.clone(), self.stage.calls.clone());
        let is_spared = tokio::select! {
            played = self.stage.play() => played?,
            Err(error) = view.follow(&calls) => return Err(error),
        };
        let total = calls.total();
        let verdict = if is_spared {
            paint(GOOD, "None of the three incidents struck.")
        } else {
            paint(BAD, "An incident struck.")
        };
        view.finish(format!(
            "\n{verdict} {} calls were answered, and {} lost.",
            total.answered(),
            total.lost
        ))?;
        Ok(is_spared)
    }

    /// Returns only if a replica ends.
    pub(crate) async fn stay(&mut self) -> Result<()> {
        let Stage { replicas, view, .. } = &mut self.stage;
        let admin = replicas.admin();
        view.say(format!("\nEverything goes on running until Ctrl-C. Open http://{admin}/, or try:"))?;
        view.say(format!("  steerway status --admin {admin}\n  steerway explain reports --admin {admin}"))?;
        view.say(format!("The replicas follow edits of {}", replicas.file().display()))?;
        loop {
            replicas.check()?;
            sleep(PAUSE).await;
        }
    }
}

/// Gives nothing if patience runs out first.
async fn until<T>(mut check: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let polling = async {
        loop {
            match check().await {
                Some(value) => return value,
                None => sleep(POLL).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, polling).await.ok()
}
