//! Runs the controller over objects from files, with no cluster. `docs/kubernetes.md` describes it.
//!
//! The objects are validated and defaulted as the API server would, and the reflectors list them from memory. The
//! verdicts are the status and the Events that the leader would write.

mod applied;
mod assumptions;
mod contour_position;
mod documents;
mod error;
mod excerpts;
mod field_position;
mod input;
mod objects;
mod schema;
mod tree;
mod unhandled;
mod verdict;
mod written;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use steerway_model::config::{Diagnostic, FileSpan};
use steerway_model::{Origin, Update};

pub(crate) use self::applied::{AppliedManifests, ManifestFiles};
pub use self::error::ManifestError;
pub(crate) use self::input::read_text;
pub use self::verdict::{ManifestId, Outcome, Verdict};
pub(crate) use self::written::names_a_missing_object;
use crate::offline;
use crate::settings::KubernetesSettings;

#[derive(Debug)]
pub struct LoadedManifests {
    /// The first update that the source would send in a cluster with these objects.
    pub update: Update,
    /// The objects of the kinds that Steerway reads, including refused ones, each with the line of its `kind`.
    pub objects: BTreeMap<ManifestId, FileSpan>,
    /// In the order of their objects. Each Ingress, HTTPProxy, Gateway, ListenerSet, route and policy has at least one.
    pub verdicts: Vec<Verdict>,
    /// The number of objects of each kind that Steerway does not read.
    pub other_kinds: BTreeMap<String, usize>,
    /// The number of documents that are not Kubernetes objects, such as a chart's values.
    pub other_documents: usize,
    /// Warnings about files as a whole.
    pub warnings: Vec<Diagnostic>,
}

/// Each path is a file, a folder, or `-` for standard input. `system_roots` is as in `KubernetesSource`.
/// It needs no runtime.
pub fn load(
    paths: &[PathBuf],
    settings: KubernetesSettings,
    system_roots: Option<Arc<str>>,
) -> Result<LoadedManifests, ManifestError> {
    let files = ManifestFiles::read(paths)?;
    let AppliedManifests { objects, store, mut verdicts, other_kinds, other_documents, warnings } =
        files.apply(&settings)?;
    let bug = |error| ManifestError::bug(paths, &error);
    let outputs = offline::run(store, settings.clone(), system_roots).map_err(bug)?;
    verdicts.extend(written::verdicts(&outputs, &objects).map_err(bug)?);
    unhandled::add_verdicts(&objects, &settings, &outputs, &mut verdicts);
    verdicts.sort_by(|a, b| a.object.cmp(&b.object));
    let objects = objects.positions();
    Ok(LoadedManifests { update: outputs.update, objects, verdicts, other_kinds, other_documents, warnings })
}

impl LoadedManifests {
    /// `paths` are those that were loaded.
    pub fn require_objects(self, paths: &[PathBuf]) -> Result<Self, ManifestError> {
        if self.objects.is_empty() && self.verdicts.is_empty() && self.other_kinds.is_empty() {
            return Err(ManifestError::no_object(paths));
        }
        Ok(self)
    }

    /// Where the object is written that an origin's text names, such as `Gateway shop/edge, listener https`.
    pub fn locate(&self, origin: &str) -> Option<&FileSpan> {
        self.objects.get(&ManifestId::from_origin(origin)?)
    }

    /// Such as `HTTPRoute shop/web (routes.yaml:12)`. An origin outside the manifests reads as it always does.
    pub fn describe(&self, origin: &Origin) -> String {
        let text = origin.to_string();
        match self.locate(&text) {
            Some(at) => format!("{text} ({at})"),
            None => text,
        }
    }

    /// The warnings, and every verdict that is not `Accepted`.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.warnings.iter().cloned().chain(verdict::diagnostics(&self.verdicts)).collect()
    }
}
