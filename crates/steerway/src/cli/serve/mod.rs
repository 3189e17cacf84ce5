mod rollouts;
mod shared_state;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use prometheus_client::registry::Registry;
use steerway_kubernetes::mesh::TokenReviewer;
use steerway_model::Address;
use steerway_net::{CertificateFiles, ClientTls, Dialer, Listen};
use steerway_runtime::admin_port;
use steerway_runtime::platform::Platform;
use steerway_runtime::servers::{ServerEntry, ServerList, ServerResolver};
use steerway_runtime::users;
use steerway_server::internal;
use steerway_util::token;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use self::rollouts::start_rollouts;
use self::shared_state::SharedState;
use super::listen::{is_loopback, resolve};
use super::logging::LogArgs;
use super::mesh::MeshServerArgs;
use super::ports::{grpc_port, mesh_port, xds_port};
use super::sources::SourceArgs;
use super::tls::{self, TlsArgs};
use super::usage::UsageError;
use crate::admin;
use crate::control::Inbox;
use crate::dns::DnsWatcher;
use crate::load::LoadService;
use crate::mesh::{Authenticator, Mesh};
use crate::replica::{PeerPoller, Replica, follow_zones, run_rebalancer};
use crate::rollout::SharedRollouts;
use crate::status::StatusContext;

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
    pub(super) sources: SourceArgs,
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
        let reviewer = if args.sources.has_kubernetes() {
            Some(TokenReviewer::new(&args.sources.kubernetes.api).await?)
        } else {
            None
        };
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
    let dns = DnsWatcher::new(args.dns_server.clone(), platform);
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
