//! Authentication of the API and the page: a caller that is not on loopback needs the admin token.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, header};
use steerway_util::token::read_admin_token;
use subtle::ConstantTimeEq;

pub(super) const BEARER_CHALLENGE: &str = "Bearer realm=\"Steerway\"";
/// A browser cannot send a bearer token, but asks its user for a password.
pub(super) const BASIC_CHALLENGE: &str =
    "Basic realm=\"Steerway: any name, and the admin token as the password\"";

/// Authenticates a remote caller. The file is read for each request, so that the token can be replaced.
pub(super) async fn check_token(headers: &HeaderMap, file: Option<PathBuf>) -> Result<(), &'static str> {
    let file = file.ok_or(
        "the API and the page answer only on loopback: use `kubectl port-forward`, or start `serve` with --admin-token-file",
    )?;
    let presented =
        presented_token(headers).ok_or("a non-loopback client needs a token: give --admin-token-file")?;
    let read = tokio::task::spawn_blocking(move || read_admin_token(&file)).await;
    let token = read.unwrap_or_else(|error| Err(error.into())).map_err(|error| {
        tracing::error!("{error:#}");
        "the server cannot read its token: see its log"
    })?;
    if presented.ct_eq(token.as_bytes()).into() { Ok(()) } else { Err("the token is wrong") }
}

fn presented_token(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (scheme, credentials) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        let login = BASE64_STANDARD.decode(credentials.trim()).ok()?;
        return login.splitn(2, |&byte| byte == b':').nth(1).map(Into::into);
    }
    scheme.eq_ignore_ascii_case("bearer").then(|| credentials.trim().into())
}
