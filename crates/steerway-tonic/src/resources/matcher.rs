//! Matching on text and on headers (gRFCs A28 and A63).

use std::borrow::Cow;
use std::ops::Range;

use envoy_types::pb::envoy::config::route::v3::HeaderMatcher;
use envoy_types::pb::envoy::config::route::v3::header_matcher::HeaderMatchSpecifier;
use envoy_types::pb::envoy::r#type::matcher::v3::StringMatcher;
use envoy_types::pb::envoy::r#type::matcher::v3::string_matcher::MatchPattern;
use http::HeaderMap;
use regex::bytes::{Regex, RegexBuilder};

use super::Result;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum LiteralMatch {
    Whole,
    Start,
    End,
    Anywhere,
}

#[derive(Debug)]
pub(super) enum CompiledStringMatcher {
    /// With `ignore_case`, the text is in lower case.
    Literal {
        place: LiteralMatch,
        text: String,
        ignore_case: bool,
    },
    Regex(Regex),
}

impl CompiledStringMatcher {
    pub(super) fn literal(place: LiteralMatch, text: String, ignore_case: bool) -> Self {
        Self::Literal { place, text: if ignore_case { text.to_ascii_lowercase() } else { text }, ignore_case }
    }

    /// The pattern must match the whole text.
    pub(super) fn regex(pattern: &str) -> Result<Self> {
        // Compiled alone first, so that no pattern can close the group around it.
        regex(pattern).and_then(|_| regex(&format!("^(?:{pattern})$"))).map(Self::Regex)
    }

    pub(super) fn new(matcher: StringMatcher) -> Result<Self> {
        let (place, text) = match matcher.match_pattern {
            Some(MatchPattern::Exact(text)) => (LiteralMatch::Whole, text),
            Some(MatchPattern::Prefix(text)) => (LiteralMatch::Start, text),
            Some(MatchPattern::Suffix(text)) => (LiteralMatch::End, text),
            Some(MatchPattern::Contains(text)) => (LiteralMatch::Anywhere, text),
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
            LiteralMatch::Whole => subject == text,
            LiteralMatch::Start => subject.starts_with(text),
            LiteralMatch::End => subject.ends_with(text),
            LiteralMatch::Anywhere => subject.contains(text),
        }
    }
}

pub(super) fn regex(pattern: &str) -> Result<Regex> {
    let cause = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().to_owned();
    // RE2's `\w`, `\d` and `\s` are ASCII. Unicode is for the patterns that name a class of it.
    let ascii = RegexBuilder::new(pattern).unicode(false).build();
    ascii
        .or_else(|_| Regex::new(pattern))
        .map_err(|error| format!("the regex {pattern:?} is not valid: {}", cause(error)))
}

/// A header as routes see it: its values joined, and binary ones not at all.
pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<Cow<'a, str>> {
    if name.ends_with("-bin") { None } else { joined_values(headers, name) }
}

/// A header as a server's rules see it (gRFC A41).
#[cfg(feature = "server")]
pub(super) fn received_header<'a>(call: &'a http::request::Parts, name: &str) -> Option<Cow<'a, str>> {
    match name {
        ":method" => Some(call.method.as_str().into()),
        // Without a query, by which a call could otherwise differ from a rule and still reach its method.
        ":path" => Some(call.uri.path().into()),
        ":authority" | "host" => call.uri.authority().map(|authority| authority.as_str().into()),
        "te" => None,
        _ => joined_values(&call.headers, name),
    }
}

fn joined_values<'a>(headers: &'a HeaderMap, name: &str) -> Option<Cow<'a, str>> {
    let values = headers.get_all(name).into_iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    values.reduce(|joined, next| format!("{joined},{next}").into())
}

#[derive(Debug)]
pub(super) struct CompiledHeaderMatcher {
    pub(super) name: String,
    test: HeaderCondition,
    invert: bool,
    treats_missing_as_empty: bool,
}

#[derive(Debug)]
enum HeaderCondition {
    Text(CompiledStringMatcher),
    Range(Range<i64>),
    Present(bool),
}

impl CompiledHeaderMatcher {
    #[expect(deprecated, reason = "control planes still send the old forms")]
    pub(super) fn new(matcher: HeaderMatcher) -> Result<Self> {
        let literal = |place, text| HeaderCondition::Text(CompiledStringMatcher::literal(place, text, false));
        let test = match matcher.header_match_specifier.ok_or("a header matcher says nothing to match")? {
            HeaderMatchSpecifier::StringMatch(text) => {
                HeaderCondition::Text(CompiledStringMatcher::new(text)?)
            }
            HeaderMatchSpecifier::ExactMatch(text) => literal(LiteralMatch::Whole, text),
            HeaderMatchSpecifier::PrefixMatch(text) => literal(LiteralMatch::Start, text),
            HeaderMatchSpecifier::SuffixMatch(text) => literal(LiteralMatch::End, text),
            HeaderMatchSpecifier::ContainsMatch(text) => literal(LiteralMatch::Anywhere, text),
            HeaderMatchSpecifier::SafeRegexMatch(pattern) => {
                HeaderCondition::Text(CompiledStringMatcher::regex(&pattern.regex)?)
            }
            HeaderMatchSpecifier::RangeMatch(range) => HeaderCondition::Range(range.start..range.end),
            HeaderMatchSpecifier::PresentMatch(present) => HeaderCondition::Present(present),
        };
        let treats_missing_as_empty =
            matcher.treat_missing_header_as_empty && !matches!(test, HeaderCondition::Present(_));
        Ok(Self {
            name: matcher.name.to_ascii_lowercase(),
            test,
            invert: matcher.invert_match,
            treats_missing_as_empty,
        })
    }

    pub(super) fn matches(&self, value: Option<&str>) -> bool {
        let value = value.or(self.treats_missing_as_empty.then_some(""));
        let holds = match (&self.test, value) {
            (HeaderCondition::Present(wanted), value) => value.is_some() == *wanted,
            // An absent header never matches, even when the matcher is inverted.
            (_, None) => return false,
            (HeaderCondition::Text(text), Some(value)) => text.matches(value),
            (HeaderCondition::Range(range), Some(value)) => {
                value.parse().is_ok_and(|number| range.contains(&number))
            }
        };
        holds != self.invert
    }
}
