//! What makes two lines the same.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use tracing::Event;
use tracing::field::{Field, Visit};

/// These say to whom or when a thing happened, and not what.
const NOT_OF_THE_CAUSE: [&str; 4] = ["node", "address", "client", "version"];
/// Of a message, and of each other field.
const KEPT_BYTES: usize = 500;

/// A line, cut to a bounded size.
#[derive(Default)]
pub(super) struct Fields {
    pub(super) message: String,
    pub(super) rest: String,
}

#[derive(Default)]
struct Reader {
    cause: DefaultHasher,
    fields: Fields,
}

impl Fields {
    /// With a hash of its cause: where it is logged, and all of its text. Numbers are only counts and ids.
    pub(super) fn of(event: &Event<'_>) -> (u64, Self) {
        let mut reader = Reader::default();
        event.metadata().callsite().hash(&mut reader.cause);
        event.record(&mut reader);
        (reader.cause.finish(), reader.fields)
    }

    fn keep(&mut self, field: &Field, text: &str) {
        let kept = &text[..text.floor_char_boundary(KEPT_BYTES)];
        let cut = if kept.len() < text.len() { "..." } else { "" };
        match field.name() {
            "message" => self.message = format!("{kept}{cut}"),
            name => self.rest += &format!("{name}={kept}{cut} "),
        }
    }
}

impl Visit for Reader {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let text = format!("{value:?}");
        if !NOT_OF_THE_CAUSE.contains(&field.name()) {
            text.hash(&mut self.cause);
        }
        self.fields.keep(field, &text);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.fields.keep(field, &value.to_string());
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.fields.keep(field, &value.to_string());
    }
}
