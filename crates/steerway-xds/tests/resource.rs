//! Canonical bytes, versions and references.
#![cfg(test)]

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::cluster::v3::cluster::EdsClusterConfig;
use envoy_types::pb::envoy::config::core::v3::{ConfigSource, Metadata, TypedExtensionConfig};
use envoy_types::pb::envoy::config::endpoint::v3::ClusterLoadAssignment;
use envoy_types::pb::envoy::config::listener::v3::{Filter, FilterChain, Listener, filter};
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::{TcpProxy, tcp_proxy};
use envoy_types::pb::google::protobuf::value::Kind;
use envoy_types::pb::google::protobuf::{Any, Struct, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use prost::{Message, Name};
use steerway_xds::internal::Refers;
use steerway_xds::{InvalidResource, Resource, ResourceType};

fn any<M: Name>(message: &M) -> Any {
    Any { type_url: M::type_url(), value: message.encode_to_vec() }
}

/// Every call makes new hash maps, each with its own order.
fn metadata() -> Metadata {
    let number = |n: i32| Value { kind: Some(Kind::NumberValue(n.into())) };
    let fields = || Struct { fields: (0..12).map(|n| ("k".repeat(n as usize), number(n))).collect() };
    Metadata { filter_metadata: (0..12).map(|n| (format!("f{n}"), fields())).collect(), ..Default::default() }
}

#[test]
fn maps_encode_alike_and_keep_their_meaning() {
    let cluster = || Cluster { name: "a".into(), metadata: Some(metadata()), ..Default::default() };
    assert_ne!(cluster().encode_to_vec(), cluster().encode_to_vec());
    let first = Resource::new(&cluster()).unwrap();
    let second = Resource::new(&cluster()).unwrap();
    assert_eq!(first.as_bytes(), second.as_bytes());
    assert_eq!(Cluster::decode(first.as_bytes()).unwrap(), cluster());
}

#[test]
fn maps_inside_any_encode_alike() {
    let nested = || {
        let inner = TypedExtensionConfig { name: "inner".into(), typed_config: Some(any(&metadata())) };
        Resource::new(&TypedExtensionConfig { name: "outer".into(), typed_config: Some(any(&inner)) })
            .unwrap()
    };
    assert_eq!(nested().version(), nested().version());
}

/// Another value would make every client fetch everything again after an upgrade.
#[test]
fn the_version_of_given_content_is_fixed() {
    let resource = Resource::new(&Cluster { name: "web".into(), ..Default::default() }).unwrap();
    assert_eq!(resource.version().to_string(), "5c7f7d1d5b9b148961be5d9567867146");
}

#[test]
fn names_come_from_the_message() {
    let endpoints = ClusterLoadAssignment { cluster_name: "web".into(), ..Default::default() };
    assert_eq!(Resource::new(&endpoints).unwrap().name(), "web");
    assert_eq!(Resource::new(&Cluster::default()), Err(InvalidResource::Unnamed(ResourceType::CLUSTER)));
    assert!(matches!(Resource::new(&Metadata::default()), Err(InvalidResource::UnknownType(_))));
}

#[test]
fn a_cluster_refers_to_its_endpoints() {
    let endpoints_of = |service_name: Option<&str>| {
        let eds_cluster_config = service_name.map(|name| EdsClusterConfig {
            eds_config: Some(ConfigSource::default()),
            service_name: name.into(),
        });
        let cluster = Cluster { name: "web".into(), eds_cluster_config, ..Default::default() };
        Resource::new(&cluster).unwrap().references(&ResourceType::ENDPOINTS).collect::<String>()
    };
    assert_eq!(endpoints_of(None), "");
    assert_eq!(endpoints_of(Some("")), "web");
    assert_eq!(endpoints_of(Some("other")), "other");
}

#[test]
fn references_are_found_inside_any() {
    let cluster_specifier = Some(tcp_proxy::ClusterSpecifier::Cluster("db".into()));
    let config = filter::ConfigType::TypedConfig(any(&TcpProxy { cluster_specifier, ..Default::default() }));
    let chain = FilterChain {
        filters: vec![Filter { name: "tcp".into(), config_type: Some(config) }],
        ..Default::default()
    };
    let listener = Listener { name: "l".into(), filter_chains: vec![chain; 2], ..Default::default() };
    assert_eq!(
        Resource::new(&listener).unwrap().references(&ResourceType::CLUSTER).collect::<Vec<_>>(),
        ["db"]
    );
}

#[test]
fn an_unknown_type_is_opaque() {
    let resource =
        Resource::from_encoded(ResourceType::from_url("example.test/Thing"), "t", vec![0xff; 3]).unwrap();
    assert_eq!(resource.as_bytes(), [0xff; 3]);
}

#[test]
fn endless_nesting_is_refused() {
    let mut config = TypedExtensionConfig { name: "n".into(), typed_config: None };
    for _ in 0..60 {
        config = TypedExtensionConfig { name: "n".into(), typed_config: Some(any(&config)) };
    }
    assert!(matches!(Resource::new(&config), Err(InvalidResource::Malformed(_))));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_bytes_are_refused_or_keep_their_length(damage in prop::collection::vec((0..4096usize, 0..=255u8), 1..4)) {
        let cluster = Cluster { name: "a".into(), metadata: Some(metadata()), ..Default::default() };
        let mut bytes = Resource::new(&cluster).unwrap().as_bytes().to_vec();
        let length = bytes.len();
        for (at, byte) in damage {
            bytes[at % length] = byte;
        }
        match Resource::from_encoded(ResourceType::CLUSTER, "a", bytes) {
            Ok(resource) => prop_assert_eq!(resource.as_bytes().len(), length),
            Err(error) => prop_assert_eq!(error, InvalidResource::Malformed(ResourceType::CLUSTER)),
        }
    }
}
