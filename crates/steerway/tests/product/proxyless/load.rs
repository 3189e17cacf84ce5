//! Load reports from each kind of client, and weights from the backends' own reports.

use steerway_tonic::OrcaLayer;
use testkit::browser::Browser;
use testkit::grpc_core::grpc_server;
use testkit::text_grpc::TextService;

use super::*;
use crate::agent_envoy::agent_with_envoy;

const ALL: [&str; 2] = ["a1", "b1"];

async fn load_reaches(serve: &Serve, expected: Value) {
    let requests = |zones: &Value| zones[0]["requests"].as_u64();
    let reported = testkit::eventually("all load reports", async || {
        let zones = api(serve, "status").await["load"][0]["zones"].clone();
        (requests(&zones) >= requests(&expected)).then_some(zones)
    });
    assert_eq!(reported.await, expected);
}

/// Envoy counts a cluster's requests from the first report after it got the cluster.
async fn envoy_has_reported(admin: SocketAddr) {
    until("Envoy's first report", async || {
        let (_, stats) = http::get(admin, "/stats?filter=load_reporter.responses").await;
        // The first message only opens the stream.
        stats.trim().rsplit(' ').next().and_then(|count| count.parse::<u32>().ok()) >= Some(2)
    })
    .await;
}

fn zone_load(zone: &str, requests: u64, errors: u64, cross_zone: u64) -> Value {
    json!({"zone": zone, "requests": requests, "errors": errors, "cross_zone": cross_zone})
}

#[tokio::test]
async fn the_reports_of_every_kind_of_client_add_up_in_status_explain_the_page_and_the_metrics() {
    let lab = Lab::with(&zoned(&ALL, &[]));
    let backends = lab.zoned_backends(&ALL).await;
    let open_port = lab.at(18002).to_string();
    let serve = lab.serve_with(&["--grpc-listen", &open_port]).await;
    let envoy = lab.envoy(&["--zone", "a"]).await;
    envoy_has_reported(envoy.admin).await;
    let mut clients = Vec::new();
    for (kind, flags) in [
        (ClientKind::Channel, &["--zone", "a"][..]),
        (ClientKind::Go, &["--zone", "a", "--server", &open_port]),
        (ClientKind::Core, &["--zone", "a"]),
    ] {
        let mut client = AnyClient::start(kind, &lab.grpc_bootstrap(flags));
        backends[0].fail_next(3);
        assert_eq!(client.call("api", 50).await, [("UNAVAILABLE".into(), 3), ("a1".into(), 47)].into());
        clients.push(client);
    }
    backends[0].fail_next(1);
    assert_eq!(lab.outcomes("/", &[]).await.iter().filter(|outcome| *outcome == "a1").count(), 39);
    load_reaches(&serve, json!([zone_load("a", 190, 10, 0)])).await;

    let imbalance =
        "its backends in `a` took 100% of its requests in the last minute, and have 50% of its weight";
    for command in [&["status"][..], &["explain", "api"]] {
        let text =
            says(&serve, command, &["Load in the last minute", "zone imbalance: api", imbalance]).await;
        assert!(
            text.lines().any(|line| line.split_whitespace().eq(["api", "a", "190", "10", "0"])),
            "{text}"
        );
    }
    let labels = r#"{service="api",zone="a"}"#;
    assert_eq!(serve.metric(&format!("steerway_load_requests_total{labels}")).await, 190);
    assert_eq!(serve.metric(&format!("steerway_load_errors_total{labels}")).await, 10);
    let mut browser = Browser::at(&format!("http://{}/", serve.admin)).await;
    browser.shows("[aria-label=Load]", "190").await;
    browser.shows("[aria-label=Problems]", "Zone imbalance").await;
    browser.click("[aria-label=Load] a").await;
    browser.shows("[data-title='From other zones']", "0").await;
    browser.shows("[aria-label=Load] [data-title=Errors]", "5.26%").await;
    browser.close().await;
}

#[tokio::test]
async fn reports_pass_an_agent_with_its_zone_and_replicas_add_them_up() {
    let lab = Lab::with(&zoned(&ALL, &["b1"]));
    let _backends = lab.zoned_backends(&ALL).await;
    let [first, second] = [18000, 18002].map(|port| lab.at(port).to_string());
    let peers = format!("{first},{second}");
    let serve = lab.serve_with(&["--peers", &peers]).await;
    let folder = lab.folder.path().to_str().unwrap();
    let other = Serve::start(STEERWAY, [folder, "--listen", &second, "--peers", &peers]).await;
    let agent = agent_with_envoy(&lab, &["--zone", "b"]).await;
    agent.ready().await;
    envoy_has_reported(lab.at(9901)).await;
    assert_eq!(lab.outcomes("/", &[]).await, ["a1"; 40]);
    let mut clients = Vec::new();
    for server in [agent.xds.to_string(), second] {
        clients.push(AnyClient::start(ClientKind::Go, &lab.grpc_bootstrap(&["--server", &server])));
        assert_eq!(clients.last_mut().unwrap().call("api", 30).await, [("a1".into(), 30)].into());
    }
    for replica in [&serve, &other] {
        load_reaches(replica, json!([zone_load("a", 100, 0, 70)])).await;
    }
    assert_eq!(other.metric("steerway_load_requests_total").await, 30);
    // The other zone has no backend to take any.
    assert_eq!(api(&serve, "status").await["problems"], json!([]));
}

