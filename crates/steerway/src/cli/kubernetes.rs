//! The flags of `serve --kubernetes`, and those of them that `--manifests` takes too.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use steerway_kubernetes::migration::MigrationSettings;
use steerway_kubernetes::{
    ApiAccess, ContourConfig, GatewaySettings, IngressDefaults, IngressSettings, Issuer, KubernetesSettings,
    ObjectName, Overlay, Provisioning,
};
use steerway_model::config::TextFormat;
use steerway_model::{Address, Host, MAX_DURATION, Name, Rollout};
use steerway_policy::addresses::{IpNet, Network};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Kubernetes", mut_arg("namespace", |arg| arg.requires("kubernetes")))]
pub(super) struct KubernetesArgs {
    /// Read the cluster of KUBECONFIG, or the one that this runs in
    #[arg(long, env = "STEERWAY_KUBERNETES", value_parser = BoolishValueParser::new())]
    pub(super) kubernetes: bool,
    #[arg(skip)]
    pub(super) api: ApiAccess,
    #[command(flatten)]
    controller: ControllerArgs,
    /// The Lease by which one replica is elected to write to the cluster; without a namespace, our own [default: the Ingress class's name]
    #[arg(long, env = "STEERWAY_LEASE", value_name = "[NAMESPACE/]NAME")]
    lease: Option<ObjectName>,
    /// The Service in front of those Envoys, whose address is written to each Ingress's status
    #[arg(long, env = "STEERWAY_INGRESS_SERVICE", value_name = "[NAMESPACE/]NAME", requires = "kubernetes")]
    ingress_service: Option<ObjectName>,
    /// The addresses to write to each Ingress's status, instead of a Service's
    #[arg(
        long,
        env = "STEERWAY_INGRESS_ADDRESS",
        value_name = "HOST",
        value_delimiter = ',',
        requires = "kubernetes",
        conflicts_with = "ingress_service"
    )]
    ingress_address: Vec<Host>,
    /// Write no status to Ingresses and HTTPProxies, because another controller serves them too
    #[arg(long, env = "STEERWAY_INGRESS_NO_STATUS", value_parser = BoolishValueParser::new())]
    ingress_no_status: bool,
    /// Run each Gateway's Envoys from this image, which holds steerway, steerway-agent and Envoy [default: you run them]
    #[arg(long, env = "STEERWAY_GATEWAY_IMAGE", value_name = "IMAGE", requires_all = ["kubernetes", "gateway_servers"])]
    gateway_image: Option<String>,
    /// Where those Envoys reach the replicas
    #[arg(
        long,
        env = "STEERWAY_GATEWAY_SERVERS",
        value_name = "ADDR",
        value_delimiter = ',',
        requires = "gateway_image"
    )]
    gateway_servers: Vec<Address>,
    /// A folder with the tls.crt and tls.key of the CA that signs their certificates [default: they use no TLS]
    #[arg(long, env = "STEERWAY_GATEWAY_ISSUER", value_name = "DIR", requires_all = ["gateway_image", "tls_client_ca"], value_parser = |folder: &str| Issuer::open(folder.into()))]
    gateway_issuer: Option<Issuer>,
    /// Additions to those Envoys' objects, as {"deployment": ..., "container": ..., "service": ...}
    #[arg(long, env = "STEERWAY_GATEWAY_OVERLAY", value_name = "JSON", requires = "gateway_image")]
    gateway_overlay: Option<Overlay>,
}

