//! Conditions, and the writes that bring an object's status in line with them.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::api::{ApiKind, Id, Subject};
use super::refusal::Refusal;
use crate::wishes::StatusWrite;
use steerway_model::Name;
use steerway_model::source::ObjectError;

/// Conditions of any other type are someone else's, and stay.
const OURS: [&str; 7] = [
    "Accepted",
    "Programmed",
    "ResolvedRefs",
    "Conflicted",
    "PartiallyInvalid",
    "OverlappingTLSConfig",
    "InsecureFrontendValidationMode",
];

pub(super) struct Condition {
    kind: &'static str,
    holds: bool,
    why: Refusal,
}

impl Condition {
    /// It holds unless there is a refusal.
    pub(super) fn unless(kind: &'static str, refusal: Option<&Refusal>) -> Self {
        let why = refusal.cloned().unwrap_or(Refusal { reason: kind, message: String::new() });
        Self { kind, holds: refusal.is_none(), why }
    }

    pub(super) fn because(kind: &'static str, why: &Refusal) -> Self {
        Self { kind, holds: true, why: why.clone() }
    }

    fn is_fault(&self) -> bool {
        !self.holds || self.kind == "PartiallyInvalid"
    }
}

/// A listener, a parent or an ancestor.
pub(super) struct Part {
    /// All but its conditions.
    pub(super) fields: Value,
    pub(super) conditions: Vec<Condition>,
    /// The proxy or service whose explanation shows its faults.
    pub(super) concerns: Option<Name>,
}

impl Part {
    fn is_a_services_error(&self) -> bool {
        self.fields["parentRef"]["kind"] == "Service" && self.conditions.iter().any(Condition::is_fault)
    }

    /// Whether it refuses a route for a Service, for another reason than a route that we follow in its place.
    fn is_unclaimed(&self) -> bool {
        let refuses = |condition: &Condition| {
            condition.kind == "Accepted" && !condition.holds && condition.why.reason != "Conflicted"
        };
        self.is_a_services_error() && self.conditions.iter().any(refuses)
    }
}

/// Other controllers may write a reference with its defaults filled in, or without its port.
fn is_same_parent(a: &Value, b: &Value) -> bool {
    a["kind"] == b["kind"] && a["name"] == b["name"]
}

/// What the cluster should show and does not, and what is wrong with each object.
#[derive(Default)]
pub(super) struct Statuses {
    writes: BTreeMap<Id, Arc<StatusWrite>>,
    faults: BTreeMap<Id, Vec<(String, Option<Name>)>>,
    pub(super) have_new_writes: bool,
    pub(super) have_new_faults: bool,
}

impl Statuses {
    pub(super) fn writes(&self) -> impl Iterator<Item = Arc<StatusWrite>> {
        self.writes.values().cloned()
    }

