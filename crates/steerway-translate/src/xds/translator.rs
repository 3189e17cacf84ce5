//! Keeps the store synced with the IR. Only what a change touches is translated again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use steerway_model::resource_names::ServerResource;
use steerway_model::{Changes, Name, Proxy, ProxyStage, Route, Service};
use steerway_server::{Batch, InvalidResource, Resource, ResourceType};

use super::encoded::EncodedProxy;
use super::endpoints::{self, DnsAnswers};
use super::grpc_server::{self, ServerResources};
use super::isolation::{IsolatedBatch, Subject, TranslationErrors};
use super::mesh::{self, Member, Members, MeshSettings};
use super::proxy::TranslatedProxy;
use super::services::{
    Providers, RoutingSettings, ServiceView, Topology, TranslatedService, TranslatedServices,
};
use super::{cluster, listener, routes};
use crate::node_class::vhds_layer;
use crate::node_class::{GRPC, consumer_routes_layer};

#[derive(Debug, Default)]
pub struct Translator {
    pub(super) services: TranslatedServices,
    /// For each service, the services whose gRPC routes lead to it.
    callers: HashMap<Name, HashSet<Name>>,
    proxies: HashMap<ProxyStage, TranslatedProxy>,
    /// Apart from `proxies`, since a failed translation must leave those as they were.
    encoded: HashMap<ProxyStage, EncodedProxy>,
    server_resources: ServerResources,
    members: Members,
    /// How many services prefer zones.
    zone_preferences: usize,
    providers: Providers,
    errors: TranslationErrors,
}

/// What must be translated again because services have changed.
#[derive(Default)]
struct Stale {
    grpc_routes: BTreeSet<Name>,
    /// The services whose clusters and secrets differ, in each proxy that uses them.
    clusters: Vec<Name>,
    /// The proxies whose routes depend on a changed setting.
    proxies: BTreeSet<ProxyStage>,
}

impl Translator {
    pub fn new(mesh: MeshSettings) -> Self {
        let mut translator = Self::default();
        translator.members.settings = mesh;
        translator
    }

    /// A service or proxy that fails keeps its last good state, and holds up no other.
    pub fn apply(&mut self, changes: &Changes, dns: &impl DnsAnswers) -> Batch {
        let mut output = IsolatedBatch::new(std::mem::take(&mut self.errors));
        let mut stale = Stale::default();
        for (name, service) in &changes.services {
            self.update_service(name, service.as_ref(), dns, &mut stale, &mut output);
        }
        for (name, workload) in &changes.workloads {
            self.members.handle_workload(name, workload.as_ref());
        }
        for (name, translated) in
            stale.grpc_routes.iter().filter_map(|name| self.services.get_key_value(name))
        {
            output.attempt(Subject::Service(name.clone()), |batch| {
                let view = ServiceView::for_grpc(&self.services);
                let routes = routes::for_grpc(name, &translated.service.settings.routes, view);
                batch.layer(GRPC).put(Resource::new(&routes)?);
                for (namespace, own) in consumer_routes(&translated.service) {
                    let routes = routes::for_grpc(name, own, view);
                    batch.layer(&consumer_routes_layer(namespace)).put(Resource::new(&routes)?);
                }
                Ok(())
            });
        }
        for (ProxyStage { proxy, stage }, translated) in &self.proxies {
            for service in stale.clusters.iter().filter(|service| translated.services.contains(*service)) {
                output.attempt_in(*stage, Subject::Service(service.clone()), |batch| {
                    translated.update_service(proxy, service, &self.services, batch)
                });
            }
        }
        changes.of_envoys().for_each(|(envoys, _)| output.clear_error(&Subject::Proxy(envoys.proxy)));
        for (envoys, proxy) in changes.of_envoys() {
            // A removed proxy is translated as an empty one, which withdraws all of its resources.
            if self.update_proxy(&envoys, Some(proxy.cloned().unwrap_or_default()), &mut output) {
                stale.proxies.remove(&envoys);
                if proxy.is_none() {
                    self.proxies.remove(&envoys);
                    self.encoded.remove(&envoys);
                }
            }
        }
        for name in &stale.proxies {
            self.update_proxy(name, None, &mut output);
        }
        output.finish(&mut self.errors)
    }

