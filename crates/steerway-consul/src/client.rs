//! HTTP requests to one address of Consul. Each task has its own connection, so the number of connections is known.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use prometheus_client::metrics::counter::Counter;
use socket2::{SockRef, TcpKeepalive};
use steerway_net::Io;
use steerway_util::address::Location;
use steerway_util::text::printable;
use tokio::net::{TcpStream, UnixStream};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::access::{ConsulAccess, ConsulTls, ConsulUrl, TOKEN_HEADER};
use crate::error::{ConsulError, ConsulErrorKind};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Consul holds a request for 7 s while it looks for a leader.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(10);
const MAX_RESPONSE_BYTES: usize = 128 << 20;
/// How much of an error response's body is quoted.
const QUOTED_CHARS: usize = 200;

pub(crate) struct ConsulResponse {
    pub(crate) index: u64,
    /// ACLs have filtered the results.
    pub(crate) is_filtered: bool,
    /// `X-Consul-KnownLeader` is false. Consul's streaming backend always says so in a response for a service.
    pub(crate) knows_no_leader: bool,
    pub(crate) body: Bytes,
}

impl ConsulResponse {
    /// The error leaves out serde's text, which may quote a key.
    pub(crate) fn decode<T: serde::de::DeserializeOwned>(&self) -> Result<T, ConsulError> {
        serde_json::from_slice(&self.body).map_err(|error| {
            ConsulError::request(format!("its answer cannot be decoded, at column {}", error.column()))
        })
    }
}

/// A request with a body, and with another token than our own.
struct Post {
    body: String,
    token: http::HeaderValue,
}

pub(crate) struct ConsulClient {
    pub(crate) url: ConsulUrl,
    pub(crate) access: Arc<ConsulAccess>,
    tls: Option<ConsulTls>,
    requests: Counter,
}

impl ConsulClient {
    pub(crate) async fn new(
        url: ConsulUrl,
        access: Arc<ConsulAccess>,
        requests: Counter,
    ) -> Result<Self, ConsulError> {
        let load_tls = {
            let url = url.clone();
            let access = access.clone();
            move || access.load_tls(&url)
        };
        let tls = tokio::task::spawn_blocking(load_tls).await.unwrap_or_else(|error| Err(error.into()));
        let tls = tls.map_err(|error| ConsulError::unavailable(format!("{error:#}")))?;
        Ok(Self { url, access, tls, requests })
    }

