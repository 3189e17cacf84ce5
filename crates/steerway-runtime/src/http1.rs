//! One HTTP/1 request on a dedicated connection. The caller sets the timeout.

use anyhow::Result;
use axum::body::Body;
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper_util::rt::TokioIo;
use steerway_net::Io;
use tokio_util::task::AbortOnDropHandle;

pub async fn send(
    io: Box<dyn Io>,
    request: Request<String>,
    max_body_bytes: usize,
) -> Result<(StatusCode, Bytes)> {
    let (head, body) = stream(io, request).await?.into_parts();
    let body = Limited::new(body, max_body_bytes).collect().await.map_err(anyhow::Error::from_boxed)?;
    Ok((head.status, body.to_bytes()))
}

/// Returns once the headers have arrived. Dropping the body closes the connection.
pub async fn stream(io: Box<dyn Io>, request: Request<String>) -> Result<Response<Body>> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(io)).await?;
    let connection = AbortOnDropHandle::new(tokio::spawn(connection));
    let (head, body) = sender.send_request(request).await?.into_parts();
    let body = body.map_frame(move |frame| {
        let _owned_by_the_body = &connection;
        frame
    });
    Ok(Response::from_parts(head, Body::new(body)))
}
