//! The ADS call, as gRPC messages over one HTTP/2 stream.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::client::ResponseFuture;
use h2::{RecvStream, SendStream};
use tonic::Status;

use crate::bootstrap::Tier;
use crate::net::{Address, Connection, Health, Target};

/// A compression flag and a length.
const PREFIX: usize = 5;
const MAX_RESPONSE_BYTES: usize = 256 << 20;

pub(super) struct Call<'a> {
    connection: &'a Connection,
    requests: SendStream<Bytes>,
    /// A request is waiting for the server to read those before it.
    blocked: bool,
    head: ResponseFuture,
    responses: Option<RecvStream>,
    buffer: BytesMut,
}

impl<'a> Call<'a> {
    pub(super) fn open(connection: &'a Connection, tier: &Tier, delta: bool) -> Result<Self, String> {
        let authority = match (&*tier.targets, connection.address()) {
            ([name @ Target::Dns { .. }], _) => name.to_string(),
            (_, Address::Tcp(address)) => address.to_string(),
            (_, Address::Unix(_)) => "localhost".into(),
        };
        let (scheme, variant) =
            (if tier.security.is_some() { "https" } else { "http" }, if delta { "Delta" } else { "Stream" });
        let uri = format!(
            "{scheme}://{authority}/envoy.service.discovery.v3.AggregatedDiscoveryService/{variant}AggregatedResources"
        );
        let request = http::Request::post(uri)
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("user-agent", concat!("steerway/", env!("CARGO_PKG_VERSION")));
        let (head, requests) =
            connection.open(request.body(()).map_err(|e| e.to_string())?).map_err(|e| e.to_string())?;
        Ok(Self { connection, requests, blocked: false, head, responses: None, buffer: BytesMut::new() })
    }

    /// Requests are made only when they can be sent, so none queue here.
    pub(super) fn has_room(&mut self) -> bool {
        self.requests.reserve_capacity(1);
        self.blocked = self.requests.capacity() == 0;
        !self.blocked
    }

    pub(super) fn send(&mut self, message: Vec<u8>) {
        let mut framed = Vec::with_capacity(PREFIX + message.len());
        framed.put_u8(0);
        framed.put_u32(message.len() as u32);
        framed.extend(message);
        self.connection.expect_answer();
        if let Err(error) = self.requests.send_data(framed.into(), false) {
            tracing::debug!(%error, "a request was not sent; the response will say why");
        }
    }

    /// The next response, or `None` if there is room for a request again. Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Option<Bytes>, String> {
        std::future::poll_fn(|cx| match self.poll_message(cx) {
            Poll::Pending
                if self.blocked && matches!(self.requests.poll_capacity(cx), Poll::Ready(Some(Ok(_)))) =>
            {
                Poll::Ready(Ok(None))
            }
            outcome => outcome.map_ok(Some),
        })
        .await
    }

    fn poll_message(&mut self, cx: &mut Context<'_>) -> Poll<Result<Bytes, String>> {
        let broken = |error: h2::Error| match self.connection.health() {
            Health::Closed(cause) if error.is_io() => cause.to_string(),
            _ => error.to_string(),
        };
        let responses = match &mut self.responses {
            Some(responses) => responses,
            None => {
                let (head, body) = ready!(Pin::new(&mut self.head).poll(cx)).map_err(broken)?.into_parts();
                if head.status != http::StatusCode::OK || head.headers.contains_key("grpc-status") {
                    return Poll::Ready(Err(ending(
                        Some(head.headers),
                        &format!("HTTP status {}", head.status),
                    )));
                }
                self.responses.insert(body)
            }
        };
        loop {
            if let Some(&[compressed, a, b, c, d]) = self.buffer.first_chunk() {
                let length = u32::from_be_bytes([a, b, c, d]) as usize;
                if compressed != 0 {
                    return Poll::Ready(Err("the answer is compressed, or is not gRPC".into()));
                } else if length > MAX_RESPONSE_BYTES {
                    return Poll::Ready(Err(format!(
                        "a response of {length} bytes is over the limit of {MAX_RESPONSE_BYTES}"
                    )));
                } else if self.buffer.len() >= PREFIX + length {
                    self.buffer.advance(PREFIX);
                    let message = self.buffer.split_to(length).freeze();
                    if self.buffer.is_empty() {
                        // Gives back the memory of a large message.
                        self.buffer = BytesMut::new();
                    }
                    return Poll::Ready(Ok(message));
                }
            }
            let Some(chunk) = ready!(responses.poll_data(cx)).transpose().map_err(broken)? else {
                return Poll::Ready(Err(ending(
                    ready!(responses.poll_trailers(cx)).map_err(broken)?,
                    "the server closed the stream",
                )));
            };
            responses.flow_control().release_capacity(chunk.len()).map_err(broken)?;
            self.buffer.put(chunk);
        }
    }
}

fn ending(trailers: Option<http::HeaderMap>, otherwise: &str) -> String {
    match trailers.as_ref().and_then(Status::from_header_map) {
        Some(status) => format!(
            "the server ended the stream with {:?}: {}",
            status.code(),
            status.message().escape_debug()
        ),
        None => otherwise.into(),
    }
}
