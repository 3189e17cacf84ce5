//! What `migrate` says. These types are also its JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use super::controllers::OldController;
use crate::manifests::{ManifestId, names_a_missing_object};

#[derive(Debug, Default, Serialize)]
pub struct MigrationReport {
    pub summary: Counts,
    /// By kind, namespace and name.
    pub objects: Vec<ObjectReport>,
    pub annotations: Vec<AnnotationCounts>,
    pub classes: Vec<ClassReport>,
    /// What is about no single object or class.
    pub notes: Vec<String>,
}

/// Numbers of objects.
#[derive(Debug, Default, Serialize)]
pub struct Counts {
    pub unchanged: usize,
    pub differs: usize,
    pub refused: usize,
}

/// The objects that have an annotation, by what becomes of that annotation alone.
#[derive(Debug, Serialize)]
pub struct AnnotationCounts {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
}

/// The classes that one `serve` would handle.
#[derive(Debug, Serialize)]
pub struct ClassReport {
    pub names: Vec<String>,
    pub controller: OldController,
    /// Those that the objects were judged with, and those that their findings name.
    pub serve_flags: Vec<String>,
    /// They hold for all objects, and so change no verdict.
    pub differences: Vec<&'static str>,
    /// About the old controller's configuration, and the other objects that the classes share.
    pub configuration: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ObjectReport {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// `None` if the API server would refuse the manifest.
    pub class: Option<String>,
    pub verdict: ObjectVerdict,
    /// It is refused only for causes that the old controller has too.
    pub already_broken: bool,
    /// `FILE:LINE`, for a manifest.
    pub at: Option<String>,
    /// The worst first.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub(super) annotations: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ObjectVerdict {
    Unchanged,
    Differs,
    Refused,
}

/// The worst is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// The object, or a part of it, is not served.
    Refused,
    Differs,
    /// Requests are answered as before.
    Note,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub effect: Effect,
    /// That of the Event or the condition, where `serve` writes one.
    pub reason: String,
    pub message: String,
    /// What to do, where the message does not say so.
    pub fix: Option<String>,
    /// The flag of `serve` that lifts the refusal.
    pub flag: Option<&'static str>,
    /// The keys of the annotations that it is about.
    pub annotations: Vec<String>,
    pub already_broken: bool,
    pub at: Option<String>,
}

impl Finding {
    pub(super) fn new(effect: Effect, reason: &str, message: impl Into<String>) -> Self {
        Self {
            effect,
            reason: reason.into(),
            message: message.into(),
            fix: None,
            flag: None,
            annotations: Vec::new(),
            already_broken: false,
            at: None,
        }
    }

    pub(super) fn is_about_a_missing_object(&self) -> bool {
        self.effect == Effect::Refused && names_a_missing_object(&self.message)
    }
}

impl ObjectVerdict {
    fn of<'f>(findings: impl Iterator<Item = &'f Finding>) -> Self {
        match findings.map(|finding| finding.effect).min() {
            Some(Effect::Refused) => Self::Refused,
            Some(Effect::Differs) => Self::Differs,
            Some(Effect::Note) | None => Self::Unchanged,
        }
    }
}

impl Counts {
    fn add(&mut self, verdict: ObjectVerdict) {
        match verdict {
            ObjectVerdict::Unchanged => self.unchanged += 1,
            ObjectVerdict::Differs => self.differs += 1,
            ObjectVerdict::Refused => self.refused += 1,
        }
    }

    pub fn total(&self) -> usize {
        self.unchanged + self.differs + self.refused
    }
}

impl ObjectReport {
    /// `MigrationReport::finish` gives it its verdict.
    pub(super) fn new(id: &ManifestId, class: Option<String>, findings: Vec<Finding>) -> Self {
        let ManifestId { kind, namespace, name } = id.clone();
        let verdict = ObjectVerdict::Unchanged;
        Self {
            kind,
            namespace,
            name,
            class,
            verdict,
            already_broken: false,
            at: None,
            findings,
            annotations: Vec::new(),
        }
    }

    pub fn id(&self) -> ManifestId {
        ManifestId::new(&self.kind, &self.namespace, &self.name)
    }
}

impl MigrationReport {
    pub(super) fn take_objects(&mut self) -> BTreeMap<ManifestId, ObjectReport> {
        self.objects.drain(..).map(|object| (object.id(), object)).collect()
    }

    /// Derives the verdicts and the counts from the findings.
    pub(super) fn finish(mut self) -> Self {
        self.objects.sort_by_cached_key(ObjectReport::id);
        let mut by_annotation = BTreeMap::<_, Counts>::new();
        for object in &mut self.objects {
            object.findings.sort_by_key(|finding| (finding.effect, finding.already_broken));
            object.verdict = ObjectVerdict::of(object.findings.iter());
            object.already_broken = object.verdict == ObjectVerdict::Refused
                && object.findings.first().is_some_and(|worst| worst.already_broken);
            self.summary.add(object.verdict);
            for key in &object.annotations {
                let about_it = object.findings.iter().filter(|finding| finding.annotations.contains(key));
                by_annotation.entry(key.clone()).or_default().add(ObjectVerdict::of(about_it));
            }
        }
        self.annotations =
            by_annotation.into_iter().map(|(name, counts)| AnnotationCounts { name, counts }).collect();
        self
    }
}
