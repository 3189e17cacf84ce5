//! What Envoy makes of a request's path before it chooses a route.

use steerway_model::merge_slashes;

/// The signs that Envoy percent-encodes in a path.
const ESCAPED: &[u8] = b"\"<>^`{|}";

/// `path` is in ASCII, starts with `/` and has no query. `None` if Envoy refuses it.
pub(crate) fn normalize(path: &str) -> Option<String> {
    let path = normalize_segments(path)?;
    // Envoy keeps the first slash and the last, even with nothing between them.
    Some(if path.len() > 1 && path.bytes().all(|byte| byte == b'/') {
        "//".into()
    } else {
        merge_slashes(&path)
    })
}

/// Like `normalize`, where slashes are not merged.
pub(crate) fn normalize_segments(path: &str) -> Option<String> {
    if path.contains("%00") {
        return None;
    }
    let written: Vec<_> = path.split(['/', '\\']).skip(1).collect();
    let mut segments = Vec::new();
    for (index, &segment) in written.iter().enumerate() {
        let segment = if has_dots_and_parameters(segment) { without_parameters(segment) } else { segment };
        match &*segment.to_ascii_lowercase().replace("%2e", ".") {
            "." => {}
            ".." => _ = segments.pop(),
            _ => {
                segments.push(normalize_escapes(segment));
                continue;
            }
        }
        if index + 1 == written.len() {
            segments.push(String::new());
        }
    }
    Some(format!("/{}", segments.join("/")))
}

pub(crate) fn is_at_or_below(path: &str, parent: &str) -> bool {
    path.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn without_parameters(segment: &str) -> &str {
    segment.split(';').next().unwrap_or(segment)
}

/// Whether it is a segment such as `..;x`, which older Envoys do not take for `..`.
pub(crate) fn has_dots_and_parameters(segment: &str) -> bool {
    segment.starts_with(".;") || segment.starts_with("..;")
}

/// Decodes the unreserved characters, and keeps every other escape as it is written.
fn normalize_escapes(segment: &str) -> String {
    let mut output = String::with_capacity(segment.len());
    // The place of a `%` that starts no escape. It is escaped itself if decoding would make it start one.
    let mut stray = None;
    let mut rest = segment.as_bytes();
    while let [first, after @ ..] = rest {
        let decoded = escape_at(rest);
        match decoded {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => output.push(byte.into()),
            Some(_) => output.extend(rest[..3].iter().map(|&byte| char::from(byte))),
            None if ESCAPED.contains(first) => output.push_str(&format!("%{first:02X}")),
            None => {
                if *first == b'%' {
                    stray = Some(output.len());
                }
                output.push((*first).into());
            }
        }
        rest = if decoded.is_some() { &rest[3..] } else { after };
        if let Some(at) = stray.take_if(|at| escape_at(&output.as_bytes()[*at..]).is_some()) {
            output.insert_str(at + 1, "25");
        }
    }
    output
}

/// The byte that the text's first three stand for, if they are an escape.
fn escape_at(text: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = *text else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    u8::try_from(digit(high)? * 16 + digit(low)?).ok()
}
