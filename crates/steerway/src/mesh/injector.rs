//! The HTTPS server of the mutating webhook. It reads nothing from the cluster, so it needs no replica and no rights.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path};
use axum::routing::{get, post};
use bytes::Bytes;
use http::{StatusCode, header};
use steerway_kubernetes::mesh::injection::{self, InjectionSettings};

/// The API server takes objects of 3 MiB.
const MAX_REVIEW_BYTES: usize = 4 << 20;

/// `settings` is called for each review, since the servers' CA may be replaced. It may block.
pub(crate) fn router(
    settings: impl Fn() -> anyhow::Result<InjectionSettings> + Send + Sync + 'static,
) -> Router {
    let settings = Arc::new(settings);
    let inject = async move |of_namespace: Option<Path<String>>, body: Bytes| {
        let review = move || {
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
        .layer(DefaultBodyLimit::max(MAX_REVIEW_BYTES))
}
