//! The findings in what one run of the controller yields: Events, conditions and routes that fail closed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;

use super::candidates::{HTTP_PROXY, INGRESS};
use super::classes::ClassGroup;
use super::report::{Effect, Finding};
use crate::contour::DIFFERENT_BEHAVIOR;
use crate::manifests::ManifestId;
use crate::object::{ApiResource, ObjectKey};
use crate::offline::ControllerOutputs;
use crate::warning::ObjectWarning;
use crate::written_status::StatusEntry;

/// The further findings of one manifest get no line.
pub(super) const MAX_LOCATED: usize = 200;

pub(super) type FindingsByObject = BTreeMap<ManifestId, Vec<Finding>>;

pub(super) struct RunFindings {
    /// It has an entry for each member of the group, and no other.
    pub(super) by_object: FindingsByObject,
    /// About the objects of other kinds, such as a ConfigMap or an ExtensionService.
    pub(super) of_others: BTreeSet<String>,
}

impl RunFindings {
    fn add(&mut self, id: &ManifestId, finding: Finding) {
        match self.by_object.get_mut(id) {
            Some(findings) => findings.push(finding),
            // It is judged with its own class.
            None if id.kind == INGRESS || id.kind == HTTP_PROXY => {}
            None => _ = self.of_others.insert(format!("{id}: {}", finding.message)),
        }
    }
}

fn id_of(resource: ApiResource, key: &ObjectKey) -> ManifestId {
    ManifestId::new(resource.kind, &key.namespace, &key.name)
}

pub(super) fn of_run(group: &ClassGroup, outputs: &ControllerOutputs) -> Result<RunFindings> {
    let by_object = group.members.iter().map(|(_, candidate)| (candidate.id.clone(), Vec::new())).collect();
    let mut found = RunFindings { by_object, of_others: BTreeSet::new() };
    for warning in outputs.writes.warnings.iter() {
        let finding = Finding::new(effect_of(warning), warning.reason, &warning.message);
        found.add(&id_of(warning.resource, &warning.object), finding);
    }
    for write in &outputs.writes.statuses {
        let id = id_of(write.resource, &write.object);
        for condition in StatusEntry::of(write)?.conditions {
            for error in condition.errors {
                found.add(&id, Finding::new(Effect::Refused, &error.reason, error.message));
            }
            for warning in condition.warnings {
                let effect =
                    if warning.reason == DIFFERENT_BEHAVIOR { Effect::Differs } else { Effect::Note };
                found.add(&id, Finding::new(effect, &warning.reason, warning.message));
            }
        }
    }
    // These are the objects that cannot be decoded.
    for error in outputs.errors.iter().filter(|error| error.concerns.is_none()) {
        if let Some(id) = ManifestId::from_origin(&error.object) {
            found.add(&id, Finding::new(Effect::Refused, "NotApplied", &error.cause));
        }
    }
    add_closed_routes(group, outputs, &mut found.by_object);
    Ok(found)
}

/// A reason that is not known here counts as a refusal, so that a new one cannot pass unnoticed.
fn effect_of(warning: &ObjectWarning) -> Effect {
    match warning.reason {
        "AnnotationWithoutEffect" => Effect::Note,
        "AnnotationDiffers" | "InvalidAnnotation" | DIFFERENT_BEHAVIOR => Effect::Differs,
        // A canary that is not served has this reason too.
        "UnsupportedAnnotation" if warning.message.starts_with("the annotation") => Effect::Differs,
        _ => Effect::Refused,
    }
}

/// An object may be valid, and yet answer 500 because of its root, a policy or the old controller's configuration.
fn add_closed_routes(group: &ClassGroup, outputs: &ControllerOutputs, by_object: &mut FindingsByObject) {
    let patches = outputs.update.proxies.iter().filter_map(|(_, patch)| patch.as_ref());
    let chains = patches.flat_map(|patch| &patch.listeners).flat_map(|listener| &listener.filter_chains);
    // The chains of all hosts share a few tables.
    let tables: HashMap<_, _> =
        chains.filter_map(|chain| chain.routes()).map(|table| (Arc::as_ptr(table), table)).collect();
    let mut causes = BTreeMap::<_, Option<&str>>::new();
    for route in tables.values().flat_map(|table| &table.routes).filter(|route| route.fails_closed()) {
        if let Some([kind, namespace, name]) = route.origin.namespaced_object() {
            let cause = causes.entry(ManifestId::new(kind, namespace, name)).or_default();
            *cause = route.policies.failure().max(*cause);
        }
    }
    for (_, candidate) in &group.members {
        let Some((cause, findings)) = causes.get(&candidate.id).zip(by_object.get_mut(&candidate.id)) else {
            continue;
        };
        let is_told = findings.iter().any(|finding| finding.effect == Effect::Refused);
        let message = match cause {
            Some(cause) => format!("its routes answer 500, since {cause}"),
            None if is_told || candidate.responds_with_500 || candidate.id.kind == INGRESS => continue,
            None => "its routes answer 500, since a root HTTPProxy that includes it is refused; fix that one"
                .into(),
        };
        findings.push(Finding::new(Effect::Refused, "FailsClosed", message));
    }
}
