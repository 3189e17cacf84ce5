//! An edit that cannot affect any other file is taken without merging them all again.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::config::{Edit, ServiceEntry};
use super::disk::Seen;
use super::document::File;
use super::fault::Text;
use super::{Entry, Files, Reading};
use crate::model::Name;

/// A file as it is now, not yet taken.
pub(super) struct Reread(Seen, File);

/// All that other definitions depend on.
fn traits(entry: &ServiceEntry) -> impl PartialEq {
    (entry.service.settings.protocol, entry.given.protocol, &entry.failover)
}

fn holds_only_sound_services(file: &File) -> bool {
    let definitions = &file.definitions;
    file.faults.is_empty()
        && !file.is_empty
        && file.dependencies.is_empty()
        && definitions.proxies.is_empty()
        && definitions.resources.is_empty()
        && definitions.services.iter().all(|service| service.value.grpc_gaps.is_empty())
}

impl Files {
    /// `None` if the edit needs a look at all files.
    pub(super) fn reread(&self, path: PathBuf) -> Option<Reread> {
        self.last_report.as_ref().filter(|report| !report.concerns(&path))?;
        let old = self.entries.get(&path)?.file.as_ref().ok()?;
        let (seen, content) = Seen::read(path.clone());
        let new = File::read(Text { path, content: content.ok()? });
        let mentions = |file: &File| {
            file.mentions.iter().map(|mention| (mention.service.clone(), mention.caller)).collect::<Vec<_>>()
        };
        if !holds_only_sound_services(old)
            || !holds_only_sound_services(&new)
            || mentions(old) != mentions(&new)
        {
            return None;
        }
        let mut before: HashMap<_, _> =
            old.definitions.services.iter().map(|service| (&service.name, &service.value.entry)).collect();
        let is_referred_to = |name: &Name| self.last_good.referred_to.contains(name);
        let stands_alone = new.definitions.services.iter().all(|service| {
            let (name, entry) = (&service.name, &service.value.entry);
            let fits = match before.remove(name) {
                Some(earlier) => !is_referred_to(name) || traits(earlier) == traits(entry),
                None => !is_referred_to(name) && !self.last_good.services.contains_key(name),
            };
            fits && !(entry.given.endpoints && self.others.owner_of(name).is_some())
        });
        let distinct: HashSet<_> = new.definitions.services.iter().map(|service| &service.name).collect();
        let is_safe = stands_alone
            && distinct.len() == new.definitions.services.len()
            && !before.into_keys().any(is_referred_to);
        is_safe.then_some(Reread(seen, new))
    }

    pub(super) fn take(&mut self, Reread(seen, file): Reread) -> Reading {
        let (mut edit, known) = (Edit::default(), &mut self.last_good.services);
        let old = self
            .entries
            .get(&seen.path)
            .into_iter()
            .flat_map(|entry| &entry.file)
            .flat_map(|old| &old.definitions.services);
        edit.services.extend(old.map(|service| (service.name.clone(), None)));
        edit.services.extend(
            file.definitions
                .services
                .iter()
                .map(|service| (service.name.clone(), Some(service.value.entry.clone()))),
        );
        edit.services.retain(|name, entry| match entry {
            Some(entry) => known.insert(name.clone(), entry.clone()).as_ref() != Some(entry),
            None => known.remove(name).is_some(),
        });
        let entry = Entry { seen, file: Ok(file) };
        self.origins.update(&entry);
        self.entries.insert(entry.seen.path.clone(), entry);
        Reading { edit: Some(edit), report: self.last_report.clone().unwrap_or_default() }
    }
}
