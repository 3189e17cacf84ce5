//! Route tables, for Envoy and for gRPC.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::route_action::{
    ClusterNotFoundResponseCode, ClusterSpecifier, HashPolicy, MaxStreamDuration, hash_policy,
};
use envoy_types::pb::envoy::config::route::v3::{self as api, RouteAction, RouteConfiguration};
use envoy_types::pb::envoy::extensions::retry::host::previous_hosts::v3::PreviousHostsPredicate;

use super::backends::{Backends, Traits};
use super::proto::{any, duration, per_million, seconds, uint};
use super::{filters, matching};
use crate::model::{
    self, Action, Carriage, HostPattern, Match, Name, Protocol, Retry, RetryCode, Route, Target,
};

/// Envoy's own default, for a route to HTTP backends.
const HTTP_TIMEOUT: Duration = Duration::from_secs(15);
/// Failures after which a request is known not to have reached a backend.
const NEVER_SENT: [&str; 3] = ["connect-failure", "refused-stream", "reset-before-request"];

pub(super) fn for_envoy(name: &str, routes: &[Route], backends: Backends<'_>) -> RouteConfiguration {
    let mut hosts_by_list: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (host, list) in model::virtual_hosts(routes) {
        hosts_by_list.entry(list).or_default().push(host.map_or("*", |host| &host.0).to_owned());
    }
    let virtual_hosts = hosts_by_list.into_iter().map(|(list, domains)| api::VirtualHost {
        name: domains[0].clone(),
        domains,
        routes: list.into_iter().map(|index| envoy_route(&routes[index], backends)).collect(),
        ..Default::default()
    });
    RouteConfiguration {
        name: name.into(),
        virtual_hosts: virtual_hosts.collect(),
        ignore_port_in_host_matching: true,
        most_specific_header_mutations_wins: true,
        ..Default::default()
    }
}

pub(super) fn for_grpc(name: &Name, routes: &[Route], backends: Backends<'_>) -> RouteConfiguration {
    let own_host: Vec<_> = HostPattern(name.to_ascii_lowercase()).covering().collect();
    let applies = |route: &&Route| {
        route.matches.hosts.is_empty() || route.matches.hosts.iter().any(|host| own_host.contains(host))
    };
    let fallback = Route::new(Match::default(), Action::to(name.clone()));
    let fallback = (!routes.iter().any(|route| route.matches.takes_everything())).then_some(&fallback);
    let routes = routes.iter().filter(applies).chain(fallback).flat_map(|route| grpc_routes(route, backends));
    let host = api::VirtualHost {
        name: name.to_string(),
        domains: vec!["*".into()],
        routes: routes.collect(),
        ..Default::default()
    };
    RouteConfiguration { name: name.to_string(), virtual_hosts: vec![host], ..Default::default() }
}

fn target_traits<'a>(targets: &[Target], backends: Backends<'a>) -> impl Iterator<Item = Traits<'a>> {
    targets.iter().filter_map(move |target| backends.traits(&target.service))
}

fn envoy_route(route: &Route, backends: Backends<'_>) -> api::Route {
    let action = match &route.action {
        Action::Forward(_) => api::route::Action::Route(envoy_action(route, backends)),
        Action::Redirect(redirect) => {
            api::route::Action::Redirect(filters::redirect(redirect, &route.matches.path))
        }
        Action::Respond(status) => respond(*status),
    };
    let mut translated = api::Route {
        r#match: Some(matching::for_envoy(&route.matches)),
        action: Some(action),
        ..Default::default()
    };
    route.filters.iter().for_each(|own| filters::apply_to_route(own, &mut translated));
    translated
}

