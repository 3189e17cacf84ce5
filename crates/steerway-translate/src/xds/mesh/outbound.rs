//! The listeners by which a sidecar takes its application's calls.
//!
//! A captured connection goes to the cluster that is named after its destination. Envoy holds it while it lacks that
//! cluster, and asks its agent (ODCDS). For HTTP, the cluster leads to an internal listener with the service's routes.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::listener::v3::{
    AdditionalAddress, Filter, FilterChain, Listener, listener,
};
use envoy_types::pb::envoy::config::route::v3::{self as api, RouteConfiguration};
use envoy_types::pb::envoy::extensions::filters::listener::original_dst::v3::OriginalDst;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, http_connection_manager as manager, http_filter,
};
use envoy_types::pb::envoy::extensions::filters::network::set_filter_state;
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::{TcpProxy, tcp_proxy};
use envoy_types::pb::envoy::extensions::matching::common_inputs::network::v3::DestinationIpInput;
use envoy_types::pb::google::protobuf::StringValue;
use envoy_types::pb::xds::core::v3::{CidrRange, TypedExtensionConfig};
use envoy_types::pb::xds::r#type::matcher::v3::{Matcher, matcher};
use ipnet::IpNet;
use steerway_model::{
    Action, Backend, ClusterRef, Match, Name, Policies, Route, ServiceSettings, Test, Traffic, Upstream,
    UpstreamOverride, VirtualHost,
};
use steerway_policy::proto::{address, any, duration, header_condition, seconds, typed_filter_state, uint};
use steerway_policy::{FilterInstances, access_log};
use steerway_server::{InvalidResource, Resource};
use steerway_util::mesh::{DESTINATION_TIMEOUT, OUTBOUND_PORT};

use super::clusters::{self, PASSTHROUGH};
use super::directory::{Directory, Input};
use super::ip_matcher::{IpMatcher, IpRangeMatcher};
use super::members::Part;
use super::rules::is_http;
use crate::node_class::XdsTransport;
use crate::xds::config_source::config_source;
use crate::xds::listener::{
    connection_manager, http_filters, listener_filter, network_filter, retrying_tcp_proxy, with_rds,
};
use crate::xds::route_facts::RouteFacts;
use crate::xds::routes::{HostBuilder, table_settings};
use crate::xds::services::ServiceView;
use crate::xds::transport::{self, BUFFER_BYTES};

/// On a sidecar's response to a request that its application has not acted on.
pub(super) const UNDELIVERED_HEADER: &str = "x-steerway-undelivered";

const CLUSTER_KEY: &str = "envoy.tcp_proxy.cluster";

/// For a route to members. Their sidecars accept a connection even if the application does not.
pub(in crate::xds) fn retry_undelivered(route: &mut api::Route) {
    if let Some(api::route::Action::Route(api::RouteAction { retry_policy: Some(retry), .. })) =
        &mut route.action
    {
        retry.retry_on.push_str(",retriable-headers");
        retry.retriable_headers.push(header_condition(UNDELIVERED_HEADER, &Test::Present));
        // A caller that passed it on would have its own caller repeat a request.
        route.response_headers_to_remove.push(UNDELIVERED_HEADER.into());
    }
}

pub(super) fn socket_listener(name: String, at: SocketAddr) -> Listener {
    Listener {
        name,
        address: address(at),
        per_connection_buffer_limit_bytes: uint(BUFFER_BYTES),
        socket_options: transport::listener_keepalive(),
        ..Default::default()
    }
}

/// A listener for redirected connections.
pub(super) fn capturing_listener(name: &str, ipv4: SocketAddr, ipv6: Option<SocketAddr>) -> Listener {
    let additional = ipv6.map(|at| AdditionalAddress { address: address(at), ..Default::default() });
    Listener {
        additional_addresses: additional.into_iter().collect(),
        listener_filters: vec![listener_filter("envoy.filters.listener.original_dst", &OriginalDst {})],
        ..socket_listener(name.into(), ipv4)
    }
}

