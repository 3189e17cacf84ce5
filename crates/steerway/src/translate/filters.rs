//! Header edits, rewrites, redirects, mirrors and CORS.

use envoy_types::pb::envoy::config::core::v3::header_value_option::HeaderAppendAction;
use envoy_types::pb::envoy::config::core::v3::{HeaderValue, HeaderValueOption};
use envoy_types::pb::envoy::config::route::v3::redirect_action::{
    PathRewriteSpecifier, RedirectResponseCode, SchemeRewriteSpecifier,
};
use envoy_types::pb::envoy::config::route::v3::route_action::{HostRewriteSpecifier, RequestMirrorPolicy};
use envoy_types::pb::envoy::config::route::v3::{self as api, RedirectAction, RouteAction};
use envoy_types::pb::envoy::extensions::filters::http::cors::v3::CorsPolicy;
use envoy_types::pb::envoy::r#type::matcher::v3::RegexMatchAndSubstitute;
use envoy_types::pb::google::protobuf::BoolValue;

use super::backends::Backends;
use super::matching::matcher;
use super::proto::{any, per_million, regex, yes};
use crate::model::{
    Cors, Filters, HeaderChange, HeaderEdit, PathMatch, PathRewrite, Redirect, Traffic, ValueMatch,
};

pub(super) const CORS: &str = "envoy.filters.http.cors";

/// Those to add, and those to remove.
pub(super) fn headers(edits: &[HeaderEdit]) -> (Vec<HeaderValueOption>, Vec<String>) {
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for HeaderEdit { name, change } in edits {
        let (action, value) = match change {
            HeaderChange::Set(value) => (HeaderAppendAction::OverwriteIfExistsOrAdd, value),
            HeaderChange::Add(value) => (HeaderAppendAction::AppendIfExistsOrAdd, value),
            HeaderChange::Remove => {
                removed.push(name.clone());
                continue;
            }
        };
        added.push(HeaderValueOption {
            // Envoy would read `%...%` as a variable, such as one of its environment.
            header: Some(HeaderValue {
                key: name.clone(),
                value: value.replace('%', "%%"),
                ..Default::default()
            }),
            append_action: action.into(),
            keep_empty_value: value.is_empty(),
            ..Default::default()
        });
    }
    (added, removed)
}

/// The part that holds whatever the route's action is.
pub(super) fn apply_to_route(filters: &Filters, route: &mut api::Route) {
    (route.request_headers_to_add, route.request_headers_to_remove) = headers(&filters.headers.request);
    (route.response_headers_to_add, route.response_headers_to_remove) = headers(&filters.headers.response);
    route.typed_per_filter_config.extend(filters.cors.as_ref().map(|own| (CORS.into(), any(&cors(own)))));
}

pub(super) fn apply_to_action(
    filters: &Filters,
    matched: &PathMatch,
    backends: Backends<'_>,
    action: &mut RouteAction,
) {
    action.host_rewrite_specifier = filters.host.clone().map(HostRewriteSpecifier::HostRewriteLiteral);
    match filters.path.as_ref().map(|path| rewrite(path, matched)) {
        Some(Rewrite::Prefix(prefix)) => action.prefix_rewrite = prefix,
        Some(Rewrite::Regex(regex)) => action.regex_rewrite = Some(regex),
        None => {}
    }
    let mirrors = filters.mirrors.iter().map(|mirror| RequestMirrorPolicy {
        cluster: backends.cluster_name(&mirror.target, Traffic::Mirrored),
        runtime_fraction: per_million(mirror.per_million),
        disable_shadow_host_suffix_append: true,
        ..Default::default()
    });
    action.request_mirror_policies = mirrors.collect();
}

/// The port that a redirect of a request in the scheme `own` leads to, unless it is the request's.
fn redirect_port(redirect: &Redirect, own: &str) -> Option<u16> {
    redirect.port.or(redirect.scheme.filter(|&scheme| scheme != own).map(Redirect::default_port))
}

