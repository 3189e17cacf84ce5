use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use futures_util::FutureExt;
use parking_lot::RwLock;
use prometheus_client::registry::Registry;
use steerway_kubernetes::mesh::TokenReviewer;
use steerway_model::Address;
use steerway_model::source::{EnabledSources, SourceRegistry, Sources};
use steerway_net::{CertificateFiles, ClientTls, Dialer, Listen};
use steerway_runtime::admin_port;
use steerway_runtime::platform::Platform;
use steerway_runtime::servers::{ServerEntry, ServerList, ServerResolver};
use steerway_runtime::users::{self, KeyRecipients};
use steerway_server::internal;
use steerway_server::{Client, Server, Store};
use steerway_translate::resolve::Resolver;
use steerway_translate::{MeshSettings, NodeClass, is_for_grpc_servers, is_named_after_service};
use steerway_util::token;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::listen::{is_loopback, resolve};
use super::logging::LogArgs;
use super::mesh::MeshServerArgs;
use super::ports::{grpc_port, mesh_port, xds_port};
use super::sources::SourceArgs;
use super::tls::{self, TlsArgs};
use super::usage::UsageError;
use crate::admin;
use crate::config_state::ConfigState;
use crate::control::{ControlLoop, Inbox, Observer, ServerRequests};
use crate::dns::DnsWatcher;
use crate::load::{LoadCounters, LoadService, LoadTable};
use crate::mesh::{self, Authenticator, Members, Mesh};
use crate::metrics::{Metrics, SourceGauges};
use crate::replica::{PeerPoller, Replica, follow_zones, run_rebalancer};
use crate::rollout::{
    Commands, RolloutControl, RolloutGauges, SharedRollouts, StateStore, keep_saving, poll_peers,
    write_events,
};
use crate::status::{ClientGauges, StatusContext};
use crate::tls::ExpiryCollector;

const MAX_WAITING_EVENTS: usize = 1000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  steerway serve examples/quickstart
  steerway serve --kubernetes settings/
  steerway serve config/ --listen 0.0.0.0:18000 --peers xds.internal:18000 \\
      --tls-cert server.crt --tls-key server.key --tls-client-ca ca.crt")]
pub(super) struct Args {
    /// Where to serve xDS
    #[arg(long, env = "STEERWAY_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:18000")]
    listen: Address,
    /// Where to also serve gRPC clients that have no certificate: in plain text, and never a proxy's view or a key
    #[arg(long, env = "STEERWAY_GRPC_LISTEN", value_name = "ADDR")]
    grpc_listen: Option<Address>,
    /// Where to serve the page, /v1/, /ready, /live and /metrics
    #[arg(long, env = "STEERWAY_ADMIN", value_name = "ADDR", default_value = "127.0.0.1:18001")]
    admin: Address,
    /// A DNS name by which callers on loopback reach the admin port; `localhost` and IP addresses always do
    #[arg(long, env = "STEERWAY_ADMIN_HOST", value_name = "NAME", value_delimiter = ',')]
    admin_host: Vec<String>,
    /// A file with the bearer token that opens the page and /v1/ to non-loopback clients [default: they get 401]
    #[arg(long, env = "STEERWAY_ADMIN_TOKEN_FILE", value_name = "FILE")]
    admin_token_file: Option<PathBuf>,
    /// The replicas' xDS addresses, or a DNS name for all; may include this one
    #[arg(long, env = "STEERWAY_PEERS", value_name = "ADDR", value_delimiter = ',')]
    peers: Vec<ServerEntry>,
    /// Refuse xDS streams beyond this many [default: no limit]
    #[arg(long, env = "STEERWAY_MAX_STREAMS", value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_streams: Option<u64>,
    /// Allow a non-loopback --listen without --tls-client-ca; anyone who connects can then take any proxy's private keys
    #[arg(long, env = "STEERWAY_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
    /// Other local users who may receive private keys over plain text, besides our own and root
    #[arg(long, env = "STEERWAY_ALLOW_USER", value_name = "USER", value_delimiter = ',', value_parser = users::parse_uid)]
    allow_user: Vec<u32>,
    /// The DNS servers that resolve endpoints and peers [default: the system's]
    #[arg(long, env = "STEERWAY_DNS_SERVER", value_name = "IP:PORT", value_delimiter = ',')]
    dns_server: Vec<SocketAddr>,
    /// How long a route waits for an Envoy to accept a new cluster
    #[arg(long, env = "STEERWAY_WARMING_WAIT", value_name = "D", default_value = "5s", value_parser = humantime::parse_duration)]
    warming_wait: Duration,
    /// How long a removed cluster stays after a client's last route to it is gone
    #[arg(long, env = "STEERWAY_LINGER", value_name = "D", default_value = "3s", value_parser = humantime::parse_duration)]
    linger: Duration,
    /// Where to keep the state of rollouts [default: with --kubernetes a Secret, or else under ~/.local/state/steerway]
    #[arg(long, env = "STEERWAY_STATE_DIR", value_name = "DIR")]
    state_dir: Option<PathBuf>,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    mesh: MeshServerArgs,
    #[command(flatten)]
    tls: TlsArgs,
    /// Require client certificates from this CA, and check each proxy's `identities` against them
    #[arg(long, env = "STEERWAY_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    args.log.start();
    super::runtime::block_on(serve(args, &Platform::Real)).map(|()| ExitCode::SUCCESS)
}

