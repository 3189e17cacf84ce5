//! Real Envoy through starts, edits and restarts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use testkit::net::TcpRelay;
use tokio::task::JoinSet;

use super::*;

in_both_variants!(
    the_shop_carries_traffic_and_follows_an_edit,
    the_shop_works_without_ads,
    a_service_scaled_to_zero_does_not_hold_up_the_start,
    route_moves_under_load_lose_nothing,
    route_moves_lose_requests_with_ordering_off,
    a_changed_cluster_finishes_warming,
    envoy_waits_for_a_server_that_is_down,
    a_half_open_connection_is_replaced
);

async fn the_shop_carries_traffic_and_follows_an_edit(flags: &[&str]) {
    // The ledger is at `localhost`, which this test does not have to itself.
    let ledger = Backend::start("ledger").await;
    let shop = SHOP.replace("5432]", &format!("{}]", ledger.address.port()));
    let lab = Lab::with(&shop);
    let mut backends = Vec::new();
    for (port, name) in
        [(9001, "web1"), (9002, "web2"), (9003, "web3"), (50051, "a"), (50052, "b"), (50053, "c")]
    {
        backends.push(lab.backend(port, name).await);
    }
    let _serve = lab.serve().await;
    let envoy = lab.envoy(flags).await;

    lab.settles_on("/", &["web1", "web2"]).await;
    lab.settles_on("/shop.Checkout/Who", &["a", "b"]).await;
    assert_eq!(lab.get("/shop.Checkout/Version", &[]).await, "HTTP/2.0");
    assert_eq!(lab.get("/", &[("host", "reports.example.com")]).await, "503");
    assert_eq!(http::get(lab.at(15432), "/").await.1, "ledger");

    lab.write(
        &shop
            .replace(":9002", ":9003")
            .replace("to: checkout\n", "to: checkout-next\n")
            .replace(":50061", ":50053"),
    );
    lab.settles_on("/", &["web1", "web3"]).await;
    lab.settles_on("/shop.Checkout/Who", &["c"]).await;
    envoy.assert_no_config_errors().await;
}

async fn the_shop_works_without_ads(flags: &[&str]) {
    the_shop_carries_traffic_and_follows_an_edit(&[flags, &["--no-ads"]].concat()).await;
}

