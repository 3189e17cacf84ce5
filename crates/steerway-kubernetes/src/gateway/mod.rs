//! Gateway API. `docs/gateway.md` describes the behaviour.
//!
//! An edit of a route rebuilds that route and the route tables of its parents. An edit of what routes attach to,
//! which is rare, rebuilds everything.

mod api;
mod attachment;
mod backend_tls;
mod client_certificate;
mod condition_reason;
mod conditions;
mod external_auth;
mod filters;
mod grants;
mod listeners;
mod matches;
mod merged;
mod objects;
mod parameters;
pub(super) mod policies;
pub(super) mod provision;
mod proxy;
mod references;
mod report;
mod route_size;
mod rules;
mod status;
mod tables;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::service::PortRoutes;
use steerway_model::{ProxyPatch, Update};
use tokio::sync::mpsc;
use tokio::time::{Sleep, sleep};

use self::api::{ApiKind, ObjectId};
use self::attachment::{AttachedRoute, KindConflicts, Parent};
use self::backend_tls::BackendTlsPolicies;
use self::merged::MergedGateways;
use self::objects::{ObjectCache, Outdated};
use self::policies::PolicyIndex;
use self::provision::DataPlane;
use self::proxy::{ProxyBuildReport, ProxyOutput};
use self::references::{Grants, TlsDependencies, TlsRefResolver};
use self::rules::BackendContext;
use self::status::Statuses;
use super::object::{ApiResource, ObjectKey};
use super::reflector::Reflector;
use super::secret::Secret;
use super::service::KubeService;
use super::system_roots::SystemRoots;
use super::watch::{WatchRegistry, WatchScope};
use super::{GatewaySettings, on_demand};
use crate::discovery::{self, ServedVersions};

/// How long the first list of a newly referenced ConfigMap may delay all Gateways. Then only that reference fails.
const CONFIG_MAP_WAIT: Duration = Duration::from_secs(1);

/// In each version, the best one first.
pub(super) fn resources_of_routes_and_gateways() -> Vec<ApiResource> {
    ApiKind::resources_of(api::GROUP)
}

/// What Gateways need to know about Services.
#[derive(Clone, Copy)]
pub(super) struct ServiceLookup<'a> {
    pub(super) services: &'a Reflector<KubeService>,
    pub(super) has_ready_pod: &'a dyn Fn(&ObjectKey) -> bool,
}

/// What has changed since the last call of `Gateways::take_changes`.
#[derive(Default)]
pub(super) struct GatewayChanges {
    pub(super) has_new_writes: bool,
    pub(super) has_new_errors: bool,
}

pub(super) struct Gateways {
    settings: GatewaySettings,
    has_mesh: bool,
    registry: WatchRegistry,
    scopes: Vec<WatchScope>,
    discovery: mpsc::Receiver<ServedVersions>,
    /// `None` until discovery has a result.
    served: Option<ServedVersions>,
    objects: ObjectCache,
    /// Whether anything has been built from `objects`. Until then, every ConfigMap is waited for.
    has_built: bool,
    config_map_wait: Option<Pin<Box<Sleep>>>,
    outdated: Outdated,
    grants: Grants,
    dependencies: TlsDependencies,
    merged_gateways: MergedGateways,
    policies: BackendTlsPolicies,
    /// The routes that have a parent of ours.
    routes: HashMap<ObjectId, AttachedRoute>,
    summaries: BTreeMap<ObjectKey, ProxyBuildReport>,
    kind_conflicts: HashMap<Parent, KindConflicts>,
    /// The routes for gRPC clients and sidecars, by Service and port.
    service_routes: HashMap<ObjectKey, HashMap<usize, PortRoutes>>,
    statuses: Statuses,
    data_planes: BTreeMap<ObjectKey, Arc<DataPlane>>,
}