#[tokio::test]
async fn a_client_adds_no_service_or_zone_and_a_bad_report_ends_only_its_stream() {
    use envoy_types::pb::envoy::config::endpoint::v3::{ClusterStats, UpstreamLocalityStats};
    use envoy_types::pb::envoy::service::load_stats::v3::LoadStatsRequest;
    use steerway_xds::internal::{LRS_PATH, framed};

    let odd = "a\"\\";
    let lab = Lab::with(
        &json!({"services": {"api": {"endpoints": [{"address": "127.0.0.1:1", "zone": odd}]}}}).to_string(),
    );
    let serve = lab.serve().await;
    let stats = |cluster: &str, zone: &str| ClusterStats {
        cluster_name: cluster.into(),
        total_dropped_requests: 2,
        upstream_locality_stats: vec![UpstreamLocalityStats {
            locality: Some(core::Locality { zone: zone.into(), ..Default::default() }),
            total_successful_requests: 5,
            ..Default::default()
        }],
        ..Default::default()
    };
    let cluster_stats = vec![stats("api", odd), stats("api (sticky)", "made up"), stats("made up", odd)];
    let (response, mut upload) =
        testkit::faults::callers::Grpc::to(serve.xds).await.open(LRS_PATH, &[]).await.unwrap();
    for message in [LoadStatsRequest { node: None, cluster_stats }.encode_to_vec(), vec![0x12, 9, 1]] {
        upload.send_data(framed(&message), false).unwrap();
    }
    let mut body = response.await.unwrap().into_body();
    while body.data().await.is_some() {}
    assert_eq!(body.trailers().await.unwrap().unwrap()["grpc-status"], "3");

    let zones = json!([{"zone": null, "requests": 5, "errors": 0, "cross_zone": 0}, zone_load(odd, 5, 0, 0)]);
    let expected = json!([{"service": "api", "requests": 10, "errors": 0, "dropped": 4, "zones": zones}]);
    assert_eq!(api(&serve, "status").await["load"], expected);
    assert_eq!(serve.metric(r#"steerway_load_requests_total{service="api",zone="a\"\\"}"#).await, 5);
}

/// The idle backend is a tonic server and the busy one grpc-go's, and then the other way round.
#[tokio::test]
async fn weighted_round_robin_follows_the_reports_of_tonic_and_of_grpc_go() {
    let lab = Lab::with(&one_service(
        "api",
        "protocol: grpc, balancer: weighted_round_robin, endpoints: [127.0.0.1:9001, 127.0.0.1:9002]",
    ));
    let _serve = lab.serve().await;
    let orca = OrcaLayer::new();
    let mut tonic = tokio::task::JoinSet::new();
    let mut builder = tonic::transport::Server::builder().layer(orca.clone());
    tonic.spawn(builder.add_service(TextService(|_: &_| "tonic".into())).serve(lab.at(9001)));
    let _go = grpc_server("grpc-go", lab.at(9002), &lab.grpc_bootstrap(&["--service", "api"]));
    let envoy = lab.envoy(&[]).await;
    let to_envoy =
        tonic::transport::Endpoint::new(format!("http://{}", lab.at(8080))).unwrap().connect_lazy();
    let bootstrap = lab.grpc_bootstrap(&[]);
    let mut clients = [ClientKind::Channel, ClientKind::Go].map(|kind| AnyClient::start(kind, &bootstrap));
    for (utilization, idle) in [(0.001, "tonic"), (1000.0, "grpc-go")] {
        orca.set_application_utilization(utilization);
        until(&format!("{idle} to get most calls"), async || {
            let mut of_idle = vec![0];
            for _ in 0..100 {
                let answer =
                    testkit::text_grpc::call(to_envoy.clone(), "Who", &[], testkit::WAIT_LIMIT).await;
                of_idle[0] += u64::from(answer.is_ok_and(|name| name == idle));
            }
            for client in &mut clients {
                of_idle.push(client.call("api", 100).await.get(idle).copied().unwrap_or(0));
            }
            of_idle.iter().all(|&calls| calls > 80)
        })
        .await;
    }
    envoy.assert_no_config_errors().await;
}
