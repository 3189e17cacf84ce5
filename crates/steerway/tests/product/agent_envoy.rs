//! The agent with real Envoy, as a separate process and as its child.

use std::os::unix::fs::PermissionsExt;

use testkit::http::Load;
use testkit::process::peer;

use super::*;

in_both_variants!(route_moves_through_the_agent_lose_nothing, a_restarted_server_does_not_disturb_envoy);

async fn route_moves_through_the_agent_lose_nothing(flags: &[&str]) {
    let config = |n: u16| one_service(&format!("v{n}"), &format!("endpoints: [127.0.0.1:{}]", 9000 + n % 2));
    let lab = Lab::with(&config(0));
    let _backends = [lab.backend(9000, "0").await, lab.backend(9001, "1").await];
    let _serve = lab.serve().await;
    let agent = lab.agent(&[]).await;
    let envoy = lab.start_envoy(agent.xds, flags);
    envoy.ready().await;
    let load = Load::on(lab.at(8080), 8).await;
    for n in 1..=20 {
        lab.write(&config(n));
        until("the route to move", async || lab.get("/", &[]).await == (n % 2).to_string()).await;
    }
    envoy.stat_reaches("cluster_manager.active_clusters", 2).await;
    assert_eq!(load.end().await, [""; 0]);
    envoy.assert_no_config_errors().await;
}

async fn a_restarted_server_does_not_disturb_envoy(flags: &[&str]) {
    let config =
        |timeout| one_service("web", &format!("endpoints: [127.0.0.1:9001], connect_timeout: {timeout}s"));
    let lab = Lab::with(&config(1));
    let _backend = lab.backend(9001, "web").await;
    let first = lab.serve().await;
    let agent = lab.agent(&[]).await;
    let envoy = lab.start_envoy(agent.xds, flags);
    envoy.ready().await;
    let updates = envoy.stat("update_success").await;
    let with_vhds = first.metric("steerway_xds_responses_total{type=\"virtual_hosts\"}").await.min(1);
    drop(first);
    let second = lab.serve().await;
    second.metric_reaches("steerway_xds_acks_total", 5 + with_vhds).await;
    assert_eq!(envoy.stat("update_success").await, updates);

    // A cluster that changed meanwhile needs its unchanged endpoints again.
    drop(second);
    lab.write(&config(2));
    let _third = lab.serve().await;
    envoy.stat_reaches("cluster_manager.cluster_modified", 1).await;
    envoy.stat_reaches("cluster_manager.warming_clusters", 0).await;
    // Envoy still has its first ADS stream, and its first stream of load reports.
    assert_eq!(
        (lab.get("/", &[]).await, envoy.stat("cluster.steerway_xds.upstream_rq_total").await),
        ("web".into(), 2)
    );
    envoy.assert_no_config_errors().await;
}

pub(crate) async fn agent_with_envoy(lab: &Lab, flags: &[&str]) -> Serve {
    let envoy = peer("Envoy", "STEERWAY_TEST_ENVOY");
    let admin = lab.at(9901).to_string();
    let envoy_flags = [
        "--envoy",
        envoy.to_str().unwrap(),
        "--proxy",
        "edge",
        "--envoy-admin",
        &admin,
        "--",
        "--concurrency",
        "1",
        "-l",
        "warn",
    ];
    lab.agent(&[flags, &envoy_flags].concat()).await
}

#[tokio::test]
async fn envoy_stays_unready_until_the_first_xds_response() {
    let lab = Lab::with(&one_service("web", ""));
    let agent = agent_with_envoy(&lab, &[]).await;
    until("Envoy's default initial fetch timeout to pass", async || {
        let info =
            serde_json::from_str::<serde_json::Value>(&http::get(lab.at(9901), "/server_info").await.1)
                .unwrap_or_default();
        info["uptime_current_epoch"].as_str().and_then(|uptime| uptime.trim_end_matches('s').parse().ok())
            > Some(16)
    })
    .await;
    for (admin, path, status) in
        [(lab.at(9901), "/ready", 503), (agent.admin, "/ready", 503), (agent.admin, "/live", 200)]
    {
        assert_eq!(http::get(admin, path).await.0, status);
    }
    let _serve = lab.serve().await;
    agent.ready().await;
    assert_eq!(lab.get("/", &[]).await, "503");
}

