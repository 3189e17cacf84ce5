//! The cases of gRPC's xDS interop descriptions, under their own names.
//!
//! `load_based_failover` does not apply, since a zone has no rate limit. A stopped backend is also marked unhealthy
//! in `gentle_failover`, as by the health checks that the descriptions assume.

use super::*;

with_both_clients!(
    ping_pong,
    round_robin,
    backends_restart,
    secondary_locality_gets_requests_on_primary_failure,
    secondary_locality_gets_no_requests_on_partial_primary_failure,
    remove_instance_group,
    change_backend_service,
    traffic_splitting,
    path_matching,
    header_matching,
    gentle_failover,
    circuit_breaking,
    timeout,
);

const ONE_ZONE: [&str; 4] = ["a1", "a2", "a3", "a4"];
const TWO_ZONES: [&str; 4] = ["a1", "a2", "b1", "b2"];

/// A client in the zone `a`.
struct Interop {
    lab: Lab,
    backends: Vec<Backend>,
    serve: Serve,
    client: AnyClient,
}

impl Interop {
    async fn start(kind: ClientKind, config: &str, backends: &[&str]) -> Self {
        let lab = Lab::with(config);
        let backends = lab.zoned_backends(backends).await;
        let serve = lab.serve().await;
        let client = AnyClient::start(kind, &lab.grpc_bootstrap(&["--zone", "a"]));
        Self { lab, backends, serve, client }
    }

    async fn settles_without_failures(&mut self, backends: &[&str]) {
        assert_eq!(self.client.settles_with("api", json!({}), backends).await, 0);
    }

    async fn is_even(&mut self) {
        let even = ONE_ZONE.map(|name| (name.into(), 25)).into();
        assert_eq!(self.client.call("api", 100).await, even);
    }

    async fn stop(&mut self, count: usize) {
        for backend in self.backends.drain(..count) {
            backend.stop().await;
        }
    }

    /// Waits until the client has accepted the change, which the calls alone may not show.
    async fn change(&mut self, config: &str) {
        self.lab.write(config);
        crate::status::wait_until_synced(&self.serve).await;
    }
}

/// `api` has these routes to the services `first` and `second`.
fn routed(routes: Value, first: &[&str], second: &[&str]) -> Value {
    let service = |backends| json!({"protocol": "grpc", "endpoints": endpoints(backends, &[])});
    json!({"services": {"api": {"protocol": "grpc", "routes": routes}, "first": service(first), "second": service(second)}})
}

async fn ping_pong(kind: ClientKind) {
    Interop::start(kind, &zoned(&ONE_ZONE, &[]), &ONE_ZONE).await.settles_without_failures(&ONE_ZONE).await;
}

async fn round_robin(kind: ClientKind) {
    let mut test = Interop::start(kind, &zoned(&ONE_ZONE, &[]), &ONE_ZONE).await;
    test.settles_without_failures(&ONE_ZONE).await;
    test.is_even().await;
}

async fn backends_restart(kind: ClientKind) {
    let mut test = Interop::start(kind, &zoned(&ONE_ZONE, &[]), &ONE_ZONE).await;
    test.client.settles_on("api", &ONE_ZONE).await;
    test.is_even().await;
    test.stop(4).await;
    test.client.settles_on("api", &["UNAVAILABLE"]).await;
    test.backends = test.lab.zoned_backends(&ONE_ZONE).await;
    test.client.settles_on("api", &ONE_ZONE).await;
    test.is_even().await;
}

async fn secondary_locality_gets_requests_on_primary_failure(kind: ClientKind) {
    let mut test = Interop::start(kind, &zoned(&TWO_ZONES, &[]), &TWO_ZONES).await;
    test.client.settles_on("api", &TWO_ZONES[..2]).await;
    assert!(test.backends[2..].iter().all(|backend| backend.requests() == 0));
    test.stop(2).await;
    test.client.settles_on("api", &TWO_ZONES[2..]).await;
    let _resumed = test.lab.zoned_backends(&TWO_ZONES[..2]).await;
    test.client.settles_on("api", &TWO_ZONES[..2]).await;
}

