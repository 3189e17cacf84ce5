//! What `status` says about NACKs: each cause, and what the clients run in its place.

use serde_json::{Value, json};

use super::status::{api, client_with_id, column, says, wait_until_synced};
use super::*;

/// A raw cluster. Envoy rejects the policy `CLUSTER_PROVIDED`.
fn raw_cluster(name: &str, policy: &str) -> String {
    format!(
        "\n  - {{'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster, name: {name}, type: STATIC, lb_policy: {policy}}}"
    )
}

fn with_raw(clusters: &str) -> String {
    format!("{}\nresources:{clusters}", one_service("web", "endpoints: [127.0.0.1:9001]"))
}

async fn rejections(serve: &Serve) -> Value {
    api(serve, "status?problem_kind=rejected&problem_limit=100").await["problems"].take()
}

in_both_variants!(
    an_envoy_that_rejects_its_only_listener_has_none,
    envoys_that_differ_in_what_they_run_are_counted_apart,
    each_cluster_of_one_nack_is_a_problem
);

async fn an_envoy_that_rejects_its_only_listener_has_none(flags: &[&str]) {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let _taken = std::net::TcpListener::bind(lab.at(8080)).unwrap();
    let serve = lab.serve().await;
    let envoy = lab.start_envoy(serve.xds, flags);
    let text = says(&serve, &["status"], &["rejected: edge/", "now 1 client has no listener at all"]).await;
    assert!(!text.contains("earlier"), "{text}");
    assert_eq!(envoy.stat("listener_manager.total_listeners_active").await, 0);

    // Envoy applies the valid listener of a response that it NACKs.
    lab.write(
        &one_service("web", "endpoints: [127.0.0.1:9001]")
            .replace("listeners: [", "listeners: [{address: 127.0.0.1:8081, routes: [{to: web}]}, "),
    );
    envoy.stat_reaches("listener_manager.total_listeners_active", 1).await;
    says(&serve, &["status"], &["Problems: 1", ":8080", "now 1 client has nothing of that name"]).await;
}

async fn envoys_that_differ_in_what_they_run_are_counted_apart(flags: &[&str]) {
    let lab = Lab::with(&with_raw(&raw_cluster("raw", "RANDOM")));
    let serve = lab.serve().await;
    let old = lab.envoy(flags).await;
    wait_until_synced(&serve).await;
    lab.write(&with_raw(&raw_cluster("raw", "CLUSTER_PROVIDED")));
    says(&serve, &["status"], &["now 1 client has the version that was accepted earlier"]).await;

    let second = Lab::with("");
    let new = second.start_envoy(serve.xds, flags);
    says(&serve, &["status"], &["now 1 client has nothing of that name; 1 client has the version"]).await;
    assert_eq!(column(&rejections(&serve).await, "subject"), ["raw"]);
    for (envoy, has_it) in [(&old, true), (&new, false)] {
        assert_eq!(http::get(envoy.admin, "/clusters").await.1.contains("raw::"), has_it);
    }

    // Only a delta client tells the next server what it has.
    drop((new, serve));
    let serve = lab.serve().await;
    let (earlier, unknown) = if flags == DELTA { (1, 0) } else { (0, 1) };
    let expected = json!({"nothing": 0, "no_listeners": 0, "earlier": earlier, "unknown": unknown});
    until("the rejection to be known again", async || rejections(&serve).await[0]["running"] == expected)
        .await;
}

async fn each_cluster_of_one_nack_is_a_problem(flags: &[&str]) {
    let names: Vec<_> = (0..25).map(|number| format!("c{number:02}")).collect();
    let lab = Lab::with(&with_raw(
        &names.iter().map(|name| raw_cluster(name, "CLUSTER_PROVIDED")).collect::<String>(),
    ));
    let serve = lab.serve().await;
    let _envoy = lab.envoy(flags).await;
    until("every cluster to be named", async || column(&rejections(&serve).await, "subject") == names).await;
    for cause in column(&rejections(&serve).await, "cause") {
        assert_eq!(cause.matches("cluster provided LB").count(), 1, "{cause}");
    }
    says(&serve, &["status"], &["rejected: 20 of 25 listed"]).await;
}

