//! The routes under `/v1/`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{RawQuery, Request};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use http::{HeaderValue, StatusCode, header};
use serde::Serialize;
use serde::de::DeserializeOwned;
use steerway_runtime::admin_port::ClientAddress;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::auth::Operators;
use super::{auth, guard, openapi, page};
use crate::status::api::Failure;
use crate::status::{QueryError, StatusContext, handlers, plan, rollout_command, route};

/// The outline of 200,000 routes is about half of this.
const MAX_OUTLINE_BYTES: usize = 192 << 20;
const MAX_QUERY_BYTES: usize = 256 << 10;
const PLAN_TIMEOUT: Duration = Duration::from_secs(25);

/// Adds the API and the page to `probes`. `allowed_hosts` are the DNS names by which a browser may reach the port.
pub(crate) fn with_api(
    probes: Router,
    context: &Arc<StatusContext>,
    allowed_hosts: Vec<String>,
    operators: Operators,
) -> Router {
    let token_file = operators.token_file.clone();
    let allowed_hosts = Arc::new(allowed_hosts);
    let check_origin = move |request: Request, next: Next| {
        let checked = guard::check_host_and_site(request.headers(), &allowed_hosts, needs_token(&request));
        async move {
            match checked {
                Ok(()) => next.run(request).await,
                Err((code, error)) => json(code, &Failure { error }),
            }
        }
    };
    let authenticate = move |request: Request, next: Next| authenticate(request, next, token_file.clone());
    let add_security_headers = async |mut response: Response| {
        guard::add_security_headers(response.headers_mut());
        response
    };
    let api = Router::new()
        .route("/v1/status", json_route(context, handlers::status))
        .route("/v1/services", json_route(context, handlers::services))
        .route("/v1/explain", json_route(context, handlers::explain))
        .route("/v1/route", post_route(context))
        .route("/v1/plan", post_plan(context))
        .route("/v1/rollout", post_rollout(context, operators))
        .route("/v1/openapi.json", get(async || json(StatusCode::OK, &openapi::document())))
        .route_layer(middleware::from_fn(check_origin));
    let guarded = api.merge(page::routes()).route_layer(middleware::from_fn(authenticate));
    probes.merge(guarded.route_layer(middleware::map_response(add_security_headers))).fallback((
        StatusCode::NOT_FOUND,
        "not found: this port has /, /ready, /live, /metrics and /v1/openapi.json\n",
    ))
}

fn needs_token(request: &Request) -> bool {
    !request.extensions().get::<ClientAddress>().is_some_and(|caller| caller.is_local())
}

async fn authenticate(request: Request, next: Next, token_file: Option<PathBuf>) -> Response {
    let has_token_file = token_file.is_some();
    if needs_token(&request)
        && let Err(error) = auth::check_token(&request.headers().clone(), token_file).await
    {
        let mut response = json(StatusCode::UNAUTHORIZED, &Failure { error: error.into() });
        let headers = response.headers_mut();
        headers.append(header::WWW_AUTHENTICATE, HeaderValue::from_static(auth::BEARER_CHALLENGE));
        // Without a token there is no password to ask for.
        if has_token_file {
            headers.append(header::WWW_AUTHENTICATE, HeaderValue::from_static(auth::BASIC_CHALLENGE));
        }
        return response;
    }
    next.run(request).await
}

fn json_route<Q, A, F>(context: &Arc<StatusContext>, handler: fn(Arc<StatusContext>, Q) -> F) -> MethodRouter
where
    Q: DeserializeOwned + Send + 'static,
    A: Serialize + 'static,
    F: Future<Output = Result<A, QueryError>> + Send + 'static,
{
    let context = context.clone();
    get(async move |RawQuery(query): RawQuery| {
        let result = match serde_urlencoded::from_str(&query.unwrap_or_default()) {
            Ok(query) => handler(context, query).await,
            Err(error) => Err(QueryError::Invalid(format!("the query is not valid: {error}"))),
        };
        respond(result)
    })
}

/// It is a POST since the headers to route may be tokens, and URLs end up in logs.
fn post_route(context: &Arc<StatusContext>) -> MethodRouter {
    let context = context.clone();
    post(async move |request: Request| {
        respond(async { route(context, read_json(request.into_body()).await?).await }.await)
    })
}

/// It changes nothing. It is a POST only since the request is large, and one is read at a time for the same reason.
fn post_plan(context: &Arc<StatusContext>) -> MethodRouter {
    let context = context.clone();
    let turn = Arc::new(Semaphore::new(1));
    post(async move |request: Request| {
        let planned = async {
            let _turn = turn.acquire().await;
            let outline = to_bytes(request.into_body(), MAX_OUTLINE_BYTES).await.map_err(|error| {
                let limit = MAX_OUTLINE_BYTES >> 20;
                QueryError::Invalid(format!(
                    "the request cannot be read ({error}); past {limit} MiB, use --from"
                ))
            })?;
            plan(context, outline).await
        };
        let late =
            |_| QueryError::Unavailable(format!("no plan within {PLAN_TIMEOUT:?}: ask again, or use --from"));
        respond(timeout(PLAN_TIMEOUT, planned).await.map_err(late).flatten())
    })
}

fn post_rollout(context: &Arc<StatusContext>, operators: Operators) -> MethodRouter {
    let (context, operators) = (context.clone(), Arc::new(operators));
    post(async move |request: Request| {
        let (head, body) = request.into_parts();
        let Some(who) = operators.identify(head.extensions.get().copied(), &head.headers).await else {
            let error =
                "only the user of `serve`, root and a caller with --admin-token-file may change a rollout";
            return json(StatusCode::FORBIDDEN, &Failure { error: error.into() });
        };
        // A browser sends this type to another site only if that allows it.
        let content_type = head.headers.get(header::CONTENT_TYPE);
        if !content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/json")) {
            let error = "send the header `content-type: application/json`".into();
            return json(StatusCode::UNSUPPORTED_MEDIA_TYPE, &Failure { error });
        }
        respond(async { rollout_command(context, read_json(body).await?, who).await }.await)
    })
}

async fn read_json<T: DeserializeOwned>(body: Body) -> Result<T, QueryError> {
    let invalid =
        |error: &dyn std::fmt::Display| QueryError::Invalid(format!("the request is not valid: {error}"));
    let body = to_bytes(body, MAX_QUERY_BYTES).await.map_err(|error| invalid(&error))?;
    serde_json::from_slice(&body).map_err(|error| invalid(&error))
}

fn respond(result: Result<impl Serialize, QueryError>) -> Response {
    match result {
        Ok(body) => json(StatusCode::OK, &body),
        Err(QueryError::Invalid(error)) => json(StatusCode::BAD_REQUEST, &Failure { error }),
        Err(QueryError::Unavailable(error)) => json(StatusCode::SERVICE_UNAVAILABLE, &Failure { error }),
    }
}

fn json(code: StatusCode, value: &impl Serialize) -> Response {
    match serde_json::to_vec(value) {
        Ok(body) => (code, [(header::CONTENT_TYPE, "application/json")], body).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
