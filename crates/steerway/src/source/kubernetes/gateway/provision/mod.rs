//! Each Gateway's fleet: its Envoys, their Service and their identity. The elected replica keeps them.

mod issuer;
mod manifests;

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use kube::api::{Api, ApiResource, DeleteParams, DynamicObject, GroupVersionKind, Patch, PatchParams};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::issuer::Issuer;
pub(crate) use self::manifests::Overlay;
use super::api::gateway::Infrastructure;
use super::api::{ApiKind, Subject};
use super::site::Site;
use crate::model::Name;
use crate::source::kubernetes::api::{self, Access};
use crate::source::kubernetes::fault::Fault;
use crate::source::kubernetes::object::Key;
use crate::source::kubernetes::service::MADE_BY;
use crate::source::kubernetes::wishes::Wishes;
use crate::source::kubernetes::{GatewaySettings, Provisioning};

/// The agent's, for probes and metrics.
pub(super) const ADMIN_PORT: u16 = 18011;
/// What someone else changes, and a certificate that grows old, are mended within this time.
const RESYNC: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(5);
/// In the order in which they are made. The Service comes last, so it is a sign that all are there.
const KINDS: [(&str, &str); 4] =
    [("", "Secret"), ("", "ServiceAccount"), ("apps", "Deployment"), ("", "Service")];

#[derive(PartialEq)]
pub(in super::super) struct Fleet {
    gateway: Key,
    uid: Name,
    /// `None` for a Gateway that has gone to another controller.
    shape: Option<Shape>,
}

#[derive(PartialEq)]
struct Shape {
    identity: String,
    ports: BTreeSet<u16>,
    address: Option<IpAddr>,
    infrastructure: Infrastructure,
    /// Whether it has its Service, and a ready Pod. A change may mean that something was deleted.
    signs: [bool; 2],
}

impl Fleet {
    pub(super) fn of(site: &Site, signs: [bool; 2]) -> Self {
        let shape = Shape {
            identity: site.identity(),
            ports: site
                .listeners
                .iter()
                .filter(|listener| listener.has_claim())
                .map(|listener| listener.port)
                .collect(),
            address: if let [only] = site.wanted_addresses()[..] { Some(only) } else { None },
            infrastructure: site.gateway.spec.infrastructure.clone(),
            signs,
        };
        Self { shape: Some(shape), ..Self::none_for(&site.gateway.subject) }
    }

    pub(super) fn none_for(gateway: &Subject) -> Self {
        Self { gateway: gateway.id.key.clone(), uid: gateway.uid.clone(), shape: None }
    }
}

/// That of all of a Gateway's objects. A Service's name has stricter rules than a Gateway's.
pub(super) fn name_of(gateway: &Key) -> Key {
    let name = &gateway.name;
    if name.len() <= 54 && name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains('.') {
        return gateway.sibling(&format!("{name}-steerway").into());
    }
    let short: String = name.chars().take(44).map(|c| if c == '.' { '-' } else { c }).collect();
    gateway.sibling(&format!("steerway-{short}-{:08x}", xxh3_64(name.as_bytes()) as u32).into())
}

pub(super) fn may_be_a_fleet(service: &Key) -> bool {
    service.name.contains("steerway")
}

pub(in super::super) async fn run(
    access: &Access,
    settings: Option<&GatewaySettings>,
    mut wishes: watch::Receiver<Arc<Wishes>>,
) -> Infallible {
    let Some((settings, provisioning)) =
        settings.and_then(|settings| Some((settings, settings.provisioning.as_ref()?)))
    else {
        return std::future::pending().await;
    };
    let mut keeper = Keeper { access, client: None, settings, provisioning };
    // What was last applied for each Gateway, when it is due again, and why it failed.
    let mut done: HashMap<Key, (Arc<Fleet>, Instant, Option<String>)> = HashMap::new();
    loop {
        let fleets = wishes.borrow_and_update().fleets.clone();
        let wanted: BTreeSet<_> = fleets.iter().map(|fleet| &fleet.gateway).collect();
        done.retain(|gateway, _| wanted.contains(gateway));
        // One at a time, and changes before rounds, so that no write is long out of date.
        let changed =
            fleets.iter().find(|&fleet| done.get(&fleet.gateway).is_none_or(|(last, ..)| last != fleet));
        let due = || {
            done.values()
                .filter(|(_, due, _)| *due <= Instant::now())
                .min_by_key(|(_, due, _)| *due)
                .map(|(fleet, ..)| fleet)
        };
        let Some(fleet) = changed.or_else(due).cloned() else {
            if let Ok(Err(_)) = timeout(RETRY, wishes.changed()).await {
                return std::future::pending().await;
            }
            continue;
        };
        let failure = keeper.keep(&fleet).await.err();
        if let Some(cause) = failure
            .as_ref()
            .filter(|&cause| done.get(&fleet.gateway).is_none_or(|(.., last)| last.as_ref() != Some(cause)))
        {
            keeper.complain(&fleet, cause).await;
        }
        let due = Instant::now() + if failure.is_some() { RETRY } else { RESYNC };
        done.insert(fleet.gateway.clone(), (fleet, due, failure));
    }
}