/// Leaves a request as the application has written it.
pub(super) fn transparent_manager(name: &str, routing: HttpConnectionManager) -> HttpConnectionManager {
    HttpConnectionManager {
        use_remote_address: None,
        normalize_path: None,
        merge_slashes: false,
        strip_trailing_host_dot: false,
        server_header_transformation: manager::ServerHeaderTransformation::PassThrough.into(),
        proxy_100_continue: true,
        ..connection_manager(name, "localhost".into(), routing)
    }
}

/// The listener of captured connections, and the cluster for those that leave the mesh.
pub(super) fn captured(directory: &Directory, has_ipv6: bool) -> Result<Part, InvalidResource> {
    let by_destination = typed_filter_state(CLUSTER_KEY, "%DOWNSTREAM_LOCAL_ADDRESS%");
    let choose_cluster =
        set_filter_state::v3::Config { on_new_connection: vec![by_destination], ..Default::default() };
    // Envoy holds back further names until the first has been answered or has timed out. The answers come over ADS.
    let source = config_source(XdsTransport::Delta).map(|source| core::ConfigSource {
        initial_fetch_timeout: duration(Duration::from_millis(1)),
        ..source
    });
    let on_demand = TcpProxy {
        on_demand: Some(tcp_proxy::OnDemand {
            odcds_config: source,
            timeout: duration(DESTINATION_TIMEOUT),
            ..Default::default()
        }),
        ..tcp_proxy_to("outbound", Backend::invalid().service.to_string())
    };
    let passthrough =
        TcpProxy { max_connect_attempts: None, ..tcp_proxy_to("passthrough", PASSTHROUGH.into()) };
    let chain = |name: &str, filters| FilterChain { name: name.into(), filters, ..Default::default() };
    let ipv6 = has_ipv6.then_some(SocketAddr::from((Ipv6Addr::LOCALHOST, OUTBOUND_PORT)));
    let listener = Listener {
        filter_chains: vec![
            chain("mesh", vec![network_filter(CLUSTER_KEY, &choose_cluster), tcp_filter(&on_demand)]),
            chain("passthrough", vec![tcp_filter(&passthrough)]),
            // A connection to the listener's own address would be passed on to that address for ever.
            chain("loopback", Vec::new()),
        ],
        filter_chain_matcher: Some(chain_matcher(directory.ranges())),
        ..capturing_listener("outbound", (Ipv4Addr::LOCALHOST, OUTBOUND_PORT).into(), ipv6)
    };
    let resources = vec![Resource::new(&listener)?, Resource::new(&clusters::passthrough())?];
    Ok(Part { resources, inputs: vec![Input::Ranges], ..Part::default() })
}

/// Unlike the match of a filter chain, a matcher can change without a drain.
fn chain_matcher<'a>(ranges: impl Iterator<Item = &'a IpNet>) -> Matcher {
    let extension =
        |name: &str, config| TypedExtensionConfig { name: name.into(), typed_config: Some(config) };
    let choose = |chain: &str| matcher::OnMatch {
        on_match: Some(matcher::on_match::OnMatch::Action(extension(
            chain,
            any(&StringValue { value: chain.into() }),
        ))),
        ..Default::default()
    };
    let cidr = |range: &IpNet| CidrRange {
        address_prefix: range.network().to_string(),
        prefix_len: uint(range.prefix_len().into()),
    };
    let loopback = [
        IpNet::from(std::net::IpAddr::from(Ipv4Addr::LOCALHOST)),
        IpNet::from(std::net::IpAddr::from(Ipv6Addr::LOCALHOST)),
    ];
    let range_matchers =
        [("loopback", loopback.iter().map(cidr).collect::<Vec<_>>()), ("mesh", ranges.map(cidr).collect())]
            .into_iter()
            .filter(|(_, ranges)| !ranges.is_empty())
            .map(|(chain, ranges)| IpRangeMatcher { ranges, on_match: Some(choose(chain)) });
    let by_range = any(&IpMatcher { range_matchers: range_matchers.collect() });
    let tree = matcher::MatcherTree {
        input: Some(extension("destination", any(&DestinationIpInput {}))),
        tree_type: Some(matcher::matcher_tree::TreeType::CustomMatch(extension("ranges", by_range))),
    };
    Matcher {
        matcher_type: Some(matcher::MatcherType::MatcherTree(tree)),
        on_no_match: Some(choose("passthrough").into()),
    }
}

