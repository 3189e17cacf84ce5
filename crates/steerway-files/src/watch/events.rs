//! File system events for the configuration files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind};
use notify::{EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::{Condvar, Mutex};

use super::symlinks::resolve;
use crate::disk::is_config_name;
use crate::file_set::FileSet;

/// Events this close together are one change, unless they go on for longer than `MAX_DEBOUNCE`.
const DEBOUNCE: Duration = Duration::from_millis(20);
const MAX_DEBOUNCE: Duration = Duration::from_millis(100);
/// When a writer that keeps its file open is logged, and how much longer it is then waited for.
const OPEN_WRITER: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(58)];

pub(super) struct FileEvents {
    watcher: Option<RecommendedWatcher>,
    /// The folders, each with whether its watch works.
    watched: HashMap<PathBuf, bool>,
    /// The configuration files, by where each really is.
    configured: HashMap<PathBuf, PathBuf>,
    shared: Arc<(Mutex<EventState>, Condvar)>,
}

#[derive(Default)]
struct EventState {
    /// The files, links and folders that matter.
    paths: HashSet<PathBuf>,
    /// The folders in which new files matter.
    folders: HashSet<PathBuf>,
    /// The files written to and not yet closed, and since when.
    writers: HashMap<PathBuf, Instant>,
    /// The last event since the files were read.
    last_event: Option<Instant>,
    first_write: Option<Instant>,
    relinked: bool,
    /// The path of the events. `Some(None)` if there is more than one.
    only_path: Option<Option<PathBuf>>,
}

impl EventState {
    fn reset(&mut self) {
        self.last_event = None;
        self.first_write = None;
        self.only_path = None;
    }

    /// Returns whether the event matters.
    fn record(&mut self, event: notify::Event) -> bool {
        let now = Instant::now();
        let in_folder = |path: &Path| {
            is_config_name(path) && path.parent().is_some_and(|folder| self.folders.contains(folder))
        };
        let mut matters = event.need_rescan();
        if matters {
            self.only_path = Some(None);
        }
        for path in event.paths.into_iter().filter(|path| self.paths.contains(path) || in_folder(path)) {
            matters = true;
            self.only_path.get_or_insert_with(|| Some(path.clone())).take_if(|known| *known != path);
            match event.kind {
                // Only Linux says when a writer closes.
                EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => {
                    self.first_write.get_or_insert(now);
                    self.writers.entry(path).or_insert(now);
                }
                EventKind::Modify(ModifyKind::Metadata(_)) | EventKind::Create(CreateKind::File) => {
                    self.relinked = true
                }
                kind => {
                    self.relinked |= kind != EventKind::Access(AccessKind::Close(AccessMode::Write));
                    self.writers.remove(&path);
                }
            }
        }
        if matters {
            self.last_event = Some(now);
        }
        matters
    }
}

impl FileEvents {
    pub(super) fn new() -> Self {
        let shared = Arc::new((Mutex::new(EventState::default()), Condvar::new()));
        let for_events = shared.clone();
        let on_event = move |event: notify::Result<notify::Event>| match event {
            Ok(event) => {
                if for_events.0.lock().record(event) {
                    for_events.1.notify_all();
                }
            }
            Err(error) => tracing::warn!(%error, "a change of the files may be noticed up to a second late"),
        };
        let config =
            notify::Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let watcher = RecommendedWatcher::new(on_event, config)
            .inspect_err(|error| tracing::warn!(%error, "cannot watch files, so they are polled; raise fs.inotify.max_user_instances"))
            .ok();
        Self { watcher, watched: HashMap::new(), configured: HashMap::new(), shared }
    }

    pub(super) fn has_events(&self) -> bool {
        self.watcher.is_some() && self.watched.values().all(|&works| works)
    }

    /// Watches the folders that hold these files and the links that lead to them.
    pub(super) fn follow(&mut self, files: &FileSet) {
        let mut paths = HashSet::new();
        self.configured.clear();
        let folders: HashSet<_> =
            files.paths.iter().filter(|path| path.is_dir()).map(|path| resolve(path, &mut paths)).collect();
        for source in files.watched_paths() {
            let end = resolve(source, &mut paths);
            if files.files.contains_key(source) {
                self.configured.insert(end.clone(), source.into());
            }
            paths.insert(end);
        }
        let wanted: HashSet<_> = paths
            .iter()
            .filter_map(|path| path.parent())
            .map(Path::to_owned)
            .chain(folders.clone())
            .collect();
        let mut state = self.shared.0.lock();
        state.paths = paths;
        state.folders = folders;
        drop(state);

        let Some(watcher) = &mut self.watcher else { return };
        for (folder, _) in self.watched.extract_if(|folder, _| !wanted.contains(folder)) {
            if let Err(error) = watcher.unwatch(&folder) {
                tracing::debug!(?folder, %error, "a folder that is no longer needed was not watched");
            }
        }
        // Folders that are watched already are watched again: a folder may have been replaced under its name.
        for folder in wanted {
            let outcome = watcher.watch(&folder, RecursiveMode::NonRecursive);
            let worked = self.watched.insert(folder.clone(), outcome.is_ok()).unwrap_or(true);
            if let Err(error) = outcome
                && worked
                && folder.exists()
            {
                tracing::warn!(?folder, %error, "cannot watch this folder, so it is polled");
            }
        }
    }

    /// Returns after `limit`, or once a burst of events has ended.
    pub(super) fn wait(&self, limit: Duration) {
        let (state, changed) = &*self.shared;
        let mut state = state.lock();
        changed.wait_while_for(&mut state, |state| state.last_event.is_none(), limit);
        let latest = Instant::now() + MAX_DEBOUNCE;
        while let Some(until) =
            state.last_event.map(|last| latest.min(last + DEBOUNCE)).filter(|&until| Instant::now() < until)
        {
            changed.wait_until(&mut state, until);
        }
    }

    /// Waits until no file is being written, and resets the events. Returns whether links may have moved.
    pub(super) fn wait_for_writers(&self) -> bool {
        let (state, changed) = &*self.shared;
        let mut state = state.lock();
        for (limit, what) in
            OPEN_WRITER.into_iter().zip(["changes wait until it is closed", "it is read as it is"])
        {
            changed.wait_while_for(&mut state, |state| !state.writers.is_empty(), limit);
            for (file, since) in &state.writers {
                tracing::warn!(?file, open_for = ?since.elapsed(), "a file is still open for writing: {what}");
            }
        }
        state.writers.clear();
        state.reset();
        std::mem::take(&mut state.relinked)
    }

    /// If all that has happened is that one configuration file was written or replaced, resets the events and returns it.
    pub(super) fn take_single_file_edit(&self) -> Option<PathBuf> {
        let mut state = self.shared.0.lock();
        let path = state.only_path.as_ref()?.as_ref()?;
        let file = self.configured.get(path)?;
        if !state.writers.is_empty() || !path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            return None;
        }
        state.reset();
        Some(file.clone())
    }

    pub(super) fn was_written_before(&self, moment: Instant) -> bool {
        self.shared.0.lock().first_write.is_some_and(|written| written <= moment)
    }
}
