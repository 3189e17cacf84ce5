//! The files source, on a copy of the case's files.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use steerway_files::{FileSet, LoadOutcome};
use steerway_model::Update;
use steerway_model::config::Rendering;
use steerway_model::source::EnabledSources;
use tempfile::TempDir;

use super::certificates;

pub(super) struct Files {
    folder: TempDir,
    written: BTreeMap<String, Vec<u8>>,
    set: FileSet,
    /// The diagnostics of the last load, with paths relative to the folder.
    pub(super) report: String,
}

impl Files {
    pub(super) fn new(sources: EnabledSources) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::os::unix::fs::symlink(certificates::folder(), folder.path().join("certificates"))?;
        let set = FileSet::new(vec![folder.path().into()], sources);
        Ok(Self { folder, written: BTreeMap::new(), set, report: String::new() })
    }

    /// Returns `None` if the files are not valid.
    pub(super) fn apply(&mut self, files: &BTreeMap<String, Vec<u8>>) -> Result<Option<Update>> {
        let folder = self.folder.path();
        let mut changed = Vec::new();
        for name in self.written.keys().filter(|name| !files.contains_key(*name)) {
            fs::remove_file(folder.join(name))?;
            changed.push(folder.join(name));
        }
        for (name, content) in files {
            if self.written.get(name) != Some(content) {
                fs::write(folder.join(name), content)?;
                changed.push(folder.join(name));
            }
        }
        self.written.clone_from(files);
        let only_change = if changed.len() == 1 { changed.pop() } else { None };
        let LoadOutcome { update, diagnostics } =
            match only_change.and_then(|path| self.set.read_single_file(path)) {
                Some(edit) => self.set.apply_single_file(edit),
                None => self.set.load(),
            };
        let folder = folder.to_string_lossy();
        self.report =
            diagnostics.render(Rendering::Log).replace(&format!("{folder}/"), "").replace(&*folder, ".");
        Ok(update)
    }
}
