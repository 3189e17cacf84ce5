//! `steerway doctor`, and the kind that it reports for each error.

use serde_json::Value;
use testkit::control::{Control, Kind};
use testkit::net::TcpRelay;
use testkit::resources::cluster;

use super::*;

const WEB: &str = "services: {web: {}}";

/// The kind of each server's problem, or `ok`, followed by the kinds of the problems across servers.
async fn problem_kinds(servers: &str, flags: Vec<String>) -> Vec<String> {
    let output = run(&concat_args(&["doctor", "--json", "--servers", servers], flags)).await;
    let found: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(output.status.code(), Some((found["ok"] == false).into()));
    let problems = found["servers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|server| &server["problem"])
        .chain(found["problems"].as_array().unwrap());
    problems.map(|problem| problem["kind"].as_str().unwrap_or("ok").into()).collect()
}

#[tokio::test]
async fn an_envoy_bootstrap_is_read_in_either_spelling() {
    let lab = Lab::with(&one_service("web", ""));
    let serve = lab.serve().await;
    let written =
        stdout(&steerway(&["bootstrap", "envoy", "--server", &serve.xds.to_string(), "--proxy=edge"]));
    let camel = regex::Regex::new("_([a-z])")
        .unwrap()
        .replace_all(&written, |found: &regex::Captures| found[1].to_uppercase());
    fs::write(lab.path(".envoy.json"), camel.replace(": 18000", ": \"18000\"")).unwrap();
    let found = run(&["doctor", "--bootstrap", lab.path(".envoy.json").to_str().unwrap()]).await;
    assert_has(&stdout(&found), &["1 of 1 server passed the checks"]);
}

#[tokio::test]
async fn replicas_are_healthy_until_one_diverges_or_goes_stale() {
    let mut fleet = Fleet::new(STEERWAY, WEB);
    fleet.start_all().await;
    let bootstrap =
        run(&concat_args(&["bootstrap", "grpc", "--server", &fleet.servers()], fleet.tls_flags("client")))
            .await;
    fs::write(fleet.path("grpc.json"), bootstrap.stdout).unwrap();
    let output = run(&["doctor", "--bootstrap", &fleet.path("grpc.json")]).await;
    assert_has(
        &stdout(&output),
        &["ok   TLS", "streams: 0", "3 of 3 servers passed the checks, and report the same config hash"],
    );
    assert!(output.status.success());

    fleet.write_for(2, "services: {other: {}}");
    until("the difference", async || {
        problem_kinds(&fleet.servers(), fleet.tls_flags("client")).await == ["ok", "ok", "ok", "diverged"]
    })
    .await;
    fleet.write_for(2, "services: [");
    fleet.replica(2).metric_reaches("steerway_stale", 1).await;
    assert_eq!(
        problem_kinds(&fleet.servers(), fleet.tls_flags("client")).await,
        ["ok", "ok", "stale", "diverged"]
    );
}

#[tokio::test]
async fn each_certificate_error_has_its_own_kind() {
    let mut fleet = Fleet::new(STEERWAY, &fleet_config("127.0.0.1:8080".parse().unwrap(), 9001));
    let folder = fleet.folder.path().to_owned();
    let untrusted = Authority::named("stranger");
    untrusted.issue(SHARED_NAME).write(&folder, "1");
    fleet.authority.issue_until(SHARED_NAME, 2001).write(&folder, "2");
    untrusted.issue(CLIENT).write(&folder, "stranger");
    fleet.start_all().await;
    assert_eq!(
        problem_kinds(&fleet.servers(), fleet.tls_flags("client")).await,
        ["ok", "unknown_ca", "expired"]
    );

    let first = fleet.address(0).to_string();
    assert_eq!(problem_kinds(&first, vec![]).await, ["wants_tls"]);
    assert_eq!(problem_kinds(&first, fleet.tls_flags("client")[..1].into()).await, ["no_client_certificate"]);
    assert_eq!(problem_kinds(&first, fleet.tls_flags("stranger")).await, ["client_certificate_refused"]);
    assert_eq!(
        problem_kinds(&first, concat_args(&["--tls-server-name=wrong.test"], fleet.tls_flags("client")))
            .await,
        ["wrong_name"]
    );
    assert_eq!(problem_kinds(&first, concat_args(&["--proxy=edge"], fleet.tls_flags("0"))).await, ["denied"]);
}

#[tokio::test]
async fn each_network_and_overload_error_has_its_own_kind() {
    let lab = Lab::with(WEB);
    let serve = lab.serve_with(&["--max-streams", "1"]).await;
    let mut holder = lab.scripted_client("grpc", "").await;
    holder.fetch(CDS, &["*"]).await;
    let hole = TcpRelay::to(serve.xds).await;
    let (_mute, mute) = testkit::net::listen().await;
    let unloaded = Control::start(Kind::Steerway).await;
    hole.vanish();
    let dns = testkit::dns::Dns::start(testkit::dns::DnsAnswer::NoSuchName).await;
    let servers = format!(
        "{},{},{},{mute},{},gone.example.com:1",
        serve.xds,
        lab.at(1),
        hole.address,
        unloaded.address
    );
    let found = problem_kinds(&servers, vec![format!("--dns-server={}", dns.address)]).await;
    assert_eq!(found, ["full", "refused", "silent", "silent", "unanswered", "dns"]);

    lab.write_certificates();
    assert_eq!(
        problem_kinds(&serve.xds.to_string(), vec![format!("--tls-ca={}", lab.path("ca.crt").display())])
            .await,
        ["not_tls"]
    );
}

#[tokio::test]
async fn third_party_servers_are_compared_by_their_clusters() {
    let mut servers = [Control::start(Kind::Go).await, Control::start(Kind::Go).await];
    for server in &mut servers {
        server.put([cluster("a", 1)]).await;
    }
    let listed = format!("{},{}", servers[0].address, servers[1].address);
    assert_eq!(problem_kinds(&listed, vec![]).await, ["ok", "ok"]);
    let text = stdout(&run(&["doctor", "--servers", &listed]).await);
    assert_has(
        &text,
        &["note load   not checked", "2 of 2 servers passed the checks, and serve the same clusters"],
    );
    servers[1].put([cluster("a", 2)]).await;
    assert_has(
        &stdout(&run(&["doctor", "--servers", &listed]).await),
        &["the servers serve different clusters"],
    );
    assert_eq!(problem_kinds(&listed, vec![]).await, ["ok", "ok", "diverged"]);
}

#[tokio::test]
async fn a_failure_states_what_was_seen_and_guesses_no_cause() {
    let lab = Lab::with(WEB);
    let serve = lab.serve_with(&["--grpc-listen", &lab.at(18002).to_string()]).await;
    lab.write_certificates();
    let dns = testkit::dns::Dns::start(testkit::dns::DnsAnswer::NoSuchName).await;
    let dns = format!("--dns-server={}", dns.address);
    let ca = format!("--tls-ca={}", lab.path("ca.crt").display());
    let socket = format!("unix:{}", lab.path("absent.sock").display());
    for (server, flag, parts) in [
        ("gone.example.com:1".into(), &*dns, ["those of --dns-server", "no server was found to check"]),
        (socket, "--proxy=edge", ["No such file", "for a Unix socket, that it exists"]),
        (
            lab.at(18002).to_string(),
            "--proxy=edge",
            ["serves no Envoy", "this port serves this kind of client"],
        ),
        (serve.admin.to_string(), "--proxy=edge", ["no HTTP/2 answer", "0 of 1 server passed the checks"]),
        (serve.admin.to_string(), &ca, ["its answer is not valid TLS", "leave out --tls-ca"]),
    ] {
        let output = run(&["doctor", "--servers", &server, flag]).await;
        assert_has(&stdout(&output), &parts);
        assert_eq!(output.status.code(), Some(1));
    }
}

#[tokio::test]
async fn a_misspelt_proxy_is_an_error() {
    let lab = Lab::with(&one_service("web", ""));
    let serve = lab.serve().await;
    assert_eq!(problem_kinds(&serve.xds.to_string(), vec!["--proxy=egde".into()]).await, ["empty_proxy"]);
}
