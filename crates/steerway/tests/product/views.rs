//! Who is served what, seen through a scripted client.

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::route::v3::RouteConfiguration;
use steerway_xds::internal::Refers;

use super::*;

#[tokio::test]
async fn an_envoy_gets_only_the_clusters_that_its_listeners_reach() {
    let lab = Lab::with(SHOP);
    let _serve = lab.serve().await;
    let mut envoy = lab.scripted_client("envoy", "edge").await;
    assert_eq!(envoy.fetch(CDS, &["*"]).await.names(), ["checkout", "ledger", "reports", "web"]);
    assert_eq!(
        addresses(&envoy.fetch(EDS, &["checkout-next"]).await.resources[0]),
        [lab.at(50061).to_string()]
    );

    lab.write(&SHOP.replace("to: reports", "to: checkout-next"));
    envoy
        .accept_until(CDS, |held| {
            held.iter().map(Resource::name).eq(["checkout", "checkout-next", "ledger", "web"])
        })
        .await;
    lab.write(&SHOP.replace("edge:", "renamed:"));
    envoy.accept_until(CDS, <[_]>::is_empty).await;
}

#[tokio::test]
async fn an_envoy_of_no_known_proxy_gets_empty_lists_until_it_is_defined() {
    let lab = Lab::with(SHOP);
    let serve = lab.serve().await;
    let mut envoy = lab.scripted_client("envoy", "egde\u{1b}[2J").await;
    assert!(
        envoy.fetch(CDS, &["*"]).await.resources.is_empty()
            && envoy.fetch(LDS, &["*"]).await.resources.is_empty()
    );
    serve.process.logs("names a proxy that is not defined").await;
    assert!(!serve.process.log().contains('\u{1b}'));

    let mut early = lab.scripted_client("envoy", "later").await;
    early.fetch(LDS, &["*"]).await;
    lab.write(&SHOP.replace("edge:", "later:"));
    assert_eq!(early.accept().await.resources.len(), 2);
}

#[tokio::test]
async fn keys_go_only_to_the_proxy_that_uses_them() {
    let lab = Lab::with(EVERY_KEY);
    lab.write_certificates();
    let _serve = lab.serve().await;
    let own = lab.scripted_client("envoy", "edge").await.fetch(SDS, &["*"]).await;
    assert_eq!(own.resources.len(), 4);
    for (user_agent, proxy) in [("envoy", "other"), ("envoy", ""), ("gRPC Go", "edge")] {
        let mut client = lab.scripted_client(user_agent, proxy).await;
        assert_eq!(client.fetch(SDS, &[&own.names()[..], &["*"]].concat()).await.resources, []);
    }
}

#[tokio::test]
async fn a_private_key_in_a_ca_file_is_not_sent() {
    let lab = Lab::with(EVERY_KEY);
    let bundle = lab.write_certificates().pem() + &fs::read_to_string(lab.path("id.key")).unwrap();
    fs::write(lab.path("ca.crt"), bundle).unwrap();
    let _serve = lab.serve().await;
    let ca = lab.scripted_client("envoy", "edge").await.fetch(SDS, &["web/ca"]).await;
    let text = String::from_utf8_lossy(ca.resources[0].as_bytes());
    assert!(text.contains("CERTIFICATE") && !text.contains("PRIVATE"));
}

