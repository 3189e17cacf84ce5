//! Instances, tags and checks.

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::HttpProtocolOptions;
use testkit::consul::node_of;
use testkit::dns::{Dns, DnsAnswer};

use super::*;

#[tokio::test]
async fn instances_become_endpoints_by_the_rules_of_consul() {
    let consul = Consul::start(&[]).await;
    let dns = Dns::start(DnsAnswer::Addresses(vec![[127, 0, 0, 9].into()])).await;
    for (id, mut service, status) in [
        (
            "on-node",
            json!({"Port": 1, "Tags": ["Blue", "v1.2"], "Meta": {"protocol": "grpc", "zone": "a"}}),
            "passing",
        ),
        (
            "warning",
            json!({"Address": "127.0.0.2", "Port": 2, "Weights": {"Passing": 9, "Warning": 3}}),
            "warning",
        ),
        ("critical", json!({"Address": "127.0.0.2", "Port": 3, "Tags": ["blue"]}), "critical"),
        ("six", json!({"Address": "::1", "Port": 4}), "passing"),
        ("named", json!({"Address": "db.example.com", "Port": 5}), "passing"),
        ("portless", json!({}), "passing"),
        ("garbled", json!({"Address": "not a host", "Port": 6}), "passing"),
        (
            "sidecar",
            json!({"Kind": "connect-proxy", "Port": 7, "Proxy": {"DestinationServiceName": "Web"}}),
            "passing",
        ),
    ] {
        service["Service"] = json!("Web");
        service["ID"] = json!(id);
        let check = json!({"CheckID": id, "Name": id, "ServiceID": id, "Status": status});
        consul
            .call(
                "PUT",
                "/v1/catalog/register",
                json!({"Node": "n", "Address": "127.0.0.1", "Service": service, "Check": check}),
            )
            .await;
    }
    let lab = Lab::with(&format!("{ROUTED}\nservices: {{{WEB}: {{zone: z}}}}"));
    let serve = lab.serve_with(&["--consul", &consul.url(), "--dns-server", &dns.address.to_string()]).await;
    let mut client = grpc_xds_client(&serve).await;
    let first = client.fetch(EDS, &[WEB]).await;
    status::says(
        &serve,
        &["explain", WEB],
        &["its checks in Consul are passing", "is in warning, and none is critical"],
    )
    .await;
    assert_eq!(
        healthy_addresses(&first.resources[0]),
        ["127.0.0.1:1", "127.0.0.9:5", "::1:4", "127.0.0.2:2"]
    );
    let localities = first.decode::<ClusterLoadAssignment>(WEB).endpoints;
    let zones: Vec<_> = localities
        .iter()
        .map(|group| {
            (
                &*group.locality.as_ref().unwrap().zone,
                group.lb_endpoints[0].load_balancing_weight.unwrap().value,
            )
        })
        .collect();
    assert_eq!(zones, [("a", 1), ("z", 1), ("z", 3)]);
    assert_has(
        &serve.process.log(),
        &["portless on the node n is skipped: it has no port", "garbled on the node n is skipped"],
    );
    let clusters = lab.scripted_client("envoy", "edge").await.fetch(CDS, &["*"]).await;
    let options = clusters.decode::<Cluster>(WEB).typed_extension_protocol_options;
    let options = HttpProtocolOptions::decode(&*options.values().next().unwrap().value).unwrap();
    assert_has(&format!("{options:?}"), &["Http2ProtocolOptions"]);

    // The first response already has the real endpoints, and is never an empty placeholder.
    for variant in VARIANTS {
        for (name, expected) in [
            ("blue.WEB.Service.Consul", &["127.0.0.1:1"][..]),
            ("v1.2.web.service.consul", &["127.0.0.1:1"]),
            ("absent.service.consul", &[]),
        ] {
            let mut client = Client::ads(serve.xds, Script::new(variant, "test", "")).await;
            assert_eq!(client.fetch(LDS, &[name]).await.names(), [name]);
            assert_eq!(healthy_addresses(&client.fetch(EDS, &[name]).await.resources[0]), expected);
        }
    }
    consul.register("Absent", at(8), "passing").await;
    wait_for_endpoints(&mut client, "absent.service.consul", &["127.0.0.1:8"]).await;
    consul.deregister("Absent", at(8)).await;
    wait_for_endpoints(&mut client, "absent.service.consul", &[]).await;
}

