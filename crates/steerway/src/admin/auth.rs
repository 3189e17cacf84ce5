//! Authentication of the API and the page: a caller that is not on loopback needs the admin token.
//! One that changes anything needs that token, or to be our own user or root.

use std::net::SocketAddr;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, header};
use steerway_runtime::admin_port::ClientAddress;
use steerway_runtime::users::{KeyRecipients, connection_uid};
use steerway_util::token::read_admin_token;
use subtle::ConstantTimeEq;

pub(super) const BEARER_CHALLENGE: &str = "Bearer realm=\"Steerway\"";
/// A browser cannot send a bearer token, but asks its user for a password.
pub(super) const BASIC_CHALLENGE: &str =
    "Basic realm=\"Steerway: any name, and the admin token as the password\"";

/// Who may promote or abort a rollout.
pub(crate) struct Operators {
    pub(crate) users: KeyRecipients,
    /// The address of the admin port.
    pub(crate) listener: SocketAddr,
    pub(crate) token_file: Option<PathBuf>,
}

impl Operators {
    /// Returns the caller in words, if it is one of them.
    pub(super) async fn identify(
        &self,
        client: Option<ClientAddress>,
        headers: &HeaderMap,
    ) -> Option<String> {
        let mut user = None;
        if let Some(ClientAddress(address)) = client.filter(|client| client.is_local())
            && self
                .users
                .check(|| connection_uid(address, self.listener).inspect(|uid| user = Some(*uid)))
                .is_ok()
        {
            return Some(user.map_or("a local user".into(), |uid| format!("the local user {uid}")));
        }
        check_token(headers, self.token_file.clone())
            .await
            .ok()
            .map(|()| "a holder of the admin token".into())
    }
}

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