    async fn dial(&self) -> std::io::Result<Box<dyn Io>> {
        if let Some(network) = &self.access.network {
            return network.connect(self.url.to_string().parse().map_err(std::io::Error::other)?).await;
        }
        let socket = match &self.url.location {
            Location::Unix(path) => return Ok(Box::new(UnixStream::connect(path).await?)),
            Location::Tcp(address) => TcpStream::connect(address.to_string()).await?,
        };
        socket.set_nodelay(true)?;
        SockRef::from(&socket)
            .set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE / 5))?;
        Ok(match self.tls.clone() {
            Some(ConsulTls { config, server_name }) => {
                Box::new(tokio_rustls::TlsConnector::from(config).connect(server_name, socket).await?)
            }
            None => Box::new(socket),
        })
    }

    async fn connect(&self) -> Result<OpenConnection, ConsulError> {
        let io = timeout(CONNECT_TIMEOUT, self.dial())
            .await
            .map_err(|_| timed_out("connection", CONNECT_TIMEOUT))?;
        let io = io.map_err(|error| match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidMessage(_)) => ConsulError::unavailable(
                "it does not speak TLS; give its HTTPS port, or write http:// and unset CONSUL_HTTP_SSL",
            ),
            _ => ConsulError::transport(error),
        })?;
        let (sender, connection) = handshake(TokioIo::new(io)).await.map_err(ConsulError::transport)?;
        Ok(OpenConnection { sender, _task: AbortOnDropHandle::new(tokio::spawn(connection)) })
    }

    async fn send(
        &self,
        open: &mut OpenConnection,
        path: &str,
        post: Option<Post>,
        is_reused: bool,
    ) -> Result<ConsulResponse, ConsulError> {
        let (mut headers, token_error) = self.access.headers();
        let method = if post.is_some() { http::Method::POST } else { http::Method::GET };
        let body = post.map(|Post { body, token }| {
            headers.insert(TOKEN_HEADER, token);
            body
        });
        let token = headers.get(TOKEN_HEADER).and_then(|token| token.to_str().ok()).map(str::to_owned);
        let host = match &self.url.location {
            Location::Tcp(address) => address.to_string(),
            Location::Unix(_) => "localhost".into(),
        };
        let mut request = http::Request::builder()
            .method(method)
            .uri(format!("{path}{}", self.access.scope))
            .header("host", host)
            .body(body.unwrap_or_default())
            .map_err(ConsulError::transport)?;
        request.headers_mut().extend(headers);
        self.requests.inc();
        let (head, body) = match open.sender.send_request(request).await {
            Ok(response) => response.into_parts(),
            // Before 1.9, Consul enforces its connection limit by closing the new connection.
            Err(error) if !is_reused && !path.contains("index=") => {
                let cause = ConsulError::transport(error).cause;
                return Err(ConsulError::new(
                    ConsulErrorKind::RateLimited,
                    format!("{cause}; is it at its http_max_conns_per_client, or is TLS set up wrongly?"),
                ));
            }
            Err(error) => return Err(ConsulError::transport(error)),
        };
        let body = match Limited::new(body, MAX_RESPONSE_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                return Err(ConsulError::request(format!(
                    "its answer is over the limit of {MAX_RESPONSE_BYTES} bytes"
                )));
            }
            Err(error) => return Err(ConsulError::unavailable(error.to_string())),
        };
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        if head.status != StatusCode::OK {
            let text = String::from_utf8_lossy(&body);
            let text = token.as_ref().map_or(text.to_string(), |token| text.replace(token, "[token]"));
            let quoted = printable(&text.trim().chars().take(QUOTED_CHARS).collect::<String>());
            let mut error = ConsulError::from_status(head.status, &quoted);
            if let Some(token_error) = token_error {
                error.cause += &format!("; {token_error:#}");
            }
            return Err(error);
        }
        let index = header("x-consul-index").and_then(|index| index.parse().ok());
        // These have no blocking queries, at least in Consul 1.7.
        let has_no_index = ["/v1/agent/services?", "/v1/internal/", "/v1/connect/intentions/"];
        let index = index.or(has_no_index.iter().any(|start| path.starts_with(start)).then_some(0));
        Ok(ConsulResponse {
            index: index.ok_or_else(|| {
                ConsulError::unavailable("its answer has no X-Consul-Index; is this Consul's HTTP port?")
            })?,
            is_filtered: header("x-consul-results-filtered-by-acls") == Some("true"),
            knows_no_leader: header("x-consul-knownleader") == Some("false"),
            body,
        })
    }
}

struct OpenConnection {
    sender: SendRequest<String>,
    _task: AbortOnDropHandle<hyper::Result<()>>,
}

/// A connection that is opened on first use, and again after it has failed.
pub(crate) struct ConsulConnection {
    client: Arc<ConsulClient>,
    open: Option<OpenConnection>,
}

impl ConsulConnection {
    pub(crate) fn new(client: &Arc<ConsulClient>) -> Self {
        Self { client: client.clone(), open: None }
    }

    pub(crate) fn client(&self) -> &ConsulClient {
        &self.client
    }

    /// `path` ends in a query string. Consul may block the request for `wait`.
    pub(crate) async fn get(&mut self, path: &str, wait: Duration) -> Result<ConsulResponse, ConsulError> {
        self.call(path, None, wait).await
    }

    pub(crate) async fn post_as(
        &mut self,
        path: &str,
        body: String,
        token: http::HeaderValue,
    ) -> Result<ConsulResponse, ConsulError> {
        self.call(path, Some(Post { body, token }), Duration::ZERO).await
    }

    async fn call(
        &mut self,
        path: &str,
        post: Option<Post>,
        wait: Duration,
    ) -> Result<ConsulResponse, ConsulError> {
        let reusable = self.take_reusable().await;
        let is_reused = reusable.is_some();
        let mut open = match reusable {
            Some(open) => open,
            None => self.client.connect().await?,
        };
        let limit = wait + RESPONSE_TIMEOUT;
        let response = timeout(limit, self.client.send(&mut open, path, post, is_reused))
            .await
            .map_err(|_| timed_out("answer", limit))??;
        self.open = Some(open);
        Ok(response)
    }

    async fn take_reusable(&mut self) -> Option<OpenConnection> {
        let mut open = self.open.take()?;
        let is_ready = timeout(CONNECT_TIMEOUT, open.sender.ready()).await.is_ok_and(|ready| ready.is_ok());
        is_ready.then_some(open)
    }
}

fn timed_out(what: &str, limit: Duration) -> ConsulError {
    ConsulError {
        detection_delay: limit.min(RESPONSE_TIMEOUT),
        ..ConsulError::unavailable(format!("no {what} within {} s", limit.as_secs()))
    }
}
