//! The routes under `/v1/`.

use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, Request};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use http::{StatusCode, header};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{guard, openapi, page};
use crate::insight::api::Failure;
use crate::insight::{Insight, Refusal};

/// `names` are those by which a browser may reach this port.
pub(crate) fn with_api(probes: Router, insight: &Arc<Insight>, names: Vec<String>) -> Router {
    let names = Arc::new(names);
    let check = move |request: Request, next: Next| {
        let verdict = guard::check(request.headers(), &names);
        async move {
            match verdict {
                Ok(()) => next.run(request).await,
                Err((code, error)) => json(code, &Failure { error }),
            }
        }
    };
    let harden = async |mut response: Response| {
        guard::harden(response.headers_mut());
        response
    };
    let api = Router::new()
        .route("/v1/status", answer(insight, Insight::status))
        .route("/v1/services", answer(insight, Insight::services))
        .route("/v1/explain", answer(insight, Insight::explain))
        .route("/v1/openapi.json", get(async || json(StatusCode::OK, &openapi::document())))
        .route_layer(middleware::from_fn(check));
    probes.merge(api.merge(page::routes()).route_layer(middleware::map_response(harden))).fallback((
        StatusCode::NOT_FOUND,
        "not found: this port has /, /ready, /live, /metrics and /v1/openapi.json\n",
    ))
}

fn answer<Q, A, F>(insight: &Arc<Insight>, method: fn(Arc<Insight>, Q) -> F) -> MethodRouter
where
    Q: DeserializeOwned + Send + 'static,
    A: Serialize + 'static,
    F: Future<Output = Result<A, Refusal>> + Send + 'static,
{
    let insight = insight.clone();
    get(async move |RawQuery(query): RawQuery| {
        let outcome = match serde_urlencoded::from_str(&query.unwrap_or_default()) {
            Ok(query) => method(insight, query).await,
            Err(error) => Err(Refusal::Invalid(format!("the query is not valid: {error}"))),
        };
        match outcome {
            Ok(answer) => json(StatusCode::OK, &answer),
            Err(Refusal::Invalid(error)) => json(StatusCode::BAD_REQUEST, &Failure { error }),
            Err(Refusal::Unavailable(error)) => json(StatusCode::SERVICE_UNAVAILABLE, &Failure { error }),
        }
    })
}

fn json(code: StatusCode, value: &impl Serialize) -> Response {
    match serde_json::to_vec(value) {
        Ok(body) => (code, [(header::CONTENT_TYPE, "application/json")], body).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
