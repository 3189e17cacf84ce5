//! Turns the reflectors' events into updates. An EndpointSlice's event rebuilds only its own Service.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::mesh::Workloads;
use steerway_model::{Name, ServicePatch, Update};
use tokio::sync::watch;

use super::gateway::policies::{AttachedPolicies, PolicyTargets};
use super::gateway::{GatewayChanges, Gateways, ServiceLookup};
use super::ingress::{Ingresses, SharedObjects};
use super::object::{Object, ObjectKey};
use super::pending_writes::PendingWrites;
use super::reflector::Reflector;
use super::secret::Secret;
use super::service::{KubeService, Port};
use super::settings::KubernetesSettings;
use super::slice::EndpointSlice;
use super::system_roots::SystemRoots;
use super::watch::{Cluster, WatchRegistry, WatchScope};

pub(super) struct Controller {
    services: Reflector<KubeService>,
    slices: Reflector<EndpointSlice>,
    /// Secrets are watched only once Ingresses or Gateways need them.
    secrets: Reflector<Secret>,
    reads_secrets: bool,
    ingresses: Option<Ingresses>,
    gateways: Option<Gateways>,
    policies: AttachedPolicies,
    /// `None` without a mesh.
    workloads: Option<Workloads>,
    /// Whether a Service or an Ingress has changed since the status of policies was last derived.
    has_new_targets: bool,
    /// The names of each Service's slices. The Service need not exist.
    slices_of: HashMap<ObjectKey, BTreeSet<Name>>,
    /// The service names of each Service's ports in the last update that had it.
    sent_ports: HashMap<ObjectKey, Vec<Name>>,
    /// The deleted Services whose slices are still there.
    deleted_services: HashMap<ObjectKey, Arc<Object<KubeService>>>,
    /// The Services to rebuild.
    dirty_services: BTreeSet<ObjectKey>,
    /// The TLS Secrets that have changed since the last update.
    dirty_secrets: BTreeSet<ObjectKey>,
    has_loaded: bool,
    registry: WatchRegistry,
    scopes: Vec<WatchScope>,
    system_roots: SystemRoots,
    pending_writes: watch::Sender<Arc<PendingWrites>>,
}

impl Controller {
    pub(super) fn new(
        settings: KubernetesSettings,
        system_roots: SystemRoots,
        registry: &WatchRegistry,
        pending_writes: watch::Sender<Arc<PendingWrites>>,
    ) -> Self {
        let mut scopes: Vec<_> = settings
            .namespaces
            .into_iter()
            .map(|namespace| WatchScope { namespace: Some(namespace), name: None })
            .collect();
        if scopes.is_empty() {
            scopes.push(WatchScope::default());
        }
        let of_ingress =
            settings.ingress.as_ref().map(|ingress| format!("steerway/ingress-{}", ingress.first_class()));
        let controller = settings.gateway.as_ref().map(|gateway| gateway.controller.clone()).or(of_ingress);
        let has_mesh = settings.mesh.is_some();
        Self {
            workloads: settings.mesh.map(|trust_domain| Workloads::new(trust_domain, registry, &scopes)),
            policies: AttachedPolicies::new(controller, registry, &scopes),
            has_new_targets: false,
            services: Reflector::new(registry, &scopes),
            slices: Reflector::new(registry, &scopes),
            ingresses: settings.ingress.map(|settings| Ingresses::new(settings, registry, &scopes)),
            gateways: settings.gateway.map(|settings| Gateways::new(settings, has_mesh, registry, &scopes)),
            secrets: Reflector::new(registry, &[]),
            reads_secrets: false,
            slices_of: HashMap::new(),
            sent_ports: HashMap::new(),
            deleted_services: HashMap::new(),
            dirty_services: BTreeSet::new(),
            dirty_secrets: BTreeSet::new(),
            has_loaded: false,
            registry: registry.clone(),
            scopes,
            system_roots,
            pending_writes,
        }
    }

