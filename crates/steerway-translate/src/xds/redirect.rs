use envoy_types::pb::envoy::config::route::v3::RedirectAction;
use envoy_types::pb::envoy::config::route::v3::redirect_action::{
    PathRewriteSpecifier, RedirectResponseCode, SchemeRewriteSpecifier,
};
use steerway_model::{PathMatch, PathRewrite, Redirect};
use steerway_policy::rewrite::EnvoyPathRewrite;

pub(super) fn action(redirect: &Redirect, matched: &PathMatch, request_scheme: &str) -> RedirectAction {
    let Redirect { scheme, host, port, path, status } = redirect;
    let path = path.as_ref().map(|path| match (path, EnvoyPathRewrite::new(path, matched)) {
        (PathRewrite::Full(path), _) => PathRewriteSpecifier::PathRedirect(path.clone()),
        (_, EnvoyPathRewrite::Prefix(prefix)) => PathRewriteSpecifier::PrefixRewrite(prefix),
        (_, EnvoyPathRewrite::Regex(regex)) => PathRewriteSpecifier::RegexRewrite(regex),
    });
    let response_code = match status {
        302 => RedirectResponseCode::Found,
        303 => RedirectResponseCode::SeeOther,
        307 => RedirectResponseCode::TemporaryRedirect,
        308 => RedirectResponseCode::PermanentRedirect,
        _ => RedirectResponseCode::MovedPermanently,
    };
    let port = if redirect.has_default_port(request_scheme) { None } else { *port };
    RedirectAction {
        scheme_rewrite_specifier: scheme.map(|scheme| SchemeRewriteSpecifier::SchemeRedirect(scheme.into())),
        host_redirect: host.clone().unwrap_or_default(),
        port_redirect: port.unwrap_or_default().into(),
        path_rewrite_specifier: path,
        response_code: response_code.into(),
        strip_query: false,
    }
}
