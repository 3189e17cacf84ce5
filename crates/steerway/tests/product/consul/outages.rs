//! A Consul that is unreachable, silent, leaderless or restored.

use testkit::net::{TcpRelay, private_ip};

use super::*;

#[tokio::test]
async fn a_lost_leader_and_a_restart_from_older_state_withdraw_nothing() {
    let lab = Lab::with(ROUTED);
    let ips = [(); 3].map(|()| private_ip());
    let backends = [lab.backend(9001, "old").await, lab.backend(9002, "new").await];
    let start = |set: &str| ips.map(|ip| Consul::server(ip, &ips, &lab.path(&format!("{set}-{ip}"))));
    let servers = start("live");
    servers[0].has_a_leader().await;
    servers[0].register("web", backends[0].address, "passing").await;
    for (server, ip) in servers.iter().zip(ips) {
        until("each server to have the service", async || {
            http::get(server.http, "/v1/catalog/services?stale").await.1.contains("web")
        })
        .await;
        let [from, to] = ["live", "older"].map(|set| lab.path(&format!("{set}-{ip}")));
        server.process.signal("STOP");
        assert!(Command::new("cp").arg("-r").args([from, to]).status().unwrap().success());
        server.process.signal("CONT");
    }
    let serve = lab.serve_with(&["--consul", &servers.each_ref().map(Consul::url).join(",")]).await;
    let _envoy = lab.envoy(DELTA).await;
    let mut probe = Probe::start(STEERWAY, WEB, &grpc_bootstrap(serve.xds));
    let load = http::Load::on(lab.at(8080), 2).await;

    let leader = testkit::eventually("the leader's address", async || {
        servers[0].call("GET", "/v1/status/leader", Value::Null).await.as_str()?.parse::<SocketAddr>().ok()
    })
    .await;
    let mut servers = Vec::from(servers);
    servers.retain(|server| server.http.ip() != leader.ip());
    servers[0].has_a_leader().await;
    servers[0].register("web", backends[1].address, "passing").await;
    lab.settles_on("/", &["new", "old"]).await;

    servers.pop();
    serve.process.logs("have no leader").await;
    ready_says(&serve, "stale: it cannot read Consul").await;
    drop(servers);
    probe.settles_on(backends.each_ref().map(|backend| backend.address)).await;
    lab.settles_on("/", &["new", "old"]).await;

    let _restored = start("older");
    lab.settles_on("/", &["old"]).await;
    serve.metric_reaches(AGE, 0).await;
    probe.settles_on([backends[0].address]).await;
    probe.outlast_its_deadline().await;
    assert_eq!(load.end().await, [""; 0]);
}

#[tokio::test]
async fn a_resync_stays_on_the_address_that_works() {
    let consul = Consul::start(&[]).await;
    let relays = [TcpRelay::to(consul.http).await, TcpRelay::to(consul.http).await];
    let urls = relays.each_ref().map(|relay| format!("http://{}", relay.address)).join(",");
    let serve = serve_with(&["--consul", &urls], &[]).await;
    serve.ready().await;
    assert!(run(&["status", "--wait=30s", "--admin", &serve.admin.to_string()]).await.status.success());
    let unread = run(&["explain", WEB, "--admin", &serve.admin.to_string()]).await;
    assert_has(&stdout(&unread), &["not read from Consul until"]);
    assert_eq!(relays.iter().filter(|relay| relay.connections() > 0).count(), 1);
}

#[tokio::test]
async fn a_snapshot_that_is_restored_in_place_is_followed() {
    let consul = Consul::start(&[]).await;
    let folder = TempDir::new().unwrap();
    let snapshot = async |verb: &str| {
        let mut command = Command::new(testkit::process::peer("Consul", "STEERWAY_TEST_CONSUL"));
        command.current_dir(&folder);
        testkit::process::output(command, &["snapshot", verb, "-http-addr", &consul.url(), "saved"])
            .await
            .unwrap();
    };
    consul.register("web", at(1), "passing").await;
    snapshot("save").await;
    consul.register("web", at(1), "critical").await;
    let serves = [
        serve_with(&["--consul", &consul.url()], &[]).await,
        serve_with(&["--consul", &consul.url(), "--consul-watches=0"], &[]).await,
    ];
    let mut clients = [grpc_xds_client(&serves[0]).await, grpc_xds_client(&serves[1]).await];
    for client in &mut clients {
        wait_for_endpoints(client, WEB, &[]).await;
    }
    snapshot("restore").await;
    for client in &mut clients {
        wait_for_endpoints(client, WEB, &["127.0.0.1:1"]).await;
    }
}

