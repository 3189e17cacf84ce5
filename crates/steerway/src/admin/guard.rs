//! Keeps the pages of other sites, in an operator's browser, from reading the API.

use std::net::IpAddr;

use http::uri::Authority;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(super) fn add_security_headers(headers: &mut HeaderMap) {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
}

/// Refuses cross-site requests, and hosts that are not allowed, which stops DNS rebinding. A caller that has
/// presented the token may use any host, since a browser keeps a password for one host only.
pub(super) fn check_host_and_site(
    headers: &HeaderMap,
    allowed_hosts: &[String],
    has_token: bool,
) -> Result<(), (StatusCode, String)> {
    let authority = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host = authority.as_ref().map_or("", Authority::host);
    let is_allowed = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || allowed_hosts
            .iter()
            .map(String::as_str)
            .chain(["localhost"])
            .any(|name| name.eq_ignore_ascii_case(host));
    if !is_allowed && !has_token {
        let fix = format!("use its IP address, or start it with --admin-host {host}");
        return Err((
            StatusCode::MISDIRECTED_REQUEST,
            format!("this server does not answer to that name: {fix}"),
        ));
    }
    match headers.get("sec-fetch-site").map(HeaderValue::as_bytes) {
        None | Some(b"none" | b"same-origin") => Ok(()),
        Some(_) => Err((StatusCode::FORBIDDEN, "the page of another site may not call this API".into())),
    }
}
