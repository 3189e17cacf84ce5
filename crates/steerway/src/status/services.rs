//! Lists and describes services.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use steerway_model::{Balancer, Listener, Name, Service};
use steerway_server::{ResourceType, internal};
use steerway_translate::NodeClass;

use super::api::{Change, ProxySummary, ServiceDetail, ServiceSummary, Services, VersionHolders};
use super::context::StatusContext;
use super::endpoints::{describe_endpoints, has_no_served_endpoint, served_endpoints};
use super::origins::service_origins;
use super::routes::{self, MAX_ROUTES};
use super::snapshot::IrSnapshot;

const MAX_PROXIES: usize = 100;

pub(super) fn list_services(context: &StatusContext, search: &str, page: Range<usize>) -> Services {
    let ir = IrSnapshot::of(&context.config);
    let search = search.to_lowercase();
    let services_by_proxy: BTreeMap<_, BTreeSet<_>> = (ir.proxies.iter())
        .map(|(name, proxy)| (name, proxy.listeners.iter().flat_map(Listener::services).collect()))
        .collect();
    let mut matching: Vec<_> =
        ir.services.iter().filter(|(name, _)| name.to_lowercase().contains(&search)).collect();
    matching.sort_by_cached_key(|(name, service)| !is_subscribed_but_empty(context, name, service));
    let summary = |&(name, service): &(&Name, &Arc<Service>)| ServiceSummary {
        name: name.to_string(),
        sources: source_names(context, name),
        endpoints: service.endpoints.len(),
        served: served_endpoints(&context.dns, service).count(),
        proxies: services_by_proxy
            .iter()
            .filter(|(_, services)| services.contains(name))
            .map(|(proxy, _)| proxy.to_string())
            .collect(),
        asked_for: context.replica.has_subscribers(name),
    };
    let proxies =
        ir.proxies.iter().zip(services_by_proxy.values()).map(|((name, proxy), services)| ProxySummary {
            name: name.to_string(),
            listeners: proxy
                .listeners
                .iter()
                .map(|listener| {
                    format!("{}{}", listener.address, listener.udp_proxy().map_or("", |_| "/udp"))
                })
                .collect(),
            services: services.len(),
        });
    Services {
        matching: matching.len(),
        services: matching.iter().skip(page.start).take(page.len()).map(summary).collect(),
        proxies: proxies.take(MAX_PROXIES).collect(),
    }
}

fn source_names(context: &StatusContext, service: &str) -> Vec<String> {
    let config = context.config.read();
    config.resolver.service_patches(service).iter().map(|sourced| sourced.source.name.into()).collect()
}

pub(super) fn describe_service(
    context: &StatusContext,
    ir: &IrSnapshot,
    name: &str,
    holders: Vec<VersionHolders>,
    health: &super::endpoint_health::ServiceHealth,
    changes: Vec<Change>,
) -> Option<ServiceDetail> {
    let service = ir.services.get(name)?;
    let published =
        context.store.named(&NodeClass::Grpc.view(), &ResourceType::ENDPOINTS, [name]).unwrap_or_default();
    Some(ServiceDetail {
        defined: service_origins(&context.config, name),
        protocol: format!("{:?}", service.settings.protocol).to_lowercase(),
        balancer: match service.settings.balancer {
            Some(Balancer::RoundRobin) => "round_robin",
            Some(Balancer::LeastRequest) | None => "least_request",
            Some(Balancer::RingHash { .. }) => "ring_hash",
        }
        .into(),
        policies: super::policies::of_service(service),
        remarks: remarks(context, ir, name, service),
        version: published.first().map(|resource| resource.version().to_string()),
        endpoints: describe_endpoints(&context.dns, service, health),
        routes: routes::to_service(ir, name).take(MAX_ROUTES).collect(),
        holders,
        changes,
    })
}

pub(super) fn remarks(
    context: &StatusContext,
    ir: &IrSnapshot,
    name: &str,
    service: &Service,
) -> Vec<String> {
    let missing_from = context.config.read().resolver.missing_from(name).map(|source| source.title);
    let missing = missing_from.map(|source| {
        let suggestion =
            ir.nearest_service(name).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        format!("the files name it, but {source} does not have it{suggestion}")
    });
    missing.into_iter().chain(service.remarks.iter().cloned()).collect()
}

pub(super) fn is_subscribed_but_empty(context: &StatusContext, name: &Name, service: &Service) -> bool {
    has_no_served_endpoint(&context.dns, service)
        && internal::has_subscribers(&context.store, &ResourceType::ENDPOINTS, name)
}