pub(super) async fn serve(args: Args, platform: &Platform) -> Result<()> {
    // Mistakes in the flags and in their files are reported before any port is bound.
    let xds_address = args.checked_xds_address().await?;
    let enabled = args.sources.enabled()?;
    args.mesh.check(&args.sources.mesh, args.sources.has_kubernetes(), args.sources.has_consul())?;
    let authority = args.mesh.open_authority()?;
    let tls = args.load_tls()?;
    if let Some(path) = &args.admin_token_file {
        token::read_admin_token(path)?;
    }
    let shutdown_signal = platform.shutdown_signal()?;
    let listeners = BoundListeners::bind(&args, xds_address, platform).await?;
    let bound_address = listeners.xds.local_addr()?;

    let mut registry = Registry::with_prefix("steerway");
    let (sources, consul_authorizer) = args.sources.clone().into_sources(platform, &mut registry)?;
    let (rollouts, rollout_commands) = SharedRollouts::new();
    let mut shared = SharedState::new(&args, enabled, sources, rollouts, &tls, &mut registry);
    if args.sources.mesh.mesh {
        let reviewer = if args.sources.has_kubernetes() { Some(TokenReviewer::infer().await?) } else { None };
        shared.mesh = Some(Arc::new(Mesh {
            settings: args.sources.mesh.settings(),
            authenticator: Authenticator::new(reviewer, consul_authorizer),
            authority: authority.clone(),
            members: shared.members.clone(),
            config: shared.config.clone(),
        }));
    }
    let _authority = authority.map(|authority| AbortOnDropHandle::new(tokio::spawn(authority.follow())));
    let shutdown = CancellationToken::new();
    let shutdown_tasks = TaskTracker::new();
    let inbox = Inbox::start(
        shared.sources.clone(),
        &shared.source_registry,
        &shared.replica.client_zones,
        &shutdown,
        &shutdown_tasks,
    )
    .await?;
    let dns = DnsWatcher::new(args.dns_server.clone());
    let recipients =
        platform.key_recipients(args.allow_user.clone(), args.insecure || args.tls_client_ca.is_some());
    let recipients = Arc::new(recipients);
    let status = shared.status(&dns, bound_address, &tls, recipients.clone());
    let (rollouts, _rollout_tasks) =
        start_rollouts(&args, &shared, rollout_commands, (&shutdown, &shutdown_tasks)).await?;

    let replica = shared.replica.clone();
    let _admin = spawn_admin(&args, listeners.admin, platform, &status, registry)?;
    let _rebalancer = spawn_rebalancer(&args, replica.clone(), tls.peers, platform);
    let _zones = AbortOnDropHandle::new(tokio::spawn(follow_zones(replica.clone())));
    let load = LoadService {
        table: shared.load.clone(),
        config: shared.config.clone(),
        zones: replica.client_zones.clone(),
    };
    let server = shared.xds_server(&args, bound_address, recipients);
    let mesh = shared.mesh.clone();
    let control = shared.into_control_loop(dns, inbox, rollouts, args.sources.mesh.settings());
    let mut ports =
        vec![xds_port(listeners.xds, tls.server, replica.clone(), load.clone(), status, mesh.clone())];
    if let Some(((listener, files), mesh)) = listeners.mesh.zip(tls.mesh).zip(mesh) {
        ports.push(mesh_port(listener, files, replica.clone(), load.clone(), mesh));
    }
    if let Some(listener) = listeners.grpc {
        ports.push(grpc_port(listener, replica.clone(), load));
    }
    let cancelled = shutdown.clone().cancelled_owned();
    let serving =
        AbortOnDropHandle::new(tokio::spawn(async move { internal::serve(&server, ports, cancelled).await }));

    let drain_on_signal = async {
        shutdown_signal.await;
        tracing::info!("shutting down: draining clients");
        replica.begin_draining();
        shutdown.cancel();
        shutdown_tasks.close();
        shutdown_tasks.wait().await;
    };
    // Translation runs here, on the main thread, where a large one delays no stream.
    tokio::select! {
        failure = control.run() => failure,
        ((), served) = async { tokio::join!(drain_on_signal, serving) } => served.context("the xDS server failed"),
    }
}

