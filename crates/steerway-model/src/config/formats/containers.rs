use std::marker::PhantomData;

use serde_json::{Value as Json, json};

use super::scalars::Boolean;
use crate::config::{Definitions, Format, Node, Reader, Span, any_of};

/// A list. Every item is read, also after an invalid one.
#[derive(Debug)]
pub struct List<F>(PhantomData<F>);

impl<F: Format> Format for List<F> {
    type Value = Vec<F::Value>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self::Value> {
        Some(reader.list(node)?.iter().filter_map(|item| F::read(item, reader)).collect())
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({"type": "array", "items": F::schema(definitions)})
    }
}

/// A map whose keys the user chooses. The entries keep their order.
#[derive(Debug)]
pub struct MapOf<K, V>(PhantomData<(K, V)>);

impl<K: Format, V: Format> Format for MapOf<K, V> {
    type Value = Vec<(K::Value, V::Value)>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self::Value> {
        let entries = reader.map(node)?.iter();
        Some(entries.filter_map(|(key, value)| K::read(key, reader).zip(V::read(value, reader))).collect())
    }

    fn schema(definitions: &mut Definitions) -> Json {
        json!({"type": "object", "additionalProperties": V::schema(definitions)})
    }
}

#[derive(Debug)]
pub struct Spanned<T> {
    pub span: Span,
    pub value: T,
}

/// Keeps the position of a value, for a check that comes later.
#[derive(Debug)]
pub struct WithSpan<F>(PhantomData<F>);

impl<F: Format> Format for WithSpan<F> {
    type Value = Spanned<F::Value>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self::Value> {
        F::read(node, reader).map(|value| Spanned { span: node.span, value })
    }

    fn schema(definitions: &mut Definitions) -> Json {
        F::schema(definitions)
    }
}

/// A map, `true` for its defaults, or `false`, which is read as `None`.
#[derive(Debug)]
pub struct Toggle<F>(PhantomData<F>);

impl<F: Format<Value: Default>> Format for Toggle<F> {
    type Value = Option<F::Value>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self::Value> {
        if node.scalar().is_some() {
            return Boolean::read(node, reader).map(|is_on| is_on.then(Default::default));
        }
        F::read(node, reader).map(Some)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([Boolean::schema(definitions), F::schema(definitions)])
    }
}
