//! Finds the secrets in an encoded resource. It needs no reflection, which would triple the agent's memory.

use crate::schema::{FieldRole, MessageSchema, SCHEMA};
use crate::wire::{Malformed, WireFields, text};

const PEM_LABEL_END: &[u8] = b"PRIVATE KEY-----";
const MAX_DEPTH: u8 = 100;
/// The fields of a `DataSource` that say where its content is.
const LOCATIONS: [(u32, &str); 3] = [(1, "filename"), (4, "environment_variable"), (5, "watched_directory")];

pub fn has_pem_key(content: &[u8]) -> bool {
    content.windows(PEM_LABEL_END.len()).any(|text| text == PEM_LABEL_END)
}

/// Whether a field that Envoy's API marks as sensitive has its content inline, or the configuration of an
/// extension outside that API has a key in PEM. What cannot be read counts as secret.
pub fn has_secret(type_url: &str, content: &[u8]) -> bool {
    SecretScan { depth: 0, is_secret: false }.typed(type_url, content).unwrap_or(true)
}

#[derive(Clone, Copy)]
struct SecretScan {
    depth: u8,
    /// The scan is inside a sensitive field.
    is_secret: bool,
}

fn any_field(
    content: &[u8],
    mut test: impl FnMut(u32, &[u8]) -> Result<bool, Malformed>,
) -> Result<bool, Malformed> {
    for field in WireFields(content) {
        let (number, content) = field?;
        if test(number, content)? {
            return Ok(true);
        }
    }
    Ok(false)
}

impl SecretScan {
    fn enter(self, is_sensitive: bool) -> Result<Self, Malformed> {
        let inner = Self { depth: self.depth + 1, is_secret: self.is_secret || is_sensitive };
        if inner.depth <= MAX_DEPTH { Ok(inner) } else { Err(Malformed) }
    }

    fn typed(self, type_url: &str, content: &[u8]) -> Result<bool, Malformed> {
        if type_url.ends_with(".TypedStruct") {
            return Ok(has_pem_key(content) || self.json_object(WireFields(content).get(2)?)?);
        }
        match SCHEMA.by_url(type_url) {
            Some(schema) => self.message(schema, content),
            None => Ok(self.is_secret || has_pem_key(content)),
        }
    }

    fn message(self, schema: &MessageSchema, content: &[u8]) -> Result<bool, Malformed> {
        let is_a_source = self.is_secret
            && SCHEMA
                .by_url("envoy.config.core.v3.DataSource")
                .is_some_and(|source| std::ptr::eq(source, schema));
        any_field(content, |number, content| {
            let inner = self.enter(schema.sensitive.contains(&number))?;
            match schema.role(number) {
                _ if is_a_source && LOCATIONS.iter().any(|(own, _)| *own == number) => Ok(false),
                Some(
                    FieldRole::Message(index) | FieldRole::ConfigSource(index) | FieldRole::MapEntry(index),
                ) => inner.message(SCHEMA.schema(*index), content),
                Some(FieldRole::Any) => {
                    inner.typed(text(WireFields(content).get(1)?)?, WireFields(content).get(2)?)
                }
                Some(FieldRole::Reference(_)) | None => Ok(inner.is_secret),
            }
        })
    }

    /// A `Struct` has no annotations, so a field counts as sensitive if any field of that name is.
    fn json_object(self, content: &[u8]) -> Result<bool, Malformed> {
        any_field(content, |_, entry| {
            let name = text(WireFields(entry).get(1)?)?;
            let value = WireFields(entry).get(2)?;
            if self.is_secret && LOCATIONS.iter().any(|(_, own)| *own == name) {
                return Ok(false);
            }
            self.enter(SCHEMA.sensitive_names.contains(name))?.json_value(value)
        })
    }

    fn json_value(self, content: &[u8]) -> Result<bool, Malformed> {
        any_field(content, |number, content| match number {
            5 => self.json_object(content),
            6 => any_field(content, |_, item| self.enter(false)?.json_value(item)),
            _ => Ok(self.is_secret),
        })
    }
}
