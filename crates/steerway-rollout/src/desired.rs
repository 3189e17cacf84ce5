//! What the sources say of a proxy now.

use std::collections::BTreeMap;
use std::sync::Arc;

use imbl::OrdMap;
use steerway_model::{Endpoint, Identity, Name, Origin, Proxy, Service, ServiceSettings};
use steerway_translate::resolve::Resolver;

use crate::config::used_services;

/// A copy of the IR.
#[derive(Debug, Clone, Default)]
pub struct Ir {
    pub services: OrdMap<Name, Arc<Service>>,
    pub proxies: OrdMap<Name, Arc<Proxy>>,
    /// See `Update::certificates`.
    pub certificates: OrdMap<Name, Arc<Identity>>,
    /// See `Update::orphaned_endpoints`.
    pub orphaned_endpoints: OrdMap<Name, Arc<[Endpoint]>>,
}

impl From<&Resolver> for Ir {
    fn from(resolver: &Resolver) -> Self {
        Self {
            services: resolver.services().clone(),
            proxies: resolver.proxies().clone(),
            certificates: resolver.certificates().clone(),
            orphaned_endpoints: resolver.orphaned_endpoints().clone(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Desired {
    /// The parts that are staged, with the settings of the services that they use.
    pub(crate) config: Arc<Proxy>,
    /// The proxy as the IR has it.
    pub(crate) proxy: Arc<Proxy>,
    pub(crate) ir: Ir,
    /// Where the services that it uses are defined.
    pub(crate) origins: BTreeMap<Name, Origin>,
}

impl Desired {
    pub(crate) fn new(proxy: &Arc<Proxy>, ir: &Ir, origin_of: &dyn Fn(&str) -> Origin) -> Self {
        let mut desired =
            Self { config: Arc::default(), proxy: proxy.clone(), ir: ir.clone(), origins: BTreeMap::new() };
        let services = used_services(proxy);
        desired.origins = services.iter().map(|service| (service.clone(), origin_of(service))).collect();
        let with_settings = |service: Name| Some((service.clone(), Arc::new(desired.settings(&service)?)));
        desired.config = Arc::new(Proxy {
            listeners: proxy.listeners.clone(),
            resources: proxy.resources.clone(),
            service_settings: services.into_iter().filter_map(with_settings).collect(),
            ..Proxy::default()
        });
        desired
    }

    /// Those that the proxy's clusters are made from.
    pub(crate) fn settings(&self, service: &str) -> Option<ServiceSettings> {
        let own = &self.ir.services.get(service)?.settings;
        let tls = self.proxy.upstream_tls.get(service).or(own.tls.as_ref()).cloned();
        Some(ServiceSettings { tls, routes: Arc::default(), mesh: None, ..own.clone() })
    }
}
