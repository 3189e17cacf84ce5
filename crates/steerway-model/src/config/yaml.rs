//! YAML, and so JSON, as a tree that remembers where each value was written.
//!
//! Deserializing into types would stop at the first error. From a tree, all can be reported.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError};

use super::diagnostic::quoted;
use super::span::Span;

const MAX_DEPTH: usize = 128;
const MAX_VALUES: usize = 10_000_000;
/// Aliases may expand a file to this many times its size, and this much more.
const MAX_EXPANSION_FACTOR: usize = 20;
const MAX_EXPANSION_BYTES: usize = 32 << 20;

#[derive(Debug, Clone)]
pub struct Node<'a> {
    pub span: Span,
    pub value: Value<'a>,
}

#[derive(Debug, Clone)]
pub enum Value<'a> {
    Null,
    /// Numbers and booleans too: what is expected decides. `plain` means without quotes.
    Scalar {
        text: Cow<'a, str>,
        plain: bool,
    },
    List(Rc<[Node<'a>]>),
    /// Keys are scalars, each there once.
    Map(Rc<[(Node<'a>, Node<'a>)]>),
}

impl Node<'_> {
    pub fn scalar(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn is_empty_list(&self) -> bool {
        matches!(&self.value, Value::List(items) if items.is_empty())
    }

    /// The text of a map's key.
    pub fn key(&self) -> &str {
        self.scalar().unwrap_or_default()
    }
}

#[derive(Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub problem: String,
    pub fix: &'static str,
}

fn error(span: Span, problem: impl Into<String>, fix: &'static str) -> SyntaxError {
    SyntaxError { span, problem: problem.into(), fix }
}

pub(super) const COMMENT_FIX: &str = "a comment starts with `#`, not `//`";

/// The documents that could be read, and the errors found. Nothing is read past a syntax error.
#[derive(Debug)]
pub struct Parsed<'a> {
    pub documents: Vec<Node<'a>>,
    pub errors: Vec<SyntaxError>,
    pub is_complete: bool,
}

pub fn parse(source: &str) -> Parsed<'_> {
    let mut tree = TreeBuilder {
        size_limit: source.len() * MAX_EXPANSION_FACTOR + MAX_EXPANSION_BYTES,
        ..TreeBuilder::default()
    };
    let outcome = Parser::new_from_str(source).try_for_each(|event| {
        let (event, span) = event.map_err(|error| syntax_error(source, &error))?;
        let range = span.byte_range().unwrap_or_default();
        tree.take(
            event,
            Span { line: span.start.line() as u32, start: range.start as u32, end: range.end as u32 },
        )
    });
    let is_complete = outcome.is_ok();
    tree.errors.extend(outcome.err());
    Parsed { documents: tree.documents, errors: tree.errors, is_complete }
}

fn syntax_error(source: &str, cause: &ScanError) -> SyntaxError {
    let start = source.floor_char_boundary(cause.marker().byte_offset().unwrap_or_default());
    let before = source[..start].rsplit('\n').next().unwrap_or_default();
    let rest = source[start..].lines().next().unwrap_or_default();
    let near = || source[..start].rsplit('\n').take(3).chain([rest]);
    let fix = if before.contains('\t') || rest.starts_with('\t') {
        "indent with spaces, not tabs"
    } else if near().any(|line| line.contains('\u{a0}')) {
        "there is a no-break space on this line or just above; write a plain space"
    } else if near().any(|line| line.trim_start().starts_with("//")) {
        COMMENT_FIX
    } else if rest.starts_with(['*', '@']) || before.ends_with(']') {
        "put quotes around text that starts with `*`, `@` or `[`, as in \"*.example.com\" and \"[::1]:80\""
    } else {
        "check the indentation, brackets, commas and quotes here and on the lines above"
    };
    let span = Span { line: cause.marker().line() as u32, start: start as u32, end: start as u32 };
    error(span, format!("not valid YAML or JSON: {}", cause.info()), fix)
}

/// The size and depth of a value with its aliases expanded.
#[derive(Clone, Copy)]
struct Extent {
    size: usize,
    depth: usize,
}

struct OpenNode<'a> {
    span: Span,
    anchor: usize,
    children: Vec<Node<'a>>,
    size_before: usize,
    depth: usize,
}

#[derive(Default)]
struct TreeBuilder<'a> {
    open: Vec<OpenNode<'a>>,
    anchors: HashMap<usize, (Node<'a>, Extent)>,
    documents: Vec<Node<'a>>,
    errors: Vec<SyntaxError>,
    values: usize,
    size: usize,
    size_limit: usize,
}

