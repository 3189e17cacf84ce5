//! The agent's listener: ADS, LRS and ALS in plain text, on TCP or a Unix socket.
//!
//! It never pings or times out a client that has a stream: an Envoy may be busy for long.

use std::convert::Infallible;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, bail};
use axum::response::Response;
use futures_util::FutureExt;
use http::{HeaderMap, HeaderName};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use steerway_net::{Io, Listen};
use steerway_runtime::grpc;
use steerway_runtime::users::{self, KeyRecipients};
use steerway_server::internal::{ConnectionId, FIRST_REQUEST, Inbound};
use steerway_util::address::{Address, Host, Location};
use steerway_util::htpasswd::AGENT_HEADER;
use steerway_xds::internal::{ALS_PATH, LRS_PATH};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tonic::Status;

use crate::authority::AuthorityRewriter;
use crate::context::{AgentContext, ConnectionContext};
use crate::envoy_health::SUPERVISED_HEADER;
use crate::member::Member;
use crate::stream::LocalCall;
use crate::{access_logs, load_reports, passwords, stream};

const ADS_PATH_PREFIX: &str = "/envoy.service.discovery.v3.AggregatedDiscoveryService/";
const MAX_CONNECTIONS: usize = 4096;
const MAX_STREAMS: usize = 4096;
/// This many connections and streams are reserved for the users who may have keys.
const RESERVED: usize = 64;
const ACCEPT_BACKOFF: Duration = Duration::from_millis(250);

/// How much of `limit` is open to this connection's user.
fn limit_for(connection: &ConnectionContext, limit: usize) -> usize {
    if connection.key_denial.is_some() { limit - RESERVED } else { limit }
}

#[derive(Debug)]
pub enum LocalListener {
    Tcp(Box<dyn Listen>),
    Unix(UnixListener, PathBuf),
}

impl LocalListener {
    /// Replaces a stale socket, such as a killed agent leaves.
    pub async fn unix(path: PathBuf) -> Result<Self> {
        let failed = || {
            format!(
                "cannot listen on {path:?}; check that its folder exists, and that no other agent uses it"
            )
        };
        if fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.file_type().is_socket())
            && UnixStream::connect(&path)
                .await
                .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
        {
            fs::remove_file(&path).with_context(failed)?;
        }
        Ok(Self::Unix(UnixListener::bind(&path).with_context(failed)?, path))
    }

    /// The address that a client on this machine connects to.
    pub fn location(&self) -> io::Result<Location> {
        match self {
            Self::Unix(_, path) => Ok(Location::Unix(std::path::absolute(path)?.to_string_lossy().into())),
            Self::Tcp(listener) => {
                let bound = listener.local_addr()?;
                let ip = match bound.ip() {
                    std::net::IpAddr::V4(ip) if ip.is_unspecified() => std::net::Ipv4Addr::LOCALHOST.into(),
                    std::net::IpAddr::V6(ip) if ip.is_unspecified() => std::net::Ipv6Addr::LOCALHOST.into(),
                    ip => ip,
                };
                Ok(Location::Tcp(Address { host: Host::Ip(ip), port: bound.port() }))
            }
        }
    }

    /// Also returns why the client gets no private keys, if it gets none.
    async fn accept(&self, recipients: &KeyRecipients) -> io::Result<(Box<dyn Io>, Option<String>)> {
        match self {
            Self::Unix(listener, _) => {
                let (socket, _) = listener.accept().await?;
                let key_denial = recipients.check(|| Ok(socket.peer_cred()?.uid())).err();
                let (reader, writer) = socket.into_split();
                Ok((Box::new(tokio::io::join(AuthorityRewriter::new(reader), writer)), key_denial))
            }
            Self::Tcp(listener) => {
                let (socket, peer) = listener.accept().await?;
                Ok((socket, recipients.check(|| users::connection_uid(peer, listener.local_addr()?)).err()))
            }
        }
    }

    pub(crate) async fn serve(self, agent: Arc<AgentContext>) -> Infallible {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Some(ended) = connections.join_next() => tracing::trace!(?ended, "a local connection ended"),
                accepted = self.accept(&agent.key_recipients), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((io, key_denial)) => {
                        let agent = agent.clone();
                        let connection = ConnectionContext {
                            id: ConnectionId::unique(),
                            names: agent.names.quota(),
                            key_denial: key_denial.map(Into::into),
                        };
                        if connections.len() < limit_for(&connection, MAX_CONNECTIONS) {
                            connections.spawn(serve_connection(io, move |request| open_stream(&agent, connection.clone(), request)));
                        } else {
                            tracing::warn!("other users have too many connections, so one more is closed");
                        }
                    }
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a local connection; is the limit of open files too low?");
                        tokio::time::sleep(ACCEPT_BACKOFF).await;
                    }
                },
            }
        }
    }
}

