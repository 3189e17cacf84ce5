//! What Gateway API's conformance suite does not cover.

mod canary;
mod fleet;
mod routes;

use testkit::kubernetes::Channel;

use super::*;

const OURS: &str = "steerway/gateway";

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn within(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = json!(namespace);
    object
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
async fn shows(cluster: &Kubernetes, object: &Value, kind: &str, expected: &str) -> String {
    testkit::eventually(&format!("{kind} of {} to be {expected}", object["metadata"]["name"]), async || {
        let now = cluster.api.reread(object).await;
        let mut parents = now["status"]["parents"].as_array().into_iter().flatten();
        let ours = parents.find(|parent| parent["controllerName"] == OURS).unwrap_or(&now["status"]);
        let condition = ours["conditions"].as_array()?.iter().find(|condition| condition["type"] == kind)?;
        let [status, reason, message] =
            ["status", "reason", "message"].map(|field| condition[field].as_str().unwrap());
        let is_current = condition["observedGeneration"] == now["metadata"]["generation"];
        (is_current && format!("{status} {reason}") == expected).then(|| message.to_owned())
    })
    .await
}
