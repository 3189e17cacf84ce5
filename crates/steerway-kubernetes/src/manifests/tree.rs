//! Finds fields in a YAML tree, and gives its scalars the types that kubectl would.

use serde_json::{Number, Value as Json};
use steerway_model::config::{Node, Value};

/// A node of another type has no entries and no items.
pub(super) trait Tree<'a> {
    fn entries(&self) -> &[(Node<'a>, Node<'a>)];

    fn items(&self) -> &[Node<'a>];

    fn entry(&self, key: &str) -> Option<&(Node<'a>, Node<'a>)> {
        self.entries().iter().find(|(name, _)| name.key() == key)
    }

    fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entry(key).map(|(_, value)| value)
    }

    fn at(&self, path: &[&str]) -> Option<&Node<'a>> {
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(self.get(first)?, |node, key| node.get(key))
    }

    fn items_at(&self, path: &[&str]) -> &[Node<'a>] {
        self.at(path).map_or(&[], Tree::items)
    }

    fn text_at<'s>(&'s self, path: &[&str]) -> Option<&'s str>
    where
        'a: 's,
    {
        self.at(path)?.scalar()
    }
}

impl<'a> Tree<'a> for Node<'a> {
    fn entries(&self) -> &[(Node<'a>, Node<'a>)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    fn items(&self) -> &[Node<'a>] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }
}

pub(super) fn to_json(node: &Node) -> Json {
    match &node.value {
        Value::Null => Json::Null,
        Value::Scalar { text, plain: true } => typed(text),
        Value::Scalar { text, plain: false } => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.key(), to_json(value))).collect(),
    }
}

/// kubectl reads YAML 1.1, in which `no` is a boolean and `010` is 8.
fn typed(text: &str) -> Json {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        _ => number(text).map_or_else(|| text.into(), Json::Number),
    }
}

fn number(text: &str) -> Option<Number> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    let text = text.replace('_', "");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (digits, radix) = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix)))
        .unwrap_or((unsigned, 10));
    if digits.starts_with(|first: char| first.is_ascii_alphanumeric())
        && let Ok(whole) = i64::from_str_radix(digits, radix)
    {
        return Some(if text.starts_with('-') { -whole } else { whole }.into());
    }
    let float: f64 = text.parse().ok()?;
    // kubectl sends 80.0 as 80.
    let whole = float as i64;
    if whole as f64 == float { Some(whole.into()) } else { Number::from_f64(float) }
}
