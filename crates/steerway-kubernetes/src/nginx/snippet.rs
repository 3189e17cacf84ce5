//! The simple forms of snippets, which can be translated exactly. Any other snippet may hold a guard.

use std::collections::HashSet;

use steerway_policy::Variable;
use steerway_policy::header_templates::ResponseChange;

use super::redirects::{self, FixedResponse};
use super::text::{Defined, Text};
use super::values::{self, MAX_ITEMS};

const MAX_BYTES: usize = 32 << 10;
const INSTEAD: &str = "use other annotations or a RoutePolicy for it";

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Snippet {
    pub(crate) request_headers: Vec<(String, Text)>,
    /// An empty text removes the header.
    pub(crate) response_headers: Vec<(ResponseChange, String, Text)>,
    pub(crate) response: Option<FixedResponse>,
}

/// Where a snippet stands, which decides the directives that it may have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Location,
    /// The ConfigMap's, for every location.
    EveryLocation,
    Server,
    Auth,
}

impl Snippet {
    pub(super) fn parse(text: &str, context: Context) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!("write at most {} KiB", MAX_BYTES >> 10));
        }
        let mut snippet = Self::default();
        let mut defined = Defined::new();
        let mut directives = directives(text)?;
        // nginx defines a variable for the whole location, wherever its directive stands.
        directives.sort_by_key(|words| words.first().is_none_or(|name| name != "auth_request_set"));
        // `proxy_set_header` applies to gRPC backends too, so the same `grpc_set_header` adds nothing.
        let arguments_of = |directive: &str, words: &'_ [String]| match words {
            [name, arguments @ ..] if name == directive => Some(arguments.to_vec()),
            _ => None,
        };
        let set: HashSet<_> =
            directives.iter().filter_map(|words| arguments_of("proxy_set_header", words)).collect();
        directives.retain(|words| {
            arguments_of("grpc_set_header", words).is_none_or(|header| !set.contains(&header))
        });
        for words in &directives {
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            snippet.add(&words, context, &mut defined)?;
        }
        if snippet.request_headers.len() + snippet.response_headers.len() > MAX_ITEMS {
            return Err(format!("change at most {MAX_ITEMS} headers"));
        }
        Ok(snippet)
    }

    fn add(&mut self, words: &[&str], context: Context, defined: &mut Defined) -> Result<(), String> {
        let is_in_location = matches!(context, Context::Location | Context::EveryLocation);
        let text = |value| Text::parse_with(value, defined);
        match *words {
            // Envoy passes upgrades on, and keeps its connections.
            ["proxy_set_header", name, value] if is_in_location && is_about_upgrades(name, value) => {}
            ["proxy_http_version", "1.1"] if is_in_location => {}
            ["proxy_set_header", name, value] if context != Context::Server => {
                self.request_headers.push((values::changeable_header(name)?, text(value)?));
            }
            ["proxy_hide_header", name] if is_in_location => {
                self.change(ResponseChange::Replace, name, Text::default())?
            }
            ["more_set_headers", ref headers @ ..] if context != Context::Auth && are_plain(headers) => {
                for header in headers {
                    let (name, value) = header.split_once(':').unwrap_or((header, ""));
                    self.change(ResponseChange::Replace, name.trim(), text(value.trim())?)?;
                }
            }
            ["more_clear_headers", ref names @ ..] if context != Context::Auth && are_plain(names) => {
                for name in names {
                    self.change(ResponseChange::Replace, name.trim_end_matches(':'), Text::default())?;
                }
            }
            ["add_header", name, value] if context != Context::Auth => {
                self.change(ResponseChange::AddOnSuccess, name, text(value)?)?;
            }
            ["add_header", name, value, "always"] if context != Context::Auth => {
                self.change(ResponseChange::Add, name, text(value)?)?;
            }
            ["auth_request_set", variable, source] if context == Context::Location => {
                let (variable, header) =
                    (variable.strip_prefix('$').zip(source.strip_prefix("$upstream_http_")))
                        .ok_or("auth_request_set can only read a header, as in $upstream_http_x_user")?;
                let header = values::header_name(&header.replace('_', "-"))?;
                defined.insert(variable.to_ascii_lowercase(), Variable::AuthHeader(header));
            }
            ["return", status, ref rest @ ..] if context == Context::Location && rest.len() <= 1 => {
                let response = fixed_response(status, rest.first().copied())?;
                self.response.get_or_insert(response);
            }
            _ => return Err(format!("{} cannot be translated; {INSTEAD}", directive_name(words))),
        }
        Ok(())
    }

    fn change(&mut self, change: ResponseChange, name: &str, value: Text) -> Result<(), String> {
        if name.contains('*') {
            return Err("name each header, without `*`".into());
        }
        self.response_headers.push((change, values::changeable_header(name)?, value));
        Ok(())
    }
}