impl Gateways {
    pub(super) fn new(
        settings: GatewaySettings,
        has_mesh: bool,
        registry: &WatchRegistry,
        scopes: &[WatchScope],
    ) -> Self {
        Self {
            settings,
            has_mesh,
            registry: registry.clone(),
            scopes: scopes.to_vec(),
            discovery: discovery::start(registry, api::GROUP, ApiKind::resources_of(api::GROUP)),
            served: None,
            objects: ObjectCache::new(registry, scopes, &ServedVersions::default()),
            has_built: false,
            config_map_wait: None,
            outdated: Default::default(),
            grants: Default::default(),
            dependencies: Default::default(),
            merged_gateways: Default::default(),
            policies: Default::default(),
            routes: Default::default(),
            summaries: Default::default(),
            kind_conflicts: Default::default(),
            service_routes: Default::default(),
            statuses: Default::default(),
            data_planes: Default::default(),
        }
    }

    /// Reads what routes attach to, if that has changed. Returns whether `build` can go ahead.
    pub(super) fn prepare(
        &mut self,
        secrets: &Reflector<Secret>,
        system_roots: &SystemRoots,
        cx: &mut Context<'_>,
    ) -> bool {
        if self.served.is_none() || !self.objects.is_listed() {
            return false;
        }
        if self.outdated.everything {
            self.read_parents(secrets, system_roots);
            let scopes = on_demand::by_name(self.dependencies.config_maps.values().flatten(), &self.scopes);
            if self.objects.config_maps.set_scopes(scopes) && self.has_built {
                self.config_map_wait.get_or_insert_with(|| Box::pin(sleep(CONFIG_MAP_WAIT)));
            }
        }
        self.objects.config_maps.is_listed()
            || (self.has_built
                && self.config_map_wait.as_mut().is_none_or(|wait| wait.as_mut().poll(cx).is_ready()))
    }

    pub(super) fn needs_secrets(&self) -> bool {
        self.served.as_ref().is_some_and(|served| served.resource(ApiKind::Gateway.name()).is_some())
    }

    pub(super) fn routes_of(&self, service: &ObjectKey, port: u16) -> Option<&PortRoutes> {
        self.service_routes.get(service)?.get(&port.into())
    }

    pub(super) fn apply_events(&mut self, cx: &mut Context<'_>) {
        while let Poll::Ready(Some(served)) = self.discovery.poll_recv(cx) {
            tracing::info!(kinds = ?served, "Gateway API in this cluster");
            // What has been built stays until the new caches have listed.
            self.objects = ObjectCache::new(&self.registry, &self.scopes, &served);
            self.served = Some(served);
            self.outdated.everything = true;
            self.has_built = false;
        }
        self.objects.apply_events(cx, &mut self.outdated);
    }

    pub(super) fn handle_secret(&mut self, secret: &ObjectKey) {
        self.outdated.everything |= self.dependencies.secrets.contains(secret);
    }

    pub(super) fn handle_services(&mut self, services: &BTreeSet<&ObjectKey>) {
        if !self.outdated.everything && !services.is_empty() {
            let users = self
                .routes
                .iter()
                .filter(|(_, attached)| attached.services().any(|service| services.contains(service)));
            self.outdated.routes.extend(users.map(|(id, _)| id.clone()));
        }
    }

    /// `dirty_services` has the Services that have changed, or whose endpoints have. It gains those whose routes change.
    /// Returns whether any Gateway or route was built.
    pub(super) fn build(
        &mut self,
        lookup: ServiceLookup<'_>,
        attached: &PolicyIndex,
        dirty_services: &mut BTreeSet<ObjectKey>,
        update: &mut Update,
    ) -> bool {
        let Outdated { everything, mut routes, policies: _, mut statuses } =
            std::mem::take(&mut self.outdated);
        self.has_built = true;
        self.config_map_wait = None;
        let mut parents = BTreeSet::new();
        if everything {
            parents.extend(self.summaries.keys().cloned().map(Parent::Gateway));
            parents.extend(self.merged_gateways.by_gateway.keys().cloned().map(Parent::Gateway));
            routes.extend(
                self.routes.keys().cloned().chain(self.objects.routes().map(|route| route.id().clone())),
            );
            statuses.extend(self.all_but_routes());
        }
        let context = BackendContext {
            services: lookup.services,
            grants: Some(&self.grants),
            has_mesh: self.has_mesh,
            policies: &self.policies,
            attached,
        };
        let has_changed = everything || !routes.is_empty();
        for id in routes {
            let new = self
                .objects
                .route(&id)
                .and_then(|route| AttachedRoute::new(route, &self.objects, &self.merged_gateways, context));
            let old = self.routes.remove(&id);
            parents.extend(
                old.iter()
                    .chain(&new)
                    .flat_map(|attached| &attached.attachments)
                    .map(|attachment| attachment.parent.clone()),
            );
            self.routes.extend(new.map(|new| (id.clone(), new)));
            statuses.insert(id);
        }
        statuses.extend(self.build_parents(&parents, attached, dirty_services, update));
        let rebuilt = parents
            .into_iter()
            .filter_map(|parent| if let Parent::Gateway(key) = parent { Some(key) } else { None });
        self.report(statuses, rebuilt.collect(), dirty_services, lookup);
        has_changed
    }