fn tcp_proxy_to(name: &str, cluster: String) -> TcpProxy {
    TcpProxy {
        // An application may rightly keep an idle connection for days.
        idle_timeout: seconds(0),
        access_log: vec![access_log::of_sidecar(false, true)],
        ..retrying_tcp_proxy(name, tcp_proxy::ClusterSpecifier::Cluster(cluster))
    }
}

pub(super) fn tcp_filter(proxy: &TcpProxy) -> Filter {
    network_filter("envoy.filters.network.tcp_proxy", proxy)
}

fn connections_to(service: &Name) -> ClusterRef<'_> {
    ClusterRef { service, upstream: &UpstreamOverride::Passthrough, traffic: Traffic::Connections }
}

/// What a caller in `namespace` needs to reach one address.
pub(super) fn destination(
    at: SocketAddr,
    namespace: &str,
    directory: &Directory,
    view: ServiceView<'_>,
) -> Result<Part, InvalidResource> {
    let mut part = Part { inputs: vec![Input::Address(at.ip())], ..Part::default() };
    let service = directory.service_at(at).and_then(|name| Some((name, view.service(name)?)));
    part.inputs.extend(service.map(|(name, _)| Input::Service(name.clone())));
    let cluster = match service {
        Some((name, service)) if is_http(&service.settings) => {
            let listener = Listener {
                name: name.to_string(),
                listener_specifier: Some(listener::ListenerSpecifier::InternalListener(Default::default())),
                per_connection_buffer_limit_bytes: uint(BUFFER_BYTES),
                stat_prefix: crate::xds::listener::stat_prefix(name),
                filter_chains: vec![http_chain(name, namespace, view, &mut part)?],
                ..Default::default()
            };
            part.resources.push(Resource::new(&listener)?);
            part.internal_listener = Some(name.clone());
            Some(clusters::to_listener(at, name))
        }
        Some((name, _)) => clusters::for_sidecar(connections_to(name), view).map(|mut cluster| {
            cluster.name = at.to_string();
            cluster
        }),
        None => Some(clusters::of_address(at, &directory.identities_at(at))),
    };
    part.destination = cluster.as_ref().map(Resource::new).transpose()?;
    Ok(part)
}

/// Until its service exists, an upstream's port refuses connections.
pub(super) fn upstream(
    upstream: &Upstream,
    namespace: &str,
    view: ServiceView<'_>,
) -> Result<Part, InvalidResource> {
    let Upstream { address: at, service: name } = upstream;
    let mut part = Part { inputs: vec![Input::Service(name.clone())], ..Part::default() };
    let chain = match view.service(name).zip(clusters::for_sidecar(connections_to(name), view)) {
        None => return Ok(part),
        Some((service, _)) if is_http(&service.settings) => http_chain(name, namespace, view, &mut part)?,
        Some((_, cluster)) => {
            part.resources.push(Resource::new(&cluster)?);
            FilterChain { filters: vec![tcp_filter(&tcp_proxy_to(name, cluster.name))], ..Default::default() }
        }
    };
    let listener = Listener { filter_chains: vec![chain], ..socket_listener(format!("upstream/{at}"), *at) };
    part.resources.push(Resource::new(&listener)?);
    Ok(part)
}

