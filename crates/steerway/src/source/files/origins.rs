//! Where things are written. It stands beside the model, so that a line that moves changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use imbl::OrdMap;
use parking_lot::Mutex;
use steerway_xds::ResourceType;

use super::Entry;
use super::raw::RawResource;
use crate::model::Name;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Thing {
    Service(Name),
    Proxy(Name),
    /// By its name on the wire.
    Listener(Name),
    /// Of one proxy, or of all.
    Raw(Option<Name>, ResourceType, Name),
}

struct Outline {
    /// Of the file itself, and then of the certificates and keys that it names.
    hashes: Vec<(String, u64)>,
    lines: BTreeMap<Thing, u32>,
}

/// Of the last good state of the files. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Origins(Arc<Mutex<OrdMap<Arc<PathBuf>, Arc<Outline>>>>);

impl Origins {
    /// `FILE:LINE`.
    pub(crate) fn find(&self, thing: &Thing) -> Option<String> {
        let files = self.0.lock().clone();
        files
            .iter()
            .find_map(|(path, outline)| Some(format!("{}:{}", path.display(), outline.lines.get(thing)?)))
    }

    /// A hash of each file's content, by its name without the folder.
    pub(crate) fn hashes(&self) -> BTreeMap<String, u64> {
        let (files, mut hashes) = (self.0.lock().clone(), BTreeMap::<_, u64>::new());
        let distinct: BTreeSet<_> = files.values().flat_map(|outline| &outline.hashes).collect();
        distinct.into_iter().for_each(|(name, hash)| *hashes.entry(name.clone()).or_default() ^= hash);
        hashes
    }

    pub(super) fn replace(&self, entries: &BTreeMap<PathBuf, Entry>) {
        let old = self.0.lock().clone();
        let new = entries.iter().map(|(path, entry)| {
            let known = old.get(path).filter(|known| known.hashes == hashes(entry));
            (Arc::new(path.clone()), known.cloned().unwrap_or_else(|| outline(entry)))
        });
        let new = new.collect();
        *self.0.lock() = new;
    }

    pub(super) fn update(&self, entry: &Entry) {
        let outline = outline(entry);
        self.0.lock().insert(Arc::new(entry.seen.path.clone()), outline);
    }
}

fn hashes(entry: &Entry) -> Vec<(String, u64)> {
    let all = std::iter::once(&entry.seen).chain(entry.file.iter().flat_map(|file| &file.dependencies));
    all.map(|seen| (seen.path.file_name().unwrap_or_default().to_string_lossy().into(), seen.content_hash))
        .collect()
}

fn outline(entry: &Entry) -> Arc<Outline> {
    let raw = |proxy: Option<&Name>, RawResource { resource, span, .. }: &RawResource| {
        (Thing::Raw(proxy.cloned(), resource.resource_type().clone(), resource.name().into()), span.line)
    };
    let mut lines = BTreeMap::new();
    for definitions in entry.file.iter().map(|file| &file.definitions) {
        lines
            .extend(definitions.services.iter().map(|one| (Thing::Service(one.name.clone()), one.span.line)));
        lines.extend(definitions.resources.iter().map(|resource| raw(None, resource)));
        for proxy in &definitions.proxies {
            lines.insert(Thing::Proxy(proxy.name.clone()), proxy.span.line);
            lines.extend(proxy.value.resources.iter().map(|resource| raw(Some(&proxy.name), resource)));
            let listeners = proxy.value.proxy.listeners.iter().zip(&proxy.value.bindings);
            lines.extend(
                listeners.map(|(one, (_, span))| (Thing::Listener(one.name(&proxy.name).into()), span.line)),
            );
        }
    }
    Arc::new(Outline { hashes: hashes(entry), lines })
}
