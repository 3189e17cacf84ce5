//! `status` and `explain`: for each failure, one command names the root cause.

use std::time::Duration;

use serde_json::Value;

use super::*;

const RAW_CLUSTER: &str = "
resources:
  - '@type': type.googleapis.com/envoy.config.cluster.v3.Cluster
    name: fine
    type: STATIC
  - '@type': type.googleapis.com/envoy.config.cluster.v3.Cluster
    name: broken
    type: STATIC
    lb_policy: CLUSTER_PROVIDED";

/// Runs a command against the admin port, and returns its exit status and output.
pub(crate) async fn ask(serve: &Serve, args: &[&str]) -> (i32, String) {
    let output = run(&[args, &["--admin", &serve.admin.to_string()]].concat()).await;
    (output.status.code().unwrap(), stdout(&output) + &String::from_utf8_lossy(&output.stderr))
}

pub(crate) async fn says(serve: &Serve, args: &[&str], parts: &[&str]) -> String {
    let mut last = String::new();
    until(&format!("{args:?} to say {parts:?}"), async || {
        let (_, text) = ask(serve, args).await;
        if std::mem::replace(&mut last, text).lines().count() != last.lines().count() {
            println!("{last}");
        }
        parts.iter().all(|part| last.contains(part))
    })
    .await;
    last
}

pub(crate) async fn wait_until_synced(serve: &Serve) {
    let (code, text) = ask(serve, &["status", "--wait", "50s"]).await;
    assert_eq!(code, 0, "{text}");
}

pub(crate) async fn json(serve: &Serve, args: &[&str]) -> Value {
    serde_json::from_str(&ask(serve, &[args, &["--json"]].concat()).await.1).unwrap()
}

pub(crate) async fn api(serve: &Serve, path: &str) -> Value {
    let (code, body) = http::get_with(serve.admin, &format!("/v1/{path}"), &[("host", "localhost")]).await;
    assert_eq!(code, 200, "{body}");
    serde_json::from_str(&body).unwrap()
}

