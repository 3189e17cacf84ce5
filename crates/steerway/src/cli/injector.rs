use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use clap::builder::BoolishValueParser;
use serde_json::{Map, Value};
use steerway_kubernetes::mesh::injection::InjectionSettings;
use steerway_model::Address;
use steerway_model::validate::pem::CertificateChain;
use steerway_runtime::admin_port;
use steerway_runtime::platform::Platform;
use steerway_server::internal::Handshake;

use super::listen::resolve;
use super::logging::LogArgs;
use crate::mesh::injector;
use crate::tls::Acceptor;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to serve the webhook and /ready
    #[arg(long, env = "STEERWAY_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:18004")]
    listen: Address,
    /// The webhook's certificate, reread when it changes
    #[arg(long, env = "STEERWAY_TLS_CERT", value_name = "FILE")]
    tls_cert: PathBuf,
    /// The private key of --tls-cert
    #[arg(long, env = "STEERWAY_TLS_KEY", value_name = "FILE")]
    tls_key: PathBuf,
    /// The image of the sidecars, which holds steerway, steerway-agent and Envoy
    #[arg(long, value_name = "IMAGE")]
    image: String,
    /// The CA by which the agents verify the servers, reread when it changes
    #[arg(long, value_name = "FILE")]
    server_ca: PathBuf,
    /// How many worker threads each Envoy has
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=256))]
    concurrency: u32,
    /// Pods have IPv6 addresses, at which the kubelet probes them
    #[arg(long, env = "STEERWAY_IPV6", value_parser = BoolishValueParser::new())]
    ipv6: bool,
    /// Fields for the containers that are added, such as {"resources": ...}
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = |text: &str| serde_json::from_str::<Map<String, Value>>(text))]
    container: Map<String, Value>,
    /// Secrets for pulling the image, which each namespace must have
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    image_pull_secret: Vec<String>,
    #[command(flatten)]
    log: LogArgs,
    /// Arguments for each agent, such as --servers
    #[arg(last = true, value_name = "ARGS", required = true)]
    agent_args: Vec<String>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    args.log.start();
    super::runtime::block_on(serve(args))
}

async fn serve(args: Args) -> Result<ExitCode> {
    let acceptor =
        Arc::new(Acceptor::new(super::tls::load(None, Some((args.tls_cert, args.tls_key)))?).for_http1());
    let settings = move || {
        let failed = || format!("--server-ca {:?} is not usable", args.server_ca);
        // Every Pod gets the text, so a key in the same file must be left out.
        let ca =
            CertificateChain::from_pem(steerway_net::read_small_file(&args.server_ca).with_context(failed)?);
        Ok(InjectionSettings {
            image: args.image.clone(),
            agent_args: args.agent_args.clone(),
            server_ca: ca.map_err(|error| anyhow!("{error}")).with_context(failed)?.to_pem(),
            has_ipv6: args.ipv6,
            concurrency: args.concurrency,
            container: args.container.clone(),
            image_pull_secrets: args.image_pull_secret.clone(),
        })
    };
    settings()?;
    let shutdown_signal = Platform::Real.shutdown_signal()?;
    let listener = Platform::Real.listen(resolve(&args.listen, "--listen").await?, "--listen")?;
    tracing::info!(webhook = %listener.local_addr()?, "listening");
    let handshake = move |socket, peer| {
        let acceptor = acceptor.clone();
        async move { Ok(acceptor.accept(socket, peer).await?.0) }
    };
    tokio::select! {
        () = admin_port::serve_after(handshake, listener, injector::router(settings)) => {}
        () = shutdown_signal => {}
    }
    Ok(ExitCode::SUCCESS)
}
