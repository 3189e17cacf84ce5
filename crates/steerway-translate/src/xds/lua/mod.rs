//! What Envoy has no setting for, as two scripts of its Lua filter, and what those read of the routes.
//!
//! The scripts travel with the route table. In the listener, each filter chain would hold an interpreter for each
//! worker, and a new release of a script would drain every connection.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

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
use steerway_model::{HashKey, PathMatch, Route};
use steerway_policy::proto::{any, inline};
use steerway_policy::retry::ATTEMPT_FILTER;

use super::services::ServiceView;

/// The name of the filter, which is also the key of its metadata.
pub(super) const REQUEST: &str = "steerway.request";
const TIMEOUT_RETRY: &str = "x-envoy-is-timeout-retry";

/// The filter runs nothing until a route table gives it a script.
pub(super) fn filter() -> Lua {
    Lua { clear_route_cache: Some(BoolValue { value: false }), ..Default::default() }
}

/// The filter of `attempt.lua`, which is skipped unless the last attempt timed out.
pub(super) fn filter_after_timeout() -> ExtensionWithMatcher {
    use matcher::matcher_list::{FieldMatcher, Predicate, predicate};

    let extension =
        |name: &str, config| Some(TypedExtensionConfig { name: name.into(), typed_config: Some(config) });
    let header = HttpRequestHeaderMatchInput { header_name: TIMEOUT_RETRY.into() };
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
            name: ATTEMPT_FILTER.into(),
            typed_config: Some(any(&filter())),
        }),
        ..Default::default()
    }
}

/// `has_suspects` is for a table in which a guard sets a header, or the name of a header has punctuation.
pub(super) fn scripts(has_suspects: bool) -> HashMap<String, Any> {
    let script = |name: &str, source: &str| {
        // Comments would be a third of a small route table.
        let lines = source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("--"));
        (name.into(), per_route(inline(&lines.collect::<Vec<_>>().join("\n")).map(Override::SourceCode)))
    };
    let request = include_str!("request.lua")
        .replace("HAS_SUSPECTS = false", &format!("HAS_SUSPECTS = {has_suspects}"));
    [script(REQUEST, &request), script(ATTEMPT_FILTER, include_str!("attempt.lua"))].into()
}

fn per_route(r#override: Option<Override>) -> Any {
    any(&LuaPerRoute { r#override, ..Default::default() })
}

/// `index` tells the route from an earlier one of the same name. `drops_port` is for a redirect whose URL names no port.
pub(super) fn route_metadata(route: &Route, index: Option<usize>, drops_port: bool) -> Option<Metadata> {
    let is_local = route.backends().is_empty();
    let flags = [
        ("local", is_local),
        ("guarded", is_local && route.policies.has_guard()),
        ("drop_port", drops_port),
        ("guards", route.may_refuse()),
        ("signs", route.guards_signs()),
    ];
    metadata(set_flags(flags).chain(index.map(|index| ("index".into(), Kind::NumberValue(index as f64)))))
}

/// Each header that the routes match on or change, under its name with `-` for all punctuation, with the spellings
/// that they use. A guard's header has none. The key `:regex` says that a route matches its path by a regex,
/// `:guards` that one may refuse a request, and `:signs` that one guards a path with signs. `:suspects` has the names
/// that a client may not send even with `-`, and `:matches_suspects` says that a route matches on a header that is removed.
pub(super) fn host_metadata<'a>(
    routes: &'a [Arc<Route>],
    guard_headers: &BTreeSet<String>,
    services: ServiceView<'a>,
) -> Option<Metadata> {
    let by_dashed_name = |names: &mut dyn Iterator<Item = &'a str>| {
        let mut spellings: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for name in names.filter(|name| !name.starts_with(':')) {
            spellings.entry(dashed(name)).or_default().insert(name);
        }
        spellings.retain(|dashed, _| dashed.contains('-'));
        spellings
    };
    let mut spellings = by_dashed_name(&mut routes.iter().flat_map(|route| header_names(route, services)));
    // A spelling that one route only matches on must not pass for one that another changes.
    spellings.extend(by_dashed_name(&mut routes.iter().flat_map(|route| changed_headers(route))));
    spellings.extend(guard_headers.iter().map(|name| (dashed(name), BTreeSet::new())));
    let is_removed = |name: &str| {
        name == TIMEOUT_RETRY || spellings.get(&dashed(name)).is_some_and(|kept| !kept.contains(name))
    };
    let matches_suspects = routes.iter().any(|route| route.matches.header_names().any(is_removed));
    let suspects = spellings.iter().filter(|(dashed, names)| !names.contains(dashed.as_str()));
    let suspects = fields(suspects.map(|(dashed, _)| (dashed.clone(), Kind::BoolValue(true))));
    let suspects = (!suspects.fields.is_empty()).then(|| (":suspects".into(), Kind::StructValue(suspects)));
    let headers = spellings.into_iter().map(|(dashed, names)| {
        (
            dashed,
            Kind::StructValue(fields(names.into_iter().map(|name| (name.into(), Kind::BoolValue(true))))),
        )
    });
    let has_regex = routes.iter().any(|route| matches!(route.matches.path, PathMatch::Regex(_)));
    let flags = [
        (":regex", has_regex),
        (":guards", routes.iter().any(|route| route.may_refuse())),
        (":signs", routes.iter().any(|route| route.guards_signs())),
        (":matches_suspects", matches_suspects),
    ];
    metadata(headers.chain(set_flags(flags)).chain(suspects))
}

fn set_flags(flags: impl IntoIterator<Item = (&'static str, bool)>) -> impl Iterator<Item = (String, Kind)> {
    flags.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| (key.into(), Kind::BoolValue(true)))
}

fn dashed(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

fn changed_headers(route: &Route) -> impl Iterator<Item = &str> {
    let of_backends = route.backends().iter().map(|backend| &backend.policies);
    of_backends.chain([&route.policies]).flat_map(steerway_policy::changed_request_headers)
}

pub(super) fn has_punctuation(header: &str) -> bool {
    header.contains(|c: char| !c.is_ascii_alphanumeric() && !":-".contains(c))
}

/// The headers that the route matches on or changes.
pub(super) fn own_header_names(route: &Route) -> impl Iterator<Item = &str> {
    route.matches.header_names().chain(changed_headers(route))
}

/// The header whose hash chooses the service's endpoint.
pub(super) fn hashed_header<'a>(service: &str, services: ServiceView<'a>) -> Option<&'a str> {
    match services.routing_settings(service)?.hash_key? {
        HashKey::Header(name) => Some(name),
        HashKey::Cookie(_) | HashKey::ClientIp => None,
    }
}

fn header_names<'a>(route: &'a Route, services: ServiceView<'a>) -> impl Iterator<Item = &'a str> {
    let hashed = route.backends().iter().filter_map(move |backend| hashed_header(&backend.service, services));
    own_header_names(route).chain(hashed)
}

fn metadata(entries: impl IntoIterator<Item = (String, Kind)>) -> Option<Metadata> {
    let own = fields(entries);
    (!own.fields.is_empty())
        .then(|| Metadata { filter_metadata: [(REQUEST.into(), own)].into(), ..Default::default() })
}

fn fields(entries: impl IntoIterator<Item = (String, Kind)>) -> Struct {
    Struct { fields: entries.into_iter().map(|(key, kind)| (key, Value { kind: Some(kind) })).collect() }
}
