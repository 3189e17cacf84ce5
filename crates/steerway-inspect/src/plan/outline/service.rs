use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use steerway_model::{
    Balancer, Endpoint, HashKey, Health, MeshService, OutlierDetection, Protocol, Service, ServicePatch,
    UpstreamTls,
};
use steerway_translate::{grpc_cluster_version, grpc_server_version};

use super::{Builder, RouteOutline, Setting, Settings, guard_keys};
use crate::rule::Rule;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ServiceOutline {
    pub(crate) defined: String,
    pub(crate) endpoints: Endpoints,
    /// Whether they come from EndpointSlices, which manifests may or may not include.
    pub(crate) has_slices: bool,
    pub(crate) settings: Settings,
    pub(crate) policies: Settings,
    /// For the gRPC clients that dial it.
    pub(crate) routes: Vec<RouteOutline>,
    pub(crate) grpc_cluster: u64,
    /// Whether gRPC clients are likely to dial it.
    pub(crate) is_for_grpc: bool,
    pub(crate) verifies_backends: bool,
    /// What its xDS-enabled gRPC servers get.
    pub(crate) grpc_server: u64,
    /// What those require of callers. It is `None` if they deny all calls because their policies cannot be used.
    pub(crate) server_guards: Option<Vec<String>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Endpoints {
    /// Each address with its settings in words.
    Listed {
        by_address: BTreeMap<String, String>,
        healthy: usize,
    },
    Failover(Vec<String>),
    /// They come from a source that was not read, or from EndpointSlices that manifests lack.
    Elsewhere,
}

impl Builder<'_> {
    pub(super) fn service(&mut self, name: &str, service: &Service) -> ServiceOutline {
        let patches = self.resolver.service_patches(name);
        let origin = patches.first().map(|sourced| sourced.patch.origin.clone()).unwrap_or_default();
        let own = patches.first().filter(|sourced| sourced.source.is_override).map(|sourced| &sourced.patch);
        let is_self_contained =
            own.is_some_and(|patch| patch.has_endpoints()) || self.sources.owner_of(name).is_none();
        let endpoints = match own.and_then(|patch| patch.failover.as_ref()) {
            Some(members) => Endpoints::Failover(members.iter().map(ToString::to_string).collect()),
            None if service.endpoints.is_empty() && !is_self_contained => Endpoints::Elsewhere,
            None => Endpoints::Listed {
                by_address: service
                    .endpoints
                    .iter()
                    .map(|endpoint| (endpoint.address.to_string(), describe(endpoint)))
                    .collect(),
                healthy: service
                    .endpoints
                    .iter()
                    .filter(|endpoint| endpoint.health == Health::Healthy)
                    .count(),
            },
        };
        let mut settings = Settings::new();
        for sourced in patches.iter().take(if is_self_contained { 1 } else { patches.len() }) {
            for (key, setting) in settings_of(&sourced.patch, &endpoints) {
                settings.entry(key.into()).or_insert(setting);
            }
        }
        let routes = service
            .settings
            .routes
            .iter()
            .map(|route| self.route(&Rule::of_route(route, None), &[]))
            .collect();
        ServiceOutline {
            defined: (self.locate)(origin.to_string()),
            has_slices: !is_self_contained && service.dns_names().next().is_none(),
            endpoints,
            settings,
            policies: self.policies(service.settings.policies.entries(), &origin),
            routes,
            grpc_cluster: grpc_cluster_version(name, service),
            is_for_grpc: service.settings.protocol == Protocol::Grpc || !service.settings.routes.is_empty(),
            verifies_backends: service.settings.tls.as_ref().is_some_and(|tls| tls.ca.is_some()),
            grpc_server: grpc_server_version(service),
            server_guards: server_guards(service),
        }
    }
}

fn server_guards(Service { settings, .. }: &Service) -> Option<Vec<String>> {
    let mut guards: Vec<_> =
        guard_keys(settings.policies.entries()).iter().map(|key| format!("`{key}`")).collect();
    guards.extend(
        (settings.has_mutual_tls() && settings.protocol == Protocol::Grpc).then(|| "mutual TLS".into()),
    );
    settings.policies.failure().is_none().then_some(guards)
}

fn describe(endpoint: &Endpoint) -> String {
    let Endpoint {
        address: _,
        weight,
        zone,
        priority,
        health,
        health_check_port: _,
        is_untrusted: _,
        instance: _,
        identity: _,
        remark: _,
    } = endpoint;
    let zone = zone.as_ref().map(|zone| format!(", zone {zone}")).unwrap_or_default();
    format!("{}, weight {weight}, priority {priority}{zone}", format!("{health:?}").to_lowercase())
}

