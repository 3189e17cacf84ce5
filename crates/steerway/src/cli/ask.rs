//! A question to a server's admin API.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::TcpStream;

use crate::insight::api::Failure;
use steerway_model::Address;
use steerway_runtime::http1;
use steerway_util::text::printable;
use steerway_util::token::read_admin_token;

/// Longer than the server waits for its turn and its peers.
const PATIENCE: Duration = Duration::from_secs(15);
const ANSWER_BYTES: usize = 512 << 20;

#[derive(clap::Args)]
pub(super) struct AdminArgs {
    /// The admin address of any replica
    #[arg(long, env = "STEERWAY_ADMIN", value_name = "ADDR", default_value = "127.0.0.1:18001")]
    admin: Address,
    /// A file with the server's token, which is needed off loopback
    #[arg(long, env = "STEERWAY_ADMIN_TOKEN_FILE", value_name = "FILE")]
    admin_token_file: Option<PathBuf>,
}

impl AdminArgs {
    /// `wait` is how long the question itself tells the server to take.
    pub(super) async fn ask<A: DeserializeOwned>(
        &self,
        path: &str,
        query: &impl Serialize,
        wait: Duration,
    ) -> Result<A> {
        let (admin, limit) = (&self.admin, PATIENCE + wait);
        let token = self.admin_token_file.as_deref().map(read_admin_token).transpose()?;
        let answer = tokio::time::timeout(
            limit,
            self.get(format!("/v1/{path}?{}", serde_urlencoded::to_string(query)?), token),
        )
        .await;
        let failed =
            || format!("cannot ask {admin}; give --admin the admin address of a running `steerway serve`");
        let (code, body) =
            answer.with_context(|| format!("no answer in {limit:.0?}")).flatten().with_context(failed)?;
        match serde_json::from_slice(&body) {
            Ok(answer) if code.is_success() => Ok(answer),
            _ => match serde_json::from_slice(&body) {
                Ok(Failure { error }) => bail!("{admin} says: {}", printable(&error)),
                Err(_) => bail!("{}: it answers {code}, but not as that does", failed()),
            },
        }
    }

    async fn get(&self, uri: String, token: Option<String>) -> Result<(http::StatusCode, bytes::Bytes)> {
        let socket = TcpStream::connect(self.admin.to_string()).await?;
        // The server answers to any IP address, but only to names that it was given.
        let mut request = http::Request::get(uri).header("host", socket.peer_addr()?.to_string());
        if let Some(token) = token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        http1::exchange(Box::new(socket), request.body(String::new())?, ANSWER_BYTES).await
    }
}
