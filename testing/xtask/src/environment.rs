//! Folders of pinned packages under `target/peers`, each made once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{on_path, root, run, target_dir};

const RATTLER: &[&str] = &["py-rattler==0.30.0"];

pub(crate) fn home(name: &str) -> Result<PathBuf> {
    Ok(target_dir()?.join("peers").join(name))
}

/// Returns the `bin` folder of a virtual environment that holds exactly these packages.
pub(crate) fn python(name: &str, packages: &[&str]) -> Result<PathBuf> {
    once(name, packages, |home| {
        run(Command::new("python3").args(["-m", "venv"]).arg(home))
            .context("the tests need Python 3 with its venv module")?;
        run(Command::new(home.join("bin/python")).args(["-m", "pip", "install", "--quiet"]).args(packages))
    })
}

/// Returns the `bin` folder of an environment that holds these packages of conda-forge.
pub(crate) fn conda(name: &str, packages: &[&str]) -> Result<PathBuf> {
    once(name, packages, |home| {
        let mut create;
        if let Some(micromamba) = on_path("micromamba") {
            create = Command::new(micromamba);
            create.args(["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge", "-p"]);
        } else {
            create = Command::new(python("rattler", RATTLER)?.join("python"));
            create.arg(root().join("testing/testkit/python/conda_create.py"));
        }
        run(create.arg(home).args(packages))
    })
}

/// Returns the `bin` folder of `name`, made afresh by `install` unless it has these packages already.
pub(crate) fn once(
    name: &str,
    packages: &[&str],
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let home = home(name)?;
    let receipt = home.join("installed");
    // An environment's scripts hold its own path, so a moved one is made again.
    let wanted = format!("{} {}", home.display(), packages.join(" "));
    if !fs::read_to_string(&receipt).is_ok_and(|installed| installed == wanted) {
        eprintln!("Installing {}", packages.join(", "));
        if home.exists() {
            fs::remove_dir_all(&home).with_context(|| format!("cannot clear {}", home.display()))?;
        }
        install(&home)?;
        fs::write(&receipt, wanted)?;
    }
    Ok(home.join("bin"))
}