#[tokio::test]
async fn traffic_leaves_an_instance_without_losing_a_call() {
    let consul = Consul::start(&[]).await;
    let lab = Lab::with(ROUTED);
    let mut backends = Vec::new();
    for (port, id) in [(9001, "stays"), (9002, "maintained"), (9003, "failing"), (9004, "deregistered")] {
        backends.push(lab.backend(port, id).await);
        let check = json!({"CheckID": id, "TTL": "10m", "Status": "passing"});
        consul
            .call(
                "PUT",
                "/v1/agent/service/register",
                json!({"Name": "web", "ID": id, "Address": lab.ip, "Port": port, "Check": check}),
            )
            .await;
    }
    let serve = lab.serve_with(&["--consul", &consul.url()]).await;
    let _envoy = lab.envoy(DELTA).await;
    let mut probe = Probe::start(STEERWAY, WEB, &grpc_bootstrap(serve.xds));
    lab.settles_on("/", &["deregistered", "failing", "maintained", "stays"]).await;
    let load = http::Load::on(lab.at(8080), 4).await;
    for (path, left, names) in [
        ("service/deregister/deregistered", 3, &["failing", "maintained", "stays"][..]),
        ("check/fail/failing", 2, &["maintained", "stays"]),
        ("service/maintenance/maintained?enable=true", 1, &["stays"]),
    ] {
        consul.call("PUT", &format!("/v1/agent/{path}"), Value::Null).await;
        lab.settles_on("/", names).await;
        probe.settles_on(backends[..left].iter().map(|backend| backend.address)).await;
    }
    probe.outlast_its_deadline().await;
    assert_eq!(load.end().await, [""; 0]);
    drop(probe);

    let mut grpc = lab.grpc(&[]);
    grpc.settles_on("Web.service.consul", &["stays"]).await;
    consul.call("PUT", "/v1/agent/maintenance?enable=true", Value::Null).await;
    grpc.settles_on("Web.service.consul", &["UNAVAILABLE"]).await;
    lab.settles_on("/", &["503"]).await;
}

#[tokio::test]
async fn services_beyond_the_connection_limit_still_follow_every_kind_of_change() {
    let consul = Consul::start(&[]).await;
    let names: Vec<_> = (0..250).map(|n| format!("s{n:03}.service.consul")).collect();
    for n in 0..250 {
        consul.register(&format!("s{n:03}"), at(1000 + n), "passing").await;
    }
    let serve = serve_with(&["--consul", &consul.url()], &[]).await;
    let mut client = grpc_xds_client(&serve).await;
    client.subscribe(EDS, &names).await;
    client.accept_until(EDS, |held| held.len() == 250).await;
    assert!(client.script.held(EDS).iter().all(|endpoints| healthy_addresses(endpoints).len() == 1));
    // The first services have a blocking query of their own, and the last do not.
    for n in [0, 245] {
        let service = |k: u16| format!("s{:03}", n + k);
        let address = |k: u16| at(1000 + n + k);
        let name = |k: u16| &names[usize::from(n + k)];
        let on_node =
            |k, ip: &str, check: Value| json!({"Node": node_of(address(k)), "Address": ip, "Check": check});
        consul.register(&service(0), address(0), "critical").await;
        wait_for_endpoints(&mut client, name(0), &[]).await;
        consul.register(&service(0), address(0), "passing").await;
        wait_for_endpoints(&mut client, name(0), &[&address(0).to_string()]).await;
        consul.deregister(&service(1), address(1)).await;
        wait_for_endpoints(&mut client, name(1), &[]).await;
        consul.call("PUT", "/v1/catalog/register", on_node(2, "127.0.0.2", Value::Null)).await;
        wait_for_endpoints(&mut client, name(2), &[&format!("127.0.0.2:{}", address(2).port())]).await;
        consul
            .call(
                "PUT",
                "/v1/catalog/register",
                on_node(3, "127.0.0.1", json!({"CheckID": "disk", "Name": "disk", "Status": "critical"})),
            )
            .await;
        wait_for_endpoints(&mut client, name(3), &[]).await;
        let moved = json!({"Node": node_of(address(4)), "SkipNodeUpdate": true, "Service": {"Service": service(4), "Port": 7}});
        consul.call("PUT", "/v1/catalog/register", moved).await;
        wait_for_endpoints(&mut client, name(4), &["127.0.0.1:7"]).await;
    }
    assert!(!serve.process.log().contains("ERROR"), "{}", serve.process.log());
}

