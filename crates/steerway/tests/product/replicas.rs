//! Three replicas: load balancing, the stream limit, staleness, and failures under load.

use steerway_client::{Bootstrap, Tls, Watch};
use testkit::http::Load;

use super::*;

const WEB: &str = "services: {web: {endpoints: [127.0.0.1:9001]}}";

/// One of our own clients, which watches the endpoints of `web`.
fn watcher(fleet: &Fleet) -> (steerway_client::Client, Watch<Resource>) {
    let tls =
        Tls::new().ca(fleet.path("ca.crt")).identity(fleet.path("client.crt"), fleet.path("client.key"));
    let servers = Bootstrap::builder(fleet.address(0).to_string())
        .replica(fleet.address(1).to_string())
        .replica(fleet.address(2).to_string());
    let client = steerway_client::Client::builder(servers.tls(tls).build().unwrap()).build().unwrap();
    let watch = client.watch_resource(EDS, "web");
    (client, watch)
}

fn held(watch: &Watch<Resource>) -> Vec<String> {
    match watch.state() {
        steerway_client::State::Present(endpoints) => addresses(&endpoints),
        _ => Vec::new(),
    }
}

async fn scripted_client(fleet: &Fleet, index: usize) -> Client {
    let identity = fleet.authority.issue(CLIENT);
    let (io, _) =
        fleet.authority.connect_as(Some(&identity), fleet.address(index), SHARED_NAME).await.unwrap();
    let mut client =
        Client::open(io, &testkit::xds::ads_path(Variant::Delta), Script::new(Variant::Delta, "grpc", ""))
            .await;
    client.subscribe(EDS, &["web"]).await;
    client
}

/// Starts four agents with real Envoys, and then 96 with scripted clients.
async fn scale_up(fleet: &Fleet, flags: &[&str]) -> Vec<(Serve, Option<Client>)> {
    let lab = Lab::with("");
    let mut agents = Vec::new();
    let _backend = lab.backend(9001, "web").await;
    let proxy = |n: u16| {
        format!(
            "edge{n}: {{identities: ['{CLIENT}'], listeners: [{{address: {}, routes: [{{to: web}}]}}]}}",
            lab.at(8080 + n)
        )
    };
    fleet.write(&format!(
        "services: {{web: {{endpoints: [{}]}}}}\nproxies: {{{}}}",
        lab.at(9001),
        [0, 1, 2, 3].map(proxy).join(", ")
    ));
    for n in 0..4 {
        agents.push((fleet.agent_with_envoy(&format!("edge{n}"), flags).await, None));
        until("traffic through each Envoy", async || http::get(lab.at(8080 + n), "/").await.1 == "web").await;
    }
    for _ in 4..100 {
        let agent = fleet.agent(flags).await;
        let mut client = Client::ads(agent.xds, Script::new(Variant::Delta, "envoy", "edge0")).await;
        assert_eq!(client.fetch(CDS, &["*"]).await.names(), ["web"]);
        agents.push((agent, Some(client)));
    }
    agents
}

async fn a_hundred_agents_spread(flags: &[&str]) {
    let mut fleet = Fleet::new(STEERWAY, WEB);
    fleet.start_all().await;
    let _agents = scale_up(&fleet, flags).await;
    until("an even spread", async || fleet.loads().await.iter().all(|load| (30..=36).contains(load))).await;
}

#[tokio::test]
async fn agents_that_list_ips_are_all_configured_with_no_server_name() {
    a_hundred_agents_spread(&[]).await;
}

#[tokio::test]
async fn agents_that_list_ips_are_all_configured_with_a_shared_server_name() {
    a_hundred_agents_spread(&["--tls-server-name", SHARED_NAME]).await;
}

