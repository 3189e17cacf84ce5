//! The admin API against its OpenAPI document, its access checks, and CSDS.

use envoy_types::pb::envoy::service::status::v3::client_status_discovery_service_client::ClientStatusDiscoveryServiceClient;
use envoy_types::pb::envoy::service::status::v3::{ClientStatusRequest, ConfigStatus};
use envoy_types::pb::envoy::r#type::matcher::v3::{NodeMatcher, StringMatcher, string_matcher::MatchPattern};
use serde_json::Value;

use super::status::{client_with_id, says};
use super::*;

const OPENAPI: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/openapi.json");
const WITH_A_KEY: &str = "services: {web: {endpoints: [127.0.0.1:1]}}
proxies: {edge: {listeners: [{address: 127.0.0.1:8443, tls: {cert: id.crt, key: id.key}, routes: [{to: web}]}]}}";

async fn get(serve: &Serve, path: &str) -> (u16, String) {
    http::get_with(serve.admin, path, &[("host", "localhost")]).await
}

/// Connects an Envoy that holds a key, and a client `picky` that NACKs its cluster and subscribes to an unknown name.
async fn lab_with_clients() -> (Lab, Serve, Envoy, Client) {
    let lab = Lab::with("services: {}");
    lab.write_certificates();
    let serve = lab.serve().await;
    lab.write(WITH_A_KEY);
    drop(client_with_id(serve.xds, "picky").await.fetch(EDS, &["web"]).await);
    serve.metric_reaches("steerway_proxies", 1).await;
    let envoy = lab.envoy(&[]).await;
    let mut picky = client_with_id(serve.xds, "picky").await;
    picky.fetch(EDS, &["web", "wbe"]).await;
    picky.subscribe(CDS, &["web"]).await;
    let reply = picky.receive().await.unwrap();
    let nack = picky.script.nack(&reply, "no good");
    picky.send(nack).await;
    says(&serve, &["status"], &["1 synced, 0 behind, 1 rejecting"]).await;
    (lab, serve, envoy, picky)
}

