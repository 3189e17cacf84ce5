//! Prometheus's `promtool`. conda-forge's package of Prometheus leaves it out.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::go::Go;
use crate::{debian, environment};

/// One release, as Debian 12 names it with any of its patches, and as Go does.
const DEBIAN: &str = "prometheus=2.42.0*";
const MODULE: &str = "github.com/prometheus/prometheus@v0.42.0";

pub(crate) fn install() -> Result<PathBuf> {
    let bin = environment::once("promtool", &[DEBIAN], |home| {
        let program = home.join("bin/promtool");
        fs::create_dir_all(home.join("bin"))?;
        unpack(&home.join("package"), &program).or_else(|error| {
            eprintln!("Debian's promtool is not at hand, so it is built, which takes minutes: {error:#}");
            Go::find()?.build_published(MODULE, "cmd/promtool", "netgo", &program)
        })
    })?;
    Ok(bin.join("promtool"))
}

fn unpack(scratch: &Path, program: &Path) -> Result<()> {
    debian::unpack(&[DEBIAN], scratch)?;
    fs::rename(scratch.join("usr/bin/promtool"), program)?;
    Ok(fs::remove_dir_all(scratch)?)
}
