//! The other spellings of a path, which a backend may decode. `request.lua` does the same to each request.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Action, PathMatch, Route, merge_slashes};
use crate::validate::re2;

/// Envoy leaves these as they are written, with or without an escape. A space always has one, but a regex may name it.
const SIGNS: &str = " !$&'()*+,:;=@[]";

impl Route {
    /// Whether it may refuse a request that would match it only once its signs are decoded, as `/%40me` does `/@me`.
    pub fn guards_signs(&self) -> bool {
        let has_signs = matches!(self.matches.path, PathMatch::Regex(_))
            || self.matches.path.text().contains(|c| c == '%' || SIGNS.contains(c));
        let refuses = matches!(&self.action, Action::Respond(response) if response.status >= 400);
        has_signs && (refuses || self.policies.has_guard())
    }

    /// A path with escapes is matched in its decoded forms too. So a route that is written with one must match those
    /// forms, or another spelling would bypass it. Only a guard takes the requests that have a sign without its escape.
    pub fn decoded_paths(&self) -> Vec<PathMatch> {
        let path = &self.matches.path;
        let written = path.text();
        if !written.contains('%') {
            return Vec::new();
        }
        let with_slashes = unescape_slashes(written);
        let with_signs = match path {
            _ if !self.guards_signs() => with_slashes.replace("%20", " "),
            PathMatch::Regex(_) => decode_signs(&with_slashes, regex::escape),
            _ => unescape_signs(&with_slashes),
        };
        let mut forms = vec![with_slashes, with_signs];
        forms.dedup();
        let of_kind = |decoded: String| match path {
            PathMatch::Exact(_) => Some(PathMatch::Exact(merge_slashes(&decoded))),
            PathMatch::Prefix(_) => Some(PathMatch::Prefix(merge_slashes(&decoded))),
            PathMatch::Segments(_) => Some(PathMatch::segments(&merge_slashes(&decoded))),
            // What looks like an escape may be a part of a class, as in `[!-%20]`.
            PathMatch::Regex(_) => re2::check(&decoded).is_ok().then_some(PathMatch::Regex(decoded)),
        };
        forms.into_iter().filter(|decoded| decoded != written).filter_map(of_kind).collect()
    }
}

/// Each escaped slash or backslash becomes a slash. Other escapes stay.
pub fn unescape_slashes(path: &str) -> String {
    ["%2F", "%2f", "%5C", "%5c"].iter().fold(path.to_owned(), |path, escape| path.replace(escape, "/"))
}

/// Decodes the signs and the unreserved characters, and puts every other escape in upper case.
pub fn unescape_signs(path: &str) -> String {
    decode_signs(path, str::to_owned)
}

/// `spell` gives the text for a decoded character.
fn decode_signs(path: &str, spell: impl Fn(&str) -> String) -> String {
    static ESCAPE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new("%([0-9A-Fa-f]{2})"));

    let decode = |escape: &Captures<'_>| match u8::from_str_radix(&escape[1], 16).map(char::from) {
        Ok(c) if c.is_ascii_alphanumeric() || "-._~".contains(c) || SIGNS.contains(c) => {
            spell(&c.to_string())
        }
        _ => escape[0].to_ascii_uppercase(),
    };
    ESCAPE.as_ref().map_or(path.into(), |escape| escape.replace_all(path, decode).into())
}
