//! Helpers for objects as JSON.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

pub(super) fn pod_status(ip: Ipv4Addr, is_ready: bool) -> Value {
    let conditions = [json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }})];
    json!({"phase": "Running", "podIP": ip, "podIPs": [{"ip": ip}], "conditions": conditions})
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `NAMESPACE/NAME`.
pub(super) fn key(meta: &Value) -> String {
    format!("{}/{}", text(&meta["namespace"]), text(&meta["name"]))
}

/// The value of a `fieldRef`, such as `metadata.name` or `metadata.labels['app']`.
pub(super) fn field<'a>(object: &'a Value, path: &str) -> &'a str {
    let (path, last) = path
        .strip_suffix("']")
        .and_then(|path| path.split_once("['"))
        .map_or((path, None), |(path, last)| (path, Some(last)));
    text(path.split('.').chain(last).fold(object, |value, key| &value[key]))
}