#[tokio::test]
async fn every_response_matches_the_openapi_schema_and_holds_no_key() {
    let (lab, serve, _envoy, _picky) = lab_with_clients().await;
    let served: Value = serde_json::from_str(&get(&serve, "/v1/openapi.json").await.1).unwrap();
    if std::env::var_os("STEERWAY_TEST_REWRITE").is_some() {
        fs::write(OPENAPI, format!("{served:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_slice(&fs::read(OPENAPI).unwrap()).unwrap();
    assert!(
        served == committed,
        "docs/openapi.json is out of date: run this test with STEERWAY_TEST_REWRITE=1"
    );

    let key = fs::read_to_string(lab.path("id.key")).unwrap();
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.add_resource("file:///openapi.json", committed).unwrap();
    for (path, query, code) in [
        ("status", "", 200),
        ("status", "state=rejecting&reread_seconds=30", 200),
        ("status", "state=sleepy", 400),
        ("status", "offset=100000", 400),
        ("services", "search=W", 200),
        ("explain", "name=web", 200),
        ("explain", "name=edge", 200),
        ("explain", "name=picky", 200),
        ("explain", "name=wbe", 200),
        ("explain", "", 400),
    ] {
        let (status, body) = get(&serve, &format!("/v1/{path}?{query}")).await;
        assert_eq!(status, code, "{path}?{query}: {body}");
        assert!(!body.contains(key.lines().nth(1).unwrap()));
        let response = if code == 200 { "200" } else { "default" };
        let place = format!(
            "file:///openapi.json#/paths/~1v1~1{path}/get/responses/{response}/content/application~1json/schema"
        );
        let schema = compiler.compile(&place, &mut schemas).unwrap();
        schemas
            .validate(&serde_json::from_str(&body).unwrap(), schema)
            .unwrap_or_else(|error| panic!("{error:#}"));
        assert!(schemas.validate(&serde_json::json!({}), schema).is_err());
    }
    assert_eq!(serve.metric("steerway_xds_blank_answers_total").await.min(1), 1);
}

#[tokio::test]
async fn cross_site_reads_and_all_writes_are_refused() {
    let lab = Lab::with("services: {}");
    let serve = lab.serve_with(&["--admin-host", "steerway.internal"]).await;
    for (headers, code) in [
        (&[("host", "Steerway.internal:80")][..], 200),
        (&[("host", "[::1]:18001"), ("sec-fetch-site", "same-origin")], 200),
        (&[("host", "rebound.test")], 421),
        (&[("host", "localhost"), ("sec-fetch-site", "same-site")], 403),
    ] {
        assert_eq!(http::get_with(serve.admin, "/v1/status", headers).await.0, code, "{headers:?}");
    }
    assert_eq!(http::get_with(serve.admin, "/ready", &[("host", "rebound.test")]).await.0, 200);
    let mut connection = http::Connection::to(serve.admin).await.unwrap();
    assert_eq!(
        connection.send("POST", "/v1/status", &[("host", "localhost")], Vec::new()).await.unwrap().0,
        405
    );
}

#[tokio::test]
async fn csds_gives_each_resource_with_its_state_and_no_key() {
    let (lab, serve, _envoy, _picky) = lab_with_clients().await;
    let channel =
        tonic::transport::Endpoint::from_shared(format!("http://{}", serve.xds)).unwrap().connect_lazy();
    let mut csds = ClientStatusDiscoveryServiceClient::new(channel);
    let about = |pattern| ClientStatusRequest {
        node_matchers: vec![NodeMatcher {
            node_id: Some(StringMatcher { match_pattern: Some(pattern), ignore_case: true }),
            ..Default::default()
        }],
        ..Default::default()
    };
    let picky =
        csds.fetch_client_status(about(MatchPattern::Prefix("PICK".into()))).await.unwrap().into_inner();
    let states: Vec<_> =
        picky.config[0].generic_xds_configs.iter().map(|one| (&*one.name, one.config_status())).collect();
    assert_eq!(
        states,
        [("web", ConfigStatus::Error), ("wbe", ConfigStatus::NotSent), ("web", ConfigStatus::Synced)]
    );

    let requests = futures_util::stream::iter([about(MatchPattern::Exact("edge".into()))]);
    let envoy =
        csds.stream_client_status(requests).await.unwrap().into_inner().message().await.unwrap().unwrap();
    assert_eq!(envoy.config.len(), 1);
    let bytes = envoy.encode_to_vec();
    let key = fs::read_to_string(lab.path("id.key")).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains("BEGIN CERTIFICATE") && !text.contains(key.lines().nth(1).unwrap()));
}

#[tokio::test]
async fn a_client_certificate_is_not_authorized_to_list_clients() {
    let mut fleet = Fleet::new(STEERWAY, "services: {}");
    fleet.start(0).await;
    // This server has only a client's certificate, and lists the first as its peer.
    let peers = format!("--peers={}", fleet.address(0));
    let outsider =
        Serve::start(STEERWAY, concat_args(&[&fleet.path("0.yaml"), &peers], fleet.tls_flags("client")))
            .await;
    says(&outsider, &["status"], &["only a replica may ask about clients"]).await;
}

#[test]
fn off_loopback_only_probes_and_metrics_answer_without_the_token() {
    testkit::net::in_own_network(async {
        for args in [&["link", "set", "lo", "up"][..], &["address", "add", "192.0.2.1/32", "dev", "lo"]] {
            testkit::process::output(Command::new("ip"), args).await.unwrap();
        }
        let lab = Lab::with("services: {}");
        let remote = SocketAddr::from(([192, 0, 2, 1], 18001));
        let token = lab.path(".token");
        let token_flag = format!("--admin-token-file={}", token.display());
        fs::write(&token, "\u{feff}sesame\r\n").unwrap();
        let code = async |path: &str, authorization: &str| {
            http::get_with(remote, path, &[("host", "192.0.2.1"), ("authorization", authorization)]).await.0
        };
        let without_file = lab.serve_with(&["--admin=0.0.0.0:18001"]).await;
        assert_eq!(code("/v1/status", "Bearer sesame").await, 401);
        drop(without_file);

        let serve = lab.serve_with(&["--admin=0.0.0.0:18001", &token_flag]).await;
        for path in
            ["/", "/page/main.js", "/v1/status", "/v1/services", "/v1/explain?name=x", "/v1/openapi.json"]
        {
            // The Basic value is `any:sesame`, as a browser sends it.
            for (authorization, expected) in [
                ("", 401),
                ("Bearer ", 401),
                ("Bearer sesam", 401),
                ("bearer sesame", 200),
                ("Basic YW55OnNlc2FtZQ==", 200),
            ] {
                assert_eq!(code(path, authorization).await, expected, "{path} with {authorization}");
            }
            let local = http::get_with((Ipv4Addr::LOCALHOST, 18001).into(), path, &[("host", "localhost")]);
            assert_eq!(local.await.0, 200);
        }
        for path in ["/ready", "/live", "/metrics"] {
            assert_eq!(code(path, "").await, 200);
        }
        for (site, expected) in [("none", 200), ("cross-site", 403)] {
            let by_name =
                [("host", "steerway.test"), ("authorization", "Bearer sesame"), ("sec-fetch-site", site)];
            assert_eq!(http::get_with(remote, "/v1/status", &by_name).await.0, expected);
        }
        let refused = run(&["status", "--admin=192.0.2.1:18001"]).await;
        assert_has(&String::from_utf8_lossy(&refused.stderr), &["--admin-token-file"]);
        assert!(
            run(&["status", "--wait=50s", "--admin=192.0.2.1:18001", &token_flag]).await.status.success()
        );

        fs::write(&token, "").unwrap();
        assert_eq!([code("/", "Bearer sesame").await, code("/", "Bearer ").await], [401, 401]);
        assert!(!serve.process.log().contains("sesame"));

        let mut idle = Vec::new();
        for _ in 0..200 {
            idle.push(tokio::net::TcpStream::connect(remote).await.unwrap());
        }
        serve.process.logs("too many admin connections").await;
        assert_eq!(http::get((Ipv4Addr::LOCALHOST, 18001).into(), "/live").await.0, 200);
    });
}
