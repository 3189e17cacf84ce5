//! Formats text from users and peers for messages.

use std::fmt::Write;

/// Escapes control characters and invisible characters.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\\' | '"' | '\'' => out.push(c),
            _ => write!(out, "{}", c.escape_debug()).unwrap_or_default(),
        }
    }
    out
}

/// JSON itself escapes only the first 32 control characters, and terminals obey the others too.
pub fn printable_json(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{7f}'..='\u{9f}' => write!(out, "\\u{:04x}", u32::from(c)).unwrap_or_default(),
            _ => out.push(c),
        }
    }
    out
}

/// Whether a header or query parameter of this name is likely to hold a credential.
pub fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    ["authorization", "cookie", "apikey", "token", "secret", "password"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// "did you mean `x`?", if a candidate is close enough.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(typed, candidates).map(|best| format!("did you mean `{best}`?"))
}

/// "did you mean `x`?", or else a list of all the choices.
pub fn guess_or_list<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<_> = choices.into_iter().collect();
    did_you_mean(typed, choices.iter().copied())
        .unwrap_or_else(|| format!("use one of: {}", choices.join(", ")))
}

pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = (typed.len() / 3).clamp(1, 4);
    let near = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(typed.len()) <= allowed);
    let distance = |candidate: &str| {
        // Names of one source share a long suffix, which would be most of the cost.
        let candidate = candidate.to_lowercase();

        let shared = typed.bytes().rev().zip(candidate.bytes().rev()).take_while(|(a, b)| a == b).count();
        strsim::osa_distance(
            &typed[..typed.ceil_char_boundary(typed.len() - shared)],
            &candidate[..candidate.ceil_char_boundary(candidate.len() - shared)],
        )
    };
    let (distance, best) = near.map(|candidate| (distance(candidate), candidate)).min()?;
    (distance <= allowed).then_some(best)
}

/// Truncates a NACK's message where a key could begin, since Envoy quotes the resource that it rejects.
pub fn without_keys(reason: &str) -> &str {
    let markers =
        ["-----BEGIN", "PRIVATE KEY", "inline_bytes", "inline_string", "inlineBytes", "inlineString"];
    &reason[..markers.iter().filter_map(|marker| reason.find(marker)).min().unwrap_or(reason.len())]
}

/// A duration, rounded to one unit.
pub fn span(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.0} h", seconds / 3600.0),
        _ => format!("{:.0} days", seconds / 86_400.0),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    match noun {
        _ if number == 1 => format!("1 {noun}"),
        "proxy" => format!("{number} proxies"),
        _ => format!("{number} {noun}s"),
    }
}

/// Such as "a, b and 3 more".
pub fn list_some(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut items = items.into_iter();
    let listed: Vec<_> = items.by_ref().take(most).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

/// A string literal of Lua that stands for exactly this text.
pub fn lua_string(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        if c.is_ascii_control() || c == '"' || c == '\\' {
            literal.push_str(&format!("\\{:03}", u32::from(c)));
        } else {
            literal.push(c);
        }
    }
    literal + "\""
}
