//! The proxyless channel against a real istiod over a real Kubernetes. Run by `cargo xtask istio`.
#![cfg(test)]

use std::net::SocketAddr;

use serde_json::{Value, json};
use testkit::backend::Backend;
use testkit::istiod::Istiod;
use testkit::kubernetes::{Kubernetes, pod_ip};
use testkit::probe::Probe;
use testkit::until;

const TARGET: &str = "checkout.default.svc.cluster.local:50051";
const PORT: u16 = 50051;

/// The scheme and the credentials disagree, as they do in the field. The credentials decide.
fn bootstrap(istiod: SocketAddr) -> Value {
    json!({
        "xds_servers": [{
            "server_uri": format!("https://localhost:{}", istiod.port()),
            "channel_creds": [{"type": "insecure"}],
            "server_features": ["xds_v3"],
        }],
        "node": {"id": "sidecar~127.0.0.1~orders-0.default~cluster.local", "metadata": {"GENERATOR": "grpc"}},
    })
}

fn service() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "checkout"},
        "spec": {"selector": {"app": "checkout"}, "ports": [{"name": "grpc", "port": PORT}]},
    })
}

struct Pod {
    name: String,
    backend: Backend,
}

impl Pod {
    async fn start(cluster: &Kubernetes, number: u8) -> Self {
        let name = format!("checkout-{number}");
        let ip = pod_ip(number);
        let backend = Backend::on((ip, PORT).into(), &name, None).await;
        cluster.add_pod(&name, "checkout", ip).await;
        Self { name, backend }
    }
}

fn addresses(pods: &[Pod]) -> impl Iterator<Item = SocketAddr> {
    pods.iter().map(|pod| pod.backend.address)
}

#[tokio::test]
#[ignore = "needs istiod and a network namespace: run `cargo xtask istio`"]
async fn a_rollout_that_replaces_every_pod_loses_no_call() {
    let cluster = Kubernetes::start().await;
    cluster.api.apply(service()).await;
    let mut pods = Vec::new();
    for number in 1..=3 {
        pods.push(Pod::start(&cluster, number).await);
    }
    // istiod reads what exists before it says that it is ready, so the first call finds every Pod.
    until("the Pods to be listed", async || {
        let slices = cluster.api.get("/apis/discovery.k8s.io/v1/endpointslices").await.to_string();
        pods.iter().all(|pod| slices.contains(&pod.name))
    })
    .await;
    let istiod = Istiod::start(&cluster).await;
    let mut probe = Probe::start(env!("CARGO_BIN_EXE_steerway"), TARGET, &bootstrap(istiod.xds).to_string());
    probe.settles_on(addresses(&pods)).await;

    for number in 4..=6 {
        pods.push(Pod::start(&cluster, number).await);
        probe.settles_on(addresses(&pods)).await;
        // The old Pod keeps serving, so only an update from istiod can have moved the calls.
        let old = pods.remove(0);
        cluster.api.delete(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": old.name}})).await;
        probe.settles_on(addresses(&pods)).await;
    }

    probe.outlast_its_deadline().await;
}
