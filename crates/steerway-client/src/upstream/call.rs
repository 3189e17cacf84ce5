//! A call to an xDS server, as gRPC messages over one HTTP/2 stream.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::client::ResponseFuture;
use h2::{RecvStream, SendStream};
use http::{HeaderMap, HeaderValue};
use prost::Message;
use steerway_net::{Candidate, ConnectionHealth, DialTarget, GRACEFUL_GOAWAY, Http2Connection, PeerAddress};
use steerway_xds::internal::{
    ADVICE_HEADER, CONDITION_HEADER, HEALTH_REPORT_HEADER, PREFIX, REPORT_PATH, ReplicaReport,
    ServerCondition, framed,
};
use tonic::{Code, Status};

const MAX_RESPONSE_BYTES: usize = 256 << 20;
const REPORT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy)]
pub struct ServerConnection<'a> {
    pub server: &'a Candidate,
    pub connection: &'a Http2Connection,
}

#[derive(Debug)]
pub enum CallEvent {
    /// The flow-control window has room for a request again.
    Writable,
    /// The response's headers, with the server's condition if it is a Steerway replica.
    Headers(Option<ServerCondition>),
    Message(Bytes),
}

/// Why a call ended.
#[derive(Debug, Clone)]
pub struct CallEnd {
    /// `None` unless the server sent a gRPC status.
    pub code: Option<Code>,
    pub cause: String,
}

impl CallEnd {
    /// Whether the server ended the call in good order, as it does when it shuts down.
    pub(super) fn is_graceful(&self) -> bool {
        matches!(self.code, Some(Code::Ok | Code::Unavailable)) || self.cause == GRACEFUL_GOAWAY
    }
}

impl<T: ToString> From<T> for CallEnd {
    fn from(cause: T) -> Self {
        Self { code: None, cause: cause.to_string() }
    }
}

/// A third-party server ends the call with `Unimplemented`.
pub async fn fetch_report(route: ServerConnection<'_>) -> Result<ReplicaReport, CallEnd> {
    Ok(ReplicaReport::decode(call_unary(route, REPORT_PATH, &[], REPORT_TIMEOUT).await?)?)
}

/// Makes a unary call.
pub async fn call_unary(
    route: ServerConnection<'_>,
    path: &str,
    request: &[u8],
    limit: Duration,
) -> Result<Bytes, CallEnd> {
    let mut call = GrpcCall::open(route, path, HeaderMap::new())?;
    call.send_last(request)?;
    let answer = async {
        let mut response = None;
        // Read to the end, or the stream would be reset, and servers count resets.
        loop {
            match call.next().await {
                Ok(CallEvent::Message(message)) => response = Some(message),
                Ok(_) => {}
                Err(ending) => return response.ok_or(ending),
            }
        }
    };
    tokio::time::timeout(limit, answer).await.map_err(|_| format!("no answer within {limit:?}"))?
}

#[derive(Debug)]
pub struct GrpcCall<'a> {
    connection: &'a Http2Connection,
    requests: SendStream<Bytes>,
    pub max_response_bytes: usize,
    /// A request is waiting for flow-control window.
    blocked: bool,
    head: ResponseFuture,
    responses: Option<RecvStream>,
    buffer: BytesMut,
    /// Known once the response's headers have arrived.
    pub(super) takes_health_reports: bool,
}

impl<'a> GrpcCall<'a> {
    pub fn ads(route: ServerConnection<'a>, delta: bool, mut headers: HeaderMap) -> Result<Self, CallEnd> {
        let variant = if delta { "Delta" } else { "Stream" };
        let path =
            format!("/envoy.service.discovery.v3.AggregatedDiscoveryService/{variant}AggregatedResources");
        headers.insert(ADVICE_HEADER, HeaderValue::from_static("1"));
        Self::open(route, &path, headers)
    }

    pub fn open(
        ServerConnection { server, connection }: ServerConnection<'a>,
        path: &str,
        headers: HeaderMap,
    ) -> Result<Self, CallEnd> {
        let authority = match (&server.target, &server.address) {
            (name @ DialTarget::Dns { .. }, _) => name.to_string(),
            (_, PeerAddress::Tcp(address)) => address.to_string(),
            (_, PeerAddress::Unix(_)) => "localhost".into(),
        };
        Self::open_with_authority(connection, &authority, path, headers)
    }