    pub(super) fn poll_changes(&mut self, cx: &mut Context<'_>) -> Poll<Update> {
        self.apply_events(cx);
        let are_gateways_listed = self.secrets.is_listed()
            && self
                .gateways
                .as_mut()
                .is_none_or(|gateways| gateways.prepare(&self.secrets, &self.system_roots, cx));
        let are_policies_listed = self.policies.is_listed();
        // After the first load, a newly installed CRD delays only the routes while it is listed.
        if !(self.services.is_listed()
            && self.slices.is_listed()
            && self.workloads.as_ref().is_none_or(Workloads::is_listed)
            && self.ingresses.as_ref().is_none_or(Ingresses::is_listed)
            && (self.has_loaded || (are_gateways_listed && are_policies_listed)))
        {
            return Poll::Pending;
        }
        let mut update = Update::default();
        if are_policies_listed {
            let is_ingress_whole = self.build_ingress(cx);
            if !is_ingress_whole && !self.has_loaded {
                return Poll::Pending;
            }
            self.publish_proxies(is_ingress_whole, are_gateways_listed, &mut update);
        }
        let mut dirty = std::mem::take(&mut self.dirty_services);
        // A derived service is built with its first member.
        let derived = self
            .ingresses
            .iter()
            .flat_map(|ingresses| dirty.iter().flat_map(|key| ingresses.derived_services(key)));
        let firsts: Vec<_> =
            derived.filter_map(|derived| Some(derived.members.first()?.service.clone())).collect();
        dirty.extend(firsts);
        for key in dirty {
            self.build_service(key, &mut update);
        }
        self.workloads.iter_mut().for_each(|workloads| workloads.publish(&self.services, &mut update));
        for key in std::mem::take(&mut self.dirty_secrets) {
            let identity = self.secrets.get(&key).and_then(|secret| secret.body.identity.clone().ok());
            update.certificates.push((key.to_string().into(), identity));
        }
        let is_first = !std::mem::replace(&mut self.has_loaded, true);
        if is_first || !update.is_empty() { Poll::Ready(update) } else { Poll::Pending }
    }

    pub(super) fn handles_ingress(&self, ingress: &ObjectKey) -> bool {
        self.ingresses.as_ref().and_then(|ingresses| ingresses.is_ours(ingress)) == Some(true)
    }

    /// Reads the policies first. Returns false while the result waits for a list.
    fn build_ingress(&mut self, cx: &mut Context<'_>) -> bool {
        let targets = self.policies.update(&self.services, self.gateways.as_mut(), &mut self.dirty_services);
        let Some(ingresses) = &mut self.ingresses else { return true };
        targets.iter().for_each(|ingress| ingresses.handle_new_policies(ingress));
        // Manifests have no EndpointSlices.
        let is_offline = matches!(self.registry.cluster, Cluster::Offline(_));
        let has_ready_pod =
            |service: &ObjectKey| is_offline || has_ready_pod(service, &self.slices_of, &self.slices);
        let shared = SharedObjects {
            services: &self.services,
            secrets: &self.secrets,
            policies: &self.policies.index,
            has_ready_pod: &has_ready_pod,
        };
        ingresses.build(shared, cx)
    }

    fn publish_proxies(&mut self, is_ingress_whole: bool, are_gateways_listed: bool, update: &mut Update) {
        let of_ingress = match &mut self.ingresses {
            Some(ingresses) if is_ingress_whole => ingresses.publish(update, &mut self.dirty_services),
            _ => GatewayChanges::default(),
        };
        self.has_new_targets |= self.ingresses.as_mut().is_some_and(Ingresses::take_new_targets);
        let (has_new_gateways, of_gateways) =
            if are_gateways_listed { self.build_gateways(update) } else { Default::default() };
        let targets = PolicyTargets {
            gateways: self.gateways.as_ref(),
            ingresses: self.ingresses.as_ref(),
            services: &self.services,
        };
        let of_policies = if are_gateways_listed {
            self.policies.report(targets, std::mem::take(&mut self.has_new_targets) || has_new_gateways)
        } else {
            GatewayChanges::default()
        };
        if of_ingress.has_new_writes || of_gateways.has_new_writes || of_policies.has_new_writes {
            let mut pending_writes = PendingWrites::default();
            self.ingresses.iter().for_each(|ingresses| ingresses.add_pending_writes(&mut pending_writes));
            self.gateways.iter().for_each(|gateways| gateways.add_pending_writes(&mut pending_writes));
            self.policies.add_pending_writes(&mut pending_writes);
            self.pending_writes.send_replace(Arc::new(pending_writes));
        }
        if of_ingress.has_new_errors || of_gateways.has_new_errors || of_policies.has_new_errors {
            let errors = (self.ingresses.iter().flat_map(Ingresses::errors))
                .chain(self.gateways.iter().flat_map(Gateways::errors))
                .chain(self.policies.errors());
            self.registry.reporter.set_object_errors("objects", errors);
        }
    }

