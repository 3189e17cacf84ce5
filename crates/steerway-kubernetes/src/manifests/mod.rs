//! Runs the controller over objects from files, with no cluster. `docs/kubernetes.md` describes it.
//!
//! The objects are validated and defaulted as the API server would, and the reflectors list them from memory. The
//! verdicts are the status and the Events that the leader would write.

mod assumptions;
mod documents;
mod excerpts;
mod field_position;
mod input;
mod objects;
mod run;
mod schema;
mod tree;
mod unhandled;
mod verdict;
mod written;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use steerway_model::config::{Diagnostic, Diagnostics, FileSpan, Rendering};
use steerway_model::{Origin, Update};

use self::documents::Documents;
pub(crate) use self::input::read_text;
use self::objects::Objects;
pub use self::verdict::{ManifestId, Outcome, Verdict};
use crate::settings::KubernetesSettings;

#[derive(Debug)]
pub struct LoadedManifests {
    /// The first update that the source would send in a cluster with these objects.
    pub update: Update,
    /// The objects of the kinds that Steerway reads, including refused ones, each with the line of its `kind`.
    pub objects: BTreeMap<ManifestId, FileSpan>,
    /// In the order of their objects. Each Ingress, Gateway, ListenerSet, route and policy has at least one.
    pub verdicts: Vec<Verdict>,
    /// The number of objects of each kind that Steerway does not read.
    pub other_kinds: BTreeMap<String, usize>,
    /// The number of documents that are not Kubernetes objects, such as a chart's values.
    pub other_documents: usize,
    /// Warnings about files as a whole.
    pub warnings: Vec<Diagnostic>,
}

/// Files cannot be read or parsed, or hold no object.
#[derive(Debug)]
pub struct ManifestError(pub Diagnostics);

impl fmt::Display for ManifestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the manifests cannot be read:\n{}", self.0.render(Rendering::Log).trim_end())
    }
}

impl std::error::Error for ManifestError {}

impl ManifestError {
    fn of_all(paths: &[PathBuf], problem: &str, fix: &str) -> Self {
        let error =
            |path: &PathBuf| Diagnostic::error(FileSpan::whole_file(input::shown_name(path)), problem, fix);
        Self(Diagnostics::new(paths.iter().map(error).collect()))
    }
}

/// Each path is a file, a folder, or `-` for standard input. `system_roots` is as in `KubernetesSource`.
/// It needs no runtime.
pub fn load(
    paths: &[PathBuf],
    settings: KubernetesSettings,
    system_roots: Option<Arc<str>>,
) -> Result<LoadedManifests, ManifestError> {
    let failed = |errors| ManifestError(Diagnostics::new(errors));
    let files = input::read(paths).map_err(failed)?;
    let Documents { manifests, other_kinds, other_documents, warnings } =
        Documents::parse(&files).map_err(failed)?;
    let mut verdicts = Vec::new();
    let objects = Objects::admit(manifests, &mut verdicts);
    let outputs = assumptions::missing_objects(&objects, &settings, &mut verdicts)
        .and_then(|assumed| run::controller(&objects, assumed, settings.clone(), system_roots))
        .and_then(|outputs| {
            verdicts.extend(written::verdicts(&outputs, &objects)?);
            Ok(outputs)
        })
        .map_err(|error| {
            ManifestError::of_all(paths, &format!("{error:#}"), "report this as a bug in Steerway")
        })?;
    unhandled::add_verdicts(&objects, &settings, &outputs, &mut verdicts);
    verdicts.sort_by(|a, b| a.object.cmp(&b.object));
    let objects = objects.positions();
    Ok(LoadedManifests { update: outputs.update, objects, verdicts, other_kinds, other_documents, warnings })
}

impl LoadedManifests {
    /// Input without any object usually comes from a command that has failed. `paths` are those that were loaded.
    pub fn require_objects(self, paths: &[PathBuf]) -> Result<Self, ManifestError> {
        if self.objects.is_empty() && self.verdicts.is_empty() && self.other_kinds.is_empty() {
            let fix = "give YAML or JSON with `apiVersion` and `kind`; if a command writes it, see whether that has failed";
            return Err(ManifestError::of_all(paths, "there is no Kubernetes object here", fix));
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