/// Adds the service's route table and the clusters that it needs to `part`.
fn http_chain(
    service: &Name,
    namespace: &str,
    view: ServiceView<'_>,
    part: &mut Part,
) -> Result<FilterChain, InvalidResource> {
    let written = view
        .service(service)
        .map(|own| sidecar_routes(service, &own.settings, namespace))
        .unwrap_or_default();
    let backends: BTreeSet<_> =
        written.iter().flat_map(Route::clusters).map(|cluster| cluster.service).collect();
    part.inputs.extend(backends.into_iter().cloned().map(Input::Service));
    let routes: Vec<_> = written.iter().map(|route| Arc::new(for_sidecars(route, view))).collect();
    let clusters = routes.iter().flat_map(|route| route.clusters()).map(|cluster| view.effective(cluster));
    let clusters: BTreeMap<_, _> =
        clusters.map(|cluster| (steerway_model::resource_names::cluster(cluster), cluster)).collect();
    for cluster in clusters.into_values().filter_map(|cluster| clusters::for_sidecar(cluster, view)) {
        part.resources.push(Resource::new(&cluster)?);
    }
    part.resources.push(Resource::new(&route_table(service, routes, view))?);

    let mut filters = http_filters(XdsTransport::Ads);
    // The filters that come over ECDS hold the secrets of a whole proxy.
    filters.retain(|filter| matches!(filter.config_type, Some(http_filter::ConfigType::TypedConfig(_))));
    let routing = HttpConnectionManager {
        http_filters: filters,
        ..with_rds(service, config_source(XdsTransport::Ads))
    };
    let manager = HttpConnectionManager {
        access_log: vec![access_log::of_sidecar(true, true)],
        ..transparent_manager(service, routing)
    };
    let filters = vec![network_filter("envoy.filters.network.http_connection_manager", &manager)];
    Ok(FilterChain { filters, ..Default::default() })
}

/// The routes of a sidecar in `namespace`, which has none for TCP. The destination decides which apply, whatever the
/// `Host` header says.
pub fn sidecar_routes(name: &Name, settings: &ServiceSettings, namespace: &str) -> Vec<Route> {
    if !is_http(settings) {
        return Vec::new();
    }
    let all = settings.routes_for(namespace);
    let applies = |route: &&Route| route.matches.is_for_service(name);
    let for_any_host = |route: &Route| {
        let route = Route { matches: Match { hosts: Vec::new(), ..route.matches.clone() }, ..route.clone() };
        // A caller cannot be trusted to guard itself.
        match route.policies.has_guard() {
            true => Route { action: Action::FAIL_CLOSED, policies: Policies::default(), ..route },
            false => route,
        }
    };
    let mut routes: Vec<_> = all.iter().filter(applies).map(for_any_host).collect();
    if !routes.iter().any(|route| route.matches.is_catch_all()) {
        routes.push(Route::to_service(name));
    }
    routes
}

/// A caller has no certificates for a backend's own TLS.
fn for_sidecars(route: &Route, view: ServiceView<'_>) -> Route {
    let mut route = route.clone();
    let needs_tls = |cluster: ClusterRef<'_>| {
        view.settings(cluster.service, cluster.upstream).is_some_and(|own| own.tls.is_some())
    };
    route.policies = route
        .policies
        .filtered(|entry| !entry.value.iter().flat_map(|value| value.clusters()).any(needs_tls));
    if let Action::Forward(backends) = &mut route.action {
        for backend in backends.iter_mut().filter(|backend| needs_tls(backend.cluster(Traffic::Requests))) {
            *backend = Backend { weight: backend.weight, ..Backend::invalid() };
        }
    }
    route
}

fn route_table(name: &str, routes: Vec<Arc<Route>>, view: ServiceView<'_>) -> RouteConfiguration {
    let mut settings = RouteConfiguration { name: name.into(), ..Default::default() };
    steerway_policy::apply_to_route_table(&routes, false, &mut settings);
    let mut facts = RouteFacts::default();
    facts.update(&[], &routes);
    let mut builder = HostBuilder {
        services: view,
        scheme: "http",
        table_filters: &settings.typed_per_filter_config.keys().cloned().collect(),
        guard_headers: &BTreeSet::new(),
        instances: FilterInstances::new(),
    };
    settings.virtual_hosts.push(builder.virtual_host(&VirtualHost { domains: vec!["*".into()], routes }));
    table_settings(settings, &facts, false, view)
}