    /// Also returns whether any Gateway or route was rebuilt.
    fn build_gateways(&mut self, update: &mut Update) -> (bool, GatewayChanges) {
        let Some(gateways) = &mut self.gateways else {
            return Default::default();
        };
        let has_ready_pod = |service: &ObjectKey| has_ready_pod(service, &self.slices_of, &self.slices);
        let lookup = ServiceLookup { services: &self.services, has_ready_pod: &has_ready_pod };
        let has_built = gateways.build(lookup, &self.policies.index, &mut self.dirty_services, update);
        (has_built, gateways.take_changes())
    }

    fn apply_events(&mut self, cx: &mut Context<'_>) {
        if let Some(gateways) = &mut self.gateways {
            gateways.apply_events(cx);
        }
        if !self.reads_secrets
            && (self.ingresses.is_some() || self.gateways.as_ref().is_some_and(Gateways::needs_secrets))
        {
            self.secrets = Reflector::new(&self.registry, &self.scopes);
            self.reads_secrets = true;
        }
        let services = self.services.apply_events(cx);
        if let Some(workloads) = &mut self.workloads {
            workloads.apply_events(cx, &services, &self.services, &mut self.dirty_services);
        }
        let deleted = services.iter().filter(|service| self.services.get(&service.key).is_none());
        self.deleted_services.extend(deleted.map(|service| (service.key.clone(), service.clone())));
        let secrets = self.secrets.apply_events(cx);
        let services = services.iter().map(|service| &service.key);
        let secrets = secrets.iter().map(|secret| &secret.key);
        self.dirty_services.extend(services.clone().cloned());
        self.dirty_secrets.extend(secrets.clone().cloned());
        if let Some(gateways) = &mut self.gateways {
            for secret in secrets.clone() {
                gateways.handle_secret(secret);
            }
            gateways.handle_services(&services.clone().collect());
        }
        self.has_new_targets |= services.len() > 0;
        self.policies.apply_events(cx, &services.clone().collect());
        if let Some(ingresses) = &mut self.ingresses {
            ingresses.apply_events(cx, services, secrets);
        }
        for slice in self.slices.apply_events(cx) {
            let Some(service) = slice.body.service.as_ref().map(|name| slice.key.sibling(name)) else {
                continue;
            };
            let names = self.slices_of.entry(service.clone()).or_default();
            if self.slices.get(&slice.key).is_some_and(|now| now.body.service == slice.body.service) {
                names.insert(slice.key.name.clone());
            } else {
                names.remove(&slice.key.name);
            }
            if names.is_empty() {
                self.slices_of.remove(&service);
            }
            self.ingresses.iter_mut().for_each(|ingresses| ingresses.handle_endpoints(&service));
            self.dirty_services.insert(service);
        }
    }

    fn slices_of(&self, service: &ObjectKey) -> Vec<Arc<Object<EndpointSlice>>> {
        let names = self.slices_of.get(service).into_iter().flatten();
        names.filter_map(|name| self.slices.get(&service.sibling(name))).collect()
    }

    fn patch_of(&self, service: &ObjectKey, port: u16) -> Option<ServicePatch> {
        let object = self.services.get(service)?;
        let port =
            object.body.ports.iter().find(|own| own.number == port).cloned().unwrap_or(Port::unlisted(port));
        let slices = self.slices_of(service);
        Some(self.port_patch(&object, &port, &slices))
    }

