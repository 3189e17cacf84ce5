//! Keeps the JSON Schema, the cases and the reference up to date with the file format.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::case::{self, Case};
use super::paths::root;
use super::yaml;

/// `name` is a path from the repository's root.
fn assert_generated(name: &str, text: &str) {
    let path = root().join("../..").join(name);
    if std::env::var_os("STEERWAY_TEST_REWRITE").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == text,
        "{name} is out of date: run this test with STEERWAY_TEST_REWRITE=1"
    );
}

#[test]
fn the_committed_schema_is_current() {
    assert_generated("docs/steerway.schema.json", &format!("{:#}\n", steerway_files::schema()));
}

#[test]
fn the_table_of_fields_and_annotations_is_current() {
    assert_generated("docs/annotations.md", &steerway_kubernetes::reference_page());
}

#[test]
fn the_charts_crds_are_current() {
    for crd in steerway_kubernetes::custom_resource_definitions() {
        let name =
            format!("deploy/helm/steerway/crds/{}.yaml", crd["spec"]["names"]["plural"].as_str().unwrap());
        let text = format!(
            "# Generated from Steerway's own types. Do not edit.\n{}",
            yaml::document(crd.as_object().unwrap())
        );
        assert_generated(&name, &text);
    }
}

#[test]
fn the_file_format_keeps_its_keys() {
    let schema = steerway_files::schema();
    let mut lines = Vec::new();
    promise::flatten(&schema, &schema, "", &mut lines);
    promise::keep("file-format", lines);
}

#[test]
fn every_key_is_in_the_reference() {
    let reference = fs::read_to_string(root().join("../../docs/files.md")).unwrap();
    let code = reference.split('`').skip(1).step_by(2);
    let words: BTreeSet<_> =
        code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"_@".contains(c))).collect();
    let mut pointers = BTreeSet::new();
    collect(&steerway_files::schema(), "", &mut pointers);
    pointers
        .retain(|pointer| !pointer.contains(" = ") && !words.contains(pointer.rsplit('/').next().unwrap()));
    assert!(pointers.is_empty(), "docs/files.md does not show these keys as code: {pointers:#?}");
}

#[test]
fn every_key_and_enum_value_of_the_schema_is_used_by_a_valid_case() {
    let schema = steerway_files::schema();
    let mut unused = BTreeSet::new();
    collect(&schema, "", &mut unused);
    assert!(unused.contains("/properties/services"), "the schema's keys were not found");
    for name in case::names().unwrap() {
        if name.starts_with("files-errors/") {
            continue;
        }
        let case = Case::read(&name).unwrap();
        for (_, content) in case.steps[0].files.iter().filter(|(name, _)| name.ends_with(".yaml")) {
            let documents: Vec<Value> = serde_saphyr::from_multiple(str::from_utf8(content).unwrap())
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            documents.iter().for_each(|document| mark_used(&schema, "", document, &mut unused));
        }
    }
    assert!(
        unused.is_empty(),
        "no valid case uses these; add each to one in testing/golden/cases/files: {unused:#?}"
    );
}

/// Collects the JSON pointer of each property, and `POINTER = VALUE` for each value of an enum.
fn collect(node: &Value, pointer: &str, all: &mut BTreeSet<String>) {
    let properties = node["properties"].as_object().into_iter().flatten();
    all.extend(properties.map(|(key, _)| format!("{pointer}/properties/{key}")));
    all.extend(node["enum"].as_array().into_iter().flatten().map(|value| format!("{pointer} = {value}")));
    for (key, child) in node.as_object().into_iter().flatten() {
        collect(child, &format!("{pointer}/{key}"), all);
    }
    for (index, child) in node.as_array().into_iter().flatten().enumerate() {
        collect(child, &format!("{pointer}/{index}"), all);
    }
}

fn mark_used(schema: &Value, pointer: &str, value: &Value, unused: &mut BTreeSet<String>) {
    let Some(node) = schema.pointer(pointer) else { return };
    if node.get("enum").is_some() {
        unused.remove(&format!("{pointer} = {value}"));
    }
    if let Some(target) = node["$ref"].as_str() {
        mark_used(schema, target.trim_start_matches('#'), value, unused);
    }
    for combinator in ["allOf", "anyOf", "oneOf"] {
        for index in 0..node[combinator].as_array().map_or(0, Vec::len) {
            mark_used(schema, &format!("{pointer}/{combinator}/{index}"), value, unused);
        }
    }
    for item in value.as_array().into_iter().flatten() {
        mark_used(schema, &format!("{pointer}/items"), item, unused);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        let child = match node["properties"].get(key) {
            Some(_) => format!("{pointer}/properties/{key}"),
            None => format!("{pointer}/additionalProperties"),
        };
        unused.remove(&child);
        mark_used(schema, &child, field, unused);
    }
}
