//! Typed values out of the tree. A value that is wrong leaves a fault and gives `None`, and reading
//! goes on, so that one run finds everything.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use super::disk::Seen;
use super::fault::{Fault, Place, Span, Text, quoted};
use super::keys::Shape;
use super::yaml::{NO_SLASHES, Node, Value};
use crate::model::{LONGEST, Name};
use steerway_util::text::guess_or_list;

const MAX_NAME_BYTES: usize = 512;
/// Past this many faults in a file, the rest add nothing but memory.
const MAX_FAULTS: usize = 10_000;

/// A route's or listener's mention of a service, checked once all files are read.
pub(super) struct Mention {
    pub(super) service: Name,
    pub(super) span: Span,
    pub(super) caller: Caller,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caller {
    Envoy,
    TcpListener,
    Grpc,
    /// Not a caller, but a service that takes over its endpoints.
    Failover,
}

pub(super) struct Reader {
    pub(super) text: Arc<Text>,
    pub(super) faults: Vec<Fault>,
    pub(super) mentions: Vec<Mention>,
    /// The certificates and keys that were read.
    pub(super) dependencies: Vec<Seen>,
}

/// The entries of a map whose keys have been checked.
#[derive(Clone, Copy)]
pub(super) struct Fields<'n, 'a> {
    span: Span,
    entries: &'n [(Node<'a>, Node<'a>)],
}

impl<'n, 'a> Fields<'n, 'a> {
    pub(super) fn of(node: &'n Node<'a>) -> Option<Self> {
        let Value::Map(entries) = &node.value else { return None };
        Some(Self { span: node.span, entries })
    }

    pub(super) fn get(self, key: &str) -> Option<&'n Node<'a>> {
        self.entry(key).map(|(_, value)| value)
    }

    pub(super) fn key_span(self, key: &str) -> Option<Span> {
        self.entry(key).map(|(key, _)| key.span)
    }

    fn entry(self, key: &str) -> Option<&'n (Node<'a>, Node<'a>)> {
        self.entries.iter().find(|(name, _)| name.key() == key)
    }

    /// Overwrites a default, if the key is there and its value is good.
    pub(super) fn set<T>(self, key: &str, target: &mut T, read: impl FnOnce(&'n Node<'a>) -> Option<T>) {
        if let Some(value) = self.get(key).and_then(read) {
            *target = value;
        }
    }
}

impl Reader {
    pub(super) fn place(&self, span: Span) -> Place {
        Place { text: self.text.clone(), span }
    }

    pub(super) fn error(&mut self, span: Span, problem: impl Into<String>, mend: impl Into<String>) {
        if self.faults.len() < MAX_FAULTS || self.faults.last().is_some_and(|last| !last.is_error) {
            self.faults.push(Fault::error(self.place(span), problem, mend));
        }
    }

    pub(super) fn refuse<T>(
        &mut self,
        span: Span,
        problem: impl Into<String>,
        mend: impl Into<String>,
    ) -> Option<T> {
        self.error(span, problem, mend);
        None
    }