    fn port_patch(
        &self,
        service: &Object<KubeService>,
        port: &Port,
        slices: &[Arc<Object<EndpointSlice>>],
    ) -> ServicePatch {
        let slices = slices.iter().map(|slice| &slice.body);
        let mut patch = service.body.to_patch(&service.key, port, slices, &self.system_roots);
        if let Some(workloads) = &self.workloads {
            patch.protocol = Some(port.mesh_protocol());
            workloads.identify(&service.key, &service.body, port, &mut patch);
        }
        patch
    }

    /// Follows the slices of a deleted Service until they are deleted too.
    fn build_orphaned_endpoints(&mut self, key: &ObjectKey, update: &mut Update) {
        let Some(service) = self.deleted_services.remove(key) else { return };
        let slices = self.slices_of(key);
        let is_orphaned = !slices.is_empty() && self.services.get(key).is_none();
        for port in service.body.ports.iter().chain(&service.body.udp_ports) {
            let endpoints = is_orphaned.then(|| self.port_patch(&service, port, &slices).endpoints).flatten();
            update.orphaned_endpoints.push((port.service_name(key), endpoints));
        }
        if is_orphaned {
            self.deleted_services.insert(key.clone(), service);
        }
    }

    fn build_service(&mut self, key: ObjectKey, update: &mut Update) {
        self.build_orphaned_endpoints(&key, update);
        let mut ports = Vec::new();
        let mut endpoints = Vec::new();
        if let Some(object) = self.services.get(&key) {
            let slices = self.slices_of(&key);
            let misplaced_guard = self.policies.index.misplaced_port_guard(&key, &object.body);
            let unlisted = self.ingresses.iter().flat_map(|ingresses| ingresses.unlisted_ports(&key));
            let listed = object.body.ports.iter().chain(&object.body.udp_ports).cloned();
            for port in listed.chain(unlisted.map(Port::unlisted)) {
                let mut patch = self.port_patch(&object, &port, &slices);
                if port.is_tcp() {
                    let routes =
                        self.gateways.as_ref().and_then(|gateways| gateways.routes_of(&key, port.number));
                    let routes = routes.cloned().unwrap_or_default();
                    patch.mesh = self
                        .workloads
                        .as_ref()
                        .map(|_| Arc::new(object.body.to_mesh_service(&port, &routes)));
                    patch.routes = routes.of_producer;
                    endpoints.extend(patch.endpoints.clone().map(|own| (port.number, own)));
                }
                let settings = self.policies.index.of_service(&key, &port.name);
                patch.balancer = settings.balancer;
                let of_service = std::mem::replace(&mut patch.policies, settings.policies);
                patch.policies.inherit(&of_service);
                misplaced_guard.iter().for_each(|failure| patch.policies.inherit(failure));
                let name = port.service_name(&key);
                update.services.push((name.clone(), Some(Arc::new(patch))));
                ports.push(name);
            }
        }
        if let Some(workloads) = &mut self.workloads {
            let has_selector =
                self.services.get(&key).is_some_and(|service| !service.body.selector.is_empty());
            workloads.set_endpoints(&key, has_selector, &endpoints);
        }
        let derived = self.ingresses.iter().flat_map(|ingresses| ingresses.derived_services(&key));
        for derived in
            derived.filter(|derived| derived.members.first().is_some_and(|first| first.service == key))
        {
            if let Some(patch) = derived.to_patch(|service, port| self.patch_of(service, port)) {
                update.services.push((derived.name.clone(), Some(Arc::new(patch))));
                ports.push(derived.name.clone());
            }
        }
        let gone = self.sent_ports.remove(&key).into_iter().flatten().filter(|port| !ports.contains(port));
        update.services.extend(gone.map(|name| (name, None)));
        if !ports.is_empty() {
            self.sent_ports.insert(key, ports);
        }
    }
}

fn has_ready_pod(
    service: &ObjectKey,
    slices_of: &HashMap<ObjectKey, BTreeSet<Name>>,
    slices: &Reflector<EndpointSlice>,
) -> bool {
    let names = slices_of.get(service).into_iter().flatten();
    names.filter_map(|name| slices.get(&service.sibling(name))).any(|slice| slice.body.has_ready_endpoint())
}
