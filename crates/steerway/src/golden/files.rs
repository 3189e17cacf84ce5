//! The files source, on a copy of the case's files.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;

use super::certificates;
use crate::source::Others;
use crate::source::files::{self, Edit, Reading};

pub(super) struct Files {
    folder: TempDir,
    written: BTreeMap<String, Vec<u8>>,
    read: Box<dyn FnMut(Option<PathBuf>) -> Reading>,
    /// Of the last reading, with paths relative to the folder.
    pub(super) report: String,
}

impl Files {
    pub(super) fn new(others: Others) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::os::unix::fs::symlink(certificates::folder(), folder.path().join("certificates"))?;
        let read = Box::new(files::reader(vec![folder.path().into()], others));
        Ok(Self { folder, written: BTreeMap::new(), read, report: String::new() })
    }

    /// `None` if the files are not valid.
    pub(super) fn apply(&mut self, files: &BTreeMap<String, Vec<u8>>) -> Result<Option<Edit>> {
        let (folder, mut changed) = (self.folder.path(), Vec::new());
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
        let Reading { edit, report } = (self.read)(only_change);
        let folder = folder.to_string_lossy();
        self.report = report.to_string().replace(&format!("{folder}/"), "").replace(&*folder, ".");
        Ok(edit)
    }
}
