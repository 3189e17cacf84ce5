//! A log line's text, and the key by which its repeats are recognised.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use tracing::Event;
use tracing::field::{Field, Visit};

/// These fields say to whom or when something happened, so they are not part of the key.
const NOT_IN_KEY: [&str; 4] = ["node", "address", "client", "version"];
/// The limit for the message, and for each other field.
const MAX_FIELD_BYTES: usize = 500;

/// A log line, truncated to a bounded size.
#[derive(Default)]
pub(super) struct LogLine {
    pub(super) message: String,
    pub(super) fields: String,
}

#[derive(Default)]
struct LineVisitor {
    key: DefaultHasher,
    line: LogLine,
}

impl LogLine {
    /// Also returns the key: a hash of the call site and the text fields. Numbers are only counts and ids.
    pub(super) fn from_event(event: &Event<'_>) -> (u64, Self) {
        let mut visitor = LineVisitor::default();
        event.metadata().callsite().hash(&mut visitor.key);
        event.record(&mut visitor);
        (visitor.key.finish(), visitor.line)
    }

    fn push_field(&mut self, field: &Field, text: &str) {
        let kept = &text[..text.floor_char_boundary(MAX_FIELD_BYTES)];
        let ellipsis = if kept.len() < text.len() { "..." } else { "" };
        match field.name() {
            "message" => self.message = format!("{kept}{ellipsis}"),
            name => self.fields += &format!("{name}={kept}{ellipsis} "),
        }
    }
}

impl Visit for LineVisitor {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let text = format!("{value:?}");
        if !NOT_IN_KEY.contains(&field.name()) {
            text.hash(&mut self.key);
        }
        self.line.push_field(field, &text);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.line.push_field(field, &value.to_string());
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.line.push_field(field, &value.to_string());
    }
}
