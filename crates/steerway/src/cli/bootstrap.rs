use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;
use steerway_agent::bootstrap::{
    AdminAddress, BootstrapTls, EnvoyBootstrap, GrpcBootstrap, MIN_MAX_HEAP_MIB, default_max_heap_mib,
};
use steerway_model::{Address, Host};
use steerway_util::address::Location;
use steerway_util::names::MAX_ZONE_BYTES;

use super::output::print;
use super::tls::TlsArgs;
use super::usage::UsageError;

#[derive(clap::Subcommand)]
pub(super) enum Args {
    /// For `envoy -c FILE`
    #[command(after_help = super::examples::BOOTSTRAP_ENVOY)]
    Envoy {
        /// Steerway's xDS address, host:port or unix:PATH; several are replicas of one server
        #[arg(long, visible_alias = "servers", value_name = "ADDR", required = true, value_delimiter = ',', value_parser = Location::to_dial)]
        server: Vec<Location>,
        /// The entry of `proxies` that this Envoy serves
        #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
        proxy: String,
        /// The node id, shown in Steerway's log [default: the proxy's name]
        #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
        node_id: Option<String>,
        /// The zone that Envoy is in [default: in Kubernetes, that of its Pod's node]
        #[arg(long, value_name = "ZONE", value_parser = zone)]
        zone: Option<String>,
        /// Where Envoy's own admin interface listens [default: nowhere]
        #[arg(long, value_name = "ADDR", value_parser = admin_address)]
        admin: Option<SocketAddr>,
        /// Use state-of-the-world xDS instead of delta
        #[arg(long)]
        sotw: bool,
        /// Use a stream for each type instead of ADS; updates are then not ordered
        #[arg(long)]
        no_ads: bool,
        /// The heap size, in MiB, near which Envoy sheds load [default: half of this machine's memory, from 2048 to 4096]
        #[arg(long, value_name = "N", value_parser = max_heap_mib())]
        max_heap_mib: Option<u32>,
        #[command(flatten)]
        tls: TlsArgs,
        /// Write two small files here, by which Envoy rereads the TLS files when they are replaced
        #[arg(long, value_name = "DIR", requires = "tls_ca")]
        sds_dir: Option<PathBuf>,
    },
    /// For the variable GRPC_XDS_BOOTSTRAP
    #[command(after_help = super::examples::BOOTSTRAP_GRPC)]
    Grpc {
        /// Steerway's xDS address, host:port or unix:PATH; several are replicas of one server
        #[arg(long, visible_alias = "servers", value_name = "ADDR", required = true, value_delimiter = ',', value_parser = Location::to_dial)]
        server: Vec<Location>,
        /// The node id, shown in Steerway's log
        #[arg(long, value_name = "ID", default_value = "grpc", value_parser = NonEmptyStringValueParser::new())]
        node_id: String,
        /// The zone that the client is in [default: in Kubernetes, that of its Pod's node]
        #[arg(long, value_name = "ZONE", value_parser = zone)]
        zone: Option<String>,
        /// The service whose `tls` and `authorization` the process's xDS-enabled gRPC servers follow
        #[arg(long, value_name = "NAME", value_parser = service_name)]
        service: Option<String>,
        /// The CA that the process trusts for services with `tls`, and for their callers
        #[arg(long, value_name = "FILE")]
        backend_ca: Option<PathBuf>,
        /// The certificate that it presents to those services, and as their server
        #[arg(long, value_name = "FILE", requires_all = ["backend_ca", "backend_key"])]
        backend_cert: Option<PathBuf>,
        /// The private key of --backend-cert
        #[arg(long, value_name = "FILE", requires = "backend_cert")]
        backend_key: Option<PathBuf>,
        #[command(flatten)]
        tls: TlsArgs,
    },
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let bootstrap = match args {
        Args::Envoy {
            server: servers,
            proxy,
            node_id,
            zone,
            admin,
            sotw,
            no_ads,
            max_heap_mib,
            tls,
            sds_dir,
        } => {
            if servers.len() > 1 && servers.iter().any(|server| matches!(server, Location::Unix(_))) {
                return Err(UsageError("for Envoy, a unix:PATH must be the only --server".into()).into());
            }
            let node_id = node_id.unwrap_or_else(|| proxy.clone());
            let tls = tls.for_bootstrap(sds_dir)?;
            for (path, secret) in tls.iter().flat_map(BootstrapTls::secret_files) {
                std::fs::write(&path, format!("{secret:#}\n"))
                    .with_context(|| format!("cannot write {path:?}; does --sds-dir exist?"))?;
            }
            EnvoyBootstrap {
                servers,
                tls,
                proxy,
                node_id,
                zone,
                admin: admin.map(AdminAddress::Tcp),
                delta: !sotw,
                ads: !no_ads,
                max_heap_mib: max_heap_mib.unwrap_or_else(default_max_heap_mib),
            }
            .to_json()
        }
        Args::Grpc {
            server: servers,
            node_id,
            zone,
            service,
            backend_ca,
            backend_cert,
            backend_key,
            tls,
        } => {
            if tls.tls_server_name.is_some() {
                eprintln!(
                    "note: only Steerway's own channel reads --tls-server-name. Other gRPC clients verify each server against its address, or can go through `steerway agent`"
                );
            }
            GrpcBootstrap {
                servers,
                tls: tls.for_bootstrap(None)?,
                node_id,
                zone,
                service,
                backend_ca,
                backend_identity: backend_cert.zip(backend_key),
            }
            .to_json()
        }
    };
    print(format_args!("{bootstrap:#}"))?;
    Ok(ExitCode::SUCCESS)
}

/// An empty zone is none, as in xDS.
pub(super) fn zone(text: &str) -> Result<String, String> {
    match text.trim() {
        zone if zone.len() > MAX_ZONE_BYTES => Err(format!("a zone may have {MAX_ZONE_BYTES} bytes")),
        zone => Ok(zone.into()),
    }
}

fn service_name(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix("xds:///").unwrap_or(text);
    // gRPC would put the listening address in place of `%s`.
    if name.is_empty() || name.contains(char::is_whitespace) || name.contains("%s") {
        return Err("write a service's name, as callers dial it");
    }
    Ok(name.into())
}

pub(super) fn max_heap_mib() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(i64::from(MIN_MAX_HEAP_MIB)..)
}

pub(super) fn admin_address(text: &str) -> Result<SocketAddr, &'static str> {
    let Address { host, port } = text.parse()?;
    match host {
        Host::Ip(ip) => Ok((ip, port).into()),
        Host::Dns(name) if &*name == "localhost" => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Host::Dns(_) => Err("Envoy listens on IP addresses, not on names"),
    }
}
