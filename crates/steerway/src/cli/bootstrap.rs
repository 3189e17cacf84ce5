use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use super::tls::TlsArgs;
use super::{Usage, print};
use steerway_agent::bootstrap::{DEFAULT_MAX_HEAP_MIB, Envoy, Grpc, LEAST_MAX_HEAP_MIB, Socket, Tls};
use steerway_model::{Address, Host};
use steerway_util::address::Location;

#[derive(clap::Subcommand)]
pub(super) enum Client {
    /// For `envoy -c FILE`
    #[command(after_help = super::examples::BOOTSTRAP_ENVOY)]
    Envoy {
        /// Steerway's xDS address, host:port or unix:PATH; several are equal replicas
        #[arg(long, visible_alias = "servers", value_name = "ADDR", required = true, value_delimiter = ',', value_parser = Location::to_dial)]
        server: Vec<Location>,
        /// The entry of `proxies` that this Envoy serves
        #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
        proxy: String,
        /// How this Envoy shows in Steerway's log [default: the proxy's name]
        #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
        node_id: Option<String>,
        /// Where Envoy's own admin interface listens [default: nowhere]
        #[arg(long, value_name = "ADDR", value_parser = admin_address)]
        admin: Option<SocketAddr>,
        /// Use state-of-the-world instead of delta
        #[arg(long)]
        sotw: bool,
        /// Use a stream for each type instead of ADS; updates are then not ordered
        #[arg(long)]
        no_ads: bool,
        /// The heap, in MiB, near which Envoy sheds load
        #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_HEAP_MIB, value_parser = max_heap_mib())]
        max_heap_mib: u32,
        #[command(flatten)]
        tls: TlsArgs,
        /// Write two small files here, by which Envoy rereads the TLS files when they are replaced
        #[arg(long, value_name = "DIR", requires = "tls_ca")]
        sds_dir: Option<PathBuf>,
    },
    /// For the variable GRPC_XDS_BOOTSTRAP
    #[command(after_help = super::examples::BOOTSTRAP_GRPC)]
    Grpc {
        /// Steerway's xDS address, host:port or unix:PATH; several are equal replicas
        #[arg(long, visible_alias = "servers", value_name = "ADDR", required = true, value_delimiter = ',', value_parser = Location::to_dial)]
        server: Vec<Location>,
        /// How this client shows in Steerway's log
        #[arg(long, value_name = "ID", default_value = "grpc", value_parser = NonEmptyStringValueParser::new())]
        node_id: String,
        /// The CA that the client trusts for services with `tls`
        #[arg(long, value_name = "FILE")]
        backend_ca: Option<PathBuf>,
        /// The certificate that the client shows to those services
        #[arg(long, value_name = "FILE", requires_all = ["backend_ca", "backend_key"])]
        backend_cert: Option<PathBuf>,
        /// Its private key
        #[arg(long, value_name = "FILE", requires = "backend_cert")]
        backend_key: Option<PathBuf>,
        #[command(flatten)]
        tls: TlsArgs,
    },
}

pub(super) fn run(client: Client) -> Result<ExitCode> {
    let bootstrap = match client {
        Client::Envoy {
            server: servers,
            proxy,
            node_id,
            admin,
            sotw,
            no_ads,
            max_heap_mib,
            tls,
            sds_dir,
        } => {
            if servers.len() > 1 && servers.iter().any(|server| matches!(server, Location::Unix(_))) {
                return Err(Usage("for Envoy, a unix:PATH must be the only --server".into()).into());
            }
            let (node_id, tls) = (node_id.unwrap_or_else(|| proxy.clone()), tls.for_bootstrap(sds_dir)?);
            for (path, secret) in tls.iter().flat_map(Tls::secret_files) {
                std::fs::write(&path, format!("{secret:#}\n"))
                    .with_context(|| format!("cannot write {path:?}; does --sds-dir exist?"))?;
            }
            Envoy {
                servers,
                tls,
                proxy,
                node_id,
                admin: admin.map(Socket::Tcp),
                delta: !sotw,
                ads: !no_ads,
                max_heap_mib,
            }
            .to_json()
        }
        Client::Grpc { server: servers, node_id, backend_ca, backend_cert, backend_key, tls } => {
            if tls.tls_server_name.is_some() {
                eprintln!(
                    "note: only Steerway's own channel reads --tls-server-name. Other gRPC clients verify each server against its address, or can go through `steerway agent`"
                );
            }
            Grpc {
                servers,
                tls: tls.for_bootstrap(None)?,
                node_id,
                backend_ca,
                backend_identity: backend_cert.zip(backend_key),
            }
            .to_json()
        }
    };
    print(format_args!("{bootstrap:#}"))?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn max_heap_mib() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(i64::from(LEAST_MAX_HEAP_MIB)..)
}

pub(super) fn admin_address(text: &str) -> Result<SocketAddr, &'static str> {
    let Address { host, port } = text.parse()?;
    match host {
        Host::Ip(ip) => Ok((ip, port).into()),
        Host::Dns(name) if &*name == "localhost" => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Host::Dns(_) => Err("Envoy listens on IP addresses, not on names"),
    }
}
