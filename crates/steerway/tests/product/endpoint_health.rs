//! What `explain` and `status` say of a backend that is down: without an agent, and with Envoy's own view.

use serde_json::{Value, json};
use steerway_xds::internal::{FailingEndpoint, HealthReport};
use testkit::control::{Control, Kind};
use testkit::dns::{Dns, DnsAnswer};
use testkit::eventually;
use testkit::resources::cluster;
use tonic::Code;

use super::agent_envoy::agent_with_envoy;
use super::status::{ask, says};
use super::*;

const CHECKED: &str = "health_check: {interval: 200ms, healthy_threshold: 1, unhealthy_threshold: 1}";

async fn endpoints(serve: &Serve) -> Value {
    let explanation: Value =
        serde_json::from_str(&ask(serve, &["explain", "web", "--json"]).await.1).unwrap();
    explanation["service"]["endpoints"].clone()
}

/// Waits until `envoys` report on the service, and its endpoints have these states. Returns the endpoints.
async fn reports(serve: &Serve, envoys: usize, expected: Value, meanwhile: impl AsyncFn()) -> Value {
    eventually(&format!("{envoys} Envoys to report {expected}"), async || {
        meanwhile().await;
        let endpoints = endpoints(serve).await;
        let states = |endpoint: &Value| -> Value {
            endpoint["failures"].as_array().unwrap().iter().map(|failure| failure["state"].clone()).collect()
        };
        let found: Value = endpoints.as_array().unwrap().iter().map(states).collect();
        (found == expected && endpoints[0]["reporting_envoys"] == envoys).then_some(endpoints)
    })
    .await
}

async fn has_problem(serve: &Serve) -> bool {
    ask(serve, &["status", "--json"]).await.1.contains("endpoints_failing")
}

#[tokio::test]
async fn without_an_agent_only_what_the_server_knows_is_said() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    assert_eq!(lab.get("/", &[]).await, "503");
    let text = says(&serve, &["explain", "web"], &["it is listed in the files, and not checked"]).await;
    assert!(text.contains("no Envoy reports on them") && !text.contains("healthy"), "{text}");

    lab.write(&one_service("web", &format!("endpoints: [127.0.0.1:9001], {CHECKED}")));
    says(
        &serve,
        &["explain", "web"],
        &["health check for Envoys to run, whose result the server does not see"],
    )
    .await;
}

in_both_variants!(a_refused_connection_is_reported_until_the_backend_is_back);

async fn a_refused_connection_is_reported_until_the_backend_is_back(flags: &[&str]) {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001], outlier_detection: false"));
    let backend = lab.backend(9001, "web").await;
    let serve = lab.serve().await;
    let agent = agent_with_envoy(&lab, flags).await;
    agent.ready().await;
    assert_eq!(lab.get("/", &[]).await, "web");
    says(&serve, &["explain", "web"], &["no failure is seen by 1 reporting Envoy"]).await;

    backend.stop().await;
    let request = async || drop(lab.get("/", &[]).await);
    reports(&serve, 1, json!([["failing_to_connect"]]), request).await;
    says(&serve, &["explain", "web"], &["failing to connect", "1 of 1", "edge at 127."]).await;
    says(&serve, &["status"], &["endpoints failing", "steerway explain web", "clients: edge at"]).await;

    let _backend = lab.backend(9001, "web").await;
    reports(&serve, 1, json!([[]]), request).await;
    assert!(!has_problem(&serve).await);
    assert!(!serve.process.log().contains("WARN"), "{}", serve.process.log());
}

#[tokio::test]
async fn an_ejection_is_reported_until_it_ends() {
    let ejection = "outlier_detection: {consecutive_failures: 1, interval: 1s, ejection_time: 15s}";
    let lab =
        Lab::with(&one_service("web", &format!("endpoints: [127.0.0.1:9001, 127.0.0.1:9002], {ejection}")));
    let backends = [lab.backend(9001, "a").await, lab.backend(9002, "b").await];
    let serve = lab.serve().await;
    let agent = agent_with_envoy(&lab, &[]).await;
    agent.ready().await;
    backends[1].fail_next(1);
    reports(&serve, 1, json!([[], ["ejected"]]), async || drop(lab.get("/", &[]).await)).await;
    assert!(!has_problem(&serve).await);
    reports(&serve, 1, json!([[], []]), async || ()).await;
}

#[tokio::test]
async fn a_failing_health_check_is_reported_for_each_address_of_a_name() {
    let lab = Lab::with("");
    let other = testkit::net::private_ip();
    let dns = Dns::start(DnsAnswer::Addresses(vec![lab.ip, other])).await;
    // The route's cluster is `web (sticky)`.
    let config = one_service("web", &format!("endpoints: [web.example.com:9001], {CHECKED}"));
    lab.write(&config.replace("to: web", "to: web, sticky: {cookie: seat}"));
    let backend = lab.backend(9001, "web").await;
    let serve = lab.serve_with(&["--dns-server", &dns.address.to_string()]).await;
    let mut agent = agent_with_envoy(&lab, &[]).await;
    let found = reports(&serve, 1, json!([["failing_health_check"]]), async || ()).await;
    assert_eq!(found[0]["failures"][0]["resolved_address"], format!("{other}:9001"));
    assert!(!has_problem(&serve).await);

    backend.stop().await;
    reports(&serve, 1, json!([["failing_health_check", "failing_health_check"]]), async || ()).await;
    assert!(has_problem(&serve).await);
    let _backend = lab.backend(9001, "web").await;
    reports(&serve, 1, json!([["failing_health_check"]]), async || ()).await;

    agent.process.terminate().await;
    reports(&serve, 0, json!([[]]), async || ()).await;
}

