//! The structure of a YAML snapshot, and the order of its keys.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// These keys say what a map is about, so they come first.
const FIRST_KEYS: [&str; 9] =
    ["@type", "name", "parentRef", "ancestorRef", "address", "domains", "match", "filter_chain_match", "key"];

/// Resources or objects by their title, under a heading.
pub(super) type Sections = BTreeMap<String, Map<String, Value>>;

/// Protobuf maps and JSON objects have no order of their own.
pub(super) fn sort_keys(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sort_keys),
        Value::Object(fields) => {
            let rank = |key: &str| FIRST_KEYS.iter().position(|first| *first == key).unwrap_or(usize::MAX);
            let mut entries: Vec<_> = std::mem::take(fields).into_iter().collect();
            entries.sort_by(|(a, _), (b, _)| (rank(a), a).cmp(&(rank(b), b)));
            fields.extend(entries);
            fields.values_mut().for_each(sort_keys);
        }
        _ => {}
    }
}
