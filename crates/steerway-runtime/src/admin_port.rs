//! The HTTP server of the admin port, with its probes and metrics.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{Request, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use futures_util::FutureExt;
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use steerway_net::{Io, Listen};
use tokio::task::JoinSet;

use crate::metrics::register;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const MAX_CONNECTIONS: usize = 1024;
/// Applies to remote clients, so that one of them cannot keep the probes out.
const MAX_CONNECTIONS_PER_IP: usize = 128;
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// So that no client holds one of the connections for ever, whatever it does.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(300);
const ACCEPT_BACKOFF: Duration = Duration::from_millis(250);
/// Istio's sidecar passes on other Pods' connections from this address.
const SIDECAR_INBOUND: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 6);

/// The request extension that holds the client's address.
#[derive(Debug, Clone, Copy)]
pub struct ClientAddress(pub SocketAddr);

impl ClientAddress {
    pub fn is_local(self) -> bool {
        let ip = self.0.ip().to_canonical();
        ip.is_loopback() && ip != SIDECAR_INBOUND
    }
}

/// `readiness` returns the body of `/ready`: `Ok` for status 200, `Err` for 503.
pub fn router<F: Future<Output = Result<String, String>> + Send + 'static>(
    readiness: impl Fn() -> F + Clone + Send + Sync + 'static,
    mut registry: Registry,
    before_scrape: impl Fn() + Clone + Send + Sync + 'static,
) -> Router {
    let ready = move || {
        readiness().map(|outcome| match outcome {
            Ok(text) => (StatusCode::OK, text + "\n"),
            Err(why) => (StatusCode::SERVICE_UNAVAILABLE, why + "\n"),
        })
    };
    let tasks: Gauge = register(&mut registry, "tasks", "Tasks that are alive in the runtime");
    let registry = Arc::new(registry);
    // With many clients a scrape takes milliseconds, so it runs off the threads that serve streams.
    let metrics = async move || {
        tasks.set(tokio::runtime::Handle::current().metrics().num_alive_tasks() as i64);
        let encode = move || {
            before_scrape();
            let mut text = String::new();
            prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text)
        };
        match tokio::task::spawn_blocking(encode).await {
            Ok(Ok(text)) => ([(header::CONTENT_TYPE, OPEN_METRICS)], text).into_response(),
            failed => (StatusCode::INTERNAL_SERVER_ERROR, format!("{failed:?}")).into_response(),
        }
    };
    Router::new().route("/live", get("live\n")).route("/ready", get(ready)).route("/metrics", get(metrics))
}

pub async fn serve(listener: Box<dyn Listen>, router: Router) {
    serve_after(|socket, _| std::future::ready(Ok(socket)), listener, router).await;
}

/// Serves each connection after `handshake`, such as that of TLS.
pub async fn serve_after<F: Future<Output = io::Result<Box<dyn Io>>> + Send + 'static>(
    handshake: impl Fn(Box<dyn Io>, SocketAddr) -> F,
    listener: Box<dyn Listen>,
    router: Router,
) {
    let mut connections = JoinSet::new();
    // Each connection holds a clone of its address's entry.
    let mut by_ip: HashMap<IpAddr, Arc<()>> = HashMap::new();
    loop {
        tokio::select! {
            Some(ended) = connections.join_next() => {
                if !matches!(ended, Ok(Ok(Ok(())))) {
                    tracing::debug!(?ended, "an admin connection failed or timed out");
                }
            }
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((socket, peer)) => {
                    let client = ClientAddress(peer);
                    by_ip.retain(|_, open| Arc::strong_count(open) > 1);
                    let open = by_ip.entry(peer.ip()).or_default().clone();
                    if !client.is_local() && Arc::strong_count(&open) > MAX_CONNECTIONS_PER_IP + 1 {
                        tracing::warn!(address = %peer.ip(), "a client has too many admin connections, so one more is closed");
                        continue;
                    }
                    let service = TowerToHyperService::new(router.clone());
                    let service = service_fn(move |mut request: Request<Incoming>| {
                        request.extensions_mut().insert(client);
                        service.call(request)
                    });
                    let socket = tokio::time::timeout(HEADER_TIMEOUT, handshake(socket, peer));
                    let connection = async move {
                        let socket = TokioIo::new(socket.await??);
                        let mut builder = hyper::server::conn::http1::Builder::new();
                        builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
                        builder.serve_connection(socket, service).await.map_err(io::Error::other)
                    };
                    connections.spawn(tokio::time::timeout(CONNECTION_LIFETIME, connection).inspect(|_| drop(open)));
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept an admin connection; is the limit of open files too low?");
                    tokio::time::sleep(ACCEPT_BACKOFF).await;
                }
            },
        }
    }
}
