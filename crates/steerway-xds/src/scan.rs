//! One pass over an encoded message that makes it canonical and finds what it refers to.
//!
//! Only the order of map entries varies between runs of one encoder. Sorting them changes no
//! length, so it is done in place, also inside `Any`.

use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::ResourceType;
use crate::resource_type::{CONFIG_SOURCE, EXTENSION_CONFIG};
use crate::schema::{FieldRole, MessageSchema, SCHEMA};
use crate::wire::{Malformed, WireFields, text};

/// The nesting that protobuf's own parsers accept.
const MAX_DEPTH: usize = 100;
/// The field of a filter that makes its name that of a resource.
const CONFIG_DISCOVERY: u32 = 5;

pub(crate) type References = Vec<(ResourceType, Arc<str>)>;

pub(crate) fn scan(schema: &MessageSchema, message: &mut [u8]) -> Result<References, Malformed> {
    let mut references = Vec::new();
    scan_message(schema, message, 0, &mut references)?;
    Ok(references)
}

/// Where one field lies in its message.
struct FieldSpan {
    number: u32,
    /// Where the length-delimited field before it ended.
    after: usize,
    content: Range<usize>,
}

fn next_span(message: &[u8], after: usize) -> Result<Option<FieldSpan>, Malformed> {
    let mut fields = WireFields(&message[after..]);
    Ok(fields.next().transpose()?.map(|(number, content)| {
        let end = message.len() - fields.0.len();
        FieldSpan { number, after, content: end - content.len()..end }
    }))
}

fn scan_message(
    schema: &MessageSchema,
    message: &mut [u8],
    depth: usize,
    found: &mut References,
) -> Result<(), Malformed> {
    if depth > MAX_DEPTH {
        return Err(Malformed);
    }
    let mut entries = Vec::new();
    let mut position = 0;
    while let Some(span) = next_span(message, position)? {
        position = span.content.end;
        let content = &mut message[span.content.clone()];
        match schema.role(span.number) {
            Some(FieldRole::Message(inner)) => {
                scan_message(SCHEMA.schema(*inner), content, depth + 1, found)?
            }
            Some(FieldRole::ConfigSource(inner)) => {
                scan_message(SCHEMA.schema(*inner), content, depth + 1, found)?;
                found.push((CONFIG_SOURCE, xxh3_64(content).to_string().into()));
            }
            Some(FieldRole::MapEntry(inner)) => {
                scan_message(SCHEMA.schema(*inner), content, depth + 1, found)?;
                entries.push(span);
            }
            Some(FieldRole::Any) => scan_any(content, depth + 1, found)?,
            Some(FieldRole::Reference(target)) => {
                let is_inline =
                    *target == EXTENSION_CONFIG && WireFields(message).get(CONFIG_DISCOVERY)?.is_empty();
                let name = &message[span.content];
                if !is_inline && !name.is_empty() {
                    found.push((target.clone(), text(name)?.into()));
                }
            }
            _ => {}
        }
    }
    let adjacent = |a: &FieldSpan, b: &FieldSpan| {
        a.number == b.number && a.content.end == b.after && entry_start(b) == Some(b.after)
    };
    entries.chunk_by(adjacent).filter(|map| map.len() > 1).try_for_each(|map| sort_entries(message, map))
}

fn scan_any(any: &mut [u8], depth: usize, found: &mut References) -> Result<(), Malformed> {
    // A type that Envoy's API lacks is opaque.
    let Some(schema) = SCHEMA.by_url(text(WireFields(any).get(1)?)?) else { return Ok(()) };
    let mut position = 0;
    while let Some(span) = next_span(any, position)? {
        position = span.content.end;
        if span.number == 2 {
            scan_message(schema, &mut any[span.content], depth + 1, found)?;
        }
    }
    Ok(())
}

fn entry_start(span: &FieldSpan) -> Option<usize> {
    span.content.end.checked_sub(crate::wire::wrapped_len(span.number, span.content.len()))
}

fn sort_entries(message: &mut [u8], map: &[FieldSpan]) -> Result<(), Malformed> {
    let mut entries = Vec::with_capacity(map.len());
    for span in map {
        let whole = &message[entry_start(span).ok_or(Malformed)?..span.content.end];
        let content = &message[span.content.clone()];
        // The key is everything but the value, whatever its type.
        let value = WireFields(content).get(2)?.len();
        entries.push((&content[..content.len() - value], whole));
    }
    entries.sort_by_key(|(key, _)| *key);
    let sorted: Vec<u8> = entries.into_iter().flat_map(|(_, whole)| whole).copied().collect();
    let end = map.last().map_or(0, |last| last.content.end);
    message[end - sorted.len()..end].copy_from_slice(&sorted);
    Ok(())
}