    pub(super) fn warn(&mut self, span: Span, problem: impl Into<String>, mend: impl Into<String>) {
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(Fault::warning(self.place(span), problem, mend));
        }
    }

    /// A key with nothing after it is what a half-written file looks like, so it is never a default.
    pub(super) fn expected<T>(&mut self, node: &Node, what: &str, example: &str) -> Option<T> {
        let found = match &node.value {
            Value::Null => "nothing".into(),
            Value::Scalar { text, .. } => quoted(text),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a map".into(),
        };
        self.refuse(node.span, format!("expected {what}, found {found}"), format!("write {example}"))
    }

    pub(super) fn map<'n, 'a>(&mut self, node: &'n Node<'a>) -> Option<&'n [(Node<'a>, Node<'a>)]> {
        match &node.value {
            Value::Map(entries) => Some(entries),
            _ => self.expected(node, "a map", "`key: value` lines indented below, or `{}` for none"),
        }
    }

    pub(super) fn list<'n, 'a>(&mut self, node: &'n Node<'a>) -> Option<&'n [Node<'a>]> {
        match &node.value {
            Value::List(items) => Some(items),
            _ => self.expected(
                node,
                "a list",
                "`[first, second]`, lines that start with `- `, or `[]` for none",
            ),
        }
    }

    /// Reads every item, also after one that is wrong.
    pub(super) fn each<'n, 'a, T>(
        &mut self,
        node: &'n Node<'a>,
        mut read: impl FnMut(&mut Self, &'n Node<'a>) -> Option<T>,
    ) -> Vec<T> {
        self.list(node).unwrap_or_default().iter().filter_map(|item| read(self, item)).collect()
    }

    pub(super) fn fields<'n, 'a>(&mut self, node: &'n Node<'a>, shape: &Shape) -> Option<Fields<'n, 'a>> {
        let entries = self.map(node)?;
        for (key, _) in entries.iter().filter(|(key, _)| shape.names().all(|name| name != key.key())) {
            let mend = match key.key().starts_with("//") {
                true => NO_SLASHES.into(),
                false => guess_or_list(key.key(), shape.names()),
            };
            self.error(key.span, format!("{} has no key {}", shape.called, quoted(key.key())), mend);
        }
        Some(Fields { span: node.span, entries })
    }

    pub(super) fn require<'n, 'a>(
        &mut self,
        fields: Fields<'n, 'a>,
        key: &str,
        example: &str,
    ) -> Option<&'n Node<'a>> {
        fields.get(key).or_else(|| {
            self.refuse(fields.span, format!("`{key}` is missing"), format!("add `{key}: {example}`"))
        })
    }

    /// Refuses a key that makes no sense beside the others.
    pub(super) fn forbid(&mut self, fields: Fields, key: &str, reason: &str, mend: &str) {
        if let Some(span) = fields.key_span(key) {
            self.error(span, format!("`{key}` {reason}"), mend);
        }
    }

    /// The first of these keys that is there. Any other is refused.
    pub(super) fn one_of(&mut self, fields: Fields, keys: &[&'static str]) -> Option<&'static str> {
        let mut given = keys.iter().copied().filter(|key| fields.get(key).is_some());
        let first = given.next()?;
        for key in given {
            self.forbid(
                fields,
                key,
                &format!("cannot stand beside `{first}`"),
                "keep one, or write two routes",
            );
        }
        Some(first)
    }

    pub(super) fn text<'n>(&mut self, node: &'n Node) -> Option<&'n str> {
        node.scalar()
            .or_else(|| self.expected(node, "text", "one value; quote it if it starts with `[` or `{`"))
    }

    pub(super) fn name(&mut self, node: &Node) -> Option<Name> {
        let name = self.text(node)?;
        let is_visible = |c: char| c.is_ascii_graphic() || c.is_alphanumeric();
        if matches!(name, "" | "*")
            || name.starts_with("xdstp:")
            || name.len() > MAX_NAME_BYTES
            || !name.chars().all(is_visible)
        {
            let mend = format!("use up to {MAX_NAME_BYTES} letters, digits and signs, without spaces");
            return self.refuse(node.span, format!("{} cannot be a name", quoted(name)), mend);
        }
        Some(name.into())
    }

    pub(super) fn number<T: FromStr + PartialOrd + Display>(
        &mut self,
        node: &Node,
        range: RangeInclusive<T>,
    ) -> Option<T> {
        node.scalar().and_then(|text| text.parse().ok()).filter(|number| range.contains(number)).or_else(
            || {
                let what = format!("a whole number from {} to {}", range.start(), range.end());
                self.expected(node, &what, "digits alone, within that range")
            },
        )
    }

    /// One of a few words, in any letter case, with `-` or `_`.
    pub(super) fn choice<T: Copy>(&mut self, node: &Node, what: &str, choices: &[(&str, T)]) -> Option<T> {
        let typed = self.text(node)?;
        let word = typed.to_ascii_lowercase().replace('-', "_");
        choices.iter().find(|(name, _)| *name == word).map(|(_, value)| *value).or_else(|| {
            let mend = guess_or_list(&word, choices.iter().map(|(name, _)| *name));
            self.refuse(node.span, format!("{} is not {what}", quoted(typed)), mend)
        })
    }

    pub(super) fn boolean(&mut self, node: &Node) -> Option<bool> {
        let words =
            [("true", true), ("false", false), ("yes", true), ("no", false), ("on", true), ("off", false)];
        self.choice(node, "true or false", &words)
    }

    pub(super) fn duration_or_zero(&mut self, node: &Node) -> Option<Duration> {
        let range = Duration::from_millis(1)..=LONGEST;
        let duration = node.scalar().and_then(|text| humantime::parse_duration(text).ok());
        duration.filter(|duration| duration.is_zero() || range.contains(duration)).or_else(|| {
            self.expected(
                node,
                "a duration from 1ms to a year",
                "a number with its unit, as in 250ms, 2s or 1m",
            )
        })
    }

    pub(super) fn duration(&mut self, node: &Node) -> Option<Duration> {
        let duration = self.duration_or_zero(node)?;
        if duration.is_zero() {
            self.refuse(node.span, "this duration cannot be zero", "write 1ms or more")
        } else {
            Some(duration)
        }
    }
}
