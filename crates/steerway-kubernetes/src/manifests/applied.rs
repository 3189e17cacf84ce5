//! The manifests as the cluster would hold them, before the controller has run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use steerway_model::config::{Diagnostic, Diagnostics, FileSpan};

use super::documents::Documents;
use super::error::ManifestError;
use super::input::{self, InputFile};
use super::objects::Objects;
use super::verdict::{ManifestId, Verdict};
use super::{assumptions, field_position};
use crate::object_store::ObjectStore;
use crate::settings::KubernetesSettings;

pub(crate) struct ManifestFiles<'p> {
    paths: &'p [PathBuf],
    files: Vec<InputFile>,
}

pub(crate) struct AppliedManifests<'a> {
    pub(super) objects: Objects<'a>,
    /// The admitted objects, and those that are assumed to exist.
    pub(crate) store: Arc<ObjectStore>,
    /// The API server's refusals, and the warnings of duplicates and assumptions.
    pub(crate) verdicts: Vec<Verdict>,
    pub(super) other_kinds: BTreeMap<String, usize>,
    pub(super) other_documents: usize,
    pub(crate) warnings: Vec<Diagnostic>,
}

fn failed(errors: Vec<Diagnostic>) -> ManifestError {
    ManifestError(Diagnostics::new(errors))
}

impl<'p> ManifestFiles<'p> {
    pub(crate) fn read(paths: &'p [PathBuf]) -> Result<Self, ManifestError> {
        Ok(Self { paths, files: input::read(paths).map_err(failed)? })
    }

    pub(crate) fn apply(&self, settings: &KubernetesSettings) -> Result<AppliedManifests<'_>, ManifestError> {
        let Documents { manifests, other_kinds, other_documents, warnings } =
            Documents::parse(&self.files).map_err(failed)?;
        let mut verdicts = Vec::new();
        let objects = Objects::admit(manifests, &mut verdicts);
        let store = store(&objects, settings, &mut verdicts)
            .map_err(|error| ManifestError::bug(self.paths, &error))?;
        Ok(AppliedManifests {
            objects,
            store: Arc::new(store),
            verdicts,
            other_kinds,
            other_documents,
            warnings,
        })
    }
}

fn store(
    objects: &Objects,
    settings: &KubernetesSettings,
    verdicts: &mut Vec<Verdict>,
) -> Result<ObjectStore> {
    let mut store = ObjectStore::default();
    for (id, object) in &objects.admitted {
        store.insert(object.kind.name, &object.json).with_context(|| format!("cannot store the {id}"))?;
    }
    for object in assumptions::missing_objects(objects, settings, verdicts)? {
        store.insert(object.kind, &object.json).context("cannot store an assumed object")?;
    }
    Ok(store)
}

impl AppliedManifests<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.objects.admitted.is_empty() && self.verdicts.is_empty() && self.other_kinds.is_empty()
    }

    /// The line of the object's `kind`.
    pub(crate) fn position(&self, id: &ManifestId) -> Option<FileSpan> {
        let admitted = self.objects.admitted.get(id).map(|object| object.manifest.position());
        admitted.or_else(|| self.objects.refused.get(id).cloned())
    }

    /// The field that a message of the controller is about.
    pub(crate) fn field_position(&self, id: &ManifestId, message: &str) -> Option<FileSpan> {
        let manifest = &self.objects.admitted.get(id)?.manifest;
        field_position::find(&manifest.node, None, message).map(|span| manifest.at(span))
    }
}
