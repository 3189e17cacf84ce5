//! RDS: route configurations.

use std::collections::{BTreeSet, HashSet};

use envoy_types::pb::envoy::config::route::v3::route_action::hash_policy::PolicySpecifier;
use envoy_types::pb::envoy::config::route::v3::route_action::{
    ClusterNotFoundResponseCode, ClusterSpecifier, HashPolicy, hash_policy,
};
use envoy_types::pb::envoy::config::route::v3::{self as api, RouteAction, RouteConfiguration};
use envoy_types::pb::google::protobuf::UInt64Value;
use steerway_model::{
    Action, Backend, DirectResponse, HashKey, Match, Name, Protocol, Route, Traffic, VirtualHost,
};
use steerway_policy::proto::{any, inline, per_million, uint};
use steerway_policy::{EnvoyRoute, FilterInstances, ProxyView, Target};

use super::config_source::config_source;
use super::route_facts::{Fact, RouteFacts};
use super::services::{Membership, RoutingSettings, ServiceView};
use super::{lua, matching, redirect};
use crate::node_class::XdsTransport;

/// A body up to this size is kept for a retry. A larger one is retried only if it fails before that much has come.
const RETRY_BUFFER_BYTES: u64 = 1 << 20;

/// A table without its name and its virtual hosts. `settings` has what its policies set.
pub(super) fn table_settings(
    mut settings: RouteConfiguration,
    facts: &RouteFacts,
    has_guard_headers: bool,
    services: ServiceView<'_>,
) -> RouteConfiguration {
    let mut hashed = facts.backends().filter_map(|service| lua::hashed_header(service, services));
    let has_punctuation = facts.has(&Fact::PunctuatedHeader) || hashed.any(lua::has_punctuation);
    settings.typed_per_filter_config.extend(lua::scripts(has_guard_headers || has_punctuation));
    let max_body_bytes =
        if facts.has(&Fact::Body) { uint(DirectResponse::MAX_BODY_BYTES as u32) } else { None };
    RouteConfiguration {
        ignore_port_in_host_matching: true,
        most_specific_header_mutations_wins: true,
        max_direct_response_body_size_bytes: max_body_bytes,
        ..settings
    }
}

/// A table whose hosts come by VHDS. Its old hosts may have a body that the new ones lack.
pub(super) fn with_vhds(name: String, settings: RouteConfiguration) -> RouteConfiguration {
    RouteConfiguration {
        name,
        vhds: Some(api::Vhds { config_source: config_source(XdsTransport::Ads) }),
        max_direct_response_body_size_bytes: uint(DirectResponse::MAX_BODY_BYTES as u32),
        ..settings
    }
}

/// Translates one virtual host.
pub(super) struct HostBuilder<'a> {
    pub(super) services: ServiceView<'a>,
    /// That of the requests.
    pub(super) scheme: &'static str,
    /// The filters that the table configures.
    pub(super) table_filters: &'a BTreeSet<String>,
    pub(super) guard_headers: &'a BTreeSet<String>,
    /// Those that its routes use.
    pub(super) instances: FilterInstances,
}

impl HostBuilder<'_> {
    pub(super) fn virtual_host(&mut self, host: &VirtualHost) -> api::VirtualHost {
        // A table's configuration of a filter turns it on, which only the routes with the policy may do.
        let disabled = || any(&api::FilterConfig { disabled: true, ..Default::default() });
        let mut routes = Vec::with_capacity(host.routes.len());
        let mut names = HashSet::new();
        for (index, route) in host.routes.iter().enumerate() {
            // The routes of one rule share their name, and `request.lua` must tell them apart.
            let index = (!names.insert(&route.name)).then_some(index);
            for route in [&**route].into_iter().chain(&with_decoded_paths(route)) {
                let output = self.route(route, index);
                routes.extend(steerway_policy::envoy_routes_before(&route.policies, &output));
                routes.push(output);
            }
        }
        api::VirtualHost {
            name: host.name().into(),
            domains: host.domains.clone(),
            routes,
            metadata: lua::host_metadata(&host.routes, self.guard_headers, self.services),
            typed_per_filter_config: self
                .table_filters
                .iter()
                .map(|name| (name.clone(), disabled()))
                .collect(),
            request_body_buffer_limit: Some(UInt64Value { value: RETRY_BUFFER_BYTES }),
            // `attempt.lua` runs when this header is set.
            include_is_timeout_retry_header: true,
            ..Default::default()
        }
    }

    fn route(&mut self, route: &Route, index: Option<usize>) -> api::Route {
        let Self { services, scheme, .. } = *self;
        let action = match &route.action {
            Action::Forward(backends) => {
                let mut action = forward(backends, route.traffic(), services);
                if backends.iter().any(Backend::is_invalid) {
                    action.cluster_not_found_response_code =
                        ClusterNotFoundResponseCode::InternalServerError.into();
                }
                api::route::Action::Route(action)
            }
            Action::Redirect(action) => {
                api::route::Action::Redirect(redirect::action(action, &route.matches.path, scheme))
            }
            Action::Respond(DirectResponse { status, body }) => respond(*status, body.as_deref()),
        };
        let drops_port = matches!(&route.action, Action::Redirect(action) if action.has_default_port(scheme));
        let mut output = api::Route {
            name: route.name.to_string(),
            r#match: Some(matching::for_envoy(&route.matches)),
            metadata: lua::route_metadata(route, index, drops_port),
            action: Some(action),
            ..Default::default()
        };
        let is_grpc =
            route.backends().iter().any(|backend| backend.upstream.protocol() == Some(Protocol::Grpc))
                || routing_settings(route.backends(), services)
                    .any(|settings| settings.protocol == Protocol::Grpc);
        steerway_policy::apply_to_envoy_route(&mut EnvoyRoute {
            ir: route,
            is_grpc,
            is_https: scheme == "https",
            proxy: &services,
            instances: &mut self.instances,
            output: &mut output,
            selected: Vec::new(),
        });
        if route
            .backends()
            .iter()
            .any(|backend| services.topology(&backend.service).membership != Membership::None)
        {
            super::mesh::retry_undelivered(&mut output);
        }
        output
    }
}

