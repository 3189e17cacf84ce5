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
    HttpConnectionManager, HttpFilter, Rds, http_connection_manager as manager,
};
use envoy_types::pb::envoy::extensions::filters::network::set_filter_state;
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::{TcpProxy, tcp_proxy};
use envoy_types::pb::envoy::r#type::v3::{HashPolicy, hash_policy};
use prost::Name;
use steerway_model::{
    self as model, Backend, CertificateDetails, NetworkFilter, RouteTable, Traffic, ValueMatch,
    resource_names,
};
use steerway_policy::proto::{
    address, any, duration, filter_state_string, http_filter, literal, seconds, string_matcher, uint, yes,
};
use steerway_policy::retry::ATTEMPT_FILTER;
use steerway_policy::timeout::STREAM_IDLE_TIMEOUT;
use steerway_policy::{ChainFilter, ConnectionManager, FilterStage, ProxyView, Target};
use steerway_xds::internal::VHDS_SUFFIX;

use super::config_source::config_source;
use super::matching::FILTER_CHAIN_KEY;
use super::services::ServiceView;
use super::transport::{self, BUFFER_BYTES, MAX_HEADERS};
use super::{lua, tls};
use crate::node_class::XdsTransport;

pub(super) const ROUTER: &str = "envoy.filters.http.router";

pub(super) fn for_grpc(name: &str) -> Listener {
    let api_listener =
        Some(ApiListener { api_listener: Some(any(&with_rds(name, config_source(XdsTransport::Ads)))) });
    Listener { name: name.into(), api_listener, ..Default::default() }
}

pub(super) fn for_envoy(
    listener: &model::Listener,
    transport: XdsTransport,
    services: ServiceView<'_>,
) -> Listener {
    let builder = ChainBuilder::new(listener, transport, services);
    let mut output = without_chains(listener, services);
    output.filter_chains.splice(..0, listener.filter_chains.iter().flat_map(|chain| builder.chains(chain)));
    output
}

/// It has only the filter chains that a raw patch adds, which follow those of the IR.
pub(super) fn without_chains(listener: &model::Listener, services: ServiceView<'_>) -> Listener {
    let inspector = || listener_filter("envoy.filters.listener.tls_inspector", &TlsInspector::default());
    let mut output = Listener {
        name: listener.name.to_string(),
        address: address(listener.address),
        per_connection_buffer_limit_bytes: uint(BUFFER_BYTES),
        socket_options: transport::listener_keepalive(),
        listener_filters: listener.inspects_tls.then(inspector).into_iter().collect(),
        ..Default::default()
    };
    steerway_policy::apply(listener.policies(), Target::Listener(&mut output), &services);
    output
}

pub(super) fn listener_filter(name: &str, config: &impl Name) -> ListenerFilter {
    let config_type = Some(listener_filter::ConfigType::TypedConfig(any(config)));
    ListenerFilter { name: name.into(), config_type, ..Default::default() }
}

pub(super) fn network_filter(name: &str, config: &impl Name) -> Filter {
    Filter { name: name.into(), config_type: Some(filter::ConfigType::TypedConfig(any(config))) }
}

/// Translates the filter chains of one listener. They depend on its name and its address, and not on each other.
pub(super) struct ChainBuilder<'a> {
    listener: &'a model::Listener,
    transport: XdsTransport,
    services: ServiceView<'a>,
    http_filters: Vec<HttpFilter>,
    /// What follows the name of each route table.
    table_suffix: &'static str,
}

impl<'a> ChainBuilder<'a> {
    pub(super) fn new(
        listener: &'a model::Listener,
        transport: XdsTransport,
        services: ServiceView<'a>,
    ) -> Self {
        Self { listener, transport, services, http_filters: http_filters(transport), table_suffix: "" }
    }

    pub(super) fn with_vhds(listener: &'a model::Listener, services: ServiceView<'a>) -> Self {
        Self { table_suffix: VHDS_SUFFIX, ..Self::new(listener, XdsTransport::Ads, services) }
    }

