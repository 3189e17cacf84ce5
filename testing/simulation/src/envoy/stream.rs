//! One gRPC stream on a connection of its own, which is pinged as the bootstrap says.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bytes::{Buf, Bytes, BytesMut};
use futures_util::FutureExt;
use h2::{Ping, PingPong, RecvStream, SendStream};
use steerway_net::Io;
use steerway_xds::internal::{PREFIX, framed};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;
use tokio_util::task::AbortOnDropHandle;

use super::config::XdsUplink;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const PING_INTERVAL: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(8);

pub(crate) struct GrpcStream {
    requests: SendStream<Bytes>,
    head: Option<h2::client::ResponseFuture>,
    responses: Option<RecvStream>,
    buffer: BytesMut,
    _connection: AbortOnDropHandle<()>,
}

async fn until_silent(pings: Option<PingPong>) -> Option<()> {
    let mut pings = pings?;
    loop {
        sleep(PING_INTERVAL).await;
        timeout(PING_TIMEOUT, pings.ping(Ping::opaque())).await.ok()?.ok()?;
    }
}

impl GrpcStream {
    pub(crate) async fn open(
        uplink: &XdsUplink,
        server: SocketAddr,
        path: &str,
        headers: &[(&str, &str)],
    ) -> Result<Self> {
        let connect = async {
            let socket = uplink.host.dial(server).await?;
            anyhow::Ok(match uplink.tls.clone() {
                Some(tls) => Box::new(TlsConnector::from(tls).connect(server.ip().into(), socket).await?),
                None => Box::new(socket) as Box<dyn Io>,
            })
        };
        let io = timeout(CONNECT_TIMEOUT, connect).await??;
        let (mut sender, mut connection) =
            h2::client::Builder::new().initial_window_size(uplink.window).handshake(io).await?;
        let request = http::Request::post(format!("http://{server}{path}"));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, requests) =
            sender.send_request(request.header("content-type", "application/grpc").body(())?, false)?;
        let silent = until_silent(connection.ping_pong());
        let connection = AbortOnDropHandle::new(tokio::spawn(async {
            tokio::select! {
                _ = connection => {}
                _ = silent => {}
            }
        }));
        Ok(Self {
            requests,
            head: Some(head),
            responses: None,
            buffer: BytesMut::new(),
            _connection: connection,
        })
    }

    /// For a method without responses.
    pub(super) fn has_ended(&mut self) -> bool {
        self.exchange([]).now_or_never().is_some()
    }

    pub(super) fn send(&mut self, request: &[u8]) -> Result<()> {
        Ok(self.requests.send_data(framed(request), false)?)
    }

    /// Sends the requests, and returns the next response.
    pub(crate) async fn exchange(&mut self, requests: impl IntoIterator<Item = Vec<u8>>) -> Result<Bytes> {
        for request in requests {
            // If the stream has ended, the response says why.
            if self.send(&request).is_err() {
                break;
            }
        }
        if let Some(head) = &mut self.head {
            self.responses = Some(head.await?.into_body());
            self.head = None;
        }
        let responses = self.responses.as_mut().context("there is no response")?;
        loop {
            if let Some(length) = self.buffer.get(1..PREFIX).map(|mut length| length.get_u32() as usize)
                && self.buffer.len() >= PREFIX + length
            {
                return Ok(self.buffer.split_to(PREFIX + length).freeze().slice(PREFIX..));
            }
            let Some(chunk) = responses.data().await.transpose()? else {
                let status = responses.trailers().await?.as_ref().and_then(tonic::Status::from_header_map);
                return Err(anyhow!("{:?}", status.as_ref().map(tonic::Status::message)));
            };
            responses.flow_control().release_capacity(chunk.len())?;
            self.buffer.extend_from_slice(&chunk);
        }
    }
}
