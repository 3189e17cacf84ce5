//! Finding clients in `status` and `explain`: refused ones, those that share an id, and those beyond the first page.

use serde_json::json;
use testkit::xds::ads_path;

use super::status::{api, ask, client_with_id, column, json, says};
use super::*;

#[tokio::test]
async fn a_full_replica_is_a_problem_until_it_has_room() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve_with(&["--max-streams", "1"]).await;
    let mut first = client_with_id(serve.xds, "first").await;
    first.fetch(EDS, &["web"]).await;
    says(&serve, &["status"], &["1 synced", "No problems"]).await;

    let server = serve.xds.to_string();
    for args in [&["doctor", "--servers", &server][..], &["get", "clusters", "--server", &server]] {
        let output = run(args).await;
        let text = stdout(&output) + &String::from_utf8_lossy(&output.stderr);
        assert_has(&text, &["with 1 stream and --max-streams 1"]);
        assert_has(&ask(&serve, &["status"]).await.1, &["No problems"]);
    }

    let envoy = lab.start_envoy(serve.xds, &["--node-id", "second"]);
    let parts = ["this replica refuses clients", "--max-streams 1", "clients: second at 127."];
    says(&serve, &["status"], &parts).await;
    assert_has(&says(&serve, &["explain", "second"], &parts).await, &["`second` is not connected now"]);
    let id = column(&json(&serve, &["status"]).await["problems"], "id").remove(0);
    says(&serve, &["status", "--problem", &id], &["refused clients are not connected", "Problems: 1"]).await;
    for (filter, words) in [
        ("--problem=0", "No replica reports that problem"),
        ("--problem-kind=rejected", "No problem of that kind"),
    ] {
        let (_, text) = ask(&serve, &["status", filter]).await;
        assert!(text.contains(words) && !text.contains("listed"), "{text}");
    }

    drop(first);
    envoy.ready().await;
    says(&serve, &["status"], &["1 of 1", "second", "No problems"]).await;
}

#[tokio::test]
async fn a_refused_identity_is_a_problem_until_it_is_listed() {
    let config = fleet_config(([127, 0, 0, 1], 8080).into(), 1);
    let mut fleet = Fleet::new(STEERWAY, &config);
    fleet.start_all().await;
    let stranger = fleet.authority.issue("stranger.test");
    let (io, _) = fleet.authority.connect_as(Some(&stranger), fleet.address(1), SHARED_NAME).await.unwrap();
    let mut client =
        Client::open(io, &ads_path(Variant::Delta), Script::new(Variant::Delta, "envoy", "edge")).await;
    client.subscribe(LDS, &["*"]).await;
    client.receive().await.unwrap_err();
    let on = format!("on: {}\n", fleet.address(1));
    says(fleet.replica(0), &["status"], &["clients refused: edge", "[stranger.test]", &on]).await;

    fleet.write(&config.replace("identities: [", "identities: [stranger.test, "));
    says(fleet.replica(0), &["status"], &["No problems"]).await;
}

#[tokio::test]
async fn a_stream_that_a_limit_ends_is_a_problem_until_its_client_is_served() {
    let lab = Lab::with("services: {web: {endpoints: [127.0.0.1:9001]}}");
    let serve = lab.serve().await;
    let mut client = client_with_id(serve.xds, "greedy").await;
    client.subscribe(EDS, &["x".repeat(3000)]).await;
    client.receive().await.unwrap_err();
    says(&serve, &["status"], &["clients refused: requests", "a name of 3000 bytes", "clients: greedy at"])
        .await;
    let mut client = client_with_id(serve.xds, "greedy").await;
    client.fetch(EDS, &["web"]).await;
    client.subscribe(EDS, &["x".repeat(4000)]).await;
    client.receive().await.unwrap_err();
    says(&serve, &["status"], &["Problems: 1", "a name of 4000 bytes"]).await;

    let mut client = client_with_id(serve.xds, "greedy").await;
    client.fetch(EDS, &["web"]).await;
    says(&serve, &["status"], &["1 synced", "No problems"]).await;
}

#[tokio::test]
async fn a_problem_leads_to_its_client_among_many_with_one_id() {
    let lab = Lab::with("services: {checkout: {protocol: grpc, endpoints: [127.0.0.1:9001]}}");
    let serve = lab.serve().await;
    let mut others = Vec::new();
    for _ in 0..14 {
        let mut client = client_with_id(serve.xds, "shared").await;
        client.fetch(EDS, &["checkout"]).await;
        others.push(client);
    }
    let mut grpc = lab.grpc(&["--node-id", "shared"]);
    tokio::select! {
        _ = says(&serve, &["status"], &["unknown name: chekout", "15 synced"]) => {}
        () = async { loop { grpc.call("chekout", 1).await; } } => {}
    }
    let problem = json(&serve, &["status"]).await["problems"][0].take();
    let address = problem["first_clients"][0]["address"].as_str().unwrap();
    assert_eq!(problem["first_clients"][0]["replica"], serve.xds.to_string());
    let listed = json(&serve, &["status", "--problem", problem["id"].as_str().unwrap()]).await;
    assert_eq!(column(&listed["clients"], "address"), [address]);
    assert_has(listed["clients"][0]["user_agent"].as_str().unwrap(), &["gRPC"]);

    let addresses = async |args: &[&str]| -> Vec<String> {
        let explanation = json(&serve, &[&["explain"], args].concat()).await;
        let nodes = explanation["nodes"].as_array().unwrap().iter();
        nodes.map(|node| node["client"]["address"].as_str().unwrap().into()).collect()
    };
    let all = [addresses(&["shared"]).await, addresses(&["shared", "--offset=10"]).await].concat();
    assert_eq!((&*all[0], all.len(), BTreeSet::from_iter(&all).len()), (address, 15, 15));
    assert_eq!(addresses(&[address]).await, [address]);
    assert_eq!(addresses(&["shared", "--address", &all[14]]).await, [&*all[14]]);
    says(&serve, &["explain", "shared"], &["15 clients are called", "and 5 more: see --offset 10"]).await;
    says(&serve, &["explain", address], &["did you mean `checkout`?"]).await;
    says(&serve, &["status"], &["ADDRESS", &all[14]]).await;
    assert_eq!(json(&serve, &["explain", "shared", "--address", &all[14]]).await["problems"], json!([]));

    for (address, words) in [("127.0.0.1:1", "No client of `shared`"), ("nowhere", "give IP:PORT")] {
        let (code, text) = ask(&serve, &["explain", "shared", "--address", address]).await;
        assert!(code == 1 && text.contains(words), "{text}");
    }
}