struct Keeper<'a> {
    access: &'a Access,
    client: Option<Client>,
    settings: &'a GatewaySettings,
    provisioning: &'a Provisioning,
}

impl Keeper<'_> {
    /// The client is kept only while it works.
    async fn keep(&mut self, fleet: &Fleet) -> Result<(), String> {
        let Key { namespace, name } = name_of(&fleet.gateway);
        let client = self
            .client
            .take()
            .map_or_else(|| self.access.client(), Ok)
            .map_err(|error| format!("the cluster's credentials are not usable: {error}"))?;
        let failed = |verb, resource: &ApiResource, error| {
            api::describe(verb, &resource.plural, Some(&namespace), &error)
        };
        let is_ours = |object: &DynamicObject| {
            object.metadata.annotations.as_ref().and_then(|all| all.get(MADE_BY))
                == Some(&self.settings.controller)
        };
        // All are looked at first, so that a clash leaves nothing half made.
        let mut objects = Vec::new();
        for (group, kind) in
            KINDS.into_iter().filter(|&(_, kind)| kind != "Secret" || self.provisioning.issuer.is_some())
        {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind));
            let api = Api::<DynamicObject>::namespaced_with(client.clone(), &namespace, &resource);
            let present = api.get_opt(&name).await.map_err(|error| failed("get", &resource, error))?;
            if fleet.shape.is_some() && present.as_ref().is_some_and(|object| !is_ours(object)) {
                return Err(format!(
                    "there is already a {kind} {name} that is not ours; delete it, or give the Gateway another name"
                ));
            }
            objects.push((kind, resource, api, present.filter(is_ours)));
        }
        for (kind, resource, api, present) in objects {
            if let Some(shape) = &fleet.shape {
                let mut manifest = self.manifest(kind, fleet, shape, present.map(|object| object.data))?;
                (manifest["apiVersion"], manifest["kind"]) =
                    (resource.api_version.clone().into(), kind.into());
                let applied =
                    api.patch(&name, &PatchParams::apply("steerway").force(), &Patch::Apply(manifest)).await;
                applied.map_err(|error| failed("patch", &resource, error))?;
            } else if present.is_some() {
                api.delete(&name, &DeleteParams::background())
                    .await
                    .map_err(|error| failed("delete", &resource, error))?;
            }
        }
        self.client = Some(client);
        Ok(())
    }

    fn manifest(
        &self,
        kind: &str,
        fleet: &Fleet,
        shape: &Shape,
        present: Option<Value>,
    ) -> Result<Value, String> {
        let maker =
            manifests::Maker { fleet, shape, settings: self.settings, provisioning: self.provisioning };
        Ok(match (kind, &self.provisioning.issuer) {
            ("Secret", Some(issuer)) => {
                maker.secret(&issuer.credentials(&shape.identity, &present.unwrap_or_default()["data"])?)
            }
            ("Deployment", _) => maker.deployment(),
            ("Service", _) => maker.service(),
            _ => maker.account(),
        })
    }

    async fn complain(&self, fleet: &Fleet, cause: &str) {
        let fault =
            Fault::new(ApiKind::Gateway.resource(), &fleet.gateway, &fleet.uid, "ProvisioningFailed", cause);
        tracing::error!("{fault}");
        let written = async { fault.write_event(self.access.client()?).await };
        if let Err(error) = written.await {
            tracing::debug!(%error, "cannot write that as an Event");
        }
    }
}
