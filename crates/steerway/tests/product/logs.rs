//! The log's formats and levels, and the suppression of repeated lines.

use serde_json::Value;
use testkit::process::Process;

use super::agent_envoy::agent_with_envoy;
use super::status::ask;
use super::*;

const ODD: &str = "two\nlines \"and\" \x1b[31m";

async fn reject(lab: &Lab, reason: &str, times: usize) {
    for n in 0..times {
        let mut client = Client::ads(lab.at(18000), Script::new(Variant::Delta, "grpc", "")).await;
        client.subscribe(CDS, &["*"]).await;
        let reply = client.receive().await.unwrap();
        let nack = client.script.nack(&reply, reason);
        client.send(nack).await;
        // The response to this request shows that the server has read the NACK.
        client.fetch(EDS, &[&format!("web{n}")]).await;
    }
}

fn json_lines(log: &str) -> Vec<Value> {
    log.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

#[tokio::test]
async fn repeated_lines_are_counted_and_hide_no_other_line() {
    let lab = Lab::with("services: {web: {}}");
    let mut command = Command::new(STEERWAY);
    command.arg("serve").arg(lab.folder.path()).env("STEERWAY_LOG_FORMAT", "json");
    command.args(["--listen", &lab.at(18000).to_string(), "--admin", "127.0.0.1:0"]);
    let mut serve = Process::start("steerway", &mut command);
    serve.logs("configuration loaded").await;
    reject(&lab, "the flood", 100).await;
    reject(&lab, ODD, 1).await;
    serve.terminate().await;

    let lines = json_lines(&serve.log());
    let written = lines.iter().filter(|line| line["reason"] == "the flood").count() as u64;
    let counts =
        lines.iter().filter(|line| line["last"].as_str().is_some_and(|last| last.contains("the flood")));
    let counted: u64 = counts.map(|line| line["repeats"].as_u64().unwrap()).sum();
    assert!(written >= 20 && counted > 0 && written + counted == 100, "{}", serve.log());
    let other = lines.iter().find(|line| line["reason"] == ODD).unwrap();
    assert_eq!((&other["level"], other["timestamp"].is_string()), (&"WARN".into(), true));
}

#[tokio::test]
async fn no_line_is_suppressed_at_debug_level() {
    let lab = Lab::with("services: {web: {}}");
    let mut serve = lab.serve_with(&["--log-level=debug"]).await;
    reject(&lab, "the flood", 30).await;
    serve.process.terminate().await;
    let log = serve.process.log();
    assert_eq!((log.matches("a client rejected").count(), log.contains("more of:")), (30, false));
}

/// Connects each ordinary kind of client to `server`, and lets it exit.
async fn ordinary_clients_come_and_go(lab: &Lab, server: SocketAddr) {
    for flags in [DELTA, SOTW] {
        let mut envoy = lab.start_envoy(server, flags);
        envoy.ready().await;
        assert!(envoy.process.terminate().await.success());
    }
    let bootstrap = grpc_bootstrap(server);
    for start in [GrpcCore::start, GrpcCore::start_go] {
        let mut client = start(&bootstrap);
        client.settles_on("web", &["web"]).await;
        client.process.terminate().await;
    }
    fs::write(lab.path(".grpc.json"), bootstrap).unwrap();
    let bootstrap = format!("--bootstrap={}", lab.path(".grpc.json").display());
    let server = server.to_string();
    for args in [
        &["get", "clusters", "--server", &server][..],
        &["doctor", "--servers", &server, "--proxy=edge"],
        &["probe", "xds:///web", "--duration=1s", &bootstrap],
    ] {
        let output = run(args).await;
        assert!(output.status.success(), "{output:?}");
    }
}

/// The message of each line, without its fields.
fn messages(process: &Process) -> Vec<String> {
    let line = regex::Regex::new(r"(?m)^\S+ +((?:INFO|WARN|ERROR) .*?)(?: \w+=.*)?$").unwrap();
    line.captures_iter(&process.log()).map(|found| found[1].into()).collect()
}

#[tokio::test]
async fn clients_that_connect_and_exit_leave_nothing_at_info() {
    let lab = Lab::with(&one_service("web", "protocol: grpc, endpoints: [127.0.0.1:9001]"));
    let _backend = lab.backend(9001, "web").await;
    let mut serve = lab.serve().await;
    ordinary_clients_come_and_go(&lab, serve.xds).await;

    let mut agent = lab.agent(&[]).await;
    ordinary_clients_come_and_go(&lab, agent.xds).await;
    agent.metric_reaches("steerway_agent_streams ", 0).await;
    agent.process.terminate().await;
    assert_eq!(messages(&agent.process), ["INFO listening"], "{}", agent.process.log());

    let mut agent = agent_with_envoy(&lab, &[]).await;
    agent.ready().await;
    agent.process.terminate().await;
    let expected = [
        "INFO listening",
        "INFO Envoy started",
        "INFO draining Envoy; another SIGTERM ends it at once",
        "INFO Envoy has no more connections",
        "INFO Envoy ended",
    ];
    assert_eq!(messages(&agent.process), expected, "{}", agent.process.log());

    serve.metric_reaches("steerway_xds_streams", 0).await;
    let explanation: Value =
        serde_json::from_str(&ask(&serve, &["explain", "edge", "--json"]).await.1).unwrap();
    let departures = explanation["departures"].as_array().unwrap();
    let is_plain = |stream: &Value| stream["reason"].as_str().unwrap().starts_with("the client closed the ");
    assert!(!departures.is_empty() && departures.iter().all(is_plain), "{departures:?}");
    serve.process.terminate().await;
    let expected = ["INFO listening", "INFO configuration loaded", "INFO shutting down: draining clients"];
    assert_eq!(messages(&serve.process), expected, "{}", serve.process.log());
}

#[tokio::test]
async fn an_agent_logs_a_failed_stream_and_its_recovery_but_not_a_move_at_shutdown() {
    let mut fleet = Fleet::new(STEERWAY, "services: {web: {}}");
    fleet.start_all().await;
    let agent = fleet.agent(&[]).await;
    let mut client = grpc_xds_client(&agent).await;
    client.fetch(CDS, &["*"]).await;
    fleet.terminate(fleet.in_use().await).await;
    agent.metric_reaches("steerway_agent_server_streams_total", 2).await;
    assert!(!agent.process.log().contains("xDS stream"), "{}", agent.process.log());
    assert!(!agent.process.log().contains("connected to"), "{}", agent.process.log());

    fleet.kill(fleet.in_use().await).await;
    agent.process.logs("connected to an xDS server again").await;
    assert_has(&agent.process.log(), &["WARN the xDS stream failed"]);
}

#[tokio::test]
async fn a_stream_that_breaks_the_protocol_is_a_warning() {
    let lab = Lab::with("services: {web: {}}");
    let serve = lab.serve().await;
    let mut client = grpc_xds_client(&serve).await;
    client.fetch(CDS, &["*"]).await;
    client.send(vec![0xff]).await;
    serve.process.logs("WARN a client's stream failed").await;
}

#[test]
fn a_fatal_error_of_the_agent_is_logged_as_json() {
    let output = steerway(&["agent", "--servers=127.0.0.1:1", "--tls-ca=absent.crt", "--log-format=json"]);
    let lines = json_lines(&String::from_utf8(output.stderr).unwrap());
    assert_eq!((output.status.code(), lines.len(), &lines[0]["level"]), (Some(1), 1, &"ERROR".into()));
    assert_has(lines[0]["message"].as_str().unwrap(), &["absent.crt"]);
}

#[tokio::test]
async fn an_envoy_without_ads_that_ends_a_subscription_is_no_warning() {
    let lab = Lab::with(&one_service("old", "endpoints: [127.0.0.1:9001]"));
    let mut serve = lab.serve_with(&["--log-level=debug"]).await;
    let _envoy = lab.envoy(&["--no-ads", "--sotw"]).await;
    lab.write(&one_service("new", "endpoints: [127.0.0.1:9002]"));
    serve.process.logs("the client closed the stream").await;
    serve.process.terminate().await;
    assert!(!serve.process.log().contains("WARN"), "{}", serve.process.log());
}

#[tokio::test]
async fn a_peer_that_shuts_down_is_logged_as_that() {
    let mut fleet = Fleet::new(STEERWAY, "services: {web: {}}");
    fleet.start(0).await;
    let peer = format!("server={}", fleet.address(1));
    fleet.replica(0).process.logs(&format!("a peer cannot be used {peer}")).await;
    fleet.start(1).await;
    fleet.replica(0).process.logs(&format!("a peer can be used again {peer}")).await;
    fleet.terminate(1).await;
    fleet.replica(0).process.logs("as it does when it shuts down").await;
}