impl Drop for LocalListener {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            fs::remove_file(&path)
                .unwrap_or_else(|error| tracing::warn!(%error, ?path, "cannot remove the socket"));
        }
    }
}

async fn serve_connection(
    io: Box<dyn Io>,
    open_stream: impl Fn(http::Request<Incoming>) -> Response,
) -> Result<()> {
    let is_used = AtomicBool::new(false);
    let service = hyper::service::service_fn(|request| {
        is_used.store(true, Relaxed);
        std::future::ready(Ok::<_, Infallible>(open_stream(request)))
    });
    let mut http2 = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
    // One above the limit, so that the extra stream gets an error instead of waiting.
    http2.max_concurrent_streams(MAX_STREAMS as u32 + 1);
    // gRPC has no use for a `date` header, and with the wall clock in it the simulation would not replay.
    http2.auto_date_header(false);
    tokio::select! {
        ended = http2.serve_connection(TokioIo::new(io), service) => Ok(ended?),
        false = tokio::time::sleep(FIRST_REQUEST).map(|()| is_used.load(Relaxed)) => bail!("it made no call"),
    }
}

fn open_stream(
    agent: &Arc<AgentContext>,
    connection: ConnectionContext,
    request: http::Request<Incoming>,
) -> Response {
    if request.uri().path() == passwords::CHECK_PATH {
        // Another user could otherwise guess passwords here, past every rate limit.
        if let Some(cause) = &connection.key_denial {
            return Status::permission_denied(&**cause).into_http();
        }
        let (head, body) = request.into_parts();
        return agent
            .passwords
            .clone()
            .handle(head.headers, Inbound::new(axum::body::Body::new(body), connection.id));
    }
    if let Some(member) = agent.member.clone().filter(|_| Member::serves(request.uri().path())) {
        let (head, body) = request.into_parts();
        return member.answer(
            head.uri.path(),
            &connection,
            Inbound::new(axum::body::Body::new(body), connection.id),
        );
    }
    let is_lrs = request.uri().path() == LRS_PATH;
    let is_als = request.uri().path() == ALS_PATH;
    let delta = match request.uri().path().strip_prefix(ADS_PATH_PREFIX) {
        Some("StreamAggregatedResources") => false,
        Some("DeltaAggregatedResources") => true,
        _ if is_lrs || is_als => false,
        _ => {
            return Status::unimplemented("the agent relays only ADS: make the bootstrap without --no-ads")
                .into_http();
        }
    };
    if agent.streams.len() >= limit_for(&connection, MAX_STREAMS) {
        return Status::unavailable(format!("the agent has its limit of {MAX_STREAMS} local streams"))
            .into_http();
    }
    let (head, body) = request.into_parts();
    let inbound = Inbound::new(axum::body::Body::new(body), connection.id);
    if is_lrs {
        return load_reports::open(agent, forwarded_headers(&head.headers), inbound);
    }
    if is_als {
        return access_logs::open(agent, forwarded_headers(&head.headers), inbound);
    }
    let (responses, mut outgoing) = mpsc::channel(1);
    let call = LocalCall {
        delta,
        headers: forwarded_headers(&head.headers),
        is_supervised: head.headers.contains_key(SUPERVISED_HEADER) && connection.key_denial.is_none(),
    };
    agent.streams.spawn(stream::run(agent.clone(), connection, call, inbound, responses));
    grpc::stream(futures_util::stream::poll_fn(move |cx| outgoing.poll_recv(cx)))
}

/// The headers to forward to the server: what the client's bootstrap adds, such as a token, and our own.
fn forwarded_headers(headers: &HeaderMap) -> HeaderMap {
    let is_hop_by_hop = |name: &HeaderName| {
        matches!(name.as_str(), "te" | "host" | "user-agent" | "x-forwarded-for" | "x-forwarded-proto")
            || ["content-", "grpc-", "x-envoy-", "steerway-"]
                .iter()
                .any(|prefix| name.as_str().starts_with(prefix))
    };
    headers
        .iter()
        .filter(|(name, _)| !is_hop_by_hop(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .chain([(HeaderName::from_static(AGENT_HEADER), http::HeaderValue::from_static("true"))])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_connection_that_makes_no_call_is_closed() {
        let (_silent, io) = tokio::io::duplex(1024);
        let outcome = serve_connection(Box::new(io), |_| Response::default()).await;
        assert_eq!(outcome.unwrap_err().to_string(), "it made no call");
    }
}
