//! The patches in a `parametersRef`'s ConfigMap, and how one is applied to a manifest.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

/// The limit for the text of one patch.
const MAX_BYTES: usize = 64 << 10;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Patches {
    pub(super) deployment: Map<String, Value>,
    pub(super) service: Map<String, Value>,
}

impl Patches {
    /// Reads a ConfigMap's `data`. The error has the cause and the fix.
    pub(crate) fn parse(data: &BTreeMap<String, Arc<str>>) -> Result<Self, String> {
        let mut patches = Self::default();
        for (key, text) in data {
            let patch = match &**key {
                "deployment" => &mut patches.deployment,
                "service" => &mut patches.service,
                _ => return Err(format!("its key {key} is not known; use only deployment and service")),
            };
            *patch = parse_patch(text).map_err(|cause| format!("its key {key} {cause}"))?;
        }
        Ok(patches)
    }
}

fn parse_patch(text: &str) -> Result<Map<String, Value>, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("is longer than {MAX_BYTES} bytes; shorten it"));
    }
    // Aliases could expand a tenant's patch without bound, and the error goes to a status that others read.
    let options =
        serde_saphyr::options! { budget: serde_saphyr::budget! { max_aliases: 0 }, with_snippet: false };
    match serde_saphyr::from_str_with_options(text, options) {
        Ok(Value::Object(patch)) => Ok(patch),
        Ok(Value::Null) => Ok(Map::new()),
        Ok(_) => Err("is not a map; write fields of the object, under `metadata` and `spec`".into()),
        Err(error) => Err(format!("cannot be read: {error}; write one YAML document, without aliases")),
    }
}

/// Maps are merged, and `null` removes a field. Items that have a `name` are merged into those of that name, as
/// `kubectl patch` does. Any other list is replaced, so that a patch can narrow `loadBalancerSourceRanges`.
pub(super) fn apply(patch: &Map<String, Value>, base: &mut Value) {
    if !base.is_object() {
        *base = json!({});
    }
    let Value::Object(base) = base else { return };
    for (key, new) in patch {
        if new.is_null() {
            base.shift_remove(key);
            continue;
        }
        match (new, base.entry(key).or_insert(Value::Null)) {
            (Value::Object(fields), old) => apply(fields, old),
            // The arguments up to `--` are the agent's, and the rest Envoy's.
            (Value::Array(args), Value::Array(old)) if key == "args" => {
                old.truncate(old.iter().position(|arg| arg == "--").map_or(0, |index| index + 1));
                old.extend_from_slice(args);
            }
            (Value::Array(items), Value::Array(old)) if are_named(items) => merge_by_name(items, old),
            (_, old) => *old = new.clone(),
        }
    }
}

fn are_named(items: &[Value]) -> bool {
    !items.is_empty() && items.iter().all(|item| item["name"].is_string())
}

fn merge_by_name(items: &[Value], old: &mut Vec<Value>) {
    for item in items {
        // One volume may be mounted at several paths.
        let is_same = |other: &&mut Value| ["name", "mountPath"].iter().all(|key| other[key] == item[key]);
        match (old.iter_mut().find(is_same), item) {
            (Some(same), Value::Object(fields)) => apply(fields, same),
            _ => old.push(item.clone()),
        }
    }
}
