//! Each Gateway's fleet: its Envoys, their Service and their identity. The elected replica keeps them.

mod issuer;
mod manifests;

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use http::Method;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use xxhash_rust::xxh3::xxh3_64;

pub use self::issuer::Issuer;
pub use self::manifests::Overlay;
use super::api::Subject;
use super::api::gateway::Infrastructure;
use super::site::Site;
use crate::api::{Access, Error, JSON};
use crate::fault::Fault;
use crate::object::{Key, Meta, Resource};
use crate::service::MADE_BY;
use crate::wishes::Wishes;
use crate::{GatewaySettings, Provisioning};
use steerway_model::Name;

/// The agent's, for probes and metrics.
pub(super) const ADMIN_PORT: u16 = 18011;
/// What someone else changes, and a certificate that grows old, are mended within this time.
const RESYNC: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(5);
/// In the order in which they are made. The Service comes last, so it is a sign that all are there.
const ESSENTIALS: [Resource; 4] = [
    Resource::new("v1", "Secret", "secrets"),
    Resource::new("v1", "ServiceAccount", "serviceaccounts"),
    Resource::new("apps/v1", "Deployment", "deployments"),
    Resource::new("v1", "Service", "services"),
];
/// A Gateway serves without it, so its failure holds up none of the others.
const DISRUPTION_BUDGET: Resource = Resource::new("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");

#[derive(PartialEq)]
pub(in super::super) struct Fleet {
    gateway: Key,
    resource: Resource,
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
        Self {
            gateway: gateway.id.key.clone(),
            resource: gateway.resource,
            uid: gateway.uid.clone(),
            shape: None,
        }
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
    let mut keeper = Keeper { access, settings, provisioning, retry_after: Duration::ZERO };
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
        sleep(std::mem::take(&mut keeper.retry_after)).await;
    }
}

/// The fields in use of a fleet's object.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Existing {
    metadata: Meta,
    /// A Secret's.
    data: Value,
}

struct Keeper<'a> {
    access: &'a Access,
    settings: &'a GatewaySettings,
    provisioning: &'a Provisioning,
    /// How long the API server has asked us to wait.
    retry_after: Duration,
}

impl Keeper<'_> {
    async fn keep(&mut self, fleet: &Fleet) -> Result<(), String> {
        let has_secret = self.provisioning.issuer.is_some();
        self.apply(fleet, &ESSENTIALS[usize::from(!has_secret)..]).await?;
        self.apply(fleet, &[DISRUPTION_BUDGET]).await
    }

    async fn apply(&mut self, fleet: &Fleet, resources: &[Resource]) -> Result<(), String> {
        let (access, key) = (self.access, name_of(&fleet.gateway));
        // All are looked at first, so that a clash leaves nothing half made.
        let mut objects = Vec::new();
        for &resource in resources {
            let found: Result<Option<Existing>, _> = access.get(&resource.path(&key)).await;
            let mut existing = found.map_err(|error| self.describe("get", resource, &key, &error))?;
            let is_foreign = |object: &mut Existing| {
                object.metadata.annotations.get(MADE_BY) != Some(&self.settings.controller)
            };
            if existing.take_if(is_foreign).is_some() && fleet.shape.is_some() {
                return Err(format!(
                    "there is already a {} {} that is not ours; delete it, or give the Gateway another name",
                    resource.kind, key.name
                ));
            }
            objects.push((resource, existing));
        }
        for (resource, existing) in objects {
            let path = resource.path(&key);
            if let Some(shape) = &fleet.shape {
                let manifest = self.manifest(resource, fleet, shape, &existing.unwrap_or_default().data)?;
                let path = format!("{path}?fieldManager=steerway&force=true");
                let applied =
                    access.call(Method::PATCH, &path, "application/apply-patch+yaml", manifest.to_string());
                applied.await.map_err(|error| self.describe("patch", resource, &key, &error))?;
            } else if existing.is_some() {
                let path = format!("{path}?propagationPolicy=Background");
                let deleted = access.call(Method::DELETE, &path, JSON, String::new());
                deleted.await.map_err(|error| self.describe("delete", resource, &key, &error))?;
            }
        }
        Ok(())
    }

    fn describe(&mut self, verb: &str, resource: Resource, object: &Key, error: &Error) -> String {
        self.retry_after = error.retry_after();
        error.describe(verb, resource.plural, object.place())
    }

    fn manifest(
        &self,
        resource: Resource,
        fleet: &Fleet,
        shape: &Shape,
        data: &Value,
    ) -> Result<Value, String> {
        let maker =
            manifests::Maker { fleet, shape, settings: self.settings, provisioning: self.provisioning };
        let mut manifest = match (resource.kind, &self.provisioning.issuer) {
            ("Secret", Some(issuer)) => maker.secret(&issuer.credentials(&shape.identity, data)?),
            ("Deployment", _) => maker.deployment(),
            ("Service", _) => maker.service(),
            ("PodDisruptionBudget", _) => maker.disruption_budget(),
            _ => maker.account(),
        };
        (manifest["apiVersion"], manifest["kind"]) = (resource.api_version.into(), resource.kind.into());
        Ok(manifest)
    }

    async fn complain(&self, fleet: &Fleet, cause: &str) {
        let fault = Fault::new(fleet.resource, &fleet.gateway, &fleet.uid, "ProvisioningFailed", cause);
        tracing::error!("{fault}");
        if let Err(error) = fault.write_event(self.access).await {
            tracing::debug!("{}", error.describe("create", "events", fleet.gateway.place()));
        }
    }
}
