//! LDS: listeners, for Envoy and for gRPC.

use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::listener::v3::{
    ApiListener, Filter, FilterChain, FilterChainMatch, Listener, ListenerFilter, filter, listener_filter,
};
use envoy_types::pb::envoy::extensions::filters::http::router::v3::Router;
use envoy_types::pb::envoy::extensions::filters::http::upstream_codec::v3::UpstreamCodec;
use envoy_types::pb::envoy::extensions::filters::listener::tls_inspector::v3::TlsInspector;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, Rds, http_connection_manager as manager,
};
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::{TcpProxy, tcp_proxy};
use envoy_types::pb::envoy::r#type::v3::{HashPolicy, hash_policy};
use prost::Name;
use steerway_model::{
    self as model, Backend, NetworkFilter, RouteTable, Traffic, ValueMatch, resource_names,
};
use steerway_policy::Clusters;
use steerway_policy::proto::{address, any, duration, http_filter, seconds, string_matcher, uint, yes};
use steerway_policy::retry::ATTEMPT_FILTER;
use steerway_policy::timeout::STREAM_IDLE_TIMEOUT;

use super::config_source::config_source;
use super::services::ServiceView;
use super::transport::{self, BUFFER_BYTES, MAX_HEADERS};
use super::{lua, tls};
use crate::node_class::XdsTransport;

const ROUTER: &str = "envoy.filters.http.router";

pub(super) fn for_grpc(name: &str) -> Listener {
    let api_listener =
        Some(ApiListener { api_listener: Some(any(&with_rds(name, config_source(XdsTransport::Ads)))) });
    Listener { name: name.into(), api_listener, ..Default::default() }
}

pub(super) fn for_envoy(listener: &model::Listener, transport: XdsTransport) -> Listener {
    let inspector = || ListenerFilter {
        name: "envoy.filters.listener.tls_inspector".into(),
        config_type: Some(listener_filter::ConfigType::TypedConfig(any(&TlsInspector::default()))),
        ..Default::default()
    };
    Listener {
        name: listener.name.to_string(),
        address: address(listener.address),
        per_connection_buffer_limit_bytes: uint(BUFFER_BYTES),
        socket_options: transport::listener_keepalive(),
        listener_filters: listener.inspects_tls.then(inspector).into_iter().collect(),
        filter_chains: listener
            .filter_chains
            .iter()
            .filter_map(|chain| filter_chain(listener, chain, transport))
            .collect(),
        ..Default::default()
    }
}

fn filter_chain(
    listener: &model::Listener,
    chain: &model::FilterChain<RouteTable>,
    transport: XdsTransport,
) -> Option<FilterChain> {
    let (name, config) = match &chain.filter {
        NetworkFilter::Http(table) => {
            // Envoy shares a table among listeners whose sources are equal, and the default version is v3 too. So
            // this listener waits for a table of its own, and never runs one that Envoy still has without the scripts.
            let source = config_source(transport)
                .map(|source| core::ConfigSource { resource_api_version: 0, ..source });
            let routing = with_rds(&resource_names::labelled(&listener.name, table.label.as_deref()), source);
            let config = filter::ConfigType::TypedConfig(any(&connection_manager(listener, routing)));
            ("envoy.filters.network.http_connection_manager".into(), config)
        }
        NetworkFilter::UdpProxy(_) => return None,
        // Any change of a filter chain drains its connections, so the TCP proxy is sent apart from it, by ECDS.
        NetworkFilter::TcpProxy(_) => {
            let source = core::ExtensionConfigSource {
                config_source: config_source(transport),
                type_urls: vec![TcpProxy::type_url()],
                ..Default::default()
            };
            (
                resource_names::tcp_proxy(&listener.name, chain.server_name.as_ref()),
                filter::ConfigType::ConfigDiscovery(source),
            )
        }
    };
    let is_http = matches!(chain.filter, NetworkFilter::Http(_));
    Some(FilterChain {
        filter_chain_match: (chain.server_name.as_ref())
            .map(|host| FilterChainMatch { server_names: vec![host.0.clone()], ..Default::default() }),
        filters: vec![Filter { name, config_type: Some(config) }],
        transport_socket: chain.tls.as_ref().map(|tls| tls::listener(tls, listener, is_http, transport)),
        transport_socket_connect_timeout: chain.tls.as_ref().and(seconds(10)),
        ..Default::default()
    })
}