// The flags that decide what the objects are translated into.
#[derive(clap::Args, Clone)]
pub(super) struct ControllerArgs {
    /// Read only these namespaces [default: all]
    #[arg(long, env = "STEERWAY_NAMESPACE", value_name = "NAME", value_delimiter = ',', value_parser = ObjectName::check_name)]
    namespace: Vec<String>,
    /// Serve no Ingress
    #[arg(long, env = "STEERWAY_NO_INGRESS", value_parser = BoolishValueParser::new())]
    no_ingress: bool,
    /// The classes of the Ingresses and HTTPProxies to serve
    #[arg(long, env = "STEERWAY_INGRESS_CLASS", value_name = "NAME", value_delimiter = ',', default_value = "steerway", value_parser = ObjectName::check_name)]
    ingress_class: Vec<String>,
    /// Also serve those that name no class [default: only if the IngressClass is the cluster's default]
    #[arg(long, env = "STEERWAY_INGRESS_WITHOUT_CLASS", value_parser = BoolishValueParser::new())]
    ingress_without_class: bool,
    /// Whose behaviour an Ingress gets where it has no annotation [default: nginx if that is a class, or else steerway]
    #[arg(long, env = "STEERWAY_INGRESS_DEFAULTS", value_name = "steerway|nginx")]
    ingress_defaults: Option<IngressDefaults>,
    /// The ConfigMap of ingress-nginx's controller, whose keys apply to every Ingress; without a namespace, our own
    #[arg(long, env = "STEERWAY_NGINX_CONFIGMAP", value_name = "[NAMESPACE/]NAME")]
    nginx_configmap: Option<ObjectName>,
    /// The addresses on which the Ingress's Envoys listen; add :: for IPv6
    #[arg(
        long,
        env = "STEERWAY_INGRESS_BIND",
        value_name = "IP",
        value_delimiter = ',',
        default_value = "0.0.0.0"
    )]
    ingress_bind: Vec<IpAddr>,
    /// Let any namespace add paths to any host [default: a host belongs to the namespace of its oldest Ingress]
    #[arg(long, env = "STEERWAY_INGRESS_SHARED_HOSTS", value_parser = BoolishValueParser::new())]
    ingress_shared_hosts: bool,
    /// Let Ingresses and HTTPProxies use ExternalName Services, by which a tenant can publish another namespace's Service
    #[arg(long, env = "STEERWAY_INGRESS_EXTERNAL_NAMES", value_parser = BoolishValueParser::new())]
    ingress_external_names: bool,
    /// Connections to the Ingress's Envoys start with a PROXY header, v1 or v2
    #[arg(long, env = "STEERWAY_INGRESS_PROXY_PROTOCOL", value_parser = BoolishValueParser::new())]
    ingress_proxy_protocol: bool,
    /// The proxies in front of the Ingress's Envoys, whose X-Forwarded-* headers are believed
    #[arg(long, env = "STEERWAY_INGRESS_TRUSTED_PROXIES", value_name = "CIDR", value_delimiter = ',', value_parser = network)]
    ingress_trusted_proxies: Vec<IpNet>,
    /// Stage each change of the Ingress: the percentages of its Envoys that get it before all do
    #[arg(long, env = "STEERWAY_INGRESS_ROLLOUT_STAGES", value_name = "PERCENT,...", value_parser = stages)]
    ingress_rollout_stages: Option<Rollout>,
    /// How long each of those stages is watched [default: 1m]
    #[arg(long, env = "STEERWAY_INGRESS_ROLLOUT_BAKE", value_name = "D", value_parser = bake, requires = "ingress_rollout_stages")]
    ingress_rollout_bake: Option<Duration>,
    /// Ignore Contour's HTTPProxies, even where their CRD is installed
    #[arg(long, env = "STEERWAY_NO_HTTPPROXY", value_parser = BoolishValueParser::new())]
    no_httpproxy: bool,
    /// The only namespaces that may have root HTTPProxies [default: all]
    #[arg(long, env = "STEERWAY_INGRESS_ROOT_NAMESPACES", value_name = "NAME", value_delimiter = ',', value_parser = ObjectName::check_name)]
    ingress_root_namespaces: Vec<String>,
    /// Contour's configuration file or its ConfigMap, for what HTTPProxies share, such as the rate limit service
    #[arg(long, env = "STEERWAY_CONTOUR_CONFIG", value_name = "FILE", value_parser = |path: &str| ContourConfig::load(path.as_ref()).map(Arc::new))]
    contour_config: Option<Arc<ContourConfig>>,
    /// Ignore Gateway API, even where its CRDs are installed
    #[arg(long, env = "STEERWAY_NO_GATEWAY", value_parser = BoolishValueParser::new())]
    no_gateway: bool,
    /// The controllerName of the GatewayClasses to serve
    #[arg(long, env = "STEERWAY_GATEWAY_CONTROLLER", value_name = "DOMAIN/NAME", default_value = "steerway/gateway", value_parser = controller_name)]
    gateway_controller: String,
    /// The addresses on which the Gateways' Envoys listen; add :: for IPv6
    #[arg(
        long,
        env = "STEERWAY_GATEWAY_BIND",
        value_name = "IP",
        value_delimiter = ',',
        default_value = "0.0.0.0"
    )]
    gateway_bind: Vec<IpAddr>,
}

