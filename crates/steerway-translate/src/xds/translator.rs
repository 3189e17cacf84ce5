//! Keeps the store synced with the IR. Only what a change touches is translated again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use steerway_server::{Batch, InvalidResource, Resource, ResourceType};
use steerway_xds::internal::provisional;

use steerway_model::{Changes, Name, Proxy, Route, Service};

use super::endpoints::{self, DnsAnswers};
use super::isolation::{Output, Subject, TranslationErrors};
use super::proxy::TranslatedProxy;
use super::services::{RoutingSettings, ServiceView, Topology, TranslatedService, TranslatedServices};
use super::{cluster, listener, routes};
use crate::node_class::{ENDPOINTS, GRPC, HEALTHY_ENDPOINTS};

#[derive(Debug, Default)]
pub struct Translator {
    pub(super) services: TranslatedServices,
    /// For each service, those whose routes lead to it.
    callers: HashMap<Name, HashSet<Name>>,
    proxies: HashMap<Name, TranslatedProxy>,
    errors: TranslationErrors,
}

impl Translator {
    /// A service or proxy that fails keeps its last good state, and holds up no other.
    pub fn apply(&mut self, changes: &Changes, dns: &impl DnsAnswers) -> Batch {
        let mut output = Output::new(std::mem::take(&mut self.errors));
        let (mut grpc_routes, mut proxies) = (BTreeSet::new(), BTreeSet::new());
        let mut reconfigured = Vec::new();
        for (name, new) in changes.services.iter().cloned() {
            let (subject, is_new) = (Subject::Service(name.clone()), !self.services.contains_key(&name));
            output.clear_error(&subject);
            if !output.attempt(subject, |batch| translate_service(&name, new.as_deref(), is_new, dns, batch))
            {
                continue;
            }
            let topology = new.as_deref().map(Topology::of);
            let entry =
                new.clone().zip(topology).map(|(service, topology)| TranslatedService { service, topology });
            let old = self.replace_service(&name, entry);
            let has_new_topology = old.as_ref().map(|old| old.topology) != topology;
            let (old, new) =
                (old.as_ref().map(|old| &old.service.settings), new.as_ref().map(|new| &new.settings));
            if old.map(RoutingSettings::of) != new.map(RoutingSettings::of) || has_new_topology {
                grpc_routes.extend(self.callers.get(&name).into_iter().flatten().cloned());
                proxies.extend(
                    self.proxies
                        .iter()
                        .filter(|(_, translated)| translated.services.contains(&name))
                        .map(|(proxy, _)| proxy.clone()),
                );
            }
            if old != new || has_new_topology {
                grpc_routes.insert(name.clone());
                reconfigured.push(name);
            }
        }

        for (name, TranslatedService { service, .. }) in
            grpc_routes.iter().filter_map(|name| self.services.get_key_value(name))
        {
            output.attempt(Subject::Service(name.clone()), |batch| {
                let routes =
                    routes::for_grpc(name, &service.settings.routes, ServiceView::for_grpc(&self.services));
                batch.layer(GRPC).put(Resource::new(&routes)?);
                Ok(())
            });
        }
        for (proxy, translated) in &self.proxies {
            for service in reconfigured.iter().filter(|service| translated.services.contains(*service)) {
                output.attempt(Subject::Service(service.clone()), |batch| {
                    translated.update_service(proxy, service, &self.services, batch)
                });
            }
        }
        for (name, proxy) in &changes.proxies {
            output.clear_error(&Subject::Proxy(name.clone()));
            // A proxy that is gone is translated as an empty one, which withdraws all that it had.
            if self.update_proxy(name, Some(proxy.clone().unwrap_or_default()), &mut output) {
                proxies.remove(name);
                if proxy.is_none() {
                    self.proxies.remove(name);
                }
            }
        }
        for name in &proxies {
            self.update_proxy(name, None, &mut output);
        }
        output.finish(&mut self.errors)
    }

    /// Returns whether it was translated. Without `new`, it only follows its services.
    fn update_proxy(&mut self, name: &Name, new: Option<Arc<Proxy>>, output: &mut Output) -> bool {
        let mut translated = self.proxies.get(name).cloned().unwrap_or_default();
        new.into_iter().for_each(|new| translated.replace(new));
        let is_translated = output
            .attempt(Subject::Proxy(name.clone()), |batch| translated.update(name, &self.services, batch));
        if is_translated {
            self.proxies.insert(name.clone(), translated);
        }
        is_translated
    }

    /// Translates the endpoints of services whose DNS names have new addresses.
    pub fn readdress(&mut self, services: &BTreeSet<Name>, dns: &impl DnsAnswers) -> Batch {
        let mut output = Output::new(std::mem::take(&mut self.errors));
        for (name, TranslatedService { service, .. }) in
            services.iter().filter_map(|name| self.services.get_key_value(name))
        {
            output.attempt(Subject::Service(name.clone()), |batch| {
                translate_endpoints(name, service, false, dns, batch)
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
        for backend in old.iter().flat_map(|old| old.service.settings.routes.iter()).flat_map(Route::backends)
        {
            if self
                .callers
                .get_mut(&backend.service)
                .is_some_and(|callers| callers.remove(name) && callers.is_empty())
            {
                self.callers.remove(&backend.service);
            }
        }
        for backend in new.iter().flat_map(|new| new.service.settings.routes.iter()).flat_map(Route::backends)
        {
            self.callers.entry(backend.service.clone()).or_default().insert(name.clone());
        }
        self.services.extend(new.map(|new| (name.clone(), new)));
        old
    }
}

fn translate_service(
    name: &Name,
    service: Option<&Service>,
    is_new: bool,
    dns: &impl DnsAnswers,
    batch: &mut Batch,
) -> Result<(), InvalidResource> {
    let Some(service) = service else {
        for layer in [ENDPOINTS, HEALTHY_ENDPOINTS] {
            batch.layer(layer).remove(&ResourceType::ENDPOINTS, name);
        }
        for resource_type in [ResourceType::LISTENER, ResourceType::ROUTES, ResourceType::CLUSTER] {
            batch.layer(GRPC).remove(&resource_type, name);
        }
        return Ok(());
    };
    if is_new {
        batch.layer(GRPC).put(Resource::new(&listener::for_grpc(name))?);
    }
    batch.layer(GRPC).put(Resource::new(&cluster::for_grpc(name, service))?);
    translate_endpoints(name, service, is_new, dns, batch)
}

fn translate_endpoints(
    name: &str,
    service: &Service,
    is_new: bool,
    dns: &impl DnsAnswers,
    batch: &mut Batch,
) -> Result<(), InvalidResource> {
    let all = endpoints::assignment(name, service, dns);
    let is_incomplete = service.dns_names().any(|host| dns.addresses(host).is_none());
    // No answer is not "no addresses". The old endpoints stay during a lookup, and after one that failed if they
    // are all there is.
    let is_pending = service.dns_names().any(|host| dns.is_pending(host));
    if !is_new && (is_pending || is_incomplete && all.endpoints.is_empty()) {
        return Ok(());
    }
    let resource = |assignment| {
        Resource::new(&assignment)
            .map(|resource| if is_incomplete { provisional(resource) } else { resource })
    };
    batch.layer(ENDPOINTS).put(resource(all)?);
    match endpoints::only_healthy(name, service, dns) {
        Some(healthy) => batch.layer(HEALTHY_ENDPOINTS).put(resource(healthy)?),
        None => batch.layer(HEALTHY_ENDPOINTS).remove(&ResourceType::ENDPOINTS, name),
    };
    Ok(())
}