async fn secondary_locality_gets_no_requests_on_partial_primary_failure(kind: ClientKind) {
    let mut test = Interop::start(kind, &zoned(&TWO_ZONES, &[]), &TWO_ZONES).await;
    test.client.settles_on("api", &TWO_ZONES[..2]).await;
    test.stop(1).await;
    test.client.settles_on("api", &["a2"]).await;
    test.change(&zoned(&TWO_ZONES, &["a1"])).await;
    test.client.settles_on("api", &["a2"]).await;
    assert!(test.backends[1..].iter().all(|backend| backend.requests() == 0));
}

async fn remove_instance_group(kind: ClientKind) {
    let mut test = Interop::start(kind, &zoned(&ONE_ZONE, &[]), &ONE_ZONE).await;
    test.client.settles_on("api", &ONE_ZONE).await;
    test.lab.write(&zoned(&ONE_ZONE[2..], &[]));
    test.settles_without_failures(&ONE_ZONE[2..]).await;
}

async fn change_backend_service(kind: ClientKind) {
    let to = |service| routed(json!([{"to": service}]), &ONE_ZONE[..2], &ONE_ZONE[2..]).to_string();
    let mut test = Interop::start(kind, &to("first"), &ONE_ZONE).await;
    test.settles_without_failures(&ONE_ZONE[..2]).await;
    test.lab.write(&to("second"));
    test.settles_without_failures(&ONE_ZONE[2..]).await;
}

async fn traffic_splitting(kind: ClientKind) {
    let to = |to| routed(json!([{"to": to}]), &["a1"], &["a2"]).to_string();
    let mut test = Interop::start(kind, &to(json!("first")), &ONE_ZONE).await;
    assert_eq!(test.client.call("api", 1000).await, [("a1".into(), 1000)].into());
    test.lab.write(&to(json!({"first": 20, "second": 80})));
    test.client.settles_on("api", &["a1", "a2"]).await;
    let calls = test.client.call("api", 1000).await;
    // Six standard deviations are 76 calls.
    assert!(calls["a1"].abs_diff(200) <= 76 && calls["a1"] + calls["a2"] == 1000, "{calls:?}");
}

/// Each case has routes before the default one, and the backends that the unary and the empty call then reach.
async fn check_routes(kind: ClientKind, cases: Vec<(Value, [&str; 2])>) {
    let with_default = |routes: &[Value]| {
        routed([routes, &[json!({"to": "first"})]].concat().into(), &["a1"], &["a2"]).to_string()
    };
    let calls = [
        json!({"method": "UnaryCall", "headers": {"xds_md": "unary_yranu", "xds_md_numeric": "159"}}),
        json!({"method": "EmptyCall", "headers": {"xds_md": "empty_ytpme"}}),
    ];
    let mut test = Interop::start(kind, &with_default(&[]), &ONE_ZONE).await;
    for (routes, backends) in cases {
        // The default in between shows that the next routes are in use.
        for (routes, backends) in [(&[][..], ["a1"; 2]), (routes.as_array().unwrap(), backends)] {
            test.lab.write(&with_default(routes));
            for (call, backend) in calls.iter().zip(backends) {
                assert_eq!(test.client.settles_with("api", call.clone(), &[backend]).await, 0, "{routes:?}");
            }
            for (call, backend) in calls.iter().zip(backends) {
                assert_eq!(
                    test.client.call_with("api", 10, call.clone()).await,
                    [(backend.into(), 10)].into()
                );
            }
        }
    }
}

async fn path_matching(kind: ClientKind) {
    let route = |key: &str, path, to| json!({"match": {key: path}, "to": to});
    let empty = route("path", "/shop.Checkout/EmptyCall", "second");
    let cases = vec![
        (json!([empty]), ["a1", "a2"]),
        (json!([route("path_prefix", "/shop.Checkout/Unary", "second")]), ["a2", "a1"]),
        (json!([route("path_prefix", "/shop.Checkout/Unary", "first"), empty]), ["a1", "a2"]),
        (json!([route("path_regex", "^/.*/UnaryCall$", "second")]), ["a2", "a1"]),
        (json!([route("path_regex", "(?i)/sHoP.cHeckOut/empTycaLl", "second")]), ["a1", "a2"]),
    ];
    check_routes(kind, cases).await;
}

