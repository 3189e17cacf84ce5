//! One file, read into its definitions.

use std::net::SocketAddr;
use std::sync::Arc;

use super::disk::Seen;
use super::fault::{Fault, Span, Text};
use super::keys;
use super::proxy::ProxyDefinition;
use super::raw::RawResource;
use super::reader::{Mention, Reader};
use super::service::ServiceDefinition;
use super::yaml::{self, Node, Value};
use crate::model::{CLUSTER_ENDINGS, Name, XDS_CLUSTER};

const FORMAT_VERSION: &str = "1";

pub(super) struct Defined<T> {
    pub(super) name: Name,
    pub(super) span: Span,
    pub(super) value: T,
}

/// An address that an Envoy binds, and where that is written.
pub(super) type Binding = (SocketAddr, Span);

#[derive(Default)]
pub(super) struct Definitions {
    pub(super) services: Vec<Defined<ServiceDefinition>>,
    pub(super) proxies: Vec<Defined<ProxyDefinition>>,
    pub(super) resources: Vec<RawResource>,
}

pub(super) struct File {
    pub(super) text: Arc<Text>,
    pub(super) definitions: Definitions,
    pub(super) mentions: Vec<Mention>,
    pub(super) faults: Vec<Fault>,
    pub(super) dependencies: Vec<Seen>,
    /// It holds nothing but comments, empty documents and a version.
    pub(super) is_empty: bool,
    /// It was read to its end, so what it does not define is known.
    pub(super) is_whole: bool,
}

impl File {
    pub(super) fn read(text: Text) -> Self {
        let text = Arc::new(text);
        let mut reader =
            Reader { text: text.clone(), faults: Vec::new(), mentions: Vec::new(), dependencies: Vec::new() };
        let yaml::Parsed { documents, faults, is_whole } = yaml::parse(&text.content);
        faults.into_iter().for_each(|fault| reader.error(fault.span, fault.problem, fault.mend));
        let is_header = |document: &Node| match &document.value {
            // What a generator leaves that dies after its first line.
            Value::Map(entries) => entries.iter().all(|(key, _)| key.key().starts_with("version")),
            _ => false,
        };
        let is_empty = is_whole && documents.iter().all(is_header);
        let mut definitions = Definitions::default();
        for document in documents {
            reader.document(&document, &mut definitions);
        }
        let Reader { text, faults, mentions, dependencies } = reader;
        Self { text, definitions, mentions, faults, dependencies, is_empty, is_whole }
    }
}

impl Reader {
    fn document(&mut self, node: &Node, definitions: &mut Definitions) -> Option<()> {
        let fields = self.fields(node, &keys::TOP_LEVEL)?;
        if let Some(version) =
            fields.get("version").filter(|version| version.scalar() != Some(FORMAT_VERSION))
        {
            self.expected::<()>(version, "format version 1", "`version: 1`, or run a newer Steerway");
        }
        for (key, value) in fields.get("services").and_then(|node| self.map(node)).unwrap_or_default() {
            if key.key() == XDS_CLUSTER {
                self.error(
                    key.span,
                    format!("`{XDS_CLUSTER}` is how Envoy's bootstrap names Steerway"),
                    "rename the service",
                );
            }
            if let Some(ending) = CLUSTER_ENDINGS.iter().find(|ending| key.key().ends_with(*ending)) {
                self.error(
                    key.span,
                    format!("a name that ends in `{ending}` is how Steerway names another service's second cluster"),
                    "rename the service",
                );
            }
            let value = self.service(value).unwrap_or_default();
            definitions.services.extend(self.name(key).map(|name| Defined { name, span: key.span, value }));
        }
        for (key, value) in fields.get("proxies").and_then(|node| self.map(node)).unwrap_or_default() {
            let value = self.proxy(value).unwrap_or_default();
            definitions.proxies.extend(self.name(key).map(|name| Defined { name, span: key.span, value }));
        }
        definitions.resources.extend(self.each(fields.get("resources")?, Self::raw_resource));
        Some(())
    }
}
