//! Reads fields of a Kubernetes object in JSON.

use serde_json::Value;

/// `Kind namespace/name`, or `Kind name`.
pub(super) fn id_of(object: &Value) -> String {
    let kind = text(&object["kind"]);
    let name = text(&object["metadata"]["name"]);
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{kind} {namespace}/{name}"),
        None => format!("{kind} {name}"),
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
