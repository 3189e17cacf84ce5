//! Views, authorization, events and mounting.

use steerway_server::View;
use testkit::resources::{cluster, endpoints};
use testkit::script::VARIANTS;
use tonic::{Code, Status};

use super::*;

#[tokio::test]
async fn each_node_gets_its_view_and_the_first_layer_wins() {
    let server =
        TestServer::unloaded(|builder| builder.view(|hello| View::new([hello.client().cluster(), "all"])))
            .await;
    let mut batch = Batch::new();
    batch.layer("all").put(cluster("shared", 0));
    batch.layer("a").put(cluster("shared", 1)).put(cluster("private", 0));
    server.store.publish(batch);

    let mut a = server.client("a", Variant::Delta).await;
    let mut b = server.client("b", Variant::Delta).await;
    assert_eq!(a.fetch(CDS, &["*"]).await.resources, [cluster("private", 0), cluster("shared", 1)]);
    assert_eq!(b.fetch(CDS, &["*", "private"]).await.resources, [cluster("shared", 0)]);

    let mut batch = Batch::new();
    batch.layer("a").replace([]);
    server.store.publish(batch);
    let reply = a.accept().await;
    assert_eq!((reply.resources, reply.removed), (vec![cluster("shared", 0)], vec!["private".to_owned()]));
}

#[test]
fn wildcard_and_named_lookups_differ() {
    let store = Store::new();
    let view = View::default();
    assert_eq!((store.everything(&view, EDS), store.named(&view, EDS, ["a"])), (None, None));
    store.publish(Batch::new());
    assert_eq!(store.everything(&view, EDS), Some(vec![]));
    assert_eq!(store.named(&view, EDS, ["a"]).unwrap()[0].name(), "a");
    assert_eq!(store.named(&view, CDS, ["a"]), Some(vec![]));
}

#[tokio::test]
async fn a_refused_client_is_told_why_and_gets_nothing() {
    let server = TestServer::unloaded(|builder| {
        builder.authorize(async |hello| match hello.headers()["x-node"] == "friend" {
            true => Ok(()),
            false => Err(Status::permission_denied("not a friend")),
        })
    })
    .await;
    server.put([cluster("a", 0)]);
    for variant in VARIANTS {
        assert_eq!(server.client("friend", variant).await.fetch(CDS, &["*"]).await.names(), ["a"]);
        let mut stranger = server.client("stranger", variant).await;
        stranger.subscribe(CDS, &["*"]).await;
        let refusal = stranger.receive().await.unwrap_err();
        assert_eq!((refusal.code(), refusal.message()), (Code::PermissionDenied, "not a friend"));
    }
    assert!(server.has_seen("stranger refused: not a friend") && !server.has_seen("stranger connected"));
}

#[tokio::test]
async fn events_tell_the_life_of_a_stream() {
    let server = TestServer::with([cluster("a", 0)]).await;
    let mut client = server.client("n", Variant::Sotw).await;
    client.fetch(CDS, &["*"]).await;
    server.put([cluster("a", 1)]);
    let reply = client.receive().await.unwrap();
    let nack = client.script.nack(&reply, "too odd");
    client.send(nack).await;
    client.finish_sending();
    server.sees("n left").await;
    assert_eq!(
        *server.events.lock().unwrap(),
        [
            "n connected",
            "n acked Cluster",
            "n nacked Cluster: too odd",
            "n left: the client closed the stream"
        ]
    );
}

#[tokio::test]
async fn a_client_that_comes_before_the_first_publish_waits_for_it() {
    let server = TestServer::unloaded(|builder| builder).await;
    let mut client = server.client("early", Variant::Sotw).await;
    client.subscribe(CDS, &["*"]).await;
    server.sees("early connected").await;
    server.put([cluster("a", 0)]);
    assert_eq!(client.accept().await.names(), ["a"]);
}

#[tokio::test]
async fn it_mounts_on_a_tonic_server_beside_other_services() {
    let store = Store::new();
    let (listener, address) = testkit::net::listen().await;
    let mut batch = Batch::new();
    batch.put(endpoints("a", [1]));
    store.publish(batch);
    let router = tonic::transport::Server::builder()
        .add_routes(Server::builder(store).build().routes())
        .add_service(tonic_health::server::health_reporter().1);
    tokio::spawn(router.serve_with_incoming(tonic::transport::server::TcpIncoming::from(listener)));
    let mut client = Client::ads(address, script("n", Variant::Delta)).await;
    assert_eq!(client.fetch(EDS, &["a"]).await.resources, [endpoints("a", [1])]);
}
