//! HTTP/1.1 on the simulated network.

use std::convert::Infallible;
use std::net::SocketAddr;

use anyhow::Result;
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper_util::rt::TokioIo;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::network::SimHost;

pub(crate) type SimResponse = Response<UnsyncBoxBody<Bytes, Infallible>>;

pub(crate) fn response(status: StatusCode, body: impl ToString) -> SimResponse {
    let mut response = Response::new(Full::from(body.to_string()).boxed_unsync());
    *response.status_mut() = status;
    response
}

/// The value of a parameter of the request's query, as it is written.
pub(crate) fn parameter<'a, B>(request: &'a Request<B>, name: &str) -> Option<&'a str> {
    request.uri().query()?.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

pub(crate) fn serve<F: Future<Output = SimResponse> + Send + 'static>(
    host: &SimHost,
    port: u16,
    answer: impl Fn(Request<Bytes>) -> F + Clone + Send + Sync + 'static,
) -> AbortOnDropHandle<()> {
    let listener = host.listen((host.ip, port).into());
    let service = hyper::service::service_fn(move |request: Request<Incoming>| {
        let answer = answer.clone();
        async move {
            let (head, body) = request.into_parts();
            hyper::Result::Ok(answer(Request::from_parts(head, body.collect().await?.to_bytes())).await)
        }
    });
    AbortOnDropHandle::new(tokio::spawn(async move {
        let mut connections = JoinSet::new();
        while let Ok((socket, _)) = listener.accept().await {
            while connections.try_join_next().is_some() {}
            let server = hyper::server::conn::http1::Builder::new();
            connections.spawn(server.serve_connection(TokioIo::new(socket), service.clone()));
        }
    }))
}

/// Sends the request on a connection of its own.
pub(crate) async fn send<B>(
    host: SimHost,
    server: SocketAddr,
    request: Request<B>,
) -> Result<Response<Incoming>>
where
    B: Body<Data: Send, Error: Into<tower::BoxError>> + Send + 'static,
{
    let socket = TokioIo::new(host.dial(server).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(socket).await?;
    tokio::spawn(connection);
    Ok(sender.send_request(request).await?)
}
