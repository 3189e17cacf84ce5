//! The services, as one class of node sees them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use steerway_model::{
    Balancer, ClusterRef, HashKey, Name, Protocol, Proxy, Service, ServiceSettings, UpstreamOverride,
    UpstreamTls, resource_names,
};
use steerway_policy::ProxyView;
use steerway_policy::oidc::{Issuer, ProviderEndpoints};
use steerway_policy::prefer_zone::PreferZone;

pub(super) type TranslatedServices = HashMap<Name, TranslatedService>;

/// What the discovery documents of OpenID providers say.
pub type Providers = BTreeMap<Issuer, ProviderEndpoints>;

#[derive(Debug)]
pub(super) struct TranslatedService {
    pub(super) service: Arc<Service>,
    /// Cached, since it takes a pass over the endpoints and each route to the service reads it.
    pub(super) topology: Topology,
}

/// What Envoy's clusters and routes depend on of a service's endpoints. It seldom changes when those do.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Topology {
    pub(super) has_dns_names: bool,
    /// How many priorities there are besides 0.
    pub(super) standby_priorities: u32,
    pub(super) prefers_zone: bool,
    pub(super) membership: Membership,
    /// A digest of the members' identities.
    identities: u64,
}

/// How many of a service's endpoints are members of the mesh.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Membership {
    #[default]
    None,
    Some,
    All,
}

impl Topology {
    pub(super) fn of(service: &Service) -> Self {
        let priorities = service.endpoints.iter().map(|endpoint| endpoint.priority);
        let standby: BTreeSet<_> = priorities.filter(|&priority| priority > 0).collect();
        let identities = service.identities();
        let membership = match service.endpoints.iter().any(|endpoint| endpoint.identity.is_none()) {
            _ if identities.is_empty() => Membership::None,
            true => Membership::Some,
            false => Membership::All,
        };
        Self {
            membership,
            identities: if identities.is_empty() {
                0
            } else {
                steerway_util::digest(format!("{identities:?}"))
            },
            has_dns_names: service.dns_names().next().is_some(),
            standby_priorities: standby.len() as u32,
            prefers_zone: PreferZone::is_on(service),
        }
    }
}

/// The settings of a service that routes and listeners depend on. Only a change of these translates them again.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct RoutingSettings<'a> {
    pub(super) protocol: Protocol,
    pub(super) hash_key: Option<&'a HashKey>,
    pub(super) has_tls: bool,
}

impl<'a> RoutingSettings<'a> {
    pub(super) fn of(settings: &'a ServiceSettings) -> Self {
        let hash_key = match &settings.balancer {
            Some(Balancer::RingHash(key)) => Some(key),
            _ => None,
        };
        Self { protocol: settings.protocol, hash_key, has_tls: settings.tls.is_some() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct ServiceView<'a> {
    services: &'a TranslatedServices,
    /// The proxy's own upstream TLS. `None` for gRPC clients, which have one cluster for each service.
    proxy_tls: Option<&'a BTreeMap<Name, Arc<UpstreamTls>>>,
    /// What the proxy uses in place of the services' own settings.
    proxy_settings: Option<&'a BTreeMap<Name, Arc<ServiceSettings>>>,
    proxy_name: &'a str,
    providers: &'a Providers,
}

impl<'a> ServiceView<'a> {
    pub(super) fn for_grpc(services: &'a TranslatedServices) -> Self {
        static NONE: Providers = Providers::new();
        Self { services, proxy_tls: None, proxy_settings: None, proxy_name: "", providers: &NONE }
    }

    pub(super) fn for_proxy(services: &'a TranslatedServices, proxy_name: &'a str, proxy: &'a Proxy) -> Self {
        let proxy_settings = Some(&proxy.service_settings);
        Self { proxy_tls: Some(&proxy.upstream_tls), proxy_settings, proxy_name, ..Self::for_grpc(services) }
    }

    pub(super) fn for_sidecars(services: &'a TranslatedServices) -> Self {
        static NONE: BTreeMap<Name, Arc<UpstreamTls>> = BTreeMap::new();
        Self { proxy_tls: Some(&NONE), ..Self::for_grpc(services) }
    }

    pub(super) fn service(self, name: &str) -> Option<&'a Service> {
        self.services.get(name).map(|translated| &*translated.service).filter(|service| !service.is_removed)
    }

    fn own_settings(self, service: &str) -> Option<&'a ServiceSettings> {
        let of_proxy = self.proxy_settings.and_then(|all| all.get(service)).map(Arc::as_ref);
        of_proxy.or_else(|| Some(&self.service(service)?.settings))
    }

    pub(super) fn with_providers(self, providers: &'a Providers) -> Self {
        Self { providers, ..self }
    }

    pub(super) fn routing_settings(self, service: &str) -> Option<RoutingSettings<'a>> {
        let mut settings = RoutingSettings::of(self.own_settings(service)?);
        settings.has_tls |= self.proxy_tls.is_some_and(|own| own.contains_key(service));
        Some(settings)
    }

    pub(super) fn topology(self, service: &str) -> Topology {
        self.services.get(service).map(|translated| translated.topology).unwrap_or_default()
    }

    pub(super) fn settings(
        self,
        service: &str,
        upstream: &UpstreamOverride,
    ) -> Option<Cow<'a, ServiceSettings>> {
        let mut settings = Cow::Borrowed(self.own_settings(service)?);
        if let Some(tls) = self.proxy_tls.and_then(|own| own.get(service)) {
            settings.to_mut().tls = Some(tls.clone());
        }
        match upstream {
            UpstreamOverride::None => {}
            UpstreamOverride::Grpc => settings.to_mut().protocol = Protocol::Http2,
            UpstreamOverride::Passthrough => settings.to_mut().tls = None,
            UpstreamOverride::Custom(custom) => custom.settings.apply_to(settings.to_mut()),
        }
        Some(settings)
    }

    /// Drops an override that the service's own cluster already meets.
    pub(super) fn effective<'c>(self, cluster: ClusterRef<'c>) -> ClusterRef<'c> {
        let settings = || self.routing_settings(cluster.service);
        let is_needed = self.proxy_tls.is_some()
            && match cluster.upstream {
                UpstreamOverride::None => false,
                UpstreamOverride::Grpc => settings().is_some_and(|settings| !settings.protocol.is_http2()),
                UpstreamOverride::Passthrough => settings().is_some_and(|settings| settings.has_tls),
                UpstreamOverride::Custom(_) => true,
            };
        if is_needed { cluster } else { ClusterRef { upstream: &UpstreamOverride::None, ..cluster } }
    }
}

impl ProxyView for ServiceView<'_> {
    fn proxy_name(&self) -> &str {
        self.proxy_name
    }

    fn protocol(&self, service: &str) -> Protocol {
        self.routing_settings(service).map(|settings| settings.protocol).unwrap_or_default()
    }

    fn discovered(&self, issuer: &Issuer) -> Option<&ProviderEndpoints> {
        self.providers.get(issuer)
    }

    fn cluster_name(&self, cluster: ClusterRef<'_>) -> String {
        resource_names::cluster(self.effective(cluster))
    }

    fn standby_priorities(&self, service: &str) -> u32 {
        let topology = self.topology(service);
        topology.standby_priorities + u32::from(topology.prefers_zone)
    }
}
