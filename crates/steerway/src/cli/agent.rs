use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{BoolishValueParser, NonEmptyStringValueParser};
use prometheus_client::registry::Registry;
use steerway_net::Dialer;

use super::listen::{is_loopback, resolve};
use super::tls::TlsArgs;
use super::{LogArgs, Usage};
use crate::tls::Expiry;
use steerway_agent::{Agent, Cache, Listener, envoy};
use steerway_model::Address;
use steerway_runtime::machine::Machine;
use steerway_runtime::servers::{Entry, Lookup, ServerList};
use steerway_runtime::users;
use steerway_util::address::Location;

/// Where the servers are, for `agent` and `doctor`.
#[derive(clap::Args)]
pub(super) struct ServerArgs {
    /// Equal xDS servers: IP:PORT, NAME:PORT, srv:NAME or unix:PATH
    #[arg(long, env = "STEERWAY_SERVERS", value_name = "ADDR", value_delimiter = ',', group = "source")]
    servers: Vec<Entry>,
    /// A shell command that prints the servers' addresses; run again whenever another server is needed
    #[arg(long, env = "STEERWAY_SERVERS_COMMAND", value_name = "COMMAND", group = "source")]
    servers_command: Option<String>,
    /// The DNS servers that resolve them [default: the system's]
    #[arg(long, env = "STEERWAY_DNS_SERVER", value_name = "IP:PORT", value_delimiter = ',')]
    dns_server: Vec<SocketAddr>,
}

impl ServerArgs {
    pub(super) fn into_parts(mut self) -> (Vec<Entry>, Lookup) {
        self.servers.extend(self.servers_command.map(Entry::Command));
        (self.servers, Lookup::new(self.dns_server))
    }
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true))]
pub(super) struct Args {
    #[command(flatten)]
    servers: ServerArgs,
    /// Where to serve ADS: host:port or unix:PATH
    #[arg(long, env = "STEERWAY_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:18010")]
    listen: Location,
    /// Where to serve /ready, /live and /metrics
    #[arg(long, env = "STEERWAY_ADMIN", value_name = "ADDR", default_value = "127.0.0.1:18011")]
    admin: Address,
    /// Allow a --listen off loopback, where anyone who connects acts with the agent's identity
    #[arg(long, env = "STEERWAY_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
    /// Other local users who may receive private keys over plain text, besides our own and root
    #[arg(long, env = "STEERWAY_ALLOW_USER", value_name = "USER", value_delimiter = ',', value_parser = users::id_of)]
    allow_user: Vec<u32>,
    /// Keep the last accepted configuration here, to start from while every server is down
    #[arg(long, env = "STEERWAY_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Leave private keys out of the cache; what needs one then waits for a server
    #[arg(long, env = "STEERWAY_CACHE_WITHOUT_KEYS", value_parser = BoolishValueParser::new())]
    cache_without_keys: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    envoy: EnvoyArgs,
    #[command(flatten)]
    tls: TlsArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Envoy")]
struct EnvoyArgs {
    /// Also run this Envoy, and end with it
    #[arg(long, env = "STEERWAY_ENVOY", value_name = "PATH", requires = "proxy")]
    envoy: Option<PathBuf>,
    /// The entry of `proxies` that it serves
    #[arg(long, env = "STEERWAY_PROXY", value_name = "NAME", requires = "envoy", value_parser = NonEmptyStringValueParser::new())]
    proxy: Option<String>,
    /// How it shows in the servers' logs [default: the proxy's name]
    #[arg(long, env = "STEERWAY_NODE_ID", value_name = "ID", requires = "envoy", value_parser = NonEmptyStringValueParser::new())]
    node_id: Option<String>,
    /// Where its own admin interface listens [default: a private Unix socket]
    #[arg(long, env = "STEERWAY_ENVOY_ADMIN", value_name = "ADDR", requires = "envoy", value_parser = super::bootstrap::admin_address)]
    envoy_admin: Option<SocketAddr>,
    /// Have it use state-of-the-world instead of delta
    #[arg(long, env = "STEERWAY_SOTW", value_parser = BoolishValueParser::new())]
    sotw: bool,
    /// How long its connections have to end after SIGTERM
    #[arg(long, env = "STEERWAY_DRAIN_TIME", value_name = "D", default_value = "20s", value_parser = humantime::parse_duration)]
    drain_time: Duration,
    /// The heap, in MiB, near which it sheds load [default: 3/4 of the container's memory limit, or else 2048]
    #[arg(long, env = "STEERWAY_MAX_HEAP_MIB", value_name = "N", requires = "envoy", value_parser = super::bootstrap::max_heap_mib())]
    max_heap_mib: Option<u32>,
    /// More arguments for it
    #[arg(last = true, value_name = "ARGS", requires = "envoy")]
    args: Vec<OsString>,
}

impl EnvoyArgs {
    fn into_settings(self) -> Option<envoy::Settings> {
        let (program, proxy) = self.envoy.zip(self.proxy)?;
        let node_id = self.node_id.unwrap_or_else(|| proxy.clone());
        Some(envoy::Settings {
            program,
            args: self.args,
            proxy,
            node_id,
            delta: !self.sotw,
            admin: self.envoy_admin,
            drain_time: self.drain_time,
            max_heap_mib: self.max_heap_mib,
        })
    }
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    // The parser would also refuse a switch that its variable turns off.
    if args.envoy.sotw && args.envoy.envoy.is_none() {
        return Err(Usage("--sotw needs --envoy: other clients choose for themselves".into()).into());
    }
    args.log.start();
    // One thread is plenty for a relay, and each more would hold memory beside every proxy.
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start")?;
    super::block_on_with(runtime, relay(args, &Machine::Real))
}

pub(super) async fn relay(args: Args, machine: &Machine) -> Result<ExitCode> {
    let security = args.tls.security()?;
    let listener = match &args.listen {
        Location::Unix(path) => Listener::unix(path.into()).await?,
        Location::Tcp(written) => match resolve(written, "--listen").await? {
            address if is_loopback(address) || args.insecure => {
                Listener::Tcp(machine.listen(address, "--listen")?)
            }
            _ => {
                return Err(Usage(format!(
                    "--listen {written} is off loopback, and the agent's listener has no TLS: anyone who connects would act with its \
                     identity. Listen on 127.0.0.1 or unix:PATH, or add --insecure if only trusted clients reach this network"
                ))
                .into());
            }
        },
    };
    let admin = machine.listen(resolve(&args.admin, "--admin").await?, "--admin")?;
    let cache = args.cache_dir.map(|folder| Cache::open(folder, !args.cache_without_keys)).transpose()?;
    let mut registry = Registry::with_prefix("steerway");
    let files = security.as_ref().map(|security| security.trust.clone());
    registry.register_collector(Box::new(Expiry { cert: files.clone(), ca: files, client_ca: None }));
    let (entries, lookup) = args.servers.into_parts();
    let servers = ServerList::new("an xDS server", entries, lookup);
    let dialer = Dialer::for_servers(security).on(machine.network());
    let recipients = machine.key_recipients(args.allow_user, args.insecure);
    let agent = Agent::new(servers, dialer, cache, recipients, &mut registry);
    agent.run(machine, listener, (admin, registry), args.envoy.into_settings()).await
}
