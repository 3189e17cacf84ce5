//! TLS on the xDS port, and which clients may fetch a proxy's view.

use testkit::certs::Identity;
use testkit::xds::{ads_path, path};
use tonic::Code;

use super::*;

fn with_keys(fleet: &Fleet, identities: &str) -> String {
    fleet.authority.issue("shop.test").write(fleet.folder.path(), "shop");
    let listener = "{address: 127.0.0.1:8443, tls: {cert: shop.crt, key: shop.key}, routes: [{to: web}]}";
    format!(
        "services: {{web: {{}}}}\nproxies: {{edge: {{identities: [{identities}], listeners: [{listener}]}}}}"
    )
}

async fn fleet_with_identities(identities: &str) -> Fleet {
    let mut fleet = Fleet::new(STEERWAY, "");
    fleet.write(&with_keys(&fleet, identities));
    fleet.start(0).await;
    fleet
}

async fn open(fleet: &Fleet, identity: &Identity, path: &str, script: Script) -> Client {
    let (io, _) = fleet.authority.connect_as(Some(identity), fleet.address(0), SHARED_NAME).await.unwrap();
    Client::open(io, path, script).await
}

const LISTENER: &str = "edge/127.0.0.1:8443";

#[tokio::test]
async fn a_view_requires_a_listed_san_on_every_discovery_service_and_variant() {
    let fleet = fleet_with_identities(&format!("'{CLIENT}'")).await;
    let authorized = fleet.authority.issue(CLIENT);
    let other = fleet.authority.issue("edge,spiffe://steerway.test/other");
    let services = [
        (SDS, "secret.v3.SecretDiscoveryService", "Secrets", LISTENER),
        (LDS, "listener.v3.ListenerDiscoveryService", "Listeners", LISTENER),
        (RDS, "route.v3.RouteDiscoveryService", "Routes", LISTENER),
        (CDS, "cluster.v3.ClusterDiscoveryService", "Clusters", "web"),
        (EDS, "endpoint.v3.EndpointDiscoveryService", "Endpoints", "web"),
    ];
    for ((resource_type, service, method, name), variant) in
        services.iter().flat_map(|service| VARIANTS.map(|variant| (*service, variant)))
    {
        for path in [ads_path(variant), path(&format!("envoy.service.{service}"), method, variant)] {
            for asked in [name, "*"] {
                let mut client =
                    open(&fleet, &authorized, &path, Script::new(variant, "envoy", "edge")).await;
                assert_eq!(client.fetch(resource_type, &[asked]).await.names(), [name], "{path}");

                let mut claim = Script::new(variant, "envoy", "edge");
                claim.node.id = CLIENT.into();
                let mut client = open(&fleet, &other, &path, claim).await;
                client.subscribe(resource_type, &[asked]).await;
                let denial = client.receive().await.unwrap_err();
                assert_eq!(denial.code(), Code::PermissionDenied, "{path}");
                assert_has(
                    denial.message(),
                    &["spiffe://steerway.test/other", "`identities` of the proxy `edge`"],
                );
            }
        }
    }
}

#[tokio::test]
async fn no_other_view_holds_a_key_whatever_a_later_request_claims() {
    let fleet = fleet_with_identities(&format!("'{CLIENT}'")).await;
    let other = fleet.authority.issue("other.test");
    for (variant, (agent, proxy)) in VARIANTS
        .into_iter()
        .flat_map(|variant| [("grpc", "edge"), ("envoy", "unknown")].map(|node| (variant, node)))
    {
        let mut client = open(&fleet, &other, &ads_path(variant), Script::new(variant, agent, proxy)).await;
        client.fetch(CDS, &["*"]).await;
        client.script = Script::new(variant, "envoy", "edge");
        assert_eq!(client.fetch(SDS, &["*", LISTENER]).await.resources, []);
    }
}