impl<'a> TreeBuilder<'a> {
    fn take(&mut self, event: Event<'a>, span: Span) -> Result<(), SyntaxError> {
        if let Event::Scalar { tag: Some(tag), .. }
        | Event::SequenceStart { tag: Some(tag), .. }
        | Event::MappingStart { tag: Some(tag), .. } = &event
            && !tag.is_yaml_core_schema()
        {
            self.errors.push(error(
                span,
                "YAML tags are not supported",
                "remove the tag, or quote text that starts with `!`",
            ));
        }
        let (node, anchor, extent) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
                let extent = Extent { size: value.len() + 8, depth: 0 };
                self.size += extent.size;
                let is_null = plain && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                (
                    Node {
                        span,
                        value: if is_null { Value::Null } else { Value::Scalar { text: value, plain } },
                    },
                    anchor_id,
                    extent,
                )
            }
            Event::Alias { anchor_id, .. } => {
                let circular =
                    || error(span, "an alias inside the value that it names", "write the value out");
                let (node, extent) = self.anchors.get(&anchor_id).cloned().ok_or_else(circular)?;
                self.size += extent.size;
                (node, 0, extent)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.open.push(OpenNode {
                    span,
                    anchor: anchor_id,
                    children: Vec::new(),
                    size_before: self.size,
                    depth: 0,
                });
                self.size += 8;
                return self.check_limits(span, 0);
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(OpenNode { span, anchor, children, size_before, depth }) = self.open.pop() else {
                    return Ok(());
                };
                let value = if matches!(event, Event::MappingEnd { .. }) {
                    self.map(children)
                } else {
                    Value::List(children.into())
                };
                (Node { span, value }, anchor, Extent { size: self.size - size_before, depth: depth + 1 })
            }
            _ => return Ok(()),
        };
        self.values += 1;
        self.check_limits(span, extent.depth)?;
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), extent));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.depth = parent.depth.max(extent.depth);
                parent.children.push(node);
            }
            None if matches!(node.value, Value::Null) => {}
            None => self.documents.push(node),
        }
        Ok(())
    }

    fn check_limits(&self, span: Span, depth: usize) -> Result<(), SyntaxError> {
        if self.open.len() + depth > MAX_DEPTH {
            Err(error(span, format!("values nest deeper than the limit of {MAX_DEPTH}"), "flatten them"))
        } else if self.values > MAX_VALUES {
            Err(error(
                span,
                format!("the file has more than the limit of {MAX_VALUES} values"),
                "split it into several",
            ))
        } else if self.size > self.size_limit {
            let problem = format!("aliases expand the file past the limit of {} bytes", self.size_limit);
            Err(error(span, problem, "do not nest aliases in values that are aliased themselves"))
        } else {
            Ok(())
        }
    }

    fn map(&mut self, children: Vec<Node<'a>>) -> Value<'a> {
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut merged = Vec::new();
        let mut lines = HashMap::with_capacity(children.len() / 2);
        let mut children = children.into_iter();
        while let (Some(key), Some(mut value)) = (children.next(), children.next()) {
            match &key.value {
                Value::Scalar { text, plain: true } if text == "<<" => match value.value {
                    Value::List(maps) => merged.extend(maps.iter().cloned()),
                    _ => merged.push(value),
                },
                Value::Scalar { text, .. } => {
                    if let Some(first) = lines.insert(text.clone(), key.span.line) {
                        let problem = format!("{} is defined twice: here and on line {first}", quoted(text));
                        self.errors.push(error(key.span, problem, "remove or rename one of the two"));
                        continue;
                    }
                    if matches!(value.value, Value::Null) {
                        value.span = key.span;
                    }
                    entries.push((key, value));
                }
                _ => self.errors.push(error(key.span, "this key is not text", "put it in quotes")),
            }
        }

        let mut inherited = HashSet::new();
        for source in &merged {
            let Value::Map(defaults) = &source.value else {
                self.errors.push(error(
                    source.span,
                    "`<<` takes a map or a list of maps",
                    "point the alias at a map",
                ));
                continue;
            };
            let is_new = |(key, _): &&(Node, Node)| !lines.contains_key(key.key());
            entries.extend(
                defaults.iter().filter(is_new).filter(|(key, _)| inherited.insert(key.key())).cloned(),
            );
        }
        Value::Map(entries.into())
    }
}
