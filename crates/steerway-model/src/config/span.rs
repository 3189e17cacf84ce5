//! Positions in a file.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use steerway_util::text::printable;

use crate::origin::Origin;

/// How many bytes of a long line an excerpt has on either side of the span.
const CONTEXT: usize = 100;

pub struct FileText {
    pub path: Arc<Path>,
    pub content: String,
}

/// The content may hold keys.
impl fmt::Debug for FileText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileText").field("path", &self.path).finish_non_exhaustive()
    }
}

/// A range of bytes, and the line where it starts. Line 0 is the file as a whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub line: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Debug, Clone)]
pub struct FileSpan {
    pub file: Arc<FileText>,
    pub span: Span,
}

impl FileSpan {
    pub fn whole_file(path: &Path) -> Self {
        Self { file: Arc::new(FileText { path: path.into(), content: String::new() }), span: Span::default() }
    }

    pub fn origin(&self) -> Origin {
        Origin::File { path: self.file.path.clone(), line: self.span.line }
    }

    /// The line, as the text before the span, the span, and the text after it.
    pub(super) fn excerpt(&self) -> [&str; 3] {
        let content = &self.file.content;
        let start = content.floor_char_boundary(self.span.start as usize);
        let before = &content[content.floor_char_boundary(start.saturating_sub(CONTEXT))..start];
        let rest = &content[start..content.floor_char_boundary(start + CONTEXT)];
        let rest = rest.split(['\n', '\r']).next().unwrap_or_default();
        let length = (self.span.end as usize).saturating_sub(start);
        let (marked, after) = rest.split_at(rest.floor_char_boundary(length));
        [before.rsplit(['\n', '\r']).next().unwrap_or_default(), marked, after]
    }
}

impl fmt::Display for FileSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&self.file.path.to_string_lossy()))?;
        if self.span.line > 0 { write!(f, ":{}", self.span.line) } else { Ok(()) }
    }
}