#[tokio::test]
async fn a_stream_ends_when_its_identity_is_removed_or_its_proxy_appears() {
    let fleet = fleet_with_identities("Edge.Test").await;
    let identity = fleet.authority.issue("edge.test");
    let connect = async || {
        open(&fleet, &identity, &ads_path(Variant::Delta), Script::new(Variant::Delta, "envoy", "edge")).await
    };
    let mut client = connect().await;
    assert_eq!(client.fetch(SDS, &["*"]).await.names(), [LISTENER]);
    fleet.write(&with_keys(&fleet, "other.test"));
    // The new key may come first, since its file is written before the list.
    let denial = testkit::eventually("the stream to end", async || client.receive().await.err()).await;
    assert_eq!(denial.code(), Code::PermissionDenied);

    fleet.write("services: {}");
    fleet.replica(0).metric_reaches("steerway_proxies", 0).await;
    let mut early = connect().await;
    assert_eq!(early.fetch(SDS, &["*"]).await.resources, []);
    fleet.write(&with_keys(&fleet, "other.test"));
    assert_eq!(early.receive().await.unwrap_err().code(), Code::PermissionDenied);
}

#[tokio::test]
async fn the_next_handshake_uses_new_files_and_broken_ones_change_nothing() {
    let fleet = fleet_with_identities("edge.test").await;
    let expiry = async || {
        fleet.replica(0).metric(r#"steerway_certificate_expiry_timestamp_seconds{file="cert"}"#).await
    };
    let identity = fleet.authority.issue(CLIENT);
    let shown =
        async || fleet.authority.connect_as(Some(&identity), fleet.address(0), SHARED_NAME).await.unwrap().1;
    let renewed = fleet.authority.issue_until(SHARED_NAME, 2100);
    renewed.write(fleet.folder.path(), "0");
    assert_eq!((&shown().await, expiry().await), (renewed.cert.der(), 4_102_444_800));
    fs::write(fleet.path("0.key"), "half written").unwrap();
    assert_eq!(&shown().await, renewed.cert.der());
    fleet.replica(0).process.logs("the last good ones stay").await;

    let next = Authority::named("next");
    renewed.write(fleet.folder.path(), "0");
    next.issue(CLIENT).write(fleet.folder.path(), "client");
    let get = concat_args(
        &["get", "clusters", "--server", &fleet.address(0).to_string(), "--tls-server-name", SHARED_NAME],
        fleet.tls_flags("client"),
    );
    assert_has(&String::from_utf8_lossy(&run(&get).await.stderr), &["refuses this client's certificate"]);
    fs::write(fleet.path("ca.crt"), fleet.authority.pem() + &next.pem()).unwrap();
    assert_has(&stdout(&run(&get).await), &["name: web"]);
}

#[tokio::test]
async fn an_agent_uses_a_renewed_certificate_for_its_next_stream() {
    let fleet = fleet_with_identities(&format!("'{CLIENT}'")).await;
    fleet.authority.issue_until(CLIENT, 2001).write(fleet.folder.path(), "client");
    let agent = fleet.agent(&[]).await;
    let mut client = Client::ads(agent.xds, Script::new(Variant::Delta, "envoy", "edge")).await;
    client.subscribe(CDS, &["*"]).await;
    agent.process.logs("CertificateExpired").await;
    fleet.authority.issue(CLIENT).write(fleet.folder.path(), "client");
    assert_eq!(client.accept().await.names(), ["web"]);
}

#[tokio::test]
async fn envoy_verifies_each_server_against_its_own_address_and_follows_its_files() {
    let lab = Lab::with("");
    let mut fleet = Fleet::new(STEERWAY, &fleet_config(lab.at(8080), 9001));
    // The first server presents a certificate that is valid only for the second's address.
    fleet.authority.issue(&fleet.ips[1].to_string()).write(fleet.folder.path(), "0");
    fleet.authority.issue_until(CLIENT, 2001).write(fleet.folder.path(), "client");
    fleet.start(0).await;
    let servers = fleet.servers();
    let admin = lab.at(9901).to_string();
    let folder = fleet.path("");
    let args = [
        "bootstrap",
        "envoy",
        "--server",
        &servers,
        "--proxy",
        "edge",
        "--admin",
        &admin,
        "--sds-dir",
        &folder,
    ];
    let bootstrap = stdout(&run(&concat_args(&args, fleet.tls_flags("client"))).await);
    let envoy = Envoy::start(&bootstrap, lab.at(9901));
    until("Envoy to refuse the first", async || envoy.stat("ssl.fail_verify_san").await > 0).await;
    fleet.start(1).await;
    fleet.replica(1).process.logs("a client's certificate is refused").await;
    fleet.authority.issue(CLIENT).write(fleet.folder.path(), "client");
    envoy.ready().await;
    assert_eq!(fleet.loads().await, [0, 1, 0]);

    fs::write(lab.path("envoy.json"), bootstrap).unwrap();
    let doctor = stdout(&run(&["doctor", "--bootstrap", lab.path("envoy.json").to_str().unwrap()]).await);
    assert_has(
        &doctor,
        &[&format!("expected the name {}", fleet.ips[0]), "1 of 3 servers passed the checks"],
    );
}

#[tokio::test]
async fn grpc_and_probe_reach_a_server_over_mutual_tls() {
    let backend = Backend::start("web").await;
    let mut fleet = Fleet::new(
        STEERWAY,
        &format!("services: {{web: {{protocol: grpc, endpoints: [{}]}}}}", backend.address),
    );
    fleet.start(0).await;
    let plain = ["bootstrap", "grpc", "--server", &fleet.servers()];
    let bootstrap = stdout(&run(&concat_args(&plain, fleet.tls_flags("client"))).await);
    GrpcCore::start(&bootstrap).settles_on("web", &["web"]).await;
    GrpcCore::start_go(&bootstrap).settles_on("web", &["web"]).await;

    fs::write(fleet.path("grpc.json"), stdout(&run(&plain).await)).unwrap();
    let probe = [
        "probe",
        "xds:///web",
        "--bootstrap",
        &fleet.path("grpc.json"),
        "--duration",
        "100ms",
        "--timeout",
        "50s",
    ];
    assert!(run(&concat_args(&probe, fleet.tls_flags("client"))).await.status.success());
}

#[test]
fn unsafe_or_ineffective_flags_are_usage_errors() {
    let fleet = Fleet::new(STEERWAY, "services: {}");
    let file = fleet.path("0.yaml");
    let tls = fleet.tls_flags("0");
    for (args, fix) in [
        (vec!["serve", &file, "--listen", "0.0.0.0:0", &tls[1], &tls[2]], "--tls-client-ca"),
        (vec!["serve", &file, "--peers", "127.0.0.1:1", &tls[1], &tls[2]], "needs --tls-ca"),
        (vec!["agent", "--servers", "127.0.0.1:1", "--listen", "0.0.0.0:0"], "--insecure"),
        (vec!["agent", "--servers", "127.0.0.1:1", &tls[1], &tls[2]], "need --tls-ca"),
        (vec!["agent"], "--servers"),
    ] {
        let output = steerway(&args);
        assert_eq!(output.status.code(), Some(2), "{args:?}");
        assert_has(&String::from_utf8_lossy(&output.stderr), &[fix]);
    }
}

#[tokio::test]
async fn a_stream_ends_when_its_certificate_expires_or_its_ca_is_removed() {
    let fleet = fleet_with_identities(&format!("'{CLIENT}'")).await;
    let connect = async |identity: &Identity| {
        let script = Script::new(Variant::Delta, "envoy", "edge");
        let mut client = open(&fleet, identity, &ads_path(Variant::Delta), script).await;
        client.fetch(SDS, &["*"]).await;
        client
    };
    let end = std::time::SystemTime::now() + std::time::Duration::from_secs(8);
    let brief = fleet.authority.issue_ending(CLIENT, end);
    let lasting = fleet.authority.issue(CLIENT);
    brief.write(fleet.folder.path(), "client");
    let agent = fleet.agent(&[]).await;
    let mut local = Client::ads(agent.xds, Script::new(Variant::Delta, "envoy", "edge")).await;
    local.fetch(EDS, &["web"]).await;
    lasting.write(fleet.folder.path(), "client");
    let mut brief = connect(&brief).await;
    let mut lasting = connect(&lasting).await;

    let status = brief.receive().await.unwrap_err();
    assert_eq!(status.code(), Code::Unauthenticated);
    assert_has(status.message(), &["certificate expired"]);
    assert!(std::time::SystemTime::now() >= end);
    agent.metric_reaches("steerway_agent_server_streams_total", 2).await;

    let next = Authority::named("next");
    fs::write(fleet.path("ca.crt"), next.pem()).unwrap();
    assert_has(lasting.receive().await.unwrap_err().message(), &["no longer valid", "UnknownIssuer"]);
}
