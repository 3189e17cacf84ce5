use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tonic::Status;
use tonic::service::Routes;

use crate::protocol::Policy;
use crate::quota::NamePool;
use crate::transport::{self, Link, Port};
use crate::{Client, Event, Hello, Store, View, limits};

/// The most that either wait of make before break can be set to.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

type Authorizer = dyn Fn(Hello) -> BoxFuture<'static, Result<(), Status>> + Send + Sync;
type Viewer = dyn Fn(&Hello) -> View + Send + Sync;

/// Serves a [`Store`] over xDS. Clones are the same server.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) store: Store,
    pub(crate) policy: Arc<Policy>,
    pub(crate) authorizer: Option<Box<Authorizer>>,
    pub(crate) viewer: Box<Viewer>,
    pub(crate) first_syncs: Semaphore,
    pub(crate) unknown_names: NamePool,
    pub(crate) last_stream_id: AtomicU64,
    /// `None` once the server is draining.
    pub(crate) streams: Mutex<Option<HashMap<u64, Arc<Link>>>>,
}

impl Server {
    /// Starts with defaults that admit everyone and give all the default [`View`].
    pub fn builder(store: Store) -> Builder {
        let view = View::default();
        Builder {
            store,
            policy: Policy::default(),
            authorizer: None,
            viewer: Box::new(move |_| view.clone()),
        }
    }

    /// Serves xDS, gRPC health and reflection in plain text until `shutdown` completes, and then
    /// [drains](Self::drain).
    ///
    /// Connections are pinged, so a dead client is freed within 30 s.
    pub async fn serve(&self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let port = Port { listener: Box::new(listener), handshake: None, extend: Box::new(|router| router) };
        transport::serve(&self.0, vec![port], shutdown).await;
    }

    /// The discovery services, to mount on a tonic server of your own with `add_routes`.
    ///
    /// That server then owns the connections: give it an `http2_keepalive_interval`, or a client
    /// that dies silently is never freed.
    pub fn routes(&self) -> Routes {
        transport::discovery_routes(&self.0)
    }

    /// Refuses new streams and ends the open ones with `UNAVAILABLE`, spread over at most 5 s so that
    /// their clients do not all reach the next replica at once.
    pub async fn drain(&self) {
        transport::drain(&self.0).await;
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").finish_non_exhaustive()
    }
}

/// Sets up a [`Server`].
#[must_use]
pub struct Builder {
    store: Store,
    policy: Policy,
    authorizer: Option<Box<Authorizer>>,
    viewer: Box<Viewer>,
}

impl Builder {
    /// Decides whether a stream is served. The client gets the error, or `UNAVAILABLE` if there is no
    /// decision within 10 s.
    pub fn authorize<F>(mut self, authorize: impl Fn(Hello) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        self.authorizer = Some(Box::new(move |hello| Box::pin(authorize(hello))));
        self
    }

    /// Chooses what a stream sees, once, after it is authorized.
    pub fn view(mut self, view: impl Fn(&Hello) -> View + Send + Sync + 'static) -> Self {
        self.viewer = Box::new(view);
        self
    }

    /// Hears of every [`Event`]. It runs on the stream's own task, so it must be quick.
    pub fn on_event(mut self, observer: impl Fn(&Client, Event<'_>) + Send + Sync + 'static) -> Self {
        self.policy.observer = Box::new(observer);
        self
    }

    /// How long a listener or route waits for an Envoy to accept the clusters that it newly needs.
    ///
    /// The default is 5 s, and the most an hour. Zero sends it at once, and requests may fail.
    pub fn warming_wait(mut self, wait: Duration) -> Self {
        self.policy.warming_wait = wait.min(LONGEST_WAIT);
        self
    }

    /// How long a removed cluster stays with a client after the client's last route to it is gone.
    ///
    /// The default is 3 s, and the most an hour. Zero removes it at once, and requests may fail.
    pub fn linger(mut self, linger: Duration) -> Self {
        self.policy.linger = linger.min(LONGEST_WAIT);
        self
    }

    /// The server, which does nothing until it is served or mounted.
    pub fn build(self) -> Server {
        Server(Arc::new(Shared {
            store: self.store,
            policy: Arc::new(self.policy),
            authorizer: self.authorizer,
            viewer: self.viewer,
            first_syncs: Semaphore::new(limits::FIRST_SYNCS),
            unknown_names: NamePool::default(),
            last_stream_id: AtomicU64::new(0),
            streams: Mutex::new(Some(HashMap::new())),
        }))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}
