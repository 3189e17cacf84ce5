//! Lists and describes services.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use steerway_inspect::describe;
use steerway_model::{Balancer, Listener, Name, Origin, Protocol, Service};
use steerway_server::ResourceType;
use steerway_translate::NodeClass;

use super::api::{
    Change, ProxySummary, ServiceDetail, ServiceSummary, Services, ServicesQuery, VersionHolders,
};
use super::context::StatusContext;
use super::endpoint_health::ReportedHealth;
use super::endpoints::{describe_endpoints, served_endpoints};
use super::origins::service_origins;
use super::removals;
use super::routes::{RoutePage, failovers_to, other_uses};
use super::search::{MatchRank, Search};
use super::service_health::{HealthJudge, ServiceHealth};
use super::snapshot::IrSnapshot;

pub(super) fn list_services(
    context: &StatusContext,
    query: &ServicesQuery,
    page: Range<usize>,
    proxy_page: Range<usize>,
) -> Services {
    let ir = IrSnapshot::of(&context.config);
    let judge = HealthJudge::new(&context.dns, &ir);
    let services_by_proxy: BTreeMap<_, BTreeSet<_>> = (ir.proxies.iter())
        .map(|(name, proxy)| (name, proxy.listeners.iter().flat_map(Listener::services).collect()))
        .collect();
    let mut proxies_by_service = HashMap::<_, Vec<_>>::new();
    for (&proxy, services) in &services_by_proxy {
        for &service in services {
            proxies_by_service.entry(service).or_default().push(proxy);
        }
    }
    let mut matching = search(ir.services.iter(), query.search.as_deref());
    matching.sort_by_cached_key(|&(rank, name, service)| {
        let needs_attention = judge.judge(name, service).health != ServiceHealth::Served
            && context.replica.has_subscribers(name);
        (rank, !needs_attention)
    });
    let summary = |&(_, name, service): &(_, &Name, &Arc<Service>)| {
        let verdict = judge.judge(name, service);
        ServiceSummary {
            name: name.to_string(),
            sources: source_names(context, name),
            endpoints: service.endpoints.len(),
            served: served_endpoints(&context.dns, service).count(),
            proxies: proxies_by_service.get(name).into_iter().flatten().map(ToString::to_string).collect(),
            asked_for: context.replica.has_subscribers(name),
            health: verdict.health.name().into(),
            health_reason: verdict.reason,
        }
    };
    let matching_proxies = search(ir.proxies.iter(), query.proxy_search.as_deref());
    let proxies =
        matching_proxies.iter().skip(proxy_page.start).take(proxy_page.len()).map(|(_, name, proxy)| {
            ProxySummary {
                name: name.to_string(),
                listeners: proxy.listeners.iter().map(describe::listener).collect(),
                services: services_by_proxy.get(name).map_or(0, BTreeSet::len),
            }
        });
    Services {
        matching: matching.len(),
        services: matching.iter().skip(page.start).take(page.len()).map(summary).collect(),
        proxies: proxies.collect(),
        matching_proxies: matching_proxies.len(),
    }
}

/// The items whose name has the text, the best matches first.
fn search<'a, T>(
    items: impl Iterator<Item = (&'a Name, T)>,
    text: Option<&str>,
) -> Vec<(MatchRank, &'a Name, T)> {
    let search = Search::new(text.unwrap_or_default());
    let mut matching: Vec<_> =
        items.filter_map(|(name, item)| Some((search.rank(name)?, name, item))).collect();
    matching.sort_by_key(|(rank, ..)| *rank);
    matching
}

fn source_names(context: &StatusContext, service: &str) -> Vec<String> {
    let config = context.config.read();
    config.resolver.service_patches(service).iter().map(|sourced| sourced.source.name.into()).collect()
}

pub(super) fn describe_service(
    context: &StatusContext,
    ir: &IrSnapshot,
    name: &str,
    page: &RoutePage,
    holders: Vec<VersionHolders>,
    reported: &ReportedHealth,
    changes: Vec<Change>,
) -> Option<ServiceDetail> {
    let (key, service) = ir.services.get_key_value(name)?;
    let (routes, own_routes) = (page.to_service(&context.config, ir, key), page.of_service(name, service));
    let published =
        context.store.named(&NodeClass::Grpc.view(), &ResourceType::ENDPOINTS, [name]).unwrap_or_default();
    let verdict = HealthJudge::new(&context.dns, ir).judge(name, service);
    let is_for_grpc = !matches!(service.settings.protocol, Protocol::Tcp | Protocol::Udp);
    Some(ServiceDetail {
        defined: service_origins(&context.config, name),
        protocol: format!("{:?}", service.settings.protocol).to_lowercase(),
        balancer: match service.settings.balancer {
            Some(Balancer::RoundRobin) => "round_robin",
            Some(Balancer::LeastRequest) | None => "least_request",
            Some(Balancer::WeightedRoundRobin) => "weighted_round_robin",
            Some(Balancer::Random) => "random",
            Some(Balancer::RingHash { .. }) => "ring_hash",
        }
        .into(),
        policies: describe::policies(&service.settings.policies, &Origin::Generated)
            .into_iter()
            .map(Into::into)
            .collect(),
        grpc_balancer: (is_for_grpc && service.settings.balancer.is_none()).then(|| "round_robin".into()),
        health: verdict.health.name().into(),
        health_reason: verdict.reason,
        remarks: remarks(context, name, service),
        version: published.first().map(|resource| resource.version().to_string()),
        endpoints: describe_endpoints(&context.dns, service, reported),
        load: None,
        routes: routes.rows,
        route_count: routes.count,
        other_uses: other_uses(&context.config, ir, key),
        failovers: failovers_to(&context.config, key).iter().map(ToString::to_string).collect(),
        own_routes: own_routes.rows,
        own_route_count: own_routes.count,
        own_route_policies: own_routes.policies,
        holders,
        changes,
    })
}

pub(super) fn remarks(context: &StatusContext, name: &str, service: &Service) -> Vec<String> {
    let missing_from = context.config.read().resolver.missing_from(name).map(|source| source.title);
    let missing = missing_from.map(|source| match removals::of_service(context, name) {
        Some(removal) => format!("the files name it, but {}", removal.description),
        None => format!("the files name it, but {source} does not have it"),
    });
    missing.into_iter().chain(service.remarks.iter().cloned()).collect()
}
