//! The fast path for an edit that cannot affect any other file. It skips the merge of all files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use steerway_model::{Name, ServicePatch, Update};

use crate::disk::FileVersion;
use crate::file::{CachedFile, ParsedFile};
use crate::file_set::{FileSet, LoadOutcome};

/// A file that has been read again and found to stand alone, but not yet applied.
#[derive(Debug)]
pub struct SingleFileEdit(CachedFile);

impl FileSet {
    /// `None` if the edit needs a look at all files.
    pub fn read_single_file(&self, path: PathBuf) -> Option<SingleFileEdit> {
        if self.warnings.as_ref()?.concerns(&path) {
            return None;
        }
        let old = self.files.get(&path)?.parsed.as_ref().ok()?;
        let (version, content) = FileVersion::read(path);
        let new = CachedFile::new(version, content);
        self.stands_alone(old, new.parsed.as_ref().ok()?).then_some(SingleFileEdit(new))
    }

    fn stands_alone(&self, old: &ParsedFile, new: &ParsedFile) -> bool {
        let references = |file: &ParsedFile| {
            file.references
                .iter()
                .map(|reference| (reference.service.clone(), reference.section))
                .collect::<Vec<_>>()
        };
        if !has_only_clean_services(old)
            || !has_only_clean_services(new)
            || references(old) != references(new)
        {
            return false;
        }
        let services = &new.definitions.services;
        let mut before: HashMap<_, _> =
            old.definitions.services.iter().map(|service| (&service.name, &service.value.patch)).collect();
        let is_referenced = |name: &Name| self.last_good.referenced.contains(name);
        let affects_no_other = services.iter().all(|service| {
            let name = &service.name;
            let patch = &service.value.patch;
            let fits = match before.remove(name) {
                Some(earlier) => !is_referenced(name) || is_same_to_others(earlier, patch),
                None => !is_referenced(name) && !self.last_good.services.contains_key(name),
            };
            fits && !(patch.has_endpoints() && self.sources.owner_of(name).is_some())
        });
        let distinct: HashSet<_> = services.iter().map(|service| &service.name).collect();
        affects_no_other && distinct.len() == services.len() && !before.into_keys().any(is_referenced)
    }

    pub fn apply_single_file(&mut self, SingleFileEdit(file): SingleFileEdit) -> LoadOutcome {
        let old = self.files.get(&file.version.path).into_iter().flat_map(|old| &old.parsed);
        let mut services: BTreeMap<_, _> = old
            .flat_map(|old| &old.definitions.services)
            .map(|service| (service.name.clone(), None))
            .collect();
        let new = file.parsed.iter().flat_map(|new| &new.definitions.services);
        services.extend(new.map(|service| (service.name.clone(), Some(service.value.patch.clone()))));
        for (name, patch) in &services {
            match patch {
                Some(patch) => self.last_good.services.insert(name.clone(), patch.clone()),
                None => self.last_good.services.remove(name),
            };
        }
        self.hashes.update(&file);
        self.files.insert(file.version.path.clone(), file);
        let update = Update { services: services.into_iter().collect(), ..Update::default() };
        LoadOutcome { update: Some(update), diagnostics: self.warnings.clone().unwrap_or_default() }
    }
}

/// Compares all that the checks of other definitions depend on.
fn is_same_to_others(old: &ServicePatch, new: &ServicePatch) -> bool {
    old.protocol == new.protocol && old.failover == new.failover
}

fn has_only_clean_services(file: &ParsedFile) -> bool {
    let definitions = &file.definitions;
    file.diagnostics.is_empty()
        && !file.is_empty
        && file.dependencies.is_empty()
        && definitions.proxies.is_empty()
        && definitions.resources.is_empty()
        && definitions.services.iter().all(|service| service.value.grpc_warnings.is_empty())
}