    /// Translates the resources that are the service's alone, and adds those that depend on it to `stale`.
    fn update_service(
        &mut self,
        name: &Name,
        service: Option<&Arc<Service>>,
        dns: &impl DnsAnswers,
        stale: &mut Stale,
        output: &mut IsolatedBatch,
    ) {
        let subject = Subject::Service(name.clone());
        let old = self.services.get(name).map(|old| &*old.service);
        output.clear_error(&subject);
        let translate = |batch: &mut Batch| {
            let [old_served, served] = [old, service.map(Arc::as_ref)].map(unless_removed);
            if old_served.map(|old| (&old.settings, old.is_placeholder))
                != served.map(|new| (&new.settings, new.is_placeholder))
            {
                self.server_resources.translate(name, served, &self.members.settings.trust_domain, batch)?;
            }
            translate_service(name, old, service.map(Arc::as_ref), dns, batch)
        };
        if !output.attempt(subject, translate) {
            return;
        }
        let new = service
            .map(|service| TranslatedService { service: service.clone(), topology: Topology::of(service) });
        let new_topology = new.as_ref().map(|new| new.topology);
        let old = self.replace_service(name, new);
        let has_new_topology = old.as_ref().map(|old| old.topology) != new_topology;
        let old_settings = old.as_ref().map(|old| &old.service.settings);
        let new_settings = service.map(|service| &service.settings);
        if has_new_topology || old_settings.map(RoutingSettings::of) != new_settings.map(RoutingSettings::of)
        {
            stale.grpc_routes.extend(self.callers.get(name).into_iter().flatten().cloned());
            for (proxy, _) in self.proxies.iter().filter(|(_, translated)| translated.depends_on(name)) {
                stale.proxies.insert(proxy.clone());
                if let Some(encoded) = self.encoded.get_mut(proxy) {
                    encoded.changed_services.insert(name.clone());
                }
            }
        }
        let [old_served, served] =
            [old.as_ref().map(|old| &*old.service), service.map(Arc::as_ref)].map(unless_removed);
        if has_new_topology || old_settings != new_settings || old_served.is_some() != served.is_some() {
            stale.grpc_routes.extend(served.map(|_| name.clone()));
            stale.clusters.push(name.clone());
            self.members.handle_service(name, old_served, served);
        }
    }

    /// Returns whether the proxy was translated. Without `new`, it only picks up the changes of its services.
    fn update_proxy(
        &mut self,
        envoys: &ProxyStage,
        new: Option<Arc<Proxy>>,
        output: &mut IsolatedBatch,
    ) -> bool {
        let name = &envoys.proxy;
        let mut translated = self.proxies.get(envoys).cloned().unwrap_or_default();
        if let Some(new) = new {
            translated.replace(new);
        }
        let mut encoded = self.encoded.remove(envoys).unwrap_or_default();
        let is_translated = output.attempt_in(envoys.stage, Subject::Proxy(name.clone()), |batch| {
            translated.update(name, &mut encoded, &self.services, &self.providers, batch)
        });
        if is_translated {
            self.proxies.insert(envoys.clone(), translated);
            self.encoded.insert(envoys.clone(), encoded);
        }
        is_translated
    }

    /// Translates the endpoints of services whose DNS names have new addresses.
    pub fn readdress(&mut self, services: &BTreeSet<Name>, dns: &impl DnsAnswers) -> Batch {
        let mut output = IsolatedBatch::new(std::mem::take(&mut self.errors));
        for (name, TranslatedService { service, .. }) in
            services.iter().filter_map(|name| self.services.get_key_value(name))
        {
            output.attempt(Subject::Service(name.clone()), |batch| {
                endpoints::translate(name, service, false, dns, batch)
            });
        }
        output.finish(&mut self.errors)
    }

