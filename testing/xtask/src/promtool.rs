//! Prometheus's `promtool`. conda-forge's package of Prometheus leaves it out.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::environment;
use crate::go::Go;
use crate::shell::output;

/// One release, as Debian 12 names it with any of its patches, and as Go does.
const DEBIAN: &str = "prometheus=2.42.0*";
const MODULE: &str = "github.com/prometheus/prometheus@v0.42.0";

pub(crate) fn install() -> Result<PathBuf> {
    let bin = environment::once("promtool", &[DEBIAN], |home| {
        let program = home.join("bin/promtool");
        fs::create_dir_all(home.join("bin"))?;
        unpack(&home.join("apt"), &program).or_else(|error| {
            eprintln!("Debian's promtool is not at hand, so it is built, which takes minutes: {error:#}");
            Go::find()?.build_published(MODULE, "cmd/promtool", "netgo", &program)
        })
    })?;
    Ok(bin.join("promtool"))
}

/// With lists of its own, apt needs no root and changes nothing of the system.
fn unpack(scratch: &Path, program: &Path) -> Result<()> {
    fs::create_dir_all(scratch.join("lists/partial"))?;
    let apt = |args: &[&str]| {
        let own = [("Dir::State::Lists", scratch.join("lists")), ("Dir::Cache", scratch.into())];
        let options = own.map(|(option, folder)| format!("-o{option}={}", folder.display()));
        output(Command::new("apt-get").current_dir(scratch).args(options).args(args))
    };
    // A list that cannot be fetched may be another than Debian's.
    let updated = apt(&["update"]);
    apt(&["download", DEBIAN]).or_else(|error| updated.and(Err(error)))?;
    let mut files = fs::read_dir(scratch)?.filter_map(|entry| Some(entry.ok()?.path()));
    let package = files.find(|file| file.extension().is_some_and(|extension| extension == "deb"));
    output(
        Command::new("dpkg-deb").arg("--extract").arg(package.context("apt left no package")?).arg(scratch),
    )?;
    fs::rename(scratch.join("usr/bin/promtool"), program)?;
    Ok(fs::remove_dir_all(scratch)?)
}
