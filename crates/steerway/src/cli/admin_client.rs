//! The client of a replica's admin API.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use serde::Serialize;
use serde::de::DeserializeOwned;
use steerway_model::Address;
use steerway_runtime::http1;
use steerway_util::text::printable;
use steerway_util::token::read_admin_token;
use tokio::net::TcpStream;

use crate::status::api::Failure;

/// Longer than the server queues a request and waits for its peers.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_RESPONSE_BYTES: usize = 512 << 20;

#[derive(clap::Args)]
pub(super) struct AdminArgs {
    /// The admin address of any replica
    #[arg(long, env = "STEERWAY_ADMIN", value_name = "ADDR", default_value = "127.0.0.1:18001")]
    admin: Address,
    /// A file with the server's token, which a non-loopback --admin needs
    #[arg(long, env = "STEERWAY_ADMIN_TOKEN_FILE", value_name = "FILE")]
    admin_token_file: Option<PathBuf>,
}

impl AdminArgs {
    /// `server_wait` is how long the query itself tells the server to wait.
    pub(super) async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &impl Serialize,
        server_wait: Duration,
    ) -> Result<T> {
        let request = http::Request::get(format!("/v1/{path}?{}", serde_urlencoded::to_string(query)?));
        self.ask(request.body(String::new())?, REQUEST_TIMEOUT + server_wait).await
    }

    pub(super) async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        let request = http::Request::post(format!("/v1/{path}")).header(CONTENT_TYPE, "application/json");
        self.ask(request.body(serde_json::to_string(body)?)?, 2 * REQUEST_TIMEOUT).await
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        mut request: http::Request<String>,
        timeout: Duration,
    ) -> Result<T> {
        let admin = &self.admin;
        if let Some(token) = self.admin_token_file.as_deref().map(read_admin_token).transpose()? {
            request.headers_mut().insert(AUTHORIZATION, format!("Bearer {token}").parse()?);
        }
        let response = tokio::time::timeout(timeout, self.send(request)).await;
        let failed =
            || format!("cannot query {admin}; give --admin the admin address of a running `steerway serve`");
        let (code, body) =
            response.with_context(|| format!("no answer in {timeout:.0?}")).flatten().with_context(failed)?;
        match serde_json::from_slice(&body) {
            Ok(value) if code.is_success() => Ok(value),
            _ => match serde_json::from_slice(&body) {
                Ok(Failure { error }) => bail!("{admin} says: {}", printable(&error)),
                Err(_) => bail!("{}: it answers {code}, but not as the admin API does", failed()),
            },
        }
    }

    async fn send(&self, mut request: http::Request<String>) -> Result<(http::StatusCode, bytes::Bytes)> {
        let socket = TcpStream::connect(self.admin.to_string()).await?;
        // The server accepts any IP address as the host, but only the names that it was given.
        request.headers_mut().insert(HOST, socket.peer_addr()?.to_string().parse()?);
        http1::send(Box::new(socket), request, MAX_RESPONSE_BYTES).await
    }
}
