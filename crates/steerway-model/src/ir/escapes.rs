//! The other spellings of a path, which a backend may decode. `request.lua` does the same to each request.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Action, PathMatch, Route, merge_slashes};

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

    /// A path with escapes is matched in its decoded form too. So a route that is written with one must match that
    /// form, or another spelling would bypass it.
    pub fn decoded_path(&self) -> Option<PathMatch> {
        let path = &self.matches.path;
        let written = path.text();
        if !written.contains('%') {
            return None;
        }
        let mut decoded = unescape_slashes(written);
        if self.guards_signs() && !matches!(path, PathMatch::Regex(_)) {
            decoded = unescape_signs(&decoded);
        }
        if decoded == written {
            return None;
        }
        let merged = merge_slashes(&decoded);
        Some(match path {
            PathMatch::Exact(_) => PathMatch::Exact(merged),
            PathMatch::Prefix(_) => PathMatch::Prefix(merged),
            PathMatch::Segments(_) => PathMatch::segments(&merged),
            PathMatch::Regex(_) => PathMatch::Regex(decoded),
        })
    }
}

/// Each escaped slash or backslash becomes a slash. Other escapes stay.
pub fn unescape_slashes(path: &str) -> String {
    ["%2F", "%2f", "%5C", "%5c"].iter().fold(path.to_owned(), |path, escape| path.replace(escape, "/"))
}

/// Decodes the signs and the unreserved characters, and puts every other escape in upper case.
pub fn unescape_signs(path: &str) -> String {
    static ESCAPE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new("%([0-9A-Fa-f]{2})"));

    let decode = |escape: &Captures<'_>| match u8::from_str_radix(&escape[1], 16).map(char::from) {
        Ok(c) if c.is_ascii_alphanumeric() || "-._~".contains(c) || SIGNS.contains(c) => c.to_string(),
        _ => escape[0].to_ascii_uppercase(),
    };
    ESCAPE.as_ref().map_or(path.into(), |escape| escape.replace_all(path, decode).into())
}
