//! Listeners, for Envoy and for gRPC.

use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::listener::v3::{
    ApiListener, Filter, FilterChain, FilterChainMatch, Listener, ListenerFilter, filter, listener_filter,
};
use envoy_types::pb::envoy::extensions::filters::http::cors::v3::Cors;
use envoy_types::pb::envoy::extensions::filters::http::router::v3::Router;
use envoy_types::pb::envoy::extensions::filters::http::upstream_codec::v3::UpstreamCodec;
use envoy_types::pb::envoy::extensions::filters::listener::tls_inspector::v3::TlsInspector;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, HttpFilter, Rds, http_connection_manager as manager, http_filter,
};
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::{TcpProxy, tcp_proxy};
use envoy_types::pb::envoy::r#type::v3::{HashPolicy, hash_policy};
use prost::Name;

use super::backends::Backends;
use super::proto::{address, any, duration, seconds, uint, yes};
use super::retries::STREAM_IDLE_TIMEOUT;
use super::transport::{self, BUFFER_BYTES, MAX_HEADERS};
use super::views::Fetch;
use super::{filters, lua, tls};
use crate::model::{self, Chain, Forwarding, Target, Traffic};

const ROUTER: &str = "envoy.filters.http.router";

pub(super) fn for_grpc(name: &str) -> Listener {
    let api_listener =
        Some(ApiListener { api_listener: Some(any(&routing(name, Fetch::Ads.config_source()))) });
    Listener { name: name.into(), api_listener, ..Default::default() }
}

pub(super) fn for_envoy(proxy: &str, listener: &model::Listener, fetch: Fetch) -> Listener {
    let inspector = || ListenerFilter {
        name: "envoy.filters.listener.tls_inspector".into(),
        config_type: Some(listener_filter::ConfigType::TypedConfig(any(&TlsInspector::default()))),
        ..Default::default()
    };
    Listener {
        name: listener.name(proxy),
        address: address(listener.address),
        per_connection_buffer_limit_bytes: uint(BUFFER_BYTES),
        socket_options: transport::listener_keepalive(),
        listener_filters: listener.reads_server_name.then(inspector).into_iter().collect(),
        filter_chains: listener
            .chains
            .iter()
            .map(|chain| filter_chain(proxy, listener, chain, fetch))
            .collect(),
        ..Default::default()
    }
}

fn filter_chain(proxy: &str, listener: &model::Listener, chain: &Chain, fetch: Fetch) -> FilterChain {
    let (name, config) = match &chain.forwarding {
        Forwarding::Http(table) => {
            // Envoy shares a table among listeners whose sources are equal, and the default version is v3 too. So
            // this listener waits for a table of its own, and never runs one that Envoy still has without the scripts.
            let source =
                fetch.config_source().map(|source| core::ConfigSource { resource_api_version: 0, ..source });
            let routing = routing(&listener.name_of_part(proxy, table.label.as_ref()), source);
            let config = filter::ConfigType::TypedConfig(any(&edge(proxy, listener, routing)));
            ("envoy.filters.network.http_connection_manager".into(), config)
        }
        // Any change of a filter chain drains its connections, so the targets come apart from it, by ECDS.
        Forwarding::Tcp(_) => {
            let source = core::ExtensionConfigSource {
                config_source: fetch.config_source(),
                type_urls: vec![TcpProxy::type_url()],
                ..Default::default()
            };
            (listener.name_of_tcp_proxy(proxy, chain), filter::ConfigType::ConfigDiscovery(source))
        }
    };
    let is_http = matches!(chain.forwarding, Forwarding::Http(_));
    FilterChain {
        filter_chain_match: (chain.server_name.as_ref())
            .map(|host| FilterChainMatch { server_names: vec![host.0.clone()], ..Default::default() }),
        filters: vec![Filter { name, config_type: Some(config) }],
        transport_socket: chain.tls.as_ref().map(|own| tls::listener(own, proxy, listener, is_http, fetch)),
        transport_socket_connect_timeout: chain.tls.as_ref().and(seconds(10)),
        ..Default::default()
    }
}

fn http_filter(name: &str, config: &impl Name) -> HttpFilter {
    let config_type = Some(http_filter::ConfigType::TypedConfig(any(config)));
    HttpFilter { name: name.into(), config_type, ..Default::default() }
}