#[tokio::test]
async fn sigterm_lets_an_in_flight_request_finish() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let mut agent = agent_with_envoy(&lab, &[]).await;
    until("traffic", async || lab.get("/", &[]).await == "web").await;
    let before = backend.requests();
    let stop = async {
        until("the request to arrive", async || backend.requests() > before).await;
        agent.process.signal("TERM");
        until("the agent to go unready", async || http::get(agent.admin, "/ready").await.0 == 503).await;
        agent.process.ended().await
    };
    let (answer, status) = tokio::join!(lab.get("/", &[("x-delay-ms", "3000")]), stop);
    assert_eq!((&*answer, status.code()), ("web", Some(0)));
}

#[tokio::test]
async fn draining_is_bounded() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let _backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let mut agent = agent_with_envoy(&lab, &["--drain-time", "1s"]).await;
    until("traffic", async || lab.get("/", &[]).await == "web").await;
    let _idle = tokio::net::TcpStream::connect(lab.at(8080)).await.unwrap();
    assert!(agent.process.terminate().await.success());
    assert_has(&agent.process.log(), &["--drain-time is over"]);
}

#[tokio::test]
async fn signals_reach_the_child_and_the_agent_exits_with_its_status() {
    let lab = Lab::with("");
    fs::write(
        lab.path("envoy"),
        "#!/bin/sh\ntrap 'exit 42' USR1\necho \"got $*\" >&2\nwhile :; do sleep 0.1; done\n",
    )
    .unwrap();
    fs::set_permissions(lab.path("envoy"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut agent = lab
        .agent(&["--envoy", lab.path("envoy").to_str().unwrap(), "--proxy", "edge", "--", "--base-id", "7"])
        .await;
    agent.process.logs("--drain-strategy immediate --file-flush-interval-msec 500 --base-id 7").await;
    agent.process.signal("USR1");
    assert_eq!(agent.process.ended().await.code(), Some(42));
}

#[tokio::test]
async fn a_killed_agent_leaves_no_envoy_behind() {
    let lab = Lab::with(&one_service("web", ""));
    let _serve = lab.serve().await;
    let agent = agent_with_envoy(&lab, &[]).await;
    agent.ready().await;
    assert_eq!(lab.get("/", &[]).await, "503");
    agent.process.signal("KILL");
    until("Envoy's port to close", async || lab.get("/", &[]).await == "0").await;
}

#[tokio::test]
async fn envoys_metrics_are_served_and_nothing_else_of_its_admin_interface() {
    let lab = Lab::with(&one_service("web", ""));
    let _serve = lab.serve().await;
    let envoy = peer("Envoy", "STEERWAY_TEST_ENVOY");
    let agent =
        lab.agent(&["--envoy", envoy.to_str().unwrap(), "--proxy", "edge", "--", "--concurrency", "1"]).await;
    agent.ready().await;
    let unused = "envoy_cluster_update_rejected{envoy_cluster_name=\"web\"} 0";
    for (path, has_unused) in [("/envoy/metrics", true), ("/envoy/metrics?usedonly", false)] {
        let (status, text) = http::get(agent.admin, path).await;
        assert_eq!((status, text.contains(unused)), (200, has_unused));
        assert_has(&text, &["envoy_server_live{} 1"]);
    }
    for (method, path, status) in [
        ("GET", "/envoy/metrics?filter=web", 400),
        ("GET", "/envoy/metrics?usedonly&format=json", 400),
        ("GET", "/envoy/metrics/../config_dump", 404),
        ("GET", "/envoy/config_dump", 404),
        ("POST", "/envoy/quitquitquit", 404),
        ("POST", "/envoy/metrics", 405),
    ] {
        let mut connection = http::Connection::to(agent.admin).await.unwrap();
        assert_eq!(connection.send(method, path, &[], Vec::new()).await.unwrap().0, status, "{path}");
    }
}

#[tokio::test]
async fn a_scrape_says_why_there_are_no_metrics_of_envoy() {
    let lab = Lab::with("");
    fs::write(lab.path("envoy"), "#!/bin/sh\nexec sleep 600\n").unwrap();
    fs::set_permissions(lab.path("envoy"), PermissionsExt::from_mode(0o755)).unwrap();
    let program = lab.path("envoy");
    for (flags, expected, why) in [
        (&[][..], 404, "start it with --envoy"),
        (&["--envoy", program.to_str().unwrap(), "--proxy", "edge"], 502, "does not answer"),
    ] {
        let agent = lab.agent(flags).await;
        let (status, text) = http::get(agent.admin, "/envoy/metrics").await;
        assert_eq!(status, expected);
        assert_has(&text, &[why]);
    }
}
