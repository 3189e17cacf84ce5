//! Errors and warnings in files: what is wrong, where, and how to fix it.

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use anstyle::Style;
use regex::Regex;
use steerway_util::style::{BAD, CAUTION, HINT, STRONG, paint};
use steerway_util::text::{names_a_credential, printable};

use super::span::FileSpan;

/// More diagnostics than this are counted, not shown.
pub const MAX_SHOWN: usize = 200;
const MAX_QUOTED_CHARS: usize = 80;

#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub is_error: bool,
    pub at: FileSpan,
    pub problem: String,
    /// Empty if the problem includes the fix.
    pub fix: String,
}

/// Whom a report is written for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rendering {
    /// With the offending lines, and in colour.
    Terminal,
    /// With the offending lines.
    Log,
    /// Without the offending lines, for readers who may not see the files.
    Remote,
}

impl Diagnostic {
    pub fn error(at: FileSpan, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { is_error: true, at, problem: problem.into(), fix: fix.into() }
    }

    pub fn warning(at: FileSpan, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { is_error: false, ..Self::error(at, problem, fix) }
    }

    fn render(&self, rendering: Rendering) -> String {
        let styled = |style: Style, text: &dyn fmt::Display| match rendering {
            Rendering::Terminal => paint(style, text),
            Rendering::Log | Rendering::Remote => text.to_string(),
        };
        let severity = if self.is_error { styled(BAD, &": error:") } else { styled(CAUTION, &": warning:") };
        let mut text = format!("{}{severity} {}\n", styled(STRONG, &self.at), printable(&self.problem));
        let number = self.at.span.line;
        if number > 0 && !self.at.file.content.is_empty() && rendering != Rendering::Remote {
            let [before, marked, after] = self.at.excerpt().map(|part| printable(&part.replace('\t', " ")));
            let line = format!("{before}{marked}{after}");
            if may_hold_a_key(&line) || may_hold_a_token(&line) {
                text += &format!("{number:>6} | (not shown: it may hold a private key or a token)\n");
            } else {
                let indent = " ".repeat(before.chars().count());
                let marks = indent + &"^".repeat(marked.chars().count().max(1));
                text += &format!("{number:>6} | {line}\n{:>6} | {}\n", "", styled(BAD, &marks));
            }
        }
        if !self.fix.is_empty() {
            text += &format!("  {} {}\n", styled(HINT, &"fix:"), printable(&self.fix));
        }
        text + "\n"
    }
}

/// All diagnostics of one load of the files: errors first, and then by file and position.
#[derive(Debug, Clone, Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn new(mut all: Vec<Diagnostic>) -> Self {
        fn key(diagnostic: &Diagnostic) -> impl Ord {
            (!diagnostic.is_error, &diagnostic.at.file.path, diagnostic.at.span, &diagnostic.problem)
        }
        all.sort_by(|a, b| key(a).cmp(&key(b)));
        // A YAML alias repeats the diagnostics of its anchor.
        all.dedup_by(|a, b| key(a) == key(b));
        Self(all)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    pub fn concerns(&self, file: &Path) -> bool {
        self.iter().any(|diagnostic| *diagnostic.at.file.path == *file)
    }

    pub fn errors(&self) -> usize {
        self.iter().filter(|diagnostic| diagnostic.is_error).count()
    }

    pub fn warnings(&self) -> usize {
        self.0.len() - self.errors()
    }

    pub fn render(&self, rendering: Rendering) -> String {
        let shown: String =
            self.iter().take(MAX_SHOWN).map(|diagnostic| diagnostic.render(rendering)).collect();
        match self.0.len().saturating_sub(MAX_SHOWN) {
            0 => shown,
            more => format!("{shown}... and {more} more\n\n"),
        }
    }
}

/// A user's text for a message: short, and never a key.
pub fn quoted(text: &str) -> String {
    if may_hold_a_key(text) {
        return "this text".into();
    }
    let cut = text.char_indices().nth(MAX_QUOTED_CHARS).map_or(text.len(), |(at, _)| at);
    format!("`{}{}`", &text[..cut], if cut < text.len() { "..." } else { "" })
}

/// Looks for PEM's markers, inline data, or a run of base64 longer than any word.
fn may_hold_a_key(text: &str) -> bool {
    static SIGNS: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"PRIVATE KEY|inline_?([sS]tring|[bB]ytes)|[A-Za-z0-9+/]{56}"));
    SIGNS.as_ref().map_or(true, |signs| signs.is_match(text))
}

fn may_hold_a_token(line: &str) -> bool {
    // A key that ends the line has no value on it.
    line.trim_end()
        .trim_end_matches(':')
        .split(':')
        .rev()
        .skip(1)
        .any(|key| names_a_credential(key.trim_end_matches([' ', '"', '\''])))
}
