//! Conditions, and the writes that bring an object's status in line with them.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use steerway_model::Name;
use steerway_model::source::ObjectError;

use super::GatewayChanges;
use super::api::{ApiKind, ObjectId, ObjectInfo};
use super::condition_reason::ConditionReason;
use crate::pending_writes::StatusWrite;

/// Conditions of any other type belong to other controllers, and are kept.
const OUR_CONDITION_TYPES: [&str; 7] = [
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
    is_true: bool,
    why: ConditionReason,
}

impl Condition {
    /// The condition is true unless there is a rejection.
    pub(super) fn true_unless(kind: &'static str, rejection: Option<&ConditionReason>) -> Self {
        let why = rejection.cloned().unwrap_or(ConditionReason { reason: kind, message: String::new() });
        Self { kind, is_true: rejection.is_none(), why }
    }

    pub(super) fn true_with(kind: &'static str, why: &ConditionReason) -> Self {
        Self { kind, is_true: true, why: why.clone() }
    }

    fn is_error(&self) -> bool {
        !self.is_true || self.kind == "PartiallyInvalid"
    }
}

/// The status of an object, or of one of its listeners, parents or ancestors.
pub(super) struct StatusEntry {
    /// All fields except the conditions.
    pub(super) fields: Value,
    pub(super) conditions: Vec<Condition>,
    /// The proxy or service whose explanation shows the errors.
    pub(super) concerns: Option<Name>,
}

impl StatusEntry {
    fn is_service_parent_error(&self) -> bool {
        self.fields["parentRef"]["kind"] == "Service" && self.conditions.iter().any(Condition::is_error)
    }

    /// Whether this rejects a route for a Service, other than for a conflict with a route that we apply instead.
    fn is_unclaimed(&self) -> bool {
        let rejects = |condition: &Condition| {
            condition.kind == "Accepted" && !condition.is_true && condition.why.reason != "Conflicted"
        };
        self.is_service_parent_error() && self.conditions.iter().any(rejects)
    }
}

/// Other controllers may write a reference with its defaults filled in, or without its port.
fn is_same_parent(a: &Value, b: &Value) -> bool {
    a["kind"] == b["kind"] && a["name"] == b["name"]
}

/// The pending status write and the errors of each object.
#[derive(Default)]
pub(super) struct Statuses {
    writes: BTreeMap<ObjectId, Arc<StatusWrite>>,
    errors: BTreeMap<ObjectId, Vec<(String, Option<Name>)>>,
    pub(super) have_new_writes: bool,
    have_new_errors: bool,
}