#[tokio::test]
async fn with_the_first_ip_as_every_name_one_replica_serves_all_and_the_certificate_is_blamed() {
    let mut fleet = Fleet::new(STEERWAY, WEB);
    fleet.flags.push("--log-level=debug".into());
    fleet.start_all().await;
    let first = fleet.ips[0].to_string();
    let agents = scale_up(&fleet, &["--tls-server-name", &first]).await;
    assert_eq!(fleet.loads().await, [100, 0, 0]);
    for (agent, _) in &agents {
        agent.process.logs("certificate not valid for name").await;
    }
    let log = fleet.replica(0).process.log();
    assert!(
        log.contains("client connected") && !log.contains("client left") && !log.contains("stream failed")
    );
    let doctor = run(&concat_args(
        &["doctor", "--servers", &fleet.servers(), "--tls-server-name", &first],
        fleet.tls_flags("client"),
    ))
    .await;
    let mismatch =
        format!("expected the name {first}, but its certificate is for [{}, {SHARED_NAME}]", fleet.ips[1]);
    assert_has(
        &stdout(&doctor),
        &[&mismatch, &format!("use --tls-server-name {SHARED_NAME}"), "1 of 3 servers passed the checks"],
    );
    assert_eq!(doctor.status.code(), Some(1));
}

#[tokio::test]
async fn clients_spread_to_new_replicas_with_few_moves() {
    let mut fleet = Fleet::new(STEERWAY, WEB);
    // At this level every "client connected" line is written.
    fleet.flags.push("--log-level=debug".into());
    fleet.start(0).await;
    let clients: Vec<_> = (0..30).map(|_| watcher(&fleet)).collect();
    until("all on the first", async || fleet.loads().await[0] == 30).await;
    fleet.start(1).await;
    fleet.start(2).await;
    until("an even spread", async || {
        assert!(clients.iter().all(|(_, watch)| watch.problem().is_none()));
        fleet.loads().await == [10; 3]
    })
    .await;
    let arrivals: usize =
        (0..3).map(|index| fleet.replica(index).process.log().matches("client connected").count()).sum();
    assert!(arrivals - 30 <= 24, "{arrivals}");
}

#[tokio::test]
async fn plain_envoys_spread_over_the_servers_of_their_bootstrap() {
    let mut fleet = Fleet::new(STEERWAY, WEB);
    let lab = Lab::with("");
    fleet.start(0).await;
    let mut envoys = Vec::new();
    for admin in [9901, 9902, 9903].map(|port| lab.at(port)) {
        let id = admin.to_string();
        let servers = fleet.servers();
        let args =
            ["bootstrap", "envoy", "--server", &servers, "--proxy", "edge", "--node-id", &id, "--admin", &id];
        envoys.push(Envoy::start(&stdout(&run(&concat_args(&args, fleet.tls_flags("client"))).await), admin));
    }
    until("all on the first", async || fleet.loads().await[0] == 3).await;
    fleet.start(1).await;
    fleet.start(2).await;
    until("a spread", async || matches!(fleet.loads().await, [1, second, third] if second + third == 2))
        .await;
    for envoy in envoys {
        assert!(envoy.is_ready().await);
        envoy.assert_no_config_errors().await;
    }
}

#[tokio::test]
async fn a_replica_at_max_streams_refuses_and_names_the_replicas_with_capacity() {
    let mut fleet = Fleet::new(STEERWAY, WEB);
    fleet.flags = vec!["--max-streams=1".into()];
    fleet.start_all().await;
    let mut holders = [scripted_client(&fleet, 0).await, scripted_client(&fleet, 1).await];
    for holder in &mut holders {
        holder.accept().await;
    }
    let with_capacity = fleet.address(2).to_string();
    let refusal = testkit::eventually("the peers' load to be known", async || {
        let refusal = scripted_client(&fleet, 0).await.receive().await.unwrap_err();
        (refusal.metadata().get("steerway-replicas-with-room").unwrap() == &with_capacity).then_some(refusal)
    })
    .await;
    assert_eq!(refusal.code(), tonic::Code::ResourceExhausted);
    assert_has(refusal.message(), &["with 1 stream and", "--max-streams 1", &with_capacity]);
    assert_eq!(
        ["steerway-max-streams", "steerway-streams"].map(|key| refusal
            .metadata()
            .get(key)
            .unwrap()
            .to_str()
            .unwrap()),
        ["1", "1"]
    );
    let (_client, watch) = watcher(&fleet);
    until("our client to find the replica with capacity", async || !held(&watch).is_empty()).await;
    assert_eq!(fleet.loads().await, [1; 3]);
}

