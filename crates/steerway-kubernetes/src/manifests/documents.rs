//! Splits the files into objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_model::config::yaml::{self, SyntaxError};
use steerway_model::config::{Diagnostic, FileSpan, FileText, Node, Span};

use super::excerpts::{SyntaxErrors, masked};
use super::input::InputFile;
use super::schema::{self, Kind, Recognition};
use super::tree::Tree;

/// Each syntax error takes a pass over its file.
const MAX_SYNTAX_ERRORS: usize = 20;

/// One object as it is written.
pub(super) struct Manifest<'a> {
    pub(super) node: Node<'a>,
    /// The file's text, with the content of its Secrets masked.
    pub(super) file: Arc<FileText>,
    pub(super) role: Role,
}

pub(super) enum Role {
    Read {
        kind: &'static Kind,
        api_version: &'static str,
    },
    /// An object from which another controller makes a Secret.
    MakesSecret,
}

impl Manifest<'_> {
    pub(super) fn at(&self, span: Span) -> FileSpan {
        FileSpan { file: self.file.clone(), span }
    }

    pub(super) fn position(&self) -> FileSpan {
        self.at(self.node.get("kind").map_or(self.node.span, |kind| kind.span))
    }
}

#[derive(Default)]
pub(super) struct Documents<'a> {
    pub(super) manifests: Vec<Manifest<'a>>,
    pub(super) other_kinds: BTreeMap<String, usize>,
    pub(super) other_documents: usize,
    pub(super) warnings: Vec<Diagnostic>,
}

/// A document, or an item of a list.
struct Item<'a> {
    node: Node<'a>,
    api_version: Option<String>,
    kind: Option<String>,
}

impl Item<'_> {
    /// A Secret's `kind` may be misspelt.
    fn may_be_a_secret(&self) -> bool {
        self.kind.as_deref() == Some("Secret")
            || self.node.get("data").or(self.node.get("stringData")).is_some()
    }
}

impl<'a> Documents<'a> {
    pub(super) fn parse(files: &'a [InputFile]) -> Result<Self, Vec<Diagnostic>> {
        let mut documents = Self::default();
        let mut errors = Vec::new();
        for file in files {
            documents.add_file(file, &mut errors);
        }
        if errors.is_empty() { Ok(documents) } else { Err(errors) }
    }

    fn add_file(&mut self, input: &'a InputFile, errors: &mut Vec<Diagnostic>) {
        let mut parsed = yaml::parse(&input.content);
        let mut syntax_errors = SyntaxErrors::new(input);
        if !parsed.is_complete {
            return errors.extend(parsed.errors.pop().map(|error| syntax_errors.diagnostic(error)));
        }
        let mut items = Vec::new();
        for document in parsed.documents {
            flatten(document, None, None, &mut items);
        }
        let secrets = items.iter().filter(|item| item.may_be_a_secret()).map(|item| &item.node);
        let file = Arc::new(FileText {
            path: input.path.as_path().into(),
            content: masked(&input.content, secrets),
        });
        // For the start of each item, whether Steerway reads it.
        let mut is_read = BTreeMap::new();
        for item in items {
            let start = item.node.span.start;
            let before = self.manifests.len();
            errors.extend(self.add_item(item, input, &file).err());
            is_read.insert(start, self.manifests.len() > before);
        }
        // A duplicate key in another tool's object is not ours to judge, unless it shows that a `---` is missing.
        for error in parsed.errors {
            if errors.len() >= MAX_SYNTAX_ERRORS {
                break;
            }
            if error.problem.starts_with("`kind` is defined twice") {
                errors.push(
                    syntax_errors
                        .diagnostic(SyntaxError { fix: "put a line `---` between two objects", ..error }),
                );
            } else if is_read.range(..=error.span.start).next_back().is_none_or(|(_, is_read)| *is_read) {
                errors.push(syntax_errors.diagnostic(error));
            }
        }
    }

    fn add_item(
        &mut self,
        item: Item<'a>,
        input: &InputFile,
        file: &Arc<FileText>,
    ) -> Result<(), Diagnostic> {
        let Item { node, api_version, kind } = item;
        let at = |key| FileSpan { file: file.clone(), span: node.get(key).unwrap_or(&node).span };
        let whole_file = || FileSpan::whole_file(&input.path);
        if input.path.file_stem().is_some_and(|stem| stem == "kustomization") {
            let fix = "to check its result, run `kustomize build FOLDER | steerway check --manifests -`";
            self.warnings.push(Diagnostic::warning(whole_file(), "this kustomization is not applied", fix));
        }
        let (Some(api_version), Some(kind)) = (&api_version, &kind) else {
            let missing = if kind.is_some() { "apiVersion" } else { "kind" };
            if node.get("metadata").is_some() && (api_version.is_some() || kind.is_some()) {
                return Err(Diagnostic::error(
                    at("kind"),
                    format!("this object has no `{missing}`"),
                    "add it",
                ));
            }
            if !input.is_in_folder {
                let at = FileSpan { span: node.span, ..whole_file() };
                let problem = "this document is ignored, since it is not a Kubernetes object";
                let fix = "give it `apiVersion` and `kind`; give Steerway's own files without --manifests";
                self.warnings.push(Diagnostic::warning(at, problem, fix));
            }
            self.other_documents += 1;
            return Ok(());
        };
        let role = match schema::recognise(api_version, kind) {
            Recognition::Read { kind, api_version } => Role::Read { kind, api_version },
            Recognition::NotServed { field, problem, fix } => {
                return Err(Diagnostic::error(at(field), problem, fix));
            }
            Recognition::Other => {
                *self.other_kinds.entry(kind.clone()).or_default() += 1;
                if !matches!(&**kind, "Certificate" | "ExternalSecret" | "SealedSecret") {
                    return Ok(());
                }
                Role::MakesSecret
            }
        };
        self.manifests.push(Manifest { node, file: file.clone(), role });
        Ok(())
    }
}

/// The items of a typed list, such as `ServiceList`, may leave out their `apiVersion` and `kind`.
fn flatten<'a>(node: Node<'a>, api_version: Option<&str>, kind: Option<&str>, all: &mut Vec<Item<'a>>) {
    let api_version = node.text_at(&["apiVersion"]).or(api_version);
    let kind = node.text_at(&["kind"]).or(kind).filter(|kind| !kind.is_empty());
    if let Some(item_kind) = kind.and_then(|kind| kind.strip_suffix("List"))
        && let Some(items) = node.get("items")
    {
        let api_version = if item_kind.is_empty() { None } else { api_version };
        items.items().iter().for_each(|item| flatten(item.clone(), api_version, Some(item_kind), all));
    } else if node.items().iter().any(|item| item.get("apiVersion").is_some()) {
        node.items().iter().for_each(|item| flatten(item.clone(), None, None, all));
    } else {
        let [api_version, kind] = [api_version, kind].map(|text| text.map(String::from));
        all.push(Item { node, api_version, kind });
    }
}
