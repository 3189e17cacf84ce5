//! The alerts and the dashboard of `deploy/monitoring`, against promtool and what is really exported.

use regex::Regex;
use serde_json::{Value, json};

use super::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/monitoring");
const ALERTS: &str = include_str!("../../../../deploy/monitoring/alerts.yaml");
const CASES: &str = include_str!("../../../../deploy/monitoring/alerts.test.yaml");
const DASHBOARD: &str = include_str!("../../../../deploy/monitoring/dashboard.json");
const TROUBLESHOOTING: &str = include_str!("../../../../docs/troubleshooting.md");

fn promtool(args: &[&str], input: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let mut command = Command::new(testkit::process::peer("monitoring", "STEERWAY_TEST_PROMTOOL"));
    let output = command.args(args).current_dir(FOLDER).stdin(file.reopen().unwrap()).output().unwrap();
    let printed = stdout(&output) + &String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "promtool {args:?}: {printed}");
    printed
}

/// The first group of each match.
fn captures<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

fn dashboard_queries() -> Vec<String> {
    let dashboard: Value = serde_json::from_str(DASHBOARD).unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter().filter(|panel| panel["type"] != "row");
    let targets = panels.flat_map(|panel| panel["targets"].as_array().unwrap());
    targets.map(|target| target["expr"].as_str().unwrap().replace("$__rate_interval", "5m")).collect()
}

/// promtool lints the older format, in which a counter's family has the suffix of its samples.
fn as_prometheus_text(open_metrics: &str) -> String {
    captures(r"# TYPE (\w+) counter", open_metrics).into_iter().fold(open_metrics.into(), |text, name| {
        text.replace(&format!("# HELP {name} "), &format!("# HELP {name}_total "))
            .replace(&format!("# TYPE {name} "), &format!("# TYPE {name}_total "))
    })
}

#[test]
fn each_alert_fires_in_its_case_and_has_a_paragraph() {
    let alerts = BTreeSet::from_iter(captures(r"- alert: (\w+)", ALERTS));
    assert_has(
        &promtool(&["check", "rules", "alerts.yaml"], ""),
        &[&format!("{} rules found", alerts.len())],
    );
    promtool(&["test", "rules", "alerts.test.yaml"], "");
    assert_eq!(BTreeSet::from_iter(captures(r"- alertname: (\w+)", CASES)), alerts);
    assert_eq!(BTreeSet::from_iter(captures(r"### (Steerway\w+)\n\n\w", TROUBLESHOOTING)), alerts);
}

#[test]
fn every_query_of_the_dashboard_parses() {
    let queries = dashboard_queries();
    let rules: Value = queries
        .iter()
        .enumerate()
        .map(|(n, query)| json!({"record": format!("query{n}"), "expr": query}))
        .collect();
    let file = json!({"groups": [{"name": "dashboard", "rules": rules}]}).to_string();
    let found = format!("{} rules found", DASHBOARD.matches("\"expr\"").count());
    assert_has(&promtool(&["check", "rules", "/dev/stdin"], &file), &[&found]);
}

#[tokio::test]
async fn every_queried_metric_is_exported_and_passes_promtool() {
    let config = |status| {
        format!(
            "proxies: {{edge: {{rollout: {{}}, listeners: [{{address: 127.0.0.1:80, routes: [{{respond: {status}}}]}}]}}}}"
        )
    };
    let mut fleet = Fleet::new(STEERWAY, &config(200));
    fleet.start(0).await;
    // Only a change that is staged has the gauges of rollouts.
    fleet.write(&config(404));
    rollouts::reaches(fleet.replica(0), "waiting").await;
    // Only a member of the mesh has all metrics.
    let agent = fleet.agent(&["--token-file=none"]).await;
    let mut exported = String::new();
    for admin in [fleet.replica(0).admin, agent.admin] {
        let (_, text) = http::get(admin, "/metrics").await;
        promtool(&["check", "metrics"], &as_prometheus_text(&text));
        exported += &text;
    }

    let missing = not_exported("steerway", &exported);
    assert!(missing.is_empty(), "not exported: {missing:#?}");
}

