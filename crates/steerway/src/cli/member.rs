//! The flags by which `agent` joins the mesh.

use std::convert::Infallible;
use std::io::ErrorKind;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{BoolishValueParser, NonEmptyStringValueParser};
use steerway_agent::{CertificateTexts, GrpcFolder, MemberSettings, Probes, Token};
use steerway_client::TokenFile;
use steerway_consul::connect::{IssuedCertificate, LocalConsul};
use steerway_consul::{ConsulAccess, ConsulUrl};
use steerway_xds::internal::Registration;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::usage::UsageError;

const PORT_POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(next_help_heading = "Mesh", group = clap::ArgGroup::new("registered"), group = clap::ArgGroup::new("member"))]
pub(super) struct MemberArgs {
    /// Join the mesh as this Pod, by a projected service account token with the audience `steerway`
    #[arg(long, env = "STEERWAY_TOKEN_FILE", value_name = "FILE", group = "member")]
    token_file: Option<PathBuf>,
    /// The Consul agent of this machine. CONSUL_HTTP_TOKEN, CONSUL_CACERT and related variables apply
    #[arg(
        long,
        env = "STEERWAY_AGENT_CONSUL",
        value_name = "URL",
        hide_env_values = true,
        group = "member",
        requires = "registered"
    )]
    consul: Option<String>,
    /// Be the sidecar of the service with this ID in Consul [default of --servers: 127.0.0.1:18000]
    #[arg(long, env = "STEERWAY_SIDECAR_FOR", value_name = "ID", groups = ["registered", "source", "runs_envoy"], requires = "consul", conflicts_with_all = ["proxy", "grpc_dir"], value_parser = NonEmptyStringValueParser::new())]
    sidecar_for: Option<String>,
    /// Serve the gRPC process that is the Connect native service with this ID in Consul
    #[arg(long, env = "STEERWAY_NATIVE_FOR", value_name = "ID", groups = ["registered", "source"], requires_all = ["consul", "grpc_dir"], value_parser = NonEmptyStringValueParser::new())]
    native_for: Option<String>,
    /// Who signs a Consul service's certificate; `server` needs Consul's ACLs and `serve --mesh-ca` [default: consul]
    #[arg(long, env = "STEERWAY_CERTIFICATE_FROM", value_name = "SIGNER", requires = "consul")]
    certificate_from: Option<Signer>,
    /// Keep a gRPC process's bootstrap.json and certificate in this folder
    #[arg(
        long,
        env = "STEERWAY_GRPC_DIR",
        value_name = "DIR",
        requires = "member",
        conflicts_with = "envoy"
    )]
    grpc_dir: Option<PathBuf>,
    /// Let every user who can enter --grpc-dir read the key, as the containers of one Pod must
    #[arg(long, env = "STEERWAY_GRPC_DIR_SHARED", value_parser = BoolishValueParser::new())]
    grpc_dir_shared: bool,
    // The injector sets these two.
    #[arg(long, env = "STEERWAY_PROBES", hide = true, requires = "pod_ip")]
    probes: Option<String>,
    #[arg(long, env = "STEERWAY_POD_IP", hide = true)]
    pod_ip: Option<IpAddr>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Signer {
    Consul,
    Server,
}

/// What the agent's other flags say.
pub(super) struct AgentRole<'a> {
    pub(super) node_id: &'a str,
    pub(super) is_proxy: bool,
    pub(super) cache_folder: Option<PathBuf>,
    /// Whether a token that is sent to the servers stays private.
    pub(super) has_private_servers: bool,
    pub(super) is_insecure: bool,
}

impl MemberArgs {
    pub(super) fn is_member(&self) -> bool {
        self.token_file.is_some() || self.consul.is_some()
    }

    pub(super) fn is_consul_sidecar(&self) -> bool {
        self.sidecar_for.is_some()
    }

    pub(super) fn is_in_pod(&self) -> bool {
        self.token_file.is_some()
    }

    pub(super) fn service_id(&self) -> Option<&String> {
        self.sidecar_for.as_ref().or(self.native_for.as_ref())
    }

