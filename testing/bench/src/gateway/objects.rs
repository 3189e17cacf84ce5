//! One Gateway, its Services, and routes that each have a host of their own.

use serde_json::{Value, json};

pub(crate) const PROXY: &str = "default/bench";
pub(crate) const PORT: u16 = 8800;
const VERSION: &str = "gateway.networking.k8s.io/v1";

pub(crate) const ROUTES: &str = "/apis/gateway.networking.k8s.io/v1/httproutes";

pub(crate) fn gateway_class(name: &str, controller: &str) -> Value {
    let spec = json!({"controllerName": controller});
    json!({"apiVersion": VERSION, "kind": "GatewayClass", "metadata": {"name": name}, "spec": spec})
}

pub(crate) fn gateway(class: &str) -> Value {
    let listener = json!({"name": "http", "port": PORT, "protocol": "HTTP"});
    let spec = json!({"gatewayClassName": class, "listeners": [listener]});
    json!({"apiVersion": VERSION, "kind": "Gateway", "metadata": {"name": "bench"}, "spec": spec})
}

pub(crate) fn host(route: usize) -> String {
    format!("r{route}.bench.test")
}

pub(crate) fn route(n: usize, service: usize) -> Value {
    let rule = json!({"backendRefs": [{"name": format!("s{service}"), "port": 80}]});
    json!({
        "apiVersion": VERSION, "kind": "HTTPRoute", "metadata": {"name": format!("r{n}")},
        "spec": {"parentRefs": [{"name": "bench"}], "hostnames": [host(n)], "rules": [rule]},
    })
}

pub(crate) fn has_status(route: &Value) -> bool {
    route["status"]["parents"][0]["conditions"][0]["observedGeneration"] == route["metadata"]["generation"]
}

/// How many routes move, in turn. They get half of the requests.
pub(crate) const MOVING: usize = 5;
