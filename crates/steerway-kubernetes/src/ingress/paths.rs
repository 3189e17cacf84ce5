//! What a path of an Ingress matches, and what it may have matched under another controller.

use steerway_model::PathMatch;
use steerway_model::validate::re2;

/// As in Contour, these characters make a path of the type ImplementationSpecific a regex.
const REGEX_CHARACTERS: [char; 6] = ['^', '+', '*', '[', ']', '%'];
/// A path with one of these characters may be a regex or a glob to some controller.
const PATTERN_SYNTAX: [char; 10] = ['\\', '^', '+', '*', '?', '(', '|', '[', '{', '$'];

pub(super) fn read(text: &str, path_type: &str) -> Result<PathMatch, String> {
    if path_type == "ImplementationSpecific" && text.contains(REGEX_CHARACTERS) {
        re2::check(text).map_err(|cause| format!("it is not a valid regex: {cause}; {}", re2::FIX))?;
        return Ok(PathMatch::Regex(text.into()));
    }
    if !text.bytes().all(|byte| byte.is_ascii_graphic()) || text.contains(['?', '#']) {
        return Err("leave out the query, and percent-encode spaces and all that is not ASCII".into());
    }
    Ok(match path_type {
        _ if text.is_empty() => PathMatch::default(),
        "Exact" => PathMatch::Exact(text.into()),
        "Prefix" => PathMatch::segments(text),
        _ => PathMatch::Prefix(text.into()),
    })
}

/// The literal prefix of every path that the regex matches.
pub(super) fn literal_prefix(regex: &str) -> &str {
    let regex = regex.trim_start_matches('^');
    let end = regex.find(|c: char| c == '.' || PATTERN_SYNTAX.contains(&c) || !c.is_ascii_graphic());
    let (start, rest) = regex.split_at(end.unwrap_or(regex.len()));
    if regex.contains('|') && !regex.contains('(') {
        ""
    } else if rest.starts_with(['?', '*', '{']) {
        &start[..start.len().saturating_sub(1)]
    } else {
        start
    }
}

pub(super) fn may_be_a_pattern(text: &str) -> bool {
    text.contains(PATTERN_SYNTAX)
}

/// Matches every path that starts with a match of the text, in any letter case, read as a regex or as a glob.
pub(super) fn widest_match(text: &str) -> PathMatch {
    let glob = text.split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
    let readings = [format!("{text}|{glob}"), regex::escape(literal_prefix(text))];
    let valid = readings
        .into_iter()
        .map(|regex| format!("(?i)(?:{regex}).*"))
        .find(|regex| re2::check(regex).is_ok());
    PathMatch::Regex(valid.unwrap_or(".*".into()))
}
