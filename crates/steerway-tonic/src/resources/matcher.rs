//! Matching on text and on headers (gRFCs A28 and A63).

use std::borrow::Cow;
use std::ops::Range;

use envoy_types::pb::envoy::config::route::v3::{HeaderMatcher, header_matcher::HeaderMatchSpecifier};
use envoy_types::pb::envoy::r#type::matcher::v3::{StringMatcher, string_matcher::MatchPattern};
use http::HeaderMap;
use regex::bytes::{Regex, RegexBuilder};

use super::Result;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Place {
    Whole,
    Start,
    End,
    Anywhere,
}

#[derive(Debug)]
pub(super) enum Text {
    /// With `ignore_case`, the text is in lower case.
    Literal {
        place: Place,
        text: String,
        ignore_case: bool,
    },
    Regex(Regex),
}

impl Text {
    pub(super) fn literal(place: Place, text: String, ignore_case: bool) -> Self {
        Self::Literal { place, text: if ignore_case { text.to_ascii_lowercase() } else { text }, ignore_case }
    }

    /// It must match all of the text.
    pub(super) fn regex(pattern: &str) -> Result<Self> {
        // Alone first, so that no pattern can close the group around it.
        regex(pattern).and_then(|_| regex(&format!("^(?:{pattern})$"))).map(Self::Regex)
    }

    pub(super) fn new(matcher: StringMatcher) -> Result<Self> {
        let (place, text) = match matcher.match_pattern {
            Some(MatchPattern::Exact(text)) => (Place::Whole, text),
            Some(MatchPattern::Prefix(text)) => (Place::Start, text),
            Some(MatchPattern::Suffix(text)) => (Place::End, text),
            Some(MatchPattern::Contains(text)) => (Place::Anywhere, text),
            Some(MatchPattern::SafeRegex(pattern)) => return Self::regex(&pattern.regex),
            _ => return Err("a string matcher needs exact, prefix, suffix, contains or safe_regex".into()),
        };
        Ok(Self::literal(place, text, matcher.ignore_case))
    }

    pub(super) fn matches(&self, subject: &str) -> bool {
        let (place, text, subject) = match self {
            Self::Regex(regex) => return regex.is_match(subject.as_bytes()),
            Self::Literal { place, text, ignore_case: true } => {
                (place, text.as_str(), Cow::Owned(subject.to_ascii_lowercase()))
            }
            Self::Literal { place, text, .. } => (place, text.as_str(), Cow::Borrowed(subject)),
        };
        match place {
            Place::Whole => subject == text,
            Place::Start => subject.starts_with(text),
            Place::End => subject.ends_with(text),
            Place::Anywhere => subject.contains(text),
        }
    }
}

pub(super) fn regex(pattern: &str) -> Result<Regex> {
    let cause = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().to_owned();
    // RE2's `\w` and its kin are ASCII. Unicode is for the patterns that name a class of it.
    let ascii = RegexBuilder::new(pattern).unicode(false).build();
    ascii
        .or_else(|_| Regex::new(pattern))
        .map_err(|error| format!("the regex {pattern:?} is not valid: {}", cause(error)))
}

/// A header as routes see it: its values joined, and binary ones not at all.
pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<Cow<'a, str>> {
    if name.ends_with("-bin") {
        return None;
    }
    let values = headers.get_all(name).into_iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    values.reduce(|joined, next| format!("{joined},{next}").into())
}

#[derive(Debug)]
pub(super) struct Header {
    name: String,
    test: Test,
    invert: bool,
}

#[derive(Debug)]
enum Test {
    Text(Text),
    Range(Range<i64>),
    Present(bool),
}

impl Header {
    #[expect(deprecated, reason = "control planes still send the old forms")]
    pub(super) fn new(matcher: HeaderMatcher) -> Result<Self> {
        let literal = |place, text| Test::Text(Text::literal(place, text, false));
        let test = match matcher.header_match_specifier.ok_or("a header matcher says nothing to match")? {
            HeaderMatchSpecifier::StringMatch(text) => Test::Text(Text::new(text)?),
            HeaderMatchSpecifier::ExactMatch(text) => literal(Place::Whole, text),
            HeaderMatchSpecifier::PrefixMatch(text) => literal(Place::Start, text),
            HeaderMatchSpecifier::SuffixMatch(text) => literal(Place::End, text),
            HeaderMatchSpecifier::ContainsMatch(text) => literal(Place::Anywhere, text),
            HeaderMatchSpecifier::SafeRegexMatch(pattern) => Test::Text(Text::regex(&pattern.regex)?),
            HeaderMatchSpecifier::RangeMatch(range) => Test::Range(range.start..range.end),
            HeaderMatchSpecifier::PresentMatch(present) => Test::Present(present),
        };
        Ok(Self { name: matcher.name.to_ascii_lowercase(), test, invert: matcher.invert_match })
    }

    pub(super) fn matches(&self, headers: &HeaderMap) -> bool {
        let holds = match (&self.test, header(headers, &self.name)) {
            (Test::Present(wanted), value) => value.is_some() == *wanted,
            // Also when inverted.
            (_, None) => return false,
            (Test::Text(text), Some(value)) => text.matches(&value),
            (Test::Range(range), Some(value)) => value.parse().is_ok_and(|number| range.contains(&number)),
        };
        holds != self.invert
    }
}
