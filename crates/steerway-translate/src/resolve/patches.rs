//! The current patches of all sources, by the name that they apply to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use steerway_model::Name;
use steerway_model::source::SourceKind;

/// A patch, and the source that sent it.
#[derive(Debug)]
pub struct Sourced<T> {
    pub source: &'static SourceKind,
    pub patch: Arc<T>,
}

#[derive(Debug)]
pub(super) struct Patches<T> {
    by_name: HashMap<Name, Vec<Sourced<T>>>,
    /// The names that must be resolved again.
    pub(super) dirty: BTreeSet<Name>,
}

impl<T> Default for Patches<T> {
    fn default() -> Self {
        Self { by_name: HashMap::new(), dirty: BTreeSet::new() }
    }
}

impl<T> Patches<T> {
    /// In order of precedence: overrides first, and then by the source's name, whichever arrived first.
    pub(super) fn of(&self, name: &str) -> &[Sourced<T>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn override_of(&self, name: &str) -> Option<&T> {
        self.of(name).first().filter(|first| first.source.is_override).map(|first| &*first.patch)
    }

    /// The patch of the source that owns the name.
    pub(super) fn base_of(&self, name: &str) -> Option<&Sourced<T>> {
        self.of(name).iter().find(|sourced| !sourced.source.is_override)
    }

    pub(super) fn of_source(&self, source: &SourceKind) -> Vec<(Name, Option<Arc<T>>)> {
        let own = |(name, patches): (&Name, &Vec<Sourced<T>>)| {
            let own = patches.iter().find(|sourced| sourced.source.name == source.name)?;
            Some((name.clone(), Some(own.patch.clone())))
        };
        self.by_name.iter().filter_map(own).collect()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &Name> {
        self.by_name.keys()
    }

    /// Returns the patch that is replaced.
    pub(super) fn set(
        &mut self,
        source: &'static SourceKind,
        name: Name,
        patch: Option<Arc<T>>,
    ) -> Option<Arc<T>> {
        // Nearly every name has one patch.
        let patches = self.by_name.entry(name.clone()).or_insert_with(|| Vec::with_capacity(1));
        let old = patches.extract_if(.., |sourced| sourced.source.name == source.name).next();
        patches.extend(patch.map(|patch| Sourced { source, patch }));
        patches.sort_by_key(|sourced| (!sourced.source.is_override, sourced.source.name));
        if patches.is_empty() {
            self.by_name.remove(&name);
        }
        self.dirty.insert(name);
        old.map(|old| old.patch)
    }
}
