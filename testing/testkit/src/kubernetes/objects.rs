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
