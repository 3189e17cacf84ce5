//! What `status`, `explain` and `/v1/services` say about services and proxies: with routes, among many, and removed.

use serde_json::json;

use super::status::{api, ask, column, json, says, wait_until_synced};
use super::*;

#[tokio::test]
async fn a_service_with_routes_is_as_healthy_as_where_they_lead() {
    let config = |routes: &str| {
        format!(
            "services: {{front: {{protocol: grpc, routes: [{routes}]}}, idle: {{protocol: grpc}}, v1: {{protocol: grpc, endpoints: [127.0.0.1:9001]}}}}"
        )
    };
    let lab = Lab::with(&config("{to: v1}"));
    let _backend = lab.backend(9001, "v1").await;
    let serve = lab.serve().await;
    let mut client = lab.grpc(&[]);
    let health = async || column(&api(&serve, "services?search=front").await["services"], "health");
    client.settles_on("front", &["v1"]).await;
    says(&serve, &["status"], &["1 synced", "No problems"]).await;
    assert_eq!(health().await, ["served"]);
    let text = says(&serve, &["explain", "front"], &["served: its routes lead to `v1`"]).await;
    assert!(!text.contains("Problems") && text.contains("No endpoints of its own"), "{text}");

    lab.write(&config("{to: {v1: 1, idle: 1}}"));
    client.settles_on("front", &["UNAVAILABLE", "v1"]).await;
    says(&serve, &["status"], &["Problems: 1", "no endpoints: idle", "the routes of `front` lead to it"])
        .await;
    says(
        &serve,
        &["explain", "front"],
        &["partly served: its routes lead to `idle`, which has no endpoints", "no endpoints: idle"],
    )
    .await;

    lab.write(&config("{match: {path_prefix: /other}, to: v1}"));
    client.settles_on("front", &["UNAVAILABLE"]).await;
    says(
        &serve,
        &["status"],
        &[
            "Problems: 1",
            "no endpoints: front",
            "calls that match none of its routes go to its own endpoints, and it has none",
        ],
    )
    .await;
    assert_eq!(health().await, ["partly_served"]);

    lab.write(&format!(
        "{}\nproxies: {{edge: {{listeners: [{{address: 127.0.0.1:8080, routes: [{{to: front}}]}}]}}}}",
        config("{to: v1}")
    ));
    let _envoy = lab.envoy(DELTA).await;
    lab.settles_on("/", &["503"]).await;
    says(
        &serve,
        &["status"],
        &["no endpoints: front", "requests from proxies, which do not follow its routes"],
    )
    .await;
}

#[tokio::test]
async fn a_search_lists_exact_matches_first_and_every_proxy_can_be_reached() {
    let services: String = (0..2000).map(|number| format!("  a{number}-web: {{}}\n")).collect();
    let proxies: String = (0..120).map(|number| format!("  p{number:03}: {{listeners: []}}\n")).collect();
    let lab = Lab::with(&format!(
        "services:\n{services}  web: {{}}\n  web-2: {{}}\nproxies:\n{proxies}  '11': {{listeners: []}}\n"
    ));
    let serve = lab.serve().await;
    let found = api(&serve, "services?search=WEB&limit=3").await;
    assert_eq!(column(&found["services"], "name"), ["web", "web-2", "a0-web"]);
    assert_eq!([&found["matching"], &found["matching_proxies"]], [2002, 121]);
    assert_eq!(column(&found["proxies"], "name").len(), 100);
    let page = api(&serve, "services?proxy_offset=100&proxy_limit=2").await;
    assert_eq!(column(&page["proxies"], "name"), ["p099", "p100"]);
    assert_eq!(column(&api(&serve, "services?proxy_search=P119").await["proxies"], "name"), ["p119"]);
}