/// The metrics with this prefix that a query names, and that have no sample with the labels which it uses.
fn not_exported(prefix: &str, exported: &str) -> BTreeSet<String> {
    let alerts = captures(r"(?s)expr: (.*?)\n +(?:for|labels):", ALERTS).into_iter().map(String::from);
    let groups = Regex::new(r"(by|on) \([^)]*\)").unwrap();
    let mut missing = BTreeSet::new();
    for query in dashboard_queries().into_iter().chain(alerts) {
        assert!(query.contains("steerway_") || query.contains("envoy_"), "{query}");
        let grouped = captures(r"by \(([^)]*)\)", &query).into_iter().flat_map(|labels| labels.split(", "));
        let grouped: Vec<_> = grouped.filter(|label| *label != "job").collect();
        let without_groups = groups.replace_all(&query, "");
        let selectors = captures(r"\b((?:steerway|envoy)_\w+(\{[^}]*\})?)", &without_groups);
        for selector in selectors.into_iter().filter(|selector| selector.starts_with(prefix)) {
            let name = selector.split('{').next().unwrap();
            let mut labels: Vec<_> =
                captures(r#"(\w+="\w*")"#, selector).into_iter().map(String::from).collect();
            let grouped = grouped.iter().filter(|label| **label != "le" || name.ends_with("_bucket"));
            labels.extend(grouped.map(|label| format!("{label}=")));
            let mut samples = exported.lines().filter(|line| line.split(['{', ' ']).next() == Some(name));
            if !samples.any(|sample| labels.iter().all(|label| sample.contains(label))) {
                missing.insert(format!("{name} with {labels:?}"));
            }
        }
    }
    missing
}

#[tokio::test]
async fn envoy_exports_every_queried_metric_and_counts_each_failure_once() {
    let lab = Lab::with(
        "services:
  web: {endpoints: [127.0.0.1:9001]}
  refusing: {endpoints: [127.0.0.1:9002]}
  empty: {}
proxies: {edge: {listeners: [{address: 127.0.0.1:8080, routes: [
  {match: {path: /refusing}, to: refusing}, {match: {path: /empty}, to: empty}, {to: web}]}]}}",
    );
    let backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let agent = agent_envoy::agent_with_envoy(&lab, &[]).await;
    agent.ready().await;
    assert_eq!(lab.get("/", &[]).await, "web");
    backend.fail_next(1);
    for path in ["/", "/refusing", "/empty"] {
        assert_eq!(lab.get(path, &[]).await, "503");
    }

    // This is what the chart asks for. Envoy publishes its histograms only every few seconds.
    let exported = testkit::eventually("a histogram", async || {
        let (_, text) = http::get(agent.admin, "/envoy/metrics?usedonly=true").await;
        text.contains("envoy_cluster_upstream_rq_time_count{envoy_cluster_name=\"web\"} 2").then_some(text)
    })
    .await;
    assert!(!not_exported("envoy", "").is_empty());
    assert_eq!(not_exported("envoy", &exported), BTreeSet::new());
    for (class, service) in [(2, "web"), (5, "web"), (5, "refusing"), (5, "empty")] {
        let labels = format!("envoy_response_code_class=\"{class}\",envoy_cluster_name=\"{service}\"");
        assert_has(&exported, &[&format!("envoy_cluster_upstream_rq_xx{{{labels}}} 1\n")]);
    }
    assert_has(&exported, &["envoy_cluster_upstream_cx_none_healthy{envoy_cluster_name=\"empty\"} 1\n"]);
}

#[tokio::test]
async fn the_agent_counts_moves_refusals_and_failed_connections() {
    let mut fleet = Fleet::new(
        STEERWAY,
        &fleet_config("127.0.0.1:8080".parse().unwrap(), 1).replace(CLIENT, "other.test"),
    );
    fleet.flags.push("--max-streams=1".into());
    fleet.start(0).await;
    let agent = fleet.agent(&[]).await;
    let counts = async |agent: &Serve, name: &str, reason: &str| {
        let series = format!("steerway_agent_{name}_total{{reason=\"{reason}\"}}");
        until(&series, async || agent.metric(&series).await > 0).await;
    };
    let connect = async |kind, proxy| {
        let mut client = Client::ads(agent.xds, Script::new(Variant::Delta, kind, proxy)).await;
        client.subscribe(CDS, &["*"]).await;
        client
    };
    counts(&agent, "connect_failures", "unreachable").await;
    let denied = connect("envoy", "edge").await;
    counts(&agent, "refusals", "identity").await;
    drop(denied);
    let mut first = connect("grpc", "").await;
    first.accept().await;
    let second = connect("grpc", "").await;
    counts(&agent, "refusals", "full").await;
    drop(second);
    agent.metric_reaches("steerway_agent_streams ", 1).await;
    assert_eq!(agent.metric("steerway_agent_moves_total").await, 0);

    fleet.start(1).await;
    fleet.kill(0).await;
    counts(&agent, "moves", "failure").await;
    fleet.start(0).await;
    fleet.write_for(1, "services: {web: {protocol: htp}}");
    counts(&agent, "moves", "advised").await;
    counts(&fleet.agent(&["--tls-server-name=wrong.test"]).await, "connect_failures", "tls").await;
}