    pub fn open_with_authority(
        connection: &'a Http2Connection,
        authority: &str,
        path: &str,
        headers: HeaderMap,
    ) -> Result<Self, CallEnd> {
        let mut request = http::Request::post(format!("{}://{authority}{path}", connection.scheme()))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("user-agent", concat!("steerway/", env!("CARGO_PKG_VERSION")))
            .body(())?;
        request.headers_mut().extend(headers);
        let (head, requests) =
            connection.open(request).map_err(|error| describe_error(connection, &error))?;
        Ok(Self {
            connection,
            requests,
            max_response_bytes: MAX_RESPONSE_BYTES,
            blocked: false,
            head,
            responses: None,
            buffer: BytesMut::new(),
            takes_health_reports: false,
        })
    }

    /// Whether the flow-control window is open. Requests are built only then, so none queue here.
    pub(super) fn has_room(&mut self) -> bool {
        self.requests.reserve_capacity(1);
        self.blocked = self.requests.capacity() == 0;
        !self.blocked
    }

    pub fn send(&mut self, message: Vec<u8>) {
        self.connection.expect_answer();
        if let Err(error) = self.requests.send_data(framed(&message), false) {
            tracing::debug!(%error, "a request was not sent; the response will say why");
        }
    }

    pub fn send_last(&mut self, message: &[u8]) -> Result<(), CallEnd> {
        Ok(self.requests.send_data(framed(message), true)?)
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<CallEvent, CallEnd> {
        std::future::poll_fn(|cx| match self.poll_response(cx) {
            Poll::Pending
                if self.blocked && matches!(self.requests.poll_capacity(cx), Poll::Ready(Some(Ok(_)))) =>
            {
                Poll::Ready(Ok(CallEvent::Writable))
            }
            outcome => outcome,
        })
        .await
    }

    fn poll_response(&mut self, cx: &mut Context<'_>) -> Poll<Result<CallEvent, CallEnd>> {
        let broken = |error: h2::Error| describe_error(self.connection, &error);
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
                self.responses = Some(body);
                self.takes_health_reports = head.headers.contains_key(HEALTH_REPORT_HEADER);
                let condition = head.headers.get(CONDITION_HEADER).map(HeaderValue::as_bytes);
                return Poll::Ready(Ok(CallEvent::Headers(condition.and_then(ServerCondition::from_name))));
            }
        };
        loop {
            if let Some(&[compressed, a, b, c, d]) = self.buffer.first_chunk() {
                let length = u32::from_be_bytes([a, b, c, d]) as usize;
                if compressed != 0 {
                    return Poll::Ready(Err("the answer is compressed, or is not gRPC".into()));
                } else if length > self.max_response_bytes {
                    return Poll::Ready(Err(format!(
                        "a response of {length} bytes is over the limit of {}",
                        self.max_response_bytes
                    )
                    .into()));
                } else if self.buffer.len() >= PREFIX + length {
                    self.buffer.advance(PREFIX);
                    let message = self.buffer.split_to(length).freeze();
                    if self.buffer.is_empty() {
                        // Gives back the memory of a large message.
                        self.buffer = BytesMut::new();
                    }
                    return Poll::Ready(Ok(CallEvent::Message(message)));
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

fn describe_error(connection: &Http2Connection, error: &h2::Error) -> String {
    match connection.health() {
        // h2's words for this are "not a result of an error".
        _ if error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR) => GRACEFUL_GOAWAY.into(),
        ConnectionHealth::Closed(cause) if error.is_io() => cause.to_string(),
        _ => error.to_string(),
    }
}

fn ending(trailers: Option<HeaderMap>, otherwise: &str) -> CallEnd {
    let Some(status) = trailers.as_ref().and_then(Status::from_header_map) else { return otherwise.into() };
    let message = status.message().replace(char::is_control, " ");
    let cause = format!("the server ended the stream with {:?}: {message}", status.code());
    CallEnd { code: Some(status.code()), cause }
}
