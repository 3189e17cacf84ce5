//! Keeps the pages of other sites, in an operator's browser, from reading the API.

use std::net::IpAddr;

use http::uri::Authority;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(super) fn harden(headers: &mut HeaderMap) {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
}

/// Any site can point a name of its own at this address, so only names that were given are answered to.
/// A caller that has shown the token may use any, since a browser keeps a password for one name alone.
pub(super) fn check(
    headers: &HeaderMap,
    names: &[String],
    has_token: bool,
) -> Result<(), (StatusCode, String)> {
    let authority = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host = authority.as_ref().map_or("", Authority::host);
    let is_known = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || names.iter().map(String::as_str).chain(["localhost"]).any(|name| name.eq_ignore_ascii_case(host));
    if !is_known && !has_token {
        let mend = format!("use its IP address, or start it with --admin-host {host}");
        return Err((
            StatusCode::MISDIRECTED_REQUEST,
            format!("this server does not answer to that name: {mend}"),
        ));
    }
    match headers.get("sec-fetch-site").map(HeaderValue::as_bytes) {
        None | Some(b"none" | b"same-origin") => Ok(()),
        Some(_) => Err((StatusCode::FORBIDDEN, "the page of another site may not ask this API".into())),
    }
}
