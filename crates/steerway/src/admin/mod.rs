//! The admin port: probes and metrics.

mod journal;
mod metrics;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use steerway_server::Store;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

pub(crate) use self::journal::log_event;
pub(crate) use self::metrics::Metrics;

const MAX_CONNECTIONS: usize = 1024;
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// So that no client holds one of the connections for ever, whatever it does.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(300);
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

pub(crate) fn router(store: Store, stopping: watch::Receiver<bool>, metrics: Arc<Metrics>) -> Router {
    let ready = async move || match (*stopping.borrow(), store.is_loaded()) {
        (true, _) => (StatusCode::SERVICE_UNAVAILABLE, "shutting down\n"),
        (_, false) => (StatusCode::SERVICE_UNAVAILABLE, "the configuration has not loaded yet\n"),
        _ => (StatusCode::OK, "ready\n"),
    };
    let metrics = async move || match metrics.encode() {
        Ok(text) => {
            ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
                .into_response()
        }
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    };
    Router::new()
        .route("/live", get("live\n"))
        .route("/ready", get(ready))
        .route("/metrics", get(metrics))
        .fallback((StatusCode::NOT_FOUND, "not found: this port has /ready, /live and /metrics\n"))
}

pub(crate) async fn serve(listener: TcpListener, router: Router) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(ended) = connections.join_next() => {
                if !matches!(ended, Ok(Ok(Ok(())))) {
                    tracing::debug!(?ended, "an admin connection did not end well");
                }
            }
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((socket, _)) => {
                    let connection = hyper::server::conn::http1::Builder::new()
                        .timer(TokioTimer::new())
                        .header_read_timeout(HEADER_TIMEOUT)
                        .serve_connection(TokioIo::new(socket), TowerToHyperService::new(router.clone()));
                    connections.spawn(tokio::time::timeout(CONNECTION_LIFETIME, connection));
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept an admin connection; is the limit of open files too low?");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
}
