//! Lists and reads files, and detects whether they have changed since.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// A file written this shortly before it was read may be written again under the same timestamp.
const TIMESTAMP_GRANULARITY: Duration = Duration::from_secs(2);

/// The state of a file when it was read, or when reading it failed.
#[derive(Debug)]
pub(crate) struct FileVersion {
    pub(crate) path: PathBuf,
    stat: Option<FileStat>,
    /// The file could change again without a new stat, so the content must be compared.
    is_racy: bool,
    pub(crate) content_hash: u64,
}

#[derive(Debug, PartialEq)]
struct FileStat {
    identity: (u64, u64),
    length: u64,
    changed: (i64, i64),
    modified: Option<SystemTime>,
}

impl FileStat {
    fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self {
            identity: (file.dev(), file.ino()),
            length: file.len(),
            changed: (file.ctime(), file.ctime_nsec()),
            modified: file.modified().ok(),
        })
    }

    fn is_recent(&self) -> bool {
        let changed =
            SystemTime::UNIX_EPOCH + Duration::from_secs(self.changed.0.try_into().unwrap_or_default());
        !changed.elapsed().is_ok_and(|age| age > TIMESTAMP_GRANULARITY)
    }
}

impl FileVersion {
    pub(crate) fn read(path: PathBuf) -> (Self, io::Result<String>) {
        let stat = FileStat::of(&path);
        let recent = stat.as_ref().is_some_and(FileStat::is_recent);
        let content = read_text(&path);
        let mut hasher = DefaultHasher::new();
        content.as_ref().map_err(io::Error::kind).hash(&mut hasher);
        (Self { path, stat, is_racy: recent || content.is_err(), content_hash: hasher.finish() }, content)
    }

    pub(crate) fn is_current(&mut self) -> bool {
        if !self.is_racy && FileStat::of(&self.path) == self.stat {
            return true;
        }
        let (now, _) = Self::read(self.path.clone());
        let same = now.content_hash == self.content_hash;
        if same {
            *self = now;
        }
        same
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    // Opening a pipe would wait for a writer without bound.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "it is over the limit of {} MiB for one file",
            MAX_FILE_BYTES >> 20
        )));
    }
    match encoding_rs::UTF_8.decode(&fs::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 text")),
    }
}

/// Whether a folder's entry of this name is part of the configuration.
pub(crate) fn is_config_name(path: &Path) -> bool {
    let hidden = path.file_name().is_none_or(|name| name.as_encoded_bytes().starts_with(b"."));
    !hidden
        && path.extension().is_some_and(|ending| {
            ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
        })
}

/// The files that these paths stand for, each once, and the folders that could not be listed.
pub(crate) fn list(paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<(PathBuf, io::Error)>) {
    let mut files = Vec::new();
    let mut failures = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        match fs::read_dir(path)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>())
        {
            Ok(mut entries) => {
                entries.sort_unstable();
                files.extend(entries.into_iter().filter(|entry| is_config_name(entry) && !entry.is_dir()));
            }
            Err(error) => failures.push((path.clone(), error)),
        }
    }
    let mut known = HashSet::new();
    files.retain(|file| FileStat::of(file).is_none_or(|stat| known.insert(stat.identity)));
    (files, failures)
}
