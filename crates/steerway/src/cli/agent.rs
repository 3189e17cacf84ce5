use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{BoolishValueParser, NonEmptyStringValueParser};
use prometheus_client::registry::Registry;
use steerway_agent::{Agent, DiskCache, EnvoySettings, LocalListener};
use steerway_model::Address;
use steerway_net::Dialer;
use steerway_runtime::platform::Platform;
use steerway_runtime::servers::{ServerEntry, ServerList};
use steerway_runtime::{admin_port, users};
use steerway_util::address::Location;
use steerway_util::mesh::{SIDECAR_PRIORITY, SIDECAR_PROXY};
use tokio::task::JoinSet;

use super::listen::{is_loopback, resolve};
use super::logging::LogArgs;
use super::member::{AgentRole, MemberArgs};
use super::servers::ServerArgs;
use super::tls::TlsArgs;
use super::usage::UsageError;
use crate::tls::ExpiryCollector;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true), group = clap::ArgGroup::new("runs_envoy").multiple(true))]
pub(super) struct Args {
    #[command(flatten)]
    servers: ServerArgs,
    /// Where to serve ADS: host:port or unix:PATH
    #[arg(long, env = "STEERWAY_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:18010")]
    listen: Location,
    /// Where to serve /ready, /live, /metrics and /envoy/metrics
    #[arg(long, env = "STEERWAY_ADMIN", value_name = "ADDR", default_value = "127.0.0.1:18011")]
    admin: Address,
    /// Allow a non-loopback --listen, where anyone who connects acts with the agent's identity, and tokens in plain text
    #[arg(long, env = "STEERWAY_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
    /// Other local users who may receive private keys over plain text, besides our own and root
    #[arg(long, env = "STEERWAY_ALLOW_USER", value_name = "USER", value_delimiter = ',', value_parser = users::parse_uid)]
    allow_user: Vec<u32>,
    /// The zone of Envoy, and of other local clients that name none [default: in Kubernetes, that of the Pod's node]
    #[arg(long, env = "STEERWAY_ZONE", value_name = "ZONE", value_parser = super::bootstrap::zone)]
    zone: Option<String>,
    /// Keep the last accepted configuration here, to start from while every server is down
    #[arg(long, env = "STEERWAY_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Leave private keys out of the cache; resources that need one then wait for a server
    #[arg(long, env = "STEERWAY_CACHE_WITHOUT_KEYS", value_parser = BoolishValueParser::new())]
    cache_without_keys: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    envoy: EnvoyArgs,
    #[command(flatten)]
    member: MemberArgs,
    #[command(flatten)]
    tls: TlsArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Envoy")]
struct EnvoyArgs {
    /// Also run this Envoy, and exit when it exits [default with --sidecar-for: envoy]
    #[arg(long, env = "STEERWAY_ENVOY", value_name = "PATH", group = "runs_envoy")]
    envoy: Option<PathBuf>,
    /// The entry of `proxies` that Envoy serves
    #[arg(long, env = "STEERWAY_PROXY", value_name = "NAME", requires = "envoy", value_parser = NonEmptyStringValueParser::new())]
    proxy: Option<String>,
    /// The node id, shown in the servers' logs [default: the proxy's name, or the ID in Consul]
    #[arg(long, env = "STEERWAY_NODE_ID", value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    node_id: Option<String>,
    /// Where Envoy's own admin interface listens [default: a private Unix socket]
    #[arg(long, env = "STEERWAY_ENVOY_ADMIN", value_name = "ADDR", requires = "runs_envoy", value_parser = super::bootstrap::admin_address)]
    envoy_admin: Option<SocketAddr>,
    /// Have Envoy use state-of-the-world xDS instead of delta
    #[arg(long, env = "STEERWAY_SOTW", value_parser = BoolishValueParser::new())]
    sotw: bool,
    /// How long Envoy's connections may drain after SIGTERM
    #[arg(long, env = "STEERWAY_DRAIN_TIME", value_name = "D", default_value = "20s", value_parser = humantime::parse_duration)]
    drain_time: Duration,
    /// The heap size, in MiB, near which Envoy sheds load [default: 3/4 of the container's memory limit, or else half of the machine's memory, from 2048 to 4096]
    #[arg(long, env = "STEERWAY_MAX_HEAP_MIB", value_name = "N", requires = "runs_envoy", value_parser = super::bootstrap::max_heap_mib())]
    max_heap_mib: Option<u32>,
    /// More arguments for Envoy
    #[arg(last = true, value_name = "ARGS", requires = "runs_envoy")]
    args: Vec<OsString>,
}

impl EnvoyArgs {
    fn into_settings(self, node_id: String) -> Option<EnvoySettings> {
        Some(EnvoySettings {
            program: self.envoy?,
            args: self.args,
            is_sidecar: self.proxy.is_none(),
            proxy: self.proxy.unwrap_or_else(|| SIDECAR_PROXY.into()),
            node_id,
            delta: !self.sotw,
            admin: self.envoy_admin,
            drain_time: self.drain_time,
            max_heap_mib: self.max_heap_mib,
        })
    }
}

impl Args {
    /// Not checked by clap, which would also refuse a switch that its environment variable turns off.
    fn check(&self) -> Result<(), UsageError> {
        let EnvoyArgs { envoy, proxy, node_id, sotw, .. } = &self.envoy;
        let problem = match (envoy, self.member.is_member()) {
            (None, _) if *sotw => "--sotw needs --envoy: other clients choose for themselves",
            (None, false) if node_id.is_some() => "--node-id needs --envoy: other clients have their own",
            (Some(_), false) if proxy.is_none() => {
                "--envoy needs --proxy NAME, or for a sidecar --sidecar-for or --token-file"
            }
            (Some(_), true) if proxy.is_none() && *sotw => {
                "a sidecar cannot use --sotw, since it loads clusters on demand"
            }
            _ => return Ok(()),
        };
        Err(UsageError(problem.into()))
    }
}

pub(super) fn run(mut args: Args) -> Result<ExitCode> {
    if args.member.is_consul_sidecar() {
        args.envoy.envoy.get_or_insert_with(|| "envoy".into());
    }
    args.check()?;
    args.log.start();
    // One thread is plenty for a relay, and each more would hold memory beside every proxy.
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start")?;
    super::runtime::block_on_with(runtime, relay(args, &Platform::Real))
}

pub(super) async fn relay(args: Args, platform: &Platform) -> Result<ExitCode> {
    let tls = args.tls.client_tls()?;
    let (entries, lookup) = args.servers.into_parts();
    let EnvoyArgs { node_id, proxy, envoy, .. } = &args.envoy;
    let node_id = node_id
        .as_ref()
        .or(proxy.as_ref())
        .or(args.member.service_id())
        .map_or("workload", |id| id)
        .to_owned();
    // Capture would send a sidecar's connections to its own Envoy.
    let priority =
        (args.member.is_in_pod() && envoy.is_some() && proxy.is_none()).then_some(SIDECAR_PRIORITY);
    let role = AgentRole {
        node_id: &node_id,
        is_proxy: proxy.is_some(),
        cache_folder: args.cache_dir.clone().filter(|_| !args.cache_without_keys),
        has_private_servers: tls.is_some() || entries.iter().all(ServerEntry::is_local),
        is_insecure: args.insecure,
    };
    let mut consul_tasks = JoinSet::new();
    let admin_address = resolve(&args.admin, "--admin").await?;
    let waits_for_consul = args.member.service_id().is_some();
    let member = args.member.into_settings(role, &mut consul_tasks);
    let member = if waits_for_consul {
        let not_ready = || {
            std::future::ready(Err(
                "it waits for its registration in Consul, or for its ports; its log says which".into(),
            ))
        };
        let probes = admin_port::router(not_ready, Registry::with_prefix("steerway"), || ());
        tokio::select! {
            member = member => member?,
            () = admin_port::serve(platform.listen(admin_address, "--admin")?, probes) => anyhow::bail!("the admin port has failed"),
        }
    } else {
        member.await?
    };
    let listener = match &args.listen {
        Location::Unix(path) => LocalListener::unix(path.into()).await?,
        Location::Tcp(listen) => match resolve(listen, "--listen").await? {
            address if is_loopback(address) || args.insecure => {
                LocalListener::Tcp(platform.listen(address, "--listen")?)
            }
            _ => {
                return Err(UsageError(format!(
                    "--listen {listen} is not a loopback address, and the agent's listener has no TLS: anyone who connects would act with its \
                     identity. Listen on 127.0.0.1 or unix:PATH, or add --insecure if only trusted clients reach this network"
                ))
                .into());
            }
        },
    };
    let admin = platform.listen(admin_address, "--admin")?;
    let cache = args.cache_dir.map(|folder| DiskCache::open(folder, !args.cache_without_keys)).transpose()?;
    let mut registry = Registry::with_prefix("steerway");
    let files = tls.as_ref().and_then(|tls| tls.trust.files().cloned());
    registry.register_collector(Box::new(ExpiryCollector {
        cert: files.clone(),
        ca: files,
        client_ca: None,
    }));
    let servers = ServerList::new("an xDS server", entries, lookup);
    let dialer = Dialer::for_servers(tls).on(platform.network()).with_priority(priority);
    let recipients = platform.key_recipients(args.allow_user, args.insecure);
    let agent = Agent::new(servers, dialer, args.zone, cache, recipients, member, &mut registry);
    agent.run(platform, listener, admin, registry, args.envoy.into_settings(node_id)).await
}
