//! Requests that are begun and never finished.

use std::net::SocketAddr;

use bytes::{BufMut, Bytes};
use futures_util::future::join_all;
use h2::SendStream;
use h2::client::ResponseFuture;
use tokio::net::TcpStream;
use tokio::task::JoinSet;

/// Streams with partial requests, which stay open for as long as this is kept.
pub struct Unfinished {
    streams: Vec<(ResponseFuture, SendStream<Bytes>)>,
    _connection: JoinSet<Result<(), h2::Error>>,
}

impl Unfinished {
    /// On one connection, each stream announces a message of `length` bytes, and sends all but the last as far as
    /// the server takes them.
    pub async fn send(server: SocketAddr, path: &str, streams: usize, length: usize) -> Self {
        let (sender, connection) =
            h2::client::handshake(TcpStream::connect(server).await.unwrap()).await.unwrap();
        let mut task = JoinSet::new();
        task.spawn(connection);
        let mut message = vec![0];
        message.put_u32(length as u32);
        message.resize(4 + length, 0);
        let message = Bytes::from(message);
        let one = async |_| {
            let request = http::Request::post(format!("http://steerway.test{path}"));
            let request = request.header("content-type", "application/grpc").body(()).unwrap();
            let (response, mut stream) =
                sender.clone().ready().await.ok()?.send_request(request, false).ok()?;
            let mut rest = message.clone();
            while !rest.is_empty() {
                stream.reserve_capacity(rest.len().min(64 << 10));
                let Some(Ok(room)) = std::future::poll_fn(|cx| stream.poll_capacity(cx)).await else { break };
                stream.send_data(rest.split_to(room.min(rest.len())), false).ok()?;
            }
            rest.is_empty().then_some((response, stream))
        };
        let sent = crate::within("the server to take or refuse all", join_all((0..streams).map(one))).await;
        Self { streams: sent.into_iter().flatten().collect(), _connection: task }
    }

    /// How many the server has taken up to their last byte.
    pub fn taken(&self) -> usize {
        self.streams.len()
    }
}
