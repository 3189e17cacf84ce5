use serde_json::json;
use steerway_client::{Bootstrap, Decode};
use testkit::fuzz::{self, pick};
use testkit::grpc_config as config;

use super::{ClusterUpdate, EndpointsUpdate, ListenerUpdate, RouteConfigUpdate, ServerListenerUpdate};

#[test]
fn a_resource_is_taken_or_rejected_with_a_reason() {
    let bootstrap = Bootstrap::builder("127.0.0.1:1").build().unwrap();
    let fraction = json!({"numerator": 5, "denominator": "TEN_THOUSAND"});
    let fault = json!({"name": "fault", "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault",
        "delay": {"fixed_delay": "1s", "percentage": fraction}, "abort": {"http_status": 503, "percentage": fraction}}});
    let routes = json!([{
        "match": {"safe_regex": {"regex": "/a.*"}, "runtime_fraction": {"default_value": fraction},
                  "headers": [{"name": "a", "range_match": {"start": 1, "end": 9}}, {"name": "b", "string_match": {"prefix": "p", "ignore_case": true}}]},
        "route": {"weighted_clusters": {"clusters": [{"name": "a", "weight": 3}, {"name": "b", "weight": 1}]},
                  "max_stream_duration": {"max_stream_duration": "2s"},
                  "hash_policy": [{"header": {"header_name": "h", "regex_rewrite": {"pattern": {"regex": "(a)"}, "substitution": "\\1"}}}],
                  "retry_policy": {"retry_on": "unavailable", "num_retries": 2, "retry_back_off": {"base_interval": "1s", "max_interval": "2s"}}}}]);
    let cluster = json!({"lb_policy": "RING_HASH", "ring_hash_lb_config": {"minimum_ring_size": 8, "maximum_ring_size": 64},
        "connect_timeout": "1s", "circuit_breakers": {"thresholds": [{"max_requests": 5}]},
        "outlier_detection": {"interval": "1s", "base_ejection_time": "2s", "max_ejection_percent": 50, "enforcing_failure_percentage": 10}});
    let locality =
        |zone, priority, port| config::locality(zone, priority, 2, &[([127, 0, 0, 1], port).into()]);
    let endpoints = json!({"endpoints": [locality("a", 0, 1), locality("b", 0, 2), locality("a", 1, 3)],
        "policy": {"drop_overloads": [{"category": "load", "drop_percentage": fraction}]}});

    let range = json!({"address_prefix": "10.0.0.0", "prefix_len": 8});
    let rbac = json!({"name": "rbac", "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC",
        "rules": {"policies": {"p": {
            "permissions": [{"not_rule": {"url_path": {"path": {"prefix": "/a"}}}}, {"destination_port": 1}],
            "principals": [{"and_ids": {"ids": [{"remote_ip": range}, {"authenticated": {"principal_name": {"exact": "a"}}}]}}]}}}}});
    let mut chain = config::server_chain("a", vec![rbac]);
    chain["filter_chain_match"] =
        json!({"prefix_ranges": [range], "source_prefix_ranges": [range], "source_ports": [1, 2]});
    let server = config::server_listener(
        "a",
        ([127, 0, 0, 1], 1).into(),
        json!([chain, config::server_chain("b", vec![])]),
    );

    type Check = fn(&[u8], &Bootstrap) -> Result<(), String>;
    let corpus: [(_, Check); 5] = [
        (server, |bytes, own| ServerListenerUpdate::decode(bytes, own).map(drop)),
        (config::listener("a", vec![fault]), |bytes, own| ListenerUpdate::decode(bytes, own).map(drop)),
        (config::routes("a", routes), |bytes, own| RouteConfigUpdate::decode(bytes, own).map(drop)),
        (config::cluster("a", cluster), |bytes, own| ClusterUpdate::decode(bytes, own).map(drop)),
        (config::assignment("a", endpoints), |bytes, own| EndpointsUpdate::decode(bytes, own).map(drop)),
    ];
    corpus.iter().for_each(|(resource, check)| check(resource.as_bytes(), &bootstrap).unwrap());
    fuzz::run(5000, |random| {
        let (resource, check) = pick(random, &corpus);
        let mutated = (0..random.u8(1..4))
            .fold(resource.as_bytes().to_vec(), |bytes, _| fuzz::mutate_protobuf(random, &bytes));
        assert_ne!(check(&mutated, &bootstrap), Err(String::new()));
    });
}
