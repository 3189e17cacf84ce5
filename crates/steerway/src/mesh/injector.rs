//! The HTTPS server of the mutating webhook. It reads nothing from the cluster, so it needs no replica and no rights.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::Path;
use axum::routing::{get, post};
use http::{StatusCode, header};
use steerway_kubernetes::mesh::injection::{self, InjectionSettings};
use tokio::sync::Semaphore;
use tokio::time::timeout;

/// The API server takes objects of 3 MiB.
const MAX_REVIEW_BYTES: usize = 4 << 20;
/// Larger bodies take turns, so that they neither fill the memory nor hold up the usual ones.
const LARGE_BODY_BYTES: u64 = 128 << 10;
const MAX_LARGE_BODIES: usize = 1;
const MAX_REVIEWS: usize = 4;
/// The API server waits as long.
const WAIT: Duration = Duration::from_secs(10);

/// `settings` is called for each review, since the servers' CA may be replaced. It may block.
pub(crate) fn router(
    settings: impl Fn() -> anyhow::Result<InjectionSettings> + Send + Sync + 'static,
) -> Router {
    let settings = Arc::new(settings);
    let [large_bodies, reviews] =
        [MAX_LARGE_BODIES, MAX_REVIEWS].map(|count| Arc::new(Semaphore::new(count)));
    let inject = async move |of_namespace: Option<Path<String>>, body: Body| {
        let admitted = async {
            let is_large = body.size_hint().upper().is_none_or(|bytes| bytes > LARGE_BODY_BYTES);
            let room = if is_large { large_bodies.acquire_owned().await.ok() } else { None };
            let body = axum::body::to_bytes(body, MAX_REVIEW_BYTES).await;
            (body, (room, reviews.acquire_owned().await))
        };
        let (body, permits) = timeout(WAIT, admitted).await.or(Err((
            StatusCode::SERVICE_UNAVAILABLE,
            "the review came too slowly, or too many came at once\n".into(),
        )))?;
        let body = body.or(Err((
            StatusCode::PAYLOAD_TOO_LARGE,
            "the review is incomplete, or over the limit of 4 MiB\n".into(),
        )))?;
        let review = move || {
            let _held_until_done = permits;
            let settings =
                settings().map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}\n")))?;
            injection::review(&body, of_namespace.as_ref().map(|value| value.as_str()), &settings)
                .map_err(|cause| (StatusCode::BAD_REQUEST, cause + "\n"))
        };
        let reviewed = tokio::task::spawn_blocking(review).await;
        let reviewed =
            reviewed.unwrap_or_else(|error| Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())));
        // The API server would fail a Pod whose review met the end of an idle connection.
        let headers = [(header::CONTENT_TYPE, "application/json"), (header::CONNECTION, "close")];
        reviewed.map(|review| (headers, review.to_string()))
    };
    Router::new()
        .route("/ready", get("ready\n"))
        .route("/inject", post(inject.clone()))
        .route("/inject/{of_namespace}", post(inject))
}
