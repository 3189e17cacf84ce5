//! A backend that answers HTTP/1.1, HTTP/2, gRPC and WebSocket upgrades with its own name.
//!
//! A path that ends in `Hang` is never answered, and one that ends in `Version` gets the HTTP version.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::{BufMut, Bytes};
use http::{HeaderMap, Request, Response};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

pub struct Backend {
    pub address: SocketAddr,
    state: Arc<State>,
    _task: JoinSet<()>,
}

struct State {
    name: String,
    requests: AtomicUsize,
    failures_left: AtomicUsize,
}

impl Backend {
    pub async fn start(name: &str) -> Self {
        Self::on("127.0.0.1:0".parse().unwrap(), name, None).await
    }

    pub async fn on(address: SocketAddr, name: &str, tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind(address).await.unwrap();
        let address = listener.local_addr().unwrap();
        let state = Arc::new(State { name: name.into(), requests: 0.into(), failures_left: 0.into() });
        let (shared, mut task) = (state.clone(), JoinSet::new());
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let (state, tls) = (shared.clone(), tls.clone());
                connections.spawn(async move {
                    match tls {
                        Some(tls) => serve(tls.accept(socket).await?, state).await,
                        None => serve(socket, state).await,
                    }
                });
            }
        });
        Self { address, state, _task: task }
    }

    pub fn requests(&self) -> usize {
        self.state.requests.load(Ordering::SeqCst)
    }

    /// Answers the next requests with 503, or `UNAVAILABLE`.
    pub fn fail_next(&self, requests: usize) {
        self.state.failures_left.store(requests, Ordering::SeqCst);
    }
}

async fn serve(
    io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    state: Arc<State>,
) -> Result<(), crate::http::Error> {
    let service = hyper::service::service_fn(move |request| answer(request, state.clone()));
    auto::Builder::new(TokioExecutor::new()).serve_connection_with_upgrades(TokioIo::new(io), service).await
}

async fn answer(
    request: Request<Incoming>,
    state: Arc<State>,
) -> http::Result<Response<BoxBody<Bytes, Infallible>>> {
    state.requests.fetch_add(1, Ordering::SeqCst);
    let path = request.uri().path().to_owned();
    if path.ends_with("Hang") {
        std::future::pending::<()>().await;
    }
    let fails = state
        .failures_left
        .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1))
        .is_ok();
    let text =
        if path.ends_with("Version") { format!("{:?}", request.version()) } else { state.name.clone() };

    if request.headers().contains_key("upgrade") {
        tokio::spawn(async move {
            TokioIo::new(hyper::upgrade::on(request).await.unwrap()).write_all(text.as_bytes()).await
        });
        let response =
            Response::builder().status(101).header("connection", "upgrade").header("upgrade", "websocket");
        return response.body(BoxBody::default());
    }
    if request.headers().get("content-type").is_none_or(|value| value != "application/grpc") {
        return Response::builder().status(if fails { 503 } else { 200 }).body(Full::from(text).boxed());
    }

    let response = Response::builder().header("content-type", "application/grpc");
    if request.into_body().collect().await.is_err() || fails {
        return response.header("grpc-status", "14").body(BoxBody::default());
    }
    // A `HealthCheckResponse` that says SERVING.
    let message = if path.starts_with("/grpc.health") { &[8, 1] } else { text.as_bytes() };
    let mut framed = vec![0];
    framed.put_u32(message.len() as u32);
    framed.put_slice(message);
    let trailers = HeaderMap::from_iter([("grpc-status".parse()?, 0.into())]);
    response.body(Full::from(framed).with_trailers(std::future::ready(Some(Ok(trailers)))).boxed())
}
