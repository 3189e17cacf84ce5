//! The other spellings of a path, which a backend may decode. `request.lua` does the same to each request.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use regex_syntax::ast::{self, Ast};

use super::{Action, PathMatch, Route, merge_slashes};

/// Envoy leaves these as they are written, with or without an escape. A space always has one, but a regex may name it.
const SIGNS: &str = " !$&'()*+,:;=@[]";

impl Route {
    /// Whether it may refuse a request that would match it only once its signs are decoded, as `/%40me` does `/@me`.
    pub fn guards_signs(&self) -> bool {
        let has_signs = matches!(self.matches.path, PathMatch::Regex(_))
            || self.matches.path.text().contains(|c| c == '%' || SIGNS.contains(c));
        has_signs && self.may_refuse()
    }

    pub fn may_refuse(&self) -> bool {
        matches!(&self.action, Action::Respond(response) if response.status >= 400)
            || self.policies.has_guard()
    }

    /// A path with escapes is matched in its decoded forms too. So a route that is written with one must match those
    /// forms, or another spelling would bypass it. Only a guard takes the requests that have a sign without its escape.
    pub fn decoded_paths(&self) -> Vec<PathMatch> {
        let path = &self.matches.path;
        let written = path.text();
        if !written.contains('%') {
            return Vec::new();
        }
        let decoded = |decode: &dyn Fn(&str) -> String| match path {
            PathMatch::Exact(_) => PathMatch::Exact(merge_slashes(&decode(written))),
            PathMatch::Prefix(_) => PathMatch::Prefix(merge_slashes(&decode(written))),
            PathMatch::Segments(_) => PathMatch::segments(&merge_slashes(&decode(written))),
            PathMatch::Regex(_) => PathMatch::Regex(decode_in_regex(written, decode)),
        };
        let with_signs = |text: &str| match unescape_slashes(text) {
            text if self.guards_signs() => unescape_signs(&text),
            text => text.replace("%20", " "),
        };
        let mut forms = vec![path.clone(), decoded(&unescape_slashes), decoded(&with_signs)];
        forms.dedup();
        forms.split_off(1)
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

/// Decodes only the escapes that a regex names as three literals. Replacing text would change what the regex means,
/// as in `[^%20]`, `%20?` and `\%29`.
fn decode_in_regex(regex: &str, decode: &dyn Fn(&str) -> String) -> String {
    let Ok(tree) = ast::parse::Parser::new().parse(regex) else { return regex.into() };
    let Ok(mut escapes) = ast::visit(&tree, LiteralEscapes::default());
    escapes.sort_by_key(|(span, _)| span.start);
    let (mut output, mut copied) = (String::new(), 0);
    for (span, escape) in escapes {
        let decoded = decode(&escape);
        if decoded != escape {
            output += &regex[copied..span.start];
            output += &regex::escape(&decoded);
            copied = span.end;
        }
    }
    output + &regex[copied..]
}

/// The place of each escape in a regex, and the three characters that it matches.
#[derive(Default)]
struct LiteralEscapes(Vec<(Range<usize>, String)>);

impl ast::Visitor for LiteralEscapes {
    type Output = Vec<(Range<usize>, String)>;
    type Err = Infallible;

    fn finish(self) -> Result<Self::Output, Self::Err> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, tree: &Ast) -> Result<(), Self::Err> {
        let Ast::Concat(concat) = tree else { return Ok(()) };
        for items in concat.asts.windows(3) {
            if let [Ast::Literal(sign), Ast::Literal(high), Ast::Literal(low)] = items
                && sign.c == '%'
                && high.c.is_ascii_hexdigit()
                && low.c.is_ascii_hexdigit()
            {
                self.0.push((
                    sign.span.start.offset..low.span.end.offset,
                    String::from_iter([sign.c, high.c, low.c]),
                ));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regex_keeps_its_meaning_when_its_escapes_are_decoded() {
        let decoded = |regex| decode_in_regex(regex, &|text| unescape_signs(&unescape_slashes(text)));
        for (written, expected) in [
            (r"/a%20b/(%2B|c%2f)+%2A", r"/a b/(\+|c/)+\*"),
            (r"/team(?:/x\%29|.*|\%28)", r"/team(?:/x\)|.*|\()"),
            (r"/\x2540/%e2", "/@/%E2"),
        ] {
            assert_eq!(decoded(written), expected);
        }
        for regex in ["/[^%20]+", "/[^%2F]+", "/[!-%20]", "/a%20?b", "/a%2F{0}b", "/a%2[Ff]"] {
            assert_eq!(decoded(regex), regex);
        }
    }
}
