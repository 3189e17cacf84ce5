//! One Gateway, its Services, and routes that each have a host of their own.

use serde_json::{Value, json};
use testkit::kubernetes::Api;

pub(super) const PROXY: &str = "default/bench";
pub(super) const PORT: u16 = 8080;
const VERSION: &str = "gateway.networking.k8s.io/v1";

pub(super) async fn create_gateway(api: &Api) {
    let class = json!({"controllerName": "steerway/gateway"});
    let listener = json!({"name": "http", "port": PORT, "protocol": "HTTP"});
    let gateway = json!({"gatewayClassName": "bench", "listeners": [listener]});
    for (kind, spec) in [("GatewayClass", class), ("Gateway", gateway)] {
        api.create(json!({"apiVersion": VERSION, "kind": kind, "metadata": {"name": "bench"}, "spec": spec}))
            .await;
    }
}

pub(super) fn host(route: usize) -> String {
    format!("r{route}.bench.test")
}

pub(super) fn route(n: usize, service: usize) -> Value {
    let rule = json!({"backendRefs": [{"name": format!("s{service}"), "port": 80}]});
    json!({
        "apiVersion": VERSION, "kind": "HTTPRoute", "metadata": {"name": format!("r{n}")},
        "spec": {"parentRefs": [{"name": "bench"}], "hostnames": [host(n)], "rules": [rule]},
    })
}

pub(super) fn has_status(route: &Value) -> bool {
    route["status"]["parents"][0]["conditions"][0]["observedGeneration"] == route["metadata"]["generation"]
}

/// How many routes move, in turn. They get half of the requests.
pub(super) const MOVING: usize = 5;