/// Only a word that looks like a directive is shown, since any other may be a credential.
fn directive_name(words: &[&str]) -> String {
    let is_name =
        |word: &&&str| word.len() <= 40 && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    words.first().filter(is_name).map_or("a directive".into(), |name| format!("this use of `{name}`"))
}

fn is_about_upgrades(name: &str, value: &str) -> bool {
    let is = |text: &str, words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    (is(name, &["upgrade"]) && is(value, &["$http_upgrade", "websocket"]))
        || (is(name, &["connection"])
            && is(value, &["upgrade", "$connection_upgrade", "$http_connection", ""]))
}

/// Whether there are arguments, and none is an option such as `-s`.
fn are_plain(arguments: &[&str]) -> bool {
    !arguments.is_empty() && !arguments.iter().any(|argument| argument.starts_with('-'))
}

fn fixed_response(status: &str, argument: Option<&str>) -> Result<FixedResponse, String> {
    match (values::status(200..=599)(status)?, argument) {
        (status @ (301 | 302 | 303 | 307 | 308), Some(url)) => {
            Ok(FixedResponse::Redirect(status, redirects::url(url)?))
        }
        (444 | 300..=399, _) => Err(format!("this use of `return` cannot be translated; {INSTEAD}")),
        (_, Some(body)) if body.contains('$') => Err("the body of `return` cannot have variables".into()),
        (status, body) => {
            Ok(FixedResponse::Text(status, body.filter(|body| !body.is_empty()).map(Into::into)))
        }
    }
}

/// The words of each directive, as nginx splits them.
fn directives(text: &str) -> Result<Vec<Vec<String>>, String> {
    let unfinished = || "end each directive with `;`, and close each quote".to_owned();
    let mut all = Vec::new();
    let mut words = Vec::new();
    let mut chars = text.chars().peekable();
    while let Some(first) = chars.next() {
        match first {
            ';' => all.push(std::mem::take(&mut words)),
            '#' => drop(chars.find(|&c| c == '\n')),
            '{' | '}' => {
                return Err(format!("a block such as `if` or `location` cannot be translated; {INSTEAD}"));
            }
            _ if first.is_ascii_whitespace() => {}
            '"' | '\'' => {
                let mut word = String::new();
                loop {
                    match chars.next().ok_or_else(unfinished)? {
                        c if c == first => break,
                        '\\' => push_escaped(&mut word, chars.next().ok_or_else(unfinished)?),
                        c => word.push(c),
                    }
                }
                words.push(word);
            }
            _ => {
                let mut word = String::from(first);
                let is_in_word = |c: char, word: &str| {
                    !(c.is_ascii_whitespace() || c == ';' || (c == '{' && !word.ends_with('$')))
                };
                while let Some(c) = chars.next_if(|&c| is_in_word(c, &word)) {
                    word.push(c);
                }
                if word.contains('\\') {
                    return Err("put a word with `\\` in quotes".into());
                }
                words.push(word);
            }
        }
    }
    if words.is_empty() { Ok(all) } else { Err(unfinished()) }
}

fn push_escaped(word: &mut String, escaped: char) {
    match escaped {
        'n' => word.push('\n'),
        'r' => word.push('\r'),
        't' => word.push('\t'),
        '"' | '\'' | '\\' => word.push(escaped),
        _ => word.extend(['\\', escaped]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anything_but_a_simple_form_is_refused() {
        for text in [
            "deny all;",
            "more_set_headers 'a: b'; deny all;",
            "more_set_headers 'a: b'",
            "more_set_headers 'a: b;",
            "more_set_headers -s 404 'a: b';",
            "more_set_headers \"a: b\\r\\nc: d\";",
            "more_set_headers 'a: $unknown';",
            "more_set_headers 'Content-Length: 0';",
            "more_clear_headers 'x-*';",
            "if ($http_a) { return 403; }",
            "add_header a b; } location /x { add_header a b;",
            "add_header a b\\;deny all;",
            "add_header a b#\ndeny all;",
            "proxy_set_header Host other;",
            "proxy_set_header x-envoy-retry-on 5xx;",
            "access_by_lua_block { }",
            "return 444;",
            ";",
        ] {
            assert!(Snippet::parse(text, Context::Location).is_err(), "{text}");
        }
        assert!(Snippet::parse("return 403;", Context::Server).is_err());
    }

    #[test]
    fn quotes_and_comments_hide_what_they_hold() {
        let text = "# deny all;\nmore_set_headers \"A: x; deny all; \\\"{}\" 'B:';";
        let headers = Snippet::parse(text, Context::Location).unwrap().response_headers;
        let expected = [("a", Text::literal("x; deny all; \"{}")), ("b", Text::default())];
        assert_eq!(headers, expected.map(|(name, value)| (ResponseChange::Replace, name.into(), value)));
    }
}
