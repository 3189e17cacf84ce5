//! The admin page's linters, and the browser that tests it.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::environment;
use crate::shell::{on_path, root, run};

const LINTERS: &[&str] = &["biome=2.4.10", "typescript=5.9.3", "nodejs=22.22.3"];

pub(crate) fn linters() -> Result<PathBuf> {
    environment::conda("page-linters", LINTERS)
}

pub(crate) fn lint() -> Result<()> {
    let bin = linters()?;
    let page = root().join("crates/steerway/src/admin/page");
    for folder in [&page, &root().join("testing/testkit/node")] {
        run(Command::new(bin.join("biome")).args(["ci", "--error-on-warnings"]).current_dir(folder))?;
    }
    // `bin/tsc` works only in an activated environment.
    let tsc = bin.join("../lib/node_modules/typescript/bin/tsc");
    run(Command::new(bin.join("node"))
        .arg(tsc)
        .args(["--checkJs", "--strict", "--noEmit"])
        .current_dir(&page))
}

/// The Chromium on the path, or else Debian's.
pub(crate) fn chromium() -> Result<PathBuf> {
    let find = || ["chromium", "chromium-browser"].into_iter().find_map(on_path);
    if let Some(found) = find() {
        return Ok(found);
    }
    eprintln!("Installing chromium");
    let apt = |args: &[&str]| {
        let options = ["-qq", "-o", "DPkg::Lock::Timeout=120"];
        // Standard output is for what `cargo xtask peers` prints.
        let mut command = Command::new("apt-get");
        run(command
            .args(options)
            .args(args)
            .env("DEBIAN_FRONTEND", "noninteractive")
            .stdout(std::io::stderr()))
    };
    apt(&["update"])
        .and_then(|()| apt(&["install", "--no-install-recommends", "chromium"]))
        .and_then(|()| find().context("the package put no `chromium` on the path"))
        .context(
            "the page's tests need Chromium, and apt-get could not install it. \
             Put `chromium` on the path, or set STEERWAY_TEST_CHROMIUM to your own",
        )
}
