use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use steerway_server::{Server, Store};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::Usage;
use crate::admin::{self, Metrics};
use crate::control::Control;
use crate::dns::{self, Dns};
use crate::model::Address;
use crate::source::files;
use crate::translate::view_of;

/// A whole fleet connects at once after a restart. The kernel caps this at its own limit.
const BACKLOG: u32 = 65_535;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file, or a folder of .yaml, .yml and .json files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Where to serve xDS
    #[arg(long, env = "STEERWAY_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:18000")]
    listen: Address,
    /// Where to serve /ready, /live and /metrics
    #[arg(long, env = "STEERWAY_ADMIN", value_name = "ADDR", default_value = "127.0.0.1:18001")]
    admin: Address,
    /// Allow a --listen off loopback, where anyone who connects can take any proxy's private keys
    #[arg(long, env = "STEERWAY_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
    /// The DNS servers that resolve endpoints [default: the system's]
    #[arg(long, env = "STEERWAY_DNS_SERVER", value_name = "IP:PORT", value_delimiter = ',')]
    dns_server: Vec<SocketAddr>,
    /// How long a route waits for an Envoy to accept a new cluster
    #[arg(long, env = "STEERWAY_WARMING_WAIT", value_name = "D", default_value = "5s", value_parser = humantime::parse_duration)]
    warming_wait: Duration,
    /// How long a removed cluster stays after a client's last route to it is gone
    #[arg(long, env = "STEERWAY_LINGER", value_name = "D", default_value = "3s", value_parser = humantime::parse_duration)]
    linger: Duration,
    /// How much to log
    #[arg(long, env = "STEERWAY_LOG_LEVEL", value_name = "LEVEL", default_value = "info", value_parser = ["error", "warn", "info", "debug", "trace"])]
    log_level: String,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    super::block_on(&args.log_level.clone(), serve(args)).map(|()| ExitCode::SUCCESS)
}

async fn serve(args: Args) -> Result<()> {
    let xds_address = resolve(&args.listen, "--listen").await?;
    if !xds_address.ip().to_canonical().is_loopback() && !args.insecure {
        return Err(Usage(format!(
            "--listen {} is off loopback, and the xDS port has no TLS: anyone who connects could take any proxy's \
             private keys. Listen on 127.0.0.1, or add --insecure if only trusted clients reach this network",
            args.listen
        ))
        .into());
    }
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let xds = bind(xds_address, "--listen")?;
    let admin = bind(resolve(&args.admin, "--admin").await?, "--admin")?;
    tracing::info!(xds = %xds.local_addr()?, admin = %admin.local_addr()?, "listening");

    let (store, metrics) = (Store::new(), Arc::new(Metrics::new()));
    let (config, current_config) = watch::channel(None);
    let control =
        Control { store: store.clone(), dns: Dns::new(args.dns_server), metrics: metrics.clone(), config };
    let (stop, mut stopping) = watch::channel(false);
    tokio::spawn(admin::serve(admin, admin::router(store.clone(), stopping.clone(), metrics.clone())));

    let server = Server::builder(store)
        .view(|hello| view_of(hello.client()))
        .warming_wait(args.warming_wait)
        .linger(args.linger)
        .on_event(move |client, event| {
            metrics.count(event);
            admin::log_event(client, event, || current_config.borrow().clone());
        })
        .build();
    let serving =
        tokio::spawn(async move { server.serve(xds, async { drop(stopping.changed().await) }).await });

    let until_told = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("shutting down: sending clients away");
        stop.send_replace(true);
    };
    // Translation runs here, on the main thread, where a large one delays no stream.
    tokio::select! {
        failure = control.run(files::watch(args.paths).context("cannot start to read the files")?) => failure,
        ((), served) = async { tokio::join!(until_told, serving) } => served.context("the xDS server failed"),
    }
}

/// IPv4 first, since that is what clients of `localhost` try.
async fn resolve(address: &Address, flag: &str) -> Result<SocketAddr> {
    let failed = || format!("cannot resolve {flag} {address}; write an IP address");
    let found = tokio::time::timeout(dns::LOOKUP_TIMEOUT, tokio::net::lookup_host(address.to_string()))
        .await
        .with_context(failed)?;
    found.with_context(failed)?.min_by_key(SocketAddr::is_ipv6).with_context(failed)
}

fn bind(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().with_context(|| {
        format!("cannot listen on {address}; stop what holds that port, or choose another {flag}")
    })
}