impl Statuses {
    pub(super) fn take_changes(&mut self) -> GatewayChanges {
        GatewayChanges {
            has_new_writes: std::mem::take(&mut self.have_new_writes),
            has_new_errors: std::mem::take(&mut self.have_new_errors),
        }
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = Arc<StatusWrite>> {
        self.writes.values().cloned()
    }

    pub(super) fn errors(&self) -> impl Iterator<Item = ObjectError> {
        self.errors.iter().flat_map(|(id, errors)| {
            errors.iter().cloned().map(|(cause, concerns)| ObjectError {
                object: id.to_string(),
                cause,
                fix: None,
                concerns,
            })
        })
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &ObjectId> {
        self.writes.keys().chain(self.errors.keys())
    }

    /// Forgets an object that is gone, or not ours.
    pub(super) fn forget(&mut self, id: &ObjectId) {
        self.have_new_writes |= self.writes.remove(id).is_some();
        self.have_new_errors |= self.errors.remove(id).is_some();
    }

    /// For an object whose status is all ours.
    pub(super) fn set_whole(
        &mut self,
        info: &ObjectInfo,
        whole: &StatusEntry,
        listeners: Option<&[StatusEntry]>,
    ) {
        let old: Value = serde_json::from_str(&info.status).unwrap_or_default();
        let mut new = rendered(whole, &old, info);
        if let Some(listeners) = listeners {
            let earlier = |desired: &StatusEntry| {
                items(&old["listeners"]).iter().find(|old| old["name"] == desired.fields["name"])
            };
            new["listeners"] = listeners
                .iter()
                .map(|desired| rendered(desired, earlier(desired).unwrap_or(&Value::Null), info))
                .collect();
        }
        self.record_errors(info, listeners.into_iter().flatten().chain([whole]));
        self.queue_write(info, &old, new);
    }

    /// For a route or policy, in whose status each controller has entries of its own.
    pub(super) fn set_entries(&mut self, info: &ObjectInfo, controller: &str, mut entries: Vec<StatusEntry>) {
        if entries.is_empty() && !info.status.contains(controller) {
            return self.forget(&info.id);
        }
        let (list, name, limit) = match info.id.kind {
            ApiKind::BackendTlsPolicy
            | ApiKind::RoutePolicy
            | ApiKind::ListenerPolicy
            | ApiKind::ServicePolicy => ("ancestors", "ancestorRef", 16),
            _ => ("parents", "parentRef", 32),
        };
        let old: Value = serde_json::from_str(&info.status).unwrap_or_default();
        let controllers_of = |desired: &StatusEntry| {
            let same_parent =
                items(&old[list]).iter().filter(|entry| is_same_parent(&entry[name], &desired.fields[name]));
            same_parent.map(|entry| entry["controllerName"] == controller).collect::<Vec<_>>()
        };
        // Any mesh may implement a route whose parent is a Service. If another does, we do not report its errors.
        entries.retain(|desired| {
            !(desired.is_service_parent_error() && controllers_of(desired).contains(&false))
        });
        self.record_errors(info, entries.iter());
        // We also write no entry for such a route while we cannot apply it.
        entries.retain(|desired| !desired.is_unclaimed());
        let render = |desired, old| {
            let mut entry = rendered(desired, old, info);
            entry["controllerName"] = controller.into();
            entry
        };
        let mut unplaced = entries.iter().collect::<Vec<_>>();
        let mut new = Vec::new();
        for entry in items(&old[list]) {
            if entry["controllerName"] != controller {
                new.push(entry.clone());
            } else if let Some(index) =
                unplaced.iter().position(|desired| desired.fields[name] == entry[name])
            {
                new.push(render(unplaced.remove(index), entry));
            }
        }
        unplaced.truncate(usize::saturating_sub(limit, new.len()));
        new.extend(unplaced.into_iter().map(|desired| render(desired, &Value::Null)));
        self.queue_write(info, &old, json!({list: new}));
    }

    /// The resource version makes the write fail if another controller wrote first, whose entries would be lost.
    fn queue_write(&mut self, info: &ObjectInfo, old: &Value, new: Value) {
        let is_same = |(field, value): (&String, &Value)| {
            old[field] == *value || (old[field].is_null() && *value == json!([]))
        };
        if new.as_object().into_iter().flatten().all(is_same) {
            self.have_new_writes |= self.writes.remove(&info.id).is_some();
            return;
        }
        let patch = json!({"metadata": {"uid": info.uid, "resourceVersion": info.version}, "status": new});
        let write = StatusWrite::new(info.resource, info.id.key.clone(), &patch);
        self.writes.insert(info.id.clone(), Arc::new(write));
        self.have_new_writes = true;
    }

    fn record_errors<'a>(&mut self, info: &ObjectInfo, entries: impl Iterator<Item = &'a StatusEntry>) {
        let mut errors = Vec::new();
        for entry in entries {
            let prefix = entry.fields["name"]
                .as_str()
                .map(|name| format!("its listener {name}: "))
                .unwrap_or_default();
            for condition in entry.conditions.iter().filter(|condition| condition.is_error()) {
                let error = (format!("{prefix}{}", condition.why.message), entry.concerns.clone());
                if !errors.contains(&error) {
                    errors.push(error);
                }
            }
        }
        let known = self.errors.remove(&info.id).unwrap_or_default();
        for (cause, _) in errors.iter().filter(|error| !known.contains(error)) {
            tracing::warn!("{}: {cause}", info.id);
        }
        self.have_new_errors |= known != errors;
        if !errors.is_empty() {
            self.errors.insert(info.id.clone(), errors);
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Conditions keep their order, and keep their `lastTransitionTime` while their status stays.
fn rendered(desired: &StatusEntry, old: &Value, info: &ObjectInfo) -> Value {
    let render = |condition: &Condition, old: &Value| {
        let status = if condition.is_true { "True" } else { "False" };
        let since = if old["status"] == status {
            old["lastTransitionTime"].clone()
        } else {
            json!(Time(Timestamp::now()))
        };
        json!({
            "type": condition.kind, "status": status, "reason": condition.why.reason, "message": condition.why.message,
            "observedGeneration": info.generation, "lastTransitionTime": since,
        })
    };
    let mut unplaced = desired.conditions.iter().collect::<Vec<_>>();
    let mut conditions = Vec::new();
    for old in items(&old["conditions"]) {
        match unplaced.iter().position(|condition| old["type"] == condition.kind) {
            Some(index) => conditions.push(render(unplaced.remove(index), old)),
            None if OUR_CONDITION_TYPES.iter().any(|kind| old["type"] == *kind) => {}
            None => conditions.push(old.clone()),
        }
    }
    conditions.extend(unplaced.into_iter().map(|condition| render(condition, &Value::Null)));
    let mut new = desired.fields.clone();
    new["conditions"] = conditions.into();
    new
}
