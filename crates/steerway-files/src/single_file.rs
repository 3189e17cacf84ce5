//! The fast path for an edit that cannot affect any other file. It skips the merge of all files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use steerway_model::config::FileText;
use steerway_model::{Name, Origin, ServicePatch, Update};

use crate::disk::FileVersion;
use crate::edited_lines::{LARGE_BYTES, edited_services};
use crate::file::ParsedFile;
use crate::file_set::{FileSet, LoadOutcome};

/// A file that has been read again and found to stand alone, but not yet applied.
#[derive(Debug)]
pub struct SingleFileEdit {
    version: FileVersion,
    /// The services that the parsed text had before.
    replaced: Vec<Name>,
    parsed: ParsedFile,
    /// The file's content, if only its edited services were parsed. The next check of all files parses the rest, whose
    /// line numbers may have moved.
    whole: Option<String>,
}

impl FileSet {
    /// `None` if the edit needs a look at all files.
    pub fn read_single_file(&self, path: PathBuf) -> Option<SingleFileEdit> {
        let warnings = self.warnings.as_ref()?;
        let file = self.files.get(&path)?;
        let old = file.parsed.as_ref().ok()?;
        let old_content = file.edited.as_ref().unwrap_or(&old.text.content);
        let is_large = old_content.len() >= LARGE_BYTES;
        let may_stand_alone =
            has_only_clean_services(old) && file.edited.is_none() && !warnings.concerns(&path);
        if !is_large && !may_stand_alone {
            return None;
        }
        let (version, content) = FileVersion::read(path);
        let content = content.ok()?;
        let parse = |content| ParsedFile::new(FileText { path: old.text.path.clone(), content });
        let names =
            |file: &ParsedFile| file.definitions.services.iter().map(|own| own.name.clone()).collect();
        if is_large
            && let Some([before, after]) = edited_services(old_content, &content).map(|both| both.map(parse))
            && self.is_in_last_good(&before)
            && self.stands_alone(&before, &after)
        {
            return Some(SingleFileEdit {
                version,
                replaced: names(&before),
                parsed: after,
                whole: Some(content),
            });
        }
        let new = may_stand_alone.then(|| parse(content)).filter(|new| self.stands_alone(old, new))?;
        Some(SingleFileEdit { version, replaced: names(old), parsed: new, whole: None })
    }

    /// Whether these lines meant the same in their file as they do alone.
    fn is_in_last_good(&self, lines: &ParsedFile) -> bool {
        lines.definitions.services.iter().all(|service| {
            self.last_good.services.get(&service.name).is_some_and(|known| {
                *known == service.value.patch
                    && matches!(&known.origin, Origin::File { path, .. } if *path == lines.text.path)
            })
        })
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

    pub fn apply_single_file(&mut self, edit: SingleFileEdit) -> LoadOutcome {
        let SingleFileEdit { version, replaced, parsed, whole } = edit;
        let mut services: BTreeMap<_, _> = replaced.into_iter().map(|name| (name, None)).collect();
        let new = parsed.definitions.services.iter();
        services.extend(new.map(|service| (service.name.clone(), Some(service.value.patch.clone()))));
        for (name, patch) in &services {
            match patch {
                Some(patch) => self.last_good.services.insert(name.clone(), patch.clone()),
                None => self.last_good.services.remove(name),
            };
        }
        if let Some(file) = self.files.get_mut(&version.path) {
            if whole.is_none() {
                file.parsed = Ok(parsed);
            }
            (file.version, file.edited) = (version, whole);
            self.hashes.update(file);
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    const LINES: [&str; 22] = [
        "  a:",
        "  b: {}",
        "  c:",
        "  \"d\":",
        "    endpoints:",
        "    - 127.0.0.1:1",
        "    - 127.0.0.1:2 # é",
        "    endpoints: [127.0.0.1:3]",
        "    endpoints: [",
        "    ]",
        "    protocol: tcp",
        "    max_requests: &n 5",
        "    max_requests: *n",
        "    zone: |",
        "    zone: \"open",
        "# comment",
        "",
        "---",
        "services:",
        "proxies: {}",
        " e: {}",
        "   \r  f: {}",
    ];

    /// Whatever the fast path takes must be valid as a whole, and mean the same.
    #[test]
    fn an_edit_of_a_large_file_means_the_same_whether_its_lines_or_all_are_parsed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main.yaml");
        let write = |lines: &[&str], end: &str| {
            let text = format!("#{}\n{}{end}", "-".repeat(LARGE_BYTES), lines.join(end));
            std::fs::write(&path, text).unwrap();
        };
        let load = || {
            let mut files = FileSet::new(vec![path.clone()], Default::default());
            files.load().update.map(|_| files)
        };
        let mut taken = 0;
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let end = if random.bool() { "\n" } else { "\r\n" };
            let mut lines = vec![
                "services:",
                "  first: {}",
                "  web:",
                "    endpoints:",
                "    - 127.0.0.1:9",
                "  last: {}",
            ];
            lines.extend(["proxies:", "  edge: {listeners: [{address: 127.0.0.1:80, routes: [{to: web}]}]}"]);
            write(&lines, end);
            let mut files = load().unwrap();
            for _ in 0..30 {
                let mut edited = lines.clone();
                let at = random.usize(..lines.len());
                let added: Vec<_> =
                    (0..random.usize(..3)).map(|_| LINES[random.usize(..LINES.len())]).collect();
                edited.splice(at..at + random.usize(..2), added);
                write(&edited, end);
                match (files.read_single_file(path.clone()), load()) {
                    (Some(edit), whole) => {
                        files.apply_single_file(edit);
                        let whole = whole.unwrap_or_else(|| panic!("seed {seed}: {edited:#?} is not valid"));
                        assert_eq!(files.last_good.services, whole.last_good.services, "{edited:#?}");
                        taken += usize::from(edited != lines);
                    }
                    (None, Some(whole)) => files = whole,
                    (None, None) => continue,
                }
                lines = edited;
            }
            write(&lines, end);
            assert!(files.load().update.is_some() && files.files[&path].edited.is_none());
        }
        assert!(taken > 30, "the fast path took {taken} edits");
    }
}
