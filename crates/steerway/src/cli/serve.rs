use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use parking_lot::RwLock;
use prometheus_client::registry::Registry;
use steerway_net::{ClientTls, Dialer};
use steerway_server::internal::{self, Handshake, ServerPort};
use steerway_server::{Client, Server, Store};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::listen::{is_loopback, resolve};
use super::sources::SourceArgs;
use super::tls::{self, TlsArgs};
use super::{LogArgs, Usage};
use crate::admin;
use crate::config_state::ConfigState;
use crate::control::{ControlLoop, Inbox, Observer};
use crate::dns::Dns;
use crate::insight::{Gauges, Insight};
use crate::metrics::{Metrics, SourceGauges};
use crate::replica::{GrpcOnly, Poller, Replica};
use crate::tls::{Acceptor, Expiry};
use steerway_model::Address;
use steerway_model::source::{SourceRegistry, Sources};
use steerway_runtime::admin_port;
use steerway_runtime::machine::Machine;
use steerway_runtime::servers::{Entry, Lookup, ServerList};
use steerway_runtime::users::{self, KeyRecipients};
use steerway_translate::resolve::Resolver;
use steerway_translate::{NodeClass, is_named_after_service};
use steerway_util::token;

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
    /// A file with the bearer token that opens the page and /v1/ to callers off loopback [default: they get 401]
    #[arg(long, env = "STEERWAY_ADMIN_TOKEN_FILE", value_name = "FILE")]
    admin_token_file: Option<PathBuf>,
    /// The replicas' xDS addresses, or a DNS name for all; may include this one
    #[arg(long, env = "STEERWAY_PEERS", value_name = "ADDR", value_delimiter = ',')]
    peers: Vec<Entry>,
    /// Refuse xDS streams past this many [default: no limit]
    #[arg(long, env = "STEERWAY_MAX_STREAMS", value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_streams: Option<u64>,
    /// Allow a --listen off loopback without --tls-client-ca; anyone who connects can then take any proxy's private keys
    #[arg(long, env = "STEERWAY_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
    /// Other local users who may receive private keys over plain text, besides our own and root
    #[arg(long, env = "STEERWAY_ALLOW_USER", value_name = "USER", value_delimiter = ',', value_parser = users::id_of)]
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
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    tls: TlsArgs,
    /// Require client certificates from this CA, and check each proxy's `identities` against them
    #[arg(long, env = "STEERWAY_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    args.log.start();
    super::block_on(serve(args, &Machine::Real)).map(|()| ExitCode::SUCCESS)
}

impl Args {
    /// Replicas are set up alike, so peers speak TLS if this one does.
    fn peer_security(&self) -> Result<Option<ClientTls>> {
        match self.tls.tls_ca.as_ref().or(self.tls_client_ca.as_ref()) {
            _ if self.peers.is_empty() => Ok(None),
            Some(ca) => self.tls.trusting(ca.clone()).map(Some),
            None if self.tls.identity().is_none() => self.tls.security(),
            None => Err(Usage(
                "--peers with --tls-cert needs --tls-ca, by which the replicas verify each other".into(),
            )
            .into()),
        }
    }
}

fn may_have_keys(client: &Client, listener: SocketAddr, recipients: &KeyRecipients) -> bool {
    let user = || users::of_connection(client.address().ok_or(std::io::ErrorKind::NotConnected)?, listener);
    recipients.check(user).inspect_err(|cause| users::log_withholding(client.node_id(), cause)).is_ok()
}

/// A service that is loaded on demand has no answer until it has been loaded.
fn store_for(sources: &Sources) -> Store {
    if sources.iter().all(|source| source.on_demand().is_none()) {
        return Store::new();
    }
    let sources = sources.clone();
    internal::store_with_on_demand(Box::new(move |layer, resource_type, name| {
        is_named_after_service(layer, resource_type) && sources.on_demand_owner(name).is_some()
    }))
}

