//! A backend that records each request, and answers as the request tells it to.
//!
//! For the backend `NAME`, the header `x-NAME-status` is the status, `x-NAME-headers` has response headers as
//! `name: value` with `|` between them, and `x-NAME-delay-ms` delays the answer. `x-NAME-padding` is the length of a
//! response header, and `x-NAME-repeat` how often the body has the name. The endpoint on the port `x-NAME-fails-on`
//! answers 503. Without `x-NAME-status`, a request with `x-code` gets that status.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::http::Error;

/// A request's headers, and `:method`, `:path`, `:version`, `:port` and `:peer`. Over TLS also `:tls` for its version,
/// `:cipher`, `:sni` and `:client`, which is the subject of the client's certificate.
pub type Recorded = BTreeMap<String, String>;

pub struct Recorder {
    state: Arc<State>,
    tasks: JoinSet<()>,
}

struct State {
    name: String,
    requests: Mutex<Vec<Recorded>>,
}

impl Recorder {
    pub fn new(name: &str) -> Self {
        Self {
            state: Arc::new(State { name: name.into(), requests: Mutex::default() }),
            tasks: JoinSet::new(),
        }
    }

    /// Adds an endpoint, and returns its address.
    pub async fn listen(&mut self, address: SocketAddr, tls: Option<TlsAcceptor>) -> SocketAddr {
        let listener = TcpListener::bind(address).await.unwrap();
        let address = listener.local_addr().unwrap();
        let state = self.state.clone();
        self.tasks.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                connections.spawn(accept(socket, tls.clone(), state.clone()));
            }
        });
        address
    }

    pub fn requests(&self) -> Vec<Recorded> {
        self.state.requests.lock().clone()
    }

    pub fn forget(&self) {
        self.state.requests.lock().clear();
    }
}

async fn accept(socket: TcpStream, tls: Option<TlsAcceptor>, state: Arc<State>) -> Result<(), Error> {
    socket.set_nodelay(true)?;
    let mut facts = Recorded::from([
        (":port".into(), socket.local_addr()?.port().to_string()),
        (":peer".into(), socket.peer_addr()?.to_string()),
    ]);
    let Some(tls) = tls else { return serve(socket, facts, state).await };
    let stream = tls.accept(socket).await?;
    let session = stream.get_ref().1;
    facts.extend(session.protocol_version().map(|version| (":tls".into(), format!("{version:?}"))));
    facts.extend(
        session.negotiated_cipher_suite().map(|suite| (":cipher".into(), format!("{:?}", suite.suite()))),
    );
    facts.extend(session.server_name().map(|name| (":sni".into(), name.into())));
    if let Some(certificate) = session.peer_certificates().and_then(<[_]>::first) {
        facts.insert(
            ":client".into(),
            x509_parser::parse_x509_certificate(certificate)?.1.subject().to_string(),
        );
    }
    serve(stream, facts, state).await
}

async fn serve(
    io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    facts: Recorded,
    state: Arc<State>,
) -> Result<(), Error> {
    let service = hyper::service::service_fn(move |request| answer(request, facts.clone(), state.clone()));
    auto::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(io), service).await
}

async fn answer(
    request: Request<Incoming>,
    mut recorded: Recorded,
    state: Arc<State>,
) -> Result<Response<Full<Bytes>>, Error> {
    let (head, body) = request.into_parts();
    for name in head.headers.keys() {
        let values: Vec<_> = head
            .headers
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        recorded.insert(name.to_string(), values.join(", "));
    }
    recorded.insert(":method".into(), head.method.to_string());
    recorded.insert(":path".into(), head.uri.path_and_query().map(ToString::to_string).unwrap_or_default());
    recorded.insert(":version".into(), format!("{:?}", head.version));
    state.requests.lock().push(recorded.clone());
    body.collect().await?;

    let wish = |what: &str| recorded.get(&format!("x-{}-{what}", state.name)).map(String::as_str);
    tokio::time::sleep(Duration::from_millis(wish("delay-ms").unwrap_or("0").parse()?)).await;
    let fails = wish("fails-on") == Some(&recorded[":port"]);
    let status = if fails {
        "503"
    } else {
        wish("status").or(recorded.get("x-code").map(String::as_str)).unwrap_or("200")
    };
    let mut response = Response::builder().status(status).header("x-from", &state.name);
    for (name, value) in
        wish("headers").unwrap_or_default().split('|').filter_map(|line| line.split_once(':'))
    {
        response = response.header(name.trim(), value.trim());
    }
    if let Some(length) = wish("padding") {
        response = response.header("x-padding", "x".repeat(length.parse()?));
    }
    Ok(response.body(state.name.repeat(wish("repeat").unwrap_or("1").parse()?).into())?)
}
