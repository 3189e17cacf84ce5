//! Serves a supervised Envoy's Prometheus metrics. No part of a caller's request is passed on to Envoy.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{StatusCode, Uri, header};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use crate::envoy_admin::EnvoyAdmin;

const PROMETHEUS_TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";
/// Envoy builds each response whole on its main thread, which also applies xDS and answers `/ready`.
const MAX_SCRAPES: usize = 2;
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);
/// Covers the body too, so that a caller who stops reading gives up its turn.
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(30);

/// The status and the reason of a scrape that has no metrics.
type Failure = (StatusCode, String);

/// What the task that reads from Envoy sends to the response.
enum Progress {
    Failed(Failure),
    Data(Bytes),
    Complete,
}

pub(crate) fn route(envoy: Option<EnvoyAdmin>) -> MethodRouter {
    let turns = Arc::new(Semaphore::new(MAX_SCRAPES));
    get(async move |uri: Uri| {
        scrape(envoy, turns, uri.query()).await.map_err(|(status, why)| (status, why + "\n"))
    })
}

async fn scrape(
    envoy: Option<EnvoyAdmin>,
    turns: Arc<Semaphore>,
    query: Option<&str>,
) -> Result<Response, Failure> {
    let envoy = envoy.ok_or_else(|| {
        let why =
            "this agent runs no Envoy; start it with --envoy, or scrape your Envoy's own admin interface";
        (StatusCode::NOT_FOUND, why.into())
    })?;
    let used_only = match query.unwrap_or_default() {
        "" => false,
        "usedonly" | "usedonly=" | "usedonly=true" => true,
        _ => return Err((StatusCode::BAD_REQUEST, "the only query allowed here is `usedonly`".into())),
    };
    let Ok(Ok(turn)) = timeout(QUEUE_TIMEOUT, turns.acquire_owned()).await else {
        let why = format!("{MAX_SCRAPES} other scrapes of Envoy are still running; try again later");
        return Err((StatusCode::SERVICE_UNAVAILABLE, why));
    };

    let (sender, mut receiver) = mpsc::channel(1);
    // The task outlives a caller who hangs up, since Envoy still does the work that the turn stands for.
    tokio::spawn(async move {
        let (status, why) = match timeout(SCRAPE_TIMEOUT, forward(&envoy, used_only, &sender)).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => (StatusCode::BAD_GATEWAY, format!("{error:#}; see Envoy's log")),
            Err(_) => (
                StatusCode::GATEWAY_TIMEOUT,
                format!("the scrape took over {SCRAPE_TIMEOUT:?}; check Envoy's load, or ask for `usedonly`"),
            ),
        };
        drop(turn);
        tracing::warn!("cannot serve Envoy's metrics: {why}");
        // This fails only if the response has begun or the caller is gone. The log has the cause.
        drop(sender.try_send(Progress::Failed((status, why))));
    });

    let first = match receiver.recv().await {
        Some(Progress::Failed(failure)) => return Err(failure),
        first => first,
    };
    Ok(([(header::CONTENT_TYPE, PROMETHEUS_TEXT)], body(first, receiver)).into_response())
}

/// Ends early, with no error, if the caller is gone.
async fn forward(envoy: &EnvoyAdmin, used_only: bool, sender: &mpsc::Sender<Progress>) -> Result<()> {
    let mut chunks = envoy.metrics(used_only).await?.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.context("Envoy's response broke off")?;
        if sender.send(Progress::Data(chunk)).await.is_err() {
            return Ok(());
        }
    }
    drop(sender.send(Progress::Complete).await);
    Ok(())
}

