//! grpc-java and grpc-js as clients. Each starts slowly, so it has one test.

use serde_json::json;

use super::*;

async fn follows_every_kind_of_service(language: &str) {
    let lab = Lab::with("services: {checkout: {}}");
    let mut backends = Vec::new();
    for (port, name) in [(50051, "a"), (50052, "b"), (50053, "c"), (50061, "next")] {
        backends.push(lab.backend(port, name).await);
    }
    let serve = lab.serve().await;
    let bootstrap = stdout(&steerway(&["bootstrap", "grpc", "--server", &serve.xds.to_string()]));
    let mut client = GrpcCore::start_in(language, &bootstrap);
    assert_eq!(client.call("checkout", 1).await, [("UNAVAILABLE".into(), 1)].into());
    lab.write(SHOP);
    client.settles_on("checkout", &["a", "b", "next"]).await;
    let canary = json!({"headers": {"x-canary": "yes"}});
    assert_eq!(client.call_with("checkout", 20, canary).await, [("next".into(), 20)].into());

    for (settings, outcomes) in [
        ("endpoints: [127.0.0.1:1, {address: 127.0.0.1:50053, priority: 1}]", &["c"][..]),
        ("balancer: least_request, endpoints: [127.0.0.1:50051, 127.0.0.1:50052]", &["a", "b"]),
        ("endpoints: [127.0.0.1:50052, {address: 127.0.0.1:50053, weight: 3}]", &["b", "c"]),
        (
            "endpoints: [127.0.0.1:50061], routes: [{to: checkout, timeout: 20s, retry: {codes: [unavailable]}}]",
            &["next"],
        ),
    ] {
        lab.write(&format!("services: {{checkout: {{protocol: grpc, {settings}}}}}"));
        client.settles_on("checkout", outcomes).await;
    }
    // The new route may arrive after the new endpoint.
    until("a call to be retried", async || {
        backends[3].fail_next(2);
        client.call("checkout", 1).await == [("next".into(), 1)].into()
    })
    .await;

    let ring = "balancer: ring_hash, hash_header: x-user, endpoints: [127.0.0.1:50051, 127.0.0.1:50052]";
    lab.write(&format!("services: {{checkout: {{protocol: grpc, {ring}}}}}"));
    let user = json!({"headers": {"x-user": "one"}});
    until("one user to stay on one backend", async || {
        let calls = client.call_with("checkout", 20, user.clone()).await;
        calls.keys().eq(["a"]) || calls.keys().eq(["b"])
    })
    .await;

    // Outlier detection has a service that never changes, since grpc-java can hang a call that it starts
    // while it removes a backend of such a service. See `docs/files.md`.
    let stock =
        "outlier_detection: {interval: 1s, ejection_time: 1m}, endpoints: [127.0.0.1:50053, 127.0.0.1:50061]";
    lab.write(&format!("services: {{checkout: {{}}, stock: {{protocol: grpc, {stock}}}}}"));
    status::wait_until_synced(&serve).await;
    client.settles_on("stock", &["c", "next"]).await;
    backends[3].fail_next(usize::MAX);
    client.settles_on("stock", &["c"]).await;

    // grpc-java keeps its last backends for as long as they live.
    drop(backends);
    client.settles_on("checkout", &["UNAVAILABLE"]).await;
    assert_eq!(serve.metric("steerway_xds_nacks_total").await, 0);
}

#[tokio::test]
async fn java() {
    follows_every_kind_of_service("JAVA").await;
}

#[tokio::test]
async fn node() {
    follows_every_kind_of_service("JS").await;
}
