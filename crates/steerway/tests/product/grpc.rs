//! gRPC's C core as a client, with no proxy.

use serde_json::json;

use super::*;

/// Backends `a`, `b` and `c` on ports 9001 to 9003.
async fn start(config: &str) -> (Lab, [Backend; 3], Serve, GrpcCore) {
    let lab = Lab::with(config);
    let backends = [lab.backend(9001, "a").await, lab.backend(9002, "b").await, lab.backend(9003, "c").await];
    let serve = lab.serve().await;
    let client = lab.grpc(&[]);
    (lab, backends, serve, client)
}

fn api(settings: &str) -> String {
    format!("services: {{api: {{protocol: grpc, {settings}}}}}")
}

#[tokio::test]
async fn the_shop_carries_calls_and_follows_an_edit() {
    // C core takes up to 2 s off a timeout that comes from configuration.
    let shop = SHOP.replace("timeout: 2s", "timeout: 30s");
    let lab = Lab::with(&shop);
    let mut backends = Vec::new();
    for (port, name) in [(50051, "a"), (50052, "b"), (50053, "c"), (50061, "next")] {
        backends.push(lab.backend(port, name).await);
    }
    let serve = lab.serve().await;
    let mut client = lab.grpc(&[]);
    client.settles_on("checkout", &["a", "b", "next"]).await;
    let calls = client.call("checkout", 1500).await;
    // 450, 900 and 150 are expected, and each bound is over six standard deviations away.
    assert!(
        (330..570).contains(&calls["a"])
            && (780..1020).contains(&calls["b"])
            && (75..225).contains(&calls["next"]),
        "{calls:?}"
    );
    let canary = client.call_with("checkout", 20, json!({"headers": {"x-canary": "yes"}})).await;
    assert_eq!(canary, [("next".into(), 20)].into());

    lab.write(
        &shop.replace("{checkout: 90, checkout-next: 10}", "checkout").replace("zone: b", "health: draining"),
    );
    client.settles_on("checkout", &["a"]).await;
    backends.remove(0);
    client.settles_on("checkout", &["c"]).await;
    assert_eq!(serve.metric("steerway_xds_nacks_total").await, 0);
}

#[tokio::test]
async fn a_service_scaled_to_zero_fails_calls_with_unavailable_and_comes_back() {
    let (lab, _backends, _serve, mut client) = start(&api("")).await;
    assert_eq!(client.call("api", 1).await, [("UNAVAILABLE".into(), 1)].into());
    lab.write(&api("endpoints: [127.0.0.1:9001]"));
    client.settles_on("api", &["a"]).await;
    lab.write(&api("endpoints: []"));
    client.settles_on("api", &["UNAVAILABLE"]).await;
}

#[tokio::test]
async fn a_lower_priority_takes_over_from_dead_backends() {
    let endpoints =
        "endpoints: [{address: 127.0.0.1:9001, priority: 3}, {address: 127.0.0.1:9002, priority: 10}]";
    let (_lab, [a, _b, _], _serve, mut client) = start(&api(endpoints)).await;
    client.settles_on("api", &["a"]).await;
    drop(a);
    client.settles_on("api", &["b"]).await;
}

#[tokio::test]
async fn timeouts_and_retries_apply() {
    let routes = "routes: [
      {match: {path: /shop.Checkout/Hang}, to: api, timeout: 2500ms},
      {match: {path_regex: '.*/Again'}, to: api, retry: {attempts: 3, codes: [unavailable]}}]";
    let (_lab, [a, ..], _serve, mut client) =
        start(&api(&format!("endpoints: [127.0.0.1:9001], {routes}"))).await;
    for (method, failures, expected) in [
        ("Who", 1, "UNAVAILABLE"),
        ("Again", 2, "a"),
        ("Again", 3, "UNAVAILABLE"),
        ("Hang", 0, "DEADLINE_EXCEEDED"),
    ] {
        a.fail_next(failures);
        assert_eq!(
            client.call_with("api", 1, json!({"method": method})).await,
            [(expected.into(), 1)].into(),
            "{method}"
        );
    }
}

#[tokio::test]
async fn calls_over_max_requests_fail_at_once() {
    let settings = "max_requests: 2, endpoints: [127.0.0.1:9001], routes: [{to: api, timeout: 3s}]";
    let (_lab, _backends, _serve, mut client) = start(&api(settings)).await;
    client.settles_on("api", &["a"]).await;
    let crowd = json!({"method": "Hang", "parallel": true});
    until("calls over the limit to fail", async || {
        client.call_with("api", 20, crowd.clone()).await.contains_key("UNAVAILABLE")
    })
    .await;
}

