//! The state of reading one file. An invalid value adds a diagnostic and reading goes on, so one run finds all.

use std::fmt::{self, Display};
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use steerway_util::Name;

use super::diagnostic::{Diagnostic, quoted};
use super::fields::Fields;
use super::span::{FileSpan, FileText, Span};
use super::yaml::{Node, Value};
use crate::origin::Origin;
use crate::validate::InvalidValue;

/// Past this many diagnostics in a file, more add nothing but memory.
const MAX_DIAGNOSTICS: usize = 10_000;

/// The part of the file that is being read. Routes are written alike in several, but not all keys work in each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Section {
    HttpListener,
    /// A listener of the protocol `tcp` or `tls`.
    TcpListener,
    UdpListener,
    /// A service's own routes, which only gRPC clients get.
    GrpcRoutes,
    Failover,
}

/// A use of a service's name. It is checked once all files are read.
#[derive(Debug)]
pub struct ServiceReference {
    pub service: Name,
    pub span: Span,
    pub section: Section,
}

pub struct Reader<'a> {
    file: Arc<FileText>,
    load: &'a mut dyn FnMut(PathBuf) -> io::Result<String>,
    pub section: Section,
    pub diagnostics: Vec<Diagnostic>,
    pub references: Vec<ServiceReference>,
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("file", &self.file).finish_non_exhaustive()
    }
}

impl<'a> Reader<'a> {
    /// `load` reads the other files that this one names, such as certificates.
    pub fn new(file: Arc<FileText>, load: &'a mut dyn FnMut(PathBuf) -> io::Result<String>) -> Self {
        Self { file, load, section: Section::HttpListener, diagnostics: Vec::new(), references: Vec::new() }
    }

    /// Reads another file, which is then watched for changes. A relative path starts at this file's folder.
    pub fn load(&mut self, path: &str) -> io::Result<String> {
        (self.load)(self.file.path.parent().unwrap_or(Path::new("")).join(path))
    }

    pub fn at(&self, span: Span) -> FileSpan {
        FileSpan { file: self.file.clone(), span }
    }

    pub fn origin(&self, span: Span) -> Origin {
        self.at(span).origin()
    }

    pub fn error(&mut self, span: Span, problem: impl Into<String>, fix: impl Into<String>) {
        // Even past the limit, a file with an error must not pass as one with only warnings.
        if self.diagnostics.len() < MAX_DIAGNOSTICS
            || self.diagnostics.last().is_some_and(|last| !last.is_error)
        {
            self.diagnostics.push(Diagnostic::error(self.at(span), problem, fix));
        }
    }

    pub fn warn(&mut self, span: Span, problem: impl Into<String>, fix: impl Into<String>) {
        if self.diagnostics.len() < MAX_DIAGNOSTICS {
            self.diagnostics.push(Diagnostic::warning(self.at(span), problem, fix));
        }
    }

    /// Reports an error and returns `None`.
    pub fn refuse<T>(&mut self, span: Span, problem: impl Into<String>, fix: impl Into<String>) -> Option<T> {
        self.error(span, problem, fix);
        None
    }

    pub fn check<T>(&mut self, span: Span, outcome: Result<T, InvalidValue>) -> Option<T> {
        outcome.map_or_else(|InvalidValue { problem, fix }| self.refuse(span, problem, fix), Some)
    }

    /// Reports a value of the wrong type. A key without a value is one too, since a half-written file ends so.
    pub fn expected<T>(&mut self, node: &Node, what: &str, example: &str) -> Option<T> {
        let found = match &node.value {
            Value::Null => "nothing".into(),
            Value::Scalar { text, .. } => quoted(text),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a map".into(),
        };
        self.refuse(node.span, format!("expected {what}, found {found}"), format!("write {example}"))
    }

    pub fn map<'n>(&mut self, node: &'n Node<'n>) -> Option<&'n [(Node<'n>, Node<'n>)]> {
        match &node.value {
            Value::Map(entries) => Some(entries),
            _ => self.expected(node, "a map", "`key: value` lines indented below, or `{}` for none"),
        }
    }

    pub fn list<'n>(&mut self, node: &'n Node<'n>) -> Option<&'n [Node<'n>]> {
        match &node.value {
            Value::List(items) => Some(items),
            _ => self.expected(
                node,
                "a list",
                "`[first, second]`, lines that start with `- `, or `[]` for none",
            ),
        }
    }

    pub fn text<'n>(&mut self, node: &'n Node) -> Option<&'n str> {
        node.scalar()
            .or_else(|| self.expected(node, "text", "one value; quote it if it starts with `[` or `{`"))
    }

    pub fn number<T: FromStr + PartialOrd + Display>(
        &mut self,
        node: &Node,
        range: RangeInclusive<T>,
    ) -> Option<T> {
        let number = node.scalar().and_then(|text| text.parse().ok());
        number.filter(|number| range.contains(number)).or_else(|| {
            let what = format!("a whole number from {} to {}", range.start(), range.end());
            self.expected(node, &what, "a number within that range, without a unit")
        })
    }

    /// Reports a key that is missing.
    pub fn require<'n>(&mut self, fields: Fields<'n>, key: &str, example: &str) -> Option<&'n Node<'n>> {
        fields.get(key).or_else(|| {
            self.refuse(fields.span, format!("`{key}` is missing"), format!("add `{key}: {example}`"))
        })
    }

    /// Reports a key that makes no sense beside the others.
    pub fn forbid(&mut self, fields: Fields, key: &str, reason: &str, fix: &str) {
        if let Some(span) = fields.key_span(key) {
            self.error(span, format!("`{key}` {reason}"), fix);
        }
    }

    /// Like `forbid`, for a `prepare` function: the key's value is then not read, and adds no errors of its own.
    pub fn exclude(&mut self, fields: &mut Fields, key: &str, reason: &str, fix: &str) {
        self.forbid(*fields, key, reason, fix);
        fields.hide(key);
    }

    /// Returns the first of these keys that is written, and excludes the others.
    pub fn one_of(&mut self, fields: &mut Fields, keys: &[&'static str]) -> Option<&'static str> {
        let first = keys.iter().copied().find(|key| fields.has(key))?;
        for key in keys {
            if *key != first && fields.has(key) {
                self.exclude(
                    fields,
                    key,
                    &format!("cannot be combined with `{first}`"),
                    "keep one, or write two routes",
                );
            }
        }
        Some(first)
    }

    /// Warns that gRPC clients ignore this key, if it is written.
    pub fn warn_not_for_grpc(&mut self, fields: Fields, key: &str, fix: &str) {
        if let Some(span) = fields.key_span(key) {
            self.warn(span, format!("gRPC clients cannot honour `{key}`; only Envoy does"), fix);
        }
    }

    /// Warns of this key in a route that only gRPC clients get.
    pub fn warn_only_for_envoy(&mut self, fields: Fields, key: &str) {
        if self.section == Section::GrpcRoutes {
            self.warn_not_for_grpc(
                fields,
                key,
                "move it to a listener's route: Envoy never gets a service's",
            );
        }
    }
}
