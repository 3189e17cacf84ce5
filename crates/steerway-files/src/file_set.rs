//! All configuration files, as they were last read. Only those that change are parsed again.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use steerway_model::Update;
use steerway_model::config::{Diagnostic, Diagnostics, FileSpan};
use steerway_model::source::EnabledSources;

use crate::disk::{self, FileVersion};
use crate::file::{CachedFile, ParsedFile};
use crate::hashes::ContentHashes;
use crate::merge::{self, MergedFiles};

/// The outcome of reading the files once.
#[derive(Debug)]
pub struct LoadOutcome {
    /// The patches since the last good state. `None` if there are errors.
    pub update: Option<Update>,
    pub diagnostics: Diagnostics,
}

#[derive(Debug)]
pub struct FileSet {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) sources: EnabledSources,
    pub(crate) files: BTreeMap<PathBuf, CachedFile>,
    /// The folders that could not be listed, each with the cause.
    unlisted: Vec<(PathBuf, String)>,
    pub(crate) last_good: MergedFiles,
    /// `None` while the files are not valid.
    pub(crate) warnings: Option<Diagnostics>,
    /// The files that had content in the last good state.
    in_use: HashSet<Arc<Path>>,
    pub(crate) hashes: ContentHashes,
}

impl FileSet {
    /// Routes may name the services that `sources` own.
    pub fn new(paths: Vec<PathBuf>, sources: EnabledSources) -> Self {
        Self {
            paths,
            sources,
            files: BTreeMap::new(),
            unlisted: Vec::new(),
            last_good: MergedFiles::default(),
            warnings: None,
            in_use: HashSet::new(),
            hashes: ContentHashes::default(),
        }
    }

    /// Reads and validates the files as they are now.
    pub fn load(&mut self) -> LoadOutcome {
        self.refresh();
        self.validate()
    }

    /// If anything has changed, returns when the last configuration file was read.
    pub(crate) fn refresh(&mut self) -> Option<Instant> {
        let (listed, failures) = disk::list(&self.paths);
        let unlisted: Vec<_> = failures.into_iter().map(|(path, error)| (path, error.to_string())).collect();
        let mut earlier = std::mem::take(&mut self.files);
        let mut changed = Vec::new();
        for path in listed {
            match earlier.remove(&path).and_then(|mut file| file.is_current().then_some(file)) {
                Some(file) => drop(self.files.insert(path, file)),
                None => changed.push(FileVersion::read(path)),
            }
        }
        let has_changed = !changed.is_empty() || !earlier.is_empty() || unlisted != self.unlisted;
        let read_at = has_changed.then(Instant::now);
        self.unlisted = unlisted;
        for (version, content) in changed {
            self.files.insert(version.path.clone(), CachedFile::new(version, content));
        }
        read_at
    }

    pub(crate) fn has_lost_a_file(&self) -> bool {
        self.in_use.iter().any(|path| self.files.get(&**path).is_none_or(|file| file.parsed.is_err()))
    }

    /// Every path whose change would matter.
    pub(crate) fn watched_paths(&self) -> impl Iterator<Item = &Path> {
        let dependencies = self.parsed().flat_map(|file| &file.dependencies).map(|version| &version.path);
        self.paths.iter().chain(self.files.keys()).chain(dependencies).map(PathBuf::as_path)
    }

    fn parsed(&self) -> impl Iterator<Item = &ParsedFile> {
        self.files.values().flat_map(|file| &file.parsed)
    }

    /// Checks the files against each other. If they are valid, they become the last good state.
    pub(crate) fn validate(&mut self) -> LoadOutcome {
        let mut diagnostics = self.missing_content();
        let has_all_files = diagnostics.is_empty();
        let files: Vec<_> = self.parsed().collect();
        diagnostics.extend(files.iter().flat_map(|file| file.diagnostics.clone()));
        let merged = merge::merge(&files, has_all_files, &self.sources, &mut diagnostics);

        let diagnostics = Diagnostics::new(diagnostics);
        if diagnostics.errors() > 0 {
            self.warnings = None;
            return LoadOutcome { update: None, diagnostics };
        }
        self.in_use = files.iter().filter(|file| !file.is_empty).map(|file| file.text.path.clone()).collect();
        self.warnings = Some(diagnostics.clone());
        let update = merged.update_since(&self.last_good);
        self.last_good = merged;
        self.hashes.replace(self.files.values());
        LoadOutcome { update: Some(update), diagnostics }
    }

    /// An error for each file that cannot be read or has been emptied, or one if there is no content at all.
    fn missing_content(&self) -> Vec<Diagnostic> {
        let error =
            |path: &Path, problem: &str, fix| Diagnostic::error(FileSpan::whole_file(path), problem, fix);
        let unread = self.files.iter().filter_map(|(path, file)| Some((path, file.parsed.as_ref().err()?)));
        let unlisted = self.unlisted.iter().map(|(path, cause)| (path, cause));
        let fix = "point to a readable folder, or to a regular file saved as UTF-8";
        let mut errors: Vec<_> = unread
            .chain(unlisted)
            .map(|(path, cause)| error(path, &format!("cannot read this: {cause}"), fix))
            .collect();

        let emptied = self.parsed().filter(|file| file.is_empty && self.in_use.contains(&file.text.path));
        let fix = "if it is meant to define nothing, write `services: {}` in it";
        errors.extend(emptied.map(|file| error(&file.text.path, "this file has been emptied", fix)));
        if errors.is_empty() && self.parsed().all(|file| file.is_empty) {
            let fix = "write a .yaml, .yml or .json file; to serve nothing, write `services: {}` in it";
            errors.extend(self.paths.iter().map(|path| error(path, "there is no configuration here", fix)));
        }
        errors
    }
}
