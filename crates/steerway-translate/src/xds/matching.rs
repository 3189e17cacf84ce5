//! Route matches in Envoy's types.

use envoy_types::pb::envoy::config::route::v3::query_parameter_matcher::QueryParameterMatchSpecifier;
use envoy_types::pb::envoy::config::route::v3::route_match::PathSpecifier;
use envoy_types::pb::envoy::config::route::v3::{HeaderMatcher, QueryParameterMatcher, RouteMatch};
use envoy_types::pb::envoy::r#type::matcher::v3::{FilterStateMatcher, filter_state_matcher};
use steerway_model::{Condition, Match, PathMatch, Subject, ValueMatch};
use steerway_policy::proto::{header_condition, header_matcher, regex, string_matcher, text_matcher};

/// The key under which a connection's filter state has the name of its filter chain.
pub(super) const FILTER_CHAIN_KEY: &str = "steerway.filter_chain";

pub(super) fn for_envoy(matches: &Match) -> RouteMatch {
    let path_specifier = Some(match &matches.path {
        PathMatch::Exact(path) => PathSpecifier::Path(path.clone()),
        PathMatch::Prefix(prefix) => PathSpecifier::Prefix(prefix.clone()),
        PathMatch::Segments(path) => PathSpecifier::PathSeparatedPrefix(path.clone()),
        PathMatch::Regex(pattern) => PathSpecifier::SafeRegex(regex(pattern.clone())),
    });
    let not_https = matches.is_for_plain_http.then(|| HeaderMatcher {
        invert_match: true,
        treat_missing_header_as_empty: true,
        ..header_matcher("x-forwarded-proto", &ValueMatch::Exact("https".into()))
    });
    let headers = matches.headers.iter().map(|(name, value)| header_matcher(name, value)).chain(not_https);
    let query = matches.query.iter().map(|(name, value)| QueryParameterMatcher {
        name: name.clone(),
        query_parameter_match_specifier: Some(QueryParameterMatchSpecifier::StringMatch(string_matcher(
            value,
        ))),
    });
    let filter_state = matches.filter_chain.iter().map(|name| FilterStateMatcher {
        key: FILTER_CHAIN_KEY.into(),
        matcher: Some(filter_state_matcher::Matcher::StringMatch(string_matcher(name))),
    });
    let mut output = RouteMatch {
        path_specifier,
        headers: headers.collect(),
        query_parameters: query.collect(),
        filter_state: filter_state.collect(),
        ..Default::default()
    };
    for Condition { subject, test } in &matches.conditions {
        match subject {
            Subject::Header(name) => output.headers.push(header_condition(name, test)),
            Subject::Parameter(name) => output.query_parameters.push(QueryParameterMatcher {
                name: name.clone(),
                query_parameter_match_specifier: Some(match test.text_match() {
                    Some(text) => QueryParameterMatchSpecifier::StringMatch(text_matcher(text)),
                    None => QueryParameterMatchSpecifier::PresentMatch(true),
                }),
            }),
        }
    }
    output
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