#[tokio::test]
async fn any_replica_shows_the_envoys_of_all_and_a_report_follows_its_agent() {
    let lab = Lab::with("");
    let config = fleet_config(lab.at(8080), 9001).replace(":9001]", &format!(":9001], {CHECKED}"));
    let mut fleet = Fleet::new(STEERWAY, &config);
    fleet.flags.push("--max-streams=1".into());
    fleet.start_all().await;
    let _agents = [
        fleet.agent_with_envoy("edge", &["--node-id=a"]).await,
        fleet.agent_with_envoy("edge", &["--node-id=b"]).await,
    ];
    let both_are_shown = async |serve: &Serve| {
        let found = reports(serve, 2, json!([["failing_health_check"]]), async || ()).await;
        let failure = &found[0]["failures"][0];
        let reporters = failure["reporters"].as_array().unwrap();
        let nodes: BTreeSet<_> =
            reporters.iter().map(|reporter| reporter["node"].as_str().unwrap()).collect();
        assert_ne!(reporters[0]["replica"], reporters[1]["replica"]);
        assert_eq!((&failure["envoys"], nodes), (&json!(2), ["a", "b"].into()));
    };
    for index in 0..3 {
        both_are_shown(fleet.replica(index)).await;
    }
    let loads = fleet.loads().await;
    let [used, idle] = [1, 0].map(|load| loads.iter().position(|&streams| streams == load).unwrap());
    fleet.kill(used).await;
    both_are_shown(fleet.replica(idle)).await;
}

#[tokio::test]
async fn envoy_is_not_read_for_a_server_that_takes_no_reports() {
    let mut server = Control::start(Kind::Go).await;
    server.put([cluster("a", 1)]).await;
    let lab = Lab::with("");
    let envoy = testkit::process::peer("Envoy", "STEERWAY_TEST_ENVOY");
    let flags = [
        format!("--servers={}", server.address),
        format!("--envoy={}", envoy.display()),
        format!("--envoy-admin={}", lab.at(9901)),
        "--proxy=edge".into(),
    ];
    let agent = Serve::agent(STEERWAY, flags).await;
    agent.metric_reaches("steerway_agent_streams_served", 1).await;
    let mut own_requests = 0;
    until("Envoy to have run for several of the agent's intervals", async || {
        let (status, stats) =
            http::get(lab.at(9901), "/stats?filter=uptime%7Cadmin.downstream_rq_total").await;
        if status != 200 {
            return false;
        }
        own_requests += 1;
        assert_has(&stats, &[&format!("http.admin.downstream_rq_total: {own_requests}\n")]);
        let uptime = stats.lines().find_map(|line| line.strip_prefix("server.uptime: ")).unwrap();
        uptime.parse::<u32>().unwrap() > 6
    })
    .await;
}

fn ejected(address: SocketAddr, copies: usize) -> Vec<u8> {
    let endpoint = FailingEndpoint {
        cluster: "web/grpc".into(),
        address: address.to_string(),
        is_ejected: true,
        ..Default::default()
    };
    HealthReport { failing: vec![endpoint; copies], ..Default::default() }.to_request()
}

#[tokio::test]
async fn a_report_counts_once_for_its_own_envoy_and_is_limited() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve().await;
    let connect = async |user_agent| {
        let mut client = lab.scripted_client(user_agent, "edge").await;
        client.fetch(EDS, &["web"]).await;
        client
    };
    let mut clients = [connect("grpc").await, connect("envoy").await];
    for client in &mut clients {
        client.send(ejected(lab.at(9001), HealthReport::MAX_ENDPOINTS)).await;
        // The response to this request shows that the server has read the report.
        client.fetch(CDS, &["*"]).await;
    }
    assert_eq!(reports(&serve, 1, json!([["ejected"]]), async || ()).await[0]["failures"][0]["envoys"], 1);
    clients[1].send(HealthReport { is_withdrawn: true, ..Default::default() }.to_request()).await;
    reports(&serve, 0, json!([[]]), async || ()).await;

    let report = ejected(lab.at(9001), 1);
    for (requests, code, words) in [
        (vec![ejected(lab.at(9001), HealthReport::MAX_ENDPOINTS + 1)], Code::OutOfRange, "1000 endpoints"),
        (vec![[report.clone(), vec![0; HealthReport::MAX_BYTES]].concat()], Code::OutOfRange, "131072 bytes"),
        (vec![[report.clone(), vec![0xff]].concat()], Code::InvalidArgument, "malformed"),
        (vec![report; 200], Code::OutOfRange, "100 health reports"),
    ] {
        let mut client = connect("envoy").await;
        client.send_all(requests).await;
        let status = client.receive().await.unwrap_err();
        assert!(status.code() == code && status.message().contains(words), "{status:?}");
    }
    reports(&serve, 0, json!([[]]), async || ()).await;
}

#[tokio::test]
async fn a_member_of_a_failover_shows_what_the_failovers_envoys_report() {
    let members = "services: {web: {endpoints: [127.0.0.1:9001]}, backup: {endpoints: [127.0.0.1:9002]}, ";
    let config = one_service("either", &format!("failover: [web, backup], {CHECKED}"));
    let lab = Lab::with(&config.replace("services: {", members));
    let _backend = lab.backend(9002, "backup").await;
    let serve = lab.serve().await;
    let _agent = agent_with_envoy(&lab, &[]).await;
    reports(&serve, 1, json!([["failing_health_check"]]), async || ()).await;
    let parts =
        ["no failure is seen by 1 reporting Envoy", "up to 100%", "directly by 0 clients", "explain either"];
    says(&serve, &["explain", "backup"], &parts).await;
}
