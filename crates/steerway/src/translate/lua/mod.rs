//! What Envoy has no setting for, as two scripts of its Lua filter, and what those read of the routes.
//!
//! The scripts travel with the route table. In the listener, each filter chain would hold an interpreter for each
//! worker, and a new release of a script would drain every connection.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use envoy_types::pb::envoy::config::core::v3::{self as core, Metadata};
use envoy_types::pb::envoy::extensions::common::matching::v3::ExtensionWithMatcher;
use envoy_types::pb::envoy::extensions::filters::common::matcher::action::v3::SkipFilter;
use envoy_types::pb::envoy::extensions::filters::http::lua::v3::{Lua, LuaPerRoute, lua_per_route::Override};
use envoy_types::pb::envoy::r#type::matcher::v3::HttpRequestHeaderMatchInput;
use envoy_types::pb::google::protobuf::{Any, BoolValue, Struct, Value, value::Kind};
use envoy_types::pb::xds::core::v3::TypedExtensionConfig;
use envoy_types::pb::xds::r#type::matcher::v3::{
    Matcher, StringMatcher, matcher, string_matcher::MatchPattern,
};

use super::backends::Backends;
use super::proto::{any, inline};
use crate::model::{PathMatch, Route};

/// The names of the filters, which are also the keys of their metadata.
pub(super) const REQUEST: &str = "steerway.request";
pub(super) const ATTEMPT: &str = "steerway.attempt";

/// It runs nothing until a route table gives it a script.
pub(super) fn filter() -> Lua {
    Lua { clear_route_cache: Some(BoolValue { value: false }), ..Default::default() }
}

/// The filter of `attempt.lua`, which is skipped unless the last attempt timed out.
pub(super) fn filter_after_timeout() -> ExtensionWithMatcher {
    use matcher::matcher_list::{FieldMatcher, Predicate, predicate};

    let extension =
        |name: &str, config| Some(TypedExtensionConfig { name: name.into(), typed_config: Some(config) });
    let header = HttpRequestHeaderMatchInput { header_name: "x-envoy-is-timeout-retry".into() };
    let is_true =
        StringMatcher { match_pattern: Some(MatchPattern::Exact("true".into())), ignore_case: false };
    let timed_out = predicate::MatchType::SinglePredicate(predicate::SinglePredicate {
        input: extension("header", any(&header)),
        matcher: Some(predicate::single_predicate::Matcher::ValueMatch(is_true)),
    });
    let did_not = predicate::MatchType::NotMatcher(Box::new(Predicate { match_type: Some(timed_out) }));
    let skip = extension("skip", any(&SkipFilter {})).map(matcher::on_match::OnMatch::Action);
    let matchers = vec![FieldMatcher {
        predicate: Some(Predicate { match_type: Some(did_not) }),
        on_match: Some(matcher::OnMatch { on_match: skip, ..Default::default() }),
    }];
    let matcher_type = Some(matcher::MatcherType::MatcherList(matcher::MatcherList { matchers }));
    ExtensionWithMatcher {
        xds_matcher: Some(Matcher { matcher_type, ..Default::default() }),
        extension_config: Some(core::TypedExtensionConfig {
            name: ATTEMPT.into(),
            typed_config: Some(any(&filter())),
        }),
        ..Default::default()
    }
}

pub(super) fn scripts<'a>(routes: &'a [Route], backends: Backends<'a>) -> HashMap<String, Any> {
    let script = |name: &str, source: &str| {
        // Comments would be a third of a small route table.
        let lines = source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("--"));
        (name.into(), per_route(inline(&lines.collect::<Vec<_>>().join("\n")).map(Override::SourceCode)))
    };
    let has_punctuation =
        |name: &str| name.contains(|c: char| !c.is_ascii_alphanumeric() && !":-".contains(c));
    let checks_all = routes.iter().flat_map(|route| header_names(route, backends)).any(has_punctuation);
    let request = include_str!("request.lua")
        .replace("CHECKS_EVERY_HEADER = false", &format!("CHECKS_EVERY_HEADER = {checks_all}"));
    [script(REQUEST, &request), script(ATTEMPT, include_str!("attempt.lua"))].into()
}

pub(super) fn disabled() -> Any {
    per_route(Some(Override::Disabled(true)))
}

fn per_route(r#override: Option<Override>) -> Any {
    any(&LuaPerRoute { r#override, ..Default::default() })
}

/// For a redirect whose URL names no port.
pub(super) fn drop_port() -> Option<Metadata> {
    metadata([("drop_port".into(), Kind::BoolValue(true))])
}

/// Each header that the routes match on or change, under its name with `-` for all punctuation, with the spellings
/// that they use. The key `:regex` says that a route matches its path by a regex.
pub(super) fn host_metadata<'a>(
    routes: impl Iterator<Item = &'a Route> + Clone,
    backends: Backends<'a>,
) -> Option<Metadata> {
    let by_dashed_name = |names: &mut dyn Iterator<Item = &'a str>| {
        let mut spellings: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for name in names.filter(|name| !name.starts_with(':')) {
            spellings
                .entry(name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
                .or_default()
                .insert(name);
        }
        spellings.retain(|dashed, _| dashed.contains('-'));
        spellings
    };
    let mut spellings = by_dashed_name(&mut routes.clone().flat_map(|route| header_names(route, backends)));
    // A spelling that one route only matches on must not pass for one that another changes.
    spellings.extend(by_dashed_name(&mut routes.clone().flat_map(changed_headers)));
    let headers = spellings.into_iter().map(|(dashed, names)| {
        (
            dashed,
            Kind::StructValue(fields(names.into_iter().map(|name| (name.into(), Kind::BoolValue(true))))),
        )
    });
    let has_regex = routes.into_iter().any(|route| matches!(route.matches.path, PathMatch::Regex(_)));
    metadata(headers.chain(has_regex.then(|| (":regex".into(), Kind::BoolValue(true)))))
}

fn changed_headers(route: &Route) -> impl Iterator<Item = &str> {
    let of_targets = route.targets().iter().filter_map(|target| target.headers.as_deref());
    let edits = route.filters.iter().map(|filters| &filters.headers).chain(of_targets);
    edits.flat_map(|edits| &edits.request).map(|edit| &*edit.name)
}

fn header_names<'a>(route: &'a Route, backends: Backends<'a>) -> impl Iterator<Item = &'a str> {
    let hashed =
        route.targets().iter().filter_map(move |target| backends.traits(&target.service)?.hash_header);
    route.matches.headers.keys().map(String::as_str).chain(changed_headers(route)).chain(hashed)
}

fn metadata(entries: impl IntoIterator<Item = (String, Kind)>) -> Option<Metadata> {
    let own = fields(entries);
    (!own.fields.is_empty())
        .then(|| Metadata { filter_metadata: [(REQUEST.into(), own)].into(), ..Default::default() })
}

fn fields(entries: impl IntoIterator<Item = (String, Kind)>) -> Struct {
    Struct { fields: entries.into_iter().map(|(key, kind)| (key, Value { kind: Some(kind) })).collect() }
}
