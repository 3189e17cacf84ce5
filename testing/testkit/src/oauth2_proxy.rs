//! A real oauth2-proxy on plain HTTP, which admits every user of an OpenID provider.

use std::net::SocketAddr;

use crate::oidc::OidcClient;
use crate::process::{Process, logging_stdout, peer};
use crate::{http, until};

pub struct Oauth2Proxy {
    pub process: Process,
    pub address: SocketAddr,
}

impl Oauth2Proxy {
    /// Returns once it is ready. The provider must be running, and the client's first redirect URI is the callback.
    /// A flag in `flags` overrides a default here. Without `--upstream`, a user who has logged in gets 404.
    pub async fn start(address: SocketAddr, issuer: &str, client: &OidcClient, flags: &[&str]) -> Self {
        let mut command = logging_stdout(peer("oauth2-proxy", "STEERWAY_TEST_OAUTH2_PROXY"));
        command
            .args([
                format!("--http-address={address}"),
                format!("--oidc-issuer-url={issuer}"),
                format!("--client-id={}", client.id),
                format!("--client-secret={}", client.secret),
                format!("--redirect-url={}", client.redirect_uris[0]),
            ])
            .args([
                "--provider=oidc",
                "--code-challenge-method=S256",
                "--email-domain=*",
                "--cookie-secret=0123456789abcdef",
                "--cookie-secure=false",
                "--skip-provider-button",
            ])
            .args(flags)
            .env_clear();
        let process = Process::start("oauth2-proxy", &mut command);
        until("oauth2-proxy to be ready", async || http::get(address, "/ready").await.0 == 200).await;
        Self { process, address }
    }
}
