//! One call to a server: whether it is admitted, and its deadline.

use std::sync::Arc;

use bytes::Bytes;
use http::header::HOST;
use http::request::Parts;
use http::uri::{Authority, Scheme};
use tokio::time::Instant;
use tonic::Status;
use tonic::body::Body;
use tonic::transport::server::TcpConnectInfo;
use tower::{BoxError, ServiceExt};

use super::authorizer::Authorizer;
use super::caller::Caller;
use super::config::Refusal;
use super::shared::SharedServer;
use crate::deadline::Deadline;
use crate::resources::DownstreamTls;

pub(super) struct CallContext {
    pub(super) server: Arc<SharedServer>,
    pub(super) authorizer: Authorizer,
    /// The settings under which the connection was made.
    pub(super) tls: Option<Arc<DownstreamTls>>,
}

pub(super) enum Rejection {
    Status(Status),
    /// The client may retry it at once, since it was not processed.
    RefusedStream,
}

impl Rejection {
    pub(super) fn into_response(self) -> Result<http::Response<Body>, h2::Error> {
        match self {
            Self::Status(status) => Ok(status.into_http()),
            Self::RefusedStream => Err(h2::Reason::REFUSED_STREAM.into()),
        }
    }
}

pub(super) fn admit(
    context: &CallContext,
    request: http::Request<Body>,
) -> Result<http::Request<Body>, Rejection> {
    let CallContext { server, authorizer, tls } = context;
    let connection = &authorizer.connection;
    let (mut head, body) = request.into_parts();
    // tonic would run a call of any method, which rules for POST would then miss (gRFC A41).
    if head.method != http::Method::POST {
        return Err(Rejection::Status(Status::internal("the method of a gRPC call must be POST")));
    }
    settle_authority(&mut head).map_err(|problem| Rejection::Status(Status::internal(problem)))?;
    let caller = Caller(connection.clone());
    let config = server.config.load();
    match config.as_ref().ok_or(Rejection::RefusedStream)?.admit(&head, authorizer, tls.as_deref()) {
        Ok(()) => {}
        Err(Refusal::OutdatedConnection) => return Err(Rejection::RefusedStream),
        Err(Refusal::Misconfigured(why)) => return Err(Rejection::Status(Status::unavailable(why))),
        Err(Refusal::Denied) => {
            server.denied_calls.increment(1);
            let who =
                caller.identity().map_or("a caller without a certificate".into(), |name| format!("{name:?}"));
            tracing::debug!(peer = %connection.peer, caller = who, path = head.uri.path(), "RBAC denied a call");
            let why = format!("the server's RBAC rules do not allow this call from {who}");
            return Err(Rejection::Status(Status::permission_denied(why)));
        }
    }
    head.extensions.insert(caller);
    // What tonic's `Request::remote_addr` reads.
    head.extensions
        .insert(TcpConnectInfo { local_addr: Some(connection.local), remote_addr: Some(connection.peer) });
    Ok(http::Request::from_parts(head, body))
}

/// Leaves one authority for rules and handlers alike (gRFC A41).
fn settle_authority(head: &mut Parts) -> Result<(), &'static str> {
    if head.headers.get_all(HOST).iter().nth(1).is_some() {
        return Err("a call may have only one `host` header");
    }
    let host = head.headers.remove(HOST);
    if head.uri.authority().is_some() {
        return Ok(());
    }
    let mut uri = std::mem::take(&mut head.uri).into_parts();
    let authority = host.and_then(|host| Authority::try_from(host.as_bytes()).ok());
    uri.authority = Some(authority.ok_or("a call needs a valid `:authority`")?);
    uri.scheme = Some(Scheme::HTTP);
    head.uri = uri.try_into().map_err(|_| "a call needs a valid `:path`")?;
    Ok(())
}

/// As in tonic, the deadline holds until the response begins.
pub(super) async fn handle<S, B>(service: S, request: http::Request<Body>) -> http::Response<Body>
where
    S: tower::Service<http::Request<Body>, Response = http::Response<B>>,
    S::Error: Into<BoxError>,
    B: http_body::Body<Data = Bytes> + Send + 'static,
    B::Error: Into<BoxError>,
{
    let mut deadline = Deadline::of(request.headers(), Instant::now());
    match deadline.bound(service.oneshot(request)).await {
        Some(Ok(response)) => response.map(Body::new),
        Some(Err(error)) => Status::from_error(error.into()).into_http(),
        None => Status::deadline_exceeded("the deadline passed at the server").into_http(),
    }
}
