//! Listeners, for Envoy and for gRPC.

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::listener::v3::{
    ApiListener, Filter, FilterChain, FilterChainMatch, Listener, ListenerFilter, filter, listener_filter,
};
use envoy_types::pb::envoy::extensions::filters::http::cors::v3::Cors;
use envoy_types::pb::envoy::extensions::filters::http::router::v3::Router;
use envoy_types::pb::envoy::extensions::filters::listener::tls_inspector::v3::TlsInspector;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, HttpFilter, Rds, http_connection_manager as manager, http_filter,
};
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::{TcpProxy, tcp_proxy};
use envoy_types::pb::envoy::r#type::v3::{HashPolicy, hash_policy};

use super::backends::Backends;
use super::proto::{BUFFER_BYTES, address, any, http2_windows, seconds, uint, yes};
use super::views::Fetch;
use super::{filters, tls};
use crate::model::{self, Chain, Forwarding, Target};

pub(super) fn for_grpc(name: &str) -> Listener {
    let api_listener = Some(ApiListener { api_listener: Some(any(&routing(name, Fetch::Ads))) });
    Listener { name: name.into(), api_listener, ..Default::default() }
}

pub(super) fn for_envoy(
    proxy: &str,
    listener: &model::Listener,
    backends: Backends<'_>,
    fetch: Fetch,
) -> Listener {
    let inspector = || ListenerFilter {
        name: "envoy.filters.listener.tls_inspector".into(),
        config_type: Some(listener_filter::ConfigType::TypedConfig(any(&TlsInspector::default()))),
        ..Default::default()
    };
    Listener {
        name: listener.name(proxy),
        address: address(listener.address),
        per_connection_buffer_limit_bytes: uint(BUFFER_BYTES),
        listener_filters: listener.reads_server_name.then(inspector).into_iter().collect(),
        filter_chains: listener
            .chains
            .iter()
            .map(|chain| filter_chain(proxy, listener, chain, backends, fetch))
            .collect(),
        ..Default::default()
    }
}

fn filter_chain(
    proxy: &str,
    listener: &model::Listener,
    chain: &Chain,
    backends: Backends<'_>,
    fetch: Fetch,
) -> FilterChain {
    // Dots separate the parts of a statistic's name.
    let stat_prefix = listener.name(proxy).replace(['.', ':', '/'], "_");
    let (filter_name, config) = match &chain.forwarding {
        Forwarding::Http(table) => {
            let routing = routing(&listener.name_of_part(proxy, table.label.as_ref()), fetch);
            ("http_connection_manager", any(&edge(stat_prefix, routing)))
        }
        Forwarding::Tcp(targets) => ("tcp_proxy", any(&tcp(stat_prefix, targets, backends))),
    };
    let is_http = matches!(chain.forwarding, Forwarding::Http(_));
    FilterChain {
        filter_chain_match: (chain.server_name.as_ref())
            .map(|host| FilterChainMatch { server_names: vec![host.0.clone()], ..Default::default() }),
        filters: vec![Filter {
            name: format!("envoy.filters.network.{filter_name}"),
            config_type: Some(filter::ConfigType::TypedConfig(config)),
        }],
        transport_socket: chain.tls.as_ref().map(|own| tls::listener(own, proxy, listener, is_http, fetch)),
        transport_socket_connect_timeout: chain.tls.as_ref().and(seconds(10)),
        ..Default::default()
    }
}

fn http_filter(name: &str, config: &impl prost::Name) -> HttpFilter {
    let config_type = Some(http_filter::ConfigType::TypedConfig(any(config)));
    HttpFilter { name: name.into(), config_type, ..Default::default() }
}

fn routing(routes: &str, fetch: Fetch) -> HttpConnectionManager {
    let router = http_filter("envoy.filters.http.router", &Router::default());
    let rds = Rds { route_config_name: routes.into(), config_source: fetch.config_source() };
    HttpConnectionManager {
        route_specifier: Some(manager::RouteSpecifier::Rds(rds)),
        http_filters: vec![router],
        ..Default::default()
    }
}

/// Envoy's guidance for edge proxies. Its limit on a whole request would cut streams and uploads, so
/// the limit is on the headers instead.
fn edge(stat_prefix: String, mut routing: HttpConnectionManager) -> HttpConnectionManager {
    // It is idle until a route has a policy, and adding it only then would drain connections.
    routing.http_filters.insert(0, http_filter(filters::CORS, &Cors::default()));
    let common = core::HttpProtocolOptions {
        idle_timeout: seconds(3600),
        headers_with_underscores_action:
            core::http_protocol_options::HeadersWithUnderscoresAction::RejectRequest.into(),
        ..Default::default()
    };
    HttpConnectionManager {
        stat_prefix,
        use_remote_address: yes(),
        normalize_path: yes(),
        merge_slashes: true,
        path_with_escaped_slashes_action: manager::PathWithEscapedSlashesAction::UnescapeAndRedirect.into(),
        common_http_protocol_options: Some(common),
        // Apache HttpClient offers this upgrade by default, and Envoy would answer 403.
        http_protocol_options: Some(core::Http1ProtocolOptions {
            ignore_http_11_upgrade: vec![super::matching::matcher(&crate::model::ValueMatch::Regex(
                "TLS/.*".into(),
            ))],
            ..Default::default()
        }),
        http2_protocol_options: Some(core::Http2ProtocolOptions {
            max_concurrent_streams: uint(100),
            ..http2_windows()
        }),
        stream_idle_timeout: seconds(300),
        request_headers_timeout: seconds(10),
        upgrade_configs: vec![manager::UpgradeConfig {
            upgrade_type: "websocket".into(),
            ..Default::default()
        }],
        ..routing
    }
}

fn tcp(stat_prefix: String, targets: &[Target], backends: Backends<'_>) -> TcpProxy {
    let cluster_specifier = Some(match targets {
        [only] => tcp_proxy::ClusterSpecifier::Cluster(backends.cluster_name(only)),
        split => {
            let clusters = split.iter().filter(|target| target.weight > 0).map(|target| {
                tcp_proxy::weighted_cluster::ClusterWeight {
                    name: backends.cluster_name(target),
                    weight: target.weight,
                    ..Default::default()
                }
            });
            tcp_proxy::ClusterSpecifier::WeightedClusters(tcp_proxy::WeightedCluster {
                clusters: clusters.collect(),
            })
        }
    });
    // Only a ring looks at the hash. With it always there, a change of balancer drains no connection.
    let by_caller = HashPolicy {
        policy_specifier: Some(hash_policy::PolicySpecifier::SourceIp(hash_policy::SourceIp {})),
    };
    TcpProxy {
        stat_prefix,
        cluster_specifier,
        hash_policy: vec![by_caller],
        max_connect_attempts: uint(3),
        ..Default::default()
    }
}