    /// Makes the resources that xDS-enabled gRPC servers have come to ask for, and drops those that none asks for.
    pub fn update_server_resources(&mut self, requested: &[Name], expired: &[Name]) -> Batch {
        let mut output = IsolatedBatch::new(std::mem::take(&mut self.errors));
        for (names, is_requested) in [(expired, false), (requested, true)] {
            for (name, resource) in names.iter().filter_map(|name| Some((name, ServerResource::parse(name)?)))
            {
                if is_requested {
                    self.server_resources.add(name, resource);
                } else {
                    self.server_resources.remove(name, resource);
                }
                if let Some((key, translated)) = self.services.get_key_value(resource.service) {
                    let service = unless_removed(is_requested.then_some(&*translated.service));
                    output.attempt(Subject::Service(key.clone()), |batch| {
                        grpc_server::translate(name, service, &self.members.settings.trust_domain, batch)
                    });
                }
            }
        }
        output.finish(&mut self.errors)
    }

    /// The names that xDS-enabled gRPC servers have asked for of a service.
    pub fn server_resources(&self, service: &str) -> impl Iterator<Item = &Name> {
        self.server_resources.of(service)
    }

    /// Adds, changes or removes the member on a stream. It takes effect with the next `translate_members`.
    pub fn set_member(&mut self, stream: u64, member: Option<Member>) {
        self.members.set(stream, member);
    }

    /// A member has accepted a listener or a route table.
    pub fn handle_member_ack(&mut self, stream: u64) {
        self.members.handle_ack(stream);
    }

    /// Writes the layers of the members that something has changed for, and returns their streams. `has_listener` says
    /// whether a member's Envoy has a listener and its routes.
    pub fn translate_members(
        &mut self,
        has_listener: &dyn Fn(u64, &str) -> bool,
        batch: &mut Batch,
    ) -> Vec<u64> {
        let streams = self.members.stale();
        self.members.publish(ServiceView::for_sidecars(&self.services), has_listener, batch);
        streams
    }

    /// The services that a member needs, and that do not exist or have not been loaded.
    pub fn unknown_services_of(&self, stream: u64) -> impl Iterator<Item = &Name> {
        self.members.services_of(stream).filter(|name| !self.services.contains_key(*name))
    }

    pub fn is_used_by_members(&self, service: &Name) -> bool {
        self.members.uses(service)
    }

    /// Whether a service stands in for one that its source does not have.
    pub fn is_placeholder(&self, service: &str) -> bool {
        self.services.get(service).is_some_and(|translated| translated.service.is_placeholder)
    }

    /// Whether a client's zone makes any difference.
    pub fn has_zone_preferences(&self) -> bool {
        self.zone_preferences > 0
    }

    /// Takes effect with the next translation of each proxy.
    pub fn set_providers(&mut self, providers: Providers) {
        if self.providers != providers {
            self.providers = providers;
            self.encoded.clear();
        }
    }

    /// Translates proxies again whose OpenID providers have changed.
    pub fn retranslate(&mut self, proxies: &BTreeSet<ProxyStage>) -> Batch {
        let mut output = IsolatedBatch::new(std::mem::take(&mut self.errors));
        for name in proxies {
            self.update_proxy(name, None, &mut output);
        }
        output.finish(&mut self.errors)
    }

    /// Whether `expire_filters` has work to do.
    pub fn has_unused_filters(&self) -> bool {
        self.proxies.values().any(|proxy| proxy.filters.has_unused())
            || self.encoded.values().any(EncodedProxy::has_unused_settings)
    }

