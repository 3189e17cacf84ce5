use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tonic::Status;
use tonic::service::Routes;

use crate::protocol::SessionSettings;
use crate::quota::NamePool;
use crate::transport::{self, Authorizer, ServerPort, ServerState, ViewSelector};
use crate::{Client, Event, Hello, Store, View, limits};

/// The cap on the warming wait and on the linger.
const MAX_WAIT: Duration = Duration::from_secs(3600);

/// Serves a [`Store`] over xDS. Clones are the same server.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<ServerState>);

impl Server {
    /// Starts with defaults that admit everyone and give all the default [`View`].
    pub fn builder(store: Store) -> Builder {
        let view = View::default();
        Builder {
            store,
            settings: SessionSettings::default(),
            authorizer: None,
            select_view: Box::new(move |_| view.clone()),
        }
    }

    /// Serves xDS, gRPC health and reflection in plain text until `shutdown` completes, and then
    /// [drains](Self::drain).
    ///
    /// Connections are pinged, so a dead client is freed within 30 s.
    pub async fn serve(&self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let port =
            ServerPort { listener: Box::new(listener), handshake: None, extend: Box::new(|router| router) };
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
    settings: SessionSettings,
    authorizer: Option<Box<Authorizer>>,
    select_view: Box<ViewSelector>,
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
        self.select_view = Box::new(view);
        self
    }

    /// Observes every [`Event`]. The observer runs on the stream's own task, so it must be quick.
    pub fn on_event(mut self, observer: impl Fn(&Client, Event<'_>) + Send + Sync + 'static) -> Self {
        self.settings.observer = Box::new(observer);
        self
    }

    /// How long a listener or route waits for an Envoy to accept the clusters that it newly needs.
    ///
    /// The default is 5 s, and the most an hour. Zero sends it at once, and requests may fail.
    pub fn warming_wait(mut self, wait: Duration) -> Self {
        self.settings.warming_wait = wait.min(MAX_WAIT);
        self
    }

    /// How long a removed cluster stays with a client after the client's last route to it is gone.
    ///
    /// The default is 3 s, and the most an hour. Zero removes it at once, and requests may fail.
    pub fn linger(mut self, linger: Duration) -> Self {
        self.settings.linger = linger.min(MAX_WAIT);
        self
    }

    pub(crate) fn with_host_tables(mut self) -> Self {
        self.settings.has_host_tables = true;
        self
    }

    /// The server, which does nothing until it is served or mounted.
    pub fn build(self) -> Server {
        Server(Arc::new(ServerState {
            store: self.store,
            settings: Arc::new(self.settings),
            authorizer: self.authorizer,
            select_view: self.select_view,
            initial_syncs: Semaphore::new(limits::CONCURRENT_INITIAL_SYNCS),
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
