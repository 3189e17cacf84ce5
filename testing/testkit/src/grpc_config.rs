//! Resources for a gRPC client, written in JSON as any control plane could send them.

use std::net::SocketAddr;
use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};
use serde_json::{Value, json};
use steerway_xds::{Resource, ResourceType};

pub const EXTENSIONS: &str = "type.googleapis.com/envoy.extensions";

fn resource(resource_type: ResourceType, name: &str, mut base: Value, extra: Value) -> Resource {
    static POOL: LazyLock<DescriptorPool> =
        LazyLock::new(|| DescriptorPool::decode(steerway_xds::internal::DESCRIPTORS).unwrap());
    let fields = base.as_object_mut().unwrap();
    fields.extend(extra.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    let descriptor = POOL.get_message_by_name(resource_type.url().rsplit('/').next().unwrap()).unwrap();
    Resource::from_encoded(
        resource_type,
        name,
        DynamicMessage::deserialize(descriptor, base).unwrap().encode_to_vec(),
    )
    .unwrap()
}

/// The filters come before the router.
fn connection_manager(routes: &str, mut filters: Vec<Value>) -> Value {
    filters.push(json!({"name": "router", "typed_config": {"@type": format!("{EXTENSIONS}.filters.http.router.v3.Router")}}));
    json!({
        "@type": format!("{EXTENSIONS}.filters.network.http_connection_manager.v3.HttpConnectionManager"),
        "rds": {"route_config_name": routes, "config_source": {"ads": {}}},
        "http_filters": filters,
    })
}

pub fn listener(name: &str, filters: Vec<Value>) -> Resource {
    let fields = json!({"api_listener": {"api_listener": connection_manager(name, filters)}});
    resource(ResourceType::LISTENER, name, json!({"name": name}), fields)
}

/// A filter chain for [`server_listener`].
pub fn server_chain(routes: &str, filters: Vec<Value>) -> Value {
    json!({"filters": [{"name": "http", "typed_config": connection_manager(routes, filters)}]})
}

pub fn server_listener(name: &str, address: SocketAddr, chains: Value) -> Resource {
    let fields = json!({"address": socket(&address), "filter_chains": chains});
    resource(ResourceType::LISTENER, name, json!({"name": name}), fields)
}

pub fn route_table(name: &str, fields: Value) -> Resource {
    resource(ResourceType::ROUTES, name, json!({"name": name}), fields)
}

pub fn virtual_hosts(name: &str, hosts: Value) -> Resource {
    route_table(name, json!({"virtual_hosts": hosts}))
}

pub fn routes(name: &str, routes: Value) -> Resource {
    virtual_hosts(name, json!([{"name": "all", "domains": ["*"], "routes": routes}]))
}

/// One route for all calls.
pub fn route(name: &str, action: Value) -> Resource {
    routes(name, json!([{"match": {"prefix": ""}, "route": action}]))
}

/// An EDS cluster, unless `fields` say otherwise; a null removes a field.
pub fn cluster(name: &str, fields: Value) -> Resource {
    resource(
        ResourceType::CLUSTER,
        name,
        json!({"name": name, "type": "EDS", "eds_cluster_config": {"eds_config": {"ads": {}}}}),
        fields,
    )
}

fn socket(address: &SocketAddr) -> Value {
    json!({"socket_address": {"address": address.ip().to_string(), "port_value": address.port()}})
}

pub fn locality(zone: &str, priority: u32, weight: u32, addresses: &[SocketAddr]) -> Value {
    let members: Vec<_> =
        addresses.iter().map(|address| json!({"endpoint": {"address": socket(address)}})).collect();
    json!({"locality": {"zone": zone}, "priority": priority, "load_balancing_weight": weight, "lb_endpoints": members})
}

pub fn assignment(name: &str, fields: Value) -> Resource {
    resource(ResourceType::ENDPOINTS, name, json!({"cluster_name": name}), fields)
}

pub fn endpoints(name: &str, addresses: &[SocketAddr]) -> Resource {
    assignment(name, json!({"endpoints": [locality("a", 0, 1, addresses)]}))
}

/// All four resources of a service with default settings.
pub fn service(name: &str, addresses: &[SocketAddr]) -> Vec<Resource> {
    vec![
        listener(name, vec![]),
        route(name, json!({"cluster": name})),
        cluster(name, json!({})),
        endpoints(name, addresses),
    ]
}