    /// One for each set of peers that is treated differently.
    pub(super) fn chains(&self, chain: &model::FilterChain<RouteTable>) -> Vec<FilterChain> {
        let Self { listener, transport, services, .. } = *self;
        let filters = match &chain.filter {
            NetworkFilter::Http(table) => {
                // Envoy shares a table among listeners whose sources are equal, and the default version is v3 too. So
                // this listener waits for a table of its own, and never runs one that Envoy still has without the scripts.
                let source = config_source(transport)
                    .map(|source| core::ConfigSource { resource_api_version: 0, ..source });
                let name =
                    resource_names::labelled(&listener.name, table.label.as_deref()) + self.table_suffix;
                let routing = with_rds(&name, source);
                let routing = HttpConnectionManager { http_filters: self.http_filters.clone(), ..routing };
                connection_managers(listener, chain, routing, services)
            }
            NetworkFilter::TcpProxy(_) => {
                vec![(Vec::new(), tcp_filters(listener, chain, transport, services))]
            }
            NetworkFilter::UdpProxy(_) => Vec::new(),
        };
        filters
            .into_iter()
            .map(|(sources, filters)| filter_chain(listener, chain, sources, filters, transport))
            .collect()
    }
}

/// `sources` are the peers that it is for, or none for any.
fn filter_chain(
    listener: &model::Listener,
    chain: &model::FilterChain<RouteTable>,
    sources: Vec<core::CidrRange>,
    filters: Vec<Filter>,
    transport: XdsTransport,
) -> FilterChain {
    let server_names = chain.server_name.iter().map(|host| host.0.clone()).collect();
    let matches = FilterChainMatch { server_names, source_prefix_ranges: sources, ..Default::default() };
    let is_http = matches!(chain.filter, NetworkFilter::Http(_));
    FilterChain {
        filter_chain_match: Some(matches).filter(|matches| *matches != FilterChainMatch::default()),
        filters,
        transport_socket: chain.tls.as_ref().map(|tls| tls::listener(tls, listener, is_http, transport)),
        transport_socket_connect_timeout: chain.tls.as_ref().and(seconds(10)),
        ..Default::default()
    }
}

/// The network filters for each set of peers.
fn connection_managers(
    listener: &model::Listener,
    chain: &model::FilterChain<RouteTable>,
    routing: HttpConnectionManager,
    services: ServiceView<'_>,
) -> Vec<(Vec<core::CidrRange>, Vec<Filter>)> {
    let mut config = connection_manager(&listener.name, listener.address.to_string(), routing);
    let validation = chain.tls.as_ref().and_then(|tls| tls.client_validation.as_ref());
    if let Some(CertificateDetails { subject, cert, chain, dns, uri }) =
        validation.and_then(|validation| validation.forwarded)
    {
        config.set_forward_client_cert_details(manager::ForwardClientCertDetails::SanitizeSet);
        let subject = if subject { yes() } else { None };
        let details =
            manager::SetCurrentClientCertDetails { subject, cert, chain, dns, uri, ..Default::default() };
        config.set_current_client_cert_details = Some(details);
    }
    let mut managers = vec![ConnectionManager { sources: Vec::new(), config }];
    steerway_policy::apply(&chain.policies, Target::ConnectionManagers(&mut managers), &services);
    let filter = |config| network_filter("envoy.filters.network.http_connection_manager", &config);
    let filters = |config| chain.name.as_deref().map(naming_filter).into_iter().chain([filter(config)]);
    managers
        .into_iter()
        .map(|ConnectionManager { sources, config }| (sources, filters(config).collect()))
        .collect()
}

/// Puts the chain's name where routes can match on it. A client cannot change that, unlike a header.
fn naming_filter(name: &str) -> Filter {
    let on_new_connection = vec![filter_state_string(FILTER_CHAIN_KEY, &literal(name))];
    let config = set_filter_state::v3::Config { on_new_connection, ..Default::default() };
    network_filter(FILTER_CHAIN_KEY, &config)
}

/// Any change of a filter chain drains its connections, so the TCP proxy is sent apart from it, by ECDS.
fn tcp_filters(
    listener: &model::Listener,
    chain: &model::FilterChain<RouteTable>,
    transport: XdsTransport,
    services: ServiceView<'_>,
) -> Vec<Filter> {
    let mut filters = Vec::new();
    steerway_policy::apply(&chain.policies, Target::NetworkFilters(&mut filters), &services);
    let source = core::ExtensionConfigSource {
        config_source: config_source(transport),
        type_urls: vec![TcpProxy::type_url()],
        ..Default::default()
    };
    let name = resource_names::tcp_proxy(&listener.name, chain.server_name.as_ref());
    filters.push(Filter { name, config_type: Some(filter::ConfigType::ConfigDiscovery(source)) });
    filters
}

