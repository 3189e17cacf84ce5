//! Constructors for Envoy's matching API, and the actions of the composite filter.

use std::collections::HashMap;

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::extensions::filters::common::matcher::action::v3::SkipFilter;
use envoy_types::pb::envoy::extensions::filters::http::composite::v3::ExecuteFilterAction;
use envoy_types::pb::envoy::r#type::matcher::v3::HttpRequestHeaderMatchInput;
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
use steerway_util::keys::refusing_filter;

use crate::proto::any;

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
    let case = |(name, action): (&str, OnMatch)| {
        let engine_type = Some(regex_matcher::EngineType::GoogleRe2(Default::default()));
        let anything = MatchPattern::SafeRegex(RegexMatcher { regex: ".+".into(), engine_type });
        let is_present = predicate::SinglePredicate {
            input: extension(&HttpRequestHeaderMatchInput { header_name: name.into() }),
            matcher: Some(predicate::single_predicate::Matcher::ValueMatch(StringMatcher {
                match_pattern: Some(anything),
                ignore_case: false,
            })),
        };
        let predicate =
            Some(Predicate { match_type: Some(predicate::MatchType::SinglePredicate(is_present)) });
        FieldMatcher { predicate, on_match: Some(action) }
    };
    let list = MatcherList { matchers: cases.into_iter().map(case).collect() };
    nested(Matcher {
        matcher_type: Some(MatcherType::MatcherList(list)),
        on_no_match: Some(Box::new(otherwise)),
    })
}
