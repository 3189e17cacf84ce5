//! One attempt of a call, on one backend, up to the response's headers.

use std::pin::Pin;
use std::task::Poll;

use bytes::Bytes;
use h2::{Reason, RecvStream, SendStream};
use http::uri::PathAndQuery;
use http::{HeaderValue, Uri, header};
use steerway_net::PeerAddress;
use tonic::{Code, Status};

use super::errors::{deadline_exceeded, failure, stream_error};
use super::response::{Peer, Response, ResponseBody};
use super::state::CallState;
use crate::balance::InFlightGuard;
use crate::deadline::GRPC_TIMEOUT;
use crate::resources::code_of_http;

pub(super) enum AttemptOutcome {
    /// No other attempt may follow.
    Final(Response),
    /// The backend sent a trailers-only response.
    TrailersOnly(http::Response<ResponseBody>, Code),
    /// The backend provably did not process the call, so it can be retried transparently.
    Unprocessed(Status),
    /// The backend may have processed the call.
    Failed(Status),
}

impl CallState {
    pub(super) async fn attempt(
        &mut self,
        mut guard: InFlightGuard,
        rewrites_authority: bool,
    ) -> AttemptOutcome {
        guard.slot = match self.deadline.bound(guard.connection.slot()).await {
            Some(Some(slot)) => Some(slot),
            waited => {
                let why = format!("{} had as many calls as it takes at once", guard.subchannel.label);
                return match waited {
                    None => AttemptOutcome::Final(Err(failure(
                        &self.channel,
                        Code::DeadlineExceeded,
                        &format!("the deadline passed: {why}"),
                    ))),
                    _ => AttemptOutcome::Unprocessed(failure(
                        &self.channel,
                        Code::Unavailable,
                        &format!("{why}, and then failed"),
                    )),
                };
            }
        };
        let (mut response, mut stream) = match guard
            .connection
            .open(self.request_head(&guard, rewrites_authority))
        {
            Ok(opened) => opened,
            Err(error) if error.reason().is_none() && !error.is_io() && guard.connection.is_alive() => {
                return AttemptOutcome::Final(Err(failure(
                    &self.channel,
                    Code::Internal,
                    &format!("the request is not valid HTTP/2: {error}"),
                )));
            }
            Err(error) => return AttemptOutcome::Unprocessed(stream_error(&self.channel, &guard, &error)),
        };
        let request_body = &mut self.request_body;
        let exchange = std::future::poll_fn(|cx| match request_body.poll_send(&mut stream, cx) {
            Poll::Ready(Err(own)) => Poll::Ready(Err(own)),
            _ => Pin::new(&mut response).poll(cx).map(Ok),
        });
        match self.deadline.bound(exchange).await {
            Some(Ok(Ok(response))) => self.answered(response, stream, guard),
            Some(Ok(Err(error)))
                if error.is_remote()
                    && (error.is_go_away() || error.reason() == Some(Reason::REFUSED_STREAM)) =>
            {
                AttemptOutcome::Unprocessed(stream_error(&self.channel, &guard, &error))
            }
            Some(Ok(Err(error))) if self.deadline.allows(std::time::Duration::ZERO) => {
                AttemptOutcome::Failed(stream_error(&self.channel, &guard, &error))
            }
            Some(Err(own)) => AttemptOutcome::Final(Err(own)),
            _ => AttemptOutcome::Final(Err(deadline_exceeded(&self.channel, &guard))),
        }
    }

    fn request_head(&self, guard: &InFlightGuard, rewrites_authority: bool) -> http::Request<()> {
        let mut uri = http::uri::Parts::default();
        uri.scheme = Some(guard.connection.scheme());
        let hostname = if rewrites_authority { guard.hostname.as_ref() } else { None };
        uri.authority = Some(hostname.unwrap_or(&self.channel.authority).clone());
        uri.path_and_query =
            Some(self.head.uri.path_and_query().cloned().unwrap_or(PathAndQuery::from_static("/")));

        let mut request = http::Request::new(());
        *request.method_mut() = self.head.method.clone();
        *request.version_mut() = http::Version::HTTP_2;
        *request.uri_mut() = Uri::from_parts(uri).unwrap_or_default();
        let headers = request.headers_mut();
        headers.clone_from(&self.head.headers);
        headers
            .entry(header::USER_AGENT)
            .or_insert(HeaderValue::from_static(concat!("steerway/", env!("CARGO_PKG_VERSION"))));
        if let Some(timeout) = self.deadline.header() {
            headers.insert(GRPC_TIMEOUT, timeout);
        }
        if self.retries > 0 {
            headers.insert("grpc-previous-rpc-attempts", self.retries.into());
        }
        request
    }

    fn answered(
        &mut self,
        response: http::Response<RecvStream>,
        stream: SendStream<Bytes>,
        mut guard: InFlightGuard,
    ) -> AttemptOutcome {
        let (mut head, body) = response.into_parts();
        guard.subchannel.answered.store(true, std::sync::atomic::Ordering::Relaxed);
        if let PeerAddress::Tcp(address) = guard.connection.address() {
            head.extensions.insert(Peer(*address));
        }
        let code = match head.headers.get("grpc-status") {
            Some(status) => Code::from_bytes(status.as_bytes()),
            None if head.status != http::StatusCode::OK => {
                let why = format!(
                    "{} answered with HTTP status {}, and not in gRPC",
                    guard.subchannel.label, head.status
                );
                return AttemptOutcome::Failed(failure(
                    &self.channel,
                    code_of_http(head.status.as_u16().into()),
                    &why,
                ));
            }
            None => {
                if !self.request_body.is_finished() {
                    self.send_rest_of_body(stream);
                }
                let body = ResponseBody::new(body, guard, self.deadline.fork(), self.channel.clone());
                return AttemptOutcome::Final(Ok(http::Response::from_parts(head, body)));
            }
        };
        // A tonic server reports the deadline that it was given as CANCELLED.
        if code == Code::Cancelled && !self.deadline.allows(std::time::Duration::ZERO) {
            return AttemptOutcome::Final(Err(deadline_exceeded(&self.channel, &guard)));
        }
        guard.handle_trailers(&head.headers);
        AttemptOutcome::TrailersOnly(http::Response::from_parts(head, ResponseBody::default()), code)
    }

    fn send_rest_of_body(&mut self, mut stream: SendStream<Bytes>) {
        let mut request_body = std::mem::take(&mut self.request_body);
        let mut deadline = self.deadline.fork();
        request_body.commit();
        tokio::spawn(async move {
            match deadline.bound(std::future::poll_fn(|cx| request_body.poll_send(&mut stream, cx))).await {
                Some(Ok(())) => return,
                Some(Err(error)) => {
                    tracing::warn!(%error, "a request stream failed, so its call is cancelled")
                }
                None => {}
            }
            stream.send_reset(Reason::CANCEL);
        });
    }
}
