//! The regexes of the IR, as Envoy and gRPC evaluate them. Each has passed `validate::re2`.

use regex::bytes::{Regex, RegexBuilder};

const MAX_COMPILED_BYTES: usize = 1 << 20;

/// `None` for a pattern that validation would have refused.
pub fn compile(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).unicode(false).size_limit(MAX_COMPILED_BYTES).build().ok()
}

pub fn compile_whole(pattern: &str) -> Option<Regex> {
    compile(&format!("^(?:{pattern})$"))
}

pub fn matches_whole(pattern: &str, text: &[u8]) -> bool {
    // Most regexes of a large table are ruled out without compiling them.
    text.starts_with(literal_prefix(pattern).0.as_bytes())
        && compile_whole(pattern).is_some_and(|regex| regex.is_match(text))
}

/// RE2's global replacement, in which `\1` stands for the first group.
pub fn replace_all(pattern: &str, text: &str, substitution: &str) -> String {
    let Some(regex) = compile(pattern) else { return text.into() };
    let expand = |groups: &regex::bytes::Captures<'_>| {
        let mut parts = substitution.split('\\');
        let mut expanded = parts.next().unwrap_or_default().as_bytes().to_vec();
        for part in parts {
            let (digit, rest) = part.split_at_checked(1).unwrap_or_default();
            let group = digit.parse().ok().and_then(|number| groups.get(number));
            expanded.extend(group.iter().flat_map(|group| group.as_bytes()).chain(rest.as_bytes()));
        }
        expanded
    };
    String::from_utf8_lossy(&regex.replace_all(text.as_bytes(), expand)).into_owned()
}

/// Text that every whole match starts with, and the rest of the pattern.
pub fn literal_prefix(pattern: &str) -> (String, &str) {
    let mut literal = String::new();
    if pattern.contains('|') {
        return (literal, pattern);
    }
    let mut rest = pattern.strip_prefix('^').unwrap_or(pattern);
    loop {
        let (byte, length) = match rest.as_bytes() {
            [b'\\', sign, ..] if sign.is_ascii_punctuation() => (*sign, 2),
            [byte, ..] if byte.is_ascii() && !br"\.+*?()[]{}^$".contains(byte) => (*byte, 1),
            _ => return (literal, rest),
        };
        if rest[length..].starts_with(['*', '?', '{', '+']) {
            return (literal, rest);
        }
        literal.push(byte.into());
        rest = &rest[length..];
    }
}

/// Every whole match starts with one of these. `None` if there are too many.
pub fn prefixes(pattern: &str) -> Option<Vec<Vec<u8>>> {
    let tree = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern).ok()?;
    let prefixes = regex_syntax::hir::literal::Extractor::new().extract(&tree);
    Some(prefixes.literals()?.iter().map(|literal| literal.as_bytes().into()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_prefix_ends_before_anything_optional() {
        for (pattern, literal, rest) in [
            (r"^/a\.b/.*", "/a.b/", ".*"),
            ("/ab?c", "/a", "b?c"),
            ("/a|/b", "", "/a|/b"),
            ("(?i)/a", "", "(?i)/a"),
            (r"/a\d", "/a", r"\d"),
            ("/a{0}", "/", "a{0}"),
        ] {
            assert_eq!(literal_prefix(pattern), (literal.into(), rest));
        }
    }
}
