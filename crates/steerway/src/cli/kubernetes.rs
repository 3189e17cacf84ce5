//! The flags of `serve --kubernetes`.

use std::net::IpAddr;

use clap::builder::BoolishValueParser;

use crate::model::Host;
use crate::source::kubernetes::{IngressSettings, Reference, Settings};

#[derive(clap::Args)]
#[command(next_help_heading = "Kubernetes")]
pub(super) struct KubernetesArgs {
    /// Read the cluster of KUBECONFIG, or the one that this runs in
    #[arg(long, env = "STEERWAY_KUBERNETES", value_parser = BoolishValueParser::new())]
    pub(super) kubernetes: bool,
    /// Read only these namespaces [default: all]
    #[arg(long, env = "STEERWAY_NAMESPACE", value_name = "NAME", value_delimiter = ',', requires = "kubernetes", value_parser = Reference::check_name)]
    namespace: Vec<String>,
    /// The Lease by which one replica is elected to write status and Events; without a namespace, our own [default: the class's name]
    #[arg(long, env = "STEERWAY_LEASE", value_name = "[NAMESPACE/]NAME")]
    lease: Option<Reference>,
    /// Serve no Ingress, and so need no permission to read Secrets
    #[arg(long, env = "STEERWAY_NO_INGRESS", requires = "kubernetes", value_parser = BoolishValueParser::new())]
    no_ingress: bool,
    /// The class of the Ingresses to serve
    #[arg(long, env = "STEERWAY_INGRESS_CLASS", value_name = "NAME", default_value = "steerway", value_parser = Reference::check_name)]
    ingress_class: String,
    /// The addresses on which the Ingress's Envoys listen; add :: for IPv6
    #[arg(
        long,
        env = "STEERWAY_INGRESS_BIND",
        value_name = "IP",
        value_delimiter = ',',
        default_value = "0.0.0.0"
    )]
    ingress_bind: Vec<IpAddr>,
    /// The Service in front of those Envoys, whose address is written to each Ingress's status
    #[arg(long, env = "STEERWAY_INGRESS_SERVICE", value_name = "[NAMESPACE/]NAME", requires = "kubernetes")]
    ingress_service: Option<Reference>,
    /// The addresses to write there instead
    #[arg(
        long,
        env = "STEERWAY_INGRESS_ADDRESS",
        value_name = "HOST",
        value_delimiter = ',',
        requires = "kubernetes",
        conflicts_with = "ingress_service"
    )]
    ingress_address: Vec<Host>,
}

impl KubernetesArgs {
    pub(super) fn into_settings(self) -> Option<Settings> {
        let ingress = (!self.no_ingress).then(|| IngressSettings {
            class: self.ingress_class,
            bind: self.ingress_bind.into_iter().collect(),
            service: self.ingress_service,
            addresses: self.ingress_address,
        });
        self.kubernetes.then(|| Settings {
            namespaces: self.namespace.into_iter().collect(),
            lease: self.lease,
            ingress,
        })
    }
}
