//! The routes under `/v1/`.

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, Request};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use http::{HeaderValue, StatusCode, header};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::auth::{self};
use super::{guard, openapi, page};
use crate::insight::api::Failure;
use crate::insight::{Insight, Refusal};
use steerway_runtime::admin_port::Caller;

/// `names` are those by which a browser may reach this port.
pub(crate) fn with_api(
    probes: Router,
    insight: &Arc<Insight>,
    names: Vec<String>,
    token_file: Option<PathBuf>,
) -> Router {
    let names = Arc::new(names);
    let check = move |request: Request, next: Next| {
        let verdict = guard::check(request.headers(), &names, needs_token(&request));
        async move {
            match verdict {
                Ok(()) => next.run(request).await,
                Err((code, error)) => json(code, &Failure { error }),
            }
        }
    };
    let authenticate = move |request: Request, next: Next| authenticate(request, next, token_file.clone());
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
    let guarded = api.merge(page::routes()).route_layer(middleware::from_fn(authenticate));
    probes.merge(guarded.route_layer(middleware::map_response(harden))).fallback((
        StatusCode::NOT_FOUND,
        "not found: this port has /, /ready, /live, /metrics and /v1/openapi.json\n",
    ))
}

fn needs_token(request: &Request) -> bool {
    !request.extensions().get::<Caller>().is_some_and(|caller| caller.is_local())
}

async fn authenticate(request: Request, next: Next, token_file: Option<PathBuf>) -> Response {
    let has_token_file = token_file.is_some();
    if needs_token(&request)
        && let Err(error) = auth::check_token(&request.headers().clone(), token_file).await
    {
        let mut response = json(StatusCode::UNAUTHORIZED, &Failure { error: error.into() });
        // Without a token there is no password to ask for.
        for challenge in auth::CHALLENGES.into_iter().take(if has_token_file { 2 } else { 1 }) {
            response.headers_mut().append(header::WWW_AUTHENTICATE, HeaderValue::from_static(challenge));
        }
        return response;
    }
    next.run(request).await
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
