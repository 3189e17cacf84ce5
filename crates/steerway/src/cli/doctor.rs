use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::output::{print_in_colour, print_json};
use super::progress::Progress;
use super::servers::ServerArgs;
use super::tls::TlsArgs;
use crate::doctor::{self, ClientConfig, XdsServer};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true))]
pub(super) struct Args {
    #[command(flatten)]
    servers: ServerArgs,
    /// Take the servers and their TLS from a bootstrap of gRPC, or of Envoy in JSON
    #[arg(long, value_name = "FILE", group = "source", conflicts_with_all = ["servers", "servers_command"])]
    bootstrap: Option<PathBuf>,
    /// Ask as an Envoy of this proxy, which also tests its `identities` [default: as a gRPC client]
    #[arg(long, env = "STEERWAY_PROXY", value_name = "NAME")]
    proxy: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tls: TlsArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let tls = args.tls.client_tls()?;
    let (entries, lookup) = args.servers.into_parts();
    let mut config = match &args.bootstrap {
        Some(path) => ClientConfig::from_bootstrap(path)?,
        None => ClientConfig {
            servers: entries.into_iter().map(|entry| XdsServer { entry, tls: None }).collect(),
            ..Default::default()
        },
    };
    if tls.is_some() {
        for server in &mut config.servers {
            server.tls.clone_from(&tls);
        }
    }
    config.proxy = args.proxy.or(config.proxy);
    let progress = Progress::start("looking up the servers");
    let report = doctor::check_servers(&config, &lookup, |text| progress.set(text)).await;
    drop(progress);
    if args.json { print_json(&report.to_json()) } else { print_in_colour(&report) }?;
    Ok(if report.is_healthy() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
