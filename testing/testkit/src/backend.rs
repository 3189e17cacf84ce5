//! A backend that answers HTTP/1.1, HTTP/2, gRPC and WebSocket upgrades with its own name.
//!
//! A path that ends in `Hang` is never answered, one that ends in `Version` gets the HTTP version, one that
//! ends in `Path` gets itself with its query, and a gRPC call to `Echo` gets its own messages back.
//! `Length` gets the length of the request's body, `Flood` a body without end, and `Drip` as many bytes as
//! `x-seconds` says, one a second. A WebSocket to `Hold` stays open.
//! The header `x-delay-ms` delays the answer, and `x-pushback-ms` gives a failed gRPC call its pushback.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use parking_lot::Mutex;
use steerway_xds::internal::framed;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_stream::StreamExt;

use crate::net::Sockets;

pub struct Backend {
    pub address: SocketAddr,
    state: Arc<SharedBackend>,
    task: JoinSet<()>,
}

#[derive(Default)]
struct SharedBackend {
    name: String,
    requests: AtomicUsize,
    failures_left: AtomicUsize,
    refusals_left: AtomicUsize,
    connections: AtomicUsize,
    eager: AtomicBool,
    delay: Mutex<Option<Duration>>,
    max_streams: Mutex<Option<u32>>,
    open_connections: AtomicUsize,
    last_headers: Mutex<HeaderMap>,
    sockets: Sockets,
    go_away: watch::Sender<()>,
}

impl Backend {
    pub async fn start(name: &str) -> Self {
        Self::on("127.0.0.1:0".parse().unwrap(), name, None).await
    }

    pub async fn on(address: SocketAddr, name: &str, tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind(address).await.unwrap();
        let address = listener.local_addr().unwrap();
        let state = Arc::new(SharedBackend { name: name.into(), ..SharedBackend::default() });
        let shared = state.clone();
        let mut task = JoinSet::new();
        let listening = state.sockets.add(&listener);
        task.spawn(async move {
            let mut connections = JoinSet::new();
            let _listening = listening;
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let state = shared.clone();
                let tls = tls.clone();
                let known = shared.sockets.add(&socket);
                state.connections.fetch_add(1, Ordering::SeqCst);
                connections.spawn(async move {
                    let _known = known;
                    match tls {
                        Some(tls) => serve(tls.accept(socket).await?, state).await,
                        None => serve(socket, state).await,
                    }
                });
            }
        });
        Self { address, state, task }
    }

    pub fn requests(&self) -> usize {
        self.state.requests.load(Ordering::SeqCst)
    }

    /// How many connections the backend has accepted, and how many of those are open.
    pub fn connections(&self) -> (usize, usize) {
        (self.state.connections.load(Ordering::SeqCst), self.state.open_connections.load(Ordering::SeqCst))
    }

    pub fn last_header(&self, name: &str) -> Option<String> {
        let headers = self.state.last_headers.lock();
        headers.get_all(name).iter().next_back().map(|value| value.to_str().unwrap().into())
    }

    /// Answers the next requests with 503, or `UNAVAILABLE`.
    pub fn fail_next(&self, requests: usize) {
        self.state.failures_left.store(requests, Ordering::SeqCst);
    }

    /// Resets the next streams with `REFUSED_STREAM`.
    pub fn refuse_next(&self, requests: usize) {
        self.state.refusals_left.store(requests, Ordering::SeqCst);
    }

    /// Has the kernel drop all packets to it, those of new connections too, or stop that.
    pub fn swallow_packets(&self, swallow: bool) {
        self.state.sockets.drop_packets(swallow);
    }

    /// Sets `MAX_CONCURRENT_STREAMS` for the connections to come.
    pub fn limit_streams(&self, limit: u32) {
        *self.state.max_streams.lock() = Some(limit);
    }

    pub fn delay_answers(&self, delay: Duration) {
        *self.state.delay.lock() = Some(delay);
    }

    pub fn answer_before_requests_end(&self) {
        self.state.eager.store(true, Ordering::SeqCst);
    }

    /// Returns once its port refuses connections.
    pub async fn stop(mut self) {
        self.task.shutdown().await;
    }

    /// Sends GOAWAY on the connections that it has.
    pub fn go_away(&self) {
        self.state.go_away.send_replace(());
    }
}

