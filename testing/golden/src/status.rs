//! What the Kubernetes source has written to the API server, without times and random parts.

use serde_json::{Map, Value, json};

use super::api_server::ApiServer;
use super::certificates;
use super::object::{id_of, text};
use super::sections::{Sections, sort_keys};

/// The one section that does not depend on earlier steps.
pub(super) const STATUS: &str = "status";

pub(super) fn of(server: &ApiServer) -> Sections {
    let mut statuses = Map::new();
    for mut object in server.patched_objects() {
        let id = id_of(&object);
        let generation = object["metadata"]["generation"].clone();
        shorten_status(&mut object["status"], &generation);
        sort_keys(&mut object["status"]);
        statuses.insert(id, object["status"].take());
    }
    let mut events = Vec::new();
    let mut provisioned = Map::new();
    for object in server.applied_objects() {
        if object.get("regarding").is_some() {
            events.push(event(object));
        } else {
            provisioned.insert(id_of(&object), manifest(object));
        }
    }
    events.sort_by_cached_key(|(id, event)| (id.clone(), event.to_string()));
    let mut by_object = Map::new();
    for (id, event) in events {
        by_object.entry(id).or_insert(json!([])).as_array_mut().unwrap().push(event);
    }
    [(STATUS.into(), statuses), ("events".into(), by_object), ("provisioned".into(), provisioned)].into()
}

fn shorten_status(value: &mut Value, generation: &Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| shorten_status(item, generation)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match (&**name, field.as_array()) {
                    ("conditions", Some(all)) => *field = conditions(all, generation),
                    ("supportedFeatures", Some(all)) => {
                        let hash = certificates::short_hash(&json!(all).to_string());
                        *field = json!(format!("({} features {hash})", all.len()));
                    }
                    _ => shorten_status(field, generation),
                }
            }
        }
        _ => {}
    }
}

/// Shows each condition as `TYPE: STATUS REASON`. A message has a line of its own, since only its wording may change.
fn conditions(all: &[Value], generation: &Value) -> Value {
    let mut by_type = Map::new();
    for condition in all {
        let [kind, status, reason, message] =
            ["type", "status", "reason", "message"].map(|f| text(&condition[f]));
        let mut summary = format!("{status} {reason}");
        if condition["observedGeneration"] != *generation {
            summary += &format!(" (observedGeneration {} of {generation})", condition["observedGeneration"]);
        }
        if !condition["lastTransitionTime"].is_string() {
            summary += " (no lastTransitionTime)";
        }
        assert!(by_type.insert(kind.into(), json!(summary)).is_none(), "two conditions have the type {kind}");
        if !message.is_empty() {
            by_type.insert(format!("{kind} message"), json!(message));
        }
        for list in ["errors", "warnings"] {
            let entry = |entry: &Value| {
                json!(["type", "reason", "message"].map(|field| text(&entry[field])).join(": "))
            };
            by_type.extend(
                condition[list].as_array().map(|entries| (list.into(), entries.iter().map(entry).collect())),
            );
        }
    }

    by_type.into()
}

/// Returns the ID of the object that an Event regards, and the Event without fields that have their usual value.
fn event(mut event: Value) -> (String, Value) {
    let regarding = event["regarding"].take();
    let id = id_of(&json!({"kind": regarding["kind"], "metadata": regarding}));
    let usual = json!({
        "type": "Warning", "action": "Translate", "reportingController": "steerway", "reportingInstance": "steerway",
    });
    // An Event's name is a hash of its note.
    let is_shown = |name: &str| !matches!(name, "metadata" | "regarding" | "eventTime");
    event.as_object_mut().unwrap().retain(|name, value| is_shown(name) && usual[name] != *value);
    (id, event)
}

fn manifest(mut object: Value) -> Value {
    let from_server = ["name", "namespace", "uid", "resourceVersion", "creationTimestamp", "generation"];
    object["metadata"].as_object_mut().unwrap().retain(|name, _| !from_server.contains(&&**name));
    object.as_object_mut().unwrap().retain(|name, _| name != "kind" && name != "status");
    for (name, value) in object.get_mut("data").and_then(Value::as_object_mut).into_iter().flatten() {
        let label = if name == "ca.crt" { certificates::label(text(value)) } else { None };
        *value = json!(label.unwrap_or("(issued)".into()));
    }
    sort_keys(&mut object);
    object
}