/// The patch is taken apart without `..`, so that a new field cannot be left out of plans.
fn settings_of(
    patch: &ServicePatch,
    endpoints: &Endpoints,
) -> impl Iterator<Item = (&'static str, Setting)> + use<> {
    let ServicePatch {
        origin: _,
        endpoints: _,
        failover: _,
        zone,
        protocol,
        balancer,
        connect_timeout,
        max_requests,
        circuit_breaker,
        outlier_detection,
        health_check,
        tls,
        routes: _,
        mesh,
        policies: _,
        remarks: _,
        is_placeholder: _,
    } = patch;
    // Listed endpoints have their zone, and take no protocol from elsewhere.
    let is_listed = matches!(endpoints, Endpoints::Listed { .. });
    let protocol = protocol.filter(|&protocol| !is_listed || protocol != Protocol::default());
    let zone = if is_listed { None } else { zone.as_deref() };
    [
        ("zone", zone.map(Setting::plain)),
        ("protocol", protocol.map(|protocol| Setting::plain(format!("{protocol:?}").to_lowercase()))),
        ("balancer", balancer.as_ref().map(|balancer| Setting::plain(describe_balancer(balancer)))),
        ("connect_timeout", connect_timeout.map(|timeout| Setting::plain(format!("{timeout:?}")))),
        ("max_requests", max_requests.map(|limit| Setting::plain(limit.to_string()))),
        ("circuit_breaker", circuit_breaker.as_ref().map(|limits| Setting::new("set", limits))),
        (
            "outlier_detection",
            outlier_detection
                .as_ref()
                .map(|detection| Setting::new(describe_detection(detection), detection)),
        ),
        (
            "health_check",
            health_check.as_ref().map(|check| {
                // A path's query may hold a token.
                let path = check.path.as_deref().and_then(|path| path.split('?').next());
                let path = path.map(|path| format!("{path} ")).unwrap_or_default();
                Setting::new(format!("{path}every {:?}", check.interval), check)
            }),
        ),
        ("tls", tls.as_deref().map(upstream_tls)),
        (
            "protocol in the mesh",
            mesh.as_ref().map(|mesh| Setting::plain(if mesh.is_http { "http" } else { "tcp" })),
        ),
        (
            "consumer routes",
            mesh.as_ref().filter(|mesh| !mesh.consumer_routes.is_empty()).map(|mesh| consumer_routes(mesh)),
        ),
    ]
    .into_iter()
    .filter_map(|(key, setting)| Some((key, setting?)))
}

fn consumer_routes(mesh: &MeshService) -> Setting {
    let namespaces: Vec<_> = mesh.consumer_routes.keys().map(|name| &**name).collect();
    let routes = mesh.consumer_routes.values().flat_map(|routes| routes.iter());
    let described: Vec<_> =
        routes.map(|route| Rule::of_route(route, None)).map(|rule| (rule.matches(), rule.does())).collect();
    Setting::new(format!("for {}", namespaces.join(", ")), &described)
}

fn describe_balancer(balancer: &Balancer) -> String {
    match balancer {
        Balancer::RoundRobin => "round_robin".into(),
        Balancer::LeastRequest => "least_request".into(),
        Balancer::WeightedRoundRobin => "weighted_round_robin".into(),
        Balancer::Random => "random".into(),
        Balancer::RingHash(HashKey::Header(name)) => format!("ring_hash by the header {name}"),
        Balancer::RingHash(HashKey::Cookie(name)) => format!("ring_hash by the cookie {name}"),
        Balancer::RingHash(HashKey::ClientIp) => "ring_hash by the client's address".into(),
    }
}

fn describe_detection(detection: &OutlierDetection) -> String {
    match detection {
        OutlierDetection::Default => "the default".into(),
        OutlierDetection::Off => "false".into(),
        OutlierDetection::Configured(ejection) => {
            format!(
                "ejects for {:?} after {} failures",
                ejection.ejection_time, ejection.consecutive_failures
            )
        }
    }
}

pub(super) fn upstream_tls(tls: &UpstreamTls) -> Setting {
    let verification = if tls.ca.is_some() {
        format!("verifies {}", tls.sans.join(" or "))
    } else {
        "verifies nothing".into()
    };
    let identity = if tls.identity.is_some() { ", with a client certificate" } else { "" };
    Setting::new(verification + identity, tls)
}
