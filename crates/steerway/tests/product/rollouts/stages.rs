//! How a good change moves on.

use super::*;

in_both_variants!(a_change_goes_through_each_stage_and_loses_no_request_in_either_direction);

async fn a_change_goes_through_each_stage_and_loses_no_request_in_either_direction(flags: &[&str]) {
    // Each side has only the service that it uses, so clusters come and go with the routes.
    let with = |bake: &str, to: &str, other: &str| {
        config(&format!("{{stages: [25, 50, 100], bake: {bake}}}"), &format!("{{to: {to}}}"))
            .replace(&format!("  {other}: "), "  unused: ")
    };
    let edge = Edge::in_lab(Lab::with(&with("10m", "old", "new")), 4, flags).await;
    let traffic = edge.traffic("/");
    edge.lab.write(&with("10m", "new", "old"));
    edge.settles_on("/", &["new", "old"]).await;
    assert_eq!(routing_to(&edge.envoys, "new").await, 1);
    says(&edge.serve, &["status"], &["stage 1 of 2 (25%), on 1 of 4 Envoys", "left", "main.yaml:11"]).await;
    assert_eq!(ask(&edge.serve, &["rollout", "abort", "edge"]).await.0, 0);
    edge.settles_on("/", &["old"]).await;

    edge.lab.write(&with("4s", "new", "old"));
    crate::status::says(&edge.serve, &["rollout", "retry", "edge"], &["starts again"]).await;
    let mut seen = Vec::new();
    until("all Envoys to have the change", async || {
        seen.push(routing_to(&edge.envoys, "new").await);
        seen.last() == Some(&4)
    })
    .await;
    assert!(seen.is_sorted() && seen.contains(&1) && seen.contains(&2), "{seen:?}");
    join_all(edge.envoys.iter().map(|envoy| envoy.stat_reaches("cluster_manager.active_clusters", 2))).await;
    assert!(traffic.all_outcomes().iter().eq(["new", "old"]), "{:?}", traffic.all_outcomes());
}

#[tokio::test]
async fn a_newer_change_replaces_one_in_progress_and_a_steady_flow_still_gets_through() {
    let answering = |number: u32| format!("{{respond: {{status: 200, body: v{number}}}}}");
    let edge = Edge::start(&config(LONG, &answering(0)), 2).await;
    for number in 1..=2 {
        edge.lab.write(&config(LONG, &answering(number)));
        edge.settles_on("/", &["v0", &format!("v{number}")]).await;
    }
    edge.lab.write(&config(LONG, &answering(0)));
    edge.settles_on("/", &["v0"]).await;
    until("the rollout to end", async || rollouts(&edge.serve).await.is_empty()).await;

    let mut number = 2;
    until("every Envoy to have left the first version", async || {
        number += 1;
        edge.lab.write(&config(SHORT, &answering(number)));
        !outcomes(edge.lab.at(8080), "edge.test", "/").await.contains("v0")
    })
    .await;
    edge.settles_on("/", &[&format!("v{number}")]).await;
}

#[tokio::test]
async fn rollouts_are_turned_on_and_off_in_a_running_server() {
    let without = |routes| config(LONG, routes).replace(&format!("    rollout: {LONG}\n"), "");
    let edge = Edge::start(&without("{to: old}"), 2).await;
    edge.lab.write(&config(LONG, "{to: new}"));
    edge.settles_on("/", &["new", "old"]).await;
    edge.lab.write(&without("{respond: 404}"));
    edge.settles_on("/", &["404"]).await;
    until("the rollout to end", async || rollouts(&edge.serve).await.is_empty()).await;

    // What was stored before must not come back as the last good configuration.
    let Edge { lab, mut serve, .. } = edge;
    serve.process.terminate().await;
    lab.write(&config(LONG, "{to: new}"));
    let serve = lab.serve().await;
    assert_eq!(rollouts(&serve).await, [Value::Null; 0]);
}

#[tokio::test]
async fn envoys_with_one_node_id_are_told_apart() {
    let lab = Lab::with(&config(LONG, "{to: old}"));
    let _backends = [lab.backend(9001, "old").await, lab.backend(9002, "new").await];
    let serve = lab.serve().await;
    let bootstrap = |index: u16| {
        let admin = lab.at(9901 + index);
        let args = concat_args(
            &["bootstrap", "envoy", &format!("--admin={admin}")],
            dialling(serve.xds, "edge", DELTA),
        );
        Envoy::start(&stdout(&Command::new(STEERWAY).args(args).output().unwrap()), admin)
    };
    let envoys = [0, 1, 2].map(bootstrap);
    join_all(envoys.iter().map(Envoy::ready)).await;
    lab.write(&config(LONG, "{to: new}"));
    assert_eq!(reaches(&serve, "baking").await["total_envoys"], 3);
    assert_eq!(routing_to(&envoys, "new").await, 1);
}