/// Envoy has no initial fetch timeout here, so it is ready only because it got a response.
async fn a_service_scaled_to_zero_does_not_hold_up_the_start(flags: &[&str]) {
    let lab = Lab::with(&one_service("web", ""));
    let _backend = lab.backend(9001, "up").await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(flags).await;
    assert_eq!(lab.get("/", &[]).await, "503");
    lab.write(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    lab.settles_on("/", &["up"]).await;
    lab.write(&one_service("web", "endpoints: []"));
    lab.settles_on("/", &["503"]).await;
    envoy.assert_no_config_errors().await;
}

/// Moves the route to a new cluster 100 times under load, or until a request fails. Returns the failures.
async fn move_routes(serve_flags: &[&str], flags: &[&str]) -> Vec<(u16, String)> {
    let config = |n: u16| one_service(&format!("v{n}"), &format!("endpoints: [127.0.0.1:{}]", 9000 + n % 2));
    let lab = Lab::with(&config(0));
    let _backends = [lab.backend(9000, "0").await, lab.backend(9001, "1").await];
    let _serve = lab.serve_with(serve_flags).await;
    let envoy = lab.envoy(flags).await;

    let done = Arc::new(AtomicBool::new(false));
    let mut load = JoinSet::new();
    for _ in 0..8 {
        let done = done.clone();
        let mut connection = http::Connection::to(lab.at(8080)).await.unwrap();
        load.spawn(async move {
            while !done.load(Ordering::Relaxed) {
                let response = connection.get("/", &[]).await.unwrap();
                if response.0 != 200 {
                    done.store(true, Ordering::Relaxed);
                    return Some(response);
                }
            }
            None
        });
    }
    for n in (1..=100).take_while(|_| !done.load(Ordering::Relaxed)) {
        lab.write(&config(n));
        until("the route to move", async || lab.get("/", &[]).await == (n % 2).to_string()).await;
    }
    // Only the last cluster and the xDS cluster remain.
    envoy.stat_reaches("cluster_manager.active_clusters", 2).await;
    done.store(true, Ordering::Relaxed);
    envoy.assert_no_config_errors().await;
    load.join_all().await.into_iter().flatten().collect()
}

async fn route_moves_under_load_lose_nothing(flags: &[&str]) {
    assert_eq!(move_routes(&[], flags).await, []);
}

async fn route_moves_lose_requests_with_ordering_off(flags: &[&str]) {
    let failures = move_routes(&["--warming-wait", "0s", "--linger", "0s"], flags).await;
    assert_eq!(failures.first().map(|(status, _)| *status), Some(503));
}

async fn a_changed_cluster_finishes_warming(flags: &[&str]) {
    let config =
        |seconds| one_service("web", &format!("endpoints: [127.0.0.1:9001], connect_timeout: {seconds}s"));
    let lab = Lab::with(&config(10));
    let _backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(flags).await;
    for changes in 1..=3 {
        lab.write(&config(10 + changes));
        envoy.stat_reaches("cluster_manager.cluster_modified", changes).await;
        envoy.stat_reaches("cluster_manager.warming_clusters", 0).await;
        assert_eq!(lab.get("/", &[]).await, "web");
    }
    envoy.assert_no_config_errors().await;
}

async fn envoy_waits_for_a_server_that_is_down(flags: &[&str]) {
    let lab = Lab::with(&one_service("web", ""));
    let envoy = lab.start_envoy(lab.at(18000), flags);
    until("Envoy to fail twice", async || {
        envoy.stat("cluster.steerway_xds.upstream_cx_connect_fail").await >= 2
    })
    .await;
    assert!(!envoy.is_ready().await);
    let _serve = lab.serve().await;
    envoy.ready().await;
    assert_eq!(envoy.stat("listener_manager.total_listeners_active").await, 1);
}

async fn a_half_open_connection_is_replaced(flags: &[&str]) {
    let lab = Lab::with(&one_service("web", ""));
    let _backend = lab.backend(9001, "web").await;
    let serve = lab.serve().await;
    let relay = TcpRelay::to(serve.xds).await;
    let envoy = lab.start_envoy(relay.address, flags);
    envoy.ready().await;
    // Each variant gets one failure: dropped packets for delta, and a frozen peer for SotW.
    if flags == DELTA {
        relay.black_hole()
    } else {
        relay.freeze()
    }
    lab.write(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    lab.settles_on("/", &["web"]).await;
}

#[tokio::test]
async fn envoy_waits_for_a_slow_server_past_the_default_initial_fetch_timeout() {
    let lab = Lab::with(&one_service("web", ""));
    let (listener, address) = testkit::net::listen().await;
    let never_loaded = steerway_server::Server::builder(steerway_server::Store::new()).build();
    tokio::spawn(async move { never_loaded.serve(listener, std::future::pending()).await });
    let envoy = lab.start_envoy(address, DELTA);
    // With its defaults, Envoy would give up on clusters after 15 s, and on listeners after 15 more.
    until("Envoy to have waited", async || {
        let (_, info) = http::get(envoy.admin, "/server_info").await;
        let uptime = serde_json::from_str::<serde_json::Value>(&info)
            .ok()
            .map(|info| info["uptime_current_epoch"].clone());
        uptime.and_then(|uptime| uptime.as_str()?.trim_end_matches('s').parse().ok()) > Some(16)
    })
    .await;
    assert!(!envoy.is_ready().await);
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_restart_sends_a_delta_envoy_no_resource() {
    let lab = Lab::with(EVERY_KEY);
    lab.write_certificates();
    let mut first = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    assert!(first.metric("steerway_xds_resources_sent_total").await > 10);
    let with_vhds = first.metric("steerway_xds_responses_total{type=\"virtual_hosts\"}").await.min(1);
    assert!(first.process.terminate().await.success());

    let second = lab.serve().await;
    second.metric_reaches("steerway_xds_acks_total", 6 + with_vhds).await;
    assert_eq!(second.metric("steerway_xds_resources_sent_total").await, 0);
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_route_moved_during_a_restart_is_followed_and_the_old_cluster_goes() {
    let lab = Lab::with(&one_service("old", "endpoints: [127.0.0.1:9001]"));
    let _backends = [lab.backend(9001, "old").await, lab.backend(9002, "new").await];
    let first = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    drop(first);
    lab.write(&one_service("new", "endpoints: [127.0.0.1:9002]"));
    let _second = lab.serve().await;
    until("the old cluster to go", async || {
        assert!(lab.outcomes("/", &[]).await.iter().all(|outcome| outcome == "old" || outcome == "new"));
        envoy.stat("cluster_manager.cluster_removed").await == 1
    })
    .await;
    assert_eq!(lab.get("/", &[]).await, "new");
}

#[tokio::test]
async fn a_service_has_only_the_statistics_that_it_can_use_and_the_xds_cluster_has_all() {
    let lab = Lab::with(&one_service("steerway-web", "endpoints: [127.0.0.1:9001]"));
    let _backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    let has =
        async |name: &str| http::get(envoy.admin, "/stats").await.1.contains(&format!("\ncluster.{name}: "));
    assert!(has("steerway-web.membership_healthy").await);
    assert!(has("steerway_xds.lb_subsets_active").await);
    assert!(!has("steerway-web.lb_subsets_active").await);
    assert!(!has("steerway-web.upstream_cx_total").await);
    assert_eq!(lab.get("/", &[]).await, "web");
    assert!(has("steerway-web.upstream_cx_total").await);
}
