//! The maps `services` and `proxies`.

use std::marker::PhantomData;

use steerway_model::config::formats::{Identifier, MapOf};
use steerway_model::config::{self, Format, Json, Node, Reader, Span};
use steerway_model::{Name, Origin};

#[derive(Debug)]
pub(crate) struct Named<T> {
    pub(crate) name: Name,
    /// The span of the name.
    pub(crate) span: Span,
    pub(crate) value: T,
}

/// A definition's origin is the line of its name, which its own format does not see.
pub(super) trait SetOrigin: Default {
    fn set_origin(&mut self, origin: Origin);
}

/// A name whose definition is invalid still counts as defined, so that references to it add no further errors.
pub(super) struct ByName<F>(PhantomData<F>);

impl<F: Format<Value: SetOrigin>> Format for ByName<F> {
    type Value = Vec<Named<F::Value>>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self::Value> {
        let entries = reader.map(node)?.iter().filter_map(|(key, value)| {
            let mut value = F::read(value, reader).unwrap_or_default();
            value.set_origin(reader.origin(key.span));
            Some(Named { name: Identifier::read(key, reader)?, span: key.span, value })
        });
        Some(entries.collect())
    }

    fn schema(definitions: &mut config::Definitions) -> Json {
        MapOf::<Identifier, F>::schema(definitions)
    }
}
