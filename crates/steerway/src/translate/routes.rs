//! Route tables, for Envoy and for gRPC.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::route_action::{
    ClusterSpecifier, HashPolicy, MaxStreamDuration, hash_policy,
};
use envoy_types::pb::envoy::config::route::v3::{self as api, RouteAction, RouteConfiguration};
use envoy_types::pb::envoy::extensions::retry::host::previous_hosts::v3::PreviousHostsPredicate;

use super::proto::{any, duration, seconds, uint};
use super::{Services, matching};
use crate::model::{
    self, Action, Balancer, HostPattern, Match, Name, Protocol, Retry, RetryCode, Route, Settings,
};

/// Envoy's own default, for a route to HTTP backends.
const HTTP_TIMEOUT: Duration = Duration::from_secs(15);
/// Failures after which a request is known not to have reached a backend.
const NEVER_SENT: [&str; 3] = ["connect-failure", "refused-stream", "reset-before-request"];

pub(super) fn for_envoy(name: &str, routes: &[Route], services: &Services) -> RouteConfiguration {
    let mut hosts_by_list: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (host, list) in model::virtual_hosts(routes) {
        hosts_by_list.entry(list).or_default().push(host.map_or("*", |host| &host.0).to_owned());
    }
    let virtual_hosts = hosts_by_list.into_iter().map(|(list, domains)| api::VirtualHost {
        name: domains[0].clone(),
        domains,
        routes: list.into_iter().map(|index| envoy_route(&routes[index], services)).collect(),
        ..Default::default()
    });
    RouteConfiguration {
        name: name.into(),
        virtual_hosts: virtual_hosts.collect(),
        ignore_port_in_host_matching: true,
        ..Default::default()
    }
}

pub(super) fn for_grpc(name: &Name, routes: &[Route], services: &Services) -> RouteConfiguration {
    let own_host: Vec<_> = HostPattern(name.to_ascii_lowercase()).covering().collect();
    let applies = |route: &&Route| {
        route.matches.hosts.is_empty() || route.matches.hosts.iter().any(|host| own_host.contains(host))
    };
    let fallback = Route::new(Match::default(), Action::to(name.clone()));
    let fallback = (!routes.iter().any(|route| route.matches.takes_everything())).then_some(&fallback);
    let routes = routes.iter().filter(applies).chain(fallback).map(|route| grpc_route(route, services));
    let host = api::VirtualHost {
        name: name.to_string(),
        domains: vec!["*".into()],
        routes: routes.collect(),
        ..Default::default()
    };
    RouteConfiguration { name: name.to_string(), virtual_hosts: vec![host], ..Default::default() }
}

/// What a route to this service depends on, so that others' routes are translated again only then.
pub(super) fn traits_of(settings: &Settings) -> (bool, Option<&str>) {
    let hash_header = match &settings.balancer {
        Balancer::RingHash { header } => header.as_deref(),
        _ => None,
    };
    (settings.protocol == Protocol::Grpc, hash_header)
}

fn target_traits<'a>(
    route: &'a Route,
    services: &'a Services,
) -> impl Iterator<Item = (bool, Option<&'a str>)> {
    route
        .targets()
        .iter()
        .filter_map(|target| services.get(&target.service))
        .map(|service| traits_of(&service.settings))
}

fn envoy_route(route: &Route, services: &Services) -> api::Route {
    let action = match &route.action {
        Action::Forward(_) => api::route::Action::Route(envoy_action(route, services)),
        Action::Redirect(redirect) => api::route::Action::Redirect(api::RedirectAction {
            scheme_rewrite_specifier: redirect
                .scheme
                .map(|scheme| api::redirect_action::SchemeRewriteSpecifier::SchemeRedirect(scheme.into())),
            ..Default::default()
        }),
        Action::Respond(status) => respond(*status),
    };
    api::Route {
        r#match: Some(matching::for_envoy(&route.matches)),
        action: Some(action),
        ..Default::default()
    }
}

fn grpc_route(route: &Route, services: &Services) -> api::Route {
    let action = match &route.action {
        Action::Forward(_) => api::route::Action::Route(grpc_action(route, services)),
        // gRPC fails a call with UNAVAILABLE for any other action.
        Action::Redirect(_) | Action::Respond(_) => respond(503),
    };
    api::Route {
        r#match: Some(matching::for_grpc(&route.matches)),
        action: Some(action),
        ..Default::default()
    }
}

