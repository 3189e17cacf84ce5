//! The path that a backend sees, and the URL that a redirect gives.

use steerway_model::{PathMatch, PathRewrite, Redirect};
use steerway_policy::rewrite::{EnvoyPathRewrite, Rewrite};

use super::matching::RoutedRequest;
use crate::re2;

/// With the query.
pub(super) fn backend_target(
    rewrite: Option<&Rewrite>,
    matched: &PathMatch,
    request: &RoutedRequest<'_>,
) -> String {
    let path = match rewrite {
        Some(Rewrite { path: Some(new), .. }) => new_path(new, matched, request.path),
        Some(Rewrite { regex: Some(regex), .. }) => {
            re2::replace_all(&regex.pattern, request.path, &regex.substitution)
        }
        _ => request.path.into(),
    };
    request.with_query(&path)
}

fn new_path(rewrite: &PathRewrite, matched: &PathMatch, path: &str) -> String {
    match EnvoyPathRewrite::new(rewrite, matched) {
        EnvoyPathRewrite::Prefix(new) => {
            format!("{new}{}", path.strip_prefix(matched.text()).unwrap_or(path))
        }
        EnvoyPathRewrite::Regex(regex) => {
            re2::replace_all(&regex.pattern.unwrap_or_default().regex, path, &regex.substitution)
        }
    }
}

/// They differ behind a trusted proxy that has ended the client's TLS.
#[derive(Clone, Copy)]
pub(super) struct Schemes<'a> {
    pub(super) of_listener: &'a str,
    pub(super) of_client: &'a str,
    /// `x-forwarded-proto`, as it is written.
    pub(super) forwarded: &'a str,
}

pub(super) fn location(
    redirect: &Redirect,
    matched: &PathMatch,
    request: &RoutedRequest<'_>,
    authority: &str,
    schemes: Schemes<'_>,
) -> String {
    let scheme = redirect.scheme.unwrap_or(schemes.of_client);
    let (own_host, own_port) = split_port(authority);
    let host = redirect.host.as_deref().unwrap_or(own_host);
    let is_old_default = |port: &str| {
        scheme != schemes.forwarded
            && schemes.forwarded.eq_ignore_ascii_case(schemes.of_client)
            && port.parse() == Ok(Redirect::default_port(schemes.of_client))
    };
    let port = match (redirect.port, own_port) {
        _ if redirect.has_default_port(schemes.of_listener) => String::new(),
        (Some(port), _) => format!(":{port}"),
        (None, Some(port)) if redirect.host.is_none() && !is_old_default(port) => format!(":{port}"),
        (None, _) => String::new(),
    };
    let path = redirect
        .path
        .as_ref()
        .map_or_else(|| request.path.into(), |new| new_path(new, matched, request.path));
    format!("{scheme}://{host}{port}{}", request.with_query(&path))
}

pub(super) fn split_port(authority: &str) -> (&str, Option<&str>) {
    match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, Some(port)),
        _ => (authority, None),
    }
}
