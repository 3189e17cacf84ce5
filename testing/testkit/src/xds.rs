//! A [`Script`] on a real connection. It reads only when told to.

use std::convert::Infallible;
use std::net::SocketAddr;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::{TokioExecutor, TokioIo};
use steerway_xds::internal::framed;
use steerway_xds::{Resource, ResourceType};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use crate::script::{Reply, Script, Variant};
use crate::within;

pub struct Client {
    pub script: Script,
    requests: Option<mpsc::Sender<Bytes>>,
    responses: Incoming,
    buffer: BytesMut,
    _connection: JoinSet<hyper::Result<()>>,
}

pub fn ads_path(variant: Variant) -> String {
    path("envoy.service.discovery.v3.AggregatedDiscoveryService", "AggregatedResources", variant)
}

pub fn path(service: &str, method: &str, variant: Variant) -> String {
    format!("/{service}/{}{method}", if variant == Variant::Delta { "Delta" } else { "Stream" })
}

impl Client {
    pub async fn ads(server: SocketAddr, script: Script) -> Self {
        let socket = TcpStream::connect(server).await.unwrap();
        socket.set_nodelay(true).unwrap();
        Self::open(socket, &ads_path(script.variant), script).await
    }

    pub async fn open(
        io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        path: &str,
        mut script: Script,
    ) -> Self {
        script.reconnect();
        let (mut sender, connection) =
            hyper::client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(io)).await.unwrap();
        let mut tasks = JoinSet::new();
        tasks.spawn(connection);
        let (requests, outgoing) = mpsc::channel(64);
        let body = StreamBody::new(
            ReceiverStream::new(outgoing).map(|bytes| Ok::<_, Infallible>(Frame::data(bytes))),
        );
        let request = http::Request::post(format!("http://steerway.test{path}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("x-node", script.node.id.escape_default().to_string());
        let response =
            within("response headers", sender.send_request(request.body(body).unwrap())).await.unwrap();
        Self {
            script,
            requests: Some(requests),
            responses: response.into_body(),
            buffer: BytesMut::new(),
            _connection: tasks,
        }
    }

    pub async fn send(&mut self, message: Vec<u8>) {
        self.send_all([message]).await;
    }

    pub async fn send_all(&mut self, messages: impl IntoIterator<Item = Vec<u8>>) {
        let frames: Vec<_> = messages.into_iter().map(|message| framed(&message)).collect();
        self.requests.as_ref().unwrap().send(frames.concat().into()).await.expect("the stream is open");
    }

    pub fn finish_sending(&mut self) {
        self.requests = None;
    }

    pub async fn subscribe(&mut self, resource_type: &ResourceType, names: &[impl AsRef<str>]) {
        let request = self.script.subscribe(resource_type, names);
        self.send(request).await;
    }

    /// The next response, or the status that ended the stream.
    pub async fn receive(&mut self) -> Result<Reply, Status> {
        loop {
            if let Some(length) = self.buffer.get(1..5).map(|mut prefix| prefix.get_u32() as usize)
                && self.buffer.len() >= 5 + length
            {
                let reply = self.script.read(&self.buffer[5..5 + length]);
                self.buffer = BytesMut::from(&self.buffer[5 + length..]);
                return Ok(reply);
            }
            match within("an xDS response", self.responses.frame()).await {
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(data) => self.buffer.put(data),
                    Err(trailers) => {
                        return Err(Status::from_header_map(trailers.trailers_ref().unwrap()).unwrap());
                    }
                },
                ended => return Err(Status::unknown(format!("no trailers: {ended:?}"))),
            }
        }
    }

    /// Receives and acknowledges the next response.
    pub async fn accept(&mut self) -> Reply {
        let reply = self.receive().await.unwrap();
        let ack = self.script.ack(&reply);
        self.send(ack).await;
        reply
    }

    /// Subscribes, and accepts responses up to the first of that type.
    pub async fn fetch(&mut self, resource_type: &ResourceType, names: &[impl AsRef<str>]) -> Reply {
        self.subscribe(resource_type, names).await;
        loop {
            let reply = self.accept().await;
            if reply.resource_type == *resource_type {
                return reply;
            }
        }
    }

    /// Accepts responses until what is held of a type passes the check.
    pub async fn accept_until(&mut self, resource_type: &ResourceType, check: impl Fn(&[Resource]) -> bool) {
        while !check(&self.script.held(resource_type)) {
            self.accept().await;
        }
    }
}
