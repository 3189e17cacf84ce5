//! Headings and tables for a terminal. All text is escaped as it is written.

use std::io::Write;

use anstyle::Style;
use anyhow::{Context, Result};
use steerway_util::style::{FAINT, STRONG, paint};
use steerway_util::text::printable;

pub(super) const PLAIN: Style = Style::new();
/// One long name must not push a whole column aside.
const MAX_COLUMN_WIDTH: usize = 48;

pub(super) struct Cell {
    style: Style,
    text: String,
}

impl Cell {
    fn width(&self) -> usize {
        printable(&self.text).chars().count()
    }
}

pub(super) fn cell(text: impl ToString) -> Cell {
    styled(PLAIN, text)
}

pub(super) fn styled(style: Style, text: impl ToString) -> Cell {
    Cell { style, text: text.to_string() }
}

#[derive(Default)]
pub(super) struct TableWriter(String);

impl TableWriter {
    fn push(&mut self, style: Style, text: &str) {
        self.0.push_str(&paint(style, printable(text)));
    }

    pub(super) fn heading(&mut self, text: &str) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.push(STRONG, text);
        self.0.push('\n');
    }

    /// Indents every line, so that text from a peer cannot pass for a heading.
    pub(super) fn lines(&mut self, indent: usize, style: Style, text: &str) {
        for line in text.lines() {
            self.0.push_str(&" ".repeat(indent));
            self.push(style, line);
            self.0.push('\n');
        }
    }

    pub(super) fn line(&mut self, text: &str) {
        self.lines(2, PLAIN, &printable(text));
    }

    /// Leaves out each column that is empty in every row, so a table without rows writes nothing.
    pub(super) fn table<const N: usize>(
        &mut self,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) {
        let mut rows: Vec<_> = rows.into_iter().collect();
        let columns: Vec<_> =
            (0..N).filter(|&column| rows.iter().any(|row| !row[column].text.is_empty())).collect();
        let Some(&last) = columns.last() else { return };
        rows.insert(0, titles.map(|title| styled(FAINT, title)));
        let widths: [usize; N] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(MAX_COLUMN_WIDTH)
        });
        for row in &rows {
            for &column in &columns {
                let cell = &row[column];
                self.0.push_str("  ");
                self.push(cell.style, &cell.text);
                if column != last {
                    self.0.push_str(&" ".repeat(widths[column].saturating_sub(cell.width())));
                }
            }
            self.0.push('\n');
        }
    }

    /// Strips the colours, unless the output is a terminal that wants them.
    pub(super) fn print(self) -> Result<()> {
        anstream::stdout().lock().write_all(self.0.as_bytes()).context("cannot write to standard output")
    }
}
