//! One attempt of a call, on one backend, up to the response's headers.

use std::pin::Pin;
use std::task::Poll;

use bytes::Bytes;
use h2::{Reason, RecvStream, SendStream};
use http::uri::PathAndQuery;
use http::{HeaderValue, Uri, header};
use steerway_net::{ConnectionHealth, PeerAddress};
use tonic::{Code, Status};

use super::deadline::GRPC_TIMEOUT;
use super::response::{Peer, ResponseBody};
use super::{Call, Response, failure};
use crate::balance::Lease;
use crate::channel::Inner;
use crate::resources::code_of_http;

pub(super) enum Outcome {
    /// No other attempt may follow.
    Final(Response),
    /// The backend answered with an error and nothing else.
    Refused(http::Response<ResponseBody>, Code),
    /// The backend provably did not process it.
    Unprocessed(Status),
    /// The backend may have processed it.
    Failed(Status),
}

impl Call {
    pub(super) async fn attempt(&mut self, mut lease: Lease) -> Outcome {
        lease.slot = match self.deadline.bound(lease.connection.slot()).await {
            Some(Some(slot)) => Some(slot),
            waited => {
                let why = format!("{} had as many calls as it takes at once", lease.member.label);
                return match waited {
                    None => Outcome::Final(Err(failure(
                        &self.channel,
                        Code::DeadlineExceeded,
                        &format!("the deadline passed: {why}"),
                    ))),
                    _ => Outcome::Unprocessed(failure(
                        &self.channel,
                        Code::Unavailable,
                        &format!("{why}, and then failed"),
                    )),
                };
            }
        };
        let (mut response, mut stream) = match lease.connection.open(self.request_head(&lease)) {
            Ok(opened) => opened,
            Err(error) if error.reason().is_none() && !error.is_io() && lease.connection.is_alive() => {
                return Outcome::Final(Err(failure(
                    &self.channel,
                    Code::Internal,
                    &format!("the request is not valid HTTP/2: {error}"),
                )));
            }
            Err(error) => return Outcome::Unprocessed(broken(&self.channel, &lease, &error)),
        };
        let upload = &mut self.upload;
        let exchange = std::future::poll_fn(|cx| match upload.poll_send(&mut stream, cx) {
            Poll::Ready(Err(own)) => Poll::Ready(Err(own)),
            _ => Pin::new(&mut response).poll(cx).map(Ok),
        });
        match self.deadline.bound(exchange).await {
            Some(Ok(Ok(response))) => self.answered(response, stream, lease),
            Some(Ok(Err(error)))
                if error.is_remote()
                    && (error.is_go_away() || error.reason() == Some(Reason::REFUSED_STREAM)) =>
            {
                Outcome::Unprocessed(broken(&self.channel, &lease, &error))
            }
            Some(Ok(Err(error))) if self.deadline.allows(std::time::Duration::ZERO) => {
                Outcome::Failed(broken(&self.channel, &lease, &error))
            }
            Some(Err(own)) => Outcome::Final(Err(own)),
            _ => Outcome::Final(Err(too_late(&self.channel, &lease))),
        }
    }

    fn request_head(&self, lease: &Lease) -> http::Request<()> {
        let mut uri = http::uri::Parts::default();
        uri.scheme = Some(lease.connection.scheme());
        uri.authority = Some(self.channel.authority.clone());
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
        mut lease: Lease,
    ) -> Outcome {
        let (mut head, body) = response.into_parts();
        lease.member.answered.store(true, std::sync::atomic::Ordering::Relaxed);
        if let PeerAddress::Tcp(address) = lease.connection.address() {
            head.extensions.insert(Peer(*address));
        }
        let code = match head.headers.get("grpc-status") {
            Some(status) => Code::from_bytes(status.as_bytes()),
            None if head.status != http::StatusCode::OK => {
                let why = format!(
                    "{} answered with HTTP status {}, and not in gRPC",
                    lease.member.label, head.status
                );
                return Outcome::Failed(failure(
                    &self.channel,
                    code_of_http(head.status.as_u16().into()),
                    &why,
                ));
            }
            None => {
                if !self.upload.is_finished() {
                    self.upload_the_rest(stream);
                }
                let body = ResponseBody::new(body, lease, self.deadline.fork(), self.channel.clone());
                return Outcome::Final(Ok(http::Response::from_parts(head, body)));
            }
        };
        // A tonic server reports the deadline that it was given as CANCELLED.
        if code == Code::Cancelled && !self.deadline.allows(std::time::Duration::ZERO) {
            return Outcome::Final(Err(too_late(&self.channel, &lease)));
        }
        lease.succeeded = code == Code::Ok;
        Outcome::Refused(http::Response::from_parts(head, ResponseBody::default()), code)
    }

    fn upload_the_rest(&mut self, mut stream: SendStream<Bytes>) {
        let (mut upload, mut deadline) = (std::mem::take(&mut self.upload), self.deadline.fork());
        upload.commit();
        tokio::spawn(async move {
            match deadline.bound(std::future::poll_fn(|cx| upload.poll_send(&mut stream, cx))).await {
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

pub(super) fn too_late(channel: &Inner, lease: &Lease) -> Status {
    let state = if lease.connection.is_alive() { "" } else { ", which has stopped answering" };
    failure(
        channel,
        Code::DeadlineExceeded,
        &format!("the deadline passed with the call at {}{state}", lease.member.label),
    )
}

/// By gRPC's mapping of HTTP/2 errors.
pub(super) fn broken(channel: &Inner, lease: &Lease, error: &h2::Error) -> Status {
    let code = match error.reason().filter(|_| error.is_reset()) {
        None | Some(Reason::REFUSED_STREAM) => Code::Unavailable,
        Some(Reason::CANCEL) => Code::Cancelled,
        Some(Reason::ENHANCE_YOUR_CALM) => Code::ResourceExhausted,
        Some(Reason::INADEQUATE_SECURITY) => Code::PermissionDenied,
        Some(_) => Code::Internal,
    };
    let cause = match lease.connection.health() {
        ConnectionHealth::Closed(cause) if error.is_io() => cause.to_string(),
        _ => error.to_string(),
    };
    failure(channel, code, &format!("{}: {cause}", lease.member.label))
}