/// gRPC would wait for a cluster that does not exist, so the share that goes nowhere is a route of its own.
/// It fails a call with UNAVAILABLE for any action but forwarding.
fn grpc_routes(route: &Route, backends: Backends<'_>) -> impl Iterator<Item = api::Route> {
    let with = |action, runtime_fraction| api::Route {
        r#match: Some(api::RouteMatch { runtime_fraction, ..matching::for_grpc(&route.matches) }),
        action: Some(action),
        ..Default::default()
    };
    let weight = |targets: &[Target]| targets.iter().map(|target| u64::from(target.weight)).sum::<u64>();
    let (lost, kept): (Vec<_>, Vec<_>) = route.targets().iter().cloned().partition(Target::is_nowhere);
    let routes = match (weight(&lost), weight(&kept)) {
        (_, 0) => [None, Some(with(respond(503), None))],
        (lost, rest) => [
            (lost > 0).then(|| with(respond(503), per_million((lost * 1_000_000 / (lost + rest)) as u32))),
            Some(with(api::route::Action::Route(grpc_action(route, &kept, backends)), None)),
        ],
    };
    routes.into_iter().flatten()
}

fn respond(status: u16) -> api::route::Action {
    api::route::Action::DirectResponse(api::DirectResponseAction {
        status: status.into(),
        ..Default::default()
    })
}

/// Where requests go, which both kinds of client read alike.
fn destination(targets: &[Target], backends: Backends<'_>) -> RouteAction {
    let cluster_specifier = Some(match targets {
        [only] if only.headers.is_none() => ClusterSpecifier::Cluster(backends.cluster_name(only)),
        split => {
            let clusters = split.iter().filter(|target| target.weight > 0).map(|target| {
                let mut cluster = api::weighted_cluster::ClusterWeight {
                    name: backends.cluster_name(target),
                    weight: uint(target.weight),
                    ..Default::default()
                };
                if let Some(edits) = &target.headers {
                    (cluster.request_headers_to_add, cluster.request_headers_to_remove) =
                        filters::headers(&edits.request);
                    (cluster.response_headers_to_add, cluster.response_headers_to_remove) =
                        filters::headers(&edits.response);
                }
                cluster
            });
            ClusterSpecifier::WeightedClusters(api::WeightedCluster {
                clusters: clusters.collect(),
                ..Default::default()
            })
        }
    });
    let headers: BTreeSet<_> =
        target_traits(targets, backends).filter_map(|traits| traits.hash_header).collect();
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

fn envoy_action(route: &Route, backends: Backends<'_>) -> RouteAction {
    let targets = route.targets();
    let mut action =
        RouteAction { retry_policy: envoy_retries(&route.retry), ..destination(targets, backends) };
    if targets.iter().any(Target::is_nowhere) {
        action.cluster_not_found_response_code = ClusterNotFoundResponseCode::InternalServerError.into();
    }
    if let Some(own) = &route.filters {
        filters::apply_to_action(own, &route.matches.path, backends, &mut action);
    }
    let is_grpc = targets.iter().any(|target| target.carriage == Carriage::Grpc)
        || target_traits(targets, backends).any(|traits| traits.protocol == Protocol::Grpc);
    if !is_grpc {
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
        retry_back_off: backoff(retry),
        retry_host_predicate: vec![another_host],
        host_selection_retry_max_attempts: 5,
        ..Default::default()
    })
}

fn backoff(retry: &Retry) -> Option<api::retry_policy::RetryBackOff> {
    retry
        .backoff
        .map(|base| api::retry_policy::RetryBackOff { base_interval: duration(base), max_interval: None })
}

/// gRPC retries by itself what never reached a backend.
fn grpc_action(route: &Route, targets: &[Target], backends: Backends<'_>) -> RouteAction {
    let statuses = route.retry.codes.iter().filter_map(|code| match code {
        RetryCode::Grpc(status) => Some(*status),
        _ => None,
    });
    let retry_on = statuses.collect::<Vec<_>>().join(",");
    let retry_policy = (route.retry.attempts > 1 && !retry_on.is_empty()).then(|| api::RetryPolicy {
        retry_on,
        num_retries: uint(route.retry.attempts - 1),
        retry_back_off: backoff(&route.retry),
        ..Default::default()
    });
    RouteAction {
        retry_policy,
        max_stream_duration: route.timeout.and_then(deadline),
        ..destination(targets, backends)
    }
}