#[tokio::test]
async fn a_silent_connection_is_noticed() {
    let consul = Consul::start(&[]).await;
    let relay = TcpRelay::to(consul.http).await;
    let serve = serve_with(&["--consul", &relay.address.to_string()], &[]).await;
    let mut client = grpc_xds_client(&serve).await;
    wait_for_endpoints(&mut client, WEB, &[]).await;
    relay.freeze();
    consul.register("web", at(1), "passing").await;
    wait_for_endpoints(&mut client, WEB, &["127.0.0.1:1"]).await;
    serve.process.logs("no answer within").await;
}

#[tokio::test]
async fn while_consul_is_unreachable_new_subscriptions_and_edits_that_need_it_wait() {
    let consul = Consul::start(&[]).await;
    let lab = Lab::with("services: {plain: {}}");
    consul.register("web", at(1), "passing").await;
    let serve =
        Serve::start(STEERWAY, [lab.folder.path().to_str().unwrap(), "--consul", &lab.at(8500).to_string()])
            .await;
    ready_says(&serve, "has not loaded yet; ").await;
    let relay = TcpRelay::between(lab.at(8500), consul.http).await;
    serve.ready().await;
    drop(relay);
    ready_says(&serve, "stale").await;

    // This client comes from another replica, and holds a listener that this replica has not read.
    let mut resumed = Client::ads(serve.xds, Script::new(Variant::Sotw, "test", "")).await;
    resumed.fetch(LDS, &["plain"]).await;
    let mut resumed = Client::ads(serve.xds, resumed.script).await;
    resumed.subscribe(LDS, &["plain", WEB]).await;
    let mut client = grpc_xds_client(&serve).await;
    assert_eq!(client.fetch(EDS, &["plain", WEB]).await.names(), ["plain"]);
    serve.process.logs("waits for Consul").await;
    lab.write("services: {plain: {endpoints: [127.0.0.1:2]}, alias: {routes: [{to: other.service.consul}]}}");
    serve.process.logs("other.service.consul").await;
    assert_eq!(serve.metric("steerway_services").await, 1);

    let _relay = TcpRelay::between(lab.at(8500), consul.http).await;
    assert_eq!(resumed.accept().await.names(), ["plain", WEB]);
    wait_for_endpoints(&mut client, WEB, &["127.0.0.1:1"]).await;
    wait_for_endpoints(&mut client, "plain", &[&lab.at(2).to_string()]).await;
}

#[tokio::test]
async fn the_source_opens_fewer_connections_when_consul_allows_fewer() {
    let consul = Consul::start(&["limits{http_max_conns_per_client=30}"]).await;
    let names: Vec<_> = (0..60).map(|n| format!("s{n}.service.consul")).collect();
    let serve = serve_with(&["--consul", &consul.url()], &[]).await;
    let mut client = grpc_xds_client(&serve).await;
    client.subscribe(EDS, &names).await;
    client.accept_until(EDS, |held| held.len() == names.len()).await;
    serve.process.logs("http_max_conns_per_client").await;
    serve.metric_reaches(AGE, 0).await;
}

#[tokio::test]
async fn status_reports_a_failing_check_and_then_an_unreachable_consul() {
    let consul = Consul::start(&[]).await;
    let lab = Lab::with(ROUTED);
    let serve = lab.serve_with(&["--consul", &consul.url()]).await;
    consul.register("web", at(9001), "critical").await;
    status::wait_until_synced(&serve).await;
    assert_has(
        &status::ask(&serve, &["explain", WEB]).await.1,
        &["Consul's catalog", "0 of 1 served", "is critical"],
    );

    let url = consul.http.to_string();
    drop(consul);
    status::says(&serve, &["status"], &["stale for", "source stale: consul", &url]).await;
    let (code, text) = status::ask(&serve, &["status", "--wait", "1s"]).await;
    assert!(code == 1 && text.contains("a source has not resynced"), "{text}");
}