#[tokio::test]
async fn a_client_leaves_a_stale_replica_and_new_clients_skip_it() {
    let mut fleet = Fleet::new(STEERWAY, WEB);
    fleet.start_all().await;
    let (_client, watch) = watcher(&fleet);
    let stale = fleet.in_use().await;
    for index in 0..3 {
        fleet.write_for(
            index,
            &if index == stale { "services: [".into() } else { WEB.replace("9001", "9002") },
        );
    }
    until("the newer state", async || held(&watch) == ["127.0.0.1:9002"]).await;
    assert_has(&http::get(fleet.replica(stale).admin, "/ready").await.1, &["stale: its files are not valid"]);
    for _ in 0..12 {
        let (_client, watch) = watcher(&fleet);
        let first = testkit::eventually("an answer", async || held(&watch).pop()).await;
        assert_eq!(first, "127.0.0.1:9002");
    }
}

#[tokio::test]
async fn replicas_balance_without_client_certificates_and_find_each_other_by_one_name() {
    let fleet = Fleet::new(STEERWAY, WEB);
    let dns = testkit::dns::Dns::start(testkit::dns::DnsAnswer::Addresses(fleet.ips[..2].into())).await;
    let mut replicas = Vec::new();
    for index in 0..2 {
        let file = fleet.path("0.yaml");
        let listen = fleet.address(index).to_string();
        let args = [
            &file,
            "--listen",
            &listen,
            "--peers",
            &format!("{SHARED_NAME}:18000"),
            "--dns-server",
            &dns.address.to_string(),
        ];
        replicas.push(Serve::start(STEERWAY, concat_args(&args, fleet.tls_flags(&index.to_string()))).await);
    }
    let _clients: Vec<_> = (0..6).map(|_| watcher(&fleet)).collect();
    for replica in &replicas {
        replica.metric_reaches("steerway_peers", 1).await;
        replica.metric_reaches("steerway_xds_streams", 3).await;
    }
}

in_both_variants!(no_request_fails_while_replicas_die_vanish_and_restart);

async fn no_request_fails_while_replicas_die_vanish_and_restart(flags: &[&str]) {
    let lab = Lab::with("");
    let _backends = [lab.backend(9000, "even").await, lab.backend(9001, "odd").await];
    let mut fleet = Fleet::new(STEERWAY, &fleet_config(lab.at(8080), 9000));
    fleet.relayed = true;
    fleet.start_all().await;
    let _agent = fleet.agent_with_envoy("edge", flags).await;
    until("traffic", async || lab.get("/", &[]).await == "even").await;
    let load = Load::on(lab.at(8080), 4).await;
    let mut changes = 0;
    let mut change = async |fleet: &Fleet| {
        changes += 1;
        fleet.write(&fleet_config(lab.at(8080), 9000 + changes % 2));
        lab.settles_on("/", &[if changes % 2 == 0 { "even" } else { "odd" }]).await;
    };

    let killed = fleet.in_use().await;
    fleet.kill(killed).await;
    change(&fleet).await;
    fleet.start(killed).await;

    let vanished = fleet.in_use().await;
    fleet.vanish(vanished);
    change(&fleet).await;
    fleet.kill(vanished).await;
    fleet.start(vanished).await;

    for index in 0..3 {
        fleet.terminate(index).await;
        change(&fleet).await;
        fleet.start(index).await;
    }
    assert_eq!(load.end().await, [""; 0]);
}