#[tokio::test]
async fn outlier_detection_ejects_a_failing_backend() {
    let settings = "outlier_detection: {interval: 500ms, ejection_time: 1m}, endpoints: [127.0.0.1:9001, 127.0.0.1:9002]";
    let (_lab, [_a, b, _], _serve, mut client) = start(&api(settings)).await;
    client.settles_on("api", &["a", "b"]).await;
    b.fail_next(usize::MAX);
    client.settles_on("api", &["a"]).await;
}

#[tokio::test]
async fn ring_hash_places_users_as_envoy_does() {
    let service = "balancer: ring_hash, hash_header: x-user, endpoints: [127.0.0.1:9001, 127.0.0.1:9002, 127.0.0.1:9003]";
    let proxy = "proxies: {edge: {listeners: [{address: 127.0.0.1:8080, routes: [{to: api}]}]}}";
    let (lab, _backends, _serve, mut client) = start(&format!("{}\n{proxy}", api(service))).await;
    let _envoy = lab.envoy(DELTA).await;
    for user in (0..30).map(|n| format!("user{n}")) {
        let through_envoy = lab.get("/", &[("x-user", &user)]).await;
        assert_eq!(
            client.call_with("api", 3, json!({"headers": {"x-user": user}})).await,
            [(through_envoy, 3)].into()
        );
    }
}

#[tokio::test]
async fn backends_are_reached_over_mutual_tls_and_verified_by_name() {
    let tls = |name| {
        format!(
            "{{endpoints: [127.0.0.1:9001], tls: {{ca: ca.crt, server_name: {name}, cert: id.crt, key: id.key}}}}"
        )
    };
    let lab = Lab::with(&format!("services: {{right: {}, wrong: {}}}", tls("api.test"), tls("other.test")));
    let _backend =
        Backend::on(lab.at(9001), "api", Some(lab.write_certificates().mutual_acceptor("api.test"))).await;
    let [ca, cert, key] = ["ca.crt", "id.crt", "id.key"].map(|name| lab.path(name).display().to_string());
    let _serve = lab.serve().await;
    let mut client = lab.grpc(&["--backend-ca", &ca, "--backend-cert", &cert, "--backend-key", &key]);
    client.settles_on("right", &["api"]).await;
    client.settles_on("wrong", &["UNAVAILABLE"]).await;
}

#[tokio::test]
async fn route_moves_lose_no_call() {
    let config = |n: u32| {
        format!(
            "services: {{api: {{routes: [{{to: v{n}}}]}}, v{n}: {{endpoints: [127.0.0.1:{}]}}}}",
            9001 + n % 2
        )
    };
    let (lab, _backends, _serve, mut client) = start(&config(0)).await;
    for n in 0..20 {
        lab.write(&config(n));
        until("the route to move", async || {
            let calls = client.call("api", 50).await;
            assert!(calls.keys().all(|outcome| outcome == "a" || outcome == "b"), "{calls:?}");
            calls.keys().eq([["a", "b"][n as usize % 2]])
        })
        .await;
    }
}

#[tokio::test]
async fn outlier_detection_leaves_a_backend_when_all_fail() {
    let detection = "outlier_detection: {interval: 200ms, ejection_time: 1h}";
    let lab = Lab::with(&format!(
        "services: {{api: {{protocol: grpc, {detection}, endpoints: [127.0.0.1:9001, 127.0.0.1:9002]}}}}"
    ));
    let backends = [lab.backend(9001, "up").await, lab.backend(9002, "up").await];
    let _serve = lab.serve().await;
    let mut client = lab.grpc(&[]);
    let requests = || backends.each_ref().map(Backend::requests);
    until("both to be in use", async || {
        client.call("api", 10).await.contains_key("up") && !requests().contains(&0)
    })
    .await;
    backends.iter().for_each(|backend| backend.fail_next(usize::MAX));
    until("an ejection", async || {
        let before = requests();
        client.call("api", 100).await;
        requests().iter().zip(before).any(|(now, before)| *now == before)
    })
    .await;
    backends.iter().for_each(|backend| backend.fail_next(0));
    client.settles_on("api", &["up"]).await;
}