fn respond(status: u16) -> api::route::Action {
    api::route::Action::DirectResponse(api::DirectResponseAction {
        status: status.into(),
        ..Default::default()
    })
}

/// Where requests go, which both kinds of client read alike.
fn destination(route: &Route, services: &Services) -> RouteAction {
    let cluster_specifier = Some(match route.targets() {
        [only] => ClusterSpecifier::Cluster(only.service.to_string()),
        split => {
            let clusters = split.iter().filter(|target| target.weight > 0).map(|target| {
                api::weighted_cluster::ClusterWeight {
                    name: target.service.to_string(),
                    weight: uint(target.weight),
                    ..Default::default()
                }
            });
            ClusterSpecifier::WeightedClusters(api::WeightedCluster {
                clusters: clusters.collect(),
                ..Default::default()
            })
        }
    });
    let headers: BTreeSet<_> = target_traits(route, services).filter_map(|(_, header)| header).collect();
    let hash_policy = headers.into_iter().map(|name| HashPolicy {
        policy_specifier: Some(hash_policy::PolicySpecifier::Header(hash_policy::Header {
            header_name: name.into(),
            regex_rewrite: None,
        })),
        terminal: false,
    });
    RouteAction { cluster_specifier, hash_policy: hash_policy.collect(), ..Default::default() }
}

/// Caps the caller's deadline, and stands in for it if there is none (gRFC A31). Zero is no cap.
fn deadline(timeout: Duration) -> Option<MaxStreamDuration> {
    Some(MaxStreamDuration {
        max_stream_duration: duration(timeout),
        grpc_timeout_header_max: duration(timeout),
        ..Default::default()
    })
}

fn envoy_action(route: &Route, services: &Services) -> RouteAction {
    let action = RouteAction { retry_policy: envoy_retries(&route.retry), ..destination(route, services) };
    if !target_traits(route, services).any(|(is_grpc, _)| is_grpc) {
        return RouteAction { timeout: duration(route.timeout.unwrap_or(HTTP_TIMEOUT)), ..action };
    }
    // A gRPC call brings its own deadline, and a stream may rightly be idle for hours.
    let timeout = route.timeout.unwrap_or_default();
    RouteAction {
        timeout: duration(timeout),
        idle_timeout: seconds(0),
        max_stream_duration: deadline(timeout),
        ..action
    }
}

fn envoy_retries(retry: &Retry) -> Option<api::RetryPolicy> {
    use api::retry_policy::{RetryHostPredicate, retry_host_predicate::ConfigType};

    let (mut conditions, mut statuses) = (NEVER_SENT.to_vec(), Vec::new());
    for code in &retry.codes {
        match *code {
            RetryCode::Grpc(condition) | RetryCode::HttpClass(condition) => conditions.push(condition),
            RetryCode::HttpStatus(status) => statuses.push(status),
        }
    }
    conditions.extend((!statuses.is_empty()).then_some("retriable-status-codes"));
    let another_host = RetryHostPredicate {
        name: "envoy.retry_host_predicates.previous_hosts".into(),
        config_type: Some(ConfigType::TypedConfig(any(&PreviousHostsPredicate {}))),
    };
    (retry.attempts > 1 || retry.timeout.is_some()).then(|| api::RetryPolicy {
        retry_on: conditions.join(","),
        per_try_timeout: retry.timeout.and_then(duration),
        num_retries: uint(retry.attempts - 1),
        retriable_status_codes: statuses,
        retry_host_predicate: vec![another_host],
        host_selection_retry_max_attempts: 5,
        ..Default::default()
    })
}

/// gRPC retries by itself what never reached a backend.
fn grpc_action(route: &Route, services: &Services) -> RouteAction {
    let statuses = route.retry.codes.iter().filter_map(|code| match code {
        RetryCode::Grpc(status) => Some(*status),
        _ => None,
    });
    let retry_on = statuses.collect::<Vec<_>>().join(",");
    let retry_policy = (route.retry.attempts > 1 && !retry_on.is_empty()).then(|| api::RetryPolicy {
        retry_on,
        num_retries: uint(route.retry.attempts - 1),
        ..Default::default()
    });
    RouteAction {
        retry_policy,
        max_stream_duration: route.timeout.and_then(deadline),
        ..destination(route, services)
    }
}
