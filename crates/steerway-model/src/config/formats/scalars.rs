use std::marker::PhantomData;
use std::time::Duration;

use serde_json::{Value as Json, json};
use steerway_util::text::guess_or_list;

use crate::config::{Definitions, Fields, Format, Node, Reader, TextFormat, quoted};
use crate::ir::MAX_DURATION;
use crate::validate::InvalidValue;

/// Any text.
#[derive(Debug)]
pub struct Text;

impl TextFormat for Text {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        Ok(text.into())
    }
}

/// A whole number in this inclusive range.
#[derive(Debug)]
pub struct Number<const MIN: u32, const MAX: u32, T = u32>(PhantomData<T>);

impl<const MIN: u32, const MAX: u32, T> Format for Number<MIN, MAX, T>
where
    T: TryFrom<u32>,
{
    type Value = T;

    fn read(node: &Node, reader: &mut Reader) -> Option<T> {
        let number = reader.number(node, MIN..=MAX)?;
        T::try_from(number).ok().or_else(|| reader.expected(node, "a smaller number", "fewer digits"))
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"type": "integer", "minimum": MIN, "maximum": MAX})
    }
}

/// A percentage, read as parts per million.
#[derive(Debug)]
pub struct Percent;

impl Format for Percent {
    type Value = u32;

    fn read(node: &Node, reader: &mut Reader) -> Option<u32> {
        match node.scalar().and_then(|text| text.parse::<f64>().ok()) {
            Some(percent @ 0.0..=100.0) => Some((percent * 10_000.0).round() as u32),
            _ => reader.expected(node, "a percentage from 0 to 100", "a number without `%`, as in 5 or 0.1"),
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"type": "number", "minimum": 0, "maximum": 100})
    }
}

/// A number of bytes, above zero.
#[derive(Debug)]
pub struct ByteSize;

impl Format for ByteSize {
    type Value = u64;

    fn read(node: &Node, reader: &mut Reader) -> Option<u64> {
        // nginx reads `10m` as 2²⁰ times ten, and Kubernetes reads `10M` as 10⁶ times ten.
        let is_ambiguous = |text: &str| text.ends_with(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']);
        let size = node
            .scalar()
            .filter(|text| !is_ambiguous(text))
            .and_then(|text| text.parse::<bytesize::ByteSize>().ok());
        size.map(|size| size.0).filter(|bytes| (1..=1 << 50).contains(bytes)).or_else(|| {
            reader.expected(node, "a size above zero", "a number with its unit, as in 512B, 64KiB or 10MB")
        })
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"type": ["string", "integer"]})
    }
}

/// A few words, each of which stands for a value. `OneOf` is their format.
pub trait Choice {
    type Value: Clone + 'static;

    /// What errors call the value, such as "a protocol".
    const WHAT: &str;
    const WORDS: &[(&str, Self::Value)];

    /// Letter case does not count, and `-` is the same as `_`.
    fn find(typed: &str) -> Option<Self::Value> {
        let word = normalize(typed);
        Self::WORDS.iter().find(|(known, _)| *known == word).map(|(_, value)| value.clone())
    }

    /// The value of a key, with no error if it is invalid. A `prepare` function uses this to look ahead.
    fn peek(fields: Fields, key: &str) -> Option<Self::Value> {
        Self::find(fields.get(key)?.scalar()?)
    }
}

fn normalize(typed: &str) -> String {
    typed.to_ascii_lowercase().replace('-', "_")
}

#[derive(Debug)]
pub struct OneOf<C>(PhantomData<C>);

impl<C: Choice> Format for OneOf<C> {
    type Value = C::Value;

    fn read(node: &Node, reader: &mut Reader) -> Option<C::Value> {
        let typed = reader.text(node)?;
        C::find(typed).or_else(|| {
            let fix = guess_or_list(&normalize(typed), C::WORDS.iter().map(|(word, _)| *word));
            reader.refuse(node.span, format!("{} is not {}", quoted(typed), C::WHAT), fix)
        })
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"enum": C::WORDS.iter().map(|(word, _)| *word).collect::<Vec<_>>()})
    }
}

#[derive(Debug)]
pub struct Boolean;

impl Choice for Boolean {
    type Value = bool;

    const WHAT: &str = "true or false";
    const WORDS: &[(&str, bool)] =
        &[("true", true), ("false", false), ("yes", true), ("no", false), ("on", true), ("off", false)];
}

impl Format for Boolean {
    type Value = bool;

    fn read(node: &Node, reader: &mut Reader) -> Option<bool> {
        OneOf::<Self>::read(node, reader)
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"type": "boolean"})
    }
}

#[derive(Debug)]
pub struct DurationOrZero;

impl Format for DurationOrZero {
    type Value = Duration;

    fn read(node: &Node, reader: &mut Reader) -> Option<Duration> {
        let range = Duration::from_millis(1)..=MAX_DURATION;
        let duration = node.scalar().and_then(|text| humantime::parse_duration(text).ok());
        duration.filter(|duration| duration.is_zero() || range.contains(duration)).or_else(|| {
            reader.expected(
                node,
                "a duration from 1ms to a year",
                "a number with its unit, as in 250ms, 2s or 1m",
            )
        })
    }

    /// The pattern allows numbers with any units. `read` knows which units there are.
    fn schema(_: &mut Definitions) -> Json {
        json!({"type": "string", "pattern": r"^\s*([0-9][0-9. ]*[^0-9. ]+\s*)+$|^0$"})
    }
}

#[derive(Debug)]
pub struct NonZeroDuration;

impl Format for NonZeroDuration {
    type Value = Duration;

    fn read(node: &Node, reader: &mut Reader) -> Option<Duration> {
        match DurationOrZero::read(node, reader)? {
            Duration::ZERO => reader.refuse(node.span, "this duration cannot be zero", "write 1ms or more"),
            duration => Some(duration),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        DurationOrZero::schema(definitions)
    }
}
