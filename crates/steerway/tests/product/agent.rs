//! The agent as a relay, between scripted clients and our server or go-control-plane.

use testkit::control::{Control, Kind};
use testkit::dns::{Dns, DnsAnswer};
use testkit::resources::{cluster, endpoints, padded_cluster};

use super::*;

async fn agent_for(servers: &[&Control], flags: &[&str]) -> Serve {
    let servers: Vec<_> = servers.iter().map(|server| server.address.to_string()).collect();
    Serve::agent(STEERWAY, ["--servers", &servers.join(",")].iter().chain(flags)).await
}

async fn server_with(kind: Kind, resources: impl IntoIterator<Item = Resource>) -> Control {
    let mut server = Control::start(kind).await;
    server.put(resources).await;
    server
}

#[tokio::test]
async fn after_a_failover_only_differences_reach_the_client() {
    for (kind, variant) in
        [Kind::Steerway, Kind::Go].into_iter().flat_map(|kind| VARIANTS.map(|variant| (kind, variant)))
    {
        let state = |port| [cluster("a", 1), cluster("b", 1), endpoints("a", [1]), endpoints("b", [port])];
        let mut first = server_with(kind, state(1)).await;
        let mut second = server_with(kind, state(2)).await;
        second.kill().await;
        let agent = agent_for(&[&first, &second], &[]).await;
        let mut script = Script::new(variant, "test", "");
        script.legacy_wildcard = true;
        let mut client = Client::ads(agent.xds, script).await;
        client.fetch(CDS, &["*"]).await;
        client.fetch(EDS, &["a", "b"]).await;

        first.kill().await;
        second.restart().await;
        assert_eq!(client.accept().await.resources, [endpoints("b", [2])], "{kind:?} {variant:?}");
        second.forget("a");
        second.put([]).await;
        client.accept_until(CDS, |held| held == [cluster("b", 1)]).await;
    }
}

#[tokio::test]
async fn a_nack_reaches_the_server_with_its_error_detail() {
    for variant in VARIANTS {
        let lab = Lab::with(&one_service("web", ""));
        let serve = lab.serve().await;
        let agent = lab.agent(&[]).await;
        let mut client = Client::ads(agent.xds, Script::new(variant, "envoy", "edge")).await;
        client.subscribe(CDS, &["*"]).await;
        let reply = client.receive().await.unwrap();
        let nack = client.script.nack(&reply, "not to my taste");
        client.send(nack).await;
        serve.process.logs("not to my taste").await;
        assert_eq!(agent.metric("steerway_agent_nacks_total").await, 1);
    }
}

#[tokio::test]
async fn readiness_lists_the_error_of_each_server_while_the_local_stream_stays_open() {
    let lab = Lab::with(&one_service("web", ""));
    let full = lab.serve_with(&["--max-streams", "1"]).await;
    let mut holder = lab.scripted_client("grpc", "").await;
    holder.fetch(CDS, &["*"]).await;
    let mut secure = Fleet::new(STEERWAY, "services: {}");
    secure.start(0).await;
    let agent =
        Serve::agent(STEERWAY, ["--servers", &format!("{},{},{}", full.xds, lab.at(1), secure.address(0))])
            .await;
    let mut client = Client::ads(agent.xds, Script::new(Variant::Delta, "envoy", "edge")).await;
    client.subscribe(CDS, &["*"]).await;
    let why = testkit::eventually("every cause", async || {
        Some(http::get(agent.admin, "/ready").await)
            .filter(|(status, why)| *status == 503 && why.contains("full"))
    })
    .await;
    assert_has(
        &why.1,
        &[&format!("{}: Connection refused", lab.at(1)), &secure.address(0).to_string(), "TLS"],
    );
    drop(holder);
    assert_eq!(client.accept().await.names(), ["web"]);
    assert_eq!(http::get(agent.admin, "/ready").await, (200, "ready\n".into()));
}

#[tokio::test]
async fn megabytes_flow_both_ways_while_the_client_reads_nothing() {
    const MEGABYTE: usize = 1 << 20;
    for variant in VARIANTS {
        let mut server = server_with(Kind::Steerway, [padded_cluster("a", 6 * MEGABYTE)]).await;
        let agent = agent_for(&[&server], &[]).await;
        let mut client = Client::ads(agent.xds, Script::new(variant, "test", "")).await;
        client.subscribe(CDS, &["*"]).await;
        for round in 1..=8 {
            let names: Vec<_> = (0..1000).map(|n| format!("{round}-{n}-{}", "x".repeat(1000))).collect();
            client.subscribe(SDS, &names).await;
            server.put([padded_cluster("a", 6 * MEGABYTE + round)]).await;
        }
        let last = [padded_cluster("a", 6 * MEGABYTE + 8)];
        client.accept_until(CDS, |held| held == last).await;
    }
}

#[tokio::test]
async fn several_clients_share_a_unix_socket_and_each_has_its_own_view() {
    let lab = Lab::with(&one_service("web", "protocol: grpc, endpoints: [127.0.0.1:9001]"));
    let _backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let socket = format!("unix:{}", lab.path("xds").display());
    let start =
        async || Serve::agent(STEERWAY, ["--servers", &lab.at(18000).to_string(), "--listen", &socket]).await;
    // A killed agent leaves its socket behind.
    drop(start().await);
    let agent = start().await;
    let _envoy = Envoy::start(
        &stdout(&steerway(&["bootstrap", "envoy", "--server", &socket, "--proxy", "edge"])),
        lab.at(9901),
    );
    let mut grpc = GrpcCore::start(&stdout(&steerway(&["bootstrap", "grpc", "--server", &socket])));
    grpc.settles_on("web", &["web"]).await;
    until("traffic", async || lab.get("/", &[]).await == "web").await;
    assert_eq!(agent.metric("steerway_agent_streams_served").await, 2);
}

#[tokio::test]
async fn servers_are_rediscovered_by_name_srv_record_and_command() {
    for discovery in ["--servers=xds.example.com:18000", "--servers=srv:_xds._tcp.example.com", "command"] {
        let lab = Lab::with("");
        let dns = Dns::start(DnsAnswer::NoSuchName).await;
        let announce = |server: &Control| {
            let SocketAddr::V4(address) = server.address else { panic!() };
            dns.set(if discovery.contains("srv") {
                DnsAnswer::Services(vec![(0, address)])
            } else {
                DnsAnswer::Addresses(vec![*address.ip()])
            });
            fs::write(lab.path("servers"), format!("{address}\r\n")).unwrap();
        };
        let flag =
            discovery.replace("command", &format!("--servers-command=cat {}", lab.path("servers").display()));
        let agent = Serve::agent(STEERWAY, [flag, format!("--dns-server={}", dns.address)]).await;
        agent.process.logs("cannot find servers").await;
        let mut client = Client::ads(agent.xds, Script::new(Variant::Delta, "test", "")).await;
        client.subscribe(CDS, &["*"]).await;
        for revision in [1, 2] {
            let server = server_with(Kind::Steerway, [cluster("a", revision)]).await;
            announce(&server);
            assert_eq!(client.accept().await.resources, [cluster("a", revision)], "{discovery}");
        }
    }
}
