//! Contour's CRDs against what Steerway reads and documents.

use std::collections::BTreeSet;

use steerway_kubernetes::CONTOUR_KINDS;
use testkit::kubernetes::contour_crds;

use super::*;

/// A value that has every field of the schema. `paths` gets the path of each.
fn with_every_field(schema: &Value, path: &str, paths: &mut BTreeSet<String>) -> Value {
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (_, Some(fields)) => {
            let field = |(name, schema): (&String, _)| {
                let path = format!("{path}{}{name}", if path.is_empty() { "" } else { "." });
                (name.clone(), with_every_field(schema, &path, paths))
            };
            Value::Object(fields.iter().map(field).collect())
        }
        (Some("array"), _) => json!([with_every_field(&schema["items"], path, paths)]),
        (kind, _) => {
            paths.insert(path.into());
            match kind {
                _ if schema["enum"].is_array() => schema["enum"][0].clone(),
                Some("string") => json!("a"),
                Some("boolean") => json!(true),
                Some("integer") => json!(schema["minimum"].as_u64().unwrap_or(1)),
                _ => json!({}),
            }
        }
    }
}

#[test]
fn every_field_of_the_crds_is_read_and_has_a_row_in_the_table() {
    for yaml in contour_crds().iter().filter(|yaml| yaml.contains("kind: CustomResourceDefinition")) {
        let crd: Value = serde_saphyr::from_str(yaml).unwrap();
        let kind = crd["spec"]["names"]["kind"].as_str().unwrap();
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        let mut paths = BTreeSet::new();
        let spec = with_every_field(schema, "", &mut paths);
        assert_eq!(steerway_kubernetes::unknown_contour_fields(kind, spec), Vec::<String>::new(), "{kind}");

        let (_, rows) = CONTOUR_KINDS.iter().find(|(name, _)| *name == kind).unwrap();
        let covers = |row: &str, path: &str| format!("{path}.").starts_with(&format!("{row}."));
        for path in &paths {
            assert!(rows.iter().any(|row| covers(row.path, path)), "{kind} has no row for {path}");
        }
        for row in *rows {
            assert!(paths.iter().any(|path| covers(row.path, path)), "{kind} has no field {}", row.path);
        }
    }
}
