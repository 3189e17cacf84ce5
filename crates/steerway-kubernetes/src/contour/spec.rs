//! Decodes a spec so that no field is dropped unnoticed, such as one of a newer Contour.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// More unknown fields of one object are not told apart.
const MAX_UNKNOWN_FIELDS: usize = 1000;

#[derive(PartialEq)]
pub(super) struct Spec<T> {
    /// Empty if `unknown` has the whole spec.
    pub(super) fields: T,
    pub(super) unknown: Vec<UnknownField>,
}

#[derive(PartialEq)]
pub(super) struct UnknownField {
    /// Such as `routes[2].services[0].name`. It is empty for the whole spec.
    pub(super) path: String,
    pub(super) message: String,
}

impl<T: DeserializeOwned + Serialize + Default> Spec<T> {
    pub(super) fn decode(mut json: Value) -> Self {
        remove_nulls(&mut json);
        let whole = |message| Self {
            fields: T::default(),
            unknown: vec![UnknownField { path: String::new(), message }],
        };
        if json.is_null() {
            return Self { fields: T::default(), unknown: Vec::new() };
        }
        // serde's own text may quote a header's value.
        let Ok(fields) = T::deserialize(&json) else {
            return whole("a field has a value of the wrong type, or a number that is out of range".into());
        };
        let paths = unknown_paths(&json, &fields);
        if paths.len() > MAX_UNKNOWN_FIELDS {
            return whole(format!("it has {} fields that Steerway does not know", paths.len()));
        }
        let field =
            |path| UnknownField { message: format!("Steerway does not know the field spec.{path}"), path };
        Self { fields, unknown: paths.into_iter().map(field).collect() }
    }
}

impl<T> Spec<T> {
    /// The first unknown field of the spec itself, which may be about all of it.
    pub(super) fn unknown_at_top(&self) -> Option<&UnknownField> {
        self.unknown.iter().find(|field| !field.path.contains('.'))
    }

    /// The first unknown field below this path.
    pub(super) fn unknown_below(&self, path: &str) -> Option<&UnknownField> {
        self.unknown
            .iter()
            .find(|field| field.path.strip_prefix(path).is_some_and(|rest| rest.starts_with(['.', '['])))
    }
}

/// A key without a value counts as absent, as it does to the API server.
pub(super) fn remove_nulls(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}

/// The keys of `written` that were dropped as it became `decoded`.
pub(super) fn unknown_paths(written: &Value, decoded: &impl Serialize) -> Vec<String> {
    let mut paths = Vec::new();
    find_unknown(written, &serde_json::to_value(decoded).unwrap_or_default(), &mut String::new(), &mut paths);
    paths
}

fn find_unknown(written: &Value, known: &Value, path: &mut String, found: &mut Vec<String>) {
    let length = path.len();
    match written {
        Value::Object(fields) => {
            for (key, value) in fields {
                path.extend([if length == 0 { "" } else { "." }, key]);
                match known.get(key) {
                    Some(known) => find_unknown(value, known, path, found),
                    None => found.push(path.clone()),
                }
                path.truncate(length);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().filter(|(_, item)| item.is_object()) {
                path.push_str(&format!("[{index}]"));
                find_unknown(item, &known[index], path, found);
                path.truncate(length);
            }
        }
        _ => {}
    }
}
