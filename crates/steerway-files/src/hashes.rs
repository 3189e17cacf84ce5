//! The content hashes of the last good state, by which replicas see which of their files differ.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use imbl::OrdMap;
use parking_lot::Mutex;

use crate::file::CachedFile;

/// A file's name and hash, followed by those of the certificates and keys that it names.
type Hashes = Arc<[(String, u64)]>;

/// Clones share the hashes.
#[derive(Debug, Clone, Default)]
pub(crate) struct ContentHashes(Arc<Mutex<OrdMap<PathBuf, Hashes>>>);

impl ContentHashes {
    /// Folders are left out of the names, since they may differ between replicas.
    pub(crate) fn by_file_name(&self) -> BTreeMap<String, u64> {
        let files = self.0.lock().clone();
        let distinct: BTreeSet<_> = files.values().flat_map(|hashes| hashes.iter()).collect();
        let mut by_name = BTreeMap::<_, u64>::new();
        for (name, hash) in distinct {
            *by_name.entry(name.clone()).or_default() ^= hash;
        }
        by_name
    }

    pub(crate) fn replace<'a>(&self, files: impl Iterator<Item = &'a CachedFile>) {
        let all = files.map(|file| (file.version.path.clone(), hashes(file))).collect();
        *self.0.lock() = all;
    }

    pub(crate) fn update(&self, file: &CachedFile) {
        self.0.lock().insert(file.version.path.clone(), hashes(file));
    }
}

fn hashes(file: &CachedFile) -> Hashes {
    let versions =
        std::iter::once(&file.version).chain(file.parsed.iter().flat_map(|parsed| &parsed.dependencies));
    versions
        .map(|version| {
            (version.path.file_name().unwrap_or_default().to_string_lossy().into(), version.content_hash)
        })
        .collect()
}
