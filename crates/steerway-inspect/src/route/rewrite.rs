//! The path that a backend sees, and the URL that a redirect gives.

use steerway_model::regexes;
use steerway_model::{PathMatch, PathRewrite, Redirect};
use steerway_policy::redirects::RedirectUrl;
use steerway_policy::rewrite::{EnvoyPathRewrite, Rewrite};
use steerway_policy::{Template, Variable};

use super::matching::RoutedRequest;

/// With the query.
pub(super) fn backend_target(
    rewrite: Option<&Rewrite>,
    matched: &PathMatch,
    request: &RoutedRequest<'_>,
) -> String {
    let path = match rewrite {
        Some(Rewrite { path: Some(new), .. }) => new_path(new, matched, request.path),
        Some(Rewrite { regex: Some(regex), .. }) => {
            regexes::replace_all(&regex.pattern, request.path, &regex.substitution)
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
            regexes::replace_all(&regex.pattern.unwrap_or_default().regex, path, &regex.substitution)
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

/// The path and the query that the router makes a redirect of.
pub(super) fn redirected_target(policy: Option<&RedirectUrl>, request: &RoutedRequest<'_>) -> String {
    let target = request.target();
    match policy {
        Some(RedirectUrl::Path(regex)) => {
            request.with_query(&regexes::replace_all(&regex.pattern, request.path, &regex.substitution))
        }
        Some(RedirectUrl::WithoutTrailingSlash) if target != "/" => {
            target.strip_suffix('/').unwrap_or(&target).into()
        }
        _ => target,
    }
}

/// A variable that the request alone does not tell stays as its name.
pub(super) fn render(template: &Template, request: &RoutedRequest<'_>, schemes: Schemes<'_>) -> String {
    let header = |name: &str| String::from_utf8_lossy(&request.header_values(name).join(&b',')).into_owned();
    let query = request.query.unwrap_or_default();
    let among = |items: &str, separators: &[char], name: &str| {
        let mut pairs = items.split(separators).filter_map(|item| item.trim_start().split_once('='));
        pairs.find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value).to_owned()
    };
    let escaped = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    template.render(|variable| match variable {
        Variable::Scheme => schemes.of_client.into(),
        Variable::Host => split_port(&header(":authority")).0.to_ascii_lowercase(),
        Variable::Port => Redirect::default_port(schemes.of_client).to_string(),
        Variable::Method => header(":method"),
        Variable::Target => request.target(),
        Variable::EscapedTarget => request.target().bytes().map(escaped).collect(),
        Variable::Path => request.path.into(),
        Variable::Query => query.into(),
        Variable::QueryMark => if query.is_empty() { "" } else { "?" }.into(),
        Variable::Header(name) => header(name),
        Variable::Cookie(name) => among(&header("cookie"), &[';', ','], name),
        Variable::Parameter(name) => among(query, &['&'], name),
        other => other.to_string(),
    })
}

pub(super) fn split_port(authority: &str) -> (&str, Option<&str>) {
    match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, Some(port)),
        _ => (authority, None),
    }
}
