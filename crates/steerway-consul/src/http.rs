//! Requests to one address of Consul. Each task has a connection of its own, so their number is known.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, Empty, LengthLimitError, Limited};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use prometheus_client::metrics::counter::Counter;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use socket2::{SockRef, TcpKeepalive};
use steerway_net::Io;
use tokio::net::{TcpStream, UnixStream};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::access::{Access, TOKEN_HEADER, Url};
use steerway_util::address::Location;
use steerway_util::text::printable;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Consul holds a request for 7 s while it looks for a leader.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 128 << 20;
const QUOTED_CHARS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// Consul is away, or will not answer anything.
    Outage,
    /// It wants fewer connections or requests.
    Crowded,
    /// Only this request is at fault.
    Request,
    /// Nothing is wrong, but what has been read may no longer hold.
    Reread,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) fault: Fault,
    pub(super) cause: String,
    /// For how long it had gone on before it was noticed, at least.
    pub(super) unnoticed: Duration,
}

impl Fault {
    pub(super) fn because(self, cause: impl Into<String>) -> Failure {
        Failure { fault: self, cause: cause.into(), unnoticed: Duration::ZERO }
    }
}

pub(super) struct Answer {
    pub(super) index: u64,
    /// ACLs have kept something from us.
    pub(super) is_filtered: bool,
    /// Consul's streaming backend always says so, when it answers for a service.
    pub(super) knows_no_leader: bool,
    pub(super) body: Bytes,
}

pub(super) struct Link {
    pub(super) url: Url,
    pub(super) access: Arc<Access>,
    tls: Option<(Arc<ClientConfig>, ServerName<'static>)>,
    requests: Counter,
}

impl Link {
    pub(super) async fn new(url: Url, access: Arc<Access>, requests: Counter) -> Result<Self, Failure> {
        let (reader, target) = (access.clone(), url.clone());
        let tls = tokio::task::spawn_blocking(move || reader.tls(&target))
            .await
            .unwrap_or_else(|error| Err(error.into()));
        Ok(Self {
            url,
            access,
            tls: tls.map_err(|error| Fault::Outage.because(format!("{error:#}")))?,
            requests,
        })
    }

    async fn connect(&self) -> std::io::Result<Box<dyn Io>> {
        let socket = match &self.url.location {
            Location::Unix(path) => return Ok(Box::new(UnixStream::connect(path).await?)),
            Location::Tcp(address) => TcpStream::connect(address.to_string()).await?,
        };
        socket.set_nodelay(true)?;
        SockRef::from(&socket)
            .set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE / 5))?;
        Ok(match self.tls.clone() {
            Some((config, name)) => {
                Box::new(tokio_rustls::TlsConnector::from(config).connect(name, socket).await?)
            }
            None => Box::new(socket),
        })
    }
}

type Sender = SendRequest<Empty<Bytes>>;

pub(super) struct Connection {
    link: Arc<Link>,
    open: Option<(Sender, AbortOnDropHandle<hyper::Result<()>>)>,
}

impl Connection {
    /// It is made on first use.
    pub(super) fn to(link: &Arc<Link>) -> Self {
        Self { link: link.clone(), open: None }
    }

    pub(super) fn link(&self) -> &Link {
        &self.link
    }

