//! Steerway's policy CRDs, which attach to Gateways, routes, Ingresses and Services. `docs/policies.md` describes them.
//!
//! A policy is read again only when it or what it refers to changes, and only its targets are rebuilt.

mod crds;
mod index;
mod read;
mod secret;
mod spec;
mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::task::{Context, Poll};

use steerway_model::source::ObjectError;
use tokio::sync::mpsc;

pub use self::crds::custom_resource_definitions;
pub(crate) use self::index::PolicyIndex;
use self::index::TargetKind;
use self::read::{ReadPolicy, Referents};
use self::secret::PolicySecret;
pub(crate) use self::spec::Settings;
pub(crate) use self::status::PolicyTargets;
use self::status::Verdicts;
use super::api::policy::PolicySpec;
use super::api::{ApiKind, ApiObject, ObjectId, POLICY_GROUP, kinds};
use super::objects::{CustomResourceCache, Outdated};
use super::references::Grants;
use super::status::Statuses;
use super::{GatewayChanges, Gateways};
use crate::discovery::{self, ServedVersions};
use crate::object::ObjectKey;
use crate::pending_writes::PendingWrites;
use crate::reflector::Reflector;
use crate::service::KubeService;
use crate::watch::{WatchRegistry, WatchScope};

/// The `controllerName` where neither Ingresses nor Gateways are served.
const SERVICES_CONTROLLER: &str = "steerway/services";

pub(crate) struct AttachedPolicies {
    /// The `controllerName` of our entries in a policy's status.
    controller: String,
    registry: WatchRegistry,
    scopes: Vec<WatchScope>,
    discovery: mpsc::Receiver<ServedVersions>,
    /// `None` until discovery has a result.
    objects: Option<PolicyObjects>,
    outdated: Outdated,
    /// Those that the policies were last read with.
    grants: Grants,
    read: BTreeMap<ObjectId, ReadPolicy>,
    pub(crate) index: PolicyIndex,
    /// What each policy's status was last derived from.
    verdicts: BTreeMap<ObjectId, Verdicts>,
    statuses: Statuses,
}

struct PolicyObjects {
    routes: CustomResourceCache<kinds::RoutePolicy>,
    listeners: CustomResourceCache<kinds::ListenerPolicy>,
    services: CustomResourceCache<kinds::ServicePolicy>,
    secrets: Reflector<PolicySecret>,
}

impl PolicyObjects {
    fn new(registry: &WatchRegistry, scopes: &[WatchScope], served: &ServedVersions) -> Self {
        let may_name_secrets = [ApiKind::RoutePolicy, ApiKind::ListenerPolicy]
            .iter()
            .any(|kind| served.resource(kind.name()).is_some());
        Self {
            routes: CustomResourceCache::new(registry, scopes, served),
            listeners: CustomResourceCache::new(registry, scopes, served),
            services: CustomResourceCache::new(registry, scopes, served),
            secrets: Reflector::new(registry, if may_name_secrets { scopes } else { &[] }),
        }
    }

    fn is_listed(&self) -> bool {
        self.routes.is_listed()
            && self.listeners.is_listed()
            && self.services.is_listed()
            && self.secrets.is_listed()
    }

    fn get(&self, id: &ObjectId) -> Option<ApiObject<PolicySpec>> {
        match id.kind {
            ApiKind::ListenerPolicy => self.listeners.get(&id.key),
            ApiKind::ServicePolicy => self.services.get(&id.key),
            _ => self.routes.get(&id.key),
        }
    }
}

impl AttachedPolicies {
    /// `controller` is that of the Gateways or Ingresses. Without one, only ServicePolicies are read.
    pub(crate) fn new(controller: Option<String>, registry: &WatchRegistry, scopes: &[WatchScope]) -> Self {
        let mut wanted = ApiKind::resources_of(POLICY_GROUP);
        wanted.retain(|resource| controller.is_some() || resource.kind == ApiKind::ServicePolicy.name());
        Self {
            controller: controller.unwrap_or_else(|| SERVICES_CONTROLLER.into()),
            registry: registry.clone(),
            scopes: scopes.to_vec(),
            discovery: discovery::start(registry, POLICY_GROUP, wanted),
            objects: None,
            outdated: Outdated::default(),
            grants: Grants::default(),
            read: BTreeMap::new(),
            index: PolicyIndex::default(),
            verdicts: BTreeMap::new(),
            statuses: Statuses::default(),
        }
    }

    /// Until then no route may be built, since its guards are not known.
    pub(crate) fn is_listed(&self) -> bool {
        self.objects.as_ref().is_some_and(PolicyObjects::is_listed)
    }