#[tokio::test]
async fn a_removed_service_is_not_taken_for_a_typo() {
    let kept = "services:\n  web1: {protocol: grpc, endpoints: [127.0.0.1:9001]}\n";
    let both = format!("{kept}  web2: {{protocol: grpc, endpoints: [127.0.0.1:9001]}}\n");
    let lab = Lab::with(&both);
    let _backend = lab.backend(9001, "one").await;
    let serve = lab.serve().await;
    let mut client = lab.grpc(&[]);
    client.settles_on("web2", &["one"]).await;

    lab.write(kept);
    let parts = [
        "the service `web2` was removed from the files",
        " ago",
        "main.yaml:3",
        "Problems: 1",
        "clients still ask for it",
    ];
    for args in [&["status"][..], &["explain", "web2"]] {
        let text = says(&serve, args, &parts).await;
        assert!(!text.contains("did you mean"), "{text}");
    }
    assert_eq!(json(&serve, &["explain", "web2"]).await["removed"]["sources"], json!(["files"]));

    lab.write(&both);
    says(&serve, &["status"], &["No problems"]).await;
    assert_eq!(json(&serve, &["explain", "web2"]).await["removed"], json!(null));
}

#[tokio::test]
async fn a_removed_proxy_is_its_envoys_only_problem() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve_with(&["--linger=0s"]).await;
    let _envoy = lab.envoy(DELTA).await;
    lab.write(&one_service("web", "endpoints: [127.0.0.1:9001]").replace("edge", "edges"));
    wait_until_synced(&serve).await;
    let (_, text) = ask(&serve, &["status"]).await;
    assert_has(&text, &["Problems: 1", "the proxy `edge` was removed from the files", "main.yaml:2"]);
    assert!(!text.contains("did you mean"), "{text}");
}

in_both_variants!(what_a_draining_listener_still_subscribes_to_is_no_problem);

async fn what_a_draining_listener_still_subscribes_to_is_no_problem(flags: &[&str]) {
    let lab = Lab::with("services: {}");
    lab.write_certificates();
    lab.write(
        "services:
  old: {endpoints: [127.0.0.1:9001], tls: {ca: ca.crt, server_name: shop.test}}
  db: {protocol: tcp, endpoints: [127.0.0.1:9002], tls: {ca: ca.crt, server_name: shop.test}}
proxies:
  edge:
    listeners:
      - {address: 127.0.0.1:8080, routes: [{to: old}]}
      - {address: 127.0.0.1:8081, protocol: tcp, to: db}",
    );
    let serve = lab.serve().await;
    let envoy = lab.envoy(flags).await;
    wait_until_synced(&serve).await;
    lab.write("services: {}\nproxies: {edge: {listeners: []}}");
    envoy.stat_reaches("listener_manager.total_listeners_draining", 2).await;
    wait_until_synced(&serve).await;
    assert_has(&ask(&serve, &["status"]).await.1, &["1 synced", "No problems"]);
    assert_eq!(envoy.stat("listener_manager.total_listeners_draining").await, 2);
}

in_both_variants!(a_service_that_an_envoy_no_longer_needs_is_no_problem);