#[tokio::test]
async fn problems_are_counted_and_paged_across_replicas() {
    let mut fleet = Fleet::new(STEERWAY, "services: {}");
    fleet.start_all().await;
    let identity = fleet.authority.issue(CLIENT);
    let mut clients = Vec::new();
    for (index, numbers) in [0..6000, 4000..10_000].into_iter().enumerate() {
        let (io, _) =
            fleet.authority.connect_as(Some(&identity), fleet.address(index), SHARED_NAME).await.unwrap();
        let mut client =
            Client::open(io, &ads_path(Variant::Delta), Script::new(Variant::Delta, "test", "")).await;
        client.fetch(LDS, &numbers.map(|number| format!("s{number:04}")).collect::<Vec<_>>()).await;
        clients.push(client);
    }
    let asked = fleet.replica(2);
    says(
        asked,
        &["status"],
        &["Problems: 10000", "20 of 10000 listed; see --problem-kind unknown_name --problem-offset 20"],
    )
    .await;
    let page =
        json(asked, &["status", "--problem-kind=unknown_name", "--problem-offset=5999", "--problem-limit=2"])
            .await;
    assert_eq!(page["problem_counts"], json!([{"kind": "unknown_name", "count": 10_000}]));
    assert_eq!(column(&page["problems"], "subject"), ["s5999", "s6000"]);
    assert_eq!([&page["problems"][0]["clients"], &page["problems"][1]["clients"]], [2, 1]);
    assert_eq!(json(asked, &["status", "--problem-kind=rejected"]).await["problems"], json!([]));
    assert_has(&ask(asked, &["status", "--problem-kind=rejectd"]).await.1, &["did you mean `rejected`?"]);
}

#[tokio::test]
async fn a_search_lists_the_exact_client_first_and_a_proxys_envoys_are_paged() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve().await;
    let mut clients = Vec::new();
    for id in
        (0..50).map(|number| format!("a-shop-{number}")).chain(["shop-1".into(), "Shop".into(), "b".into()])
    {
        let mut script = Script::new(Variant::Delta, "envoy", "edge");
        script.node.id = id;
        let mut client = Client::ads(serve.xds, script).await;
        client.fetch(EDS, &["web"]).await;
        clients.push(client);
    }
    says(&serve, &["status"], &["53 synced"]).await;
    assert_eq!(
        column(&api(&serve, "status?search=shop&limit=3").await["clients"], "node"),
        ["Shop", "shop-1", "a-shop-0"]
    );
    says(&serve, &["explain", "edge"], &["Used by 53 Envoys", "and 3 more: see --offset 50"]).await;
    assert_eq!(
        column(&json(&serve, &["explain", "edge", "--offset=51"]).await["proxy"]["clients"], "node"),
        ["b", "shop-1"]
    );
}

#[tokio::test]
async fn the_streams_of_one_grpc_process_are_told_apart_by_their_targets() {
    let service = "{protocol: grpc, endpoints: [127.0.0.1:9001]}";
    let lab = Lab::with(&format!("services: {{cart: {service}, stock: {service}}}"));
    let _backend = lab.backend(9001, "one").await;
    let serve = lab.serve().await;
    let mut grpc = lab.grpc(&["--node-id", "shared"]);
    grpc.settles_on("cart", &["one"]).await;
    grpc.settles_on("stock", &["one"]).await;
    says(&serve, &["status"], &["TARGETS", "cart", "stock"]).await;
    says(&serve, &["explain", "shared"], &["it dials cart", "it dials stock"]).await;

    let mut many = client_with_id(serve.xds, "many").await;
    many.fetch(LDS, &(0..8).map(|number| format!("s{number}")).collect::<Vec<_>>()).await;
    says(&serve, &["status"], &["s0, s1, s2, s3, s4 and 3 more"]).await;
    for target in ["stock", "s7"] {
        let found = json(&serve, &["status", "--search", target]).await;
        assert_eq!((&found["matching"], &found["clients"][0]["targets"][0]), (&json!(1), &json!(target)));
    }
}

#[tokio::test]
async fn a_wait_for_some_clients_prints_only_their_problems() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve().await;
    let mut clients = Vec::new();
    for (proxy, name) in [("edge", "own"), ("other", "foreign")] {
        let mut client = lab.scripted_client("envoy", proxy).await;
        client.fetch(EDS, &[name]).await;
        clients.push(client);
    }
    says(&serve, &["status", "--wait=50s"], &["Live", "Problems: 3"]).await;
    for filter in ["--proxy=edge", "--search=edge"] {
        let (_, text) = ask(&serve, &["status", "--wait=50s", filter]).await;
        assert_has(&text, &["Live", "Problems: 1", "unknown name: own"]);
    }
}
