//! Services as one caller reaches them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::Services;
use crate::model::{
    BackendTls, Balancer, CLUSTER_ENDINGS, Carriage, MIRROR_ENDING, Name, Protocol, Proxy, Service, Settings,
    Target, Traffic,
};

#[derive(Clone, Copy)]
pub(super) struct Backends<'a> {
    services: &'a Services,
    own_tls: Option<&'a BTreeMap<Name, BackendTls>>,
}

/// What routes and listeners depend on, so that they are translated again only when this changes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Traits<'a> {
    pub(super) protocol: Protocol,
    pub(super) hash_header: Option<&'a str>,
    has_tls: bool,
}

impl<'a> Traits<'a> {
    pub(super) fn of(settings: &'a Settings) -> Self {
        let hash_header = match &settings.balancer {
            Some(Balancer::RingHash { header }) => header.as_deref(),
            _ => None,
        };
        Self { protocol: settings.protocol, hash_header, has_tls: settings.tls.is_some() }
    }
}

/// What Envoy's clusters and routes depend on of a service's endpoints. It seldom changes when those do.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Layout {
    pub(super) has_dns_names: bool,
    /// How many priorities there are besides 0.
    pub(super) standby_priorities: u32,
}

impl Layout {
    pub(super) fn of(service: &Service) -> Self {
        let priorities = service.endpoints.iter().map(|endpoint| endpoint.priority);
        let standby: BTreeSet<_> = priorities.filter(|&priority| priority > 0).collect();
        Self { has_dns_names: service.dns_names().next().is_some(), standby_priorities: standby.len() as u32 }
    }
}

impl<'a> Backends<'a> {
    pub(super) fn of_grpc(services: &'a Services) -> Self {
        Self { services, own_tls: None }
    }

    pub(super) fn of_proxy(services: &'a Services, proxy: &'a Proxy) -> Self {
        Self { services, own_tls: Some(&proxy.backend_tls) }
    }

    pub(super) fn traits(self, service: &str) -> Option<Traits<'a>> {
        let traits = Traits::of(&self.services.get(service)?.service.settings);
        Some(Traits {
            has_tls: traits.has_tls || self.own_tls.is_some_and(|own| own.contains_key(service)),
            ..traits
        })
    }

    pub(super) fn layout(self, service: &str) -> Layout {
        self.services.get(service).map(|entry| entry.layout).unwrap_or_default()
    }

    pub(super) fn settings(self, service: &str, carriage: Carriage) -> Option<Cow<'a, Settings>> {
        let mut settings = Cow::Borrowed(&self.services.get(service)?.service.settings);
        if let Some(tls) = self.own_tls.and_then(|own| own.get(service)) {
            settings.to_mut().tls = Some(Box::new(tls.clone()));
        }
        match carriage {
            Carriage::Usual => {}
            Carriage::Grpc => settings.to_mut().protocol = Protocol::Http2,
            Carriage::Untouched => settings.to_mut().tls = None,
        }
        Some(settings)
    }

    /// `Usual` unless the service's own cluster could not carry it.
    pub(super) fn carriage(self, target: &Target) -> Carriage {
        if target.carriage == Carriage::Usual || self.own_tls.is_none() {
            return Carriage::Usual;
        }
        match (target.carriage, self.traits(&target.service)) {
            (Carriage::Grpc, Some(Traits { protocol: Protocol::Http | Protocol::Tcp, .. }))
            | (Carriage::Untouched, Some(Traits { has_tls: true, .. })) => target.carriage,
            _ => Carriage::Usual,
        }
    }

    pub(super) fn cluster_name(self, target: &Target, traffic: Traffic) -> String {
        cluster_name(&target.service, self.carriage(target), traffic)
    }
}

pub(super) fn cluster_name(service: &str, carriage: Carriage, traffic: Traffic) -> String {
    let [grpc, tcp] = CLUSTER_ENDINGS;
    let ending = match carriage {
        Carriage::Usual => "",
        Carriage::Grpc => grpc,
        Carriage::Untouched => tcp,
    };
    let mirror = if traffic == Traffic::Mirrored { MIRROR_ENDING } else { "" };
    format!("{service}{ending}{mirror}")
}

/// Envoy takes a cluster's label from a statistic's name up to the first dot, and the rest as the metric's name.
pub(super) fn stat_name(cluster: &str) -> String {
    cluster.replace(MIRROR_ENDING, "/mirror").replace(['.', ':'], "_")
}