    /// `services` are the Services that have changed.
    pub(crate) fn apply_events(&mut self, cx: &mut Context<'_>, services: &BTreeSet<&ObjectKey>) {
        while let Poll::Ready(Some(served)) = self.discovery.poll_recv(cx) {
            tracing::debug!(kinds = ?served, "Steerway's policies in this cluster");
            // What has been read stays until the new caches have listed.
            self.objects = Some(PolicyObjects::new(&self.registry, &self.scopes, &served));
            self.outdated.everything = true;
        }
        let Some(objects) = &mut self.objects else { return };
        objects.routes.apply_events(cx, &mut self.outdated);
        objects.listeners.apply_events(cx, &mut self.outdated);
        objects.services.apply_events(cx, &mut self.outdated);
        let secrets: BTreeSet<_> =
            objects.secrets.apply_events(cx).iter().map(|secret| secret.key.clone()).collect();
        if !secrets.is_empty() || !services.is_empty() {
            let affected = self.read.iter().filter(|(_, ReadPolicy { references, .. })| {
                !references.secrets.is_disjoint(&secrets)
                    || references.services.iter().any(|service| services.contains(service))
            });
            self.outdated.policies.extend(affected.map(|(id, _)| id.clone()));
        }
    }

    /// Reads what has changed, and marks the targets whose policies differ. Returns the Ingresses among them.
    pub(crate) fn update(
        &mut self,
        services: &Reflector<KubeService>,
        mut gateways: Option<&mut Gateways>,
        dirty_services: &mut BTreeSet<ObjectKey>,
    ) -> Vec<ObjectKey> {
        let mut ingresses = Vec::new();
        let Some(objects) = self.objects.as_ref().filter(|objects| objects.is_listed()) else {
            return ingresses;
        };
        if let Some(gateways) = gateways
            .as_ref()
            .filter(|gateways| gateways.outdated.everything && gateways.grants != self.grants)
        {
            self.grants = gateways.grants.clone();
            self.outdated.everything = true;
        }
        let mut ids = std::mem::take(&mut self.outdated.policies);
        if std::mem::take(&mut self.outdated.everything) {
            ids.extend(self.read.keys().cloned());
        }
        if ids.is_empty() {
            return ingresses;
        }
        let referents = Referents { secrets: &objects.secrets, services, grants: &self.grants };
        for id in ids {
            self.read.remove(&id);
            self.read.extend(objects.get(&id).map(|object| (id.clone(), ReadPolicy::new(object, referents))));
            self.outdated.statuses.insert(id);
        }
        let mut oldest_first: Vec<_> = self.read.values().collect();
        oldest_first.sort_by_key(|policy| &policy.object.info.creation_order);
        let old = std::mem::replace(&mut self.index, PolicyIndex::new(&oldest_first));
        for target in self.index.difference(&old) {
            match (target.kind, &mut gateways) {
                (TargetKind::Ingress, _) => ingresses.push(target.key.clone()),
                (TargetKind::Service, _) => _ = dirty_services.insert(target.key.clone()),
                (TargetKind::GatewayApi(ApiKind::Gateway | ApiKind::ListenerSet), Some(gateways)) => {
                    gateways.outdated.everything = true
                }
                (TargetKind::GatewayApi(kind), Some(gateways)) => {
                    _ = gateways.outdated.routes.insert(ObjectId { kind, key: target.key.clone() })
                }
                (TargetKind::GatewayApi(_), None) => {}
            }
        }
        ingresses
    }

    /// `has_new_targets` says that what policies may be attached to has changed.
    pub(crate) fn report(&mut self, targets: PolicyTargets<'_>, has_new_targets: bool) -> GatewayChanges {
        let Some(objects) = self.objects.as_ref().filter(|objects| objects.is_listed()) else {
            return GatewayChanges::default();
        };
        let touched = std::mem::take(&mut self.outdated.statuses);
        for id in touched.iter().filter(|id| !self.read.contains_key(id)) {
            self.verdicts.remove(id);
            self.statuses.forget(id);
        }
        if has_new_targets || !touched.is_empty() {
            for (id, policy) in &self.read {
                let verdicts = status::verdicts(policy, &self.index, targets);
                if (touched.contains(id) || self.verdicts.get(id) != Some(&verdicts))
                    && let Some(object) = objects.get(id)
                {
                    self.statuses.set_entries(&object.info, &self.controller, status::entries(&verdicts));
                    self.verdicts.insert(id.clone(), verdicts);
                }
            }
        }
        self.statuses.take_changes()
    }

    pub(crate) fn add_pending_writes(&self, pending_writes: &mut PendingWrites) {
        pending_writes.statuses.extend(self.statuses.writes());
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = ObjectError> {
        self.statuses.errors()
    }
}
