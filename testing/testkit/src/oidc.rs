//! A real OpenID provider on plain HTTP, through `node/oidc-provider.mjs`.
//!
//! It requires PKCE, and takes a client's secret by basic authentication or in the body. Any user name logs in
//! with [`PASSWORD`], and has the address `NAME@shop.test`. ID tokens are signed with RS256; access tokens are opaque.

use std::net::SocketAddr;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::process::{Process, peer};

pub const PASSWORD: &str = "sesame";

#[derive(Clone)]
pub struct OidcClient {
    pub id: String,
    pub secret: String,
    /// Where the provider may send the browser, after a login or a logout.
    pub redirect_uris: Vec<String>,
}

impl OidcClient {
    pub fn new(id: &str, secret: &str, redirect_uris: &[&str]) -> Self {
        let redirect_uris = redirect_uris.iter().map(|&uri| uri.into()).collect();
        Self { id: id.into(), secret: secret.into(), redirect_uris }
    }
}

pub struct OidcProvider {
    pub process: Process,
    /// `http://IP:PORT`. Below it are `/auth`, `/token`, `/jwks`, `/me`, `/session/end` and the discovery document.
    pub issuer: String,
}

impl OidcProvider {
    /// Returns once it listens. Its tokens last an hour.
    pub async fn start(address: SocketAddr, clients: &[OidcClient]) -> Self {
        Self::with_token_lifetime(address, clients, Duration::from_secs(3600)).await
    }

    /// `lifetime` is that of access and ID tokens, in whole seconds. Refresh tokens last a day.
    pub async fn with_token_lifetime(
        address: SocketAddr,
        clients: &[OidcClient],
        lifetime: Duration,
    ) -> Self {
        let issuer = format!("http://{address}");
        let clients = clients.iter().map(|OidcClient { id, secret, redirect_uris }| {
            json!({
                "client_id": id, "client_secret": secret,
                "redirect_uris": redirect_uris, "post_logout_redirect_uris": redirect_uris,
            })
        });
        let settings = json!({
            "issuer": issuer, "host": address.ip(), "port": address.port(),
            "clients": clients.collect::<Value>(), "password": PASSWORD, "tokenSeconds": lifetime.as_secs(),
        });
        let mut command = Command::new(peer("OIDC", "STEERWAY_TEST_OIDC_PROVIDER"));
        let process = Process::start("the OIDC provider", command.arg(settings.to_string()));
        process.logs("listening\n").await;
        Self { process, issuer }
    }

    /// How often it has issued tokens for `authorization_code`, or for `refresh_token`.
    pub fn grants(&self, grant_type: &str) -> usize {
        self.process.log().lines().filter(|line| line.strip_prefix("granted ") == Some(grant_type)).count()
    }

    /// Waits for the login form, and submits it.
    pub async fn log_in(&self, browser: &mut Browser, user: &str) {
        browser.fill("[name=user]", user).await;
        browser.fill("[name=password]", PASSWORD).await;
        browser.click("#log-in").await;
    }

    /// Waits for the page that asks whether to log out, and agrees.
    pub async fn confirm_logout(&self, browser: &mut Browser) {
        browser.click("#log-out").await;
    }
}
