//! Configuration from files and folders. `docs/files.md` describes the format.

mod config;
mod cors;
mod disk;
mod document;
mod fault;
mod filter;
mod keys;
mod matching;
mod merge;
mod origins;
mod proxy;
mod raw;
mod reader;
mod route;
mod server_names;
mod service;
mod shortcut;
mod tls;
mod url_parts;
mod watch;
mod yaml;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use futures_util::future::BoxFuture;
use tokio::sync::mpsc;

use self::config::Config;
pub(crate) use self::config::{Edit, ServiceEntry};
use self::disk::Seen;
use self::document::File;
pub(crate) use self::fault::Report;
use self::fault::{Fault, Place, Text};
pub(crate) use self::keys::schema;
pub(crate) use self::origins::{Origins, Thing};
pub(crate) use self::watch::watch;
use super::Others;

/// The outcome of reading the files once.
pub(crate) struct Reading {
    /// Since the last good state. There if the report has no errors.
    pub(crate) edit: Option<Edit>,
    pub(crate) report: Report,
}

/// Reads the files once, as `check` does.
pub(crate) fn read(paths: Vec<PathBuf>, others: Others) -> Reading {
    let mut files = Files::new(paths, others, Origins::default());
    files.refresh();
    files.reading()
}

/// Reads the files at each call, as `watch` does. The argument names the file if only one was edited.
#[cfg(test)]
pub(crate) fn reader(paths: Vec<PathBuf>, others: Others) -> impl FnMut(Option<PathBuf>) -> Reading {
    let mut files = Files::new(paths, others, Origins::default());
    move |edited| match edited.and_then(|path| files.reread(path)) {
        Some(reread) => files.take(reread),
        None => {
            files.refresh();
            files.reading()
        }
    }
}

/// Reads the files each time that `changed` ends, with no thread and no clock.
pub(crate) fn read_when(
    changed: impl Fn() -> BoxFuture<'static, ()> + Send + 'static,
    paths: Vec<PathBuf>,
    others: Others,
    origins: Origins,
) -> mpsc::Receiver<Reading> {
    let ((sender, readings), mut files) = (mpsc::channel(1), Files::new(paths, others, origins));
    tokio::spawn(async move {
        loop {
            tokio::select! {
                () = changed() => {}
                () = sender.closed() => return,
            }
            if files.refresh().is_some() && sender.send(files.reading()).await.is_err() {
                return;
            }
        }
    });
    readings
}

/// The files as they were last seen. Only those that changed are parsed again.
struct Files {
    paths: Vec<PathBuf>,
    others: Others,
    last_good: Config,
    origins: Origins,
    /// While the files are valid.
    last_report: Option<Report>,
    entries: BTreeMap<PathBuf, Entry>,
    unlisted: Vec<(PathBuf, String)>,
    /// The files that had content in the last good state.
    in_use: HashSet<PathBuf>,
}

struct Entry {
    seen: Seen,
    file: Result<File, String>,
}

impl Entry {
    fn is_current(&mut self) -> bool {
        self.seen.is_current()
            && self.file.iter_mut().flat_map(|file| &mut file.dependencies).all(Seen::is_current)
    }
}

impl Files {
    fn new(paths: Vec<PathBuf>, others: Others, origins: Origins) -> Self {
        Self {
            origins,
            paths,
            others,
            last_good: Config::default(),
            last_report: None,
            entries: BTreeMap::new(),
            unlisted: Vec::new(),
            in_use: HashSet::new(),
        }
    }

    /// If anything has changed, returns when the last configuration file was read.
    fn refresh(&mut self) -> Option<Instant> {
        let (listed, failures) = disk::list(&self.paths);
        let unlisted: Vec<_> = failures.into_iter().map(|(path, error)| (path, error.to_string())).collect();
        let mut earlier = std::mem::take(&mut self.entries);
        let mut changed = Vec::new();
        for path in listed {
            match earlier.remove(&path).and_then(|mut entry| entry.is_current().then_some(entry)) {
                Some(entry) => drop(self.entries.insert(path, entry)),
                None => changed.push(Seen::read(path)),
            }
        }
        let read_at =
            (!changed.is_empty() || !earlier.is_empty() || unlisted != self.unlisted).then(Instant::now);
        self.unlisted = unlisted;
        for (seen, content) in changed {
            let file = content.map(|content| File::read(Text { path: seen.path.clone(), content }));
            self.entries
                .insert(seen.path.clone(), Entry { seen, file: file.map_err(|error| error.to_string()) });
        }
        read_at
    }

    fn has_lost_a_file(&self) -> bool {
        self.in_use.iter().any(|path| self.entries.get(path).is_none_or(|entry| entry.file.is_err()))
    }

    /// Every path whose change would matter.
    fn sources(&self) -> impl Iterator<Item = &Path> {
        let dependencies =
            self.entries.values().flat_map(|entry| &entry.file).flat_map(|file| &file.dependencies);
        self.paths
            .iter()
            .chain(self.entries.keys())
            .chain(dependencies.map(|seen| &seen.path))
            .map(PathBuf::as_path)
    }

    fn reading(&mut self) -> Reading {
        let fault = |path: &PathBuf, problem: String, mend| {
            Fault::error(Place::whole_file(path.clone()), problem, mend)
        };
        let unread = self.entries.iter().filter_map(|(path, entry)| Some((path, entry.file.as_ref().err()?)));
        let mut faults: Vec<_> = (unread.chain(self.unlisted.iter().map(|(path, cause)| (path, cause))))
            .map(|(path, cause)| {
                fault(
                    path,
                    format!("cannot read this: {cause}"),
                    "point to a readable folder, or to a regular file saved as UTF-8",
                )
            })
            .collect();

        let files: Vec<_> = self.entries.values().flat_map(|entry| &entry.file).collect();
        let mend = "if it is meant to define nothing, write `services: {}` in it";
        let emptied = files.iter().filter(|file| file.is_empty && self.in_use.contains(&file.text.path));
        faults.extend(emptied.map(|file| fault(&file.text.path, "this file has been emptied".into(), mend)));
        if faults.is_empty() && files.iter().all(|file| file.is_empty) {
            let mend = "write a .yaml, .yml or .json file; to serve nothing, write `services: {}` in it";
            faults.extend(
                self.paths.iter().map(|path| fault(path, "there is no configuration here".into(), mend)),
            );
        }
        let all_known = faults.is_empty();
        faults.extend(files.iter().flat_map(|file| file.faults.clone()));
        let config = merge::merge(&files, all_known, self.others, &mut faults);

        let report = Report::new(faults);
        self.last_report = (report.errors() == 0).then(|| report.clone());
        if self.last_report.is_none() {
            return Reading { edit: None, report };
        }
        self.in_use = files.iter().filter(|file| !file.is_empty).map(|file| file.text.path.clone()).collect();
        let edit = config.edit_since(&self.last_good);
        self.last_good = config;
        self.origins.replace(&self.entries);
        Reading { edit: Some(edit), report }
    }
}
