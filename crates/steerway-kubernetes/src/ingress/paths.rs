//! What a path of an Ingress matches, and what it may have matched under another controller.

use std::sync::OnceLock;

use steerway_model::PathMatch;
use steerway_model::validate::re2;

use crate::settings::IngressDefaults;

/// A certificate's issuer must reach these without credentials.
pub(super) const ACME_CHALLENGES: &str = "/.well-known/acme-challenge/";
/// As in Contour, these characters make a path of the type ImplementationSpecific a regex.
const REGEX_CHARACTERS: [char; 6] = ['^', '+', '*', '[', ']', '%'];
/// A path with one of these characters may be a regex or a glob to some controller.
const PATTERN_SYNTAX: [char; 10] = ['\\', '^', '+', '*', '?', '(', '|', '[', '{', '$'];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PathType {
    Exact,
    Prefix,
    ImplementationSpecific,
}

/// How the paths of a host are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// A path of the type ImplementationSpecific may be a regex.
    Steerway,
    /// No path is a regex, and the type ImplementationSpecific is Prefix.
    Literal,
    /// Every path is a regex in any letter case, which is anchored only at its start.
    Regex,
}

impl Reading {
    pub(super) fn without_regexes(defaults: IngressDefaults) -> Self {
        if defaults == IngressDefaults::Nginx { Self::Literal } else { Self::Steerway }
    }
}

/// Each reading is worked out once, when it is first needed. Its error is the cause.
#[derive(Clone)]
pub(super) struct RulePath {
    /// As it is written.
    pub(super) text: String,
    pub(super) kind: PathType,
    literal: Result<PathMatch, String>,
    /// Under `Reading::Literal`, for a valid path that is not exact.
    prefix: Option<PathMatch>,
    whole_regex: OnceLock<Result<PathMatch, String>>,
    start_regex: OnceLock<Result<StartRegex, String>>,
    widest: OnceLock<PathMatch>,
}

/// A path under `Reading::Regex`.
#[derive(Clone)]
pub(super) struct StartRegex {
    /// It matches the whole of each path, and has no group of its own.
    pub(super) whole: String,
    pub(super) groups: usize,
    matches: PathMatch,
    /// Unless it is of the type Exact: the same with a `/` after it.
    pub(super) below: Option<PathMatch>,
}

impl PartialEq for RulePath {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.kind == other.kind
    }
}

impl RulePath {
    pub(super) fn new(text: String, path_type: &str) -> Self {
        let kind = match path_type {
            "Exact" => PathType::Exact,
            "Prefix" => PathType::Prefix,
            _ => PathType::ImplementationSpecific,
        };
        let literal = literal(&text, kind);
        // nginx does not match a prefix without its last slash.
        let prefix =
            if text.ends_with('/') { PathMatch::Prefix(text.clone()) } else { PathMatch::segments(&text) };
        Self {
            prefix: (kind != PathType::Exact && literal.is_ok()).then_some(prefix),
            text,
            kind,
            literal,
            whole_regex: OnceLock::new(),
            start_regex: OnceLock::new(),
            widest: OnceLock::new(),
        }
    }

    /// An empty path is `/`.
    pub(super) fn text_or_root(&self) -> &str {
        if self.text.is_empty() { "/" } else { &self.text }
    }

    /// The text, and whether it is exact. ingress-nginx tells paths apart by no more than these.
    pub(super) fn key(&self) -> (&str, bool) {
        (self.text_or_root(), self.kind == PathType::Exact)
    }

    pub(super) fn is_exact_root(&self) -> bool {
        self.key() == ("/", true)
    }

    pub(super) fn read(&self, reading: Reading) -> Result<&PathMatch, &String> {
        let is_regex = self.kind == PathType::ImplementationSpecific && self.text.contains(REGEX_CHARACTERS);
        // A challenge's token is no regex, and comes first on every host.
        let is_challenge = self.text.starts_with(ACME_CHALLENGES) && !may_be_a_pattern(&self.text);
        match reading {
            Reading::Steerway if is_regex => {
                self.whole_regex.get_or_init(|| checked(&self.text).map(PathMatch::Regex)).as_ref()
            }
            // As a regex, the exact path `/` would take every request.
            Reading::Regex if !is_challenge && !self.is_exact_root() => {
                self.as_regex().map(|regex| &regex.matches)
            }
            Reading::Literal => self.prefix.as_ref().map_or(self.literal.as_ref(), Ok),
            _ => self.literal.as_ref(),
        }
    }

    pub(super) fn as_regex(&self) -> Result<&StartRegex, &String> {
        self.start_regex.get_or_init(|| StartRegex::new(self.text_or_root(), self.kind)).as_ref()
    }

    /// Matches every request that the path may have matched under another controller.
    pub(super) fn widest(&self) -> &PathMatch {
        self.widest.get_or_init(|| widest_match(&self.text))
    }
}

impl StartRegex {
    fn new(text: &str, kind: PathType) -> Result<Self, String> {
        // Alone first, so that no parenthesis in it closes ours.
        let text = &*checked(text)?;
        // The anchor holds only for the first of a regex's alternatives.
        let skipped = if has_outer_alternatives(text) { ".*?" } else { "" };
        let whole = |text: &str| format!("(?i)^{skipped}(?:^{text}).*$");
        let [own, below] = [whole(text), whole(&format!("{text}/"))];
        checked(&below)?;
        let compiled = regex::bytes::RegexBuilder::new(text).unicode(false).build();
        Ok(Self {
            groups: compiled.map_err(|error| error.to_string())?.captures_len() - 1,
            matches: if text == "/" { PathMatch::default() } else { PathMatch::Regex(own.clone()) },
            below: (kind != PathType::Exact && !text.ends_with('/')).then_some(PathMatch::Regex(below)),
            whole: own,
        })
    }
}

fn checked(written: &str) -> Result<String, String> {
    re2::from_go_or_pcre(written).map_err(|cause| format!("it is not a valid regex: {cause}"))
}

fn has_outer_alternatives(regex: &str) -> bool {
    matches!(
        &regex_syntax::ast::parse::Parser::new().parse(regex),
        Ok(regex_syntax::ast::Ast::Alternation(_))
    )
}

fn literal(text: &str, kind: PathType) -> Result<PathMatch, String> {
    if !text.bytes().all(|byte| byte.is_ascii_graphic()) || text.contains(['?', '#']) {
        return Err("leave out the query, and percent-encode spaces and all that is not ASCII".into());
    }
    Ok(match kind {
        _ if text.is_empty() => PathMatch::default(),
        PathType::Exact => PathMatch::Exact(text.into()),
        PathType::Prefix => PathMatch::segments(text),
        PathType::ImplementationSpecific => PathMatch::Prefix(text.into()),
    })
}

/// The literal prefix of every path that the regex matches.
pub(crate) fn literal_prefix(regex: &str) -> &str {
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
fn widest_match(text: &str) -> PathMatch {
    let glob = text.split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
    let readings = [format!("{text}|{glob}"), regex::escape(literal_prefix(text))];
    let valid = readings
        .into_iter()
        .map(|regex| format!("(?i)(?:{regex}).*"))
        .find(|regex| re2::check(regex).is_ok());
    PathMatch::Regex(valid.unwrap_or(".*".into()))
}
