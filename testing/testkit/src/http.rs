//! A plain HTTP/1.1 client.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::within;

pub type Error = Box<dyn std::error::Error + Send + Sync>;

pub struct Connection(SendRequest<Full<bytes::Bytes>>);

impl Connection {
    pub async fn to(address: SocketAddr) -> Result<Self, Error> {
        Self::over(TcpStream::connect(address).await?).await
    }

    pub async fn over(io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Result<Self, Error> {
        let (sender, connection) = handshake(TokioIo::new(io)).await?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    /// The status and the body.
    pub async fn get(&mut self, path: &str, headers: &[(&str, &str)]) -> Result<(u16, String), Error> {
        self.send("GET", path, headers, Vec::new()).await
    }

    pub async fn send(
        &mut self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: Vec<u8>,
    ) -> Result<(u16, String), Error> {
        let response = self.exchange(method, path, headers, body).await?;
        Ok((response.status().as_u16(), response.into_body()))
    }

    pub async fn exchange(
        &mut self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: Vec<u8>,
    ) -> Result<http::Response<String>, Error> {
        let mut request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("host", "steerway.test")
            .body(body.into())?;
        for (name, value) in headers {
            request.headers_mut().insert(http::HeaderName::try_from(*name)?, value.parse()?);
        }
        within("an HTTP response", async {
            self.0.ready().await?;
            let (head, body) = self.0.send_request(request).await?.into_parts();
            Ok(http::Response::from_parts(
                head,
                String::from_utf8_lossy(&body.collect().await?.to_bytes()).into_owned(),
            ))
        })
        .await
    }
}

/// One request on a connection of its own. Status 0 means that there was no response.
pub async fn get_with(address: SocketAddr, path: &str, headers: &[(&str, &str)]) -> (u16, String) {
    let result = async { Connection::to(address).await?.get(path, headers).await };
    result.await.unwrap_or_else(|error| (0, error.to_string()))
}

pub async fn get(address: SocketAddr, path: &str) -> (u16, String) {
    get_with(address, path, &[]).await
}

/// Requests on several connections, one after another on each, until it is ended.
pub struct Load {
    done: Arc<AtomicBool>,
    tasks: JoinSet<(usize, Vec<String>)>,
}

impl Load {
    pub async fn on(address: SocketAddr, connections: usize) -> Self {
        let done = Arc::new(AtomicBool::new(false));
        let mut tasks = JoinSet::new();
        for _ in 0..connections {
            let done = done.clone();
            let mut connection = Connection::to(address).await.unwrap();
            tasks.spawn(async move {
                let mut sent = 0;
                let mut failures = Vec::new();
                while !done.load(Ordering::Relaxed) {
                    sent += 1;
                    match connection.get("/", &[]).await {
                        Ok((200, _)) => {}
                        Ok(other) => failures.push(format!("{other:?}")),
                        Err(error) => return (sent, [failures, vec![error.to_string()]].concat()),
                    }
                    tokio::time::sleep(Duration::from_millis(2)).await;
                }
                (sent, failures)
            });
        }
        Self { done, tasks }
    }

    /// For a proxy that is replaced. A client opens a new connection when it is told to, or after a failure.
    pub fn reconnecting(address: SocketAddr, connections: usize) -> Self {
        let done = Arc::new(AtomicBool::new(false));
        let mut tasks = JoinSet::new();
        for _ in 0..connections {
            let done = done.clone();
            tasks.spawn(async move {
                let mut sent = 0;
                let mut failures = Vec::new();
                let mut open = None;
                while !done.load(Ordering::Relaxed) {
                    sent += 1;
                    failures
                        .extend(get_and_keep(address, &mut open).await.err().map(|error| error.to_string()));
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                (sent, failures)
            });
        }
        Self { done, tasks }
    }

    /// The requests that failed.
    pub async fn end(self) -> Vec<String> {
        self.done.store(true, Ordering::Relaxed);
        let (sent, failures): (Vec<_>, Vec<_>) = self.tasks.join_all().await.into_iter().unzip();
        assert!(sent.iter().all(|&count| count > 0));
        failures.concat()
    }
}

async fn get_and_keep(address: SocketAddr, open: &mut Option<Connection>) -> Result<(), Error> {
    let mut connection = match open.take() {
        Some(connection) => connection,
        None => within("a connection", Connection::to(address)).await?,
    };
    let response = connection.exchange("GET", "/", &[], Vec::new()).await?;
    if response.headers().get("connection").is_none_or(|value| value != "close") {
        *open = Some(connection);
    }
    if response.status() == 200 {
        Ok(())
    } else {
        Err(format!("{}: {}", response.status(), response.body()).into())
    }
}