struct ReplicaTls {
    /// The xDS port's certificate, and the CA of its clients.
    server: Option<Arc<CertificateFiles>>,
    /// The same certificate, for the port that asks for none of its clients.
    mesh: Option<Arc<CertificateFiles>>,
    /// For dialling the other replicas.
    peers: Option<ClientTls>,
}

impl Args {
    async fn checked_xds_address(&self) -> Result<SocketAddr> {
        let address = resolve(&self.listen, "--listen").await?;
        if !is_loopback(address) && self.tls_client_ca.is_none() && !self.insecure {
            return Err(UsageError(format!(
                "--listen {} is not a loopback address, so anyone who connects could take any proxy's private keys. Add --tls-cert, \
                 --tls-key and --tls-client-ca; or --insecure if only trusted clients reach this network",
                self.listen
            ))
            .into());
        }
        Ok(address)
    }

    fn load_tls(&self) -> Result<ReplicaTls> {
        let peers = self.peer_tls()?;
        let server = match self.tls.identity() {
            Some(identity) => Some(tls::load(self.tls_client_ca.clone(), Some(identity))?),
            None => None,
        };
        let mesh =
            self.mesh.mesh_listen.as_ref().map(|_| tls::load(None, self.tls.identity())).transpose()?;
        Ok(ReplicaTls { server, mesh, peers })
    }

    /// Replicas are set up alike, so peers speak TLS if this one does.
    fn peer_tls(&self) -> Result<Option<ClientTls>> {
        if self.peers.is_empty() {
            return Ok(None);
        }
        match self.tls.tls_ca.as_ref().or(self.tls_client_ca.as_ref()) {
            Some(ca) => self.tls.client_tls_with_ca(ca.clone()).map(Some),
            None if self.tls.identity().is_none() => self.tls.client_tls(),
            None => Err(UsageError(
                "--peers with --tls-cert needs --tls-ca, by which the replicas verify each other".into(),
            )
            .into()),
        }
    }
}

struct BoundListeners {
    xds: Box<dyn Listen>,
    admin: Box<dyn Listen>,
    grpc: Option<Box<dyn Listen>>,
    mesh: Option<Box<dyn Listen>>,
}

impl BoundListeners {
    async fn bind(args: &Args, xds_address: SocketAddr, platform: &Platform) -> Result<Self> {
        let xds = platform.listen(xds_address, "--listen")?;
        let admin = platform.listen(resolve(&args.admin, "--admin").await?, "--admin")?;
        let optional = async |address: &Option<Address>, flag: &str| {
            let Some(address) = address else { return anyhow::Ok((None, None)) };
            let listener = platform.listen(resolve(address, flag).await?, flag)?;
            Ok((Some(tracing::field::display(listener.local_addr()?)), Some(listener)))
        };
        let (grpc_address, grpc) = optional(&args.grpc_listen, "--grpc-listen").await?;
        let (mesh_address, mesh) = optional(&args.mesh.mesh_listen, "--mesh-listen").await?;
        tracing::info!(xds = %xds.local_addr()?, admin = %admin.local_addr()?, grpc = grpc_address, mesh = mesh_address, "listening");
        Ok(Self { xds, admin, grpc, mesh })
    }
}

