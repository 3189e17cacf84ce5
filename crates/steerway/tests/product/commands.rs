//! Flags, exit statuses, the admin port and the end of the process.

use serde_json::{Value, json};

use super::*;

fn stderr(output: &Output) -> String {
    String::from_utf8(output.stderr.clone()).unwrap()
}

#[tokio::test]
async fn the_quickstart_serves_and_counts_its_streams() {
    let mut serve =
        Serve::start(STEERWAY, [concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/quickstart")]).await;
    serve.ready().await;
    assert_eq!(http::get(serve.admin, "/live").await.0, 200);
    let connect = async || {
        let mut client = Client::ads(serve.xds, Script::new(Variant::Sotw, "grpc", "")).await;
        assert_eq!(client.fetch(LDS, &["greeter"]).await.names(), ["greeter"]);
        client
    };
    let mut staying = connect().await;
    let leaving = connect().await;
    assert_eq!(serve.metric("steerway_xds_streams").await, 2);
    drop(leaving);
    serve.metric_reaches("steerway_xds_streams", 1).await;

    let (status, last_reply) = tokio::join!(serve.process.terminate(), staying.receive());
    assert!(status.success());
    assert_eq!(last_reply.unwrap_err().code(), tonic::Code::Unavailable);
}

#[tokio::test]
async fn the_server_is_live_but_not_ready_while_it_loads() {
    let dns = testkit::dns::Dns::start(testkit::dns::DnsAnswer::Silence).await;
    let lab = Lab::with("services: {db: {endpoints: [db.example.com:1]}}");
    let serve = Serve::start(
        STEERWAY,
        [lab.folder.path().to_str().unwrap(), "--dns-server", &dns.address.to_string()],
    )
    .await;
    assert_eq!(
        (http::get(serve.admin, "/ready").await.0, http::get(serve.admin, "/live").await.0),
        (503, 200)
    );
}

#[test]
fn listening_off_loopback_needs_insecure() {
    let lab = Lab::with(SHOP);
    // No machine has this documentation address, so with `--insecure` the bind itself fails.
    let args = ["serve", lab.folder.path().to_str().unwrap(), "--listen", "192.0.2.1:18000"];
    let refused = steerway(&args);
    assert_eq!((refused.status.code(), stderr(&refused).contains("--insecure")), (Some(2), true));
    let allowed = Command::new(STEERWAY).args(args).env("STEERWAY_INSECURE", "1").output().unwrap();
    assert_eq!((allowed.status.code(), stderr(&allowed).contains("cannot listen on")), (Some(1), true));
}

#[test]
fn serve_does_not_start_from_invalid_files() {
    let lab = Lab::with("services: {web: {protocol: htp}}");
    let output = steerway(&[
        "serve",
        lab.folder.path().to_str().unwrap(),
        "--listen",
        "127.0.0.1:0",
        "--admin",
        "127.0.0.1:0",
    ]);
    assert_eq!((output.status.code(), stderr(&output).contains("main.yaml:1: error")), (Some(1), true));
}

#[test]
fn wrong_usage_is_status_2() {
    for args in [
        &["check"][..],
        &["check", ".", "--consul", "http://127.0.0.1:8500"],
        &["serve"],
        &["bootstrap", "envoy", "--server", "a:1"],
        &["bootstrap", "grpc", "--server", "http://a:1"],
    ] {
        assert_eq!(steerway(args).status.code(), Some(2), "{args:?}");
    }
}

#[test]
fn a_boolean_flag_set_to_false_by_its_variable_requires_no_other_flag() {
    for (variable, args) in [
        ("STEERWAY_SOTW", &["agent", "--servers=127.0.0.1:1", "--listen=unix:/nowhere/socket"][..]),
        ("STEERWAY_JSON", &["get", "clusters", "--server=unix:/nowhere/a", "--diff=unix:/nowhere/b"]),
    ] {
        let status =
            |value| Command::new(STEERWAY).args(args).env(variable, value).output().unwrap().status.code();
        assert_eq!([status("false"), status("1")], [Some(1), Some(2)], "{variable}");
    }
}

#[test]
fn every_flag_of_serve_has_a_variable() {
    let help = stdout(&steerway(&["serve", "--help"]));
    let flags: Vec<_> =
        help.lines().filter_map(|line| line.trim().strip_prefix("--")?.split(' ').next()).collect();
    assert!(flags.contains(&"listen"));
    for flag in flags {
        let variable = format!("STEERWAY_{}", flag.to_uppercase().replace('-', "_"));
        // The help omits the value of a variable that may hold a secret.
        assert!(["=", "]"].iter().any(|end| help.contains(&format!("{variable}{end}"))), "{flag}");
    }
}

#[test]
fn envoy_accepts_a_bootstrap_for_every_form_of_address() {
    for server in ["localhost:18000", "[::1]:18000", "unix:/run/steerway.sock"] {
        let bootstrap = stdout(&steerway(&[
            "bootstrap",
            "envoy",
            "--server",
            server,
            "--proxy",
            "a\"b",
            "--node-id",
            "n1",
        ]));
        assert_eq!(
            serde_json::from_str::<Value>(&bootstrap).unwrap()["node"],
            json!({"id": "n1", "cluster": "a\"b"})
        );
        let mut envoy = Command::new(testkit::process::peer("Envoy", "STEERWAY_TEST_ENVOY"));
        let output = envoy.args(["--mode", "validate", "--config-yaml", &bootstrap]).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
    }
}
