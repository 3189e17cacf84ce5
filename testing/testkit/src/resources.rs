//! Small resources that refer to each other. A `revision` only makes the content differ.

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::cluster::v3::cluster::EdsClusterConfig;
use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::endpoint::v3 as endpoint;
use envoy_types::pb::envoy::config::listener::v3::{Filter, FilterChain, Listener, filter};
use envoy_types::pb::envoy::config::route::v3 as route;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3 as hcm;
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::{TcpProxy, tcp_proxy};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3 as tls;
use envoy_types::pb::google::protobuf::{Any, Duration};
use steerway_xds::Resource;

fn any<M: prost::Name>(message: &M) -> Any {
    Any { type_url: M::type_url(), value: message.encode_to_vec() }
}

fn eds_cluster(name: &str, revision: u32) -> Cluster {
    Cluster {
        name: name.into(),
        alt_stat_name: revision.to_string(),
        eds_cluster_config: Some(EdsClusterConfig {
            eds_config: Some(Default::default()),
            ..Default::default()
        }),
        ..Default::default()
    }
}

pub fn cluster(name: &str, revision: u32) -> Resource {
    Resource::new(&eds_cluster(name, revision)).unwrap()
}

pub fn padded_cluster(name: &str, bytes: usize) -> Resource {
    Resource::new(&Cluster { alt_stat_name: "x".repeat(bytes), ..eds_cluster(name, 0) }).unwrap()
}

pub fn checked_cluster(name: &str, timeout_seconds: i64) -> Resource {
    let timeout = Some(envoy_types::pb::google::protobuf::Duration { seconds: timeout_seconds, nanos: 0 });
    let check = envoy_types::pb::envoy::config::core::v3::HealthCheck { timeout, ..Default::default() };
    Resource::new(&Cluster { health_checks: vec![check], ..eds_cluster(name, 0) }).unwrap()
}

pub fn cluster_with_secret(name: &str, secret: &str, revision: u32) -> Resource {
    let tls_certificate_sds_secret_configs =
        vec![tls::SdsSecretConfig { name: secret.into(), sds_config: None }];
    let common_tls_context =
        Some(tls::CommonTlsContext { tls_certificate_sds_secret_configs, ..Default::default() });
    let context = any(&tls::UpstreamTlsContext { common_tls_context, ..Default::default() });
    let config_type = Some(core::transport_socket::ConfigType::TypedConfig(context));
    let transport_socket = Some(core::TransportSocket { name: "tls".into(), config_type });
    Resource::new(&Cluster { transport_socket, ..eds_cluster(name, revision) }).unwrap()
}

pub fn endpoints(name: &str, ports: impl IntoIterator<Item = u32>) -> Resource {
    let lb_endpoints = ports.into_iter().map(|port| {
        let port_specifier = Some(core::socket_address::PortSpecifier::PortValue(port));
        let socket =
            core::SocketAddress { address: "127.0.0.1".into(), port_specifier, ..Default::default() };
        let address = Some(core::Address { address: Some(core::address::Address::SocketAddress(socket)) });
        let host = endpoint::lb_endpoint::HostIdentifier::Endpoint(endpoint::Endpoint {
            address,
            ..Default::default()
        });
        endpoint::LbEndpoint { host_identifier: Some(host), ..Default::default() }
    });
    let locality =
        endpoint::LocalityLbEndpoints { lb_endpoints: lb_endpoints.collect(), ..Default::default() };
    Resource::new(&endpoint::ClusterLoadAssignment {
        cluster_name: name.into(),
        endpoints: vec![locality],
        ..Default::default()
    })
    .unwrap()
}

pub fn routes(name: &str, clusters: &[&str]) -> Resource {
    table(name, vec![virtual_host(&[], clusters)])
}

/// A virtual host for each list of domains, with one route to its cluster.
pub fn routes_by_host(name: &str, hosts: &[(&[&str], &str)]) -> Resource {
    table(name, hosts.iter().map(|(domains, cluster)| virtual_host(domains, &[cluster])).collect())
}

fn table(name: &str, virtual_hosts: Vec<route::VirtualHost>) -> Resource {
    Resource::new(&route::RouteConfiguration { name: name.into(), virtual_hosts, ..Default::default() })
        .unwrap()
}

fn virtual_host(domains: &[&str], clusters: &[&str]) -> route::VirtualHost {
    let routes = clusters.iter().map(|&cluster| {
        let cluster_specifier = Some(route::route_action::ClusterSpecifier::Cluster(cluster.into()));
        let action =
            route::route::Action::Route(route::RouteAction { cluster_specifier, ..Default::default() });
        route::Route { action: Some(action), ..Default::default() }
    });
    let domains = domains.iter().map(|&domain| domain.into()).collect();
    route::VirtualHost { name: "all".into(), domains, routes: routes.collect(), ..Default::default() }
}

/// A listener with an address and no filter chain.
pub fn listener_at(name: &str, pipe: &str) -> Resource {
    use envoy_types::pb::envoy::config::core::v3::{Address, Pipe, address};

    let address = Some(address::Address::Pipe(Pipe { path: pipe.into(), mode: 0 }));
    Resource::new(&Listener { name: name.into(), address: Some(Address { address }), ..Default::default() })
        .unwrap()
}

pub fn http_listener(name: &str, routes: &str, revision: u32) -> Resource {
    let rds = hcm::Rds { route_config_name: routes.into(), config_source: None };
    let route_specifier = Some(hcm::http_connection_manager::RouteSpecifier::Rds(rds));
    listener(
        name,
        any(&hcm::HttpConnectionManager {
            route_specifier,
            stat_prefix: revision.to_string(),
            ..Default::default()
        }),
    )
}

/// A filter chain for each secret. `timeout_seconds` is part of their config source.
pub fn tls_listener(name: &str, secrets: &[&str], timeout_seconds: i64) -> Resource {
    let chain = |secret: &&str| {
        let initial_fetch_timeout = Some(Duration { seconds: timeout_seconds, nanos: 0 });
        let sds_config = Some(core::ConfigSource { initial_fetch_timeout, ..Default::default() });
        let common_tls_context = Some(tls::CommonTlsContext {
            tls_certificate_sds_secret_configs: vec![tls::SdsSecretConfig {
                name: (*secret).into(),
                sds_config,
            }],
            ..Default::default()
        });
        let context = any(&tls::DownstreamTlsContext { common_tls_context, ..Default::default() });
        let config_type = Some(core::transport_socket::ConfigType::TypedConfig(context));
        let transport_socket = Some(core::TransportSocket { name: "tls".into(), config_type });
        FilterChain { transport_socket, ..Default::default() }
    };
    let filter_chains = secrets.iter().map(chain).collect();
    Resource::new(&Listener { name: name.into(), filter_chains, ..Default::default() }).unwrap()
}

pub fn tcp_listener(name: &str, cluster: &str) -> Resource {
    let cluster_specifier = Some(tcp_proxy::ClusterSpecifier::Cluster(cluster.into()));
    listener(name, any(&TcpProxy { cluster_specifier, ..Default::default() }))
}

fn listener(name: &str, config: Any) -> Resource {
    let filter = Filter { name: "filter".into(), config_type: Some(filter::ConfigType::TypedConfig(config)) };
    let chain = FilterChain { filters: vec![filter], ..Default::default() };
    Resource::new(&Listener { name: name.into(), filter_chains: vec![chain], ..Default::default() }).unwrap()
}

pub fn secret(name: &str) -> Resource {
    Resource::new(&tls::Secret { name: name.into(), r#type: None }).unwrap()
}
