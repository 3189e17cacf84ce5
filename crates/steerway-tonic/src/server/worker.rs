//! The task of a server: it turns its listener and routes into what connections and calls read.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use steerway_client::Client;
use steerway_client::internal::ResourceName;

use super::config::{ChainRoutes, ServerConfig};
use super::shared::SharedServer;
use crate::resources::{DownstreamTls, RouteConfigUpdate, RouteSource, ServerListenerUpdate};
use crate::watches::{Unresolved, Watches};

/// How often certificates are looked for while some are missing.
const CERTIFICATE_RETRY: Duration = Duration::from_secs(1);

pub(super) struct ServerWorker {
    name: ResourceName,
    address: SocketAddr,
    node_id: String,
    shared: Arc<SharedServer>,
    listeners: Watches<ServerListenerUpdate>,
    routes: Watches<RouteConfigUpdate>,
    lacks_certificates: bool,
    logged_problems: Vec<String>,
}

impl ServerWorker {
    pub(super) fn new(
        client: &Client,
        name: ResourceName,
        address: SocketAddr,
        shared: Arc<SharedServer>,
    ) -> Self {
        Self {
            name,
            address,
            node_id: client.bootstrap().node_id().into(),
            shared,
            listeners: Watches::new(client),
            routes: Watches::new(client),
            lacks_certificates: false,
            logged_problems: Vec::new(),
        }
    }

    pub(super) async fn run(mut self) {
        loop {
            self.step().await;
            tokio::select! {
                () = self.listeners.changed() => {}
                () = self.routes.changed() => {}
                () = tokio::time::sleep(CERTIFICATE_RETRY), if self.lacks_certificates => {}
            }
        }
    }

    async fn step(&mut self) {
        self.lacks_certificates = false;
        let mut problems = BTreeSet::<Arc<str>>::new();
        let mut outcome = match self.listeners.get(&self.name) {
            Ok(listener) => self.resolve(listener).await,
            Err(unresolved) => Err(unresolved),
        };
        // While a new listener waits for its routes, the old one serves and follows its own.
        if let (Err(Unresolved::Loading { why, .. }), Some(current)) =
            (&outcome, self.shared.config.load_full())
        {
            problems.insert(format!("a new listener is not in use yet: {why}").into());
            outcome = self.resolve(current.listener.clone()).await;
        }
        self.listeners.sweep(&mut problems);
        self.routes.sweep(&mut problems);

        let is_starting = matches!(outcome, Err(Unresolved::Loading { is_outage: false, .. }));
        let (config, cause) = match outcome {
            Ok(config) => (Some(config), None),
            Err(Unresolved::Loading { why, .. } | Unresolved::Failed(why)) => (None, Some(why)),
        };
        for chain in config.iter().flat_map(|config| &config.routes) {
            match chain {
                Ok(routes) => problems.extend(routes.problems().map(Arc::from)),
                Err(cause) => drop(problems.insert(cause.clone())),
            }
        }
        let problems: Vec<_> = cause.iter().chain(&problems).map(ToString::to_string).collect();
        if !is_starting {
            self.log(config.is_some(), &problems);
        }
        self.shared.publish(config, problems);
    }

    fn log(&mut self, is_configured: bool, problems: &[String]) {
        if self.logged_problems == problems {
            return;
        }
        self.logged_problems = problems.to_vec();
        let Self { address, node_id: node, .. } = self;
        let cause = problems.join("; ");
        if !is_configured {
            tracing::warn!(%address, node, cause, "the gRPC server is not serving");
        } else if problems.is_empty() {
            tracing::info!(%address, node, "the gRPC server's configuration has no more problems");
        } else {
            tracing::warn!(%address, node, cause, "the gRPC server's configuration has problems");
        }
    }

    async fn resolve(&mut self, listener: Arc<ServerListenerUpdate>) -> Result<ServerConfig, Unresolved> {
        if listener.address != self.address {
            let Self { name, address, .. } = self;
            let why =
                format!("the Listener {name:?} is for {}, and this server is on {address}", listener.address);
            return Err(Unresolved::Failed(why.into()));
        }
        let mut tables = Vec::new();
        for chain in &listener.chains {
            tables.push(match &chain.routes {
                RouteSource::Inline(routes) => Ok(routes.clone()),
                RouteSource::Named(name) => self.routes.get(name),
            });
        }
        let mut routes = Vec::new();
        for (chain, table) in listener.chains.iter().zip(tables) {
            let certificates = load_certificates(chain.tls.as_deref()).await;
            self.lacks_certificates |= certificates.is_err();
            routes.push(match (table, certificates) {
                (Err(loading @ Unresolved::Loading { .. }), _) => return Err(loading),
                (Err(Unresolved::Failed(why)), _) => Err(why),
                (_, Err(why)) => Err(why.into()),
                // That is how a control plane can say that it has no such routes.
                (Ok(table), Ok(())) if table.hosts.is_empty() => {
                    Err(format!("the RouteConfiguration {:?} has no virtual hosts", table.name).into())
                }
                (Ok(table), Ok(())) => Ok(ChainRoutes::new(chain, table)),
            });
        }
        match &routes[..] {
            [Err(why), ..] if routes.iter().all(Result::is_err) => Err(Unresolved::Failed(why.clone())),
            _ => Ok(ServerConfig { listener, routes }),
        }
    }
}

/// Once they have been loaded, a source keeps its last good certificates.
async fn load_certificates(tls: Option<&DownstreamTls>) -> Result<(), String> {
    let Some(tls) = tls else { return Ok(()) };
    tls.identity.identity().await?;
    match &tls.clients {
        Some((trust, _)) => trust.roots().await.map(drop),
        None => Ok(()),
    }
}
