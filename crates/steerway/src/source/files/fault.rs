//! What is wrong in a file, where, and how to mend it.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::source::ObjectFault;
pub(super) use steerway_util::text::did_you_mean;
use steerway_util::text::{names_a_credential, printable};

/// More faults than this are counted, not shown.
pub(super) const SHOWN: usize = 200;
/// How many bytes of a long line are shown on either side of the fault.
const CONTEXT: usize = 100;
const QUOTED_CHARS: usize = 80;

pub(super) struct Text {
    pub(super) path: PathBuf,
    pub(super) content: String,
}

/// A range of bytes, and the line where it starts. Line 0 is the file as a whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub(super) line: u32,
    pub(super) start: u32,
    pub(super) end: u32,
}

#[derive(Clone)]
pub(super) struct Place {
    pub(super) text: Arc<Text>,
    pub(super) span: Span,
}

impl Place {
    pub(super) fn whole_file(path: PathBuf) -> Self {
        Self { text: Arc::new(Text { path, content: String::new() }), span: Span::default() }
    }

    /// The line, as the text before the fault, the fault, and the text after it.
    fn excerpt(&self) -> [&str; 3] {
        let content = &self.text.content;
        let start = content.floor_char_boundary(self.span.start as usize);
        let before = &content[content.floor_char_boundary(start.saturating_sub(CONTEXT))..start];
        let rest = &content[start..content.floor_char_boundary(start + CONTEXT)];
        let rest = rest.split(['\n', '\r']).next().unwrap_or_default();
        let length = (self.span.end as usize).saturating_sub(start);
        let (marked, after) = rest.split_at(rest.floor_char_boundary(length));
        [before.rsplit(['\n', '\r']).next().unwrap_or_default(), marked, after]
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&self.text.path.to_string_lossy()))?;
        if self.span.line > 0 { write!(f, ":{}", self.span.line) } else { Ok(()) }
    }
}

#[derive(Clone)]
pub(crate) struct Fault {
    pub(super) is_error: bool,
    pub(super) place: Place,
    pub(super) problem: String,
    pub(super) mend: String,
}

impl Fault {
    pub(super) fn error(place: Place, problem: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { is_error: true, place, problem: problem.into(), mend: mend.into() }
    }

    pub(super) fn warning(place: Place, problem: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { is_error: false, ..Self::error(place, problem, mend) }
    }
}

/// `{:#}` leaves out the line itself, for readers who may not see the files.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error { "error" } else { "warning" };
        writeln!(f, "{}: {severity}: {}", self.place, printable(&self.problem))?;
        if self.place.span.line > 0 && !f.alternate() {
            let [before, marked, after] =
                self.place.excerpt().map(|part| printable(&part.replace('\t', " ")));
            let line = format!("{before}{marked}{after}");
            if may_hold_a_key(&line) || may_hold_a_token(&line) {
                writeln!(
                    f,
                    "{:>6} | (not shown: it may hold a private key or a token)",
                    self.place.span.line
                )?;
            } else {
                writeln!(f, "{:>6} | {line}", self.place.span.line)?;
                let (indent, width) = (before.chars().count(), marked.chars().count().max(1));
                writeln!(f, "{:>6} | {:indent$}{}", "", "", "^".repeat(width))?;
            }
        }
        write!(f, "  mend: {}", printable(&self.mend))
    }
}

/// All the faults of one reading, errors first, each in the order of the files.
#[derive(Clone, Default)]
pub(crate) struct Report(Vec<Fault>);

impl Report {
    pub(super) fn new(mut faults: Vec<Fault>) -> Self {
        fn key(fault: &Fault) -> impl Ord {
            (!fault.is_error, &fault.place.text.path, fault.place.span, &fault.problem)
        }
        faults.sort_by(|a, b| key(a).cmp(&key(b)));
        // An alias repeats the faults of what it names.
        faults.dedup_by(|a, b| key(a) == key(b));
        Self(faults)
    }

    pub(super) fn concerns(&self, file: &std::path::Path) -> bool {
        self.0.iter().any(|fault| fault.place.text.path == file)
    }

    pub(crate) fn faults(&self) -> impl Iterator<Item = ObjectFault> {
        self.0.iter().map(|fault| ObjectFault {
            object: fault.place.to_string(),
            cause: fault.problem.clone(),
            mend: Some(fault.mend.clone()),
            concerns: None,
        })
    }

    pub(crate) fn errors(&self) -> usize {
        self.0.iter().filter(|fault| fault.is_error).count()
    }

    pub(crate) fn warnings(&self) -> usize {
        self.0.len() - self.errors()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for fault in self.0.iter().take(SHOWN) {
            fault.fmt(f)?;
            f.write_str("\n\n")?;
        }
        match self.0.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "... and {more} more\n\n"),
        }
    }
}

/// A user's text for a message: short, and never a key.
pub(super) fn quoted(text: &str) -> String {
    if may_hold_a_key(text) {
        return "this text".into();
    }
    let cut = text.char_indices().nth(QUOTED_CHARS).map_or(text.len(), |(at, _)| at);
    format!("`{}{}`", &text[..cut], if cut < text.len() { "..." } else { "" })
}

/// PEM's own marks, inline data, or a run of base64 longer than any word.
fn may_hold_a_key(text: &str) -> bool {
    static SIGNS: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"PRIVATE KEY|inline_?([sS]tring|[bB]ytes)|[A-Za-z0-9+/]{56}"));
    SIGNS.as_ref().map_or(true, |signs| signs.is_match(text))
}

fn may_hold_a_token(line: &str) -> bool {
    line.split(':').rev().skip(1).any(|key| names_a_credential(key.trim_end_matches([' ', '"', '\''])))
}