    pub(super) fn faults(&self) -> impl Iterator<Item = ObjectError> {
        self.faults.iter().flat_map(|(id, faults)| {
            faults.iter().cloned().map(|(cause, concerns)| ObjectError {
                object: id.to_string(),
                cause,
                fix: None,
                concerns,
            })
        })
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &Id> {
        self.writes.keys().chain(self.faults.keys())
    }

    /// It is gone, or not ours.
    pub(super) fn forget(&mut self, id: &Id) {
        self.have_new_writes |= self.writes.remove(id).is_some();
        self.have_new_faults |= self.faults.remove(id).is_some();
    }

    /// For an object whose status is all ours.
    pub(super) fn set_whole(&mut self, subject: &Subject, whole: &Part, listeners: Option<&[Part]>) {
        let old: Value = serde_json::from_str(&subject.status).unwrap_or_default();
        let mut new = rendered(whole, &old, subject);
        if let Some(listeners) = listeners {
            let earlier =
                |part: &Part| items(&old["listeners"]).iter().find(|old| old["name"] == part.fields["name"]);
            new["listeners"] = listeners
                .iter()
                .map(|part| rendered(part, earlier(part).unwrap_or(&Value::Null), subject))
                .collect();
        }
        self.note_faults(subject, listeners.into_iter().flatten().chain([whole]));
        self.wish(subject, &old, new);
    }

    /// For a route or policy, in whose status each controller has entries of its own.
    pub(super) fn set_entries(&mut self, subject: &Subject, controller: &str, mut entries: Vec<Part>) {
        if entries.is_empty() && !subject.status.contains(controller) {
            return self.forget(&subject.id);
        }
        let (list, name, limit) = match subject.id.kind {
            ApiKind::Policy => ("ancestors", "ancestorRef", 16),
            _ => ("parents", "parentRef", 32),
        };
        let old: Value = serde_json::from_str(&subject.status).unwrap_or_default();
        let controllers_of = |part: &Part| {
            let same_parent =
                items(&old[list]).iter().filter(|entry| is_same_parent(&entry[name], &part.fields[name]));
            same_parent.map(|entry| entry["controllerName"] == controller).collect::<Vec<_>>()
        };
        // Any mesh may implement a route whose parent is a Service. If another has, its errors are not ours to name.
        entries.retain(|part| !(part.is_a_services_error() && controllers_of(part).contains(&false)));
        self.note_faults(subject, entries.iter());
        // Nor is it ours while we cannot follow it.
        entries.retain(|part| !part.is_unclaimed());
        let render = |part, old| {
            let mut entry = rendered(part, old, subject);
            entry["controllerName"] = controller.into();
            entry
        };
        let (mut unplaced, mut new) = (entries.iter().collect::<Vec<_>>(), Vec::new());
        for entry in items(&old[list]) {
            if entry["controllerName"] != controller {
                new.push(entry.clone());
            } else if let Some(index) = unplaced.iter().position(|part| part.fields[name] == entry[name]) {
                new.push(render(unplaced.remove(index), entry));
            }
        }
        unplaced.truncate(usize::saturating_sub(limit, new.len()));
        new.extend(unplaced.into_iter().map(|part| render(part, &Value::Null)));
        self.wish(subject, &old, json!({list: new}));
    }

    /// The version makes the write fail if another controller was quicker, whose entries would be lost.
    fn wish(&mut self, subject: &Subject, old: &Value, new: Value) {
        let is_same = |(field, value): (&String, &Value)| {
            old[field] == *value || (old[field].is_null() && *value == json!([]))
        };
        if new.as_object().into_iter().flatten().all(is_same) {
            self.have_new_writes |= self.writes.remove(&subject.id).is_some();
            return;
        }
        let patch =
            json!({"metadata": {"uid": subject.uid, "resourceVersion": subject.version}, "status": new});
        let write = StatusWrite::new(subject.resource, subject.id.key.clone(), &patch);
        self.writes.insert(subject.id.clone(), Arc::new(write));
        self.have_new_writes = true;
    }

    fn note_faults<'a>(&mut self, subject: &Subject, parts: impl Iterator<Item = &'a Part>) {
        let mut faults = Vec::new();
        for part in parts {
            let place =
                part.fields["name"].as_str().map(|name| format!("its listener {name}: ")).unwrap_or_default();
            for condition in part.conditions.iter().filter(|condition| condition.is_fault()) {
                let fault = (format!("{place}{}", condition.why.message), part.concerns.clone());
                if !faults.contains(&fault) {
                    faults.push(fault);
                }
            }
        }
        let known = self.faults.remove(&subject.id).unwrap_or_default();
        for (cause, _) in faults.iter().filter(|fault| !known.contains(fault)) {
            tracing::warn!("{}: {cause}", subject.id);
        }
        self.have_new_faults |= known != faults;
        if !faults.is_empty() {
            self.faults.insert(subject.id.clone(), faults);
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Conditions keep their places, and their times while their status stays.
fn rendered(part: &Part, old: &Value, subject: &Subject) -> Value {
    let render = |condition: &Condition, old: &Value| {
        let status = if condition.holds { "True" } else { "False" };
        let since = if old["status"] == status {
            old["lastTransitionTime"].clone()
        } else {
            json!(Time(Timestamp::now()))
        };
        json!({
            "type": condition.kind, "status": status, "reason": condition.why.reason, "message": condition.why.message,
            "observedGeneration": subject.generation, "lastTransitionTime": since,
        })
    };
    let (mut unplaced, mut conditions) = (part.conditions.iter().collect::<Vec<_>>(), Vec::new());
    for old in items(&old["conditions"]) {
        match unplaced.iter().position(|condition| old["type"] == condition.kind) {
            Some(index) => conditions.push(render(unplaced.remove(index), old)),
            None if OURS.iter().any(|kind| old["type"] == *kind) => {}
            None => conditions.push(old.clone()),
        }
    }
    conditions.extend(unplaced.into_iter().map(|condition| render(condition, &Value::Null)));
    let mut new = part.fields.clone();
    new["conditions"] = conditions.into();
    new
}
