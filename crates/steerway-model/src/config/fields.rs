use super::span::Span;
use super::yaml::{Node, Value};

/// The entries of a map with fixed keys. Validation finds in it which keys are written, and where.
#[derive(Debug, Clone, Copy)]
pub struct Fields<'a> {
    /// The span of the whole map.
    pub span: Span,
    entries: &'a [(Node<'a>, Node<'a>)],
    /// One bit for each entry that is not to be read.
    hidden: u128,
}

impl<'a> Fields<'a> {
    pub fn of(node: &'a Node<'a>) -> Option<Self> {
        let Value::Map(entries) = &node.value else { return None };
        Some(Self { span: node.span, entries, hidden: 0 })
    }

    pub fn has(self, key: &str) -> bool {
        self.position(key).is_some()
    }

    pub fn get(self, key: &str) -> Option<&'a Node<'a>> {
        self.position(key).map(|index| &self.entries[index].1)
    }

    /// The fields of the map under `key`.
    pub fn nested(self, key: &str) -> Option<Self> {
        self.get(key).and_then(Self::of)
    }

    pub fn key_span(self, key: &str) -> Option<Span> {
        self.position(key).map(|index| self.entries[index].0.span)
    }

    /// The span of the key's value, or of the whole map if the key is not there.
    pub fn value_span(self, key: &str) -> Span {
        self.get(key).map_or(self.span, |node| node.span)
    }

    /// Makes the key look absent from now on.
    pub fn hide(&mut self, key: &str) {
        self.hidden |= self.position(key).map_or(0, bit);
    }

    fn position(self, key: &str) -> Option<usize> {
        let index = self.entries.iter().position(|(name, _)| name.key() == key)?;
        (self.hidden & bit(index) == 0).then_some(index)
    }
}

/// Zero past the last bit. A map with so many entries has unknown keys, and is refused anyway.
fn bit(index: usize) -> u128 {
    u32::try_from(index).ok().and_then(|index| 1_u128.checked_shl(index)).unwrap_or_default()
}