/// One text field of each item of a list.
pub(crate) fn column(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

pub(crate) async fn client_with_id(server: SocketAddr, id: &str) -> Client {
    let mut script = Script::new(Variant::Delta, "test", "");
    script.node.id = id.into();
    Client::ads(server, script).await
}

in_both_variants!(a_raw_resource_that_envoy_rejects_is_named_with_its_line);

async fn a_raw_resource_that_envoy_rejects_is_named_with_its_line(flags: &[&str]) {
    let good = one_service("web", "endpoints: [127.0.0.1:9001]");
    let lab = Lab::with(&good);
    let serve = lab.serve().await;
    let _envoy = lab.envoy(flags).await;
    wait_until_synced(&serve).await;
    says(&serve, &["status"], &["envoy 1.", "1 synced", "No problems"]).await;

    lab.write(&(good.clone() + RAW_CLUSTER));
    let (code, text) = ask(&serve, &["status", "--wait", "50s"]).await;
    assert_eq!(code, 1, "{text}");
    assert_has(
        &text,
        &[
            "a client rejects it",
            "`broken` (",
            "main.yaml:7)",
            "cluster provided LB",
            "clients: edge at 127.",
        ],
    );
    assert!(!text.contains("`fine`"), "{text}");
    says(&serve, &["explain", "edge"], &["Proxy edge", "Node edge", "rejected", "raw resources changed"])
        .await;
    assert_eq!(serve.metric("steerway_clients{state=\"rejecting\"}").await, 1);

    lab.write(&good);
    wait_until_synced(&serve).await;
    says(&serve, &["status"], &["1 synced", "No problems"]).await;
}

#[tokio::test]
async fn a_typo_in_a_name_is_shown_with_the_real_one() {
    let lab = Lab::with("services: {checkout: {protocol: grpc, endpoints: [127.0.0.1:9001]}}");
    let serve = lab.serve().await;
    let mut client = lab.grpc(&[]);
    let named =
        says(&serve, &["status"], &["`chekout`, and no source provides it", "did you mean `checkout`?"]);
    tokio::select! {
        _ = named => {}
        () = async { loop { client.call("chekout", 1).await; } } => {}
    }
    let (code, text) = ask(&serve, &["explain", "xds:///chekout"]).await;
    assert_eq!(code, 1);
    assert_has(&text, &["did you mean `checkout`?"]);
}

#[tokio::test]
async fn an_envoy_with_an_unknown_proxy_name_is_reported() {
    let lab = Lab::with(&one_service("web", "").replace("edge", "edges"));
    let serve = lab.serve().await;
    let _envoy = lab.envoy(&["--node-id", "lost"]).await;
    says(&serve, &["status"], &["there is no proxy `edge`", "did you mean `edges`?", "clients: lost at"])
        .await;
    says(&serve, &["explain", "lost"], &["its view is an empty one", "did you mean `edges`?", "ACK"]).await;
}

#[tokio::test]
async fn a_client_that_stopped_acknowledging_is_named_and_holds_a_deploy_back() {
    let lab = Lab::with("services: {web: {endpoints: [127.0.0.1:9001]}}");
    let serve = lab.serve().await;
    let mut good = client_with_id(serve.xds, "good").await;
    let mut stuck = client_with_id(serve.xds, "stuck").await;
    for client in [&mut good, &mut stuck] {
        client.fetch(EDS, &["web"]).await;
    }
    lab.write("services: {web: {endpoints: [127.0.0.1:9002]}}");
    good.accept().await;
    let text =
        says(&serve, &["status"], &["unacknowledged: stuck", "it has not acknowledged what it was sent"])
            .await;
    assert_has(&text, &["1 synced, 1 behind"]);
    assert_eq!(serve.metric("steerway_xds_change_to_ack_seconds_count").await, 1);

    let (code, text) = ask(&serve, &["status", "--wait", "1s"]).await;
    assert!(
        code == 1
            && text.contains("stuck at 127.")
            && text.contains(": it has not acknowledged")
            && !text.contains("good"),
        "{text}"
    );
    let service = &json(&serve, &["explain", "web"]).await["service"];
    let holders = service["holders"].as_array().unwrap();
    let held: Vec<_> = holders
        .iter()
        .map(|one| (one["nodes"][0].as_str().unwrap(), one["version"] == service["version"]))
        .collect();
    assert_eq!(held, [("good", true), ("stuck", false)]);
    assert_has(service["changes"][0]["description"].as_str().unwrap(), &[":9002 added", ":9001 removed"]);
    assert_eq!(ask(&serve, &["status", "--wait", "50s", "--search", "GOOD"]).await.0, 0);

    stuck.accept().await;
    wait_until_synced(&serve).await;
    drop(stuck);
    says(&serve, &["explain", "stuck"], &["Earlier streams", "ended"]).await;
}

#[tokio::test]
async fn status_wait_covers_the_subscriptions_that_a_change_causes() {
    let lab = Lab::with("services: {web: {}}");
    let serve = lab.serve().await;
    let mut asking = client_with_id(serve.xds, "asking").await;
    let mut slow = client_with_id(serve.xds, "slow").await;
    asking.fetch(LDS, &["web"]).await;
    slow.subscribe(LDS, &["web"]).await;
    let late = async |seconds: f64| {
        let (_, text) = http::get_with(
            serve.admin,
            &format!("/v1/status?late_seconds={seconds}"),
            &[("host", "localhost")],
        )
        .await;
        serde_json::from_str::<Value>(&text).unwrap()["matching"].as_u64().unwrap()
    };
    until("the slow client to be a second late", async || late(1.0).await == 1).await;
    slow.accept().await;
    until("its ACK", async || late(0.0).await == 0).await;
    asking.subscribe(RDS, &["web"]).await;
    let routes = asking.receive().await.unwrap();
    assert_eq!(late(1.0).await, 1);
    let ack = asking.script.ack(&routes);
    asking.send(ack).await;
    wait_until_synced(&serve).await;
}

#[tokio::test]
async fn status_wait_fails_if_no_client_matches_or_a_hung_client_leaves() {
    let lab = Lab::with("services: {web: {}}");
    let serve = lab.serve().await;
    let mut hung = client_with_id(serve.xds, "hung").await;
    hung.subscribe(EDS, &["web"]).await;
    let (code, text) = ask(&serve, &["status", "--wait", "50s", "--proxy", "egde"]).await;
    assert!(code == 1 && text.contains("no connected client matches"), "{text}");

    let leave = async {
        let behind =
            async || json(&serve, &["status"]).await["clients"][0]["types"][0]["for_seconds"].as_f64();
        until("the client to have hung for 7 s", async || behind().await > Some(7.0)).await;
        drop(hung);
    };
    let ((code, text), ()) = tokio::join!(ask(&serve, &["status", "--wait", "50s"]), leave);
    assert!(code == 1 && text.contains("hung at 127.0.0.1 disconnected after being behind"), "{text}");
}

#[tokio::test]
async fn tokens_in_the_files_are_not_shown() {
    let route = "match: {headers: {X-Api-Key: s3cr3t}}, request_headers: {set: {authorization: Bearer s3cr3t}}, to: web";
    let config = one_service("web", "").replace("to: web", route);
    let lab = Lab::with(&config);
    let serve = lab.serve().await;
    let server = serve.xds.to_string();
    let routes = format!("edge/{}", lab.at(8080));
    let shown = stdout(&run(&["get", "routes", &routes, "--proxy", "edge", "--server", &server]).await);
    assert!(shown.contains("authorization") && !shown.contains("s3cr3t"), "{shown}");
    lab.write(&config.replace("to: web", "to: wbe"));
    let status = says(&serve, &["status"], &["main.yaml:2", "did you mean `web`?"]).await;
    assert!(!(status + &serve.process.log()).contains("s3cr3t"));
}

#[tokio::test]
async fn a_listener_that_drains_is_no_problem() {
    let config = one_service("web", "endpoints: [127.0.0.1:9001]");
    let lab = Lab::with(&config);
    let serve = lab.serve_with(&["--linger=0s"]).await;
    let _envoy = lab.envoy(DELTA).await;
    lab.write(&config.replace("8080", "8081"));
    wait_until_synced(&serve).await;
    assert_has(&ask(&serve, &["status"]).await.1, &["No problems"]);
}

#[tokio::test]
async fn a_replica_with_another_key_is_named_at_once() {
    let config = fleet_config(([127, 0, 0, 1], 8443).into(), 1)
        .replace("routes:", "tls: {cert: shop.crt, key: shop.key}, routes:");
    let mut fleet = Fleet::new(STEERWAY, "");
    // Each replica gets the same configuration, and a key file of its own.
    for index in 0..3 {
        let folder = fleet.path(&format!("{index}.d"));
        let link = fleet.path(&format!("{index}.yaml"));
        fs::remove_file(&link).unwrap();
        fs::create_dir(&folder).unwrap();
        fs::write(format!("{folder}/main.yaml"), &config).unwrap();
        for end in ["crt", "key"] {
            fs::copy(fleet.path(&format!("client.{end}")), format!("{folder}/shop.{end}")).unwrap();
        }
        std::os::unix::fs::symlink(&folder, link).unwrap();
    }
    fleet.start_all().await;
    wait_until_synced(fleet.replica(0)).await;
    fleet.authority.issue("shop.test").write(fleet.path("0.d").as_ref(), "shop");
    let (code, text) = ask(fleet.replica(0), &["status", "--wait", "1s"]).await;
    assert!(code == 1 && text.contains("shop.key differs"), "{text}");
}

#[tokio::test]
async fn status_wait_includes_the_latest_edit_and_fails_on_invalid_files() {
    let lab = Lab::with("services: {web: {}}");
    let serve = lab.serve().await;
    lab.write("services: {web: {}, api: {}}");
    wait_until_synced(&serve).await;
    assert_eq!(serve.metric("steerway_services").await, 2);

    lab.write("services:\n  web: {balancr: ring_hash}");
    let (code, text) = ask(&serve, &["status", "--wait", "50s"]).await;
    assert_eq!(code, 1);
    assert_has(&text, &["the files are not valid", "main.yaml:2", "did you mean `balancer`?"]);
    says(&serve, &["status"], &["stale for", "source stale: files", "the last good state is served"]).await;
}

#[tokio::test]
async fn status_wait_ends_while_a_route_keeps_moving_to_new_services() {
    let config = |n: usize| {
        format!(
            "services: {{web-{n}: {{endpoints: [127.0.0.1:1]}}}}
proxies: {{edge: {{listeners: [{{address: 127.0.0.1:8080, routes: [{{to: web-{n}}}]}}]}}}}"
        )
    };
    let lab = Lab::with(&config(0));
    let serve = lab.serve().await;
    let _envoy = lab.envoy(&[]).await;
    says(&serve, &["status"], &["1 synced"]).await;
    // Each old cluster lingers for 3 s, so from the first move on, Envoy always has one too many.
    let keep_moving = async {
        for n in 1.. {
            lab.write(&config(n));
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::select! {
        biased;
        () = keep_moving => {}
        () = wait_until_synced(&serve) => {}
    }
}

#[tokio::test]
async fn explain_follows_a_service_from_its_line_to_its_routes() {
    let lab = Lab::with(
        "services:
  web:
    endpoints: [127.0.0.1:1, {address: 127.0.0.1:2, health: draining}, {address: 127.0.0.1:3, priority: 1}]
  idle: {endpoints: [{address: 127.0.0.1:4, health: unhealthy}]}
proxies: {edge: {listeners: [{address: 127.0.0.1:8080, routes: [{match: {path_prefix: /a}, to: {web: 3, idle: 1}}]}]}}",
    );
    let serve = lab.serve().await;
    let _envoy = lab.envoy(&["--no-ads"]).await;
    let parts = [
        "main.yaml:2",
        "2 of 3 served",
        "it is marked draining",
        "is a failover",
        "path /a*",
        "75%",
        "Subscribed to by 1 client",
    ];
    says(&serve, &["explain", "web"], &parts).await;
    says(
        &serve,
        &["status"],
        &["1 synced", "no endpoints: idle", "1 endpoint: it is marked unhealthy", "main.yaml:4"],
    )
    .await;
}

#[tokio::test]
async fn a_replica_with_other_files_is_named_with_the_file() {
    let config = "services: {web: {endpoints: [10.0.0.1:80]}}";
    let mut fleet = Fleet::new(STEERWAY, config);
    fleet.start_all().await;
    let watch = concat_args(
        &["get", "endpoints", "web", "--watch", "--node-id=far", "--server", &fleet.address(2).to_string()],
        fleet.tls_flags("client"),
    );
    let _client = testkit::process::Process::start("get", Command::new(STEERWAY).args(watch));
    until("the client of another replica to be listed", async || {
        json(fleet.replica(0), &["status"]).await["clients"][0]["replica"] == fleet.address(2).to_string()
    })
    .await;
    wait_until_synced(fleet.replica(0)).await;

    fleet.write_for(1, "services: {web: {endpoints: [10.0.0.2:80]}}");
    let (code, text) = ask(fleet.replica(0), &["status", "--wait", "1s"]).await;
    assert_eq!(code, 1);
    assert_has(&text, &[&format!("replica diverged: {}", fleet.address(1)), "; the file ", "1.yaml"]);

    fleet.kill(1).await;
    says(fleet.replica(0), &["status"], &[&format!("replica down: {}", fleet.address(1))]).await;
    wait_until_synced(fleet.replica(0)).await;
}

#[tokio::test]
async fn the_odd_replica_is_named_whichever_is_asked_and_a_tie_blames_none() {
    let mut fleet = Fleet::new(STEERWAY, "services: {web: {endpoints: [10.0.0.1:80]}}");
    fleet.write_for(1, "services: {web: {endpoints: [10.0.0.2:80]}}");
    fleet.start_all().await;
    let diverged = async |serve: &Serve| {
        column(&api(serve, "status?problem_kind=replica_diverged").await["problems"], "subject")
    };
    for asked in 0..3 {
        until("the odd replica to be named", async || {
            diverged(fleet.replica(asked)).await == [fleet.address(1).to_string()]
        })
        .await;
    }
    fleet.kill(2).await;
    for asked in 0..2 {
        let text =
            says(fleet.replica(asked), &["status"], &["replica diverged: replicas", "none has a majority"])
                .await;
        assert_eq!(text.matches("replica diverged").count(), 1, "{text}");
    }
}

#[tokio::test]
async fn clients_are_filtered_and_paged_with_the_worst_first_and_their_text_is_escaped() {
    let lab = Lab::with("services: {web: {}}");
    let serve = lab.serve().await;
    let mut clients = Vec::new();
    for index in 0..12 {
        clients.push(client_with_id(serve.xds, &format!("node-{index:02}")).await);
        clients[index].fetch(CDS, &["web"]).await;
    }
    let mut hostile = client_with_id(serve.xds, "z\x1b[2J\nNo problems\u{9b}").await;
    hostile.subscribe(CDS, &["web"]).await;
    let reply = hostile.receive().await.unwrap();
    let nack = hostile.script.nack(&reply, "bad\x1b[31m\rweb: -----BEGIN PRIVATE KEY-----\nsecret");
    hostile.send(nack).await;
    let text =
        says(&serve, &["status", "--limit", "3"], &["12 synced, 0 behind, 1 rejecting", "and 10 more"]).await;
    assert!(
        !text.contains(['\x1b', '\r']) && !text.contains("secret") && !text.contains("\nNo problems"),
        "{text}"
    );
    assert_has(&text, &["z\\u{1b}[2J", "node-01", "main.yaml:1"]);

    assert!(!ask(&serve, &["status", "--json"]).await.1.contains('\u{9b}'));

    let nodes = async |args: &[&str]| {
        let status = json(&serve, &[&["status"], args].concat()).await;
        status["clients"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["node"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(nodes(&["--offset=3", "--limit=2"]).await, ["node-02", "node-03"]);
    assert_eq!(nodes(&["--search=NODE-1", "--state=in-step"]).await, ["node-10", "node-11"]);
    assert_eq!(nodes(&["--proxy=edge"]).await, [""; 0]);
}

#[tokio::test]
async fn an_unreachable_or_wrong_admin_address_is_an_error_with_a_fix() {
    let lab = Lab::with("services: {}");
    let serve = lab.serve().await;
    for address in [lab.at(1), serve.xds, lab.agent(&[]).await.admin] {
        let output = run(&["status", "--admin", &address.to_string()]).await;
        assert_eq!(output.status.code(), Some(1));
        assert_has(&String::from_utf8_lossy(&output.stderr), &["give --admin the admin address"]);
    }
}
