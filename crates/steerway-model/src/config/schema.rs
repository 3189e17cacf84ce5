//! The JSON Schema of the formats, for editors. Draft 7 is what they all read.

use serde_json::{Map, Value as Json, json};

/// One key of a map.
#[derive(Debug, Clone, Copy)]
pub struct Property {
    pub key: &'static str,
    pub description: &'static str,
    pub is_required: bool,
    pub schema: fn(&mut Definitions) -> Json,
}

/// The named maps that a schema refers to.
#[derive(Debug, Default)]
pub struct Definitions(Map<String, Json>);

impl Definitions {
    /// Returns a reference to the map.
    pub fn define(&mut self, id: &str, properties: &[Property]) -> Json {
        let definition = self.object(properties);
        self.0.insert(id.into(), definition);
        json!({"$ref": format!("#/definitions/{id}")})
    }

    fn object(&mut self, properties: &[Property]) -> Json {
        let mut schemas = Map::new();
        for property in properties {
            let mut schema = (property.schema)(self);
            // Draft 7 ignores the siblings of a reference.
            if schema.get("$ref").is_some() {
                schema = json!({"allOf": [schema]});
            }
            schema["description"] = property.description.into();
            schemas.insert(property.key.into(), schema);
        }
        let mut schema = json!({"type": "object", "properties": schemas, "additionalProperties": false});
        let required: Vec<_> =
            properties.iter().filter(|property| property.is_required).map(|property| property.key).collect();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema
    }
}

pub fn any_of<const N: usize>(schemas: [Json; N]) -> Json {
    json!({"anyOf": Vec::from(schemas)})
}

/// The schema of a whole file, whose top level has these keys.
pub fn document_schema(title: &str, description: &str, properties: &[Property]) -> Json {
    let mut definitions = Definitions::default();
    let top_level = definitions.object(properties);
    definitions.0.sort_keys();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": title,
        "description": description,
        "type": "object",
        "properties": top_level["properties"],
        "additionalProperties": false,
        "definitions": definitions.0,
    })
}