fn with_rds(routes: &str, config_source: Option<core::ConfigSource>) -> HttpConnectionManager {
    let router = http_filter(ROUTER, &Router::default());
    let rds = Rds { route_config_name: routes.into(), config_source };
    HttpConnectionManager {
        route_specifier: Some(manager::RouteSpecifier::Rds(rds)),
        http_filters: vec![router],
        ..Default::default()
    }
}

/// Dots separate the parts of a statistic's name.
pub(super) fn stat_prefix(listener: &model::Listener) -> String {
    listener.name.replace(['.', ':', '/'], "_")
}

fn connection_manager(listener: &model::Listener, routing: HttpConnectionManager) -> HttpConnectionManager {
    let router = Router {
        upstream_http_filters: vec![
            http_filter(ATTEMPT_FILTER, &lua::filter_after_timeout()),
            http_filter("envoy.filters.http.upstream_codec", &UpstreamCodec::default()),
        ],
        ..Default::default()
    };
    let common = core::HttpProtocolOptions {
        idle_timeout: seconds(3600),
        max_headers_count: uint(MAX_HEADERS),
        ..Default::default()
    };
    let mut http_filters = vec![http_filter(lua::REQUEST, &lua::filter())];
    http_filters.extend(steerway_policy::http_filters());
    http_filters.push(http_filter(ROUTER, &router));
    HttpConnectionManager {
        stat_prefix: stat_prefix(listener),
        http_filters,
        use_remote_address: yes(),
        normalize_path: yes(),
        merge_slashes: true,
        // `request.lua` refuses the escaped slashes that could bypass a route.
        path_with_escaped_slashes_action: manager::PathWithEscapedSlashesAction::KeepUnchanged.into(),
        strip_trailing_host_dot: true,
        common_http_protocol_options: Some(common),
        http_protocol_options: Some(core::Http1ProtocolOptions {
            accept_http_10: true,
            default_host_for_http_10: listener.address.to_string(),
            // Apache HttpClient offers this upgrade by default, and Envoy would answer 403.
            ignore_http_11_upgrade: vec![string_matcher(&ValueMatch::Regex("TLS/.*".into()))],
            ..Default::default()
        }),
        http2_protocol_options: Some(transport::http2()),
        stream_idle_timeout: duration(STREAM_IDLE_TIMEOUT),
        // A limit on the whole request would cut streams and uploads.
        request_headers_timeout: seconds(10),
        // Envoy's default delayed close of 1 s also runs while it writes the end of a response, and cuts that off for a slow reader.
        delayed_close_timeout: seconds(0),
        upgrade_configs: vec![manager::UpgradeConfig {
            upgrade_type: "websocket".into(),
            ..Default::default()
        }],
        ..routing
    }
}

pub(super) fn tcp_proxy(
    listener: &model::Listener,
    chain: &model::FilterChain<RouteTable>,
    backends: &[Backend],
    services: ServiceView<'_>,
) -> core::TypedExtensionConfig {
    let cluster_specifier = Some(match backends {
        [only] => tcp_proxy::ClusterSpecifier::Cluster(services.name(only.cluster(Traffic::Connections))),
        split => {
            let clusters = split.iter().filter(|backend| backend.weight > 0).map(|backend| {
                tcp_proxy::weighted_cluster::ClusterWeight {
                    name: services.name(backend.cluster(Traffic::Connections)),
                    weight: backend.weight,
                    ..Default::default()
                }
            });
            tcp_proxy::ClusterSpecifier::WeightedClusters(tcp_proxy::WeightedCluster {
                clusters: clusters.collect(),
            })
        }
    });
    // Only ring hash uses the hash policy. It is always set, so that the proxy does not depend on the balancer.
    let by_caller = HashPolicy {
        policy_specifier: Some(hash_policy::PolicySpecifier::SourceIp(hash_policy::SourceIp {})),
    };
    let config = TcpProxy {
        stat_prefix: stat_prefix(listener),
        cluster_specifier,
        hash_policy: vec![by_caller],
        // Only ejection leads an attempt to another backend or priority, and the wait lets it take effect.
        max_connect_attempts: uint(10),
        backoff_options: Some(core::BackoffStrategy {
            base_interval: duration(Duration::from_millis(10)),
            max_interval: duration(Duration::from_millis(100)),
        }),
        ..Default::default()
    };
    core::TypedExtensionConfig {
        name: resource_names::tcp_proxy(&listener.name, chain.server_name.as_ref()),
        typed_config: Some(any(&config)),
    }
}
