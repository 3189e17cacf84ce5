//! Route tables, for Envoy and for gRPC.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use envoy_types::pb::envoy::config::route::v3::route_action::{
    ClusterNotFoundResponseCode, ClusterSpecifier, HashPolicy, hash_policy,
};
use envoy_types::pb::envoy::config::route::v3::{self as api, RouteAction, RouteConfiguration};
use envoy_types::pb::google::protobuf::UInt64Value;

use super::backends::{Backends, Traits};
use super::proto::{per_million, uint};
use super::{filters, lua, matching, retries};
use crate::model::{
    self, Action, Carriage, HostPattern, Match, Name, PathMatch, Protocol, Route, Target, Traffic,
};

/// A body up to this size is kept for a retry. A larger one is retried only if it fails before that much has come.
const RETRY_BUFFER_BYTES: u64 = 1 << 20;

/// `scheme` is that of the requests.
pub(super) fn for_envoy(
    name: &str,
    routes: &[Route],
    scheme: &str,
    backends: Backends<'_>,
) -> RouteConfiguration {
    let mut hosts_by_list: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (host, list) in model::virtual_hosts(routes) {
        hosts_by_list.entry(list).or_default().push(host.map_or("*", |host| &host.0).to_owned());
    }
    let virtual_hosts = hosts_by_list.into_iter().map(|(list, domains)| {
        let own = list.iter().map(|&index| &routes[index]);
        api::VirtualHost {
            name: domains[0].clone(),
            domains,
            metadata: lua::host_metadata(own.clone(), backends),
            routes: own
                .enumerate()
                .flat_map(|(index, route)| {
                    let both =
                        std::iter::once(Cow::Borrowed(route)).chain(with_decoded_path(route).map(Cow::Owned));
                    both.map(move |route| envoy_route(index, &route, scheme, backends))
                })
                .collect(),
            request_body_buffer_limit: Some(UInt64Value { value: RETRY_BUFFER_BYTES }),
            // For `attempt.lua`.
            include_is_timeout_retry_header: true,
            ..Default::default()
        }
    });
    RouteConfiguration {
        name: name.into(),
        virtual_hosts: virtual_hosts.collect(),
        typed_per_filter_config: lua::scripts(routes, backends),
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

/// `request.lua` matches a path with escaped slashes in its decoded form too. So a route that is written with one
/// must take that form, or another spelling would get round it.
fn with_decoded_path(route: &Route) -> Option<Route> {
    let written = route.matches.path.text();
    let decoded = ["%2F", "%2f", "%5C", "%5c"]
        .iter()
        .fold(written.to_owned(), |path, escape| path.replace(escape, "/"));
    if decoded == written {
        return None;
    }
    let mut merged: Vec<char> = decoded.chars().collect();
    merged.dedup_by(|a, b| (*a, *b) == ('/', '/'));
    let merged = String::from_iter(merged);
    let path = match route.matches.path {
        PathMatch::Exact(_) => PathMatch::Exact(merged),
        PathMatch::Prefix(_) => PathMatch::Prefix(merged),
        PathMatch::Segments(_) => PathMatch::segments(&merged),
        PathMatch::Regex(_) => PathMatch::Regex(decoded),
    };
    Some(Route { matches: Match { path, ..route.matches.clone() }, ..route.clone() })
}

fn envoy_route(index: usize, route: &Route, scheme: &str, backends: Backends<'_>) -> api::Route {
    let mut translated =
        api::Route { r#match: Some(matching::for_envoy(&route.matches)), ..Default::default() };
    translated.action = Some(match &route.action {
        Action::Forward(_) => {
            // `request.lua` tells routes apart by their names, and takes one without a name to reach no backend.
            translated.name = index.to_string();
            if retries::repeats_timeouts(&route.retry) {
                translated.typed_per_filter_config.insert(lua::ATTEMPT.into(), lua::disabled());
            }
            api::route::Action::Route(envoy_action(route, backends))
        }
        Action::Redirect(redirect) => {
            if filters::has_default_port(redirect, scheme) {
                translated.metadata = lua::drop_port();
            }
            api::route::Action::Redirect(filters::redirect(redirect, &route.matches.path, scheme))
        }
        Action::Respond(status) => respond(*status),
    });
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
        [only] if only.headers.is_none() => {
            ClusterSpecifier::Cluster(backends.cluster_name(only, Traffic::Requests))
        }
        split => {
            let clusters = split.iter().filter(|target| target.weight > 0).map(|target| {
                let mut cluster = api::weighted_cluster::ClusterWeight {
                    name: backends.cluster_name(target, Traffic::Requests),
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

fn envoy_action(route: &Route, backends: Backends<'_>) -> RouteAction {
    let targets = route.targets();
    let mut action = destination(targets, backends);
    if targets.iter().any(Target::is_nowhere) {
        action.cluster_not_found_response_code = ClusterNotFoundResponseCode::InternalServerError.into();
    }
    if let Some(own) = &route.filters {
        filters::apply_to_action(own, &route.matches.path, backends, &mut action);
    }
    let is_grpc = targets.iter().any(|target| target.carriage == Carriage::Grpc)
        || target_traits(targets, backends).any(|traits| traits.protocol == Protocol::Grpc);
    retries::apply_for_envoy(route, is_grpc, backends, &mut action);
    action
}

fn grpc_action(route: &Route, targets: &[Target], backends: Backends<'_>) -> RouteAction {
    let mut action = destination(targets, backends);
    retries::apply_for_grpc(route, &mut action);
    action
}