async fn serve(
    io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    state: Arc<SharedBackend>,
) -> Result<(), crate::http::Error> {
    let service = hyper::service::service_fn(|request| answer(request, state.clone()));
    let mut builder = auto::Builder::new(TokioExecutor::new());
    let mut go_away = state.go_away.subscribe();
    builder.http2().max_concurrent_streams(*state.max_streams.lock());
    let mut connection = std::pin::pin!(builder.serve_connection_with_upgrades(TokioIo::new(io), service));
    state.open_connections.fetch_add(1, Ordering::SeqCst);
    let outcome = tokio::select! {
        outcome = &mut connection => outcome,
        _ = go_away.changed() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    state.open_connections.fetch_sub(1, Ordering::SeqCst);
    outcome
}

fn take_one(left: &AtomicUsize) -> bool {
    left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)).is_ok()
}

type BackendResponse = Response<BoxBody<Bytes, Infallible>>;

async fn answer(
    request: Request<Incoming>,
    state: Arc<SharedBackend>,
) -> Result<BackendResponse, crate::http::Error> {
    if take_one(&state.refusals_left) {
        return Err(h2::Error::from(h2::Reason::REFUSED_STREAM).into());
    }
    state.requests.fetch_add(1, Ordering::SeqCst);
    state.last_headers.lock().clone_from(request.headers());
    if let Some(millis) = request.headers().get("x-delay-ms") {
        tokio::time::sleep(Duration::from_millis(millis.to_str()?.parse()?)).await;
    }
    let delay = *state.delay.lock();
    if let Some(delay) = delay {
        tokio::time::sleep(delay).await;
    }
    if request.uri().path().ends_with("Hang") {
        std::future::pending::<()>().await;
    }
    Ok(respond(request, &state).await?)
}

async fn respond(request: Request<Incoming>, state: &SharedBackend) -> http::Result<BackendResponse> {
    let path = request.uri().path().to_owned();
    let fails = take_one(&state.failures_left);
    let text = match &path {
        path if path.ends_with("Version") => format!("{:?}", request.version()),
        path if path.ends_with("Path") => request.uri().to_string(),
        _ => state.name.clone(),
    };

    if request.headers().contains_key("upgrade") {
        tokio::spawn(async move {
            let mut socket = TokioIo::new(hyper::upgrade::on(request).await.unwrap());
            socket.write_all(text.as_bytes()).await?;
            if path.ends_with("Hold") {
                tokio::io::copy(&mut socket, &mut tokio::io::sink()).await?;
            }
            std::io::Result::Ok(())
        });
        let response =
            Response::builder().status(101).header("connection", "upgrade").header("upgrade", "websocket");
        return response.body(BoxBody::default());
    }
    if path.ends_with("Length") {
        let length = request
            .into_body()
            .into_data_stream()
            .map_while(Result::ok)
            .fold(0, |sum, chunk| sum + chunk.len());
        return Response::builder().body(Full::from(length.await.to_string()).boxed());
    }
    let chunk = |bytes: &'static [u8]| Ok(hyper::body::Frame::data(Bytes::from_static(bytes)));
    if path.ends_with("Flood") {
        let endless = tokio_stream::iter(std::iter::repeat_with(move || chunk(&[0; 1 << 14])));
        return Response::builder().body(StreamBody::new(endless).boxed());
    }
    if path.ends_with("Drip") {
        let seconds = request.headers()["x-seconds"].to_str().unwrap().parse().unwrap();
        let drops =
            tokio_stream::iter((0..seconds).map(move |_: u32| chunk(b"."))).throttle(Duration::from_secs(1));
        return Response::builder().body(StreamBody::new(drops).boxed());
    }
    if request.headers().get("content-type").is_none_or(|value| value != "application/grpc") {
        return Response::builder().status(if fails { 503 } else { 200 }).body(Full::from(text).boxed());
    }

    let response = Response::builder().header("content-type", "application/grpc");
    let trailers = std::future::ready(Some(Ok(HeaderMap::from_iter([("grpc-status".parse()?, 0.into())]))));
    if path.ends_with("Echo") && !fails {
        let chunks = request
            .into_body()
            .into_data_stream()
            .map_while(|chunk| Some(Ok(hyper::body::Frame::data(chunk.ok()?))));
        return response.body(StreamBody::new(chunks).with_trailers(trailers).boxed());
    }
    let pushback = request.headers().get("x-pushback-ms").cloned();
    if (!state.eager.load(Ordering::SeqCst) && request.into_body().collect().await.is_err()) || fails {
        let response =
            pushback.into_iter().fold(response, |so_far, ms| so_far.header("grpc-retry-pushback-ms", ms));
        return response.header("grpc-status", "14").body(BoxBody::default());
    }
    // A `HealthCheckResponse` that says SERVING.
    let message = if path.starts_with("/grpc.health") { &[8, 1] } else { text.as_bytes() };

    response.body(Full::from(framed(message)).with_trailers(trailers).boxed())
}
