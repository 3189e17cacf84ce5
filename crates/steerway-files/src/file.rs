//! One file, read into its definitions.

use std::io;
use std::path::Path;
use std::sync::Arc;

use steerway_model::config::{
    Diagnostic, Environment, FileSpan, FileText, Format, Node, Reader, ServiceReference, Span, Value, quoted,
    yaml,
};
use steerway_model::validate::InvalidValue;
use steerway_model::{Name, Origin};

use crate::disk::FileVersion;
use crate::format::{FileConfig, FileDefinitions};

/// A file as it was last read.
#[derive(Debug)]
pub(crate) struct CachedFile {
    pub(crate) version: FileVersion,
    /// The error says why the file cannot be read.
    pub(crate) parsed: Result<ParsedFile, String>,
    /// Its newer content, of which only the edited services have been parsed.
    pub(crate) edited: Option<String>,
}

impl CachedFile {
    pub(crate) fn new(version: FileVersion, content: io::Result<String>) -> Self {
        let parse = |content| ParsedFile::new(FileText { path: version.path.as_path().into(), content });
        Self { parsed: content.map(parse).map_err(|error| error.to_string()), version, edited: None }
    }

    pub(crate) fn is_current(&mut self) -> bool {
        let mut dependencies = self.parsed.iter_mut().flat_map(|parsed| &mut parsed.dependencies);
        self.edited.is_none() && self.version.is_current() && dependencies.all(FileVersion::is_current)
    }
}

#[derive(Debug)]
pub(crate) struct ParsedFile {
    pub(crate) text: Arc<FileText>,
    pub(crate) definitions: FileDefinitions,
    pub(crate) references: Vec<ServiceReference>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The other files that it names, such as certificates.
    pub(crate) dependencies: Vec<FileVersion>,
    /// It holds nothing but comments, empty documents and a version.
    pub(crate) is_empty: bool,
    /// It was parsed to its end, so it is known what it does not define.
    pub(crate) is_complete: bool,
}

impl ParsedFile {
    pub(crate) fn new(text: FileText) -> Self {
        let text = Arc::new(text);
        let folder = text.path.parent().unwrap_or(Path::new(""));
        let mut disk = Disk { folder, dependencies: Vec::new() };
        let mut reader = Reader::new(text.clone(), &mut disk);
        let yaml::Parsed { documents, errors, is_complete } = yaml::parse(&text.content);
        for error in errors {
            reader.error(error.span, error.problem, error.fix);
        }
        let is_empty = is_complete && documents.iter().all(is_only_a_header);
        let mut definitions = FileDefinitions::default();
        for document in documents {
            definitions.extend(FileConfig::read(&document, &mut reader).unwrap_or_default());
        }
        let Reader { diagnostics, references, .. } = reader;
        let dependencies = disk.dependencies;
        Self { text, definitions, references, diagnostics, dependencies, is_empty, is_complete }
    }

    pub(crate) fn at(&self, span: Span) -> FileSpan {
        FileSpan { file: self.text.clone(), span }
    }
}

/// What a file refers to: other files, and services by their own names.
struct Disk<'a> {
    folder: &'a Path,
    dependencies: Vec<FileVersion>,
}

impl Environment for Disk<'_> {
    fn load(&mut self, path: &str) -> Result<String, InvalidValue> {
        let (version, content) = FileVersion::read(self.folder.join(path));
        self.dependencies.push(version);
        content.map_err(|cause| {
            let fix = match cause.kind() {
                std::io::ErrorKind::InvalidData => {
                    "save it as UTF-8, or convert DER to PEM, as with `openssl crl -inform der`"
                }
                _ => "point to a readable file; a relative path starts at this file's folder",
            };
            InvalidValue::new(format!("cannot read {}: {cause}", quoted(path)), fix)
        })
    }

    fn service(&mut self, name: &str) -> Result<Name, InvalidValue> {
        Ok(name.into())
    }

    fn tenant(&self) -> Option<(&Origin, &str)> {
        None
    }
}

/// A generator that dies after its first line leaves such a document.
fn is_only_a_header(document: &Node) -> bool {
    matches!(&document.value, Value::Map(entries) if entries.iter().all(|(key, _)| key.key().starts_with("version")))
}