fn with_decoded_paths(route: &Route) -> Vec<Route> {
    let with_path = |path| Route { matches: Match { path, ..route.matches.clone() }, ..route.clone() };
    route.decoded_paths().into_iter().map(with_path).collect()
}

pub(super) fn for_grpc(name: &Name, routes: &[Route], services: ServiceView<'_>) -> RouteConfiguration {
    let applies = |route: &&Route| route.matches.is_for_service(name);
    let mut output: Vec<_> =
        routes.iter().filter(applies).flat_map(|route| grpc_routes(route, services)).collect();
    if !routes.iter().any(|route| route.matches.is_catch_all()) {
        output.extend(grpc_routes(&Route::to_service(name), services));
    }
    let host = api::VirtualHost {
        name: name.to_string(),
        domains: vec!["*".into()],
        routes: output,
        ..Default::default()
    };
    RouteConfiguration { name: name.to_string(), virtual_hosts: vec![host], ..Default::default() }
}

/// gRPC would wait for a cluster that does not exist, so the share of invalid backends is a route of its own.
/// gRPC fails a call with UNAVAILABLE for any action but forwarding.
fn grpc_routes(route: &Route, services: ServiceView<'_>) -> Vec<api::Route> {
    let with = |action, runtime_fraction| api::Route {
        r#match: Some(api::RouteMatch { runtime_fraction, ..matching::for_grpc(&route.matches) }),
        action: Some(action),
        ..Default::default()
    };
    let weight = |backends: &[Backend]| backends.iter().map(|backend| u64::from(backend.weight)).sum::<u64>();
    let (invalid, valid): (Vec<_>, Vec<_>) = route.backends().iter().cloned().partition(Backend::is_invalid);
    if weight(&valid) == 0 || steerway_policy::has_guard_not_for_grpc(&route.policies) {
        return vec![with(respond(503, None), None)];
    }
    let mut routes = Vec::with_capacity(1);
    if weight(&invalid) > 0 {
        let share = weight(&invalid) * 1_000_000 / weight(route.backends());
        routes.push(with(respond(503, None), per_million(share as u32)));
    }
    let mut action = forward(&valid, Traffic::Requests, services);
    steerway_policy::apply_to_grpc_route(&route.policies, &mut action);
    routes.push(with(api::route::Action::Route(action), None));
    routes
}

fn respond(status: u16, body: Option<&str>) -> api::route::Action {
    api::route::Action::DirectResponse(api::DirectResponseAction {
        status: status.into(),
        body: body.and_then(inline),
        ..Default::default()
    })
}

fn routing_settings<'a>(
    backends: &[Backend],
    services: ServiceView<'a>,
) -> impl Iterator<Item = RoutingSettings<'a>> {
    backends.iter().filter_map(move |backend| services.routing_settings(&backend.service))
}

/// The clusters and the hash policy, which Envoy and gRPC read alike.
fn forward(backends: &[Backend], traffic: Traffic, services: ServiceView<'_>) -> RouteAction {
    let cluster_name = |backend: &Backend| services.cluster_name(backend.cluster(traffic));
    let cluster_specifier = Some(match backends {
        [only] if only.policies.is_empty() => ClusterSpecifier::Cluster(cluster_name(only)),
        split => {
            let clusters = split.iter().filter(|backend| backend.weight > 0).map(|backend| {
                let mut cluster = api::weighted_cluster::ClusterWeight {
                    name: cluster_name(backend),
                    weight: uint(backend.weight),
                    ..Default::default()
                };
                steerway_policy::apply(&backend.policies, Target::Backend(&mut cluster), &services);
                cluster
            });
            ClusterSpecifier::WeightedClusters(api::WeightedCluster {
                clusters: clusters.collect(),
                ..Default::default()
            })
        }
    });
    let keys: BTreeSet<_> =
        routing_settings(backends, services).filter_map(|settings| settings.hash_key).collect();
    let hash_policy = keys.into_iter().map(|key| HashPolicy {
        policy_specifier: Some(match key {
            HashKey::Header(name) => PolicySpecifier::Header(hash_policy::Header {
                header_name: name.clone(),
                regex_rewrite: None,
            }),
            HashKey::Cookie(name) => {
                PolicySpecifier::Cookie(hash_policy::Cookie { name: name.clone(), ..Default::default() })
            }
            HashKey::ClientIp => {
                PolicySpecifier::ConnectionProperties(hash_policy::ConnectionProperties { source_ip: true })
            }
        }),
        terminal: false,
    });
    RouteAction { cluster_specifier, hash_policy: hash_policy.collect(), ..Default::default() }
}
