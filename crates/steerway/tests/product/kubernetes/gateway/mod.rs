//! What Gateway API's conformance suite does not cover.

mod backend_tls;
mod bundles;
mod canary;
mod crds;
mod parameters;
mod policies;
mod provisioning;
mod routes;
mod udp;

use testkit::kubernetes::ReleaseChannel;

use super::*;

const CONTROLLER_NAME: &str = "steerway/gateway";

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn class(name: &str, controller: &str) -> Value {
    object("GatewayClass", name, json!({"controllerName": controller}))
}

fn gateway(name: &str, listeners: Value) -> Value {
    object("Gateway", name, json!({"gatewayClassName": "steerway", "listeners": listeners}))
}

fn backend(service: &str) -> Value {
    json!({"name": service, "port": 80})
}

/// Waits until our condition of this type reads `STATUS REASON` for the object's generation. Returns its message.
async fn wait_for_condition(cluster: &Kubernetes, object: &Value, kind: &str, expected: &str) -> String {
    testkit::eventually(&format!("{kind} of {} to be {expected}", object["metadata"]["name"]), async || {
        let now = cluster.api.reread(object).await;
        let mut parents = now["status"]["parents"].as_array().into_iter().flatten();
        let ours =
            parents.find(|parent| parent["controllerName"] == CONTROLLER_NAME).unwrap_or(&now["status"]);
        let condition = ours["conditions"].as_array()?.iter().find(|condition| condition["type"] == kind)?;
        let [status, reason, message] =
            ["status", "reason", "message"].map(|field| condition[field].as_str().unwrap());
        let is_current = condition["observedGeneration"] == now["metadata"]["generation"];
        (is_current && format!("{status} {reason}") == expected).then(|| message.to_owned())
    })
    .await
}

/// The Gateway `edge`, with HTTP on port 8080 and TCP on 8081.
async fn start_gateway(cluster: &Kubernetes, serve: &Serve) -> Envoy {
    cluster.api.apply(class("steerway", CONTROLLER_NAME)).await;
    let listeners = json!([{"name": "http", "port": 8080, "protocol": "HTTP"}, {"name": "tcp", "port": 8081, "protocol": "TCP"}]);
    wait_for_condition(
        cluster,
        &cluster.api.apply(gateway("edge", listeners)).await,
        "Programmed",
        "True Programmed",
    )
    .await;
    start_envoy(serve).await
}

/// An Envoy for the Gateway `edge`.
async fn start_envoy(serve: &Serve) -> Envoy {
    let server = serve.xds.to_string();
    let admin = "127.0.0.1:9901";
    let args = ["bootstrap", "envoy", "--server", &server, "--proxy", "default/edge", "--admin", admin];
    let envoy = Envoy::start(&stdout(&steerway(&args)), admin.parse().unwrap());
    envoy.ready().await;
    envoy
}

fn route(kind: &str, name: &str, rules: Value) -> Value {
    object(
        kind,
        name,
        json!({"parentRefs": [{"name": "edge"}], "hostnames": [format!("{name}.test")], "rules": rules}),
    )
}