/// Fails unless it is complete, so that Prometheus never takes a part of the metrics for all of them.
fn body(first: Option<Progress>, mut rest: mpsc::Receiver<Progress>) -> Body {
    let rest = stream::poll_fn(move |context| rest.poll_recv(context).map(Some));
    Body::from_stream(stream::iter([first]).chain(rest).scan((), |(), progress| {
        std::future::ready(match progress {
            Some(Progress::Data(chunk)) => Some(Ok(chunk)),
            Some(Progress::Complete) => None,
            Some(Progress::Failed(_)) | None => Some(Err("the scrape of Envoy ended early")),
        })
    }))
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::{UnixListener, UnixStream};
    use tokio::task::JoinHandle;

    use super::*;
    use crate::bootstrap::AdminAddress;

    const FIRST_CHUNK: &str = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n4\r\na 1\n\r\n";

    struct FakeEnvoy {
        listener: UnixListener,
        turns: Arc<Semaphore>,
        folder: TempDir,
    }

    impl FakeEnvoy {
        fn new() -> Self {
            let folder = TempDir::new().unwrap();
            let listener = UnixListener::bind(folder.path().join("admin")).unwrap();
            Self { listener, turns: Arc::new(Semaphore::new(MAX_SCRAPES)), folder }
        }

        fn scrape(&self) -> JoinHandle<Result<Response, Failure>> {
            let admin = EnvoyAdmin(AdminAddress::Unix(self.folder.path().join("admin")));
            tokio::spawn(scrape(Some(admin), self.turns.clone(), None))
        }

        async fn answer(&self, text: &str) -> UnixStream {
            let (mut socket, _) = self.listener.accept().await.unwrap();
            let mut request = Vec::new();
            while !request.ends_with(b"\r\n\r\n") {
                request.push(socket.read_u8().await.unwrap());
            }
            socket.write_all(text.as_bytes()).await.unwrap();
            socket
        }
    }

    #[tokio::test]
    async fn the_body_is_streamed_and_fails_if_envoy_breaks_off() {
        let envoy = FakeEnvoy::new();
        let scrape = envoy.scrape();
        let socket = envoy.answer(FIRST_CHUNK).await;
        let mut chunks = scrape.await.unwrap().unwrap().into_body().into_data_stream();
        assert_eq!(chunks.next().await.unwrap().unwrap(), "a 1\n");
        drop(socket);
        chunks.next().await.unwrap().unwrap_err();
    }

    #[tokio::test]
    async fn an_error_from_envoy_is_a_bad_gateway() {
        let envoy = FakeEnvoy::new();
        let scrape = envoy.scrape();
        let _socket = envoy.answer("HTTP/1.1 500 Oops\r\ncontent-length: 0\r\n\r\n").await;
        let (status, why) = scrape.await.unwrap().unwrap_err();
        assert!(status == StatusCode::BAD_GATEWAY && why.contains("500"), "{status} {why}");
    }

    #[tokio::test]
    async fn a_silent_envoy_gets_two_scrapes_even_if_a_caller_hangs_up() {
        let envoy = FakeEnvoy::new();
        let [patient, impatient] = [envoy.scrape(), envoy.scrape()];
        let _sockets = [envoy.answer("").await, envoy.answer("").await];
        impatient.abort();
        tokio::time::pause();
        assert_eq!(envoy.scrape().await.unwrap().unwrap_err().0, StatusCode::SERVICE_UNAVAILABLE);
        assert_eq!(patient.await.unwrap().unwrap_err().0, StatusCode::GATEWAY_TIMEOUT);
    }

    #[tokio::test]
    async fn a_caller_who_stops_reading_gives_up_its_turn() {
        let envoy = FakeEnvoy::new();
        let scrape = envoy.scrape();
        let _socket = envoy.answer(&format!("{FIRST_CHUNK}{}0\r\n\r\n", "4\r\nb 1\n\r\n".repeat(9))).await;
        let unread = scrape.await.unwrap().unwrap();
        assert_eq!(envoy.turns.available_permits(), MAX_SCRAPES - 1);
        tokio::time::pause();
        let all_turns = envoy.turns.acquire_many(MAX_SCRAPES as u32);
        drop(timeout(2 * SCRAPE_TIMEOUT, all_turns).await.unwrap());
        axum::body::to_bytes(unread.into_body(), usize::MAX).await.unwrap_err();
    }
}