    fn read_parents(&mut self, secrets: &Reflector<Secret>, system_roots: &SystemRoots) {
        self.grants = Grants::of(&self.objects);
        let mut resolver = TlsRefResolver {
            objects: &self.objects,
            secrets,
            grants: &self.grants,
            dependencies: TlsDependencies::default(),
        };
        self.merged_gateways = MergedGateways::new(&self.settings.controller, &mut resolver);
        self.policies = BackendTlsPolicies::new(&mut resolver, system_roots);
        self.dependencies = resolver.dependencies;
    }

    /// Returns the routes that have, or had, a kind conflict at these parents.
    fn build_parents(
        &mut self,
        parents: &BTreeSet<Parent>,
        policies: &PolicyIndex,
        dirty_services: &mut BTreeSet<ObjectKey>,
        update: &mut Update,
    ) -> Vec<ObjectId> {
        let mut routes_by_parent: BTreeMap<_, Vec<&AttachedRoute>> =
            parents.iter().map(|parent| (parent, Vec::new())).collect();
        if !parents.is_empty() {
            for attached in self.routes.values() {
                for attachment in &attached.attachments {
                    if let Some(routes) = routes_by_parent.get_mut(&attachment.parent)
                        && routes.last().is_none_or(|last| !std::ptr::eq(*last, attached))
                    {
                        routes.push(attached);
                    }
                }
            }
        }
        let mut affected = Vec::new();
        for (parent, mut routes) in routes_by_parent {
            routes.sort_unstable_by_key(|AttachedRoute { route, .. }| {
                (&route.info.creation_order, route.id().kind)
            });
            let mut kind_conflicts = KindConflicts::new();
            match parent {
                Parent::Gateway(key) => {
                    self.summaries.remove(key);
                    let proxy = self.merged_gateways.by_gateway.get(key).map(|merged| {
                        let ProxyOutput { proxy, summary, kind_conflicts: conflicts } =
                            proxy::build(merged, &routes, &self.policies, policies, &self.settings.bind);
                        kind_conflicts = conflicts;
                        self.summaries.insert(key.clone(), summary);
                        let grants = Some(Arc::new(grants::of_gateway(merged, &self.objects)));
                        Arc::new(ProxyPatch { grants, ..proxy })
                    });
                    update.proxies.push((key.to_string().into(), proxy));
                }
                Parent::Service(key) => {
                    let mut by_port: HashMap<_, Vec<_>> = HashMap::new();
                    for attached in routes {
                        for port in attached.sections_at(parent) {
                            by_port
                                .entry((port, &attached.route.key().namespace))
                                .or_default()
                                .push(attached);
                        }
                    }
                    let mut tables: HashMap<_, PortRoutes> = HashMap::new();
                    for ((port, namespace), routes) in by_port {
                        let table = tables::of_service(routes, port, &mut kind_conflicts).into();
                        let of_port = tables.entry(port).or_default();
                        if *namespace == key.namespace {
                            of_port.of_producer = Some(table);
                        } else {
                            of_port.by_consumer.insert(namespace.clone(), table);
                        }
                    }
                    self.service_routes.remove(key);
                    if !tables.is_empty() {
                        self.service_routes.insert(key.clone(), tables);
                    }
                    dirty_services.insert(key.clone());
                }
            }
            let before = self.kind_conflicts.remove(parent).unwrap_or_default();
            affected.extend(before.keys().chain(kind_conflicts.keys()).map(|(id, _)| id.clone()));
            if !kind_conflicts.is_empty() {
                self.kind_conflicts.insert(parent.clone(), kind_conflicts);
            }
        }
        affected
    }
}