#[tokio::test]
async fn an_envoy_that_started_from_the_agents_cache_is_not_said_to_have_nothing() {
    let lab = Lab::with(&with_raw(&raw_cluster("raw", "RANDOM")));
    let cache = TempDir::new().unwrap();
    let flags = ["--cache-dir", cache.path().to_str().unwrap()];
    let serve = lab.serve().await;
    let mut agent = lab.agent(&flags).await;
    let envoy = lab.start_envoy(agent.xds, DELTA);
    envoy.ready().await;
    wait_until_synced(&serve).await;
    assert!(agent.process.terminate().await.success());
    drop((envoy, serve));

    lab.write(&with_raw(&raw_cluster("raw", "CLUSTER_PROVIDED")));
    let agent = lab.agent(&flags).await;
    let envoy = lab.start_envoy(agent.xds, DELTA);
    envoy.ready().await;
    let serve = lab.serve().await;
    says(&serve, &["status"], &["rejected: raw", "now 1 client has the version that was accepted earlier"])
        .await;
    assert_has(&http::get(envoy.admin, "/clusters").await.1, &["raw::"]);
}

#[tokio::test]
async fn one_name_has_a_problem_for_each_reason_and_type() {
    let lab = Lab::with("services: {web: {endpoints: [127.0.0.1:9001]}}");
    let serve = lab.serve().await;
    let mut clients = Vec::new();
    for (resource_type, reason) in [(CDS, "too old"), (CDS, "too old"), (CDS, "too new"), (EDS, "too old")] {
        let mut client = client_with_id(serve.xds, "same").await;
        client.subscribe(resource_type, &["web"]).await;
        let reply = client.receive().await.unwrap();
        let nack = client.script.nack(&reply, reason);
        client.send(nack).await;
        clients.push(client);
    }
    says(&serve, &["status"], &["4 rejecting", "Problems: 3"]).await;
    let problems = rejections(&serve).await;
    let summary = |problem: &Value| {
        let is_old = problem["cause"].as_str().unwrap().contains("too old");
        (problem["type"].as_str().unwrap().to_owned(), is_old, problem["clients"].as_u64().unwrap())
    };
    let found: BTreeSet<_> = problems.as_array().unwrap().iter().map(summary).collect();
    assert_eq!(
        found,
        [("clusters".into(), true, 2), ("clusters".into(), false, 1), ("endpoints".into(), true, 1)].into()
    );
}

#[tokio::test]
async fn a_grpc_client_may_have_applied_the_rest_of_a_response_that_it_rejected() {
    let lab = Lab::with("services: {a: {}, b: {}}");
    let serve = lab.serve().await;
    let mut client = Client::ads(serve.xds, Script::new(Variant::Sotw, "test", "")).await;
    client.subscribe(CDS, &["a", "b"]).await;
    let reply = client.receive().await.unwrap();
    let nack = client.script.nack(&reply, "a: invalid");
    client.send(nack).await;
    says(&serve, &["status"], &["rejected: a", "now 1 client has nothing of that name"]).await;

    lab.write("services: {a: {}, b: {balancer: least_request}}");
    let reply = client.receive().await.unwrap();
    let nack = client.script.nack(&reply, "b: invalid");
    client.send(nack).await;
    says(&serve, &["explain", "b"], &["rejected: b", "the server cannot tell which"]).await;
}

#[tokio::test]
async fn what_a_truncated_nack_does_not_list_is_not_taken_for_accepted() {
    let clusters = (0..80).map(|number| raw_cluster(&format!("c{number:02}"), "CLUSTER_PROVIDED"));
    let config = with_raw(&clusters.collect::<String>());
    let lab = Lab::with(&config);
    let serve = lab.serve().await;
    let _backend = lab.backend(9001, "web").await;
    let _envoy = lab.envoy(SOTW).await;
    says(&serve, &["status", "--problem-limit=1"], &["rejected: c00", "the client's message is cut off"])
        .await;
    let causes = column(&rejections(&serve).await, "cause");
    // The cluster `web` is not listed either.
    let note = format!("may also reject {} other changed resources", 81 - causes.len());
    assert!(causes.iter().all(|cause| cause.contains(&note)), "{causes:?}");
    lab.settles_on("/", &["web"]).await;

    let _next = lab.backend(9002, "next").await;
    let service = "services: {next: {endpoints: [127.0.0.1:9002]}, ";
    lab.write(&config.replace("services: {", service).replace("to: web", "to: next"));
    lab.settles_on("/", &["next"]).await;
}
