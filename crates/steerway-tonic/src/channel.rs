use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::uri::Authority;
use steerway_client::Client;
use tokio::task::JoinSet;

use crate::call::{self, ResponseBody, ResponseFuture};
use crate::published::PublishedState;
use crate::resources::RouteMetadata;
use crate::setup::{Error, client_and_runtime};
use crate::shared::{RoutingHook, SharedChannel};
use crate::status::ChannelStatus;
use crate::telemetry::ChannelMetrics;
use crate::worker::ChannelWorker;

/// A channel to `xds:///NAME`, with the bootstrap of [`Bootstrap::from_env`](crate::Bootstrap::from_env).
///
/// It returns at once, and calls wait for the configuration. All such channels of one tokio runtime
/// share one xDS stream.
pub fn channel(target: &str) -> Result<Channel, Error> {
    Channel::builder(target).build()
}

/// What a generated tonic client calls through. Clones are cheap, and share all connections.
///
/// When the last clone and the last call are gone, its connections close.
#[derive(Clone)]
pub struct Channel(Arc<SharedChannel>);

/// Sets up a [`Channel`].
#[must_use]
pub struct Builder {
    target: String,
    client: Option<Client>,
    wait_for_ready: bool,
    hook: Option<Arc<RoutingHook>>,
}

impl Builder {
    /// Takes configuration from this client, which other channels may share.
    pub fn client(self, client: Client) -> Self {
        Self { client: Some(client), ..self }
    }

    /// Makes a call that finds no configuration or no backend wait for one until its deadline, where
    /// the default fails it at once. A call with no deadline may then wait for ever.
    pub fn wait_for_ready(self, wait_for_ready: bool) -> Self {
        Self { wait_for_ready, ..self }
    }

    /// Runs `hook` once for each call, when the routes have arrived and before one is matched. Routes and hash
    /// policies see what it changes, and so does the backend. An error fails the call.
    ///
    /// It runs on the caller's task, so it must be quick.
    pub fn before_routing(
        self,
        hook: impl Fn(&mut http::request::Parts, &RouteMetadata) -> Result<(), tonic::Status>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { hook: Some(Arc::new(hook)), ..self }
    }

    /// The channel, which starts to connect.
    pub fn build(self) -> Result<Channel, Error> {
        let name = service_name(&self.target).ok_or_else(|| Error::Target(self.target.clone()))?;
        let (client, runtime) = client_and_runtime(self.client)?;
        let published = Arc::new(PublishedState::default());
        let authority = name
            .rsplit('/')
            .next()
            .and_then(|host| host.parse().ok())
            .unwrap_or(Authority::from_static("localhost"));
        let mut worker = JoinSet::new();
        worker.spawn_on(
            ChannelWorker::new(Client::clone(&client), name.clone(), authority.clone(), published.clone())
                .run(),
            &runtime,
        );
        Ok(Channel(Arc::new(SharedChannel {
            authority,
            metrics: ChannelMetrics::new(&name),
            wait_for_ready: self.wait_for_ready,
            hook: self.hook,
            id: fastrand::u64(..),
            name,
            client,
            published,
            _worker: worker,
        })))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("target", &self.target).finish_non_exhaustive()
    }
}

fn service_name(target: &str) -> Option<String> {
    let path = target.strip_prefix("xds:")?;
    let name = path
        .strip_prefix("///")
        .or_else(|| (!path.starts_with("//")).then(|| path.trim_start_matches('/')))?;
    let name = percent_encoding::percent_decode_str(name).decode_utf8().ok()?;
    (!matches!(&*name, "" | "*")).then(|| name.into())
}

impl Channel {
    /// Starts with the defaults of [`channel`].
    pub fn builder(target: impl Into<String>) -> Builder {
        Builder { target: target.into(), client: None, wait_for_ready: false, hook: None }
    }

    /// The xDS client, for instance for its [`csds`](Client::csds).
    pub fn client(&self) -> &Client {
        &self.0.client
    }

    /// The state of the configuration and of every backend in use, as of now.
    pub fn status(&self) -> ChannelStatus {
        ChannelStatus::of(&self.0.published)
    }
}

impl tower::Service<http::Request<tonic::body::Body>> for Channel {
    type Response = http::Response<ResponseBody>;
    type Error = tonic::Status;
    type Future = ResponseFuture;

    /// Always ready: each call waits by itself, so that its deadline holds.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<tonic::body::Body>) -> ResponseFuture {
        call::start(self.0.clone(), request)
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Channel").field(&self.0.name).finish()
    }
}
