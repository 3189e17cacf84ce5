//! Keeps the content of Secrets out of the lines that diagnostics show.

use std::sync::Arc;

use steerway_model::config::yaml::SyntaxError;
use steerway_model::config::{Diagnostic, FileSpan, FileText, Node, Value};

use super::input::InputFile;
use super::tree::Tree;

/// The text with `*` in place of every value of these objects but their kinds and names. Positions stay as they are.
pub(super) fn masked<'a>(content: &str, secrets: impl Iterator<Item = &'a Node<'a>>) -> String {
    let mut bytes = content.as_bytes().to_vec();
    for entry @ (key, value) in secrets.flat_map(Tree::entries) {
        match (key.key(), &value.value) {
            ("apiVersion" | "kind" | "type", _) => {}
            ("metadata", Value::Map(entries)) => {
                let others = entries.iter().filter(|(key, _)| !matches!(key.key(), "name" | "namespace"));
                others.for_each(|entry| mask_entry(entry, &mut bytes));
            }
            _ => mask_entry(entry, &mut bytes),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn mask_entry((key, value): &(Node, Node), bytes: &mut [u8]) {
    // Without a space after its colon, a value is a part of its key.
    mask(if matches!(value.value, Value::Null) { key } else { value }, bytes);
}

fn mask(node: &Node, bytes: &mut [u8]) {
    if matches!(node.value, Value::Scalar { .. }) {
        let range = bytes.get_mut(node.span.start as usize..node.span.end as usize).unwrap_or_default();
        range.iter_mut().filter(|byte| !matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b'*');
    }
    node.items().iter().for_each(|item| mask(item, bytes));
    node.entries().iter().for_each(|entry| mask_entry(entry, bytes));
}

/// Where the YAML is broken, nobody can tell which lines belong to a Secret. So a file that may have one shows none.
pub(super) struct SyntaxErrors<'a> {
    input: &'a InputFile,
    /// Made for the first error.
    shown: Option<Arc<FileText>>,
}

impl<'a> SyntaxErrors<'a> {
    pub(super) fn new(input: &'a InputFile) -> Self {
        Self { input, shown: None }
    }

    pub(super) fn diagnostic(
        &mut self,
        SyntaxError { span, mut problem, mut fix }: SyntaxError,
    ) -> Diagnostic {
        let InputFile { path, content, .. } = self.input;
        let file = self.shown.get_or_insert_with(|| {
            let may_have_a_secret = ["Secret", "stringData"].iter().any(|sign| content.contains(sign));
            let content = if may_have_a_secret { String::new() } else { content.clone() };
            Arc::new(FileText { path: path.as_path().into(), content })
        });
        // The parser's own message may quote the text.
        if file.content.is_empty() && problem.starts_with("not valid YAML") {
            problem =
                "not valid YAML or JSON; the line is not shown, since the file may hold a Secret".into();
        }
        let line = content.lines().nth((span.line as usize).saturating_sub(1));
        if line.is_some_and(|line| line.contains("{{")) {
            fix = "if this is a chart's template, run `helm template CHART | steerway check --manifests -`";
        }
        Diagnostic::error(FileSpan { file: file.clone(), span }, problem, fix)
    }
}
