//! The licences of the crates that the program is built from.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::shell::{cargo, metadata, output};

pub(crate) fn gather() -> Result<String> {
    let tree =
        output(cargo().args(["tree", "--locked", "--package=steerway", "--edges=normal", "--prefix=none"]))?;
    let used: BTreeSet<_> =
        tree.lines().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect();
    let metadata = metadata(&[])?;
    let mut notices = String::new();
    for package in metadata["packages"].as_array().context("cargo listed no packages")? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !used.contains(&name) {
            continue;
        }
        writeln!(notices, "==== {name}, under {}; its source: {}\n", field("license"), field("repository"))?;
        append_texts(
            Path::new(field("manifest_path")).parent().context("a manifest has no folder")?,
            &mut notices,
        )?;
    }
    Ok(notices)
}

/// Appends the licence files of a folder and its subfolders, where a crate keeps the C that it builds.
fn append_texts(folder: &Path, notices: &mut String) -> Result<()> {
    let paths: BTreeSet<_> = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        if path.is_dir() {
            append_texts(&path, notices)?;
        } else if ["LICENSE", "LICENCE", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) {
            writeln!(notices, "{}", String::from_utf8_lossy(&fs::read(path)?))?;
        }
    }
    Ok(())
}
