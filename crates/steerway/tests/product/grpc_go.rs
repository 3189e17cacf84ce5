//! grpc-go as a client, with no proxy.

use serde_json::json;

use super::*;

const THREE: &str = "endpoints: [127.0.0.1:9001, 127.0.0.1:9002, 127.0.0.1:9003]";

struct GoClientTest {
    lab: Lab,
    backends: Vec<Backend>,
    serve: Serve,
    client: GrpcCore,
}

impl GoClientTest {
    /// Backends `a`, `b` and `c` on ports 9001 to 9003.
    async fn of(config: &str) -> Self {
        Self::with_backends(config, &[(9001, "a"), (9002, "b"), (9003, "c")]).await
    }

    async fn with_backends(config: &str, names: &[(u16, &str)]) -> Self {
        let lab = Lab::with(config);
        let mut backends = Vec::new();
        for (port, name) in names {
            backends.push(lab.backend(*port, name).await);
        }
        let serve = lab.serve().await;
        let bootstrap = stdout(&steerway(&["bootstrap", "grpc", "--server", &serve.xds.to_string()]));
        Self { lab, backends, serve, client: GrpcCore::start_go(&bootstrap) }
    }

    async fn assert_no_nacks(&self) {
        assert_eq!(self.serve.metric("steerway_xds_nacks_total").await, 0);
    }
}

fn api(settings: &str) -> String {
    format!("services: {{api: {{protocol: grpc, {settings}}}}}")
}

#[tokio::test]
async fn the_shop_carries_calls_and_follows_an_edit() {
    let names = [(50051, "a"), (50052, "b"), (50053, "c"), (50061, "next")];
    let mut test = GoClientTest::with_backends(SHOP, &names).await;
    test.client.settles_on("checkout", &["a", "b", "next"]).await;
    let canary = json!({"headers": {"x-canary": "yes"}, "parallel": true});
    assert_eq!(test.client.call_with("checkout", 20, canary).await, [("next".into(), 20)].into());

    let edited = SHOP.replace("{checkout: 90, checkout-next: 10}", "checkout");
    test.lab.write(&edited.replace("zone: b", "health: draining"));
    test.client.settles_on("checkout", &["a"]).await;
    test.backends.remove(0);
    test.client.settles_on("checkout", &["c"]).await;
    test.assert_no_nacks().await;
}

#[tokio::test]
async fn weights_of_services_and_of_endpoints_apply() {
    let mut test = GoClientTest::of(
        "services:
           api: {routes: [{to: {old: 80, new: 20}}]}
           old: {endpoints: [127.0.0.1:9001, {address: 127.0.0.1:9002, weight: 3}]}
           new: {endpoints: [127.0.0.1:9003]}",
    )
    .await;
    test.client.settles_on("api", &["a", "b", "c"]).await;
    let calls = test.client.call("api", 1500).await;
    // Six standard deviations are at most 114 calls.
    for (backend, expected) in [("a", 300), ("b", 900), ("c", 300)] {
        assert!(calls[backend].abs_diff(expected) < 120, "{calls:?}");
    }
    test.assert_no_nacks().await;
}

#[tokio::test]
async fn least_request_is_preferred_to_the_round_robin_fallback() {
    let mut test = GoClientTest::of(&api(THREE)).await;
    test.client.settles_on("api", &["a", "b", "c"]).await;
    // Round robin splits calls exactly, while least request picks among idle backends at random.
    let even_split = ["a", "b", "c"].map(|name| (name.into(), 100)).into();
    until("an exact split", async || test.client.call("api", 300).await == even_split).await;

    test.lab.write(&api(&format!("balancer: least_request, {THREE}")));
    until("random picks", async || {
        let calls = test.client.call("api", 300).await;
        assert!(calls.keys().eq(["a", "b", "c"]), "{calls:?}");
        calls != even_split
    })
    .await;
    // One uneven round could be the change of balancer itself.
    until("more random picks", async || test.client.call("api", 300).await != even_split).await;
    test.assert_no_nacks().await;
}

#[tokio::test]
async fn ring_hash_places_users_as_c_core_does() {
    let mut test =
        GoClientTest::of(&api(&format!("balancer: ring_hash, hash_header: x-user, {THREE}"))).await;
    let mut core = test.lab.grpc(&[]);
    let mut used = BTreeSet::new();
    for n in 0..60 {
        let user = json!({"headers": {"x-user": format!("user{n}")}});
        let calls = test.client.call_with("api", 3, user.clone()).await;
        assert_eq!(calls.len(), 1, "{calls:?}");
        assert_eq!(calls, core.call_with("api", 3, user).await);
        used.extend(calls.into_keys());
    }
    assert!(used.iter().eq(["a", "b", "c"]), "{used:?}");
    test.assert_no_nacks().await;
}

#[tokio::test]
async fn a_service_scaled_to_zero_fails_calls_with_unavailable_and_comes_back() {
    let mut test = GoClientTest::of(&api("")).await;
    assert_eq!(test.client.call("api", 1).await, [("UNAVAILABLE".into(), 1)].into());
    for (endpoints, outcome) in [("127.0.0.1:9001", "a"), ("", "UNAVAILABLE"), ("127.0.0.1:9002", "b")] {
        test.lab.write(&api(&format!("endpoints: [{endpoints}]")));
        test.client.settles_on("api", &[outcome]).await;
    }
    test.assert_no_nacks().await;
}
