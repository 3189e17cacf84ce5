//! What halts a change, and what does not.

use super::*;

in_both_variants!(a_route_to_a_dead_port_stops_at_one_envoy_and_a_good_change_then_reaches_all);

async fn a_route_to_a_dead_port_stops_at_one_envoy_and_a_good_change_then_reaches_all(flags: &[&str]) {
    let edge = Edge::in_lab(Lab::with(&config(LONG, "{to: old}")), 4, flags).await;
    let traffic = edge.traffic("/");
    traffic.next(50).await;
    let start = Instant::now();
    edge.lab.write(&config(LONG, "{to: dead}"));
    until("the change to halt", async || {
        assert!(routing_to(&edge.envoys, "dead").await <= 1);
        rollouts(&edge.serve).await.iter().any(|rollout| rollout["phase"] == "halted")
    })
    .await;
    let (code, text) = ask(&edge.serve, &["status", "--wait", "50s"]).await;
    assert_eq!(code, 1, "{text}");
    assert_has(
        &text,
        &[
            "halted in stage 1 of 1 (25%)",
            "(100%)",
            "against 0 of",
            "route/0",
            "main.yaml:11",
            "rollout retry edge",
        ],
    );
    assert_eq!(edge.serve.metric(r#"steerway_rollout_halted{proxy="edge""#).await, 1);
    edge.settles_on("/", &["old"]).await;
    assert!(traffic.next(400).await.keys().eq(["old"]));
    let counts = traffic.counts_since(start);
    assert!(counts["503"] * 10 < counts.values().sum::<usize>() * 3, "{counts:?}");

    let start = Instant::now();
    edge.lab.write(&config(SHORT, "{to: new}"));
    crate::status::wait_until_synced(&edge.serve).await;
    assert_eq!(routing_to(&edge.envoys, "new").await, 4);
    assert!(traffic.next(100).await.keys().eq(["new"]));
    assert!(traffic.counts_since(start).keys().eq(["new", "old"]));
    for envoy in &edge.envoys {
        envoy.assert_no_config_errors().await;
        assert_eq!(envoy.stat("listener_manager.listener_modified").await, 0);
    }
}

#[tokio::test]
async fn a_removed_route_halts_by_the_404s_of_an_envoy_behind_the_agent() {
    let routes = "{match: {path_prefix: /rare}, to: old}, {match: {path_prefix: /busy}, to: old}";
    let lab = Lab::with(&config(LONG, routes));
    let _backend = lab.backend(9001, "old").await;
    let serve = lab.serve().await;
    let agent = lab.agent(&[]).await;
    let _envoys = start_envoys(lab.ip, 2, |_| dialling(agent.xds, "edge", DELTA)).await;
    let _traffic = ["/rare", "/busy"].map(|path| Traffic::to(lab.at(8080), "edge.test", path));
    lab.write(&config(LONG, "{match: {path_prefix: /busy}, to: old}"));
    halts(&serve, &["(100%) with an error", "the removed route route/0", "/rare"]).await;
    all_settle_on(lab.at(8080), "edge.test", "/rare", &["old"]).await;
}

#[tokio::test]
async fn an_envoy_without_ads_is_staged_and_judged_too() {
    let edge = Edge::in_lab(Lab::with(&config(LONG, "{to: old}")), 2, &["--no-ads"]).await;
    let _traffic = edge.traffic("/");
    edge.lab.write(&config(LONG, "{respond: 503}"));
    halts(&edge.serve, &["the 1 Envoy with it answered"]).await;
    edge.settles_on("/", &["old"]).await;
}

#[tokio::test]
async fn a_rejected_change_halts_without_any_traffic() {
    let edge = Edge::start(&config(LONG, "{to: old}"), 2).await;
    let broken = "\n    resources: [{'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster, name: broken, type: STATIC, lb_policy: CLUSTER_PROVIDED}]";
    edge.lab.write(&(config(LONG, "{to: new}") + broken));
    halts(&edge.serve, &["rejects it", "broken", "main.yaml:12"]).await;
    edge.settles_on("/", &["old"]).await;
    let rejected = join_all(edge.envoys.iter().map(|envoy| envoy.stat("cds.update_rejected"))).await;
    assert_eq!(rejected.iter().filter(|count| **count > 0).count(), 1);
}

#[tokio::test]
async fn an_envoy_that_keeps_crashing_halts_the_change() {
    let mut edge = Edge::start(&config(LONG, "{to: old}"), 2).await;
    edge.lab.write(&config(LONG, "{to: new}"));
    let canary: u16 =
        reaches(&edge.serve, "baking").await["nodes"][0].as_str().unwrap()["envoy-".len()..].parse().unwrap();
    for _ in 0..3 {
        assert_eq!(routing_to(&edge.envoys[canary.into()..][..1], "new").await, 1);
        drop(edge.envoys.remove(canary.into()));
        edge.serve.metric_reaches("steerway_xds_streams", 1).await;
        edge.envoys
            .insert(canary.into(), start_envoy(edge.lab.ip, canary, dialling(edge.serve.xds, "edge", DELTA)));
        edge.envoys[usize::from(canary)].ready().await;
    }
    halts(&edge.serve, &["disconnected 3 times, against 0"]).await;
    edge.settles_on("/", &["old"]).await;
}

#[tokio::test]
async fn a_setting_that_breaks_a_service_and_a_tcp_route_to_a_dead_port_halt() {
    let with = |protocol: &str, tcp: &str| {
        let listener = format!("\n      - {{address: 127.0.0.1:8081, protocol: tcp, to: {tcp}}}");
        config(LONG, "{to: old}").replace("old: {", &format!("old: {{{protocol}")) + &listener
    };
    let lab = Lab::with(&with("", "new"));
    lab.write_certificates();
    let edge = Edge::in_lab(lab, 2, DELTA).await;
    let _traffic = [edge.traffic("/"), Traffic::to(edge.lab.at(8081), "edge.test", "/")];
    edge.lab.write(&with("tls: {ca: ca.crt, server_name: shop.test}, ", "new"));
    halts(&edge.serve, &["the settings of the service old", "main.yaml:3"]).await;
    edge.settles_on("/", &["old"]).await;

    edge.lab.write(&with("", "dead"));
    says(&edge.serve, &["status"], &["halted in stage 1", "(100%)", ":8081 in"]).await;
    all_settle_on(edge.lab.at(8081), "edge.test", "/", &["new"]).await;
}

#[tokio::test]
async fn a_listener_that_no_client_finds_any_more_halts_at_the_end_of_the_bake() {
    let rollout = "{stages: [50], bake: 5s}";
    let edge = Edge::start(&config(rollout, "{to: old}"), 2).await;
    let _traffic = edge.traffic("/");
    edge.lab.write(&config(rollout, "{to: old}").replace(":8080", ":8088"));
    halts(&edge.serve, &["requests each, against", ":8080"]).await;
}

#[tokio::test]
async fn an_outage_that_hits_all_envoys_halts_nothing() {
    let rollout = "{stages: [25], bake: 6s}";
    let edge = Edge::start(&config(rollout, "{to: old}"), 4).await;
    let traffic = edge.traffic("/");
    edge.lab.write(&config(rollout, "{to: old, timeout: 9s}"));
    reaches(&edge.serve, "baking").await;
    traffic.next(50).await;
    edge.backends[0].fail_next(usize::MAX);
    crate::status::wait_until_synced(&edge.serve).await;
    assert!(traffic.next(20).await.keys().eq(["503"]));
}

#[tokio::test]
async fn a_change_halts_when_the_envoy_that_replaces_a_lost_one_is_lost_too() {
    let mut edge = Edge::start(&config(LONG, "{to: old}"), 4).await;
    edge.lab.write(&config(LONG, "{to: new}"));
    for _ in 0..2 {
        let canary = testkit::eventually("an Envoy to get the change", async || {
            let each = edge.envoys.chunks(1).map(|envoy| routing_to(envoy, "new"));
            join_all(each).await.iter().position(|count| *count == 1)
        })
        .await;
        drop(edge.envoys.remove(canary));
    }
    halts(&edge.serve, &["disconnected 2 times, against 0"]).await;
    assert_eq!(routing_to(&edge.envoys, "new").await, 0);
}

#[tokio::test]
async fn a_corrected_address_starts_a_halted_change_again_unless_it_was_aborted() {
    let edge = Edge::start(&config(LONG, "{to: old}"), 2).await;
    let _traffic = edge.traffic("/");
    let at_port = |port: u16| config(LONG, "{to: dead}").replace(":9]", &format!(":{port}]"));
    edge.lab.write(&at_port(9));
    halts(&edge.serve, &["(100%)"]).await;
    edge.lab.write(&at_port(9002));
    edge.settles_on("/", &["new", "old"]).await;

    says(&edge.serve, &["rollout", "abort", "edge"], &["has halted"]).await;
    edge.lab.write(&at_port(9001));
    let (code, text) = ask(&edge.serve, &["status", "--wait", "50s"]).await;
    assert!(code == 1 && text.contains("has aborted it"), "{text}");
}
