//! The traits that tie a value's syntax, its validation and its JSON Schema together.

use serde_json::{Value as Json, json};
use steerway_util::text::guess_or_list;

use super::diagnostic::quoted;
use super::fields::Fields;
use super::reader::Reader;
use super::schema::{Definitions, Property};
use super::yaml::{COMMENT_FIX, Node};
use crate::validate::InvalidValue;

/// How one value is written. Most formats are marker types, such as `List<Method>`.
pub trait Format {
    type Value;

    /// `None` means that `reader` has been given an error. A container keeps its valid parts.
    fn read(node: &Node, reader: &mut Reader) -> Option<Self::Value>;

    fn schema(definitions: &mut Definitions) -> Json;
}

/// A format that is one scalar.
pub trait TextFormat {
    type Value;

    fn parse(text: &str) -> Result<Self::Value, InvalidValue>;
}

impl<F: TextFormat> Format for F {
    type Value = F::Value;

    fn read(node: &Node, reader: &mut Reader) -> Option<F::Value> {
        let text = reader.text(node)?;
        reader.check(node.span, F::parse(text))
    }

    /// `123` and `true` are read as text where text is expected.
    fn schema(_: &mut Definitions) -> Json {
        json!({"type": ["string", "number", "boolean"]})
    }
}

/// The fixed keys of a map. `#[derive(Config)]` implements this.
pub trait Keys {
    type Value;

    fn has_key(key: &str) -> bool;

    fn properties() -> Vec<Property>;

    /// A key that is absent or invalid leaves its field's default.
    fn read_keys(fields: Fields, reader: &mut Reader) -> Self::Value;
}

/// Reports the keys of a map that `K` does not have. Errors name the map as `called`.
pub fn read_map<'a, K: Keys>(node: &'a Node<'a>, called: &str, reader: &mut Reader) -> Option<Fields<'a>> {
    for (key, _) in reader.map(node)?.iter().filter(|(key, _)| !K::has_key(key.key())) {
        let fix = if key.key().starts_with("//") {
            COMMENT_FIX.into()
        } else {
            guess_or_list(key.key(), K::properties().iter().map(|property| property.key))
        };
        reader.error(key.span, format!("{called} has no key {}", quoted(key.key())), fix);
    }
    Fields::of(node)
}
