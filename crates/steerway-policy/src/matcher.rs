//! Constructors for Envoy's matching API, and the actions of the composite filter.

use std::collections::HashMap;

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::extensions::filters::common::matcher::action::v3::SkipFilter;
use envoy_types::pb::envoy::extensions::filters::http::composite::v3::ExecuteFilterAction;
use envoy_types::pb::envoy::extensions::matching::common_inputs::network::v3::{
    DynamicMetadataInput, dynamic_metadata_input,
};
use envoy_types::pb::envoy::extensions::matching::common_inputs::ssl::v3::SubjectInput;
use envoy_types::pb::envoy::extensions::matching::input_matchers::metadata::v3::Metadata;
use envoy_types::pb::envoy::r#type::matcher::v3::{HttpRequestHeaderMatchInput, ValueMatcher, value_matcher};
use envoy_types::pb::xds::core::v3::TypedExtensionConfig;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::matcher_list::{FieldMatcher, Predicate, predicate};
use envoy_types::pb::xds::r#type::matcher::v3::matcher::matcher_tree::{MatchMap, TreeType};
use envoy_types::pb::xds::r#type::matcher::v3::matcher::{
    MatcherList, MatcherTree, MatcherType, OnMatch, on_match,
};
use envoy_types::pb::xds::r#type::matcher::v3::{
    Matcher, RegexMatcher, StringMatcher, regex_matcher, string_matcher::MatchPattern,
};
use prost::Name;
use steerway_model::ValueMatch;
use steerway_util::keys::refusing_filter;

use crate::proto::{any, string_matcher};

fn extension<M: Name>(config: &M) -> Option<TypedExtensionConfig> {
    Some(TypedExtensionConfig { name: M::NAME.into(), typed_config: Some(any(config)) })
}

fn action(config: &impl Name) -> OnMatch {
    OnMatch { on_match: extension(config).map(on_match::OnMatch::Action), ..Default::default() }
}

pub(crate) fn run<M: Name>(filter: &M) -> OnMatch {
    let typed_config =
        Some(core::TypedExtensionConfig { name: M::NAME.into(), typed_config: Some(any(filter)) });
    action(&ExecuteFilterAction { typed_config, ..Default::default() })
}

pub(crate) fn skip() -> OnMatch {
    action(&SkipFilter {})
}

/// Answers 503, with the reason as the body.
pub(crate) fn refuse(reason: &str) -> OnMatch {
    run(&refusing_filter(reason))
}

fn nested(matcher: Matcher) -> OnMatch {
    OnMatch { on_match: Some(on_match::OnMatch::Matcher(Box::new(matcher))), ..Default::default() }
}

pub(crate) fn by_value(input: &impl Name, map: HashMap<String, OnMatch>, otherwise: OnMatch) -> Matcher {
    // Envoy refuses an empty map.
    let tree = (!map.is_empty()).then(|| MatcherTree {
        input: extension(input),
        tree_type: Some(TreeType::ExactMatchMap(MatchMap { map })),
    });
    Matcher { matcher_type: tree.map(MatcherType::MatcherTree), on_no_match: Some(Box::new(otherwise)) }
}

/// Takes `action`, and holds `unused` for whoever reads the resource. No request has that method.
pub(crate) fn with_unused(action: OnMatch, unused: OnMatch) -> OnMatch {
    let method = HttpRequestHeaderMatchInput { header_name: ":method".into() };
    nested(by_value(&method, [("(unused)".into(), unused)].into(), action))
}

/// Takes the action of the first of these headers that the request has.
pub(crate) fn by_present_header(cases: Vec<(&str, OnMatch)>, otherwise: OnMatch) -> OnMatch {
    let case = |(name, action): (&str, OnMatch)| (header_is(name, whole_regex(".+")), action);
    first_of(cases.into_iter().map(case), otherwise)
}

/// Takes the action of the first condition that holds. There must be at least one.
pub(crate) fn first_of(cases: impl Iterator<Item = (Predicate, OnMatch)>, otherwise: OnMatch) -> OnMatch {
    let case = |(condition, action)| FieldMatcher { predicate: Some(condition), on_match: Some(action) };
    let list = MatcherList { matchers: cases.map(case).collect() };
    nested(Matcher {
        matcher_type: Some(MatcherType::MatcherList(list)),
        on_no_match: Some(Box::new(otherwise)),
    })
}

fn single(input: &impl Name, matcher: predicate::single_predicate::Matcher) -> Predicate {
    let single = predicate::SinglePredicate { input: extension(input), matcher: Some(matcher) };
    Predicate { match_type: Some(predicate::MatchType::SinglePredicate(single)) }
}

fn text_is(input: &impl Name, pattern: MatchPattern) -> Predicate {
    let matcher = StringMatcher { match_pattern: Some(pattern), ignore_case: false };
    single(input, predicate::single_predicate::Matcher::ValueMatch(matcher))
}

fn whole_regex(regex: &str) -> MatchPattern {
    let engine_type = Some(regex_matcher::EngineType::GoogleRe2(Default::default()));
    MatchPattern::SafeRegex(RegexMatcher { regex: regex.into(), engine_type })
}

fn header_is(name: &str, pattern: MatchPattern) -> Predicate {
    text_is(&HttpRequestHeaderMatchInput { header_name: name.into() }, pattern)
}

pub(crate) fn header_starts_with(name: &str, prefix: &str) -> Predicate {
    header_is(name, MatchPattern::Prefix(prefix.into()))
}

/// Of the client's certificate.
pub(crate) fn subject_matches(regex: &str) -> Predicate {
    text_is(&SubjectInput {}, whole_regex(regex))
}

/// For a text in the dynamic metadata.
pub(crate) fn metadata_matches(filter: &str, key: &str, regex: &str) -> Predicate {
    let segment = Some(dynamic_metadata_input::path_segment::Segment::Key(key.into()));
    let path = vec![dynamic_metadata_input::PathSegment { segment }];
    let text = value_matcher::MatchPattern::StringMatch(string_matcher(&ValueMatch::Regex(regex.into())));
    let matcher = Metadata { value: Some(ValueMatcher { match_pattern: Some(text) }), invert: false };
    let custom = predicate::single_predicate::Matcher::CustomMatch(extension(&matcher).unwrap_or_default());
    single(&DynamicMetadataInput { filter: filter.into(), path }, custom)
}

pub(crate) fn not(condition: Predicate) -> Predicate {
    Predicate { match_type: Some(predicate::MatchType::NotMatcher(Box::new(condition))) }
}

/// There must be at least two.
pub(crate) fn all_of(conditions: Vec<Predicate>) -> Predicate {
    let list = predicate::PredicateList { predicate: conditions };
    Predicate { match_type: Some(predicate::MatchType::AndMatcher(list)) }
}