/// The state that the control loop, the xDS server and the admin API share.
struct SharedState {
    sources: Sources,
    source_registry: SourceRegistry,
    config: Arc<RwLock<ConfigState>>,
    store: Store,
    replica: Arc<Replica>,
    metrics: Arc<Metrics>,
    load: Arc<LoadTable>,
    server_requests: Arc<ServerRequests>,
    members: Arc<Members>,
    mesh: Option<Arc<Mesh>>,
    rollouts: Arc<SharedRollouts>,
}

impl SharedState {
    /// Also registers all metrics.
    fn new(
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

    fn status(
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

    fn xds_server(&self, args: &Args, xds_address: SocketAddr, recipients: Arc<KeyRecipients>) -> Server {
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
        Server::builder(self.store.clone())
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

    fn into_control_loop(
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

fn spawn_admin(
    args: &Args,
    listener: Box<dyn Listen>,
    platform: &Platform,
    status: &Arc<StatusContext>,
    registry: Registry,
) -> Result<AbortOnDropHandle<()>> {
    let replica = status.replica.clone();
    let probes = admin_port::router(move || std::future::ready(replica.readiness()), registry, || ());
    let hosts = args.admin_host.iter().cloned().chain([args.admin.host.to_string()]).collect();
    let operators = admin::Operators {
        users: platform.key_recipients(Vec::new(), false),
        listener: listener.local_addr()?,
        token_file: args.admin_token_file.clone(),
    };
    let routes = admin::with_api(probes, status, hosts, operators);
    Ok(AbortOnDropHandle::new(tokio::spawn(admin_port::serve(listener, routes))))
}

/// Also returns the tasks that poll the peers and write Events.
async fn start_rollouts(
    args: &Args,
    shared: &SharedState,
    commands: Commands,
    (shutdown, shutdown_tasks): (&CancellationToken, &TaskTracker),
) -> Result<(RolloutControl, JoinSet<()>)> {
    let cluster = args.sources.cluster_rollouts().await?;
    let store = match (&args.state_dir, &cluster) {
        (Some(folder), _) => StateStore::Folder(Some(folder.clone())),
        (None, Some(cluster)) => StateStore::Cluster(cluster.clone()),
        (None, None) => {
            StateStore::default_folder(&format!("{} {:?}", args.listen, args.sources.absolute_paths()?))
        }
    };
    let (rollouts, replica) = (shared.rollouts.clone(), shared.replica.clone());
    shutdown_tasks.spawn(keep_saving(store.clone(), rollouts.clone(), replica.instance(), shutdown.clone()));
    let mut tasks = JoinSet::new();
    tasks.spawn(poll_peers(rollouts.clone(), replica.clone()).map(|never| match never {}));
    let events = cluster.map(|cluster| {
        let (events, written) = mpsc::channel(MAX_WAITING_EVENTS);
        tasks.spawn(write_events(cluster, written));
        events
    });
    let sources = (shared.config.clone(), shared.sources.clone());
    Ok((RolloutControl::new((rollouts, commands), store, replica, sources, events), tasks))
}

fn spawn_rebalancer(
    args: &Args,
    replica: Arc<Replica>,
    peer_tls: Option<ClientTls>,
    platform: &Platform,
) -> AbortOnDropHandle<Infallible> {
    let poller = (!args.peers.is_empty()).then(|| {
        let list =
            ServerList::new("a peer", args.peers.clone(), ServerResolver::new(args.dns_server.clone()));
        PeerPoller::new(list, Dialer::for_servers(peer_tls).on(platform.network()))
    });
    AbortOnDropHandle::new(tokio::spawn(run_rebalancer(replica, poller)))
}
