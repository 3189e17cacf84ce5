//! The state of reading one file. An invalid value adds a diagnostic and reading goes on, so one run finds all.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;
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

/// What the enclosing maps say about the value that is being read. A map's changes end with that map.
#[derive(Debug, Clone)]
pub struct Context {
    pub section: Section,
    /// Tells this route, listener or object from all others of its proxy. A rate limit is counted under it.
    pub owner: Name,
    /// Whether the listener has trusted proxies.
    pub is_behind_proxies: bool,
    /// Whether the service is known to speak gRPC.
    pub is_grpc: bool,
}

/// What the configuration can refer to, which differs between the files and Kubernetes.
pub trait Environment {
    /// The text of a file or of a Secret's key. A change of it has the configuration read again.
    fn load(&mut self, reference: &str) -> Result<String, InvalidValue>;

    /// The name in the IR of a service that the configuration names.
    fn service(&mut self, name: &str) -> Result<Name, InvalidValue>;

    /// The object that is being read and its namespace, if a tenant wrote it. The files are the operator's.
    fn tenant(&self) -> Option<(&Origin, &str)>;
}

pub struct Reader<'a> {
    file: Arc<FileText>,
    pub environment: &'a mut dyn Environment,
    pub context: Context,
    pub diagnostics: Vec<Diagnostic>,
    pub references: Vec<ServiceReference>,
    /// What has been made of the files that this one names, by its type and the reference.
    loaded: HashMap<(TypeId, String), Box<dyn Any>>,
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("file", &self.file).finish_non_exhaustive()
    }
}

impl<'a> Reader<'a> {
    pub fn new(file: Arc<FileText>, environment: &'a mut dyn Environment) -> Self {
        let context = Context {
            section: Section::HttpListener,
            owner: Name::default(),
            is_behind_proxies: false,
            is_grpc: false,
        };
        Self {
            file,
            environment,
            context,
            diagnostics: Vec::new(),
            references: Vec::new(),
            loaded: HashMap::new(),
        }
    }

    pub fn is_tenant(&self) -> bool {
        self.environment.tenant().is_some()
    }

    pub fn at(&self, span: Span) -> FileSpan {
        FileSpan { file: self.file.clone(), span }
    }

    pub fn origin(&self, span: Span) -> Origin {
        self.environment.tenant().map_or_else(|| self.at(span).origin(), |(object, _)| object.clone())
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

    /// For a node that names a file. Many routes may name one, and they then share what `read` has made of it.
    pub fn once_for_each_file<T: Any + Clone>(
        &mut self,
        node: &Node,
        read: impl FnOnce(&Node, &mut Self) -> Option<T>,
    ) -> Option<T> {
        let key = (TypeId::of::<T>(), self.text(node)?.to_owned());
        if let Some(known) = self.loaded.get(&key) {
            return known.downcast_ref().cloned();
        }
        let value = read(node, self)?;
        self.loaded.insert(key, Box::new(value.clone()));
        Some(value)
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
        if self.context.section == Section::GrpcRoutes {
            self.warn_not_for_grpc(
                fields,
                key,
                "move it to a listener's route: Envoy never gets a service's",
            );
        }
    }
}
