//! Where the inputs and the snapshots are on disk.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(super) const SNAPSHOT_FILES: [&str; 4] = ["xds.yaml", "status.yaml", "diagnostics.txt", "ir.txt"];

pub(super) fn root() -> PathBuf {
    env!("CARGO_MANIFEST_DIR").into()
}

pub(super) fn entries(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}
