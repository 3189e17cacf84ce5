//! `probe` and `get`.

use serde_json::{Value, json};

use super::*;

/// Runs the command off the test's thread, which serves the backends.
async fn run(args: &[&str], variables: &[(&str, &str)]) -> (i32, String, String) {
    let mut command = Command::new(STEERWAY);
    command
        .args(args)
        .env_remove("GRPC_XDS_BOOTSTRAP")
        .env_remove("GRPC_XDS_BOOTSTRAP_CONFIG")
        .envs(variables.iter().copied());
    let output = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();
    (output.status.code().unwrap(), stdout(&output), String::from_utf8(output.stderr).unwrap())
}

fn lines(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn total(seconds: &[Value], key: &str) -> u64 {
    seconds.iter().map(|second| second[key].as_u64().unwrap()).sum()
}

/// The scheme says TLS and the credentials do not.
fn bootstrap(lab: &Lab) -> String {
    let server =
        json!({"server_uri": format!("https://{}", lab.at(18000)), "channel_creds": [{"type": "insecure"}]});
    json!({"xds_servers": [server], "node": {"id": "sidecar~a", "metadata": {"GENERATOR": "grpc"}}})
        .to_string()
}

#[tokio::test]
async fn probe_shows_where_calls_land_and_warns_once_of_the_scheme() {
    let lab = Lab::with(SHOP);
    let _backend = lab.backend(50061, "").await;
    let _serve = lab.serve().await;
    let args = [
        "probe",
        "xds:///checkout-next",
        "--rate",
        "50",
        "--duration",
        "1500ms",
        "--timeout",
        "1m",
        "--json",
    ];
    let (status, output, log) = run(&args, &[("GRPC_XDS_BOOTSTRAP_CONFIG", &bootstrap(&lab))]).await;
    let seconds = lines(&output);
    assert_eq!((status, total(&seconds, "ok"), total(&seconds, "failed")), (0, 75, 0));
    assert_eq!((&seconds[0]["second"], &seconds[1]["second"]), (&json!(1), &json!(2)));
    assert!(output.contains(&lab.at(50061).to_string()));
    assert_eq!(log.matches("connecting in plain text").count(), 1, "{log}");
}

#[tokio::test]
async fn probe_fails_and_says_why() {
    let lab = Lab::with(SHOP);
    let _serve = lab.serve().await;
    let file = lab.path("bootstrap").display().to_string();
    fs::write(&file, bootstrap(&lab)).unwrap();
    for (target, words) in
        [("xds:///reports", "has no endpoints"), ("xds:///chekout", "has no Listener of this name")]
    {
        let (status, output, log) = run(
            &["probe", target, "--bootstrap", &file, "--duration", "500ms", "--timeout", "1m", "--json"],
            &[],
        )
        .await;
        assert_eq!((status, total(&lines(&output), "failed"), log.contains(words)), (1, 5, true), "{log}");
    }
    let (status, _, log) = run(&["probe", "xds:///a"], &[]).await;
    assert_eq!((status, log.contains("GRPC_XDS_BOOTSTRAP: not set")), (1, true));
    assert_eq!(run(&["probe", "a", "--bootstrap", &file], &[]).await.0, 2);
}

#[tokio::test]
async fn the_channel_places_keys_on_a_ring_as_envoy_and_c_core_do() {
    let endpoints =
        "[127.0.0.1:9001, {address: 127.0.0.1:9002, weight: 2}, {address: 127.0.0.1:9003, zone: z}]";
    let lab = Lab::with(&format!(
        "services: {{api: {{protocol: grpc, balancer: ring_hash, hash_header: x-user, endpoints: {endpoints}}}}}
proxies: {{edge: {{listeners: [{{address: 127.0.0.1:8080, routes: [{{to: api}}]}}]}}}}"
    ));
    let _backends =
        [lab.backend(9001, "9001").await, lab.backend(9002, "9002").await, lab.backend(9003, "9003").await];
    let _serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    let mut c_core = lab.grpc(&[]);
    let client =
        steerway_tonic::Client::builder(steerway_tonic::Bootstrap::from_json(&bootstrap(&lab)).unwrap())
            .build()
            .unwrap();
    let channel = steerway_tonic::Channel::builder("xds:///api").client(client).build().unwrap();
    for user in (0..200).map(|n| format!("user{n}")) {
        let mut request = tonic::Request::new(tonic_health::pb::HealthCheckRequest::default());
        request.metadata_mut().insert("x-user", user.parse().unwrap());
        let response =
            tonic_health::pb::health_client::HealthClient::new(channel.clone()).check(request).await.unwrap();
        let ours = response.extensions().get::<steerway_tonic::Peer>().unwrap().address().port().to_string();
        assert_eq!(lab.get("/", &[("x-user", &user)]).await, ours);
        assert_eq!(
            c_core.call_with("api", 1, json!({"headers": {"x-user": user}})).await,
            [(ours, 1)].into()
        );
    }
}

#[tokio::test]
async fn get_prints_each_view_with_nested_types_and_without_keys() {
    let lab = Lab::with(EVERY_KEY);
    lab.write_certificates();
    let _serve = lab.serve().await;
    let server = lab.at(18000).to_string();
    let get = async |args: &[&str]| run(&[&["get", "--server", &server], args].concat(), &[]).await;

    let names: Vec<_> =
        lines(&get(&["clusters", "--json"]).await.1).iter().map(|cluster| cluster["name"].clone()).collect();
    assert_eq!(names, ["api", "db", "stream", "web"]);
    let listeners = get(&["lds", "--proxy", "edge", "--delta"]).await.1;
    assert!(listeners.starts_with("---\n") && listeners.contains("use_remote_address: true"), "{listeners}");
    let secrets = get(&["secrets", "--proxy", "edge"]).await.1;
    assert!(
        secrets.contains("[redacted]") && secrets.contains("CERTIFICATE") && !secrets.contains("PRIVATE"),
        "{secrets}"
    );

    let (status, found, log) = get(&["cluster", "api", "nope", "--json"]).await;
    assert_eq!((status, lines(&found).len(), log.contains("\"nope\"")), (1, 1, true), "{log}");
    let (status, _, log) = run(&["get", "cds", "--server", &lab.at(1).to_string()], &[]).await;
    assert_eq!((status, log.contains("Connection refused")), (1, true));
}

#[tokio::test]
async fn get_watches_changes_and_removals() {
    let lab = Lab::with("services: {a: {}}");
    let _serve = lab.serve().await;
    let output = lab.path("output");
    let mut command = Command::new(STEERWAY);
    command
        .args(["get", "clusters", "--watch", "--json", "--server", &lab.at(18000).to_string()])
        .stdout(fs::File::create(&output).unwrap());
    let _get = testkit::process::Process::start("get", &mut command);
    let prints =
        async |text: &str| until(text, async || fs::read_to_string(&output).unwrap().contains(text)).await;
    prints(r#""name":"a""#).await;
    lab.write("services: {b: {}}");
    prints(r#"{"removed":"a"}"#).await;
    prints(r#""name":"b""#).await;
}

#[tokio::test]
async fn get_shows_what_differs_between_two_servers_but_no_key() {
    let labs = [Lab::with(EVERY_KEY), Lab::with(EVERY_KEY)];
    labs[0].write_certificates();
    labs[1].write_certificates();
    let ours = fs::read_to_string(labs[0].path("main.yaml")).unwrap();
    let theirs = ours.replacen("services:\n", "services:\n  extra: {}\n", 1);
    fs::write(labs[1].path("main.yaml"), theirs).unwrap();
    let _servers = [labs[0].serve().await, labs[1].serve().await];
    let [a, b] = labs.each_ref().map(|lab| lab.at(18000).to_string());
    let diff = async |args: &[&str]| run(&[&["get", "--server", &a, "--diff", &b], args].concat(), &[]).await;

    let (status, output, _) = diff(&["clusters"]).await;
    assert_has(&output, &[&format!("--- {a} extra (not there)\n+++ {b} extra\n"), "\n+name: extra\n"]);
    assert_eq!((status, output.contains('\x1b')), (1, false));
    let (status, output, _) = diff(&["endpoints", "api", "web"]).await;
    assert_eq!((status, &*output), (0, "the same on both: 2 compared\n"));
    let (status, output, _) = diff(&["secrets", "--proxy", "edge"]).await;
    assert_has(&output, &["! a redacted value differs"]);
    assert_eq!((status, output.contains("PRIVATE")), (1, false));
    for lab in &labs {
        assert!(!output.contains(fs::read_to_string(lab.path("id.key")).unwrap().lines().nth(2).unwrap()));
    }

    labs[0].write("services: {web: {endpoints: [10.0.0.1:80, 10.0.0.2:80]}}");
    labs[1].write("services: {web: {endpoints: [10.0.0.1:80, 10.0.0.2:81]}}");
    until("the one line that differs", async || {
        let (_, output, _) = diff(&["endpoints"]).await;
        let changed = output.lines().filter(|line| line.starts_with("- ") || line.starts_with("+ "));
        changed.map(|line| line.replace(' ', "")).eq(["-port_value:80", "+port_value:81"])
    })
    .await;
    let (status, _, log) = diff(&["clusters", "nope", "--delta"]).await;
    assert_eq!((status, log.contains("neither server has")), (1, true), "{log}");
    let (status, _, log) =
        run(&["get", "cds", "--server", &a, "--diff", &labs[1].at(1).to_string()], &[]).await;
    assert_eq!((status, log.contains("--diff: ")), (1, true), "{log}");
}
