//! The keys as a JSON Schema, for editors. Draft 7 is what they all read.

use serde_json::{Map, Value, json};

use super::{Kind, Shape, TOP_LEVEL};

/// Numbers with units. Which units there are is left to the reader.
const DURATION: &str = r"^\s*([0-9][0-9. ]*[^0-9. ]+\s*)+$|^0$";

pub(crate) fn schema() -> Value {
    let mut definitions = Map::new();
    let file = of_shape(&TOP_LEVEL, &mut definitions);
    definitions.sort_keys();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Steerway",
        "description": "A file for `steerway serve`. `steerway check` finds what a schema cannot.",
        "type": "object",
        "properties": file["properties"],
        "additionalProperties": false,
        "definitions": definitions,
    })
}

fn of_shape(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    let mut properties = Map::new();
    for key in shape.keys {
        let mut property = of_kind(&key.kind, definitions);
        // Draft 7 ignores whatever stands beside a reference.
        if matches!(key.kind, Kind::Map(_)) {
            property = json!({"allOf": [property]});
        }
        property["description"] = key.about.into();
        properties.insert(key.name.into(), property);
    }
    let mut schema = json!({"type": "object", "properties": properties, "additionalProperties": false});
    let required: Vec<_> = shape.keys.iter().filter(|key| key.is_required).map(|key| key.name).collect();
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn of_kind(kind: &Kind, definitions: &mut Map<String, Value>) -> Value {
    match kind {
        // The reader takes `123` and `true` as text where it expects text.
        Kind::Text => json!({"type": ["string", "number", "boolean"]}),
        Kind::Boolean => json!({"type": "boolean"}),
        Kind::Duration => json!({"type": "string", "pattern": DURATION}),
        Kind::Number(range) => json!({"type": "integer", "minimum": range.start(), "maximum": range.end()}),
        Kind::Numbers(numbers) => json!({"enum": numbers}),
        Kind::Percent => json!({"type": "number", "minimum": 0, "maximum": 100}),
        Kind::Word(words) => json!({"enum": words()}),
        Kind::List(item) => json!({"type": "array", "items": of_kind(item, definitions)}),
        Kind::Named(value) => json!({"type": "object", "additionalProperties": of_kind(value, definitions)}),
        Kind::Either(kinds) => {
            json!({"anyOf": kinds.iter().map(|kind| of_kind(kind, definitions)).collect::<Vec<_>>()})
        }
        Kind::Resource => {
            json!({"type": "object", "required": ["@type"], "properties": {"@type": {"type": "string"}}})
        }
        Kind::Map(shape) => {
            let definition = of_shape(shape, definitions);
            definitions.insert(shape.id.into(), definition);
            json!({"$ref": format!("#/definitions/{}", shape.id)})
        }
    }
}