    /// Drops the filters and the table settings of policies that no route has used since the last call.
    pub fn expire_filters(&mut self) -> Batch {
        let mut output = IsolatedBatch::new(std::mem::take(&mut self.errors));
        for (ProxyStage { proxy: name, stage }, proxy) in
            self.proxies.iter_mut().filter(|(_, proxy)| proxy.filters.has_unused())
        {
            proxy.filters.expire();
            output
                .attempt_in(*stage, Subject::Proxy(name.clone()), |batch| proxy.filters.publish(name, batch));
        }
        for (ProxyStage { proxy: name, stage }, encoded) in
            self.encoded.iter_mut().filter(|(_, encoded)| encoded.has_unused_settings())
        {
            output.attempt_in(*stage, Subject::Proxy(name.clone()), |batch| {
                encoded.expire_settings()?;
                batch.layer(&vhds_layer(name)).replace(encoded.with_vhds().cloned());
                Ok(())
            });
        }
        output.finish(&mut self.errors)
    }

    /// What is not served as the IR has it, and why.
    pub fn errors(&self) -> &TranslationErrors {
        &self.errors
    }

    fn replace_service(&mut self, name: &Name, new: Option<TranslatedService>) -> Option<TranslatedService> {
        let old = self.services.remove(name);
        let [before, after] =
            [&old, &new].map(|one| one.iter().filter(|one| one.topology.prefers_zone).count());
        self.zone_preferences = self.zone_preferences + after - before;
        for callee in old.iter().flat_map(callees) {
            let Some(callers) = self.callers.get_mut(callee) else { continue };
            callers.remove(name);
            if callers.is_empty() {
                self.callers.remove(callee);
            }
        }
        for callee in new.iter().flat_map(callees) {
            self.callers.entry(callee.clone()).or_default().insert(name.clone());
        }
        self.services.extend(new.map(|new| (name.clone(), new)));
        old
    }
}

/// The services that a service's gRPC routes lead to.
fn callees(translated: &TranslatedService) -> impl Iterator<Item = &Name> {
    let tables = consumer_routes(&translated.service).map(|(_, routes)| routes);
    let routes = tables.chain([&translated.service.settings.routes]).flat_map(|routes| routes.iter());
    routes.flat_map(Route::backends).map(|backend| &backend.service)
}

fn consumer_routes(service: &Service) -> impl Iterator<Item = (&Name, &Arc<[Route]>)> {
    service.settings.mesh.iter().flat_map(|mesh| &mesh.consumer_routes)
}

/// A removed service has only its endpoints, and only for Envoy.
fn unless_removed(service: Option<&Service>) -> Option<&Service> {
    service.filter(|service| !service.is_removed)
}

fn translate_service(
    name: &Name,
    old: Option<&Service>,
    service: Option<&Service>,
    dns: &impl DnsAnswers,
    batch: &mut Batch,
) -> Result<(), InvalidResource> {
    if let Some(old) = old {
        endpoints::remove_unused(name, old, service, batch);
        let kept: Vec<_> =
            service.into_iter().flat_map(consumer_routes).map(|(namespace, _)| namespace).collect();
        for (namespace, _) in consumer_routes(old).filter(|(namespace, _)| !kept.contains(namespace)) {
            batch.layer(&consumer_routes_layer(namespace)).remove(&ResourceType::ROUTES, name);
        }
    }
    if old.into_iter().chain(service).any(|one| !one.identities().is_empty()) {
        mesh::translate_for_grpc_clients(name, unless_removed(service), batch)?;
    }
    if let Some(service) = unless_removed(service) {
        if unless_removed(old).is_none() {
            batch.layer(GRPC).put(Resource::new(&listener::for_grpc(name))?);
        }
        batch.layer(GRPC).put(Resource::new(&cluster::for_grpc(name, service))?);
    } else {
        for resource_type in [ResourceType::LISTENER, ResourceType::ROUTES, ResourceType::CLUSTER] {
            batch.layer(GRPC).remove(&resource_type, name);
        }
    }
    service.map_or(Ok(()), |service| endpoints::translate(name, service, old.is_none(), dns, batch))
}
