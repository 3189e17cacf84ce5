//! Which requests a route takes.

use envoy_types::pb::envoy::config::route::v3::header_matcher::HeaderMatchSpecifier;
use envoy_types::pb::envoy::config::route::v3::query_parameter_matcher::QueryParameterMatchSpecifier;
use envoy_types::pb::envoy::config::route::v3::route_match::PathSpecifier;
use envoy_types::pb::envoy::config::route::v3::{HeaderMatcher, QueryParameterMatcher, RouteMatch};
use envoy_types::pb::envoy::r#type::matcher::v3::{StringMatcher, string_matcher::MatchPattern};

use super::proto::{exactly, regex};
use crate::model::{Match, PathMatch, ValueMatch};

pub(super) fn for_envoy(matches: &Match) -> RouteMatch {
    let path_specifier = Some(match &matches.path {
        PathMatch::Exact(path) => PathSpecifier::Path(path.clone()),
        PathMatch::Prefix(prefix) => PathSpecifier::Prefix(prefix.clone()),
        PathMatch::Segments(path) => PathSpecifier::PathSeparatedPrefix(path.clone()),
        PathMatch::Regex(pattern) => PathSpecifier::SafeRegex(regex(pattern.clone())),
    });
    let headers = matches.headers.iter().map(|(name, value)| HeaderMatcher {
        name: name.clone(),
        header_match_specifier: Some(HeaderMatchSpecifier::StringMatch(matcher(value))),
        ..Default::default()
    });
    let query = matches.query.iter().map(|(name, value)| QueryParameterMatcher {
        name: name.clone(),
        query_parameter_match_specifier: Some(QueryParameterMatchSpecifier::StringMatch(matcher(value))),
    });
    RouteMatch {
        path_specifier,
        headers: headers.collect(),
        query_parameters: query.collect(),
        ..Default::default()
    }
}

/// gRPC rejects a kind of path that it does not know.
pub(super) fn for_grpc(matches: &Match) -> RouteMatch {
    let mut translated = for_envoy(matches);
    if let PathMatch::Segments(path) = &matches.path {
        translated.path_specifier =
            Some(PathSpecifier::SafeRegex(regex(format!("{}(/.*)?", ::regex::escape(path)))));
    }
    translated
}

pub(super) fn matcher(value: &ValueMatch) -> StringMatcher {
    match value {
        ValueMatch::Exact(text) => exactly(text),
        ValueMatch::Regex(pattern) => StringMatcher {
            match_pattern: Some(MatchPattern::SafeRegex(regex(pattern.clone()))),
            ignore_case: false,
        },
    }
}
