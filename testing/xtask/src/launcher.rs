//! Peers that need an interpreter. Each is a folder with a program `run` in it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::environment;
use crate::shell::{on_path, root, run};

/// A `PATH` that has these programs. They are installed only if the machine lacks one.
pub(crate) fn path_with(programs: &[&str], install: impl FnOnce() -> Result<PathBuf>) -> Result<OsString> {
    path_from(programs.iter().any(|program| on_path(program).is_none()).then(install).transpose()?)
}

/// The usual `PATH`, with this folder first.
pub(crate) fn path_from(folder: Option<PathBuf>) -> Result<OsString> {
    let usual = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths(folder.into_iter().chain(std::env::split_paths(&usual)))?)
}

pub(crate) fn write(home: &Path, path: &OsStr, line: &str) -> Result<PathBuf> {
    let program = home.join("run");
    fs::write(
        &program,
        format!("#!/bin/sh\nPATH='{}' HERE=$(dirname \"$0\")\nexec {line} \"$@\"\n", path.display()),
    )?;
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755))?;
    Ok(program)
}

/// A script of `testing/testkit/node`, beside the packages that it imports.
pub(crate) fn node(name: &str, packages: &[&str], script: &str, path: &OsStr) -> Result<PathBuf> {
    let home = environment::home(name)?;
    environment::once(name, packages, |home| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"])
            .arg(home);
        run(npm.args(packages).env("PATH", path))
    })?;
    fs::copy(root().join("testing/testkit/node").join(script), home.join(script))?;
    write(&home, path, &format!(r#"node "$HERE/{script}""#))
}
