//! An xDS-enabled server (gRFCs A36, A29 and A41).

mod authorizer;
mod call;
mod caller;
mod config;
mod connection;
mod handshake;
mod shared;
mod status;
mod worker;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use steerway_client::Client;
use tokio::net::TcpSocket;
use tokio::task::JoinSet;
use tonic::body::Body;
use tower::BoxError;

pub use self::caller::Caller;
use self::shared::{SharedServer, StopOnDrop};
pub use self::status::{ServerMonitor, ServerStatus};
use self::worker::ServerWorker;
use crate::setup::{Error, client_and_runtime};

/// gRFC A36.
const DEFAULT_DRAIN_GRACE_TIME: Duration = Duration::from_secs(600);
const ACCEPT_BACKOFF: Duration = Duration::from_millis(250);
const BACKLOG: u32 = 1024;

/// A server on this address, with the bootstrap of [`Bootstrap::from_env`](crate::Bootstrap::from_env).
///
/// ```no_run
/// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
/// // Any generated server, or tonic's `Routes` for several.
/// let (_, service) = tonic_health::server::health_reporter();
/// steerway_tonic::server("0.0.0.0:50051".parse()?)?.serve(service, std::future::pending()).await?;
/// # Ok(()) }
/// ```
pub fn server(address: SocketAddr) -> Result<Server, Error> {
    Server::builder(address).build()
}

/// A gRPC server that takes its listener, TLS and RBAC rules from xDS.
///
/// Its port refuses connections until it has a valid configuration. Handlers find the [`Caller`] in each request's
/// extensions.
pub struct Server {
    socket: TcpSocket,
    address: SocketAddr,
    client: Arc<Client>,
    shared: Arc<SharedServer>,
    worker: JoinSet<()>,
    stop: StopOnDrop,
}

/// Sets up a [`Server`].
#[derive(Debug)]
#[must_use]
pub struct ServerBuilder {
    address: SocketAddr,
    client: Option<Client>,
    drain_grace_time: Duration,
}

impl ServerBuilder {
    /// Takes configuration from this client, which channels and other servers may share.
    pub fn client(self, client: Client) -> Self {
        Self { client: Some(client), ..self }
    }

    /// How long calls may go on after their connection was told to close, at shutdown or because its TLS settings
    /// have changed. The default is 10 minutes.
    pub fn drain_grace_time(self, drain_grace_time: Duration) -> Self {
        Self { drain_grace_time, ..self }
    }

    /// The server, which takes its address and asks for its listener.
    pub fn build(self) -> Result<Server, Error> {
        let (client, runtime) = client_and_runtime(self.client)?;
        let template = steerway_client::internal::server_listener_template(client.bootstrap())
            .ok_or(Error::NoListenerTemplate)?;
        let (socket, address) =
            bind(self.address).map_err(|error| Error::Listen(self.address, error.into()))?;
        let listener = template.replace("%s", &address.to_string());
        let shared = Arc::new(SharedServer::new(address, self.drain_grace_time));
        let mut worker = JoinSet::new();
        worker.spawn_on(ServerWorker::new(&client, listener.into(), address, shared.clone()).run(), &runtime);
        Ok(Server { socket, address, client, stop: StopOnDrop(shared.clone()), shared, worker })
    }
}

fn bind(address: SocketAddr) -> std::io::Result<(TcpSocket, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let bound = socket.local_addr()?;
    Ok((socket, bound))
}

impl Server {
    /// Starts with the defaults of [`server`].
    pub fn builder(address: SocketAddr) -> ServerBuilder {
        ServerBuilder { address, client: None, drain_grace_time: DEFAULT_DRAIN_GRACE_TIME }
    }

    /// The address, with the port that the system chose if 0 was given.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// The xDS client, for instance for its [`csds`](Client::csds).
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Tells whether the server is serving, and if not, why.
    pub fn monitor(&self) -> ServerMonitor {
        ServerMonitor::new(self.shared.status.subscribe())
    }

    /// Serves until `shutdown` completes, and then lets the calls in flight finish.
    pub async fn serve<S, B>(self, service: S, shutdown: impl Future<Output = ()>) -> Result<(), Error>
    where
        S: tower::Service<http::Request<Body>, Response = http::Response<B>> + Clone + Send + 'static,
        S::Future: Send,
        S::Error: Into<BoxError> + Send,
        B: http_body::Body<Data = Bytes> + Send + 'static,
        B::Error: Into<BoxError>,
    {
        let Self { socket, address, shared, stop, worker: _worker, client: _client } = self;
        let mut connections = JoinSet::new();
        let accept = async {
            shared.until_configured().await;
            let listener = socket.listen(BACKLOG).map_err(|error| Error::Listen(address, error.into()))?;
            shared.start();
            // Moved here, so that the future is `Send` though the service is not `Sync`.
            let service = service;
            loop {
                match listener.accept().await {
                    Ok((socket, peer)) => {
                        let service = service.clone();
                        let handler = move |request| call::handle(service.clone(), request);
                        connections.spawn(connection::serve(socket, peer, shared.clone(), handler));
                    }
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection; is the limit of open files too low?");
                        tokio::time::sleep(ACCEPT_BACKOFF).await;
                    }
                }
                while connections.try_join_next().is_some() {}
            }
        };
        let outcome = tokio::select! {
            failed = accept => failed,
            () = shutdown => Ok(()),
        };
        drop(stop);
        while connections.join_next().await.is_some() {}
        outcome
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.address).finish()
    }
}
