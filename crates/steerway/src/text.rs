//! Text from users and peers, made fit for a message.

use std::fmt::Write;

/// Spells out what would steer a terminal or cannot be seen.
pub(crate) fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\\' | '"' | '\'' => out.push(c),
            _ => write!(out, "{}", c.escape_debug()).unwrap_or_default(),
        }
    }
    out
}

/// "did you mean `x`?", if a candidate is close enough.
pub(crate) fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let typed = typed.to_lowercase();
    let allowed = (typed.len() / 3).clamp(1, 4);
    let near = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(typed.len()) <= allowed);
    let (distance, best) =
        near.map(|candidate| (strsim::osa_distance(&typed, &candidate.to_lowercase()), candidate)).min()?;
    (distance <= allowed).then(|| format!("did you mean `{best}`?"))
}
