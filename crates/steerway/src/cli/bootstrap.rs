use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use super::print;
use crate::model::{Address, Host};
use crate::translate::bootstrap::{Envoy, Grpc, Server};

#[derive(clap::Subcommand)]
pub(super) enum Client {
    /// For `envoy -c FILE`
    Envoy {
        /// Steerway's xDS address: host:port or unix:PATH
        #[arg(long, value_name = "ADDR")]
        server: Server,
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
    },
    /// For the variable GRPC_XDS_BOOTSTRAP
    Grpc {
        /// Steerway's xDS address: host:port or unix:PATH
        #[arg(long, value_name = "ADDR")]
        server: Server,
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
    },
}

pub(super) fn run(client: Client) -> Result<ExitCode> {
    let bootstrap = match client {
        Client::Envoy { server, proxy, node_id, admin, sotw, no_ads } => {
            let node_id = node_id.unwrap_or_else(|| proxy.clone());
            Envoy { server, proxy, node_id, admin, delta: !sotw, ads: !no_ads }.to_json()
        }
        Client::Grpc { server, node_id, backend_ca, backend_cert, backend_key } => {
            Grpc { server, node_id, backend_ca, backend_identity: backend_cert.zip(backend_key) }.to_json()
        }
    };
    print(format_args!("{bootstrap:#}"))?;
    Ok(ExitCode::SUCCESS)
}

fn admin_address(text: &str) -> Result<SocketAddr, &'static str> {
    let Address { host, port } = text.parse()?;
    match host {
        Host::Ip(ip) => Ok((ip, port).into()),
        Host::Dns(name) if &*name == "localhost" => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Host::Dns(_) => Err("Envoy listens on IP addresses, not on names"),
    }
}
