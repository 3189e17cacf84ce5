//! The whole Kubernetes source, with its watches, Lease and writer, against an API server in memory.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Error, Result, ensure};
use serde_json::Value;
use steerway_kubernetes::{
    ContourConfig, GatewaySettings, IngressDefaults, IngressSettings, Issuer, KubernetesSettings,
    KubernetesSource, Provisioning,
};
use steerway_model::Update;
use steerway_model::source::{Source, SourceContext, SourceReporter};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::api_server::ApiServer;
use super::case::KubernetesFlags;
use super::certificates;
use super::object::id_of;

/// Virtual time without a write, after which the source has handled an event.
const QUIET: Duration = Duration::from_secs(1);
/// Longer than the writer waits before it repeats a write.
const QUIET_AT_END: Duration = Duration::from_secs(11);
const MAX_ROUNDS: usize = 20;

pub(super) struct Kubernetes {
    pub(super) server: ApiServer,
    updates: mpsc::Receiver<Result<Update>>,
    /// `None` until the first step.
    applied: Option<Vec<Value>>,
}

impl Kubernetes {
    pub(super) async fn new(flags: &KubernetesFlags, reporter: SourceReporter) -> Result<Self> {
        // The machine's own CAs must not reach a snapshot.
        let roots = certificates::read("system-ca.crt")?;
        let server = ApiServer::default();
        let source = KubernetesSource {
            settings: KubernetesSettings { api: server.client().into(), ..settings(flags)? },
            system_roots: Some(roots.into()),
        };
        let (sender, updates) = mpsc::channel(1);
        let context = SourceContext {
            client_zones: Default::default(),
            updates: sender,
            reporter,
            shutdown: Default::default(),
            shutdown_tasks: Default::default(),
        };
        source.start(context).await?;
        Ok(Self { server, updates, applied: None })
    }

    /// The first objects are listed together. Later ones come as one watch event at a time.
    pub(super) async fn apply(&mut self, objects: &[Value]) -> Result<Vec<Update>> {
        let mut updates = Vec::new();
        match self.applied.replace(objects.to_vec()) {
            None => objects.iter().for_each(|object| self.server.put(object.clone())),
            Some(before) => {
                let is_gone = |old: &&Value| objects.iter().all(|new| id_of(new) != id_of(old));
                for object in before.iter().filter(is_gone) {
                    self.server.delete(object);
                    self.settle(QUIET, &mut updates).await?;
                }
                for object in objects.iter().filter(|object| !before.contains(object)) {
                    self.server.put(object.clone());
                    self.settle(QUIET, &mut updates).await?;
                }
            }
        }
        self.settle(QUIET, &mut updates).await?;
        self.settle(QUIET_AT_END, &mut updates).await?;
        Ok(updates)
    }

    async fn settle(&mut self, quiet: Duration, updates: &mut Vec<Update>) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            let writes = self.server.writes();
            while let Ok(received) = timeout(quiet, self.updates.recv()).await {
                ensure!(received.is_some(), "the Kubernetes source has stopped");
                updates.extend(received.transpose()?);
            }
            if self.server.writes() == writes {
                return Ok(());
            }
        }
        Err(Error::msg("the Kubernetes source never stops writing"))
    }
}

pub(super) fn settings(flags: &KubernetesFlags) -> Result<KubernetesSettings> {
    let bind = |written: &Option<Vec<IpAddr>>| {
        written.clone().unwrap_or(vec![Ipv4Addr::UNSPECIFIED.into()]).into_iter().collect()
    };
    let addresses: Result<_, _> = flags.ingress_address.iter().map(|host| host.parse()).collect();
    let classes: Vec<_> =
        flags.ingress_class.as_deref().unwrap_or("steerway").split(',').map(Into::into).collect();
    let ingress = IngressSettings {
        defaults: IngressDefaults::of_classes(&classes),
        nginx_config_map: flags.nginx_configmap.as_deref().map(str::parse).transpose().map_err(Error::msg)?,
        classes,
        bind: bind(&flags.ingress_bind),
        service: flags.ingress_service.as_deref().map(str::parse).transpose().map_err(Error::msg)?,
        addresses: addresses.map_err(Error::msg)?,
        shared_hosts: flags.ingress_shared_hosts,
        external_names: flags.ingress_external_names,
        proxy_protocol: flags.ingress_proxy_protocol,
        trusted_proxies: flags
            .ingress_trusted_proxies
            .iter()
            .map(|cidr| cidr.parse())
            .collect::<Result<_, _>>()?,
        root_namespaces: flags.ingress_root_namespaces.iter().cloned().collect(),
        contour: match &flags.contour_config {
            Value::Null => Arc::default(),
            file => ContourConfig::parse(&file.to_string()).map_err(Error::msg)?.into(),
        },
        ..IngressSettings::default()
    };
    let issuer = flags.gateway_issuer.as_ref().map(|name| Issuer::open(certificates::folder().join(name)));
    let issuer = issuer.transpose().map_err(Error::msg)?;
    let overlay = flags.gateway_overlay.clone().map(serde_json::from_value).transpose()?.unwrap_or_default();
    let servers = flags.gateway_servers.clone();
    let gateway = GatewaySettings {
        controller: flags.gateway_controller.clone().unwrap_or("steerway/gateway".into()),
        bind: bind(&flags.gateway_bind),
        provisioning: flags.gateway_image.clone().map(|image| Provisioning {
            is_member: flags.mesh,
            image,
            servers,
            issuer,
            overlay,
        }),
    };
    Ok(KubernetesSettings {
        api: Default::default(),
        mesh: flags.mesh.then(|| "cluster.local".into()),
        namespaces: flags.namespace.iter().cloned().collect(),
        lease: None,
        ingress: (!flags.no_ingress).then_some(ingress),
        gateway: (!flags.no_gateway).then_some(gateway),
    })
}
