//! LDS: UDP listeners, each with Envoy's UDP proxy as its one listener filter.

use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::listener::v3::{
    Listener, ListenerFilter, UdpListenerConfig, listener_filter,
};
use envoy_types::pb::envoy::extensions::filters::udp::udp_proxy::v3::udp_proxy_config::{
    HashPolicy, RouteSpecifier, hash_policy,
};
use envoy_types::pb::envoy::extensions::filters::udp::udp_proxy::v3::{Route, UdpProxyConfig};
use envoy_types::pb::envoy::extensions::matching::common_inputs::network::v3::SourcePortInput;
use envoy_types::pb::envoy::extensions::matching::input_matchers::consistent_hashing::v3::ConsistentHashing;
use envoy_types::pb::google::protobuf::UInt64Value;
use envoy_types::pb::xds::core::v3::TypedExtensionConfig;
use envoy_types::pb::xds::r#type::matcher::v3::Matcher;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::matcher_list::{FieldMatcher, Predicate, predicate};
use envoy_types::pb::xds::r#type::matcher::v3::matcher::{MatcherList, MatcherType, OnMatch, on_match};
use steerway_model::{self as model, Backend, Traffic, UdpProxy};
use steerway_policy::proto::{address, any, duration};
use steerway_policy::{ProxyView, Target};

use super::listener::stat_prefix;
use super::services::ServiceView;

/// Longer than the keepalives of WireGuard and QUIC.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// A jumbo frame. Envoy's default of 1,500 would drop large DNS answers, and each read reserves 16 times this.
const MAX_DATAGRAM_BYTES: u64 = 9000;
/// The hash is cut into this many parts whatever the weights are, so that a small change moves few clients.
const HASH_RANGE: u32 = 1_000_000;

pub(super) fn listener(listener: &model::Listener, proxy: &UdpProxy, services: ServiceView<'_>) -> Listener {
    let mut address = address(listener.address);
    if let Some(core::Address { address: Some(core::address::Address::SocketAddress(socket)) }) = &mut address
    {
        socket.set_protocol(core::socket_address::Protocol::Udp);
    }
    let filter = ListenerFilter {
        name: "envoy.filters.udp_listener.udp_proxy".into(),
        config_type: Some(listener_filter::ConfigType::TypedConfig(any(&udp_proxy(
            listener, proxy, services,
        )))),
        ..Default::default()
    };
    let mut output = Listener {
        name: listener.name.to_string(),
        address,
        udp_listener_config: Some(UdpListenerConfig {
            downstream_socket_config: socket_config(),
            ..Default::default()
        }),
        listener_filters: vec![filter],
        ..Default::default()
    };
    steerway_policy::apply(listener.policies(), Target::Listener(&mut output), &services);
    output
}

fn udp_proxy(listener: &model::Listener, proxy: &UdpProxy, services: ServiceView<'_>) -> UdpProxyConfig {
    let UdpProxy { backends } = proxy;
    let mut config = UdpProxyConfig {
        stat_prefix: stat_prefix(&listener.name),
        idle_timeout: duration(IDLE_TIMEOUT),
        // Only ring hash uses the hash policy. It is always set, so that the listener does not depend on the balancer.
        hash_policies: vec![HashPolicy {
            policy_specifier: Some(hash_policy::PolicySpecifier::SourceIp(true)),
        }],
        upstream_socket_config: socket_config(),
        route_specifier: Some(RouteSpecifier::Matcher(weighted_routes(backends, services))),
        ..Default::default()
    };
    steerway_policy::apply(listener.policies(), Target::UdpProxy(&mut config), &services);
    config
}

fn socket_config() -> Option<core::UdpSocketConfig> {
    let max_rx_datagram_size = Some(UInt64Value { value: MAX_DATAGRAM_BYTES });
    Some(core::UdpSocketConfig { max_rx_datagram_size, ..Default::default() })
}

/// The UDP proxy has no weighted clusters, so each backend gets a range of the hash of the source port. Envoy asks
/// twice for one session, and a random choice could pair one cluster with another's endpoint.
fn weighted_routes(backends: &[Backend], services: ServiceView<'_>) -> Matcher {
    let total: u64 = backends.iter().map(|backend| u64::from(backend.weight)).sum();
    let mut weight_left = total;
    let mut matchers = Vec::new();
    for backend in backends.iter().filter(|backend| backend.weight > 0) {
        weight_left -= u64::from(backend.weight);
        let on_match = route_to(backend, services);
        if weight_left == 0 {
            let matcher_type =
                (!matchers.is_empty()).then_some(MatcherType::MatcherList(MatcherList { matchers }));
            return Matcher { on_no_match: Some(Box::new(on_match)), matcher_type };
        }
        let threshold = (u128::from(weight_left) * u128::from(HASH_RANGE) / u128::from(total)) as u32;
        matchers
            .push(FieldMatcher { predicate: Some(port_hash_reaches(threshold)), on_match: Some(on_match) });
    }
    Matcher { on_no_match: Some(Box::new(route_to(&Backend::invalid(), services))), matcher_type: None }
}

fn port_hash_reaches(threshold: u32) -> Predicate {
    let hashing = ConsistentHashing { threshold, modulo: HASH_RANGE, seed: 0 };
    let hashing = extension("envoy.matching.matchers.consistent_hashing", &hashing);
    let single = predicate::SinglePredicate {
        input: Some(extension("envoy.matching.inputs.source_port", &SourcePortInput {})),
        matcher: Some(predicate::single_predicate::Matcher::CustomMatch(hashing)),
    };
    Predicate { match_type: Some(predicate::MatchType::SinglePredicate(single)) }
}

/// Envoy drops the datagrams for a cluster that it does not have. A service that needs TLS gets none in plain text.
fn route_to(backend: &Backend, services: ServiceView<'_>) -> OnMatch {
    let needs_tls = services.routing_settings(&backend.service).is_some_and(|settings| settings.has_tls);
    let cluster = if needs_tls || backend.is_invalid() {
        Backend::invalid().service.to_string()
    } else {
        services.cluster_name(backend.cluster(Traffic::Datagrams))
    };
    let action = on_match::OnMatch::Action(extension("route", &Route { cluster }));
    OnMatch { on_match: Some(action), ..Default::default() }
}

fn extension(name: &str, config: &impl prost::Name) -> TypedExtensionConfig {
    TypedExtensionConfig { name: name.into(), typed_config: Some(any(config)) }
}