#[tokio::test]
async fn replicas_that_were_asked_for_different_services_still_hold_the_same_state() {
    let consul = Consul::start(&[]).await;
    consul.register("web", at(1), "passing").await;
    let replicas = [
        serve_with(&["--consul", &consul.url()], &[]).await,
        serve_with(&["--consul", &consul.url()], &[]).await,
    ];
    wait_for_endpoints(&mut grpc_xds_client(&replicas[0]).await, WEB, &["127.0.0.1:1"]).await;
    replicas[1].ready().await;
    let doctor = run(&["doctor", "--servers", &format!("{},{}", replicas[0].xds, replicas[1].xds)]).await;
    assert_has(&stdout(&doctor), &["report the same config hash"]);
}

#[tokio::test]
async fn an_instance_that_refuses_connections_fails_no_request() {
    let consul = Consul::start(&[]).await;
    let lab = Lab::with(ROUTED);
    let backend = lab.backend(9001, "web").await;
    for address in [backend.address, lab.at(9009)] {
        consul.register("web", address, "passing").await;
    }
    let _serve = lab.serve_with(&["--consul", &consul.url()]).await;
    let envoy = lab.envoy(DELTA).await;
    crate::envoy_requests::assert_default_behaviour(lab.at(8080), &envoy, "web_service_consul").await;
}

#[tokio::test]
async fn status_wait_opens_no_connection_and_reads_no_service_while_nothing_changes() {
    let consul = Consul::start(&[]).await;
    let names: Vec<_> = (0..120).map(|n| format!("s{n:03}.service.consul")).collect();
    for n in 0..120 {
        consul.register(&format!("s{n:03}"), at(1000 + n), "passing").await;
    }
    let relay = testkit::net::TcpRelay::to(consul.http).await;
    let serve = serve_with(&["--consul", &relay.address.to_string()], &[]).await;
    let mut client = grpc_xds_client(&serve).await;
    client.subscribe(EDS, &names).await;
    client.accept_until(EDS, |held| held.len() == 120).await;
    let requests = async || serve.metric("steerway_consul_requests_total").await;
    // A new Consul registers itself a moment after its start, which is a change.
    let catalog = async || consul.call("GET", "/v1/health/service/consul", Value::Null).await;
    let made = testkit::eventually("a wait during which nothing changes", async || {
        let unchanged = catalog().await;
        status::wait_until_synced(&serve).await;
        let before = requests().await;
        status::wait_until_synced(&serve).await;
        let made = requests().await - before;
        (catalog().await == unchanged).then_some(made)
    })
    .await;
    assert!(made < 120);

    consul.deregister("s119", at(1119)).await;
    tokio::join!(status::wait_until_synced(&serve), wait_for_endpoints(&mut client, &names[119], &[]));
    assert!(relay.connections() <= 111, "{}", relay.connections());
}

#[tokio::test]
async fn one_client_cannot_exhaust_the_shared_limit_on_names() {
    let consul = Consul::start(&[]).await;
    consul.register("web", at(1), "passing").await;
    let serve = serve_with(&["--consul", &consul.url()], &[]).await;
    let mut greedy = grpc_xds_client(&serve).await;
    greedy.subscribe(EDS, &(0..100_000).map(|n| format!("s{n}.service.consul")).collect::<Vec<_>>()).await;
    let status = testkit::eventually("the stream to end", async || greedy.receive().await.err()).await;
    assert_has(status.message(), &["at most 5000 names in Consul"]);
    wait_for_endpoints(&mut grpc_xds_client(&serve).await, WEB, &["127.0.0.1:1"]).await;
}

#[tokio::test]
async fn names_of_disconnected_clients_do_not_block_a_new_client() {
    let consul = Consul::start(&[]).await;
    consul.register("web", at(1), "passing").await;
    let serve = serve_with(&["--consul", &consul.url()], &[]).await;
    for connection in 0..4 {
        let mut gone = grpc_xds_client(&serve).await;
        let names: Vec<_> = (0..5000).map(|n| format!("s{connection}-{n}.service.consul")).collect();
        gone.subscribe(EDS, &names).await;
        gone.finish_sending();
        while gone.receive().await.is_ok() {}
    }
    let mut client = grpc_xds_client(&serve).await;
    let names = (0..200).map(|n| format!("t{n}.web.service.consul")).chain([WEB.into()]);
    client.subscribe(EDS, &names.collect::<Vec<_>>()).await;
    client.accept_until(EDS, |held| held.len() == 201).await;
    // The source does not query the made-up names.
    status::wait_until_synced(&serve).await;
    assert!(serve.process.log().matches("Consul has no service").count() < 2000);
}
