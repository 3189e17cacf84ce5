//! The verdicts in what the leader would write: conditions and Events.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde_json::Value;
use steerway_model::config::Node;

use super::field_position;
use super::objects::{AdmittedObject, Objects};
use super::tree::Tree;
use super::verdict::{ManifestId, Outcome, Verdict};
use crate::offline::ControllerOutputs;
use crate::warning::ObjectWarning;
use crate::written_status::{Condition, StatusEntry};

/// Finding a field takes a pass over its object, so the further Events of one Ingress are at its first lines.
const MAX_LOCATED_EVENTS: usize = 200;

fn outcome(condition: &Condition) -> Outcome {
    match &*condition.r#type {
        "OverlappingTLSConfig" | "InsecureFrontendValidationMode" => Outcome::Warning,
        _ if condition.status == "True" && condition.reason == condition.r#type => Outcome::Accepted,
        _ => Outcome::NotServed,
    }
}

pub(super) fn verdicts(outputs: &ControllerOutputs, objects: &Objects) -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    for write in &outputs.writes.statuses {
        let id = ManifestId::new(write.resource.kind, &write.object.namespace, &write.object.name);
        let Some(object) = objects.admitted.get(&id) else { continue };
        let status = StatusEntry::of(write)?;
        if object.kind.is_of_contour() {
            add_sub_conditions(&id, object, &status, &mut verdicts);
            continue;
        }
        for entry in status.listeners.iter().chain([&status]) {
            add_conditions(&id, object, entry, &mut verdicts);
        }
    }
    add_events(outputs, objects, &mut verdicts);
    add_unwritten(outputs, objects, &mut verdicts);
    Ok(verdicts)
}

fn add_events(outputs: &ControllerOutputs, objects: &Objects, verdicts: &mut Vec<Verdict>) {
    let mut counts = HashMap::<_, usize>::new();
    for warning in outputs.writes.warnings.iter() {
        let ObjectWarning { resource, object: key, reason, message, .. } = warning;
        let id = ManifestId::new(resource.kind, &key.namespace, &key.name);
        let Some(object) = objects.admitted.get(&id) else { continue };
        let is_harmless = match *reason {
            // A canary that is not served has this reason too.
            "UnsupportedAnnotation" => {
                message.starts_with("the annotation") || message.starts_with("the key")
            }
            other => ["AnnotationDiffers", "AnnotationWithoutEffect", crate::contour::DIFFERENT_BEHAVIOR]
                .contains(&other),
        };
        let outcome = if is_harmless { Outcome::Warning } else { Outcome::NotServed };
        let count = counts.entry(key).or_default();
        *count += 1;
        let verdict = if *count <= MAX_LOCATED_EVENTS {
            locate(&id, object, None, outcome, reason, message)
        } else {
            Verdict::new(&id, object.manifest.position(), outcome, reason, message)
        };
        verdicts.push(Verdict { shown_as: Some("Event".into()), ..verdict });
    }
}

fn add_conditions(
    id: &ManifestId,
    object: &AdmittedObject,
    entry: &StatusEntry,
    verdicts: &mut Vec<Verdict>,
) {
    for condition in entry.conditions.iter().filter(|condition| outcome(condition) != Outcome::Accepted) {
        let Condition { r#type, status, reason, message, .. } = condition;
        // A route's references and rules are not within its `parentRef`.
        let is_about_rules = entry.parent_ref.is_some() && r#type != "Accepted";
        let part = if is_about_rules { None } else { node_of(entry, object) };
        verdicts.push(Verdict {
            part: name_of(entry, id),
            shown_as: Some(format!("{type}={status}")),
            ..locate(id, object, part, outcome(condition), reason, message)
        });
    }
}

fn add_sub_conditions(
    id: &ManifestId,
    object: &AdmittedObject,
    entry: &StatusEntry,
    verdicts: &mut Vec<Verdict>,
) {
    for Condition { r#type, status, errors, warnings, .. } in &entry.conditions {
        for (problems, outcome) in [(errors, Outcome::NotServed), (warnings, Outcome::Warning)] {
            verdicts.extend(problems.iter().map(|problem| Verdict {
                shown_as: Some(format!("{type}={status}")),
                ..locate(id, object, None, outcome, &problem.reason, &problem.message)
            }));
        }
    }
}

/// The errors that only `steerway status` shows, such as those of a route for a Service that another mesh may serve.
fn add_unwritten(outputs: &ControllerOutputs, objects: &Objects, verdicts: &mut Vec<Verdict>) {
    let written: HashSet<_> = verdicts.iter().map(|verdict| (&verdict.object, &*verdict.message)).collect();
    let mut unwritten = Vec::new();
    for error in &outputs.errors {
        let id = ManifestId::from_origin(&error.object);
        let Some((id, object)) = id.and_then(|id| objects.admitted.get_key_value(&id)) else { continue };
        let of_listener = error.cause.strip_prefix("its listener ").and_then(|rest| rest.split_once(": "));
        let message = of_listener.map_or(&*error.cause, |(_, message)| message);
        if !written.contains(&(id, message)) {
            unwritten.push(locate(id, object, None, Outcome::NotServed, "NotApplied", &error.cause));
        }
    }
    verdicts.append(&mut unwritten);
}

fn locate(
    id: &ManifestId,
    object: &AdmittedObject,
    part: Option<&Node>,
    outcome: Outcome,
    reason: &str,
    message: &str,
) -> Verdict {
    let manifest = &object.manifest;
    let span = field_position::find(&manifest.node, part, message).or(part.map(|part| part.span));
    let at = span.map_or_else(|| manifest.position(), |span| manifest.at(span));
    let fix = if names_a_missing_object(message) {
        "correct the name, or add that object with another --manifests"
    } else {
        ""
    };
    Verdict::new(id, at, outcome, reason, message).with_fix(fix)
}

pub(crate) fn names_a_missing_object(message: &str) -> bool {
    ["does not exist", "there is none of that name", "there is no Secret"]
        .iter()
        .any(|words| message.contains(words))
}

fn name_of(entry: &StatusEntry, id: &ManifestId) -> Option<String> {
    let describe = |role: &str, reference: &Value| {
        let [kind, name] = ["kind", "name"].map(|field| reference[field].as_str().unwrap_or_default());
        let namespace = reference["namespace"].as_str().unwrap_or(&id.namespace);
        let section = reference["sectionName"].as_str().map(|name| format!(" ({name})")).unwrap_or_default();
        format!("{role} {kind} {namespace}/{name}{section}")
    };
    (entry.name.as_ref().map(|name| format!("listener {name}")))
        .or_else(|| Some(describe("parent", entry.parent_ref.as_ref()?)))
        .or_else(|| Some(describe("ancestor", entry.ancestor_ref.as_ref()?)))
}

/// The listener or the `parentRef` as it is written.
fn node_of<'a>(entry: &StatusEntry, object: &'a AdmittedObject) -> Option<&'a Node<'a>> {
    let node = &object.manifest.node;
    if let Some(name) = &entry.name {
        return node
            .items_at(&["spec", "listeners"])
            .iter()
            .find(|listener| listener.text_at(&["name"]) == Some(name));
    }
    let wanted = entry.parent_ref.as_ref()?;
    let index = object.json["spec"]["parentRefs"].as_array()?.iter().position(|parent| parent == wanted)?;
    node.items_at(&["spec", "parentRefs"]).get(index)
}
