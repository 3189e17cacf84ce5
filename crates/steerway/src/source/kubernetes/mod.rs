//! Services, EndpointSlices, Ingresses and Gateways of a cluster. `docs/kubernetes.md` describes the behaviour.

mod api;
mod bundle;
mod cluster;
mod fault;
mod gateway;
mod ingress;
mod lease;
mod mirror;
mod namespace;
mod object;
mod secret;
mod service;
mod slice;
mod watcher;
mod wishes;
mod writer;

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::net::IpAddr;
use std::str::FromStr;

use anyhow::Result;
use tokio::sync::{mpsc, watch};
use tokio::task::unconstrained;

use self::api::Access;
use self::cluster::Cluster;
pub(crate) use self::gateway::provision::{Issuer, Overlay};
pub(crate) use self::service::{is_service_name, object_of};
use self::watcher::Watchers;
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

/// Sends the whole state once every watch has listed, and then what changes.
pub(crate) async fn watch(settings: Settings, reporter: Reporter) -> Result<mpsc::Receiver<Changes>> {
    let access = Access::infer().await?;
    tracing::info!(server = %access.server(), "reading Kubernetes");
    let (wishes, wished) = watch::channel(Default::default());
    let name = settings.ingress.as_ref().map_or("steerway", |ingress| &ingress.class).into();
    let lease = settings.lease.clone().unwrap_or(Reference { namespace: None, name });
    tokio::spawn(writer::run(access.clone(), lease, settings.gateway.clone(), wished));
    let watchers = Watchers::new(access, reporter);
    let (sender, changes) = mpsc::channel(1);
    tokio::spawn(forward(Cluster::new(settings, &watchers, wishes), watchers, sender));
    Ok(changes)
}

/// What comes while the last changes are translated goes out as one.
async fn forward(mut cluster: Cluster, watchers: Watchers, sender: mpsc::Sender<Changes>) {
    let (reporter, mut listed) = (&watchers.reporter, 0);
    while let Ok(room) = sender.reserve().await {
        reporter.answer(listed);
        listed = watchers.listed();
        // Unconstrained, it takes every event that those lists have queued.
        let changes = unconstrained(poll_fn(|cx| cluster.poll_changes(cx)));
        tokio::select! {
            biased;
            changes = changes => {
                reporter.changed();
                room.send(changes);
            }
            () = std::future::ready(()), if !reporter.has_answered(listed) => {}
            () = watchers.next_list() => {}
        }
    }
}