/// The files have exact values and regexes, and an earlier route stands for an inverted match.
async fn header_matching(kind: ClientKind) {
    let route = |name: &str, value: Value, to| json!({"match": {"headers": {name: value}}, "to": to});
    let by_regex = |name, regex| json!([route(name, json!({"regex": regex}), "second")]);
    let cases = vec![
        (json!([route("xds_md", json!("empty_ytpme"), "second")]), ["a1", "a2"]),
        (by_regex("xds_md", "un.*"), ["a2", "a1"]),
        (by_regex("xds_md", ".*me"), ["a1", "a2"]),
        (by_regex("xds_md_numeric", ".*"), ["a2", "a1"]),
        (
            json!([
                route("xds_md", json!("unary_yranu"), "first"),
                route("xds_md", json!({"regex": ".*"}), "second")
            ]),
            ["a1", "a2"],
        ),
        (by_regex("xds_md_numeric", "1[0-9][0-9]|200"), ["a2", "a1"]),
        (by_regex("xds_md", "^em.*me$"), ["a1", "a2"]),
    ];
    check_routes(kind, cases).await;
}

async fn gentle_failover(kind: ClientKind) {
    let all = ["a1", "a2", "a3", "b1", "b2"];
    let mut test = Interop::start(kind, &zoned(&all, &[]), &all).await;
    test.client.settles_on("api", &all[..3]).await;
    test.stop(2).await;
    test.lab.write(&zoned(&all, &all[..2]));
    test.client.settles_on("api", &all[2..]).await;
    let _resumed = test.lab.zoned_backends(&all[..2]).await;
    test.lab.write(&zoned(&all, &[]));
    test.client.settles_on("api", &all[..3]).await;
}

async fn circuit_breaking(kind: ClientKind) {
    let limited = |first: u32| {
        let routes =
            json!([{"match": {"path": "/shop.Checkout/UnaryHang"}, "to": "first"}, {"to": "second"}]);
        let mut config = routed(routes, &ONE_ZONE[..2], &ONE_ZONE[2..]);
        config["services"]["first"]["max_requests"] = first.into();
        config["services"]["second"]["max_requests"] = 1000.into();
        config.to_string()
    };
    let mut test = Interop::start(kind, &limited(500), &ONE_ZONE).await;
    for (limit, method, first, expected) in
        [(500, "UnaryHang", 0, 500), (500, "EmptyHang", 2, 1000), (800, "UnaryHang", 0, 800)]
    {
        test.change(&limited(limit)).await;
        let Interop { client, backends, .. } = &mut test;
        let open = || backends[first..first + 2].iter().map(Backend::requests).sum::<usize>();
        until("the limit to be reached", async || {
            client.call_with("api", 100, json!({"method": method, "keep_open": true})).await;
            open() >= expected
        })
        .await;
        assert_eq!(
            client.call_with("api", 50, json!({"method": method})).await,
            [("UNAVAILABLE".into(), 50)].into()
        );
        assert_eq!(open(), expected);
    }
}

async fn timeout(kind: ClientKind) {
    let routes = json!([{"match": {"path": "/shop.Checkout/UnaryCall"}, "to": "first", "timeout": "3s"}, {"to": "first"}]);
    let mut test = Interop::start(kind, &routed(routes, &["a1"], &[]).to_string(), &["a1"]).await;
    for (method, deadline_ms, delay_ms, expected) in [
        ("UnaryCall", 20_000, "0", "a1"),
        ("UnaryCall", 1000, "2000", "DEADLINE_EXCEEDED"),
        ("UnaryCall", 20_000, "4000", "DEADLINE_EXCEEDED"),
        ("EmptyCall", 20_000, "4000", "a1"),
    ] {
        let options = json!({"method": method, "deadline_ms": deadline_ms, "headers": {"x-delay-ms": delay_ms}, "parallel": true});
        assert_eq!(test.client.call_with("api", 20, options).await, [(expected.into(), 20)].into());
    }
}