async fn a_service_that_an_envoy_no_longer_needs_is_no_problem(flags: &[&str]) {
    let lab = Lab::with(&one_service("old", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve().await;
    let agent = lab.agent(&[]).await;
    let envoy = lab.start_envoy(agent.xds, flags);
    envoy.ready().await;
    wait_until_synced(&serve).await;
    lab.write(&one_service("new", "endpoints: [127.0.0.1:9002]"));
    until("Envoy to drop the cluster, with no problem at any time", async || {
        assert_eq!(api(&serve, "status?problem_kind=unknown_name").await["problems"], json!([]));
        envoy.stat("cluster_manager.cluster_removed").await == 1
    })
    .await;
    wait_until_synced(&serve).await;
    assert_has(&ask(&serve, &["status"]).await.1, &["1 synced", "No problems"]);
}

#[tokio::test]
async fn a_name_that_a_served_resource_refers_to_stays_a_problem_after_a_change() {
    let config = one_service("web", "endpoints: [127.0.0.1:9001]");
    let lab = Lab::with(&config);
    let serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    let cluster = "{'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster, name: raw, type: EDS, eds_cluster_config: {service_name: wbe, eds_config: {ads: {}}}}";
    lab.write(&format!("{config}\nresources: [{cluster}]"));
    says(&serve, &["status"], &["unknown name: wbe", "did you mean `web`?"]).await;
}

in_both_variants!(a_name_that_only_the_bootstrap_uses_is_a_problem_and_stays_one_after_an_edit);

async fn a_name_that_only_the_bootstrap_uses_is_a_problem_and_stays_one_after_an_edit(flags: &[&str]) {
    let config = one_service("web", "endpoints: [127.0.0.1:9001]");
    let lab = Lab::with(&config.replace("services: {", "services: {boot: {endpoints: [127.0.0.1:9002]}, "));
    let serve = lab.serve().await;
    let addresses = [format!("--server={}", serve.xds), format!("--admin={}", lab.at(9901))];
    let args = [&["bootstrap", "envoy", "--proxy=edge", &addresses[0], &addresses[1]], flags].concat();
    let mut bootstrap: serde_json::Value = serde_json::from_str(&stdout(&run(&args).await)).unwrap();
    for name in ["boot", "tpyo"] {
        let eds = json!({"service_name": name, "eds_config": {"ads": {}}});
        let cluster = json!({"name": format!("static {name}"), "type": "EDS", "eds_cluster_config": eds});
        bootstrap["static_resources"]["clusters"].as_array_mut().unwrap().push(cluster);
    }
    let envoy = Envoy::start(&bootstrap.to_string(), lab.at(9901));
    envoy.ready().await;
    says(&serve, &["status"], &["Problems: 1", "unknown name: tpyo"]).await;
    lab.write(&config);
    says(&serve, &["status"], &["Problems: 2", "the service `boot` was removed"]).await;

    lab.write(
        &config.replace("listeners: [", "listeners: [{address: 127.0.0.1:8081, routes: [{to: web}]}, "),
    );
    envoy.stat_reaches("listener_manager.total_listeners_active", 2).await;
    wait_until_synced(&serve).await;
    assert_has(&ask(&serve, &["status"]).await.1, &["unknown name: tpyo", "unknown name: boot"]);
}

in_both_variants!(a_service_that_is_emptied_as_its_route_goes_is_no_problem);

async fn a_service_that_is_emptied_as_its_route_goes_is_no_problem(flags: &[&str]) {
    let lab = Lab::with(&one_service("old", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve_with(&["--linger=10m"]).await;
    let _envoy = lab.envoy(flags).await;
    wait_until_synced(&serve).await;
    lab.write(
        &one_service("new", "endpoints: [127.0.0.1:9002]").replace("services: {", "services: {old: {}, "),
    );
    says(&serve, &["explain", "old"], &["No endpoints\n", "Subscribed to by 1 client"]).await;
    assert_eq!(api(&serve, "status?problem_kind=no_endpoints").await["problems"], json!([]));
}

#[tokio::test]
async fn a_search_prefers_the_letter_case_that_was_typed() {
    let lab = Lab::with("services: {Web: {}, web: {}, WEB-2: {}}");
    let serve = lab.serve().await;
    for (text, names) in [("web", ["web", "Web", "WEB-2"]), ("Web", ["Web", "web", "WEB-2"])] {
        assert_eq!(column(&api(&serve, &format!("services?search={text}")).await["services"], "name"), names);
    }
}

#[tokio::test]
async fn grpc_is_not_mentioned_for_a_service_that_it_cannot_call() {
    let lab = Lab::with("services: {db: {protocol: tcp}, dns: {protocol: udp}, web: {}}");
    let serve = lab.serve().await;
    for (name, is_for_grpc) in [("db", false), ("dns", false), ("web", true)] {
        let (code, text) = ask(&serve, &["explain", name]).await;
        assert_eq!((code, text.contains("gRPC")), (0, is_for_grpc), "{text}");
    }
}

#[tokio::test]
async fn a_warning_of_the_files_is_not_called_an_error() {
    let lab = Lab::with(
        &one_service("web", "endpoints: [127.0.0.1:9001]").replace("{to: web}", "{to: web}, {to: web}"),
    );
    let serve = lab.serve().await;
    says(&serve, &["status"], &["PROBLEMS", "1 problem", "error or warning in a source"]).await;
}
