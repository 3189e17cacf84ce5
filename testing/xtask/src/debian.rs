//! Debian's packages, unpacked into a folder. With lists of its own, apt needs no root and changes nothing of the system.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::shell::output;

/// Unpacks these packages and no others.
pub(crate) fn unpack(packages: &[&str], folder: &Path) -> Result<()> {
    unpack_with(&["download"], packages, folder)
}

/// Unpacks all that a system without any package would need for them. Their scripts are not run.
pub(crate) fn unpack_with_dependencies(packages: &[&str], folder: &Path) -> Result<()> {
    let install = ["install", "--download-only", "--no-install-recommends", "--yes"];
    unpack_with(&[&install[..], &["-oDir::State::status=/dev/null"]].concat(), packages, folder)
}

fn unpack_with(download: &[&str], packages: &[&str], folder: &Path) -> Result<()> {
    let scratch = folder.join("apt");
    let archives = scratch.join("archives");
    for needed in [scratch.join("lists/partial"), archives.join("partial")] {
        fs::create_dir_all(needed)?;
    }
    let apt = |args: &[&str]| {
        let own = [("Dir::State::Lists", scratch.join("lists")), ("Dir::Cache", scratch.clone())];
        let options = own.map(|(option, folder)| format!("-o{option}={}", folder.display()));
        output(
            Command::new("apt-get")
                .current_dir(&archives)
                .arg("-oDebug::NoLocking=1")
                .args(options)
                .args(args),
        )
    };
    // A list that cannot be fetched may be another than Debian's.
    let updated = apt(&["update"]);
    apt(&[download, packages].concat()).or_else(|error| updated.and(Err(error)))?;
    for entry in fs::read_dir(&archives)? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "deb") {
            output(Command::new("dpkg-deb").arg("--extract").arg(file).arg(folder))?;
        }
    }
    Ok(fs::remove_dir_all(scratch)?)
}
