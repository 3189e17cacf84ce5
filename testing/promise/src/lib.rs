//! Snapshots of the interfaces that the user docs show, one fact a line. See `docs/compatibility.md`.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

/// Fails if `now` lacks a line of `promises/NAME.txt`, or has one more. `STEERWAY_TEST_REWRITE=1` adds those.
#[track_caller]
pub fn keep(name: &str, now: impl IntoIterator<Item = String>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../promises/{name}.txt"));
    let promised: BTreeSet<String> =
        std::fs::read_to_string(&path).unwrap().lines().map(Into::into).collect();
    let now: BTreeSet<_> = now.into_iter().collect();
    let (broken, new) = (&promised - &now, &now - &promised);
    assert!(
        broken.is_empty(),
        "these lines of promises/{name}.txt no longer hold. If they were never released, delete them. If users \
         gain from the break, delete them and put the upgrade step in CHANGELOG.md: {broken:#?}"
    );
    if std::env::var_os("STEERWAY_TEST_REWRITE").is_some() {
        return std::fs::write(path, now.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
    }
    assert!(new.is_empty(), "document these, and then run this test with STEERWAY_TEST_REWRITE=1: {new:#?}");
}

/// Adds to `lines` every path of keys that a JSON Schema allows, with each type and choice at its end.
pub fn flatten(schema: &Value, whole: &Value, path: &str, lines: &mut Vec<String>) {
    if let Some(target) = schema["$ref"].as_str().and_then(|name| whole.pointer(&name[1..])) {
        return flatten(target, whole, path, lines);
    }
    for facts in ["type", "enum", "const"].iter().filter_map(|key| schema.get(key)) {
        let facts = facts.as_array().map_or(std::slice::from_ref(facts), Vec::as_slice);
        lines.extend(facts.iter().map(|fact| format!("{path}: {}", fact.to_string().trim_matches('"'))));
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        flatten(inner, whole, &format!("{path}.{key}"), lines);
    }
    for (keyword, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        if let Some(inner) = schema.get(keyword) {
            flatten(inner, whole, &format!("{path}{step}"), lines);
        }
    }
    for choice in ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten() {
        flatten(choice, whole, path, lines);
    }
}