pub(super) fn http_filters(transport: XdsTransport) -> Vec<HttpFilter> {
    let router = Router {
        upstream_http_filters: vec![
            http_filter(ATTEMPT_FILTER, &lua::filter_after_timeout()),
            http_filter("envoy.filters.http.upstream_codec", &UpstreamCodec::default()),
        ],
        ..Default::default()
    };
    let mut filters = steerway_policy::http_filters();
    filters.push(ChainFilter::Inline(
        FilterStage::Sanitizing,
        Box::new(http_filter(lua::REQUEST, &lua::filter())),
    ));
    filters.sort_by_key(ChainFilter::stage);
    filters
        .iter()
        .map(|filter| filter.to_envoy(config_source(transport)))
        .chain([http_filter(ROUTER, &router)])
        .collect()
}

pub(super) fn with_rds(routes: &str, config_source: Option<core::ConfigSource>) -> HttpConnectionManager {
    let router = http_filter(ROUTER, &Router::default());
    let rds = Rds { route_config_name: routes.into(), config_source };
    HttpConnectionManager {
        route_specifier: Some(manager::RouteSpecifier::Rds(rds)),
        http_filters: vec![router],
        ..Default::default()
    }
}

/// Dots separate the parts of a statistic's name.
pub(super) fn stat_prefix(listener: &str) -> String {
    listener.replace(['.', ':', '/'], "_")
}

pub(super) fn connection_manager(
    listener: &str,
    default_host: String,
    routing: HttpConnectionManager,
) -> HttpConnectionManager {
    let common = core::HttpProtocolOptions {
        idle_timeout: seconds(3600),
        max_headers_count: uint(MAX_HEADERS),
        ..Default::default()
    };
    HttpConnectionManager {
        stat_prefix: stat_prefix(listener),
        use_remote_address: yes(),
        normalize_path: yes(),
        merge_slashes: true,
        // `request.lua` refuses the escaped slashes that could bypass a route.
        path_with_escaped_slashes_action: manager::PathWithEscapedSlashesAction::KeepUnchanged.into(),
        strip_trailing_host_dot: true,
        common_http_protocol_options: Some(common),
        http_protocol_options: Some(core::Http1ProtocolOptions {
            accept_http_10: true,
            default_host_for_http_10: default_host,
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
    let cluster_specifier = match backends {
        [only] => {
            tcp_proxy::ClusterSpecifier::Cluster(services.cluster_name(only.cluster(Traffic::Connections)))
        }
        split => {
            let clusters = split.iter().filter(|backend| backend.weight > 0).map(|backend| {
                tcp_proxy::weighted_cluster::ClusterWeight {
                    name: services.cluster_name(backend.cluster(Traffic::Connections)),
                    weight: backend.weight,
                    ..Default::default()
                }
            });
            tcp_proxy::ClusterSpecifier::WeightedClusters(tcp_proxy::WeightedCluster {
                clusters: clusters.collect(),
            })
        }
    };
    let mut config = retrying_tcp_proxy(&listener.name, cluster_specifier);
    steerway_policy::apply(&chain.policies, Target::TcpProxy(&mut config), &services);
    core::TypedExtensionConfig {
        name: resource_names::tcp_proxy(&listener.name, chain.server_name.as_ref()),
        typed_config: Some(any(&config)),
    }
}

pub(super) fn retrying_tcp_proxy(listener: &str, clusters: tcp_proxy::ClusterSpecifier) -> TcpProxy {
    // Only ring hash uses the hash policy. It is always set, so that the proxy does not depend on the balancer.
    let by_caller = HashPolicy {
        policy_specifier: Some(hash_policy::PolicySpecifier::SourceIp(hash_policy::SourceIp {})),
    };
    TcpProxy {
        stat_prefix: stat_prefix(listener),
        cluster_specifier: Some(clusters),
        hash_policy: vec![by_caller],
        // Only ejection leads an attempt to another backend or priority, and the wait lets it take effect.
        max_connect_attempts: uint(10),
        backoff_options: Some(core::BackoffStrategy {
            base_interval: duration(Duration::from_millis(10)),
            max_interval: duration(Duration::from_millis(100)),
        }),
        ..Default::default()
    }
}
