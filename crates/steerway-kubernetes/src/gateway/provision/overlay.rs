//! The JSON of `--gateway-overlay`, and how it is merged into a manifest.

use std::str::FromStr;

use serde::Deserialize;
use serde_json::{Map, Value};

/// The operator's additions to every data plane.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overlay {
    pub(super) deployment: Map<String, Value>,
    pub(super) container: Map<String, Value>,
    pub(super) service: Map<String, Value>,
}

impl FromStr for Overlay {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text)
    }
}

/// Objects are merged, lists are appended, and `null` removes a key.
pub(super) fn merge_overlay(overlay: &Map<String, Value>, base: &mut Value) {
    let Value::Object(base) = base else { return };
    for (key, value) in overlay {
        match (value, base.get_mut(key)) {
            (Value::Null, _) => _ = base.shift_remove(key),
            (Value::Object(inner), Some(old @ Value::Object(_))) => merge_overlay(inner, old),
            (Value::Array(more), Some(Value::Array(old))) => old.extend_from_slice(more),
            _ => _ = base.insert(key.clone(), value.clone()),
        }
    }
}
