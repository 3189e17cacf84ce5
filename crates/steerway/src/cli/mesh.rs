//! The flags of `serve --mesh`, and those of them that the commands without a server take too.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use steerway_model::{Address, Name};
use steerway_policy::mutual_tls::MutualTls;
use steerway_translate::MeshSettings;
use steerway_util::mesh::DEFAULT_TRUST_DOMAIN;

use super::usage::UsageError;
use crate::mesh::Authority;

const LIFETIMES: std::ops::RangeInclusive<Duration> =
    Duration::from_secs(10)..=Duration::from_secs(30 * 86_400);

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Mesh")]
pub(super) struct MeshArgs {
    /// Serve the sidecars and the proxyless members of a service mesh
    #[arg(long, env = "STEERWAY_MESH", value_parser = BoolishValueParser::new())]
    pub(super) mesh: bool,
    /// The trust domain in the SPIFFE IDs of Kubernetes service accounts
    #[arg(long, env = "STEERWAY_MESH_TRUST_DOMAIN", value_name = "NAME", default_value = DEFAULT_TRUST_DOMAIN, value_parser = trust_domain)]
    mesh_trust_domain: Name,
    /// For the services without `mutual_tls`: whether their sidecars refuse plain text
    #[arg(long, env = "STEERWAY_MESH_MUTUAL_TLS", value_name = "MODE", default_value = "strict", value_parser = mutual_tls())]
    mesh_mutual_tls: MutualTls,
}

fn trust_domain(text: &str) -> Result<Name, &'static str> {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-_".contains(&byte);
    match (1..=255).contains(&text.len()) && text.bytes().all(is_allowed) {
        true => Ok(text.into()),
        false => {
            Err("write a name such as example.org: at most 255 lower-case letters, digits, `.`, `-` and `_`")
        }
    }
}

fn mutual_tls() -> impl TypedValueParser<Value = MutualTls> {
    PossibleValuesParser::new(["strict", "permissive"])
        .map(|mode| if mode == "permissive" { MutualTls::Permissive } else { MutualTls::Strict })
}

impl MeshArgs {
    pub(super) fn settings(&self) -> MeshSettings {
        MeshSettings { trust_domain: self.mesh_trust_domain.clone(), mutual_tls: self.mesh_mutual_tls }
    }

    /// `None` without `--mesh`.
    pub(super) fn trust_domain(&self) -> Option<Name> {
        self.mesh.then(|| self.mesh_trust_domain.clone())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Mesh")]
pub(super) struct MeshServerArgs {
    /// A folder with the tls.crt and tls.key that sign the members' certificates, and the roots in ca.crt; reread when it changes
    #[arg(long, env = "STEERWAY_MESH_CA", value_name = "DIR")]
    mesh_ca: Option<PathBuf>,
    /// How long a member's certificate lasts; it is renewed before half of that is over
    #[arg(long, env = "STEERWAY_MESH_CERTIFICATE_LIFETIME", value_name = "D", default_value = "24h", value_parser = lifetime)]
    mesh_certificate_lifetime: Duration,
    /// Where to also serve members, which have a token and no client certificate
    #[arg(long, env = "STEERWAY_MESH_LISTEN", value_name = "ADDR", requires = "tls_cert")]
    pub(super) mesh_listen: Option<Address>,
}

fn lifetime(text: &str) -> Result<Duration, String> {
    let lifetime = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if LIFETIMES.contains(&lifetime) { Ok(lifetime) } else { Err("write from 10s to 30d".into()) }
}

impl MeshServerArgs {
    /// Not checked by clap, which would take a switch for on that its environment variable turns off.
    pub(super) fn check(
        &self,
        mesh: &MeshArgs,
        has_kubernetes: bool,
        has_consul: bool,
    ) -> Result<(), UsageError> {
        let problem = match mesh.mesh {
            false if self.mesh_ca.is_some() || self.mesh_listen.is_some() => {
                "--mesh-ca and --mesh-listen need --mesh"
            }
            true if !has_kubernetes && !has_consul => {
                "--mesh needs --kubernetes or --consul URL, which say who a member is"
            }
            true if has_kubernetes && self.mesh_ca.is_none() => {
                "--mesh with --kubernetes needs --mesh-ca, which signs the Pods' certificates"
            }
            _ => return Ok(()),
        };
        Err(UsageError(problem.into()))
    }

    pub(super) fn open_authority(&self) -> Result<Option<Arc<Authority>>> {
        self.mesh_ca
            .clone()
            .map(|folder| Authority::open(folder, self.mesh_certificate_lifetime).map(Arc::new))
            .transpose()
    }
}
