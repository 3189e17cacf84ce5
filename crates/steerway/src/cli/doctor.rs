use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::agent::ServerArgs;
use super::progress::Progress;
use super::tls::TlsArgs;
use super::{print_in_colour, print_json};
use crate::doctor::{self, Patient};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true))]
pub(super) struct Args {
    #[command(flatten)]
    servers: ServerArgs,
    /// Take the servers and their TLS from a bootstrap of gRPC, or of Envoy in JSON
    #[arg(long, value_name = "FILE", group = "source", conflicts_with_all = ["servers", "servers_command"])]
    bootstrap: Option<PathBuf>,
    /// Ask as an Envoy of this proxy, which also tries its `identities` [default: as a gRPC client]
    #[arg(long, env = "STEERWAY_PROXY", value_name = "NAME")]
    proxy: Option<String>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tls: TlsArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let (security, (entries, lookup)) = (args.tls.security()?, args.servers.into_parts());
    let mut patient = match &args.bootstrap {
        Some(path) => Patient::from_bootstrap(path)?,
        None => Patient {
            servers: entries.into_iter().map(|entry| (entry, None)).collect(),
            ..Default::default()
        },
    };
    if security.is_some() {
        patient.servers.iter_mut().for_each(|(_, own)| own.clone_from(&security));
    }
    patient.proxy = args.proxy.or(patient.proxy);
    let progress = Progress::start("looking up the servers");
    let diagnosis = doctor::examine(&patient, &lookup, |text| progress.set(text)).await;
    drop(progress);
    if args.json { print_json(&diagnosis.to_json()) } else { print_in_colour(&diagnosis) }?;
    Ok(if diagnosis.is_healthy() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
