//! Services, EndpointSlices, Ingresses and Gateways of a cluster. `docs/kubernetes.md` describes the behaviour.

mod api;
mod bundle;
mod cluster;
mod exec;
mod fault;
mod foreign;
mod gateway;
mod ingress;
mod lease;
mod mirror;
mod namespace;
mod object;
mod secret;
mod service;
mod slice;
mod watch;
mod wire;
mod wishes;
mod writer;

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::net::IpAddr;
use std::str::FromStr;

use anyhow::Result;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, unconstrained};
use tokio_util::sync::CancellationToken;

use self::api::Access;
use self::cluster::Cluster;
pub(crate) use self::gateway::provision::{Issuer, Overlay};
#[cfg(test)]
pub(crate) use self::service::SYSTEM_ROOTS;
pub(crate) use self::service::{is_service_name, object_of};
use self::watch::Watchers;
use super::Reporter;
use crate::model::{Changes, Host};

pub(crate) struct Settings {
    /// Empty for all.
    pub(crate) namespaces: BTreeSet<String>,
    pub(crate) lease: Option<Reference>,
    pub(crate) ingress: Option<IngressSettings>,
    pub(crate) gateway: Option<GatewaySettings>,
}

#[derive(Clone)]
pub(crate) struct GatewaySettings {
    pub(crate) controller: String,
    pub(crate) bind: BTreeSet<IpAddr>,
    /// Without it, the operator runs each Gateway's Envoys.
    pub(crate) provisioning: Option<Provisioning>,
}

#[derive(Clone)]
pub(crate) struct Provisioning {
    pub(crate) image: String,
    pub(crate) servers: Vec<String>,
    pub(crate) issuer: Option<Issuer>,
    pub(crate) overlay: Overlay,
}

pub(crate) struct IngressSettings {
    pub(crate) class: String,
    pub(crate) bind: BTreeSet<IpAddr>,
    pub(crate) service: Option<Reference>,
    pub(crate) addresses: Vec<Host>,
    /// Any namespace may add paths to any host.
    pub(crate) shared_hosts: bool,
    /// Backends may be ExternalName Services.
    pub(crate) external_names: bool,
}

/// `NAME` or `NAMESPACE/NAME`.
#[derive(Debug, Clone)]
pub(crate) struct Reference {
    namespace: Option<String>,
    name: String,
}

impl Reference {
    pub(crate) fn check_name(text: &str) -> Result<String, &'static str> {
        let is_allowed =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
        let name = text.trim();
        match name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.bytes().all(is_allowed) {
            true => Ok(name.into()),
            false => Err("a name in Kubernetes has lower-case letters, digits, `-` and `.`"),
        }
    }
}

impl FromStr for Reference {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (namespace, name) =
            text.split_once('/').map_or((None, text), |(namespace, name)| (Some(namespace), name));
        Ok(Self { namespace: namespace.map(Self::check_name).transpose()?, name: Self::check_name(name)? })
    }
}

pub(crate) struct Source {
    /// The whole state once every watch has listed, and then what changes.
    pub(crate) changes: mpsc::Receiver<Changes>,
    /// It ends once it has been told to stop, and has released its Lease.
    pub(crate) writer: JoinHandle<()>,
}

pub(crate) async fn start(settings: Settings, reporter: Reporter, stop: CancellationToken) -> Result<Source> {
    Ok(start_with(Access::infer().await?, settings, reporter, stop))
}

/// Uses this client in place of the kubeconfig's.
#[cfg(test)]
pub(crate) fn start_with_client(client: kube::Client, settings: Settings, reporter: Reporter) -> Source {
    start_with(Access::with_client(client), settings, reporter, CancellationToken::new())
}

fn start_with(access: Access, settings: Settings, reporter: Reporter, stop: CancellationToken) -> Source {
    tracing::info!(server = %access.server(), "reading Kubernetes");
    let (wishes, wished) = tokio::sync::watch::channel(Default::default());
    let name = settings.ingress.as_ref().map_or("steerway", |ingress| &ingress.class).into();
    let lease = settings.lease.clone().unwrap_or(Reference { namespace: None, name });
    let writer = tokio::spawn(writer::run(access.clone(), lease, settings.gateway.clone(), wished, stop));
    let watchers = Watchers::new(access, reporter);
    let (sender, changes) = mpsc::channel(1);
    tokio::spawn(forward(Cluster::new(settings, &watchers, wishes), watchers, sender));
    Source { changes, writer }
}

/// What comes while the last changes are translated goes out as one.
async fn forward(mut cluster: Cluster, watchers: Watchers, sender: mpsc::Sender<Changes>) {
    let (reporter, mut synced) = (&watchers.reporter, 0);
    while let Ok(room) = sender.reserve().await {
        // The last changes may have started a watch, which has yet to list.
        reporter.answer(synced.min(watchers.synced()));
        synced = watchers.synced();
        // Unconstrained, it takes every event that the watches had queued by then.
        let changes = unconstrained(poll_fn(|cx| cluster.poll_changes(cx)));
        tokio::select! {
            biased;
            changes = changes => {
                reporter.changed();
                room.send(changes);
            }
            () = std::future::ready(()), if !reporter.has_answered(synced) => {}
            () = watchers.progress() => {}
        }
    }
}
