//! Callers at a steady rate, and the outcomes of their requests.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use h2::client::SendRequest;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::http::{Connection, Error};

pub const DEADLINE: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RequestCounts {
    pub sent: usize,
    pub lost: usize,
}

impl RequestCounts {
    pub fn of(served: impl IntoIterator<Item = bool>) -> Self {
        served
            .into_iter()
            .map(|served| Self { sent: 1, lost: usize::from(!served) })
            .fold(Self::default(), Self::and)
    }

    pub fn and(self, other: Self) -> Self {
        Self { sent: self.sent + other.sent, lost: self.lost + other.lost }
    }
}

/// Makes 100 calls a second. A call that is not served within `limit` counts as lost.
pub async fn steadily<F>(seconds: u64, limit: Duration, call: impl Fn() -> F) -> RequestCounts
where
    F: Future<Output = Result<bool, Error>> + Send + 'static,
{
    let mut schedule = tokio::time::interval(INTERVAL);
    let mut calls = JoinSet::new();
    for _ in 0..seconds * 100 {
        schedule.tick().await;
        calls.spawn(is_served(limit, call()));
    }
    RequestCounts::of(calls.join_all().await)
}

pub async fn is_served(limit: Duration, call: impl Future<Output = Result<bool, Error>>) -> bool {
    matches!(timeout(limit, call).await, Ok(Ok(true)))
}

/// Makes a request on a connection of its own.
pub async fn get(address: SocketAddr, headers: &[(&str, &str)]) -> Result<bool, Error> {
    Ok(Connection::to(address).await?.get("/", headers).await?.0 == 200)
}

pub async fn upload(address: SocketAddr, bytes: usize) -> Result<bool, Error> {
    let answer = Connection::to(address).await?.send("POST", "/Length", &[], vec![0; bytes]).await?;
    Ok(answer == (200, bytes.to_string()))
}

/// Opens a WebSocket, which stays open for as long as it is kept.
pub async fn websocket(address: SocketAddr) -> Result<TcpStream, Error> {
    let mut socket = TcpStream::connect(address).await?;
    let mut status = [0; 12];
    socket
        .write_all(b"GET /Hold HTTP/1.1\r\nhost: x\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n")
        .await?;
    socket.read_exact(&mut status).await?;
    if &status == b"HTTP/1.1 101" { Ok(socket) } else { Err("the upgrade was refused".into()) }
}

/// One HTTP/2 connection. Clones share it.
#[derive(Clone)]
pub struct Grpc(SendRequest<Bytes>);

impl Grpc {
    pub async fn to(address: SocketAddr) -> Self {
        let socket = TcpStream::connect(address).await.unwrap();
        socket.set_nodelay(true).unwrap();
        let mut builder = h2::client::Builder::new();
        let (sender, connection) =
            builder.initial_connection_window_size(1 << 30).handshake(socket).await.unwrap();
        tokio::spawn(connection);
        Self(sender)
    }

    /// Sends the headers alone.
    pub async fn open(
        self,
        path: &str,
        metadata: &[(&str, &str)],
    ) -> Result<(h2::client::ResponseFuture, h2::SendStream<Bytes>), Error> {
        let request = http::Request::post(format!("http://steerway.test{path}"))
            .header("content-type", "application/grpc");
        let request = metadata.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        Ok(self.0.ready().await?.send_request(request.body(())?, false)?)
    }

    /// Sends an empty message, and reads nothing of the response's body.
    pub async fn start(self, path: &str, metadata: &[(&str, &str)]) -> Result<h2::RecvStream, Error> {
        let (response, mut upload) = self.open(path, metadata).await?;
        upload.send_data(Bytes::from_static(&[0; 5]), true)?;
        Ok(response.await?.into_body())
    }

    /// Whether the call ends with `OK`.
    pub async fn call(self, metadata: &[(&str, &str)]) -> Result<bool, Error> {
        let mut body = self.start("/test.Service/Who", metadata).await?;
        while body.data().await.transpose()?.is_some() {}
        Ok(body.trailers().await?.is_some_and(|trailers| trailers["grpc-status"] == "0"))
    }
}