pub(super) async fn serve(args: Args, machine: &Machine) -> Result<()> {
    let xds_address = resolve(&args.listen, "--listen").await?;
    if !is_loopback(xds_address) && args.tls_client_ca.is_none() && !args.insecure {
        return Err(Usage(format!(
            "--listen {} is off loopback, where anyone who connects could take any proxy's private keys. Add --tls-cert, \
             --tls-key and --tls-client-ca; or --insecure if only trusted clients reach this network",
            args.listen
        ))
        .into());
    }
    let enabled = args.sources.enabled()?;
    let peer_security = args.peer_security()?;
    let own_files = args
        .tls
        .identity()
        .map(|identity| tls::load(args.tls_client_ca.clone(), Some(identity)))
        .transpose()?;
    args.admin_token_file.as_deref().map(token::read_admin_token).transpose()?;
    let told_to_stop = machine.told_to_stop()?;
    let xds = machine.listen(xds_address, "--listen")?;
    let admin = machine.listen(resolve(&args.admin, "--admin").await?, "--admin")?;
    let grpc = match &args.grpc_listen {
        Some(address) => Some(machine.listen(resolve(address, "--grpc-listen").await?, "--grpc-listen")?),
        None => None,
    };
    let grpc_address = grpc.as_ref().map(|grpc| grpc.local_addr()).transpose()?.map(tracing::field::display);
    tracing::info!(xds = %xds.local_addr()?, admin = %admin.local_addr()?, grpc = grpc_address, "listening");

    let mut registry = Registry::with_prefix("steerway");
    let metrics = Arc::new(Metrics::new(&mut registry));
    let sources = args.sources.into_sources(machine, &mut registry)?;
    let store = store_for(&sources);
    let ca = peer_security.as_ref().map(|security| security.trust.clone());
    registry.register_collector(Box::new(Expiry {
        cert: own_files.clone(),
        ca,
        client_ca: own_files.clone(),
    }));
    let source_registry = SourceRegistry::default();
    registry.register_collector(Box::new(SourceGauges(source_registry.clone())));
    let stop = CancellationToken::new();
    let shutdown_tasks = TaskTracker::new();
    let inbox = Inbox::start(sources.clone(), &source_registry, &stop, &shutdown_tasks).await?;
    let replica = Arc::new(Replica::new(
        store.clone(),
        metrics.clone(),
        source_registry.clone(),
        args.max_streams,
        args.tls_client_ca.is_some(),
    ));
    registry.register_collector(Box::new(Gauges(replica.clone())));
    let resolver = Resolver::new(enabled);
    let config = Arc::new(RwLock::new(ConfigState { resolver, translation_errors: Default::default() }));
    let dns = Dns::new(args.dns_server.clone());
    let insight = Arc::new(Insight {
        replica: replica.clone(),
        store: store.clone(),
        config: config.clone(),
        sources: sources.clone(),
        dns: dns.known.clone(),
        registry: source_registry.clone(),
        metrics: metrics.clone(),
        address: xds.local_addr()?,
        certificate: own_files.clone(),
        turn: Arc::new(Semaphore::new(1)),
    });
    let asked = replica.clone();
    let probes = admin_port::router(move || std::future::ready(asked.readiness()), registry, || ());
    let names = args.admin_host.into_iter().chain([args.admin.host.to_string()]).collect();
    let routes = admin::with_api(probes, &insight, names, args.admin_token_file);
    let _admin = AbortOnDropHandle::new(tokio::spawn(admin_port::serve(admin, routes)));

    let poller = (!args.peers.is_empty()).then(|| {
        let list = ServerList::new("a peer", args.peers, Lookup::new(args.dns_server));
        Poller::new(list, Dialer::for_servers(peer_security).on(machine.network()))
    });
    let balanced = replica.clone();
    let _balance = AbortOnDropHandle::new(tokio::spawn(async move { balanced.keep_balanced(poller).await }));

    let observer = Observer {
        replica: replica.clone(),
        metrics: metrics.clone(),
        config: config.clone(),
        sources: sources.clone(),
        logged_names: Default::default(),
    };
    let control = ControlLoop {
        replica: replica.clone(),
        dns,
        metrics,
        config,
        sources,
        inbox,
        registry: source_registry,
    };
    let admitting = replica.clone();
    let recipients = machine.key_recipients(args.allow_user, args.insecure || args.tls_client_ca.is_some());
    let bound = xds.local_addr()?;
    let server = Server::builder(store)
        .authorize(move |hello| std::future::ready(admitting.admit(&hello)))
        .view(move |hello| {
            NodeClass::of(hello.client(), || may_have_keys(hello.client(), bound, &recipients)).view()
        })
        .warming_wait(args.warming_wait)
        .linger(args.linger)
        .on_event(move |client, event| observer.handle(client, event))
        .build();
    let handshake = own_files.map(|files| Arc::new(Acceptor::new(files)) as Arc<dyn Handshake>);
    let port = |listener, handshake, grpc_only: Option<GrpcOnly>| {
        let (replica, insight) = (replica.clone(), insight.clone());
        let extend = move |router| match grpc_only {
            Some(mark) => replica.extend(router).layer(axum::Extension(mark)),
            None => insight.extend(replica.extend(router)),
        };
        ServerPort { listener, handshake, extend: Box::new(extend) }
    };
    let ports = [port(xds, handshake, None)]
        .into_iter()
        .chain(grpc.map(|grpc| port(grpc, None, Some(GrpcOnly))))
        .collect();
    let stopped = stop.clone().cancelled_owned();
    let serving =
        AbortOnDropHandle::new(tokio::spawn(async move { internal::serve(&server, ports, stopped).await }));
    let until_told = async {
        told_to_stop.await;
        tracing::info!("shutting down: sending clients away");
        replica.begin_draining();
        stop.cancel();
        shutdown_tasks.close();
        shutdown_tasks.wait().await;
    };
    // Translation runs here, on the main thread, where a large one delays no stream.
    tokio::select! {
        failure = control.run() => failure,
        ((), served) = async { tokio::join!(until_told, serving) } => served.context("the xDS server failed"),
    }
}