    /// With Consul, this waits for the registration. `tasks` gets what follows Consul from then on.
    pub(super) async fn into_settings(
        self,
        role: AgentRole<'_>,
        tasks: &mut JoinSet<Infallible>,
    ) -> Result<Option<MemberSettings>> {
        let consul = self.local_consul(role.is_insecure)?;
        let has_token =
            self.token_file.is_some() || consul.as_ref().is_some_and(|consul| consul.token().is_some());
        if has_token && !role.has_private_servers && !role.is_insecure {
            return Err(UsageError(
                "the token would go to servers on other machines in plain text; add --tls-ca, or --insecure if the network is trusted".into(),
            )
            .into());
        }
        let probes = self.probes.zip(self.pod_ip).map(|(json, ip)| Probes::parse(&json, ip));
        let probes = probes
            .transpose()
            .context("STEERWAY_PROBES is not valid; create the Pod again")?
            .unwrap_or_default();
        let (token, registration, certificates) = match (self.token_file, consul) {
            (Some(path), _) => (Token::Kubernetes(TokenFile::new(path)), None, None),
            (None, None) => return Ok(None),
            (None, Some(consul)) => {
                let service = consul.service().await;
                if self.sidecar_for.is_some() {
                    until_ports_are_free(&service.registration).await;
                }
                let name = service.name.clone();
                let certificates = (self.certificate_from != Some(Signer::Server))
                    .then(|| follow_certificate(&consul, &name, tasks));
                let (sender, registration) = watch::channel(service.registration.clone());
                let follower = consul.clone();
                tasks.spawn(async move { follower.follow_service(service, sender).await });
                (
                    Token::Consul { service: name, read: Arc::new(move || consul.token()) },
                    Some(registration),
                    certificates,
                )
            }
        };
        let grpc_folder = self.grpc_dir.map(|path| GrpcFolder {
            path,
            is_shared: self.grpc_dir_shared,
            node_id: role.node_id.into(),
        });
        // Consul's agent keeps its own certificates.
        let cache_folder = role.cache_folder.filter(|_| certificates.is_none());
        Ok(Some(MemberSettings {
            token,
            is_workload: !role.is_proxy,
            certificates,
            registration,
            grpc_folder,
            cache_folder,
            probes,
        }))
    }

    fn local_consul(&self, is_insecure: bool) -> Result<Option<LocalConsul>> {
        let Some((url, service_id)) = self.consul.as_ref().zip(self.service_id().cloned()) else {
            return Ok(None);
        };
        // Not parsed by clap, which would print a token that was put there by mistake.
        let url: ConsulUrl =
            url.parse().map_err(|fix| UsageError(format!("--consul is not valid: {fix}")))?;
        let access = ConsulAccess::from_environment(None, std::slice::from_ref(&url))?;
        if !url.is_private(&access) && !is_insecure {
            return Err(UsageError(format!(
                "--consul {url} is on another machine, so keys and tokens would cross the network in plain text; use this machine's \
                 Consul agent or https://, or --insecure if the network is trusted"
            ))
            .into());
        }
        Ok(Some(LocalConsul {
            url,
            access: access.into(),
            service_id,
            has_sidecar: self.sidecar_for.is_some(),
        }))
    }
}

/// Envoy would reject a listener whose port is taken, as by the proxy that it replaces, and never try again.
async fn until_ports_are_free(registration: &Registration) {
    let upstreams = registration.upstreams.iter().map(|upstream| &upstream.address);
    for address in [&registration.listener].into_iter().chain(upstreams) {
        let is_taken =
            || std::net::TcpListener::bind(address).is_err_and(|error| error.kind() == ErrorKind::AddrInUse);
        if is_taken() {
            tracing::warn!(
                address,
                "the sidecar waits until this address is free; stop the proxy that has it"
            );
        }
        while is_taken() {
            tokio::time::sleep(PORT_POLL).await;
        }
    }
}

fn follow_certificate(
    consul: &LocalConsul,
    service: &str,
    tasks: &mut JoinSet<Infallible>,
) -> watch::Receiver<Option<CertificateTexts>> {
    let (sender, certificates) = watch::channel(None);
    let (consul, service) = (consul.clone(), service.to_owned());
    let issued = move |IssuedCertificate { chain, key, roots }| {
        _ = sender.send_replace(Some(CertificateTexts { chain, key, roots }))
    };
    tasks.spawn(async move { consul.follow_certificate(&service, issued).await });
    certificates
}
