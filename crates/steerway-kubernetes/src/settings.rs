//! The settings of `serve --kubernetes`.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use steerway_model::{Host, Origin, Policies, Rollout};
use steerway_policy::Policy;
use steerway_policy::addresses::{IpNet, Networks};
use steerway_policy::client_address::{ProxyProtocol, TrustedProxies};

use crate::api::ApiAccess;
use crate::contour::ContourConfig;
use crate::gateway::provision::{Issuer, Overlay};
use crate::object_name::ObjectName;

#[derive(Debug, Clone)]
pub struct KubernetesSettings {
    pub api: ApiAccess,
    /// Empty for all namespaces.
    pub namespaces: BTreeSet<String>,
    pub lease: Option<ObjectName>,
    pub ingress: Option<IngressSettings>,
    pub gateway: Option<GatewaySettings>,
    /// The trust domain, if there is a mesh.
    pub mesh: Option<steerway_model::Name>,
}

impl KubernetesSettings {
    pub(crate) fn lease_name(&self) -> ObjectName {
        let name = self.ingress.as_ref().map_or("steerway", |ingress| ingress.first_class()).into();
        self.lease.clone().unwrap_or(ObjectName { namespace: None, name })
    }
}

#[derive(Debug, Clone)]
pub struct GatewaySettings {
    pub controller: String,
    pub bind: BTreeSet<IpAddr>,
    /// If this is `None`, the operator runs each Gateway's Envoys.
    pub provisioning: Option<Provisioning>,
}

#[derive(Debug, Clone)]
pub struct Provisioning {
    pub image: String,
    pub servers: Vec<String>,
    pub issuer: Option<Issuer>,
    pub overlay: Overlay,
    /// Whether the Envoys are members of the mesh.
    pub is_member: bool,
}

#[derive(Debug, Clone)]
pub struct IngressSettings {
    /// At least one. The first names the Lease.
    pub classes: Vec<String>,
    /// Objects that name no class are served, even if none of `classes` is the cluster's default.
    pub without_class: bool,
    pub bind: BTreeSet<IpAddr>,
    pub service: Option<ObjectName>,
    pub addresses: Vec<Host>,
    /// Without this, the status of the objects is left to another controller.
    pub writes_status: bool,
    /// Any namespace may add paths to any host.
    pub shared_hosts: bool,
    /// Backends may be ExternalName Services.
    pub external_names: bool,
    /// Connections start with a PROXY header.
    pub proxy_protocol: bool,
    pub trusted_proxies: Vec<IpNet>,
    /// HTTPProxies are served, where the cluster has their CRD.
    pub http_proxies: bool,
    /// Where a root HTTPProxy may be. Empty for anywhere.
    pub root_namespaces: BTreeSet<String>,
    pub contour: Arc<ContourConfig>,
    pub defaults: IngressDefaults,
    /// The ConfigMap of ingress-nginx's controller.
    pub nginx_config_map: Option<ObjectName>,
    pub rollout: Option<Rollout>,
}

/// Whose behaviour an Ingress gets where it has no annotation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IngressDefaults {
    Steerway,
    Nginx,
}

impl IngressDefaults {
    /// For these classes, where no flag says otherwise.
    pub fn of_classes(classes: &[String]) -> Self {
        if classes.iter().any(|class| class == "nginx") { Self::Nginx } else { Self::Steerway }
    }
}

impl std::str::FromStr for IngressDefaults {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "steerway" => Ok(Self::Steerway),
            "nginx" => Ok(Self::Nginx),
            _ => Err("write steerway or nginx"),
        }
    }
}

impl Default for IngressSettings {
    fn default() -> Self {
        Self {
            classes: vec!["steerway".into()],
            without_class: false,
            bind: [Ipv4Addr::UNSPECIFIED.into()].into(),
            service: None,
            addresses: Vec::new(),
            writes_status: true,
            shared_hosts: false,
            external_names: false,
            proxy_protocol: false,
            trusted_proxies: Vec::new(),
            defaults: IngressDefaults::Steerway,
            nginx_config_map: None,
            rollout: None,
            http_proxies: true,
            root_namespaces: BTreeSet::new(),
            contour: Arc::default(),
        }
    }
}

impl IngressSettings {
    pub(crate) fn first_class(&self) -> &str {
        self.classes.first().map_or("steerway", String::as_str)
    }

    /// Whether a client's address may be another than that of the connection's peer.
    pub(crate) fn is_behind_proxies(&self) -> bool {
        self.proxy_protocol || !self.trusted_proxies.is_empty() || self.contour.connections.trusted_hops > 0
    }

    pub(crate) fn listener_policies(&self) -> Policies {
        let mut policies = Policies::default();
        let origin = || Origin::object("the flags of `serve`");
        if self.proxy_protocol {
            ProxyProtocol(true).attach_from(origin(), &mut policies);
        }
        if !self.trusted_proxies.is_empty() {
            TrustedProxies(Networks::new(self.trusted_proxies.clone())).attach_from(origin(), &mut policies);
        }
        self.contour
            .connections
            .clone()
            .attach_from(Origin::object("Contour's configuration"), &mut policies);
        policies
    }
}