#[tokio::test]
async fn resources_for_grpc_keep_its_rules() {
    let config = "services: {api: {protocol: grpc, balancer: least_request, endpoints: [
        localhost:1, '[::ffff:0:1]:1', {address: LOCALHOST.:1, priority: 4}, {address: 127.0.0.2:1, priority: 9, health: unhealthy}]}}";
    let lab = Lab::with(config);
    let _serve = lab.serve().await;
    let mut client = lab.scripted_client("gRPC Go", "").await;
    let reply = client.fetch(EDS, &["api"]).await;
    assert_eq!(addresses(&reply.resources[0]), ["127.0.0.1:1", "::ffff:0.0.0.1:1", "127.0.0.2:1"]);
    let localities = reply.decode::<ClusterLoadAssignment>("api").endpoints;
    assert_eq!(
        localities.iter().map(|l| (l.priority, l.load_balancing_weight.unwrap().value)).collect::<Vec<_>>(),
        [(0, 2), (1, 1)]
    );

    let cluster = client.fetch(CDS, &["api"]).await.decode::<Cluster>("api");
    let policies = cluster
        .load_balancing_policy
        .unwrap()
        .policies
        .into_iter()
        .map(|p| p.typed_extension_config.unwrap().name);
    assert!(
        policies
            .eq(["least_request", "round_robin"].map(|name| format!("envoy.load_balancing_policies.{name}")))
    );
    assert_eq!(cluster.lb_policy, 0);
}

/// Translation is incremental, so an edit could leave behind what a fresh start would not have.
#[tokio::test]
async fn a_series_of_edits_ends_where_a_fresh_start_does() {
    let versions = [
        SHOP.to_owned(),
        EVERY_KEY.replace("balancer: ring_hash\n    hash_header: x-user\n    connect", "connect"),
        EVERY_KEY.replace(", cert: id.crt, key: id.key}\n    endpoints", "}\n    endpoints"),
        EVERY_KEY.replace("{protocol: http2,", "{protocol: grpc, balancer: ring_hash, hash_header: x-a,"),
        "services: {}".into(),
    ];
    let lab = Lab::with(EVERY_KEY);
    let fresh_folder = TempDir::new().unwrap();
    lab.write_certificates();
    let edited = lab.serve().await;
    let dump = async |serve: &Serve| {
        let mut resources = Vec::new();
        for user_agent in ["envoy", "grpc"] {
            let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, user_agent, "edge")).await;
            for resource_type in [CDS, EDS, LDS, RDS, SDS] {
                resources.extend(client.fetch(resource_type, &["*"]).await.resources);
            }
        }
        resources
    };
    for version in versions {
        lab.write(&version);
        for name in ["main.yaml", "ca.crt", "id.crt", "id.key"] {
            fs::copy(lab.path(name), fresh_folder.path().join(name)).unwrap();
        }
        let expected = dump(&Serve::start(STEERWAY, [fresh_folder.path()]).await).await;
        until("the edited server to match", async || dump(&edited).await == expected).await;
    }
}

#[tokio::test]
async fn calls_that_match_no_route_go_to_the_service_itself() {
    let lab = Lab::with("services: {api: {routes: [{match: {path: /a/b}, to: other}]}, other: {}}");
    let _serve = lab.serve().await;
    let reply = lab.scripted_client("grpc", "").await.fetch(RDS, &["api"]).await;
    assert_eq!(reply.decode::<RouteConfiguration>("api").virtual_hosts[0].routes.len(), 2);
    assert!(reply.resources[0].references(CDS).eq(["api", "other"]));
}

/// Envoy keys its subscriptions by these bytes. New ones would strand warming clusters at an upgrade.
#[tokio::test]
async fn the_config_source_keeps_its_bytes() {
    let lab = Lab::with(SHOP);
    let _serve = lab.serve().await;
    let cluster =
        lab.scripted_client("envoy", "edge").await.fetch(CDS, &["*"]).await.decode::<Cluster>("web");
    assert_eq!(
        cluster.eds_cluster_config.unwrap().eds_config.unwrap().encode_to_vec(),
        b"\x1a\0\x22\0\x30\x02"
    );
}

#[tokio::test]
async fn a_grpc_client_that_dials_a_typo_is_logged_with_a_suggestion() {
    let lab = Lab::with(SHOP);
    let serve = lab.serve().await;
    lab.scripted_client("gRPC Go", "").await.fetch(LDS, &["chekout"]).await;
    serve.process.logs("did you mean `checkout`?").await;
}