fn controller_name(text: &str) -> Result<String, &'static str> {
    match text.split_once('/') {
        Some((domain, name)) if ObjectName::check_name(domain).is_ok() && !name.is_empty() => Ok(text.into()),
        _ => Err("write a domain, `/` and a name, as in a GatewayClass's controllerName"),
    }
}

fn stages(text: &str) -> Result<Rollout, String> {
    let stages: Result<_, _> = text.split(',').map(|stage| stage.trim().parse()).collect();
    Rollout::new(stages.map_err(|_| "write percentages, as in 10,50")?, Rollout::DEFAULT_BAKE)
}

fn bake(text: &str) -> Result<Duration, String> {
    let bake = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if (Duration::from_millis(1)..=MAX_DURATION).contains(&bake) {
        Ok(bake)
    } else {
        Err("write a time such as 30s".into())
    }
}

pub(super) fn network(text: &str) -> Result<IpNet, String> {
    Network::parse(text).map_err(|error| error.fix)
}

impl ControllerArgs {
    /// The settings of a controller that writes no addresses and runs no Envoys. `mesh` is the trust domain.
    pub(super) fn into_settings(self, mesh: Option<Name>) -> KubernetesSettings {
        let contour = self.contour_config.unwrap_or_default();
        let ingress = (!self.no_ingress).then(|| IngressSettings {
            defaults: self.ingress_defaults.unwrap_or(IngressDefaults::of_classes(&self.ingress_class)),
            nginx_config_map: self.nginx_configmap,
            classes: self.ingress_class,
            without_class: self.ingress_without_class,
            bind: self.ingress_bind.into_iter().collect(),
            shared_hosts: self.ingress_shared_hosts,
            proxy_protocol: self.ingress_proxy_protocol,
            trusted_proxies: self.ingress_trusted_proxies,
            external_names: self.ingress_external_names || contour.external_names,
            http_proxies: !self.no_httpproxy,
            root_namespaces: self.ingress_root_namespaces.into_iter().collect(),
            contour,
            rollout: (self.ingress_rollout_stages).map(|rollout| Rollout {
                bake: self.ingress_rollout_bake.unwrap_or(rollout.bake),
                ..rollout
            }),
            ..IngressSettings::default()
        });
        let gateway = (!self.no_gateway).then(|| GatewaySettings {
            controller: self.gateway_controller,
            bind: self.gateway_bind.into_iter().collect(),
            provisioning: None,
        });
        KubernetesSettings {
            api: Default::default(),
            namespaces: self.namespace.into_iter().collect(),
            lease: None,
            ingress,
            gateway,
            mesh,
        }
    }
}

impl ControllerArgs {
    /// `None` with `--no-ingress`.
    pub(super) fn to_migration_settings(&self, only_classes: Vec<String>) -> Option<MigrationSettings> {
        let KubernetesSettings { namespaces, ingress, .. } = self.clone().into_settings(None);
        Some(MigrationSettings {
            namespaces,
            ingress: ingress?,
            defaults: self.ingress_defaults,
            external_names: self.ingress_external_names,
            only_classes: only_classes.into_iter().collect(),
        })
    }
}

impl KubernetesArgs {
    pub(super) fn into_settings(self, mesh: Option<Name>) -> Option<KubernetesSettings> {
        let is_member = mesh.is_some();
        let mut settings = self.controller.into_settings(mesh);
        settings.api = self.api;
        settings.lease = self.lease;
        if let Some(ingress) = &mut settings.ingress {
            ingress.service = self.ingress_service;
            ingress.addresses = self.ingress_address;
            ingress.writes_status = !self.ingress_no_status;
        }
        if let Some(gateway) = &mut settings.gateway {
            gateway.provisioning = self.gateway_image.map(|image| Provisioning {
                image,
                servers: self.gateway_servers.iter().map(ToString::to_string).collect(),
                issuer: self.gateway_issuer,
                is_member,
                overlay: self.gateway_overlay.unwrap_or_default(),
            });
        }
        self.kubernetes.then_some(settings)
    }
}