fn routing(routes: &str, config_source: Option<core::ConfigSource>) -> HttpConnectionManager {
    let router = http_filter(ROUTER, &Router::default());
    let rds = Rds { route_config_name: routes.into(), config_source };
    HttpConnectionManager {
        route_specifier: Some(manager::RouteSpecifier::Rds(rds)),
        http_filters: vec![router],
        ..Default::default()
    }
}

/// Dots separate the parts of a statistic's name.
fn stat_prefix(proxy: &str, listener: &model::Listener) -> String {
    listener.name(proxy).replace(['.', ':', '/'], "_")
}

fn edge(proxy: &str, listener: &model::Listener, routing: HttpConnectionManager) -> HttpConnectionManager {
    let router = Router {
        upstream_http_filters: vec![
            http_filter(lua::ATTEMPT, &lua::filter_after_timeout()),
            http_filter("envoy.filters.http.upstream_codec", &UpstreamCodec::default()),
        ],
        ..Default::default()
    };
    let common = core::HttpProtocolOptions {
        idle_timeout: seconds(3600),
        max_headers_count: uint(MAX_HEADERS),
        ..Default::default()
    };
    HttpConnectionManager {
        stat_prefix: stat_prefix(proxy, listener),
        http_filters: vec![
            http_filter(lua::REQUEST, &lua::filter()),
            // It is idle until a route has a policy, and adding it only then would drain connections.
            http_filter(filters::CORS, &Cors::default()),
            http_filter(ROUTER, &router),
        ],
        use_remote_address: yes(),
        normalize_path: yes(),
        merge_slashes: true,
        // `request.lua` refuses those that could get round a route.
        path_with_escaped_slashes_action: manager::PathWithEscapedSlashesAction::KeepUnchanged.into(),
        strip_trailing_host_dot: true,
        common_http_protocol_options: Some(common),
        http_protocol_options: Some(core::Http1ProtocolOptions {
            accept_http_10: true,
            default_host_for_http_10: listener.address.to_string(),
            // Apache HttpClient offers this upgrade by default, and Envoy would answer 403.
            ignore_http_11_upgrade: vec![super::matching::matcher(&crate::model::ValueMatch::Regex(
                "TLS/.*".into(),
            ))],
            ..Default::default()
        }),
        http2_protocol_options: Some(transport::http2()),
        stream_idle_timeout: duration(STREAM_IDLE_TIMEOUT),
        // A limit on the whole request would cut streams and uploads.
        request_headers_timeout: seconds(10),
        // Envoy's own second also runs while it writes the end of a response, and cuts that off for a slow reader.
        delayed_close_timeout: seconds(0),
        upgrade_configs: vec![manager::UpgradeConfig {
            upgrade_type: "websocket".into(),
            ..Default::default()
        }],
        ..routing
    }
}

pub(super) fn tcp_proxy(
    proxy: &str,
    listener: &model::Listener,
    chain: &Chain,
    targets: &[Target],
    backends: Backends<'_>,
) -> core::TypedExtensionConfig {
    let cluster_specifier = Some(match targets {
        [only] => tcp_proxy::ClusterSpecifier::Cluster(backends.cluster_name(only, Traffic::Connections)),
        split => {
            let clusters = split.iter().filter(|target| target.weight > 0).map(|target| {
                tcp_proxy::weighted_cluster::ClusterWeight {
                    name: backends.cluster_name(target, Traffic::Connections),
                    weight: target.weight,
                    ..Default::default()
                }
            });
            tcp_proxy::ClusterSpecifier::WeightedClusters(tcp_proxy::WeightedCluster {
                clusters: clusters.collect(),
            })
        }
    });
    // Only a ring looks at the hash. With it always there, this does not depend on the balancer.
    let by_caller = HashPolicy {
        policy_specifier: Some(hash_policy::PolicySpecifier::SourceIp(hash_policy::SourceIp {})),
    };
    let config = TcpProxy {
        stat_prefix: stat_prefix(proxy, listener),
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
        name: listener.name_of_tcp_proxy(proxy, chain),
        typed_config: Some(any(&config)),
    }
}
