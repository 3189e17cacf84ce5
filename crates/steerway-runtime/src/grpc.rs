//! gRPC's framing, for the few responses that are not made by the server library.

use std::convert::Infallible;

use axum::body::Body;
use axum::response::Response;
use futures_util::{Stream, StreamExt};
use http::{HeaderMap, HeaderValue, header};
use http_body::Frame;
use http_body_util::StreamBody;
use steerway_xds::internal::framed;
use tonic::Status;

/// A streaming response. An `Err` item becomes the trailers, which end it.
pub fn stream(items: impl Stream<Item = Result<Vec<u8>, Status>> + Send + 'static) -> Response {
    let frame = |item: Result<Vec<u8>, Status>| match item {
        Ok(message) => Frame::data(framed(&message)),
        Err(status) => {
            let mut trailers = HeaderMap::new();
            if let Err(error) = status.add_header(&mut trailers) {
                tracing::error!(%error, "cannot write a gRPC status");
            }
            Frame::trailers(trailers)
        }
    };
    let mut response = Response::new(Body::new(StreamBody::new(items.map(frame).map(Ok::<_, Infallible>))));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    response
}

pub fn reply(message: Vec<u8>) -> Response {
    stream(futures_util::stream::iter([Ok(message), Err(Status::ok(""))]))
}
