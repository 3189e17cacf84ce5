//! What the parts of `serve` share, and how each is made from it.

use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::RwLock;
use prometheus_client::registry::Registry;
use steerway_model::source::{EnabledSources, SourceRegistry, Sources};
use steerway_runtime::users::{self, KeyRecipients};
use steerway_server::{Client, Server, Store, internal};
use steerway_translate::resolve::Resolver;
use steerway_translate::{MeshSettings, NodeClass, is_for_grpc_servers, is_named_after_service};

use super::{Args, ReplicaTls};
use crate::config_state::ConfigState;
use crate::control::{ControlLoop, Inbox, Observer, ServerRequests};
use crate::dns::DnsWatcher;
use crate::load::{LoadCounters, LoadTable};
use crate::mesh::{self, Members, Mesh};
use crate::metrics::{Metrics, SourceGauges};
use crate::replica::Replica;
use crate::rollout::{RolloutControl, RolloutGauges, SharedRollouts};
use crate::status::{ClientGauges, StatusContext};
use crate::tls::ExpiryCollector;

/// The state that the control loop, the xDS server and the admin API share.
pub(super) struct SharedState {
    pub(super) sources: Sources,
    pub(super) source_registry: SourceRegistry,
    pub(super) config: Arc<RwLock<ConfigState>>,
    store: Store,
    pub(super) replica: Arc<Replica>,
    metrics: Arc<Metrics>,
    pub(super) load: Arc<LoadTable>,
    server_requests: Arc<ServerRequests>,
    pub(super) members: Arc<Members>,
    pub(super) mesh: Option<Arc<Mesh>>,
    pub(super) rollouts: Arc<SharedRollouts>,
}

impl SharedState {
    /// Also registers all metrics.
    pub(super) fn new(
        args: &Args,
        enabled: EnabledSources,
        sources: Sources,
        rollouts: Arc<SharedRollouts>,
        tls: &ReplicaTls,
        registry: &mut Registry,
    ) -> Self {
        let metrics = Arc::new(Metrics::new(registry));
        let store = store_for(&sources);
        registry.register_collector(Box::new(ExpiryCollector {
            cert: tls.server.clone(),
            ca: tls.peers.as_ref().and_then(|peers| peers.trust.files().cloned()),
            client_ca: tls.server.clone(),
        }));
        let source_registry = SourceRegistry::default();
        registry.register_collector(Box::new(SourceGauges(source_registry.clone())));
        let replica = Arc::new(Replica::new(
            store.clone(),
            metrics.clone(),
            source_registry.clone(),
            args.max_streams,
            args.tls_client_ca.is_some(),
        ));
        registry.register_collector(Box::new(ClientGauges(replica.clone())));
        let resolver = Resolver::new(enabled);
        let config = Arc::new(RwLock::new(ConfigState { resolver, translation_errors: Default::default() }));
        let load = Arc::<LoadTable>::default();
        registry.register_collector(Box::new(LoadCounters(load.clone())));
        registry.register_collector(Box::new(RolloutGauges(rollouts.clone())));
        Self {
            sources,
            source_registry,
            config,
            store,
            replica,
            metrics,
            load,
            server_requests: Arc::default(),
            members: Arc::default(),
            mesh: None,
            rollouts,
        }
    }

    pub(super) fn status(
        &self,
        dns: &DnsWatcher,
        xds_address: SocketAddr,
        tls: &ReplicaTls,
        recipients: Arc<KeyRecipients>,
    ) -> Arc<StatusContext> {
        Arc::new(StatusContext {
            replica: self.replica.clone(),
            store: self.store.clone(),
            config: self.config.clone(),
            sources: self.sources.clone(),
            dns: dns.cache.clone(),
            registry: self.source_registry.clone(),
            metrics: self.metrics.clone(),
            load: self.load.clone(),
            address: xds_address,
            certificate: tls.server.clone(),
            mesh: self.mesh.as_ref().map(|mesh| mesh.settings.clone()).unwrap_or_default(),
            authority: self.mesh.as_ref().and_then(|mesh| mesh.authority.clone()),
            rollouts: self.rollouts.clone(),
            key_recipients: recipients,
            limiter: Default::default(),
        })
    }

    pub(super) fn xds_server(
        &self,
        args: &Args,
        xds_address: SocketAddr,
        recipients: Arc<KeyRecipients>,
    ) -> Server {
        let observer = Observer {
            replica: self.replica.clone(),
            metrics: self.metrics.clone(),
            config: self.config.clone(),
            sources: self.sources.clone(),
            server_requests: self.server_requests.clone(),
            members: self.members.clone(),
            rollouts: self.rollouts.clone(),
            logged_names: Default::default(),
        };
        let (replica, members, mesh) = (self.replica.clone(), self.members.clone(), self.mesh.clone());
        let rollouts = self.rollouts.clone();
        internal::with_host_tables(Server::builder(self.store.clone()))
            .authorize(move |hello| mesh::admit(mesh.clone(), replica.clone(), hello))
            .view(move |hello| {
                let may_have_keys = || may_have_keys(hello.client(), xds_address, &recipients);
                mesh::workload_view(&members, hello)
                    .unwrap_or_else(|| rollouts.envoys.admit(hello, NodeClass::of(hello, may_have_keys)))
            })
            .warming_wait(args.warming_wait)
            .linger(args.linger)
            .on_event(move |client, event| observer.handle(client, event))
            .build()
    }

    pub(super) fn into_control_loop(
        self,
        dns: DnsWatcher,
        inbox: Inbox,
        rollouts: RolloutControl,
        mesh: MeshSettings,
    ) -> ControlLoop {
        let Self { sources, source_registry, config, replica, metrics, server_requests, members, .. } = self;
        ControlLoop {
            replica,
            dns,
            metrics,
            config,
            sources,
            inbox,
            registry: source_registry,
            server_requests,
            members,
            mesh,
            rollouts,
        }
    }
}

/// What is loaded or made on demand has no answer until then.
fn store_for(sources: &Sources) -> Store {
    let sources = sources.clone();
    internal::store_with_on_demand(Box::new(move |layer, resource_type, name| {
        is_for_grpc_servers(layer, resource_type, name)
            || is_named_after_service(layer, resource_type) && sources.on_demand_owner(name).is_some()
    }))
}

fn may_have_keys(client: &Client, listener: SocketAddr, recipients: &KeyRecipients) -> bool {
    let user = || users::connection_uid(client.address().ok_or(std::io::ErrorKind::NotConnected)?, listener);
    recipients.check(user).inspect_err(|cause| users::log_withholding(client.node_id(), cause)).is_ok()
}