/// Whether the new URL names no port, since it is its scheme's default.
pub(super) fn has_default_port(redirect: &Redirect, own: &str) -> bool {
    redirect_port(redirect, own) == Some(Redirect::default_port(redirect.scheme.unwrap_or(own)))
}

pub(super) fn redirect(redirect: &Redirect, matched: &PathMatch, own: &str) -> RedirectAction {
    let path = redirect.path.as_ref().map(|path| match (path, rewrite(path, matched)) {
        (PathRewrite::Whole(path), _) => PathRewriteSpecifier::PathRedirect(path.clone()),
        (_, Rewrite::Prefix(prefix)) => PathRewriteSpecifier::PrefixRewrite(prefix),
        (_, Rewrite::Regex(regex)) => PathRewriteSpecifier::RegexRewrite(regex),
    });
    let response_code = match redirect.status {
        302 => RedirectResponseCode::Found,
        303 => RedirectResponseCode::SeeOther,
        307 => RedirectResponseCode::TemporaryRedirect,
        308 => RedirectResponseCode::PermanentRedirect,
        _ => RedirectResponseCode::MovedPermanently,
    };
    RedirectAction {
        scheme_rewrite_specifier: redirect
            .scheme
            .map(|scheme| SchemeRewriteSpecifier::SchemeRedirect(scheme.into())),
        host_redirect: redirect.host.clone().unwrap_or_default(),
        port_redirect: if has_default_port(redirect, own) {
            0
        } else {
            redirect.port.unwrap_or_default().into()
        },
        path_rewrite_specifier: path,
        response_code: response_code.into(),
        strip_query: false,
    }
}

enum Rewrite {
    Prefix(String),
    Regex(RegexMatchAndSubstitute),
}

fn rewrite(rewrite: &PathRewrite, matched: &PathMatch) -> Rewrite {
    let replace = |pattern: String, by: &str| {
        Rewrite::Regex(RegexMatchAndSubstitute { pattern: Some(regex(pattern)), substitution: by.into() })
    };
    match (rewrite, matched) {
        (PathRewrite::Whole(path), _) | (PathRewrite::Prefix(path), PathMatch::Regex(_)) => {
            replace("^/.*$".into(), path)
        }
        (
            PathRewrite::Prefix(new),
            PathMatch::Exact(old) | PathMatch::Prefix(old) | PathMatch::Segments(old),
        ) => {
            match new.trim_end_matches('/') {
                new if old.ends_with('/') => Rewrite::Prefix(format!("{new}/")),
                // What is left must begin with exactly one `/`.
                "" => replace(format!("^{}/*", ::regex::escape(old)), "/"),
                new => Rewrite::Prefix(new.into()),
            }
        }
    }
}

/// For `*` among methods or headers, Envoy answers with those that were asked for.
fn cors(cors: &Cors) -> CorsPolicy {
    let origins = cors.origins.iter().map(|origin| match origin.split_once('*') {
        Some(("", "")) => ValueMatch::Regex(".*".into()),
        Some((before, after)) => {
            ValueMatch::Regex(format!("{}[^/:]+{}", ::regex::escape(before), ::regex::escape(after)))
        }
        None => ValueMatch::Exact(origin.clone()),
    });
    let list =
        |names: &[String]| if names.iter().any(|name| name == "*") { "*".into() } else { names.join(", ") };
    // With credentials, a browser takes `*` for a header's name.
    let exposed: Vec<_> =
        cors.exposed_headers.iter().filter(|name| !cors.credentials || *name != "*").cloned().collect();
    CorsPolicy {
        allow_origin_string_match: origins.map(|origin| matcher(&origin)).collect(),
        allow_methods: list(&cors.methods),
        allow_headers: list(&cors.headers),
        expose_headers: list(&exposed),
        max_age: cors.max_age.map(|age| age.as_secs().to_string()).unwrap_or_default(),
        allow_credentials: yes().filter(|_| cors.credentials),
        forward_not_matching_preflights: Some(BoolValue { value: false }),
        ..Default::default()
    }
}