    /// `path` ends in a query. Consul may hold the request for `held`.
    pub(super) async fn get(&mut self, path: &str, held: Duration) -> Result<Answer, Failure> {
        let mut open = self.open.take();
        let is_reused = match &mut open {
            Some((sender, _)) => {
                timeout(CONNECT_TIMEOUT, sender.ready()).await.is_ok_and(|ready| ready.is_ok())
            }
            None => false,
        };
        let (mut sender, task) = match open.filter(|_| is_reused) {
            Some(open) => open,
            None => {
                let io = timeout(CONNECT_TIMEOUT, self.link.connect())
                    .await
                    .map_err(|_| silence("connection", CONNECT_TIMEOUT))?;
                let io =
                    io.map_err(|error| match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                        Some(rustls::Error::InvalidMessage(_)) => {
                            Fault::Outage.because("it does not speak TLS; give its HTTPS port, or write http:// and unset CONSUL_HTTP_SSL")
                        }
                        _ => broken(error),
                    })?;
                let (sender, connection) = handshake(TokioIo::new(io)).await.map_err(broken)?;
                (sender, AbortOnDropHandle::new(tokio::spawn(connection)))
            }
        };
        let limit = held + ANSWER_TIMEOUT;
        let answer = timeout(limit, self.exchange(&mut sender, path, is_reused))
            .await
            .map_err(|_| silence("answer", limit))??;
        self.open = Some((sender, task));
        Ok(answer)
    }

    async fn exchange(&self, sender: &mut Sender, path: &str, is_reused: bool) -> Result<Answer, Failure> {
        let Link { url, access, requests, .. } = &*self.link;
        let (headers, token_failure) = access.headers();
        let token = headers.get(TOKEN_HEADER).and_then(|token| token.to_str().ok()).map(str::to_owned);
        let host =
            if let Location::Tcp(address) = &url.location { address.to_string() } else { "localhost".into() };
        let mut request = http::Request::get(format!("{path}{}", access.scope))
            .header("host", host)
            .body(Empty::new())
            .map_err(broken)?;
        request.headers_mut().extend(headers);
        requests.inc();
        let (head, body) = match sender.send_request(request).await {
            Ok(response) => response.into_parts(),
            // That is how Consul before 1.9 enforces its limit.
            Err(error) if !is_reused && !path.contains("index=") => {
                let cause = broken(error).cause;
                return Err(Fault::Crowded.because(format!(
                    "{cause}; is it at its http_max_conns_per_client, or is TLS set up wrongly?"
                )));
            }
            Err(error) => return Err(broken(error)),
        };
        let body = match Limited::new(body, MAX_ANSWER_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                return Err(Fault::Request
                    .because(format!("its answer is over the limit of {MAX_ANSWER_BYTES} bytes")));
            }
            Err(error) => return Err(Fault::Outage.because(error.to_string())),
        };
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        if head.status != StatusCode::OK {
            let said = String::from_utf8_lossy(&body);
            let said = token.as_ref().map_or(said.to_string(), |token| said.replace(token, "[token]"));
            let mut failure =
                refusal(head.status, &printable(&said.trim().chars().take(QUOTED_CHARS).collect::<String>()));
            failure.cause.extend(token_failure.map(|error| format!("; {error:#}")));
            return Err(failure);
        }
        let index = header("x-consul-index").and_then(|index| index.parse().ok());
        Ok(Answer {
            index: index.ok_or_else(|| {
                Fault::Outage.because("its answer has no X-Consul-Index; is this Consul's HTTP port?")
            })?,
            is_filtered: header("x-consul-results-filtered-by-acls") == Some("true"),
            knows_no_leader: header("x-consul-knownleader") == Some("false"),
            body,
        })
    }
}

fn silence(what: &str, limit: Duration) -> Failure {
    Failure {
        unnoticed: limit.min(ANSWER_TIMEOUT),
        ..Fault::Outage.because(format!("no {what} within {} s", limit.as_secs()))
    }
}

fn broken(error: impl std::error::Error + 'static) -> Failure {
    let root = anyhow::Chain::new(&error).last();
    Fault::Outage.because(printable(&root.map(ToString::to_string).unwrap_or_default()))
}

pub(super) fn no_leader() -> Failure {
    Fault::Outage.because("its servers have no leader; see that most of them are up")
}

fn refusal(status: StatusCode, said: &str) -> Failure {
    match status.as_u16() {
        401 | 403 => Fault::Outage
            .because(format!("it denies us ({status}: {said}); use a token with service:read and node:read")),
        429 => Fault::Crowded.because(format!(
            "it limits us ({status}: {said}); raise its `limits`, or lower --consul-watches"
        )),
        // Consul has no status of its own for this.
        500 if said.contains("No cluster leader") => no_leader(),
        500 if said.contains("No path to datacenter") => {
            Fault::Outage.because(format!("{said}; check --consul-datacenter"))
        }
        500.. => Fault::Outage.because(format!("{status}: {said}")),
        _ => Fault::Request.because(format!("{status}: {said}")),
    }
}
